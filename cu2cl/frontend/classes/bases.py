"""Converts between a class and its bases. A base is a member of the struct, unless it is empty."""

from collections.abc import Mapping
from dataclasses import replace

from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Field, Record
from cu2cl.tree.types import UCHAR, Type, pointer_to

Records = Mapping[str, Record]
_NULLABLE = "nullable"


def base_path(derived: Type, base: Type, records: Records) -> list[Field]:
    """Empty if it is not a base."""
    for field in records[derived.key].bases if derived.is_record and base.is_record else ():
        if field.type.key == base.key:
            return [field]
        if rest := base_path(field.type, base, records):
            return [field, *rest]
    return []


def as_base(value: Node, base: Type, records: Records) -> Node:
    for field in base_path(value.type, base, records):
        if field in records[value.type.key].fields:
            value = build.member(value, field)
        else:
            pointer = pointer_to(field.type.with_qualifiers_of(value.type))
            value = build.target(build.cast(pointer, build.bound(value)))
    return value


def converted(value: Node, wanted: Type, records: Records) -> Node | None:
    """An object or a pointer as its base or its derived class; None if they are unrelated."""
    if not (value.type.is_pointer and wanted.is_pointer):
        return _object(value, wanted, records)
    if value.bare.op == "," and value.bare.span is None:  # a `new`, which ends with a variable
        last = converted(value.bare.children[1], wanted, records)
        return last and build.comma(value.bare.only, last)
    source, target = value.type.element, wanted.element
    path = base_path(source, target, records) or base_path(target, source, records)
    whole = value.only.at(None) if value.kind is Kind.ADDRESS else build.target(value)
    if whole.kind is Kind.ASSIGN:  # a placement new, whose members C has no address of
        whole = Node(Kind.DEREFERENCE, source, (value,))
    moved = _object(whole, target, records)
    if moved is None:
        return None
    address = replace(build.bound(moved), type=wanted.unqualified)
    if not _offset(path) or value.bare.kind is Kind.ADDRESS:
        return address
    if not build.is_pure(value):
        message = "keep this pointer in a variable before converting it, as it may be null"
        return replace(address, op="bind", name=message)
    null = Node(Kind.CONVERT, wanted, (build.number(0),))
    return replace(build.choice(build.again(value), address, null), op=_NULLABLE)


def pointee(pointer: Node) -> Node:
    """What a pointer that cannot be null points to."""
    return build.target(pointer.children[1] if pointer.op == _NULLABLE else pointer)


def check_null_conversions(tree: Node) -> None:
    """A conversion that `pointee` did not take in would have turned null into an offset."""
    for node in tree.walk():
        if node.kind is Kind.ADDRESS and node.name:
            raise UntranslatableError(node.name, node.where)


def _object(value: Node, wanted: Type, records: Records) -> Node | None:
    if base_path(value.type, wanted, records):
        return as_base(value, wanted, records)
    path = base_path(wanted, value.type, records)
    return as_derived(value, wanted, path) if path else None


def as_derived(value: Node, wanted: Type, path: list[Field]) -> Node:
    address = build.bound(value)
    if offset := _offset(path):
        bytes_ = pointer_to(UCHAR.with_qualifiers_of(value.type))
        address = build.binary(build.cast(bytes_, address), "-", build.number(offset), bytes_)
    return build.target(build.cast(pointer_to(wanted), address))


def _offset(path: list[Field]) -> int:
    return sum(field.offset for field in path)
