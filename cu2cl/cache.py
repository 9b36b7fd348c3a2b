"""The cache folder, which any number of runs may share.

An entry is a folder named after all that went into it, and is changed only under its lock.
"""

import contextlib
import fcntl
import hashlib
import os
import pickle
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from cu2cl.cache_place import cache_folder as cache_folder
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location

Value = TypeVar("Value")

_UNUSED_SECONDS = 14 * 24 * 3600
_PICKLE = "value.pickle"


def cache_key(words: Sequence[str], files: Iterable[tuple[str, bytes]] = ()) -> str:
    hashes = [(name, hashlib.sha256(content).hexdigest()) for name, content in files]
    return hashlib.sha256(ascii([words, hashes]).encode()).hexdigest()[:24]


def folder_contents(folder: Path) -> list[tuple[str, bytes]]:
    """Every file under a folder, as `cache_key` takes them."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(str(path.relative_to(folder)), path.read_bytes()) for path in files]


def stamps(paths: Iterable[str]) -> dict[str, object]:
    """For each path, something that differs once it has been written, replaced or removed."""
    found: dict[str, object] = {}
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116
            found[path] = (status.st_size, status.st_mtime_ns)
        except OSError:
            found[path] = None
    return found


def cached(
    kind: str,
    key: str,
    make: Callable[[Path], object],
    is_current: Callable[[Path], bool] = lambda _: True,
) -> Path:
    """The folder that `make` fills, which it is asked to do only if no run has yet done so."""
    with writing_to_cache(), locked(cache_folder() / kind / key) as entry:
        folder, mark = entry / "out", entry / "built"
        if not mark.exists() or not is_current(folder):
            mark.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            mark.touch()
            prune(entry.parent)
        return folder


def cached_value(kind: str, key: str, make: Callable[[], Value]) -> Value:
    """A fresh copy of what `make` gives. It mends a damaged entry, and can do without a cache."""

    def store(folder: Path) -> None:
        (folder / _PICKLE).write_bytes(pickle.dumps(make(), pickle.HIGHEST_PROTOCOL))

    for is_current in (lambda _: True, lambda _: False):
        with contextlib.suppress(Exception):  # damage can raise anything
            stored = cached(kind, key, store, is_current) / _PICKLE
            value: Value = pickle.loads(stored.read_bytes())
            return value
    return make()  # which raises again, if the fault was its own


@contextlib.contextmanager
def writing_to_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"the cache folder cannot be written: {(error.strerror or '').lower()}"
        advice = "Set CU2CL_CACHE_DIR to a folder that can be."
        place = Location(cache_folder())
        raise InputError(Diagnostic(Code.OUTPUT_REFUSED, message, place, advice)) from error


@contextlib.contextmanager
def locked(folder: Path, flags: int = fcntl.LOCK_EX) -> Iterator[Path]:
    """Creates and locks a folder. The descriptor closes on exec, which releases the lock."""
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:  # truncating it records the time of use
            fcntl.flock(lock, flags)
            if os.fstat(lock.fileno()).st_nlink:  # otherwise it was pruned while we waited
                yield folder
                return


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """It lies in the cache, since /tmp may be small or may not allow programs to run."""
    import tempfile

    parent = cache_folder() / "runs"
    with contextlib.ExitStack() as stack:
        with writing_to_cache():
            parent.mkdir(parents=True, exist_ok=True)
            prune(parent, unused_seconds=60)  # those of runs that were killed
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=parent))
            stack.enter_context(locked(Path(folder)))
        yield Path(folder)


def prune(parent: Path, unused_seconds: float = _UNUSED_SECONDS) -> None:
    """Removes the entries of one kind that have long been unused."""
    for lock in list(parent.glob("*/lock")):
        with contextlib.suppress(OSError):  # another run is using it, or pruning it
            if time.time() - lock.stat().st_mtime > unused_seconds:
                with locked(lock.parent, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(lock.parent)
