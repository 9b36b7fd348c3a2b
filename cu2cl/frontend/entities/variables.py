"""Decides where each variable lives."""

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.entities.items import (
    CLASSES,
    FUNCTIONS,
    attributes,
    declared_storage,
    is_constant,
)
from cu2cl.frontend.entities.symbols import Symbols, is_external
from cu2cl.frontend.entities.types import TypeReader, decayed
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.text.mangling import demangled
from cu2cl.text.source import Span
from cu2cl.text.tokens import lex, text_at, words
from cu2cl.tree.halves import half_format
from cu2cl.tree.nodes import Storage, UntranslatableError
from cu2cl.tree.program import Form, Variable, records_in
from cu2cl.tree.types import Type

K = CursorKind
_ARRAY_INITIALISERS = (K.INIT_LIST_EXPR, K.STRING_LITERAL, K.CALL_EXPR, K.PAREN_EXPR)
_WIDEST_ALIGNMENT = 16
_NOWHERE = Span(0, 0, 0)


class VariableReader:
    def __init__(self, parse: Parse, types: TypeReader, symbols: Symbols) -> None:
        self._symbols = symbols
        self._parse = parse
        self._types = types
        self._keys: dict[Cursor, str] = {}
        self._known: dict[str, tuple[str, Storage, Type] | None] = {}
        self.variables: dict[str, Variable] = {}
        self.constants: list[Span] = []  # where the file's constants that were met are declared

    def key(self, declaration: Cursor) -> str:
        """Remembered, as every use of a variable asks."""
        if (key := self._keys.get(declaration)) is None:
            key = self._keys[declaration] = self._key(declaration)
        return key

    def _key(self, declaration: Cursor) -> str:
        if _is_local(declaration):
            offset = libclang.position(declaration.location).offset
            function = self._parse.key(declaration.semantic_parent)
            if kind_of(declaration) is K.PARM_DECL and libclang.is_pack_element(declaration):
                index = libclang.parameters_of(declaration.semantic_parent).index(declaration)
                return f"{function}@{offset}#{index}"
            return f"{function}@{offset}{declaration.spelling}"
        return str(declaration.get_usr())

    def declare(self, declaration: Cursor) -> tuple[str, Storage, Type] | None:
        """The key, storage and type of a variable, or None if it is the host's alone."""
        key = self.key(declaration)
        if key not in self._known:
            self._known[key] = self._read(key, declaration)
        return self._known[key]

    def _read(self, key: str, declaration: Cursor) -> tuple[str, Storage, Type] | None:
        declaration = declaration.get_definition() or declaration
        name = self._parse.name_span(declaration)
        type_ = self._type(declaration)
        if name is None and _is_local(declaration):  # in one of the system's functions
            if declared_storage(declaration) is not Storage.SHARED:
                return key, Storage.AUTOMATIC, type_
            own = f"cu2cl_{libclang.name_of(declaration)}"
            self.variables[key] = Variable(
                key, own, type_, Storage.SHARED, _NOWHERE, _NOWHERE, is_common=True
            )
            return key, Storage.SHARED, type_
        storage = self._storage(declaration) if name else None
        if name is None or storage is None:
            return None
        if storage is Storage.FILE_CONSTANT:
            self.constants.append(name)
        elif storage is not Storage.AUTOMATIC:
            self.variables[key] = self._variable(key, declaration, storage, name)
        return key, storage, type_

    def _type(self, declaration: Cursor) -> Type:
        type_ = self._types.read(declaration.type)
        if kind_of(declaration) is K.PARM_DECL:
            return decayed(type_)
        value = libclang.initialiser(declaration) if type_.is_array else None
        # `auto p = a`, where the parameter `a` was written as an array, is shown as an array too.
        is_deduced = value is not None and kind_of(value) not in _ARRAY_INITIALISERS
        is_deduced = is_deduced and kind_of(libclang.innermost(value)) is not K.INIT_LIST_EXPR
        return decayed(type_) if is_deduced else type_

    def _storage(self, declaration: Cursor) -> Storage | None:
        if kind_of(declaration) is K.PARM_DECL:
            return Storage.AUTOMATIC
        in_class = any(kind_of(scope) in CLASSES for scope in libclang.scopes(declaration))
        is_template = "<" in declaration.displayname or "template" in self._head(declaration)
        storage = declared_storage(declaration)
        if not _is_local(declaration) and (in_class or (is_template and not storage)):
            return None
        if _is_local(declaration) and storage in (Storage.CONSTANT, Storage.DEVICE):
            # The host cannot name it, so if the device cannot write it either, it is only a table.
            return (
                Storage.AUTOMATIC
                if storage is Storage.CONSTANT or is_constant(declaration)
                else storage
            )
        if storage:
            return storage if declaration.is_definition() else self._imported(declaration, storage)
        if _is_local(declaration):
            is_static = declaration.storage_class.name == "STATIC" and not is_constant(declaration)
            return Storage.DEVICE if is_static else Storage.AUTOMATIC
        has_value = is_constant(declaration) and libclang.initialiser(declaration) is not None
        return (
            Storage.FILE_CONSTANT if has_value and not self._is_constructed(declaration) else None
        )

    def _imported(self, declaration: Cursor, storage: Storage) -> Storage:
        """An `extern __shared__` array with no size is the memory that a launch asks for."""
        type_, is_shared = self._type(declaration), storage is Storage.DYNAMIC_SHARED
        is_unsized = is_shared and type_.is_array and type_.count is None
        if not is_unsized and self._symbols.import_(self.key(declaration), declaration):
            return Storage.SHARED if is_shared else storage
        if is_shared:
            return storage
        raise self._symbols.undefined(declaration, self._parse.name_span(declaration))

    def _is_constructed(self, declaration: Cursor) -> bool:
        """Whether its value takes a function to compute, which C's constants cannot call."""
        type_ = self._types.read(declaration.type)
        if not (type_.is_array or type_.is_record):
            return False
        for record in records_in(type_, self._types.records):
            methods = self._types.definitions[record.key].type.get_methods()
            has_constructor = any(
                kind_of(m) is K.CONSTRUCTOR and not m.is_default_method() for m in methods
            )
            is_class = record.form is not Form.BUILT_IN or half_format(record.type) is not None
            if is_class and (has_constructor or record.needs_construction):
                return True
        calls = (
            c.referenced for c in libclang.descendants(declaration) if kind_of(c) is K.CALL_EXPR
        )
        return any(c is not None and kind_of(c) is not K.CONSTRUCTOR for c in calls)

    def _head(self, declaration: Cursor) -> list[str]:
        span = self._parse.span(declaration)
        code = (
            self._parse.files[span.file].parsed.code_in(span.start, span.start + 1) if span else []
        )
        return [token.text for token in code]

    def _variable(self, key: str, declaration: Cursor, storage: Storage, name: Span) -> Variable:
        type_ = self._types.read(declaration.type)
        value = libclang.initialiser(declaration)
        is_local = _is_local(declaration)
        is_given = value is not None and self._parse.span(value) != name
        number = libclang.evaluate(declaration) if is_local and is_given else None
        records = list(records_in(type_, self._types.records))
        has_pointers = any(
            t.pointers() for t in [type_, *(f.type for r in records for f in r.fields)]
        )
        parts = libclang.descendants(declaration) if is_given and has_pointers else []
        if any(kind_of(part) is K.STRING_LITERAL for part in parts):
            message = f"'{declaration.spelling}' holds pointers and is initialised with a string"
            raise UntranslatableError(message, name)
        if is_local and is_given and number is None:
            message = "a static variable in device code must start as a number, or as zero"
            raise UntranslatableError(message, name)
        is_common = storage is Storage.DYNAMIC_SHARED or self._is_common(declaration)
        is_announced = declaration.is_definition() and self._symbols.export_variable(
            key, declaration, is_common=is_common
        )
        return Variable(
            key,
            libclang.name_of(declaration),
            type_,
            storage,
            self._parse.span(declaration) or name,
            name,
            reference="" if is_local else _host_name(declaration),
            alignment=_alignment(declaration),
            holds_addresses=bool(parts),
            initial_value=number,
            is_imported=key in self._symbols.interface.imports,
            is_announced=is_announced,
            is_common=is_common,
        )

    def _is_common(self, declaration: Cursor) -> bool:
        """Whether it is inline or a template's instance, or lies in a function that is."""
        if not _is_local(declaration):
            is_inline = "inline" in words(libclang.pretty_printed(declaration).partition("=")[0])
            is_repeated = is_inline or libclang.is_variable_instance(declaration)
            return is_repeated and is_external(declaration)
        function = declaration.semantic_parent
        is_repeated = libclang.is_inline(function) or function.specialized_template is not None
        return is_repeated and is_external(function)


def _is_local(declaration: Cursor) -> bool:
    parent = declaration.semantic_parent
    return parent is not None and kind_of(parent) in FUNCTIONS


def _host_name(declaration: Cursor) -> str:
    """Libclang has a variable template's arguments only in the mangled name."""
    if libclang.is_variable_instance(declaration):
        return demangled(declaration.mangled_name).replace("(anonymous namespace)::", "")
    return libclang.qualified_name(declaration)


def _alignment(declaration: Cursor) -> int:
    """What `__align__(n)` asks for. Libclang gives the number only as part of the text."""
    if K.ALIGNED_ATTR not in attributes(declaration):
        return 0
    tokens = lex(libclang.pretty_printed(declaration))
    numbers = [
        text_at(tokens, index + 2)
        for index, token in enumerate(tokens)
        if token.text in ("aligned", "alignas") and text_at(tokens, index + 3) == ")"
    ]
    return max((int(number) for number in numbers if number.isdigit()), default=_WIDEST_ALIGNMENT)
