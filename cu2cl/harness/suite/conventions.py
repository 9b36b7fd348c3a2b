"""Gives a program the arguments with which its `run` target or script starts it."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cu2cl.harness.suite.folders import RUN_SCRIPTS
from cu2cl.harness.suite.makefile import read_text, recipe
from cu2cl.harness.suite.model import Program, Settings
from cu2cl.harness.suite.shell import Invocation, invocations
from cu2cl.project.builds.find import MAKEFILES

_Candidate = tuple[Path, Invocation]  # with the file that holds it


def with_usual_arguments(program: Program, top: Path) -> Program:
    """`top` is the suite's folder. No file above it is consulted."""
    chosen = _choose(program, list(_candidates(program.folder)))
    if not chosen and program.folder != top and program.folder.is_relative_to(top):
        above = _candidates(program.folder.parent)
        inward = [each for each in above if each[1].executable.is_relative_to(program.folder)]
        chosen = _choose(program, inward)
    if not chosen:
        return replace(program, arguments_from="none: no run target or script starts it")
    file, found = chosen
    place = f"{os.path.relpath(file, top)}:{found.line}"
    if not found.is_known:
        return replace(program, arguments_from=f"none: {place} computes them as it runs")
    usual = Settings(args=found.arguments, stdin=found.stdin, cwd=found.cwd)
    return replace(program, settings=usual.under(program.settings), arguments_from=place)


def _candidates(folder: Path) -> Iterator[_Candidate]:
    makefiles = [folder / name for name in MAKEFILES if os.access(folder / name, os.F_OK)]
    for file, number, line in recipe(makefiles[0], "run") if makefiles else ():
        yield from ((file, found) for found in invocations(line, folder, number))
    for script in (folder / name for name in RUN_SCRIPTS):
        text = read_text(script)
        if not re.match(r"#!.*(python|perl|ruby)", text):
            yield from ((script, found) for found in invocations(text, folder))


def _choose(program: Program, candidates: list[_Candidate]) -> _Candidate | None:
    """The first, unless the folder has other programs: then the first most like this one's name."""

    def likeness(candidate: _Candidate) -> tuple[bool, int]:
        name = candidate[1].executable.stem
        return name == program.main, len(_parts(name) & _parts(program.main))

    if not program.other_mains:
        return next(iter(candidates), None)
    possible = [each for each in candidates if each[1].executable.stem not in program.other_mains]
    return max(possible, key=likeness, default=None)


def _parts(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", name.lower()))
