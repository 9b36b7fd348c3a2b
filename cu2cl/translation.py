"""The result of translating a project, before anything is written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path, PurePosixPath
from typing import Self

from cu2cl.diagnostics import Diagnostic, Location
from cu2cl.project.model import Unit
from cu2cl.rules.model import Rule
from cu2cl.tree.program import Record
from cu2cl.tree.types import Type

OnProgress = Callable[[int, int], object]  # told how many units are done, and of how many


class Passing(Enum):
    """How one argument reaches a kernel."""

    VALUE = "value"  # its bytes, as the parameter's own type
    POINTER = "pointer"  # an SVM pointer
    BLOB = "blob"  # its bytes, as a stand-in type that the kernel unpacks on entry


@dataclass(frozen=True)
class Argument:
    name: str
    type: str  # as CUDA spells it
    size: int
    passing: Passing


@dataclass(frozen=True)
class Kernel:
    """A kernel's calling convention.

    The OpenCL kernel takes the arguments, a pointer to each variable, the dynamic shared memory,
    the heap and the log, in that order. When packed, the first two travel together in one struct in
    global memory, each at its natural alignment.
    """

    name: str  # in the .cl file
    original: str  # the C++ expression that names it, such as `fold<2>`
    arguments: tuple[Argument, ...] = ()
    variables: tuple[str, ...] = ()
    dynamic_shared: bool = False
    log: bool = False  # it can print, or fail an assertion
    indirect: bool = False  # it uses pointers that are not among its arguments
    packed: bool = False
    doubles: bool = False
    max_threads: int | None = None  # from __launch_bounds__
    failure: str | None = None  # why it was not translated: `file:line: error[CODE]: what`
    warps: bool = False  # it has warp operations, which take local memory on most devices
    pointers_in: tuple[tuple[int, ...], ...] = ()  # by argument, where a value may hold addresses
    long_atomics: bool = False  # on 64 bits
    stored_pointer: str | None = None  # why it needs SVM: what it does with which pointer
    needs_nvidia: str | None = None  # for its inline PTX; what to say elsewhere, like `failure`
    heap: bool = False  # it allocates or frees memory
    whole_grid: bool = False  # its blocks may wait for each other
    independent_blocks: bool = False  # they never do, and it may be launched cooperatively


@dataclass(frozen=True)
class Store:
    """A place where a kernel writes through a parameter or to a variable."""

    name: str
    index: int | None  # if it is a constant
    location: Location


@dataclass(frozen=True)
class Profile:
    """What the harness needs to know of an original kernel to make sense of its memory."""

    name: str  # in the .cl file
    original: str
    location: Location
    parameters: tuple[tuple[str, Type], ...]
    variables: tuple[tuple[str, Type], ...]
    records: Mapping[str, Record]
    stores: tuple[Store, ...]
    float_sizes: tuple[int, ...]  # of the types that it computes in, widest first
    widens_floats: bool  # a computed float becomes a double, which is then no more accurate
    reinterprets: bool  # so a buffer may not hold what its type says
    hold_floats: frozenset[str]  # the parameters and variables that it reinterprets as floats
    rounds: bool  # it has floating-point arithmetic, and not only copies and comparisons
    widens_halves: int = 0  # the bits of fraction of a computed 16-bit number that becomes a float
    uses_heap: bool = False


@dataclass(frozen=True)
class FixedMacro:
    """A macro whose value the translation depends on, so that a -D cannot change it later."""

    name: str
    reason: str  # completes "NAME cannot be changed when building, because ..."
    like: str = ""  # if only its type is fixed: a number of that type


@dataclass(frozen=True)
class Module:
    """The device half of a unit: one OpenCL program."""

    path: PurePosixPath  # of its main .cl file
    symbol: str  # the C name under which the host code expects the embedded source
    kernels: tuple[Kernel, ...]
    fixed_macros: tuple[FixedMacro, ...]
    fast_math: bool = False  # only if every unit in it has that


@dataclass(frozen=True)
class TranslatedUnit:
    unit: Unit
    host: PurePosixPath
    module: Module | None
    profiles: tuple[Profile, ...] = ()


@dataclass(frozen=True)
class TranslatedFile:
    path: PurePosixPath
    source: PurePosixPath  # the original, relative to the root
    content: bytes
    original: str = ""  # the text of `source`, one character to a byte
    text: str = ""  # of this file, likewise, with its map: see text/mapped.py

    @classmethod
    def of(cls, path: PurePosixPath, source: PurePosixPath, original: str, text: str) -> Self:
        return cls(path, source, text.encode("latin-1"), original, text)


@dataclass(frozen=True)
class Translation:
    """Paths are relative to the output folder, which mirrors `root`.

    A .cl file includes other .cl files by their path from itself, and the device library as
    `cu2cl/NAME.cl`. Host files include the support library as `cu2cl.h`.
    """

    root: Path  # the deepest folder that holds every source, project header and named folder
    files: tuple[TranslatedFile, ...]
    units: tuple[TranslatedUnit, ...]
    library_parts: frozenset[str]  # the `library` of every rule that was applied
    diagnostics: tuple[Diagnostic, ...]
    rules: tuple[Rule, ...] = ()  # the rows of the table that it was made with
    instances: Mapping[str, bytes] = field(default_factory=dict)  # made for `cu2cl/`, by name
