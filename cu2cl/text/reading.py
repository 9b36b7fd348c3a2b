"""The one place that reads a source file, however an editor saved it."""

import re
import stat
from dataclasses import dataclass
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.text.edits import Edit, apply_edits
from cu2cl.text.encodings import disarming
from cu2cl.text.source import Source, locate

_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")  # the first mark begins as the third
_LONE_CR = re.compile(r"\r(?!\n)")
_END_MARK = re.compile(r"\x1a[\x1a\s]*\Z")


@dataclass(frozen=True)
class Saved:
    """A file's text, one character to a byte, in a form that any compiler reads as it was meant."""

    path: Path
    content: bytes  # as on disk, but UTF-8 in place of UTF-16 and UTF-32
    text: str  # its lines end in LF or CRLF
    added: tuple[int, ...]  # the offsets in `text` of what the file lacks
    notes: tuple[Diagnostic, ...]  # one for each reason why a compiler would misread the file

    @property
    def differs(self) -> bool:
        return bool(self.notes) or self.text.encode("latin-1") != self.content

    def locate(self, offset: int) -> Location:
        return locate(self.path, self.text, offset, self.added)


def read_source(path: Path) -> Source:
    saved = read_saved(path)
    return Source(path, saved.text, saved.added)


def read_saved(path: Path) -> Saved:
    """Raises `InputError` if it is not readable source text."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise unreadable(path, "not a regular file")
        return _as_saved(path, path.read_bytes())
    except OSError as error:
        raise unreadable(path, error.strerror) from error


def unreadable(path: Path, reason: str | None) -> InputError:
    message = f"cannot be read: {(reason or 'unknown error').lower()}"
    return InputError(Diagnostic(Code.UNREADABLE_INPUT, message, Location(path)))


def wide_codec(content: bytes) -> str:
    """The form of UTF-16 or UTF-32 that a byte order mark names, or nothing."""
    return next((codec for codec in _WIDE if content.startswith("\ufeff".encode(codec))), "")


def narrowed(content: bytes) -> bytes | None:
    """Text in an encoding that extends ASCII, or None if the content is no text."""
    if codec := wide_codec(content):
        try:
            content = content.decode(codec)[1:].encode()
        except UnicodeError:
            return None
    return None if b"\0" in content else content


def _as_saved(path: Path, raw: bytes) -> Saved:
    content, wide = narrowed(raw), wide_codec(raw).rpartition("-")[0].upper()
    if content is None:
        message = "it holds NUL bytes: this is a binary file, or UTF-16 with no byte order mark"
        message = f"the file begins as {wide}, but is not text in it" if wide else message
        raise InputError(Diagnostic(Code.NOT_SOURCE_TEXT, message, Location(path)))
    text = _LONE_CR.sub("\n", content.decode("latin-1"))
    changes = []
    if wide:
        message = f"compilers cannot read {wide}, so the translation of this file is UTF-8"
        changes.append((message, Location(path)))
    if mark := _END_MARK.search(text):
        message = "compilers reject the Ctrl-Z that ends this file, so its translation has none"
        changes.append((message, locate(path, text, mark.start())))
        text = text[: mark.start()]
    insertions = [Edit(offset, offset, what) for offset, what in disarming(text)]
    if insertions:
        more = f" (and {len(insertions) - 1} more)" if len(insertions) > 1 else ""
        message = (
            f"compilers take the second byte of this character{more} for a backslash, so in the"
            " translation a backslash follows it in a literal, and // at the end of a comment"
        )
        changes.append((message, locate(path, text, insertions[0].start - 2)))
    added: list[int] = []
    for edit in insertions:
        start = edit.start + len(added)
        added += range(start, start + len(edit.text))
    notes = tuple(Diagnostic(Code.SAVED_OTHERWISE, *change) for change in changes)
    return Saved(path, content, apply_edits(text, insertions), tuple(added), notes)
