"""Decides who is to blame where the versions' status, output or files differ."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cu2cl.harness.findings import Findings
from cu2cl.harness.running.originals import Original
from cu2cl.harness.running.runs import ALL_UNSET, PLAIN, Run
from cu2cl.harness.shown.masks import TIMING
from cu2cl.harness.shown.outputs import STDOUT, Comparer, Comparison, Divergence
from cu2cl.harness.shown.texts import Shuffle
from cu2cl.harness.verdict import Masked

_BY_ITSELF = "varies between runs of the original itself, as with a race or the order of atomics"
_UNSET = "depends, in the original too, on memory that the program never sets"
_BY_CHANCE = "depends, in the original too, on what new memory holds or on when kernels run"
_JITTER, _JITTER_FACTOR = 1e-2, 100  # a small variation does not explain a far larger difference


@dataclass(frozen=True)
class VisibleCheck:
    original: Original
    comparer: Comparer
    findings: Findings
    prints_in_kernels: bool
    are_clocks_in_step: bool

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
            left = [found for found in first.divergences if not self._is_printing_order(found)]
            self._judge(left, baseline, ((run, _BY_ITSELF) for run in self.original.repeats()))
        if self.original.kind == "cpu" and not self.findings.faults:
            self._look_for_race(baseline)
        if theirs is not baseline and not first.divergences and not second.divergences:
            self._explain_change(baseline, theirs)

    def _others(self, theirs: Run) -> Iterator[tuple[Run, str]]:
        """The original's runs under other conditions, each with what a change would mean."""
        baseline = self.original.baseline
        for run in self.original.repeats():
            if self._variations(baseline, run):
                yield run, _BY_ITSELF
        if unset := self.original.run(ALL_UNSET):
            yield unset, _UNSET
        yield baseline, _BY_CHANCE

    def _look_for_race(self, baseline: Run) -> None:
        """Two CPUs may take threads in the same order, and agree on what no GPU would print."""
        other = next(self.original.repeats(), None)
        if other is None or not other.finished:
            self.findings.note("the original does not finish with its threads in another order")
            return
        changes = self.comparer.runs(baseline, other).divergences
        changes = [c for c in changes if not (self._is_printing_order(c) or c.line.is_timing)]
        for change in firsts(changes):
            self.findings.doubt(f"{change.place} {_BY_ITSELF}")

    def _variations(self, one: Run, other: Run) -> list[Divergence]:
        if other.status is None or other.trace.gave_up:
            return []  # which says nothing about its results
        return self.comparer.strict().runs(one, other).divergences

    def _judge(
        self, left: list[Divergence], theirs: Run, others: Iterable[tuple[Run, str]]
    ) -> None:
        if self.original.kind == "gpu" and self.prints_in_kernels:
            left = self._without_shuffled(left, {STDOUT: Shuffle.LINES})
        for run, cause in others if left else ():
            variations = self._variations(theirs, run)
            left = self._without_shuffled(left, {each.where: each.shuffle for each in variations})
            left = self._unexplained(left, variations, cause)
            if not left:
                break
        blame(left, self.findings, self.are_clocks_in_step)

    def _without_shuffled(
        self, found: list[Divergence], allowed: dict[str, Shuffle]
    ) -> list[Divergence]:
        places = {f.where for f in found if Shuffle.NONE < f.shuffle <= allowed.get(f.where, 0)}
        for where in places:
            self.findings.note(f"{where} is the same but for its order, which CUDA leaves open")
        return [each for each in found if each.where not in places]

    def _is_printing_order(self, change: Divergence) -> bool:
        return bool(change.shuffle) and change.where == STDOUT and self.prints_in_kernels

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
        if change := next((each for each in changes if not each.shuffle), None):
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


def blame(left: list[Divergence], findings: Findings, are_clocks_in_step: bool) -> None:
    """Takes the differences that the original's own runs do not explain."""
    faults = []
    doubts: dict[str, Divergence] = {}
    for each in left:
        if each.line.is_one_off:
            doubts.setdefault("by one in a number that may be a count or a rounded float", each)
        elif each.line.is_timing and not are_clocks_in_step:
            doubts.setdefault("in a number that may be a result or a timing; see --mask", each)
        else:
            faults.append(each)
    findings.faults += [found.difference for found in firsts(faults)]
    for why, each in doubts.items():
        findings.doubt(f"{each.difference.message} {why}", each.difference)


def _count_mask(findings: Findings, name: str, lines: list[str]) -> None:
    known = findings.masked.get(name, Masked(name, 0, lines[0].strip()[:200]))
    findings.masked[name] = Masked(name, known.count + len(lines), known.example)


def firsts(found: list[Divergence]) -> list[Divergence]:
    """The first in each of the status, the output and the files."""
    firsts: dict[str, Divergence] = {}
    for each in found:
        firsts.setdefault(each.where, each)
    return list(firsts.values())
