"""Splits C and C++ text into tokens.

Text is a file's bytes read as Latin-1, so an offset counts bytes, as clang's do, and every
encoding survives the round trip.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from sys import intern
from typing import NamedTuple

BOM = "\xef\xbb\xbf"


class Lexeme(Enum):
    COMMENT = "comment"
    STRING = "string"
    NUMBER = "number"
    WORD = "word"
    NEWLINE = "newline"
    PUNCTUATION = "punctuation"


_A_WORD = Lexeme.WORD  # an enumeration is slow to look into


class Token(NamedTuple):
    text: str
    start: int
    end: int
    lexeme: Lexeme

    @property
    def is_word(self) -> bool:
        return self.lexeme is _A_WORD


_BLANKS = r"(?:[ \t\f\v]|\\[ \t]*\r?\n|\r(?!\n))*+"
_PATTERNS = {
    Lexeme.COMMENT: r"//(?:\\[ \t]*\r?\n|\r(?!\n)|[^\r\n])*+ | /\*.*?(?:\*/|\Z)",
    Lexeme.STRING: r"""(?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"
                     | (?:u8|[uUL])?"(?:\\\r?\n|\\.|[^"\\\n])*+"
                     | (?:u8|[uUL])?'(?:\\.|[^'\\\n])++' """,
    Lexeme.NUMBER: r"\.?[0-9](?:[eEpP][-+]|'?[0-9A-Za-z_]|\.)*+",
    Lexeme.WORD: r"[A-Za-z_$\x80-\xff][0-9A-Za-z_$\x80-\xff]*+",
    Lexeme.NEWLINE: r"\r?\n",
    Lexeme.PUNCTUATION: r"""<<<|>>>|<<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||::|\#\#
                          | [-+*/%&|^!=<>]=|.""",
}


def _pattern(*named: Lexeme) -> re.Pattern[str]:
    """Matches the next token, or the end of the text. Only the `named` kinds get a group."""
    choices = (
        f"(?P<{lexeme.value}>{pattern})" if lexeme in named else pattern
        for lexeme, pattern in _PATTERNS.items()
    )
    return re.compile(rf"{_BLANKS}(?:{'|'.join(choices)}|\Z)", re.VERBOSE | re.DOTALL)


_TOKEN, _WORD = _pattern(*Lexeme), _pattern(Lexeme.WORD)
_LEXEMES = {_TOKEN.groupindex[lexeme.value]: lexeme for lexeme in Lexeme}
_UNSEEN = (Lexeme.COMMENT, Lexeme.NEWLINE)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPENERS = {closer: opener for opener, closer in _CLOSERS.items()}


def scan(text: str) -> Iterator[Token]:
    """Every token, with comments and the line ends that no backslash continues."""
    new = tuple.__new__  # twice as fast as the class's own
    for match in _TOKEN.finditer(text, len(BOM) * text.startswith(BOM)):
        if group := match.lastindex:
            start, end = match.span(group)
            yield new(Token, (intern(match[group]), start, end, _LEXEMES[group]))


def lex(text: str) -> list[Token]:
    """The tokens that a compiler sees."""
    return [token for token in scan(text) if token.lexeme not in _UNSEEN]


def words(text: str) -> list[str]:
    """The identifiers and keywords in a text."""
    return [word for _, word in _WORD.findall(text, len(BOM) * text.startswith(BOM)) if word]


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
