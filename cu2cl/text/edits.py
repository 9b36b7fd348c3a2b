"""Edits as values, and the one place that applies them."""

from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    """Replaces the text from `start` up to `end`; inserts when the two are equal."""

    start: int
    end: int
    text: str = ""


class EditConflictError(Exception):
    """Two edits overlap. Applying either would lose the other."""

    def __init__(self, offset: int) -> None:
        super().__init__(f"overlapping edits at offset {offset}")
        self.offset = offset


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    """By position; insertions at one place keep the order in which they were made."""
    return sorted(edits, key=lambda edit: (edit.start, edit.end))


def apply_edits(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """The stretch of `text` from `start` to `end`, edited."""
    pieces = []
    for edit in in_order(edits):
        if edit.start < start:
            raise EditConflictError(edit.start)
        pieces += [text[start : edit.start], edit.text]
        start = edit.end
    pieces.append(text[start:end])
    return "".join(pieces)


def removal(text: str, start: int, end: int) -> Edit:
    """Removes a stretch together with the blanks that would otherwise double up."""
    if start == 0 or text[start - 1] in " \t\n(*&":
        while text[end : end + 1] in (" ", "\t"):
            end += 1
    return Edit(start, end)


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def next_line(text: str, offset: int) -> int:
    """The offset just past the end of the line."""
    return text.find("\n", offset) + 1 or len(text)


def indentation(text: str, offset: int) -> str:
    """The blanks with which the line begins."""
    line = text[line_start(text, offset) : next_line(text, offset)]
    return line[: len(line) - len(line.lstrip(" \t"))]
