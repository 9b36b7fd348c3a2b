"""One launch's memory, typed, and with pointers in a form that is the same in every run.

A pointer becomes a number made of its block's name and its offset. A block is named after the first
parameter, variable or member that leads to it.
"""

import zlib
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cu2cl.harness.running.trace import Block, Bytes, Launch, Trace
from cu2cl.harness.state.columns import RAW, Column, Leaf, State, Values, holds_class_number, leaves
from cu2cl.harness.state.textures import lasting_content, view_in, view_type
from cu2cl.text.mangling import source_name
from cu2cl.translation import Profile
from cu2cl.tree.types import VOID, Type

Indexes = NDArray[np.int64]

_SLACK = 256  # a pointer may point this far before its block, as the probe allows
_ADDRESSES = (1 << 33, 1 << 48)  # between which a number may be one
_TAG, _TAG_SHIFT, _NAME_SHIFT = 0xC2, 56, 36


class UnreadableError(Exception):
    """A launch does not fit its kernel's description. The message completes "because ..."."""


@dataclass(frozen=True)
class Pointers:
    """The pointers in one part: the 8-byte words that they are, and where they point."""

    words: Indexes
    parts: Indexes
    offsets: Indexes


@dataclass(frozen=True)
class _Segment:
    """Objects of one type, from some offset of a part up to the next segment."""

    part: int
    offset: int
    type: Type
    name: str
    root: str
    is_single: bool  # a parameter or a variable, rather than what a pointer leads to

    @property
    def pointer_name(self) -> str:
        return f"&{self.name}" if self.is_single else self.name


class _AddressMap:
    def __init__(self, starts: Sequence[int], sizes: Sequence[int]) -> None:
        self._order = np.argsort(np.array(starts, np.int64))
        self._starts = np.array(starts, np.int64)[self._order]
        self._ends = self._starts + np.array(sizes, np.int64)[self._order]

    def find(self, words: Values) -> Pointers:
        """Its `parts` are positions in the lists that the map was made from."""
        values = words.reshape(-1).view(np.int64)
        low, high = (self._starts[0] - _SLACK, self._ends[-1]) if len(self._order) else (1, 0)
        places = np.flatnonzero((values >= low) & (values <= high))
        values = values[places]
        block = np.maximum(np.searchsorted(self._starts, values, "right") - 1, 0)
        block += values > self._ends[block]
        near = values >= self._starts[block] - _SLACK
        offsets = values - self._starts[block]
        return Pointers(places[near], self._order[block[near]], offsets[near])


class Snapshot:
    """Raises UnreadableError. `hints` choose among variables of one name, by their contents."""

    def __init__(
        self, trace: Trace, launch: Launch, profile: Profile, hints: Mapping[str, Bytes]
    ) -> None:
        if [len(argument) for argument in launch.arguments] != [
            type_.size for _, type_ in profile.parameters
        ]:
            raise UnreadableError("its arguments do not have the sizes of its parameters")
        self.launch, self.profile, self._trace = launch, profile, trace
        self._recorded = launch.blocks or []
        self._map = _AddressMap([b.start for b in self._recorded], [b.size for b in self._recorded])
        self._raw = [np.frombuffer(argument, np.uint8) for argument in launch.arguments]
        self._parts: dict[int, int] = {}  # by position among the recorded blocks
        self._segments: list[_Segment] = []
        self._leaves: dict[Type, list[Leaf]] = {}
        self.names = [name for name, _ in profile.parameters]  # of the parts
        self.blocks: dict[int, Block] = {}  # by part
        self.variables: dict[str, int] = {}  # their parts
        self.has_textures = False  # or surfaces
        self._discover(hints)
        types = {segment.type for segment in self._segments}
        if any(holds_class_number(type_, profile.records) for type_ in types):
            raise UnreadableError("its memory holds objects that have virtual functions")
        self.columns = list(self._columns())
        self._pointing = [c for c in self.columns if self._may_point(c.leaf)]

    @cached_property
    def pointers(self) -> list[Pointers]:
        """Those in each part, before the launch."""
        return self._pointers(self._raw, self._starts)

    @cached_property
    def before(self) -> State:
        return self._encode(self._raw, self.pointers)

    @cached_property
    def after(self) -> State:
        contents = [self._trace.content(b.after or 0, b.size) for b in self.blocks.values()]
        return self.state(contents, self._starts)

    def state(self, contents: Sequence[Bytes], starts: Sequence[int]) -> State:
        """The state in which the blocks have these contents, having been at these addresses."""
        count = len(self.launch.arguments)
        raw = [*self._raw[:count], *contents]
        return [*self.before[:count], *self._encode(raw, self._pointers(raw, starts))[count:]]

    def in_layout_of(self, other: "Snapshot", state: State) -> State:
        """One of this launch's states, cut to another's parts. What it lacks is left unchanged."""
        own = {s.pointer_name: s.part for s in self._segments if self._in_block(s)}
        fitted = list(state[: len(self.launch.arguments)])
        for part in other.blocks:
            usual = other.before[part]
            found = state[own[other.names[part]]] if other.names[part] in own else usual
            is_short = len(found) < len(usual)
            fitted.append(
                np.concatenate([found, usual[len(found) :]]) if is_short else found[: len(usual)]
            )
        return fitted

    @property
    def sizes(self) -> dict[str, int]:
        """Of the blocks, by name."""
        return {self.names[part]: block.size for part, block in self.blocks.items()}

    def smaller_than(self, other: "Snapshot") -> list[str]:
        """The names of such blocks."""
        sizes = other.sizes
        return [name for name, size in self.sizes.items() if size < sizes.get(name, 0)]

    def address_of(self, column: Column) -> int:
        """That of its block, or -1 for an argument."""
        block = self.blocks.get(column.part)
        return block.start if block else -1

    def describe_pointer(self, value: int) -> str:
        if not is_encoded(np.array([value], np.uint64))[0]:
            return "a pointer into no allocation" if value else "null"
        offset = (value & ((1 << _NAME_SHIFT) - 1)) - _SLACK
        named = (self.names[p] for p in self.blocks if self._codes[p] + offset == value)
        return f"byte {offset} of the memory of {next(named, 'something else')}"

    @property
    def has_stray_pointer(self) -> bool:
        """Whether an argument points to memory that was not recorded."""
        pointers = (c for c in self.columns if c.leaf.target and c.part not in self.blocks)
        values = (column.values(self.before) for column in pointers)
        return any(np.any((value != 0) & ~is_encoded(value)) for value in values)

    @property
    def may_hold_stray_address(self) -> bool:
        """Whether anything, before or after the launch, may lead to unrecorded memory."""
        for state in (self.before, self.after):
            pointers = (column.values(state) for column in self._pointing if column.leaf.target)
            if any(np.any((value != 0) & ~is_encoded(value)) for value in pointers):
                return True
            numbers = {column.part for column in self._pointing if not column.leaf.target}
            words = (_words(state[part]).view(np.uint64) for part in numbers)
            if any(np.any((each >= _ADDRESSES[0]) & (each < _ADDRESSES[1])) for each in words):
                return True
        return False

    @property
    def _starts(self) -> list[int]:
        return [block.start for block in self.blocks.values()]

    @cached_property
    def _codes(self) -> list[int]:
        """The form of a pointer to the start of each part."""
        ids = (zlib.crc32(name.encode()) % (1 << (_TAG_SHIFT - _NAME_SHIFT)) for name in self.names)
        return [(_TAG << _TAG_SHIFT | number << _NAME_SHIFT) + _SLACK for number in ids]

    def _in_block(self, segment: _Segment) -> bool:
        return segment.part in self.blocks

    def _leaves_of(self, type_: Type) -> list[Leaf]:
        if type_ not in self._leaves:
            is_sized = type_.size > 0
            self._leaves[type_] = list(leaves(type_, self.profile.records)) if is_sized else [RAW]
        return self._leaves[type_]

    def _may_point(self, leaf: Leaf) -> bool:
        return leaf.may_hold_address or (self.profile.reinterprets and leaf.dtype[1:] == "1")

    def _part(self, position: int, name: str) -> int:
        if position not in self._parts:
            block = self._recorded[position]
            self._parts[position] = len(self._raw)
            self.blocks[len(self._raw)] = block
            self._raw.append(self._trace.content(block.before, block.size))
            self.names.append(name)
        return self._parts[position]

    def _discover(self, hints: Mapping[str, Bytes]) -> None:
        """Follows pointers by their types, and then addresses that are kept as plain numbers."""
        parameters = enumerate(self.profile.parameters)
        pending = deque(_Segment(i, 0, type_, name, name, True) for i, (name, type_) in parameters)
        if len({source_name(name) for name, _ in self.profile.variables}) < len(
            self.profile.variables
        ):
            raise UnreadableError("it uses variables of two sources that have one name")
        for name, type_ in self.profile.variables:
            if (position := self._find_variable(name, hints.get(name))) is not None:
                self.variables[name] = self._part(position, f"&{name}")
                pending.append(_Segment(self.variables[name], 0, type_, name, name, True))
        seen: set[tuple[int, str]] = set()
        unscanned: deque[_Segment] = deque()
        while pending or unscanned:
            if not pending:
                pending += self._untyped_targets(unscanned.popleft())
                continue
            segment = pending.popleft()
            self._segments.append(segment)
            unscanned.append(segment)
            for target in self._targets(segment):
                if not self._in_block(segment) or (target.part, target.type.name) not in seen:
                    seen.add((target.part, target.type.name))
                    pending.append(target)

    def _find_variable(self, name: str, hint: Bytes | None) -> int | None:
        wanted, blocks = source_name(name).removeprefix("::"), self._recorded
        found = [i for i, block in enumerate(blocks) if source_name(block.variable) == wanted]
        if len(found) > 1:  # each source has its own
            contents = {i: lasting_content(self._trace, blocks, blocks[i]) for i in found}
            written = [i for i in found if blocks[i].after != blocks[i].before]
            like = contents[found[0]] if hint is None else hint
            alike = [i for i in found if np.array_equal(contents[i], like)]
            found = written or (alike if hint is not None or alike == found else [])
        return found[0] if found else None

    def _targets(self, segment: _Segment) -> Iterator[_Segment]:
        for column in self._segment_columns(segment, segment.offset, len(self._raw[segment.part])):
            if column.leaf.target is None:
                continue
            values = column.values(self._raw)
            found = self._map.find(np.ascontiguousarray(values))
            for first in np.sort(np.unique(found.parts, return_index=True)[1]):
                index = [int(i) for i in np.unravel_index(found.words[first], values.shape)]
                name = column.element(index)
                part = self._part(int(found.parts[first]), name)
                offset = int(found.offsets[first])
                yield _Segment(part, offset, column.leaf.target, name, segment.root, False)

    def _untyped_targets(self, segment: _Segment) -> Iterator[_Segment]:
        if any(map(self._may_point, self._leaves_of(segment.type))):
            found = self._map.find(_words(self._raw[segment.part]))
            for first in np.sort(np.unique(found.parts, return_index=True)[1]):
                if (position := int(found.parts[first])) not in self._parts:
                    yield self._untyped_target(segment, int(found.words[first]), position)

    def _untyped_target(self, segment: _Segment, word: int, position: int) -> _Segment:
        place = f"word {word} of {segment.name}"
        view = view_in(self._trace, self._recorded[position])
        if view is None:
            name = f"(the bytes that {place} points to)"
            return _Segment(self._part(position, name), 0, VOID, name, segment.root, False)
        self.has_textures = True
        type_, self._leaves[type_] = view_type(view)
        name = f"(the texture in {segment.name if len(self._raw[segment.part]) == 8 else place})"
        return _Segment(self._part(position, f"&{name}"), 0, type_, name, segment.root, True)

    def _columns(self) -> Iterator[Column]:
        by_part: dict[int, dict[int, _Segment]] = {}
        # Of two names for one place, the one with a type that may be written through is best.
        for segment in sorted(self._segments, key=lambda s: (not s.type.size, s.type.const)):
            by_part.setdefault(segment.part, {}).setdefault(segment.offset, segment)
        for part, segments in sorted(by_part.items()):
            size = len(self._raw[part])
            inside = sorted(offset for offset in segments if offset < size) or [min(segments)]
            bounds = [0, *(max(offset, 0) for offset in inside[1:]), size]
            for offset, start, end in zip(inside, bounds, bounds[1:], strict=False):
                yield from self._segment_columns(segments[offset], start, end)

    def _segment_columns(self, segment: _Segment, start: int, end: int) -> Iterator[Column]:
        """Whole elements between two offsets, and the bytes that are left on each side."""
        size = segment.type.size or 1
        start = max(start, 0)
        first = -((segment.offset - start) // size)
        begin = min(segment.offset + first * size, end)
        count = (end - begin) // size
        part, root, name = segment.part, segment.root, segment.name
        index = None if segment.is_single and count == 1 else first
        for leaf in self._leaves_of(segment.type) if count else ():
            yield Column(part, root, name, leaf, begin, count, size, index)
        for low, high in ((start, begin), (begin + count * size, end)):
            if low < high:
                yield Column(part, root, f"((char *){name})", RAW, low, high - low, 1, low - begin)

    def _pointers(self, raw: State, starts: Sequence[int]) -> list[Pointers]:
        addresses = _AddressMap(starts, [block.size for block in self.blocks.values()])
        ranges: dict[int, set[tuple[int, int]]] = {}
        for column in self._pointing:
            end = column.start + column.count * column.stride
            ranges.setdefault(column.part, set()).add((column.start // 8, end // 8))
        found = []
        for part, content in enumerate(raw):
            hits = addresses.find(_words(content if part in ranges else content[:0]))
            keep = np.zeros(len(hits.words), bool)
            for low, high in ranges.get(part, ()):
                keep |= (hits.words >= low) & (hits.words < high)
            parts = hits.parts[keep] + len(self.launch.arguments)
            found.append(Pointers(hits.words[keep], parts, hits.offsets[keep]))
        return found

    def _encode(self, raw: State, pointers: Sequence[Pointers]) -> State:
        return with_addresses(raw, pointers, self._codes)


def with_addresses(state: State, pointers: Sequence[Pointers], starts: Sequence[int]) -> State:
    """The state with its pointers set for parts that start at these addresses."""
    bases = np.array(starts, np.uint64)
    changed = list(state)
    for part, found in enumerate(pointers):
        if len(found.words):
            changed[part] = state[part].copy()
            _words(changed[part])[found.words] = bases[found.parts] + found.offsets.view(np.uint64)
    return changed


def is_encoded(pointers: Values) -> Values:
    return np.asarray(pointers >> np.uint64(_TAG_SHIFT) == _TAG)


def _words(content: Bytes) -> Values:
    return content[: len(content) // 8 * 8].view(np.uint64)
