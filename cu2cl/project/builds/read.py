"""Reads a project from its build."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.project.builds.database import read_database
from cu2cl.project.builds.find import CMAKE_LISTS, DATABASE, Build
from cu2cl.project.builds.generated import with_generated_files
from cu2cl.project.builds.products import Product, objects_of
from cu2cl.project.builds.rehearsal import Rehearsal, rehearsal
from cu2cl.project.builds.targets import TargetReader, identity, infer_links
from cu2cl.project.model import Project
from cu2cl.project.options import CompilerOptions
from cu2cl.project.sources import LANGUAGES


@dataclass(frozen=True)
class Reading:
    folder: Path
    options: CompilerOptions  # the user's, which come on top of the build's
    words: Sequence[str]  # for make or cmake
    goal: str | None
    jobs: int


def read_builds(builds: Sequence[Build], reading: Reading) -> Project:
    """If they compile nothing, the project has no targets, and diagnostics that say why."""
    if builds[0].file.name == DATABASE:
        return read_compile_commands(builds[0].file, reading)
    with rehearsal(reading.folder) as stage:
        failures = [failure for build in builds if (failure := _rehearse(stage, build, reading))]
        products = stage.products()
        reader = TargetReader(
            reading.folder,
            builds[0].file,
            reading.options,
            stage.mirror.outside,
            _names(products, stage),
        )
        links = [made for made in products.values() if made["kind"] != "object"]
        if not any(any(objects_of(made)) for made in links):
            loose = [("", made) for made in products.values() if made["kind"] == "object"]
            links = infer_links(loose, reading.folder.name)
        project = Project(reader.read(links), (reading.folder,), (*failures, *reader.warnings))
        return with_generated_files(project, stage.mirror) if project.targets else project


def read_compile_commands(path: Path, reading: Reading) -> Project:
    reader = TargetReader(reading.folder, path, reading.options)
    targets = reader.read(infer_links(read_database(path), reading.folder.name))
    if not targets:
        message = "it names no CUDA, C or C++ source"
        raise InputError(Diagnostic(Code.UNREADABLE_BUILD, message, Location(path)))
    return Project(targets, (reading.folder,), tuple(reader.warnings))


def _rehearse(stage: Rehearsal, build: Build, reading: Reading) -> Diagnostic | None:
    if build.file.name == CMAKE_LISTS:
        failure = stage.cmake(build.file.parent, build.folder, reading.words, reading.jobs)
    else:
        failure = stage.make(build.folder, reading.words)
        made = {path.name for path in stage.products()}
        # The default goal may leave the wanted target out, or only print help.
        goal = reading.goal
        if goal and Path(goal).name not in made and Path(goal).suffix not in LANGUAGES:
            stage.make(build.folder, [*reading.words, "--", goal])
        elif not made:
            stage.make(build.folder, [*reading.words, "all"])
    if failure is None:
        return None
    message = f"the build failed, so sources or flags may be missing: {failure}"
    return Diagnostic(Code.BUILD_IN_DOUBT, message, Location(build.file))


def _names(products: dict[Path, Product], stage: Rehearsal) -> dict[str, str]:
    """A product is named by where it was first written, or else by where it was moved."""
    names: dict[str, str] = {}
    for path, made in products.items():
        if identity(made) not in names or path == Path(os.path.realpath(made["path"])):
            names[identity(made)] = stage.name_of(path)
    return names
