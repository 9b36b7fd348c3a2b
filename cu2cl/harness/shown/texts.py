"""Compares two texts line by line: words exactly, numbers within a tolerance, masks left out."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, zip_longest

from cu2cl.harness.shown.masks import TIMING, Mask
from cu2cl.harness.tolerance import Tolerance

_HIDDEN = "\0"
_NUMBER = re.compile(
    r"((?<![A-Za-z_\d.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan\b|inf\b)(?!\d|\.\d))"
)
_RESULT = re.compile(r"\d|\b(?:pass|ok|success|correct|match|verif|fail)", re.IGNORECASE)
_FINE = 1e-5
_PRINTED_DIGITS = 6  # from which an integer may be a float, as streams and %g print it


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


@dataclass
class TextComparison:
    differences: list[LineDifference] = field(default_factory=list)
    masked: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    lines: int = 0  # those with something left to compare
    shows_results: bool = False
    shuffle: Shuffle = Shuffle.NONE


@dataclass(frozen=True)
class TextRules:
    masks: Sequence[Mask]
    tolerance: Tolerance
    hides_timing: bool  # if not, the timing mask only marks differences
    is_rounded: bool  # the numbers' sources are known to differ in their last bits
    numbers: int = 10  # about how many the text has


class _Text:
    def __init__(self, content: bytes, masks: Sequence[Mask]) -> None:
        self._text = content.decode("utf-8", "surrogateescape").replace("\r\n", "\n")
        self._masks = masks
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
            for match in mask.pattern.finditer(self._text):
                groups = range(1, mask.pattern.groups + 1) or range(1)
                for start, end in filter(lambda span: span[0] < span[1], map(match.span, groups)):
                    first, last = (bisect_right(self._starts, at) - 1 for at in (start, end - 1))
                    for index in range(first, min(last + 1, len(self.lines))):
                        if not mask.within or mask.within.search(self.lines[index]):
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
    one, other = _Text(expected, rules.masks), _Text(actual, rules.masks)
    rules = replace(rules, numbers=max(rules.numbers, len(expected) // 8))
    ours, theirs = other.kept(users), one.kept(users)
    result = TextComparison(lines=sum(bool(one.lines[index].strip()) for index in theirs))
    result.shows_results = _shows_results(one, theirs, rules.masks)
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
        if found := _compare_lines((one, left), (other, right), rules, result):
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


def _shows_results(text: _Text, kept: Sequence[int], masks: Sequence[Mask]) -> bool:
    """Whether there is a number or a word of judgement, on a line that is about nothing masked."""
    sample = _Text("\n".join(text.lines[i] for i in kept[-1000:]).encode(errors="replace"), masks)
    about = [mask for mask in masks if mask.name != "residual"]
    lines = (line for i, line in enumerate(sample.lines) if line == sample.hide(i, about))
    return any(map(_RESULT.search, lines))


def _compare_lines(
    left: tuple[_Text, int], right: tuple[_Text, int], rules: TextRules, result: TextComparison
) -> LineDifference | None:
    (one, i), (other, j) = left, right

    def error(masks: Sequence[Mask]) -> float:
        return _error(one.hide(i, masks), other.hide(j, masks), rules)

    plain = error([])
    if not plain:
        return None
    masks = [mask for mask in rules.masks if i in one.spans(mask) or j in other.spans(mask)]
    # A mask that only one line matches may still be needed, as for the name of a device.
    needed = next((each for each in _selections(masks) if not error(each)), None)
    is_timing = needed is not None and any(mask.name == TIMING for mask in needed)
    if needed is None or (is_timing and not rules.hides_timing):
        least = min(plain, error([mask for mask in masks if mask.name != TIMING]))
        return LineDifference(i + 1, one.lines[i], other.lines[j], least, is_timing)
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


def _error(expected: str, actual: str, rules: TextRules) -> float:
    """0 if two lines agree; otherwise the largest relative error of their numbers."""
    one, other = _NUMBER.split(expected), _NUMBER.split(actual)
    if len(one) != len(other):
        return math.inf
    is_aligned = one[1::2] == other[1::2] and _HIDDEN not in expected
    for left, right in zip(one[::2], other[::2], strict=True):
        # A column's padding follows the width of its number.
        if left != right and (is_aligned or left.split() != right.split()):
            return math.inf
    pairs = zip(one[1::2], other[1::2], strict=True)
    return max((_number_error(a, b, rules) for a, b in pairs if a != b), default=0)


def _number_error(expected: str, actual: str, rules: TextRules) -> float:
    one, other = float(expected), float(actual)
    if math.isnan(one) and math.isnan(other):
        return 0
    distance, tolerance = abs(one - other), rules.tolerance
    is_whole = [text.lstrip("+-").isdigit() for text in (expected, actual)]
    if all(is_whole) and int(expected) != int(actual):
        may_be_floats = rules.is_rounded and len(expected.lstrip("+-")) == _PRINTED_DIGITS
        return (
            0 if (distance == 1 and may_be_floats) or 0 < distance <= tolerance.atol else math.inf
        )
    if one == other:
        return 0
    if not math.isfinite(distance):
        return math.inf
    allowed = tolerance.atol + tolerance.for_text * abs(one)
    if rules.is_rounded and tolerance.rtol is None:
        # Two nearly equal numbers may be rounded to different last digits. That is likely only if
        # they have many digits, or if there are many numbers.
        unit = min(_last_place(expected), _last_place(actual))
        if unit <= max(tolerance.for_text * abs(one) * rules.numbers, _FINE):
            allowed = max(allowed, 1.001 * unit)
    return 0 if distance <= allowed else distance / max(abs(one), abs(other))


def _last_place(number: str) -> float:
    digits, _, exponent = number.lower().partition("e")
    power = int(exponent or 0) - len(digits.partition(".")[2])
    return 10.0 ** max(min(power, 300), -300)
