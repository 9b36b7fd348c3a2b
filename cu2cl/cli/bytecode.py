"""Keeps in the cache folder the bytecode that Python would compile anew for every command."""

import contextlib
import marshal
import os
import sys
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from importlib.util import source_hash
from pathlib import Path
from types import CodeType
from typing import Any

from cu2cl.cache_place import cache_folder

_PACKAGE = Path(__file__).parent.parent


def keep_bytecode() -> None:
    """For the modules of cu2cl that are imported from now on, if Python cannot keep theirs.

    In a read-only checkout, or in one used with PYTHONDONTWRITEBYTECODE, a command would spend
    longer on compiling cu2cl than on its work.
    """
    if _finder not in sys.path_hooks and (
        sys.dont_write_bytecode or not os.access(_PACKAGE, os.W_OK)
    ):
        sys.path_hooks.insert(0, _finder)
        for folder in (_PACKAGE, _PACKAGE / "cli"):
            sys.path_importer_cache.pop(str(folder), None)


class _Stored:
    """A file of code, which is ignored if it is damaged or was made from another source."""

    def __init__(self, name: str, place: str, source: bytes) -> None:
        # The hashes depend on the version of Python too.
        variant = source_hash(os.fsencode(f"{place} {sys.flags.optimize}")).hex()
        self._path = cache_folder() / "bytecode" / f"{name}-{variant}"
        self._source = source

    def read(self) -> CodeType | None:
        with contextlib.suppress(OSError):
            content = self._path.read_bytes()
            if content[:8] == source_hash(self._source + content[8:]):
                code: CodeType = marshal.loads(content[8:])
                return code
        return None

    def write(self, code: CodeType) -> None:
        content = marshal.dumps(code)
        writer = SourceFileLoader("", "")  # makes the folder, is atomic, and never raises
        writer.set_data(str(self._path), source_hash(self._source + content) + content)


def _finder(folder: str) -> FileFinder:
    if not Path(folder).is_relative_to(_PACKAGE):
        raise ImportError  # which leaves the folder to the next hook
    return FileFinder(folder, (_Loader, SOURCE_SUFFIXES))


class _Loader(SourceFileLoader):
    def source_to_code(self, data: Any, path: Any, *rest: Any, **named: Any) -> CodeType:  # type: ignore[override]
        """Python calls this when it finds no current bytecode in the usual place."""
        stored = _Stored(self.name, path, data)
        code = stored.read()
        if code is None:
            code = super().source_to_code(data, path, *rest, **named)
            stored.write(code)
        return code
