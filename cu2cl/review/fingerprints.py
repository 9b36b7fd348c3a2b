"""Tells whether a run of `verify` was of the output as it is now.

A run lists the SHA-256 of all that it went by: each original, each source's flags, and each file
that it built. The output must have all of them, and no edit that the run did not see.
"""

import os
from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

from cu2cl.output.entries import digest
from cu2cl.output.library import LIBRARY_FOLDER
from cu2cl.output.manifest import read_manifest
from cu2cl.output.tree import Tree
from cu2cl.project.builds.find import MAKEFILES
from cu2cl.translation import Translation


def input_fingerprints(translation: Translation) -> set[str]:
    found = {digest(file.original.encode("latin-1")) for file in translation.files}
    for unit in (each.unit for each in translation.units):
        flags = unit.flags
        words = [unit.path.name, flags.std, sorted(flags.defines), flags.fast_math, flags.openmp]
        words += ["unfused"] * (not flags.fuses)
        found.add(digest(os.fsencode(ascii(words))))
    return found


def run_fingerprints(translation: Translation, tree: Tree) -> tuple[str, ...]:
    """A fresh translation's own Makefile does not count, as `verify` links it differently."""
    translated = {file.path for file in translation.files}
    built = (
        digest(tree.files.get(path, b""))
        for path in tree.fresh_files or tree.files
        if path in translated
        or LIBRARY_FOLDER in path.parents
        or (tree.fresh_files and str(path) in MAKEFILES)
    )
    return tuple(sorted({*built, *input_fingerprints(translation)}))


class State(NamedTuple):
    """An output folder, as it is now."""

    digests: dict[Path, str]  # of the files that go into its build
    edited: list[Path]  # those of them that are not as cu2cl wrote them
    inputs: Set[str]

    def is_covered_by(self, run: Set[str]) -> bool:
        has_all = run <= {*self.digests.values(), *self.inputs}
        return bool(run) and has_all and all(self.digests.get(p) in run for p in self.edited)


def output_state(folder: Path, translated: Set[Path], inputs: Set[str]) -> State:
    record = read_manifest(folder)
    written = {Path(path): each for path, each in record.hashes.items()} if record else {}
    own = (p for p in written if str(p) in MAKEFILES or p.is_relative_to(LIBRARY_FOLDER))
    paths = sorted({*translated, *own})
    contents = {path: present(folder / path) for path in paths}
    digests = {path: digest(each) for path, each in contents.items() if each is not None}
    return State(
        digests, [p for p in paths if p in written and digests.get(p) != written[p]], inputs
    )


def present(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None
