"""What a build makes, described by how it was made.

A stand-in tool writes this description in place of the object, library or program. So it survives
whatever the build does next: moving, copying, archiving and linking.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, TypedDict

from cu2cl.project.command import Option

# A bundle is objects that `ld -r` joined. The build does not make what is foreign, which is a file,
# or installed, which is the name after -l.
Made = Literal["object", "bundle", "archive", "shared", "program", "foreign", "installed"]

_SUFFIXES = {
    ".cu": "cuda",
    ".c": "c",
    **dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP"), "c++"),
    **dict.fromkeys((".s", ".S", ".asm", ".f", ".f90", ".F", ".F90", ".ptx"), "other"),
}
_X_LANGUAGES = {"cu": "cuda", "cuda": "cuda", "c": "c", "c++": "c++"}
_MARK = b"#!/bin/sh\n# cu2cl product "
_ABOUT_FILES = ("", "-o", "-x", "-MF", "-MT", "-MQ")


class Product(TypedDict):
    id: str  # the same in every copy
    kind: Made
    path: str  # absolute: an object's source, or else where it was first written
    language: str  # of an object's source
    tool: str
    files: dict[str, str]  # that an object was compiled from; see `note_files`
    members: list[str]  # the name of each part of an archive
    folder: str  # in which the command ran
    options: list[Option]
    parts: list["Product"]  # what went into it, in order


def product(
    kind: Made,
    path: Path,
    parts: Iterable[Product] = (),
    options: Iterable[Option] = (),
    folder: Path = Path("/"),
) -> Product:
    parts = list(parts)
    return Product(
        id=os.urandom(8).hex(),
        kind=kind,
        path=str(path),
        language="",
        tool="",
        files={},
        members=[""] * len(parts),
        folder=str(folder),
        options=list(options),
        parts=parts,
    )


def compiled(tool: str, options: list[Option], folder: Path) -> dict[str, Product]:
    """The objects that a compiler's command makes, by its word for each source."""
    objects = {}
    chosen = None
    # nvcc applies -x to every file, wherever it stands.
    for name, value in sorted(options, key=lambda option: not option[0] and tool == "nvcc"):
        if name == "-x":
            chosen = None if value == "none" else _X_LANGUAGES.get(value or "", "header")
        elif not name and value and (language := _language(tool, value, chosen)):
            flags = [option for option in options if option[0] not in _ABOUT_FILES]
            objects[value] = product("object", folder / value, (), flags, folder)
            objects[value].update({"language": language, "tool": tool})
    return objects


def _language(tool: str, file: str, chosen: str | None) -> str | None:
    if chosen == "header" or re.search(r"\.(o|a|so[\d.]*)$", file):
        return None
    language = chosen or _SUFFIXES.get(Path(file).suffix)
    return "c++" if language == "c" and not chosen and "++" in tool else language


def objects_of(made: Product) -> Iterator[Product]:
    if made["kind"] == "object":
        yield made
    for part in made["parts"]:
        yield from objects_of(part)


def write_product(path: Path, made: Product) -> None:
    """The file is also a script, so that a build can run a program that it has just made."""
    if path.exists() and not path.is_file():  # such as /dev/null
        return
    path.unlink(missing_ok=True)
    script = 'exec "$CU2CL_TOOLKIT/bin/run-product" "$0" "$@"\n'
    path.write_bytes(_MARK + f"{json.dumps(made)}\n{script}".encode())
    path.chmod(0o755)


def read_product(path: Path) -> Product | None:
    try:
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
            return None
        with path.open("rb") as file:
            return json.loads(file.readline()) if file.read(len(_MARK)) == _MARK else None
    except (OSError, ValueError):
        return None
