"""Times `cu2cl translate` beside `nvcc -c`, each as a whole process, on one CUDA file at a time.

The cache folder is the part's own. It holds the rule table and the parsed CUDA declarations, and
nothing that comes from a program, so a file gains nothing from having been translated before.
"""

import compileall
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import pair
from benchmarks.ratios import LeftOut, Row, Table
from benchmarks.request import ROOT, SAMPLES, Request, UnavailableError
from cu2cl import InputError
from cu2cl.harness.suite.model import Settings
from cu2cl.harness.suite.plan import Selection, plan_suite
from cu2cl.harness.suite.projects import project_of
from cu2cl.project.model import Language, Unit

OWN_PROGRAMS = (SAMPLES, ROOT / "tests" / "programs")
SMALL_STEP = 10  # --small takes every tenth file
HELP_SECONDS = 0.15
CU2CL = (sys.executable, "-m", "cu2cl")
NVCC = ("nvcc", "-c", "--extended-lambda", "--expt-relaxed-constexpr")


@dataclass(frozen=True)
class Source:
    name: str
    unit: Unit

    @property
    def options(self) -> list[str]:
        """Those that both sides get."""
        flags = self.unit.flags
        return [
            f"-std={flags.std}",
            *(f"-I{folder}" for folder in (*flags.include_dirs, *flags.system_include_dirs)),
            *(f"-D{name}={value}" for name, value in flags.defines),
        ]


class FailedError(Exception):
    """A command that was to be timed did not do its work."""


def measure(request: Request) -> list[Table]:
    """`cu2cl translate` beside `nvcc -c` on each CUDA file, and `--help`"""
    pair.require_nvcc()
    compileall.compile_dir(ROOT / "cu2cl", quiet=1)  # as pip does when it installs
    left_out: list[LeftOut] = []
    sources = list(_sources(request, left_out))[:: SMALL_STEP if request.small else 1]
    if request.build_only:
        return []
    timed = []
    for source in sources:
        if left := _unfit(source, request):
            left_out.append(left)
        else:
            timed.append((source, _row(source, request)))
    rows = [row for _, row in timed]
    tables = [Table("Translating a file", "s", "cu2cl", "nvcc -c", rows, left_out, summarised=True)]
    if timed:
        typical, _ = sorted(timed, key=lambda each: each[1].ratio)[len(timed) // 2]
        first = [_row(typical, request, empties_cache=True)]
        tables.append(Table("The first run, with an empty cache", "s", "cu2cl", "nvcc -c", first))
    return [*tables, Table("Help", "s", "cu2cl", "Limit", list(_help_rows(request)))]


def _sources(request: Request, left_out: list[LeftOut]) -> Iterator[Source]:
    selection = Selection(request.only)
    seen: set[Path] = set()
    for top in [request.programs] if request.programs else OWN_PROGRAMS:
        try:
            programs = plan_suite(top, Settings(), Selection()).programs
        except InputError as error:
            raise UnavailableError(str(error)) from error
        for program in (each for each in programs if selection.takes(each.name)):
            try:
                units = project_of(program, request.jobs).units
            except InputError as error:
                left_out.append(LeftOut(program.name, str(error)))
                continue
            for unit in units:
                if unit.language is Language.CUDA and unit.path not in seen:
                    seen.add(unit.path)
                    yield Source(f"{program.name}/{unit.path.name}", unit)


def _unfit(source: Source, request: Request) -> LeftOut | None:
    """Runs both sides once, which also brings their files into memory."""
    try:
        _compile(source, request)
    except FailedError as error:
        return LeftOut(source.name, f"nvcc does not compile it alone: {error}")
    try:
        _translate(source, request)
    except FailedError as error:
        return LeftOut(source.name, f"it is not translated whole: {error}", not request.programs)
    return None


def _row(source: Source, request: Request, *, empties_cache: bool = False) -> Row:
    ours, theirs = [], []
    for _ in range(request.runs):
        if empties_cache:
            shutil.rmtree(request.work / "cache")
        ours.append(_translate(source, request))
        theirs.append(_compile(source, request))
    return Row(source.name, ours, theirs)


def _translate(source: Source, request: Request) -> float:
    output = request.work / "output"
    shutil.rmtree(output, ignore_errors=True)
    command = [*CU2CL, "translate", str(source.unit.path), *source.options, "-o", str(output)]
    seconds = _seconds(command, request)
    if not (output / "Makefile").is_file() or not any(output.rglob(f"{source.unit.path.stem}.*")):
        raise FailedError("the output lacks the translation or its Makefile")
    return seconds


def _compile(source: Source, request: Request) -> float:
    paths = ["-x", "cu", str(source.unit.path), "-o", str(request.work / "unit.o")]
    return _seconds([*NVCC, *source.options, *paths], request)


def _help_rows(request: Request) -> Iterator[Row]:
    for words in (["--help"], ["translate", "--help"], ["verify", "--help"], ["suite", "--help"]):
        times = [_seconds([*CU2CL, *words], request) for _ in range(request.runs)]
        yield Row(f"`cu2cl {' '.join(words)}`", times, [HELP_SECONDS] * len(times))


def _seconds(command: Sequence[str], request: Request) -> float:
    environment = {**os.environ, "CU2CL_CACHE_DIR": str(request.work / "cache")}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        complaints = (line.strip() for line in lines if "error" in line or "fatal" in line)
        raise FailedError(next(complaints, f"status {done.returncode}"))
    return seconds
