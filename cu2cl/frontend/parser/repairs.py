"""Mends two faults of old sources that are no fault of the program: see W310 and W311."""

import re
from collections.abc import Iterator

from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.project.graphics import is_graphics_header
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import written
from cu2cl.text.passes import Pass
from cu2cl.text.source import Source, comment
from cu2cl.text.tokens import Token, text_at

# What C++ library headers once brought in unasked.
FORGOTTEN_HEADERS = {
    "unistd.h": (
        *("read", "write", "close", "lseek", "unlink", "access", "sleep", "usleep", "getpid"),
        *("getcwd", "chdir", "isatty", "sysconf", "gethostname", "getopt", "optarg", "optind"),
    ),
    "string.h": ("memcpy", "memmove", "memset", "memcmp", "strlen", "strcmp", "strcpy", "strcat"),
    "stdlib.h": ("malloc", "calloc", "realloc", "free", "exit", "atoi", "atof", "rand", "srand"),
}
FORGOTTEN_OPTIONS = {
    f"-include{header}": re.compile(f"^use of undeclared identifier '({'|'.join(names)})'")
    for header, names in FORGOTTEN_HEADERS.items()
}
_NOT_FOUND = re.compile(r"'(.+)' file not found")

Repair = tuple[Edit, Diagnostic]


def absent_graphics_header(message: str) -> str | None:
    """The header that a parser's error says is missing, if it is a graphics library's."""
    found = _NOT_FOUND.fullmatch(message)
    return found[1] if found and is_graphics_header(found[1]) else None


def without_headers(source: Source, headers: set[str]) -> Iterator[Repair]:
    for directive in source.directives:
        if directive.header in headers and source.is_active(directive.start):
            text = written(comment(f"{directive.header} was not found, nor needed"), Pass.INCLUDE)
            message = f"'{directive.header}' was not found, and is left out: nothing needs it"
            yield (
                Edit(directive.start, directive.operands[-1].end, text),
                Diagnostic(Code.HEADER_LEFT_OUT, message, source.locate(directive.start)),
            )


def with_header(source: Source, header: str) -> Repair:
    """`source` is the unit's own file."""
    start = source.opening_comments_end()
    use = _first_use(source, FORGOTTEN_HEADERS[header])
    subject = f"'{use.text}'" if use else "a header of this source"
    message = f"{subject} needs <{header}>, which the source does not include; it is added"
    return (
        Edit(start, start, written(f"#include <{header}>{source.newline}", Pass.INCLUDE)),
        Diagnostic(Code.HEADER_ADDED, message, source.locate(use.start if use else start)),
    )


def _first_use(source: Source, names: tuple[str, ...]) -> Token | None:
    code = source.code
    uses = (t for i, t in enumerate(code) if text_at(code, i - 1) not in (".", "->"))
    return next((token for token in uses if token.text in names), None)
