"""Keeps two results that C leaves undefined, and that NVIDIA's hardware defines.

A shift by the operand's width or more shifts all bits out. A floating-point value beyond an
integer type's range becomes the nearer end of it. Both become calls into operators.cl.
"""

from collections.abc import Callable
from dataclasses import replace

from cu2cl.device.context import Context, Scope
from cu2cl.device.places import changed_locals, local_key
from cu2cl.device.printing import scalar_name
from cu2cl.device.warps.sums import file_constants
from cu2cl.device.writing.library_instances import is_of_library
from cu2cl.device.writing.ranges import Ranges
from cu2cl.text.passes import Pass
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, Operand, Part, Precedence, compose, decays
from cu2cl.tree.types import INT, Category

DEFINED = "as the hardware"  # the `name` of such a shift or conversion
CONSTANT = "as the hardware, in a constant"  # of a shift that C must be able to fold
_SHIFTS = {"<<": "cu2cl_shl", ">>": "cu2cl_shr"}
_CASTS = ("cu2cl_int", "cu2cl_uint", "cu2cl_long", "cu2cl_ulong")
FUNCTIONS = frozenset({*_SHIFTS.values(), *map(str.upper, _SHIFTS.values()), *_CASTS})
_FLOATS = ("float", "double")


def mark_operators(context: Context) -> None:
    """Comes before masks, which hide the bounds of loops."""
    constants = file_constants(context)
    for instance in context.instances.values():
        is_own = not is_of_library(instance.function)
        if is_own and any(map(_may_be_undefined, instance.tree.walk())):
            instance.tree = _Marking(Ranges(context, instance, constants)).visit(instance.tree)


def lower_operator(scope: Scope, node: Node) -> Node:
    operands = [child.bare for child in node.children]
    if node.kind is Kind.BINARY:
        written = next(n for n in operands[0].walk() if n.kind is not Kind.CONVERT or n.form)
        value: list[Part] = [operands[0]]
        if written.type.size < INT.size:  # a call would not promote it
            value = ["(int)", Operand(operands[0], Precedence.UNARY)]
        function = _SHIFTS[node.op].upper() if node.name == CONSTANT else _SHIFTS[node.op]
        parts = (f"{function}(", *value, ", ", operands[1], ")")
        return compose(Kind.TEXT, node.type, *parts, rule=Pass.OPERATORS)
    name = scalar_name(node.type.name) or "int"
    whole = name if node.type.size >= 4 else "uint" if name.startswith("u") else "int"
    text = f"cu2cl_{whole}("
    call = compose(Kind.TEXT, node.type, text, operands[0], ")", rule=Pass.OPERATORS)
    if whole == name:
        return call
    narrowed = f"({scope.printer.declare(node.type.unqualified)})"
    return compose(Kind.CAST, node.type, narrowed, call, precedence=Precedence.UNARY)


def _may_be_undefined(node: Node) -> bool:
    if node.kind in (Kind.BINARY, Kind.ASSIGN) and node.op.rstrip("=") in _SHIFTS:
        return True
    is_update = node.kind is Kind.ASSIGN and node.op != "="
    is_conversion = node.kind in (Kind.CAST, Kind.CONVERT) and node.op != "reference"
    return (
        (is_update or is_conversion)
        and node.type.category is Category.INTEGER
        and any(operand.type.name in _FLOATS for operand in node.children[-1:])
    )


class _Marking:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges

    def visit(self, node: Node) -> Node:
        if node.kind is Kind.SIZEOF:
            return node
        if node.kind is Kind.LABEL:  # C++ allows nothing undefined in a case's value
            return node.with_children([*node.children[:-1], self.visit(node.children[-1])])
        if self._is_rotation(node):
            return node.map(lambda side: _within(side, lambda shift: shift.map(self.visit)))
        done = node.map(self.visit)
        if not _may_be_undefined(node) or self._is_safe(node):
            return done
        if node.kind is Kind.ASSIGN:
            return _as_plain_assignment(done, is_value_first=self._may_interfere(*node.children))
        return replace(done, name=CONSTANT if self._ranges.is_constant(node) else DEFINED)

    def _may_interfere(self, place: Node, value: Node) -> bool:
        """Whether computing the value may change the object, or which object is meant."""
        key = local_key(place) if place.bare.kind is Kind.NAME else ""
        if key and key not in self._ranges.sums.exposed:
            return key in changed_locals(value)
        return any(map(_may_write, value.walk()))

    def _is_safe(self, node: Node) -> bool:
        last = node.children[-1]
        if node.op.rstrip("=") not in _SHIFTS:
            return node.kind is not Kind.ASSIGN and self._ranges.is_constant(last)
        low, high = self._ranges.of(last)
        is_unknown_constant = low != high and self._ranges.is_constant(last)
        return is_unknown_constant or (low >= 0 and high < 8 * max(node.type.size, INT.size))

    def _is_rotation(self, node: Node) -> bool:
        """`x << n | x >> (32 - n)` gives `x` for a count of 0 or 32, however shifts treat those."""
        if node.kind is not Kind.BINARY or node.op != "|":
            return False
        one, other = (side.bare for side in node.children)
        is_unsigned = one.type.name.startswith("unsigned") and one.type == other.type
        if {one.op, other.op} != _SHIFTS.keys() or not is_unsigned:
            return False
        value = self._ranges.sums.value
        total = value(one.children[1]) + value(other.children[1])
        return value(one.only) == value(other.only) and total == (8 * one.type.size, frozenset())


def _within(node: Node, change: Callable[[Node], Node]) -> Node:
    """Changes what is inside any parentheses."""
    is_wrapped = node.kind is Kind.PARENTHESES
    return node.map(lambda inner: _within(inner, change)) if is_wrapped else change(node)


def _may_write(node: Node) -> bool:
    if node.kind is Kind.INTRINSIC:  # a barrier takes nothing, and an atomic a pointer
        return not node.children or any(each.type.pointers() for each in node.children)
    return node.kind in (Kind.CALL, Kind.ASSIGN, Kind.INCREMENT)


def _as_plain_assignment(update: Node, *, is_value_first: bool) -> Node:
    """`x op= y` as `x = x op y`. What has effects in `x` is computed once, ahead."""
    ahead: list[Node] = []
    value = _held(update.children[1], ahead) if is_value_first else update.children[1].at(None)
    place = _settled(update.only, ahead).at(None)
    op, own = update.op[:-1], update.type.unqualified
    if op in _SHIFTS:
        wide = own if own.size >= INT.size else INT
        result = replace(build.binary(build.again(place), op, value, wide), name=DEFINED)
    else:
        exact = build.binary(build.again(place), op, value, value.type.unqualified)
        result = Node(Kind.CONVERT, own, (exact,), name=DEFINED)
    assignment = build.assign(place, result)
    if not ahead:
        return assignment
    return Node(Kind.STATEMENTS, own, (build.block(*ahead, build.evaluated(assignment)),))


def _settled(place: Node, ahead: list[Node]) -> Node:
    """An object, named by the variables that this adds to `ahead`."""

    def settle(part: Node) -> Node:
        is_object = place.kind is Kind.PARENTHESES or place.op == "." or decays(place)
        if build.is_pure(part):
            return part
        if is_object or decays(part):
            return _settled(part, ahead)
        return _held(part, ahead)

    return place.map(settle)


def _held(value: Node, ahead: list[Node]) -> Node:
    name = f"cu2cl_at{len(ahead) or ''}"
    held = build.variable(f"@{name}", name, value.type.unqualified, value.at(None))
    ahead.append(build.declaration(held))
    return build.use(held)
