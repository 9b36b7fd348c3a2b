"""Finds the lambdas that host code makes for the device, and names their types for the host."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence

from clang import cindex
from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.entities import templates
from cu2cl.frontend.entities.captures import (
    Capture,
    call_operator,
    captures,
    enclosing_class,
    enclosing_function,
    is_closure,
    is_extended,
    lambda_of,
    pattern_of,
)
from cu2cl.frontend.entities.items import CLASSES, RECORDS, Found, function_role
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.text.source import Span
from cu2cl.text.tokens import partner, top_level
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import HostLambda, Role

K = CursorKind
_UNSETTLED = re.compile(r"\b(auto|decltype|(type|value)-parameter|dependent type)\b")
_INTEGERS = ("BOOL", "CHAR", "SHORT", "INT", "LONG")


def extended_lambdas(items: Sequence[Found]) -> Iterator[Cursor]:
    """Those in host code that are marked __device__, as written rather than as instantiated."""
    for cursor in (c for item in items if item.role is Role.HOST for c in item.cursors):
        for part in libclang.descendants(cursor):
            if kind_of(part) is K.LAMBDA_EXPR and is_extended(part):
                yield part


def declarations_in(type_: cindex.Type) -> Iterator[Cursor]:
    """The classes and enums that a type's name mentions."""
    type_ = type_.get_canonical()
    kind, declaration = type_.kind.name, type_.get_declaration()
    if kind in ("INVALID", "AUTO"):  # an `auto` that is not yet deduced is its own pointee
        return
    if kind == "FUNCTIONPROTO":
        parts = [type_.get_result(), *type_.argument_types()]
    elif kind in ("RECORD", "ENUM"):
        yield declaration
        if is_closure(declaration):
            return
        count = type_.get_num_template_arguments()
        parts = [*map(type_.get_template_argument_type, range(count))]
        parts += [scope.type for scope in libclang.scopes(declaration) if kind_of(scope) in RECORDS]
    else:
        parts = [type_.get_array_element_type() if kind.endswith("ARRAY") else type_.get_pointee()]
    for part in parts:
        yield from declarations_in(part)


def _is_hidden(declaration: Cursor) -> bool:
    """Whether code at the end of the unit is kept from naming it."""
    is_local = enclosing_function(declaration) is not None
    is_private = declaration.access_specifier.name in ("PRIVATE", "PROTECTED")
    return (is_local or is_private) and not is_closure(declaration)


class HostLambdas:
    """A type that cannot be named is left as `(lambda at ...)` or `(unnamed ...)`."""

    def __init__(self, parse: Parse) -> None:
        self._parse = parse
        self.replaced: dict[Span, HostLambda] = {}
        self.faults: list[UntranslatableError] = []  # of the lambdas named since it was cleared

    def replace(self, pattern: Cursor) -> None:
        if span := self._parse.span(pattern):
            values = [self._value(each) for each in captures(self._parse, pattern)]
            result = [f"cu2clResult<{text}>" for text in [self._written_result(pattern)] if text]
            tag = ", ".join([self._number(span), *result, *_written_tags(pattern)])
            self.replaced[span] = HostLambda(span, tag, tuple(values), is_callable(pattern))

    def respell(self, text: str, types: Iterable[cindex.Type]) -> str:
        """Puts names for the closures of `types` into text that clang printed."""
        alike: dict[str, set[Cursor]] = {}
        for declaration in (each for type_ in types for each in declarations_in(type_)):
            spelling = libclang.host_spelling(declaration.type)
            if is_closure(declaration):
                alike.setdefault(spelling, set()).add(declaration)
            elif _is_hidden(declaration) and re.search(rf"\b{re.escape(spelling)}(?!\w)", text):
                return f"(unnamed {text})"
        for spelling, (closure, *others) in alike.items():
            if not others and spelling in text:
                text = text.replace(spelling, self._name(closure) or spelling)
        return text

    def _spell(self, type_: cindex.Type) -> str:
        return self.respell(libclang.host_spelling(type_), [type_])

    def _name(self, closure: Cursor) -> str:
        expression = lambda_of(closure)
        span = self._parse.span(expression) if expression else None
        if expression is None or span is None or not is_extended(expression):
            return ""
        pattern, found = pattern_of(expression), captures(self._parse, expression)
        if fault := self._fault(expression, pattern, found):
            self.faults.append(UntranslatableError(fault, span))
            return ""
        self.replace(pattern)
        operator, tags = call_operator(expression), [*self._tags(expression, pattern)]
        if self._written_result(pattern):
            tags.insert(0, f"cu2clResult<{self._spell(operator.result_type)}>")
        tag = ", ".join([self._number(span), *tags])
        parts = [f"cu2clLambda<{tag}>", *(self._captured_type(closure, each) for each in found)]
        if not is_callable(pattern):
            return f"cu2clDeviceLambda<{', '.join(parts)}>"
        parameters = ", ".join(map(self._spell, operator.type.get_canonical().argument_types()))
        parts.insert(1, f"{self._spell(operator.result_type)}({parameters})")
        return f"cu2clHostDeviceLambda<{', '.join(parts)}>"

    def _written_result(self, pattern: Cursor) -> str:
        """The result of a __device__ lambda, if a library may ask and host code can spell it."""
        span = self._parse.span(pattern)
        if span is None or is_callable(pattern):
            return ""
        # A header must read the same in all sources, whichever of them use a library.
        if span.file == 0 and not self._parse.has_library_kernels:
            return ""
        result = call_operator(pattern).result_type
        spelling = libclang.host_spelling(result)
        if not _UNSETTLED.search(spelling):
            is_hidden = any(_is_hidden(d) or is_closure(d) for d in declarations_in(result))
            return "" if is_hidden or spelling == "void" else spelling
        source = self._parse.files[span.file].parsed
        code = source.code_in(span.start, span.end)
        arrow = next((i for i in top_level(code) if code[i].text == "->"), None)
        if arrow is None or code[(partner(code, 0) or 0) + 1].text == "<":
            return ""
        body = partner(code, len(code) - 1) or 0
        written = source.text[code[arrow + 1].start : code[body - 1].end]
        return "" if _UNSETTLED.search(written) else written

    def _fault(self, expression: Cursor, pattern: Cursor, found: Sequence[Capture]) -> str:
        if any(each.by_reference and each.variable is not None for each in found):
            return "a lambda that the host gives to a kernel cannot capture by reference"
        written = {each.name for each in captures(self._parse, pattern)}
        known = {libclang.name_of(c.variable) if c.variable is not None else c.name for c in found}
        if not known <= written:
            return f"only some instances of this lambda capture '{min(known - written)}'"
        if not is_callable(pattern):
            return ""
        operator = call_operator(expression)
        is_plain = kind_of(operator) is K.CXX_METHOD and operator.is_const_method()
        copied = (c.variable for c in captures(self._parse, pattern) if not c.is_initialised)
        if not is_plain or sum(v is not None and not libclang.is_pack(v) for v in copied) < len(
            written
        ):
            return (
                "a __host__ __device__ lambda that is given to a kernel cannot be generic or "
                "mutable, and can capture only variables"
            )
        return ""

    def _number(self, span: Span) -> str:
        """The same in each unit that includes the text, and different for any other text."""
        file = self._parse.files[span.file]
        within = [span.start - e.start for e in file.expansions_in(span.start, span.start + 1)]
        place = f"{file.original.path.name} {file.to_original(span.start)} {sum(within)}"
        return f"{zlib.crc32(ascii(place + file.original.text).encode()):#010x}"

    def _value(self, capture: Capture) -> str:
        """What host code gives for a capture."""
        if capture.variable is None:
            return "this" if capture.by_reference else "*this"
        place = self._parse.name_span(capture.variable)
        if not capture.is_initialised or place is None:
            return capture.name + "..." * libclang.is_pack(capture.variable)
        source = self._parse.files[place.file].parsed
        code, first = source.code, source.code_index(place.end)
        if code[first].text == "=":
            last = next(i for i in top_level(code, first) if code[i].text in (",", "]"))
            if initialiser := libclang.initialiser(capture.variable):
                end = (self._parse.span(initialiser) or place).end  # past any `f<a, b>`
                last = max(last, source.code_index(end))
        else:
            last = partner(code, first) or first
        text = source.text[code[first + 1].start : code[last - 1].end]
        return f"+({text})" if _decays(capture.variable) else text

    def _captured_type(self, closure: Cursor, capture: Capture) -> str:
        if capture.variable is None:
            name = self._spell((enclosing_class(closure) or closure).type)
            is_const = (enclosing_function(closure) or closure).is_const_method()
            return f"{'const ' * is_const}{name} *" if capture.by_reference else name
        type_ = capture.variable.type.get_canonical()
        if libclang.is_reference(type_):
            type_ = type_.get_pointee()
        elif kind_of(capture.variable) is K.PARM_DECL and type_.kind.name.endswith("ARRAY"):
            return f"std::decay<{self._spell(type_)}>::type"
        return self._spell(libclang.unqualified(type_))

    def _tags(self, expression: Cursor, pattern: Cursor) -> Iterator[str]:
        """What `_written_tags` are in one instance."""
        function = enclosing_function(expression.type.get_declaration())
        written = enclosing_function(pattern.type.get_declaration())
        if function is None or written is None:
            return
        if _is_in_class_template(written):
            yield self._spell(function.semantic_parent.type)
        for index, parameter in enumerate(templates.template_parameters(written)):
            if form := _tag_form(parameter):
                yield from map(form.format, templates.spelled(function, index, self.respell))


def is_callable(expression: Cursor) -> bool:
    return function_role(call_operator(expression)) is Role.BOTH


def _decays(variable: Cursor) -> bool:
    """Whether `[p = array]` holds a pointer."""
    value = libclang.initialiser(variable)
    return value is not None and libclang.innermost(value).type.kind.name.endswith("ARRAY")


def _written_tags(pattern: Cursor) -> Iterator[str]:
    """Types that differ between the instances of the templates around a lambda."""
    function = enclosing_function(pattern.type.get_declaration())
    if function is not None and _is_in_class_template(function):
        yield libclang.name_of(function.semantic_parent).partition("<")[0]
    for parameter in templates.template_parameters(function):
        if form := _tag_form(parameter):
            is_pack = re.search(r"\.\.\.\s*\w+$", libclang.pretty_printed(parameter))
            yield form.format(libclang.name_of(parameter)) + "..." * bool(is_pack)


def _is_in_class_template(function: Cursor) -> bool:
    return any(kind_of(scope) in CLASSES - RECORDS for scope in libclang.scopes(function))


def _tag_form(parameter: Cursor) -> str:
    """How a template's argument is made a type. Empty if it cannot be."""
    if not parameter.spelling or kind_of(parameter) is K.TEMPLATE_TEMPLATE_PARAMETER:
        return ""
    if kind_of(parameter) is K.TEMPLATE_TYPE_PARAMETER:
        return "{}"
    type_ = parameter.type.get_canonical()
    if type_.kind.name.rstrip("_SU").endswith(_INTEGERS):
        return "cu2clValue<{}>"
    return "" if re.search(r"[*&]", type_.spelling) else "cu2clValue<(long long){}>"
