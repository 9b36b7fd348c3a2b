"""The flags that say whether a thread takes part in a statement."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from cu2cl.text.passes import Pass
from cu2cl.tree.nodes import Kind, Node, Part, compose
from cu2cl.tree.types import VOID

ACTIVE = "cu2cl_active"
MASKED = "masked"  # the `op` of a warp operation whose first argument is a thread's mask
_OWN_JUMPS = {Kind.LOOP: {"break", "continue"}, Kind.SWITCH: {"break"}}


class UnstructuredError(Exception):
    """Control flows in a way that masks cannot follow. The message names the way."""


@dataclass(frozen=True)
class Masks:
    """Outermost first. A thread that has one set has all before it set too."""

    names: tuple[str, ...] = (ACTIVE,)
    breaks_to: int = 0  # the first that `break` clears
    continues_to: int = 0
    labels: tuple[tuple[str, int], ...] = ()  # with the first that a goto to each clears

    @property
    def current(self) -> str:
        return self.names[-1]

    def inside(self, name: str) -> "Masks":
        return replace(self, names=(*self.names, name))

    def inside_switch(self, name: str) -> "Masks":
        return replace(self.inside(name), breaks_to=len(self.names))

    def inside_loop(self, name: str) -> "Masks":
        return replace(self.inside_switch(name), continues_to=len(self.names) + 1)

    def with_labels(self, labels: Iterable[str]) -> "Masks":
        added = ((label, len(self.names) - 1) for label in labels)
        return replace(self, labels=(*self.labels, *added))

    def cleared_by(self, exit_: Node) -> tuple[str, ...]:
        if exit_.op == "goto":
            if exit_.name not in dict(self.labels):
                raise UnstructuredError("a goto that leads into a block")
            return self.names[dict(self.labels)[exit_.name] :]
        first = {"break": self.breaks_to, "continue": self.continues_to}.get(exit_.op, 0)
        return self.names[first:]


def exits(statement: Node) -> Iterator[Node]:
    """The jumps and returns that leave a statement."""
    labels = {node.name for node in statement.walk() if node.op == "label"}
    pending: list[tuple[Node, frozenset[str]]] = [(statement, frozenset())]
    while pending:
        node, own = pending.pop()
        leaves = node.name not in labels if node.op == "goto" else node.op not in own
        if node.kind is Kind.RETURN or (node.kind is Kind.JUMP and leaves):
            yield node
        inner = own.union(_OWN_JUMPS[node.kind]) if node.kind in _OWN_JUMPS else own
        pending += [(child, inner) for child in node.children]


def statement_text(*parts: Part) -> Node:
    return compose(Kind.TEXT, VOID, *parts, rule=Pass.CONVERGENCE)
