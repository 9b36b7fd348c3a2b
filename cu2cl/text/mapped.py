"""Text that knows where each stretch of it came from: the source map.

A `Mapped` is a string. The functions here keep its map; any other operation gives a plain string,
which is then mapped as a whole to the text that it replaces.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

from cu2cl.text.edits import Edit, EditConflictError, in_order


class Origin(NamedTuple):
    """A stretch of a file, as the user wrote it."""

    path: Path
    start: int
    end: int


class Copy(NamedTuple):
    """One of the translations of a declaration. A template has one for each instance."""

    origin: Origin | None  # None for what the source does not show, such as an implicit member
    name: str = ""  # in the .cl file
    original: str = ""  # in CUDA, with its template arguments
    spaces: str = ""  # that its parameters point into
    form: str = ""  # which of an instance's texts it is, if not the ordinary definition
    is_kernel: bool = False


class Stretch(NamedTuple):
    length: int
    origin: Origin | None = None  # what it repeats or replaces
    rule: str | None = ""  # the id of the rule that wrote it; None if it repeats its origin
    copy: Copy | None = None


class Mapped(str):
    """An empty stretch records that a rule removed its origin."""

    __slots__ = ("_ends", "stretches")
    stretches: Sequence[Stretch]
    _ends: list[int] | None

    def __new__(cls, text: str, stretches: Sequence[Stretch]) -> Self:
        self = super().__new__(cls, text)
        self.stretches, self._ends = stretches, None
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[str, Sequence[Stretch]]]:
        return type(self), (str(self), self.stretches)

    def between(self, start: int, end: int) -> Iterator[Stretch]:
        """The stretches, cut to size. An empty one goes with the text after it, if there is any."""
        if self._ends is None:
            self._ends = list(accumulate(stretch.length for stretch in self.stretches))
        for index in range(bisect_left(self._ends, start), len(self._ends)):
            stretch = self.stretches[index]
            first = self._ends[index] - stretch.length
            if first >= end and end < len(self):
                return
            skipped, stop = max(start - first, 0), min(end - first, stretch.length)
            origin = stretch.origin
            if origin and stretch.rule is None:
                origin = Origin(origin.path, origin.start + skipped, origin.start + stop)
            if stop > skipped or not stretch.length:
                yield Stretch(stop - skipped, origin, stretch.rule, stretch.copy)

    def origin(self, start: int, end: int) -> Origin | None:
        """What the user wrote for a part of this text, or the place of an offset in it."""
        if start == end:
            is_last = start == len(self)
            near = self.origin(start - is_last, start + 1 - is_last) if self else None
            offset = 0 if near is None else near.end if is_last else near.start
            return near and Origin(near.path, offset, offset)
        origins = [each.origin for each in self.between(start, end) if each.origin and each.length]
        if not origins:
            return None
        return Origin(origins[0].path, min(o.start for o in origins), max(o.end for o in origins))


def unchanged(path: Path, text: str) -> Mapped:
    """The whole of a file."""
    return Mapped(text, [Stretch(len(text), Origin(path, 0, len(text)), None)])


def stretches_of(text: str) -> Sequence[Stretch]:
    if isinstance(text, Mapped):
        return text.stretches
    return [Stretch(len(text))] if text else []


def written(text: str, rule: str = "", origin: Origin | None = None) -> Mapped:
    """Says by which rule, and in place of what, text was written, wherever it does not say yet."""
    stretches = [
        each
        if each.rule is None or (each.rule and each.origin)
        else Stretch(each.length, each.origin or origin, each.rule or rule, each.copy)
        for each in stretches_of(text) or [Stretch(0)]
    ]
    return Mapped(text, stretches)


def in_place_of(origin: Origin | None, text: str, rule: str) -> Mapped:
    """What other rules wrote within the text was added there, and replaces none of the origin."""
    place = origin and origin._replace(end=origin.start)
    stretches = [
        s if s.origin else s._replace(origin=origin if s.rule in ("", rule) else place)
        for s in written(text).stretches
    ]
    return Mapped(text, stretches)


def credited(rule: str, edits: Iterable[Edit]) -> list[Edit]:
    return [edit._replace(text=written(edit.text, rule)) for edit in edits]


def within(copy: Copy, text: str, rule: str) -> Mapped:
    """Text as a translation of a declaration. `rule` stands for any that is not known."""
    stretches = written(text, rule).stretches
    return Mapped(text, [s if s.copy else Stretch(*s[:3], copy) for s in stretches])


def concatenated(*parts: str) -> Mapped:
    return Mapped("".join(parts), [each for part in parts for each in stretches_of(part)])


def separated(separator: str, parts: Iterable[str]) -> Mapped:
    return concatenated(*[each for part in parts for each in (separator, part)][1:])


def excerpt(text: Mapped, start: int, end: int | None = None) -> Mapped:
    end = len(text) if end is None else end
    return Mapped(text[start:end], list(text.between(start, end)))


def edited(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> Mapped:
    """Does what `apply_edits` does, and maps each edit's text to what it replaces."""
    text = text if isinstance(text, Mapped) else concatenated(text)
    parts = []
    for edit in in_order(edits):
        if edit.start < start:
            raise EditConflictError(edit.start)
        new = written(edit.text, origin=text.origin(edit.start, edit.end))
        removals = [each for each in text.between(edit.start, edit.end) if not each.length]
        parts += [excerpt(text, start, edit.start), Mapped("", removals), new]
        start = edit.end
    return concatenated(*parts, excerpt(text, start, end))


def respaced(text: str, pattern: str, blanks: str) -> Mapped:
    """Replaces the white space that a regular expression matches."""
    return edited(text, (Edit(*match.span(), blanks) for match in re.finditer(pattern, text)))


def dedented(text: str) -> Mapped:
    """The comments above a member, without the indentation of the line that they lead up to."""
    lines = f"{text}x".split("\n")
    margin = min(len(line) - len(line.lstrip(" \t")) for line in lines if line.strip())
    return respaced(text, rf"(?m)^[ \t]{{1,{margin}}}|\r(?=\n)" if margin else r"\r(?=\n)", "")
