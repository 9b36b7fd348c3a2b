"""Lays out C that was printed and not written, with a line for each statement."""

from collections.abc import Iterator
from itertools import pairwise

from cu2cl.text.edits import Edit
from cu2cl.text.tokens import Lexeme, Token, scan

_INDENT = "    "


def line_breaks(text: str) -> Iterator[Edit]:
    """The edits of the white space in one function. One that holds a directive is left alone."""
    tokens = [token for token in scan(text) if token.lexeme is not Lexeme.NEWLINE]
    if any(token.text == "#" for token in tokens):
        return
    depth = nesting = 0  # of blocks; of the brackets within a statement
    previous = tokens[0]
    for token, following in pairwise(tokens):
        ends_line = not nesting and (token.text in (";", "}") or token.lexeme is Lexeme.COMMENT)
        if token.text == "{" and not nesting and _opens_block(previous, token):
            depth, ends_line = depth + 1, True
        elif token.text in ("(", "[", "{"):
            nesting += 1
        elif token.text in (")", "]", "}") and nesting:
            nesting -= 1
        if ends_line:
            depth -= following.text == "}"
            joins = (token.text, following.text) == ("}", "else")
            yield Edit(token.end, following.start, " " if joins else "\n" + _INDENT * depth)
        previous = token


def _opens_block(previous: Token, brace: Token) -> bool:
    """Otherwise it opens an initialiser, or a compound literal."""
    return previous.text != "=" and (previous.text, previous.end) != (")", brace.start)
