"""What to translate: programs and libraries, their sources, and the flags of each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from cu2cl.diagnostics import Diagnostic


class Language(Enum):
    C = "c"
    CXX = "c++"
    CUDA = "cuda"


class Kind(Enum):
    PROGRAM = "program"
    STATIC = "static library"
    SHARED = "shared library"


@dataclass(frozen=True)
class Flags:
    """The compiler options that decide what a source means."""

    include_dirs: tuple[Path, ...] = ()  # absolute; headers found here belong to the project
    system_include_dirs: tuple[Path, ...] = ()  # absolute; headers found here are left alone
    defines: tuple[tuple[str, str], ...] = ()  # name and value; a bare -DNAME has the value "1"
    std: str = "c++17"  # the dialect of C++ and CUDA sources
    openmp: bool = False
    fast_math: bool = False
    fuses: bool = True  # whether kernels may round a * b + c only once
    host_options: tuple[str, ...] = ()  # for the host's compiler, as GCC spells them
    pre_includes: tuple[str, ...] = ()  # from -include; `discover` puts them into a source
    instances: tuple[str, ...] = ()  # of kernel templates, wanted though no source names them


@dataclass(frozen=True)
class Unit:
    """A source that is compiled on its own. With other flags it is another unit."""

    path: Path  # absolute
    language: Language
    flags: Flags


@dataclass(frozen=True)
class Target:
    """A program or a library."""

    name: str  # of its file, from the top of the output: `app`, `bin/app`, `libmesh.a`
    units: tuple[Unit, ...]
    link_flags: tuple[str, ...] = ()
    kind: Kind = Kind.PROGRAM
    libraries: tuple["Target", ...] = ()  # all of the project's that it needs, less their own
    link_order: tuple[str, ...] = ()  # of their names and the flags, if it is not just that one

    @property
    def link_words(self) -> tuple[str, ...]:
        """What follows its objects when it is linked: flags, and the names of libraries."""
        return self.link_order or (*(each.name for each in self.libraries), *self.link_flags)

    @property
    def plain_name(self) -> str:
        """`mesh` for `lib/libmesh.a`."""
        name = Path(self.name).name
        return name if self.kind is Kind.PROGRAM else name.partition(".")[0].removeprefix("lib")

    @property
    def linked_units(self) -> tuple[Unit, ...]:
        """Its own and its libraries': those in which its device code may find a definition."""
        return _units([self, *self.libraries])


@dataclass(frozen=True)
class Project:
    targets: tuple[Target, ...]  # a library comes before all that need it
    folders: tuple[Path, ...] = ()  # those that the user named, which the output mirrors whole
    diagnostics: tuple[Diagnostic, ...] = ()  # from reading its build
    view: Path | None = None  # if the build generates files: where all paths start, in the cache

    @property
    def units(self) -> tuple[Unit, ...]:
        return _units(self.targets)

    @property
    def programs(self) -> list[Target]:
        return [target for target in self.targets if target.kind is Kind.PROGRAM]

    @property
    def name(self) -> str:
        """The file name of its first program."""
        return Path(self.programs[0].name).name

    @property
    def link_flags(self) -> tuple[str, ...]:
        return tuple(flag for target in reversed(self.targets) for flag in target.link_flags)

    def with_units(self, change: Callable[[Unit], Unit]) -> "Project":
        def changed(target: Target) -> Target:
            libraries = tuple(map(changed, target.libraries))
            return replace(target, units=tuple(map(change, target.units)), libraries=libraries)

        return replace(self, targets=tuple(map(changed, self.targets)))


def _units(targets: Iterable[Target]) -> tuple[Unit, ...]:
    return tuple(dict.fromkeys(unit for target in targets for unit in target.units))
