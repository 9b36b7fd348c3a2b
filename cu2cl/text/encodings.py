"""Text that is not UTF-8: how to show it, and which of its backslashes are none.

In Shift-JIS, GBK and Big5 the second byte of a character may be that of a backslash. Compilers on
Linux take it for one, and lose the line after a comment or a byte of a literal.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cu2cl.text.tokens import Lexeme, scan


class _DoubleByte(NamedTuple):
    pair: re.Pattern[str]
    common: re.Pattern[str]  # the characters of everyday text


_DOUBLE_BYTE = {
    name: _DoubleByte(re.compile(pair), re.compile(common))
    for name, pair, common in [
        ("gb18030", r"[\x81-\xfe].", r"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]"),
        ("cp932", r"[\x81-\x9f\xe0-\xfc].", r"[\x81-\x83\x88-\x98]."),
        ("cp950", r"[\x81-\xfe].", r"[\xa1\xa4-\xc6]."),
    ]
}
_LATIN = "cp1252"
_NON_ASCII_LINE = re.compile(r"^[\x00-\x09\x0b-\x7f]*+[\x80-\xff].*", re.MULTILINE)
_SUSPECT = re.compile(r"[\x80-\xff]\\")
_SOUND_LINE = re.compile(  # its literals are closed, and their escapes mean something
    r"""(?: //.* | /\*.*?(?:\*/|$) | '(?:\\.|[^'\\])+' | [^"]
          | "(?:\\[abefnrtvxuU0-7'"?\\]|[^"\\])*+(?:"|\\\r?$) )*+""",
    re.VERBOSE,
)


@lru_cache(maxsize=16)
def _legacy_encoding(text: str) -> str:
    """That of the lines that are not UTF-8. Files that many have edited often have both kinds."""
    legacy = "\n".join(ln for ln in _NON_ASCII_LINE.findall(text) if not _decodes(ln, "utf-8"))

    def score(name: str) -> int:
        pair, common = _DOUBLE_BYTE[name]
        found = [match for match in pair.finditer(legacy) if not _is_in_word(legacy, match)]
        return sum(1 + 3 * bool(common.match(match[0])) for match in found)

    scores = {name: score(name) for name in _DOUBLE_BYTE if _decodes(legacy, name)}
    return max(filter(scores.__getitem__, scores), key=scores.__getitem__, default=_LATIN)


def _is_in_word(text: str, pair: re.Match[str]) -> bool:
    """Whether it looks like an accented letter or an apostrophe among Latin letters."""
    before, after = text[max(pair.start() - 2, 0) : pair.start()], text[pair.end() - 1 :][:2]
    if pair[0][1].isascii() and before.isascii() and before[-1:].isalpha():
        return True
    return after.isascii() and after.isalpha() and pair[0][0] >= "\xc0"


def _decodes(text: str, encoding: str) -> bool:
    try:
        text.encode("latin-1").decode(encoding)
    except UnicodeError:
        return False
    return True


def line_encoding(line: str, text: str) -> str:
    """The likeliest encoding of a line of a text."""
    return "utf-8" if _decodes(line, "utf-8") else _legacy_encoding(text)


def disarming(text: str) -> Iterator[tuple[int, str]]:
    """What to insert, and where, so that no half of a character acts as a backslash."""
    ends = list(_false_backslashes(text)) if _SUSPECT.search(text) else []
    if not ends:
        return
    letters = list(text)
    for end in ends:
        letters[end - 1] = "_"
    pending = ends[::-1]
    previous = ""
    for token in scan("".join(letters)):
        is_raw = token.text.partition('"')[0].endswith("R")
        while pending and pending[-1] <= token.end:
            end = pending.pop()
            if token.lexeme is Lexeme.STRING:
                if not is_raw and previous != "include":
                    yield end, "\\"
            elif token.text.startswith("//") and not text[end : token.end].strip(" \t"):
                yield end, " //"
        previous = token.text


def _false_backslashes(text: str) -> Iterator[int]:
    """The offsets just past them."""
    for line in _NON_ASCII_LINE.finditer(text):
        encoding = _DOUBLE_BYTE.get(line_encoding(line[0], text))
        pairs = [m for m in encoding.pair.finditer(line[0]) if m[0][1] == "\\"] if encoding else []
        if not encoding or not pairs:
            continue
        by_bytes = _SOUND_LINE.fullmatch(line[0])
        by_characters = _SOUND_LINE.fullmatch(encoding.pair.sub("__", line[0]))
        if by_bytes and not by_characters:
            continue  # its author has doubled them already
        for pair in pairs:
            # Russian in Windows-1251 passes for rare Chinese, and its \n is an escape.
            is_escape = by_bytes and re.match(r'[\w"]', line[0][pair.end() :], re.ASCII)
            if encoding.common.match(pair[0]) or not is_escape:
                yield line.start() + pair.end()
