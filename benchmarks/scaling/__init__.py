"""How the translator's time and memory grow with its input, and how well it uses processors.

`--only` takes the names of the axes, `parallel`, `large-project` and `large-file`. Without it the
first three axes and those three are measured. The large inputs are translated once each.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.ratios import LeftOut, Row, Table
from benchmarks.request import Request
from benchmarks.scaling import project, shapes
from benchmarks.scaling.watching import Usage, watch


class Input(NamedTuple):
    name: str
    generate: Callable[[int], shapes.Files]
    size: int
    counted: str  # what `size` is the number of


_AXES = (
    Input("kernels", project.in_one_file, 40, "kernels in a file"),
    Input("files", project.in_files, 3, "files in a project"),
    Input("depth", shapes.call_depth, 200, "calls deep"),
    Input("statements", shapes.statements, 600, "statements in a kernel"),
    Input("locals", shapes.pointer_locals, 400, "pointers in a kernel"),
    Input("barriers", shapes.barriers, 300, "masked barriers in a kernel"),
    Input("else-ifs", shapes.else_ifs, 300, "arms of an if"),
    Input("terms", shapes.terms, 300, "terms of a sum"),
    Input("macros", shapes.macros, 300, "macros"),
    Input("launches", shapes.launches, 2000, "launches"),
    Input("structs", shapes.structs, 100, "structs"),
    Input("variables", shapes.variables, 100, "device variables"),
    Input("instances", shapes.instances, 100, "instances of a template"),
    Input("header", shapes.header_users, 5, "files that share a template"),
    Input("linked", shapes.linked_files, 5, "files that are linked"),
)
_PARALLEL = Input("parallel", project.in_files, 16, "files")
_LARGE = (
    Input("large-project", project.in_files, 298, "files"),
    Input("large-file", project.in_one_file, 4200, "kernels"),
)
_USUAL = [each.name for each in (*_AXES[:3], _PARALLEL, *_LARGE)]
_FACTOR = 10
_SMALL_DIVISOR = 20
_MOST_MEGABYTES = 1000
_ENOUGH_SECONDS = 10  # after which a row is not repeated, whatever --runs says
_CU2CL = (sys.executable, "-m", "cu2cl")


class _WrongError(Exception):
    """An input was not translated in full, or its translation does not print PASS."""


def measure(request: Request) -> list[Table]:
    """The translator's time and memory as its input grows tenfold, and in parallel"""
    times, memory, parallel, large = list[Row](), list[Row](), list[Row](), list[Row]()
    faults = []
    for each in _chosen(request):
        sized = each._replace(size=max(each.size // _SMALL_DIVISOR, 2)) if request.small else each
        try:
            if each in _AXES:
                _check(sized, request)
            if request.build_only:
                continue
            if each in _AXES:
                seconds, megabytes = _growth(sized, request)
                times.append(seconds)
                memory.append(megabytes)
            elif each in _LARGE:
                large.append(_large(sized, request))
            else:
                parallel.append(_parallel(sized, request))
        except _WrongError as error:
            faults.append(LeftOut(each.name, str(error), is_fault=True))
    jobs = f"-j{request.jobs}"
    tables = (
        Table(f"Translating ten times the input, {jobs}", "s", "Tenfold", "Once", times, faults),
        Table("Memory of all its processes", "MB", "Tenfold", "Once", memory),
        Table("Translating in parallel", "s", jobs, "-j1", parallel),
        Table(f"Memory for large inputs, {jobs}", "MB", "All processes", "Aim", large),
    )
    return [table for table in tables if table.rows or table.left_out]


def _chosen(request: Request) -> Iterator[Input]:
    for each in (*_AXES, _PARALLEL, *_LARGE):
        if any(fnmatch(each.name, pattern) for pattern in request.only or _USUAL):
            yield each


def _growth(axis: Input, request: Request) -> tuple[Row, Row]:
    """The fixed cost is that of size 1. Growth beyond it shows what the plain ratio may hide."""
    sizes = (1, axis.size, axis.size * _FACTOR)
    least, once, tenfold = _in_turn([(axis._replace(size=s), request.jobs) for s in sizes], request)
    name = f"{sizes[1]:,} to {sizes[2]:,} {axis.counted}"
    fixed, *rest = (median(u.processor_seconds for u in side) for side in (least, once, tenfold))
    note = ""
    if rest[0] > fixed:
        each_more = [(spent - fixed) / (s - 1) for spent, s in zip(rest, sizes[1:], strict=True)]
        growth = _FACTOR * each_more[1] / each_more[0]
        note = f"{growth:.1f} in processor time beyond the fixed {fixed:.2f} s"
    return (
        Row(name, [u.seconds for u in tenfold], [u.seconds for u in once], note),
        Row(name, [u.megabytes for u in tenfold], [u.megabytes for u in once]),
    )


def _parallel(source: Input, request: Request) -> Row:
    alone, together = _in_turn([(source, 1), (source, request.jobs)], request)
    name = f"{source.size} {source.counted}"
    return Row(name, [u.seconds for u in together], [u.seconds for u in alone])


def _large(source: Input, request: Request) -> Row:
    lines = sum(text.count("\n") for text in source.generate(source.size).values())
    usage = _translate(source, request.jobs, request)
    note = f"{usage.seconds:.0f} s; {usage.processor_seconds:.0f} s of processor time"
    note += f", and {usage.serial_seconds:.0f} s with at most one process at work"
    name = f"{lines:,} lines, {source.size:,} {source.counted}"
    return Row(name, [usage.megabytes], [_MOST_MEGABYTES], note)


def _in_turn(sides: list[tuple[Input, int]], request: Request) -> list[list[Usage]]:
    """Each side is an input, and the number of jobs for it."""
    usages: list[list[Usage]] = [[] for _ in sides]
    for _ in range(request.runs):
        for own, (source, jobs) in zip(usages, sides, strict=True):
            own.append(_translate(source, jobs, request))
        if sum(usage.seconds for own in usages for usage in own) > _ENOUGH_SECONDS:
            break
    return usages


def _written(source: Input, request: Request) -> Path:
    folder = request.work / f"{source.name}-{source.size}"
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in source.generate(source.size).items():
        (folder / "cuda" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "cuda" / name).write_text(text)
    return folder


def _translate(source: Input, jobs: int, request: Request) -> Usage:
    folder = _written(source, request)
    report, log = folder / "report.json", folder / "log"
    options = ["-o", str(folder / "opencl"), f"-j{jobs}", "--json", str(report)]
    usage = watch([*_CU2CL, "translate", folder / "cuda", *options], log)
    print(
        f"{folder.name} -j{jobs}: {usage.seconds:.1f} s, {usage.megabytes:.0f} MB", file=sys.stderr
    )
    if usage.status or not json.loads(report.read_bytes())["kernels"]:
        raise _WrongError(f"it was not translated: see {log}")
    return usage


def _check(source: Input, request: Request) -> None:
    """Builds and runs it. That also fills the caches that every later translation finds."""
    folder = _written(source, request) / "cuda"
    command = [*_CU2CL, "run", str(folder), f"-j{request.jobs}"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode or result.stdout != "PASS\n":
        said = (result.stdout + result.stderr).strip().rpartition("\n")[2]
        raise _WrongError(f"at size {source.size}, status {result.returncode}: {said}")
