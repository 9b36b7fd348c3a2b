"""Reads a function's template arguments, and the names that its enclosing scopes give a meaning."""

from collections.abc import Iterator

from clang.cindex import Cursor, CursorKind, TemplateArgumentKind

from cu2cl.frontend import libclang
from cu2cl.frontend.items import CLASSES, FUNCTIONS, TYPEDEFS
from cu2cl.frontend.libclang import kind_of
from cu2cl.frontend.types import TypeReader
from cu2cl.tree.program import TemplateArgument
from cu2cl.tree.types import INT, Category, Type

K = CursorKind
_PARAMETERS = frozenset(
    {K.TEMPLATE_TYPE_PARAMETER, K.TEMPLATE_NON_TYPE_PARAMETER, K.TEMPLATE_TEMPLATE_PARAMETER}
)
_NAMING = _PARAMETERS | CLASSES | TYPEDEFS | {K.ENUM_DECL, K.ENUM_CONSTANT_DECL, K.VAR_DECL}


def template_parameters(template: Cursor | None) -> list[Cursor]:
    found = libclang.children(template) if template else []
    return [child for child in found if kind_of(child) in _PARAMETERS]


def argument_list(types: TypeReader, function: Cursor) -> str:
    """The `<...>` of a template's instance, for host code."""
    spelled = []
    for index, parameter in enumerate(template_parameters(function.specialized_template)):
        kind = _argument_kind(function, index)
        if kind is TemplateArgumentKind.TYPE:
            spelled.append(libclang.host_spelling(function.get_template_argument_type(index)))
        elif kind is TemplateArgumentKind.INTEGRAL:
            type_, value = _value(types, function, index, parameter)
            cast = f"({libclang.host_spelling(parameter.type)})" if type_.key else ""
            is_bool = type_.category is Category.BOOL
            spelled.append(cast + (str(bool(value)).lower() if is_bool else str(value)))
        else:
            break
    return f"<{', '.join(spelled)}>" if function.specialized_template else ""


def template_arguments(
    types: TypeReader, function: Cursor, *, are_named: bool
) -> tuple[TemplateArgument, ...]:
    """Its own types and integers. An explicit specialisation's text has no names for them."""
    template = function.specialized_template
    parameters = template_parameters(template and (template.get_definition() or template))
    arguments = []
    for index, parameter in enumerate(parameters):
        name = libclang.name_of(parameter) if are_named else ""
        kind = _argument_kind(function, index)
        if kind is TemplateArgumentKind.TYPE:
            type_ = types.read(function.get_template_argument_type(index))
            arguments.append(TemplateArgument(name, type_))
        elif kind is TemplateArgumentKind.INTEGRAL:
            arguments.append(TemplateArgument(name, *_value(types, function, index, parameter)))
    return tuple(arguments)


def names_in_scope(function: Cursor) -> frozenset[str]:
    """Those that mean something else in its text than they do at file scope."""
    names = set(map(libclang.name_of, template_parameters(function.specialized_template)))
    for scope in libclang.scopes(function):
        if kind_of(scope) in CLASSES:
            names.update(_members(scope))
        elif kind_of(scope) in FUNCTIONS:
            inner = [*template_parameters(scope.specialized_template), *libclang.descendants(scope)]
            names.update(libclang.name_of(c) for c in inner if kind_of(c) in _NAMING)
    return frozenset(names)


def _members(class_: Cursor) -> Iterator[str]:
    for child in libclang.children(class_) or libclang.children(
        class_.specialized_template or class_
    ):
        if kind_of(child) in _NAMING:
            yield libclang.name_of(child)
        if kind_of(child) is K.ENUM_DECL:
            yield from map(libclang.name_of, libclang.children(child))
    for base in class_.type.get_bases() if class_.type.kind.name == "RECORD" else ():
        yield from _members(base.type.get_canonical().get_declaration())


def _argument_kind(function: Cursor, index: int) -> TemplateArgumentKind | None:
    """Libclang has none for a method."""
    is_known = kind_of(function) is K.FUNCTION_DECL
    return function.get_template_argument_kind(index) if is_known else None


def _value(types: TypeReader, function: Cursor, index: int, parameter: Cursor) -> tuple[Type, int]:
    type_ = types.read(parameter.type)
    if type_.category is Category.OTHER:  # its type is an earlier parameter, or `auto`
        names = [p.spelling for p in template_parameters(function.specialized_template)]
        place = names.index(parameter.type.spelling) if parameter.type.spelling in names else None
        type_ = INT if place is None else types.read(function.get_template_argument_type(place))
    if type_.category is Category.BOOL or type_.name.startswith("unsigned"):
        return type_, function.get_template_argument_unsigned_value(index)
    return type_, function.get_template_argument_value(index)
