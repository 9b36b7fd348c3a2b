"""Measures how far rounding alone moves a kernel's results, by replaying it with nudged inputs.

A sum that cancels, or a comparison of two nearly equal numbers, turns a difference in the last bit
into a large one. No fixed tolerance tells that from a fault.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from cu2cl.harness.memory.mismatches import Mismatch, half_precision
from cu2cl.harness.replay.client import Replayer, ReplayError
from cu2cl.harness.running.trace import BuiltKernel
from cu2cl.harness.state.columns import State, Values
from cu2cl.harness.state.snapshots import Snapshot
from cu2cl.harness.tolerance import Tolerance

NOISE_FACTOR = 8  # a difference up to this many times the noise that was seen is noise too
_TRIALS, _CONTROLS = 10, 3
_NO_CONTRACTION = b"#pragma OPENCL FP_CONTRACT OFF\n"
_FRACTION_BITS = {2: 10, 4: 23, 8: 52}
_MIXER = 0x9E3779B97F4A7C15
_ROUND_BITS = 12  # a number with no more bits than these is taken to be exact


def unexplained(
    replayer: Replayer,
    snapshot: Snapshot,
    kernel: BuiltKernel,
    usual: State,
    found: Sequence[Mismatch],
) -> list[Mismatch]:
    """The mismatches, less the values that rounding moves as far. `usual` is the plain replay."""
    left = list(found)
    for state, size in _trials(replayer, snapshot, kernel):
        left = [
            m.only(~(_within_noise(m, usual, state) & _concerns(snapshot, m, size))) for m in left
        ]
        if not any(mismatch.count for mismatch in left):
            break
    if all(rest.count == whole.count for rest, whole in zip(left, found, strict=True)):
        return left
    left = list(map(_without_stragglers, found, left))
    # What moves with no nudge at all is moved by a race, which may be the translation's own.
    with contextlib.suppress(ReplayError):
        for _ in range(_CONTROLS):
            again = replayer.replay(snapshot, kernel).state
            for index, whole in enumerate(found):
                if np.any(whole.beyond & _within_noise(whole, usual, again)):
                    left[index] = whole
    return left


def _without_stragglers(whole: Mismatch, rest: Mismatch) -> Mismatch:
    """A nudge may happen not to move a value. It passes if many others, as far off, were moved."""
    explained = whole.distance[whole.beyond & ~rest.beyond]
    if not whole.column.is_float or 3 * len(explained) < rest.count:
        return rest
    return rest.only(rest.distance > NOISE_FACTOR * np.median(explained))


def _within_noise(mismatch: Mismatch, usual: State, nudged: State) -> Values:
    one, other = (mismatch.column.values(state).astype(np.float64) for state in (usual, nudged))
    with np.errstate(all="ignore"):
        noise = np.where(np.isfinite(one) == np.isfinite(other), np.abs(one - other), np.inf)
        return np.asarray(mismatch.distance <= NOISE_FACTOR * np.nan_to_num(noise, posinf=np.inf))


def _concerns(snapshot: Snapshot, mismatch: Mismatch, size: int) -> Values | bool:
    """A float's rounding can reach a sound double only grossly, by turning a comparison."""
    if size == 2:  # and a half's reaches only what was computed from halves
        return mismatch.column.is_float and bool(half_precision(snapshot, mismatch.column))
    if size == 8 or mismatch.column.leaf.dtype != "f8" or snapshot.profile.widens_floats:
        return True
    return np.asarray(mismatch.distance > Tolerance().relative(size) * np.abs(mismatch.expected))


def _trials(
    replayer: Replayer, snapshot: Snapshot, kernel: BuiltKernel
) -> Iterator[tuple[State, int]]:
    """Each with the size of the type whose rounding it imitates."""
    if not snapshot.profile.rounds:
        return
    with contextlib.suppress(ReplayError):  # a nudge may send an index out of range
        unfused = replace(kernel, source=_NO_CONTRACTION + kernel.source)
        yield replayer.replay(snapshot, unfused).state, 8
        for trial, size in product(range(_TRIALS), snapshot.profile.float_sizes):
            if before := _nudged(snapshot, trial, size):
                yield replayer.replay(snapshot, kernel, before).state, size


def _nudged(snapshot: Snapshot, trial: int, size: int) -> State | None:
    """Moves each inexact input by one or two units in the last place. Equal values stay equal."""
    state = [content.copy() for content in snapshot.before]
    moved = False
    for column in snapshot.columns:
        if not column.is_float or column.bits(state).itemsize < size:
            continue
        values, bits = column.values(state), column.bits(state)
        fraction = column.leaf.fraction_bits
        low_bits = max(fraction - _ROUND_BITS, fraction // 3)
        with np.errstate(all="ignore"):
            inexact = np.isfinite(values) & (values != np.floor(values))
        inexact &= (bits & ((1 << low_bits) - 1) != 0) & (bits >> fraction != 0)
        # Trials come in pairs, the second with the opposite signs.
        mixed = bits[inexact].astype(np.uint64) * np.uint64(pow(_MIXER, trial // 2 + 1, 1 << 64))
        steps = np.array([-2, -1, 1, 2])[(mixed >> np.uint64(62)).astype(np.int64)]
        steps *= (-1) ** trial << max(fraction - _FRACTION_BITS[size], 0)
        bits[inexact] += steps.astype(bits.dtype)
        moved |= bool(inexact.any())
    return state if moved else None
