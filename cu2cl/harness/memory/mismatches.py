"""Finds the values in which two states of a launch's memory differ by more than rounding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cu2cl.harness.running.runs import UNSET
from cu2cl.harness.state.columns import Column, State, Values
from cu2cl.harness.state.snapshots import Snapshot, is_encoded
from cu2cl.harness.tolerance import Tolerance, close_as_floats, floor_of, peak_of

GROSS_ERROR = 0.01
_LEAST_ADDRESS = 1 << 32


@dataclass(frozen=True)
class Mismatch:
    """A column in which two states are not the same bit for bit."""

    column: Column
    expected: Values
    actual: Values
    unequal: Values  # a mask
    beyond: Values  # of those, the ones outside the tolerance
    errors: Values  # relative, of each unequal value; infinite for integers

    @property
    def error(self) -> float:
        return float(self.errors.max())

    def error_among(self, mask: Values) -> float:
        return float(self.errors[mask[self.unequal]].max(initial=0))

    @property
    def is_gross(self) -> bool:
        return self.error_among(self.beyond) > GROSS_ERROR

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.beyond))

    @property
    def first(self) -> list[int]:
        return [int(i) for i in np.unravel_index(np.argmax(self.beyond), self.beyond.shape)]

    @property
    def distance(self) -> Values:
        """Infinite where only one side is a finite number."""
        with np.errstate(all="ignore"):
            distance = np.abs(self.expected.astype(np.float64) - self.actual.astype(np.float64))
        least = 0 if self.column.is_float else 1  # 64-bit integers lose their last bits above
        distance = np.nan_to_num(np.maximum(distance, least), nan=np.inf, posinf=np.inf)
        return np.where(self.unequal, distance, 0)

    def only(self, mask: Values) -> "Mismatch":
        return replace(self, beyond=self.beyond & mask)


def mismatches(
    snapshot: Snapshot, expected: State, actual: State, tolerance: Tolerance
) -> Iterator[Mismatch]:
    pairs = enumerate(zip(expected, actual, strict=True))
    parts = {part for part, (one, other) in pairs if not np.array_equal(one, other)}
    for column in snapshot.columns:
        if column.part in parts and not column.leaf.is_function:
            with np.errstate(all="ignore"):
                found = _compare(snapshot, column, expected, actual, tolerance)
            if found:
                yield found


def beyond(found: Iterator[Mismatch] | Sequence[Mismatch]) -> list[Mismatch]:
    return [mismatch for mismatch in found if mismatch.count]


def earliest(found: Sequence[Mismatch]) -> Mismatch:
    return min(found, key=lambda m: (m.column.part, m.column.offset_of(m.first)))


def ulp_distance(one: np.generic, other: np.generic) -> int | None:
    """How many representable values lie between two floats, counting one end."""

    def rank(value: np.generic) -> int:
        bits = int.from_bytes(value.tobytes(), "little")
        sign = 1 << (8 * value.itemsize - 1)
        return sign - bits if bits & sign else bits

    return None if np.isnan(one) or np.isnan(other) else abs(rank(one) - rank(other))


def half_precision(snapshot: Snapshot, column: Column) -> int:
    """The bits of fraction of the 16-bit format that limits a float column's accuracy, or 0."""
    own = column.leaf.fraction_bits if column.leaf.dtype == "f2" else 0
    return min(filter(None, (own, snapshot.profile.widens_halves)), default=0)


def _compare(
    snapshot: Snapshot, column: Column, expected: State, actual: State, tolerance: Tolerance
) -> Mismatch | None:
    one, other = column.values(expected), column.values(actual)
    unequal = one != other
    if column.is_float:
        unequal &= ~(np.isnan(one) & np.isnan(other))
    elif column.leaf.target:  # addresses outside the recorded memory mean nothing across runs
        unequal &= ~(_is_stray(one) & _is_stray(other))
    if not unequal.any():
        return None
    sizes = snapshot.profile.float_sizes
    if not column.is_float:
        outside = unequal.copy()
        is_cast = column.root in snapshot.profile.hold_floats and not column.leaf.target
        if column.leaf.is_raw or is_cast:
            for size in sizes:
                close = close_as_floats(expected[column.part], actual[column.part], size, tolerance)
                close |= expected[column.part] == actual[column.part]
                outside &= column.within(~close, f"u{column.leaf.dtype[1:]}") != 0
        errors = np.where(outside[unequal], np.inf, tolerance.relative(min(sizes, default=8)))
        return Mismatch(column, one, other, unequal, outside, errors)

    wanted, got = one[unequal].astype(np.float64), other[unequal].astype(np.float64)
    scale = np.maximum(np.abs(wanted), _floor(snapshot, column, expected))
    if tolerance.peak_share:
        scale = np.maximum(scale, tolerance.peak_share * _peak(snapshot, column, expected))
    relative = tolerance.relative(4 if snapshot.profile.widens_floats else one.itemsize)
    if fraction_bits := half_precision(snapshot, column):
        relative = tolerance.for_halves(fraction_bits)
    # Devices may flush subnormal numbers to zero. Read as floats, small integers are subnormal.
    absolute = tolerance.atol + (0 if snapshot.profile.reinterprets else np.finfo(one.dtype).tiny)
    if one.dtype == np.float16:  # none flushes these
        absolute = tolerance.atol + float(np.finfo(np.float16).smallest_subnormal)
    distance = np.abs(wanted - got)
    outside = np.zeros_like(unequal)
    outside[unequal] = ~(distance <= relative * scale + absolute) | np.isinf(distance)
    errors = np.nan_to_num(
        np.where(distance <= absolute, 0, distance / scale), nan=np.inf, posinf=np.inf
    )
    return Mismatch(column, one, other, unequal, outside, errors)


def _is_stray(pointers: Values) -> Values:
    return np.asarray(~is_encoded(pointers) & (pointers >= _LEAST_ADDRESS))


def _floor(snapshot: Snapshot, column: Column, state: State) -> float:
    """That of the values that the launch wrote, or else of those that are set."""
    values, bits = column.values(state), column.bits(state)
    chosen = bits != column.bits(snapshot.before)
    if not chosen.any():
        chosen = _is_set(bits)
    return floor_of(values[chosen & (values != 0)])


def _peak(snapshot: Snapshot, column: Column, state: State) -> float:
    """That of a column, or of both where its elements may be complex numbers."""
    alike = [
        other
        for other in snapshot.columns
        if (other.part, other.start, other.leaf.dtype)
        == (column.part, column.start, column.leaf.dtype)
    ]
    is_pair = len(alike) <= 2 and column.stride == 2 * column.values(state).itemsize
    chosen = alike if is_pair else [column]
    return max(peak_of(each.values(state)[_is_set(each.bits(state))]) for each in chosen)


def _is_set(bits: Values) -> Values:
    return np.asarray(bits != int.from_bytes(bytes([UNSET]) * bits.itemsize))
