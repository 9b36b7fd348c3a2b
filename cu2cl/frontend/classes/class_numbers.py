"""Gives each polymorphic object a number for its class, in the bytes of the host's vptr."""

import zlib
from collections.abc import Iterator, Mapping

from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.layout import CLASS_NUMBER
from cu2cl.tree.nodes import Node
from cu2cl.tree.program import Field, Record
from cu2cl.tree.types import Type

Path = tuple[Field, ...]  # from a class to one of its bases


def paths(record: Record, records: Mapping[str, Record]) -> Iterator[Path]:
    """To the class itself, and to each polymorphic base."""
    yield ()
    for base in record.bases:
        if records[base.type.key].is_polymorphic:
            yield from ((base, *rest) for rest in paths(records[base.type.key], records))


def number(record: Record, path: Path) -> Node:
    """The same in every unit. It is odd, which the address of a host's table never is."""
    offset = sum(base.offset for base in path)
    value = zlib.crc32(f"{record.key}+{offset}".encode()) | 1
    name = record.name.replace("*/", "")
    return build.number(value, CLASS_NUMBER.type).spelled(f"{value:#x} /* {name} */")


def stored_number(value: Node, records: Mapping[str, Record]) -> Node:
    """It lies in the first polymorphic base, if there is one."""
    for base in records[value.type.key].bases:
        if records[base.type.key].is_polymorphic:
            return stored_number(build.member(value, base), records)
    return build.member(value, CLASS_NUMBER)


def numbering(reading: Reading, this: Node) -> Iterator[Node]:
    """Statements that make an object, and each of its bases, one of its own class."""
    records = reading.types.records
    record = records[this.type.key]
    for path in paths(record, records) if record.is_polymorphic else ():
        if not path or path[-1].offset:
            part = build.again(this)
            for base in path:
                part = build.member(part, base)
            yield build.evaluated(build.assign(stored_number(part, records), number(record, path)))


def numbered(reading: Reading, value: Node) -> Node:
    type_: Type = value.type.unqualified

    def make() -> Node:
        this = reading.frame.declare("self", type_)
        body = build.block(*numbering(reading, build.use(this)), build.returned(build.use(this)))
        return build.function(type_, [this], body)

    key = reading.made(f"{type_.key}@numbered", "numbered", type_, make)
    return build.call(key, type_, [type_], [value])
