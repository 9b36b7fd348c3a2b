"""Assembles the whole output in memory."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.cmake import EMBED_MODULE, embed_module, render_cmake
from cu2cl.output.expressible import inexpressible
from cu2cl.output.library import LIBRARY_FOLDER, library_files
from cu2cl.output.makefile import TARGETS, render_makefile
from cu2cl.output.manifest import MANIFEST, render_manifest
from cu2cl.output.plan import OBJECT_FOLDER, SUPPORT_FILES, BuildPlan, free_name, plan_build
from cu2cl.project.builds.find import MAKEFILES
from cu2cl.project.model import Project
from cu2cl.project.views import at_real_paths
from cu2cl.translation import Translation

_CMAKE_LISTS = PurePosixPath("CMakeLists.txt")
_CMAKE_LEAVES = ("CMakeFiles", "CMakeCache.txt", "cu2cl_embed")


@dataclass(frozen=True)
class Tree:
    files: dict[PurePosixPath, bytes]
    plan: BuildPlan
    inputs: frozenset[Path]  # the files that it was translated from
    sources: dict[PurePosixPath, PurePosixPath]  # the original of each translated file
    fresh_files: dict[PurePosixPath, bytes] | None = None  # if `files` are an edited output's
    source_map: bytes = b""  # for a review; a build needs none


def assemble(project: Project, translation: Translation, occupied: Collection[str] = ()) -> Tree:
    """Adds the libraries, builds and manifest. Targets avoid the `occupied` names."""
    project, translation = at_real_paths((project, translation), project.view)
    translated = {file.path: file.content for file in translation.files}
    top_names = {path.parts[0] for path in translated}
    added = library_files(translation)
    plan = plan_build(project, translation, added, _target_files(project, translated, occupied))
    makefile = "GNUmakefile" if top_names.intersection(MAKEFILES) else "Makefile"
    added[PurePosixPath(makefile)] = os.fsencode(render_makefile(plan, makefile))
    added[_CMAKE_LISTS] = os.fsencode(render_cmake(plan))
    added[EMBED_MODULE] = embed_module()
    added.update(_fixed_macro_files(translation, plan))
    reserved = {*added, MANIFEST, OBJECT_FOLDER}
    if problems := [*inexpressible(project, translation, plan), *_clashes(translation, reserved)]:
        raise InputError(*problems)
    files = translated | added
    files[MANIFEST] = render_manifest(translation, plan, files)
    sources = {file.path: file.source for file in translation.files}
    inputs = {translation.root / source for source in sources.values()}
    return Tree(files, plan, frozenset(inputs | {unit.path for unit in project.units}), sources)


def _target_files(
    project: Project, translated: Collection[PurePosixPath], occupied: Collection[str]
) -> dict[str, PurePosixPath]:
    ours = [*TARGETS, *MAKEFILES, *_CMAKE_LEAVES, *SUPPORT_FILES.values()]
    files = {*ours, *map(str, [_CMAKE_LISTS, MANIFEST, LIBRARY_FOLDER, *translated])}
    paths = [*translated, *(PurePosixPath(target.name) for target in project.targets)]
    taken = {*occupied, *(str(folder) for path in paths for folder in path.parents)}
    chosen = {}
    for target in project.targets:
        path = PurePosixPath(target.name)
        name = path.name if files.intersection(map(str, path.parents)) else target.name
        if name.endswith((")", " ")):  # make reads `a (1)` as a member of an archive
            taken.add(name)
        chosen[target.name] = PurePosixPath(free_name(name, taken | files, ".out"))
        files.add(str(chosen[target.name]))
    return chosen


def _fixed_macro_files(
    translation: Translation, plan: BuildPlan
) -> Iterator[tuple[PurePosixPath, bytes]]:
    for unit in translation.units:
        embedding = plan.by_unit[unit.unit].embedding
        if unit.module and embedding and embedding.fixed_file:
            values = {name: f"={value}" for name, value in unit.unit.flags.defines}
            values |= {m.name: f"~{m.like}" for m in unit.module.fixed_macros if m.like}
            rows = (
                f"{macro.name}\t{values.get(macro.name, '-')}\t{' '.join(macro.reason.split())}\n"
                for macro in unit.module.fixed_macros
            )
            yield embedding.fixed_file, os.fsencode("version 1\n" + "".join(rows))


def _clashes(translation: Translation, reserved: set[PurePosixPath]) -> Iterator[Diagnostic]:
    """A project may have a folder named cu2cl too, as long as no file is wanted twice."""
    for file in translation.files:
        if file.path == LIBRARY_FOLDER or reserved.intersection([file.path, *file.path.parents]):
            yield Diagnostic(
                Code.OUTPUT_REFUSED,
                f"its translation, {file.path}, would take the place of a file of cu2cl's own",
                Location(translation.root / file.source),
                "Rename the file or its folder.",
            )
