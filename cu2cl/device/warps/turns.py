"""Finds warp operations in separate statements that may wait for each other.

In `if (odd) a = __shfl_sync(all, x, 0); ...; if (even) b = __shfl_sync(all, y, 1);` the odd lanes
wait at the first call for the even ones to get to the second. Masks would make them take turns.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from cu2cl import limits
from cu2cl.device.context import Instance
from cu2cl.device.places import local_key
from cu2cl.device.warps.guards import Guard, Guards
from cu2cl.device.warps.lanes import ALL_LANES, Lanes
from cu2cl.device.warps.sums import Sum
from cu2cl.device.warps.uniformity import Summaries
from cu2cl.diagnostics import Code
from cu2cl.text.source import Span
from cu2cl.tree.nodes import Kind, Node

_Known = frozenset[Guard]  # what holds for the lanes that are at a place
_Exits = dict[str, _Known]  # by the kind of jump, what holds for the lanes that did not take it


@dataclass(frozen=True)
class _Wait:
    operation: str
    mask: Sum
    known: _Known
    where: Span | None = field(compare=False)

    def may_meet(self, other: "_Wait") -> bool:
        if (self.operation, self.mask) != (other.operation, other.mask):
            return False
        own, others = self.known - other.known, other.known - self.known
        if any(not guard.splits and guard.opposite in others for guard in own):
            return False  # they are for different warps
        return any(one.may_exclude(another) for one in own for another in others)


@dataclass(frozen=True)
class _Call:
    instance: Instance
    guards: Guards


def warn_of_turns(
    summaries: Summaries, lanes: Lanes, kernel: Instance, settled: Collection[Span | None]
) -> None:
    """`settled` has the conditions of the branches that were paired, or already warned of."""
    try:
        _Turns(summaries, lanes, settled).call(kernel, (), frozenset())
    except _TooManyPathsError:
        message = "this kernel has too many paths to tell whether its warp operations pair up"
        where = kernel.tree.where or kernel.function.item.span
        summaries.context.warn(Code.UNPAIRED_SIDES, message, where)


class _TooManyPathsError(Exception):
    """Each further level of calls or loops can double them."""


class _Turns:
    """Follows a kernel through its calls, with the operations at which lanes may be waiting."""

    def __init__(
        self, summaries: Summaries, lanes: Lanes, settled: Collection[Span | None]
    ) -> None:
        self._summaries = summaries
        self._context = summaries.context
        self._lanes = lanes
        self._settled = settled
        self._active: set[Instance] = set()
        self._steps = 0
        self._ages: Counter[str] = Counter()
        self._waits: dict[_Wait, None] = {}  # since the last barrier of the block, in order
        self._readers: dict[tuple[str, tuple[Sum, ...]], Guards] = {}

    def call(self, instance: Instance, arguments: Sequence[Sum], known: _Known) -> None:
        if instance in self._active:  # a recursion
            return
        key = instance.key, tuple(arguments)
        tree, varying = self._lanes.varying(instance)
        if key not in self._readers:
            sums = self._lanes.sums(instance, arguments)
            self._readers[key] = Guards(tree, sums, varying, self._ages)
        self._active.add(instance)
        self._follow(tree.children[-1], _Call(instance, self._readers[key]), known)
        self._active.remove(instance)

    def _follow(self, node: Node, call: _Call, known: _Known) -> _Exits:
        self._steps += 1
        if self._steps > limits.MOST_WARP_STEPS:
            raise _TooManyPathsError
        if node.kind is Kind.BLOCK:
            return self._sequence(node.children, call, known)
        if node.kind is Kind.LOOP:
            return self._loop(node, call, known)
        if node.kind is Kind.SWITCH:
            return self._switch(node, call, known)
        if node.kind in (Kind.IF, Kind.CONDITIONAL) or node.op in ("&&", "||"):
            return self._choice(node, call, known)
        exits = _joined(*(self._follow(child, call, known) for child in node.children))
        if node.kind in (Kind.ASSIGN, Kind.INCREMENT, Kind.ADDRESS):
            self._ages[local_key(node.only)] += 1
        elif node.kind is Kind.VARIABLE:
            self._ages[node.key] = call.guards.age(node)
        elif node.kind is Kind.CALL and self._summaries.is_barrier(node):
            callee = self._context.instances[node.key]
            for parameter, argument in zip(callee.tree.children, node.children, strict=False):
                self._ages[parameter.key] = call.guards.age(argument)
            self.call(callee, [call.guards.sums.value(c) for c in node.children], known)
        elif node.kind is Kind.INTRINSIC and self._summaries.is_warp_operation(node):
            self._wait(node, call, known)
        elif node.kind is Kind.INTRINSIC and self._summaries.is_barrier(node) and not node.op:
            self._waits = {}
        return exits

    def _sequence(self, statements: Sequence[Node], call: _Call, known: _Known) -> _Exits:
        exits: _Exits = {}
        for statement in statements:
            if statement.op == "label":
                exits.pop(f"goto {statement.name}", None)
            exits = _joined(exits, self._follow(statement, call, known.union(*exits.values())))
        return exits

    def _choice(self, node: Node, call: _Call, known: _Known) -> _Exits:
        condition, *arms = node.children
        self._follow(condition, call, known)
        is_settled = condition.where is not None and condition.where in self._settled
        matters = node.kind is Kind.IF or any(map(self._summaries.has_barrier, arms))
        is_open = matters and not is_settled
        truths = (False, True) if node.op == "||" else (True, False)
        sides = [call.guards.of(condition, holds=t) if is_open else frozenset() for t in truths]
        exits = self._arms(list(zip(arms, sides, strict=False)), call, known)
        for arm, others in zip(arms, sides[::-1], strict=False):
            if jump := final_jump(arm):
                kind = f"goto {jump.name}" if jump.op == "goto" else jump.op or "return"
                exits = _joined(exits, {kind: others})
        return exits

    def _arms(self, arms: Sequence[tuple[Node, _Known]], call: _Call, known: _Known) -> _Exits:
        """Of the exits inside an arm, only those that part lanes say anything after it."""
        before = self._waits
        after: dict[_Wait, None] = {}
        exits: _Exits = {}
        for arm, own in arms:
            self._waits = dict(before)
            exits = _joined(exits, self._follow(arm, call, known | own))
            after |= self._waits
        self._waits = after
        return {kind: frozenset(g for g in guards if g.splits) for kind, guards in exits.items()}

    def _switch(self, node: Node, call: _Call, known: _Known) -> _Exits:
        self._follow(node.only, call, known)
        arms = []
        for case in cases_of(node):
            guard = call.guards.test(node.only, f"is the case at {case.where}")
            arms.append((case, frozenset(() if node.only.where in self._settled else {guard})))
        return {k: guards for k, guards in self._arms(arms, call, known).items() if k != "break"}

    def _loop(self, node: Node, call: _Call, known: _Known) -> _Exits:
        """Goes round twice. The lanes of the second round are among those of the first."""
        start, condition, step, body = node.children
        self._follow(start, call, known)
        known |= call.guards.of(condition, holds=True) if node.op != "do" else frozenset()
        exits: _Exits = {}
        for _ in range(2 if self._summaries.has_barrier(node) else 1):
            exits = _joined(exits, self._sequence([condition, body], call, known))
            exits.pop("continue", None)
            known = known.union(*exits.values())
            self._follow(step, call, known)
        return {kind: guards for kind, guards in exits.items() if kind != "break"}

    def _wait(self, node: Node, call: _Call, known: _Known) -> None:
        if not node.name.endswith(("_sync", "syncwarp")) or not any(g.splits for g in known):
            return
        mask = call.guards.sums.value(node.only) if node.children else Sum(ALL_LANES)
        if not mask.terms:
            mask = Sum(mask.constant & ALL_LANES)
        elif node.only in self._lanes.varying(call.instance)[1]:
            return  # each group of lanes has its own
        else:
            mask += Sum(call.guards.age(node.only, mask))  # a later vote gives another mask
        wait = _Wait(node.name, mask, known, node.where)
        for earlier in [each for each in self._waits if each.may_meet(wait)]:
            message = "this may wait for lanes that get to a later warp operation in its place"
            self._context.warn(Code.UNPAIRED_SIDES, message, earlier.where)
            del self._waits[earlier]
        self._waits[wait] = None


def final_jump(statement: Node) -> Node | None:
    """The jump or the return that a statement ends with."""
    if statement.kind in (Kind.BLOCK, Kind.LABEL) and statement.children:
        return final_jump(statement.children[-1])
    return statement if statement.kind in (Kind.RETURN, Kind.JUMP) else None


def cases_of(switch: Node) -> list[Node]:
    """A block for each run of cases that fall through to each other."""
    body = switch.children[-1]
    cases: list[list[Node]] = [[]]
    for statement in body.children if body.kind is Kind.BLOCK and not body.op else (body,):
        cases[-1].append(statement)
        cases += [[]] if final_jump(statement) else []
    return [Node(Kind.BLOCK, children=tuple(case)) for case in cases if case]


def _joined(*parts: _Exits) -> _Exits:
    exits: _Exits = {}
    for part in parts:
        for kind, guards in part.items():
            exits[kind] = exits.get(kind, frozenset()) | guards
    return exits
