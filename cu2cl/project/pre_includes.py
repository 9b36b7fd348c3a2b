"""Turns -include into source text, so that no later stage has to know of it."""

import itertools
import os
from dataclasses import replace
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.project.model import Unit


def with_wrapper(unit: Unit, generated: dict[Path, bytes]) -> Unit:
    """The unit of a new source, added to `generated`, which includes the headers and then it."""
    if not unit.flags.pre_includes:
        return unit
    folder = unit.path.parent
    names = [
        os.path.relpath(name, folder) if Path(name).is_absolute() else name
        for name in (*unit.flags.pre_includes, str(unit.path))
    ]
    for name in names:
        if '"' in name or "\n" in name:
            raise InputError(Diagnostic(Code.USAGE, f"no #include can name {name!r}"))
    lines = ["/* A source, with the headers that its build includes before it. */\n"]
    text = os.fsencode("".join(lines + [f'#include "{name}"\n' for name in names]))
    numbers = itertools.chain([""], itertools.count(2))
    paths = (unit.path.with_stem(f"{unit.path.stem}.unit{number}") for number in numbers)
    path = next(p for p in paths if not os.path.lexists(p) and generated.get(p, text) == text)
    generated[path] = text
    return Unit(path, unit.language, replace(unit.flags, pre_includes=()))
