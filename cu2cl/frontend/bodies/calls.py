"""Reads calls: of functions, methods, operators and constructors."""

from collections.abc import Sequence
from dataclasses import replace

from clang.cindex import Cursor, CursorKind

from cu2cl.diagnostics import Code
from cu2cl.frontend.bodies import standard
from cu2cl.frontend.bodies.function_pointers import read_indirect_call
from cu2cl.frontend.bodies.groups import read_group_call
from cu2cl.frontend.bodies.replaced import wrapper
from cu2cl.frontend.classes import bases, halves, objects, virtuals
from cu2cl.frontend.classes.destructors import read_explicit_destruction
from cu2cl.frontend.classes.invocation import argument, invoke
from cu2cl.frontend.entities.items import METHODS
from cu2cl.frontend.entities.textures import with_result
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import innermost, kind_of, operands
from cu2cl.frontend.reading import Reading
from cu2cl.rules.model import RuleKind
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError

K = CursorKind
_IDENTITIES = ("move", "forward")


def read_call(reading: Reading, cursor: Cursor, node: Node) -> Node:
    if _is_elided_copy(cursor):
        return reading.expression(operands(cursor)[0])
    if destroyed := read_explicit_destruction(reading, cursor):
        return destroyed
    if indirect := read_indirect_call(reading, cursor, node):
        return indirect
    callee = cursor.referenced or innermost(operands(cursor)[0]).referenced
    if callee is None or kind_of(callee) not in METHODS | {K.FUNCTION_DECL}:
        raise UntranslatableError("this form of call is not supported", node.span)
    is_foreign = reading.parse.name_span(callee) is None
    if is_foreign and (of_group := read_group_call(reading, cursor, callee, node)):
        return of_group
    if is_foreign and not _has_rule(reading, callee) and (folded := _folded(cursor, node)):
        return folded
    if not libclang.is_reference(callee.result_type) and (
        selected := standard.selected_value(reading, cursor)
    ):
        return selected
    if kind_of(callee) is K.CONSTRUCTOR:
        found = _construction(reading, cursor, callee, node)
    elif kind_of(callee) in METHODS:
        found = _method(reading, cursor, callee, node)
    else:
        found = with_result(reading.rules, _function(reading, cursor, callee, node))
    return found.at(node.place)


def _is_elided_copy(cursor: Cursor) -> bool:
    """Before C++17, clang shows the copy of a temporary that no compiler makes."""
    parts = operands(cursor) if cursor.referenced is None else []
    return len(parts) == 1 and parts == list(cursor.get_arguments())


def constant(cursor: Cursor, node: Node, problem: UntranslatableError) -> Node:
    """The value of an expression that has no translation, if it has a constant one."""
    if folded := _folded(cursor, node):
        return folded
    raise problem


def read_object(reading: Reading, access: Cursor) -> Node:
    """The object whose member is named, as the class that declares the member."""
    written = libclang.object_of(access)
    value = reading.expression(written) if written else this_object(reading, access)
    value = bases.pointee(value) if value.type.is_pointer else value
    declaring = next(
        s for s in libclang.scopes(access.referenced) if not s.is_anonymous_record_decl()
    )
    return bases.as_base(value, reading.types.read(declaring.type), reading.types.records)


def this_object(reading: Reading, cursor: Cursor) -> Node:
    if reading.frame.this is None:
        raise UntranslatableError("'this' is not available here", reading.parse.span(cursor))
    return build.again(reading.frame.this)


def _has_rule(reading: Reading, callee: Cursor) -> bool:
    row = reading.rules.find(RuleKind.FUNCTION, libclang.name_of(callee))
    return row is not None and not standard.is_namesake(reading, callee)


def _folded(cursor: Cursor, node: Node) -> Node | None:
    value = libclang.evaluate(cursor)
    if value is None or node.type.inner:
        return None
    return Node(Kind.LITERAL, node.type, span=node.span, place=node.place, value=value)


def _arguments(reading: Reading, cursors: Sequence[Cursor], callee: Cursor) -> list[Node]:
    return [argument(reading, cursor, callee, index) for index, cursor in enumerate(cursors)]


def _function(reading: Reading, cursor: Cursor, callee: Cursor, node: Node) -> Node:
    name, cursors = libclang.name_of(callee), list(cursor.get_arguments())
    is_foreign = reading.parse.name_span(callee) is None
    if is_foreign and name in _IDENTITIES and len(cursors) == 1:
        return reading.expression(cursors[0])
    values = _arguments(reading, cursors, callee) if halves.is_operation(reading, callee) else []
    if operation := halves.operation(reading, callee, values):
        return operation
    has_rule = _has_rule(reading, callee)
    key = None if is_foreign and has_rule else reading.function(callee)
    key = key or wrapper(reading, callee)
    if key is None and not has_rule:
        return constant(cursor, node, missing(reading, callee, node))
    written = next(c for c in operands(cursor) if all(c != each for each in cursors))
    is_operator = name.startswith("operator") and not name[8:9].isidentifier()
    return replace(
        node,
        kind=Kind.INTRINSIC if key is None else Kind.CALL,
        name=name,
        name_span=None if is_operator else reading.span(written),
        key=key or "",
        parameters=tuple(map(reading.types.read, callee.type.get_canonical().argument_types())),
        op="reference" if libclang.is_reference(callee.result_type) else "",
        children=tuple(values or _arguments(reading, cursors, callee)),
    )


def missing(reading: Reading, callee: Cursor, node: Node) -> UntranslatableError:
    name = libclang.name_of(callee)
    if reading.parse.name_span(callee):
        return reading.symbols.undefined(callee, node.span)
    return UntranslatableError(f"'{name}' has no translation", node.span, Code.UNSUPPORTED_NAME)


def _method(reading: Reading, cursor: Cursor, callee: Cursor, node: Node) -> Node:
    cursors = list(cursor.get_arguments())
    access = innermost(operands(cursor)[0])
    if len(cursors) > len(list(callee.get_arguments())):  # an operator, whose object comes first
        owner: Node | None = reading.expression(cursors.pop(0))
    elif callee.is_static_method():
        written = libclang.object_of(access) if kind_of(access) is K.MEMBER_REF_EXPR else None
        owner = reading.expression(written) if written else None
    elif kind_of(access) is K.MEMBER_REF_EXPR:
        owner = read_object(reading, access)
    else:
        raise UntranslatableError("pointers to member functions are not supported", node.span)
    is_postfix = libclang.name_of(callee) in ("operator++", "operator--") and cursors
    values = [build.number(0)] if is_postfix else _arguments(reading, cursors, callee)
    if owner and callee.is_default_method() and libclang.name_of(callee) == "operator=":
        moves = callee.is_move_assignment_operator_method()
        assigned = objects.assignment(reading, owner, values[0], moves=moves)
        is_plain = assigned.kind is Kind.ASSIGN and len(operands(cursor)) == 3
        return replace(assigned, span=node.span) if is_plain else assigned
    if owner and callee.semantic_parent.spelling == "dim3" and not reading.parse.name_span(callee):
        return owner  # it converts to uint3
    if owner and (part := standard.accessed(reading, callee, owner, values)):
        return part
    if owner and (operation := halves.operation(reading, callee, [owner, *values])):
        is_plain = operation.kind is Kind.ASSIGN and len(operands(cursor)) == 3
        return replace(operation, span=node.span) if is_plain else operation
    is_direct = virtuals.is_direct(reading, cursor, callee)
    if is_direct and reading.function(callee) is None:
        return constant(cursor, node, missing(reading, callee, node))
    return invoke(reading, callee, owner, values, node.span, is_direct=is_direct)


def _construction(reading: Reading, cursor: Cursor, callee: Cursor, node: Node) -> Node:
    values = _arguments(reading, list(cursor.get_arguments()), callee)
    if node.type.base.name == "dim3" and not callee.is_default_method():
        if values[0].type.is_record:
            return values[0]
        made = Node(Kind.LIST, node.type.base, tuple(values), op="constructed")
        return objects.repeated(node.type, made)
    if callee.is_default_method() and values:
        return objects.copy(reading, values[0], moves=callee.is_move_constructor())
    if callee.is_default_method():
        # `T x;` is written as the name alone, and leaves a plain struct as it is.
        span = reading.parse.span(cursor)
        zeroes = span is None or reading.parse.text(span).endswith((")", "}"))
        return objects.default_value(reading, node.type, zeroes=zeroes) or Node(Kind.NOTHING)
    if not halves.is_operation(reading, callee) and reading.function(callee) is None:
        raise missing(reading, callee, node)
    return objects.repeated(node.type, invoke(reading, callee, None, values, node.span))
