"""The review as lines of styled text, for a terminal of a given width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from rich.cells import cell_len

from cu2cl.review.listing import Segment, harmless
from cu2cl.review.model import EDITED, Block, Half, Original, Review, Row, moved_text
from cu2cl.review.outline import Remark, Remarks, Selection, heading, of_check, of_notice, totals
from cu2cl.review.syntax import Syntax
from cu2cl.review.wrapping import Line, padded, underline, wrapped
from cu2cl.wording import counted

NARROWEST, WIDEST = 40, 10_000
SIDE_BY_SIDE = 100  # the width from which two columns are readable

_SYNTAX = {
    Syntax.COMMENT: "bright_black",
    Syntax.STRING: "green",
    Syntax.NUMBER: "cyan",
    Syntax.KEYWORD: "magenta",
    Syntax.TYPE: "blue",
    Syntax.BUILTIN: "cyan",
    Syntax.DIRECTIVE: "magenta",
    Syntax.FUNCTION: "yellow",
}
_REMOVED, _ADDED = "bold color(231) on color(88)", "bold color(231) on color(22)"
_BY_HAND = "bold color(231) on color(55)"
_MARKS = (_REMOVED, _ADDED, _BY_HAND)
_LEVELS = {
    "error": "bold red",
    "differ": "bold red",
    "unsupported": "bold red",
    "note": "cyan",
    "match": "green",
    EDITED: "bold magenta",
}
_SIGNS = {"-": "bold red", "+": "bold green", "*": "bold magenta"}


@dataclass(frozen=True)
class Screen:
    width: int
    side_by_side: bool
    has_colour: bool  # without it, a line of ^ points at what changed
    has_unicode: bool

    def sign(self, plain: str) -> str:
        fancy = {"|": "│", "-": "─", "=": "━", "...": "⋯", "->": "→"}
        return fancy[plain] if self.has_unicode else plain

    def prose(self, text: str, style: str, indent: int = 0) -> Iterator[Line]:
        for line in wrapped([(harmless(text), style)], self.width - indent):
            yield [(" " * indent, ""), *line]

    def remark(self, remark: Remark, indent: int = 0) -> Iterator[Line]:
        return self.prose(remark.text, _LEVELS.get(remark.level, "yellow"), indent)

    def ruled(self, sign: str, text: str, style: str) -> Iterator[Line]:
        rule = self.sign(sign)
        for line in wrapped([(harmless(text), style)], self.width - 4):
            rest = self.width - 4 - sum(cell_len(part) for part, _ in line)
            yield [(f"{rule * 2} ", "dim"), *line, (f" {rule * rest}", "dim")]


def terminal_lines(review: Review, selection: Selection, screen: Screen) -> Iterator[Line]:
    for remark in (*map(of_notice, review.notices), *map(of_check, review.checks)):
        yield from screen.remark(remark)
    for original in selection.originals(review):
        for notice in original.notices:
            yield from screen.remark(
                Remark(notice.severity, f"{original.text.path}: {notice.headline}")
            )
        for half in original.halves:
            yield from _HalfView(original, half, screen).lines(selection)
    yield from screen.prose(totals(review) + ".", "bold")


class _HalfView:
    def __init__(self, original: Original, half: Half, screen: Screen) -> None:
        self._original, self._half, self._screen = original, half, screen
        self._remarks = Remarks(half)
        longest = max([len(half.text), *(len(block.original) for block in half.blocks)])
        self._digits = max(len(str(longest)), 3)
        self._indent = self._digits + 3

    def lines(self, selection: Selection) -> Iterator[Line]:
        half, screen = self._half, self._screen
        blocks = list(selection.blocks(half))
        if not blocks:
            return
        is_shown = any(shown for _, stretches in blocks for shown, _ in stretches)
        kind = "kernels" if half.is_device else "host"
        names = f"{self._original.text.path} {screen.sign('->')} {half.text.path}"
        if not is_shown and not any(block.check for block, _ in blocks):
            yield from screen.prose(f"{names}: unchanged", "dim")
            return
        yield from screen.ruled("=", f"{names} ({kind})", "bold")
        has_heading = False
        for block, stretches in blocks:
            name = heading(self._original, block)
            if name or has_heading:
                yield from screen.ruled("-", name or "outside functions", "bold" if name else "dim")
            has_heading = bool(name)
            if block.check:
                yield from screen.remark(of_check(block.check), self._indent)
            for shown, rows in stretches:
                yield from self._rows(block, rows) if shown else self._fold(rows)
        yield []

    def _fold(self, rows: Sequence[Row]) -> Iterator[Line]:
        is_same = not any(row.is_changed for row in rows)
        text = counted(len(rows), "unchanged line" if is_same else "line")
        return self._screen.prose(f"{self._screen.sign('...')} {text}", "dim", self._indent)

    def _rows(self, block: Block, rows: Sequence[Row]) -> Iterator[Line]:
        for row in rows:
            if row.move:
                text = f"{self._screen.sign('->')} {moved_text(row, row.move)}"
                yield from self._screen.prose(text, "cyan", self._indent)
            elif self._screen.side_by_side:
                yield from self._beside(block, row)
            else:
                yield from self._stacked(block, row)
            for remark in self._remarks.on(row):
                yield from self._screen.remark(remark, self._indent)

    def _beside(self, block: Block, row: Row) -> Iterator[Line]:
        left, right = self._half.sides(block, row)
        width = (self._screen.width - 2) // 2
        old_sign, new_sign = self._signs(row)
        old = self._cell([row.left], old_sign, self._styled(left, _REMOVED), width)
        new = self._cell([row.right], new_sign, self._styled(right, _ADDED), width)
        for first, second in zip_longest(old, new):
            yield [
                *padded(first or [], width),
                (f" {self._screen.sign('|')}", "dim"),
                *(second or []),
            ]

    def _stacked(self, block: Block, row: Row) -> Iterator[Line]:
        left, right = self._half.sides(block, row)
        width = self._screen.width
        new_sign = self._signs(row)[1]
        if not row.is_changed:
            line = self._styled(right if row.right else left, "")
            yield from self._cell([row.left, row.right], " ", line, width)
            return
        if row.left:
            yield from self._cell([row.left, 0], "-", self._styled(left, _REMOVED), width)
        if row.right:
            yield from self._cell([0, row.right], new_sign, self._styled(right, _ADDED), width)

    def _signs(self, row: Row) -> tuple[str, str]:
        is_changed = row.is_changed
        new = "*" if any(map(self._is_by_hand, row.changes)) else "+"
        return "-" if row.left and is_changed else " ", new if row.right and is_changed else " "

    def _is_by_hand(self, change: int) -> bool:
        return self._half.changes[change].reason.grade == EDITED

    def _styled(self, segments: Sequence[Segment], mark: str) -> Line:
        def style(segment: Segment) -> str:
            if segment.change is None:
                return _SYNTAX.get(segment.syntax, "")
            return _BY_HAND if self._is_by_hand(segment.change) else mark

        return [("".join(s.text for s in group), key) for key, group in groupby(segments, style)]

    def _cell(self, numbers: Sequence[int], sign: str, line: Line, width: int) -> Iterator[Line]:
        """One side of a row, wrapped. A line that changed as a whole needs no ^."""
        gutter = " ".join(f"{number or '':>{self._digits}}" for number in numbers)
        blank: Line = [(" " * (len(gutter) + 3), "")]
        is_partial = any(text.strip() and style not in _MARKS for text, style in line)
        for index, part in enumerate(wrapped(line, width - len(gutter) - 3)):
            head = blank if index else [(gutter, "dim"), (f" {sign} ", _SIGNS.get(sign, ""))]
            yield [*head, *part]
            if is_partial and not self._screen.has_colour and (carets := underline(part, _MARKS)):
                yield [*blank, (carets, "")]
