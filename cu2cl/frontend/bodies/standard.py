"""Shortcuts through the standard library, whose functions are otherwise read like any others.

`min`, `max` and `clamp` take and return references, which would need a temporary for every operand.
For numbers they become calls that take values, unless the reference matters.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import innermost, kind_of, operands
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, Storage
from cu2cl.tree.types import Category, Type

K = CursorKind
_PARAMETERS = {"min": ("a", "b"), "max": ("a", "b"), "clamp": ("value", "low", "high")}
_NUMBERS = (Category.BOOL, Category.INTEGER, Category.FLOAT)
_KEY = "std@"


def is_namesake(reading: Reading, callee: Cursor) -> bool:
    """Whether a library function only shares its name with a row: `abs` of a complex, say."""
    if not _is_standard(reading, callee):
        return False
    types = map(reading.types.read, callee.type.get_canonical().argument_types())
    return any(type_.is_reference or type_.is_record for type_ in types)


def is_zeroing(constructor: Cursor) -> bool:
    """Whether it is the default constructor of our `complex`, whose zeros are not written."""
    marks = (c for c in libclang.children(constructor) if kind_of(c) is K.ANNOTATE_ATTR)
    return any(mark.spelling == "zeroing" for mark in marks)


def accessed(reading: Reading, method: Cursor, owner: Node, values: Sequence[Node]) -> Node | None:
    """The field or element that an accessor of an `array` or a `complex` stands for."""
    if not _is_standard(reading, method):
        return None
    record = reading.types.records[owner.type.key]
    fields = [build.member(owner.at(None), field) for field in record.fields]
    match record.name, libclang.name_of(method), values:
        case "array", "operator[]", [index] if fields and fields[0].type.is_array:
            return build.element(fields[0], index.at(None))
        case "complex", "real" | "imag" as name, []:
            # Converted, so that a reference to the result does not follow the object's changes.
            part = fields[name == "imag"]
            return Node(Kind.CONVERT, part.type.unqualified, (part,))
    return None


def tuple_elements(reading: Reading, whole: Node) -> list[Node]:
    """Libstdc++ keeps the first element in one base, and the others in another.

    Our thrust::tuple has a base for each, in order.
    """
    record = reading.types.records[whole.type.key]
    found = []
    for field in sorted(record.fields, key=lambda field: not field.name.startswith("_Head_base")):
        part = build.member(build.again(whole), field)
        if field.name not in ("_M_head_impl", "value"):
            found += tuple_elements(reading, part) if field in record.bases else []
        else:
            found.append(build.target(part) if field.is_reference else part)
    return found


def selected_value(reading: Reading, cursor: Cursor) -> Node | None:
    """For a call whose result is read at once, if it is one of the three."""
    callee = cursor.referenced if kind_of(cursor) is K.CALL_EXPR else None
    if callee is None or callee.spelling not in _PARAMETERS or not _is_standard(reading, callee):
        return None
    name, type_ = libclang.name_of(callee), reading.types.read(cursor.type).unqualified
    cursors = list(cursor.get_arguments())
    if type_.category not in _NUMBERS or not cursors:
        return None
    span = reading.span(cursor)
    if len(cursors) == 1 and kind_of(listed := _unwrapped(cursors[0])) is K.INIT_LIST_EXPR:
        first, *rest = (_value(reading, each).at(None) for each in operands(listed))
        if not rest:
            return build.cast(type_, first).at(span)
        return reduce(lambda a, b: _call(reading, name, type_, [a, b]), rest, first).at(span)
    if len(cursors) != len(_PARAMETERS[name]):  # it has a comparator
        return None
    values = [_value(reading, each) for each in cursors]
    if any(_may_change(*pair, values) for pair in zip(cursors, values, strict=True)):
        return None
    call = _call(reading, name, type_, values)
    return replace(call, span=span, place=span, name_span=reading.span(operands(cursor)[0]))


def _is_standard(reading: Reading, callee: Cursor) -> bool:
    in_std = any(scope.spelling == "std" for scope in libclang.scopes(callee))
    return in_std and reading.parse.name_span(callee) is None


def _unwrapped(cursor: Cursor) -> Cursor:
    while kind_of(cursor) is K.UNEXPOSED_EXPR and len(inner := operands(cursor)) == 1:
        cursor = inner[0]
    return cursor


def _value(reading: Reading, cursor: Cursor) -> Node:
    is_direct = innermost(cursor) == cursor
    return (selected_value(reading, cursor) if is_direct else None) or reading.expression(cursor)


def _may_change(cursor: Cursor, value: Node, values: Sequence[Node]) -> bool:
    """Whether another argument may write to this one, which C++ reads only inside the call."""
    own = value.bare
    if own.kind not in (Kind.NAME, Kind.MEMBER, Kind.INDEX, Kind.DEREFERENCE):
        return False
    others = [part for other in values if other is not value for part in other.walk()]
    calls = [part for part in others if part.kind is Kind.CALL and not part.key.startswith(_KEY)]
    writes = [part.only.bare for part in others if part.kind in (Kind.ASSIGN, Kind.INCREMENT)]
    is_local = own.kind is Kind.NAME and own.storage is Storage.AUTOMATIC
    declaration = innermost(cursor).referenced
    if not is_local or declaration is None or libclang.is_reference(declaration.type):
        return bool(calls or writes)
    given = (type_ for call in calls for type_ in call.parameters)
    return any(place.kind is not Kind.NAME or place.key == own.key for place in writes) or any(
        type_.base.is_record or (type_.inner and not type_.base.const) for type_ in given
    )


def _call(reading: Reading, name: str, type_: Type, values: Sequence[Node]) -> Node:
    types = (type_,) * len(values)
    is_word = type_.category is Category.INTEGER and type_.size >= 4 and not type_.key
    if is_word and name != "clamp":
        return Node(Kind.INTRINSIC, type_, tuple(values), name=name, parameters=types)
    key = f"{_KEY}{name}@{type_.name}"
    plain = replace(type_, key="")
    reading.made(key, f"std_{name}", None, lambda: _definition(reading, name, plain))
    return replace(build.call(key, type_, types, values), name=name)


def _definition(reading: Reading, name: str, type_: Type) -> Node:
    """Only `<` decides, so the first operand is the result if there is a NaN."""
    parameters = [reading.frame.declare(each, type_) for each in _PARAMETERS[name]]

    def use(index: int) -> Node:
        return build.use(parameters[index])

    def unless_less(left: int, right: int, then: int, otherwise: Node) -> Node:
        return build.choice(build.binary(use(left), "<", use(right)), use(then), otherwise)

    if name == "clamp":
        result = unless_less(0, 1, 1, unless_less(2, 0, 2, use(0)))
    else:
        result = unless_less(1, 0, 1, use(0)) if name == "min" else unless_less(0, 1, 1, use(0))
    return build.function(type_, parameters, build.block(build.returned(result)))
