"""Reads a class's layout, and what its special members need."""

from collections.abc import Callable
from dataclasses import replace

from clang import cindex
from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.entities.bit_storage import is_padding, read_bits
from cu2cl.frontend.entities.captures import captures, enclosing_class, is_closure, lambda_of
from cu2cl.frontend.entities.items import FUNCTIONS, RECORDS
from cu2cl.frontend.entities.symbols import is_linkable
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.tree import layout
from cu2cl.tree.program import Field, Form, Record
from cu2cl.tree.types import Category, Type, pointer_to

K = CursorKind
ReadType = Callable[[cindex.Type], Type]


def form_of(parse: Parse, definition: Cursor) -> Form:
    scopes = list(libclang.scopes(definition))
    if parse.name_span(definition) is None:
        is_read = scopes or libclang.is_of_header_library(definition)
        return Form.FLOATING if is_read else Form.BUILT_IN
    outer = next((scope for scope in scopes if kind_of(scope) in RECORDS), None)
    is_local = any(kind_of(scope) in FUNCTIONS for scope in scopes)
    if is_closure(definition) or definition.type.get_num_template_arguments() >= 0:
        return Form.FLOATING
    if outer is not None and form_of(parse, outer) is not Form.WRITTEN:
        return Form.FLOATING
    methods = [m for m in definition.type.get_methods() if not m.is_default_method()]
    if _is_beyond_c(definition, methods):
        return Form.FLOATING if is_local or outer else Form.PRINTED
    # Its methods become functions, which cannot be declared inside another.
    return Form.FLOATING if is_local and (methods or _may_leave(definition)) else Form.WRITTEN


def _may_leave(local: Cursor) -> bool:
    """Whether a function other than its own may see a local class: a lambda, or a template."""
    function = next(scope for scope in libclang.scopes(local) if kind_of(scope) in FUNCTIONS)
    name = local.type.get_canonical().spelling
    for part in libclang.descendants(function):
        if kind_of(part) is K.LAMBDA_EXPR:
            return True
        callee = part.referenced if kind_of(part) is K.CALL_EXPR else None
        spelled = part.type.get_canonical().spelling.partition("<")[2]
        if callee is not None and callee.semantic_parent != local:
            spelled += callee.type.get_canonical().spelling
        if name in spelled:
            return True
    return name in function.result_type.get_canonical().spelling


def _is_beyond_c(definition: Cursor, methods: list[Cursor]) -> bool:
    fields = list(definition.type.get_fields())
    has_constructor = any(kind_of(method) is K.CONSTRUCTOR for method in methods)
    return (
        any(True for _ in definition.type.get_bases())
        or any(method.is_virtual_method() for method in methods)
        or any(field.is_bitfield() or libclang.is_reference(field.type) for field in fields)
        or any(
            _is_beyond_c(f.type.get_declaration(), []) for f in fields if _is_anonymous_member(f)
        )
        or (has_constructor and any(f.type.get_canonical().is_const_qualified() for f in fields))
    )


def read_members(parse: Parse, read: ReadType, record: Record, definition: Cursor) -> None:
    if not definition.is_definition():
        return
    fields = []
    for base in definition.type.get_bases():
        declaration = base.type.get_canonical().get_declaration()
        if base.is_virtual_base():
            record.obstacle = "has a virtual base class"
            continue
        offset = base.get_base_offsetof(definition) // 8
        name = libclang.name_of(declaration)
        count = sum(known.name.rstrip("_") == name for known in record.bases)
        record.bases += (Field(name + "_" * count, read(base.type), offset),)
        fields += [] if is_empty(declaration) else [record.bases[-1]]
    bits = read_bits(record, definition)
    for cursor in (field for field in definition.type.get_fields() if not is_padding(field)):
        type_ = read(cursor.type)
        name = "" if _is_anonymous_member(cursor) else libclang.name_of(cursor)
        stored = pointer_to(type_.element) if type_.is_reference else type_
        offset = cursor.get_field_offsetof() // 8
        span = parse.span(cursor)
        fields.append(Field(name, stored, offset, span, type_.is_reference, bits.get(name)))
        if any(layer.category is Category.OTHER for layer in type_.layers()):
            record.obstacle = f"has a field of type '{type_.name}'"
        record.needs_construction |= default_initialiser(cursor) is not None
    record.fields = tuple(sorted(fields, key=lambda field: field.offset))
    if _is_polymorphic(definition):  # its class number is set anew, and never copied
        record.is_polymorphic = record.needs_construction = True
        record.needs_custom_copy = record.needs_custom_assignment = True
    if any(layer[-1] not in record.bases for layer in layout.layers(record)[:-1]):
        record.obstacle = "has members that overlap"
    elif record.is_union and any(len(each.units) > 1 for each in bits.values()):
        record.obstacle = "is a packed union of bit-fields"
    for method in definition.type.get_methods():
        _note_method(record, method)
    written = libclang.children(definition.specialized_template or definition)
    templates = (c for c in written if kind_of(c) is K.FUNCTION_TEMPLATE)
    record.has_constructor_template = any(
        c.spelling.partition("<")[0] == record.name for c in templates
    )


def read_closure(parse: Parse, read: ReadType, record: Record, definition: Cursor) -> None:
    """Lays the captures out as a C struct would have them, which sets the type's size."""
    expression = lambda_of(definition)
    if expression is None:
        record.obstacle = "is a lambda outside any function"
        return
    fields, end, alignment = [], 0, 1
    for capture in captures(parse, expression):
        type_ = read((capture.variable or enclosing_class(definition) or definition).type)
        type_ = type_.element if type_.is_reference else type_
        if capture.variable is not None and kind_of(capture.variable) is K.PARM_DECL:
            type_ = pointer_to(type_.element) if _is_array(capture.variable) else type_
        stored = pointer_to(type_) if capture.by_reference else type_.unqualified
        offset = -(-end // stored.alignment) * stored.alignment
        fields.append(Field(capture.name, stored, offset, is_reference=capture.by_reference))
        end, alignment = offset + stored.size, max(alignment, stored.alignment)
    record.fields = tuple(fields)
    size = -(-end // alignment) * alignment or 1
    record.type = replace(record.type, size=size, alignment=alignment)


def is_empty(definition: Cursor) -> bool:
    bases = (base.type.get_canonical().get_declaration() for base in definition.type.get_bases())
    has_data = any(True for _ in definition.type.get_fields()) or any(
        method.is_virtual_method() for method in definition.type.get_methods()
    )
    return not has_data and all(map(is_empty, bases))


def _is_polymorphic(definition: Cursor) -> bool:
    bases = (base.type.get_canonical().get_declaration() for base in definition.type.get_bases())
    has_own = any(method.is_virtual_method() for method in definition.type.get_methods())
    return has_own or any(map(_is_polymorphic, bases))


def default_initialiser(field: Cursor) -> Cursor | None:
    """A field's children also hold its array bounds, its width and its template arguments."""
    values = [child for child in libclang.children(field) if kind_of(child).is_expression()]
    if not values or libclang.position(values[-1].extent.end).offset <= field.location.offset:
        return None
    tokens = [t.spelling for t in field.get_tokens() if t.location.offset > field.location.offset]
    depth = 0
    for token in tokens:
        depth += (token in "[(") - (token in "])")
        if depth == 0 and token in ("=", "{"):
            return values[-1]
    return None


def _is_array(parameter: Cursor) -> bool:
    return bool(parameter.type.get_canonical().kind.name.endswith("ARRAY"))


def _is_anonymous_member(field: Cursor) -> bool:
    declaration = field.type.get_declaration()
    is_record = declaration is not None and kind_of(declaration) in RECORDS
    return is_record and bool(declaration.is_anonymous_record_decl())


def _note_method(record: Record, method: Cursor) -> None:
    kind = kind_of(method)
    if method.is_default_method() or method.is_deleted_method():
        return
    if kind is K.DESTRUCTOR:
        # Units must agree on this, and only one may see an empty body.
        body = None if is_linkable(method) else libclang.body_of(method.get_definition() or method)
        record.needs_destruction |= body is None or bool(libclang.children(body))
    elif kind is K.CONSTRUCTOR:
        record.needs_construction |= method.is_default_constructor()
        record.needs_custom_copy |= method.is_copy_constructor() or method.is_move_constructor()
    else:
        record.needs_custom_assignment |= (
            method.is_copy_assignment_operator_method()
            or method.is_move_assignment_operator_method()
        )
