"""What may stand at a path of the output: bytes, a copy of a file of any size, or a link."""

import hashlib
import os
import stat
from dataclasses import dataclass
from pathlib import Path, PurePosixPath


@dataclass(frozen=True)
class Copy:
    origin: Path
    sha256: str
    size: int
    mode: int

    @classmethod
    def of(cls, path: Path) -> "Copy":
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(path, sha256, status.st_size, status.st_mode & 0o777)

    @property
    def is_executable(self) -> bool:
        return bool(self.mode & 0o100)


@dataclass(frozen=True)
class Link:
    target: str

    @classmethod
    def of(cls, path: Path) -> "Link":
        return cls(os.readlink(path))  # noqa: PTH115 (Path would respell it)


Entry = bytes | Copy | Link


def digest(entry: Entry) -> str:
    """Equal for entries with the same content."""
    if isinstance(entry, bytes):
        return hashlib.sha256(entry).hexdigest()
    return entry.sha256 if isinstance(entry, Copy) else f"-> {entry.target}"


def escapes(name: PurePosixPath) -> bool:
    return name.is_absolute() or ".." in name.parts or not name.parts


def blocker(folder: Path, name: PurePosixPath) -> PurePosixPath | None:
    """The file or link that stands where a path has a folder."""
    path = str(folder)
    for count, part in enumerate(name.parts[:-1], 1):
        path += f"/{part}"
        try:
            if not stat.S_ISDIR(os.lstat(path).st_mode):
                return PurePosixPath(*name.parts[:count])
        except (FileNotFoundError, NotADirectoryError, ValueError):
            break
    return None
