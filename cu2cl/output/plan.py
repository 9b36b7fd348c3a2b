"""What building an output takes, in the terms that the Makefile and CMakeLists.txt share."""

import itertools
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from cu2cl.output.library import EMBED_SOURCE, LIBRARY_FOLDER
from cu2cl.packages import Package, packages_for
from cu2cl.project.model import Flags, Kind, Language, Project, Target, Unit
from cu2cl.translation import TranslatedUnit, Translation

OBJECT_FOLDER = LIBRARY_FOLDER / "obj"
EMBED_TOOL = OBJECT_FOLDER / "embed"
SUPPORT_FILES = {Kind.STATIC: "libcu2cl.a", Kind.SHARED: "libcu2cl.so"}
# nvcc does not optimise host code unless asked, so CUDA programs often pun types unharmed.
OPTIMISATION = ("-O2", "-fno-strict-aliasing")


@dataclass(frozen=True)
class Settings:
    """The flags of a source, as the output sees them."""

    include_dirs: tuple[PurePosixPath, ...]
    system_include_dirs: tuple[Path, ...]
    defines: tuple[str, ...]  # NAME=VALUE
    std: str  # the year: "17"
    openmp: bool
    host_options: tuple[str, ...]


@dataclass(frozen=True)
class Embedding:
    """A .cl file that is compiled into a target as text."""

    path: PurePosixPath
    label: str  # like a source's
    symbol: str
    fast_math: bool
    fixed_file: PurePosixPath | None

    @property
    def options(self) -> list[str]:
        fixed = ["--fixed", str(self.fixed_file)] if self.fixed_file else []
        return ["--fast-math"] * self.fast_math + fixed


@dataclass(frozen=True)
class Source:
    path: PurePosixPath
    label: str  # names its object: the path, made unique and free of special characters
    is_c: bool
    settings: Settings
    embedding: Embedding | None

    @property
    def needs_language_flag(self) -> bool:
        """Whether a compiler would take it for something else by its name."""
        return self.path.suffix not in ((".c",) if self.is_c else (".cpp", ".cc", ".cxx"))


@dataclass(frozen=True)
class Goal:
    """A target, as the output builds it."""

    file: PurePosixPath
    target: Target
    sources: tuple[Source, ...]
    libraries: tuple["Goal", ...]  # less their own

    @property
    def kind(self) -> Kind:
        return self.target.kind

    @property
    def link_line(self) -> list["Goal | str"]:
        """Its libraries and link flags, in the order of the original's link."""
        libraries = {library.target.name: library for library in self.libraries}
        return [libraries.get(word, word) for word in self.target.link_words]

    @property
    def links_openmp(self) -> bool:
        flags = (unit.flags for unit in self.target.linked_units)
        return "-fopenmp" not in self.target.link_flags and any(each.openmp for each in flags)


@dataclass(frozen=True)
class BuildPlan:
    goals: tuple[Goal, ...]
    by_unit: Mapping[Unit, Source]
    kernel_files: tuple[PurePosixPath, ...]  # every .cl file, the device library's included
    library_sources: tuple[PurePosixPath, ...]
    packages: tuple[Package, ...]

    @property
    def sources(self) -> list[Source]:
        return list(self.by_unit.values())

    @property
    def programs(self) -> list[PurePosixPath]:
        return [goal.file for goal in self.goals if goal.kind is Kind.PROGRAM]

    @property
    def support_kind(self) -> Kind | None:
        """What the support library is built as, if not just as objects that programs link."""
        if any(goal.kind is Kind.SHARED for goal in self.goals):
            return Kind.SHARED  # a process must have one copy of its state
        return None if self.programs else Kind.STATIC

    @property
    def has_c(self) -> bool:
        return any(source.is_c for source in self.sources)

    @property
    def library_objects(self) -> list[PurePosixPath]:
        return [OBJECT_FOLDER / "library" / f"{path.stem}.o" for path in self.library_sources]


def plan_build(
    project: Project,
    translation: Translation,
    library: Collection[PurePosixPath],
    files: Mapping[str, PurePosixPath],
) -> BuildPlan:
    """`files` holds what each target's file is to be called."""
    labels = _Labels()
    sources = {unit.unit: _source(unit, translation.root, labels) for unit in translation.units}
    goals: dict[str, Goal] = {}
    for target in project.targets:
        goals[target.name] = Goal(
            files[target.name],
            target,
            tuple(sources[unit] for unit in target.units),
            tuple(replace(goals[each.name], libraries=()) for each in target.libraries),
        )
    paths = [*sorted(file.path for file in translation.files), *library]
    return BuildPlan(
        goals=tuple(goals.values()),
        by_unit=sources,
        kernel_files=tuple(path for path in paths if path.suffix == ".cl"),
        library_sources=tuple(p for p in library if p.suffix == ".cpp" and p != EMBED_SOURCE),
        packages=packages_for(translation.library_parts),
    )


def by_settings(sources: Iterable[Source]) -> dict[Settings, list[Source]]:
    groups: dict[Settings, list[Source]] = {}
    for source in sources:
        groups.setdefault(source.settings, []).append(source)
    return groups


def free_name(name: str, taken: Collection[str], suffix: str) -> str:
    """The first that is not taken of `name`, name + suffix, name + suffix + "2" and so on."""
    numbered = (f"{name}{suffix}{number}" for number in itertools.count(2))
    return next(n for n in itertools.chain([name, name + suffix], numbered) if n not in taken)


class _Labels:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, path: PurePosixPath) -> str:
        safe = PurePosixPath(re.sub(r"[^\w./+-]|^-", "_", str(path), flags=re.ASCII))
        numbered = (safe.with_stem(f"{safe.stem}.{number}") for number in itertools.count(2))
        label = next(str(n) for n in itertools.chain([safe], numbered) if str(n) not in self._taken)
        self._taken.add(label)
        return label


def _source(unit: TranslatedUnit, root: Path, labels: _Labels) -> Source:
    embedding = None
    if module := unit.module:
        label = labels.claim(module.path)
        fixed = None
        if module.fixed_macros:
            flat = label.removesuffix(".cl").replace("/", "_")
            fixed = PurePosixPath(labels.claim(LIBRARY_FOLDER / f"{flat}.fixed"))
        embedding = Embedding(module.path, label, module.symbol, module.fast_math, fixed)
    is_c = unit.unit.language is Language.C
    label = labels.claim(unit.host)
    return Source(unit.host, label, is_c, _settings(unit.unit.flags, root), embedding)


def _settings(flags: Flags, root: Path) -> Settings:
    inside = [folder for folder in flags.include_dirs if folder.is_relative_to(root)]
    return Settings(
        include_dirs=tuple(PurePosixPath(folder.relative_to(root)) for folder in inside),
        system_include_dirs=flags.system_include_dirs,
        defines=tuple(f"{name}={value}" for name, value in flags.defines),
        std=flags.std.rpartition("+")[2],
        openmp=flags.openmp,
        host_options=flags.host_options,
    )
