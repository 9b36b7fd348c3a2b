"""Finds whether PTX's carry flag passes from one function to another, and so is a parameter."""

from cu2cl.device.context import Context
from cu2cl.rules.model import Effect
from cu2cl.tree.nodes import Kind, Node

CARRIES = frozenset({Effect.READS_CARRY, Effect.SETS_CARRY})
_MAY_SKIP = (Kind.IF, Kind.LOOP, Kind.SWITCH, Kind.CONDITIONAL)


def passes_carry(context: Context) -> bool:
    """Whether some instruction may read a carry that its own function did not set."""
    users: set[str] = set()
    for key, instance in context.instances.items():
        nodes = instance.tree.walk()
        if any(
            n.key in users if n.kind is Kind.CALL else context.effects(n) & CARRIES for n in nodes
        ):
            users.add(key)
    flow = _Flow(context, users)
    for key in users:
        flow.visit(context.instances[key].tree, is_set=False)
    return flow.reads_anothers


class _Flow:
    def __init__(self, context: Context, users: set[str]) -> None:
        self._context = context
        self._users = users
        self.reads_anothers = False

    def visit(self, node: Node, *, is_set: bool) -> bool:
        """Whether, after a node, the carry is surely one that this function set."""
        if node.kind in _MAY_SKIP or node.op in ("&&", "||"):
            is_set &= not any(map(self._calls_user, node.walk()))
            for child in node.children:
                self.visit(child, is_set=is_set)
            return is_set
        is_set &= node.kind is not Kind.LABEL
        for child in node.children:
            is_set = self.visit(child, is_set=is_set)
        effects = self._context.effects(node)
        self.reads_anothers |= Effect.READS_CARRY in effects and not is_set
        return Effect.SETS_CARRY in effects or (is_set and not self._calls_user(node))

    def _calls_user(self, node: Node) -> bool:
        return node.kind is Kind.CALL and node.key in self._users
