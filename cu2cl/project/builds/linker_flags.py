"""Chooses which of a link command's libraries and options the output's linker gets."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cu2cl.project.command import Option
from cu2cl.project.options import is_needed_library

_LIBRARY_FILE = re.compile(r"lib(.+?)\.(a|so[\d.]*)")
_STANDARD_FOLDER = re.compile(r"(/usr(/local)?)?/lib(64)?(/gcc/.*|/[^/]+-linux-gnu)?")
_WITH_VALUE = re.compile(
    r"--?(wrap|defsym|u|undefined|rpath(-link)?|R|soname|h|z|Map|version-script|dependency-file)"
)
_KEPT = re.compile(
    r"--?(wrap|defsym|u|undefined|allow-multiple-definition|export-dynamic|E|Bsymbolic[\w-]*"
    r"|no-as-needed|allow-shlib-undefined|unresolved-symbols)"
)
_HARMLESS = re.compile(
    r"--?(rpath(-link)?|R|soname|h|z|Map|dependency-file|(start|end)-group|(no-)?whole-archive|s|O\d"
    r"|(push|pop)-state|as-needed|gc-sections|no-undefined|(dis|en)able-new-dtags|build-id|[()]"
    r"|hash-style|sort-common|B(static|dynamic)|(no-)?relax|fatal-warnings|strip-\w+|warn-[\w-]+)"
)


def linker_options(options: Sequence[Option]) -> tuple[list[str], list[str]]:
    """The flags that are kept, and the options that are neither kept nor known to be harmless."""
    kept = [f"-Wl,-u,{value}" for name, value in options if name == "-u"]
    kept += (name for name, _ in options if name in ("-fopenmp", "-rdynamic"))
    unknown = ["-T" for name, _ in options if name == "-T"]
    words = (value or "" for name, value in options if name == "-Xlinker")
    for word in words:
        name, equals, _ = word.partition("=")
        value = [next(words, "")] if not equals and _WITH_VALUE.fullmatch(name) else []
        if _KEPT.fullmatch(name):
            kept.append(",".join(["-Wl", word, *value]))
        elif not _HARMLESS.fullmatch(name):
            unknown.append(f"-Wl,{name}")
    return list(dict.fromkeys(kept)), unknown


def library_flags(name: str, searched: Sequence[Path]) -> Iterator[str]:
    """For -lNAME, where the build does not make that library."""
    if is_needed_library(name):
        files = [name[1:]] if name.startswith(":") else [f"lib{name}.so", f"lib{name}.a"]
        paths = (folder / file for folder in searched for file in files)
        path = next(filter(os.path.lexists, paths), None)
        if path and not _STANDARD_FOLDER.fullmatch(str(path.parent)):
            yield f"-L{path.parent}"
            yield from _run_path(path)
        yield f"-l{name}"


def file_flags(path: Path) -> Iterator[str]:
    """For a library or object that is named by its path."""
    library = _LIBRARY_FILE.fullmatch(path.name)
    is_standard = _STANDARD_FOLDER.fullmatch(str(path.parent))
    if library and (is_standard or not is_needed_library(library[1])):
        yield from library_flags(library[1], ())
    else:
        yield str(path)
        yield from _run_path(path)


def _run_path(library: Path) -> list[str]:
    return [f"-Wl,-rpath,{library.parent}"] * (".so" in library.suffixes)
