"""Warns of loops in which a thread waits for another of its block.

On a GPU, warps take turns. A CPU device runs each thread up to the next barrier, and no thread
passes that before the waiting one has arrived.
"""

from collections.abc import Iterator

from cu2cl.device.context import Instance
from cu2cl.device.places import spaces_of
from cu2cl.device.warps.uniformity import Summaries
from cu2cl.diagnostics import Code
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.types import LOCAL

_LOCKING = ("atomicCAS", "atomicExch", "atomicOr")


def warn_of_spinning(summaries: Summaries) -> None:
    for kernel in summaries.context.instances.values():
        if kernel.function.is_kernel:
            for loop, message in _waits(summaries, kernel):
                summaries.context.warn(Code.SPINNING, message, loop.children[1].where)


def _waits(summaries: Summaries, kernel: Instance) -> Iterator[tuple[Node, str]]:
    for loop in summaries.context.reachable_nodes(kernel):
        if loop.kind is not Kind.LOOP:
            continue
        _, condition, step, body = loop.children
        tested = list(condition.walk())
        is_idle = all(map(build.is_pure, (condition, step, body)))
        if is_idle and any(node.type.volatile and spaces_of(node) == LOCAL for node in tested):
            yield loop, "this loop waits for another thread to write shared memory"
        elif kernel.key in summaries.with_warps and any(map(_takes_a_lock, _deciding(loop))):
            yield loop, "this loop waits for a lock, whose holder may wait at a warp operation"


def _deciding(loop: Node) -> list[Node]:
    """Its condition, and what it assigns to that, unless it may also give a lock back."""
    _, condition, _, body = loop.children
    tested, nodes = list(condition.walk()), list(body.walk())
    if sum(node.kind is Kind.INTRINSIC and node.name.startswith("atomic") for node in nodes) > 1:
        return tested
    keys = {node.key for node in tested if node.kind is Kind.NAME}
    assigned = (node for node in nodes if node.kind is Kind.ASSIGN and node.only.key in keys)
    return [*tested, *(part for node in assigned for part in node.walk())]


def _takes_a_lock(node: Node) -> bool:
    """Unlike an update by compare-and-swap, it stores a constant."""
    is_swap = node.kind is Kind.INTRINSIC and node.name.startswith(_LOCKING)
    return is_swap and all(part.kind is not Kind.NAME for part in node.children[-1].walk())
