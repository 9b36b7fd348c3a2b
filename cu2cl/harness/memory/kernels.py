"""Checks each translated kernel by replaying the original's launches on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cu2cl.harness.findings import Findings
from cu2cl.harness.memory import pinning, rounding
from cu2cl.harness.memory.mismatches import GROSS_ERROR, Mismatch, beyond, earliest, mismatches
from cu2cl.harness.memory.steps import with_wrong_steps
from cu2cl.harness.memory.variation import Steadiness, Variation
from cu2cl.harness.replay.client import (
    KernelCrashError,
    OriginalKernel,
    Replayed,
    Replayer,
    ReplayError,
)
from cu2cl.harness.running.trace import BuiltKernel
from cu2cl.harness.state.columns import Column, State
from cu2cl.harness.state.snapshots import Snapshot
from cu2cl.harness.tolerance import Tolerance
from cu2cl.translation import Profile

_CHAOTIC_SHARE = 0.05  # rounding may change this share of a launch's results beyond recognition
_FEW = 16


@dataclass
class KernelState:
    """One of the original's kernels, and how its check is going."""

    profile: Profile
    built: BuiltKernel
    compared: int = 0
    replayed: int = 0
    is_wrong: bool = False
    has_race: bool = False
    time: float | None = None
    original_time: float | None = None


@dataclass(frozen=True)
class Judge:
    replayer: Replayer
    variation: Variation
    tolerance: Tolerance
    findings: Findings
    ptx: tuple[Path, ...]  # empty unless the device can run it
    varying: set[int] = field(default_factory=set)  # the blocks that the order of threads changes

    def replay(
        self, kernel: KernelState, original: Snapshot, own: Snapshot | None
    ) -> list[Column] | None:
        """The columns that differed; None if not replayed. `own` is the translation's launch."""
        if any(column.leaf.is_function for column in original.columns):
            self.findings.note(
                f"{kernel.profile.original} was not replayed, and the function pointers that it "
                "is given were not compared, because the original's are addresses"
            )
            return None
        if kernel.profile.uses_heap:
            self.findings.note(
                f"{kernel.profile.original} was not replayed, because the heap is not recorded"
            )
            return None
        is_first = kernel.replayed == 0
        try:
            replayed = self.replayer.replay(original, kernel.built, is_timed=is_first)
        except ReplayError as error:
            self._failed(kernel, original, own, error)
            return None
        unequal = list(mismatches(original, original.after, replayed.state, self.tolerance))
        found = beyond(
            [with_wrong_steps(original, original.before, m, self.tolerance) for m in unequal]
        )
        name, printed = kernel.profile.original, original.launch.printed
        if found and self._is_unlike_the_run(original, own):
            if own is None:
                self.findings.gap(f"{name} uses memory that was not recorded", printed)
            return None
        kernel.replayed += 1
        if is_first:
            self._time(kernel, original, replayed)
        if replayed.overrun is not None:
            buffer = original.names[replayed.overrun]
            self.findings.doubt(
                f"{name} writes outside the memory of {buffer}; "
                "whether the original does so too is not known"
            )
        for column in (m.column for m in unequal if not m.column.is_float and not m.count):
            self.findings.note(f"{column.name} in {name} agrees only if it is read as floats")
        if found:
            self.outputs(kernel, original, found, replayed.state)
        return [mismatch.column for mismatch in found]

    def outputs(
        self, kernel: KernelState, original: Snapshot, found: list[Mismatch], replayed: State | None
    ) -> None:
        """Judges results that differ although the inputs were the same."""
        left = found
        if replayed:
            left = rounding.unexplained(self.replayer, original, kernel.built, replayed, found)
        name, printed = kernel.profile.original, original.launch.printed
        faults = []
        for whole, rest in zip(found, left, strict=True):
            buffer = f"{whole.column.name} in {name}"
            if not rest.count and not _is_chaotic(original, whole):
                if whole.is_gross:
                    text = f"{buffer} has other values where rounding its inputs changes them too"
                    self.findings.gap(text, printed)
                else:
                    text = f"{buffer} differs by no more than rounding its inputs moves it"
                    self.findings.note(text)
                continue
            steadiness = self.variation.of(original, whole)
            if steadiness in (Steadiness.SHUFFLED, Steadiness.VARIES):
                self.varying.add(original.address_of(whole.column))
            by_order = f"{buffer} depends on the order of threads, in the original too"
            if steadiness is Steadiness.REORDERED:
                self.findings.note(by_order)
            elif steadiness is Steadiness.SHUFFLED:
                self.findings.gap(by_order, printed)
            elif steadiness is Steadiness.VARIES:
                self.findings.gap(varies_by_itself(kernel, whole), printed)
            elif steadiness is Steadiness.UNCLEAR:
                reason = f"{buffer} differs, but varies between runs of the original itself too"
                self.findings.doubt(reason, pinning.wrong_output(original, whole))
            elif rest.count > whole.count * _CHAOTIC_SHARE:
                faults.append(rest)
            else:
                reason = f"{buffer} differs, but rounding alone changes it about as much"
                self.findings.doubt(reason, pinning.wrong_output(original, whole))
        if faults:
            kernel.is_wrong = True
            self.findings.faults.append(pinning.wrong_output(original, earliest(faults)))

    def _is_unlike_the_run(self, original: Snapshot, own: Snapshot | None) -> bool:
        """Whether a bad replay may be the replay's own fault, so that the run should decide."""
        is_retuned = own is not None and own.launch.geometry != original.launch.geometry
        if own is None or not (is_retuned or original.has_stray_pointer):
            return original.has_stray_pointer
        after = own.in_layout_of(original, own.after)
        return not beyond(mismatches(original, original.after, after, self.tolerance))

    def _failed(
        self, kernel: KernelState, original: Snapshot, own: Snapshot | None, error: ReplayError
    ) -> None:
        if isinstance(error, KernelCrashError) and own is None and not original.has_stray_pointer:
            kernel.is_wrong = True
            what = f"{error} when given the original's input"
            self.findings.faults.append(
                pinning.at_launch("kernel", kernel.profile, original.launch, what)
            )
        else:
            self.findings.note(f"{kernel.profile.original} was not replayed, because {error}")

    def _time(self, kernel: KernelState, original: Snapshot, replayed: Replayed) -> None:
        kernel.time = replayed.milliseconds
        if not self.ptx or original.has_textures:  # the PTX would need CUDA's own handles
            return
        name = kernel.profile.original
        try:
            ptx = OriginalKernel(self.ptx, original.launch.name)
            again = self.replayer.replay(original, ptx, is_timed=True)
        except ReplayError as error:
            self.findings.note(f"the PTX of {name} was not replayed, because {error}")
            return
        kernel.original_time = again.milliseconds
        # What the PTX writes to its variables cannot be read back, or set again for the next run.
        parts = original.variables.values()
        if any(not np.array_equal(original.before[p], original.after[p]) for p in parts):
            return
        if beyond(mismatches(original, original.after, again.state, self.tolerance)):
            self.findings.note(f"the PTX of {name} gave other results in replay than under CUDA")


def varies_by_itself(kernel: KernelState, mismatch: Mismatch) -> str:
    buffer = f"{mismatch.column.name} in {kernel.profile.original}"
    return f"{buffer} varies between runs of the original itself"


def _is_chaotic(original: Snapshot, mismatch: Mismatch) -> bool:
    column = mismatch.column
    written = np.count_nonzero(column.bits(original.before) != column.bits(original.after))
    gross = mismatch.distance > GROSS_ERROR * np.abs(mismatch.expected.astype(np.float64))
    return bool(np.count_nonzero(gross & mismatch.beyond) > max(_FEW, _CHAOTIC_SHARE * written))


def changed_by_either(
    original: Snapshot, before: State, after: State, found: Sequence[Mismatch]
) -> list[Mismatch]:
    """Keeps to the values that the launch wrote, in one version or the other."""

    def written(mismatch: Mismatch) -> Mismatch:
        bits = mismatch.column.bits
        theirs, ours = bits(original.before) != bits(original.after), bits(before) != bits(after)
        return mismatch.only(theirs | ours)

    return beyond(list(map(written, found)))
