"""Finds out whether the address of an object may be stored where it outlives its function."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from cu2cl.device.places import holder, local_key, takes_address
from cu2cl.tree.nodes import ACCESSES, Kind, Node
from cu2cl.tree.program import Record, records_in
from cu2cl.tree.types import Type


class Link(IntEnum):
    """How a value leads to the object."""

    NONE = 0
    INTO = 1  # it is, or it contains, a pointer into the object
    FURTHER = 2  # so may be what it points to


class Outcome(NamedTuple):
    is_stored: bool
    result: Link


class Escapes:
    def __init__(self, trees: Mapping[str, Node], records: Mapping[str, Record]) -> None:
        self._trees = trees
        self._records = records
        self._outcomes: dict[tuple[str, tuple[Link, ...]], Outcome] = {}

    def is_stored(self, tree: Node, variable: str) -> bool:
        return _Trace(self, tree, {}, variable).run().is_stored

    def of_call(self, key: str, links: tuple[Link, ...]) -> Outcome:
        if (key, links) not in self._outcomes:
            self._outcomes[key, links] = Outcome(is_stored=True, result=Link.FURTHER)  # recursion
            if tree := self._trees.get(key):
                given = {p.key: link for p, link in zip(tree.children[:-1], links, strict=False)}
                self._outcomes[key, links] = _Trace(self, tree, given, None).run()
        return self._outcomes[key, links]

    def holds_pointers(self, type_: Type) -> bool:
        fields = (f.type for record in records_in(type_, self._records) for f in record.fields)
        return any(each.pointers() for each in (type_, *fields))


class _Trace:
    """Follows the address through one function, in any order of its statements."""

    def __init__(
        self, escapes: Escapes, tree: Node, links: dict[str, Link], source: str | None
    ) -> None:
        self._escapes = escapes
        self._tree = tree
        self._links = links
        self._source = source
        self._is_stored = False
        self._result = Link.NONE

    def run(self) -> Outcome:
        before = None
        while before != self._links and not self._is_stored:
            before = dict(self._links)
            self._visit(self._tree)
        return Outcome(self._is_stored, self._result)

    def _visit(self, node: Node) -> Link:
        inner = tuple(map(self._visit, node.children))
        link = self._link(node, inner)
        return link if link and self._escapes.holds_pointers(node.type) else Link.NONE

    def _link(self, node: Node, inner: tuple[Link, ...]) -> Link:
        most = max(inner, default=Link.NONE)
        if takes_address(node):
            return self._address(node.only)
        match node.kind:
            case Kind.NAME:
                return self._links.get(node.key, Link.NONE)
            case Kind.VARIABLE:
                self._store(node.key, most, node.type)
            case Kind.ASSIGN:
                self._store(local_key(node.only), inner[1], node.type)
            case Kind.RETURN:
                self._result = max(self._result, most)
            case Kind.CALL if most:
                outcome = self._escapes.of_call(node.key, inner)
                self._is_stored |= outcome.is_stored
                return outcome.result
            case Kind.INTRINSIC:
                self._is_stored |= most is Link.FURTHER
            case Kind.CAST if node.only.type.is_pointer and not node.type.inner:
                self._is_stored |= bool(most) and node.type.size > 1
            case Kind.TEMPORARY:
                return Link.FURTHER if most else Link.NONE
            case Kind.STATEMENTS:
                return Link.FURTHER
            case Kind.MEMBER | Kind.INDEX | Kind.DEREFERENCE:
                return Link.NONE if node.op != "." and most is Link.INTO else most
        return most

    def _address(self, place: Node) -> Link:
        whole = holder(place)
        if whole.kind is Kind.NAME:
            further = Link.FURTHER if self._links.get(whole.key) else Link.NONE
            return Link.INTO if whole.key == self._source else further
        if whole.kind in ACCESSES:
            return max(map(self._visit, whole.children))
        return Link.FURTHER if self._visit(whole) else Link.NONE

    def _store(self, key: str, link: Link, type_: Type) -> None:
        if not link or not self._escapes.holds_pointers(type_):
            return
        if key and key != self._source:
            self._links[key] = max(link, self._links.get(key, Link.NONE))
        else:
            self._is_stored = True
