"""Compares the time that programs spend in kernels, as CUDA and as translated."""

import json
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import pair
from benchmarks.kernels import clock, entrants
from benchmarks.kernels.clock import Reading, RunError
from benchmarks.kernels.entrants import CUDA, OPENCL, PORTABLE, Built, Entrant
from benchmarks.programs import find_programs
from benchmarks.ratios import LeftOut, Row, Table
from benchmarks.request import SAMPLES, Request, UnavailableError
from cu2cl.harness.suite.model import Program

_FOLDER = Path(__file__).parent
_EMPTY = Program("empty-kernel", _FOLDER, (_FOLDER / "empty.cu",))
_LEAST_NANOSECONDS = 20_000  # for the original's mean launch; below it the clocks blur the ratio


@dataclass
class _Timed:
    name: str
    problems: dict[str, str]  # by form
    readings: dict[str, list[Reading]] = field(default_factory=lambda: defaultdict(list))

    def per_launch(self, form: str) -> float:
        return median(r.nanoseconds.total() / r.launches.total() for r in self.readings[form])


def measure(request: Request) -> list[Table]:
    """whole programs' time in kernels, beside CUDA's"""
    pair.require_gpu(request)
    programs = find_programs(request, SAMPLES if request.small else _FOLDER / "samples.toml")
    environments = _environments(request)
    _say(f"building {len(programs)} programs")
    with ProcessPoolExecutor(request.jobs) as pool:
        builds = list(pool.map(partial(entrants.build, request=request), [_EMPTY, *programs]))
    if request.build_only:
        return []
    _say("checking their results")
    with ThreadPoolExecutor(request.jobs) as threads:
        check = partial(entrants.check, environments=environments)
        checks = list(threads.map(check, [each for each in builds if isinstance(each, Built)]))
    left_out = [each for each in (*builds, *checks) if isinstance(each, LeftOut)]
    timed = _time([each for each in checks if isinstance(each, Entrant)], request)
    _write_kernels(timed, request.work / "kernels.json")
    if not timed or timed[0].name != _EMPTY.name or timed[0].problems:
        reason = left_out[0].reason if left_out else next(iter(timed[0].problems.values()))
        raise UnavailableError(f"an empty kernel cannot be timed: {reason}")
    return [_table(form, timed[0], timed[1:], left_out) for form in environments if form != CUDA]


def _environments(request: Request) -> entrants.Environments:
    opencl = clock.opencl_clock(request.work)
    portable = {PORTABLE: {**opencl, "CU2CL_PORTABLE": "1"}} if request.portable else {}
    return {CUDA: clock.cuda_clock(request.work), OPENCL: opencl, **portable}


def _time(checked: Sequence[Entrant], request: Request) -> list[_Timed]:
    timed = {each.name: _Timed(each.name, dict(each.problems)) for each in checked}
    for turn in range(request.runs):
        _say(f"timing, turn {turn + 1} of {request.runs}")
        wanted = [
            (each, form)
            for each in sorted(checked, key=lambda each: each.seconds)  # the slow wait together
            if not _unfit(timed[each.name], OPENCL)
            for form in (reversed([*each.runs]) if turn % 2 else each.runs)
            if form not in timed[each.name].problems
        ]
        for start in range(0, len(wanted), request.jobs):
            batch = wanted[start : start + request.jobs]
            results = clock.time_in_turn([each.runs[form] for each, form in batch])
            for (each, form), result in zip(batch, results, strict=True):
                if isinstance(result, RunError):
                    who = "original" if form == CUDA else "translation"
                    timed[each.name].problems[form] = f"the {who} {result}"
                else:
                    timed[each.name].readings[form].append(result)
    return list(timed.values())


def _unfit(timed: _Timed, form: str) -> LeftOut | None:
    if problem := timed.problems.get(CUDA):
        return LeftOut(timed.name, problem)
    if problem := timed.problems.get(form) or timed.problems.get(OPENCL):
        return LeftOut(timed.name, problem, is_fault=True)
    if timed.readings[CUDA] and timed.name != _EMPTY.name:
        mean = timed.per_launch(CUDA)
        if mean < _LEAST_NANOSECONDS:
            return LeftOut(timed.name, f"its mean launch, of {mean / 1e3:.1f} µs, is too short")
    return None


def _table(form: str, empty: _Timed, timed: Sequence[_Timed], others: Sequence[LeftOut]) -> Table:
    """OpenCL's clock reads more than CUDA's for an empty kernel. That is taken off each launch."""
    excess = empty.per_launch(form) - empty.per_launch(CUDA)
    rows = [_row(each, form, excess) for each in timed if not _unfit(each, form)]
    left_out = [*others, *filter(None, (_unfit(each, form) for each in timed))]
    floors = " and ".join(f"{empty.per_launch(each) / 1e3:.2f}" for each in (CUDA, form))
    title = f"Time in kernels: {form} (the clocks read {floors} µs for an empty kernel)"
    return Table(title, "ms", form, CUDA, rows, sorted(left_out, key=lambda e: e.name), True)


def _row(timed: _Timed, form: str, excess: float) -> Row:
    readings = timed.readings[form]
    theirs = [each.nanoseconds.total() / 1e6 for each in timed.readings[CUDA]]
    ours = [(each.nanoseconds.total() - excess * each.launches.total()) / 1e6 for each in readings]
    raw = median(each.nanoseconds.total() / 1e6 for each in readings) / median(theirs)
    return Row(timed.name, ours, theirs, f"{readings[0].launches.total()} launches, raw {raw:.3f}")


def _write_kernels(timed: Sequence[_Timed], file: Path) -> None:
    """Each kernel's launches and median nanoseconds, for whoever looks for a ratio's cause."""

    def by_kernel(readings: Sequence[Reading]) -> Mapping[str, tuple[int, float]]:
        counts = readings[0].launches.items()
        return {name: (n, median(r.nanoseconds[name] for r in readings)) for name, n in counts}

    found = {t.name: {form: by_kernel(r) for form, r in t.readings.items() if r} for t in timed}
    file.write_text(json.dumps(found, indent=1))


def _say(progress: str) -> None:
    print(f"kernels: {progress}", file=sys.stderr, flush=True)
