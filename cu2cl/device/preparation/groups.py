"""What cooperative groups need beyond their header: a look at all of their uses."""

from collections.abc import Iterator
from dataclasses import replace

from cu2cl.device.context import Context
from cu2cl.diagnostics import Code
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node
from cu2cl.tree.program import Function, Program
from cu2cl.tree.types import Type

_GROUP = "cooperative_groups::thread_group"
_BLOCK = "cooperative_groups::thread_block"
_WIDE = ("cooperative_groups::details::wide_tile", "cooperative_groups::details::exchange")
_WAITS = ("sync", "synchronize", "wait", "wait_prior")
_SAME_OBJECT = (Kind.PARENTHESES, Kind.ADDRESS, Kind.DEREFERENCE, Kind.TEMPORARY, Kind.CONVERT)


def simplify_blocks(program: Program) -> None:
    """Gives a `thread_group` that is only ever the block the block's own barrier, size and ranks.

    Otherwise each call would ask at run time, and threads would seem to disagree on the answer.
    """
    if not any(record.type.name == _GROUP for record in program.records.values()):
        return
    blocks = _variables_of_blocks(program)
    of_blocks = {f.name: f for f in program.functions.values() if _is_member(f, _BLOCK)}

    def simplified(node: Node) -> Node:
        callee = program.functions.get(node.key) if node.kind is Kind.CALL else None
        if callee is None or callee.span or len(node.children) != 1:
            return node
        if not _is_group(node.parameters[0]) or not _is_block(node.only, blocks):
            return node
        if callee.name.removeprefix("cg_") in _WAITS:
            found = Node(Kind.INTRINSIC, name="__syncthreads")
        elif _is_member(callee, _GROUP) and (own := of_blocks.get(callee.name)) and own.tree:
            call = replace(build.call(own.key, own.tree.type, (), ()), name=own.name)
            found = build.cast(node.type, call)
        else:
            return node
        return found if build.is_pure(node.only) else build.comma(node.only.at(None), found)

    for function in program.functions.values():
        function.tree = function.tree and function.tree.rewrite(simplified)


def _is_member(function: Function, owner: str) -> bool:
    return function.owner is not None and function.owner.name == owner


def _is_group(type_: Type) -> bool:
    return type_.base.name == _GROUP


def _is_block(value: Node, blocks: set[str]) -> bool:
    while value.kind in _SAME_OBJECT:
        value = value.only
    if value.kind is Kind.MEMBER:  # a base, or a field of unknown history
        return value.only.type.base.name == _BLOCK
    return value.kind is Kind.NAME and value.key in blocks


def _variables_of_blocks(program: Program) -> set[str]:
    """CUDA does not let a group be assigned, so its first value decides."""
    bindings = [
        (variable.key, value)
        for variable, value in _bindings(program)
        if _is_group(variable.type) and not variable.type.pointers() and not variable.type.is_array
    ]
    blocks = {key for key, _ in bindings}
    while others := blocks & {key for key, value in bindings if not _is_block(value, blocks)}:
        blocks -= others
    return blocks


def _bindings(program: Program) -> Iterator[tuple[Node, Node]]:
    """Each variable with its initialiser, and each parameter with every argument."""
    for function in program.functions.values():
        for node in function.tree.children[-1].walk() if function.tree else ():
            callee = program.functions.get(node.key) if node.kind is Kind.CALL else None
            if node.kind is Kind.VARIABLE and node.children:
                yield node, node.only
            elif callee and callee.tree:
                yield from zip(callee.tree.children[:-1], node.children, strict=False)


def warn_of_wide_tiles(context: Context) -> None:
    """NVIDIA's form of a function is not masked, so there the tiles have to keep in step."""
    waiting: set[str] = set()  # the masked copies of the library's functions that lead to a wait
    for instance in context.instances.values():
        calls = [
            node for node in instance.nodes() if node.kind is Kind.CALL and node.key in waiting
        ]
        function = instance.function
        if function.span and calls:
            message = (
                "a tile of over 32 threads waits at the block's barrier, so on NVIDIA GPUs all"
                " tiles that have not returned must make the same calls"
            )
            context.warn(Code.APPROXIMATE, message, calls[0].where or function.span)
        elif instance.copy_of and (calls or function.reference.startswith(_WIDE)):
            waiting.add(instance.key)
