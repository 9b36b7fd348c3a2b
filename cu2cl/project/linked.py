"""What symbolic links add to a folder's sources, and what they only repeat."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path


def linked_folders(top: Path, marks: Collection[str]) -> list[Path]:
    """The folders outside `top` that its links lead to, less those with one of the `marks`."""
    folders = [top]
    for folder in folders:
        for target in _targets(folder, marks):
            is_known = any(target.is_relative_to(f) or f.is_relative_to(target) for f in folders)
            if not is_known and not any(os.path.lexists(target / mark) for mark in marks):
                folders.append(target)
    return folders[1:]


def without_aliases(paths: Sequence[Path]) -> list[Path]:
    """Each file under one name: its own, if that is among them."""
    names = {os.path.realpath(p): p for p in sorted(paths, key=os.path.islink)[::-1]}
    return [path for path in paths if names[os.path.realpath(path)] == path]


def _targets(top: Path, marks: Collection[str]) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        is_skipped = Path(parent) != top and any(mark in names for mark in marks)
        folders[:] = [name for name in sorted(folders) if not is_skipped and name[0] != "."]
        links = filter(os.path.islink, (Path(parent, name) for name in folders))
        yield from (link.resolve() for link in links)
