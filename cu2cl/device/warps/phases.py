"""Finds the loops in which threads fill a buffer between them, to read it with no barrier.

That is a race, which a GPU hides as long as the readers are in the writers' warp or behind it.
A CPU runs a thread to its end before it starts the next.
"""

from collections.abc import Mapping
from typing import NamedTuple

from cu2cl import limits
from cu2cl.device.context import Context
from cu2cl.device.places import changed_locals, holder, spaces_of
from cu2cl.device.warps.sums import Sum, Sums
from cu2cl.rules.model import Effect
from cu2cl.tree.nodes import ACCESSES, Kind, Node
from cu2cl.tree.types import Space


class _Filled(NamedTuple):
    loop: Node
    buffer: Sum
    offset: Sum


def find_filling_loops(context: Context, constants: Mapping[str, Node]) -> set[Node]:
    found: set[Node] = set()
    for kernel in context.instances.values():
        if kernel.function.is_kernel and any(map(_writes_in_loop, context.reachable_nodes(kernel))):
            walk = _Walk(context, constants)
            walk.visit(kernel.tree, Sums(context, kernel.tree, constants))
            found |= walk.found
    return found


def _writes_in_loop(node: Node) -> bool:
    return node.kind is Kind.LOOP and any(map(_writes, node.children[-1].walk()))


def _writes(node: Node) -> bool:
    return node.kind is Kind.ASSIGN and _is_global(node.only.bare)


def _is_global(place: Node) -> bool:
    return place.kind in ACCESSES and not place.type.is_array and Space.GLOBAL in spaces_of(place)


class _Walk:
    def __init__(self, context: Context, constants: Mapping[str, Node]) -> None:
        self._context = context
        self._constants = constants
        self._filled: list[_Filled] = []  # since the last barrier
        self._visits = 0
        self.found: set[Node] = set()

    def visit(self, node: Node, sums: Sums) -> None:
        self._visits += 1
        if node.kind is Kind.IF:
            return self._branches(node, sums)
        is_overwritten = node.kind is Kind.ASSIGN and node.op == "=" and _writes(node)
        is_unread = is_overwritten or node.kind in (Kind.ADDRESS, Kind.SIZEOF)
        for child in node.children[is_unread:]:
            self.visit(child, sums)
        if node.kind is Kind.LOOP:
            self._loop(node, sums)
        elif node.kind is Kind.CALL and self._visits < limits.MOST_LOCKSTEP_STEPS:
            tree = self._context.instances[node.key].tree
            arguments = [sums.value(argument) for argument in node.children]
            self.visit(tree, Sums(self._context, tree, self._constants, arguments))
        elif Effect.BARRIER in self._context.effects(node):
            self._filled = []
        elif self._filled and _is_global(node):
            buffer, index = _parts(node, sums)
            others = (
                f for f in self._filled if f.buffer == buffer and _is_anothers(index, f.offset)
            )
            self.found.update(each.loop for each in others)
        return None

    def _branches(self, node: Node, sums: Sums) -> None:
        self.visit(node.only, sums)
        before, after = self._filled, []
        for arm in node.children[1:]:
            self._filled = before
            self.visit(arm, sums)
            after += self._filled
        self._filled = list(dict.fromkeys(after))

    def _loop(self, loop: Node, sums: Sums) -> None:
        """One whose counter starts at the thread's number shares its rounds among the threads."""
        condition = loop.children[1].bare
        if condition.op not in ("<", "<=") or not _writes_in_loop(loop):
            return
        counter, nodes = sums.value(condition.only), list(loop.walk())
        is_shared_out = counter.per_thread and not counter.part(lambda term: term.is_loaded)
        if not is_shared_out or _changes(counter).isdisjoint(changed_locals(loop)):
            return
        if any(n.kind is Kind.CALL or Effect.BARRIER in self._context.effects(n) for n in nodes):
            return
        written = (_parts(node.only.bare, sums) for node in nodes if _writes(node))
        own = [_Filled(loop, *each) for each in written if _changes(each[1]) == _changes(counter)]
        self._filled = [*self._filled, *own]


def _parts(place: Node, sums: Sums) -> tuple[Sum, Sum]:
    """Where an object's buffer starts, and how far into that it lies."""
    address = sums.address(place)
    pointer = sums.value(holder(place).only)
    start = address.part(lambda term: term.is_base and not term.text.startswith("."))
    buffer = Sum(0, frozenset((start or pointer.part(lambda term: term.is_loaded)).items()))
    return buffer, address - buffer


def _changes(index: Sum) -> frozenset[str]:
    return frozenset().union(*(term.changes for term, _ in index.terms))


def _members(offset: Sum) -> set[str]:
    return {term.text for term, _ in offset.terms if term.text.startswith(".")}


def _is_anothers(read: Sum, written: Sum) -> bool:
    """All threads read the same, or each walks over many elements for one that it wrote."""
    ours, theirs = _members(read), _members(written)
    if ours - theirs and theirs - ours:
        return False
    own = read.part(lambda term: term.per_thread)
    return not read.per_thread or any(term.changes > _changes(written) for term in own)
