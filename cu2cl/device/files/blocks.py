"""Cuts a .cl file into blocks of whole lines, so that units' versions of it can be merged."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from cu2cl.device.context import Context, Instance
from cu2cl.device.files.assembly import Chunk, Include
from cu2cl.device.files.placement import Piece
from cu2cl.halves import INCLUDE, Block
from cu2cl.text.edits import line_start
from cu2cl.text.mapped import concatenated, excerpt, written
from cu2cl.text.passes import Pass
from cu2cl.tree.program import Item, declared_by, entity_key

_LINE_END = re.compile(r"[ \t\r]*\n")
_SIZE_CHECK = re.compile(r"^CU2CL_ASSERT_SIZE\(", re.MULTILINE)
_BLANK_LINES = re.compile(r"(?:[ \t\r]*\n)*")


def blocks_of(context: Context, chunks: Sequence[Chunk]) -> Iterator[Block]:
    texts = [
        written(INCLUDE, Pass.INCLUDE, c.origin) if isinstance(c, Include) else c.text
        for c in chunks
    ]
    text = concatenated(*texts)
    starts = list(accumulate(map(len, texts), initial=0))
    index = start = 0
    cuts = {len(text), *(cut for offset in starts for cut in _cuts(text, offset))}
    cuts.update(match.start() for match in _SIZE_CHECK.finditer(text))  # not every unit has it
    for end in sorted(cuts):
        if not text[start:end].strip():
            continue
        own = []
        while index < len(chunks) and starts[index] < end:
            own += [chunks[index]] if texts[index].strip() else []
            index += 1
        blanks = _BLANK_LINES.match(text, start)
        first = blanks.end() if blanks else start
        yield _block(context, excerpt(text, start, first), excerpt(text, first, end), own)
        start = end


def _cuts(text: str, offset: int) -> Iterator[int]:
    """Where a block may start, given where a chunk does."""
    if not text[line_start(text, offset) : offset].strip():
        yield line_start(text, offset)
    elif end := _LINE_END.match(text, offset):
        yield end.end()


def _block(context: Context, lead: str, text: str, chunks: Sequence[Chunk]) -> Block:
    pieces = [chunk for chunk in chunks if isinstance(chunk, Piece)]
    functions = [p.owner.function for p in pieces if isinstance(p.owner, Instance) and not p.name]
    return Block(
        lead,
        text,
        max((chunk.position for chunk in chunks), default=-1),
        names=tuple(name for piece in pieces for name in _names(context, piece)),
        included=next((chunk.file for chunk in chunks if isinstance(chunk, Include)), None),
        is_heavy=any(function.is_kernel or function.copy for function in functions),
        is_instance=any(p.name for p in pieces)
        or any(f.item.is_template or f.is_part for f in functions),
        is_inactive=any(piece.is_inactive for piece in pieces),
        finding=next((piece.finding for piece in pieces if piece.finding), None),
    )


def _names(context: Context, piece: Piece) -> list[str]:
    if piece.name:
        return [piece.name]
    if isinstance(piece.owner, Item):
        names = (context.names.of(entity_key(n), n.name) for n in declared_by(piece.owner))
        return list(filter(None, names))
    return [piece.owner.name] if piece.owner else []
