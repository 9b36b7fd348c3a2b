"""Fits styled text into a terminal's columns, where a character may take two or none."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from itertools import accumulate

from rich.cells import cell_len

Line = list[tuple[str, str]]  # text and its style


def wrapped(line: Line, width: int) -> Iterator[Line]:
    """Breaks after a blank if there is one in the second half. Nothing is left out."""
    text = "".join(part for part, _ in line)
    if cell_len(text) <= width:
        yield line
        return
    offsets = list(accumulate((len(part) for part, _ in line), initial=0))
    start = 0
    while start < len(text):
        end = _fitting(text, start, width)
        blank = text.rfind(" ", (start + end) // 2, end)
        end = blank + 1 if end < len(text) and blank >= 0 else end
        yield _between(line, offsets, start, end)
        start = end


def _fitting(text: str, start: int, width: int) -> int:
    end = min(start + width, len(text))
    while end > start + 1 and cell_len(text[start:end]) > width:
        end -= 1
    return end


def _between(line: Line, offsets: list[int], start: int, end: int) -> Line:
    """`offsets` are those of the line's parts."""
    indexes = range(bisect_right(offsets, start) - 1, bisect_left(offsets, end))
    return [
        (line[i][0][max(start - offsets[i], 0) : end - offsets[i]], line[i][1]) for i in indexes
    ]


def padded(line: Line, width: int) -> Line:
    return [*line, (" " * (width - cell_len("".join(text for text, _ in line))), "")]


def underline(line: Line, styles: Collection[str]) -> str:
    """A ^ under each column that has one of the styles."""
    return "".join(("^" if style in styles else " ") * cell_len(t) for t, style in line).rstrip()
