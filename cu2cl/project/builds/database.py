"""Reads a compile_commands.json, which tells how each source is compiled but not what is linked."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any, NoReturn

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.project.builds.products import Product, compiled
from cu2cl.project.builds.stand_ins import LAUNCHERS
from cu2cl.project.command import last_value, read_command
from cu2cl.project.includes import normalise
from cu2cl.text.documents import DAMAGE, system_text
from cu2cl.text.reading import unreadable

_CMAKE_TARGET = re.compile(r"CMakeFiles/([^/]+)\.dir/")


def read_database(path: Path) -> list[tuple[str, Product]]:
    """Each object, with the name of its target where the entry shows it."""
    try:
        entries = json.loads(path.read_bytes())
    except OSError as error:
        raise unreadable(path, error.strerror) from error
    except (ValueError, RecursionError) as error:
        _refuse(
            f"this is not JSON: {getattr(error, 'msg', error)}", path, getattr(error, "lineno", 0)
        )
    if not isinstance(entries, list):
        _refuse("this is not a list of compile commands", path)
    home = normalise(path).parent
    objects = []
    moved = None
    for number, entry in enumerate(entries, 1):
        try:
            _check(entry)
            moved = moved or _move(home / entry["directory"] / entry["file"], home)
            objects += _objects(entry, home, moved)
        except KeyError as error:
            _refuse(f"entry {number} has no {error}", path)
        except (OSError, *DAMAGE) as error:
            _refuse(f"entry {number} cannot be read: {error}", path)
    return objects


def _check(entry: Any) -> None:
    """Raises what `read_database` reports."""
    words = entry["arguments"] if "arguments" in entry else [entry["command"]]
    if not isinstance(words, list):
        raise TypeError("its arguments are not a list")
    for text in (entry["directory"], entry["file"], entry.get("output") or "", *words):
        system_text(text)


def _objects(entry: Any, home: Path, moved: tuple[Path, Path] | None) -> list[tuple[str, Product]]:
    folder, file = home / entry["directory"], entry["file"]
    words = entry["arguments"] if "arguments" in entry else shlex.split(entry["command"])
    if moved and moved[0] != moved[1]:
        old, new = (f"{each}/" for each in moved)
        folder = Path(f"{folder}/".replace(old, new))
        file, *words = (f"{word}/".replace(old, new)[:-1] for word in (file, *words))
    tool, *words = words[1:] if Path(words[0]).name in LAUNCHERS else words
    tool = "nvcc" if "nvcc" in Path(tool).name else Path(tool).name
    options = read_command(words, folder, is_nvcc=tool == "nvcc")
    output = last_value(options, "-o") or entry.get("output") or ""
    in_cmake = _CMAKE_TARGET.search(output)
    is_linked = not {"-c", "-E", "-S", "-cc1"} & {name for name, _ in options}
    target = in_cmake[1] if in_cmake else Path(output).name * is_linked
    if any(name in ("-ptx", "-cubin", "-fatbin", "-E", "-M", "-MM", "-cc1") for name, _ in options):
        return []
    return [
        (target, made)
        for made in compiled(tool, options, folder).values()
        if normalise(Path(made["path"])) == normalise(folder / file)
    ]


def _move(source: Path, home: Path) -> tuple[Path, Path] | None:
    """Where the project was and is, which differ if it was moved or copied with its database."""
    source = Path(os.path.normpath(source))
    if source.is_relative_to(home) and source.exists():
        return home, home
    for old in reversed(source.parents[:-1]):
        for new in (home, home.parent):
            if (new / source.relative_to(old)).is_file():
                return old, new
    return None


def _refuse(message: str, path: Path, line: int = 0) -> NoReturn:
    raise InputError(Diagnostic(Code.UNREADABLE_BUILD, message, Location(path, line)))
