"""Tells which kernels need all blocks of a cooperative launch to run at once."""

from cu2cl.device.context import Context, Instance
from cu2cl.device.places import spaces_of
from cu2cl.rules.model import Effect
from cu2cl.text.tokens import partner
from cu2cl.tree.nodes import ACCESSES, KEPT_PTX, PTX, Kind, Node, Storage
from cu2cl.tree.program import Program
from cu2cl.tree.types import Space

_LAUNCH = "cudaLaunchCooperativeKernel"
_POLLING = ("__threadfence", "__ldcg", "__ldcv", "__nanosleep")


def cooperatively_launched(program: Program) -> set[str]:
    """The names in such launches. A kernel among them may have a grid barrier of its own making."""
    names: set[str] = set()
    for tokens in (file.parsed.code for file in program.files if _LAUNCH in file.parsed.text):
        for index, token in enumerate(tokens[:-1]):
            if token.text == _LAUNCH and tokens[index + 1].text == "(":
                names.update(each.text for each in tokens[index : partner(tokens, index + 1) or 0])
    return names


def may_wait_for_blocks(context: Context, kernel: Instance) -> bool:
    """A barrier of its own making takes a loop, and a way to see what other blocks have done."""
    nodes = list(context.reachable_nodes(kernel))
    if any(Effect.GRID in context.effects(node) for node in nodes):
        return True
    unused = {node.only for node in nodes if node.kind is Kind.EXPRESSION}
    repeats = any(node.kind is Kind.LOOP or node.op == "goto" for node in nodes)
    return repeats and any(_may_poll(node, is_used=node not in unused) for node in nodes)


def _may_poll(node: Node, *, is_used: bool) -> bool:
    if node.op == PTX or node.name in (PTX, KEPT_PTX):
        return True
    if node.kind is Kind.INTRINSIC:
        return node.name.startswith(_POLLING) or (is_used and "atomic" in node.name)
    if node.kind is Kind.NAME:
        return node.type.volatile and node.storage in (Storage.DEVICE, Storage.MANAGED)
    return node.kind in ACCESSES and node.type.volatile and spaces_of(node) != {Space.LOCAL}
