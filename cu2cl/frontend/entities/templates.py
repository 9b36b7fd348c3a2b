"""Reads a function's template arguments, and the names that its enclosing scopes give a meaning."""

import re
from collections.abc import Callable, Iterable, Iterator

from clang import cindex
from clang.cindex import Cursor, CursorKind, TemplateArgumentKind

from cu2cl.frontend.entities.items import CLASSES, FUNCTIONS, TYPEDEFS
from cu2cl.frontend.entities.types import TypeReader
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.tree.program import TemplateArgument
from cu2cl.tree.types import INT, Category, Type

K = CursorKind
Respell = Callable[[str, Iterable[cindex.Type]], str]  # renames, in a text, parts of these types
_PIECE = re.compile(r"\(lambda at .*?:\d+:\d+\)|'(?:\\.|[^'])+'|.")
_PARAMETERS = frozenset(
    {K.TEMPLATE_TYPE_PARAMETER, K.TEMPLATE_NON_TYPE_PARAMETER, K.TEMPLATE_TEMPLATE_PARAMETER}
)
_NAMING = _PARAMETERS | CLASSES | TYPEDEFS | {K.ENUM_DECL, K.ENUM_CONSTANT_DECL, K.VAR_DECL}


def template_parameters(template: Cursor | None) -> list[Cursor]:
    found = libclang.children(template) if template else []
    return [child for child in found if kind_of(child) in _PARAMETERS]


def _as_printed(text: str, _: Iterable[cindex.Type]) -> str:
    return text


def argument_list(types: TypeReader, function: Cursor, respell: Respell = _as_printed) -> str:
    """The `<...>` of a template's instance, for host code."""
    found = []
    for index, parameter in enumerate(template_parameters(function.specialized_template)):
        kind = _argument_kind(function, index)
        if kind is None:
            break
        is_typed = types.read(parameter.type).category is not Category.OTHER
        if kind is TemplateArgumentKind.INTEGRAL and is_typed:
            type_, value = _value(types, function, index, parameter)
            cast = f"({libclang.host_spelling(parameter.type)})" if type_.key else ""
            is_bool = type_.category is Category.BOOL
            found.append(cast + (str(bool(value)).lower() if is_bool else str(value)))
        elif "(" in libclang.host_spelling(parameter.type):  # a function goes by its name
            found += [text.removeprefix("&") for text in spelled(function, index, respell)]
        else:
            found += spelled(function, index, respell)
    return f"<{', '.join(found)}>" if function.specialized_template else ""


def spelled(function: Cursor, index: int, respell: Respell) -> list[str]:
    """One of an instance's template arguments, or a pack's elements. Most it can only print."""
    if _argument_kind(function, index) is TemplateArgumentKind.TYPE:
        type_ = function.get_template_argument_type(index)
        return [respell(libclang.host_spelling(type_), [type_])]
    printed = libclang.pretty_printed(function).replace("(anonymous namespace)::", "")
    name = re.escape(libclang.name_of(function).partition("<")[0])
    opening = re.search(rf"(?<!\w){name}<", printed)
    arguments = _split(printed[opening.end() :]) if opening else []
    if index >= len(arguments):
        return []
    argument = arguments[index]
    elements = _split(argument[1:]) if argument.startswith("<") else [argument]
    return [respell(text, [p.type for p in libclang.parameters_of(function)]) for text in elements]


def _split(text: str) -> list[str]:
    """The items of a list, up to its closing `>`."""
    items, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in ("<", "(", "[", "{")) - (piece in (">", ")", "]", "}"))
        if depth < 0:
            break
        if piece == "," and depth == 0:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items if item.strip()]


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


class ScopeNames:
    def __init__(self) -> None:
        self._known: dict[Cursor, set[str]] = {}  # by scope, which many functions may share

    def of(self, function: Cursor) -> frozenset[str]:
        """The names that mean something else in its text than they do at file scope."""
        own = map(libclang.name_of, template_parameters(function.specialized_template))
        return frozenset(own).union(*map(self._declared_by, libclang.scopes(function)))

    def _declared_by(self, scope: Cursor) -> set[str]:
        if scope not in self._known:
            names = self._known[scope] = set(_members(scope) if kind_of(scope) in CLASSES else ())
            if kind_of(scope) in FUNCTIONS:
                inner = template_parameters(scope.specialized_template) + libclang.descendants(
                    scope
                )
                names.update(libclang.name_of(c) for c in inner if kind_of(c) in _NAMING)
        return self._known[scope]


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
