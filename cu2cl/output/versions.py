"""Merges the versions of a .cl file that several OpenCL programs need into one file.

What only some of them have stands under an #ifdef, so that each compiles what it would have
compiled alone. A block needs none if it is sure to do no harm in the others.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import Path

from cu2cl.halves import Block
from cu2cl.text.mapped import concatenated
from cu2cl.text.source import OPENING_DIRECTIVES, Directive, Source
from cu2cl.text.tokens import lex, words


@dataclass(eq=False)
class Part:
    """A block of the merged file. Its text has its #include spelled out."""

    block: Block
    users: set[int]  # the programs that have it
    needs_guard: bool = False

    @cached_property
    def _source(self) -> Source:
        return Source(Path(), str(self.block.text))

    @property
    def directives(self) -> list[Directive]:
        return self._source.directives if "#" in self.block.text else []

    @property
    def is_packing(self) -> bool:
        return any((each.name, each.subject) == ("pragma", "pack") for each in self.directives)

    @property
    def is_code(self) -> bool:
        """Rather than directives, comments or inactive text."""
        return bool(self._source.tokens) and not self.block.is_inactive

    @cached_property
    def names(self) -> list[str]:
        macros = (each.subject for each in self.directives if each.name in ("define", "undef"))
        return [*self.block.names, *macros]

    @cached_property
    def words(self) -> set[str]:
        return set(words(self.block.text))

    @cached_property
    def depths(self) -> list[int]:
        """For each directive of a conditional, how many more are open after it than before it."""
        changes = {"endif": -1, **dict.fromkeys(OPENING_DIRECTIVES, 1)}
        names = (each.name for each in self.directives)
        return [changes.get(name, 0) for name in names if name in changes or name.startswith("el")]

    @property
    def is_whole(self) -> bool:
        """Whether it holds all of every conditional that it has a directive of."""
        depth = 0
        for change in self.depths:
            if depth == 0 and change <= 0:
                return False
            depth += change
        return depth == 0


def merged(versions: Mapping[int, Sequence[Block]]) -> list[Part]:
    """The blocks of all versions, with each version's own in its order."""
    distinct: dict[Hashable, tuple[Sequence[Block], set[int]]] = {}
    for user, blocks in versions.items():
        distinct.setdefault(tuple(block.text for block in blocks), (blocks, set()))[1].add(user)
    places: dict[int, list[Part]] = {}
    for blocks, users in distinct.values():
        for position, own in groupby(_placed(blocks), lambda block: block.position):
            places[position] = _aligned(places.get(position, []), list(own), users)
    parts = [part for position in sorted(places) for part in places[position]]
    for part in parts:
        part.needs_guard = len(part.users) < len(versions)
    for part in parts:
        if part.needs_guard and not part.is_whole:
            if not _is_plain_condition(part):
                return [Part(_joined(blocks), users, True) for blocks, users in distinct.values()]
            part.needs_guard = False
    return parts


def _placed(blocks: Sequence[Block]) -> Iterator[Block]:
    """Makes positions ascend, as a member's after its class, or a comment's, would not."""
    position = 0
    for block in blocks:
        position = max(position, block.position)
        yield replace(block, position=position)


def _aligned(parts: list[Part], blocks: Sequence[Block], users: set[int]) -> list[Part]:
    texts = [part.block.text for part in parts], [block.text for block in blocks]
    found: list[Part] = []
    for tag, start, stop, first, last in SequenceMatcher(None, *texts, False).get_opcodes():
        found += parts[start:stop]
        if tag == "equal":
            for part in parts[start:stop]:
                part.users |= users
        else:
            found += (Part(block, set(users)) for block in blocks[first:last])
    return found


def _is_plain_condition(part: Part) -> bool:
    """Whether it is a line of a conditional, which can be read with any of its macros missing."""
    texts = [token.text for token in lex(part.block.text)]
    calls = (a for a, b in pairwise(texts) if b == "(" and a.isidentifier())
    is_alone = len(part.directives) == 1 and texts[0] == "#"
    return is_alone and set(calls) <= {"defined", "if", "elif"}


def _joined(blocks: Sequence[Block]) -> Block:
    text = concatenated(*(each for block in blocks for each in (block.lead, block.text)))
    names = tuple(name for block in blocks for name in block.names)
    return Block("\n", text, 0, names, is_heavy=True)
