"""Judges a launch by the change that it makes, where that is small beside the values themselves.

A time step may move a value by less than the tolerance, and a thousand wrong ones move it far.
"""

from dataclasses import replace

import numpy as np

from cu2cl.harness.memory.mismatches import Mismatch, half_precision
from cu2cl.harness.state.columns import State
from cu2cl.harness.state.snapshots import Snapshot
from cu2cl.harness.tolerance import Tolerance

_CLEAR_ERROR, _CLEAR_STEP = 8, 4  # in units of the type's epsilon
_SHARE_OF_STEP = 0.25
_LEAST_VALUES = 4


def with_wrong_steps(
    original: Snapshot, before: State, mismatch: Mismatch, tolerance: Tolerance
) -> Mismatch:
    """Adds the values that took another step, if most did. `before` is the other version's."""
    column = mismatch.column
    if not column.is_float or tolerance.rtol is not None:
        return mismatch
    epsilon = np.finfo(np.float32 if original.profile.widens_floats else column.leaf.dtype).eps
    if fraction_bits := half_precision(original, column):
        epsilon = np.float64(2.0**-fraction_bits)
    unequal = mismatch.unequal
    if mismatch.error <= _CLEAR_ERROR * epsilon:
        return mismatch
    with np.errstate(all="ignore"):
        wanted, got = (v[unequal].astype(np.float64) for v in (mismatch.expected, mismatch.actual))
        step = wanted - column.values(original.before)[unequal]
        error = np.minimum(
            np.abs(got - column.values(before)[unequal] - step), np.abs(got - wanted)
        )
        is_wrong = (
            (mismatch.errors > _CLEAR_ERROR * epsilon)
            & (np.abs(step) > _CLEAR_STEP * epsilon * np.abs(wanted))
            & (error >= _SHARE_OF_STEP * np.abs(step))
        )
    moved = np.count_nonzero(column.bits(original.before) != column.bits(original.after))
    if np.count_nonzero(is_wrong) < max(_LEAST_VALUES, moved / 4):
        return mismatch
    outside = mismatch.beyond.copy()
    outside[unequal] |= is_wrong
    return replace(mismatch, beyond=outside)
