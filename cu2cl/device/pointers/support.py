"""Refuses what OpenCL C cannot express."""

from cu2cl.device.context import Context
from cu2cl.diagnostics import Code
from cu2cl.tree.nodes import TABLE, Kind, Node, Storage, UntranslatableError
from cu2cl.tree.program import Form, Function, records_in
from cu2cl.tree.types import Category, Type


def check_supported(context: Context, function: Function) -> Node:
    """Returns the function's tree, unless it cannot be translated."""
    if function.failure or function.tree is None:
        raise function.failure or UntranslatableError("it has no body", function.item.span)
    checked: set[Type] = set()
    for node in function.tree.walk():
        try:
            if node.type not in checked and node.kind is not Kind.NOTHING:
                checked.add(node.type)
                _check_type(context, node.type.base)
        except UntranslatableError as failure:
            place = node.name_span or node.where
            raise UntranslatableError(failure.message, place, failure.code) from None
    _check_arrays(function.tree)
    for parameter in function.tree.children[:-1] if function.is_kernel else ():
        if parameter.type.base.is_texture_reference:
            message = "a texture or surface reference cannot be a kernel's argument"
            raise UntranslatableError(message, parameter.where, Code.UNSUPPORTED_TEXTURE_USE)
    _check_static_tables(context, function.tree)
    return function.tree


def _check_arrays(tree: Node) -> None:
    for node in tree.walk():
        if node.op == "repeated":
            message = "a long array of objects cannot be constructed here"
            raise UntranslatableError(message, node.where)


def _check_type(context: Context, type_: Type) -> None:
    if type_.category is Category.OTHER:
        raise UntranslatableError(f"OpenCL C has no type like '{type_.name}'", None)
    for record in records_in(type_, context.program.records):
        if record.form is Form.BUILT_IN:
            context.printer.base_name(record.type)
        elif record.obstacle:
            raise UntranslatableError(
                f"'{record.type.name}' {record.obstacle}, which is not supported", None
            )


def _check_static_tables(context: Context, tree: Node) -> None:
    """A `static const` becomes an ordinary local, so no pointer to it may outlive the call."""
    types = [tree.type, *(p.type.element for p in tree.children[:-1] if p.type.inner)]
    fields = [
        f.type for t in types for r in records_in(t, context.program.records) for f in r.fields
    ]
    if not any(type_.pointers() or type_.is_reference for type_ in types + fields):
        return
    declarations = (n for n in tree.walk() if n.kind is Kind.DECLARATION)
    statics = {
        variable.key
        for node in declarations
        if node.span and any(t.text == "static" for t in context.program.tokens(node.span))
        for variable in node.children
        if variable.storage is Storage.AUTOMATIC
    }
    # Nothing can be read from a constant such as thrust::seq.
    statics |= {n.key for n in tree.walk() if n.op == TABLE and _has_data(context, n.type)}
    indexed = {n.only.only for n in tree.walk() if n.kind is Kind.INDEX and n.only.children}
    addressed = {part for n in tree.walk() if n.kind is Kind.ADDRESS for part in n.walk()}
    for node in tree.walk():
        escapes = (
            node in addressed
            or tree.type.is_reference
            or (node.type.is_array and node not in indexed)
        )
        if node.kind is Kind.NAME and node.key in statics and escapes:
            message = f"the address of the static variable '{node.name}' may leave its function"
            raise UntranslatableError(message, node.span)


def _has_data(context: Context, type_: Type) -> bool:
    if not type_.is_record:
        return True
    record = context.program.records[type_.key]
    return record.is_polymorphic or any(_has_data(context, f.type) for f in record.fields)
