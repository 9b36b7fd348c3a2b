"""Fits styled text into a terminal's columns, where a character may take two or none."""

from collections.abc import Collection, Iterator

from rich.cells import cell_len

Line = list[tuple[str, str]]  # text and its style


def wrapped(line: Line, width: int) -> Iterator[Line]:
    """Breaks after a blank if there is one in the second half. Nothing is left out."""
    text = "".join(part for part, _ in line)
    if cell_len(text) <= width:
        yield line
        return
    start = 0
    while start < len(text):
        end = _fitting(text, start, width)
        blank = text.rfind(" ", (start + end) // 2, end)
        end = blank + 1 if end < len(text) and blank >= 0 else end
        yield _between(line, start, end)
        start = end


def _fitting(text: str, start: int, width: int) -> int:
    end = min(start + width, len(text))
    while end > start + 1 and cell_len(text[start:end]) > width:
        end -= 1
    return end


def _between(line: Line, start: int, end: int) -> Line:
    parts, position = [], 0
    for text, style in line:
        if part := text[max(start - position, 0) : max(end - position, 0)]:
            parts.append((part, style))
        position += len(text)
    return parts


def padded(line: Line, width: int) -> Line:
    return [*line, (" " * (width - cell_len("".join(text for text, _ in line))), "")]


def underline(line: Line, styles: Collection[str]) -> str:
    """A ^ under each column that has one of the styles."""
    return "".join(("^" if style in styles else " ") * cell_len(t) for t, style in line).rstrip()
