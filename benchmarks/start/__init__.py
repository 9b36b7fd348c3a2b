"""Times a small program as a whole process, and the regions that hold kernels' first launches.

A cold run has empty caches, both cu2cl's and the driver's. A warm run has those that a cold run
left. The user's own caches are not used.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import pair
from benchmarks.ratios import LeftOut, Row, Table
from benchmarks.request import Request

SMALL, REGIONS = (Path(__file__).with_name(name) for name in ("small.cu", "regions.cu"))
_CACHES = ("CU2CL_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR", "XDG_CACHE_HOME")

_COLD, _WARM, _DRIVERS, _CUDA = "Cold", "Warm", "With only the driver's cache", "CUDA"


@dataclass
class _Runs:
    """The runs of one program in one state of the caches."""

    milliseconds: list[float] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)

    def add(self, program: Path, environment: Mapping[str, str]) -> None:
        start = time.perf_counter()
        result = subprocess.run(
            [program], env=environment, stdout=subprocess.PIPE, text=True, check=True
        )
        self.milliseconds.append(1000 * (time.perf_counter() - start))
        self.outputs.append(result.stdout)

    def regions(self, *, first: bool) -> dict[str, list[float]]:
        found: dict[str, list[float]] = {}
        for line in "".join(self.outputs).splitlines():
            name, of_first, of_later = line.split("\t")
            found.setdefault(name, []).append(float(of_first if first else of_later))
        return found


def measure(request: Request) -> list[Table]:
    """A program's start and its first launches, cold and warm, beside CUDA's"""
    programs = [
        (pair.translation(each, request), _original(each, request)) for each in (SMALL, REGIONS)
    ]
    if request.build_only:
        return []
    try:
        small, regions = (_in_turn(ours, theirs, request) for ours, theirs in programs)
    except subprocess.CalledProcessError as error:
        failed = LeftOut(
            Path(error.cmd[0]).name, "it failed, or gave a wrong result", is_fault=True
        )
        return [Table("Start", "ms", "OpenCL", "CUDA", [], [failed])]
    return [_whole_process(small), *_first_launches(regions)]


def _original(source: Path, request: Request) -> Path | None:
    return pair.original(source, request) if pair.has_gpu(request) else None


def _in_turn(ours: Path, theirs: Path | None, request: Request) -> dict[str, _Runs]:
    runs = {state: _Runs() for state in (_COLD, _WARM, _DRIVERS, *([_CUDA] if theirs else []))}
    for _ in range(request.runs):
        with tempfile.TemporaryDirectory(dir=request.work) as folder:
            caches = {name: f"{folder}/{name}" for name in _CACHES}
            environment = {**os.environ, **caches, "CU2CL_KERNEL_CACHE_MB": ""}
            runs[_COLD].add(ours, environment)
            runs[_WARM].add(ours, environment)
            if theirs:
                runs[_CUDA].add(theirs, environment)
            runs[_DRIVERS].add(ours, environment | {"CU2CL_KERNEL_CACHE_MB": "0"})
    return runs


def _whole_process(runs: Mapping[str, _Runs]) -> Table:
    base = _CUDA if _CUDA in runs else _COLD
    states = [state for state in (_WARM, _DRIVERS, _COLD) if state != base]
    rows = [Row(state, runs[state].milliseconds, runs[base].milliseconds) for state in states]
    return Table("A small program, from start to exit", "ms", "OpenCL", base, rows)


def _first_launches(runs: Mapping[str, _Runs]) -> list[Table]:
    def rows(*, first: bool, base: str | None = None) -> Sequence[Row]:
        return [
            Row(f"{name}, {state.lower()}", times, runs[base or state].regions(first=first)[name])
            for state in (_WARM, _COLD)
            for name, times in runs[state].regions(first=True).items()
        ]

    title = "A timed region around a first launch"
    tables = [Table(f"{title}, beside later ones", "µs", "First", "Later", rows(first=False))]
    if _CUDA in runs:
        against = rows(first=True, base=_CUDA)
        tables.append(Table(f"{title}, beside CUDA's", "µs", "OpenCL", "CUDA", against))
    return tables
