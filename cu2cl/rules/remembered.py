"""Keeps the shipped rows in the cache folder, since expanding them would delay every command."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from cu2cl import __version__
from cu2cl.cache import cache_key, cached_value
from cu2cl.native import NATIVE

Rows = TypeVar("Rows")


def remembered(paths: Sequence[Path], read: Callable[[Sequence[Path]], Rows]) -> tuple[Rows, str]:
    """A fresh copy of `read(paths)`, and a key that stands for all that it depends on."""
    key = _key(paths)
    return cached_value("rules", key, lambda: read(paths)), key


def _key(paths: Sequence[Path]) -> str:
    """The rows depend on their files, the code that reads them, and the libraries that exist."""
    readers = sorted(Path(__file__).parent.glob("*.py"))
    libraries = [*NATIVE.glob("support/part_*.cpp"), *NATIVE.glob("device/*.cl")]
    return cache_key(
        [sys.version, __version__, *sorted(path.name for path in libraries)],
        ((path.name, path.read_bytes()) for path in (*paths, *readers)),
    )
