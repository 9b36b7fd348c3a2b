"""A lambda becomes a struct of its captures, and a function that takes that struct."""

from clang.cindex import Cursor

from cu2cl.frontend.bodies.calls import this_object
from cu2cl.frontend.classes import objects
from cu2cl.frontend.entities.captures import captures, is_folded, lambda_of
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError


def read_lambda(reading: Reading, cursor: Cursor, node: Node) -> Node:
    values = []
    for capture in captures(reading.parse, cursor):
        if capture.variable is None:
            value = this_object(reading, cursor)
        elif capture.is_initialised:
            written = libclang.initialiser(capture.variable)
            value = reading.expression(written).at(None)
        elif found := variable_use(reading, capture.variable):
            value = found
        else:
            raise UntranslatableError(f"'{capture.name}' cannot be captured", node.span)
        if capture.by_reference:
            value = build.bound(value)
        values.append(
            value
            if capture.by_reference or capture.is_initialised
            else objects.copy(reading, value)
        )
    return Node(Kind.LIST, node.type, tuple(values), place=node.place)


def variable_use(reading: Reading, declaration: Cursor) -> Node | None:
    """What a variable's name means in the function being read; None if it is the host's alone."""
    if alias := reading.frame.aliases.get(reading.variables.key(declaration)):
        return build.again(alias)
    found = reading.variables.declare(declaration)
    if found is None:
        return None
    key, storage, type_ = found
    type_ = type_.element if type_.is_reference else type_
    return Node(Kind.NAME, type_, name=libclang.local_name(declaration), key=key, storage=storage)


def enter_lambda(reading: Reading, closure: Cursor, this: Node | None) -> None:
    """Makes the captured names, and `this`, stand for the closure's fields."""
    frame, expression = reading.frame, lambda_of(closure)
    frame.this = None
    if this is None or expression is None:
        return
    fields = reading.types.records[this.type.key].fields
    for capture, field in zip(captures(reading.parse, expression), fields, strict=True):
        value = build.member(build.again(this), field)
        value = build.target(value) if field.is_reference else value
        if capture.variable is None:
            frame.this = value
        elif not is_folded(capture.variable):
            frame.aliases[reading.variables.key(capture.variable)] = value
