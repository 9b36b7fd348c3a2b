"""What building an output takes, in the terms that the Makefile and CMakeLists.txt share."""

import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cu2cl.output.library import EMBED_SOURCE, LIBRARY_FOLDER
from cu2cl.project.model import Flags, Language, Project
from cu2cl.translation import TranslatedUnit, Translation

OBJECT_FOLDER = LIBRARY_FOLDER / "obj"
EMBED_TOOL = OBJECT_FOLDER / "embed"
# nvcc does not optimise host code unless asked, so CUDA programs often pun types unharmed.
OPTIMISATION = ("-O2", "-fno-strict-aliasing")
OLD_C = (
    "-fcommon",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
)


@dataclass(frozen=True)
class Embedding:
    """A .cl file that is compiled into the program as text."""

    path: PurePosixPath
    symbol: str
    fast_math: bool
    fixed_file: PurePosixPath | None


@dataclass(frozen=True)
class Source:
    path: PurePosixPath
    label: str  # unique, and safe in any build file: names what is built from this source
    is_c: bool
    embedding: Embedding | None

    @property
    def needs_language_flag(self) -> bool:
        """Whether it is C++ under a name that a compiler would take for something else."""
        return not self.is_c and self.path.suffix not in (".cpp", ".cc", ".cxx")


@dataclass(frozen=True)
class Settings:
    """The flags of some sources, as the output sees them."""

    include_dirs: tuple[PurePosixPath, ...]
    system_include_dirs: tuple[Path, ...]
    defines: tuple[str, ...]  # NAME=VALUE
    std: str  # the year: "17"
    openmp: bool


@dataclass(frozen=True)
class BuildPlan:
    program: str
    groups: dict[Settings, list[Source]]
    kernel_files: tuple[PurePosixPath, ...]  # every .cl file, the device library's included
    library_sources: tuple[PurePosixPath, ...]
    link_flags: tuple[str, ...]

    @property
    def sources(self) -> list[Source]:
        return [source for sources in self.groups.values() for source in sources]

    @property
    def has_c(self) -> bool:
        return any(source.is_c for source in self.sources)

    @property
    def openmp(self) -> bool:
        return any(settings.openmp for settings in self.groups)

    @property
    def library_objects(self) -> list[PurePosixPath]:
        return [OBJECT_FOLDER / "library" / f"{path.stem}.o" for path in self.library_sources]


def plan_build(
    project: Project, translation: Translation, library: Collection[PurePosixPath], program: str
) -> BuildPlan:
    groups: dict[Settings, list[Source]] = {}
    labels: set[str] = set()
    for unit in translation.units:
        label = free_name(re.sub(r"[^\w.]", "_", str(unit.host), flags=re.ASCII), labels, "_")
        labels.add(label)
        source = Source(unit.host, label, unit.unit.language is Language.C, _embedding(unit, label))
        groups.setdefault(_settings(unit.unit.flags, translation.root), []).append(source)
    paths = [*sorted(file.path for file in translation.files), *library]
    return BuildPlan(
        program=program,
        groups=groups,
        kernel_files=tuple(path for path in paths if path.suffix == ".cl"),
        library_sources=tuple(p for p in library if p.suffix == ".cpp" and p != EMBED_SOURCE),
        link_flags=project.link_flags,
    )


def free_name(name: str, taken: Collection[str], suffix: str) -> str:
    """The first that is not taken of `name`, name + suffix, name + suffix + "2" and so on."""
    numbered = (f"{name}{suffix}{number}" for number in itertools.count(2))
    return next(n for n in itertools.chain([name, name + suffix], numbered) if n not in taken)


def _embedding(unit: TranslatedUnit, label: str) -> Embedding | None:
    if unit.module is None:
        return None
    fixed_file = LIBRARY_FOLDER / f"{label}.fixed" if unit.module.fixed_macros else None
    return Embedding(unit.module.path, unit.module.symbol, unit.unit.flags.fast_math, fixed_file)


def _settings(flags: Flags, root: Path) -> Settings:
    inside = [folder for folder in flags.include_dirs if folder.is_relative_to(root)]
    return Settings(
        include_dirs=tuple(PurePosixPath(folder.relative_to(root)) for folder in inside),
        system_include_dirs=flags.system_include_dirs,
        defines=tuple(f"{name}={value}" for name, value in flags.defines),
        std=flags.std.rpartition("+")[2],
        openmp=flags.openmp,
    )
