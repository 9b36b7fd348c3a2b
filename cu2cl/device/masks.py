"""The flags that say whether a thread takes part in a statement."""

from dataclasses import dataclass, replace

from cu2cl.rules.model import Pass
from cu2cl.tree.nodes import Kind, Node, Part, compose
from cu2cl.tree.types import VOID

ACTIVE = "cu2cl_active"
MASKED = "masked"  # the `op` of a warp operation whose first argument is a thread's mask


class UnstructuredError(Exception):
    """Control flows in a way that masks cannot follow. The message names the way."""


@dataclass(frozen=True)
class Masks:
    """Outermost first. A thread that has one set has all before it set too."""

    names: tuple[str, ...] = (ACTIVE,)
    breaks_to: int = 0  # the first that `break` clears
    continues_to: int = 0

    @property
    def current(self) -> str:
        return self.names[-1]

    def inside(self, name: str) -> "Masks":
        return replace(self, names=(*self.names, name))

    def inside_switch(self, name: str) -> "Masks":
        return replace(self.inside(name), breaks_to=len(self.names))

    def inside_loop(self, name: str) -> "Masks":
        return replace(self.inside_switch(name), continues_to=len(self.names) + 1)

    def cleared_by(self, exit_: Node) -> tuple[str, ...]:
        first = {"break": self.breaks_to, "continue": self.continues_to}.get(exit_.op, 0)
        return self.names[first:]


def statement_text(*parts: Part) -> Node:
    return compose(Kind.TEXT, VOID, *parts, rule=Pass.CONVERGENCE)
