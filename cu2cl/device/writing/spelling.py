"""Gives a form to the nodes that have no text: what C++ does unasked, and the system's code."""

from dataclasses import replace

from cu2cl.device.context import Scope
from cu2cl.device.writing.render import needed, precedence_of
from cu2cl.tree.nodes import Kind, Node, Precedence, Slot

Form = list[str | int]  # a number stands for that child
_INDENT = "    "
_NESTING = (Kind.BLOCK, Kind.IF, Kind.LOOP, Kind.HINTED, Kind.SWITCH)


def spell(scope: Scope, node: Node) -> Node:
    """For a node whose children are done. One that has text or a form already is left alone."""
    if node.span is not None or node.form is not None:
        return node
    node = _simplified(node)
    form = _expression(scope, node) or _statement(node)
    if form is None:
        return node
    slots = (Slot(part, _needs(node, part)) if isinstance(part, int) else part for part in form)
    return replace(node, form=tuple(slots), precedence=precedence_of(node))


def as_body(block: Node) -> Node:
    """A function's block that has no text, with a line for each statement."""
    children = tuple(map(_on_lines, block.children))
    lines = (
        (f"\n{_INDENT}", Slot(index, Precedence.COMMA, _INDENT * _is_printed(child)))
        for index, child in enumerate(children)
        if child.kind is not Kind.NOTHING
    )
    form = ("{", *(part for line in lines for part in line), "\n}")
    return replace(block, children=children, form=form)


def _is_printed(statement: Node) -> bool:
    return statement.kind in _NESTING and statement.span is None and statement.place is None


def _on_lines(statement: Node) -> Node:
    if not _is_printed(statement):
        return statement
    if statement.kind is Kind.BLOCK and statement.children and (statement.form or ())[:1] == ("{",):
        return as_body(statement)
    return replace(statement, children=tuple(map(_on_lines, statement.children)))


def _needs(node: Node, position: int) -> Precedence:
    is_whole = node.kind in (Kind.EXPRESSION, Kind.LOOP, Kind.IF, Kind.PARENTHESES)
    return Precedence.COMMA if is_whole else needed(node, position)


def _simplified(node: Node) -> Node:
    """`(*p).x` is `p->x`, and `(&a)->x` is `a.x`."""
    if node.kind is not Kind.MEMBER or node.only.span is not None:
        return node
    undone = {(".", Kind.DEREFERENCE): "->", ("->", Kind.ADDRESS): "."}.get(
        (node.op, node.only.kind)
    )
    return replace(node, op=undone, children=node.only.children) if undone else node


def _expression(scope: Scope, node: Node) -> Form | None:
    lexicon = scope.context.lexicon
    match node.kind:
        case Kind.LITERAL:
            return ["0"]  # a null pointer; any other has had its value written
        case Kind.NAME:
            return [lexicon.own_name(node.name)]
        case Kind.MEMBER:
            return [0, node.op + lexicon.rewrite(f".{node.name}")[1:]]
        case Kind.DESIGNATED:
            return [f".{lexicon.own_name(node.name)} = ", 0]
        case Kind.INDEX:
            return [0, "[", 1, "]"]
        case Kind.DEREFERENCE:
            return ["*", 0]
        case Kind.ADDRESS:
            return ["&", 0]
        case Kind.UNARY:
            return [node.op + " " * (node.only.op[:1] == node.op), 0]
        case Kind.INCREMENT:
            return [node.op.partition("x")[0], 0, node.op.partition("x")[2]]
        case Kind.BINARY | Kind.ASSIGN:
            return [0, ", " if node.op == "," else f" {node.op} ", 1]
        case Kind.CONDITIONAL:
            return [0, " ? ", 1, " : ", 2]
        case Kind.PARENTHESES | Kind.STATEMENTS:
            return ["(", 0, ")"]
        case Kind.LIST:
            return ["{", *_between(", ", len(node.children)), "}"]
    return None


def _statement(node: Node) -> Form | None:
    def part(index: int, otherwise: str = "") -> Form:
        child = node.children[index]
        if child.kind is Kind.HINTED:  # it may begin with a directive
            return ["\n", index]
        return [otherwise] if child.kind is Kind.NOTHING and child.span is None else [index]

    match node.kind:
        case Kind.EXPRESSION:
            return [*part(0), ";"]
        case Kind.RETURN:
            return ["return ", 0, ";"] if node.children else ["return;"]
        case Kind.JUMP:
            return [f"{node.op} {node.name};" if node.name else f"{node.op};"]
        case Kind.BLOCK if node.op != "chosen":
            inner = (each for index in range(len(node.children)) for each in (" ", *part(index)))
            return ["{", *inner, " }" if node.children else "}"]
        case Kind.IF:
            otherwise = [" else ", *part(2)] if node.children[2].kind is not Kind.NOTHING else []
            return ["if (", 0, ") ", *part(1, ";"), *otherwise]
        case Kind.HINTED:  # in one of our header libraries
            return ["#pragma unroll\n", 0]
        case Kind.SWITCH:
            return ["switch (", 0, ") ", 1]
        case Kind.LABEL:
            label: Form = ["case ", 0] if node.op == "case" else [node.name or node.op]
            return [*label, ": ", *part(len(node.children) - 1, ";")]
        case Kind.LOOP if node.op == "for":
            return ["for (", *part(0, ";"), " ", *part(1), "; ", *part(2), ") ", *part(3, ";")]
        case Kind.LOOP if node.op == "while":
            return ["while (", 1, ") ", *part(3, ";")]
        case Kind.LOOP:
            return ["do ", *part(3, ";"), " while (", 1, ");"]
    return None


def _between(separator: str, count: int) -> Form:
    parts: Form = [part for index in range(count) for part in (separator, index)]
    return parts[1:]
