"""The output as it was before anyone edited it, which a merge needs for its base.

It is a zip archive. Each member is named by its SHA-256, which the manifest gives for each path.
"""

import contextlib
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from cu2cl.output.entries import Copy, Link, digest
from cu2cl.output.library import LIBRARY_FOLDER
from cu2cl.output.manifest import read_manifest
from cu2cl.text.reading import narrowed

PRISTINE = LIBRARY_FOLDER / "merge-base"
_VERSION = b"cu2cl merge base, version 1"
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_LARGEST_CARRIED = 1 << 20
_ALL_CARRIED = 8 << 20


def mergeable(carried: Mapping[PurePosixPath, Copy | Link]) -> dict[PurePosixPath, bytes]:
    """The carried texts that there is room for. Many files of one kind are data, and come last."""
    small = {n: e for n, e in carried.items() if isinstance(e, Copy) and e.size <= _LARGEST_CARRIED}
    kinds = Counter(name.suffix for name in small)
    texts, room = {}, _ALL_CARRIED
    for name in sorted(small, key=lambda name: (kinds[name.suffix], small[name].size, name)):
        if small[name].size <= room and narrowed(content := small[name].origin.read_bytes()):
            texts[name] = content
            room -= len(content)
    return texts


def render_pristine(contents: Iterable[bytes]) -> bytes:
    packed, seen = io.BytesIO(), set()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = _VERSION
        for content in contents:
            if (name := digest(content)) not in seen:
                seen.add(name)
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def read_pristine(folder: Path) -> dict[PurePosixPath, bytes]:
    """The files of an output as cu2cl wrote them. Those of which it has no copy are left out."""
    record = read_manifest(folder)
    found = {}
    with contextlib.suppress(*_DAMAGE), zipfile.ZipFile(folder / PRISTINE) as archive:
        names = set(archive.namelist()) if archive.comment == _VERSION else set()
        for path, name in record.hashes.items() if record else ():
            if name in names and digest(content := archive.read(name)) == name:
                found[path] = content
    return found
