"""Writes cu2cl-tool's files among the user's own, and never over anything that a person made."""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.entries import digest
from cu2cl.output.manifest import to_json
from cu2cl.output.switch import Change, ChangedMeanwhileError, held, stamp, switch

RECORD = ".cu2cl-tool.json"
_VERSION = 1
_MOVE_IT = "Move it away or delete it, and run cu2cl-tool again."


def write_files(files: Mapping[Path, bytes], folder: Path, inputs: Collection[Path]) -> list[Path]:
    """Returns the edited files that were kept, since their translation has not changed."""
    try:
        with held(folder):
            stamps = {path: _stamp(path) for path in (folder / RECORD, *files)}
            hashes = _recorded(folder)
            kept, changed = _compare(files, folder, hashes, set(map(os.path.realpath, inputs)))
            hashes |= {os.path.relpath(path, folder): digest(files[path]) for path in files}
            record = to_json({"version": _VERSION, "files": dict(sorted(hashes.items()))}).encode()
            contents = {folder / RECORD: record} | {path: files[path] for path in changed}
            _switch({path: Change(each, stamps[path]) for path, each in contents.items()}, folder)
    except ChangedMeanwhileError as error:
        raise InputError(_refusal("this file changed meanwhile", error.path)) from error
    except OSError as error:
        message = f"cannot be written: {(error.strerror or str(error)).lower()}"
        advice = "Translations go beside their originals; `cu2cl translate` writes them elsewhere."
        raise InputError(_refusal(message, Path(error.filename or folder), advice)) from error
    return kept


def _stamp(path: Path) -> str:
    return stamp(path.parent, PurePosixPath(path.name))


def _recorded(folder: Path) -> dict[str, str]:
    try:
        document = json.loads((folder / RECORD).read_bytes())
        return dict(document["files"]) if document["version"] == _VERSION else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _compare(
    files: Mapping[Path, bytes], folder: Path, hashes: Mapping[str, str], inputs: set[str]
) -> tuple[list[Path], list[Path]]:
    """The edited files that can stay, and the files to write."""
    kept, changed, problems = [], [], []
    for path, wanted in files.items():
        recorded = hashes.get(os.path.relpath(path, folder))
        present = digest(path.read_bytes()) if path.is_file() else None
        if os.path.realpath(path) in inputs:
            problems.append(_refusal("the output would overwrite this input", path, "Rename it."))
        elif present == digest(wanted):
            continue
        elif not os.path.lexists(path) or (present and present == recorded):
            changed.append(path)
        elif present and recorded == digest(wanted):
            kept.append(path)
        elif present and recorded:
            problems.append(_refusal("this file was edited, and its translation has changed", path))
        else:
            problems.append(_refusal("this is in the way, and cu2cl-tool did not write it", path))
    if problems:
        raise InputError(*problems)
    return kept, changed


def _switch(changes: Mapping[Path, Change], folder: Path) -> None:
    """All under the working folder change at once, and last. What lies above may not be ours."""
    groups: dict[Path, dict[PurePosixPath, Change]] = {}
    for path, change in changes.items():
        parent = Path(os.path.realpath(path.parent))
        top = folder if parent.is_relative_to(folder) else parent
        groups.setdefault(top, {})[PurePosixPath(parent.relative_to(top), path.name)] = change
    for top in groups.keys() - {folder}:
        with held(top):
            switch(top, groups[top])
    switch(folder, groups[folder])


def _refusal(message: str, path: Path, advice: str = _MOVE_IT) -> Diagnostic:
    return Diagnostic(Code.OUTPUT_REFUSED, message, Location(path), advice)
