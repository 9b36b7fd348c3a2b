"""How far two numbers may be apart and still count as the same."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cu2cl.harness.running.trace import Bytes

_RELATIVE = {2: 2e-3, 4: 1e-5, 8: 1e-11}  # by the size of the type
_TEXT_RELATIVE = 1e-4
_FLOOR = 0.1  # of a typical value
_SAMPLE = 65521  # values are enough to find a typical one
_SENTINEL = 1e30


@dataclass(frozen=True)
class Tolerance:
    rtol: float | None = None  # None for each type's default
    atol: float = 0.0
    least: float = 0.0  # a relative tolerance below which nothing counts

    def relative(self, size: int) -> float:
        return max(_RELATIVE[size] if self.rtol is None else self.rtol, self.least)

    def for_halves(self, fraction_bits: int) -> float:
        """Two units in the last place."""
        return max(2.0 ** (1 - fraction_bits) if self.rtol is None else self.rtol, self.least)

    @property
    def for_text(self) -> float:
        return _TEXT_RELATIVE if self.rtol is None else self.rtol

    def tightened(self, factor: float) -> "Tolerance":
        """For text alone."""
        return Tolerance(self.for_text / factor, self.atol / factor)

    def at_least(self, relative: float) -> "Tolerance":
        return replace(self, least=relative)


def floor_of(values: NDArray[np.floating[Any]]) -> float:
    """The size that smaller ones among these values are judged as having.

    Values that stand for "none" or "infinite" do not count: huge ones, and any that is common.
    """
    magnitudes = np.abs(values[:: len(values) // _SAMPLE + 1].astype(np.float64))
    magnitudes = np.sort(magnitudes[(magnitudes > 0) & (magnitudes < _SENTINEL)])
    distinct, counts = np.unique(magnitudes, return_counts=True)
    distinct = distinct[counts <= max(1, len(magnitudes) // 4)]
    if not len(distinct):
        return 0.0
    return _FLOOR * float(min(each[(len(each) - 1) // 4] for each in (magnitudes, distinct)))


def close_as_floats(
    expected: Bytes, actual: Bytes, size: int, tolerance: Tolerance, floor: float = 0.0
) -> NDArray[np.bool_]:
    """For each byte, whether it is part of two normal floats that agree.

    Small integers are subnormal when they are read so, and never pass.
    """
    whole = len(expected) // size * size
    one, other = (content[:whole].view(f"f{size}") for content in (expected, actual))
    tiny = np.finfo(one.dtype).tiny
    with np.errstate(all="ignore"):
        allowed = tolerance.relative(size) * np.maximum(np.abs(one), floor) + tolerance.atol
        is_normal = (np.abs(one) >= tiny) | ((one == 0) & (np.abs(other) >= tiny) & (floor > 0))
        close = (np.abs(one - other) <= allowed) & is_normal & np.isfinite(one)
    return np.concatenate([np.repeat(close, size), np.zeros(len(expected) - whole, bool)])
