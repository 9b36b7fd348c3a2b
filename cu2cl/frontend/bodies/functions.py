"""Reads one function. A member becomes a plain function, which takes its object first."""

from dataclasses import replace
from itertools import pairwise

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.bodies import standard
from cu2cl.frontend.bodies.lambdas import enter_lambda
from cu2cl.frontend.bodies.replaced import replaced_body
from cu2cl.frontend.classes import bases, class_numbers, objects
from cu2cl.frontend.classes.inherited import inherited_constructor
from cu2cl.frontend.classes.invocation import result_type, this_type
from cu2cl.frontend.entities.captures import is_closure
from cu2cl.frontend.entities.items import METHODS, function_role
from cu2cl.frontend.entities.types import decayed, is_size_typedef
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Field, Item, Role, field_path, has_destructor
from cu2cl.tree.types import reference_to

K = CursorKind
PACK = "pack"


def read_head(reading: Reading, function: Cursor, written: Cursor, item: Item) -> Node:
    """The head of a function outside any class, with the text of `written`."""
    if kind_of(function) is not K.FUNCTION_TEMPLATE and function.type.is_function_variadic():
        raise UntranslatableError("C's variadic functions are not supported", item.span)
    return Node(
        Kind.FUNCTION,
        reading.types.read(function.result_type),
        tuple(_parameters(reading, function, written)),
        item.span,
        item.span,
        name=libclang.name_of(written),
        name_span=reading.parse.name_span(written),
    )


def read_function(reading: Reading, definition: Cursor, written: Cursor, item: Item | None) -> Node:
    """With an item, the function keeps the text of its head."""
    if inherited := inherited_constructor(reading, definition):
        return inherited
    parameters = _parameters(reading, definition, written)
    parent, frame = definition.semantic_parent, reading.frame
    if kind_of(definition) is K.CONSTRUCTOR:
        tree = _constructor(reading, definition, parameters)
    else:
        is_lambda = kind_of(definition) in METHODS and is_closure(parent)
        if type_ := this_type(reading, definition):
            key, name = frame.fresh("captured") if is_lambda else (f"{frame.key}@this", "this")
            parameters.insert(0, build.variable(key, name, type_))
            frame.this = build.target(build.use(parameters[0]))
        if kind_of(definition) is K.DESTRUCTOR:
            frame.destroyed = frame.this
        if is_lambda:
            enter_lambda(reading, parent, frame.this)
        body = replaced_body(reading, definition, parameters)
        body = body or reading.statement(libclang.body_of(definition))
        if frame.destroyed:  # its derived class is gone, as far as virtual calls can tell
            body = build.with_first(body, *class_numbers.numbering(reading, frame.destroyed))
        tree = build.function(result_type(reading, definition), parameters, body)
    bases.check_null_conversions(tree)
    if item is None or any(parameter.span is None for parameter in parameters):
        return tree
    if len(parameters) != len(libclang.parameters_of(written)):  # a pack is empty
        return tree
    return replace(read_head(reading, definition, written, item), children=tree.children)


def _parameters(reading: Reading, function: Cursor, written: Cursor) -> list[Node]:
    own, text = libclang.parameters_of(function), libclang.parameters_of(written)
    has_pack = len(own) != len(text) or any(map(libclang.is_pack, text))
    if has_pack and function != written:
        with reading.textless():
            found = [_parameter(reading, cursor, cursor) for cursor in own]
    else:
        found = [_parameter(reading, *pair) for pair in zip(own, text, strict=True)]
    if function_role(function) is Role.KERNEL:  # the host destroys its arguments
        return found
    return [_owned_by_caller(reading, parameter) for parameter in found]


def _owned_by_caller(reading: Reading, parameter: Node) -> Node:
    """An argument that has a destructor stays with the caller, who destroys it."""
    if not has_destructor(parameter.type, reading.types.records):
        return parameter
    return replace(parameter, type=reference_to(parameter.type), name_span=None)


def _parameter(reading: Reading, cursor: Cursor, written: Cursor) -> Node:
    type_ = reading.types.read(cursor.type)
    op = "array" if type_.is_array else "size" if is_size_typedef(cursor.type) else ""
    span = reading.span(written)
    if libclang.is_pack_element(cursor):
        span = None
    return Node(
        Kind.VARIABLE,
        decayed(type_),
        span=span,
        place=span,
        op=PACK if libclang.is_pack(cursor) else op,
        name=libclang.name_of(written) if span else libclang.local_name(cursor),
        name_span=reading.parse.name_span(written) if span else None,
        key=reading.variables.key(cursor),
    )


def _constructor(reading: Reading, definition: Cursor, parameters: list[Node]) -> Node:
    type_ = result_type(reading, definition)
    records = reading.types.records
    record = records[type_.key]
    reading.frame.this = build.use(reading.frame.declare("self", type_))
    given: dict[Field, Node] = {}
    if standard.is_zeroing(definition):
        given = {field: build.number(0.0, field.type) for field in record.fields}
    delegated = None
    for before, cursor in pairwise([definition, *libclang.children(definition)]):
        if not kind_of(cursor).is_expression():
            continue
        if kind_of(before) is K.MEMBER_REF:
            path = field_path(record, libclang.name_of(before), records)
            given[path[-1][1]] = _member_value(reading, path[-1][1], cursor)
        elif (key := reading.types.read(cursor.type).key) == type_.key:
            delegated = reading.expression(cursor).at(None)
        elif base := next((b for b in record.bases if b.type.key == key), None):
            given[base] = reading.expression(cursor).at(None)
    body = reading.statement(libclang.body_of(definition))
    if delegated:
        return objects.returning_self(reading, parameters, delegated, [], body)
    return objects.construction(reading, type_, parameters, given, body)


def _member_value(reading: Reading, field: Field, cursor: Cursor) -> Node:
    is_unwritten = kind_of(cursor) is K.UNEXPOSED_EXPR and not libclang.children(cursor)
    value = build.zero(field.type) if is_unwritten else reading.expression(cursor)
    return objects.stored(value, field)
