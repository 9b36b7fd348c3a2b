"""Turns a goto that leads back past a barrier into a loop, which masks can follow."""

from collections.abc import Sequence
from dataclasses import replace

from cu2cl.device.warps.masks import UnstructuredError, exits
from cu2cl.device.warps.uniformity import Summaries
from cu2cl.tree import build
from cu2cl.tree.nodes import NOTHING, Kind, Node
from cu2cl.tree.types import BOOL


def without_jumps_back(summaries: Summaries, function: Node) -> Node:
    def straightened(block: Node) -> Node:
        if block.kind is not Kind.BLOCK:
            return block
        for index in reversed(range(len(block.children))):
            label, rest = block.children[index], block.children[index:]
            is_target = label.op == "label" and any(_gotos(each, label.name) for each in rest)
            if is_target and any(map(summaries.has_barrier, rest)):
                block = replace(block, children=(*block.children[:index], _looped(rest)))
        return block

    return function.rewrite(straightened)


def _gotos(statement: Node, label: str) -> list[Node]:
    return [node for node in statement.walk() if node.op == "goto" and node.name == label]


def _looped(statements: Sequence[Node]) -> Node:
    """From a label to the end of its block: `again = false; ...; end:;`, while `again`."""
    label, *others = statements
    if any(exit_.op in ("break", "continue") for each in statements for exit_ in exits(each)):
        raise UnstructuredError("a goto that leads back inside a loop")
    name, end = f"cu2cl_repeat_{label.name}", f"cu2cl_end_of_{label.name}"
    flag = build.variable(f"@{name}", name, BOOL, build.number(0, BOOL))

    def set_to(value: int) -> Node:
        return build.evaluated(build.assign(build.use(flag), build.number(value, BOOL)))

    def forwards(node: Node) -> Node:
        is_back = node.op == "goto" and node.name == label.name
        return build.block(set_to(1), Node(Kind.JUMP, op="goto", name=end)) if is_back else node

    inner = [each.rewrite(forwards).at(each.place) for each in (label.children[-1], *others)]
    first, last = inner[0].place, inner[-1].place
    span = first._replace(end=last.end) if first and last else None
    ending = Node(Kind.LABEL, children=(build.block(),), op="label", name=end)
    body = build.block(set_to(0), Node(Kind.BLOCK, children=tuple(inner), span=span), ending)
    loop = Node(Kind.LOOP, children=(NOTHING, build.use(flag), NOTHING, body), op="do")
    entry = replace(label, children=(build.block(build.declaration(flag), loop),), span=None)
    return entry.at(label.place._replace(end=last.end) if label.place and last else None)
