"""Expressions that every thread can evaluate, also one that takes no part."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from cu2cl.device.warps.masks import MASKED
from cu2cl.device.warps.meetings import MEETING, sole_barrier
from cu2cl.device.warps.uniformity import Summaries
from cu2cl.rules.model import Effect, RuleKind
from cu2cl.text.passes import Pass
from cu2cl.tree.nodes import Kind, Node, Operand, Part, Precedence, compose_by
from cu2cl.tree.types import BOOL

compose = compose_by(Pass.CONVERGENCE)
_ANY = "__syncthreads_or"
_ACCESSES = (Kind.DEREFERENCE, Kind.INDEX, Kind.CALL, Kind.INTRINSIC, Kind.STATEMENTS)


def may_fault(node: Node) -> bool:
    """Whether this one operation could crash a thread whose operands are meaningless."""
    if node.op in ("/", "%", "/=", "%="):
        return any(part.kind in (Kind.NAME, Kind.BUILTIN) for part in node.children[1].walk())
    return node.kind in _ACCESSES or node.op == "->"


class MaskedValues:
    def __init__(
        self,
        summaries: Summaries,
        masked_copy: Callable[[str], str],
        masked_block: Callable[[Node, Node | None, str], Node],
    ) -> None:
        self._summaries = summaries
        self._printer = summaries.context.printer
        self._masked_copy = masked_copy
        self._masked_block = masked_block
        self._numbers = count(1)

    def name(self, purpose: str) -> str:
        return f"cu2cl_{purpose}{next(self._numbers)}"

    def any_thread(self, mask: str) -> Node:
        rule = self._summaries.context.rules.find(RuleKind.FUNCTION, _ANY)
        assert rule is not None
        return replace(compose(Kind.INTRINSIC, BOOL, f"{rule.replacement}({mask})"), name=_ANY)

    def condition(self, node: Node, mask: str) -> list[Part]:
        """True for the threads that take part and for which the condition holds."""
        if self._summaries.has_barrier(node):
            return ["(", self.value(node, mask), f") && {mask}"]
        return [f"{mask} && ", Operand(node, Precedence.BIT_OR)]

    def value(self, node: Node, mask: str, neutral: str = "") -> Node:
        """A masked thread gets a zero, or `neutral`, unless the expression is harmless."""
        if node.kind in (Kind.LIST, Kind.DESIGNATED) or node.type.is_array:
            return node.map(lambda child: self.value(child, mask))
        if self._summaries.is_barrier(node):
            return self.call(node, mask)
        ahead: list[Part] = []
        rest = self.hoist(node, mask, ahead)
        writes = (Kind.ASSIGN, Kind.INCREMENT)
        if not (neutral or ahead or any(may_fault(n) or n.kind in writes for n in node.walk())):
            return node
        otherwise = neutral or ("(void)0" if node.type.is_void else self._printer.zero(node.type))
        parts: list[Part] = [f"{mask} ? ", rest, f" : {otherwise}"]
        if ahead:
            return compose(Kind.TEXT, node.type, "({ ", *ahead, *parts, "; })")
        return compose(Kind.TEXT, node.type, *parts, precedence=Precedence.CONDITIONAL)

    def call(self, call: Node, mask: str) -> Node:
        """A barrier, or a call that leads to one, which all threads make."""
        effects = self._summaries.context.effects(call)
        neutral = ("1" if call.name.endswith("_and") else "0") if Effect.VOTE in effects else ""
        call = call.map(lambda argument: self.value(argument, mask, neutral))
        flag = compose(Kind.TEXT, BOOL, mask)
        if call.kind is Kind.CALL:
            return replace(call, key=self._masked_copy(call.key), children=(*call.children, flag))
        if Effect.WARP in effects:
            parameters = (BOOL, *call.parameters)
            return replace(call, op=MASKED, children=(flag, *call.children), parameters=parameters)
        return call

    def hoist(self, node: Node, mask: str, ahead: list[Part]) -> Node:
        """Moves the parts that have barriers into statements `ahead`, and returns the rest."""
        if not self._summaries.has_barrier(node):
            return node
        if node.kind is Kind.STATEMENTS:
            return self._statements(node, mask, ahead)
        if self._summaries.is_barrier(node):
            return self._computed(node, mask, ahead)
        is_sequenced = node.kind is Kind.CONDITIONAL or node.op in ("&&", "||", ",")
        if is_sequenced and any(map(self._summaries.has_barrier, node.children[1:])):
            return self._sequenced(node, mask, ahead)
        return node.map(lambda child: self.hoist(child, mask, ahead))

    def together(
        self, owners: Sequence[Node], calls: Sequence[Node], masks: Sequence[str], ahead: list[Part]
    ) -> list[Node]:
        """Makes the calls of a branch's two sides as one. Returns what is left of their owners."""
        arguments = [
            compose(
                Kind.TEXT, a.type, f"{masks[0]} ? ", a, " : ", b, precedence=Precedence.ASSIGNMENT
            )
            for a, b in zip(calls[0].children, calls[1].children, strict=True)
        ]
        both = f"({masks[0]} || {masks[1]})"
        result = self._computed(calls[0].with_children(arguments), both, ahead)

        def rest(node: Node) -> Node:
            return replace(result) if node in calls else node.map(rest)

        return [rest(owner) for owner in owners]

    def _statements(self, node: Node, mask: str, ahead: list[Part]) -> Node:
        if node.type.is_void:
            ahead += [self._masked_block(node.only, None, mask), " "]
            return compose(Kind.TEXT, node.type, "(void)0")
        name, type_ = self.name("value"), node.type.unqualified
        ahead += [f"{self._printer.declare(type_, name)} = {self._printer.zeros(type_)}; "]
        ahead += [self._masked_block(node.only, compose(Kind.TEXT, type_, name), mask), " "]
        return compose(Kind.TEXT, type_, name)

    def _computed(self, node: Node, mask: str, ahead: list[Part]) -> Node:
        name = "" if node.type.is_void else self.name("value")
        target = f"{self._printer.declare(node.type, name)} = " if name else ""
        ahead += [target, self.value(node, mask), "; "]
        return compose(Kind.TEXT, node.type, name or "(void)0")

    def _sequenced(self, node: Node, mask: str, ahead: list[Part]) -> Node:
        """Each later operand is computed under a mask of the threads that would reach it."""
        first, *later = node.children
        if node.op == ",":
            self._computed(first, mask, ahead)
            return self.hoist(later[0], mask, ahead)
        holds, fails = self.name("then"), self.name("else")
        ahead += [f"bool {holds} = ", *self.condition(first, mask), "; "]
        ahead += [f"bool {fails} = {mask} && !{holds}; "] if node.op != "&&" else []
        masks = [fails] if node.op == "||" else [holds, fails]
        if node.name == MEETING:
            calls = [sole_barrier(self._summaries, arm) or arm for arm in later]
            values = self.together(later, calls, masks, ahead)
        else:
            values = [self._computed(*pair, ahead) for pair in zip(later, masks, strict=False)]
        return node.with_children([compose(Kind.TEXT, BOOL, holds), *values])
