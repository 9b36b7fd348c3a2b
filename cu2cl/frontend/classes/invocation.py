"""How a member function is called once it is a plain one."""

from collections.abc import Sequence
from dataclasses import replace

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.classes import halves
from cu2cl.frontend.entities.captures import is_closure, uses_this
from cu2cl.frontend.entities.items import METHODS
from cu2cl.frontend.entities.symbols import is_linkable
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.reading import Reading
from cu2cl.text.source import Span
from cu2cl.tree import build
from cu2cl.tree.nodes import Node, UntranslatableError
from cu2cl.tree.program import has_destructor
from cu2cl.tree.types import Type, pointer_to

K = CursorKind


def this_type(reading: Reading, method: Cursor) -> Type | None:
    """The type of the first parameter. An object with no data is passed only if it may be used."""
    if kind_of(method) not in METHODS - {K.CONSTRUCTOR} or method.is_static_method():
        return None
    parent = method.semantic_parent
    owner = reading.types.read(parent.type)
    is_empty = not reading.types.records[owner.key].fields
    if is_empty and kind_of(method) is not K.DESTRUCTOR and not is_linkable(method):
        parts = (
            () if is_closure(parent) else libclang.descendants(method.get_definition() or method)
        )
        if not any(map(uses_this, parts)):
            return None
    has_mutable = any(field.is_mutable_field() for field in parent.type.get_fields())
    return pointer_to(replace(owner, const=method.is_const_method() and not has_mutable))


def dispatched_this(reading: Reading, method: Cursor) -> Type:
    """A virtual call needs its object, whether or not the function does."""
    owner = reading.types.read(method.semantic_parent.type)
    return this_type(reading, method) or pointer_to(replace(owner, const=method.is_const_method()))


def result_type(reading: Reading, function: Cursor) -> Type:
    """A constructor returns its object."""
    is_constructor = kind_of(function) is K.CONSTRUCTOR
    return reading.types.read(
        function.semantic_parent.type if is_constructor else function.result_type
    )


def invoke(
    reading: Reading,
    callee: Cursor,
    owner: Node | None,
    values: Sequence[Node] = (),
    span: Span | None = None,
    *,
    is_direct: bool = False,
) -> Node:
    """A call with the object first, and with the defaults of any arguments that are left out."""
    if operation := halves.operation(reading, callee, [owner, *values] if owner else values):
        return operation
    dispatches = callee.is_virtual_method() and not is_direct
    key = reading.dispatcher(callee) if dispatches else reading.function(callee)
    if key is None:
        raise reading.symbols.undefined(callee, span)
    parameters = list(map(reading.types.read, callee.type.get_canonical().argument_types()))
    values = [*values, *(_default(reading, callee, i) for i in range(len(values), len(parameters)))]
    this = dispatched_this(reading, callee) if dispatches else this_type(reading, callee)
    if this and owner:
        parameters, values = [this, *parameters], [build.bound(owner), *values]
    call = build.call(key, result_type(reading, callee), parameters, values)
    call = replace(call, span=span, name=libclang.name_of(callee))
    if owner and not this and (not build.is_pure(owner) or _makes_mortal(reading, owner)):
        return build.comma(owner, call)
    return call


def _makes_mortal(reading: Reading, value: Node) -> bool:
    """Whether it makes a temporary that has a destructor."""
    records = reading.types.records
    return any(build.is_new(n) and has_destructor(n.type, records) for n in value.walk())


def argument(reading: Reading, cursor: Cursor, callee: Cursor, index: int) -> Node:
    is_written = libclang.position(cursor.extent.start).handle is not None
    if is_written or libclang.children(cursor) or kind_of(cursor) is not K.UNEXPOSED_EXPR:
        return reading.expression(cursor)
    type_, value = reading.types.read(cursor.type), libclang.evaluate(cursor)
    if value is not None and not _is_plain(reading, callee):
        return build.number(value, type_)
    return _default(reading, callee, index)


def _is_plain(reading: Reading, function: Cursor) -> bool:
    """Whether the text of its default arguments means the same at the call."""
    is_free = kind_of(function) is K.FUNCTION_DECL and not function.specialized_template
    return is_free and reading.parse.name_span(function) is not None


def _default(reading: Reading, callee: Cursor, index: int) -> Node:
    default = libclang.initialiser(list(callee.get_arguments())[index])
    if default is None:
        raise UntranslatableError("this default argument is not supported", None)
    with reading.textless(not _is_plain(reading, callee)):
        return reading.expression(default).at(None)
