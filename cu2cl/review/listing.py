"""A file's lines as a person should see them: decoded, coloured, marked, and harmless to print."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len

from cu2cl.review.syntax import Syntax, coloured
from cu2cl.text.encodings import line_encoding
from cu2cl.text.tokens import BOM

_TAB = 4
_ABRIDGED = 80
# Control characters, and those that hide or reorder the text around them.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufeff\ufffe\uffff]"
)


class Mark(NamedTuple):
    """A changed stretch of a line, by offsets in the file. An empty one shows where text went."""

    start: int
    end: int
    change: int


class Segment(NamedTuple):
    text: str
    syntax: Syntax = Syntax.PLAIN
    change: int | None = None


def harmless(text: str) -> str:
    """Spells out, as `\\x1b`, what could act on a terminal or mislead a reader."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


class Listing:
    """`text` has one character to a byte. Lines count from 1."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        self.starts = [0, *(match.end() for match in re.finditer("\n", text))]
        if self.starts[-1] < len(text):
            self.starts.append(len(text))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def number(self, offset: int) -> int:
        """The line that holds an offset. The end of the file is on its last line."""
        return min(bisect_right(self.starts, offset), len(self))

    def numbers(self, start: int, end: int) -> range:
        return range(self.number(start), self.number(max(start, end - 1)) + 1)

    def bounds(self, number: int) -> tuple[int, int]:
        """Without the line's end, or a byte order mark."""
        start, end = self.starts[number - 1 : number + 1] if number else (0, 0)
        start += len(BOM) * (number == 1 and self.text.startswith(BOM))
        return start, start + len(self.text[start:end].removesuffix("\n").removesuffix("\r"))

    def raw(self, number: int) -> str:
        return self.text[slice(*self.bounds(number))]

    def is_blank(self, number: int) -> bool:
        return not self.raw(number).strip(" \t")

    def plain(self, number: int) -> str:
        """A line, with its tabs."""
        return self.decoded(self.raw(number))

    def decoded(self, text: str) -> str:
        if not text.isascii():
            text = text.encode("latin-1").decode(line_encoding(text, self.text), "replace")
        return harmless(text)

    def abridged(self, text: str) -> str:
        """Some of the file's text, on one short line."""
        line = self.decoded(re.sub(r"[ \t\r\n]+", " ", text).strip(" "))
        return line if len(line) <= _ABRIDGED else line[: _ABRIDGED - 3] + "..."

    def marks(self, start: int, end: int, change: int) -> Iterator[tuple[int, Mark]]:
        """A stretch as one mark for each line on which it has more than blanks."""
        for number in self.numbers(start, end):
            first, last = self.bounds(number)
            first = max(first, start)
            part = self.text[first : min(last, end)]
            if kept := part.strip(" \t"):
                first += len(part) - len(part.lstrip(" \t"))
                yield number, Mark(first, first + len(kept), change)

    def segments(self, number: int, marks: Sequence[Mark] = ()) -> list[Segment]:
        """A line, with blanks for its tabs. There is none for line 0."""
        if not number:
            return []
        start, end = self.bounds(number)
        segments = self._coloured(start, end, marks)
        line = self.text[start:end]
        if line.isascii() and line.isprintable():
            return segments
        decoder = codecs.getincrementaldecoder(line_encoding(line, self.text))("replace")
        shown, column = [], 0
        for index, segment in enumerate(segments, 1):
            text = decoder.decode(segment.text.encode("latin-1"), final=index == len(segments))
            first, *rest = harmless(text).split("\t")
            for part in rest:
                first += " " * (_TAB - (column + cell_len(first)) % _TAB) + part
            column += cell_len(first)
            shown.append(segment._replace(text=first))
        return shown

    @cached_property
    def _syntax(self) -> str:
        """The value of each character's `Syntax`."""
        letters = bytearray(Syntax.PLAIN.encode() * len(self.text))
        for start, end, syntax in coloured(self.text):
            letters[start:end] = syntax.encode() * (end - start)
        return letters.decode()

    def _coloured(self, start: int, end: int, marks: Sequence[Mark]) -> list[Segment]:
        parts: list[tuple[int, int, int | None]] = []
        for mark in sorted(marks):
            parts += [(start, mark.start, None), (max(start, mark.start), mark.end, mark.change)]
            start = max(start, mark.end)
        return [
            Segment(self.text[run.start() : run.end()], _SYNTAXES[run[1]], change)
            for first, last, change in [*parts, (start, end, None)]
            for run in _RUN.finditer(self._syntax, first, last)
        ]


_RUN = re.compile(r"(.)\1*")
_SYNTAXES = {syntax.value: syntax for syntax in Syntax}
