"""Tries to read two binary files as floats or doubles that differ only by rounding."""

import numpy as np

from cu2cl.harness.running.trace import Bytes
from cu2cl.harness.tolerance import Tolerance, close_as_floats, floor_of

_TYPES = {4: "floats", 8: "doubles"}
_USUAL_RANGE, _USUAL_SHARE = 1e12, 0.9


def agreeing_type(one: Bytes, other: Bytes, tolerance: Tolerance) -> str | None:
    """A header may have any length, so each alignment is tried at which the values look usual."""
    unequal = one != other

    def agrees(size: int, start: int, floor: float) -> bool:
        close = close_as_floats(one[start:], other[start:], size, tolerance, floor)
        return not unequal[:start].any() and not np.any(unequal[start:] & ~close)

    for size in (8, 4):
        if len(one) % 4 == 0 and agrees(size, 0, 0):
            return _TYPES[size]
    for size, name in _TYPES.items():
        floors = {start: _floor(one[start:], size) for start in range(size)}
        usual = {start: floor for start, floor in floors.items() if floor is not None}
        if usual:  # floats may look like doubles too, but not the reverse
            return name if any(agrees(size, *reading) for reading in usual.items()) else None
    return None


def _floor(content: Bytes, size: int) -> float | None:
    """None unless most values have a size that measurements have, and few have a zero byte.

    Integers have such bytes, and at a wrong alignment may look like floats of any size.
    """
    words = content[: len(content) // size * size]
    with np.errstate(all="ignore"):
        values = np.abs(words.view(f"f{size}"))
        usual = values[(values > 1 / _USUAL_RANGE) & (values < _USUAL_RANGE)]
        count = np.count_nonzero(values != 0)
    dense = np.count_nonzero(words.reshape(-1, size).all(axis=1))
    return floor_of(usual) if len(usual) > _USUAL_SHARE * count and 2 * dense > count else None
