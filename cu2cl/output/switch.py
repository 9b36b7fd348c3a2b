"""Changes many files of a folder in one step, and leaves the folder itself where it is.

Both versions of each file are put in a work folder, under `old` and `new`. Then a link to
`now/NUMBER` stands in for each file, where `now` is a link to `old`. Renaming one link turns `now`
to `new`. Settling gives each stand-in's place to the file that it leads to, so the same code
finishes a switch, undoes one that failed, and tidies up after one that was killed.
"""

import contextlib
import errno
import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple

from cu2cl.output.entries import Copy, Entry, Link, blocker, escapes
from cu2cl.output.interruptions import interruptions

WORK = PurePosixPath(".cu2cl-writing")
_VERSION = 1
_CHUNK = 1 << 20
_NO_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS)  # as on FAT, and on some shares


class Change(NamedTuple):
    entry: Entry | None  # None removes the file
    stamp: str  # of what it replaces, taken before that was looked at


class ChangedMeanwhileError(Exception):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path


def stamp(folder: Path, name: PurePosixPath) -> str:
    """Differs once the file has been saved again. Empty if there is no file."""
    path = folder / name
    if blocker(folder, name) or not os.path.lexists(path) or _is_folder(path):
        return ""
    status = path.lstat()
    return f"{status.st_size} {status.st_mtime_ns}"


@contextlib.contextmanager
def held(folder: Path) -> Iterator[None]:
    """Creates the folder, waits for any other writer, and settles what a killed one left."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    with contextlib.ExitStack() as stack:
        while not _lock(folder, stack):
            pass  # the writer before us failed, and removed it
        stack.callback(_remove_empty, created)
        _settle(folder)
        yield


def _lock(folder: Path, stack: contextlib.ExitStack) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    with contextlib.suppress(OSError):  # some network file systems cannot lock a folder
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    return folder.exists() and os.path.samestat(os.fstat(descriptor), folder.stat())


def switch(folder: Path, changes: Mapping[PurePosixPath, Change]) -> None:
    """Makes all the changes or none, in a folder that is `held`. The first is settled last."""
    ordered = sorted(changes.items(), key=lambda item: item[1].entry is None)
    with interruptions() as defer:
        try:
            _stage(folder, ordered)
            defer()
            _turn(folder, ordered)
        finally:
            defer()
            _settle(folder)


def _stage(folder: Path, changes: list[tuple[PurePosixPath, Change]]) -> None:
    """Takes all the room that the new files need, before anything is touched."""
    work = folder / WORK
    for path in (work, work / "old", work / "new"):
        path.mkdir()
    for number, (name, change) in enumerate(changes):
        path, old, new = folder / name, work / f"old/{number}", work / f"new/{number}"
        if isinstance(change.entry, Link):
            _stage_link(change.entry, name, new)
        elif change.entry is not None:
            _write(change.entry, new, durably=bool(change.stamp))
            if change.stamp and isinstance(change.entry, bytes) and not path.is_symlink():
                with contextlib.suppress(OSError):
                    shutil.copymode(path, new)
        if change.stamp and path.is_symlink():
            _stage_link(Link.of(path), name, old)
        elif change.stamp:
            try:
                old.hardlink_to(path)
            except OSError:
                shutil.copy2(path, old)
    journal = {"version": _VERSION, "paths": [[str(n), change.stamp] for n, change in changes]}
    _write(json.dumps(journal).encode(), work / "next", durably=True)
    (work / "next").replace(work / "paths.json")


def _stage_link(link: Link, name: PurePosixPath, staged: Path) -> None:
    """The link itself, and one that leads to the same place from the work folder."""
    staged.with_suffix(".link").symlink_to(link.target)
    staged.symlink_to(Path("../..", name.parent, link.target))


def _write(entry: bytes | Copy, path: Path, *, durably: bool) -> None:
    with path.open("xb") as file:
        if isinstance(entry, Copy):
            with contextlib.suppress(PermissionError):  # where files have no modes
                path.chmod(entry.mode)
            _copy(entry, file)
        else:
            file.write(entry)
        if durably:
            file.flush()
            os.fsync(file.fileno())


def _copy(entry: Copy, file: BinaryIO) -> None:
    copied = hashlib.sha256()
    with entry.origin.open("rb") as origin:
        while chunk := origin.read(_CHUNK):
            copied.update(chunk)
            file.write(chunk)
    if copied.hexdigest() != entry.sha256:
        raise ChangedMeanwhileError(entry.origin)


def _turn(folder: Path, changes: list[tuple[PurePosixPath, Change]]) -> None:
    """Where there can be no stand-in, settling makes the change, a moment after the others."""
    work = folder / WORK
    has_links = _try_link(work / "now", "old")
    for number, (name, change) in enumerate(changes):
        path = folder / name
        if stamp(folder, name) != change.stamp:
            raise ChangedMeanwhileError(path)
        if has_links and not blocker(folder, name) and not _is_folder(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            (work / "next").symlink_to(_stand_in(name, number))
            (work / "next").replace(path)
    if has_links:
        (work / "next").symlink_to("new")
    else:
        (work / "next").touch()
    (work / "next").replace(work / "now")


def _try_link(path: Path, target: str) -> bool:
    try:
        path.symlink_to(target)
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
    return path.is_symlink()


def _stand_in(name: PurePosixPath, number: int) -> Path:
    return Path(*[".."] * (len(name.parts) - 1), WORK, "now", str(number))


def _settle(folder: Path) -> None:
    """A file that someone has saved in place of a stand-in stays."""
    work, now = folder / WORK, folder / WORK / "now"
    if not _is_folder(work):
        return
    is_turned = now.readlink() == Path("new") if now.is_symlink() else now.exists()
    for number, (name, before) in reversed(list(enumerate(_journal(work)))):
        path, staged = folder / name, work / ("new" if is_turned else "old") / str(number)
        if escapes(name) or blocker(folder, name):
            continue
        stands_in = path.is_symlink() and path.readlink() == _stand_in(name, number)
        if stands_in or (is_turned and stamp(folder, name) == before):
            staged = staged.with_suffix(".link") if staged.is_symlink() else staged
            if os.path.lexists(staged):
                path.parent.mkdir(parents=True, exist_ok=True)
                staged.replace(path)
            elif not _is_folder(path):
                path.unlink(missing_ok=True)
        if not os.path.lexists(path):
            _remove_empty(folder / parent for parent in name.parents[:-1])
    (work / "paths.json").unlink(missing_ok=True)
    shutil.rmtree(work)


def _journal(work: Path) -> list[tuple[PurePosixPath, str]]:
    try:
        journal = json.loads((work / "paths.json").read_bytes())
        if journal["version"] == _VERSION:
            return [(PurePosixPath(name), before) for name, before in journal["paths"]]
    except FileNotFoundError:  # nothing had been touched yet, or all is settled
        return []
    except (ValueError, LookupError, TypeError):
        pass
    raise OSError(f"{WORK} holds an unfinished write that this version cannot read")


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()
