"""Times the support library's launches, copies and other calls, beside bare OpenCL and CUDA."""

import os
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks import pair
from benchmarks.ratios import LeftOut, Row, Table
from benchmarks.request import Request, UnavailableError

CALLS = Path(__file__).with_name("calls.cu")
BARE = Path(__file__).with_name("bare.cpp")
MEBIBYTES, SMALL_MEBIBYTES = 64, 4  # of a large copy

# Titles and units, by the names under which calls.cu reports.
BESIDE_CUDA = {
    "bandwidth": ("Bandwidth, where more is better", "GB/s"),
    "call": ("Other runtime calls", "µs"),
    "overlap": ("Time in two streams, over that in one", "share"),
}

Values = Mapping[str, Sequence[float]]  # by row, one for each run


@dataclass
class Side:
    command: Sequence[str | Path]
    tables: dict[str, dict[str, list[float]]] = field(default_factory=lambda: defaultdict(dict))
    has_failed: bool = False

    def run(self) -> None:
        """A program stops at its first wrong result."""
        result = subprocess.run(self.command, stdout=subprocess.PIPE, text=True, check=False)
        self.has_failed |= result.returncode != 0
        for table, row, value in (line.split("\t") for line in result.stdout.splitlines()):
            self.tables[table].setdefault(row, []).append(float(value))


def measure(request: Request) -> list[Table]:
    """Launches beside bare OpenCL; copies, allocation, events and overlap beside CUDA"""
    translation = pair.translation(CALLS, request)
    size = [str(SMALL_MEBIBYTES if request.small else MEBIBYTES)]
    cuda = Side([pair.original(CALLS, request), *size]) if pair.has_gpu(request) else None
    ours = Side([_with_bare_launches(translation.parent, request), *(size if cuda else [])])
    if request.build_only:
        return []
    sides = {"the translation": ours} | ({"CUDA": cuda} if cuda else {})
    for _ in range(request.runs):
        for side in sides.values():
            side.run()
    failed = [name for name, side in sides.items() if side.has_failed]
    faults = [LeftOut(name, "it stopped before its end", is_fault=True) for name in failed]
    if not faults and "bare" not in ours.tables:
        raise UnavailableError("the device has no shared virtual memory")
    rows = _launches(ours, cuda.tables["launch"] if cuda else {})
    tables = [Table("Launches", "µs", "Translated", "Bare OpenCL", rows, faults)]
    return tables + _beside_cuda(ours, cuda) if cuda else tables


def _with_bare_launches(translated: Path, request: Request) -> Path:
    program, library = request.work / "calls-and-bare", translated / "cu2cl"
    if not request.prebuilt:
        compiler = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++17", "-O2", f"-I{library}"]
        inputs = [BARE, *sorted(library.glob("obj/**/*.o"))]
        subprocess.run([*compiler, *inputs, "-o", program, "-lOpenCL", "-pthread"], check=True)
    return program


def _launches(ours: Side, cuda: Values) -> list[Row]:
    notes = {name: f"CUDA: {median(times):.3g}" for name, times in cuda.items()}
    translated, bare = ours.tables["launch"], ours.tables["bare"]
    return [Row(name, translated[name], times, notes.get(name, "")) for name, times in bare.items()]


def _note(row: str) -> str:
    return "up to four host threads" if row.endswith(f"pageable, {MEBIBYTES} MiB") else ""


def _beside_cuda(ours: Side, cuda: Side) -> list[Table]:
    tables = []
    for key, (title, unit) in BESIDE_CUDA.items():
        mine, theirs = ours.tables[key], cuda.tables[key]
        names = [name for name in theirs if name in mine]
        rows = [Row(name, mine[name], theirs[name], _note(name)) for name in names]
        tables.append(Table(title, unit, "OpenCL", "CUDA", rows))
    return tables
