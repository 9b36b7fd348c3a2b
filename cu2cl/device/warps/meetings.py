"""Finds the branches whose two sides wait for each other.

In `if (odd) x = __shfl_sync(all, a, 0); else x = __shfl_sync(all, b, 0);` the two calls are one
exchange. Masks would run one side after the other, so such calls are paired, and made as one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, takewhile

from cu2cl.device.context import Context, Instance
from cu2cl.device.warps.guards import is_opposite
from cu2cl.device.warps.lanes import ALL_LANES, Lanes
from cu2cl.device.warps.turns import cases_of, final_jump, warn_of_turns
from cu2cl.device.warps.uniformity import Summaries
from cu2cl.diagnostics import Code
from cu2cl.rules.model import Effect
from cu2cl.text.source import Span
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, Storage

MEETING = "meeting"  # the `name` of an if or a ?: whose sides can be paired
_SIMPLE = (Kind.EXPRESSION, Kind.RETURN, Kind.DECLARATION)
_Wait = tuple[Node, int | None]


def statements_of(arm: Node) -> tuple[Node, ...]:
    return arm.children if arm.kind is Kind.BLOCK and not arm.op else (arm,)


def sole_barrier(summaries: Summaries, node: Node) -> Node | None:
    """The one barrier, or call that leads to one, of an expression that always reaches it."""
    parts = [child for child in node.children if summaries.has_barrier(child)]
    if summaries.is_barrier(node):
        return None if parts else node
    is_sequenced = node.kind is Kind.CONDITIONAL or node.op in ("&&", "||", ",")
    is_crowded = node.kind is Kind.DECLARATION and len(node.children) > 1
    if len(parts) != 1 or is_sequenced or is_crowded or node.kind is Kind.STATEMENTS:
        return None
    return sole_barrier(summaries, parts[0])


def mark_meetings(summaries: Summaries) -> None:
    context = summaries.context
    if not summaries.with_barriers:
        return
    lanes = Lanes(summaries)
    meetings = _Meetings(summaries, lanes)
    # Callers go first, as they decide which parameters differ between lanes.
    for key, instance in reversed(context.instances.items()):
        if key in summaries.with_barriers:
            meetings.mark(instance)
    for key, instance in context.instances.items():
        if key in summaries.with_warps and instance.function.is_kernel:
            warn_of_turns(summaries, lanes, instance, meetings.settled)


class _Meetings:
    def __init__(self, summaries: Summaries, lanes: Lanes) -> None:
        self._summaries = summaries
        self._context = summaries.context
        self._lanes = lanes
        self.settled: set[Span | None] = set()  # the conditions that were paired, or warned of

    def mark(self, instance: Instance) -> None:
        tree = instance.portable or instance.tree
        splits_lanes = self._lanes.splits(instance)

        def marked(node: Node) -> Node:
            done = node.map(marked)
            if node.kind is Kind.BLOCK:
                splits = [child in splits_lanes for child in node.children]
                done = self._with_opposites_paired(instance, done, splits)
                return self._with_exits_paired(instance, done, splits)
            if node.kind in (Kind.IF, Kind.CONDITIONAL):
                return self._paired(instance, done, splits=node in splits_lanes) or done
            if node.kind is Kind.SWITCH and node in splits_lanes:
                self._check_sides(instance, node, cases_of(node))
            return done

        if (result := marked(tree)) is not tree:
            instance.portable = result

    def _paired(self, instance: Instance, choice: Node, *, splits: bool) -> Node | None:
        arms = choice.children[1:]
        if not all(map(self._summaries.has_barrier, arms)):
            return None
        sides = [list(self._waits(instance, arm)) for arm in arms]
        if all(any(Effect.WARP not in self._context.effects(n) for n, _ in s) for s in sides):
            condition = self._lanes.sums(instance).value(choice.only)
            may_meet = is_sure = bool(condition.part(lambda t: t.per_thread and not t.is_loaded))
        else:
            overlaps = _overlaps(*sides)
            may_meet = splits and any(overlap != 0 for overlap in overlaps)
            is_sure = may_meet and any(overlaps)
        if may_meet and self._can_pair(instance, choice):
            self.settled.add(choice.only.where)
            return replace(_with_own_names(self._context, choice), name=MEETING)
        if is_sure:
            self._warn(choice)
        return None

    def _with_opposites_paired(self, instance: Instance, block: Node, splits: list[bool]) -> Node:
        """In `if (c) ...; if (!c) ...;` the second is the other side. Keeps `splits` in step."""
        for index in reversed(range(len(block.children) - 1)):
            first, second = pair = block.children[index : index + 2]
            if not splits[index] or not all(map(self._is_one_sided_wait, pair)):
                continue
            whole = build.if_(first.only, first.children[1], second.children[1])
            if (
                is_opposite(first.only, second.only, first.children[1], self._lanes.sums(instance))
                and self._can_pair(instance, whole)
                and (paired := self._paired(instance, whole, splits=True))
            ):
                self.settled.add(second.only.where)
                paired = paired.at(_stretch(first, second))
                children = (*block.children[:index], paired, *block.children[index + 2 :])
                block = replace(block, children=children)
                del splits[index + 1]
        return block

    def _is_one_sided_wait(self, node: Node) -> bool:
        is_one_sided = node.kind is Kind.IF and node.children[2].kind is Kind.NOTHING
        return is_one_sided and any(map(self._summaries.is_warp_operation, node.children[1].walk()))

    def _with_exits_paired(self, instance: Instance, block: Node, splits: Sequence[bool]) -> Node:
        """After `if (c) { ...; return; }` the rest of the block is the other side."""
        for index in reversed(range(len(block.children))):
            choice = block.children[index]
            if choice.kind is not Kind.IF or not splits[index] or index + 1 == len(block.children):
                continue
            condition, then, otherwise = choice.children
            is_exit = otherwise.kind is Kind.NOTHING and final_jump(then)
            waits = (wait for wait, _ in self._waits(instance, then))
            if not is_exit or not any(map(self._summaries.is_warp_operation, waits)):
                continue
            rest = list(takewhile(lambda s: s.kind is not Kind.LABEL, block.children[index + 1 :]))
            whole = build.if_(condition, then, Node(Kind.BLOCK, children=tuple(rest)))
            after = block.children[index + 1 + len(rest) :]
            if after and _declared(rest):  # which must stay in scope
                self._check_sides(instance, choice, [then, whole.children[2]])
            elif paired := self._paired(instance, whole, splits=True):
                place = _stretch(choice, rest[-1])
                block = replace(block, children=(*block.children[:index], paired.at(place), *after))
        return block

    def _check_sides(self, instance: Instance, choice: Node, arms: Sequence[Node]) -> None:
        """Of a choice that parts lanes, and whose sides are not paired."""
        sides = [list(self._waits(instance, arm)) for arm in arms]
        if any(any(_overlaps(*pair)) for pair in combinations(sides, 2)):
            self._warn(choice)

    def _warn(self, choice: Node) -> None:
        message = "the two sides of this branch wait for each other, but take different steps"
        self._context.warn(Code.UNPAIRED_SIDES, message, choice.only.where)
        self.settled.add(choice.only.where)

    def _waits(self, instance: Instance, root: Node) -> Iterator[_Wait]:
        """The barriers that the source has under a node, each with its lanes if they are known."""
        pending, seen = [(instance, root)], set()
        while pending:
            owner, tree = pending.pop()
            for node in filter(self._summaries.is_barrier, tree.walk()):
                if node.kind is Kind.INTRINSIC and not node.op:
                    yield node, self._mask(owner, node)
                elif node.kind is Kind.CALL and node.key not in seen:
                    seen.add(node.key)
                    callee = self._context.instances[node.key]
                    pending.append((callee, callee.tree))

    def _mask(self, instance: Instance, wait: Node) -> int | None:
        """Zero for an operation that concerns only the lanes that happen to be there."""
        if Effect.WARP not in self._context.effects(wait):
            return None
        if not wait.name.endswith(("_sync", "syncwarp")):
            return 0
        if not wait.children:
            return ALL_LANES
        mask = self._lanes.sums(instance).value(wait.only)
        return None if mask.terms else mask.constant & ALL_LANES

    def _can_pair(self, instance: Instance, choice: Node) -> bool:
        if any(mask == 0 for _, mask in self._waits(instance, choice)):
            return False
        then, otherwise = (self._shapes(arm) for arm in choice.children[1:])
        jump = final_jump(choice.children[1])
        if instance.function.is_kernel and jump and jump.kind is Kind.RETURN:
            otherwise = otherwise[: len(then)]  # nobody waits for lanes that have left
        declared = [v for arm in choice.children[1:] for v in _declared(statements_of(arm))]
        can_rename = all(
            v.kind is Kind.VARIABLE and v.storage is Storage.AUTOMATIC for v in declared
        )
        has_labels = any(node.op == "label" for node in choice.walk())
        return None not in then and then == otherwise and can_rename and not has_labels

    def _shapes(self, arm: Node) -> list[object]:
        """What must agree between the sides, for each statement that waits."""
        shapes: list[object] = []
        for statement in filter(self._summaries.has_barrier, statements_of(arm)):
            is_simple = statement.kind in _SIMPLE or statement.kind.value < Kind.STATEMENTS.value
            call = sole_barrier(self._summaries, statement) if is_simple else None
            types = [child.type.unqualified for child in call.children] if call else []
            shapes.append(call and (call.key or call.name, types))
        return shapes


def _overlaps(one: Sequence[_Wait], other: Sequence[_Wait]) -> list[int | None]:
    """The lanes that each pair of masks has in common, where that is known."""
    return [a and b and a & b for a in {m for _, m in one} for b in {m for _, m in other}]


def _stretch(first: Node, last: Node) -> Span | None:
    return first.place._replace(end=last.place.end) if first.place and last.place else None


def _declared(statements: Sequence[Node]) -> list[Node]:
    return [v for each in statements if each.kind is Kind.DECLARATION for v in each.children]


def _with_own_names(context: Context, choice: Node) -> Node:
    """The sides will share a scope, so no variable of one may be called like any of the other."""
    arms = choice.children[1:]
    names: dict[str, str] = {}
    for own, other in (arms[::-1], arms):
        used = {node.name for node in other.walk() if node.key not in names}
        clashing = (v for v in _declared(statements_of(own)) if v.name in used)
        names |= {v.key: context.names.fresh(f"{v.name}_other") for v in clashing}

    def renamed(node: Node) -> Node:
        if node.key not in names or node.kind not in (Kind.NAME, Kind.VARIABLE):
            return node
        node = replace(node, name=names[node.key])
        return node.spelled(node.name) if node.kind is Kind.NAME else node

    return choice.rewrite(renamed)
