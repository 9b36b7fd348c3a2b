"""Divides a unit into top-level declarations, and decides which of them the device needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.entities.textures import is_reference_variable
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.frontend.parser.preprocessing import Preprocessing
from cu2cl.text.source import Span
from cu2cl.text.tokens import text_at, top_level, words
from cu2cl.tree.nodes import Storage
from cu2cl.tree.program import Role

K = CursorKind
METHODS = frozenset({K.CXX_METHOD, K.CONSTRUCTOR, K.DESTRUCTOR, K.CONVERSION_FUNCTION})
FUNCTIONS = METHODS | {K.FUNCTION_DECL, K.FUNCTION_TEMPLATE}
RECORDS = frozenset({K.STRUCT_DECL, K.CLASS_DECL, K.UNION_DECL})
CLASSES = RECORDS | {K.CLASS_TEMPLATE, K.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION}
TYPEDEFS = frozenset({K.TYPEDEF_DECL, K.TYPE_ALIAS_DECL})


@dataclass(eq=False)
class Found:
    """A declaration as clang sees it: several cursors when it declares several names."""

    span: Span
    cursors: list[Cursor]
    role: Role = Role.HOST
    is_member: bool = False
    is_nested: bool = False  # its text lies within its class
    is_implicit: bool = False  # constexpr, or a member of both sides: the device may not call it
    has_device_variable: bool = False
    names: set[str] = field(default_factory=set)

    @property
    def is_function(self) -> bool:
        return kind_of(self.cursors[-1]) in FUNCTIONS

    @property
    def is_template(self) -> bool:
        """Whether it is a function template, or a member of a class template."""
        cursor = self.cursors[-1]
        scopes = [cursor.lexical_parent, *libclang.scopes(cursor)]
        in_template = any(kind_of(scope) in CLASSES - RECORDS for scope in scopes)
        return kind_of(cursor) is K.FUNCTION_TEMPLATE or in_template

    @property
    def is_kernel_template(self) -> bool:
        return self.role is Role.KERNEL and self.is_template


def attributes(cursor: Cursor) -> dict[CursorKind, Cursor]:
    return {kind_of(c): c for c in libclang.children(cursor) if kind_of(c).is_attribute()}


def _is_written(attribute: Cursor | None) -> bool:
    return attribute is not None and libclang.position(attribute.extent.start).handle is not None


def function_role(function: Cursor) -> Role:
    found = attributes(function)
    if K.CUDAGLOBAL_ATTR in found:
        return Role.KERNEL
    if K.CUDADEVICE_ATTR in found:
        return Role.BOTH if K.CUDAHOST_ATTR in found else Role.DEVICE
    return Role.HOST


def is_constant(variable: Cursor) -> bool:
    """Whether it is const; for an array, whether its elements are."""
    return bool(variable.type.get_canonical().is_const_qualified())


def declared_storage(variable: Cursor) -> Storage | None:
    """The storage that CUDA's qualifiers give a variable."""
    if is_reference_variable(variable):
        return Storage.CONSTANT
    found = attributes(variable)
    if K.CUDASHARED_ATTR in found:
        is_extern = variable.storage_class.name == "EXTERN"
        return Storage.DYNAMIC_SHARED if is_extern else Storage.SHARED
    if K.ANNOTATE_ATTR in found and found[K.ANNOTATE_ATTR].spelling == "managed":
        return Storage.MANAGED
    on_device = [_is_written(found.get(kind)) for kind in (K.CUDACONSTANT_ATTR, K.CUDADEVICE_ATTR)]
    # A constant number may be an array's size, so the device needs it when it is compiled.
    is_number = is_constant(variable) and libclang.evaluate(variable) is not None
    if not any(on_device) or (is_number and variable.canonical.storage_class.name != "EXTERN"):
        return None
    return Storage.CONSTANT if on_device[0] else Storage.DEVICE


def find_items(parse: Parse) -> list[Found]:
    """Every top-level declaration, and each member function that can run on the device."""
    found: list[Found] = []
    for cursor, span in _top_level(parse, parse.declarations):
        last = found[-1].span if found else None
        if last and last.file == span.file and last.start < span.end and span.start < last.end:
            found[-1].span = Span(span.file, min(last.start, span.start), max(last.end, span.end))
            found[-1].cursors.append(cursor)
        else:
            found.append(Found(span, [cursor]))
    for item, following in zip(found, [*found[1:], None], strict=False):
        _classify(item)
        item.span = _widen(parse, item, following.span if following else None)
    members = [m for item in found for cursor in item.cursors for m in _members(parse, cursor)]
    return found + members


def _top_level(parse: Parse, cursors: Iterable[Cursor]) -> Iterator[tuple[Cursor, Span]]:
    for cursor in cursors:
        span = parse.outer_span(cursor)
        if span is None:
            continue
        if kind_of(cursor) not in (K.NAMESPACE, K.LINKAGE_SPEC):
            yield cursor, span
            continue
        for inner, inner_span in _top_level(parse, libclang.children(cursor)):
            # `extern "C" void f();` has no braces, and the two end together.
            is_prefix = (inner_span.file, inner_span.end) == (span.file, span.end)
            yield inner, span if is_prefix else inner_span


def _classify(item: Found) -> None:
    for cursor in item.cursors:
        kind = kind_of(cursor)
        if kind in FUNCTIONS and (role := function_role(cursor)) is not Role.HOST:
            item.role = role
            item.is_member = any(kind_of(scope) in CLASSES for scope in libclang.scopes(cursor))
            written = _is_written(attributes(cursor).get(K.CUDADEVICE_ATTR))
            is_inline_member = item.is_member and (libclang.is_inline(cursor) or item.is_template)
            item.is_implicit = role is Role.BOTH and (not written or is_inline_member)
            item.names.update([] if item.is_member else [libclang.name_of(cursor)])
        elif kind is K.VAR_DECL and (storage := declared_storage(cursor)):
            item.has_device_variable = True
            if storage in (Storage.SHARED, Storage.DYNAMIC_SHARED):
                item.role = Role.DEVICE
        elif kind is not K.VAR_DECL or is_constant(cursor):
            item.names.update(_declared_names(cursor))


def _declared_names(cursor: Cursor) -> Iterator[str]:
    """The names of the types and constants that a declaration introduces."""
    kind = kind_of(cursor)
    if kind in RECORDS | TYPEDEFS | {K.ENUM_DECL, K.ENUM_CONSTANT_DECL, K.VAR_DECL}:
        yield libclang.name_of(cursor)
    if kind in RECORDS or kind is K.ENUM_DECL:
        for child in libclang.children(cursor):
            if kind_of(child) in RECORDS | {K.ENUM_DECL, K.ENUM_CONSTANT_DECL}:
                yield from _declared_names(child)


def _members(parse: Parse, cursor: Cursor) -> Iterator[Found]:
    if kind_of(cursor) not in CLASSES:
        return
    for child in libclang.children(cursor):
        yield from _members(parse, child)
        inner = libclang.children(child) if kind_of(child) is K.FRIEND_DECL else [child]
        function = next((each for each in inner if kind_of(each) in FUNCTIONS), None)
        role = function_role(function) if function else Role.HOST
        is_kernel_friend = role is Role.KERNEL and function != child
        if (
            function
            and role is not Role.HOST
            and not is_kernel_friend
            and (span := parse.outer_span(child))
        ):
            is_shared = role is Role.BOTH
            member = Found(
                span, [function], role if is_shared else Role.DEVICE, True, True, is_shared
            )
            member.span = _widen(parse, member, None)
            yield member


def _widen(parse: Parse, item: Found, following: Span | None) -> Span:
    """Takes in the closing `;`, and the rest of any #if group that the declaration cuts."""
    file, start, end = item.span
    source = parse.files[file].parsed
    limit = following.start if following and following.file == file else len(source.text)
    first = source.code_index(end)
    has_body = item.is_function and text_at(source.code, first - 1) == "}"
    for index in top_level(source.code, first):
        token = source.code[index]
        if token.start >= limit or token.text == "}" or (has_body and token.text != ";"):
            break
        if token.text == ";":
            end = token.end
            break
    for group in source.conditionals_at(start, end):
        if any(start < directive.start < end for directive in group.directives):
            wider = min(start, group.start), max(end, group.end)
            if [*map(source.code_index, wider)] == [*map(source.code_index, (start, end))]:
                start, end = wider
    return Span(file, start, end)


class Relevance:
    """Finds the types and constants that device code names, in macros and inactive arms too."""

    def __init__(self, parse: Parse, preprocessing: Preprocessing, items: Sequence[Found]) -> None:
        self._parse = parse
        self._preprocessing = preprocessing
        self._by_name: dict[str, list[Found]] = {}
        self.items: dict[Found, None] = {}  # an ordered set
        self.names: set[str] = set()
        for item in items:
            for name in item.names:
                self._by_name.setdefault(name, []).append(item)
        for item in items:
            if item.has_device_variable or (item.role is not Role.HOST and not item.is_implicit):
                self.add(item)

    def add(self, first: Found) -> None:
        pending = [first]
        while pending:
            item = pending.pop()
            if item in self.items:
                continue
            self.items[item] = None
            text = self._parse.files[item.span.file].written(item.span.start, item.span.end)
            parsed = self._parse.files[item.span.file].parsed.text[item.span.start : item.span.end]
            names = self._preprocessing.through_macros(words(f"{text}\n{parsed}"), self.names)
            pending += [named for name in sorted(names) for named in self._by_name.get(name, ())]
