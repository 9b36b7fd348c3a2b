"""Restructures functions so that every thread of a block reaches every barrier.

In CUDA a thread that has returned no longer counts at a barrier; in OpenCL that is undefined,
and wrong on CPU devices. Here such a thread stays, with its mask cleared: it skips all work but
still passes the barriers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cu2cl.device.context import Instance
from cu2cl.device.uniformity import Summaries, analyse, root_variable
from cu2cl.diagnostics import Code
from cu2cl.rules.model import Effect, RuleKind
from cu2cl.text.edits import indentation
from cu2cl.text.source import Span
from cu2cl.tree.nodes import Kind, Node, Operand, Part, Precedence, Storage, compose
from cu2cl.tree.types import BOOL, VOID

ACTIVE = "cu2cl_active"
_RESULT = "cu2cl_result"
_STEP = "    "
_MAY_FAULT = (Kind.DEREFERENCE, Kind.INDEX, Kind.CALL, Kind.INTRINSIC, Kind.STATEMENTS)
_ANY = "__syncthreads_or"


class _UnstructuredError(Exception):
    """A goto, a switch or a short-circuit operator leads past a barrier."""


def converge(summaries: Summaries) -> None:
    """Gives a second form to each instance that needs one, and adds the masked copies it calls."""
    context = summaries.context
    masked: dict[str, Instance] = {}
    for key, result in analyse(summaries).items():
        if result.first_hazard is not None and result.barrier:
            instance = context.instances[key]
            try:
                instance.converged = _Builder(summaries, instance, masked).build(
                    result.first_hazard
                )
            except _UnstructuredError:
                message = "a goto, a switch or a conditional operator may lead past this barrier"
                context.warn(Code.DIVERGENT_BARRIER, message, result.barrier.where)
    ordered = [i for key, plain in context.instances.items() for i in (plain, masked.get(key)) if i]
    context.instances = {instance.key: instance for instance in ordered}


@dataclass(frozen=True)
class _Masks:
    """The flags that a thread needs to run a statement, outermost first; each implies the last."""

    names: tuple[str, ...] = (ACTIVE,)
    loop: int = 0  # the first that `break` clears; `continue` clears from the next

    @property
    def current(self) -> str:
        return self.names[-1]

    def inside(self, name: str) -> "_Masks":
        return replace(self, names=(*self.names, name))

    def cleared_by(self, exit_: Node) -> tuple[str, ...]:
        return self.names[{"break": self.loop, "continue": self.loop + 1}.get(exit_.op, 0) :]


def _text(*parts: Part) -> Node:
    return compose(Kind.TEXT, VOID, *parts)


def _exits(node: Node, *, own: frozenset[str] = frozenset()) -> Iterator[Node]:
    """The returns, breaks and continues that leave a statement."""
    if node.kind is Kind.RETURN or (node.kind is Kind.JUMP and node.op not in own):
        yield node
    inner = {Kind.LOOP: own | {"break", "continue"}, Kind.SWITCH: own | {"break"}}
    for child in node.children:
        yield from _exits(child, own=inner.get(node.kind, own))


def _last_statements(node: Node) -> Iterator[Node]:
    yield node
    tails = {Kind.BLOCK: node.children[-1:], Kind.IF: node.children[1:]}
    for child in tails.get(node.kind, ()):
        yield from _last_statements(child)


class _Builder:
    def __init__(
        self, summaries: Summaries, instance: Instance, masked: dict[str, Instance]
    ) -> None:
        self._summaries = summaries
        self._context = summaries.context
        self._printer = summaries.context.printer
        self._instance = instance
        self._masked = masked
        self._count = 0

    def build(self, first: int | None) -> Node:
        """Masks the body from statement `first` on, or all of it by a parameter, if None."""
        tree = self._instance.tree
        body = tree.children[-1]
        if any(node.op in ("goto", "label") for node in body.walk()):
            raise _UnstructuredError
        last = max(i for i, s in enumerate(body.children) if self._summaries.has_barrier(s))
        middle = self._sequence(body.children[first : last + 1], _Masks())
        tail = body.children[last + 1 :]
        line = self._line(body.children[first or 0])
        opening = "" if first is None else f"bool {ACTIVE} = true;{line}"
        closing = f"{line}if (!{ACTIVE}) return;" if tail else ""
        if not tree.type.is_void:
            result = self._printer.declare(tree.type.unqualified, _RESULT)
            opening += f"{result} = {self._printer.zeros(tree.type)};{line}"
            closing = f"{line}{f'if (!{ACTIVE}) ' if tail else ''}return {_RESULT};"
        middle[0] = _text(opening, middle[0]).at(middle[0].place)
        middle[-1] = _text(middle[-1], closing).at(middle[-1].place)
        body = replace(body, children=(*body.children[: first or 0], *middle, *tail))
        return replace(tree, children=(*tree.children[:-1], body))

    def _line(self, statement: Node) -> str:
        """A line end, and the indentation of a statement."""
        span = statement.place or statement.where
        return "\n" + (
            indentation(self._context.program.source(span).text, span.start) if span else ""
        )

    def _name(self, purpose: str) -> str:
        self._count += 1
        return f"cu2cl_{purpose}{self._count}"

    def _sequence(self, statements: Sequence[Node], masks: _Masks) -> list[Node]:
        """Guards each stretch of statements between barriers, declarations and exits."""
        done: list[Node] = []
        stretch: list[Node] = []
        for statement in statements:
            is_plain = statement.kind not in (Kind.DECLARATION, Kind.NOTHING)
            is_plain &= not self._summaries.has_barrier(statement)
            stretch += [statement] if is_plain else []
            if stretch and (not is_plain or any(_exits(statement))):
                done.append(self._guard(stretch, masks))
                stretch = []
            if not is_plain:
                done.append(self._statement(statement, masks).at(statement.place))
        return [*done, self._guard(stretch, masks)] if stretch else done

    def _guard(self, statements: Sequence[Node], masks: _Masks) -> Node:
        *others, last = statements
        in_tail = set(_last_statements(last))
        exits = set(_exits(last))
        label = "" if exits <= in_tail else self._name("skip")

        def mask_exits(node: Node) -> Node:
            if node not in exits:
                return node.map(mask_exits)
            value: list[Part] = [f"{_RESULT} = ", node.only, "; "] if node.children else []
            if node.children and node.only.type.is_void:
                value = value[1:]
            cleared = " = ".join(masks.cleared_by(node)) + " = false;"
            jump = "" if node in in_tail else f" goto {label};"
            return _text("{ ", *value, cleared, jump, " }") if value or jump else _text(cleared)

        first_place, last_place = statements[0].place, last.place
        span = (
            first_place and last_place and Span(first_place.file, first_place.start, last_place.end)
        )
        line = self._line(statements[0])
        inner = mask_exits(last).at(last.place)
        if others:
            inner = Node(Kind.BLOCK, children=(*others, inner), span=span)
        if others or last.kind not in (Kind.EXPRESSION, Kind.RETURN, Kind.JUMP, Kind.BLOCK):
            body: list[Part] = [
                "{",
                line,
                _STEP,
                Operand(inner, Precedence.COMMA, _STEP),
                line,
                "}",
            ]
        else:
            body = [inner]
        return _text(f"if ({masks.current}) ", *body, f"{line}{label}:;" if label else "").at(span)

    def _statement(self, node: Node, masks: _Masks) -> Node:
        match node.kind:
            case Kind.NOTHING:
                return node
            case Kind.DECLARATION:
                return node.map(
                    lambda d: (
                        d.map(lambda v: self._value(v, masks)) if d.kind is Kind.VARIABLE else d
                    )
                )
            case Kind.BLOCK:
                return replace(node, children=tuple(self._sequence(node.children, masks)))
            case Kind.HINTED:
                return self._statement(node.only, masks)
            case Kind.IF:
                return self._if(node, masks)
            case Kind.LOOP:
                return self._loop(node, masks)
            case Kind.EXPRESSION if self._summaries.is_barrier(node.only):
                return node.map(lambda call: self._call(call, masks))
            case Kind.EXPRESSION | Kind.RETURN:
                declarations, rest = self._hoist(node, masks)
                return _text("{ ", *declarations, self._guard([rest], masks), " }")
        raise _UnstructuredError

    def _block(self, body: Node, masks: _Masks) -> Node:
        if body.kind is Kind.BLOCK and not body.op:
            return self._statement(body, masks)
        return _text("{ ", *self._sequence([body], masks), " }")

    def _condition(self, condition: Node, masks: _Masks) -> list[Part]:
        if self._summaries.has_barrier(condition):
            return ["(", self._value(condition, masks), f") && {masks.current}"]
        return [f"{masks.current} && ", Operand(condition, Precedence.BIT_OR)]

    def _if(self, node: Node, masks: _Masks) -> Node:
        condition, then, otherwise = node.children
        line, taken = self._line(node), self._name("then")
        parts: list[Part] = [f"bool {taken} = ", *self._condition(condition, masks), ";", line]
        if otherwise.kind is Kind.NOTHING:
            return _text(*parts, self._block(then, masks.inside(taken)))
        other = self._name("else")
        parts += [f"bool {other} = {masks.current} && !{taken};", line]
        parts += [self._block(then, masks.inside(taken)), line]
        return _text(*parts, self._block(otherwise, masks.inside(other)))

    def _loop(self, node: Node, masks: _Masks) -> Node:
        """A loop goes on while any thread is still in it."""
        start, condition, step, body = node.children
        if self._all_threads_agree(node):
            return node.with_children([start, condition, step, self._block(body, masks)])
        line, looping = self._line(node), self._name("looping")
        inner = replace(masks.inside(looping), loop=len(masks.names))
        test: list[Part] = ["if (!", self._vote(looping), ") break;"]
        if condition.kind is not Kind.NOTHING:
            test = [f"{looping} = ", *self._condition(condition, inner), ";", line + _STEP, *test]
        work: list[Part] = []
        if any(exit_.op == "continue" for exit_ in _exits(body)):
            work = [f"bool {(this_pass := self._name('pass'))} = {looping};", line + _STEP]
            block = self._block(body, inner.inside(this_pass))
        else:
            block = self._block(body, inner)
        work.append(Operand(block, Precedence.COMMA, _STEP))
        if step.kind is not Kind.NOTHING:
            if self._summaries.has_barrier(step):
                raise _UnstructuredError
            work += [line + _STEP, f"if ({looping}) ", Operand(step, Precedence.COMMA), ";"]
        if node.op != "do":
            # PoCL hangs if threads may go back to a loop's top along different paths.
            work += [line + _STEP, "barrier(CLK_LOCAL_MEM_FENCE);"]
        first, second = (work, test) if node.op == "do" else (test, work)
        loop: list[Part] = [f"for (bool {looping} = {masks.current};;) {{", line + _STEP]
        loop += [*first, line + _STEP, *second, line, "}"]
        if start.kind is Kind.NOTHING:
            return _text(*loop)
        return _text("{ ", *self._sequence([start], masks), line, *loop, " }")

    def _vote(self, flag: str) -> Node:
        rule = self._context.rules.find(RuleKind.FUNCTION, _ANY)
        assert rule is not None
        return replace(compose(Kind.INTRINSIC, BOOL, f"{rule.replacement}({flag})"), name=_ANY)

    def _all_threads_agree(self, loop: Node) -> bool:
        """Whether even threads that take no part can count the loop's rounds, and get the same."""
        *header, body = loop.children
        if header[0].kind is not Kind.DECLARATION or any(_exits(body)):
            return False
        tree = self._instance.tree
        fixed = {p.key for p in tree.children[:-1] if self._instance.function.is_kernel}
        fixed = (fixed - _changed(tree)) | ({v.key for v in header[0].children} - _changed(body))
        for node in (part for child in header for part in child.walk()):
            if node.kind in _MAY_FAULT or node.op == "->" or self._summaries.is_source(node):
                return False
            is_constant = node.storage in (Storage.FILE_CONSTANT, Storage.ENUMERATOR)
            if node.kind is Kind.NAME and node.key not in fixed and not is_constant:
                return False
            if node.op in ("/", "%", "/=", "%=") and any(
                n.kind is Kind.NAME for n in node.children[1].walk()
            ):
                return False
        return True

    def _value(self, node: Node, masks: _Masks, neutral: str = "") -> Node:
        """An expression that every thread can evaluate. Masked threads get a zero."""
        if node.kind in (Kind.LIST, Kind.DESIGNATED) or node.type.is_array:
            return node.map(lambda child: self._value(child, masks))
        if self._summaries.is_barrier(node):
            return self._call(node, masks)
        declarations, rest = self._hoist(node, masks)
        if not (declarations or neutral or _may_fault(node)):
            return node
        otherwise = neutral or self._printer.zero(node.type)
        parts: list[Part] = [f"{masks.current} ? ", rest, f" : {otherwise}"]
        if declarations:
            return compose(Kind.TEXT, node.type, "({ ", *declarations, *parts, "; })")
        return compose(Kind.TEXT, node.type, *parts, precedence=Precedence.CONDITIONAL)

    def _hoist(self, node: Node, masks: _Masks) -> tuple[list[Part], Node]:
        """Moves the calls with barriers out of an expression, into variables ahead of it."""
        declarations: list[Part] = []

        def hoist(part: Node) -> Node:
            if self._summaries.is_barrier(part):
                name = "" if part.type.is_void else self._name("value")
                target = f"{self._printer.declare(part.type, name)} = " if name else ""
                declarations.extend([target, self._call(part, masks), "; "])
                return compose(Kind.TEXT, part.type, name or "(void)0")
            is_sequenced = part.kind is Kind.CONDITIONAL or part.op in ("&&", "||", ",")
            later = (
                part.children if part.kind is Kind.STATEMENTS else part.children[1:] * is_sequenced
            )
            if any(self._summaries.has_barrier(child) for child in later):
                raise _UnstructuredError
            return part.map(hoist)

        return declarations, hoist(node)

    def _call(self, call: Node, masks: _Masks) -> Node:
        if call.kind is Kind.INTRINSIC:
            is_vote = Effect.VOTE in self._context.effects(call)
            neutral = ("1" if call.name.endswith("_and") else "0") if is_vote else ""
            return call.map(lambda predicate: self._value(predicate, masks, neutral))
        if call.key not in self._masked:
            plain = self._context.instances[call.key]
            tree = _Builder(self._summaries, plain, self._masked).build(None)
            self._masked[call.key] = Instance(
                f"{call.key} masked", plain.function, tree, is_masked=True
            )
        call = call.map(lambda argument: self._value(argument, masks))
        flag = compose(Kind.TEXT, BOOL, masks.current)
        return replace(call, key=self._masked[call.key].key, children=(*call.children, flag))


def _may_fault(expression: Node) -> bool:
    """Whether evaluating it could crash, or change anything."""
    kinds = (*_MAY_FAULT, Kind.ASSIGN, Kind.INCREMENT)
    return any(node.kind in kinds or node.op in ("->", "/", "%") for node in expression.walk())


def _changed(tree: Node) -> set[str]:
    writes = (n for n in tree.walk() if n.kind in (Kind.ASSIGN, Kind.INCREMENT, Kind.ADDRESS))
    return {root.key for node in writes if (root := root_variable(node.only))}
