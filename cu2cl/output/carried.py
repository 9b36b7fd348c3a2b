"""Finds the files of the named folders that need no translation."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output.entries import Copy, Link
from cu2cl.output.left_out import is_left_out_folder, is_left_out_name, is_product
from cu2cl.project.sources import LANGUAGES
from cu2cl.project.survey import survey
from cu2cl.translation import Translation

_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inl")


@dataclass
class Carried:
    """Paths are those in the output, which are those under the root unless `sources` has them."""

    folders: list[Path] = field(default_factory=list)
    entries: dict[PurePosixPath, Copy | Link] = field(default_factory=dict)
    sources: dict[PurePosixPath, PurePosixPath] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def names(self) -> set[str]:
        """Of its files and their folders."""
        return {str(path) for name in self.entries for path in (name, *name.parents[:-1])}

    def leave(self, path: Path, why: str) -> None:
        advice = "Copy it into the output yourself if the program needs it."
        message = f"not carried into the output: {why}"
        self.diagnostics.append(Diagnostic(Code.NOT_AS_IT_WAS, message, Location(path), advice))


def find_carried(folders: Iterable[Path], translation: Translation, output: Path) -> Carried:
    """Its links are still as they were in the input."""
    root, carried = translation.root, Carried(sorted(folders))
    seen = {root / file.source for file in translation.files}
    translated = {folder for path in seen for folder in path.parents}
    for folder in carried.folders if output != root else ():
        for path in _walk(folder, output, carried):
            if path not in seen:
                seen.add(path)
                _add(path, PurePosixPath(path.relative_to(root)), carried)
                if path.is_symlink() and (target := Path(os.path.realpath(path))) in translated:
                    _mirror_too(target, carried)
    return carried


def untranslated_files(folders: Iterable[Path], translation: Translation) -> list[Diagnostic]:
    """What `find_carried` would note of CUDA files, found without reading the data."""
    translated = {translation.root / file.source for file in translation.files}
    paths = {path for folder in folders for path in _walk(folder, None, Carried())} - translated
    files = (path for path in sorted(paths) if path.is_file() and not path.is_symlink())
    return [_untranslated(path) for path in files if _is_cuda(path)]


def _untranslated(path: Path) -> Diagnostic:
    message = "nothing compiles or includes this file, so it is carried untranslated"
    return Diagnostic(Code.NOT_TRANSLATED, message, Location(path))


def _mirror_too(folder: Path, carried: Carried) -> None:
    """A linked folder with sources in it is part of the project."""
    if not any(f.is_relative_to(folder) or folder.is_relative_to(f) for f in carried.folders):
        carried.folders.append(folder)


def _walk(top: Path, output: Path | None, carried: Carried) -> Iterator[Path]:
    """Files and links, in order of name. No link is followed."""

    def fail(error: OSError) -> None:
        carried.leave(Path(error.filename), str(error.strerror).lower())

    for parent, folders, names in os.walk(top, onerror=fail):
        inner = [Path(parent, name) for name in sorted(folders)]
        inner = [path for path in inner if path != output and not is_left_out_folder(path)]
        folders[:] = [path.name for path in inner]
        paths = [*(Path(parent, name) for name in names), *filter(os.path.islink, inner)]
        yield from (path for path in sorted(paths) if not is_left_out_name(path.name))


def _add(path: Path, name: PurePosixPath, carried: Carried) -> None:
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            carried.entries[name] = Link.of(path)
        elif not stat.S_ISREG(mode):
            carried.leave(path, "it is not a regular file")
        elif not is_product(path):
            carried.entries[name] = Copy.of(path)
            if _is_cuda(path):
                carried.diagnostics.append(_untranslated(path))
    except OSError as error:
        carried.leave(path, str(error.strerror).lower())


def _is_cuda(path: Path) -> bool:
    if path.suffix in (".cu", ".cuh"):
        return True
    with contextlib.suppress(InputError):
        return path.suffix in (*LANGUAGES, *_HEADER_SUFFIXES) and survey(path).has_kernel_syntax
    return False
