"""How far two numbers may be apart and still count as the same."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cu2cl.harness.running.trace import Bytes

_RELATIVE = {4: 1e-5, 8: 1e-11}  # by the size of the type
_TEXT_RELATIVE = 1e-4


@dataclass(frozen=True)
class Tolerance:
    rtol: float | None = None  # None for each type's default
    atol: float = 0.0
    least: float = 0.0  # a relative tolerance below which nothing counts

    def relative(self, size: int) -> float:
        return max(_RELATIVE[size] if self.rtol is None else self.rtol, self.least)

    @property
    def for_text(self) -> float:
        return _TEXT_RELATIVE if self.rtol is None else self.rtol

    def tightened(self, factor: float) -> "Tolerance":
        """For text alone."""
        return Tolerance(self.for_text / factor, self.atol / factor)

    def at_least(self, relative: float) -> "Tolerance":
        return replace(self, least=relative)


def close_as_floats(
    expected: Bytes, actual: Bytes, size: int, tolerance: Tolerance
) -> NDArray[np.bool_]:
    """For each byte, whether it is part of two normal floats that agree.

    Small integers are subnormal when they are read so, and never pass.
    """
    whole = len(expected) // size * size
    one, other = (content[:whole].view(f"f{size}") for content in (expected, actual))
    tiny = np.finfo(one.dtype).tiny
    with np.errstate(all="ignore"):
        allowed = tolerance.relative(size) * np.abs(one) + tolerance.atol
        close = (np.abs(one - other) <= allowed) & (np.abs(one) >= tiny) & np.isfinite(one)
    return np.concatenate([np.repeat(close, size), np.zeros(len(expected) - whole, bool)])
