"""Chooses the unsigned integers that hold a class's bit-fields, which OpenCL C lacks."""

from collections.abc import Iterator
from dataclasses import replace

from clang.cindex import AccessSpecifier, Cursor, TypeKind

from cu2cl.frontend.parser import libclang
from cu2cl.tree.layout import rounded, unsigned
from cu2cl.tree.program import Bits, Field, Record

_SIGNED = ("CHAR_S", "SCHAR", "SHORT", "INT", "LONG", "LONGLONG")


def read_bits(record: Record, definition: Cursor) -> dict[str, Bits]:
    """By name. No integer reaches into another member, which another thread may be writing."""
    found = {}
    for run, limit in _runs(record, definition):
        units = list(_units(record, run, limit))
        for cursor in run:
            start, end = _extent(cursor)
            own = (u for u in units if 8 * u.offset < end and start < 8 * (u.offset + u.type.size))
            found[libclang.name_of(cursor)] = Bits(start, end - start, _is_signed(cursor), (*own,))
    return found


def is_padding(field: Cursor) -> bool:
    return bool(field.is_bitfield() and not libclang.name_of(field).isidentifier())


def _extent(field: Cursor) -> tuple[int, int]:
    start = field.get_field_offsetof()
    return start, start + min(field.get_bitfield_width(), 8 * field.type.get_size())


def _runs(record: Record, definition: Cursor) -> Iterator[tuple[list[Cursor], int]]:
    """Adjacent bit-fields, and the offset at which the room for them ends."""
    fields = list(definition.type.get_fields())
    run: list[Cursor] = []
    for field in fields:
        if record.is_union:
            if field.is_bitfield() and not is_padding(field):
                yield [field], record.type.size
        elif field.is_bitfield() and field.get_bitfield_width():
            run += [] if is_padding(field) else [field]
        elif run:
            yield run, field.get_field_offsetof() // 8
            run = []
    is_public = all(field.access_specifier is AccessSpecifier.PUBLIC for field in fields)
    if run:  # a derived class may use the padding of any but a C struct
        is_c = is_public and not record.bases and definition.type.is_pod()
        yield run, record.type.size if is_c else rounded(_extent(run[-1])[1], 8) // 8


def _units(record: Record, run: list[Cursor], limit: int) -> Iterator[Field]:
    offset, end = _extent(run[0])[0] // 8, rounded(_extent(run[-1])[1], 8) // 8
    first = offset
    while offset < end:
        size = next(
            size
            for size in (8, 4, 2, 1)
            if offset % size == 0 and size <= record.type.alignment
            if offset + size <= limit and offset + size // 2 < end
        )
        unit = Field(f"cu2cl_bits_{libclang.name_of(run[0])}", unsigned(size), offset)
        yield unit if offset == first else replace(unit, name=f"{unit.name}_{offset}")
        offset += size


def _is_signed(field: Cursor) -> bool:
    type_ = field.type.get_canonical()
    if type_.kind is TypeKind.ENUM:
        type_ = type_.get_declaration().enum_type.get_canonical()
    return type_.kind.name in _SIGNED
