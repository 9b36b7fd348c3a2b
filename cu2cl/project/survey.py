"""A quick look at a file's text, before there are flags with which to parse it."""

import codecs
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location

_COMMENT_OR_LITERAL = re.compile(
    rb"""//(?:\\\r?\n|[^\n])*+
       | /\*.*?(?:\*/|\Z)
       | R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
       | "(?:\\.|[^"\\\n])*+"
       | '(?:\\.|[^'\\\n]){1,8}'
    """,
    re.DOTALL | re.VERBOSE,
)
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)', re.MULTILINE)
_KERNEL_SYNTAX = re.compile(rb"(?<!define )\b__global__\b|(?<!operator)(?<!operator )<<<")
_MAIN = re.compile(
    rb"(?<![\w:.>])main\s*\((?:[^(){};]|\([^(){};]*\))*+\)\s*(?:try\s*|->\s*int\s*)?\{"
)
_CONDITIONAL = re.compile(rb"^[ \t]*#[ \t]*(if|endif)", re.MULTILINE)


@dataclass(frozen=True)
class Include:
    name: str
    angled: bool


@dataclass(frozen=True)
class Survey:
    """What a file holds outside its comments, in any arm of an #if."""

    includes: tuple[Include, ...]
    has_kernel_syntax: bool
    main: Location | None
    main_is_conditional: bool


def survey(path: Path) -> Survey:
    """Looks through a file, or raises `InputError` if it is not readable source text."""
    text = _read_source(path).removeprefix(codecs.BOM_UTF8)
    uncommented = _COMMENT_OR_LITERAL.sub(_blank_comment, text)
    code = _COMMENT_OR_LITERAL.sub(_blank, text)
    mains = {match.start(): _is_conditional(code, match.start()) for match in _MAIN.finditer(code)}
    main = min(mains, key=mains.__getitem__, default=None)
    return Survey(
        includes=tuple(
            Include(os.fsdecode(quoted or angled), angled=bool(angled))
            for quoted, angled in _INCLUDE.findall(uncommented)
        ),
        has_kernel_syntax=bool(_KERNEL_SYNTAX.search(code)),
        main=None if main is None else _locate(path, text, main),
        main_is_conditional=main is not None and mains[main],
    )


def unreadable(path: Path, reason: str | None) -> InputError:
    message = f"cannot be read: {(reason or 'unknown error').lower()}"
    return InputError(Diagnostic(Code.UNREADABLE_INPUT, message, Location(path)))


def _read_source(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise unreadable(path, "not a regular file")
        text = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error.strerror) from error
    if b"\0" in text:
        wide = text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        message = "the file is saved as UTF-16" if wide else "this is a binary file"
        raise InputError(Diagnostic(Code.NOT_SOURCE_TEXT, message, Location(path)))
    return text


def _blank(match: re.Match[bytes]) -> bytes:
    return re.sub(rb"[^\n]", b" ", match[0])


def _blank_comment(match: re.Match[bytes]) -> bytes:
    return match[0] if match[0].startswith(b'"') else _blank(match)


def _is_conditional(code: bytes, offset: int) -> bool:
    directives = _CONDITIONAL.findall(code, 0, offset)
    return directives.count(b"if") > directives.count(b"endif")


def _locate(path: Path, text: bytes, offset: int) -> Location:
    start = text.rfind(b"\n", 0, offset) + 1
    line = text[start:].partition(b"\n")[0].rstrip(b"\r").decode(errors="replace")
    column = len(text[start:offset].decode(errors="replace")) + 1
    return Location(path, text.count(b"\n", 0, offset) + 1, column, line)
