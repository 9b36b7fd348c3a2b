"""Gives a floating-point constant beyond an integer type's range the value that nvcc gives it."""

import math

from clang.cindex import Cursor

from cu2cl.frontend.parser import libclang
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.types import Category


def saturated(cursor: Cursor, node: Node) -> Node:
    """`int least = FLT_MAX;` is undefined in C. Any other expression stays as it is."""
    type_ = node.type
    if node.kind not in (Kind.CAST, Kind.CONVERT) or type_.category is not Category.INTEGER:
        return node
    if node.op == "reference" or not any(c.type.category is Category.FLOAT for c in node.children):
        return node
    value = libclang.evaluate(libclang.operands(cursor)[-1]) if build.is_pure(node) else None
    if not isinstance(value, float) or math.isnan(value):
        return node
    is_signed = not type_.name.startswith("unsigned")
    own = _values(type_.size, is_signed=is_signed)
    if own[0] - 1 < value < own[-1] + 1:
        return node
    wide = _values(max(type_.size, 4), is_signed=is_signed)  # a narrower type takes the low bits
    whole = int(min(max(value, wide[0]), wide[-1]))
    narrowed = (whole - own[0]) % (1 << 8 * type_.size) + own[0]
    return Node(Kind.LITERAL, type_, span=node.span, place=node.place, value=narrowed)


def _values(size: int, *, is_signed: bool) -> range:
    count = 1 << 8 * size
    return range(-count // 2, count // 2) if is_signed else range(count)
