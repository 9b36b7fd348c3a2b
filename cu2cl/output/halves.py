"""What translating one unit gives: the halves of each of its files, not yet named or merged."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cu2cl.diagnostics import Diagnostic
from cu2cl.project.model import Unit
from cu2cl.text.edits import Edit
from cu2cl.text.mapped import Origin
from cu2cl.translation import FixedMacro, Kernel, Profile


class Included(NamedTuple):
    """Stands for an #include of another file's device half."""

    path: Path
    origin: Origin | None


@dataclass
class FileHalves:
    path: Path
    text: str
    host_edits: list[Edit]  # those that need the tree; rewriting by name comes after them
    includes: dict[int, Path] = field(default_factory=dict)  # by the offset of the directive
    device: tuple[str | Included, ...] | None = None


@dataclass
class UnitHalves:
    unit: Unit
    files: list[FileHalves]  # its own comes first
    diagnostics: list[Diagnostic]
    kernels: list[Kernel] = field(default_factory=list)
    profiles: list[Profile] = field(default_factory=list)
    registration: list[str] = field(default_factory=list)
    fixed_macros: tuple[FixedMacro, ...] = ()
    libraries: list[str] = field(default_factory=list)  # of the device library
    instantiated: set[str] = field(default_factory=set)  # of those that --instantiate names
