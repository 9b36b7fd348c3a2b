"""Finds the instances of kernel templates, which clang shows only where they are referred to."""

from collections.abc import Iterator, Sequence

from clang.cindex import Cursor, CursorKind

from cu2cl.frontend import libclang
from cu2cl.frontend.items import FUNCTIONS, RECORDS, Found, function_role
from cu2cl.frontend.libclang import kind_of
from cu2cl.frontend.parsing import Parse
from cu2cl.frontend.preprocessing import Preprocessing
from cu2cl.text.edits import Edit
from cu2cl.text.source import Span
from cu2cl.text.tokens import Token, angle_partner, lex, partner, text_at
from cu2cl.tree.program import Role

K = CursorKind
_REFERENCES = frozenset({K.DECL_REF_EXPR, K.MEMBER_REF_EXPR, K.CALL_EXPR})


def kernel_instances(parse: Parse, items: Sequence[Found]) -> Iterator[Cursor]:
    """Follows references from all host code, through the instances of host templates."""
    pending = [c for item in items if item.role is not Role.DEVICE for c in item.cursors]
    pending += [m for c in pending if kind_of(c) in RECORDS for m in c.type.get_methods()]
    seen = set()
    while pending:
        for cursor in libclang.descendants(pending.pop()):
            target = cursor.referenced if kind_of(cursor) in _REFERENCES else None
            if target is None or kind_of(target) not in FUNCTIONS - {K.FUNCTION_TEMPLATE}:
                continue
            target = target.get_definition() or target
            if target.hash in seen or parse.name_span(target) is None:
                continue
            seen.add(target.hash)
            if function_role(target) is Role.KERNEL:
                yield target
            else:
                pending.append(target)


def probes(
    parse: Parse, preprocessing: Preprocessing, items: Sequence[Found], file: int
) -> list[Edit]:
    """Text that takes the address of each explicit instantiation, which has no cursor itself."""
    source = parse.files[file].parsed
    spans = sorted(item.span for item in items if item.span.file == file and not item.is_member)
    starts = [0, *(span.end for span in spans)]
    ends = [*(span.start for span in spans), len(source.text)]
    edits = []
    for gap in (Span(file, start, end) for start, end in zip(starts, ends, strict=True)):
        uses = dict(preprocessing.uses_in(gap))
        index, pending = source.code_index(gap.start), ""
        while index < len(source.code) and source.code[index].start < gap.end:
            use = uses.get(index)
            pending += (
                " " + " ".join(p.text for p in use.pieces) if use else " " + source.code[index].text
            )
            index += use.consumed if use else 1
            if pending.endswith(";"):
                end = source.code[index - 1].end
                found = [
                    _probe(lex(text), f"{file}_{end}_{n}")
                    for n, text in enumerate(pending.split(";"))
                ]
                edits += [Edit(end, end, "".join(found))] if any(found) else []
                pending = ""
    return edits


def _probe(tokens: Sequence[Token], suffix: str) -> str:
    """Declares a pointer to what `template R f<A>(P)` instantiates."""
    texts = [token.text for token in tokens]
    if "template" not in texts or "extern" in texts or texts[-1] != ")":
        return ""
    first, opening = texts.index("template") + 1, partner(tokens, len(tokens) - 1) or 0
    name = opening - 1
    if text_at(tokens, name) in (">", ">>", ">>>"):
        name = (angle_partner(tokens, name) or 0) - 1
    while text_at(tokens, name - 1) == "::":
        name -= 2
    result = " ".join(text for text in texts[first:name] if not text.startswith("__"))
    parameters, function = " ".join(texts[opening:]), " ".join(texts[name:opening])
    return f" static {result} (*cu2cl_probe_{suffix}) {parameters} = {function};"
