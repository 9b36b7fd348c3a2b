"""The calls of cooperative groups that are no function's. The others are read from their header."""

from clang.cindex import Cursor, CursorKind

from cu2cl.diagnostics import Code
from cu2cl.frontend.parser import libclang
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node, UntranslatableError

_NAMESPACE = "cooperative_groups"
_WAITS = ("sync", "synchronize", "wait", "wait_prior")


def read_group_call(reading: Reading, cursor: Cursor, callee: Cursor, node: Node) -> Node | None:
    """For a call of one of the system's functions."""
    if all(scope.spelling != _NAMESPACE for scope in libclang.scopes(callee)):
        return None
    if callee.spelling in ("this_thread_block", "this_grid"):
        return build.zero(node.type).at(node.place)
    if callee.spelling == "operator thread_group" and _kind_of_group(callee) == "grid_group":
        message = "the grid cannot be a thread_group"
        raise UntranslatableError(message, reading.parse.span(cursor), Code.GRID_SYNC)
    if callee.spelling not in _WAITS or _kind_of_group(callee) != "thread_block":
        return None
    access = libclang.innermost(libclang.operands(cursor)[0])
    is_member = libclang.kind_of(access) is CursorKind.MEMBER_REF_EXPR
    written = libclang.object_of(access) if is_member else next(cursor.get_arguments(), None)
    barrier = Node(Kind.INTRINSIC, name="__syncthreads")
    group = reading.expression(written).at(None) if written else None
    found = barrier if group is None or build.is_pure(group) else build.comma(group, barrier)
    return found.at(node.place)


def _kind_of_group(callee: Cursor) -> str:
    """The name of a member's class, or of that of a function's first parameter."""
    if callee.semantic_parent.spelling != _NAMESPACE:
        return str(callee.semantic_parent.spelling)
    return str(next(callee.get_arguments()).type.get_canonical().get_declaration().spelling)
