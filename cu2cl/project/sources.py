"""Takes source files, or all the sources in a folder, as one program."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.project.includes import IncludeGraph, normalise
from cu2cl.project.linked import linked_folders, without_aliases
from cu2cl.project.model import Language, Project, Target, Unit
from cu2cl.project.options import CompilerOptions
from cu2cl.project.survey import Survey, survey
from cu2cl.text.reading import unreadable

MANIFEST_NAME = "cu2cl.json"  # marks a folder as cu2cl's output
LANGUAGES = {
    ".cu": Language.CUDA,
    ".c": Language.C,
    ".cpp": Language.CXX,
    ".cc": Language.CXX,
    ".cxx": Language.CXX,
}
GENERATED_FOLDER_MARKS = (MANIFEST_NAME, "CMakeCache.txt", "pyvenv.cfg")


def one_program(paths: Sequence[Path], options: CompilerOptions) -> Project:
    """Raises `InputError` if there is no such program."""
    folders = [path.resolve() for path in paths if os.path.isdir(path)]  # noqa: PTH112
    named = [normalise(path) for path in paths if not os.path.isdir(path)]  # noqa: PTH112
    files = [file for folder in folders for file in _with_sources(folder)]
    found = without_aliases([file for file in files if file.suffix in LANGUAGES])
    sources = list(dict.fromkeys([*named, *found]))
    surveys = _survey_all(sources, options)
    flags = options.flags(sources)
    graph = IncludeGraph(surveys, flags, files)
    sources = _compiled_alone(sources, named, graph)
    flags = replace(
        flags,
        include_dirs=tuple(graph.include_dirs),
        openmp=flags.openmp or graph.mentions("omp.h"),
    )
    main = _main_source({source: surveys[source] for source in sources})
    program = Target(
        name=(main if main and not named else sources[0]).stem,
        units=tuple(Unit(path, _language(path, surveys[path], options), flags) for path in sources),
        link_flags=options.link_flags(),
    )
    return Project((program,), tuple(folders))


def folder_files(folder: Path, *, needs_all: bool = True) -> list[Path]:
    files = list(_walk(folder, needs_all=needs_all))
    if folder / MANIFEST_NAME in files:
        message, advice = "this folder is cu2cl's output", "Name the CUDA sources instead."
        raise InputError(Diagnostic(Code.USAGE, message, Location(folder), advice))
    return files


def _with_sources(folder: Path) -> list[Path]:
    files = folder_files(folder)
    files += (f for other in linked_folders(folder, GENERATED_FOLDER_MARKS) for f in _walk(other))
    if not any(file.suffix in LANGUAGES for file in files):
        message = f"the folder holds no source ({', '.join(LANGUAGES)})"
        advice = "Name the folder of a CUDA program, or its source files."
        raise InputError(Diagnostic(Code.NOT_SOURCE_TEXT, message, Location(folder), advice))
    return files


def _walk(top: Path, *, needs_all: bool = True) -> Iterator[Path]:
    """Every file in order of name, less what is hidden or generated."""

    def fail(error: OSError) -> NoReturn:
        raise unreadable(Path(error.filename), error.strerror) from error

    for folder, subfolders, names in os.walk(top, onerror=fail if needs_all else None):
        if Path(folder) != top and any(mark in names for mark in GENERATED_FOLDER_MARKS):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _survey_all(sources: Sequence[Path], options: CompilerOptions) -> dict[Path, Survey]:
    surveys: dict[Path, Survey] = {}
    problems: list[Diagnostic] = []
    for path in sources:
        try:
            surveys[path] = survey(path)
        except InputError as error:
            problems += error.diagnostics
            continue
        if path.suffix not in LANGUAGES and not options.all_cuda:
            message = f"the name does not end in one of {', '.join(LANGUAGES)}"
            advice = "Name the sources only: headers are found through their #include lines."
            problems.append(Diagnostic(Code.NOT_SOURCE_TEXT, message, Location(path), advice))
    if problems:
        raise InputError(*problems)
    return surveys


def _compiled_alone(
    sources: Sequence[Path], named: Sequence[Path], graph: IncludeGraph
) -> list[Path]:
    """Leaves out a folder's sources that others include. Of a cycle, the first stays."""
    kept = list(sources)
    reach = {source: set(graph.reached_from(source)) for source in sources}
    for source in reversed(sources):
        if source not in named and any(source in reach[other] for other in kept if other != source):
            kept.remove(source)
    return kept


def _main_source(surveys: Mapping[Path, Survey]) -> Path | None:
    """The source that defines main. One under an #if does not compete with one that is not."""
    mains = [(found.main, found.main_is_conditional) for found in surveys.values() if found.main]
    certain = [place for place, conditional in mains if not conditional]
    if len(certain) > 1:
        message = f"{len(certain)} sources define main, and no build says what each program needs"
        advice = "Name the source files of one program."
        raise InputError(*(Diagnostic(Code.USAGE, message, place, advice) for place in certain))
    places = certain or [place for place, _ in mains]
    return places[0].path if places else None


def _language(path: Path, found: Survey, options: CompilerOptions) -> Language:
    return Language.CUDA if options.all_cuda or found.has_kernel_syntax else LANGUAGES[path.suffix]
