"""Decides who is to blame where the versions' status, output or files differ."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cu2cl.harness.findings import Findings
from cu2cl.harness.running.originals import Original
from cu2cl.harness.running.runs import ALL_UNSET, PLAIN, Run
from cu2cl.harness.shown.masks import TIMING
from cu2cl.harness.shown.outputs import Comparer, Comparison, Divergence
from cu2cl.harness.verdict import Masked

_BY_ITSELF = "varies between runs of the original itself, as with a race or the order of atomics"
_UNSET = "depends, in the original too, on memory that the program never sets"
_JITTER, _JITTER_FACTOR = 1e-2, 100  # a small variation does not explain a far larger difference


@dataclass(frozen=True)
class VisibleCheck:
    original: Original
    comparer: Comparer
    findings: Findings
    prints_in_kernels: bool

    def run(self, traced: Run, plain: Run) -> None:
        """The traced run has new memory filled and launches in order; the plain one is as is."""
        baseline = self.original.baseline
        first = self.comparer.runs(baseline, traced)
        second = self.comparer.runs(baseline, plain)
        theirs = baseline
        if first.divergences or second.divergences:
            untraced = self.original.run(PLAIN)
            if untraced and untraced.finished:
                theirs, second = untraced, self.comparer.runs(untraced, plain)
        report(second, self.findings)
        self._judge(second.divergences, theirs, self._others(theirs))
        if not self.findings.faults:
            # Waiting for each launch may flush a kernel's printf early.
            left = [found for found in first.divergences if not found.is_reordered]
            self._judge(left, baseline, ((run, _BY_ITSELF) for run in self.original.repeats()))
        if theirs is not baseline and not first.divergences and not second.divergences:
            self._explain_change(baseline, theirs)

    def _others(self, theirs: Run) -> Iterator[tuple[Run, str]]:
        """The original's runs under other conditions, each with what a change would mean."""
        baseline = self.original.baseline
        for run in self.original.repeats():
            if self._variations(baseline, run):
                yield run, _BY_ITSELF
        for other in (baseline, self.original.run(ALL_UNSET)):
            if other and other is not theirs:
                yield other, _UNSET

    def _variations(self, one: Run, other: Run) -> list[Divergence]:
        if other.status is None or other.trace.gave_up:
            return []  # which says nothing about its results
        return self.comparer.strict().runs(one, other).divergences

    def _judge(
        self, left: list[Divergence], theirs: Run, others: Iterable[tuple[Run, str]]
    ) -> None:
        if self.original.kind == "gpu" and self.prints_in_kernels:
            left = self._without_reordered(left, {found.where for found in left})
        for run, cause in others if left else ():
            variations = self._variations(theirs, run)
            left = self._without_reordered(left, {v.where for v in variations if v.is_reordered})
            left = self._unexplained(left, variations, cause)
            if not left:
                break
        self.findings.faults += [found.difference for found in firsts(left)]

    def _without_reordered(self, found: list[Divergence], places: set[str]) -> list[Divergence]:
        reordered = {each.where for each in found if each.is_reordered} & places
        for where in reordered:
            self.findings.note(
                f"{where} has the same lines in another order, which CUDA leaves open"
            )
        return [each for each in found if each.where not in reordered]

    def _unexplained(
        self, found: list[Divergence], variations: list[Divergence], cause: str
    ) -> list[Divergence]:
        errors = {(each.where, each.line.line): each.line.error for each in variations}
        shifts = {each.where: each.line.line for each in variations if each.line.shifts}
        left, explained = [], []
        for each in found:
            error = errors.get((each.where, each.line.line))
            if error is not None and each.line.is_timing:
                _count_mask(self.findings, TIMING, [each.line.translated or ""])
            elif shifts.get(each.where, math.inf) <= each.line.line or (
                error is not None and (error > _JITTER or each.line.error <= _JITTER_FACTOR * error)
            ):
                explained.append(each)
            else:
                left.append(each)
        for each in firsts(explained):
            self.findings.doubt(f"{each.difference.message}, but that {cause}", each.difference)
        return left

    def _explain_change(self, baseline: Run, untraced: Run) -> None:
        changes = self.comparer.runs(baseline, untraced).divergences
        if change := next((each for each in changes if not each.is_reordered), None):
            self.findings.note(
                f"in both versions alike, {change.where} depends on what new memory holds "
                "or on when kernels run"
            )


def report(comparison: Comparison, findings: Findings) -> None:
    """Takes over all but the differences."""
    findings.compared[:0] = comparison.compared
    findings.shows_results = comparison.shows_results
    for note in comparison.notes:
        findings.note(note)
    for name, lines in comparison.masked.items():
        _count_mask(findings, name, lines)


def _count_mask(findings: Findings, name: str, lines: list[str]) -> None:
    known = findings.masked.get(name, Masked(name, 0, lines[0].strip()[:200]))
    findings.masked[name] = Masked(name, known.count + len(lines), known.example)


def firsts(found: list[Divergence]) -> list[Divergence]:
    """The first in each of the status, the output and the files."""
    firsts: dict[str, Divergence] = {}
    for each in found:
        firsts.setdefault(each.where, each)
    return list(firsts.values())
