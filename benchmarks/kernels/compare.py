"""Compares the time that programs spend in kernels, as CUDA and as translated."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import pair
from benchmarks.kernels import clock, entrants
from benchmarks.kernels.clock import Reading, RunError
from benchmarks.kernels.entrants import Built, Clocks, Entrant, Side
from benchmarks.programs import find_programs
from benchmarks.ratios import LeftOut, Row, Table
from benchmarks.request import SAMPLES, Request, UnavailableError
from cu2cl.harness.suite.model import Program

_FOLDER = Path(__file__).parent
_EMPTY = Program("empty-kernel", _FOLDER, (_FOLDER / "empty.cu",))
_LEAST_NANOSECONDS = 20_000  # for the original's mean launch; below it the clocks blur the ratio


def measure(request: Request) -> list[Table]:
    """whole programs' time in kernels, beside CUDA's"""
    pair.require_gpu(request)
    programs = find_programs(request, SAMPLES if request.small else _FOLDER / "samples.toml")
    clocks = Clocks(clock.cuda_clock(request.work), clock.opencl_clock(request.work))
    _say(f"building {len(programs)} programs")
    with ProcessPoolExecutor(request.jobs) as pool:
        builds = list(pool.map(partial(entrants.build, request=request), [_EMPTY, *programs]))
    if request.build_only:
        for each in builds:
            if isinstance(each, LeftOut):
                _say(f"{each.name}: {each.reason}")
        return []
    _say("checking their results")
    with ThreadPoolExecutor(request.jobs) as threads:
        check = partial(entrants.check, clocks=clocks)
        checks = list(threads.map(check, [each for each in builds if isinstance(each, Built)]))
    left_out = {each.name: each for each in (*builds, *checks) if isinstance(each, LeftOut)}
    checked = [each for each in checks if isinstance(each, Entrant)]
    for turn in range(request.runs):
        _say(f"timing, turn {turn + 1} of {request.runs}")
        left_out |= _time([each for each in checked if each.name not in left_out], turn, request)
        if _EMPTY.name in left_out:
            raise UnavailableError(f"with an empty kernel, {left_out[_EMPTY.name].reason}")
    _write_kernels(checked, request.work / "kernels.json")
    empty, *timed = (each for each in checked if each.name not in left_out)
    return [_table(empty, timed, [left_out[name] for name in sorted(left_out)])]


def _time(checked: Sequence[Entrant], turn: int, request: Request) -> dict[str, LeftOut]:
    """Adds a reading to each side. Gives the programs that turn out to be unfit."""
    unfit: dict[str, LeftOut] = {}
    runs = [
        (each, side)
        for each in sorted(checked, key=lambda each: each.seconds)  # the slow ones wait together
        for side in ((each.ours, each.theirs) if turn % 2 else (each.theirs, each.ours))
    ]
    for start in range(0, len(runs), request.jobs):
        batch = runs[start : start + request.jobs]
        results = clock.time_in_turn([(side.command, side.launches) for _, side in batch])
        for (each, side), result in zip(batch, results, strict=True):
            if isinstance(result, RunError):
                unfit.setdefault(each.name, each.failure(side, result))
                continue
            side.readings.append(result)
            mean = _per_launch(side)
            if side is each.theirs and mean < _LEAST_NANOSECONDS and each.name != _EMPTY.name:
                reason = f"its mean launch, of {mean / 1e3:.1f} µs, is too short"
                unfit.setdefault(each.name, LeftOut(each.name, reason))
    return unfit


def _per_launch(side: Side) -> float:
    return median(each.nanoseconds.total() / each.launches.total() for each in side.readings)


def _table(empty: Entrant, timed: Sequence[Entrant], left_out: Sequence[LeftOut]) -> Table:
    """OpenCL's clock reads more than CUDA's for an empty kernel. That is taken off each launch."""
    ours, theirs = _per_launch(empty.ours), _per_launch(empty.theirs)
    rows = [_row(each, ours - theirs) for each in timed]
    title = f"Time in kernels (for an empty one, {theirs / 1e3:.2f} and {ours / 1e3:.2f} µs)"
    form = "Portable OpenCL" if os.environ.get("CU2CL_PORTABLE") == "1" else "OpenCL"
    return Table(title, "ms", form, "CUDA", rows, left_out, summarised=True)


def _row(entrant: Entrant, excess: float) -> Row:
    """The note gives the raw ratio: that of all launches, with nothing taken off."""

    def milliseconds(reading: Reading, excess: float = 0) -> float:
        return (reading.nanoseconds.total() - excess * reading.launches.total()) / 1e6

    ours, theirs = entrant.ours.readings, entrant.theirs.readings
    raw = median(map(milliseconds, ours)) / median(map(milliseconds, theirs))
    return Row(
        entrant.name,
        [milliseconds(each.warm(), excess) for each in ours],
        [milliseconds(each.warm()) for each in theirs],
        f"{entrant.ours.launches} launches, raw {raw:.3f}",
    )


def _write_kernels(checked: Sequence[Entrant], file: Path) -> None:
    """Each kernel's launches and median nanoseconds, for whoever looks for a ratio's cause."""

    def by_kernel(readings: Sequence[Reading]) -> Mapping[str, tuple[int, float]]:
        counts = readings[0].launches.items() if readings else ()
        return {name: (n, median(r.nanoseconds[name] for r in readings)) for name, n in counts}

    found = {
        each.name: {
            "CUDA": by_kernel(each.theirs.readings),
            "OpenCL": by_kernel(each.ours.readings),
        }
        for each in checked
    }
    file.write_text(json.dumps(found, indent=1))


def _say(progress: str) -> None:
    print(f"kernels: {progress}", file=sys.stderr, flush=True)
