"""Builds a translation with the probe in it. An existing output is built in a copy."""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.harness import probe
from cu2cl.harness.running.one_file import in_one_file
from cu2cl.output.cache import BuildError, built_program
from cu2cl.output.manifest import read_manifest
from cu2cl.output.plan import OBJECT_FOLDER, SUPPORT_FILES
from cu2cl.output.switch import WORK
from cu2cl.output.tree import Tree
from cu2cl.text.reading import unreadable

_MAKEFILE = re.compile(r"(GNUm|[Mm])akefile.*|.*\.mk")
_CODE = re.compile(rf"{_MAKEFILE.pattern}|.*\.([ch](c|h|pp|xx)?|cl|inl|inc)")
_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(?:include|define).*", re.MULTILINE)
_LINKER_FAILED = re.compile(r"ld returned|linker command failed|objcopy")
_LARGEST_NAMED = 64 << 20  # a larger file is data that a macro names


class UnobservableError(Exception):
    """The translation builds as it is, but not with the probe. Holds the linker's words."""


def build_translated(tree: Tree, jobs: int, folder: Path) -> Path:
    """Copies the program into `folder`. Raises `BuildError` or `UnobservableError`."""
    try:
        with built_program(in_one_file(tree), jobs, probe.link_flags()) as program:
            return Path(shutil.copy(program, folder / "translated"))
    except BuildError as error:
        if not _LINKER_FAILED.search(error.log):
            raise
        with built_program(tree, jobs):
            raise UnobservableError(error.log) from error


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
    present = {name: output / name for name in _walk(output) if name not in built}
    files = _needed(present, {*fresh.files, *record.hashes.keys() - record.carried})
    return replace(
        fresh,
        files=files,
        plan=replace(fresh.plan, goals=tuple(goals)),
        fresh_files=fresh.files,
    )


def _walk(output: Path) -> Iterator[PurePosixPath]:
    for parent, folders, names in os.walk(output):
        here = PurePosixPath(Path(parent).relative_to(output))
        folders[:] = sorted(name for name in folders if not _is_generated(output, here / name))
        yield from (here / name for name in sorted(names) if Path(parent, name).is_file())


def _needed(
    present: Mapping[PurePosixPath, Path], written: Collection[PurePosixPath]
) -> dict[PurePosixPath, bytes]:
    """What the build may read: code, and what a makefile or a directive names. Not the data."""
    files: dict[PurePosixPath, bytes] = {}
    found = [name for name in present if name in written or _CODE.fullmatch(name.name)]
    while found:
        files |= {name: _read(present[name]) for name in found}
        lines = (
            [files[name]] if _MAKEFILE.fullmatch(name.name) else _DIRECTIVE.findall(files[name])
            for name in found
        )
        naming = os.fsdecode(b"\n".join(line for each in lines for line in each))
        stems = {f"lib{name}" for name in re.findall(r"-l(\S+)", naming)}
        names = set(re.findall(r"[^\s\"'<>/=]+", naming)) | set(re.findall(r'([^"/]+)"', naming))
        found = [
            name
            for name, path in present.items()
            if name not in files and (name.name in names or name.stem in stems)
            if path.stat().st_size <= _LARGEST_NAMED
        ]
    return files


def _is_generated(output: Path, folder: PurePosixPath) -> bool:
    is_build = (output / folder / "CMakeCache.txt").exists() or folder.name == "CMakeFiles"
    return folder in (OBJECT_FOLDER, WORK) or folder.name == ".git" or is_build


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error.strerror) from error
