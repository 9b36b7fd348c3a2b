"""Puts each line of a section beside the line of the original that its text came from."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, zip_longest
from pathlib import Path

from cu2cl.review.listing import Listing
from cu2cl.review.marking import Marks
from cu2cl.review.model import EDITED, Half, Move, Place, Row
from cu2cl.review.runs import Line, Section
from cu2cl.text.mapped import Origin

Destinations = Mapping[int, tuple[Origin | None, Place]]  # by the original's line


def aligned(section: Section, original: Listing, marks: Marks, wanted: Iterable[int]) -> list[Row]:
    """`wanted` are the original's lines that are shown even if nothing stands beside them."""
    sources = [(line.number, _source_line(line, original, marks)) for line in section.lines]
    pairs = _rising([(left, right) for right, left in sources if left])
    lefts = sorted({*wanted, *marks.left, *(left for left, _ in pairs)} - {0})
    rights = [line for line in section.lines if line.number]
    rows = []
    a = b = 0
    for left, right in [*pairs, (0, 0)]:
        i, j = (
            (bisect_left(lefts, left), right - rights[0].number)
            if left
            else (len(lefts), len(rights))
        )
        rows += [Row(n, 0, is_loose=not original.is_blank(n)) for n in lefts[a:i]]
        rows += [Row(0, line.number, is_loose=not line.is_blank) for line in rights[b:j]]
        rows += [Row(left, right)] if left else []
        a, b = i + 1, j + 1
    for row in rows:
        row.left_marks, row.right_marks = (
            marks.left.get(row.left, ()),
            marks.right.get(row.right, ()),
        )
    return rows


def _source_line(line: Line, original: Listing, marks: Marks) -> int:
    kept = [
        run
        for run in line.runs
        if run.rule is None and run.origin and run.origin.path == original.path
    ]
    run = next((run for run in kept if not run.is_blank), None)
    if run is None and line.is_blank and kept:
        run = kept[-1]
    if run and run.origin:
        return original.number(run.origin.start)
    return marks.kept.get(line.number) or marks.replaced.get(line.number, 0)


def _rising(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest selection in which the original's lines ascend too."""
    ends: list[int] = []  # the lowest line with which a selection of each length can end
    lasts: list[int] = []
    previous = {}
    for index, (left, _) in enumerate(pairs):
        length = bisect_left(ends, left)
        if ends[length : length + 1] != [left]:
            previous[index] = lasts[length - 1] if length else -1
            ends[length : length + 1], lasts[length : length + 1] = [left], [index]
    chosen = []
    index = lasts[-1] if lasts else -1
    while index >= 0:
        chosen.append(pairs[index])
        index = previous[index]
    return chosen[::-1]


def destinations(
    halves: Iterable[tuple[Path, Sequence[Section]]], originals: Mapping[Path, Listing]
) -> dict[Path, Destinations]:
    """Where the .cl files show each line of each original: in the innermost function, if any."""
    found: dict[Path, dict[int, tuple[Origin | None, Place]]] = {path: {} for path in originals}
    functions = []
    for path, sections in halves:
        for section in sections:
            copy, original = section.copy, originals[section.source]
            place = Place(
                path, section.lines[0].number, copy.original.partition("<")[0] if copy else ""
            )
            own = copy.origin if copy else None
            functions += [(own, place)] if own and copy and copy.original else []
            for run in section.runs():
                if (
                    run.rule is None
                    and run.origin
                    and run.origin.path == original.path
                    and not run.is_blank
                ):
                    found[original.path].setdefault(original.number(run.origin.start), (own, place))
    # The last to be written stays, which is the smallest, and of its instances the first.
    for origin, place in sorted(functions, key=lambda each: each[0].end - each[0].start)[::-1]:
        numbers = originals[origin.path].numbers(origin.start, origin.end)
        found[origin.path].update(dict.fromkeys(numbers, (origin, place)))
    return dict(found)


def compacted(
    rows: Sequence[Row], half: Half, section: Section, original: Listing, places: Destinations
) -> list[Row]:
    """Gives one row to lines that are shown elsewhere, and pairs those that replace each other."""
    own = section.copy.origin if section.copy else None

    def place(row: Row) -> Place | None:
        origin, found = places.get(row.left, (own, None))
        is_edited = any(half.changes[index].reason.grade == EDITED for index in row.changes)
        return None if is_edited or (half.is_device and origin == own) else found

    result: list[Row] = []
    for is_paired, group in groupby(rows, key=lambda row: bool(row.left and row.right)):
        loose = list(group)
        if is_paired:
            for row in loose:  # a lambda shares its lines with its function
                row.is_loose = not row.is_changed and not _are_alike(
                    original.raw(row.left), half.text.raw(row.right)
                )
            result += loose
            continue
        lefts = list(_with_moves([row for row in loose if row.left], original, place))
        rights = [row for row in loose if row.right]
        if any(row.move for row in lefts):
            result += lefts + rights
        else:
            result += (_beside(*pair) for pair in zip_longest(lefts, rights, fillvalue=Row(0, 0)))
    return result


def _are_alike(left: str, right: str) -> bool:
    return left == right or "".join(left.split()) == "".join(right.split())


def _beside(left: Row, right: Row) -> Row:
    is_loose = left.is_loose or right.is_loose
    return Row(left.left, right.right, left.left_marks, right.right_marks, is_loose)


def _with_moves(
    rows: Sequence[Row], original: Listing, place: Callable[[Row], Place | None]
) -> Iterator[Row]:
    """Blank lines go with their neighbours."""
    for may_move, group in groupby(
        rows, lambda row: bool(place(row)) or original.is_blank(row.left)
    ):
        stretch = list(group)
        places = dict.fromkeys(found for row in stretch if may_move and (found := place(row)))
        if places and not all(original.is_blank(row.left) for row in stretch):
            yield Row(stretch[0].left, 0, move=Move(stretch[-1].left, tuple(places)))
        else:
            yield from stretch
