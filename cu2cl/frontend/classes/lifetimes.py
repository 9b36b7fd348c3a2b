"""Writes out the destructor calls of one function, on every way out of each scope."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend.classes.destructors import parts_to_destroy
from cu2cl.frontend.classes.temporaries import FullExpression, Living, Use, use_for
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.parser.libclang import kind_of, operands
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import NOTHING, Kind, Node, Storage
from cu2cl.tree.program import has_destructor
from cu2cl.tree.types import VOID, Type

K = CursorKind
_LEAVING = (Kind.RETURN, Kind.JUMP)


def with_lifetimes(reading: Reading, function: Node) -> Node:
    function, kept = _returned_in_place(function)
    *parameters, body = function.children
    whole = reading.frame.destroyed
    parts = parts_to_destroy(reading, whole) if whole else []
    types = {node.type for node in body.walk()}
    if parts or any(has_destructor(type_, reading.types.records) for type_ in types):
        body = _Scopes(reading, function.type, kept).block(body, [Living(part) for part in parts])
    return function.with_children([*parameters, body]).rewrite(_tidied)


def returned_variable(reading: Reading, value: Cursor) -> str:
    """The key of `x` in `return x;`, if that copies or moves a local object."""
    call = libclang.innermost(value)
    callee = call.referenced if kind_of(call) is K.CALL_EXPR else None
    if callee is None or kind_of(callee) is not K.CONSTRUCTOR or len(operands(call)) != 1:
        return ""
    source = operands(call)[0]
    if call.extent != source.extent:
        return ""
    while kind_of(source) in (K.UNEXPOSED_EXPR, K.PAREN_EXPR) and len(operands(source)) == 1:
        source = operands(source)[0]
    is_variable = kind_of(source) is K.DECL_REF_EXPR and source.referenced is not None
    return reading.variables.key(source.referenced) if is_variable else ""


def _returned_in_place(function: Node) -> tuple[Node, str]:
    """A local that every `return` names is the result itself: neither copied nor destroyed.

    Like nvcc, this asks that it be declared in the outermost block. A RETURN keeps its `key`
    only if that variable is the result itself.
    """
    body = function.children[-1]
    keys = {node.key for node in body.walk() if node.kind is Kind.RETURN}
    outermost = (v for s in body.children if s.kind is Kind.DECLARATION for v in s.children)
    kept = next((v for v in outermost if v.kind is Kind.VARIABLE and {v.key} == keys), None)
    if kept is None or kept.type.unqualified != function.type.unqualified:
        return function.rewrite(_unnamed) if any(keys) else function, ""

    def direct(node: Node) -> Node:
        if node.kind is not Kind.RETURN:
            return node
        name = next((n for n in node.only.walk() if n.key == kept.key), build.use(kept))
        return node.with_children([name])

    return function.rewrite(direct), kept.key


def _unnamed(node: Node) -> Node:
    return replace(node, key="") if node.kind is Kind.RETURN else node


def _tidied(node: Node) -> Node:
    """Drops the mark of a copy where C copies anyway, and the unused result of a `new`."""
    if node.kind is Kind.EXPRESSION and node.only.op == "bind":
        return node.with_children([node.only.only])
    if node.kind is Kind.CALL:
        pairs = zip(node.children, (*node.parameters, *[VOID] * len(node.children)), strict=False)
        return node.with_children([c if t.is_reference else _uncopied(c) for c, t in pairs])
    takes_values = node.kind in (Kind.RETURN, Kind.LIST, Kind.INTRINSIC, Kind.DESIGNATED)
    if takes_values or (node.kind is Kind.VARIABLE and not node.type.is_reference):
        return node.map(_uncopied)
    return node


def _uncopied(value: Node) -> Node:
    return value.only if value.op == build.COPY else value


@dataclass(frozen=True)
class _Local:
    living: Living
    labels: frozenset[str]  # those within its scope


class _Scopes:
    """Each statement becomes a list, in which those without a place are new."""

    def __init__(self, reading: Reading, result: Type, kept: str) -> None:
        self._reading = reading
        self._result = result
        self._kept = kept
        self._locals: list[_Local] = []
        self._outside: dict[str, int] = {}  # how many of them outlive a break, or a continue

    def block(self, node: Node, owned: Sequence[Living] = ()) -> Node:
        if node.op == "chosen":
            return node.map(self._single)
        depth = len(self._locals)
        self._locals += [_Local(each, _labels([node])) for each in owned]
        labelled = [index for index, child in enumerate(node.children) if _labels([child])]
        statements: list[Node] = []
        for index, child in enumerate(node.children):
            later = labelled[bisect_right(labelled, index) :]
            statements += self._statement(child, [child, *(node.children[i] for i in later)])
        if not (statements and statements[-1].kind in _LEAVING):
            statements += self._endings(self._locals[depth:])
        del self._locals[depth:]
        return build.with_statements(node, statements)

    def _endings(self, ended: Sequence[_Local]) -> list[Node]:
        return [each.living.ending(self._reading) for each in reversed(ended)]

    def _single(self, node: Node) -> Node:
        """The body of an `if` or a loop, which is a scope even without braces."""
        if node.kind is Kind.BLOCK:
            return self.block(node)
        block = self.block(build.block(node))
        return block.only if len(block.children) == 1 else block

    def _statement(self, node: Node, rest: Sequence[Node]) -> list[Node]:
        """`rest` is the statement, and those after it in its block that hold a label."""
        match node.kind:
            case Kind.BLOCK:
                return [self.block(node)]
            case Kind.DECLARATION:
                return self._declaration(node, rest)
            case Kind.EXPRESSION:
                return self._expression(node)
            case Kind.RETURN:
                return self._return(node)
            case Kind.JUMP if node.op == "goto":
                left = [each for each in self._locals if node.name not in each.labels]
                return [*self._endings(left), node]
            case Kind.JUMP:
                return [*self._endings(self._locals[self._outside[node.op] :]), node]
            case Kind.LABEL:
                first, *others = self._statement(node.children[-1], (node.children[-1], *rest[1:]))
                labelled = node.with_children([*node.children[:-1], first])
                return [labelled, *(other.at(None) for other in others)]
            case Kind.HINTED:
                inner = self._single(node.only)
                is_same = inner.kind is node.only.kind
                return [node.with_children([inner]) if is_same else inner.at(node.place)]
            case Kind.IF:
                arms = node.children[1:]
                return [node.with_children([self._header(node.only), *map(self._single, arms)])]
            case Kind.SWITCH:
                value, body = node.children
                return [node.with_children([self._header(value), self._body(body, "break")])]
            case Kind.LOOP:
                return [self._loop(node)]
        return [node]

    def _full(self) -> FullExpression:
        return FullExpression(self._reading, self.block)

    def _header(self, node: Node, *, is_discarded: bool = False) -> Node:
        full = self._full()
        value = full.visit(node, Use.OTHER)
        if not full.ahead:
            return value
        return full.as_expression(build.cast(VOID, value.at(None)) if is_discarded else value)

    def _body(self, node: Node, *jumps: str) -> Node:
        outer = self._outside
        self._outside = outer | dict.fromkeys(jumps, len(self._locals))
        body = self._single(node)
        self._outside = outer
        return body

    def _loop(self, node: Node) -> Node:
        start, condition, step, body = node.children
        depth = len(self._locals)
        first = self._statement(start, [node])
        rest = (
            self._header(condition),
            self._header(step, is_discarded=True),
            self._body(body, "break", "continue"),
        )
        endings = self._endings(self._locals[depth:])
        del self._locals[depth:]
        if len(first) == 1 and not endings:
            return node.with_children([*first, *rest])
        return build.block(*first, build.for_(NOTHING, *rest), *endings).at(node.place)

    def _expression(self, node: Node) -> list[Node]:
        full = self._full()
        value = full.visit(
            node.only, Use.INITIALISES if node.op == build.FIRST_VALUE else Use.OTHER
        )
        full.temporaries[:0] = full.extended
        if full.ahead and value.kind is Kind.NAME:  # the temporary was all of it
            return [*full.ahead[:-1], full.ahead[-1].at(node.place), *full.endings()]
        return [*full.ahead, node.with_children([value]), *full.endings()]

    def _declaration(self, node: Node, rest: Sequence[Node]) -> list[Node]:
        done = [self._variable(child, rest) for child in node.children]
        if len(done) == 1 or not any(full.ahead for _, full in done):
            whole = node.with_children([variable for variable, _ in done])
            return [*done[0][1].ahead, whole, *done[0][1].endings()] if done else [node]
        statements = [
            statement
            for variable, full in done
            for statement in (*full.ahead, build.declaration(variable), *full.endings())
        ]
        return [statements[0].at(node.place), *statements[1:]]

    def _variable(self, node: Node, rest: Sequence[Node]) -> tuple[Node, FullExpression]:
        full = self._full()
        if node.kind is not Kind.VARIABLE or node.storage is not Storage.AUTOMATIC:
            return node, full
        node = node.map(lambda value: full.visit(value, use_for(node.type)))
        living = list(full.extended)
        if node.key != self._kept and has_destructor(node.type, self._reading.types.records):
            living.append(Living(build.use(node)))
        self._locals += [_Local(each, _labels(rest)) for each in living]
        return node, full

    def _return(self, node: Node) -> list[Node]:
        """The value is computed before anything is destroyed."""
        if not node.children or (self._kept and node.key == self._kept):
            return [*self._endings(self._locals), node]
        full = self._full()
        use = Use.OTHER if self._result.is_reference else Use.INITIALISES
        value = full.visit(node.only, use)
        endings = [*full.endings(), *self._endings(self._locals)]
        is_constant = all(n.kind in (Kind.LITERAL, Kind.CONVERT, Kind.UNARY) for n in value.walk())
        if not endings or is_constant:
            return [*full.ahead, *endings, node.with_children([value])]
        if self._result.is_void:
            return [*full.ahead, build.evaluated(value), *endings, build.returned().at(node.place)]
        result = self._reading.frame.declare("result", self._result.unqualified, value.at(None))
        last = replace(build.returned(build.use(result)), place=node.place, key=result.key)
        return [*full.ahead, build.declaration(result), *endings, last]


def _labels(statements: Sequence[Node]) -> frozenset[str]:
    return frozenset(n.name for each in statements for n in each.walk() if n.op == "label")
