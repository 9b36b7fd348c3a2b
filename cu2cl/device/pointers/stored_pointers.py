"""Finds where a kernel's pointers come from, for devices without SVM.

There the support library turns each address among the arguments into a buffer and an offset, so
it has to know which bytes of a struct are one. An address in device memory means nothing there,
so a kernel that reads or writes one must be refused.
"""

from collections.abc import Iterator

from cu2cl.device.context import Context, Instance
from cu2cl.device.pointers.addresses import (
    AddressNumbers,
    accesses,
    is_in_device_memory,
    is_word,
    owner_of,
)
from cu2cl.tree.heap import RELEASERS
from cu2cl.tree.nodes import Kind, Node, is_null
from cu2cl.tree.program import Field, Record, field_path, records_in
from cu2cl.tree.types import Space, Type, without_folders

_CASTS = (Kind.CAST, Kind.CONVERT, Kind.PARENTHESES)


class KernelPointers:
    def __init__(self, context: Context, kernel: Instance) -> None:
        self._program = context.program
        self._parameters = kernel.tree.children[:-1]
        self._nodes = list(context.reachable_nodes(kernel))
        self._numbers = AddressNumbers(context, self._nodes)
        self._used_fields = set(self._find_used_fields())

    def offsets_in(self, type_: Type) -> tuple[int, ...]:
        """Where an argument that is passed by value may hold addresses."""
        return () if type_.is_pointer else tuple(sorted(set(self._offsets(type_))))

    def stored(self) -> str | None:
        """What the kernel does with a pointer in device memory, and where, if it does anything."""
        for node, what in self._stored():
            place = self._program.locate(node.where) if node.where else None
            return what + (f" ({place.path.name}:{place.line})" if place else "")
        return None

    def _offsets(self, type_: Type) -> Iterator[int]:
        if type_.is_pointer or (is_word(type_) and self._numbers.are_followed):
            yield 0
        elif type_.is_array and (inner := list(self._offsets(type_.element))):
            starts = range(0, type_.size, type_.element.size)
            yield from (start + offset for start in starts for offset in inner)
        elif type_.is_record:
            for member in self._program.records[type_.key].fields:
                if not member.bits:
                    yield from (member.offset + offset for offset in self._offsets(member.type))

    def _find_used_fields(self) -> Iterator[tuple[str, str]]:
        """The others' pointers are only carried along, and keep the host's values."""
        records = self._program.records
        filled = [p.type for p in self._parameters]
        for node in self._nodes:
            if node.kind is Kind.MEMBER:
                path = field_path(records[owner_of(node).key], node.name, records)
                yield from ((record.key, member.name) for record, member in path)
            elif node.kind is Kind.LIST and any(map(_has_address, node.children)):
                filled.append(node.type)
        for record in (record for type_ in filled for record in records_in(type_, records)):
            yield from ((record.key, member.name) for member in record.fields)

    def _stored(self) -> Iterator[tuple[Node, str]]:
        for function in (node for node in self._nodes if node.kind is Kind.FUNCTION):
            for place, value in accesses(function):
                if is_in_device_memory(place) and not (value and is_null(value)):
                    which = self._pointer_in(place.type, place)
                    if which:
                        yield place, f"it {'writes' if value else 'reads'} {which} in device memory"
        for node in self._nodes:
            for pointer in self._reinterpreted(node):
                if which := self._pointer_in(pointer.type.element, pointer):
                    yield node, f"it reaches the bytes of {which} in device memory"
        for place in self._numbers.read_addresses():
            yield (
                place,
                f"it reads an address or a handle from {self._name(place)} in device memory",
            )
        for place in self._numbers.written_addresses():
            yield place, f"it writes an address to {self._name(place)} in device memory"

    def _reinterpreted(self, node: Node) -> list[Node]:
        """The pointers through which a cast or a function such as memcpy sees device memory."""
        if node.kind is Kind.INTRINSIC and any(_is_global(each.type) for each in node.children):
            pointers = [_uncast(argument) for argument in node.children]
            is_fill = node.name in ("memset", "printf", *RELEASERS)
            return [pointer for pointer in pointers if pointer.type.is_pointer and not is_fill]
        if node.kind is Kind.CAST and _is_global(node.type) and node.only.type.is_pointer:
            seen = node.type.element
            return [] if seen.is_void or seen.is_record else [node.only]
        return []

    def _pointer_in(self, type_: Type, place: Node) -> str:
        """Names a pointer into device memory that an object of this type is or holds."""
        if type_.is_pointer:
            return f"the pointer {self._name(place)}" if _is_global(type_) else ""
        for record in records_in(type_, self._program.records):
            for member in record.fields:
                if member.type.pointers() and (record.key, member.name) in self._used_fields:
                    return f"the pointer {_field_name(record, member)}"
        return ""

    def _name(self, place: Node) -> str:
        """The field or variable that an expression is, or is an element of."""
        place = _uncast(place)
        if place.kind is Kind.MEMBER:
            records = self._program.records
            path = field_path(records[owner_of(place).key], place.name, records)
            if path:
                return _field_name(path[0][0], path[-1][1])
        if place.name or not place.children:
            return f"'{place.name or without_folders(place.type.name)}'"
        inner = self._name(next((c for c in place.children if c.type.inner), place.only))
        return inner[:-1] + "[]'" if place.kind is Kind.INDEX else inner


def _field_name(record: Record, member: Field) -> str:
    return f"'{record.name}::{member.name}'" if record.name else f"'{member.name}'"


def _is_global(type_: Type) -> bool:
    return type_.is_pointer and Space.GLOBAL in type_.spaces


def _has_address(value: Node) -> bool:
    return value.type.is_pointer and not is_null(value)


def _uncast(node: Node) -> Node:
    is_wrapped = node.kind in _CASTS and node.only.type.is_pointer
    return _uncast(node.only) if is_wrapped else node
