"""Notes which functions and variables a unit shares with others."""

from collections.abc import Mapping

from clang.cindex import Cursor, CursorKind, LinkageKind

from cu2cl.diagnostics import Code
from cu2cl.frontend.entities.items import function_role
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.parsing import Parse
from cu2cl.text.source import Span
from cu2cl.tree.dispatch import DISPATCHER
from cu2cl.tree.linkage import Interface, Surroundings, undefined
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Function, FunctionPointers, Record, Role, records_in


def is_external(declaration: Cursor) -> bool:
    return bool(declaration.linkage is LinkageKind.EXTERNAL)


def is_linkable(function: Cursor) -> bool:
    """Whether a unit may call it with only its declaration in sight."""
    definition = function.get_definition() or function
    if not is_external(definition) or definition.location.is_in_system_header:
        return False
    if not libclang.is_inline(definition):
        return True
    is_free = libclang.kind_of(definition) is CursorKind.FUNCTION_DECL
    return is_free and definition.specialized_template is not None  # it may be instantiated by name


class Symbols:
    def __init__(self, parse: Parse, surroundings: Surroundings) -> None:
        self._parse = parse
        self.surroundings = surroundings
        self.interface = Interface()

    def export_function(self, key: str, definition: Cursor) -> None:
        if function_role(definition) is not Role.KERNEL and is_linkable(definition):
            symbol = definition.mangled_name
            self.interface.exports[symbol] = key
            self.interface.instances.update([symbol] if definition.specialized_template else [])

    def export_variable(self, key: str, definition: Cursor, *, is_common: bool) -> bool:
        """Gives whether another unit declares it."""
        if not is_external(definition):
            return False
        symbol = definition.mangled_name
        self.interface.exports[symbol] = key
        if is_common:
            self.interface.instances.add(symbol)
        elif definition.canonical == definition:
            self.interface.unannounced.add(symbol)
        return symbol in self.surroundings.announced

    def announce(self, variable: Cursor) -> None:
        if variable.get_definition() is None and is_external(variable):
            self.interface.announced.add(variable.mangled_name)

    def import_function(self, key: str, declaration: Cursor) -> bool:
        """Gives whether another unit defines it."""
        is_given = declaration.is_default_method() or declaration.is_pure_virtual_method()
        is_on_device = function_role(declaration) in (Role.DEVICE, Role.BOTH)
        return is_on_device and not is_given and self.import_(key, declaration)

    def import_(self, key: str, declaration: Cursor) -> bool:
        is_ours = self._parse.name_span(declaration.canonical) is not None
        if not is_ours or not is_external(declaration):
            return False
        symbol = declaration.mangled_name
        if self.surroundings.define(symbol):
            self.interface.imports[key] = symbol
        return key in self.interface.imports

    def undefined(self, declaration: Cursor, span: Span | None) -> UntranslatableError:
        name = libclang.name_of(declaration)
        if obstacle := self.surroundings.obstacles.get(declaration.mangled_name):
            return UntranslatableError(f"'{name}' {obstacle}", span, Code.CANNOT_LINK)
        return undefined(name, span)

    def note_indirect_calls(
        self,
        functions: Mapping[str, Function],
        pointers: FunctionPointers,
        records: Mapping[str, Record],
    ) -> None:
        for key, function in functions.items():
            if key.endswith(DISPATCHER):
                owner = function.owner
                self.interface.dispatchers[key] = (
                    owner.key if owner else key.removesuffix(DISPATCHER)
                )
        reachable = self.interface.reachable
        for target in pointers.targets.values():
            reachable.setdefault(target.type.key, set()).add(target.key)
        for record in records.values():
            for part in records_in(record.type, records) if record.is_polymorphic else ():
                if part.is_polymorphic:
                    reachable.setdefault(part.key, set()).add(record.key)
