"""Checks the host code, by comparing the launches that the two versions really made.

An input that differs is a fault only once it changes a result: programs pass padding, unset
members and stale pointers all the time.
"""

from collections.abc import Collection
from dataclasses import replace

from cu2cl.harness.memory import pinning
from cu2cl.harness.memory.columns import Column, State
from cu2cl.harness.memory.kernels import Judge, KernelState, changed_by_either
from cu2cl.harness.memory.mismatches import Mismatch, beyond, earliest, mismatches
from cu2cl.harness.memory.snapshots import Snapshot
from cu2cl.harness.memory.variation import Steadiness
from cu2cl.harness.verdict import Difference

_GROWTH = 100  # how much the host code or a kernel may magnify the rounding differences so far
_MOST_DRIFT = 1e-3


class HostCheck:
    """Takes launches in order, and follows how far the two runs have drifted apart."""

    def __init__(self, judge: Judge, is_sized_by_device: bool) -> None:
        self._judge = judge
        self._findings = judge.findings
        self._is_sized_by_device = is_sized_by_device
        self._drift = 0.0  # the largest relative difference in results that count as the same
        self._apart: set[int] = set()  # the original's blocks that differ, for good reason
        self.is_complete = True  # every launch so far was compared
        self.first_input: Difference | None = None  # though it changed no kernel's result
        self.is_exact = True  # every result so far is the same, bit for bit

    def skip(self) -> None:
        """A launch went by unrecorded."""
        self.is_complete = False

    def compare(
        self, kernel: KernelState, original: Snapshot, own: Snapshot, judged: Collection[Column]
    ) -> None:
        """`judged` are the columns in which the replay has found differences, and excused them."""
        before, after = (own.in_layout_of(original, state) for state in (own.before, own.after))
        tolerance = self._judge.tolerance.at_least(_GROWTH * self._drift)
        inputs = list(mismatches(original, original.before, before, tolerance))
        found = list(mismatches(original, original.after, after, tolerance))
        outputs = changed_by_either(original, before, after, found)
        is_same_shape = own.launch.geometry == original.launch.geometry
        if not outputs:
            self._agree(original, own, beyond(inputs))
        elif not inputs and is_same_shape:
            # If the replay had no such difference, the translated kernel is erratic.
            if fresh := [m for m in outputs if m.column not in judged]:
                self._judge.outputs(kernel, original, fresh, None)
        elif beyond(inputs) or not is_same_shape:
            self._blame_inputs(original, own, beyond(inputs), outputs)
        self._follow(original, before, after, found)

    def _agree(self, original: Snapshot, own: Snapshot, inputs: list[Mismatch]) -> None:
        if own.launch.geometry != original.launch.geometry:
            name = original.profile.original
            self._findings.note(f"{name} is launched with another grid or block than in CUDA")
        if inputs and not self._apart and not self.first_input:
            self.first_input = pinning.wrong_input(original, earliest(inputs))

    def _blame_inputs(
        self, original: Snapshot, own: Snapshot, inputs: list[Mismatch], outputs: list[Mismatch]
    ) -> None:
        if self._is_sized_by_device and _is_resized(original, own, inputs):
            self._part_ways(original, "the program sizes its work by the device")
            return
        fresh = [m for m in inputs if self._block(original, m) not in self._apart]
        if inputs and not fresh:
            return
        variation = self._judge.variation
        steady = [m for m in fresh if variation.of(original, m, is_input=True) is Steadiness.STEADY]
        if (fresh and not steady) or all(
            variation.of(original, m) is not Steadiness.STEADY for m in outputs
        ):
            self._part_ways(original, "the original varies by itself")
        elif self._apart or not (self.is_complete or self.is_exact):
            self._part_ways(original, "earlier differences in rounding or order have spread")
        elif steady:
            self._findings.faults.append(pinning.wrong_input(original, earliest(steady)))
        else:
            what = "its grid, block or shared memory differs, so look at the host code"
            found = pinning.at_launch("input", original.profile, original.launch, what)
            theirs, ours = str(original.launch.geometry), str(own.launch.geometry)
            self._findings.faults.append(replace(found, original=theirs, translated=ours))

    def _part_ways(self, original: Snapshot, why: str) -> None:
        if not any(gap.endswith(why) for gap in self._findings.gaps):
            title = pinning.launch_title(original.profile, original.launch)
            self._findings.gap(f"the host code's part in {title} could not be judged, as {why}")

    def _follow(
        self, original: Snapshot, before: State, after: State, found: list[Mismatch]
    ) -> None:
        written = changed_by_either(
            original, before, after, [replace(m, beyond=m.unequal) for m in found]
        )
        for mismatch in written:
            self.is_exact = False
            error = mismatch.error_among(mismatch.beyond)
            if error <= _MOST_DRIFT:
                self._drift = max(self._drift, error)
            else:
                self._apart.add(self._block(original, mismatch))

    @staticmethod
    def _block(original: Snapshot, mismatch: Mismatch) -> int:
        block = original.blocks.get(mismatch.column.part)
        return block.start if block else -1


def _is_resized(original: Snapshot, own: Snapshot, inputs: list[Mismatch]) -> bool:
    sizes = [[block.size for block in each.blocks.values()] for each in (original, own)]
    return (
        own.launch.geometry != original.launch.geometry
        or sizes[0] != sizes[1]
        or any(m.column.part not in original.blocks for m in inputs)
    )
