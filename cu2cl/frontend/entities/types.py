"""Reads clang's types, and the records that they mention."""

from dataclasses import replace

from clang import cindex
from clang.cindex import Cursor, CursorKind, TypeKind

from cu2cl.frontend.entities.captures import closure_name, is_closure
from cu2cl.frontend.entities.records import form_of, read_closure, read_members
from cu2cl.frontend.entities.textures import is_reference_type
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.text.source import Span
from cu2cl.tree.program import Record
from cu2cl.tree.types import INT, REFERENCE_HANDLE, Category, Type, pointer_to

_CATEGORIES = {
    "VOID": Category.VOID,
    "BOOL": Category.BOOL,
    "NULLPTR": Category.NULL,
    "POINTER": Category.POINTER,
    **dict.fromkeys(("LVALUEREFERENCE", "RVALUEREFERENCE"), Category.REFERENCE),
    **dict.fromkeys(("CONSTANTARRAY", "INCOMPLETEARRAY"), Category.ARRAY),
    **dict.fromkeys(("FLOAT", "DOUBLE"), Category.FLOAT),
    **dict.fromkeys(("CHAR_S", "CHAR_U", "SCHAR", "SHORT", "INT", "LONG"), Category.INTEGER),
    **dict.fromkeys(
        ("UCHAR", "USHORT", "UINT", "ULONG", "LONGLONG", "ULONGLONG"), Category.INTEGER
    ),
}
_INDIRECT = ("POINTER", "LVALUEREFERENCE", "RVALUEREFERENCE")
_SIZE_TYPEDEFS = frozenset({"size_t", "ptrdiff_t", "intptr_t", "uintptr_t"})


def decayed(type_: Type) -> Type:
    """Libclang shows a parameter that was written as an array, and its uses, as arrays."""
    return pointer_to(type_.element) if type_.is_array else type_


def function_type(function: cindex.Type) -> Type:
    """The number that stands for a function. Its name is that of the pointer's type."""
    function = function.get_canonical()
    result = libclang.host_spelling(function.get_result())
    parameters = [libclang.host_spelling(each) for each in function.argument_types()]
    listed = ", ".join(parameters + ["..."] * function.is_function_variadic())
    name = f"{f'__typeof__({result})' if '(' in result else result} (*)({listed})"
    return Type(Category.INTEGER, name, 8, 8, key=f"{result} ({listed})")


def is_size_typedef(type_: cindex.Type) -> bool:
    """Whether a type is spelled through a name that OpenCL forbids for a kernel's parameter."""
    while (declaration := type_.get_declaration()) and declaration.spelling not in _SIZE_TYPEDEFS:
        if kind_of(declaration) not in (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL):
            return False
        type_ = declaration.underlying_typedef_type
    return declaration is not None


class TypeReader:
    def __init__(self, parse: Parse) -> None:
        self._parse = parse
        self._types: dict[int, Type] = {}
        self._named: dict[str, Type] = {}
        self._unread: list[tuple[Record, Cursor]] = []
        self._reading = False
        self.records: dict[str, Record] = {}
        self.definitions: dict[str, Cursor] = {}  # of the records
        self.declarations: list[Span] = []  # of the records and enums met so far

    def read(self, clang_type: cindex.Type) -> Type:
        canonical = clang_type.get_canonical()
        identity = canonical.data[0]
        if identity is None:  # a template, for one, has no type
            return Type(Category.OTHER, "template")
        if identity not in self._types:
            type_ = self._unqualified(libclang.unqualified(canonical))
            self._types[identity] = _qualified(type_, canonical)
            self._read_records()
        return self._types[identity]

    def named(self, name: str) -> Type:
        """One of CUDA's own types, which the source need not mention."""
        if name not in self._named:
            cursors = libclang.children(self._parse.clang.cursor)
            found = (c for c in cursors if kind_of(c) is CursorKind.STRUCT_DECL)
            self._named[name] = self.read(next(c for c in found if c.spelling == name).type)
        return self._named[name]

    def _unqualified(self, type_: cindex.Type) -> Type:
        name = libclang.host_spelling(type_)
        kind = TypeKind._value2member_map_.get(type_._kind_id, TypeKind.INVALID)
        if kind is TypeKind.ENUM:
            return self._enum(type_.get_declaration())
        if kind is TypeKind.RECORD and is_reference_type(type_):
            return Type(Category.INTEGER, name, 8, 8, key=REFERENCE_HANDLE)
        function = type_.get_pointee() if kind.name in _INDIRECT else type_
        if function._kind_id == TypeKind.FUNCTIONPROTO.value:
            return function_type(function)
        category = Category.RECORD if kind is TypeKind.RECORD else _CATEGORIES.get(kind.name)
        if category is None:
            return Type(Category.OTHER, name)
        read = Type(category, name, max(type_.get_size(), 0), max(type_.get_align(), 1))
        if category is Category.RECORD:
            return self._record(read, type_.get_declaration())
        if category is Category.ARRAY:
            count = type_.get_array_size() if kind is TypeKind.CONSTANTARRAY else None
            return replace(read, inner=self.read(type_.get_array_element_type()), count=count)
        if category in (Category.POINTER, Category.REFERENCE):
            return replace(read, size=8, alignment=8, inner=self.read(type_.get_pointee()))
        return read

    def _enum(self, declaration: Cursor) -> Type:
        """An enum is the integer type that C++ promotes it to, where that has its size."""
        definition = declaration.get_definition() or declaration
        integer = self.read(definition.enum_type)
        span = self._parse.outer_span(definition)
        values = [
            c.enum_value for c in libclang.children(definition) if kind_of(c).is_declaration()
        ]
        is_fixed = " : " in libclang.pretty_printed(definition).partition("{")[0]
        if not is_fixed and all(-(2**31) <= value < 2**31 for value in values):
            integer = INT
        if span:
            self.declarations.append(span)
        return replace(integer, key=definition.get_usr())

    def _record(self, type_: Type, declaration: Cursor) -> Type:
        definition = declaration.get_definition() or declaration
        span = self._parse.outer_span(definition)
        if span is None and (base := _stood_for(definition)):
            return self.read(base.type)
        key = self._parse.key(definition)
        if key not in self.records:
            is_lambda = is_closure(definition)
            name = "" if is_lambda or definition.is_anonymous() else libclang.name_of(definition)
            in_namespace = all(
                kind_of(scope) is CursorKind.NAMESPACE for scope in libclang.scopes(definition)
            )
            reference = type_.name if name and in_namespace else ""
            is_union = kind_of(definition) is CursorKind.UNION_DECL
            form = form_of(self._parse, definition)
            record = Record(key, name, replace(type_, key=key), span, reference, is_union, form)
            is_global = not any(libclang.scopes(definition))
            record.is_library_global = is_global and libclang.is_of_header_library(definition)
            self.records[key], self.definitions[key] = record, definition
            if is_lambda:
                record.is_closure, record.name = True, closure_name(definition)
                read_closure(self._parse, self.read, record, definition)
            else:
                self._unread.append((record, definition))
                self.declarations += [span] if span else []
        return self.records[key].type

    def _read_records(self) -> None:
        """Reads fields after the type that led to them is known, since they may point to it."""
        if self._reading:
            return
        self._reading = True
        while self._unread:
            read_members(self._parse, self.read, *self._unread.pop())
        self._reading = False


def _stood_for(definition: Cursor) -> Cursor | None:
    """The base of a class of our headers that adds nothing to it, and is marked `as_base`."""
    written = libclang.children(definition.specialized_template or definition)
    marks = (c.spelling for c in written if kind_of(c) is CursorKind.ANNOTATE_ATTR)
    return next(iter(definition.type.get_bases()), None) if "as_base" in marks else None


def _qualified(type_: Type, qualifiers: cindex.Type) -> Type:
    """Clang qualifies an array as a whole; C, and this tree, its elements."""
    if type_.is_array:
        return replace(type_, inner=_qualified(type_.element, qualifiers))
    return replace(
        type_,
        const=type_.const or qualifiers.is_const_qualified(),
        volatile=type_.volatile or qualifiers.is_volatile_qualified(),
        restrict=type_.restrict or qualifiers.is_restrict_qualified(),
    )
