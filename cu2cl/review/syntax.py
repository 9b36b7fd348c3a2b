"""Finds what to colour. Tokens are split as the translator splits them; Pygments knows the words.

Its lexers take several times as long over whole files.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache

from pygments.lexers import get_lexer_by_name
from pygments.token import Keyword, Name, is_token_subtype

from cu2cl.text.tokens import Lexeme, scan


class Syntax(StrEnum):
    """The values are the page's class names."""

    PLAIN = "p"
    COMMENT = "c"
    STRING = "s"
    NUMBER = "n"
    KEYWORD = "k"
    TYPE = "t"
    BUILTIN = "b"
    FUNCTION = "f"
    DIRECTIVE = "d"


_LEXEMES = {
    Lexeme.COMMENT: Syntax.COMMENT,
    Lexeme.STRING: Syntax.STRING,
    Lexeme.NUMBER: Syntax.NUMBER,
}
_OPENCL_QUALIFIER = re.compile(r"__(kernel|global|local|constant|private)|restrict")
_FAMILIES = ((Keyword.Type, Syntax.TYPE), (Keyword, Syntax.KEYWORD), (Name.Builtin, Syntax.BUILTIN))
_LEXERS = (get_lexer_by_name("cuda"), get_lexer_by_name("c++"))


def coloured(text: str) -> Iterator[tuple[int, int, Syntax]]:
    """The start and end of each token that is not plain."""
    previous = "\n"
    in_directive = False
    for token in scan(text):
        syntax = _LEXEMES.get(token.lexeme)
        if token.is_word:
            is_called = text.startswith("(", token.end)
            syntax = Syntax.DIRECTIVE if in_directive else _word(token.text)
            syntax = syntax or (Syntax.FUNCTION if is_called else None)
        in_directive = token.text == "#" and previous.endswith("\n")
        if in_directive or syntax:
            yield token.start, token.end, syntax or Syntax.DIRECTIVE
        previous = token.text


@cache
def _word(word: str) -> Syntax | None:
    if _OPENCL_QUALIFIER.fullmatch(word):
        return Syntax.KEYWORD
    for lexer in _LEXERS:
        kind = next(iter(lexer.get_tokens_unprocessed(word)))[1]
        for family, syntax in _FAMILIES:
            if is_token_subtype(kind, family):
                return syntax
    return None
