"""Finds out whether the original's memory is the same from one of its own runs to the next."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import count

import numpy as np

from cu2cl.harness.memory.mismatches import Mismatch, beyond, mismatches
from cu2cl.harness.memory.pairing import Counterparts
from cu2cl.harness.memory.rounding import NOISE_FACTOR
from cu2cl.harness.running.originals import Original
from cu2cl.harness.running.trace import Trace
from cu2cl.harness.state.columns import State
from cu2cl.harness.state.snapshots import Snapshot
from cu2cl.harness.tolerance import Tolerance

_ROUNDING = 1e-3  # a relative variation up to this is taken for sums in another order


class Steadiness(Enum):
    """What the original's other runs say about a mismatch."""

    STEADY = auto()  # they agree with each other there, so the translation is wrong
    REORDERED = auto()  # sums that round differently
    SHUFFLED = auto()  # the same values in other places, which may be the wrong ones
    VARIES = auto()  # they disagree in all the same values
    UNCLEAR = auto()  # they disagree in that buffer, but not in all the same values


class Variation:
    """Runs the original again only when it is asked something."""

    def __init__(self, original: Original, baseline: Trace, tolerance: Tolerance) -> None:
        self._baseline = baseline
        self._tolerance = tolerance
        self._runs = (run for run in original.repeats() if run.finished)
        self._others: list[Counterparts] = []
        self.is_rounded = False  # another order of threads was seen to change a float

    def of_count(self, stub: int, in_graph: bool) -> bool:
        """Whether the number of a kernel's launches varies."""
        usual = self._baseline.counts[stub, in_graph]
        return any(other.count(stub, in_graph) != usual for other in self._each())

    def race(self, snapshot: Snapshot) -> Mismatch | None:
        """A result that one other order of threads changes, though the inputs are the same."""
        other = next(self._each(), None)
        found = other.find(snapshot) if other else None
        if found is None:
            return None
        before, after = (found.in_layout_of(snapshot, s) for s in (found.before, found.after))
        if beyond(mismatches(snapshot, snapshot.before, before, self._tolerance)):
            return None
        unequal = list(mismatches(snapshot, snapshot.after, after, self._tolerance))
        self.is_rounded |= any(m.column.is_float for m in unequal)
        changes = beyond(unequal)
        return next((m for m in changes if m.error > _ROUNDING and not _is_shuffle(m)), None)

    def of(self, snapshot: Snapshot, mismatch: Mismatch, *, is_input: bool = False) -> Steadiness:
        seen: list[Mismatch] = []
        usual = snapshot.before if is_input else snapshot.after
        for state in self._states(snapshot, is_input):
            found = mismatches(snapshot, usual, state, self._tolerance)
            seen += [own for own in found if own.column is mismatch.column]
            if seen and (settled := _explanation(mismatch, seen)):
                return settled
        if _only_shuffle(seen):
            return Steadiness.STEADY
        varying = [own.beyond for own in seen if own.error > _ROUNDING]
        # A race shows in other values each time. Where it does not, the rest is sound.
        is_confined = len(varying) > 1 and all(np.array_equal(varying[0], v) for v in varying)
        return Steadiness.STEADY if is_confined or not varying else Steadiness.UNCLEAR

    def _each(self) -> Iterator[Counterparts]:
        for index in count():
            if index == len(self._others):
                if (run := next(self._runs, None)) is None:
                    return
                self._others.append(Counterparts(self._baseline, run.trace))
            yield self._others[index]

    def _states(self, snapshot: Snapshot, is_input: bool) -> Iterator[State]:
        for other in self._each():
            if found := other.find(snapshot):
                yield found.in_layout_of(snapshot, found.before if is_input else found.after)


def _explanation(mismatch: Mismatch, seen: list[Mismatch]) -> Steadiness | None:
    if any(own.count for own in seen) and _is_shuffle(mismatch):
        return Steadiness.SHUFFLED if mismatch.error > _ROUNDING else Steadiness.REORDERED
    if _only_shuffle(seen):
        return None
    noise = max((own.error for own in seen if own.error <= _ROUNDING), default=0)
    if mismatch.error <= NOISE_FACTOR * noise:
        return Steadiness.REORDERED
    left = mismatch.beyond.copy()
    for own in seen:
        left &= ~(own.unequal & (mismatch.distance <= NOISE_FACTOR * own.distance))
    if not left.any():
        return (
            Steadiness.VARIES
            if any(own.error > _ROUNDING for own in seen)
            else Steadiness.REORDERED
        )
    for own in seen:
        if own.error > _ROUNDING:
            left &= ~own.beyond
    return None if left.any() else Steadiness.VARIES


def _only_shuffle(seen: list[Mismatch]) -> bool:
    """Whether the original always has the same values, so that other values are wrong."""
    return all(own.error > _ROUNDING and _is_shuffle(own) for own in seen)


def _is_shuffle(mismatch: Mismatch) -> bool:
    one, other = (np.sort(each[mismatch.unequal]) for each in (mismatch.expected, mismatch.actual))
    if not mismatch.column.is_float:
        return np.array_equal(one, other)
    relative = Tolerance().relative(4)
    floor = relative * float(np.nan_to_num(np.median(np.abs(one)), posinf=0))
    return np.allclose(one, other, relative, floor, equal_nan=True)
