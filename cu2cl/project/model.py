"""What to translate: the sources of one program, each with its flags."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path


class Language(Enum):
    C = "c"
    CXX = "c++"
    CUDA = "cuda"


@dataclass(frozen=True)
class Flags:
    """The compiler options that decide what a source means."""

    include_dirs: tuple[Path, ...] = ()  # absolute; headers found here belong to the project
    system_include_dirs: tuple[Path, ...] = ()  # absolute; headers found here are left alone
    defines: tuple[tuple[str, str], ...] = ()  # name and value; a bare -DNAME has the value "1"
    std: str = "c++17"  # the dialect of C++ and CUDA sources
    openmp: bool = False
    fast_math: bool = False
    instances: tuple[str, ...] = ()  # of kernel templates, wanted though no source names them


@dataclass(frozen=True)
class Unit:
    """A source that is compiled on its own."""

    path: Path  # absolute
    language: Language
    flags: Flags


@dataclass(frozen=True)
class Project:
    """One program."""

    name: str
    units: tuple[Unit, ...]
    link_flags: tuple[str, ...] = ()
