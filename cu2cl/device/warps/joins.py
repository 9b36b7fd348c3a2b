"""Marks where a path from one barrier is about to join a path from another.

PoCL gives each way into such a join its own copy of the rest of the kernel, and all threads then
follow the first of them. So threads that have parted, as at `if (t == 0) *out = x;`, must meet
again ahead of the join. A mark is a place for that, which no optimiser removes or copies.
"""

from collections.abc import Sequence

from cu2cl.device.warps.masks import exits, statement_text
from cu2cl.device.warps.uniformity import Summaries
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node

_BRANCHING = (Kind.IF, Kind.LOOP, Kind.SWITCH, Kind.CONDITIONAL, Kind.CALL)
_JUMPS = (Kind.RETURN, Kind.JUMP)
_OWN = {Kind.LOOP: {"break", "continue"}, Kind.SWITCH: {"break", "case", "default"}}


def mark_joins(summaries: Summaries) -> None:
    """In the form that PoCL builds. Where that has masks, all threads take one path anyway."""
    for key in summaries.with_barriers & summaries.context.instances.keys():
        instance = summaries.context.instances[key]
        *parameters, body = (tree := instance.forms[-1]).children
        joins = _Joins(summaries)
        marked = joins.statement(body, frozenset({"return", "goto", "label"}))
        if not instance.function.is_kernel and any(exits(body)):
            marked = joins.closed(marked)
        if instance.converged:
            instance.converged = tree.with_children([*parameters, marked])
        else:
            instance.tree = tree.with_children([*parameters, marked])


class _Joins:
    def __init__(self, summaries: Summaries) -> None:
        self._summaries = summaries

    def statement(self, node: Node, joining: frozenset[str]) -> Node:
        """`joining` names the jumps and labels at which paths from different barriers meet."""
        if node.kind not in (*_OWN, Kind.IF, Kind.BLOCK, Kind.HINTED, Kind.LABEL):
            return node
        has_barrier = self._summaries.has_barrier(node)
        own = _OWN.get(node.kind, set())
        joining = joining | own if has_barrier else joining - own
        node = node.map(lambda child: self.statement(child, joining))
        if node.kind is Kind.BLOCK:
            return self._block(node, joining)
        if has_barrier and node.kind is Kind.IF:
            return node.with_children([node.only, *map(self.closed, node.children[1:])])
        if has_barrier and node.kind in _OWN and _ends_at_join(node):
            return node.with_children([*node.children[:-1], self.closed(node.children[-1])])
        return node

    def _block(self, block: Node, joining: frozenset[str]) -> Node:
        statements: list[Node] = []
        is_joined = False  # by paths that an optimiser could keep apart for longer
        for each in block.children:
            name = "return" if each.kind is Kind.RETURN else each.op
            is_join = each.kind in (*_JUMPS, Kind.LABEL) and name in joining
            if (is_join and self._may_branch(statements)) or (is_joined and _nests(each)):
                statements.append(_mark())
                is_joined = False
            statements.append(each)
            if self._summaries.has_barrier(each):
                is_joined = each.kind is not Kind.EXPRESSION or each.only.kind is Kind.CALL
        is_same = len(statements) == len(block.children)
        return block if is_same else build.with_statements(block, statements)

    def closed(self, arm: Node) -> Node:
        statements = arm.children if arm.kind is Kind.BLOCK else [arm]
        return build.with_last(arm, _mark()) if self._may_branch(statements) else arm

    def _may_branch(self, statements: Sequence[Node]) -> bool:
        """Whether threads may have parted since the last barrier, jump or mark among these."""
        for labelled in reversed(statements):
            each = labelled
            while each.kind is Kind.LABEL:
                each = each.children[-1]
            if each.kind in _JUMPS or self._is_settled(each):
                return False
            if any(map(_branches, each.walk())):
                return True
        return False

    def _is_settled(self, statement: Node) -> bool:
        if statement.kind is Kind.BLOCK and statement.children:
            last = statement.children[-1]
            return last.kind in _JUMPS or self._is_settled(last)
        is_call = statement.kind is Kind.EXPRESSION and statement.only.kind is Kind.INTRINSIC
        return (is_call or statement.kind is Kind.IF) and self._summaries.has_barrier(statement)


def _branches(node: Node) -> bool:
    return node.kind in _BRANCHING or node.op in ("&&", "||")


def _nests(statement: Node) -> bool:
    """Whether it chooses a way on which there is another choice."""
    if statement.kind in (Kind.HINTED, Kind.BLOCK):
        return any(map(_nests, statement.children))
    is_choice = statement.kind in (Kind.IF, Kind.SWITCH, Kind.LOOP)
    return is_choice and any(_branches(n) for arm in statement.children[1:] for n in arm.walk())


def _ends_at_join(node: Node) -> bool:
    """Whether the body of a loop or a switch leads to where other paths do, and not to a step."""
    is_stepless = node.kind is Kind.SWITCH or node.children[2].kind is Kind.NOTHING
    return is_stepless or any(jump.op == "continue" for jump in exits(node.children[-1]))


def _mark() -> Node:
    return statement_text("CU2CL_JOIN;")
