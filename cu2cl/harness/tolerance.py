"""How far two numbers may be apart and still count as the same."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cu2cl.harness.running.trace import Bytes, LibraryWork

_RELATIVE = {2: 2e-3, 4: 1e-5, 8: 1e-11}  # by the size of the type
_TEXT_RELATIVE = 1e-4
_FLOOR = 0.1  # of a typical value
_REORDERED = 100  # how much more a long sum may differ when it is taken in another order
_PEAK_SHARE = 0.01
_SAMPLE = 65521  # values are enough to find a typical one
_SENTINEL = 1e30


@dataclass(frozen=True)
class Tolerance:
    rtol: float | None = None  # None for each type's default
    atol: float = 0.0
    least: float = 0.0  # a relative tolerance below which nothing counts
    factor: float = 1.0  # on the defaults for floats and doubles
    peak_share: float = 0.0  # of a buffer's largest value: the size that smaller ones are judged by

    def relative(self, size: int) -> float:
        usual = _RELATIVE[size] * (self.factor if size > 2 else 1)
        return max(usual if self.rtol is None else self.rtol, self.least)

    def after(self, work: LibraryWork) -> "Tolerance":
        """For values that a library may have summed in another order than the original's.

        The error of a transform or a product of matrices goes with its largest results, so one
        that should be zero has no correct digit.
        """
        factor = _REORDERED if work.is_any else 1
        return replace(self, factor=factor, peak_share=_PEAK_SHARE * work.has_calls)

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


def peak_of(values: NDArray[np.floating[Any]]) -> float:
    """The largest magnitude, less huge ones that stand for "none"."""
    magnitudes = np.abs(values.astype(np.float64))
    return float(magnitudes[magnitudes < _SENTINEL].max(initial=0))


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
