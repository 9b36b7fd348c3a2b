"""Works out what a lambda captures. Libclang gives a closure's fields no names."""

from dataclasses import dataclass, replace
from functools import lru_cache

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.entities.items import (
    CLASSES,
    FUNCTIONS,
    attributes,
    declared_storage,
    function_role,
    is_constant,
)
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.text.tokens import partner, text_at, top_level
from cu2cl.tree.program import Role

K = CursorKind


@dataclass(frozen=True)
class Capture:
    name: str
    variable: Cursor | None  # None for `this`
    by_reference: bool
    is_initialised: bool = False  # as in `[n = 1]`


def is_closure(record: Cursor) -> bool:
    return str(record.spelling).startswith("(lambda")


class _Closures:
    """Those that one function or class has."""

    def __init__(self, scope: Cursor) -> None:
        self.holders: dict[Cursor, str] = {}  # the first variable of each class
        self.expressions: dict[Cursor, Cursor] = {}
        for part in libclang.descendants(scope):
            if kind_of(part) is K.VAR_DECL and (held := _class_of(part)) is not None:
                self.holders.setdefault(held, libclang.name_of(part))
            elif kind_of(part) is K.LAMBDA_EXPR and (made := _class_of(part)) is not None:
                self.expressions.setdefault(made, part)


_closures_in = lru_cache(maxsize=64)(_Closures)


def _class_of(cursor: Cursor) -> Cursor | None:
    return cursor.type.get_canonical().get_declaration()


def closure_name(closure: Cursor) -> str:
    """After the variable that holds it, or else after its function."""
    function = closure.semantic_parent
    name = libclang.name_of(function)
    unheld = f"{name}_lambda" if name.isidentifier() else "lambda"
    return _closures_in(function).holders.get(_class_of(closure), unheld)


def lambda_of(closure: Cursor) -> Cursor | None:
    """The expression that a closure type comes from."""
    return _closures_in(closure.semantic_parent).expressions.get(_class_of(closure))


def enclosing_function(closure: Cursor) -> Cursor | None:
    """The nearest that is not itself a lambda."""
    functions = (scope for scope in libclang.scopes(closure) if kind_of(scope) in FUNCTIONS)
    return next((each for each in functions if not is_closure(each.semantic_parent)), None)


def enclosing_class(closure: Cursor) -> Cursor | None:
    """The class whose `this` a lambda can capture."""
    function = enclosing_function(closure)
    if function is None or kind_of(function.semantic_parent) not in CLASSES:
        return None
    return None if function.is_static_method() else function.semantic_parent


def call_operator(expression: Cursor) -> Cursor:
    """A generic lambda's is a template, and so is not among its closure's methods."""
    methods = (m for m in expression.type.get_methods() if m.spelling == "operator()")
    parts = (c for c in libclang.children(expression) if kind_of(c) is K.PARM_DECL)
    return next(methods, None) or next((p.semantic_parent for p in parts), expression)


def is_extended(expression: Cursor) -> bool:
    """Whether a lambda is marked __device__ and is made by host code."""
    closure = expression.type.get_declaration()
    function = enclosing_function(closure)
    if function is None or function_role(function) is not Role.HOST:
        return False
    outer = (scope for scope in libclang.scopes(closure) if kind_of(scope) in FUNCTIONS)
    return is_marked(call_operator(expression)) and not any(map(is_marked, outer))


def is_marked(function: Cursor) -> bool:
    mark = attributes(function).get(K.CUDADEVICE_ATTR)
    return mark is not None and libclang.position(mark.extent.start).handle is not None


def pattern_of(expression: Cursor) -> Cursor:
    """A lambda as it stands in its template, if it is in an instance of one."""
    function = enclosing_function(expression.type.get_declaration())
    if function is None or kind_of(function) is K.FUNCTION_TEMPLATE:
        return expression
    while template := function.specialized_template:
        function = template.get_definition() or template
        for part in libclang.descendants(function):
            if kind_of(part) is K.LAMBDA_EXPR and part.location == expression.location:
                return part
        if function.specialized_template == template:
            break
    return expression


def captures(parse: Parse, expression: Cursor) -> list[Capture]:
    """One text on the host serves all instances, so there each captures what the template does."""
    own = _captures(parse, expression)
    pattern = pattern_of(expression) if is_extended(expression) else expression
    function = enclosing_function(expression.type.get_declaration())
    if pattern is expression or function is None:
        return own
    declared = [
        c for c in libclang.descendants(function) if kind_of(c) in (K.VAR_DECL, K.PARM_DECL)
    ]
    declared += [each.variable for each in own if each.variable is not None]
    found: dict[Cursor | None, Capture] = {}
    for capture in _captures(parse, pattern):
        if capture.variable is None:
            found[None] = capture
            continue
        for variable in _instances(capture.variable, function, declared):
            found[variable] = replace(
                capture, name=libclang.local_name(variable), variable=variable
            )
    return [*found.values(), *(each for each in own if each.variable not in found)]


def _instances(variable: Cursor, function: Cursor, declared: list[Cursor]) -> list[Cursor]:
    """What a template's variable became. A parameter may have the place of an earlier one."""
    found = [each for each in declared if each.location == variable.location]
    return found or [p for p in libclang.parameters_of(function) if p.spelling == variable.spelling]


def _captures(parse: Parse, expression: Cursor) -> list[Capture]:
    """The written ones, then the others in the order of first use. Constants are not captured."""
    span = parse.span(expression)
    if span is None:
        return []
    source = parse.files[span.file].parsed
    code, first = source.code, source.code_index(span.start)
    if code[first].text != "[":  # a macro, which the next parse will have expanded
        return []
    written = code[first + 1 : partner(code, first)]
    by_default = text_at(written, 0) == "&" and text_at(written, 1) in ("", ",")
    parts = libclang.children(expression)
    found: dict[Cursor | None, Capture] = {}
    for part in parts:
        if kind_of(part) is K.VARIABLE_REF and not is_folded(part.referenced):
            index = source.code_index(libclang.position(part.location).offset)
            is_own = span.holds(parse.name_span(part.referenced) or span)
            name = libclang.local_name(part.referenced)
            found[part.referenced] = Capture(
                name, part.referenced, code[index - 1].text == "&", is_own
            )
    copies_this = any(
        written[i].text == "*" and text_at(written, i + 1) == "this" for i in top_level(written)
    )
    has_class = enclosing_class(expression.type.get_declaration()) is not None
    for use in libclang.descendants(parts[-1]):
        if has_class and uses_this(use):
            found.setdefault(None, Capture("self", None, not copies_this))
        variable = use.referenced if kind_of(use) in (K.DECL_REF_EXPR, K.VARIABLE_REF) else None
        if variable is not None and _is_automatic(variable) and not is_folded(variable):
            place = parse.name_span(variable)
            if place and not span.holds(place):
                name = libclang.local_name(variable)
                found.setdefault(variable, Capture(name, variable, by_default))
    return list(found.values())


def uses_this(cursor: Cursor) -> bool:
    """Whether an expression is `this`, or a member that is named without an object."""
    if kind_of(cursor) is not K.MEMBER_REF_EXPR:
        return kind_of(cursor) is K.CXX_THIS_EXPR
    return libclang.object_of(cursor) is None


def _is_automatic(variable: Cursor) -> bool:
    if kind_of(variable) is K.PARM_DECL:
        return True
    if kind_of(variable) is not K.VAR_DECL or kind_of(variable.semantic_parent) not in FUNCTIONS:
        return False
    is_table = is_constant(variable) and variable.storage_class.name == "STATIC"
    return is_table or (variable.storage_class.name == "NONE" and not declared_storage(variable))


def is_folded(variable: Cursor) -> bool:
    is_local = kind_of(variable) is K.VAR_DECL
    return is_local and is_constant(variable) and libclang.evaluate(variable) is not None
