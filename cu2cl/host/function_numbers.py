"""Writes the numbers of device functions into the first values of device variables."""

from collections.abc import Iterator

from cu2cl.text.edits import Edit
from cu2cl.text.tokens import text_at
from cu2cl.tree.program import Program, Role


def number_edits(program: Program) -> Iterator[tuple[int, Edit]]:
    """Each edit with its file."""
    for span, target in program.pointers.in_variables.items():
        text = f"({target.type.name}){target.number:#x} /* {target.name} */"
        yield span.file, Edit(span.start, span.end, text)


def still_addressed(program: Program) -> set[str]:
    """The functions that host text goes on naming: as template arguments, or in constants."""
    names: set[str] = set()
    for index, file in enumerate(program.files if program.pointers.names else ()):
        moved = [i.span if i.role is Role.DEVICE else i.body for i in program.items if i.key]
        gone = [s for s in (*moved, *program.pointers.in_variables) if s and s.file == index]
        tokens = file.parsed.tokens
        for position, token in enumerate(tokens):
            if token.text in program.pointers.names and text_at(tokens, position + 1) != "(":
                is_gone = any(span.start <= token.start < span.end for span in gone)
                names.update(() if is_gone else [token.text])
    return names
