"""What translating one unit gives: the halves of each of its files, not yet named or merged."""

from dataclasses import dataclass, field
from pathlib import Path

from cu2cl.diagnostics import Diagnostic, Location
from cu2cl.project.model import Unit
from cu2cl.text.edits import Edit
from cu2cl.translation import FixedMacro, Kernel, Profile
from cu2cl.tree.linkage import Interface

INCLUDE = "\0"  # stands for the directive, until files have their names
INSTANCES = "instances"  # the part of the device library that is made for one program
CLOSING = ".end"  # ends the name of the part that is included after the program's code


@dataclass(frozen=True)
class Traits:
    """What a file has that bears on how the other host files are rewritten."""

    own_templates: set[str]  # of the names `texture` and `surface`
    macros: list[tuple[str, str, bool]]  # as `macro_heads` gives them
    headers: list[str]  # that it includes
    header_words: list[str]  # the tokens of their names


@dataclass
class HostFile:
    path: Path
    text: str
    edits: list[Edit]  # those that need the tree; rewriting by name comes after them
    traits: Traits
    includes: dict[int, Path] = field(default_factory=dict)  # by the offset of the directive


@dataclass(frozen=True)
class Block:
    """Whole lines of a .cl file: a declaration, a directive or comments."""

    lead: str  # the blank lines above it
    text: str
    position: int  # in the original, of what it stands for or in front of; -1 for comments
    names: tuple[str, ...] = ()  # that it declares, but for macros
    included: int | None = None  # the file that its INCLUDE stands for
    is_heavy: bool = False  # so only a unit that needs it should compile it
    is_instance: bool = False  # of a template
    is_inactive: bool = False  # it only keeps the original, under `#if 0`
    finding: Diagnostic | None = None  # why it is inactive


@dataclass(frozen=True)
class DeviceFile:
    path: Path  # of the original
    text: str  # likewise
    blocks: tuple[Block, ...]


@dataclass
class DeviceCode:
    """One OpenCL program: that of a unit, or of several that are linked."""

    files: dict[int, DeviceFile]  # 0 is the main one
    libraries: list[str]  # the parts of the device library that it includes
    library_names: dict[str, str]  # the part that defines each name that it uses of them
    given: dict[str, str]  # the macros that come from outside its files
    kernels: list[Kernel]
    profiles: list[Profile]
    fixed_macros: tuple[FixedMacro, ...]
    used_templates: set[Location]
    is_linked: bool  # its main file then has no original
    instances: str = ""  # the text of its part INSTANCES, if it has one
    closing: str = ""  # the instances that need the program's code, and so follow it
    is_precise: bool = False  # one of its units was built without fast maths


@dataclass
class Registration:
    """What a unit's host half tells the support library."""

    module: Unit | None = None  # whose device code its block describes
    statements: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)  # for a linked unit, apart from the rest
    links: dict[Unit, str] = field(default_factory=dict)  # whose variables it uses, with a prefix


@dataclass
class UnitHalves:
    unit: Unit
    files: list[HostFile]  # its own comes first
    diagnostics: list[Diagnostic]
    interface: Interface
    instantiated: set[str]  # of those that --instantiate names
    device: DeviceCode | None = None  # of linked units, only one has it
    registration: Registration = field(default_factory=Registration)
