"""Brings a folder up to date with a tree, without losing anything that a person made."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.manifest import MANIFEST, digest, read_manifest
from cu2cl.output.plan import free_name
from cu2cl.output.pristine import PRISTINE, render_pristine
from cu2cl.output.tree import Tree

_ELSEWHERE = "Choose another folder with -o."


@dataclass
class _Changes:
    write: dict[PurePosixPath, bytes] = field(default_factory=dict)
    remove: list[PurePosixPath] = field(default_factory=list)
    precious: dict[PurePosixPath, str] = field(default_factory=dict)  # and why it is so


def occupied_names(folder: Path) -> set[str]:
    """What the folder holds that a built target must not replace."""
    record = read_manifest(folder)
    try:
        entries = list(folder.iterdir())
    except OSError:
        return set()
    built = {*map(str, record.targets.values())} if record else set()
    return {entry.name for entry in entries if entry.name not in built or entry.is_dir()}


def write_tree(tree: Tree, folder: Path, *, force: bool = False) -> list[Path]:
    """Writes what differs and returns the backups made. After `InputError` nothing has changed."""
    base = render_pristine(content for name, content in tree.files.items() if name != MANIFEST)
    tree = replace(tree, files={PRISTINE: base, **tree.files})
    try:
        if problems := list(_obstacles(tree, folder)):
            raise InputError(*dict.fromkeys(problems))
        changes = _compare(tree, folder)
        if changes.precious and not force:
            raise InputError(
                *(_refusal(why, folder / path, "") for path, why in changes.precious.items())
            )
        return _apply(changes, folder)
    except OSError as error:
        message = f"cannot be written: {(error.strerror or str(error)).lower()}"
        raise InputError(_refusal(message, folder)) from error


def _refusal(message: str, path: Path, advice: str = _ELSEWHERE) -> Diagnostic:
    return Diagnostic(Code.OUTPUT_REFUSED, message, Location(path), advice)


def _obstacles(tree: Tree, folder: Path) -> Iterator[Diagnostic]:
    """What not even --force may replace."""
    inputs = set(map(os.path.realpath, tree.inputs))
    for path in (folder / name for name in tree.files):
        if os.path.realpath(path) in inputs:
            yield _refusal("the output would overwrite this input", path)
        elif path.is_dir():
            yield _refusal("this folder stands where the output needs a file", path)
        nearest = next(parent for parent in path.parents if os.path.lexists(parent))
        if not nearest.is_dir():
            yield _refusal("this file stands where the output needs a folder", nearest)


def _compare(tree: Tree, folder: Path) -> _Changes:
    record = read_manifest(folder)
    hashes = dict(record.hashes) if record else {}
    inputs = set(map(os.path.realpath, tree.inputs))
    changes = _Changes()
    for name in dict.fromkeys([*hashes, *tree.files]):  # the manifest comes last
        path, wanted = folder / name, tree.files.get(name)
        present = path.read_bytes() if path.is_file() else None
        if present == wanted or os.path.realpath(path) in inputs:
            continue
        if wanted is None:
            changes.remove.append(name)
        else:
            changes.write[name] = wanted
        is_own = record and name in (MANIFEST, PRISTINE)
        if present is None or digest(present) == hashes.get(name) or is_own:
            continue
        changes.precious[name] = (
            "this file was edited after cu2cl wrote it"
            if name in hashes
            else "this file is in the way, and cu2cl did not write it"
        )
    return changes


def _apply(changes: _Changes, folder: Path) -> list[Path]:
    """Writes everything aside first, so that a full disk leaves the earlier output whole."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".cu2cl-", dir=folder) as staging:
            staged = _stage(changes.write, Path(staging))
            backups = [_back_up(folder / name) for name in changes.precious]
            for name in changes.remove:
                (folder / name).unlink()
                _remove_empty([folder / parent for parent in name.parents[:-1]])
            for name, path in staged.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                path.replace(folder / name)
    except OSError:
        _remove_empty(created)
        raise
    return backups


def _stage(files: Mapping[PurePosixPath, bytes], staging: Path) -> dict[PurePosixPath, Path]:
    staged = {name: staging / str(number) for number, name in enumerate(files)}
    for name, path in staged.items():
        path.write_bytes(files[name])
    return staged


def _back_up(path: Path) -> Path:
    taken = {entry.name for entry in path.parent.iterdir()}
    backup = path.with_name(free_name(path.name, taken, ".bak"))
    shutil.copy2(path, backup)
    return backup


def _remove_empty(folders: list[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()
