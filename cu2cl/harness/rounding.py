"""Measures how far rounding alone moves a kernel's results, by replaying it with nudged inputs.

A sum that cancels, or a comparison of two nearly equal numbers, turns a difference in the last bit
into a large one. No fixed tolerance tells that from a fault.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cu2cl.harness.columns import State, Values
from cu2cl.harness.replay import Replayer, ReplayError
from cu2cl.harness.snapshots import Snapshot
from cu2cl.harness.tolerance import Mismatch
from cu2cl.harness.trace import BuiltKernel

NOISE_FACTOR = 8  # a difference up to this many times the noise that was seen is noise too
_TRIALS, _CONTROLS = 10, 3
_NO_CONTRACTION = b"#pragma OPENCL FP_CONTRACT OFF\n"
_FRACTION_BITS = {4: 23, 8: 52}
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
    for state in _trials(replayer, snapshot, kernel) if snapshot.profile.float_sizes else ():
        left = [m.only(~_within_noise(m, usual, state)) for m in left]
        if not any(mismatch.count for mismatch in left):
            break
    if all(rest.count == whole.count for rest, whole in zip(left, found, strict=True)):
        return left
    # What moves with no nudge at all is moved by a race, which may be the translation's own.
    with contextlib.suppress(ReplayError):
        for _ in range(_CONTROLS):
            again = replayer.replay(snapshot, kernel).state
            for index, whole in enumerate(found):
                if np.any(whole.beyond & _within_noise(whole, usual, again)):
                    left[index] = whole
    return left


def _within_noise(mismatch: Mismatch, usual: State, nudged: State) -> Values:
    one, other = (mismatch.column.values(state).astype(np.float64) for state in (usual, nudged))
    with np.errstate(all="ignore"):
        noise = np.where(np.isfinite(one) == np.isfinite(other), np.abs(one - other), np.inf)
        return np.asarray(mismatch.distance <= NOISE_FACTOR * np.nan_to_num(noise, posinf=np.inf))


def _trials(replayer: Replayer, snapshot: Snapshot, kernel: BuiltKernel) -> Iterator[State]:
    with contextlib.suppress(ReplayError):  # a nudge may send an index out of range
        unfused = replace(kernel, source=_NO_CONTRACTION + kernel.source)
        yield replayer.replay(snapshot, unfused).state
        for trial in range(_TRIALS):
            if (before := _nudged(snapshot, trial)) is None:
                return
            yield replayer.replay(snapshot, kernel, before).state


def _nudged(snapshot: Snapshot, trial: int) -> State | None:
    """Moves each inexact input by one or two units in the last place. Equal values stay equal."""
    state = [content.copy() for content in snapshot.before]
    narrowest = _FRACTION_BITS[min(snapshot.profile.float_sizes)]
    moved = False
    for column in snapshot.columns:
        if not column.is_float:
            continue
        values, bits = column.values(state), column.bits(state)
        fraction = _FRACTION_BITS[bits.itemsize]
        with np.errstate(all="ignore"):
            inexact = np.isfinite(values) & (values != np.floor(values))
        inexact &= (bits & ((1 << (fraction - _ROUND_BITS)) - 1) != 0) & (bits >> fraction != 0)
        mixed = (bits[inexact].astype(np.uint64) + np.uint64(trial // 2)) * np.uint64(
            0x9E3779B97F4A7C15 + 2 * (trial // 2) * 0x632BE59BD9B4E01
        )
        steps = np.array([-2, -1, 1, 2])[(mixed >> np.uint64(62)).astype(np.int64)]
        steps *= (-1) ** trial << max(fraction - narrowest, 0)
        bits[inexact] += steps.astype(bits.dtype)
        moved |= bool(inexact.any())
    return state if moved else None
