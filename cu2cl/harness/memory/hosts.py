"""Checks the host code, by comparing the launches that the two versions really made.

An input that differs is a fault only once it changes a result: programs pass padding, unset
members and stale pointers all the time.
"""

import sys
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cu2cl.harness.memory import pinning
from cu2cl.harness.memory.kernels import Judge, KernelState, changed_by_either
from cu2cl.harness.memory.mismatches import Mismatch, beyond, earliest, mismatches
from cu2cl.harness.memory.steps import with_wrong_steps
from cu2cl.harness.memory.variation import Steadiness
from cu2cl.harness.running.trace import Launch, LibraryWork
from cu2cl.harness.state.columns import Column, State
from cu2cl.harness.state.snapshots import Snapshot
from cu2cl.harness.verdict import Difference

_GROWTH = 100  # how much the host code or a kernel may magnify the rounding differences so far
_MOST_DRIFT = 1e-3
_WRITTEN_DIGITS = 4  # a float with no more than these was written down, and not computed
_SPREAD = "earlier differences in rounding or order have spread"


class HostCheck:
    """Takes launches in order, and follows how far the two runs have drifted apart."""

    def __init__(self, judge: Judge, is_sized_by_device: bool, libraries: LibraryWork) -> None:
        self._libraries = libraries  # which count as part of the host code
        self._judge = judge
        self._findings = judge.findings
        self._is_sized_by_device = is_sized_by_device
        self._drift = 0.0  # the largest relative difference in results that count as the same
        self._apart: set[int] = set()  # the original's blocks that differ, for good reason
        self._has_spread = False  # some block came apart, and not by the order of threads
        self._used: set[int] = set()  # the blocks that earlier launches were given
        self.is_complete = True  # every launch so far was compared
        self.first_input: Difference | None = None  # though it changed no kernel's result
        self.is_exact = True  # every result so far is the same, bit for bit

    def skip(self, launch: Launch) -> None:
        """A launch went by unrecorded."""
        self.is_complete = False
        self._used.update(int.from_bytes(value[:8], sys.byteorder) for value in launch.arguments)

    def compare(
        self,
        kernel: KernelState,
        original: Snapshot,
        own: Snapshot,
        judged: Collection[Column] | None,
    ) -> None:
        """`judged` are the columns in which the replay, if there was one, excused differences."""
        before, after = (own.in_layout_of(original, state) for state in (own.before, own.after))
        tolerance = self._judge.tolerance.at_least(_GROWTH * self._drift)
        widened = tolerance.after(self._libraries)
        inputs = list(mismatches(original, original.before, before, widened))
        tolerance = widened if inputs else tolerance
        found = list(mismatches(original, original.after, after, tolerance))
        if judged is None or beyond(inputs):
            found = [with_wrong_steps(original, before, m, tolerance) for m in found]
        outputs = changed_by_either(original, before, after, found)
        is_changed = beyond(inputs) or not _is_same_shape(original, own)
        if not outputs:
            self._agree(original, own, beyond(inputs))
        elif is_changed:
            self._blame_inputs(original, own, beyond(inputs), outputs)
        elif not inputs:
            # If the replay had no such difference, the translated kernel is erratic.
            if fresh := [m for m in outputs if m.column not in (judged or ())]:
                self._judge.outputs(kernel, original, fresh, None)
            judged = [m.column for m in outputs]
        elif judged is None:
            self._judge_unreplayed(kernel, original, outputs)
        inherits = any(original.address_of(m.column) in self._apart for m in inputs)
        is_accounted = inherits or (outputs and is_changed) or self._findings.faults
        excused = original.columns if is_accounted else judged or ()
        self._follow(original, _written(original, before, after, found), excused)

    def _judge_unreplayed(
        self, kernel: KernelState, original: Snapshot, outputs: list[Mismatch]
    ) -> None:
        """The inputs differ by rounding, which is magnified in some results but not in most."""
        for mismatch in outputs:
            bits = mismatch.column.bits
            if 2 * mismatch.count > np.count_nonzero(bits(original.before) != bits(original.after)):
                self._judge.outputs(kernel, original, [mismatch], None)
            else:
                text = f"{mismatch.column.name} in {kernel.profile.original} differs in some values"
                self._findings.gap(f"{text}, perhaps by rounding", original.launch.printed)

    def _agree(self, original: Snapshot, own: Snapshot, inputs: list[Mismatch]) -> None:
        if own.launch.geometry != original.launch.geometry:
            name = original.profile.original
            self._findings.note(f"{name} is launched with another grid or block than in CUDA")
        if inputs and not self._apart and not self.first_input:
            self.first_input = pinning.wrong_input(original, earliest(inputs))

    def _blame_inputs(
        self, original: Snapshot, own: Snapshot, inputs: list[Mismatch], outputs: list[Mismatch]
    ) -> None:
        is_resized = self._is_sized_by_device and _is_resized(original, own, inputs)
        fresh = [m for m in inputs if original.address_of(m.column) not in self._apart]
        if is_resized:
            self._part_ways(original, "the program sizes its work by the device")
            fresh = [m for m in fresh if _is_argument(original, m) and m.column.is_float]
        if not fresh and (is_resized or _is_same_shape(original, own)):
            return
        variation = self._judge.variation
        steady = [m for m in fresh if variation.of(original, m, is_input=True) is Steadiness.STEADY]
        if (fresh and not steady) or all(
            variation.of(original, m) is not Steadiness.STEADY for m in outputs
        ):
            self._part_ways(original, "the original varies by itself")
            return
        gross = [m for m in steady if m.is_gross]
        constants = [m for m in gross if _is_argument(original, m) and _is_constant(m)]
        if steady and not own.smaller_than(original):
            found = pinning.wrong_input(original, earliest(steady))
        else:
            found = pinning.wrong_shape(original, own)
        is_unseen = not (self.is_complete or self.is_exact)  # rounding may have spread meanwhile
        is_new = all(original.address_of(m.column) not in self._used for m in inputs)
        if constants and not (self._has_spread or is_resized) and (is_unseen or self._apart):
            self._findings.faults.append(pinning.wrong_input(original, earliest(constants)))
        elif not (is_resized or is_unseen or self._has_spread) and (gross or not self._apart):
            self._findings.faults.append(found)
        elif constants or (gross and (is_resized or (is_new and not self._has_spread))):
            self._findings.doubt(f"{found.message}, unless earlier differences led to that", found)
        elif not is_resized:
            self._part_ways(original, _SPREAD)

    def _part_ways(self, original: Snapshot, why: str) -> None:
        if not any(gap.endswith(why) for gap in self._findings.gaps):
            title = pinning.launch_title(original.profile, original.launch)
            text = f"the host code's part in {title} could not be judged, as {why}"
            self._findings.gap(text, original.launch.printed)

    def _follow(
        self, original: Snapshot, written: list[Mismatch], excused: Collection[Column]
    ) -> None:
        self._used.update(block.start for block in original.blocks.values())
        for mismatch in written:
            self.is_exact = False
            error, block = (
                mismatch.error_among(mismatch.beyond),
                original.address_of(mismatch.column),
            )
            if error <= _MOST_DRIFT:
                self._drift = max(self._drift, error)
                if mismatch.column.is_float:
                    continue
            elif block not in self._judge.varying:
                self._has_spread = True
                if mismatch.column not in excused and block not in self._apart:
                    self._part_ways(original, _SPREAD)
            self._apart.add(block)  # also floats in integers, which the next kernel may only copy


def _written(
    original: Snapshot, before: State, after: State, found: list[Mismatch]
) -> list[Mismatch]:
    """Every value that the launch wrote and that differs, however little."""
    return changed_by_either(original, before, after, [replace(m, beyond=m.unequal) for m in found])


def _is_same_shape(original: Snapshot, own: Snapshot) -> bool:
    return own.launch.geometry == original.launch.geometry and not own.smaller_than(original)


def _is_argument(original: Snapshot, mismatch: Mismatch) -> bool:
    return mismatch.column.part not in original.blocks


def _is_constant(mismatch: Mismatch) -> bool:
    """Whether the original has a float such as 2.5 or 1e-3, which no rounded sum gives."""
    value = mismatch.expected[tuple(mismatch.first)]
    is_float = mismatch.column.is_float and bool(value)
    return is_float and bool(type(value)(f"{value:.{_WRITTEN_DIGITS}g}") == value)


def _is_resized(original: Snapshot, own: Snapshot, inputs: list[Mismatch]) -> bool:
    return (
        own.launch.geometry != original.launch.geometry
        or list(own.sizes.values()) != list(original.sizes.values())
        or any(_is_argument(original, m) and not m.column.is_float for m in inputs)
    )
