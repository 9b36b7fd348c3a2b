"""The members of the C struct that has a class's layout, where they are not just its fields."""

from collections.abc import Iterator
from dataclasses import replace

from cu2cl.tree.program import Field, Record
from cu2cl.tree.types import UCHAR, ULONG, Category, Type

CLASS_NUMBER = Field("cu2cl_class", ULONG, 0)  # where the host keeps its table of virtual functions


def members(record: Record) -> list[Field]:
    """By offset. Bit-fields give way to the integers that hold them."""
    units = [unit for field in record.fields if field.bits for unit in field.bits.units]
    plain = [field for field in record.fields if not field.bits]
    has_own_number = record.is_polymorphic and not any(f.offset == 0 for f in plain)
    found = [CLASS_NUMBER] * has_own_number + plain + list(dict.fromkeys(units))
    return sorted(found, key=lambda field: field.offset)


def layers(record: Record) -> list[list[Field]]:
    """The members in runs. A new one starts with each member that lies in a base's padding."""
    found: list[list[Field]] = [[]]
    end = 0
    for field in members(record):
        if field.offset < end and not record.is_union:
            found.append([])
        found[-1].append(field)
        end = field.offset + field.type.size
    return found


def is_packed(record: Record) -> bool:
    return any(
        field.type.alignment > record.type.alignment or field.offset % field.type.alignment
        for field in members(record)
    )


def spaced(record: Record, layer: list[Field]) -> Iterator[tuple[Field, int]]:
    """The members with any padding that C would not add, and the alignment each must ask for."""
    end, packed = 0, is_packed(record)
    for field in layer:
        asked = min(field.offset & -field.offset, record.type.alignment)
        if record.is_union or rounded(end, 1 if packed else field.type.alignment) == field.offset:
            asked = 0
        elif rounded(end, asked) != field.offset:
            yield padding(end, field.offset), 0
            asked = 0
        yield field, asked
        end = field.offset + field.type.size


def takes_values_in_order(record: Record) -> bool:
    """Whether a braced list means the same for the struct as for the class."""
    first, *others = layers(record)
    return not others and tuple(field for field, _ in spaced(record, first)) == record.fields


def padding(start: int, end: int) -> Field:
    count = end - start
    type_ = replace(UCHAR, category=Category.ARRAY, size=count, inner=UCHAR, count=count)
    return Field(f"cu2cl_padding{start}_{end}", type_, start)


def rounded(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def unsigned(size: int) -> Type:
    name = {1: "char", 2: "short", 4: "int", 8: "long"}[size]
    return Type(Category.INTEGER, f"unsigned {name}", size, size)
