"""Compares what two runs show: exit status, standard output and written files."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cu2cl.harness.running.runs import Run
from cu2cl.harness.shown.binaries import agreeing_type
from cu2cl.harness.shown.masks import Mask
from cu2cl.harness.shown.texts import (
    LineDifference,
    Shuffle,
    TextRules,
    compare_texts,
    shows_results,
)
from cu2cl.harness.verdict import Difference
from cu2cl.wording import counted

STDOUT = "standard output"
_STATUS = "the exit status"
_STRICTER = 100
_SHOWN = 200  # characters of a line


@dataclass(frozen=True)
class Divergence:
    """A difference, with what it takes to find it again in another pair of runs."""

    where: str
    line: LineDifference
    difference: Difference
    shuffle: Shuffle = Shuffle.NONE

    @property
    def place(self) -> str:
        return f"line {self.line.line} of {self.where}" if self.line.line else self.where


@dataclass
class Comparison:
    divergences: list[Divergence] = field(default_factory=list)
    masked: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    compared: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    shows_results: bool = False  # in files


@dataclass(frozen=True)
class Comparer:
    rules: TextRules
    users: Sequence[Mask]

    def runs(self, original: Run, other: Run) -> Comparison:
        result = self.stdout(original.stdout, other.stdout)
        if original.status != other.status:
            message = f"the translated program {other.ending}; the original {original.ending}"
            found = Difference("status", message, str(original.status), str(other.status))
            result.divergences.insert(0, _whole(_STATUS, found))
        for name in {**original.files, **other.files}:
            self._file(result, name, original.files.get(name), other.files.get(name))
        if original.files:
            result.compared.append(counted(len(original.files), "file"))
        return result

    def stdout(self, expected: bytes, actual: bytes) -> Comparison:
        result = Comparison()
        if lines := self._text(result, "stdout", STDOUT, expected, actual):
            result.compared.append(f"{counted(lines, 'line')} of output")
        return result

    def strict(self) -> "Comparer":
        """For two runs of one program, to see even a variation that stays within the tolerance."""
        tolerance = self.rules.tolerance.tightened(_STRICTER)
        return replace(self, rules=replace(self.rules, tolerance=tolerance, is_rounded=False))

    def _text(
        self, result: Comparison, kind: str, where: str, expected: bytes, actual: bytes
    ) -> int:
        masks = [mask for mask in self.rules.masks if where == STDOUT or mask.lines is None]
        found = compare_texts(expected, actual, replace(self.rules, masks=masks), self.users)
        for name, lines in found.masked.items():
            result.masked[name] += lines
        if found.has_whole_floats:
            result.notes.append(f"in {where}, whole numbers among fractions are taken as floats")
        for line in found.differences:
            message = f"line {line.line} of {where} differs"
            difference = Difference(kind, message, *_excerpts(line.original, line.translated))
            result.divergences.append(Divergence(where, line, difference, found.shuffle))
        return found.lines

    def _file(
        self, result: Comparison, name: str, expected: bytes | None, actual: bytes | None
    ) -> None:
        where = f"the file {name}"
        if expected is None or actual is None:
            message = f"only the {'translation' if expected is None else 'original'} writes {where}"
            result.divergences.append(_whole(where, Difference("file", message)))
        elif _is_text(expected) and _is_text(actual):
            self._text(result, "file", where, expected, actual)
            result.shows_results |= shows_results(expected, self.rules.masks)
        elif expected == actual:
            result.shows_results |= bool(expected)
        elif found := self._binary(result, where, expected, actual):
            result.divergences.append(_whole(where, found))

    def _binary(
        self, result: Comparison, where: str, expected: bytes, actual: bytes
    ) -> Difference | None:
        if len(expected) != len(actual):
            sizes = (counted(len(content), "byte") for content in (expected, actual))
            return Difference("file", f"the size of {where} differs", next(sizes), next(sizes))
        one, other = np.frombuffer(expected, np.uint8), np.frombuffer(actual, np.uint8)
        unequal = one != other
        # Without a known cause for rounding, these may as well be pixels or large integers.
        if self.rules.is_rounded and (type_ := agreeing_type(one, other, self.rules.tolerance)):
            result.notes.append(f"{where} agrees within the tolerance if it holds {type_}")
            result.shows_results = True
            return None
        at = int(np.argmax(unequal))
        message = f"byte {at} of {where} differs ({np.count_nonzero(unequal)} of {len(one)} bytes)"
        return Difference("file", message, str(one[at]), str(other[at]))


def _whole(where: str, difference: Difference) -> Divergence:
    return Divergence(where, LineDifference(0, None, None, math.inf, shifts=True), difference)


def _is_text(content: bytes) -> bool:
    head = np.frombuffer(content[:65536], np.uint8)
    controls = (head < 32) & ~np.isin(head, list(b"\t\n\r\f\b\x1b"))
    return not controls.any() and int(np.count_nonzero(head > 127)) * 4 <= len(head)


def _excerpts(one: str | None, other: str | None) -> tuple[str, str]:
    """Of long lines, the part where they first differ."""
    pairs = enumerate(zip(one or "", other or "", strict=False))
    first = next((index for index, (a, b) in pairs if a != b), 0)
    start = first - _SHOWN // 2 if first > _SHOWN * 3 // 4 else 0

    def cut(line: str | None) -> str:
        if line is None:
            return "(no such line)"
        return "..." * bool(start) + line[start:][:_SHOWN] + "..." * (len(line) > start + _SHOWN)

    return cut(one), cut(other)
