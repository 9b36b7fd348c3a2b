"""Leads from a view, or a build's mirror, back to the real files. Stand-ins load this too."""

from pathlib import Path


def origin(path: Path, root: Path) -> Path:
    """What a path stands for, if it lies in a copy of the file system that starts at `root`."""
    return "/" / path.relative_to(root) if path.is_relative_to(root) else path
