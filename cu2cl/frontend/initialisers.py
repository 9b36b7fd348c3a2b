"""Restores what libclang hides in a braced list: which element or field each value is for."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, repeat

from cu2cl.text.source import Span
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Record
from cu2cl.tree.types import Type


def structure_list(node: Node, records: Mapping[str, Record]) -> Node:
    """Gives a list one child per element, each of the element's type.

    Values whose braces were left out are grouped in a list with the `op` "elided".
    """
    values = deque(node.children)
    is_copy = len(values) == 1 and node.type.is_record and values[0].type.key == node.type.key
    if is_copy and values[0].kind is not Kind.LIST:
        return values[0].at(node.place)
    if node.type.is_array and len(values) == 1 and _fills(values[0], node.type):
        return node
    children = _take(values, node.type, records)
    if values:
        raise UntranslatableError("this initialiser list is not supported", node.span)
    return replace(node, children=children)


def _targets(type_: Type, records: Mapping[str, Record]) -> Iterator[Type]:
    if type_.is_array:
        return islice(repeat(type_.element), type_.count)
    if type_.is_record:
        record = records[type_.key]
        return (field.type for field in record.fields[: 1 if record.is_union else None])
    return iter([type_])


def _take(values: deque[Node], type_: Type, records: Mapping[str, Record]) -> tuple[Node, ...]:
    taken = []
    if values and values[0].kind is Kind.DESIGNATED:
        fields = {field.name: field.type for field in records[type_.key].fields}
        while values and values[0].kind is Kind.DESIGNATED and values[0].name in fields:
            value = values.popleft()
            target = fields[value.name]
            taken.append(replace(value, type=target, children=(_converted(value.only, target),)))
        return tuple(taken)
    for target in _targets(type_, records):
        if not values or values[0].kind is Kind.DESIGNATED:
            break
        if _fills(values[0], target) or not (target.is_array or target.is_record):
            taken.append(_converted(values.popleft(), target))
        elif inner := _take(values, target, records):
            first, last = inner[0].place, inner[-1].place
            span = Span(first.file, first.start, last.end) if first and last else None
            taken.append(Node(Kind.LIST, target, inner, span, span, op="elided"))
    return tuple(taken)


def _fills(value: Node, target: Type) -> bool:
    """Whether one value initialises the whole of an array or a record."""
    if value.kind is Kind.STRING:
        return target.is_array and target.element.size == 1 and not target.element.is_record
    if value.kind is Kind.LIST and not value.op:
        return _same_shape(value.type, target)
    return value.type.is_record and value.type.key == target.key


def _same_shape(first: Type, second: Type) -> bool:
    if first.is_array and second.is_array:
        return _same_shape(first.element, second.element)
    return first.unqualified == second.unqualified


def _converted(value: Node, target: Type) -> Node:
    if target.is_array or value.type.unqualified == target.unqualified:
        return value
    return Node(Kind.CONVERT, target.unqualified, (value,), value.place, value.place)
