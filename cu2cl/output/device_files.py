"""Writes the .cl files. Units share a header's file when they need the same from it."""

from collections.abc import Hashable, Sequence
from pathlib import Path, PurePosixPath

from cu2cl.output.halves import FileHalves, Included, UnitHalves
from cu2cl.output.layout import Layout, path_from
from cu2cl.rules.model import Pass
from cu2cl.text.mapped import concatenated, excerpt, respaced, separated, written
from cu2cl.text.source import Source, as_source
from cu2cl.translation import TranslatedFile


def device_files(
    units: Sequence[UnitHalves], layout: Layout
) -> tuple[list[TranslatedFile], list[PurePosixPath | None]]:
    """All .cl files, and the main one of each unit."""
    names: dict[Hashable, PurePosixPath] = {}
    named: set[Path] = set()
    by_unit = [{f.path: f for f in unit.files if f.device is not None} for unit in units]
    identities = [{path: _identity(path, files, ()) for path in files} for files in by_unit]
    for index, unit in enumerate(units):  # a unit's own file has the first claim to its name
        if unit.unit.path in identities[index]:
            identities[index][unit.unit.path] = index
            names[index] = layout.claim(unit.unit.path, ".cl")
            named.add(unit.unit.path)
    made: dict[PurePosixPath, TranslatedFile] = {}
    for unit, files, identity in zip(units, by_unit, identities, strict=True):
        for path in files:
            if identity[path] not in names:
                variant = f".{unit.unit.path.stem}" if path in named else ""
                names[identity[path]] = layout.claim(path, ".cl", variant)
                named.add(path)
        own_names = {path: names[identity[path]] for path in files}
        for path, file in files.items():
            text = _text(file, own_names, unit.libraries if path == unit.unit.path else [])
            made[own_names[path]] = TranslatedFile.of(
                own_names[path], layout.relative(path), file.text, text
            )
    return list(made.values()), [names.get(index) for index in range(len(units))]


def _identity(path: Path, files: dict[Path, FileHalves], within: tuple[Path, ...]) -> Hashable:
    """Equal for two units' versions of a file if the text and all that it includes are."""
    if path in within:
        return path
    parts = files[path].device or ()
    inner = (
        _identity(p.path, files, (*within, path)) if isinstance(p, Included) else p for p in parts
    )
    return path, hash(tuple(inner))


def _text(file: FileHalves, names: dict[Path, PurePosixPath], libraries: Sequence[str]) -> str:
    source = Source(file.path, file.text)
    body = concatenated(
        *(
            written(
                f'#include "{as_source(path_from(names[file.path], names[part.path]))}"',
                Pass.INCLUDE,
                part.origin,
            )
            if isinstance(part, Included)
            else part
            for part in file.device or ()
        )
    )
    end = len(source.text[: source.opening_comments_end()].rstrip())
    opening = excerpt(source.mapped, source.first_offset, end)
    blocks = [
        opening if opening.strip() not in body else "",
        separated("\n", map(_library, libraries)),
    ]
    text = separated("\n\n", [*filter(None, blocks), body])
    text = concatenated(excerpt(text, 0, len(text.rstrip("\r\n"))), "\n")
    if source.newline != "\n":  # what the translator added ends in a bare line feed
        text = respaced(text, "(?<!\r)\n", source.newline)
    return text


def _library(name: str) -> str:
    rule = Pass.ALIASING if name == "aliasing" else Pass.PRELUDE
    return written(f'#include "cu2cl/{name}.cl"', rule)
