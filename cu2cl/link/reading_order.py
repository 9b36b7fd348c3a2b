"""The order in which the preprocessor goes through a program's files."""

from collections.abc import Iterator

from cu2cl.text.source import Source, Span, between
from cu2cl.tree.program import Program


def stretches(program: Program) -> Iterator[Span]:
    """Each file's text up to its next #include. A file is entered only once."""
    entered = {0}

    def read(file: int) -> Iterator[Span]:
        source, start = program.files[file].parsed, 0
        for directive in source.directives:
            included = program.includes.get((file, directive.start))
            if included is not None and included not in entered:
                entered.add(included)
                yield Span(file, start, directive.start)
                yield from read(included)
                start = directive.start
        yield Span(file, start, len(source.text))

    return read(0)


def mentioned(source: Source, span: Span) -> set[str]:
    """The words of a stretch's code and directives, in inactive arms too."""
    directives = (d for d in source.directives_in(*span[1:]) if not d.name.startswith("include"))
    tokens = [*between(source.tokens, *span[1:]), *(t for d in directives for t in d.operands)]
    return {token.text for token in tokens if token.is_word}


def macro_changes(source: Source, span: Span) -> dict[str, str | None]:
    """What follows `#define` for each macro that a stretch leaves defined, or None if undefined."""
    changes: dict[str, str | None] = {}
    for directive in source.directives_in(*span[1:]):
        if directive.name in ("define", "undef") and source.is_active(directive.start):
            text = source.text[directive.operands[0].start : directive.end]
            changes[directive.subject] = text if directive.name == "define" else None
    return changes
