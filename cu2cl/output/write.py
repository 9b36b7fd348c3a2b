"""Brings a folder up to date with a tree, without losing anything that a person made."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.carried import Carried, find_carried
from cu2cl.output.carried_places import placed
from cu2cl.output.changes import Changes, find_changes
from cu2cl.output.entries import Entry, blocker
from cu2cl.output.library import SOURCE_MAP
from cu2cl.output.manifest import MANIFEST, read_manifest, with_carried
from cu2cl.output.pristine import PRISTINE, mergeable, render_pristine
from cu2cl.output.switch import ChangedMeanwhileError, held, switch
from cu2cl.output.tree import Tree, assemble
from cu2cl.project.includes import normalise
from cu2cl.project.model import Project
from cu2cl.project.views import at_real_paths
from cu2cl.translation import Translation

_ELSEWHERE = "Choose another folder with -o."
_EDITED = "Pass --merge to keep the edits, or --force to replace the file and keep a backup."
_FOREIGN = "Move it away, choose another folder with -o, or pass --force, which keeps a backup."


@dataclass(frozen=True)
class Written:
    backups: tuple[Path, ...] = ()
    merged: tuple[Path, ...] = ()  # the files that keep hand edits
    diagnostics: tuple[Diagnostic, ...] = ()
    carried: tuple[Path, ...] = ()


def occupied_names(folder: Path) -> set[str]:
    """What the folder holds that a built target must not replace."""
    record = read_manifest(folder)
    try:
        entries = list(folder.iterdir())
    except OSError:
        return set()
    built = {*map(str, record.targets.values())} if record else set()
    return {entry.name for entry in entries if entry.name not in built or entry.is_dir()}


def write_project(
    project: Project,
    translation: Translation,
    source_map: bytes,
    folder: Path,
    *,
    force: bool,
    merge: bool,
) -> tuple[Tree, Written]:
    """Writes a translation, with its builds and all that it carries along."""
    found = find_carried(at_real_paths(project.folders, project.view), translation, folder)
    tree = assemble(project, translation, occupied_names(folder) | found.names)
    tree = replace(tree, source_map=source_map)
    carried = placed(found, tree, translation, folder)
    written = write_tree(tree, folder, carried, force=force, merge=merge)
    return tree, replace(
        written,
        carried=tuple(folder / name for name in carried.entries),
        diagnostics=(*carried.diagnostics, *written.diagnostics),
    )


def write_tree(
    tree: Tree,
    folder: Path,
    carried: Carried | None = None,
    *,
    force: bool = False,
    merge: bool = False,
) -> Written:
    """Writes what differs, in one step. After `InputError` nothing has changed."""
    try:
        if not (nearest := next(p for p in (folder, *folder.parents) if p.exists())).is_dir():
            raise InputError(_refusal("this file stands where the output needs a folder", nearest))
        with held(folder):
            return _write(tree, folder, carried or Carried(), force=force, merge=merge)
    except ChangedMeanwhileError as error:
        message = "this file changed while cu2cl was writing"
        raise InputError(_refusal(message, error.path, "Translate again.")) from error
    except OSError as error:
        message = f"cannot be written: {error.strerror.lower() if error.strerror else error}"
        raise InputError(_refusal(message, folder)) from error


def _write(tree: Tree, folder: Path, carried: Carried, *, force: bool, merge: bool) -> Written:
    texts = {name: content for name, content in tree.files.items() if name != MANIFEST}
    texts |= mergeable(carried.entries)
    # The manifest comes first, as it marks even an unfinished output as one.
    wanted: dict[PurePosixPath, Entry] = {MANIFEST: b"", **tree.files, **carried.entries}
    wanted[MANIFEST] = with_carried(tree.files[MANIFEST], carried.entries, carried.sources)
    wanted[PRISTINE] = render_pristine(texts.values())
    wanted |= {SOURCE_MAP: tree.source_map} if tree.source_map else {}
    changes = find_changes(folder, wanted, read_manifest(folder))
    if problems := list(_obstacles(changes, tree, carried)):
        raise InputError(*dict.fromkeys(problems))
    written = Written()
    if force:
        for name in [*changes.edited, *changes.foreign]:
            changes.back_up(name)
    elif problems := list(_precious(changes, merge=merge)):
        raise InputError(*problems)
    elif merge:
        from cu2cl.output.merge import Merge

        merging = Merge(changes, texts, tree.sources)
        merging.run()
        written = Written(merged=tuple(merging.merged), diagnostics=tuple(merging.diagnostics))
    if changes.made:
        switch(folder, changes.made)
    return replace(written, backups=tuple(changes.backups))


def _refusal(message: str, path: Path, advice: str = _ELSEWHERE) -> Diagnostic:
    return Diagnostic(Code.OUTPUT_REFUSED, message, Location(path), advice)


def _precious(changes: Changes, *, merge: bool) -> Iterator[Diagnostic]:
    for name in () if merge else changes.edited:
        yield _refusal("this file was edited after cu2cl wrote it", changes.folder / name, _EDITED)
    for name in changes.foreign:
        message = "this file is in the way, and cu2cl did not write it"
        yield _refusal(message, changes.folder / name, _FOREIGN)


def _obstacles(changes: Changes, tree: Tree, carried: Carried) -> Iterator[Diagnostic]:
    """What not even --force may replace. An input that an earlier output had is left alone."""
    folder = changes.folder
    inputs = {*map(normalise, tree.inputs), *map(Path, map(os.path.realpath, tree.inputs))}
    within = [top for top in carried.folders if folder in top.parents]
    removed = {name for name, change in changes.made.items() if change.entry is None}
    for name in [name for name in removed if folder / name in inputs]:
        del changes.made[name]
        changes.edited.pop(name, None)
    for name in tree.files:
        if normalise(folder / name) in inputs:
            yield _refusal("the output would overwrite this input", folder / name)
    for name in (name for name in changes.made if name not in removed):
        path, above = folder / name, blocker(folder, name)
        if any(map(path.is_relative_to, within)):
            yield _refusal("the output would write this file into the input", path)
        elif above and above not in removed:
            kind = "link" if (folder / above).is_symlink() else "file"
            yield _refusal(f"this {kind} stands where the output needs a folder", folder / above)
        elif above or path.is_symlink() or path.is_file() or not path.exists():
            continue
        elif not _empties(name, folder, removed - changes.edited.keys()):
            kind = "folder" if path.is_dir() else "special file"
            yield _refusal(f"this {kind} stands where the output needs a file", path)


def _empties(name: PurePosixPath, folder: Path, removed: set[PurePosixPath]) -> bool:
    """Whether it is a folder that goes when these files do."""
    inner = list((folder / name).iterdir()) if (folder / name).is_dir() else []
    return bool(inner) and all(
        name / path.name in removed
        or (not path.is_symlink() and _empties(name / path.name, folder, removed))
        for path in inner
    )
