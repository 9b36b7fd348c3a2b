"""Writes the host files: each original, with only the lines changed that must be."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, Location, Severity
from cu2cl.host.calls import CallRewriter
from cu2cl.host.frame import module_block, with_prelude
from cu2cl.output.halves import FileHalves, UnitHalves
from cu2cl.output.includes import Includes
from cu2cl.output.layout import Layout
from cu2cl.project.model import Language
from cu2cl.rules.model import Pass, RuleTable
from cu2cl.text.edits import Edit, in_order, next_line
from cu2cl.text.mapped import concatenated, credited, edited, written
from cu2cl.text.source import Source, comment
from cu2cl.translation import Module, TranslatedFile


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
        rewritten = {path: self._rewritten(path, each) for path, each in versions.items()}
        texts = {path: source.text for path, source in rewritten.items()}
        for unit in self._units:
            path = unit.unit.path
            if unit.unit.language is Language.CUDA:
                texts[path] = with_prelude(rewritten[path], [rewritten[f.path] for f in unit.files])
            if module := modules[path]:
                lines = module_block(module, unit.registration, is_included=len(versions[path]) > 1)
                block = self._calls.rewrite(Source(path, "\n".join(["", *lines, ""])))
                ending = "" if texts[path].endswith("\n") else "\n"
                added = written(
                    (ending + block).replace("\n", rewritten[path].newline), Pass.MODULE
                )
                texts[path] = concatenated(texts[path], added)
        layout = self._layout
        return [
            TranslatedFile.of(
                layout.host[path], layout.relative(path), self._sources[path].text, text
            )
            for path, text in texts.items()
        ]

    def _rewritten(self, path: Path, versions: Sequence[FileHalves]) -> Source:
        source = self._sources[path]
        edits = self._merged(source, versions)
        targets = {offset: target for file in versions for offset, target in file.includes.items()}
        added = [*self._includes.edits(source, targets), *credited(Pass.MARK, self._marks(source))]
        edits += [e for e in added if not any(o.start <= e.start < o.end for o in edits)]
        return Source(path, self._calls.rewrite(Source(path, edited(source.mapped, edits))))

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
