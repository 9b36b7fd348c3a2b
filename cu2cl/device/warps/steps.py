"""Spells out what a warp in lockstep does at a write: all lanes read, then all write."""

from collections.abc import Set
from dataclasses import replace

from cu2cl.device.context import Context, Instance
from cu2cl.diagnostics import Code
from cu2cl.text.passes import Pass
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node

_NEXT = "cu2cl_next"


def add_steps(context: Context, writes: Set[Node]) -> None:
    """Puts barriers around each of the writes, in the portable form."""
    for instance in context.instances.values():
        if _first(instance, writes):
            instance.portable = _stepped(instance.tree, writes)


def report_steps(context: Context, writes: Set[Node], *, were_added: bool) -> None:
    message = "threads share memory here with no barrier, as if a warp moved in step; "
    if were_added:
        code, outcome = Code.LOCKSTEP_KEPT, "devices other than NVIDIA's get barriers"
    else:
        code, outcome = Code.WARP_SYNCHRONOUS, "the kernel's jumps keep barriers from being added"
    for instance in context.instances.values():
        if write := _first(instance, writes):
            context.warn(code, message + outcome, write.where)


def _first(instance: Instance, writes: Set[Node]) -> Node | None:
    return next((node for node in instance.tree.walk() if node in writes), None) if writes else None


def _stepped(node: Node, writes: Set[Node]) -> Node:
    if node.kind is Kind.EXPRESSION and node.only in writes:
        return build.block(*_in_step(node.only.map(lambda part: _stepped(part, writes))))
    done = node.map(lambda child: _stepped(child, writes))
    if node.kind is Kind.HINTED and node.only in writes:  # a #pragma must stay next to its loop
        return done.only
    if node not in writes:
        return done
    if node.kind is Kind.LOOP:
        return build.block(done, _barrier())
    result = build.variable(f"@{_NEXT}_result", f"{_NEXT}_result", node.type.unqualified)
    *before, write, after = _in_step(done, is_used=True)
    kept = build.declaration(replace(result, children=write.children))
    block = build.block(*before, kept, after, build.evaluated(build.use(result)))
    return Node(Kind.STATEMENTS, result.type, (block,))


def _in_step(write: Node, *, is_used: bool = False) -> list[Node]:
    """The last two statements are the write and a barrier."""
    if write.kind is Kind.INTRINSIC:
        return [build.evaluated(write.at(None)), _barrier()]
    place, *operand = (child.at(None) for child in write.children)
    op, value = write.op, operand[0] if operand else None
    if op != "=" and build.is_pure(place) and (value or not is_used):
        computed = (build.again(place), op[:-1] if value else op.strip("x")[0])
        op, value = "=", build.binary(*computed, value or build.number(1), place.type.unqualified)
    if value is None or all(part.kind is Kind.LITERAL for part in value.walk()):
        return [_barrier(), build.evaluated(write.at(None)), _barrier()]
    held = build.variable(f"@{_NEXT}", _NEXT, value.type.unqualified, value)
    store = build.evaluated(build.assign(place, build.use(held), op))
    return [build.declaration(held), _barrier(), store, _barrier()]


def _barrier() -> Node:
    return build.evaluated(Node(Kind.INTRINSIC, name="__syncthreads", op=Pass.LOCKSTEP))
