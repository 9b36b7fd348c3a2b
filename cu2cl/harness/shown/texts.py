"""Compares two texts line by line: words exactly, numbers within a tolerance, masks left out."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache, cached_property
from itertools import accumulate, zip_longest

from cu2cl.harness.shown.masks import RESIDUAL, TIMING, Mask
from cu2cl.harness.shown.numbers import NUMBER, NumberRules, Series
from cu2cl.harness.tolerance import Tolerance

_HIDDEN = "\0"
_RESULT = re.compile(r"\d|\b(?:pass|ok|success|correct|match|verif|fail)", re.IGNORECASE)
_LEAST_NUMBERS = 10
_LAST_LINES, _LONGEST_LINE = 1000, 1000  # are enough to look for results in


class Shuffle(IntEnum):
    """Whether two texts differ only in order, and of what. Threads may print parts of a line."""

    NONE = 0
    LINES = 1
    WORDS = 2


@dataclass(frozen=True)
class LineDifference:
    line: int  # in the original's text, from 1
    original: str | None  # None past the end
    translated: str | None
    error: float = math.inf  # relative; finite if only fractional numbers differ
    is_timing: bool = False  # the timing mask would hide it, but was held back
    shifts: bool = False  # the texts are out of step from here on
    is_one_off: bool = False  # in a whole number that may be a rounded float


@dataclass
class TextComparison:
    differences: list[LineDifference] = field(default_factory=list)
    masked: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    lines: int = 0  # those with something left to compare
    has_whole_floats: bool = False  # a whole number among fractions was one off
    shuffle: Shuffle = Shuffle.NONE


@dataclass(frozen=True)
class TextRules:
    masks: Sequence[Mask]
    tolerance: Tolerance
    hides_timing: bool  # if not, the timing mask only marks differences
    is_rounded: bool  # the numbers' sources are known to differ in their last bits


class _Text:
    def __init__(self, content: bytes) -> None:
        self._text = content.decode("utf-8", "surrogateescape").replace("\r\n", "\n")
        self._spans: dict[Mask, dict[int, list[tuple[int, int]]]] = {}
        self.lines = self._text.removesuffix("\n").split("\n") if self._text else []

    def hide(self, index: int, masks: Sequence[Mask]) -> str:
        line = self.lines[index]
        spans = [span for mask in masks for span in self.spans(mask).get(index, ())]
        if not spans:
            return line
        letters = list(line)
        for start, end in spans:
            letters[start:end] = _HIDDEN * (min(end, len(line)) - start)
        return re.sub(f"{_HIDDEN}+", _HIDDEN, "".join(letters))

    def spans(self, mask: Mask) -> dict[int, list[tuple[int, int]]]:
        """By line. A mask is matched against the whole text, since a label may be a line above."""
        if mask not in self._spans:
            found = self._spans[mask] = defaultdict(list)
            applies = cache(lambda i: not mask.within or mask.within.search(self.lines[i]))
            count = len(self.lines) if mask.lines is None else min(mask.lines, len(self.lines))
            for match in mask.pattern.finditer(self._text):
                groups = range(1, mask.pattern.groups + 1) or range(1)
                for start, end in filter(lambda span: span[0] < span[1], map(match.span, groups)):
                    first, last = (bisect_right(self._starts, at) - 1 for at in (start, end - 1))
                    for index in range(first, min(last + 1, count)):
                        if applies(index):
                            begin = self._starts[index]
                            found[index].append((max(start - begin, 0), end - begin))
        return self._spans[mask]

    def kept(self, masks: Sequence[Mask]) -> list[int]:
        """The lines that these masks do not hide whole."""
        touched = {index for mask in masks for index in self.spans(mask)}
        hidden = {index for index in touched if not self.hide(index, masks).strip(f" \t{_HIDDEN}")}
        return [index for index in range(len(self.lines)) if index not in hidden]

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines), initial=0))


def compare_texts(
    expected: bytes, actual: bytes, rules: TextRules, users: Sequence[Mask]
) -> TextComparison:
    """`users` are those of the masks that may also hide a line that only one text has."""
    if not rules.is_rounded:
        rules = replace(rules, masks=[mask for mask in rules.masks if mask.name != RESIDUAL])
    one, other = _Text(expected), _Text(actual)
    count = max(_LEAST_NUMBERS, len(expected) // 8)
    numbers = NumberRules(rules.tolerance, rules.is_rounded, count, Series(one.lines))
    ours, theirs = other.kept(users), one.kept(users)
    result = TextComparison(lines=sum(bool(one.lines[index].strip()) for index in theirs))
    for text, kept in ((one, theirs), (other, ours)):
        for index in sorted(set(range(len(text.lines))) - set(kept)):
            name = next(mask.name for mask in users if index in text.spans(mask))
            result.masked[name].append(text.lines[index])
    for left, right in zip_longest(theirs, ours):
        if left is None or right is None:
            wanted, got = (
                None if i is None else t.lines[i] for t, i in ((one, left), (other, right))
            )
            number = len(one.lines) if left is None else left
            result.differences.append(LineDifference(number + 1, wanted, got, shifts=True))
            break
        if one.lines[left] == other.lines[right]:
            continue
        if found := _compare_lines((one, left), (other, right), rules, numbers, result):
            if len(theirs) != len(ours) and math.isinf(found.error) and not found.is_timing:
                result.differences.append(replace(found, shifts=True))
                break
            result.differences.append(found)
    if not all(found.is_timing for found in result.differences):
        result.shuffle = _shuffle(
            [one.hide(i, rules.masks) for i in theirs], [other.hide(i, rules.masks) for i in ours]
        )
    return result


def _shuffle(one: list[str], other: list[str]) -> Shuffle:
    if sorted(one) == sorted(other):
        return Shuffle.LINES
    same_words = sorted(" ".join(one).split()) == sorted(" ".join(other).split())
    return Shuffle.WORDS if same_words else Shuffle.NONE


def shows_results(content: bytes, masks: Sequence[Mask]) -> bool:
    """Whether there is a number or a word of judgement, on a line that is about nothing masked."""
    last = content.rsplit(b"\n", _LAST_LINES + 1)[-_LAST_LINES:]
    sample = _Text(b"\n".join(line[:_LONGEST_LINE] for line in last))
    about = [mask for mask in masks if mask.name != RESIDUAL and mask.lines is None]
    lines = (line for i, line in enumerate(sample.lines) if line == sample.hide(i, about))
    return any(map(_RESULT.search, lines))


def _compare_lines(
    left: tuple[_Text, int],
    right: tuple[_Text, int],
    rules: TextRules,
    numbers: NumberRules,
    result: TextComparison,
) -> LineDifference | None:
    (one, i), (other, j) = left, right

    def error(masks: Sequence[Mask], numbers: NumberRules = numbers) -> float:
        return _error(one.hide(i, masks), other.hide(j, masks), numbers)

    plain = error([])
    if not plain:
        return None
    masks = [mask for mask in rules.masks if i in one.spans(mask) or j in other.spans(mask)]
    # A mask that only one line matches may still be needed, as for the name of a device.
    needed = next((each for each in _selections(masks) if not error(each)), None)
    is_timing = needed is not None and any(mask.name == TIMING for mask in needed)
    if needed is None or (is_timing and not rules.hides_timing):
        least = min(plain, error([mask for mask in masks if mask.name != TIMING]))
        found = LineDifference(i + 1, one.lines[i], other.lines[j], least, is_timing)
        if is_timing or not rules.is_rounded or error([], replace(numbers, may_be_floats=True)):
            return found
        if not numbers.are_in_series(NUMBER.split(one.lines[i]), NUMBER.split(other.lines[j])):
            return replace(found, is_one_off=True)
        result.has_whole_floats = True
        return None
    for mask in needed:
        result.masked[mask.name].append(other.lines[j])
    return None


def _selections(masks: Sequence[Mask]) -> Iterator[Sequence[Mask]]:
    """Each subset, the smallest first."""
    subsets = [
        [m for bit, m in enumerate(masks) if n >> bit & 1] for n in range(1 << len(masks[:6]))
    ]
    yield from sorted(subsets[1:], key=len)
    yield masks


def _error(expected: str, actual: str, numbers: NumberRules) -> float:
    """0 if two lines agree; otherwise the largest relative error of their numbers."""
    one, other = NUMBER.split(expected), NUMBER.split(actual)
    if len(one) != len(other):
        return math.inf
    is_aligned = one[1::2] == other[1::2] and _HIDDEN not in expected
    for left, right in zip(one[::2], other[::2], strict=True):
        # A column's padding follows the width of its number.
        if left != right and (is_aligned or left.split() != right.split()):
            return math.inf
    return numbers.error(one, other)
