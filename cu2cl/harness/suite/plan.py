"""Turns a folder or a suite file into programs with their final settings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.harness.suite.conventions import with_usual_arguments
from cu2cl.harness.suite.find import Found, find_programs
from cu2cl.harness.suite.model import Program, Settings
from cu2cl.harness.suite.suite_file import Entry, SuiteFile, problem, read_suite_file
from cu2cl.project.sources import LANGUAGES, MANIFEST_NAME
from cu2cl.text.reading import unreadable

SUITE_FILE_NAME = "suite.toml"


@dataclass(frozen=True)
class Selection:
    """Patterns for names. One that matches a group, such as `core`, covers the programs in it."""

    only: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def takes(self, name: str) -> bool:
        wanted = not self.only or any(_matches(name, pattern) for pattern in self.only)
        return wanted and not any(_matches(name, pattern) for pattern in self.exclude)


@dataclass(frozen=True)
class Plan:
    source: Path  # the suite file, or else the folder
    selection: Selection
    programs: tuple[Program, ...]
    ignored: tuple[Path, ...]  # folders with CUDA sources but no main


def plan_suite(path: Path, given: Settings, selection: Selection) -> Plan:
    """`given` comes from the command line: it outranks the file's defaults, but not its entries."""
    source = _source(Path(os.path.abspath(path)))  # noqa: PTH100 (links are kept)
    is_file = not source.is_dir()
    suite = read_suite_file(source) if is_file else SuiteFile(discover=True)
    top = source.parent if is_file else source
    found = find_programs(top) if suite.discover else Found()
    listed = _with_entries(found.programs, suite.entries, top)
    _require_programs([program.name for program, _ in listed], source, selection)
    programs = []
    for program, entry in listed:
        if not selection.takes(program.name):
            continue
        own = entry.settings if entry else Settings()
        settings = suite.defaults.under(given).under(own).under(program.settings)
        settled = replace(program, settings=settings)
        if settings.args is None:
            programs.append(with_usual_arguments(settled, top))
        else:
            line = entry.arguments_line if entry and own.args is not None else suite.arguments_line
            place = f"{source.name}:{line}" if line else source.name
            programs.append(replace(settled, arguments_from=place))
    ignored = (f for f in found.ignored if selection.takes(f.relative_to(top).as_posix()))
    return Plan(source, selection, tuple(programs), tuple(ignored))


def _source(path: Path) -> Path:
    try:
        if not path.is_dir():
            path.stat()
            if path.suffix in LANGUAGES:
                message, advice = "this is a source file", "Name a folder, or use `cu2cl verify`."
                raise InputError(Diagnostic(Code.USAGE, message, Location(path), advice))
            return path
        names = [file.name for file in path.iterdir()]
    except OSError as error:
        raise unreadable(path, error.strerror) from error
    if MANIFEST_NAME in names:
        message, advice = "this folder is cu2cl's output", "Name the CUDA sources instead."
        raise InputError(Diagnostic(Code.USAGE, message, Location(path), advice))
    return path / SUITE_FILE_NAME if SUITE_FILE_NAME in names else path


def _with_entries(
    found: list[Program], entries: Sequence[Entry], top: Path
) -> list[tuple[Program, Entry | None]]:
    """The programs that are listed, then those found that no entry stands for."""
    by_name = {program.name: program for program in found}
    listed: dict[str, tuple[Program, Entry | None]] = {}
    problems = []
    for entry in entries:
        program = _listed(entry, top) or by_name.get(entry.name or "")
        if program is None:
            message = f"'{entry.name}' needs `path` or `sources`"
            message += ", as no program of that name was found" if found else ""
            problems.append(problem(message, entry.location))
        elif program.name in listed:
            message = f"two programs are named '{program.name}'; give each its own `name`"
            problems.append(problem(message, entry.location))
        else:
            listed[program.name] = (program, entry)
    if problems:
        raise InputError(*problems)
    covered = {path for program, _ in listed.values() for path in program.paths}
    for program in found:
        is_whole = program.paths == (program.folder,)
        inside = is_whole and any(path.is_relative_to(program.folder) for path in covered)
        if not inside and program.paths[0] not in covered:
            listed.setdefault(program.name, (program, None))
    return list(listed.values())


def _listed(entry: Entry, top: Path) -> Program | None:
    if entry.path and os.path.isdir(entry.path):  # noqa: PTH112 (Path.is_dir can raise)
        name = entry.name or _name(entry.path, top)
        match find_programs(entry.path).programs:
            case [only] if only.folder == entry.path:
                return replace(only, name=name)
        return Program(name, entry.path, (entry.path,))
    paths = (entry.path,) if entry.path else entry.sources
    if not paths:
        return None
    folder = Path(os.path.commonpath([path.parent for path in paths]))
    name = entry.name or _name(paths[0].parent / paths[0].stem, top)
    others = (file.stem for file in _siblings(folder) if file not in paths)
    return Program(name, folder, paths, main=paths[0].stem, other_mains=tuple(others))


def _siblings(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if file.suffix in LANGUAGES)
    except OSError:
        return []


def _name(path: Path, top: Path) -> str:
    return path.relative_to(top).as_posix() if top in path.parents else path.name


def _require_programs(names: list[str], source: Path, selection: Selection) -> None:
    if not names:
        advice = (
            "Name a folder with CUDA sources that define main."
            if source.is_dir()
            else "Add a [[program]] table, or `discover = true` to search the file's folder."
        )
        raise InputError(Diagnostic(Code.USAGE, "there is no program", Location(source), advice))
    advice = "See the programs' names with --list."
    for pattern in selection.only:
        if not any(_matches(name, pattern) for name in names):
            raise InputError(
                Diagnostic(Code.USAGE, f"no program matches '{pattern}'", None, advice)
            )
    if not any(map(selection.takes, names)):
        raise InputError(Diagnostic(Code.USAGE, "--exclude leaves no program", None, advice))


def _matches(name: str, pattern: str) -> bool:
    group = pattern.rstrip("/")
    return name == group or fnmatchcase(name, group) or fnmatchcase(name, f"{group}/*")
