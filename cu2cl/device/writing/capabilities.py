"""The optional features of OpenCL that a kernel needs."""

import re
import struct
from collections.abc import Iterable, Iterator
from functools import partial

from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.program import Program
from cu2cl.tree.types import Category, Type

_ARITHMETIC = frozenset("+-*/")
_COMPARISONS = frozenset({"<", ">", "<=", ">=", "==", "!="})
_DECIMAL = re.compile(r"(0|[1-9]\d*|\d+\.\d*|\.\d+)([eE][-+]?\d+)?")
_LARGEST_FLOAT = 3.4028234663852886e38


def needs_long_atomics(nodes: Iterable[Node]) -> bool:
    return any(
        node.kind is Kind.INTRINSIC and node.name.startswith("atomic") and node.type.size == 8
        for node in nodes
    )


def needs_doubles(program: Program, nodes: Iterable[Node]) -> bool:
    """A device without doubles reads `0.5` as `0.5f`, which is allowed where no result changes.

    `nodes` has parents before their children.
    """
    harmless: set[Node] = set()
    for node in nodes:
        if node not in harmless and _is_double(node.type.base):
            return True
        for operand in _as_good_in_float(program, node):
            harmless.update(_doubles_atop(operand))
    return False


def _is_double(type_: Type) -> bool:
    if type_.category is Category.FLOAT:
        return type_.size >= 8
    return type_.is_record and bool(re.fullmatch(r"double\d(_\d+a)?", type_.name))


def _is_float(type_: Type) -> bool:
    return type_.category is Category.FLOAT and type_.size == 4


def _as_good_in_float(program: Program, node: Node) -> list[Node]:
    """The operands that are doubles only in name. One operation rounds alike in both types."""
    fits = partial(_fits_float, program)
    if node.kind is Kind.INTRINSIC and node.name == "printf":
        return [argument for argument in node.children if _is_widened(argument)]
    if node.kind is Kind.BINARY and node.op in _COMPARISONS:
        return list(node.children) if all(map(fits, node.children)) else []
    if node.kind is Kind.ASSIGN and _is_float(node.type) and fits(node.children[1]):
        return [node.children[1]]
    if node.kind in (Kind.CAST, Kind.CONVERT) and _is_float(node.type):
        value = node.only.bare
        is_one_step = value.kind is Kind.BINARY and value.op in _ARITHMETIC
        if _literal(program, value) is not None or (is_one_step and all(map(fits, value.children))):
            return [node.only]
    return []


def _doubles_atop(node: Node) -> Iterator[Node]:
    """Stops at the floats, which may be made from doubles of their own."""
    if _is_double(node.type):
        yield node
        yield from (part for child in node.children for part in _doubles_atop(child))


def _is_widened(node: Node) -> bool:
    return node.kind is Kind.CONVERT and _is_double(node.type) and _is_float(node.only.type)


def _literal(program: Program, node: Node) -> float | None:
    """The size of a number that is written out, with or without a sign. A macro may change."""
    node = node.bare
    if node.kind is Kind.UNARY and node.op in ("+", "-"):
        return _literal(program, node.only)
    text = program.text(node.span) if node.kind is Kind.LITERAL and node.span else ""
    return float(text) if _DECIMAL.fullmatch(text) else None


def _fits_float(program: Program, node: Node) -> bool:
    value = _literal(program, node.only if node.kind is Kind.CONVERT else node)
    if value is None or value > _LARGEST_FLOAT:
        return _is_widened(node)
    return bool(struct.unpack("f", struct.pack("f", value))[0] == value)
