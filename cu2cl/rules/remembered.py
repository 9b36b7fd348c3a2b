"""Keeps the shipped rows in the cache folder, since expanding them would delay every command."""

import pickle
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from cu2cl.cache import cache_key, cached
from cu2cl.native import NATIVE

Rows = TypeVar("Rows")

_NAME = "rows.pickle"


def remembered(paths: Sequence[Path], read: Callable[[Sequence[Path]], Rows]) -> Rows:
    """A fresh copy of `read(paths)`. It does without a cache that is damaged or read-only."""

    def store(folder: Path) -> None:
        (folder / _NAME).write_bytes(pickle.dumps(read(paths)))

    try:
        rows: Rows = pickle.loads((cached("rules", _key(paths), store) / _NAME).read_bytes())
    except Exception:  # damage can raise anything, and a fault in the rows is raised again
        return read(paths)
    return rows


def _key(paths: Sequence[Path]) -> str:
    """The rows depend on their files, the code that reads them, and the libraries that exist."""
    readers = sorted(Path(__file__).parent.glob("*.py"))
    libraries = [*NATIVE.glob("support/part_*.cpp"), *NATIVE.glob("device/*.cl")]
    return cache_key(
        [sys.version, *sorted(path.name for path in libraries)],
        ((path.name, path.read_bytes()) for path in (*paths, *readers)),
    )
