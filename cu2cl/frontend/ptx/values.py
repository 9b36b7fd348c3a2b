"""PTX's types, and the nodes that compute its values."""

from collections.abc import Sequence
from dataclasses import replace

from cu2cl.rules.model import Grade, RuleKind, RuleTable
from cu2cl.tree import build
from cu2cl.tree.nodes import SHARED_POINTER, Kind, Node
from cu2cl.tree.types import BOOL, ULONG, VOID, Category, Type, pointer_to


class NoTranslationError(Exception):
    """The statement must stay PTX. The text says what in it is the reason."""


def _integer(name: str, size: int) -> Type:
    return Type(Category.INTEGER, name, size, size)


_SIZES = {1: "char", 2: "short", 4: "int", 8: "long long"}
TYPES = {
    **{
        f"{s}{8 * size}": _integer(f"unsigned {n}", size)
        for size, n in _SIZES.items()
        for s in "bu"
    },
    **{f"s{8 * size}": _integer(name, size) for size, name in _SIZES.items()},
    "s8": _integer("signed char", 1),
    "f32": Type(Category.FLOAT, "float", 4, 4),
    "f64": Type(Category.FLOAT, "double", 8, 8),
    "pred": BOOL,
    "void": VOID,
}
TYPES |= {"f16": TYPES["b16"], "bf16": TYPES["b16"]}
TYPES |= dict.fromkeys(("f16x2", "bf16x2", "tf32"), TYPES["b32"])
U32, U64, S32 = TYPES["u32"], TYPES["u64"], TYPES["s32"]
_AS_BITS = {4: ("__float_as_uint", U32), 8: ("__double_as_longlong", TYPES["s64"])}
_FROM_BITS = {4: "__uint_as_float", 8: "__longlong_as_double"}


def type_named(name: str) -> Type:
    if name.endswith("*"):
        return pointer_to(type_named(name.rstrip("* ")))
    if name not in TYPES:
        raise NoTranslationError(f"the type '.{name}'")
    return TYPES[name]


def is_float(type_: Type) -> bool:
    return type_.category is Category.FLOAT


def is_alike(first: Type, second: Type) -> bool:
    """Whether two scalar types are one in OpenCL C."""
    signs = {type_.name.startswith("unsigned") for type_ in (first, second)}
    return (first.category, first.size) == (second.category, second.size) and len(signs) == 1


def intrinsic(name: str, result: Type, arguments: Sequence[Node]) -> Node:
    """A call of one of CUDA's functions, as if the source had it."""
    parameters = tuple(argument.type.unqualified for argument in arguments)
    return Node(Kind.INTRINSIC, result, tuple(arguments), name=name, parameters=parameters)


def cuda_call(rules: RuleTable, name: str, result: Type, arguments: Sequence[Node]) -> Node:
    rule = rules.find(RuleKind.FUNCTION, name)
    if rule is None or rule.grade is Grade.UNSUPPORTED:
        raise NoTranslationError(f"'{name}'")
    if rule.signature and rule.signature.result == ULONG.name:
        result = ULONG  # size_t, which is not `unsigned long long` to C++
    widened = [converted(each, S32) if each.type == BOOL else each for each in arguments]
    return intrinsic(name, result, widened)


def number(value: int | float, type_: Type, *, in_hex: bool = False) -> Node:
    if type_ == BOOL or is_float(type_):
        return build.number(bool(value) if type_ == BOOL else float(value), type_)
    bits, is_unsigned = 8 * type_.size, type_.name.startswith("unsigned")
    whole = int(value) % (1 << bits)
    if not is_unsigned and whole >> bits - 1:
        whole -= 1 << bits
    if bits < 32:
        return build.cast(type_, build.number(whole))
    node = build.number(whole, type_)
    is_mask = is_unsigned and (in_hex or value < 0)
    return node.spelled(f"{whole:#x}{'u' if bits == 32 else 'UL'}") if is_mask else node


def converted(value: Node, type_: Type) -> Node:
    """A register's bits, as a value of another type. A narrower type takes the low ones."""
    source = value.type
    if type_.is_pointer:
        return pointer(value, type_.element)
    if is_alike(source, type_):
        return value
    if value.kind is Kind.LITERAL and isinstance(value.value, int) and not is_float(type_):
        return number(value.value, type_, in_hex=value.form is not None).at(value.place)
    if source.is_pointer:
        return converted(build.cast(U64, value), type_)
    if is_float(source):
        name, bits = _AS_BITS[source.size]
        return converted(intrinsic(name, bits, [value]), type_)
    if is_float(type_):
        whole = converted(value, _AS_BITS[type_.size][1])
        return intrinsic(_FROM_BITS[type_.size], type_.unqualified, [whole])
    return build.cast(type_.unqualified, value)


def assigned(target: Node, value: Node) -> Node:
    """The statement that writes a register. C converts between integers as PTX does."""
    is_implicit = {target.type.category, value.type.category} <= {Category.INTEGER, Category.BOOL}
    if target.type.is_pointer:
        value = build.cast(target.type.unqualified, uncast(value))
    elif not is_implicit:
        value = converted(value, target.type)
    return build.evaluated(build.assign(target, value))


def uncast(value: Node) -> Node:
    """The pointer inside `(size_t)p`, or else the value."""
    inner = value.bare
    while inner.kind is Kind.CAST and inner.type.size == 8 and not inner.type.is_pointer:
        inner = inner.only.bare
    return inner if inner.type.is_pointer else value


def pointer(address: Node, element: Type) -> Node:
    """An address as a pointer to a scalar or a vector, with a cast only if it needs one."""
    address = uncast(address)
    if address.type.is_pointer:
        own = address.type.element
        is_same = own.key == element.key if element.is_record else is_alike(own, element)
        if element.is_void or (is_same and not own.inner and own.volatile >= element.volatile):
            return address
        element = element.with_qualifiers_of(own)
    return build.cast(pointer_to(element), address)


def writable(address: Node) -> Node:
    """PTX knows nothing of `const`."""
    element = address.type.element
    return (
        build.cast(pointer_to(replace(element, const=False)), address) if element.const else address
    )


def shared_pointer(address: Node) -> Node:
    """What a 32-bit address in shared memory stands for."""
    argument = converted(address, TYPES["u32"])
    return intrinsic(SHARED_POINTER, pointer_to(VOID), [argument])
