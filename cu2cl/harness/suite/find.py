"""Decides which programs a tree of folders holds, from where its mains and build files are."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from cu2cl.harness.suite.folders import Folder, are_cuda, look_at, read_folder
from cu2cl.harness.suite.model import Program, Settings
from cu2cl.project.includes import IncludeGraph, normalise
from cu2cl.project.model import Flags
from cu2cl.project.survey import Survey


@dataclass
class Found:
    programs: list[Program] = field(default_factory=list)
    ignored: list[Path] = field(default_factory=list)  # folders with CUDA sources but no main


def find_programs(top: Path) -> Found:
    """The CUDA programs in or under a folder, named by their paths from it."""
    finder = _Finder(top)
    finder.visit(read_folder(top))
    return finder.found


@dataclass
class _Finder:
    top: Path
    found: Found = field(default_factory=Found)

    def visit(self, folder: Folder) -> None:
        if folder.unreadable:
            self._add(folder, Program("", folder.path, (folder.path,)))
        elif not _has_main(folder):
            self._visit_mainless(folder)
        elif _is_group(folder):
            for child in folder.children:
                self.visit(child)
        else:
            nested = _nested_programs(folder)
            programs = _programs_of(folder, nested)
            for program in programs:
                self._add(folder, program, alone=len(programs) == 1)
            for child in nested:
                self.visit(child)

    def _visit_mainless(self, folder: Folder) -> None:
        if folder.has_cuda and (folder.sources or folder.is_described):
            self.found.ignored.append(folder.path)
        else:
            for child in folder.children:
                self.visit(child)

    def _add(self, folder: Folder, program: Program, alone: bool = True) -> None:
        parts = folder.path.relative_to(self.top).parts
        name = "/".join((parts or [self.top.name]) if alone else [*parts, program.main])
        taken = {each.name for each in self.found.programs}
        if name in taken:
            name += program.paths[0].suffix
        while name in taken:
            name += "+"
        self.found.programs.append(replace(program, name=name))


def _own_mains(folder: Folder) -> list[Survey]:
    """Those of the folder's own sources, or else of headers beside them that they include."""
    mains = [found for found in folder.sources.values() if found.main]
    if mains:
        return mains
    included = {i.name for found in folder.sources.values() for i in found.includes}
    headers = (look_at(file) for file in folder.files if file.name in included)
    return [found for found in headers if found.main and not found.main_is_conditional]


def _has_main(folder: Folder, certain: bool = False) -> bool:
    mains = (found for each in folder.walk() for found in _own_mains(each))
    return any(not (certain and found.main_is_conditional) for found in mains)


def _is_group(folder: Folder) -> bool:
    """Whether the programs are the subfolders, rather than this folder with them as its parts."""
    if _own_mains(folder):
        return False
    holders = [child for child in folder.children if _has_main(child, certain=True)]
    holders = holders or [child for child in folder.children if _has_main(child)]
    with_cuda = [child for child in holders if child.has_cuda]
    if len(with_cuda) > 1 or any(each.is_described for c in with_cuda for each in c.walk()):
        return True
    if any(not _own_mains(child) and _is_group(child) for child in with_cuda):
        return True
    if folder.is_described:
        return not folder.has_cuda
    others = [child for child in folder.children if child not in holders]
    if not with_cuda:  # the kernels may lie beside the folder that has main
        return len(holders) > 1 or not folder.has_cuda
    return len(holders) > 1 or not (folder.sources or any(child.has_code for child in others))


def _nested_programs(folder: Folder) -> list[Folder]:
    if not _own_mains(folder):
        return []
    certain = any(not found.main_is_conditional for found in _own_mains(folder))
    return [child for child in folder.children if child.has_cuda and _has_main(child, certain)]


def _programs_of(folder: Folder, nested: list[Folder]) -> list[Program]:
    """The programs of one folder. If only one source has main, `verify` is given the folder."""
    parts = [folder, *(each for c in folder.children if c not in nested for each in c.walk())]
    sources = {normalise(path): found for part in parts for path, found in part.sources.items()}
    graph = IncludeGraph(sources, Flags(), [normalise(f) for part in parts for f in part.files])
    reach = {
        source: {path: graph.surveys[path] for path in graph.reached_from(source)}
        for source in sources
    }
    alone = [s for s in sources if not any(s in reach[o] and o not in reach[s] for o in sources)]
    mains = _mains({source: reach[source] for source in alone})
    if len(mains) == 1 and not nested:
        whole = Program("", folder.path, (folder.path,), main=mains[0].stem, main_source=mains[0])
        return [whole] if are_cuda(graph.surveys) else []
    home = Path(os.path.realpath(folder.path))
    helpers = {
        main: list(_helpers(main, mains, [s for s in alone if s not in mains], home))
        for main in mains
    }
    chosen = [
        main
        for main in mains
        if are_cuda(reach[main])
        or any(are_cuda(reach[h]) for h in helpers[main] if _owner(h, mains) == main)
    ] or [main for main in mains if any(are_cuda(reach[h]) for h in helpers[main])]
    return [
        Program(
            "",
            folder.path,
            (main, *helpers[main]),
            Settings(include_dirs=tuple(graph.include_dirs)),
            main=main.stem,
            main_source=main,
            other_mains=tuple(other.stem for other in mains if other.stem != main.stem),
        )
        for main in chosen
    ]


def _mains(reach: dict[Path, dict[Path, Survey]]) -> list[Path]:
    """A main under an #if is a library's self-test, unless the folder is a set of programs."""
    defined = {s: [found for found in files.values() if found.main] for s, files in reach.items()}
    possible = [source for source in reach if defined[source]]
    certain = [s for s in possible if any(not found.main_is_conditional for found in defined[s])]
    if sum(are_cuda(reach[source]) for source in certain) > 1:
        return possible
    return certain or possible[:1]


def _helpers(main: Path, mains: list[Path], rest: list[Path], home: Path) -> Iterator[Path]:
    """The sources without main, less those named after another program or in its subfolder."""
    foreign = {other.parent for other in mains} - {home, *main.parents}
    for source in rest:
        if _owner(source, mains) in (main, None) and foreign.isdisjoint(source.parents):
            yield source


def _owner(source: Path, mains: list[Path]) -> Path | None:
    """The main after which a source is named, as `scan.cu` is for `scan_kernels.cu`."""
    namesakes = [m for m in mains if source.stem.startswith((f"{m.stem}_", f"{m.stem}-"))]
    return max(namesakes, key=lambda main: len(main.stem), default=None)
