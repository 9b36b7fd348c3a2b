"""Rewrites host text by name: runtime calls, qualifiers and launches.

Names map one to one, so this needs no tree, and reaches macro bodies and inactive arms too.
"""

from collections.abc import Collection, Iterator, Sequence

from cu2cl.halves import Traits
from cu2cl.host.launches import configuration_macros, launch_edits, macro_heads
from cu2cl.host.wrappers import Wrappers
from cu2cl.rules.model import DRIVER_HEADER, Grade, RuleKind, RuleTable
from cu2cl.text.edits import Edit, removal
from cu2cl.text.mapped import credited, edited, written
from cu2cl.text.passes import Pass
from cu2cl.text.references import REFERENCE_TEMPLATES, names_reference_template, own_templates
from cu2cl.text.source import Source, between
from cu2cl.text.tokens import Token, partner, text_at

# What nvcc defines, under the names that the output defines them by.
COMPILER_MACROS = {
    "__CUDACC__": ("CU2CL_CUDACC", 1),
    "__NVCC__": ("CU2CL_NVCC", 1),
    "__CUDACC_VER_MAJOR__": ("CU2CL_CUDACC_VER_MAJOR", 12),
    "__CUDACC_VER_MINOR__": ("CU2CL_CUDACC_VER_MINOR", 0),
}
_DRIVER_FEATURE = "Driver API queries"
_KEPT_QUALIFIERS = frozenset({"__restrict__", "__restrict", "constexpr", "register"})
_ALIGNMENTS = frozenset({"__align__", "__builtin_align__"})
_TAKE_ARGUMENTS = _ALIGNMENTS | {"__launch_bounds__", "__maxnreg__", "__cluster_dims__"}


def traits_of(source: Source) -> Traits:
    includes = [directive for directive in source.directives if directive.header]
    return Traits(
        own_templates([source]),
        macro_heads(source),
        [directive.header for directive in includes],
        [token.text for directive in includes for token in directive.operands],
    )


class CallRewriter:
    def __init__(self, rules: RuleTable, files: Collection[Traits]) -> None:
        self._rules = rules
        self._own_templates = {name for file in files for name in file.own_templates}
        self._configurations = configuration_macros([m for file in files for m in file.macros])
        headers = (rules.header(name) for file in files for name in file.headers)
        self._has_driver = any(rule and rule.replacement == DRIVER_HEADER for rule in headers)
        self.libraries: set[str] = set()  # the parts of the support library that were needed

    def rewrite(self, source: Source) -> str:
        """Launches go first, since their parts move and may hold names of their own."""
        if launches := credited(Pass.LAUNCH, launch_edits(source, self._configurations)):
            source = Source(source.path, edited(source.mapped, launches))
        self._wrappers = Wrappers(self._rules, source)
        edits = [edit for tokens in _code(source) for edit in self._code_edits(source, tokens)]
        edits += self._wrappers.edits()
        edits = credited(Pass.HOST_QUALIFIER, edits)  # those that name no rule of their own
        for directive in source.directives:
            if not directive.name.startswith(("include", "error", "warning")):
                heads = directive.operands[:1] if directive.name == "define" else directive.operands
                edits += filter(None, map(self._renamed, heads))
        return edited(source.mapped, edits)

    def _renamed(self, token: Token) -> Edit | None:
        if token.text in COMPILER_MACROS:
            return Edit(
                token.start, token.end, written(COMPILER_MACROS[token.text][0], Pass.COMPILER_MACRO)
            )
        rule = self._wrappers.row(token)
        if rule is None or rule.grade is Grade.UNSUPPORTED:
            return None
        if rule.feature == _DRIVER_FEATURE and not rule.origin and not self._has_driver:
            return None  # the name is the program's own
        self.libraries.update([rule.library] if rule.library else [])
        return Edit(token.start, token.end, written(rule.replacement, rule.id))

    def _code_edits(self, source: Source, tokens: Sequence[Token]) -> Iterator[Edit]:
        position = 0
        for index, token in enumerate(tokens):
            if not token.is_word or token.start < position:
                continue
            has_list = token.text in _TAKE_ARGUMENTS and text_at(tokens, index + 1) == "("
            close = partner(tokens, index + 1) if has_list else None
            if edit := self._renamed(token):
                yield edit
            elif names_reference_template(tokens, index) and token.text not in self._own_templates:
                self.libraries.add("references")
                name = written(REFERENCE_TEMPLATES[token.text], Pass.TEXTURE_REFERENCE)
                yield Edit(token.start, token.end, name)
            elif text_at(tokens, index + 1) == "##" and token.text.startswith("cuda"):
                yield from self._pasted(token)
            elif token.text == "__forceinline__":
                yield Edit(token.start, token.end, "inline")
            elif token.text in _ALIGNMENTS and close:
                yield Edit(token.start, token.end, "__attribute__((aligned")
                yield Edit(tokens[close].end, tokens[close].end, "))")
            elif token.text == "__noinline__" and text_at(tokens, index - 2) == "(":
                continue  # GCC's own, in __attribute__((...))
            elif token.text not in _KEPT_QUALIFIERS and self._rules.find(
                RuleKind.QUALIFIER, token.text
            ):
                dropped = removal(source.text, token.start, tokens[close or index].end)
                position = dropped.end
                notes = between(source.comments, dropped.start, dropped.end)
                yield dropped._replace(text="".join(_set_off(note, source) for note in notes))

    def _pasted(self, prefix: Token) -> Iterator[Edit]:
        """Renames the `cudaMemcpy` of `cudaMemcpy##kind`, if runtime names begin so."""
        rows = [
            r
            for r in self._rules.rules
            if r.kind is RuleKind.RUNTIME and r.name.startswith(prefix.text)
        ]
        if rows:
            self.libraries.update(rule.library for rule in rows if rule.library)
            yield Edit(prefix.start, prefix.start + len("cuda"), written("cu2cl", Pass.PASTED_NAME))


def _set_off(comment: Token, source: Source) -> str:
    return comment.text + (source.newline if comment.text.startswith("//") else " ")


def _code(source: Source) -> Iterator[Sequence[Token]]:
    """The file's tokens, and the parameters and body of each of its macros."""
    yield source.tokens
    for directive in source.directives:
        if directive.name == "define":
            yield directive.operands[1:]
