"""Decides which text goes where: C wants everything declared before it is used."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cu2cl.device.context import Context, Instance
from cu2cl.device.lowering import Lowered
from cu2cl.tree.nodes import Kind
from cu2cl.tree.program import Item
from cu2cl.tree.types import Type


@dataclass(frozen=True)
class Piece:
    """Text that stands where an item stood, and what is to blame if it does not compile."""

    text: str
    owner: Instance | Item | None = None  # None for text that is never compiled


def place_instances(context: Context, lowered: Mapping[str, Lowered]) -> dict[Item, list[Piece]]:
    """An instance replaces its function, unless it needs a type or a callee from further down."""
    items = context.program.items
    defined_at = {
        node.key: item.order
        for item in items
        if item.head and not item.key
        for node in item.head.walk()
        if node.kind is Kind.RECORD and node.op != "forward"
    }

    def after(types: Iterable[Type]) -> int:
        return max((defined_at.get(type_.base.key, 0) for type_ in types), default=0)

    prototypes: dict[Item, list[Piece]] = {}
    definitions: dict[Item, list[Piece]] = {}
    declared_at: dict[str, int] = {}
    for key, text in lowered.items():
        instance = context.instances[key]
        hidden = [variable.type for variable in text.variables]
        head = after([instance.tree.type, *(p.type for p in instance.tree.children[:-1]), *hidden])
        body = after(node.type for node in instance.tree.walk())
        callees = (declared_at[callee] for callee in instance.callees())
        home = max(instance.function.item.order, head, body, *callees)
        definitions.setdefault(items[home], []).append(Piece(text.definition, instance))
        usable = {item: line for item, line in text.prototypes.items() if item.order >= head}
        for item, line in usable.items():
            prototypes.setdefault(item, []).append(Piece(line, instance))
        declared_at[key] = min([home, *(item.order for item in usable)])
    return {
        i: prototypes.get(i, []) + definitions.get(i, []) for i in {**prototypes, **definitions}
    }
