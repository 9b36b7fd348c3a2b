"""Tells between which bounds an integer lies, where a function's own text shows that."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from cu2cl.device.context import Context, Instance
from cu2cl.device.places import changed_locals, local_key
from cu2cl.device.warps.sums import WARP_SIZE, Sums
from cu2cl.tree.nodes import Kind, Node, Storage

_WRAPPERS = (Kind.PARENTHESES, Kind.CONVERT, Kind.CAST)
_COMPUTING = (*_WRAPPERS, Kind.LITERAL, Kind.UNARY, Kind.BINARY, Kind.CONDITIONAL)
_MOST_DEPTH = 24  # of the operations and variables that one bound is followed through


class Range(NamedTuple):
    low: float = -math.inf
    high: float = math.inf


class Ranges:
    """Sums and products are taken not to overflow."""

    def __init__(self, context: Context, instance: Instance, constants: Mapping[str, Node]) -> None:
        self._program = context.program
        self._function = function = instance.tree
        self._arguments = {a.parameter: a.value for a in instance.function.template_arguments}
        self.sums = Sums(context, function, constants)
        self._known: dict[Node, Range] = {}
        self._own_constants: set[str] = set()
        for node in function.children[-1].walk():
            is_fixed = node.kind is Kind.VARIABLE and node.type.const and node.children
            if is_fixed and (node.value is not None or self.is_constant(node.only)):
                self._own_constants.add(node.key)

    def is_constant(self, node: Node) -> bool:
        if node.kind is Kind.NAME:
            is_outer = node.storage in (Storage.FILE_CONSTANT, Storage.ENUMERATOR)
            return is_outer or node.key in self._own_constants
        is_computed = node.kind in _COMPUTING and all(map(self.is_constant, node.children))
        return is_computed or node.kind is Kind.SIZEOF

    def of(self, node: Node, depth: int = 0) -> Range:
        if node not in self._known:
            self._known[node] = self._found(node, depth + 1) if depth < _MOST_DEPTH else Range()
        return self._known[node]

    def _found(self, node: Node, depth: int) -> Range:
        if self.is_constant(node) and not (value := self.sums.value(node)).terms:
            return Range(value.constant, value.constant)
        if node.kind is Kind.LITERAL and node.span:
            argument = self._arguments.get(self._program.text(node.span))
            return Range() if argument is None else Range(argument, argument)
        if node.kind in _WRAPPERS and node.children:
            return self.of(node.only, depth)
        if node.kind is Kind.BUILTIN and node.name == "warpSize":
            return Range(WARP_SIZE, WARP_SIZE)
        if node.kind is Kind.NAME and node.key in self._steady:
            return self.of(self._steady[node.key], depth)
        if node.kind is Kind.NAME and node in self._loops:
            return self._counted(self._loops[node], depth)
        if node.kind is Kind.BINARY:
            left, right = (self.of(child, depth) for child in node.children)
            is_natural = node.op == "%" and _is_unsigned(node)
            return _combined(node.op, Range(0) if is_natural else left, right)
        if node.kind is Kind.CONDITIONAL:
            lows, highs = zip(*(self.of(arm, depth) for arm in node.children[1:]), strict=True)
            return Range(min(lows), max(highs))
        return Range(0) if _is_unsigned(node) else Range()

    @cached_property
    def _steady(self) -> dict[str, Node]:
        """The values of the variables that keep their first."""
        changed = changed_locals(self._function)
        declared = (n for n in self._function.children[-1].walk() if n.kind is Kind.VARIABLE)
        return {
            each.key: each.only
            for each in declared
            if each.children and each.storage is Storage.AUTOMATIC and each.key not in changed
        }

    @cached_property
    def _loops(self) -> dict[Node, Node]:
        """For each use of a counter in the body of its `for`, which leaves it alone, that loop."""
        found: dict[Node, Node] = {}
        for loop in (node for node in self._function.walk() if node.op == "for"):
            key, body = _counter(loop), loop.children[-1]
            if key and key not in self.sums.exposed and key not in changed_locals(body):
                found |= {n: loop for n in body.walk() if n.kind is Kind.NAME and n.key == key}
        return found

    def _counted(self, loop: Node, depth: int) -> Range:
        start, condition, step, _ = loop.children
        first, bound = self.of(start.only.children[-1], depth), condition.bare.children[1]
        limit, op = self.of(bound, depth), condition.bare.op
        way = step.op.strip("x")[0]
        if len(step.children) > 1 and self.of(step.children[1], depth).low < 0:
            return Range()
        if op in ("<", "<=") and way in "+*<":
            return Range(first.low, limit.high - (op == "<"))
        if op in (">", ">=") and way in "-/>":
            return Range(limit.low + (op == ">"), first.high)
        return Range()


def _is_unsigned(node: Node) -> bool:
    return node.type.name.startswith("unsigned")


def _counter(loop: Node) -> str:
    """The variable that a `for` sets, compares with a bound and steps; empty if there is none."""
    start, condition, step, _ = loop.children
    is_set = len(start.children) == 1 and (
        (start.only.kind is Kind.VARIABLE and start.only.children) or start.only.op == "="
    )
    is_stepped = step.kind in (Kind.ASSIGN, Kind.INCREMENT) and step.only.kind is Kind.NAME
    if not (is_set and is_stepped and condition.bare.kind is Kind.BINARY):
        return ""
    compared = condition.bare.only
    while compared.kind in _WRAPPERS and compared.children:
        compared = compared.only
    keys = {start.only.key or local_key(start.only.only), compared.key, step.only.key}
    return keys.pop() if len(keys) == 1 else ""


def _combined(op: str, left: Range, right: Range) -> Range:
    masks = [side.high for side in (left, right) if side.low >= 0]
    is_known = all(map(math.isfinite, (*left, *right)))
    match op:
        case "+":
            return Range(left.low + right.low, left.high + right.high)
        case "-":
            return Range(left.low - right.high, left.high - right.low)
        case "&" if masks:
            return Range(0, min(masks))
        case "%" if left.low >= 0 and right.low > 0:
            return Range(0, right.high - 1)
        case "*" if is_known:
            products = [a * b for a in left for b in right]
            return Range(min(products), max(products))
        case "*" | "/" | ">>" if len(masks) == 2 and not is_known:
            return Range(0)
        case "<<" if is_known and len(masks) == 2 and right.high < 64:
            return Range(left.low * 2**right.low, left.high * 2**right.high)
        case ">>" if is_known and len(masks) == 2 and right.high < 64:
            return Range(0, left.high // 2**right.low)
        case "/" if is_known and len(masks) == 2 and right.low:
            return Range(0, left.high // right.low)
    return Range()
