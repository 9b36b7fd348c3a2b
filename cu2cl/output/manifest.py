"""The output's record of itself: which files cu2cl wrote, and how each kernel is called."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from cu2cl import __version__
from cu2cl.output.entries import Copy, Link, digest, escapes
from cu2cl.output.plan import BuildPlan, Goal
from cu2cl.project.sources import MANIFEST_NAME
from cu2cl.text.documents import DAMAGE, system_text
from cu2cl.translation import TranslatedUnit, Translation

MANIFEST = PurePosixPath(MANIFEST_NAME)
VERSION = 1


@dataclass(frozen=True)
class Record:
    """What an earlier translation left in a folder."""

    targets: Mapping[str, PurePosixPath]  # what each is built as, by its name in the original
    hashes: Mapping[PurePosixPath, str]  # of carried files too
    sources: Mapping[PurePosixPath, PurePosixPath]  # the original of each translated file
    carried: frozenset[PurePosixPath]
    executables: frozenset[PurePosixPath]
    users: Mapping[PurePosixPath, set[str]]  # the targets that build each host or main .cl file


def to_json(document: object) -> str:
    """JSON text, with enumerations and paths as their plain values."""

    def plain(value: object) -> object:
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, PurePath):
            return str(value)
        raise TypeError(f"{type(value).__name__} has no JSON form")

    return json.dumps(document, indent=2, default=plain) + "\n"


def render_manifest(
    translation: Translation, plan: BuildPlan, files: Mapping[PurePosixPath, bytes]
) -> bytes:
    sources = {file.path: file.source for file in translation.files}
    document = {
        "version": VERSION,
        "generator": f"cu2cl {__version__}",
        "targets": [_target(goal) for goal in plan.goals],
        "library_parts": sorted(translation.library_parts),
        "files": [
            {"path": path, "source": sources.get(path), "sha256": digest(files[path])}
            for path in sorted(files)
        ],
        "units": [_unit(unit, translation.root) for unit in translation.units],
    }
    return to_json(document).encode()


def with_carried(
    manifest: bytes,
    entries: Mapping[PurePosixPath, Copy | Link],
    sources: Mapping[PurePosixPath, PurePosixPath],
) -> bytes:
    """Adds the files that need no translation. `sources` has those that were renamed."""

    def described(entry: Copy | Link) -> dict[str, object]:
        if isinstance(entry, Link):
            return {"link": entry.target}
        return {"sha256": entry.sha256, "executable": entry.is_executable}

    carried = [
        {"path": path, "source": sources.get(path, path), **described(entries[path])}
        for path in sorted(entries)
    ]
    return to_json(json.loads(manifest) | {"carried": carried}).encode()


def read_manifest(folder: Path) -> Record | None:
    """The folder's record, or None if it has none that this version can trust."""
    try:
        return parse_manifest((folder / MANIFEST).read_bytes())
    except OSError:
        return None


def parse_manifest(text: bytes) -> Record | None:
    try:
        document = json.loads(text)
        written = {_path(file["path"]): file for file in document["files"]}
        carried = {_path(file["path"]): file for file in document.get("carried", ())}
        if document["version"] != VERSION or any(map(escapes, written | carried)):
            return None
        return Record(
            {str(each["name"]): _path(each["file"]) for each in document["targets"]},
            {path: _digest(file) for path, file in (written | carried).items()},
            {p: _path(file["source"]) for p, file in written.items() if file.get("source")},
            frozenset(carried),
            frozenset(path for path, file in carried.items() if file.get("executable")),
            _users(document),
        )
    except DAMAGE:
        return None


def _path(value: object) -> PurePosixPath:
    return PurePosixPath(system_text(value))


def _users(document: Mapping[str, Any]) -> dict[PurePosixPath, set[str]]:
    modules = {unit["host"]: unit["module"]["path"] for unit in document["units"] if unit["module"]}
    users: dict[PurePosixPath, set[str]] = {}
    for target in document["targets"]:
        for host in target["sources"]:
            for path in (host, modules.get(host, host)):
                users.setdefault(PurePosixPath(path), set()).add(str(target["name"]))
    return users


def _digest(file: Mapping[str, str]) -> str:
    return digest(Link(file["link"])) if "link" in file else str(file["sha256"])


def _target(goal: Goal) -> dict[str, object]:
    return {
        "name": goal.target.name,
        "kind": goal.kind,
        "file": goal.file,
        "sources": [source.path for source in goal.sources],
        "libraries": [library.file for library in goal.libraries],
    }


def _unit(translated: TranslatedUnit, root: Path) -> dict[str, object]:
    unit = translated.unit
    return {
        "source": unit.path.relative_to(root),
        "language": unit.language,
        "std": unit.flags.std,
        "defines": dict(unit.flags.defines),
        "openmp": unit.flags.openmp,
        "fast_math": unit.flags.fast_math,
        "host": translated.host,
        "module": asdict(translated.module) if translated.module else None,
    }
