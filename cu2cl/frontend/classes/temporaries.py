"""Gives a variable to each temporary that has a destructor, within one full expression."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

from cu2cl.frontend.classes.destructors import destruction
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError, decays
from cu2cl.tree.program import has_destructor
from cu2cl.tree.types import BOOL, VOID, Type, reference_to


class Use(Enum):
    """What becomes of an expression's value."""

    INITIALISES = auto()  # a new object is built in its final place, so it is no temporary
    BOUND = auto()  # to a reference, which makes a temporary live as long as itself
    OTHER = auto()


@dataclass(frozen=True)
class Living:
    """An object that has yet to be destroyed."""

    place: Node
    flag: Node | None = None  # the variable that says whether it was made

    def ending(self, reading: Reading) -> Node:
        statement = destruction(reading, build.again(self.place))
        return build.if_(build.use(self.flag), statement) if self.flag else statement


def use_for(type_: Type) -> Use:
    """By a variable of this type."""
    return Use.BOUND if type_.is_reference else Use.INITIALISES


class FullExpression:
    def __init__(self, reading: Reading, block: Callable[[Node], Node]) -> None:
        """`block` deals with the statements of a `({ ... })`."""
        self._reading = reading
        self._block = block
        self.ahead: list[Node] = []  # declarations
        self.temporaries: list[Living] = []
        self.extended: list[Living] = []
        self._has_begun = False  # so what comes next cannot move ahead of the statement
        self._is_conditional = False

    def endings(self) -> list[Node]:
        return [each.ending(self._reading) for each in reversed(self.temporaries)]

    def visit(self, node: Node, use: Use) -> Node:
        if use is not Use.INITIALISES and self._is_destroyed(node.type) and build.is_new(node):
            return self._held(node, use)
        if node.kind is Kind.SIZEOF:
            return node
        if node.kind is Kind.STATEMENTS:
            self._has_begun = True
            return self._statements(node)
        if node.kind is Kind.CALL:
            node = self._by_address(node)
        children, outer = list(node.children), self._is_conditional
        order = range(len(children))
        for index in reversed(order) if build.is_right_first(node) else order:
            self._is_conditional |= index > 0 and _may_skip(node)
            children[index] = self.visit(children[index], _use_of(node, index, use))
        self._is_conditional, self._has_begun = outer, True
        return node.with_children(children)

    def _is_destroyed(self, type_: Type) -> bool:
        return has_destructor(type_, self._reading.types.records)

    def _by_address(self, call: Node) -> Node:
        """As with nvcc, the caller owns an argument that has a destructor, and passes its place."""
        types = tuple(reference_to(t) if self._is_destroyed(t) else t for t in call.parameters)
        return call if types == call.parameters else replace(call, parameters=types)

    def _statements(self, node: Node) -> Node:
        block = self._block(node.only)
        if not node.type.is_void and block.children[-1].place != node.only.children[-1].place:
            message = "a statement expression that has a value cannot end with a destructor"
            raise UntranslatableError(message, node.where)
        return node.with_children([block])

    def _held(self, node: Node, use: Use) -> Node:
        frame, can_move = self._reading.frame, not self._has_begun
        # What an aggregate's references are bound to lives as long as the aggregate.
        known = len(self.extended)
        value = self.visit(node, Use.INITIALISES).at(None)
        living = self.extended if use is Use.BOUND else self.temporaries
        if use is not Use.BOUND:
            living += self.extended[known:]
            del self.extended[known:]
        type_ = node.type.unqualified
        held = frame.declare("temporary", type_, value if can_move else None)
        self.ahead.append(build.declaration(held))
        if can_move:
            self._has_begun = False
            living.append(Living(build.use(held)))
            return build.use(held)
        if type_.is_array:
            raise UntranslatableError("a temporary array is not supported here", node.where)
        made, flag = build.first_value(build.use(held), value), None
        if self._is_conditional:
            flag = frame.declare(f"has_{held.name}", BOOL, build.number(0, BOOL))
            self.ahead.append(build.declaration(flag))
            made = build.binary(made, ",", build.assign(build.use(flag), build.number(1, BOOL)))
        living.append(Living(build.use(held), flag))
        address = build.bound(build.use(held))
        return build.target(build.comma(made, address))

    def as_expression(self, value: Node) -> Node:
        """For a loop's header, where no statements can stand."""
        if value.type.is_void:
            statements = [build.evaluated(value), *self.endings()]
            return Node(Kind.STATEMENTS, VOID, (build.block(*self.ahead, *statements),))
        held = self._reading.frame.declare("value", value.type.unqualified, value.at(None))
        statements = [build.declaration(held), *self.endings(), build.evaluated(build.use(held))]
        return Node(Kind.STATEMENTS, held.type, (build.block(*self.ahead, *statements),))


def _may_skip(node: Node) -> bool:
    return node.kind is Kind.CONDITIONAL or (node.kind is Kind.BINARY and node.op in ("&&", "||"))


def _use_of(parent: Node, index: int, use: Use) -> Use:
    """Of one operand, given the use of the whole."""
    child = parent.children[index]
    passed = Use.BOUND if use is Use.BOUND else Use.OTHER
    match parent.kind:
        case Kind.LIST | Kind.DESIGNATED:
            return Use.BOUND if child.op == "bind" else Use.INITIALISES
        case Kind.ASSIGN if index and parent.name == build.FIRST_VALUE:
            return Use.INITIALISES
        case Kind.PARENTHESES:
            return use
        case Kind.CONDITIONAL | Kind.BINARY if index and parent.op in ("", ","):
            return use
        case Kind.MEMBER if parent.op == "." or child.span is None:
            return passed if parent.op == "." or child.kind is Kind.CAST else Use.OTHER
        case Kind.INDEX | Kind.CONVERT if child.type.is_array or decays(child):
            return passed
        case Kind.ADDRESS | Kind.CAST if parent.op in ("bind", "reference"):
            return passed
        case Kind.DEREFERENCE | Kind.CAST if child.op == "bind" or _is_base_cast(child):
            return passed
    return Use.OTHER


def _is_base_cast(node: Node) -> bool:
    return node.kind is Kind.CAST and node.only.op == "bind"
