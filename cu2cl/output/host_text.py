"""Rewrites the text of host files. Each needs little of the others, so many go in parallel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, Severity
from cu2cl.halves import HostFile
from cu2cl.host.calls import CallRewriter
from cu2cl.host.frame import names_a_builtin
from cu2cl.isolation import Stages
from cu2cl.output.includes import Includes
from cu2cl.project.model import Unit
from cu2cl.rules.model import Rule
from cu2cl.text.edits import Edit, in_order
from cu2cl.text.mapped import credited, edited
from cu2cl.text.passes import Pass
from cu2cl.text.source import Source, Span, comment
from cu2cl.text.spans import SpanIndex

_BATCH_BYTES = 50_000  # less is not worth a process

Versions = Sequence[HostFile]  # of one file, from each unit that reads it


@dataclass(frozen=True)
class HostText:
    text: str
    names_a_builtin: bool
    conflicts: list[Diagnostic]
    libraries: set[str]  # the parts of the support library that its calls need
    headers: set[Rule]  # the rows that its includes need


class HostRewriter:
    def __init__(
        self, calls: CallRewriter, includes: Includes, diagnostics: Sequence[Diagnostic]
    ) -> None:
        self._calls = calls
        self._includes = includes
        self._marked: dict[Path, list[Diagnostic]] = {}
        for each in diagnostics:
            if each.location and each.location.line and each.code.severity is not Severity.NOTE:
                self._marked.setdefault(each.location.path, []).append(each)

    def rewrite(self, files: Sequence[tuple[Unit, Versions]], jobs: int) -> list[HostText]:
        """Each file comes with a unit that reads it."""
        size = sum(len(versions[0].text) for _, versions in files)
        count = min(jobs, len(files), size // _BATCH_BYTES)
        if count < 2:
            return self._batch(files)
        batches = [files[first::count] for first in range(count)]
        tasks = [(batch[0][0], partial(self._batch, batch)) for batch in batches]
        done = Stages(jobs, lambda *_: None).run(tasks)
        return [done[index % count][index // count] for index in range(len(files))]

    def _batch(self, files: Sequence[tuple[Unit, Versions]]) -> list[HostText]:
        return [self._rewritten(versions) for _, versions in files]

    def _rewritten(self, versions: Versions) -> HostText:
        """All the texts of a process share its two sets, which grow."""
        path = versions[0].path
        text, conflicts = self._edited(versions)
        text = self._calls.rewrite(Source(path, text))
        uses_builtin = names_a_builtin(path, text)
        return HostText(text, uses_builtin, conflicts, self._calls.libraries, self._includes.rows)

    def _edited(self, versions: Versions) -> tuple[str, list[Diagnostic]]:
        source = Source(versions[0].path, versions[0].text)
        edits = all_edits(versions)
        dropped = dict.fromkeys(overlaps(edits))
        edits = [edit for edit in edits if edit not in dropped]
        message = "the sources that include this need different translations of it"
        places = (source.locate(edit.start) for edit in dropped)
        conflicts = [Diagnostic(Code.CONFLICTING_USES, message, place) for place in places]
        marks = _marks(source, [*self._marked.get(source.path, ()), *conflicts])
        added = [*self._includes.edits(source, _targets(versions)), *credited(Pass.MARK, marks)]
        taken = SpanIndex((Span(0, edit.start, edit.end), edit) for edit in edits)
        edits += [e for e in added if not taken.holding(Span(0, e.start, e.start + 1))]
        return edited(source.mapped, edits), conflicts


def _targets(versions: Versions) -> Mapping[int, Path]:
    return {offset: target for file in versions for offset, target in file.includes.items()}


def _marks(source: Source, diagnostics: Sequence[Diagnostic]) -> Iterator[Edit]:
    for diagnostic in diagnostics:
        assert diagnostic.location is not None
        offset = source.comment_place(source.line_starts[diagnostic.location.line - 1])
        text = comment(f"CU2CL {diagnostic.code.number}: {diagnostic.message}")
        yield Edit(offset, offset, f" {text}")


def all_edits(versions: Versions) -> list[Edit]:
    """Each unit edits the arms that are active in it, so a shared file gets all the edits."""
    return list(in_order(dict.fromkeys(edit for file in versions for edit in file.edits)))


def overlaps(edits: Sequence[Edit]) -> Iterator[Edit]:
    """Those that must go for the rest to fit."""
    end = 0
    for edit in edits:
        if edit.start < end:
            yield edit
        else:
            end = edit.end
