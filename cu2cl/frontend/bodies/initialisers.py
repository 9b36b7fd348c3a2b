"""Restores what libclang hides in a braced list: what each value is for, and how it converts."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, repeat

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.bodies.function_pointers import converted_lambda
from cu2cl.frontend.classes import bases, halves, objects
from cu2cl.frontend.classes.invocation import invoke
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.reading import Reading
from cu2cl.text.source import Span
from cu2cl.tree import build
from cu2cl.tree.halves import half_format
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Field
from cu2cl.tree.types import Category, Type

K = CursorKind
_NUMBERS = (Category.BOOL, Category.INTEGER, Category.FLOAT)
_MOST_FILLED = 256


def structure_list(reading: Reading, node: Node) -> Node:
    """Gives a list one child per element, each of the element's type.

    Values whose braces were left out are grouped in a list with the `op` "elided".
    """
    if node.type.is_void:  # it stands for a constructor's call, which its parent will find
        return node
    values = deque(node.children)
    is_copy = len(values) == 1 and node.type.is_record and values[0].type.key == node.type.key
    if is_copy and values[0].kind is not Kind.LIST:
        return _converted(reading, values[0], node.type).at(node.place)
    if node.type.is_array and len(values) == 1 and _fills(reading, values[0], node.type):
        return node
    is_polymorphic = node.type.is_record and reading.types.records[node.type.key].is_polymorphic
    if is_polymorphic or _constructors(reading, node.type):
        return _constructed(reading, list(values), node.type, node).at(node.place)
    children = _take(reading, values, node.type)
    if values:
        raise UntranslatableError("this initialiser list is not supported", node.span)
    return _completed(reading, replace(node, children=children))


def _slots(reading: Reading, type_: Type) -> Iterator[Field]:
    if type_.is_array:
        return islice(repeat(Field("", type_.element, 0)), type_.count)
    if not type_.is_record:
        return iter([Field("", type_, 0)])
    record = reading.types.records[type_.key]
    own = [field for field in record.fields if field not in record.bases]
    return iter([*record.bases, *own][: 1 if record.is_union else None])


def _take(reading: Reading, values: deque[Node], type_: Type) -> tuple[Node, ...]:
    taken = []
    if values and values[0].kind is Kind.DESIGNATED:
        fields = {field.name: field for field in reading.types.records[type_.key].fields}
        while values and values[0].kind is Kind.DESIGNATED and values[0].name in fields:
            value = values.popleft()
            field = fields[value.name]
            taken.append(
                replace(value, type=field.type, children=(_for(reading, value.only, field),))
            )
        return tuple(taken)
    for slot in _slots(reading, type_):
        target = slot.type
        if not values or values[0].kind is Kind.DESIGNATED:
            break
        if not (target.is_array or target.is_record) or _fills(reading, values[0], target):
            taken.append(_for(reading, values.popleft(), slot))
        elif inner := _take(reading, values, target):
            first, last = inner[0].place, inner[-1].place
            span = Span(first.file, first.start, last.end) if first and last else None
            group = Node(Kind.LIST, target, inner, span, span, op="elided")
            taken.append(_completed(reading, group))
    return tuple(taken)


def _completed(reading: Reading, node: Node) -> Node:
    """Adds what is left out but is not zero, and drops the values of empty bases."""
    type_ = node.type
    record = reading.types.records[type_.key] if type_.is_record else None
    is_plain = not objects.needs(reading, type_, lambda r: r.needs_construction or bool(r.bases))
    if is_plain or (record and record.is_union and node.children):
        return node
    if type_.is_array and not node.children:
        value = objects.default_value(reading, type_, zeroes=True)
        return (value or node).at(node.place)
    if (type_.count or 0) > max(len(node.children), _MOST_FILLED):
        raise UntranslatableError("this list leaves too many objects to construct", node.span)
    named = {child.name: child.only for child in node.children if child.kind is Kind.DESIGNATED}
    values = []
    for index, slot in enumerate(_slots(reading, type_)):
        value = named.get(slot.name) if named else next(iter(node.children[index:]), None)
        if value is None and record:
            outer, reading.frame.this = reading.frame.this, None
            with reading.textless():
                value = objects.field_default(reading, type_, slot, zeroes=True)
            reading.frame.this = outer
        value = value or objects.default_value(reading, slot.type, zeroes=True)
        values += [value] if value and (record is None or slot in record.fields) else []
    if values == list(node.children):
        return node
    return replace(node, children=tuple(values), span=None, op="")


def _fills(reading: Reading, value: Node, target: Type) -> bool:
    """Whether one value initialises the whole of an array or a record."""
    if value.kind is Kind.STRING:
        return target.is_array and target.element.size == 1 and not target.element.is_record
    if value.kind is Kind.LIST and not value.op:
        return value.type.is_void or _same_shape(value.type, target)
    is_derived = bases.base_path(value.type, target, reading.types.records)
    is_alike = value.type.is_record and (value.type.key == target.key or bool(is_derived))
    return is_alike or bool(_constructors(reading, target)) or _same_shape(value.type, target)


def _same_shape(first: Type, second: Type) -> bool:
    if first.is_array and second.is_array:
        return _same_shape(first.element, second.element)
    return first.unqualified == second.unqualified


def _for(reading: Reading, value: Node, slot: Field) -> Node:
    if not slot.is_reference:
        return _converted(reading, value, slot.type).at(value.place)
    based = bases.as_base(value, slot.type.element, reading.types.records)
    return build.bound(based).at(value.place)


def _converted(reading: Reading, value: Node, target: Type) -> Node:
    if target.is_array:
        return value
    if value.kind is Kind.LIST and value.type.is_void:
        return _constructed(reading, list(value.children), target, value)
    if target.is_function and value.type.is_record:
        return converted_lambda(reading, value)
    value = bases.converted(value, target, reading.types.records) or value
    if value.type.unqualified == target.unqualified:
        return value if build.is_new(value) else objects.copy(reading, value)
    if target.is_record:
        return _constructed(reading, [value], target, value)
    if value.type.is_record:
        own = objects.methods(reading, value.type)
        conversions = [m for m in own if kind_of(m) is K.CONVERSION_FUNCTION]
        if half_format(value.type):
            conversions = halves.conversions_to(reading, conversions, target)
        if len(conversions) != 1:
            raise _unclear(value, target)
        return _converted(reading, invoke(reading, conversions[0], value), target)
    return Node(Kind.CONVERT, target.unqualified, (value,), value.place, value.place)


def _constructors(reading: Reading, type_: Type) -> list[Cursor]:
    own = objects.methods(reading, type_) if type_.is_record else []
    return [method for method in own if kind_of(method) is K.CONSTRUCTOR]


def _constructed(reading: Reading, values: list[Node], target: Type, written: Node) -> Node:
    """Chooses a constructor where there is no doubt about it. Libclang does not show clang's."""
    if target.name == "dim3":
        ones = [build.number(1) for _ in range(3 - len(values))]
        is_uint3 = bool(values) and values[0].type.is_record
        made = Node(Kind.LIST, target.unqualified, (*values, *ones), op="constructed")
        return values[0] if is_uint3 else made
    if not values:
        return objects.default_value(reading, target, zeroes=True) or build.zero(target)
    if len(values) == 1 and values[0].type.is_record and values[0].type.key == target.key:
        return _converted(reading, values[0], target)
    if half_format(target):
        values = halves.as_arguments(reading, values, target, partial(_converted, reading))
    viable = {
        c: wanted for c in _constructors(reading, target) if (wanted := _takes(reading, c, values))
    }
    exact = [
        constructor
        for constructor, wanted in viable.items()
        if all(v.type.unqualified == t.unqualified for v, t in zip(values, wanted, strict=True))
    ]
    chosen = exact or (
        [] if reading.types.records[target.key].has_constructor_template else list(viable)
    )
    if len(chosen) != 1:
        raise _unclear(written, target)
    parameters = map(reading.types.read, chosen[0].type.get_canonical().argument_types())
    arguments = [
        value if type_.is_reference and value.type.key else _converted(reading, value, bare)
        for value, bare, type_ in zip(values, viable[chosen[0]], parameters, strict=False)
    ]
    return invoke(reading, chosen[0], None, arguments, written.span)


def _takes(reading: Reading, constructor: Cursor, values: list[Node]) -> list[Type]:
    """The types that it wants these values as; empty if it cannot take them."""
    parameters = list(constructor.get_arguments())
    if len(parameters) < len(values) or not all(
        map(libclang.initialiser, parameters[len(values) :])
    ):
        return []
    types = [reading.types.read(parameter.type) for parameter in parameters[: len(values)]]
    types = [type_.element if type_.is_reference else type_ for type_ in types]

    def suits(given: Type, wanted: Type) -> bool:
        if given.category in _NUMBERS or given.is_record:
            return wanted.category in _NUMBERS if not given.is_record else given.key == wanted.key
        return wanted.is_record if given.is_void else wanted.is_pointer

    return types if all(suits(v.type, t) for v, t in zip(values, types, strict=True)) else []


def _unclear(value: Node, target: Type) -> UntranslatableError:
    message = f"within braces, write out how this becomes a '{target.name}'"
    return UntranslatableError(message, value.where)
