"""Recognises the block that a texture's or a surface's handle leads to, and types its texels.

Its layout is that of `cu2cl_probe_view`, in every runtime.
"""

from collections.abc import Sequence

import numpy as np

from cu2cl.harness.running.trace import Block, Bytes, Trace
from cu2cl.harness.state.columns import Leaf
from cu2cl.tree.types import Category, Type

_SIZE = 80
_MARK = 0x5B775E1756D3A90B
_CHANNEL_BYTES, _KIND = 8, 10
_SIGNED, _FLOAT = 0, 2
_FIELDS = (
    *(("channelBytes", "u1"), ("channels", "u1"), ("kind", "u1"), ("readsNormalized", "u1")),
    *(("width", "u4"), ("height", "u4"), ("pitch", "u4")),
    *(("filters", "u1"), ("isNormalized", "u1"), ("rank", "u1"), ("isSrgb", "u1")),
    ("slices", "u4"),
    *((f"border[{channel}]", "u4") for channel in range(4)),
    *((f"addressMode[{axis}]", "u1") for axis in range(3)),
    *(("levels", "u1"), ("isCubemap", "u1"), ("isSeamless", "u1"), ("filtersLevels", "u1")),
    *(("spare", "u1"), ("levelBias", "f4"), ("minLevel", "f4"), ("maxLevel", "f4")),
)


def view_in(trace: Trace, block: Block) -> Bytes | None:
    """The block's content, if it is a view."""
    content = trace.content(block.before, block.size) if block.size == _SIZE else None
    return content if content is not None and _word(content[-8:]) == _MARK else None


def view_type(view: Bytes) -> tuple[Type, list[Leaf]]:
    texel = _channel_type(int(view[_CHANNEL_BYTES]) or 1, int(view[_KIND]))
    leaves, offset = [Leaf(".texels", 0, "u8", target=texel)], 8
    for name, dtype in _FIELDS:
        leaves.append(Leaf(f".{name}", offset, dtype))
        offset += int(dtype[1:])
    return Type(Category.OTHER, f"texture of {texel.name}", _SIZE, 8), leaves


def lasting_content(trace: Trace, blocks: Sequence[Block], variable: Block) -> Bytes:
    """A variable's bytes, or for a handle, what it stands for. That is the same in every run."""
    content = trace.content(variable.before, variable.size)
    target = _block_at(blocks, content) if variable.size == 8 else None
    view = view_in(trace, target) if target else None
    if view is None:
        return content
    texels = _block_at(blocks, view[:8])
    return np.concatenate(
        [view[8:], *([trace.content(texels.before, texels.size)] if texels else [])]
    )


def _block_at(blocks: Sequence[Block], pointer: Bytes) -> Block | None:
    address = _word(pointer)
    return next((block for block in blocks if 0 <= address - block.start < block.size), None)


def _word(content: Bytes) -> int:
    return int(content.view(np.uint64)[0])


def _channel_type(size: int, kind: int) -> Type:
    """It is const, so that a parameter that points to the same memory gives the better name."""
    if kind == _FLOAT and size == 4:
        return Type(Category.FLOAT, "float", size, size, const=True)
    name = "unsigned " * (kind != _SIGNED) + {1: "char", 2: "short", 4: "int"}[size]
    return Type(Category.INTEGER, name, size, size, const=True)
