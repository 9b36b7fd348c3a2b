"""Chooses the root that the output mirrors, and the name of every file in it."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from cu2cl.halves import UnitHalves
from cu2cl.project.model import Language
from cu2cl.text.edits import next_line

_HOST_SUFFIXES = {".cu": ".cpp", ".cuh": ".hpp"}


class Layout:
    def __init__(self, units: Sequence[UnitHalves], folders: Sequence[Path]) -> None:
        """All files in `folders` are carried along, so their names are taken."""
        paths = list(dict.fromkeys(file.path for unit in units for file in unit.files))
        parents = dict.fromkeys(path.parent for path in paths)
        self.root = Path(os.path.commonpath([*parents, *folders, *_used_include_dirs(units)]))
        as_cuda = {
            u.unit.path
            for u in units
            if u.unit.language is Language.CUDA and u.unit.path.suffix == ".c"
        }
        suffixes = {p: ".cpp" if p in as_cuda else _HOST_SUFFIXES.get(p.suffix) for p in paths}
        # A header's new name must not hide another header that is found through the same -I.
        self._header_names = {path.name.lower() for path in paths if not suffixes[path]}
        self._taken = {str(self.relative(path)).lower() for path in paths if not suffixes[path]}
        for parent in parents:
            if any(map(parent.is_relative_to, folders)):
                self._taken.update(str(self.relative(path)).lower() for path in _files_in(parent))
        self.host = {p: self.claim(p, s) if (s := suffixes[p]) else self.relative(p) for p in paths}

    def relative(self, path: Path) -> PurePosixPath:
        return PurePosixPath(path.relative_to(self.root).as_posix())

    def another_host(self, path: Path) -> PurePosixPath:
        return self.claim(path, self.host[path].suffix)

    def claim(self, path: Path, suffix: str, variant: str = "") -> PurePosixPath:
        """`a.cuh` becomes `a.cl` if that is free, else `a.cuh.cl`, else `a.cuh.2.cl`."""
        for name in _candidates(path, variant + suffix):
            claimed = self.relative(path).with_name(name)
            hides_header = suffix == ".hpp" and name.lower() in self._header_names
            if str(claimed).lower() not in self._taken and not hides_header:
                self._taken.add(str(claimed).lower())
                break
        return claimed


Naming = Callable[[Sequence[UnitHalves], Sequence[Path]], Layout]


def _files_in(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:  # its files can be read, but not listed
        return []


def _candidates(path: Path, suffix: str) -> Iterator[str]:
    yield path.stem + suffix
    yield path.name + suffix
    yield from (f"{path.name}.{number}{suffix}" for number in range(2, 1 << 30))


def _used_include_dirs(units: Sequence[UnitHalves]) -> Iterator[Path]:
    """The -I folders that an #include depends on; they must exist in the output too."""
    for unit in units:
        for file in unit.files:
            for offset, included in file.includes.items():
                line = file.text[offset : next_line(file.text, offset)]
                for folder in unit.unit.flags.include_dirs:
                    if included.is_relative_to(folder):
                        name = included.relative_to(folder).as_posix()
                        yield from [folder] if f'"{name}"' in line or f"<{name}>" in line else ()


def identifier(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", name)


def path_from(includer: PurePosixPath, included: PurePosixPath) -> str:
    return PurePosixPath(os.path.relpath(included, includer.parent)).as_posix()
