"""Merges a unit's two preprocessed texts: the host's, and the one with __CUDA_ARCH__ defined.

One compile then serves both sides. A function that only one side runs keeps that side's body. One
that both run gets both, and chooses when it is called. A declaration that only one side has is
kept. Two that conflict fail the build, unless they are of a variable that the host never uses.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from cu2cl.harness.reference.adapt_source import (
    Edit,
    Source,
    declarator,
    function_body,
    function_parameters,
    opens_namespace,
)


@dataclass(frozen=True)
class _Item:
    """A declaration, by token indexes."""

    source: Source
    start: int
    end: int
    body: int | None = None  # the `{` of a function, class or namespace
    is_function: bool = False

    @property
    def head(self) -> str:
        return self.source.spelling(self.start, self.end if self.body is None else self.body)

    @property
    def key(self) -> str:
        """What both sides' versions have in common. A variable's memory space is part of that."""
        return _plain(self.head) if "(" in self.head else self.head

    @property
    def spelling(self) -> str:
        return self.source.spelling(self.start, self.end)

    @property
    def is_device_only(self) -> bool:
        words = self.head.split()
        return "__global__" in words or ("__device__" in words and "__host__" not in words)

    @property
    def variable(self) -> str | None:
        """The name that it gives a value to, if it does."""
        equals = self.source.find(self.start, ("=", "(", "{"), self.end)
        found = declarator(self.source, self.start, equals)
        is_variable = self.source.at(equals) == "=" and found.is_named
        return self.source.at(found.name) if is_variable else None

    def text(self, start: int) -> str:
        """From a token to the end, as it stands, with its position."""
        first, last = self.source.tokens[start], self.source.tokens[self.end - 1]
        return self.source.line_marker(first.start) + self.source.text[first.start : last.end]

    def replaced(self, start: int, text: str) -> Edit:
        first, last = self.source.tokens[start], self.source.tokens[self.end - 1]
        return first.start, last.end, text + self.source.line_marker(last.end)

    def members(self) -> list["_Item"]:
        assert self.body is not None
        return list(_items(self.source, self.body + 1, self.source.other_end(self.body)))


def merge_sides(host: Source, device: Source) -> str:
    ours, theirs = (list(_items(side, 0, len(side.tokens))) for side in (host, device))
    return host.edited(list(_merged(host, ours, theirs, len(host.text))))


def _merged(host: Source, ours: list[_Item], theirs: list[_Item], end: int) -> Iterator[Edit]:
    heads = [[item.key for item in side] for side in (ours, theirs)]
    for kind, a, b, c, d in SequenceMatcher(None, heads[0], heads[1], autojunk=False).get_opcodes():
        if kind == "equal":
            for one, other in zip(ours[a:b], theirs[c:d], strict=True):
                if _plain(one.spelling) != _plain(other.spelling):
                    yield from _merged_item(one, other)
            continue
        yield from (item.replaced(item.start, "") for item in ours[a:b] if item.is_device_only)
        added = theirs[c:d]
        names = {item.variable for item in added}
        for item in ours[a:b]:
            if item.variable and item.variable in names and not item.is_device_only:
                if _host_uses(_items(host, 0, len(host.tokens)), item.variable) > 1:
                    raise host.refusal(item.start, f"{item.variable} depends on __CUDA_ARCH__")
                yield item.replaced(item.start, "")
        at = host.tokens[ours[a].start].start if a < len(ours) else end
        if added:
            yield at, at, "".join(item.text(item.start) for item in added) + host.line_marker(at)


def _host_uses(items: Iterable[_Item], name: str) -> int:
    """How often a name stands outside the functions that only the device runs."""
    count = 0
    for item in items:
        if item.is_device_only and item.is_function:
            continue
        has_members = item.body is not None and not item.is_function
        count += (item.head if has_members else item.spelling).split().count(name)
        count += _host_uses(item.members(), name) if has_members else 0
    return count


def _plain(spelling: str) -> str:
    """Leaves out the qualifiers that a macro often gives to one side only."""
    ignored = ("__host__", "__device__", "inline")
    return " ".join(word for word in spelling.split() if word not in ignored)


def _merged_item(ours: _Item, theirs: _Item) -> Iterator[Edit]:
    host, words = ours.source, ours.head.split()
    if ours.body is None or theirs.body is None:
        raise host.refusal(ours.start, "a declaration depends on __CUDA_ARCH__")
    if not ours.is_function:
        close = host.other_end(ours.body)
        if host.spelling(close, ours.end) != theirs.source.spelling(
            theirs.source.other_end(theirs.body), theirs.end
        ):
            raise host.refusal(ours.start, "a declaration depends on __CUDA_ARCH__")
        yield from _merged(host, ours.members(), theirs.members(), host.tokens[close].start)
    elif ours.is_device_only:
        yield ours.replaced(ours.body, theirs.text(theirs.body))
    elif "constexpr" in words:
        raise host.refusal(ours.start, "a constexpr function depends on __CUDA_ARCH__")
    elif "__device__" in theirs.head.split():
        bodies = f"{theirs.text(theirs.body)} else {ours.text(ours.body)}"
        yield ours.replaced(ours.body, f"{{ if (::cu2cl_ref::onDevice) {bodies}}}")
    elif "__device__" in theirs.spelling.split():
        raise host.refusal(ours.start, "a function with a device lambda depends on __CUDA_ARCH__")


def _items(source: Source, start: int, end: int) -> Iterator[_Item]:
    while start < end:
        item = _item_at(source, start, end)
        yield item
        start = item.end


def _item_at(source: Source, start: int, end: int) -> _Item:
    if source.at(start) in ("public", "protected", "private"):
        return _Item(source, start, start + 2)
    parameters = function_parameters(source, start)
    body = None if parameters is None else function_body(source, parameters)
    if body is not None:
        return _Item(source, start, source.other_end(body) + 1, body, is_function=True)
    brace = source.find(start, ("{", ";", "="), end)
    if source.at(brace) == "{" and opens_namespace(source, brace):
        return _Item(source, start, source.other_end(brace) + 1, brace)
    words = {source.at(index) for index in source.outermost(start, brace)}
    is_class = source.at(brace) == "{" and words & {"struct", "class"} and "enum" not in words
    past = min(source.find(start, (";",), end) + 1, end)
    return _Item(source, start, past, brace if is_class else None)
