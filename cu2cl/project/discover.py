"""Turns the paths that the user named into one `Project`."""

import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cu2cl.defaults import default_jobs
from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.project.builds.find import DATABASE
from cu2cl.project.dialects import with_dialect_for_libraries
from cu2cl.project.includes import normalise
from cu2cl.project.model import Project
from cu2cl.project.options import CompilerOptions, read_options
from cu2cl.project.selection import select_sources, select_target
from cu2cl.project.sources import one_program
from cu2cl.project.views import in_view

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class BuildChoice:
    target: str | None = None
    compile_commands: Path | None = None
    flags: str = ""  # for make or cmake
    is_read: bool = True


def find_project(
    paths: StrPath | Iterable[StrPath],
    *,
    include_dirs: Iterable[StrPath],
    defines: Iterable[str],
    std: str | None,
    nvcc_flags: str,
    target: str | None,
    compile_commands: StrPath | None,
    build_flags: str,
    read_build: bool,
    jobs: int | None,
) -> Project:
    """`discover`, with its arguments as the public interface takes them."""
    named = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    options = read_options(nvcc_flags, map(Path, include_dirs), defines, std)
    database = None if compile_commands is None else Path(compile_commands)
    return discover(named, options, BuildChoice(target, database, build_flags, read_build), jobs)


def discover(
    paths: Sequence[Path],
    options: CompilerOptions,
    choice: BuildChoice | None = None,
    jobs: int | None = None,
) -> Project:
    """Raises `InputError` if the paths hold no project."""
    choice = choice or BuildChoice()
    if not paths:
        raise InputError(Diagnostic(Code.USAGE, "no source file or folder was named"))
    is_folder = len(paths) == 1 and os.path.isdir(paths[0])  # noqa: PTH112
    words = split_build_flags(choice.flags)
    if choice.compile_commands or (is_folder and choice.is_read):
        from cu2cl.project.builds.choose import from_build  # much that files alone do not need
        from cu2cl.project.builds.read import Reading, read_compile_commands

        folder = paths[0].resolve() if is_folder else normalise(paths[0]).parent
        reading = Reading(folder, options, words, choice.target, jobs or default_jobs())
        if database := choice.compile_commands:
            database = database / DATABASE if os.path.isdir(database) else database  # noqa: PTH112
            project = read_compile_commands(
                database, reading, lambda whole: select_sources(whole, paths)
            )
        else:
            project = from_build(reading)
    else:
        project = one_program(paths, options)
    if any(unit.flags.pre_includes for unit in project.units):
        project = in_view(project, {}, ())
    project = project.with_units(cache(with_dialect_for_libraries))
    return select_target(project, choice.target) if choice.target else project


def split_build_flags(flags: str) -> list[str]:
    try:
        return shlex.split(flags)
    except ValueError as error:
        message = f"--build-flags cannot be split into words: {str(error).lower()}"
        raise InputError(Diagnostic(Code.USAGE, message)) from None
