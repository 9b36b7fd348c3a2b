"""Builds a program in each form, and checks its results before any is timed."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.kernels.clock import Command, Finished, RunError, run_to_end
from benchmarks.programs import NotBuiltError, build_original, build_translation, project_of
from benchmarks.ratios import LeftOut
from benchmarks.request import Request
from cu2cl.diagnostics import InputError
from cu2cl.harness.suite.model import Program
from cu2cl.harness.suite.own_check import OwnVerdict, own_verdict

CUDA, OPENCL, PORTABLE = "CUDA", "OpenCL", "Portable OpenCL"
_TIMEOUT = 120

Environments = Mapping[str, Mapping[str, str]]  # by form


@dataclass(frozen=True)
class Built:
    program: Program
    original: Path
    translation: Path


@dataclass(frozen=True)
class Entrant:
    """A program whose results were right."""

    name: str
    runs: Mapping[str, tuple[Command, int]]  # by form, with its number of launches
    problems: Mapping[str, str]  # of the forms that are not among the runs
    seconds: float  # for the original


def build(program: Program, request: Request) -> Built | LeftOut:
    if program.settings.skip:
        return LeftOut(program.name, program.settings.skip)
    folder = request.work / "programs" / program.name
    built = Built(program, folder / "cuda", folder / "opencl")
    if request.prebuilt:
        is_there = built.original.exists() and built.translation.exists()
        return built if is_there else LeftOut(program.name, "it has not been built")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        project = project_of(program)
        build_translation(program, project, built.translation)
        build_original(project, request.arch, built.original)
    except (InputError, NotBuiltError) as error:
        return LeftOut(program.name, str(error).partition("\n")[0])
    return built


def check(built: Built, environments: Environments) -> Entrant | LeftOut:
    """Right means that the program says so itself, or else prints what the original does."""
    program = built.program
    commands = {form: _command(built, form, added) for form, added in environments.items()}
    start = time.perf_counter()
    try:
        original = run_to_end(commands[CUDA])
    except RunError as error:
        return LeftOut(program.name, f"the original {error}")
    seconds = time.perf_counter() - start
    if (said := _verdict(program, original)) and not said.passed:
        return LeftOut(program.name, f"the original printed '{said.line}'")
    runs, problems = {CUDA: (commands.pop(CUDA), original.launches)}, {}
    for form, command in commands.items():
        try:
            runs[form] = (command, _checked(program, run_to_end(command), original).launches)
        except RunError as error:
            problems[form] = f"the translation {error}"
        except _NoCheckError:
            return LeftOut(program.name, "it does not check itself, and its output varies")
    return Entrant(program.name, runs, problems, seconds)


class _NoCheckError(Exception):
    pass


def _checked(program: Program, ours: Finished, original: Finished) -> Finished:
    said = _verdict(program, ours)
    if said and not said.passed:
        raise RunError(f"printed '{said.line}'")
    if not said and _verdict(program, original):
        raise RunError("did not print the original's verdict")
    if not said and not (original.stdout and ours.stdout == original.stdout):
        raise _NoCheckError
    return ours


def _verdict(program: Program, run: Finished) -> OwnVerdict | None:
    return own_verdict(run.stdout, program.settings.pass_pattern, program.settings.fail_pattern)


def _command(built: Built, form: str, environment: Mapping[str, str]) -> Command:
    settings = built.program.settings
    return Command(
        [built.original if form == CUDA else built.translation, *(settings.args or ())],
        settings.cwd or built.program.folder,
        environment,
        settings.timeout or _TIMEOUT,
        settings.stdin,
    )
