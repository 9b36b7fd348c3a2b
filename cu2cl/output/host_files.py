"""Writes the host files: each original, with only the lines changed that must be."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, Location, Severity
from cu2cl.host.calls import COMPILER_MACROS, CallRewriter
from cu2cl.output.halves import FileHalves, UnitHalves
from cu2cl.output.layout import Layout, path_from
from cu2cl.project.model import Language
from cu2cl.rules.model import Grade, RuleTable
from cu2cl.text.edits import Edit, apply_edits, in_order, next_line
from cu2cl.text.source import Directive, Source, as_source, comment
from cu2cl.translation import Module, TranslatedFile

SUPPORT_HEADER = "cu2cl.h"


class HostFiles:
    def __init__(self, units: Sequence[UnitHalves], layout: Layout, rules: RuleTable) -> None:
        self._units = units
        self._layout = layout
        self._rules = rules
        self._calls = CallRewriter(rules)
        self.diagnostics = list(dict.fromkeys(d for unit in units for d in unit.diagnostics))

    @property
    def libraries(self) -> set[str]:
        return self._calls.libraries

    def write(self, modules: Mapping[Path, Module | None]) -> list[TranslatedFile]:
        versions: dict[Path, list[FileHalves]] = {}
        for unit in self._units:
            for file in unit.files:
                versions.setdefault(file.path, []).append(file)
        units = {unit.unit.path: unit for unit in self._units}
        files = []
        for path, each in versions.items():
            source = Source(path, each[0].text)
            edits = self._merged(source, each)
            includes = {offset: target for file in each for offset, target in file.includes.items()}
            added = [*self._include_edits(source, includes), *self._marks(source)]
            edits += [e for e in added if not any(o.start <= e.start < o.end for o in edits)]
            text = self._calls.rewrite(Source(path, apply_edits(source.text, edits)))
            if path in units and units[path].unit.language is Language.CUDA:
                text = _with_support(Source(path, text), units[path], modules[path])
            host, original = self._layout.host[path], self._layout.relative(path)
            files.append(TranslatedFile(host, original, text.encode("latin-1")))
        return files

    def _merged(self, source: Source, versions: Sequence[FileHalves]) -> list[Edit]:
        """Each unit edits the arms that are active in it, so a shared file gets all the edits."""
        merged: list[Edit] = []
        for edit in in_order(dict.fromkeys(e for file in versions for e in file.host_edits)):
            if merged and edit.start < merged[-1].end:
                message = "the sources that include this need different translations of it"
                self.diagnostics.append(
                    Diagnostic(Code.CONFLICTING_USES, message, source.locate(edit.start))
                )
            else:
                merged.append(edit)
        return merged

    def _include_edits(self, source: Source, includes: Mapping[int, Path]) -> Iterator[Edit]:
        for directive in source.directives:
            target = includes.get(directive.start) or self._unread_target(source, directive)
            rule = self._rules.header(directive.header) if directive.header else None
            if not directive.name.startswith("include") or not directive.operands:
                continue
            start, end = directive.operands[0].start, directive.operands[-1].end
            if target:
                yield from self._renamed_include(source, directive, target)
            elif rule and rule.grade is Grade.UNSUPPORTED:
                yield Edit(directive.start, end, comment(f"{directive.header} has no translation"))
            elif rule:
                yield Edit(start, end, f'"{rule.replacement}"')

    def _unread_target(self, source: Source, directive: Directive) -> Path | None:
        """A file that an inactive #include names, and that was translated for another."""
        beside = source.path.parent / directive.header
        return beside if directive.header and beside in self._layout.host else None

    def _renamed_include(
        self, source: Source, directive: Directive, target: Path
    ) -> Iterator[Edit]:
        start, end = directive.operands[0].start, directive.operands[-1].end
        host = self._layout.host[target]
        spelled = source.text[start + 1 : end - 1]
        written = PurePosixPath(spelled)
        if written.is_absolute() or (not directive.header and host.name != target.name):
            yield Edit(
                start, end, f'"{as_source(path_from(self._layout.host[source.path], host))}"'
            )
        elif host.name != target.name:
            yield Edit(end - 1 - len(written.name), end - 1, as_source(host.name))

    def _marks(self, source: Source) -> Iterator[Edit]:
        starts = [0]
        while starts[-1] < len(source.text):
            starts.append(next_line(source.text, starts[-1]))
        for diagnostic in self.diagnostics:
            where = diagnostic.location or Location(Path())
            if (
                where.path == source.path
                and where.line
                and diagnostic.code.severity is not Severity.NOTE
            ):
                offset = source.comment_place(starts[where.line - 1])
                text = comment(f"CU2CL {diagnostic.code.number}: {diagnostic.message}")
                yield Edit(offset, offset, f" {text}")


def _with_support(source: Source, unit: UnitHalves, module: Module | None) -> str:
    """Adds what nvcc gives every .cu file, and the block that registers its kernels."""
    text, newline = source.text, source.newline
    everything = "".join(file.text for file in unit.files)
    lines = [
        f"#define {new} {value}"
        for old, (new, value) in COMPILER_MACROS.items()
        if old in everything
    ]
    first = source.directives[0] if source.directives else None
    start = source.opening_comments_end()
    if not (first and first.header == SUPPORT_HEADER and not source.has_tokens(0, first.start)):
        lines.append(f'#include "{SUPPORT_HEADER}"')
    text = text[:start] + "".join(line + newline for line in lines) + text[start:]
    if module is None:
        return text
    block = [
        f"// The kernels and device variables of {as_source(module.path.name)}.".replace("\n", " "),
        f"CU2CL_MODULE({module.symbol}) {{",
        *(f"    {line}" for line in unit.registration),
        "}",
    ]
    ending = "" if text.endswith("\n") else newline
    return text + ending + "\n".join(["", *block, ""]).replace("\n", newline)
