"""Notes which files a compile command would read, as they are at that moment.

A build may rewrite or remove a generated file afterwards, so its content is put aside.
"""

import filecmp
import os
import re
from collections.abc import Iterator
from pathlib import Path

from cu2cl.project.builds.mirror import Mirror
from cu2cl.project.builds.products import Product

_INCLUDE = re.compile(rb'(?:#[ \t]*include\w*|__has_include\s*\()\s*["<]([^"<>\n]+)[">]')
_COMPUTED = re.compile(rb"#[ \t]*include[ \t]+\w")
_DEFINED_NAME = re.compile(rb'#[ \t]*define[ \t]+\w+[ \t]+["<]?([\w./+-]+\.\w+)')
_INSTALLED = ("/usr/", "/opt/", "/nix/")

_Place = tuple[Path, Path]  # where the build sees it, and what that stands for


def note_files(made: Product, mirror: Mirror) -> None:
    """Fills `files`: each real path, with the name of what is put aside if that differs."""
    texts: list[bytes] = []
    for seen, real, text in _read(made, mirror):
        texts.append(text)
        made["files"][str(real)] = "" if _is_same(seen, real) else _put_aside(seen, mirror)
    if made["tool"] == "nvcc" and made["language"] != "cuda" and b"__NVCC__" in b"".join(texts):
        made["options"][:0] = [("-D", "__NVCC__"), ("-D", "CU2CL_NVCC")]  # as translated, too


def _read(made: Product, mirror: Mirror) -> Iterator[tuple[Path, Path, bytes]]:
    def place(folder: Path) -> _Place:
        return folder, mirror.origin(Path(os.path.realpath(folder)))

    here, source = Path(made["folder"]), Path(made["path"])
    given = [(name, value) for name, value in made["options"] if value]
    named = (str(here / value) for name, value in given if name in ("-iquote", "-I", "-isystem"))
    skipped = (*_INSTALLED, str(mirror.toolkit))
    searched = [place(Path(e)) for e in named if _is_own(e, mirror) or not e.startswith(skipped)]
    pending = [(place(source.parent), source.name)]
    pending += [(place(here), value) for name, value in given if name == "-include"]
    by_macro = [(place(source.parent), v.partition("=")[2].strip('"<>')) for _, v in given]
    has_computed = False
    done = set()
    while pending:
        beside, name = pending.pop()
        found = next((p for p in (beside, *searched) if os.path.isfile(p[0] / name)), None)  # noqa: PTH113
        if found is None:
            continue
        seen, wanted = found[0] / name, mirror.origin(found[1] / name)
        real = Path(os.path.realpath(wanted.parent), wanted.name)
        if real in done:
            continue
        done.add(real)
        text = seen.read_bytes().replace(b"\0", b"")  # it may be UTF-16
        yield seen, real, text
        folder = (seen.parent, real.parent)
        pending += ((folder, os.fsdecode(each)) for each in _INCLUDE.findall(text))
        by_macro += ((folder, os.fsdecode(each)) for each in _DEFINED_NAME.findall(text))
        if has_computed := has_computed or bool(_COMPUTED.search(text)):
            pending, by_macro = pending + by_macro, []


def _is_own(folder: str, mirror: Mirror) -> bool:
    return Path(folder).is_relative_to(mirror.root)


def _is_same(seen: Path, real: Path) -> bool:
    return real.is_file() and filecmp.cmp(seen, real, shallow=False)


def _put_aside(path: Path, mirror: Mirror) -> str:
    import hashlib

    content = os.fsencode(mirror.outside(os.fsdecode(path.read_bytes())))
    name = hashlib.sha256(content).hexdigest()
    partial = mirror.aside / f"{name}.{os.getpid()}"
    partial.write_bytes(content)
    partial.replace(mirror.aside / name)
    return name
