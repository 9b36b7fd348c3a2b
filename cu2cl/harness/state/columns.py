"""Views raw memory by its type. A column is one scalar field, across all of a buffer's elements."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cu2cl.harness.running.trace import Bytes
from cu2cl.tree.halves import FRACTION_BITS, half_format
from cu2cl.tree.program import Bits, Form, Record
from cu2cl.tree.types import Category, Type

Values = NDArray[Any]
State = Sequence[Bytes]  # the contents of a launch's arguments, and then of its blocks


@dataclass(frozen=True)
class Leaf:
    """A scalar within a type, or the same scalar in each element of its arrays."""

    path: str  # such as `.corners[{}].x`
    offset: int
    dtype: str
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    target: Type | None = None  # of a pointer
    is_raw: bool = False  # its type does not say what the bytes are
    mask: int = 0  # of a bit-field, the bits of the scalar that are its own
    is_function: bool = False  # an address in the original, and a number in the translation
    is_bfloat16: bool = False  # numpy has no such type, so its values are read as floats

    @property
    def fraction_bits(self) -> int:
        """Of a floating-point number."""
        return FRACTION_BITS["bfloat16"] if self.is_bfloat16 else np.finfo(self.dtype).nmant

    @property
    def may_hold_address(self) -> bool:
        return self.is_raw or (self.dtype in ("u8", "i8") and not self.mask)


RAW = Leaf("", 0, "u1", is_raw=True)


@dataclass(frozen=True, eq=False)
class Column:
    part: int  # which of a state's arrays it lies in
    root: str  # the parameter or variable that leads to it
    name: str  # of the buffer or object
    leaf: Leaf
    start: int  # in bytes
    count: int
    stride: int
    first: int | None  # the index of its first element; None for a single object

    @property
    def is_float(self) -> bool:
        return self.leaf.dtype.startswith("f")

    def values(self, state: State) -> Values:
        if self.leaf.is_bfloat16:
            return (self.bits(state).astype(np.uint32) << 16).view(np.float32)
        values, mask = self.within(state[self.part], self.leaf.dtype), self.leaf.mask
        return (values & mask) // (mask & -mask) if mask else values

    def bits(self, state: State) -> Values:
        if self.leaf.mask:
            return self.values(state)
        return self.within(state[self.part], f"u{self.leaf.dtype[1:]}")

    def within(self, content: Values, dtype: str) -> Values:
        """A view of the places that the column has in an array of its part's size."""
        shape, strides = (self.count, *self.leaf.shape), (self.stride, *self.leaf.strides)
        return np.ndarray(shape, dtype, content, self.start + self.leaf.offset, strides)

    def offset_of(self, index: Sequence[int]) -> int:
        steps = zip(index, (self.stride, *self.leaf.strides), strict=True)
        return self.start + self.leaf.offset + sum(int(i) * stride for i, stride in steps)

    def element(self, index: Sequence[int]) -> str:
        """How source code would name one value."""
        subscript = "" if self.first is None else f"[{self.first + index[0]}]"
        return self.name + subscript + self.leaf.path.format(*index[1:])


def leaves(type_: Type, records: Mapping[str, Record]) -> Iterator[Leaf]:
    """Padding is in none of them."""
    record = records.get(type_.key) if type_.is_record else None
    if type_.is_array:
        for leaf in leaves(type_.element, records) if type_.count else ():
            shape, strides = (type_.count or 0, *leaf.shape), (type_.element.size, *leaf.strides)
            yield replace(leaf, path="[{}]" + leaf.path, shape=shape, strides=strides)
    elif record and record.form is Form.BUILT_IN and half_format(type_) and type_.size == 2:
        yield Leaf("", 0, "f2", is_bfloat16=half_format(type_) == "bfloat16")
    elif record and not record.is_union:
        for member in record.fields:
            if member.bits:
                yield from _bit_leaves(member.name, member.bits)
                continue
            for leaf in leaves(member.type, records):
                path = (f".{member.name}" if member.name else "") + leaf.path
                yield replace(leaf, path=path, offset=member.offset + leaf.offset)
    elif type_.is_pointer or type_.is_reference:
        yield Leaf("", 0, "u8", target=type_.element)
    elif type_.is_function:
        yield Leaf("", 0, "u8", is_function=True)
    elif type_.category is Category.FLOAT:
        yield Leaf("", 0, f"f{type_.size}")
    elif type_.category in (Category.INTEGER, Category.BOOL):
        is_unsigned = "unsigned" in type_.name or type_.category is Category.BOOL
        yield Leaf("", 0, f"{'u' if is_unsigned else 'i'}{type_.size}")
    elif type_.size > 1:
        yield replace(RAW, path=" (byte {})", shape=(type_.size,), strides=(1,))
    else:
        yield RAW


def holds_class_number(type_: Type, records: Mapping[str, Record]) -> bool:
    """The original has an address in its place, so neither program can use the other's object."""
    if type_.is_array:
        return holds_class_number(type_.element, records)
    record = records.get(type_.key) if type_.is_record else None
    return record is not None and (
        record.is_polymorphic or any(holds_class_number(f.type, records) for f in record.fields)
    )


def _bit_leaves(name: str, bits: Bits) -> Iterator[Leaf]:
    for unit in bits.units:
        in_record = ((1 << bits.width) - 1) << bits.start
        mask = (in_record >> 8 * unit.offset) % (1 << 8 * unit.type.size)
        yield Leaf(f".{name}", unit.offset, f"u{unit.type.size}", mask=mask)
