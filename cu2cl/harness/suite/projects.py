"""Finds the project that one program of a suite stands for."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cu2cl.diagnostics import Code, InputError
from cu2cl.harness.suite.model import Program, Settings
from cu2cl.project.builds.find import build_files
from cu2cl.project.discover import find_project
from cu2cl.project.model import Project
from cu2cl.project.selection import the_program


def project_of(program: Program, jobs: int) -> Project:
    """Unless a target is named, it is the one that compiles its `main`. Raises `InputError`."""
    settings = program.settings
    has_build = settings.read_build is not False and build_files(program.folder)
    if settings.target or not (has_build and program.main_source):
        return _found(program.paths, settings, jobs)
    try:
        return _found([program.folder], replace(settings, target=str(program.main_source)), jobs)
    except InputError as error:
        if not {Code.WHICH_TARGET, Code.USAGE} & {each.code for each in error.diagnostics}:
            raise
    return _found(program.paths, replace(settings, read_build=False), jobs)  # no target does


def _found(paths: Sequence[Path], settings: Settings, jobs: int) -> Project:
    project = find_project(
        paths,
        include_dirs=settings.include_dirs,
        defines=settings.defines,
        std=settings.std,
        nvcc_flags=shlex.join(settings.nvcc_flags),
        target=settings.target,
        compile_commands=None,
        build_flags=shlex.join(settings.build_flags),
        read_build=settings.read_build is not False,
        jobs=jobs,
    )
    return the_program(project)
