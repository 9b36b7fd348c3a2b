"""Reads a tree of folders once, noting where its sources, mains and build files are."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cu2cl.diagnostics import InputError, Location
from cu2cl.harness.suite.makefile import read_text
from cu2cl.project.builds.find import build_files
from cu2cl.project.sources import GENERATED_FOLDER_MARKS, LANGUAGES
from cu2cl.project.survey import Survey, survey

RUN_SCRIPTS = ("run", "run.sh")
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl")
_HIP_HEADER = re.compile(r"hip\w*/")
_CUDA_CALL = re.compile(r"\bcuda(Malloc|Memcpy|DeviceSynchronize)")
_DEEPEST = 64


@dataclass
class Folder:
    path: Path
    files: list[Path] = field(default_factory=list)
    sources: dict[Path, Survey] = field(default_factory=dict)
    children: list["Folder"] = field(default_factory=list)
    unreadable: bool = False

    def walk(self) -> Iterator["Folder"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def all_sources(self) -> dict[Path, Survey]:
        return {path: found for each in self.walk() for path, found in each.sources.items()}

    @cached_property
    def is_described(self) -> bool:
        """Whether it has a build file or a run script."""
        scripts = any(file.name in RUN_SCRIPTS for file in self.files)
        return scripts or bool(build_files(self.path))

    @cached_property
    def has_cuda(self) -> bool:
        return are_cuda(self.all_sources)

    @property
    def has_code(self) -> bool:
        headers = (f for each in self.walk() for f in each.files if f.suffix in HEADER_SUFFIXES)
        return bool(self.all_sources) or any(headers)


def are_cuda(files: dict[Path, Survey]) -> bool:
    """Whether files that belong together use CUDA. HIP shares its syntax, but not its calls."""
    headers = {include.name for found in files.values() for include in found.includes}
    if any(_HIP_HEADER.match(name) for name in headers):
        return any(_CUDA_CALL.search(read_text(path)) for path in files)
    return any(name.startswith(("cuda.h", "cuda_", "cuda/")) for name in headers) or any(
        path.suffix in (".cu", ".cuh") or found.has_kernel_syntax for path, found in files.items()
    )


def read_folder(path: Path, above: tuple[str, ...] = ()) -> Folder:
    """`above` holds the real paths of the folders that lead here, so that no link loops."""
    try:
        with os.scandir(path) as listing:
            entries = sorted((e for e in listing if e.name[0] != "."), key=lambda e: e.name)
    except OSError:
        return Folder(path, unreadable=True)
    if any(entry.name in GENERATED_FOLDER_MARKS for entry in entries) and above:
        return Folder(path)
    subfolders = [entry for entry in entries if os.path.isdir(entry)]  # noqa: PTH112
    files = [Path(entry) for entry in entries if entry not in subfolders]
    folder = Folder(path, files, {f: look_at(f) for f in files if f.suffix in LANGUAGES})
    above = (*above, os.path.realpath(path))
    for entry in subfolders if len(above) < _DEEPEST else ():
        # A suite may be made of links to programs. A program's own links are not followed.
        if not entry.is_symlink() or not (folder.sources or _leads_back(entry.path, above)):
            folder.children.append(read_folder(Path(entry), above))
    return folder


def look_at(source: Path) -> Survey:
    """A .cu file that cannot be read counts as a program, so that its failure is reported."""
    try:
        return survey(source)
    except InputError:
        return Survey((), False, Location(source) if source.suffix == ".cu" else None, False)


def _leads_back(link: str, above: tuple[str, ...]) -> bool:
    target = os.path.realpath(link)
    inside = Path(target).is_relative_to(above[0])  # it is found under its own name
    return inside or any(Path(folder).is_relative_to(target) for folder in above)
