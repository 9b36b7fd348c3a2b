"""The review as plain text, in the form of a unified diff."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from cu2cl.review.listing import harmless
from cu2cl.review.model import Block, Half, Original, Review, Row, moved_text
from cu2cl.review.outline import Remarks, Selection, heading, of_check, of_notice


def unified_lines(review: Review, selection: Selection) -> Iterator[str]:
    return map(harmless, _lines(review, selection))


def _lines(review: Review, selection: Selection) -> Iterator[str]:
    yield from (f"# {of_notice(notice).text}" for notice in review.notices)
    yield from (f"# {of_check(check).text}" for check in review.checks)
    for original in selection.originals(review):
        yield from (f"# {original.text.path}: {notice.headline}" for notice in original.notices)
        for half in original.halves:
            if hunks := list(_Hunks(original, half).lines(selection)):
                yield from (f"--- a/{original.text.path}", f"+++ b/{half.text.path}", *hunks)


class _Hunks:
    def __init__(self, original: Original, half: Half) -> None:
        self._original, self._half = original, half
        self._remarks = Remarks(half)

    def lines(self, selection: Selection) -> Iterator[str]:
        for block, stretches in selection.blocks(self._half):
            left = right = 0  # the last lines so far
            for is_shown, stretch in stretches:
                for rows in _consecutive(stretch):
                    if is_shown:
                        yield from self._hunk(block, rows, left, right)
                    left = max(left, *(row.move.last if row.move else row.left for row in rows))
                    right = max(right, *(row.right for row in rows))
            if block.check:
                yield f"# {of_check(block.check).text}"

    def _hunk(self, block: Block, rows: Sequence[Row], left: int, right: int) -> Iterator[str]:
        if move := rows[0].move:
            yield f"# {moved_text(rows[0], move)}"
            return
        old = _range([row.left for row in rows if row.left], left)
        new = _range([row.right for row in rows if row.right], right)
        yield f"@@ -{old} +{new} @@ {heading(self._original, block)}".rstrip()
        text = self._half.text
        for is_same, group in groupby(rows, lambda row: self._is_same(block, row)):
            own = list(group)
            if not is_same:
                yield from (f"-{block.original.plain(row.left)}" for row in own if row.left)
            yield from (f"{' ' if is_same else '+'}{text.plain(r.right)}" for r in own if r.right)
        for row in rows:
            place = f"line {row.left}" if row.left else f"line {row.right} of {text.path}"
            yield from (f"# {place}: {remark.text}" for remark in self._remarks.on(row))

    def _is_same(self, block: Block, row: Row) -> bool:
        is_paired = bool(row.left and row.right)
        return is_paired and block.original.raw(row.left) == self._half.text.raw(row.right)


def _consecutive(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """A hunk cannot skip lines of the original."""
    hunk: list[Row] = []
    last = 0
    for row in rows:
        skips = bool(row.left and last) and row.left != last + 1
        if hunk and (skips or row.move or hunk[-1].move):
            yield hunk
            hunk, last = [], 0
        hunk.append(row)
        last = row.left or last
    yield hunk


def _range(numbers: Sequence[int], before: int) -> str:
    return f"{numbers[0] if numbers else before},{len(numbers)}"
