"""Decides which blocks of a merged .cl file need an #ifdef, and writes them under it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from cu2cl.halves import Block, DeviceCode
from cu2cl.output.plan import free_name
from cu2cl.output.versions import Part
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.text.tokens import words

_MOST_NAMED = 3


class Vocabulary:
    """What the words of one OpenCL program stand for."""

    def __init__(self, code: DeviceCode, parts: Sequence[Part]) -> None:
        self.code = code
        self._parts = parts

    @cached_property
    def words(self) -> set[str]:
        own = (part.words for part in self._parts)
        return set(self.code.given).union(words(self.code.instances + self.code.closing), *own)

    @cached_property
    def definitions(self) -> dict[str, list[Part]]:
        found: dict[str, list[Part]] = {}
        for part in self._parts:
            for name in part.names:
                found.setdefault(name, []).append(part)
        return found

    def meaning(self, word: str) -> Hashable:
        return frozenset(self.definitions.get(word, ())), self.code.given.get(word)

    def through_macros(self, names: Set[str]) -> set[str]:
        found: set[str] = set()
        while names:
            found |= names
            macros = (p for n in names for p in self.definitions.get(n, ()) if not p.block.names)
            given = (words(self.code.given.get(name, "")) for name in names)
            names = set().union(*(part.words for part in macros), *given) - found
        return found

    def add(self, part: Part) -> None:
        self.words.update(part.words)
        for name in part.names:
            self.definitions.setdefault(name, []).append(part)


def drop_needless_guards(
    parts: Sequence[Part], programs: Mapping[int, Vocabulary], reads: Mapping[Part, Set[Part]]
) -> set[Part]:
    """`programs` are those that read the file, and `reads` what each of its #includes brings.

    Gives what the file itself brings to all of them.
    """
    visible: set[Part] = set()
    conditions: list[set[str]] = []
    packs = any(part.needs_guard and part.is_packing for part in parts)
    for part in parts:
        stays = part.block.is_heavy or part.block.included is not None
        if part.needs_guard and not stays and not (packs and part.is_code):
            own = programs[min(part.users)]
            others = [each for user, each in programs.items() if user not in part.users]
            tested = own.through_macros(set().union(*conditions))
            if all(_is_harmless(part, own, other, visible, tested) for other in others):
                part.needs_guard = False
                for other in others:
                    other.add(part)
        if not part.needs_guard:
            visible.update([part], reads.get(part, ()))
        for change in part.depths:
            conditions += [set()] * (change > 0)
            conditions[-1:] = [each | part.words for each in conditions[-1:] if change >= 0]
    return visible


def _is_harmless(
    part: Part, own: Vocabulary, other: Vocabulary, visible: Set[Part], tested: Set[str]
) -> bool:
    """Whether another program has no use for its names, and has ahead of it all that it needs."""
    if not other.words.isdisjoint(part.names) or any(d.name == "pragma" for d in part.directives):
        return False
    if not part.is_code:
        return True
    if "aliasing" in set(other.code.libraries) - set(own.code.libraries):
        return False
    used = own.through_macros(part.words) - set(part.names)
    if any(word.startswith("double") for word in used - other.words):  # a device may lack them
        return False
    for word in used:
        library = own.code.library_names.get(word, "core")
        is_ahead = visible >= set(own.definitions.get(word, ()))
        if library not in other.code.libraries or not is_ahead:
            return False
    return all(own.meaning(word) == other.meaning(word) for word in used | tested)


class Guards:
    """Names a macro for each set of programs that has blocks of its own."""

    def __init__(self, programs: Sequence[str]) -> None:
        self._programs = programs
        self._names: dict[frozenset[int], str] = {}

    def of(self, user: int) -> list[str]:
        """The macros that a program must define."""
        return [name for users, name in self._names.items() if user in users]

    def guarded(self, parts: Sequence[Part]) -> Iterator[Block]:
        for users, each in groupby(parts, lambda p: frozenset(p.users if p.needs_guard else ())):
            first, *rest = (part.block for part in each)
            if not users:
                yield from (first, *rest)
                continue
            yield Block(first.lead, written(f"#ifdef {self._name(users)}\n", Pass.SHARED_FILE), -1)
            yield from (replace(first, lead=""), *rest)
            yield Block("", written("#endif\n", Pass.SHARED_FILE), -1)

    def _name(self, users: frozenset[int]) -> str:
        if users not in self._names:
            first, *rest = (self._programs[user] for user in sorted(users))
            rest = rest if len(rest) < _MOST_NAMED else [f"and_{len(rest)}_more"]
            wanted = "_".join(["CU2CL_FOR", first, *rest])
            self._names[users] = free_name(wanted, self._names.values(), "_")
        return self._names[users]
