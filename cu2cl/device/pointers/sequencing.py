"""Keeps C++17's order in assignments: the right side, then the left, and each only once.

Clang does that in C too, but only for numbers and pointers. It evaluates the target of a struct's
assignment first, like the first argument of an overloaded operator.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from cu2cl.device.places import addresses, holder, local_key, takes_address
from cu2cl.device.pointers.references import address_of, dereference
from cu2cl.tree import build
from cu2cl.tree.graphs import grouped, reachable
from cu2cl.tree.nodes import ACCESSES, Kind, Node, Storage, decays
from cu2cl.tree.program import Program
from cu2cl.tree.types import Type

_MEMORY = ""  # stands among the keys of local variables for all that a pointer may reach
_WRITES = (Kind.ASSIGN, Kind.INCREMENT)
_CONSTANTS = (Storage.FILE_CONSTANT, Storage.ENUMERATOR)


def sequence_assignments(program: Program, trees: Mapping[str, Node]) -> dict[str, Node]:
    writers = _writers(trees)
    return {key: _Sequencing(program, tree, writers).function() for key, tree in trees.items()}


def _writers(trees: Mapping[str, Node]) -> set[str]:
    """The functions that may change something other than their own variables."""
    found = {
        key
        for key, tree in trees.items()
        for node in tree.walk()
        if _is_effectful_builtin(node) or (node.kind in _WRITES and not local_key(node.only))
    }
    calls = (
        (n.key, key) for key, tree in trees.items() for n in tree.walk() if n.kind is Kind.CALL
    )
    return reachable(grouped(calls), found)


def _is_effectful_builtin(node: Node) -> bool:
    if node.kind is not Kind.INTRINSIC:
        return False
    return node.type.is_void or any(child.type.inner for child in node.children)


@dataclass
class _Effects:
    reads: set[str]
    writes: set[str]

    def disturbs(self, other: "_Effects") -> bool:
        return bool(self.writes & (other.reads | other.writes) or self.reads & other.writes)


class _Sequencing:
    def __init__(self, program: Program, tree: Node, writers: set[str]) -> None:
        self._program = program
        self._tree = tree
        self._writers = writers
        self._exposed = {local_key(node.only) for node in addresses(tree)}
        self._variables: list[Node] = []

    def function(self) -> Node:
        *parameters, body = self._tree.children
        body = body.rewrite(self._lower)
        if self._variables:
            body = build.with_first(body, *map(build.declaration, self._variables))
        return self._tree.with_children([*parameters, body])

    def _lower(self, node: Node) -> Node:
        if node.kind is Kind.ADDRESS and node.only.bare.kind in _WRITES:
            return self._address_of_result(node.only.bare)
        if node.kind is Kind.ADDRESS and node.only.bare.name == "sequenced":
            first, assignment = node.only.bare.children
            return build.comma(first, self._address_of_result(assignment))
        is_risky = node.kind is Kind.CALL or node.type.is_record
        if is_risky and build.is_right_first(node) and not self._is_written_as_call(node):
            return self._right_first(node)
        return node

    def _is_written_as_call(self, node: Node) -> bool:
        """`a.operator=(b)` has the order of any other call."""
        start, right = node.span or node.place, node.children[1].where
        if not (start and right and start.holds(right)):
            return False
        tokens = self._program.tokens(start._replace(end=right.start))
        return any(token.text == "operator" for token in tokens)

    def _right_first(self, node: Node) -> Node:
        left, right = node.children
        target = self._effects(left, is_read=node.kind is Kind.CALL)
        if not target.disturbs(self._effects(right)):
            return node
        held = self._variable("right", right.type)
        rest = node.with_children([left, build.use(held)])
        whole = build.comma(build.assign(build.use(held), right.at(None)), rest.at(None))
        return replace(whole, name="sequenced")

    def _address_of_result(self, write: Node) -> Node:
        """In C an assignment gives a value, and not its target."""
        if write.kind is Kind.ASSIGN and not write.type.is_record:
            ordered = write if write.name == build.FIRST_VALUE else self._right_first(write)
            if ordered is not write:
                return build.comma(ordered.only, self._address_of_result(ordered.children[1]))
        pointer = address_of(write.only.at(None)).at(None)
        held = self._variable("target", pointer.type)
        done = write.with_children([dereference(build.use(held)), *write.children[1:]])
        located = build.assign(build.use(held), pointer)
        return build.comma(build.comma(located, done.at(None)), build.use(held))

    def _variable(self, purpose: str, type_: Type) -> Node:
        name = f"cu2cl_{purpose}{len(self._variables) + 1}"
        self._variables.append(build.variable(f"@{name}", name, type_.unqualified))
        return self._variables[-1]

    def _cell(self, place: Node) -> str:
        key = local_key(place)
        return _MEMORY if key in self._exposed else key

    def _effects(self, root: Node, *, is_read: bool = True) -> _Effects:
        """Of computing a value, or else of only finding an object."""
        effects = _Effects(set(), set())
        found = {holder(node.only) for node in root.walk() if takes_address(node)}
        found -= {holder(n) for n in root.walk() if n.kind is Kind.INDEX and decays(n.only)}
        found |= set() if is_read else {holder(root)}
        for node in root.walk():
            is_object = node.kind is Kind.NAME or (node.kind in ACCESSES and holder(node) is node)
            if is_object and node not in found and node.storage not in _CONSTANTS:
                effects.reads.add(self._cell(node))
            if node.kind in _WRITES:
                effects.writes.add(self._cell(node.only))
            if node.kind is Kind.CALL or _is_effectful_builtin(node):
                effects.reads.add(_MEMORY)
                if node.kind is Kind.INTRINSIC or node.key in self._writers:
                    effects.writes.add(_MEMORY)
        return effects
