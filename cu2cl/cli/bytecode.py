"""Keeps cu2cl's bytecode in its cache folder, where Python cannot keep it beside the sources.

In a read-only checkout, or in one used with PYTHONDONTWRITEBYTECODE, every command would spend
longer on compiling cu2cl than on its work.
"""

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
    """Holds for the modules of cu2cl that are imported from now on."""
    if _finder not in sys.path_hooks and (
        sys.dont_write_bytecode or not os.access(_PACKAGE, os.W_OK)
    ):
        sys.path_hooks.insert(0, _finder)
        for folder in (_PACKAGE, _PACKAGE / "cli"):
            sys.path_importer_cache.pop(str(folder), None)


def _finder(folder: str) -> FileFinder:
    if not Path(folder).is_relative_to(_PACKAGE):
        raise ImportError  # which leaves the folder to the next hook
    return FileFinder(folder, (_Loader, SOURCE_SUFFIXES))


class _Loader(SourceFileLoader):
    def source_to_code(self, data: Any, path: Any, *rest: Any, **named: Any) -> CodeType:  # type: ignore[override]
        """Python calls this when it finds no current bytecode in the usual place."""
        # The hashes depend on the version of Python too.
        place = source_hash(os.fsencode(f"{path} {sys.flags.optimize}")).hex()
        stored = cache_folder() / "bytecode" / f"{self.name}-{place}"
        with contextlib.suppress(OSError):
            content = stored.read_bytes()
            if content[:8] == source_hash(data + content[8:]):  # neither outdated nor damaged
                loaded: CodeType = marshal.loads(content[8:])
                return loaded
        code = super().source_to_code(data, path, *rest, **named)
        content = marshal.dumps(code)
        self.set_data(str(stored), source_hash(data + content) + content)  # atomic, never raises
        return code
