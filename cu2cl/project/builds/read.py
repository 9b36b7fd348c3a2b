"""Reads a project from its build."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.project.builds.database import read_database
from cu2cl.project.builds.find import CMAKE_LISTS, DATABASE, Build
from cu2cl.project.builds.inference import infer_links
from cu2cl.project.builds.products import Product, objects_of
from cu2cl.project.builds.rehearsal import Rehearsal, rehearsal
from cu2cl.project.builds.targets import TargetReader
from cu2cl.project.model import Project
from cu2cl.project.options import CompilerOptions
from cu2cl.project.selection import select_target
from cu2cl.project.sources import LANGUAGES
from cu2cl.project.views import in_view

_MOST_NAMES = 3
_SCAFFOLDING = re.compile(
    r"(GNUm|[Mm])akefile.*|CMakeCache\.txt|compile_commands\.json|config\.(log|status|cache|h)"
    r"|.*\.(cmake|mk|d|P|dep|o|gch|log|cuda|ii|ptx|cubin|fatbin|pyc)"
)


@dataclass(frozen=True)
class Reading:
    folder: Path
    options: CompilerOptions  # the user's, which come on top of the build's
    words: Sequence[str]  # for make or cmake
    target: str | None
    jobs: int


def read_builds(builds: Sequence[Build], reading: Reading) -> Project:
    """If they compile nothing, the project has no targets, and diagnostics that say why."""
    if builds[0].file.name == DATABASE:
        return read_compile_commands(builds[0].file, reading)
    wanted = reading.target
    if not wanted or Path(wanted).suffix in LANGUAGES:
        return _rehearsed(builds, reading, [])
    try:
        project = _rehearsed(builds, reading, [])
    except InputError as error:
        if error.diagnostics[0].code is not Code.WHICH_TARGET:
            raise
        # The default goal leaves it out. Start afresh, as its objects may have other flags.
        project = _rehearsed(builds, reading, [wanted])
        if not project.targets:
            raise
    return project if project.targets else _rehearsed(builds, reading, [wanted])


def read_compile_commands(
    path: Path, reading: Reading, narrow: Callable[[Project], Project] = lambda whole: whole
) -> Project:
    reader = TargetReader(reading.folder, path, reading.options)
    links, doubt = infer_links(read_database(path), reading.folder.name)
    if not (targets := reader.read(links)):
        message = "it names no CUDA, C or C++ source"
        raise InputError(Diagnostic(Code.UNREADABLE_BUILD, message, Location(path)))
    project = narrow(Project(targets, (reading.folder,), _guessed(doubt, path)))
    return _wanted(project, reader, reading.target)


def _rehearsed(builds: Sequence[Build], reading: Reading, goals: Sequence[str]) -> Project:
    file = builds[0].file
    with rehearsal(reading.folder) as stage:
        doubts = [each for build in builds for each in _rehearse(stage, build, reading, goals)]
        products = stage.products()
        names = _names(products, stage)
        reader = TargetReader(reading.folder, file, reading.options, stage.mirror.outside, names)
        links = [made for made in products.values() if made["kind"] not in ("object", "bundle")]
        if not any(any(objects_of(made)) for made in links):
            loose = [("", made) for made in products.values() if made["kind"] == "object"]
            links, doubt = infer_links(loose, reading.folder.name)
            doubts += _guessed(doubt, file)
        project = Project(reader.read(links), (reading.folder,), tuple(doubts))
        if not project.targets:
            return project
        project = _wanted(project, reader, reading.target)
        files = _files_read(project, reader)
        generated = {p: (stage.mirror.aside / n).read_bytes() for p, n in files.items() if n}
        notes = [*map(_generated_note, sorted(generated)), *_other_products(stage, reader, file)]
    return in_view(replace(project, diagnostics=(*project.diagnostics, *notes)), generated, files)


def _rehearse(
    stage: Rehearsal, build: Build, reading: Reading, goals: Sequence[str]
) -> list[Diagnostic]:
    if build.file.name == CMAKE_LISTS:
        failure = stage.cmake(build.file.parent, build.folder, reading.words, goals, reading.jobs)
    else:
        before = stage.products()
        failure = stage.make(build.folder, [*reading.words, "--", *goals])
        if not goals and stage.products() == before:  # the default goal may only print help
            stage.make(build.folder, [*reading.words, "all"])
    messages = [f"the build failed, so sources or flags may be missing: {failure}"] * bool(failure)
    if stage.took_trial_on_trust():
        messages.append(
            "the build tries whether some CUDA code compiles, and was told that it does"
        )
    return [Diagnostic(Code.BUILD_IN_DOUBT, text, Location(build.file)) for text in messages]


def _wanted(project: Project, reader: TargetReader, name: str | None) -> Project:
    """Narrows it to one target, if one is named, and adds what was found about those left."""
    project = select_target(project, name) if name else project
    findings = (reader.findings[target.name] for target in project.targets)
    found = list(dict.fromkeys(each for one in findings for each in one.diagnostics))
    if errors := [each for each in found if each.code.exit_status]:
        raise InputError(*errors)
    return replace(project, diagnostics=(*project.diagnostics, *found))


def _files_read(project: Project, reader: TargetReader) -> dict[Path, str]:
    files: dict[Path, str] = {}
    for target in project.targets:
        for made in reader.findings[target.name].objects:
            for path, version in made["files"].items():
                if files.setdefault(Path(path), version) != version:
                    message = "the build compiles with several versions of this file"
                    advice = "Take one program at a time with --target."
                    place = Location(Path(path))
                    raise InputError(Diagnostic(Code.UNREADABLE_BUILD, message, place, advice))
    return files


def _guessed(doubt: str, file: Path) -> tuple[Diagnostic, ...]:
    message = f"it does not say what is linked: {doubt}"
    advice = (
        "Check the targets in the output's build, or let cu2cl read a Makefile or CMake project."
    )
    return (Diagnostic(Code.BUILD_IN_DOUBT, message, Location(file), advice),) * bool(doubt)


def _generated_note(path: Path) -> Diagnostic:
    message = "the build generates this file; the output has it as it is now"
    return Diagnostic(Code.GENERATED_FILE, message, Location(path))


def _other_products(stage: Rehearsal, reader: TargetReader, file: Path) -> list[Diagnostic]:
    read = {path for one in reader.findings.values() for o in one.objects for path in o["files"]}
    names = [
        stage.name_of(path)
        for path in stage.new_files()
        if not _SCAFFOLDING.fullmatch(path.name) and str(stage.mirror.origin(path)) not in read
    ]
    more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    message = f"the build also makes {', '.join(names[:_MOST_NAMES])}{more}, which the output lacks"
    advice = "If a program reads such a file, add the step that makes it to the output's build."
    return [Diagnostic(Code.GENERATED_FILE, message, Location(file), advice)] * bool(names)


def _names(products: dict[Path, Product], stage: Rehearsal) -> dict[str, str]:
    """A product is named by where it was first written, or else by where it was moved."""
    names: dict[str, str] = {}
    for path, made in products.items():
        if made["id"] not in names or path == Path(os.path.realpath(made["path"])):
            names[made["id"]] = stage.name_of(path)
    return names
