"""A file whose macro uses were expanded for the parser, and the way back to what was written."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, zip_longest

from cu2cl.diagnostics import Location
from cu2cl.text.edits import Edit, in_order
from cu2cl.text.macros import Expanded, Piece
from cu2cl.text.mapped import Mapped, credited, edited
from cu2cl.text.passes import Pass
from cu2cl.text.source import Source
from cu2cl.text.tokens import Token, lex


@dataclass(frozen=True)
class Expansion:
    """One macro use. `start` and `end` count in the parsed text, `use` in the original."""

    start: int
    end: int
    use: tuple[int, int]
    pieces: tuple[Piece, ...] = ()
    bounds: tuple[tuple[int, int], ...] = ()  # of each piece, in the parsed text
    spelled: frozenset[int] = frozenset()
    operands: frozenset[str] = frozenset()

    def pieces_of(self, edit: Edit) -> list[Piece]:
        """The pieces that an edit replaces; for an insertion, the one that it stands against."""
        first = bisect_left(self.bounds, edit.start, key=lambda bound: bound[1])
        last = bisect_right(self.bounds, edit.end, key=lambda bound: bound[0])
        pairs = list(zip(self.pieces[first:last], self.bounds[first:last], strict=True))
        if edit.start == edit.end:
            return [piece for piece, (start, _) in pairs if start == edit.start] or [
                piece for piece, (_, end) in pairs if end == edit.start
            ]
        return [piece for piece, (start, end) in pairs if start < edit.end and edit.start < end]


def are_neighbours(pieces: Sequence[Piece]) -> bool:
    """Whether the pieces were written side by side, in the use or in one macro's body."""
    together = all(a.macro == b.macro and a.position + 1 == b.position for a, b in pairwise(pieces))
    return bool(pieces) and together and pieces[0].macro is not None


@dataclass
class File:
    """`original` is what the user wrote; the tree's offsets count in `parsed`."""

    original: Source
    parsed: Source
    expansions: Sequence[Expansion] = ()

    @cached_property
    def mapped(self) -> Mapped:
        """The parsed text, mapped to the original."""
        text = self.parsed.text
        uses = (Edit(*each.use, text[each.start : each.end]) for each in self.expansions)
        return Mapped(
            text, edited(self.original.mapped, credited(Pass.MACRO_EXPANSION, uses)).stretches
        )

    def expansions_in(self, start: int, end: int) -> Sequence[Expansion]:
        """Those that overlap a stretch of the parsed text."""
        first = bisect_right(self.expansions, start, key=lambda expansion: expansion.end)
        last = bisect_left(self.expansions, end, key=lambda expansion: expansion.start)
        return self.expansions[first:last]

    def to_original(self, offset: int, *, is_end: bool = False) -> int:
        """The same place in the original; for a place inside an expansion, an end of its use."""
        index = bisect_left(self.expansions, offset, key=lambda expansion: expansion.start)
        if index == 0:
            return offset
        last = self.expansions[index - 1]
        return last.use[1] + offset - last.end if offset >= last.end else last.use[is_end]

    def written(self, start: int, end: int) -> str:
        """What the user wrote for a stretch of the parsed text."""
        return self.original.text[self.to_original(start) : self.to_original(end, is_end=True)]

    def locate(self, offset: int) -> Location:
        return self.original.locate(self.to_original(offset))

    def edits_of_use(self, expansion: Expansion, edits: Sequence[Edit]) -> list[Edit] | None:
        """Turns edits of an expansion into edits of its use, in the original.

        That is possible if each lies in an argument, and changes all copies of it alike.
        """
        tokens = self.original.code
        copies = Counter(piece.position for piece in expansion.pieces if piece.macro == "")
        moved: dict[Edit, list[list[Piece]]] = {}
        for edit in edits:
            pieces = expansion.pieces_of(edit)
            if not are_neighbours(pieces) or pieces[0].macro:
                return None
            start, end = tokens[pieces[0].position].start, tokens[pieces[-1].position].end
            if edit.start == edit.end:
                before = any(edit.start == bound[0] for bound in expansion.bounds)
                start = end = start if before else end
            moved.setdefault(Edit(start, end, edit.text), []).append(pieces)
        for places in moved.values():
            for piece in places[0]:
                if copies[piece.position] != len(places) or piece.position in expansion.spelled:
                    return None
        return list(moved)

    def restore(self, edits: Sequence[Edit]) -> list[Edit]:
        """Turns edits of the parsed text into edits of the original.

        A use stays as it was written unless an edit cuts into its expansion.
        """
        text = self.mapped
        groups: list[tuple[int, int, list[Edit]]] = []
        for edit in in_order(edits):
            cut = self.expansions_in(edit.start, edit.end)
            start = min([edit.start, *(expansion.start for expansion in cut)])
            end = max([edit.end, *(expansion.end for expansion in cut)])
            if groups and start < groups[-1][1]:
                groups[-1] = (groups[-1][0], max(end, groups[-1][1]), [*groups[-1][2], edit])
            else:
                groups.append((start, end, [edit]))
        return [
            Edit(self.to_original(start), self.to_original(end), edited(text, ed, start, end))
            for start, end, ed in groups
        ]


def expand_file(
    source: Source, uses: Sequence[tuple[int, Expanded]], probes: Sequence[Edit] = ()
) -> File:
    """Replaces uses, given by their first token's index, and inserts text for the parser only."""
    code = source.code
    changes: list[tuple[int, int, Expanded | str]] = [
        (code[first].start, code[first + use.consumed - 1].end, use) for first, use in uses
    ]
    changes += probes
    parts: list[str] = []
    expansions = []
    position = length = 0
    for start, end, change in sorted(changes, key=lambda change: change[:2]):
        parts.append(source.text[position:start])
        length += start - position
        if isinstance(change, str):
            text, expansion = change, Expansion(length, length + len(change), (start, end))
        else:
            text, expansion = _lay_out(source, change, (start, end), length)
        parts.append(text)
        expansions.append(expansion)
        position, length = end, expansion.end
    if not expansions:
        return File(source, source)
    return File(source, Source(source.path, "".join(parts) + source.text[position:]), expansions)


def _lay_out(
    source: Source, use: Expanded, place: tuple[int, int], offset: int
) -> tuple[str, Expansion]:
    """The text of an expansion, with a blank wherever two tokens would otherwise join."""
    previous = _touching(source.code, source.code_index(place[0]) - 1, place[0])
    text = ""
    bounds = []
    for piece, after in zip_longest(use.pieces, use.pieces[1:]):
        # A macro that calls its namesake must not be expanded a second time.
        calls_namesake = piece.text in piece.hidden and after and after.text == "("
        spelled = f"({piece.text})" if calls_namesake else piece.text
        text += piece.lead or (" " if _would_join(previous, piece.text) else "")
        bounds.append((offset + len(text), offset + len(text) + len(spelled)))
        text += spelled
        previous = piece.text
    following = _touching(source.code, source.code_index(place[1]), place[1])
    if not text or _would_join(previous, following):
        text += " "
    return text, Expansion(
        offset,
        offset + len(text),
        place,
        tuple(use.pieces),
        tuple(bounds),
        frozenset(use.spelled),
        frozenset(use.operands),
    )


def _touching(code: Sequence[Token], index: int, offset: int) -> str:
    touches = 0 <= index < len(code) and offset in (code[index].start, code[index].end)
    return code[index].text if touches else ""


def _would_join(left: str, right: str) -> bool:
    return bool(left and right) and [token.text for token in lex(left + right)] != [left, right]
