"""Reads the operators, constructors and conversions of half precision as the calls they stand for.

The rarer ones are left to be read from their header, like any other function.
"""

from collections.abc import Callable, Sequence

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.halves import half_format, is_half_pair
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.types import INT, Category, Type

K = CursorKind
_HEADERS = ("cu2cl_fp16.h", "cu2cl_bf16.h")
_FLOAT = Type(Category.FLOAT, "float", 4, 4)
_BITS = Type(Category.INTEGER, "unsigned short", 2, 2)
# The function for two numbers, and the one for two pairs.
_BINARY = {
    "+": ("__hadd", "__hadd2"),
    "-": ("__hsub", "__hsub2"),
    "*": ("__hmul", "__hmul2"),
    "/": ("__hdiv", "__h2div"),
    "==": ("__heq", "__hbeq2"),
    "!=": ("__hneu", "__hbneu2"),
    "<": ("__hlt", "__hblt2"),
    "<=": ("__hle", "__hble2"),
    ">": ("__hgt", "__hbgt2"),
    ">=": ("__hge", "__hbge2"),
}
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "ll"}


def is_operation(reading: Reading, callee: Cursor) -> bool:
    """Whether it is an operator or a member of one of these types."""
    if reading.parse.name_span(callee) is not None or callee.location.file is None:
        return False
    is_named = kind_of(callee) is K.FUNCTION_DECL and callee.spelling.isidentifier()
    return not is_named and callee.location.file.name.endswith(_HEADERS)


def operation(reading: Reading, callee: Cursor, values: Sequence[Node]) -> Node | None:
    """`values` begin with the object of a member. None if the function itself must be called."""
    if not values or not is_operation(reading, callee):
        return None
    if kind_of(callee) is K.CONSTRUCTOR:
        return _converted(reading, values, reading.types.read(callee.semantic_parent.type))
    result = reading.types.read(callee.result_type)
    if kind_of(callee) is K.CONVERSION_FUNCTION:
        return _converted(reading, values, result)
    symbol = libclang.name_of(callee).removeprefix("operator")
    first, pair = values[0], is_half_pair(values[0].type)
    if symbol == "=":
        value = _converted(reading, values[1:], first.type.unqualified)
        return value and build.assign(first, value.at(values[1].place))
    if len(values) == 1:
        return _call("__hneg" + "2" * pair, result, first) if symbol == "-" else None
    if symbol in _BINARY:
        return _call(_BINARY[symbol][pair], result, *values)
    if symbol.endswith("=") and build.is_pure(first) and not _may_write(values[1]):
        function = _BINARY[symbol[:-1]][pair]
        return build.assign(first, _call(function, result.element, build.again(first), values[1]))
    return None


def conversions_to(reading: Reading, conversions: Sequence[Cursor], target: Type) -> list[Cursor]:
    """The one that C++ chooses for a number: the exact one, or for a double the one to float."""
    by_result = {reading.types.read(each.result_type).name: each for each in conversions}
    chosen = by_result.get("float" if target.name == "double" else target.name)
    return [chosen] if chosen else []


def as_arguments(
    reading: Reading, values: list[Node], target: Type, convert: Callable[[Node, Type], Node]
) -> list[Node]:
    """The values in a braced list, converted so that one of the constructors fits exactly."""
    if is_half_pair(target) and len(values) == 2:
        element = reading.types.records[target.key].fields[0].type
        return [convert(value, element) for value in values]
    is_integer = values[0].type.category in (Category.INTEGER, Category.BOOL)
    is_promoted = is_integer and (values[0].type.size == 1 or values[0].type.key)
    return [convert(values[0], INT)] if is_promoted and len(values) == 1 else values


def _call(name: str, result: Type, *values: Node) -> Node:
    parameters = tuple(value.type.unqualified for value in values)
    return Node(Kind.INTRINSIC, result, values, name=name, parameters=parameters)


def _may_write(value: Node) -> bool:
    def writes(node: Node) -> bool:
        if node.kind is Kind.INTRINSIC:
            return any(type_.inner and not type_.inner.const for type_ in node.parameters)
        return node.kind in (Kind.CALL, Kind.ASSIGN, Kind.INCREMENT, Kind.STATEMENTS)

    return any(map(writes, value.walk()))


def _converted(reading: Reading, values: Sequence[Node], target: Type) -> Node | None:
    """What a constructor or a conversion function makes of its values."""
    value, name = values[0], half_format(target)
    if len(values) == 2:
        return _call(f"make_{name}2", target, *values)
    if is_half_pair(target) or is_half_pair(value.type) or target.category is Category.BOOL:
        return None
    if source := half_format(value.type):
        return _from_half(value, source, target)
    if value.type.is_record:
        return _from_raw(reading, value, target)
    mode = "" if value.type.category is Category.FLOAT else "_rn"
    return _call(f"__{_number_name(value.type)}2{name}{mode}", target, value)


def _from_half(value: Node, source: str, target: Type) -> Node:
    if other := half_format(target):
        return _call(f"__float2{other}", target, _from_half(value, source, _FLOAT))
    if target.is_record:
        return Node(Kind.LIST, target, (_call(f"__{source}_as_ushort", _BITS, value),))
    mode = "" if target.category is Category.FLOAT else "_rz"
    return _call(f"__{source}2{_number_name(target)}{mode}", target, value)


def _from_raw(reading: Reading, raw: Node, target: Type) -> Node:
    """A volatile number is read and written by way of its raw type, which need not show."""
    name = half_format(target)
    if raw.kind is Kind.LIST and raw.children and raw.only.name == f"__{name}_as_ushort":
        return Node(Kind.CONVERT, target, (raw.only.only.at(None),))
    bits = build.member(raw.at(None), reading.types.records[raw.type.key].fields[0])
    return _call(f"__ushort_as_{name}", target, bits)


def _number_name(type_: Type) -> str:
    """As in `__half2ull_rz`."""
    if type_.category is Category.FLOAT:
        return type_.name
    return "u" * ("unsigned" in type_.name) + _INTEGERS[type_.size]
