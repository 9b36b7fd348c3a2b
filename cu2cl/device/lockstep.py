"""Warns of code that works only because a warp's threads take each step together.

Whether a thread reads what a neighbour wrote cannot be decided in general, so this looks for the
shapes that such code takes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from cu2cl.device.context import Context, Instance
from cu2cl.device.uniformity import Summaries
from cu2cl.diagnostics import Code
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.types import LOCAL


@dataclass(frozen=True)
class _Access:
    node: Node
    text: str
    is_write: bool
    statement: Node | None  # the assignment that it is part of


def warn_of_lockstep(summaries: Summaries, instance: Instance) -> None:
    context = summaries.context
    events = list(_events(summaries, instance.tree, None))
    never_waits = instance.function.is_kernel and instance.key not in summaries.with_barriers
    addresses = _Addresses(summaries, instance.tree)
    writes: list[_Access] = []
    is_fenced = False
    for event in events:
        if isinstance(event, str):
            is_fenced = event == "fence"
            writes = writes if is_fenced else []
        elif event.is_write:
            writes.append(event)
        elif write := next((w for w in writes if w.text != event.text), None):
            is_marked = is_fenced or (write.node.type.volatile and event.node.type.volatile)
            is_foreign = never_waits and addresses.terms(write.node) != addresses.terms(event.node)
            if is_marked or is_foreign or _folds_again(write, event):
                message = "shared memory is written and then read with no barrier between"
                context.warn(Code.WARP_SYNCHRONOUS, message, write.node.where)
                return


def _folds_again(write: _Access, read: _Access) -> bool:
    """Whether the two are steps of a reduction: `s[t] += s[t + 2]; s[t] += s[t + 1];`."""
    if read.statement is None or write.statement is None or read.statement is write.statement:
        return False
    target = _names(read.statement.only)
    steps = (write.statement.op, read.statement.op)
    return "=" not in steps and target == _names(write.node) == _names(read.node)


class _Addresses:
    """Reduces an address to the terms of it that depend on the thread."""

    def __init__(self, summaries: Summaries, function: Node) -> None:
        self._summaries = summaries
        self._values: dict[str, list[Node]] = {}
        for node in function.walk():
            if node.kind is Kind.VARIABLE and node.children:
                self._values.setdefault(node.key, []).append(node.only)
            elif node.kind is Kind.ASSIGN and node.only.kind is Kind.NAME:
                self._values.setdefault(node.only.key, []).append(node.children[1])
        self._known: dict[str, frozenset[str]] = {}

    def terms(self, node: Node) -> frozenset[str]:
        if node.kind is Kind.NAME:
            if node.key not in self._known:
                self._known[node.key] = frozenset()  # as its own value may mention it
                values = map(self.terms, self._values.get(node.key, ()))
                self._known[node.key] = frozenset().union(*values)
            return self._known[node.key]
        parts = [self.terms(child) for child in node.children]
        if node.kind is Kind.BUILTIN and self._summaries.is_source(node):
            return frozenset({node.name})
        if node.kind is Kind.BINARY and node.op != "+":
            left, right = (frozenset(f"{node.op}{term}" for term in part) for part in parts)
            return (parts[0] if node.op == "-" else left) | right
        return frozenset().union(*parts)


def _names(node: Node) -> list[str]:
    return [part.name for part in node.walk() if part.kind in (Kind.NAME, Kind.BUILTIN)] or [""]


def _events(summaries: Summaries, node: Node, statement: Node | None) -> Iterator[_Access | str]:
    """Accesses to shared memory, fences and barriers, in the order of execution."""
    context = summaries.context
    if node.kind is Kind.ASSIGN and _is_shared_element(node.only.bare):
        yield from _events(summaries, node.children[1], node)
        yield _Access(node.only.bare, _text(context, node.only.bare), True, node)
        return
    for child in node.children * (2 if node.kind is Kind.LOOP else 1):
        yield from _events(summaries, child, statement)
    if summaries.is_barrier(node):
        yield "barrier"
    elif node.kind is Kind.INTRINSIC and node.name == "__threadfence_block":
        yield "fence"
    elif _is_shared_element(node):
        yield _Access(node, _text(context, node), False, statement)


def _is_shared_element(node: Node) -> bool:
    is_element = node.kind in (Kind.INDEX, Kind.DEREFERENCE) and not node.type.is_array
    return is_element and any(child.type.spaces == LOCAL for child in node.children)


def _text(context: Context, node: Node) -> str:
    return "".join(context.program.text(node.where).split()) if node.where else ""
