"""Chooses the shipped files that an output needs in its `cu2cl` folder."""

import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from cu2cl.native import NATIVE
from cu2cl.translation import Translation

LIBRARY_FOLDER = PurePosixPath("cu2cl")
SOURCE_MAP = LIBRARY_FOLDER / "source-map"  # see review/stored.py
EMBED_SOURCE = LIBRARY_FOLDER / "embed.cpp"

_INCLUDE = re.compile(rb'^\s*#\s*include\s*"(?:cu2cl/)?([\w.-]+)"', re.MULTILINE)


def library_files(translation: Translation) -> dict[PurePosixPath, bytes]:
    """The support library and the device library, by their paths in the output."""
    parts = translation.library_parts
    wanted = {*parts, "loans"} if "part_loans.h" in included_by(parts) else parts
    files = [*(path for path in support_files() if _is_wanted(path, wanted)), *_device_files(parts)]
    texts = {path.name: path.read_bytes() for path in sorted(files)} | dict(translation.instances)
    return {LIBRARY_FOLDER / name: text for name, text in texts.items()}


def support_files() -> list[Path]:
    """The whole support library, with every optional part."""
    paths = [*sorted((NATIVE / "support").iterdir()), NATIVE / "probe" / "cu2cl_probe.h"]
    return [path for path in paths if path.is_file() and not path.name.startswith(".")]


def included_by(parts: Collection[str]) -> set[str]:
    """The headers that these optional parts of the support library name."""
    paths = (path for path in (NATIVE / "support").glob("part_*") if _is_wanted(path, parts))
    return {name.decode() for path in paths for name in _INCLUDE.findall(path.read_bytes())}


def _is_wanted(path: Path, parts: Collection[str]) -> bool:
    """A part is part_NAME.* and part_NAME_*.*."""
    name = path.stem.removeprefix("part_")
    return name == path.stem or name in parts or name.partition("_")[0] in parts


def _device_files(parts: Collection[str]) -> set[Path]:
    found: set[Path] = set()
    pending = [f"{part}.cl" for part in ("core", *parts)]
    while pending:
        path = NATIVE / "device" / pending.pop()
        if path not in found and path.is_file():
            found.add(path)
            pending += (name.decode() for name in _INCLUDE.findall(path.read_bytes()))
    return found
