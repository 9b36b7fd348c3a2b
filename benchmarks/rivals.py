"""Compares built translations with OpenCL programs that were written by hand, on any device.

The file that `--rivals` names has a table for each pair. Its paths start from its own folder.

    [[program]]
    name = "stencil"
    ours = { cwd = "stencil_cl", command = ["./stencil", "4096"] }
    theirs = { cwd = "by_hand", command = ["./stencil", "-n", "4096"] }
    check = ["cmp", "stencil_cl/grid.bin", "by_hand/grid.bin"]
    note = "the rival has larger work-groups"    # optional

`check` runs after both, and succeeds if their results agree. What they printed is in the files that
its variables OURS_STDOUT and THEIRS_STDOUT name. The commands must choose the same device.
"""

import json
import os
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.kernels import clock
from benchmarks.kernels.clock import Command, Reading, RunError
from benchmarks.ratios import LeftOut, Row, Table
from benchmarks.request import Request, UnavailableError

_TIMEOUT = 120


@dataclass
class Side:
    name: str
    command: Command
    launches: int = 0
    readings: list[Reading] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)


@dataclass
class Pair:
    name: str
    ours: Side
    theirs: Side
    check: Command
    note: str
    left_out: LeftOut | None = None

    def sides(self, turn: int = 0) -> list[Side]:
        if self.left_out:
            return []
        return [self.theirs, self.ours] if turn % 2 else [self.ours, self.theirs]

    def fail(self, side: Side, error: RunError) -> None:
        self.left_out = LeftOut(self.name, f"{side.name} {error}", is_fault=side is self.ours)


def measure(request: Request) -> list[Table]:
    """translations beside hand-written OpenCL, which --rivals names"""
    pairs = read_pairs(request)
    if request.build_only:
        return []
    with ThreadPoolExecutor(request.jobs) as threads:
        list(threads.map(check, pairs))
    for turn in range(request.runs):
        time_kernels(pairs, turn, request.jobs)
        time_processes(pairs, turn)
    write_kernels(pairs, request.work / "kernels.json")
    return [kernel_table(pairs), process_table(pairs)]


def read_pairs(request: Request) -> list[Pair]:
    file = request.rivals
    if not file:
        raise UnavailableError("it needs --rivals")
    environment = clock.opencl_clock(request.work)
    try:
        entries = tomllib.loads(file.read_text())["program"]
        pairs = [_pair(entry, file.parent, environment) for entry in entries]
    except KeyError as error:
        raise UnavailableError(f"{file} lacks the key {error}") from None
    except (OSError, TypeError, ValueError) as error:
        raise UnavailableError(f"{file} cannot be read: {error}") from None
    return [p for p in pairs if any(fnmatchcase(p.name, each) for each in request.only or ["*"])]


def _pair(entry: Mapping[str, Any], folder: Path, environment: Mapping[str, str]) -> Pair:
    def side(key: str, name: str) -> Side:
        cwd = folder / entry[key].get("cwd", ".")
        return Side(name, Command(entry[key]["command"], cwd, environment, _TIMEOUT))

    sides = side("ours", "the translation"), side("theirs", "the rival")
    compare = Command(entry["check"], folder, {}, _TIMEOUT)
    return Pair(entry["name"], *sides, compare, entry.get("note", ""))


def check(pair: Pair) -> None:
    """Also counts each side's launches, and fills the caches of built kernels."""
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, name) for name in ("OURS_STDOUT", "THEIRS_STDOUT")}
        for side, file in zip(pair.sides(), files.values(), strict=True):
            if finished := _run(pair, side):
                side.launches = finished.launches
                file.write_text(finished.stdout)
        if pair.left_out:
            return
        variables = os.environ | {name: str(file) for name, file in files.items()}
        result = subprocess.run(
            pair.check.words, cwd=pair.check.cwd, env=variables, capture_output=True, check=False
        )
    if result.returncode:
        said = (result.stdout + result.stderr).decode(errors="replace").strip().rpartition("\n")[2]
        pair.left_out = LeftOut(pair.name, f"the results differ: {said}", is_fault=True)


def _run(pair: Pair, side: Side) -> clock.Finished | None:
    try:
        return clock.run_to_end(side.command)
    except RunError as error:
        pair.fail(side, error)
    except OSError as error:
        pair.fail(side, RunError(f"does not start: {error}"))
    return None


def time_kernels(pairs: Sequence[Pair], turn: int, jobs: int) -> None:
    wanted = [(pair, side) for pair in pairs for side in pair.sides(turn)]
    for start in range(0, len(wanted), jobs):
        batch = wanted[start : start + jobs]
        results = clock.time_in_turn([(side.command, side.launches) for _, side in batch])
        for (pair, side), result in zip(batch, results, strict=True):
            if isinstance(result, RunError):
                pair.fail(side, result)
            else:
                side.readings.append(result)


def time_processes(pairs: Sequence[Pair], turn: int) -> None:
    for pair in pairs:
        for side in pair.sides(turn):
            start = time.perf_counter()
            _run(pair, side)
            side.seconds.append(time.perf_counter() - start)


def kernel_table(pairs: Sequence[Pair]) -> Table:
    def row(pair: Pair) -> Row:
        ours, theirs = ([r.nanoseconds.total() / 1e6 for r in s.readings] for s in pair.sides())
        launches = f"{pair.theirs.launches} and {pair.ours.launches} launches"
        return Row(pair.name, ours, theirs, "; ".join(filter(None, [launches, pair.note])))

    rows = [row(pair) for pair in pairs if not pair.left_out]
    left_out = [pair.left_out for pair in pairs if pair.left_out]
    title = "Time in kernels, beside hand-written OpenCL"
    return Table(title, "ms", "Translated", "By hand", rows, left_out, summarised=True)


def process_table(pairs: Sequence[Pair]) -> Table:
    rows = [Row(p.name, p.ours.seconds, p.theirs.seconds) for p in pairs if not p.left_out]
    title = "Whole processes, beside hand-written OpenCL"
    return Table(title, "s", "Translated", "By hand", rows, summarised=True)


def write_kernels(pairs: Sequence[Pair], file: Path) -> None:
    """Each kernel's median nanoseconds, for whoever looks for a ratio's cause."""

    def by_kernel(readings: Sequence[Reading]) -> Mapping[str, float]:
        return {k: median(r.nanoseconds[k] for r in readings) for k in readings[0].launches}

    found = {p.name: {s.name: by_kernel(s.readings) for s in p.sides()} for p in pairs}
    file.write_text(json.dumps(found, indent=1))
