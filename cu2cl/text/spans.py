"""Finds, among many things that have a place in the text, those at a given place."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Generic, TypeVar

from cu2cl.text.source import Span

Value = TypeVar("Value")


class SpanIndex(Generic[Value]):
    """The spans may nest or overlap. Answers keep the order in which the values were given."""

    def __init__(self, entries: Iterable[tuple[Span, Value]]) -> None:
        given = list(entries)
        self._values = [value for _, value in given]
        self._order = sorted(range(len(given)), key=lambda index: given[index][0])
        spans = [given[index][0] for index in self._order]
        self._starts = [(span.file, span.start) for span in spans]
        self._ends = [(span.file, span.end) for span in spans]
        self._outer: list[int] = []  # for each, the nearest before it that ends later
        for index, end in enumerate(self._ends):
            outer = index - 1
            while outer >= 0 and self._ends[outer] <= end:
                outer = self._outer[outer]
            self._outer.append(outer)

    def holding(self, span: Span) -> list[Value]:
        return self._find(span.file, span.start, span.end)

    def overlapping(self, span: Span) -> list[Value]:
        """Those that start before it ends, and end after it starts."""
        return self._find(span.file, span.end - 1, span.start + 1)

    def _find(self, file: int, latest_start: int, earliest_end: int) -> list[Value]:
        found = []
        index = bisect_right(self._starts, (file, latest_start)) - 1
        while index >= 0:
            if self._ends[index] >= (file, earliest_end):
                found.append(self._order[index])
                index -= 1
            else:
                index = self._outer[index]
        return [self._values[index] for index in sorted(found)]
