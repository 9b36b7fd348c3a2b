"""Finds the place in the CUDA source from which a place in a .cl file came."""

import os
from functools import cache
from pathlib import PurePosixPath

from cu2cl.diagnostics import Location
from cu2cl.harness.sanitize.log import Place
from cu2cl.output.tree import Tree
from cu2cl.review.hand_edits import with_hand_edits
from cu2cl.text.mapped import Mapped, Origin, stretches_of
from cu2cl.text.source import locate
from cu2cl.translation import Translation


class SourcePlaces:
    """`tree` is what was built, which may have been edited since it was translated."""

    def __init__(self, translation: Translation, tree: Tree) -> None:
        self._files = {file.path: file for file in translation.files}
        self._originals = {translation.root / f.source: f.original for f in translation.files}
        self._tree = tree
        self._profiles = {p.name: p for unit in translation.units for p in unit.profiles}
        self._text = cache(self._read)
        self.original = cache(self._original)

    def kernel(self, name: str) -> tuple[str, Location | None]:
        """Its name in CUDA, and its place."""
        profile = self._profiles.get(name)
        return (profile.original, profile.location) if profile else (name, None)

    def _original(self, place: Place) -> Location | None:
        """None for the device library, and for a line that was written by hand."""
        text = self._text(PurePosixPath(os.path.normpath(place.file)))
        lines = text.split("\n")
        if not 0 < place.line <= len(lines):
            return None
        start = sum(len(line) + 1 for line in lines[: place.line - 1])
        origin = _nearest(text, start, start + len(lines[place.line - 1]), start + place.column - 1)
        if origin is None or origin.path not in self._originals:
            return None
        return locate(origin.path, self._originals[origin.path], origin.start)

    def _read(self, path: PurePosixPath) -> Mapped:
        if path not in self._files or path not in self._tree.files:
            return Mapped("", [])
        text = self._files[path].text
        return with_hand_edits(Mapped(text, stretches_of(text)), self._tree.files[path])


def _nearest(text: Mapped, start: int, end: int, wanted: int) -> Origin | None:
    """The origin of the character that is nearest to `wanted`, among those of one line."""
    found: list[tuple[int, Origin]] = []
    first = 0
    for length, origin, rule, _ in text.stretches:
        low, high = max(first, start), min(first + length, end)
        if origin and text[low:high].strip():
            at = min(max(wanted, low), high - 1)
            moved = origin.start + (at - first if rule is None else 0)
            found.append((abs(at - wanted), origin._replace(start=moved)))
        first += length
    return min(found)[1] if found else None
