"""The calls of cooperative groups that need no function. The others are read from their header."""

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend import libclang
from cu2cl.frontend.reading import Reading
from cu2cl.tree import build
from cu2cl.tree.nodes import Kind, Node

_NAMESPACE = "cooperative_groups"


def read_group_call(reading: Reading, cursor: Cursor, callee: Cursor, node: Node) -> Node | None:
    """For a call of one of the system's functions."""
    if all(scope.spelling != _NAMESPACE for scope in libclang.scopes(callee)):
        return None
    if callee.spelling == "this_thread_block":
        return build.zero(node.type).at(node.place)
    if callee.spelling not in ("sync", "synchronize"):
        return None
    barrier = Node(Kind.INTRINSIC, name="__syncthreads")
    access = libclang.innermost(libclang.operands(cursor)[0])
    is_member = libclang.kind_of(access) is CursorKind.MEMBER_REF_EXPR
    written = libclang.object_of(access) if is_member else next(cursor.get_arguments(), None)
    group = reading.expression(written).at(None) if written else None
    found = barrier if group is None or build.is_pure(group) else build.comma(group, barrier)
    return found.at(node.place)
