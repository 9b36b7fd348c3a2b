"""Gives a first value to the variables that a lane may hand to a warp operation unset.

In `int slot; if (lane == 0) slot = atomicAdd(n, 32); slot = __shfl_sync(all, slot, 0);` most lanes
pass a value that nobody reads. Clang takes passing it for impossible, and so has every lane add.
A masked thread does the same with any variable whose assignment it has skipped.
"""

from collections import defaultdict
from collections.abc import Callable, Set
from dataclasses import replace

from cu2cl.device.context import Context
from cu2cl.device.places import local_key
from cu2cl.device.warps.uniformity import Summaries
from cu2cl.text.passes import Pass
from cu2cl.tree.nodes import Kind, Node, Storage, compose


def zero_unset(summaries: Summaries) -> None:
    context = summaries.context
    if not summaries.with_barriers:
        return
    exchanged = _passed_to(context, summaries.is_warp_operation)
    waited_with = _passed_to(context, summaries.is_barrier)
    for instance in context.instances.values():
        keys = waited_with if instance.copy_of else exchanged
        instance.tree = _zeroed(context, instance.tree, keys)
        if instance.converged:
            instance.converged = _zeroed(context, instance.converged, waited_with)


def _passed_to(context: Context, is_receiver: Callable[[Node], bool]) -> set[str]:
    """The variables and functions whose values may reach such a call's arguments."""
    sources: dict[str, list[Node]] = defaultdict(list)
    pending: list[Node] = []
    for key, instance in context.instances.items():
        for node in () if instance.copy_of else instance.tree.walk():
            if is_receiver(node):
                pending += node.children
            if flow := _flow(key, node):
                sources[flow[0]] += flow[1]
    found: set[str] = set()
    while pending:
        for node in pending.pop().walk():
            if node.kind in (Kind.NAME, Kind.CALL) and node.key not in found:
                found.add(node.key)
                pending += sources[node.key]
    return found


def _flow(function: str, node: Node) -> tuple[str, tuple[Node, ...]] | None:
    """What a node gives a value to, and that value."""
    if node.kind is Kind.ASSIGN:
        return local_key(node.only), node.children[1:]
    if node.kind is Kind.VARIABLE:
        return node.key, node.children
    return (function, node.children) if node.kind is Kind.RETURN else None


def _zeroed(context: Context, function: Node, keys: Set[str]) -> Node:
    def given_zero(node: Node) -> Node:
        is_local = node.kind is Kind.VARIABLE and node.storage is Storage.AUTOMATIC
        if not is_local or node.children or node.key not in keys:
            return node
        zeros = compose(Kind.TEXT, node.type, context.printer.zeros(node.type), rule=Pass.UNSET)
        return replace(node, children=(zeros,))

    if all(given_zero(node) is node for node in function.walk() if node.key in keys):
        return function
    *parameters, body = function.children
    return function.with_children([*parameters, body.rewrite(given_zero)])
