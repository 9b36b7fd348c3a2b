"""Builds a program both ways, and checks its results before it is timed."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.kernels.clock import Command, Finished, Reading, RunError, run_to_end
from benchmarks.programs import NotBuiltError, build_original, build_translation
from benchmarks.ratios import LeftOut
from benchmarks.request import Request
from cu2cl.diagnostics import InputError
from cu2cl.harness.suite.model import Program
from cu2cl.harness.suite.own_check import OwnVerdict, own_verdict
from cu2cl.harness.suite.projects import project_of

_TIMEOUT = 120


@dataclass(frozen=True)
class Clocks:
    """The environment that each side runs in."""

    cuda: Mapping[str, str]
    opencl: Mapping[str, str]


@dataclass(frozen=True)
class Built:
    program: Program
    original: Path
    translation: Path


@dataclass
class Side:
    command: Command
    launches: int = 0
    readings: list[Reading] = field(default_factory=list)


@dataclass
class Entrant:
    name: str
    ours: Side
    theirs: Side
    seconds: float = 0  # for the whole of the original

    def failure(self, side: Side, what: object) -> LeftOut:
        who = "translation" if side is self.ours else "original"
        return LeftOut(self.name, f"the {who} {what}", is_fault=side is self.ours)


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
        project = project_of(program, jobs=1)
        build_translation(program, project, built.translation)
        build_original(project, request.arch, built.original)
    except (InputError, NotBuiltError) as error:
        return LeftOut(program.name, str(error).partition("\n")[0])
    return built


def check(built: Built, clocks: Clocks) -> Entrant | LeftOut:
    """Right means that the program says so itself, or else prints what the original does."""
    program = built.program
    ours = Side(_command(program, built.translation, clocks.opencl))
    theirs = Side(_command(program, built.original, clocks.cuda))
    entrant = Entrant(program.name, ours, theirs)
    start = time.perf_counter()
    try:
        original = _run(program, theirs)
    except RunError as error:
        return entrant.failure(theirs, error)
    entrant.seconds = time.perf_counter() - start
    try:
        translation = _run(program, ours)
    except RunError as error:
        return entrant.failure(ours, error)
    if _verdict(program, translation) or (
        original.stdout and translation.stdout == original.stdout
    ):
        return entrant
    if _verdict(program, original):
        return entrant.failure(ours, "did not print the original's verdict")
    return LeftOut(program.name, "it prints neither a verdict nor the same both ways")


def _run(program: Program, side: Side) -> Finished:
    finished = run_to_end(side.command)
    if (said := _verdict(program, finished)) and not said.passed:
        raise RunError(f"printed '{said.line}'")
    side.launches = finished.launches
    return finished


def _verdict(program: Program, run: Finished) -> OwnVerdict | None:
    return own_verdict(run.stdout, program.settings.pass_pattern, program.settings.fail_pattern)


def _command(program: Program, executable: Path, environment: Mapping[str, str]) -> Command:
    settings = program.settings
    return Command(
        [executable, *(settings.args or ())],
        settings.cwd or program.folder,
        environment,
        settings.timeout or _TIMEOUT,
        settings.stdin,
    )
