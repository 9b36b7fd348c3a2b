"""The constructors that `using Base::Base` declares, whose bodies libclang does not show."""

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.classes import objects
from cu2cl.frontend.classes.invocation import invoke, result_type
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Node, UntranslatableError


def inherited_constructor(reading: Reading, definition: Cursor) -> Node | None:
    """None for any other function. An inherited constructor's text is a name alone."""
    start, end = definition.extent.start.offset, definition.extent.end.offset
    body = libclang.body_of(definition)
    is_textless = body is not None and body.extent.start.offset == start < end
    if kind_of(definition) is not CursorKind.CONSTRUCTOR or not is_textless:
        return None
    type_, wanted = result_type(reading, definition), definition.type.get_canonical()
    if not reading.types.records[type_.key].bases:  # it comes out of a system header's macro
        return None
    parameters = [
        reading.frame.declare("value", reading.types.read(t)) for t in wanted.argument_types()
    ]
    for base in reading.types.records[type_.key].bases:
        for method in objects.methods(reading, base.type):
            is_alike = list(method.type.get_canonical().argument_types()) == list(
                wanted.argument_types()
            )
            if kind_of(method) is CursorKind.CONSTRUCTOR and is_alike:
                value = invoke(reading, method, None, list(map(build.use, parameters)))
                return objects.construction(
                    reading, type_, parameters, {base: value}, build.block()
                )
    message = "this inherited constructor is not supported; declare one that calls the base's"
    raise UntranslatableError(message, reading.parse.span(definition))
