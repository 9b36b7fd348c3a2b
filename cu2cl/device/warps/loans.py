"""Finds the pointers to private variables that a function only uses, as it does most references."""

from cu2cl.device.context import Context
from cu2cl.device.places import holder, takes_address
from cu2cl.tree.nodes import ACCESSES, Kind, Node
from cu2cl.tree.types import Space


def owner(place: Node) -> Node:
    """The variable that holds an object, or the pointer through which it is reached."""
    whole = holder(place)
    return whole.only.bare if whole.kind in ACCESSES else whole


class Loans:
    def __init__(self, context: Context) -> None:
        # By instance, the positions of the parameters that go nowhere but to others like them.
        self.positions: dict[str, set[int]] = {}
        for key, instance in context.instances.items():
            self.positions[key] = self._borrowed(instance.tree)

    def lent(self, tree: Node) -> set[Node]:
        """The arguments that go to such parameters."""
        calls = (node for node in tree.walk() if node.kind is Kind.CALL)
        return {call.children[i] for call in calls for i in self.positions.get(call.key, ())}

    def _borrowed(self, function: Node) -> set[int]:
        private = {
            parameter.key: position
            for position, parameter in enumerate(function.children[:-1])
            if parameter.type.is_pointer and set(parameter.type.spaces) == {Space.PRIVATE}
        }
        nodes = list(function.walk()) if private else []
        lent = self.lent(function) if private else set()
        used = lent | {n.only.bare for n in nodes if n.kind in (Kind.DEREFERENCE, Kind.MEMBER)}
        kept = {node.key for node in nodes if node.kind is Kind.NAME and node not in used}
        kept |= {owner(node.only).key for node in nodes if takes_address(node) and node not in lent}
        return {position for key, position in private.items() if key not in kept}
