"""A review, as the terminal and the page both show it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cu2cl.review.listing import Listing, Mark, Segment
from cu2cl.rules.model import Grade
from cu2cl.text.mapped import Copy

EDITED = "edited"  # the grade of a hand edit
CONTEXT = 3  # rows on either side of a change


class Reason(NamedTuple):
    """Why something changed: a row of the rule table, or a person."""

    name: str
    grade: str
    note: str

    @property
    def needs_attention(self) -> bool:
        return self.grade != Grade.EXACT.value


class Change(NamedTuple):
    reason: Reason
    old: str  # abridged, as is `new`
    new: str


class Notice(NamedTuple):
    """A diagnostic, or a remark on a file or the whole review."""

    severity: str  # "error", "warning" or "note"
    message: str
    code: str = ""
    advice: str = ""

    @property
    def needs_attention(self) -> bool:
        return self.severity != "note"

    @property
    def headline(self) -> str:
        return f"{self.severity}{f'[{self.code}]' if self.code else ''}: {self.message}"


class Outcome(StrEnum):
    MATCH = "match"
    DIFFER = "differ"
    UNCHECKED = "unchecked"


class Check(NamedTuple):
    """What `verify` found, for a kernel or a program."""

    outcome: Outcome
    text: str


class Place(NamedTuple):
    """Where in a .cl file some lines of an original went."""

    path: Path
    line: int
    name: str  # of the function, if they are part of one


class Move(NamedTuple):
    last: int  # the original's last line that went
    places: tuple[Place, ...]


@dataclass(slots=True)
class Row:
    """A line of the original, of the translation, or of both. Lines count from 1; 0 is none."""

    left: int
    right: int
    left_marks: Sequence[Mark] = ()
    right_marks: Sequence[Mark] = ()
    is_loose: bool = False  # it has text that the map does not put beside the other side
    notices: tuple[Notice, ...] = ()
    move: Move | None = None  # the row then stands for all the lines from `left` on

    @property
    def is_changed(self) -> bool:
        return bool(self.left_marks or self.right_marks or self.is_loose or self.move)

    @property
    def changes(self) -> list[int]:
        """As indexes into the half's."""
        if not self.left_marks and not self.right_marks:
            return []
        marks = (*sorted(self.right_marks), *sorted(self.left_marks))
        return list(dict.fromkeys(mark.change for mark in marks))


@dataclass
class Block:
    """Rows that come from one original. With a `copy`, they are one instance of a function."""

    original: Listing
    rows: list[Row]
    copy: Copy | None = None
    check: Check | None = None


@dataclass
class Half:
    """A host file or a .cl file."""

    text: Listing
    is_device: bool
    blocks: list[Block] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    def rows(self) -> Iterator[Row]:
        return (row for block in self.blocks for row in block.rows)

    def sides(self, block: Block, row: Row) -> tuple[list[Segment], list[Segment]]:
        left = block.original.segments(row.left, row.left_marks)
        return left, self.text.segments(row.right, row.right_marks)

    def needs_attention(self, row: Row) -> bool:
        reasons = (self.changes[index].reason for index in row.changes)
        return any(r.needs_attention for r in reasons) or any(
            n.needs_attention for n in row.notices
        )

    def stops(self, block: Block, *, only_attention: bool = False) -> list[int]:
        """The rows at which something begins that a reader should see."""
        found: list[int] = []
        previous: list[int] = []
        for index, row in enumerate(block.rows):
            changes = row.changes
            is_new = bool(row.notices) or not set(changes) <= set(previous)
            if is_new and (not only_attention or self.needs_attention(row)):
                found.append(index)
            previous = changes or previous
        return found

    def unfolded(self, block: Block, context: int, *, only_attention: bool = False) -> list[bool]:
        """Whether each row is near a change. A fold of one row would save nothing."""
        shown = [False] * len(block.rows)
        reached = 0
        for index, row in enumerate(block.rows):
            if (row.is_changed or row.notices) and (
                not only_attention or self.needs_attention(row)
            ):
                start = index - context if index - context > reached + 1 else reached
                reached = min(index + context + 1, len(shown))
                shown[start:reached] = [True] * (reached - start)
        if reached and reached == len(shown) - 1:
            shown[-1] = True
        return shown


@dataclass
class Original:
    text: Listing
    halves: list[Half]  # the .cl files come first
    notices: list[Notice]  # those that have no row

    def blocks(self) -> Iterator[tuple[Half, Block]]:
        return ((half, block) for half in self.halves for block in half.blocks)

    @cached_property
    def change_count(self) -> int:
        return sum(len(half.stops(block)) for half, block in self.blocks())

    @cached_property
    def attention_count(self) -> int:
        rows = sum(len(half.stops(block, only_attention=True)) for half, block in self.blocks())
        differing = sum(differs(block) for _, block in self.blocks())
        return rows + differing + sum(notice.needs_attention for notice in self.notices)


@dataclass
class Review:
    name: str  # of the output's folder
    originals: list[Original]
    notices: list[Notice]
    checks: list[Check]  # one for each run of `verify` that holds for the output as it is

    @property
    def attention_count(self) -> int:
        """Runs that differ count as one, unless a kernel's result already says so."""
        has_difference = any(check.outcome is Outcome.DIFFER for check in self.checks)
        is_blamed = any(differs(block) for each in self.originals for _, block in each.blocks())
        return (
            sum(each.attention_count for each in self.originals)
            + sum(notice.needs_attention for notice in self.notices)
            + (has_difference and not is_blamed)
        )


def differs(block: Block) -> bool:
    return block.check is not None and block.check.outcome is Outcome.DIFFER


def title(copy: Copy) -> str:
    """`fold<2> as fold_2 (masked)`."""
    name = copy.original if copy.name == copy.original else f"{copy.original} as {copy.name}"
    return f"{name} ({copy.form})" if copy.form else name


def moved_text(row: Row, move: Move) -> str:
    lines = f"lines {row.left}-{move.last}" if move.last > row.left else f"line {row.left}"
    names = list(dict.fromkeys(place.name for place in move.places if place.name))
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
    return f"{lines} moved to {move.places[0].path}" + (f": {listed}" if names else "")
