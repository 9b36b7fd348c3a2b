"""What the stand-ins for linkers and archivers do."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cu2cl.project.builds.mirror import Mirror
from cu2cl.project.builds.products import Product, product, read_product, write_product
from cu2cl.project.command import Option


def linked(
    options: Sequence[Option], objects: Mapping[str, Product], mirror: Mirror
) -> Iterator[Product]:
    """What goes into a link, in order. `objects` are those that the same command compiles."""
    searched = [Path(value) for name, value in options if name == "-L" and value]
    is_whole = [False]
    for name, value in options:
        word = value if name == "-Xlinker" else name
        if word in ("--whole-archive", "--no-whole-archive"):
            is_whole[-1] = word == "--whole-archive"
        elif word in ("--push-state", "--pop-state"):
            is_whole = [*is_whole, is_whole[-1]] if "push" in word else is_whole[:-1] or [False]
        elif value and name in ("", "-l"):
            found = (
                _library(value, searched) if name else objects.get(value) or _file(value, mirror)
            )
            is_opened = found["kind"] == "bundle" or (is_whole[-1] and found["kind"] == "archive")
            yield from found["parts"] if is_opened else [_shallow(found)]


def archive(words: Sequence[str], mirror: Mirror) -> None:
    action, name, *files = (word for word in words if not word.startswith("--"))
    if "r" not in action and "q" not in action:
        return
    path = Path(name).absolute()
    earlier = read_product(path) or product("archive", path)
    replaced = {Path(file).name for file in files if "r" in action}
    pairs = zip(earlier["members"], earlier["parts"], strict=True)
    members = [(member, part) for member, part in pairs if member not in replaced]
    members += [
        (Path(file).name, part) for file in files for part in linked([("", file)], {}, mirror)
    ]
    made = product("archive", path, (part for _, part in members))
    made["members"] = [member for member, _ in members]
    write_product(path, made)


def _library(name: str, searched: Sequence[Path]) -> Product:
    files = [name[1:]] if name.startswith(":") else [f"lib{name}.so", f"lib{name}.a"]
    made = (read_product(folder / file) for folder in searched for file in files)
    return next(filter(None, made), None) or product("installed", Path(name))


def _file(name: str, mirror: Mirror) -> Product:
    path = Path(name).absolute()
    if found := read_product(path):
        return found
    if not os.path.lexists(mirror.origin(Path(os.path.realpath(path)))):
        path.stat()
    return product("foreign", path)


def _shallow(made: Product) -> Product:
    """Leaves its own shared libraries to their ids, lest a chain double at each step."""
    for part in made["parts"]:
        if part["kind"] == "shared":
            part["parts"] = []
    return made
