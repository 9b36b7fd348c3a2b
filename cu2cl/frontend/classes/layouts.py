"""Fits finished trees to the structs that are printed: their bit-fields, lists and assignments."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from cu2cl.frontend.classes import bit_fields, class_numbers
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build, layout
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Field, Form, Record
from cu2cl.tree.types import UCHAR, Type, pointer_to, reference_to

_CONVERTING = (Kind.CALL, Kind.VARIABLE, Kind.RETURN)


class LayoutLowering:
    """To be made once every class is known, since a derived class decides how a base is copied."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._records = reading.types.records
        self._own_bytes: dict[str, int] = {}  # of the bases whose padding is in use
        printed = [r for r in self._records.values() if r.form in (Form.PRINTED, Form.FLOATING)]
        self._reordered = {r.key for r in printed if self._is_reordered(r)}
        for record in printed:
            for base in (base for base in record.bases if base not in record.fields):
                self._limit(base.type, 0)
            layers = layout.layers(record)
            for under, over in pairwise(layers):
                self._limit(under[-1].type, over[0].offset - under[-1].offset)

    @property
    def is_needed(self) -> bool:
        return bool(self._reordered or self._own_bytes)

    def lower(self, node: Node) -> Node:
        if lowered := bit_fields.lower_bit_field(self._reading, node, self.lower):
            return lowered.at(node.place)
        if node.kind is Kind.LIST and node.type.is_record and node.type.key in self._reordered:
            return node if node.op == "zero" else self._list(node).at(node.place)
        converts = node.kind in _CONVERTING or (node.kind is Kind.ASSIGN and node.op == "=")
        node = node.map(self._converted if converts else self.lower)
        is_copy = node.kind is Kind.ASSIGN and node.type.is_record
        if is_copy and node.type.key in self._own_bytes:
            return self._assignment(*node.children).at(node.place)
        return node

    def _converted(self, value: Node) -> Node:
        """Where C converts to a declared type anyway, a bit-field needs no cast to promote it."""
        return value.map(self.lower) if value.kind is Kind.CONVERT else self.lower(value)

    def _is_reordered(self, record: Record) -> bool:
        unnamed = (self._records[field.type.key] for field in record.fields if not field.name)
        is_plain = layout.takes_values_in_order(record) and not record.is_polymorphic
        return not is_plain or any(map(self._is_reordered, unnamed))

    def _limit(self, type_: Type, size: int) -> None:
        if size < self._own_bytes.get(type_.key, type_.size):
            self._own_bytes[type_.key] = size
            for base in self._records[type_.key].bases:
                self._limit(base.type, max(size - base.offset, 0))

    def _list(self, node: Node) -> Node:
        """Names what each value is for. One list can fill only one layer of the struct."""
        type_, record = node.type.unqualified, self._records[node.type.key]
        values = list(self._values(node))
        whole = build.zero(type_)
        for position, layer in enumerate(layout.layers(record)):
            own = self._designated(values, layer)
            part = Node(Kind.LIST, type_, own) if own else build.zero(type_)
            whole = self._merged(whole, part, layer[0].offset) if position else part
        return class_numbers.numbered(self._reading, whole) if record.is_polymorphic else whole

    def _values(self, node: Node) -> Iterator[tuple[Field, Node]]:
        """With the members of anonymous structs in their place."""
        fields = self._records[node.type.key].fields
        for field, child in zip(fields, node.children, strict=False):
            is_named = child.kind is Kind.DESIGNATED
            own = next(f for f in fields if f.name == child.name) if is_named else field
            value = child.only if is_named else child
            if own.name:
                yield own, self.lower(value).at(None)
            elif value.kind is Kind.LIST:
                yield from self._values(value)
            else:
                raise UntranslatableError("this anonymous member needs braces", value.where)

    def _designated(self, values: list[tuple[Field, Node]], layer: list[Field]) -> tuple[Node, ...]:
        parts: dict[Field, list[Node]] = {}
        for field, value in values:
            for member, part in bit_fields.packed(field, value) if field.bits else [(field, value)]:
                parts.setdefault(member, []).append(part)
        own = set(self._flattened(layer))
        return tuple(
            Node(Kind.DESIGNATED, member.type, (bit_fields.union_of(each),), name=member.name)
            for member, each in parts.items()
            if member in own
        )

    def _flattened(self, members: list[Field]) -> Iterator[Field]:
        for member in members:
            inner = None if member.name else self._records[member.type.key]
            yield from self._flattened(layout.members(inner)) if inner else [member]

    def _merged(self, first: Node, second: Node, size: int) -> Node:
        type_ = first.type

        def make() -> Node:
            bases, rest = (self._reading.frame.declare(name, type_) for name in ("bases", "rest"))
            copying = self._copying(build.use(rest), build.use(bases), size)
            body = build.block(copying, build.returned(build.use(rest)))
            return build.function(type_, [bases, rest], body)

        key = self._reading.made(f"{type_.key}@merge{size}", "merge", type_, make)
        return build.call(key, type_, [type_, type_], [first, second])

    def _assignment(self, place: Node, value: Node) -> Node:
        """Leaves the padding alone, where a derived class keeps members."""
        type_ = place.type.unqualified
        size = self._own_bytes[type_.key]
        parameters = [type_, pointer_to(replace(type_, volatile=place.type.volatile))]
        result = reference_to(parameters[1].element)

        def make() -> Node:
            other, this = map(self._reading.frame.declare, ("other", "this"), parameters)
            own = build.target(build.use(this))
            copying = [self._copying(own, build.use(other), size)] if size else []
            body = build.block(*copying, build.returned(build.again(own)))
            return build.function(result, [other, this], body)

        key = f"{type_.key}@store{place.type.volatile}"
        self._reading.made(key, "store", type_, make)
        return build.call(key, result, parameters, [value.at(None), build.bound(place.at(None))])

    def _copying(self, to: Node, source: Node, size: int) -> Node:
        def byte(value: Node, counter: Node) -> Node:
            bytes_ = pointer_to(UCHAR.with_qualifiers_of(value.type))
            first = build.cast(bytes_, build.bound(value))
            return Node(Kind.INDEX, bytes_.element, (first, build.use(counter)))

        def body(counter: Node) -> Node:
            return build.evaluated(build.assign(byte(to, counter), byte(source, counter)))

        return build.counting(*self._reading.frame.fresh("i"), size, body)
