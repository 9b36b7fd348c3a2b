"""A quick look at a file's text, before there are flags with which to parse it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from cu2cl.diagnostics import Location
from cu2cl.text.reading import read_saved
from cu2cl.text.tokens import BOM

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
    saved = read_saved(path)
    text = saved.text.replace(BOM, " " * len(BOM), 1).encode("latin-1")
    code = _COMMENT_OR_LITERAL.sub(_blank, text)
    mains = {match.start(): _is_conditional(code, match.start()) for match in _MAIN.finditer(code)}
    main = min(mains, key=mains.__getitem__, default=None)
    return Survey(
        includes=includes_in(text),
        has_kernel_syntax=bool(_KERNEL_SYNTAX.search(code)),
        main=None if main is None else saved.locate(main),
        main_is_conditional=main is not None and mains[main],
    )


def includes_in(text: bytes) -> tuple[Include, ...]:
    found = _INCLUDE.findall(_COMMENT_OR_LITERAL.sub(_blank_comment, text))
    return tuple(Include(os.fsdecode(quoted or angled), bool(angled)) for quoted, angled in found)


def _blank(match: re.Match[bytes]) -> bytes:
    return re.sub(rb"[^\n]", b" ", match[0])


def _blank_comment(match: re.Match[bytes]) -> bytes:
    return match[0] if match[0].startswith(b'"') else _blank(match)


def _is_conditional(code: bytes, offset: int) -> bool:
    directives = _CONDITIONAL.findall(code, 0, offset)
    return directives.count(b"if") > directives.count(b"endif")
