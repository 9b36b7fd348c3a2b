"""Makes nodes for what C++ does without writing it. They have no text, and are printed anew."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from cu2cl.text.source import Span
from cu2cl.tree.nodes import NOTHING, Kind, Node
from cu2cl.tree.program import Field
from cu2cl.tree.types import BOOL, INT, VOID, Type, pointer_to

_EFFECTFUL = (Kind.CALL, Kind.INTRINSIC, Kind.ASSIGN, Kind.INCREMENT, Kind.STATEMENTS)
_COMPARISONS = ("operator==", "operator!=", "operator<=", "operator>=")
COPY = "copy"  # the `op` of a conversion that makes a new object like its operand
FIRST_VALUE = "first value"  # the `name` of an assignment that constructs its target


def again(node: Node) -> Node:
    """A copy for one more use. Passes tell nodes apart by identity."""
    return node.rewrite(replace).at(None)


def is_pure(node: Node) -> bool:
    return not any(part.kind in _EFFECTFUL for part in node.walk())


def is_new(node: Node) -> bool:
    """Whether an expression of class type makes an object, rather than naming one."""
    if node.kind in (Kind.PARENTHESES, Kind.CONDITIONAL, Kind.BINARY):
        return is_new(node.children[-1])
    makes = node.kind in (Kind.CALL, Kind.INTRINSIC, Kind.LIST, Kind.STATEMENTS)
    return (makes and node.op != "reference") or node.op == COPY


def is_right_first(node: Node) -> bool:
    """Whether this is an assignment, built in or overloaded, whose right side goes first."""
    if node.kind is not Kind.CALL or len(node.children) != 2:
        return node.kind is Kind.ASSIGN and node.name != FIRST_VALUE
    is_operator = node.name.startswith("operator") and node.name.endswith("=")
    is_implicit = node.key.endswith(("@assign", "@move_assign"))
    return is_implicit or (is_operator and node.name not in _COMPARISONS)


def number(value: int | float, type_: Type = INT) -> Node:
    return Node(Kind.LITERAL, type_.unqualified, value=value)


def zero(type_: Type) -> Node:
    return Node(Kind.LIST, type_, op="zero")


def null(target: Type) -> Node:
    return Node(Kind.CAST, pointer_to(target), (Node(Kind.LITERAL, INT),))


def variable(key: str, name: str, type_: Type, value: Node | None = None) -> Node:
    return Node(Kind.VARIABLE, type_, (value,) if value else (), name=name, key=key)


def use(declared: Node) -> Node:
    """Names a variable. A reference stands for its object."""
    type_ = declared.type.element if declared.type.is_reference else declared.type
    return Node(Kind.NAME, type_, name=declared.name, key=declared.key, storage=declared.storage)


def target(pointer: Node) -> Node:
    """`*pointer`."""
    if pointer.kind is Kind.ADDRESS and pointer.span is None:
        return pointer.only
    return Node(Kind.DEREFERENCE, pointer.type.element, (pointer,))


def bound(value: Node) -> Node:
    """The pointer that a reference to `value` would hold. A temporary is made if one is needed."""
    return Node(Kind.ADDRESS, pointer_to(value.type), (value,), op="bind")


def member(owner: Node, field: Field) -> Node:
    """The field itself: for a reference, the pointer."""
    type_ = field.type.with_qualifiers_of(owner.type)
    if owner.kind is Kind.DEREFERENCE and owner.span is None:
        return Node(Kind.MEMBER, type_, owner.children, op="->", name=field.name)
    return Node(Kind.MEMBER, type_, (owner,), op=".", name=field.name)


def element(array: Node, index: Node) -> Node:
    first = Node(Kind.CONVERT, pointer_to(array.type.element), (array,))
    return Node(Kind.INDEX, array.type.element, (first, index))


def indexed(pointer: Node, index: Node) -> Node:
    return Node(Kind.INDEX, pointer.type.element, (pointer, index))


def binary(left: Node, op: str, right: Node, type_: Type = BOOL) -> Node:
    return Node(Kind.BINARY, type_, (left, right), op=op)


def comma(first: Node, second: Node) -> Node:
    return binary(first, ",", second, second.type)


def choice(condition: Node, then: Node, otherwise: Node) -> Node:
    return Node(Kind.CONDITIONAL, then.type, (condition, then, otherwise))


def cast(type_: Type, value: Node) -> Node:
    return Node(Kind.CAST, type_, (value,))


def call(key: str, result: Type, parameters: Sequence[Type], arguments: Iterable[Node]) -> Node:
    """Of the function with this key."""
    type_, op = (result.element, "reference") if result.is_reference else (result, "")
    return Node(Kind.CALL, type_, tuple(arguments), op=op, key=key, parameters=tuple(parameters))


def intrinsic(name: str, result: Type, *arguments: Node) -> Node:
    """A call of a function from the rule table."""
    parameters = tuple(argument.type for argument in arguments)
    return Node(Kind.INTRINSIC, result, arguments, name=name, parameters=parameters)


def assign(place: Node, value: Node, op: str = "=") -> Node:
    return Node(Kind.ASSIGN, place.type, (place, value), op=op)


def first_value(place: Node, value: Node) -> Node:
    return replace(assign(place, value), name=FIRST_VALUE)


def evaluated(expression: Node) -> Node:
    return Node(Kind.EXPRESSION, VOID, (expression,))


def returned(*value: Node) -> Node:
    return Node(Kind.RETURN, VOID, value)


def declaration(*variables: Node) -> Node:
    return Node(Kind.DECLARATION, VOID, variables)


def block(*statements: Node) -> Node:
    return Node(Kind.BLOCK, VOID, tuple(statement.at(None) for statement in statements))


def if_(condition: Node, then: Node, otherwise: Node = NOTHING) -> Node:
    return Node(Kind.IF, VOID, (condition, then, otherwise))


def for_(start: Node, condition: Node, step: Node, body: Node) -> Node:
    return Node(Kind.LOOP, VOID, (start, condition, step, body), op="for")


def counting(key: str, name: str, count: int, body: Callable[[Node], Node]) -> Node:
    """A loop from 0 up to `count`. `body` is given the counter's declaration."""
    counter = variable(key, name, INT, number(0))
    step = Node(Kind.INCREMENT, INT, (use(counter),), op="x++")
    return for_(declaration(counter), binary(use(counter), "<", number(count)), step, body(counter))


def function(result: Type, parameters: Sequence[Node], body: Node) -> Node:
    return Node(Kind.FUNCTION, result, (*parameters, body))


def inserted(statements: Iterable[Node], span: Span, offset: int) -> list[Node]:
    """Statements for a block that has text, placed between two of its own."""
    return [statement.at(Span(span.file, offset, offset)) for statement in statements]


def with_statements(body: Node, statements: Sequence[Node]) -> Node:
    """A block with other statements. Those that have no place go just ahead of the next."""
    if body.span is None:
        return replace(body, children=block(*statements).children)
    placed: list[Node] = []
    offset = body.span.end - 1
    for statement in reversed(statements):
        offset = statement.place.start if statement.place else offset
        placed += [statement] if statement.place else inserted([statement], body.span, offset)
    return replace(body, children=tuple(reversed(placed)))


def with_first(body: Node, *statements: Node) -> Node:
    """A block, or any other statement, with more statements at its start."""
    if body.kind is not Kind.BLOCK or body.op == "chosen":
        return block(*statements, body)
    if body.span is None:
        return block(*statements, *body.children)
    added = inserted(statements, body.span, body.span.start + 1)
    return replace(body, children=(*added, *body.children))


def with_last(body: Node, *statements: Node) -> Node:
    """A block, or any other statement, with more statements at its end."""
    if body.kind is not Kind.BLOCK or body.op == "chosen":
        return block(body, *statements)
    if body.span is None:
        return block(*body.children, *statements)
    added = inserted(statements, body.span, body.span.end - 1)
    return replace(body, children=(*body.children, *added))
