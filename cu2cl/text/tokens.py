"""Splits C and C++ text into tokens.

Text is a file's bytes read as Latin-1, so an offset counts bytes, as clang's do, and every
encoding survives the round trip.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

BOM = "\xef\xbb\xbf"


class Lexeme(Enum):
    COMMENT = "comment"
    STRING = "string"
    NUMBER = "number"
    WORD = "word"
    NEWLINE = "newline"
    PUNCTUATION = "punctuation"


class Token(NamedTuple):
    text: str
    start: int
    end: int
    lexeme: Lexeme

    @property
    def is_word(self) -> bool:
        return self.lexeme is Lexeme.WORD


_TOKEN = re.compile(
    r"""
    (?:[ \t\f\v]|\\[ \t]*\r?\n|\r(?!\n))*+
    (?: (?P<comment> //(?:\\[ \t]*\r?\n|\r(?!\n)|[^\r\n])*+ | /\*.*?(?:\*/|\Z) )
      | (?P<string> (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"
                  | (?:u8|[uUL])?"(?:\\\r?\n|\\.|[^"\\\n])*+"
                  | (?:u8|[uUL])?'(?:\\.|[^'\\\n])++' )
      | (?P<number> \.?[0-9](?:[eEpP][-+]|'?[0-9A-Za-z_]|\.)*+ )
      | (?P<word> [A-Za-z_$\x80-\xff][0-9A-Za-z_$\x80-\xff]*+ )
      | (?P<newline> \r?\n )
      | (?P<punctuation> <<<|>>>|<<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||::|\#\#|[-+*/%&|^!=<>]=|. )
    )""",
    re.VERBOSE | re.DOTALL,
)
_LEXEMES = {lexeme.value: lexeme for lexeme in Lexeme}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPENERS = {closer: opener for opener, closer in _CLOSERS.items()}


def scan(text: str) -> Iterator[Token]:
    """Every token, with comments and the line ends that no backslash continues."""
    position = len(BOM) if text.startswith(BOM) else 0
    while match := _TOKEN.match(text, position):
        group = match.lastgroup or ""
        position = match.end()
        yield Token(match[group], match.start(group), position, _LEXEMES[group])


def lex(text: str) -> list[Token]:
    """The tokens that a compiler sees."""
    return [t for t in scan(text) if t.lexeme not in (Lexeme.COMMENT, Lexeme.NEWLINE)]


def words(text: str) -> list[str]:
    """The identifiers and keywords in a text."""
    return [token.text for token in scan(text) if token.is_word]


def comments(text: str) -> list[Token]:
    return [token for token in scan(text) if token.lexeme is Lexeme.COMMENT]


def kept_comment(comment: Token) -> str:
    """A comment, ready to follow the text that replaces the code it stood in."""
    return " " + comment.text + "\n" * comment.text.startswith("//")


def text_at(tokens: Sequence[Token], index: int) -> str:
    """The text of a token, or nothing past either end."""
    return tokens[index].text if 0 <= index < len(tokens) else ""


def partner(tokens: Sequence[Token], index: int) -> int | None:
    """The bracket that pairs with the one at `index`, whether that opens or closes."""
    bracket = tokens[index].text
    other = _CLOSERS.get(bracket) or _OPENERS[bracket]
    rest = range(index, len(tokens)) if bracket in _CLOSERS else range(index, -1, -1)
    depth = 0
    for position in rest:
        depth += (tokens[position].text == bracket) - (tokens[position].text == other)
        if depth == 0:
            return position
    return None


def angle_partner(tokens: Sequence[Token], index: int) -> int | None:
    """The other end of the template argument list that `<`, `>` or `>>` at `index` bounds."""
    step = 1 if tokens[index].text == "<" else -1
    depth = 0
    position: int | None = index
    while position is not None and 0 <= position < len(tokens):
        text = tokens[position].text
        if text == ";":
            return None
        if text in (_CLOSERS if step > 0 else _OPENERS):
            position = partner(tokens, position)
        elif text in ("<", ">", ">>", ">>>"):
            depth += step if text == "<" else -step * len(text)
            if depth <= 0:
                return position
        position = None if position is None else position + step
    return None


def top_level(tokens: Sequence[Token], start: int = 0) -> Iterator[int]:
    """Indexes from `start` on, jumping from each opening bracket to just past its partner."""
    index = start
    while index < len(tokens):
        yield index
        if tokens[index].text in _CLOSERS:
            index = partner(tokens, index) or len(tokens)
        index += 1
