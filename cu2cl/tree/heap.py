"""Makes the calls of the device's heap that stand for `new` and `delete`."""

from cu2cl.tree import build
from cu2cl.tree.nodes import Node
from cu2cl.tree.types import ULONG, VOID, Type, pointer_to

_NEW, _LENGTH = "__cu2cl_new", "__cu2cl_length"
ALLOCATORS = ("malloc", "__nv_aligned_device_malloc", _NEW)
RELEASERS = ("free", _LENGTH)  # which do not look at what their pointer leads to
_ALIGNMENT = 16  # of all that malloc gives


def allocation(type_: Type, count: Node | None = None) -> Node:
    """Memory for one object, or for an array."""
    size = build.number(type_.size)
    if count is None and type_.alignment <= _ALIGNMENT:
        return build.intrinsic("malloc", pointer_to(VOID), size)
    alignment = build.number(type_.alignment)
    return build.intrinsic(_NEW, pointer_to(VOID), count or build.number(1), size, alignment)


def length(array: Node) -> Node:
    """The count that it was allocated with, or 0 for null."""
    return build.intrinsic(_LENGTH, ULONG, array)


def release(memory: Node) -> Node:
    return build.intrinsic("free", VOID, memory)
