"""Finds the builds that a folder has, in the order in which they are tried."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

DATABASE, CMAKE_LISTS = "compile_commands.json", "CMakeLists.txt"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_BUILD_FILES = (DATABASE, CMAKE_LISTS, *MAKEFILES)
_PROJECT_CALL = re.compile(rb"^[ \t]*project\s*\(", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Build:
    file: Path
    folder: Path  # whose targets are wanted; it may be one part of a CMake project


def build_files(folder: Path) -> list[Path]:
    return [folder / name for name in _BUILD_FILES if os.access(folder / name, os.F_OK)]


def builds_of(folder: Path, files: Sequence[Path]) -> Iterator[list[Build]]:
    """Each way to build the folder, which holds these files. One way may take several builds."""
    own = _own_builds(folder)
    yield from ([build] for build in own)
    if not own and (nested := _nested_builds(folder, files)):
        yield nested
    if (folder / CMAKE_LISTS).is_file() and not _is_project(folder):
        above = (parent for parent in folder.parents if _is_project(parent))
        if top := next(above, None):
            yield [Build(top / CMAKE_LISTS, folder)]


def _own_builds(folder: Path) -> list[Build]:
    names = [DATABASE] * (folder / DATABASE).is_file() + [CMAKE_LISTS] * _is_project(folder)
    if not (folder / "CMakeCache.txt").exists():  # or else the Makefile is CMake's
        names += [name for name in MAKEFILES if (folder / name).is_file()][:1]
    return [Build(folder / name, folder) for name in names]


def _nested_builds(top: Path, files: Sequence[Path]) -> list[Build]:
    """The highest build above each .cu file, if every one has a build above it."""
    found: dict[Path, Build] = {}
    for folder in dict.fromkeys(file.parent for file in files if file.suffix == ".cu"):
        chain = [each for each in reversed((folder, *folder.parents)) if top in each.parents]
        builds = (build for each in chain for build in _own_builds(each))
        build = next((each for each in builds if each.file.name != DATABASE), None)
        if build is None:
            return []
        found[build.folder] = build
    return list(found.values())


def _is_project(folder: Path) -> bool:
    path = folder / CMAKE_LISTS
    is_readable = path.is_file() and os.access(path, os.R_OK)
    return is_readable and bool(_PROJECT_CALL.search(path.read_bytes().lstrip(b"\xef\xbb\xbf")))
