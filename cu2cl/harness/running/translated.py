"""Builds a translation with the probe in it. An existing output is built in a copy."""

import os
import shutil
from dataclasses import replace
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.harness import probe
from cu2cl.harness.running.one_file import in_one_file
from cu2cl.output.cache import built_program
from cu2cl.output.manifest import read_manifest
from cu2cl.output.plan import OBJECT_FOLDER, SUPPORT_FILES
from cu2cl.output.tree import Tree


def build_translated(tree: Tree, jobs: int, folder: Path) -> Path:
    """Copies the program into `folder`. Raises `BuildError`."""
    with built_program(in_one_file(tree), jobs, probe.link_flags()) as program:
        return Path(shutil.copy(program, folder / "translated"))


def as_edited(fresh: Tree, output: Path) -> Tree:
    """The tree with the files that an output has now."""
    record = read_manifest(output)
    if record is None:
        message, advice = "this is not an output of cu2cl", "Name the folder that holds cu2cl.json."
        raise InputError(Diagnostic(Code.USAGE, message, Location(output), advice))
    if missing := [g.target.name for g in fresh.plan.goals if g.target.name not in record.targets]:
        message = f"this output has no target {missing[0]}"
        raise InputError(Diagnostic(Code.USAGE, message, Location(output), "Translate again."))
    goals = (replace(goal, file=record.targets[goal.target.name]) for goal in fresh.plan.goals)
    built = {*record.targets.values(), *map(PurePosixPath, SUPPORT_FILES.values())}
    files = {}
    for parent, folders, names in os.walk(output):
        here = PurePosixPath(Path(parent).relative_to(output))
        folders[:] = [name for name in folders if not _is_generated(output, here / name)]
        for path in sorted(here / name for name in names):
            if path not in built and (output / path).is_file():
                files[path] = _read(output / path)
    return replace(
        fresh,
        files=files,
        plan=replace(fresh.plan, goals=tuple(goals)),
        fresh_files=fresh.files,
    )


def _is_generated(output: Path, folder: PurePosixPath) -> bool:
    is_build = (output / folder / "CMakeCache.txt").exists() or folder.name == "CMakeFiles"
    return folder == OBJECT_FOLDER or folder.name == ".git" or is_build


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        message = f"cannot read the file: {error.strerror}"
        raise InputError(Diagnostic(Code.UNREADABLE_INPUT, message, Location(path))) from error
