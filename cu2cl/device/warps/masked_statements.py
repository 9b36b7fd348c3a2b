"""Statements that every thread passes through, working only where its mask is set."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from cu2cl.device.context import Instance
from cu2cl.device.warps.masked_values import MaskedValues, may_fault
from cu2cl.device.warps.masks import Masks, UnstructuredError, exits, statement_text
from cu2cl.device.warps.meetings import MEETING, sole_barrier, statements_of
from cu2cl.device.warps.uniformity import Summaries, root_variable
from cu2cl.text.edits import indentation
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, Operand, Part, Precedence, Storage

RESULT = "cu2cl_result"
_STEP = "    "
# PoCL goes wrong if threads may go back to a loop's top along different paths.
_REJOIN = "barrier(CLK_LOCAL_MEM_FENCE);"


class MaskedStatements:
    """A goto clears masks and sets a flag, by which its label sets them again."""

    def __init__(
        self, summaries: Summaries, instance: Instance, masked_copy: Callable[[str], str]
    ) -> None:
        self._summaries = summaries
        self._instance = instance
        self._values = MaskedValues(summaries, masked_copy, self._for_value)
        self.goto_flags: dict[str, str] = {}
        self._entries: dict[Node, list[Part]] = {}  # who joins at a case label

    def line(self, statement: Node) -> str:
        """A line end, and the indentation of a statement."""
        span = statement.place or statement.where
        program = self._summaries.context.program
        return "\n" + (indentation(program.source(span).text, span.start) if span else "")

    def sequence(self, statements: Sequence[Node], masks: Masks) -> list[Node]:
        """Guards each stretch of statements between barriers, declarations, labels and exits."""
        masks = masks.with_labels(_goto_labels(statements))
        done: list[Node] = []
        stretch: list[Node] = []
        for statement in statements:
            is_plain = statement.kind not in (Kind.DECLARATION, Kind.NOTHING, Kind.LABEL)
            is_plain &= not self._summaries.has_barrier(statement)
            stretch += [statement] if is_plain else []
            if stretch and (not is_plain or any(exits(statement))):
                done.append(self._guard(stretch, masks))
                stretch = []
            if not is_plain:
                done.append(self._statement(statement, masks).at(statement.place))
        return [*done, self._guard(stretch, masks)] if stretch else done

    def _guard(self, statements: Sequence[Node], masks: Masks) -> Node:
        """Only the last statement has exits. One that more code follows must also skip that."""
        *others, last = statements
        leaving, at_end = set(exits(last)), set(_last_statements(last))
        skip = "" if leaving <= at_end else self._values.name("skip")

        def masked(node: Node) -> Node:
            if node not in leaving:
                return node.map(masked)
            return self._exit(node, masks, "" if node in at_end else f" goto {skip};")

        start, end = statements[0].place, last.place
        span = start._replace(end=end.end) if start and end else None
        line = self.line(statements[0])
        inner = masked(last).at(last.place)
        body: list[Part] = [inner]
        if others or last.kind not in (Kind.EXPRESSION, Kind.RETURN, Kind.JUMP, Kind.BLOCK):
            block = Node(Kind.BLOCK, children=(*others, inner), span=span) if others else inner
            body = ["{", line + _STEP, Operand(block, Precedence.COMMA, _STEP), line, "}"]
        ending = f"{line}{skip}:;" if skip else ""
        return statement_text(f"if ({masks.current}) ", *body, ending).at(span)

    def _exit(self, node: Node, masks: Masks, jump: str) -> Node:
        before: list[Part] = [f"{self._flag(node.name)} = true; "] if node.op == "goto" else []
        if node.children:
            before = ["" if node.only.type.is_void else f"{RESULT} = ", node.only, "; "]
        cleared = " = ".join(masks.cleared_by(node)) + " = false;"
        if before or jump:
            return statement_text("{ ", *before, cleared, jump, " }")
        return statement_text(cleared)

    def _flag(self, label: str) -> str:
        return self.goto_flags.setdefault(label, f"cu2cl_to_{label}")

    def _for_value(self, block: Node, result: Node | None, mask: str) -> Node:
        """The block of `({ ... })`, which leaves its value in `result`."""
        if any(exits(block)):
            raise UnstructuredError("a jump out of a statement expression")
        if result:
            stored = block.children[-1].map(lambda value: build.assign(result, value.at(None)))
            block = block.with_children([*block.children[:-1], stored])
        return self._statement(block, Masks((mask,)))

    def _statement(self, node: Node, masks: Masks) -> Node:
        match node.kind:
            case Kind.DECLARATION:
                return node.map(lambda declared: self._declared(declared, masks))
            case Kind.BLOCK:
                return replace(node, children=tuple(self.sequence(node.children, masks)))
            case Kind.HINTED:
                return self._statement(node.only, masks)
            case Kind.IF:
                return self._if(node, masks)
            case Kind.LOOP:
                return self._loop(node, masks)
            case Kind.SWITCH:
                return self._switch(node, masks)
            case Kind.LABEL:
                return self._label(node, masks)
            case Kind.EXPRESSION if self._summaries.is_barrier(node.only):
                return node.map(lambda call: self._values.call(call, masks.current))
            case Kind.EXPRESSION | Kind.RETURN:
                ahead: list[Part] = []
                rest = self._values.hoist(node, masks.current, ahead)
                return statement_text("{ ", *ahead, self._guard([rest], masks), " }")
        return node

    def _declared(self, node: Node, masks: Masks) -> Node:
        """A constant stays as it is, since it may be an array's size."""
        if node.kind is not Kind.VARIABLE or node.value is not None:
            return node
        return node.map(lambda value: self._values.value(value, masks.current))

    def _block(self, body: Node, masks: Masks) -> Node:
        if body.kind is Kind.BLOCK and not body.op:
            return self._statement(body, masks)
        return statement_text("{ ", *self.sequence([body], masks), " }")

    def _if(self, node: Node, masks: Masks) -> Node:
        condition, then, otherwise = node.children
        line, taken = self.line(node), self._values.name("then")
        parts = [f"bool {taken} = ", *self._values.condition(condition, masks.current), ";", line]
        if otherwise.kind is Kind.NOTHING:
            return statement_text(*parts, self._block(then, masks.inside(taken)))
        other = self._values.name("else")
        parts += [f"bool {other} = {masks.current} && !{taken};", line]
        sides = (masks.inside(taken), masks.inside(other))
        if node.name == MEETING:
            body = [part for each in self._meeting(node, sides) for part in (line + _STEP, each)]
            return statement_text(*parts, "{", *body, line, "}")
        return statement_text(
            *parts, self._block(then, sides[0]), line, self._block(otherwise, sides[1])
        )

    def _meeting(self, node: Node, sides: tuple[Masks, Masks]) -> Iterator[Node]:
        """Each side runs up to its next barrier, and then both pass that together."""
        arms = [list(statements_of(arm)) for arm in node.children[1:]]
        while any(map(self._summaries.has_barrier, arms[0])):
            calls = []
            for arm, masks in zip(arms, sides, strict=True):
                count = next(i for i, each in enumerate(arm) if self._summaries.has_barrier(each))
                yield from self.sequence(arm[:count], masks)
                del arm[:count]
                calls.append(sole_barrier(self._summaries, arm[0]) or arm[0])
            ahead: list[Part] = []
            firsts = [arm[0] for arm in arms]
            rests = self._values.together(firsts, calls, [m.current for m in sides], ahead)
            yield statement_text(*ahead)
            for arm, call, rest in zip(arms, calls, rests, strict=True):
                arm[:1] = [] if arm[0].kind is Kind.EXPRESSION and arm[0].only is call else [rest]
        for arm, masks in zip(arms, sides, strict=True):
            yield from self.sequence(arm, masks)

    def _switch(self, node: Node, masks: Masks) -> Node:
        """Every thread goes through all the cases, and joins in at its own."""
        selector, body = node.children
        chosen, joined = self._values.name("value"), self._values.name("case")
        labels = [label for statement in body.children for label in _labels_on(statement)]
        if body.kind is not Kind.BLOCK or len(labels) < sum(1 for _ in _cases_in(body)):
            raise UnstructuredError("a case label inside another statement")
        if any(len(label.children) > 2 for label in labels):
            raise UnstructuredError("a range of cases")
        cases = {
            label: Operand(label.only, Precedence.RELATION)
            for label in labels
            if label.op == "case"
        }
        others: list[Part] = [p for value in cases.values() for p in (f" && {chosen} != ", value)]
        for label in labels:
            test: Sequence[Part] = [f" && {chosen} == ", cases[label]] if label in cases else others
            self._entries[label] = [masks.current, *test]
        declaration = self._summaries.context.printer.declare(selector.type, chosen)
        value, line = self._values.value(selector, masks.current), self.line(node)
        block = self._block(body, masks.inside_switch(joined))
        return statement_text(
            f"{declaration} = ", value, f";{line}bool {joined} = false;{line}", block
        )

    def _label(self, node: Node, masks: Masks) -> Node:
        if node.op == "label":
            flag = self._flag(node.name)
            joins: list[Part] = [f"{flag}; {flag} = false"]
        else:
            joins = self._entries[node]
        rest = self.sequence(node.children[-1:], masks)
        return statement_text(f"{masks.current} |= ", *joins, ";", self.line(node), *rest)

    def _loop(self, node: Node, masks: Masks) -> Node:
        """A loop goes on while any thread is still in it."""
        start, condition, step, body = node.children
        if self._all_threads_agree(node):
            block = self._block(body, masks)
            if not self._ends_at_barrier(body):
                block = statement_text("{ ", block, f" {_REJOIN} }}")
            return node.with_children([start, condition, step, block])
        looping = self._values.name("looping")
        line, inner = self.line(node), masks.inside_loop(looping)
        test: list[list[Part]] = [["if (!", self._values.any_thread(looping), ") break;"]]
        if condition.kind is not Kind.NOTHING:
            test.insert(0, [f"{looping} = ", *self._values.condition(condition, looping), ";"])
        work: list[list[Part]] = []
        if any(exit_.op == "continue" for exit_ in exits(body)):
            inner = inner.inside(self._values.name("pass"))
            work.append([f"bool {inner.current} = {looping};"])
        work.append([Operand(self._block(body, inner), Precedence.COMMA, _STEP)])
        if step.kind is not Kind.NOTHING:
            ahead: list[Part] = []
            rest = Operand(self._values.hoist(step, looping, ahead), Precedence.COMMA)
            work.append([*ahead, f"if ({looping}) ", rest, ";"])
        rejoin: list[Part] = [_REJOIN]
        lines = [*work, *test] if node.op == "do" else [*test, *work, rejoin]
        # Unless it is volatile, PoCL's optimiser sometimes gives all threads one copy of the flag.
        loop: list[Part] = [f"for (volatile bool {looping} = {masks.current};;) {{"]
        loop += [*(part for parts in lines for part in (line + _STEP, *parts)), line, "}"]
        if start.kind is Kind.NOTHING:
            return statement_text(*loop)
        return statement_text("{ ", *self.sequence([start], masks), line, *loop, " }")

    def _ends_at_barrier(self, statement: Node) -> bool:
        if statement.kind in (Kind.BLOCK, Kind.EXPRESSION) and statement.children:
            return self._ends_at_barrier(statement.children[-1])
        return statement.name == "__syncthreads"

    @cached_property
    def _fixed_parameters(self) -> set[str]:
        tree, is_kernel = self._instance.tree, self._instance.function.is_kernel
        return {p.key for p in tree.children[:-1]} - _changed(tree) if is_kernel else set()

    def _all_threads_agree(self, loop: Node) -> bool:
        """Whether even threads that have returned can count the loop's rounds, and get the same."""
        *header, body = loop.children
        if header[0].kind is not Kind.DECLARATION or any(exits(body)):
            return False
        counters = {variable.key for variable in header[0].children} - _changed(body)
        # The loop must end even if a test has kept every thread out of it. So a parameter, which
        # may then be zero or negative, can only be a bound from above.
        is_bounded = header[1].bare.op in ("<", "<=")
        known = [
            counters,
            counters | (self._fixed_parameters if is_bounded else set()),
            counters,
        ]
        for part, variables in zip(header, known, strict=True):
            for node in part.walk():
                is_constant = node.storage in (Storage.FILE_CONSTANT, Storage.ENUMERATOR)
                is_unknown = (
                    node.kind is Kind.NAME and node.key not in variables and not is_constant
                )
                may_wrap = node.op == "-" and node.type.name.startswith("unsigned")
                if is_unknown or may_wrap or may_fault(node) or self._summaries.is_source(node):
                    return False
        return True


def _last_statements(node: Node) -> Iterator[Node]:
    yield node
    tails = {Kind.BLOCK: node.children[-1:], Kind.IF: node.children[1:]}
    for child in tails.get(node.kind, ()):
        yield from _last_statements(child)


def _goto_labels(statements: Sequence[Node]) -> Iterator[str]:
    for statement in statements:
        if statement.kind is Kind.LABEL:
            yield from [statement.name] if statement.op == "label" else []
            yield from _goto_labels(statement.children[-1:])


def _labels_on(statement: Node) -> Iterator[Node]:
    while statement.op in ("case", "default"):
        yield statement
        statement = statement.children[-1]


def _cases_in(node: Node) -> Iterator[Node]:
    """The case labels of the switch that a statement is in."""
    for child in node.children:
        yield from [child] if child.op in ("case", "default") else ()
        yield from _cases_in(child) if child.kind is not Kind.SWITCH else ()


def _changed(tree: Node) -> set[str]:
    writes = (n for n in tree.walk() if n.kind in (Kind.ASSIGN, Kind.INCREMENT, Kind.ADDRESS))
    return {root.key for node in writes if (root := root_variable(node.only))}
