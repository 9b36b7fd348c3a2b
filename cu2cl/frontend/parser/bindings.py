"""Adjusts libclang's Python bindings, whose version is pinned: for any file name, and for speed."""

import os
from collections.abc import Callable
from ctypes import c_char_p
from typing import Any

from clang import cindex
from clang.cindex import Cursor, CursorKind


def adjust() -> None:
    cindex.Config.libcxx_dir = None  # the bundled libc++ clashes with the system's libstdc++
    _allow_any_bytes()
    Cursor.is_null = _is_null
    cindex.BaseEnumeration.__hash__ = object.__hash__  # Enum's own is written in Python
    _ask_once()


def _allow_any_bytes() -> None:
    """The bindings take every string for UTF-8, which a file's name need not be."""
    string, start = cindex.c_interop_string, cindex.c_interop_string.__init__
    as_bytes = vars(c_char_p.__base__)["value"].__get__

    def value(self: c_char_p) -> str | None:
        found: bytes | None = as_bytes(self)
        return None if found is None else found.decode("utf-8", "surrogateescape")

    string.value = property(value)
    string.__init__ = lambda self, text=None: start(self, os.fsencode(text or ""))
    cindex._CXString.from_result = staticmethod(
        lambda result: value(cindex.conf.lib.clang_getCString(result)) or ""
    )


def _is_null(cursor: Cursor, invalid: int = CursorKind.INVALID_FILE.value) -> bool:
    """The bindings ask this before every use of a cursor. Its kind nearly always settles it."""
    return bool(cursor._kind_id == invalid and cursor == cindex.conf.null_cursor)


class _Attribute:
    """A property that becomes a plain attribute of the cursor once it has been read."""

    def __init__(self, name: str, ask: Callable[[Cursor], object]) -> None:
        self._name = name
        self._ask = ask

    def __get__(self, cursor: Cursor, _owner: type) -> Any:
        value = cursor.__dict__[self._name] = self._ask(cursor)
        return value


def _ask_once() -> None:
    """The bindings' own properties take three calls in Python to give what they already have."""
    lib, text = cindex.conf.lib, cindex._CXString.from_result
    questions: dict[str, Callable[[Cursor], object]] = {
        "spelling": lambda c: text(lib.clang_getCursorSpelling(c)),
        "location": lib.clang_getCursorLocation,
        "extent": lib.clang_getCursorExtent,
        "hash": lib.clang_hashCursor,
        "type": lambda c: _of_unit(lib.clang_getCursorType(c), c),
        "canonical": lambda c: _of_unit(lib.clang_getCanonicalCursor(c), c),
        "referenced": lambda c: Cursor.from_cursor_result(lib.clang_getCursorReferenced(c), c),
    }
    for name, ask in questions.items():
        setattr(Cursor, name, _Attribute(name, ask))
    Cursor.__hash__ = lambda cursor: cursor.hash


def _of_unit(result: Any, cursor: Cursor) -> Any:
    result._tu = cursor._tu  # which must outlive it
    return result
