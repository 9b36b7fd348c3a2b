"""Rewrites device text by name alone.

This is all that a macro's body or an inactive #if arm gets. In parsed code, a pass adds an edit
only where the result here would be wrong, so macros can mostly stay as they are.
"""

from collections.abc import Iterator, Mapping, Sequence, Set

from cu2cl.device.aliasing import ONE_WORD_TYPES
from cu2cl.rules.model import DEVICE_RULES, Grade, Rule, RuleKind, RuleTable
from cu2cl.text.edits import Edit, apply_edits, removal
from cu2cl.text.mapped import Mapped, concatenated, edited, written
from cu2cl.text.passes import Pass
from cu2cl.text.tokens import Lexeme, Token, comments, kept_comment, lex, partner, text_at
from cu2cl.tree.faults import REPORT

_CXX_SPELLINGS = {
    "std ::": "",
    "class": "struct",
    "__VA_ARGS__": "cu2cl_rest",
    "and": "&&",
    "or": "||",
    "not": "!",
    "xor": "^",
    "bitand": "&",
    "bitor": "|",
    "compl": "~",
    "not_eq": "!=",
}
Substitutions = Mapping[str, str]  # of template parameters


def replaces_whole_call(rule: Rule) -> bool:
    takes_nothing = rule.signature is not None and not rule.signature.parameters
    return takes_nothing and rule.replacement.endswith(")")


def _ordinary_string(raw: str) -> str:
    content = raw[raw.index("(") + 1 : raw.rindex(")")].replace("\r\n", "\n")
    return '"' + content.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


class Lexicon:
    """`declared` holds the names that the user's device code declares, `taken` all that it uses."""

    def __init__(
        self, rules: RuleTable, declared: Set[str], taken: Set[str], *, may_alias: bool
    ) -> None:
        self.may_alias = may_alias  # whether the unit includes aliasing.cl
        self._rules = rules
        self._declared = declared
        self._taken = taken
        self.depends_on_types: set[str] = set()
        # The part of the library that defines a name.
        self.libraries = {REPORT: "log", "CU2CL_GATHER_GRID": "grid"}
        chosen: dict[str, str] = {k: written(v, Pass.PLAIN_C) for k, v in _CXX_SPELLINGS.items()}
        if may_alias:
            chosen |= {k: written(v, Pass.ALIASING) for k, v in ONE_WORD_TYPES.items()}
        for rule in rules.rules:
            if rule.is_expression:
                self.depends_on_types.add(rule.name)
            elif rule.kind in DEVICE_RULES and rule.grade is not Grade.UNSUPPORTED:
                if rule.library:
                    self.libraries[rule.replacement.rpartition(")")[2] or rule.replacement[:-2]] = (
                        rule.library
                    )
                pattern = rule.name + "()" * replaces_whole_call(rule)
                if pattern not in chosen:
                    chosen[pattern] = written(rule.replacement, rule.id)
                if chosen[pattern] != rule.replacement or rule.samples:
                    self.depends_on_types.add(rule.name)
        chosen |= {name: name for name in self.depends_on_types}
        self._patterns: dict[str, list[tuple[list[str], str]]] = {}
        for pattern, replacement in sorted(chosen.items(), key=lambda entry: -len(entry[0])):
            texts = [pattern] if pattern.isidentifier() else [t.text for t in lex(pattern)]
            if texts[0] not in declared:
                self._patterns.setdefault(texts[0], []).append((texts, replacement))

    def is_declared(self, name: str) -> bool:
        return name in self._declared

    def own_name(self, name: str) -> str:
        """What one of the user's names becomes: itself, unless OpenCL reserves it."""
        if name not in self._rules.reserved:
            return name
        name += "_"
        while name in self._taken:
            name += "_"
        return written(name, Pass.RESERVED_NAME)

    def rewrite(self, text: str, substitutions: Substitutions | None = None) -> str:
        apply = edited if isinstance(text, Mapped) else apply_edits
        return apply(text, self.edits(text, substitutions or {}))

    def edits(self, text: str, substitutions: Substitutions) -> Iterator[Edit]:
        tokens = lex(text)
        index = 0
        while index < len(tokens):
            count, replacement = self._match(tokens, index, substitutions)
            start, end = tokens[index].start, tokens[index + count - 1].end
            if count > 1:
                replacement = concatenated(
                    replacement, *map(kept_comment, comments(text[start:end]))
                )
            if not replacement:
                yield removal(text, start, end)._replace(text=replacement)
            elif replacement != text[start:end]:
                yield Edit(start, end, replacement)
            index += count

    def _match(
        self, tokens: Sequence[Token], index: int, substitutions: Substitutions
    ) -> tuple[int, str]:
        """How many tokens are rewritten together from `index` on, and into what."""
        token = tokens[index]
        if token.lexeme is Lexeme.NUMBER:
            return 1, token.text.replace("'", "").replace("ll", "l").replace("LL", "L")
        if token.lexeme is Lexeme.STRING and token.text.startswith('R"'):
            return 1, _ordinary_string(token.text)
        if token.text == "[" == text_at(tokens, index + 1):
            return (partner(tokens, index) or index) + 1 - index, ""
        if token.text == "..." and text_at(tokens, index - 1) in ("(", ","):
            return 1, "cu2cl_rest..."  # NVIDIA's OpenCL C 1.2 has only GNU's variadic macros
        if not token.is_word:
            return 1, token.text
        if text_at(tokens, index - 1) in (".", "->"):
            is_own = token.text in self._declared or token.text not in self._patterns
            return 1, self.own_name(token.text) if is_own else token.text
        if token.text in substitutions:
            return 1, written(str(substitutions[token.text]), Pass.INSTANCE)
        for texts, replacement in self._patterns.get(token.text, ()):
            if all(text_at(tokens, index + i) == text for i, text in enumerate(texts)):
                return len(texts) + self._dropped_list(tokens, index), replacement
        return 1, self.own_name(token.text)

    def _dropped_list(self, tokens: Sequence[Token], index: int) -> int:
        """The length of the `(...)` that goes with a qualifier such as __launch_bounds__."""
        rule = self._rules.find(RuleKind.QUALIFIER, tokens[index].text)
        if rule is None or rule.replacement or text_at(tokens, index + 1) != "(":
            return 0
        return (partner(tokens, index + 1) or index) - index
