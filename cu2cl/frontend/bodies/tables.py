"""Constants that C cannot have at file scope: a class's arrays, and objects with constructors.

Each function that uses one declares a copy, which compilers keep in constant memory or fold away.
"""

from dataclasses import replace

from clang.cindex import Cursor

from cu2cl.frontend.entities.items import is_constant
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import TABLE, Node


def table_use(reading: Reading, declaration: Cursor) -> Node | None:
    """None unless it is such a constant."""
    frame = reading.frame
    defined = next(
        (d for d in (declaration, declaration.get_definition()) if d and libclang.initialiser(d)),
        None,
    )
    if not frame.key or defined is None or not is_constant(defined):
        return None
    type_ = reading.types.read(defined.type)
    if not (type_.is_array or type_.is_record):
        return None
    with reading.textless():
        value = reading.expression(libclang.initialiser(defined))
    table = replace(frame.declare(f"{libclang.name_of(defined)}_table", type_, value), op=TABLE)
    frame.tables.append(build.declaration(table))
    frame.aliases[reading.variables.key(declaration)] = build.use(table)
    return build.use(table)


def with_tables(reading: Reading, function: Node) -> Node:
    if not reading.frame.tables:
        return function
    body = build.with_first(function.children[-1], *reading.frame.tables)
    return replace(function, children=(*function.children[:-1], body))
