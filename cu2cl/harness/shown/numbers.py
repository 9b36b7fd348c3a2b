"""Compares the numbers in two lines of text."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cu2cl.harness.tolerance import Tolerance, floor_of

NUMBER = re.compile(
    r"((?<![A-Za-z_\d.])[-+]?(?:(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?|nan\b|inf\b)"
    r"(?!\d|\.\d))"
)
_FINE = 1e-5
_PRINTED_DIGITS = 6  # with which an integer may be a float, as streams and %g print it
_LEAST_SERIES = 16
_MOST_COLUMNS = 32  # a line with more numbers is a row of like ones
_MOST_LINES = 20011  # are enough to tell the size of a series


class Series:
    """The fractional numbers that stand at one place, in the lines that have the same words."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines

    def floor(self, pieces: Sequence[str], index: int) -> float:
        """For one number of a split line; 0 if it is in no series."""
        return self._floors.get(_place(pieces, index), 0.0)

    @cached_property
    def _floors(self) -> dict[Hashable, float]:
        series = defaultdict(list)
        for line in self._lines[:: len(self._lines) // _MOST_LINES + 1]:
            pieces = NUMBER.split(line)
            for index in range(1, len(pieces), 2):
                if not _is_whole(pieces[index]):
                    series[_place(pieces, index)].append(float(pieces[index]))
        long = {place: each for place, each in series.items() if len(each) >= _LEAST_SERIES}
        return {place: floor_of(np.array(values)) for place, values in long.items()}


@dataclass(frozen=True)
class NumberRules:
    tolerance: Tolerance
    is_rounded: bool  # the numbers' sources are known to differ in their last bits
    count: int  # about how many numbers the text has
    series: Series
    may_be_floats: bool = False  # whole numbers, that is

    def error(self, one: Sequence[str], other: Sequence[str]) -> float:
        """The largest relative error among two split lines' numbers; 0 if they agree."""
        unequal = (index for index in range(1, len(one), 2) if one[index] != other[index])
        return max((self._error(one, index, other[index]) for index in unequal), default=0)

    def _error(self, pieces: Sequence[str], index: int, actual: str) -> float:
        expected, tolerance = pieces[index], self.tolerance
        one, other = float(expected), float(actual)
        if math.isnan(one) and math.isnan(other):
            return 0
        distance = abs(one - other)
        if _is_whole(expected) and _is_whole(actual):
            digits = [text.lstrip("+-").lstrip("0") for text in (expected, actual)]
            is_one_off = self.may_be_floats and distance == 1 and len(digits[0]) == _PRINTED_DIGITS
            is_same = one == other and digits[0] == digits[1]
            return 0 if is_same or is_one_off or 0 < distance <= tolerance.atol else math.inf
        if not math.isfinite(distance):  # digits may overflow, too
            return 0 if expected.lstrip("+") == actual.lstrip("+") else math.inf
        allowed = tolerance.atol + tolerance.for_text * abs(one)
        if self.is_rounded and tolerance.rtol is None:
            # Two nearly equal numbers may be rounded to different last digits. That is likely only
            # if they have many digits, or if there are many numbers.
            unit = min(_last_place(expected), _last_place(actual))
            if unit <= max(tolerance.for_text * abs(one) * self.count, _FINE):
                allowed = max(allowed, 1.001 * unit)
        if self.is_rounded and distance > allowed:
            allowed = tolerance.for_text * self.series.floor(pieces, index)
        return 0 if distance <= allowed else distance / max(abs(one), abs(other))

    def are_in_series(self, one: Sequence[str], other: Sequence[str]) -> bool:
        """Whether fractions stand, in other lines, wherever these two have unequal numbers."""
        unequal = (index for index in range(1, len(one), 2) if one[index] != other[index])
        return len(one) == len(other) and all(self.series.floor(one, index) for index in unequal)


def _place(pieces: Sequence[str], index: int) -> Hashable:
    if len(pieces) > 2 * _MOST_COLUMNS:
        return pieces[0].strip(), pieces[index - 1].strip()
    return *(words.strip() for words in pieces[::2]), index


def _is_whole(number: str) -> bool:
    return number.lstrip("+-").isdigit()


def _last_place(number: str) -> float:
    digits, _, exponent = number.lower().partition("e")
    power = float(exponent or 0) - len(digits.partition(".")[2])
    return math.pow(10, max(min(power, 300), -300))
