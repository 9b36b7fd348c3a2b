"""Turns the uses of bit-fields into calls of small functions that shift and mask."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.layout import unsigned
from cu2cl.tree.nodes import Kind, Node, UntranslatableError
from cu2cl.tree.program import Bits, Field, field_path
from cu2cl.tree.types import INT, Category, Type, pointer_to

_LONG = Type(Category.INTEGER, "long", 8, 8)
_PROMOTED = (INT, unsigned(4))  # what C++ makes of a narrow bit-field, whatever its own type
_VERBS = {
    "=": "assign",
    "+=": "add_to",
    "-=": "subtract_from",
    "*=": "multiply",
    "/=": "divide",
    "%=": "modulo",
    "&=": "and",
    "|=": "or",
    "^=": "xor",
    "<<=": "shift_left",
    ">>=": "shift_right",
    "++x": "increment",
    "--x": "decrement",
    "x++": "post_increment",
    "x--": "post_decrement",
}


def lower_bit_field(reading: Reading, node: Node, lower: Callable[[Node], Node]) -> Node | None:
    """None unless the node reads, changes or promotes a bit-field. `lower` does its operands."""
    if found := _access(reading, node):
        return found.get(lower(_owner(node)))
    if node.kind is Kind.CONVERT and node.type in _PROMOTED and _is_bit_field(reading, node.only):
        source = node.only.type
        is_implied = source.size < 4 or source.name in (INT.name, node.type.name)
        return None if is_implied else build.cast(node.type, lower(node.only))
    if node.kind not in (Kind.ASSIGN, Kind.INCREMENT) or not _is_bit_field(reading, node.only):
        return None
    found = _access(reading, node.only.bare)
    if found is None:
        raise UntranslatableError("name the bit-field that is to be changed", node.where)
    owner = _owner(node.only.bare)
    values = [lower(value).at(None) for value in node.children[1:]]
    if node.op == "=" and build.is_pure(owner):
        return found.set(lower(owner), values[0])
    if values and build.is_pure(owner) and build.is_pure(node.children[1]):
        changed = found.combined(lower(build.again(owner)), node.op[:-1], values[0])
        return found.set(lower(owner), changed)
    return found.update(lower(owner), node.op, values)


def packed(field: Field, value: Node) -> Iterator[tuple[Field, Node]]:
    """What a bit-field's first value adds to each integer that holds it."""
    assert field.bits is not None
    if len(field.bits.units) > 1 and not build.is_pure(value):
        raise UntranslatableError("keep this value in a variable first", value.where)
    value = value.only if value.kind is Kind.CONVERT else value
    if field.type.category is Category.BOOL or value.type.category is Category.FLOAT:
        value = build.cast(field.type.unqualified, value)
    for unit in field.bits.units:
        yield unit, _placed(field.bits, unit, build.again(value))


def union_of(parts: Sequence[Node]) -> Node:
    return reduce(lambda a, b: build.binary(_grouped(a, "|"), "|", _grouped(b), a.type), parts)


@dataclass(frozen=True)
class _BitField:
    reading: Reading
    holder: Type  # volatile if the object is
    name: str
    type: Type
    bits: Bits

    def get(self, owner: Node) -> Node:
        def body(this: Node) -> list[Node]:
            return [build.returned(self._value(build.target(build.use(this))))]

        this = pointer_to(replace(self.holder, const=True))
        return self._call("get", {"this": this}, body, [build.bound(owner)])

    def set(self, owner: Node, value: Node) -> Node:
        def body(this: Node, given: Node) -> Iterator[Node]:
            for unit in self.bits.units:
                word = _word(self.bits)
                place = build.member(build.target(build.use(this)), unit)
                others = ~_mask(self.bits, unit) % (1 << 8 * unit.type.size)
                kept = build.binary(build.again(place), "&", _hexadecimal(others, word), word)
                parts = [kept] * bool(others) + [_placed(self.bits, unit, build.use(given))]
                yield build.evaluated(build.assign(place, union_of(parts)))
            yield build.returned(self.get(build.target(build.use(this))))

        parameters = {"this": pointer_to(self.holder), "value": self.type}
        return self._call("set", parameters, body, [build.bound(owner), value])

    def combined(self, owner: Node, op: str, value: Node) -> Node:
        old = self.get(owner)
        if self.bits.width < 32 + self.bits.is_signed:
            old = old if self.type.size < 4 or self.type.name == "int" else build.cast(INT, old)
        elif self.bits.width == 32 and self.type.size > 4:
            old = build.cast(unsigned(4), old)
        if value.type.category is Category.FLOAT:
            exact = build.binary(old, op, value, value.type.unqualified)
            return Node(Kind.CONVERT, self.type, (exact,))
        return build.binary(old, op, value, self.type)

    def update(self, owner: Node, op: str, values: list[Node]) -> Node:
        """Evaluates the operand first and the object once, as C++ does."""

        def body(*parameters: Node) -> list[Node]:
            this = build.target(build.use(parameters[-1]))
            new = build.use(parameters[0]) if values else build.number(1)
            if op != "=":
                new = self.combined(build.again(this), op[:-1] if values else op[1], new)
            if not op.startswith("x"):
                return [build.returned(self.set(this, new))]
            old = self.reading.frame.declare("old", self.type, self.get(build.again(this)))
            changed = build.evaluated(self.set(this, new))
            return [build.declaration(old), changed, build.returned(build.use(old))]

        parameters = {"value": values[0].type.unqualified} if values else {}
        parameters["this"] = pointer_to(self.holder)
        return self._call(_VERBS[op], parameters, body, [*values, build.bound(owner)])

    def _value(self, owner: Node) -> Node:
        bits, parts = self.bits, []
        for unit in bits.units:
            word = _word(bits)
            part = build.member(build.again(owner), unit)
            part = build.binary(part, "&", _hexadecimal(_mask(bits, unit), word), word)
            parts.append(_shifted(part, 8 * unit.offset - bits.start))
        value = union_of(parts)
        if not bits.is_signed:
            return value
        spare = 8 * value.type.size - bits.width
        signed = build.cast(_LONG if value.type.size == 8 else INT, _shifted(value, spare))
        return _shifted(signed, -spare)

    def _call(
        self,
        verb: str,
        parameters: dict[str, Type],
        body: Callable[..., Iterator[Node] | list[Node]],
        arguments: list[Node],
    ) -> Node:
        def make() -> Node:
            declared = [self.reading.frame.declare(*each) for each in parameters.items()]
            return build.function(self.type, declared, build.block(*body(*declared)))

        name, types = f"{verb}_{self.name}", list(parameters.values())
        key = f"{self.holder.key}@{name}{self.holder.volatile, *(t.name for t in types)}"
        self.reading.made(key, name, self.holder.unqualified, make)
        return build.call(key, self.type, types, (argument.at(None) for argument in arguments))


def _access(reading: Reading, node: Node) -> _BitField | None:
    if node.kind is not Kind.MEMBER:
        return None
    holder, records = _owner(node).type, reading.types.records
    path = field_path(records[holder.key], node.name, records) if holder.is_record else []
    field = path[-1][1] if path else None
    if field is None or field.bits is None:
        return None
    holder = replace(holder.unqualified, volatile=holder.volatile or field.type.volatile)
    return _BitField(reading, holder, field.name, field.type.unqualified, field.bits)


def _owner(member: Node) -> Node:
    return build.target(member.only.at(None)) if member.op == "->" else member.only.at(None)


def _is_bit_field(reading: Reading, node: Node) -> bool:
    node = node.bare
    if node.kind is Kind.CONDITIONAL or (node.kind is Kind.BINARY and node.op == ","):
        return any(_is_bit_field(reading, child) for child in node.children[1:])
    if node.kind in (Kind.ASSIGN, Kind.INCREMENT):
        return _is_bit_field(reading, node.only)
    return _access(reading, node) is not None


def _word(bits: Bits) -> Type:
    """The type to compute in."""
    return unsigned(8 if bits.width > 32 or any(u.type.size == 8 for u in bits.units) else 4)


def _mask(bits: Bits, unit: Field) -> int:
    in_record = ((1 << bits.width) - 1) << bits.start
    return (in_record >> 8 * unit.offset) % (1 << 8 * unit.type.size)


def _placed(bits: Bits, unit: Field, value: Node) -> Node:
    word = _word(bits)
    value = value if value.type.name == word.name else build.cast(word, value)
    moved = _grouped(_shifted(value, bits.start - 8 * unit.offset))
    return build.binary(moved, "&", _hexadecimal(_mask(bits, unit), word), word)


def _shifted(value: Node, left: int) -> Node:
    if not left:
        return value
    op = "<<" if left > 0 else ">>"
    return build.binary(_grouped(value), op, build.number(abs(left)), value.type)


def _grouped(value: Node, unless: str = "") -> Node:
    is_mixed = value.kind is Kind.BINARY and value.op != unless
    return Node(Kind.PARENTHESES, value.type, (value,)) if is_mixed else value


def _hexadecimal(value: int, type_: Type) -> Node:
    return build.number(value, type_).spelled(f"{value:#x}{'UL' if type_.size == 8 else 'u'}")
