"""Chooses the shipped files that an output needs in its `cu2cl` folder."""

import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from cu2cl.native import NATIVE
from cu2cl.packages import packages_for
from cu2cl.translation import Translation

LIBRARY_FOLDER = PurePosixPath("cu2cl")
SOURCE_MAP = LIBRARY_FOLDER / "source-map"  # see review/stored.py
EMBED_SOURCE = LIBRARY_FOLDER / "embed.cpp"

_DEVICE_INCLUDE = re.compile(rb'^\s*#\s*include\s*"(?:cu2cl/)?([\w.-]+)"', re.MULTILINE)


def library_files(translation: Translation) -> dict[PurePosixPath, bytes]:
    """The support library and the device library, by their paths in the output."""
    parts = translation.library_parts
    files = [*(path for path in support_files() if _is_wanted(path, parts)), *_device_files(parts)]
    texts = {path.name: path.read_bytes() for path in sorted(files)} | dict(translation.instances)
    return {LIBRARY_FOLDER / name: text for name, text in texts.items()}


def support_files() -> list[Path]:
    """The whole support library, with every optional part."""
    paths = [*sorted((NATIVE / "support").iterdir()), NATIVE / "probe" / "cu2cl_probe.h"]
    return [path for path in paths if path.is_file() and not path.name.startswith(".")]


def _is_wanted(path: Path, parts: Collection[str]) -> bool:
    """A part is part_NAME.* and part_NAME_*.*. Those that use a package need the loans too."""
    name = path.stem.removeprefix("part_")
    wanted = {*parts, "loans"} if packages_for(parts) else parts
    return name == path.stem or name in wanted or name.partition("_")[0] in wanted


def _device_files(parts: Collection[str]) -> set[Path]:
    found: set[Path] = set()
    pending = [f"{part}.cl" for part in ("core", *parts)]
    while pending:
        path = NATIVE / "device" / pending.pop()
        if path not in found and path.is_file():
            found.add(path)
            pending += (name.decode() for name in _DEVICE_INCLUDE.findall(path.read_bytes()))
    return found
