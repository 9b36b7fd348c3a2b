"""A function pointer is a number. A call through one goes to a switch over the known targets."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import replace

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.entities.captures import is_closure
from cu2cl.frontend.entities.items import CLASSES, declared_storage, function_role, is_constant
from cu2cl.frontend.entities.types import function_type
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of, operands
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.dispatch import DISPATCHER, dispatcher, function_number
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Role, Target, has_destructor, records_in
from cu2cl.tree.types import reference_to

K = CursorKind
_WRAPPERS = (K.UNEXPOSED_EXPR, K.PAREN_EXPR, K.UNARY_OPERATOR)
_NAMES = (K.DECL_REF_EXPR, K.MEMBER_REF_EXPR)
_NULLS = (K.CXX_NULL_PTR_LITERAL_EXPR, K.GNU_NULL_EXPR)
_INITIALISING = (K.FIELD_DECL, K.CONSTRUCTOR)
_LONGEST_NAME = 40


def read_value(reading: Reading, cursor: Cursor, node: Node) -> Node | None:
    """An expression of a function's type, if it is not read as any other number would be."""
    if function := _named(cursor):
        return _number(reading, function, node)
    if kind_of(libclang.innermost(cursor)) in _NULLS:
        return replace(node, value=0)
    if kind_of(cursor) is K.UNARY_OPERATOR and libclang.unary_operator(cursor) in ("*", "&"):
        operand = operands(cursor)[0]
        if reading.types.read(operand.type).is_function:
            return reading.expression(operand).at(node.place)
    return None


def converted_lambda(reading: Reading, value: Node) -> Node:
    """A lambda in a braced list, where libclang shows no conversion."""
    function = _call_operator(reading.types.definitions[value.type.key])
    if function is None or not build.is_pure(value):
        raise UntranslatableError("this lambda cannot become a function pointer", value.where)
    type_ = function_type(function.type)
    return _number(reading, function, Node(Kind.LITERAL, type_, place=value.place))


def read_indirect_call(reading: Reading, cursor: Cursor, node: Node) -> Node | None:
    """None for a call that names its function."""
    parts, arguments = operands(cursor), list(cursor.get_arguments())
    if len(parts) != len(arguments) + 1 or any(parts[0] == each for each in arguments):
        return None
    type_, named = reading.types.read(parts[0].type), libclang.innermost(parts[0])
    if not type_.is_function or (kind_of(named) in _NAMES and _is_function(named.referenced)):
        return None
    written = parts[0].type.get_canonical()
    signature = written.get_pointee() if written.kind.name == "POINTER" else written
    if signature.is_function_variadic():
        raise UntranslatableError("C's variadic functions are not supported", node.span)
    result = reading.types.read(signature.get_result())
    parameters = [reading.types.read(each) for each in signature.argument_types()]
    values = [reading.expression(each) for each in arguments]
    if function := _named(parts[0]):  # a template's argument
        key = _key(reading, function, node)
        reading.pointers.names.add(libclang.name_of(function))
    else:
        records = reading.types.records
        # An argument that has a destructor stays with the caller.
        head = (
            type_,
            result,
            [reference_to(t) if has_destructor(t, records) else t for t in parameters],
        )
        words = re.sub(r"\w+::|\bconst\b", "", type_.key).replace("unsigned ", "u")
        name = "_".join(["call", *re.findall(r"\w+", words)])[:_LONGEST_NAME].rstrip("_")
        key = reading.made(
            type_.key + DISPATCHER, name, None, lambda: dispatcher(reading.frame.declare, *head)
        )
        parameters, values = [type_, *parameters], [reading.expression(parts[0]), *values]
    call = build.call(key, result, parameters, values)
    return replace(call, span=node.span, place=node.place)


def read_initial_values(reading: Reading, variable: Cursor) -> None:
    """The host's copy gives a variable its first value, so the host's text needs the numbers."""
    type_ = reading.types.read(variable.type)
    records = list(records_in(type_, reading.types.records))
    held = [type_, *(field.type for record in records for field in record.fields)]
    has_closure = any(record.is_closure for record in records)
    holds_functions = not has_closure and any(each.base.is_function for each in held)
    value = libclang.initialiser(variable)
    for cursor, function in _addresses(reading, value, holds_functions) if value else ():
        span = reading.parse.span(cursor)
        target = _target(reading, function, Node(Kind.LITERAL, span=span))
        if span:
            reading.pointers.in_variables[span] = target


def _addresses(
    reading: Reading, cursor: Cursor, holds_functions: bool
) -> Iterator[tuple[Cursor, Cursor]]:
    kind = kind_of(cursor)
    function = _named(cursor) if reading.types.read(cursor.type).is_function else None
    if kind is K.LAMBDA_EXPR and holds_functions:
        function = _call_operator(cursor.type.get_declaration())
    if function and function_role(function) in (Role.DEVICE, Role.BOTH):
        yield cursor, function
    elif "<overloaded function type>" in cursor.type.spelling:
        message = "an overloaded function in a braced list needs a cast to its pointer's type"
        raise UntranslatableError(message, reading.parse.span(cursor))
    elif holds_functions and _hides_address(reading, cursor):
        message = "a device variable must name its functions in its own initialiser"
        raise UntranslatableError(message, reading.parse.span(cursor))
    elif kind is not K.LAMBDA_EXPR:
        parts = cursor.get_arguments() if kind is K.CALL_EXPR else operands(cursor)
        for part in parts:
            yield from _addresses(reading, part, holds_functions)


def _hides_address(reading: Reading, cursor: Cursor) -> bool:
    """Whether the host would take a function from other text, and so store its own address."""
    kind = kind_of(cursor)
    is_made = kind in (K.CALL_EXPR, K.INIT_LIST_EXPR, K.DECL_REF_EXPR)
    type_ = reading.types.read(cursor.type) if is_made else None
    source = cursor.referenced if kind is not K.INIT_LIST_EXPR else None
    if type_ is None or (source and kind is K.DECL_REF_EXPR and declared_storage(source)):
        return False
    if type_.base.is_function and kind is not K.INIT_LIST_EXPR and not type_.pointers():
        return not _is_function(source) or kind is K.CALL_EXPR
    holders = [
        reading.types.definitions[record.key]
        for record in records_in(type_, reading.types.records)
        if any(field.type.base.is_function for field in record.fields)
    ]
    if holders and source and kind_of(source) is not K.CONSTRUCTOR:
        return True
    members = (m for holder in holders for m in libclang.children(holder))
    parts = (p for m in members if kind_of(m) in _INITIALISING for p in libclang.descendants(m))
    return any(kind_of(p) is K.DECL_REF_EXPR and _is_function(p.referenced) for p in parts)


def _is_function(declaration: Cursor | None) -> bool:
    if declaration is None:
        return False
    kind = kind_of(declaration)
    return kind is K.FUNCTION_DECL or (kind is K.CXX_METHOD and declaration.is_static_method())


def _is_class_constant(declaration: Cursor) -> bool:
    is_variable = kind_of(declaration) is K.VAR_DECL and is_constant(declaration)
    return is_variable and kind_of(declaration.semantic_parent) in CLASSES


def _named(cursor: Cursor) -> Cursor | None:
    """The function that an expression is sure to stand for, with nothing to evaluate."""
    kind, inner = kind_of(cursor), operands(cursor)
    target = cursor.referenced if kind in (K.DECL_REF_EXPR, K.CALL_EXPR) else None
    if kind is K.UNARY_OPERATOR and libclang.unary_operator(cursor) == "!":
        return None
    if kind in _WRAPPERS or (kind is K.DECL_REF_EXPR and target is None):
        return _named(inner[0]) if len(inner) == 1 else None
    if target and kind is K.DECL_REF_EXPR and _is_class_constant(target):
        value = libclang.initialiser(target.get_definition() or target)
        return _named(value) if value else None
    if kind is K.DECL_REF_EXPR:
        return target if _is_function(target) else None
    if target and kind_of(target) is K.CONVERSION_FUNCTION and is_closure(target.semantic_parent):
        access = libclang.innermost(inner[0])
        owner = libclang.object_of(access) if kind_of(access) is K.MEMBER_REF_EXPR else None
        if owner and kind_of(libclang.innermost(owner)) in (K.LAMBDA_EXPR, *_NAMES):
            return _call_operator(target.semantic_parent)
    return None


def _call_operator(closure: Cursor) -> Cursor | None:
    """None for a generic lambda."""
    methods = closure.type.get_methods()
    calls = (m for m in methods if kind_of(m) is K.CXX_METHOD and m.spelling == "operator()")
    return next((method for method in calls if not method.specialized_template), None)


def _key(reading: Reading, function: Cursor, node: Node) -> str:
    name = libclang.name_of(function)
    is_ours = reading.parse.name_span(function) is not None
    key = reading.function(function) if is_ours else None
    if key is None or function_role(function) is Role.KERNEL:
        message = (
            f"the address of '{name}' is taken, but no device function of that name is defined"
        )
        raise UntranslatableError(message, node.span)
    return key


def _target(reading: Reading, function: Cursor, node: Node) -> Target:
    key = _key(reading, function, node)
    name = libclang.name_of(function)
    reading.pointers.names.add(name)
    label = name if name.isidentifier() else "lambda" if name == "operator()" else "operator"
    number = zlib.crc32(key.encode()) or 1
    target = Target(key, label, function_type(function.type), number)
    return reading.pointers.targets.setdefault(key, target)


def _number(reading: Reading, function: Cursor, node: Node) -> Node:
    number = function_number(_target(reading, function, node))
    return replace(number, span=node.span, place=node.place)
