"""Cuts a translated file's map into lines, and groups the lines by what they translate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from cu2cl.review.listing import Listing
from cu2cl.text.mapped import Copy, Mapped, Origin


class Run(NamedTuple):
    """The part of a stretch that lies on one line."""

    start: int
    end: int
    origin: Origin | None
    rule: str | None
    copy: Copy | None
    stretch: int  # its index
    is_blank: bool


class Line(NamedTuple):
    number: int
    runs: list[Run]
    is_directive: bool = False

    @property
    def is_blank(self) -> bool:
        return all(run.is_blank for run in self.runs)


@dataclass
class Section:
    """Lines that can be aligned together, as they come from one stretch of one original."""

    source: Path
    copy: Copy | None
    lines: list[Line]

    def runs(self) -> Iterator[Run]:
        return (run for line in self.lines for run in line.runs)


def mapped_lines(text: Mapped, listing: Listing) -> list[Line]:
    numbers = range(1, len(listing) + 1)
    lines = [Line(n, [], listing.raw(n).lstrip().startswith("#")) for n in numbers] or [Line(0, [])]
    position = 0
    for index, (length, origin, rule, copy) in enumerate(text.stretches):
        for number in listing.numbers(position, position + length):
            start = max(position, listing.starts[number - 1])
            end = min(position + length, listing.starts[number])
            own = origin
            if origin and rule is None:
                shift = origin.start - position
                own = Origin(origin.path, start + shift, end + shift)
            is_blank = not text[start:end].strip(" \t\r\n")
            lines[number - 1].runs.append(Run(start, end, own, rule, copy, index, is_blank))
        position += length
    return lines


def sections(lines: Sequence[Line], source: Path) -> list[Section]:
    """Those of a .cl file. `source` is the original that the file is named after."""
    found: list[Section] = []
    for copy, group in groupby(lines, key=_copy_of):
        own = list(group)
        last = found[-1] if found else None
        if last and _continues(last, copy, own):
            last.lines += own
            continue
        if last and last.copy and not copy:
            blanks = next(index for index, line in enumerate(own) if not line.is_blank)
            last.lines += own[:blanks]
            own = own[blanks:]
        if last and copy and not last.copy:
            own = _take_comments(last, copy) + own
        found.append(Section(_source_of(copy, own) or source, copy, own))
    return [section for section in found if section.lines]


def _copy_of(line: Line) -> Copy | None:
    shown = (run.copy for run in line.runs if run.copy and not run.is_blank)
    return next(shown, None) or line.runs[-1].copy if line.runs else None


def _continues(last: Section, copy: Copy | None, lines: Sequence[Line]) -> bool:
    """Blank lines do, and so does the #endif after a function's second form."""
    if copy and last.copy and copy.name:
        is_own = copy._replace(form=last.copy.form) == last.copy
        return is_own and (copy == last.copy or (not copy.form and last.copy.form != "prototype"))
    return copy is None and all(line.is_blank for line in lines)


def _take_comments(before: Section, copy: Copy) -> list[Line]:
    """Takes from the end of a section the lines that stand right above a function in the source."""
    count = 0
    for line in reversed(before.lines if copy.origin and copy.original else ()):
        first = next((run for run in line.runs if not run.is_blank), None)
        if first is None or first.rule is not None or line.is_directive:
            break
        count += 1
    taken = before.lines[len(before.lines) - count :]
    del before.lines[len(before.lines) - count :]
    return taken


def _source_of(copy: Copy | None, lines: Sequence[Line]) -> Path | None:
    origins = [copy.origin] if copy and copy.origin else (r.origin for n in lines for r in n.runs)
    return next((origin.path for origin in origins if origin), None)
