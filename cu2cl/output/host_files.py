"""Writes the host files: each original, with only the lines changed that must be."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, Location, Severity
from cu2cl.host.calls import COMPILER_MACROS, CallRewriter
from cu2cl.output.halves import FileHalves, UnitHalves
from cu2cl.output.includes import Includes
from cu2cl.output.layout import Layout
from cu2cl.project.model import Language
from cu2cl.rules.model import RuleTable
from cu2cl.text.edits import Edit, apply_edits, in_order, next_line
from cu2cl.text.source import Source, as_source, comment
from cu2cl.translation import Module, TranslatedFile

SUPPORT_HEADER = "cu2cl.h"


class HostFiles:
    def __init__(self, units: Sequence[UnitHalves], layout: Layout, rules: RuleTable) -> None:
        self._units = units
        self._layout = layout
        texts = {file.path: file.text for unit in units for file in unit.files}
        self._sources = {path: Source(path, text) for path, text in texts.items()}
        self._calls = CallRewriter(rules, self._sources.values())
        folders = dict.fromkeys(f for unit in units for f in unit.unit.flags.include_dirs)
        self._includes = Includes(layout, rules, list(folders))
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
            source = self._sources[path]
            edits = self._merged(source, each)
            includes = {offset: target for file in each for offset, target in file.includes.items()}
            added = [*self._includes.edits(source, includes), *self._marks(source)]
            edits += [e for e in added if not any(o.start <= e.start < o.end for o in edits)]
            text = self._calls.rewrite(Source(path, apply_edits(source.text, edits)))
            if path in units and units[path].unit.language is Language.CUDA:
                text = _with_support(Source(path, text), units[path])
            if module := modules.get(path):
                block = _module_block(module, units[path], is_included=len(each) > 1)
                ending = "" if text.endswith("\n") else source.newline
                text += ending + self._calls.rewrite(Source(path, block)).replace(
                    "\n", source.newline
                )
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


def _with_support(source: Source, unit: UnitHalves) -> str:
    """Adds what nvcc gives every .cu file."""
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
    return text[:start] + "".join(line + newline for line in lines) + text[start:]


def _module_block(module: Module, unit: UnitHalves, *, is_included: bool) -> str:
    """What registers a unit's kernels. Another unit that includes this one has its own block."""
    lines = [
        f"// The kernels and device variables of {as_source(module.path.name)}.".replace("\n", " "),
        f"CU2CL_MODULE({module.symbol}) {{",
        *(line if line.startswith("#") else f"    {line}" for line in unit.registration),
        "}",
    ]
    if is_included:
        lines = ["#if __INCLUDE_LEVEL__ == 0", *lines, "#endif"]
    return "\n".join(["", *lines, ""])
