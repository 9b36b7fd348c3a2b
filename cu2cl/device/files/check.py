"""The last line of defence: what the passes wrote must compile as OpenCL C 1.2."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

from cu2cl.device.context import Context, Instance
from cu2cl.device.files.assembly import Assembly, Include
from cu2cl.device.files.placement import Piece
from cu2cl.device.writing.lowering import PLAIN_BARRIERS
from cu2cl.diagnostics import Code
from cu2cl.native import NATIVE
from cu2cl.rules.blame import reject_wrong_row
from cu2cl.text.edits import next_line
from cu2cl.text.source import Span
from cu2cl.text.tokens import words
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Item

Compiler = Callable[[str, Sequence[str]], list[tuple[int | None, str]]]
_LIBRARY = NATIVE / "device"


def find_invalid(
    context: Context, assembly: Assembly, compile_: Compiler
) -> dict[Instance | Item | None, UntranslatableError]:
    """The first error in each piece, by the piece's owner; None for one outside all pieces."""
    pieces = [Piece("".join(f'#include "{name}.cl"\n' for name in assembly.libraries))]
    pieces += [*assembly.instances, *_flattened(assembly, 0, set()), *assembly.closing]
    errors = _errors(context, pieces, compile_)
    if not errors and any(instance.converged for instance in context.instances.values()):
        pieces.insert(1, Piece(f"#undef {PLAIN_BARRIERS}\n#define {PLAIN_BARRIERS} 1\n"))
        errors = _errors(context, pieces, compile_)
    return errors


def _flattened(assembly: Assembly, file: int, seen: set[int]) -> Iterator[Piece]:
    seen.add(file)
    for chunk in assembly.files[file]:
        if not isinstance(chunk, Include):
            yield chunk
        elif chunk.file not in seen:
            yield from _flattened(assembly, chunk.file, seen)


def _errors(
    context: Context, pieces: Sequence[Piece], compile_: Compiler
) -> dict[Instance | Item | None, UntranslatableError]:
    starts = [0]
    for piece in pieces:
        starts.append(starts[-1] + len(piece.text))
    found: dict[Instance | Item | None, UntranslatableError] = {}
    for offset, message in compile_("".join(piece.text for piece in pieces), [f"-I{_LIBRARY}"]):
        index = min(bisect_right(starts, offset or 0), len(pieces)) - 1
        owner = pieces[index].owner
        inside = (offset or 0) - starts[index]
        span = _source_line(context, pieces[index], owner, inside) if owner else None
        if span and owner not in found:
            reject_wrong_row(
                context.rules, pieces[index].text, inside, message, _names(context, owner)
            )
        found.setdefault(owner, UntranslatableError(message, span, Code.INVALID_OPENCL))
    return found


def _names(context: Context, owner: Instance | Item | None) -> set[str]:
    """Those by which rules can have been applied to it."""
    if isinstance(owner, Item):
        return set(words(context.program.text(owner.span)))
    if owner is None:
        return set()
    written = context.program.text(owner.function.span) if owner.function.span else ""
    return {*words(written), *(node.name for node in owner.nodes())}


def _source_line(context: Context, piece: Piece, owner: Instance | Item, offset: int) -> Span:
    """The line of the original that most resembles the one that failed."""
    span = (
        (owner.function.span or owner.function.item.span)
        if isinstance(owner, Instance)
        else owner.span
    )
    text = context.program.source(span).text
    number = piece.text.count("\n", 0, offset)
    failing = set(words(piece.text.split("\n")[number]))
    starts = [span.start]
    while (following := next_line(text, starts[-1])) < span.end:
        starts.append(following)

    def likeness(index: int) -> tuple[float, int]:
        line = set(words(text[starts[index] : next_line(text, starts[index])]))
        return len(line & failing) / (len(line | failing) or 1), -abs(index - number)

    start = starts[max(range(len(starts)), key=likeness)]
    blanks = len(text[start : next_line(text, start)]) - len(
        text[start : next_line(text, start)].lstrip()
    )
    return span._replace(start=start + blanks)
