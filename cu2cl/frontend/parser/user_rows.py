"""What the parser must see differently because of a user's rows, and what it can say of them.

Each row that adds to what is declared gets a header of its own, so that an error there is known
to be the row's.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from cu2cl.frontend.parser.declarations import INCLUDE_DIR, is_cudas
from cu2cl.native import NATIVE
from cu2cl.project.model import Language, Unit
from cu2cl.rules.model import Grade, Rule, RuleKind, RuleTable
from cu2cl.text.declared import Declared, declared_in
from cu2cl.text.edits import Edit
from cu2cl.text.expansions import File
from cu2cl.text.source import Source, as_source
from cu2cl.text.tokens import words

_ALL_ROWS = str(INCLUDE_DIR / "cu2cl_rows.h")


class UserRows:
    def __init__(self, unit: Unit, rules: RuleTable, known: Mapping[Path, File]) -> None:
        self._unit = unit
        self._rules = rules
        self.texts: dict[str, str] = {}  # of made-up headers, by path
        self.rows: dict[str, Rule] = {}  # for which each of those stands, by real path
        self.substitutes: dict[str, Path] = {}  # the project's files to which some lead
        self.arguments = ["-include", _ALL_ROWS] if rules.users else []
        sources = [file.original for file in known.values()] if rules.users else []
        self.texts[_ALL_ROWS] = "".join(self._declarations(sources))
        for source in sources:
            self._add_headers(source)

    def edits(self, source: Source) -> Iterator[Edit]:
        """Hides the project's own macros and host functions that rows replace. No offset moves."""
        is_cuda = self._unit.language is Language.CUDA
        for declared in declared_in(source) if self._rules.users else ():
            name = declared.name.text
            if self._rules.users_row(RuleKind.RUNTIME, name):
                yield _overwritten(source, declared, "")
            elif declared.is_macro and is_cuda and self._rules.replaces_macro(name):
                yield _overwritten(source, declared, f"#define {name} {name}")  # for any #ifdef

    def _declarations(self, sources: list[Source]) -> Iterator[str]:
        mentioned = {word for source in sources for word in words(source.text)}
        own = {d.name.text: d.is_macro for source in sources for d in declared_in(source)}
        for number, rule in enumerate(self._rules.users):
            if rule.name in mentioned and (text := self._declaration(rule, own)):
                self._add(INCLUDE_DIR / f"cu2cl_row_{number}.h", as_source(text), rule)
                yield f"#include <cu2cl_row_{number}.h>\n"

    def _declaration(self, rule: Rule, own: Mapping[str, bool]) -> str:
        """`own` says of each of the project's functions and macros whether it is a macro."""
        is_cuda = self._unit.language is Language.CUDA
        if rule.kind is RuleKind.RUNTIME and rule.grade is not Grade.UNSUPPORTED:
            is_declared = rule.shipped and rule.shipped.replacement
            if is_declared and (rule.replacement in own or not is_cuda):
                return ""  # the replacement may call the original, or CUDA's header is yet to come
            return f"#undef {rule.name}\n#define {rule.name} {self._in_cuda(rule.replacement)}\n"
        if not rule.signature or is_cudas(rule) or not is_cuda or not own.get(rule.name, True):
            return ""
        if rule.shipped:  # as a template it gives way to a declaration in our headers
            return f"template <class = void> __device__ {rule.signature.declaring(rule.name)};\n"
        return (
            f"{'__host__ ' * (rule.name in own)}__device__ {rule.signature.declaring(rule.name)};\n"
        )

    def _in_cuda(self, text: str) -> str:
        """The parser knows the support library by CUDA's names."""
        rows = (row.shipped if row.origin else row for row in self._rules.rules)
        shipped = (rule for rule in rows if rule and rule.kind is RuleKind.RUNTIME and text)
        return next((rule.name for rule in shipped if rule.replacement == text), text)

    def _add_headers(self, source: Source) -> None:
        """Puts a header that leads to the replacement wherever the original might be found."""
        for name in dict.fromkeys(directive.header for directive in source.directives):
            rule = self._rules.header(name) if name else None
            if rule is None or rule.origin is None or not rule.replacement:
                continue
            folders = [source.path.parent, *self._unit.flags.include_dirs]
            substitute = next(_found(rule.replacement, [*folders, rule.origin.path.parent]), None)
            if substitute and substitute.samefile(source.path):
                continue  # it wraps the original
            is_ours = (NATIVE / "support" / rule.replacement).is_file() and not substitute
            wanted = substitute or ("cu2cl_runtime.h" if is_ours else rule.replacement)
            for path in (INCLUDE_DIR / name, *_found(name, folders)):
                self._add(path, f'#include "{as_source(str(wanted))}"\n', rule)
                if substitute:
                    self.substitutes[os.path.realpath(path)] = substitute

    def _add(self, path: Path, text: str, rule: Rule) -> None:
        self.texts[str(path)] = text
        self.rows[os.path.realpath(path)] = rule


def _found(name: str, folders: list[Path]) -> Iterator[Path]:
    paths = (Path(os.path.abspath(folder / name)) for folder in folders)  # noqa: PTH100
    return (path for path in paths if os.path.isfile(path))  # noqa: PTH113


def _overwritten(source: Source, declared: Declared, text: str) -> Edit:
    """A declaration, with blanks in its place but for its line ends and any `text` that fits."""
    old = source.text[declared.start : declared.end]
    text = text if len(text) <= len(old) else ""
    blanks = "".join(c if c in "\r\n" else " " for c in old[len(text) :])
    return Edit(declared.start, declared.end, text + blanks)
