"""Merges three versions of one text. Git merges the lines; their ends and encoding are ours."""

import codecs
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from cu2cl import toolchain
from cu2cl.diagnostics import Code, Location
from cu2cl.text.reading import narrowed, wide_codec
from cu2cl.text.tokens import Lexeme, scan

_LABELS = (
    f"your edit (CU2CL {Code.MERGE_CONFLICT.number})",
    "as cu2cl wrote it",
    "new translation",
)
_OPENING = f"<<<<<<< {_LABELS[0]}"
_GUARD = f"#error CU2CL {Code.MERGE_CONFLICT.number}: resolve the conflicts, then remove this line"
_LINE_END = re.compile(rb"\r\n?|\n")
_MOST_CONFLICTS = 127  # git's exit status counts them

_Trait = TypeVar("_Trait")


class _Version(NamedTuple):
    text: bytes  # with no byte order mark
    codec: str  # that which the mark named, if there was one
    newline: bytes  # if all its lines end alike


def merge_text(edited: bytes, base: bytes, new: bytes, *, is_code: bool) -> bytes | None:
    """The text with both sets of changes, or with conflict markers. None if one is not text."""
    versions = [version for version in map(_read, (edited, base, new)) if version]
    if len(versions) < len(_LABELS):
        return None
    codec = _changed(*(version.codec for version in versions))
    newline = _changed(*(version.newline for version in versions))
    texts = [_LINE_END.sub(b"\n", v.text) if newline else v.text for v in versions]
    merged = _merge_lines(texts)
    if is_code and _hides_a_conflict(merged.decode("latin-1")):
        merged = f"{_GUARD}\n".encode() + merged
    merged = merged.replace(b"\n", newline or b"\n")
    if not codec:
        return merged
    try:
        return f"\ufeff{merged.decode(errors='surrogateescape')}".encode(codec, _errors(codec))
    except UnicodeError:  # one side has bytes that the other's encoding cannot hold
        return merged


def conflicts(path: Path, content: bytes) -> Iterator[Location]:
    """Where the markers of a merge open."""
    version = _read(content)
    for number, line in enumerate(version.text.splitlines() if version else (), 1):
        if line.startswith(_OPENING.encode()):
            yield Location(path, number, 0, _OPENING)


def _read(content: bytes) -> _Version | None:
    text = narrowed(content)
    if text is None:
        return None
    codec = wide_codec(content) or ("utf-8" if text.startswith(codecs.BOM_UTF8) else "")
    ends = set(_LINE_END.findall(text))
    return _Version(
        text.removeprefix(codecs.BOM_UTF8), codec, ends.pop() if len(ends) == 1 else b""
    )


def _errors(codec: str) -> str:
    return "surrogateescape" if codec == "utf-8" else "strict"


def _changed(edited: _Trait, base: _Trait, new: _Trait) -> _Trait:
    return new if edited == base else edited


def _merge_lines(texts: list[bytes]) -> bytes:
    command = [*toolchain.GIT.require(), "merge-file", "--diff3"]
    command += [word for label in _LABELS for word in ("-L", label)]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text)
        result = toolchain.capture([*command, *map(str, paths)], Path(folder))
        if not 0 <= result.returncode <= _MOST_CONFLICTS:
            raise OSError(f"git merge-file failed: {result.stdout.strip()}")
        return paths[0].read_bytes()


def _hides_a_conflict(text: str) -> bool:
    """Whether a marker lies in a comment or a raw string, where no compiler would mind it."""
    hiding = (Lexeme.COMMENT, Lexeme.STRING)
    return _OPENING in text and any(t.lexeme in hiding and _OPENING in t.text for t in scan(text))
