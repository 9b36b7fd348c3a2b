"""Keeps a recursive function's copies short: a macro holds the text that they share."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cu2cl.device.context import Context, Instance
from cu2cl.device.files.placement import Piece
from cu2cl.device.writing.origins import as_declaration
from cu2cl.text.edits import Edit, apply_edits
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.text.tokens import Lexeme, scan
from cu2cl.tree.program import Item

_FEWEST_COPIES = 3


class _Pattern(NamedTuple):
    """A copy's text, with parameters for its own name and for those of the copies that it calls."""

    function: str
    parameters: tuple[str, ...]
    text: str


def fold_copies(
    context: Context, pieces: Mapping[Item, Sequence[Piece]]
) -> dict[Item, list[Piece]]:
    taken: Counter[str] = Counter()
    return {item: list(_folded(context, each, taken)) for item, each in pieces.items()}


def _macro_name(copy: str, taken: Counter[str]) -> str:
    stem = re.sub(r"_depth\d+", "", copy)
    taken[stem] += 1
    return f"CU2CL_COPY{taken[stem] if taken[stem] > 1 else ''}_{stem}"


def _folded(context: Context, pieces: Sequence[Piece], taken: Counter[str]) -> Iterator[Piece]:
    found = [_pattern(context, piece) for piece in pieces]
    counts = Counter(each[0] for each in found if each)
    macros: dict[_Pattern, str] = {}
    for piece, each in zip(pieces, found, strict=True):
        if each is None or counts[each[0]] < _FEWEST_COPIES:
            yield piece
            continue
        pattern, names = each
        if pattern not in macros:
            macros[pattern] = _macro_name(names[0], taken)
            lines = [f"#define {macros[pattern]}({', '.join(pattern.parameters)})"]
            lines += [f"    {line.rstrip()}" for line in pattern.text.split("\n") if line.strip()]
            note = f"// OpenCL C has no recursion, so each depth has a copy of {pattern.function}."
            yield replace(piece, text=written(f"{note}\n" + " \\\n".join(lines), Pass.RECURSION))
        use = written(f"{macros[pattern]}({', '.join(names)})", Pass.RECURSION)
        yield replace(piece, text=as_declaration(context, None, use))


def _pattern(context: Context, piece: Piece) -> tuple[_Pattern, list[str]] | None:
    """With the names that this copy has for the parameters. A macro can hold no directive."""
    owner = piece.owner
    if not isinstance(owner, Instance) or not owner.function.copy or piece.text.endswith(");"):
        return None
    if "#" in piece.text or "\\\n" in piece.text or "__LINE__" in piece.text:
        return None
    callees = (context.instances[key] for key in owner.callees())
    names = [owner.name, *(callee.name for callee in callees if callee.function.copy)]
    parameters = ["CU2CL_SELF", *(f"CU2CL_NEXT{n if n > 1 else ''}" for n in range(1, len(names)))]
    replacements = dict(zip(names, parameters, strict=True))
    edits = [
        Edit(token.start, token.end, replacements.get(token.text, " "))
        for token in scan(piece.text)
        if token.text in replacements or token.lexeme is Lexeme.COMMENT
    ]
    text = apply_edits(piece.text, edits)
    return _Pattern(owner.function.name, tuple(parameters), text), names
