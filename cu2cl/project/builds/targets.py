"""Turns what a build makes into targets and units."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.project.builds.products import Product, product
from cu2cl.project.command import Option
from cu2cl.project.includes import normalise
from cu2cl.project.model import Kind, Language, Target, Unit
from cu2cl.project.options import CompilerOptions, changes_meaning, is_needed_library
from cu2cl.project.survey import survey

_KINDS = {"program": Kind.PROGRAM, "archive": Kind.STATIC, "shared": Kind.SHARED}
_PATH_OPTIONS = ("-I", "-isystem", "-L", "-include")
_LIBRARY_FILE = re.compile(r"lib(.+?)\.(a|so[\d.]*)")
_STANDARD_LIBRARIES = re.compile(r"(/usr(/local)?)?/lib(64)?(/gcc/.*|/[^/]+-linux-gnu)?")
_CUDART_NEEDS = ("rt", "dl")


@dataclass
class TargetReader:
    """`origin` tells what a path or a text of the build's stands for, outside any mirror."""

    folder: Path
    build_file: Path
    user: CompilerOptions
    origin: Callable[[str], str] = str
    names: Mapping[str, str] = field(default_factory=dict)  # of products, by `identity`
    warnings: list[Diagnostic] = field(default_factory=list)
    _targets: dict[str, Target] = field(default_factory=dict)

    def read(self, products: Iterable[Product]) -> tuple[Target, ...]:
        for made in products:
            self._target(made)
        return tuple(self._targets.values())

    def _target(self, made: Product) -> Target | None:
        key = identity(made)
        if key in self._targets:
            return self._targets[key]
        parts = made["parts"]
        units = [self._unit(part) for part in parts if part["kind"] == "object"]
        direct = [self._target(part) for part in parts if part["kind"] in _KINDS]
        libraries = [each for lib in direct if lib for each in (lib, *lib.libraries)]
        if any(value in ("--start-group", "-(") for _, value in made["options"]):
            libraries += libraries[:-1]
        if not units and libraries and made["kind"] != "archive":
            units = [unit for library in direct if library for unit in library.units]
            libraries = [each for each in libraries if each not in direct]
        if not units:
            return None
        name = re.sub(r"\.so[\d.]+$", ".so", self.names.get(key, Path(made["path"]).name))
        self._targets[key] = Target(
            self._free_name(name),
            tuple(dict.fromkeys(units)),
            () if made["kind"] == "archive" else tuple(self._link_flags(made)),
            _KINDS[made["kind"]],
            tuple(libraries),
        )
        return self._targets[key]

    def _free_name(self, name: str) -> str:
        taken = {target.name for target in self._targets.values()}
        path = PurePosixPath(name)
        others = (path.with_stem(f"{path.stem}_{n}") for n in range(2, len(taken) + 2))
        return next(each for each in map(str, (path, *others)) if each not in taken)

    def _unit(self, made: Product) -> Unit:
        path = Path(self.origin(str(normalise(Path(made["path"])))))
        if made["language"] == "other":
            message = "the build needs this source, which is not CUDA, C or C++"
            advice = "Name a target that does without it with --target, or name the sources."
            raise InputError(Diagnostic(Code.UNREADABLE_BUILD, message, Location(path), advice))
        given = self._outside(made)
        if made["language"] == "c":  # its dialect is always GNU C11
            given = [option for option in given if option[0] != "-std"]
        options = CompilerOptions()
        for word in options.take(given, self.folder):
            self._cannot_follow(word, path)
        options = options.overridden_by(self.user)
        # A folder of the project's own is translated, even if the build calls it the system's.
        own = [each for each in options.system_include_dirs if each.is_relative_to(self.folder)]
        options.include_dirs += own
        options.system_include_dirs = [d for d in options.system_include_dirs if d not in own]
        language = Language.CUDA if options.all_cuda else Language(made["language"])
        return Unit(path, language, options.flags([path]))

    def _outside(self, made: Product) -> list[Option]:
        """Its options as they would be outside the mirror, less folders that do not exist."""
        options: list[Option] = []
        for name, value in made["options"]:
            path = os.path.realpath(Path(made["folder"], value or ""))
            if name not in _PATH_OPTIONS:
                options.append((name, value and self.origin(value)))
            elif os.path.lexists(path):
                options.append((name, self.origin(path)))
            elif name == "-include":
                options.append((name, value))
        return options

    def _cannot_follow(self, word: str, source: Path) -> None:
        if changes_meaning(word):
            message = f"the build compiles {source.name} with {word}, which cu2cl cannot follow"
            advice = "Put what it does into the source, and take it out of the build."
            place = Location(self.build_file)
            raise InputError(Diagnostic(Code.UNREADABLE_BUILD, message, place, advice))
        message = f"the build passes {word}, which cu2cl does not know and leaves out"
        advice = "If the program needs it, add it to the output's build."
        warning = Diagnostic(Code.BUILD_IN_DOUBT, message, Location(self.build_file), advice)
        self.warnings += [warning] * (warning not in self.warnings)

    def _link_flags(self, made: Product) -> Iterator[str]:
        own = {Path(part["path"]).name.partition(".")[0] for part in made["parts"]}
        given = self._outside(made)
        files = [Path(self.origin(p["path"])) for p in made["parts"] if p["kind"] == "foreign"]
        named = [value for name, value in given if name == "-l" and value]
        for file in files:
            library = _LIBRARY_FILE.fullmatch(file.name)
            is_standard = _STANDARD_LIBRARIES.fullmatch(str(file.parent))
            if library and (is_standard or not is_needed_library(library[1])):
                named.append(library[1])
            else:
                yield os.path.normpath(file)
        implied = _CUDART_NEEDS if "cudart_static" in named else ()
        own -= {file.name.partition(".")[0] for file in files}
        libraries = [name for name in named if f"lib{name}" not in own and name not in implied]
        folders = [Path(value) for name, value in given if name == "-L" and value]
        holding = [f for f in folders if any(any(f.glob(f"lib{name}.*")) for name in libraries)]
        options = CompilerOptions(library_dirs=holding, libraries=libraries)
        yield from options.overridden_by(self.user).link_flags()
        yield from ["-fopenmp"] * any(name == "-fopenmp" for name, _ in given)


def identity(made: Product) -> str:
    return json.dumps(made)


def infer_links(objects: Sequence[tuple[str, Product]], name: str) -> list[Product]:
    """What would be linked from these objects, each given with its target's name if that is known.

    A source with main starts a program. The others are its parts, or else a library for all.
    """
    groups: dict[str, dict[str, Product]] = {}
    for target, made in objects:
        groups.setdefault(target, {}).setdefault(os.path.normpath(made["path"]), made)
    loose = groups.pop("", {})
    mains = _mains(loose)
    if len(mains) == 1 and not groups:
        return [product("program", Path(Path(mains[0]).stem), loose.values())]
    programs = [(Path(main).stem, [loose.pop(main)]) for main in mains]
    programs += [
        (target, list(group.values())) for target, group in groups.items() if _mains(group)
    ]
    parts = {target: group for target, group in groups.items() if not _mains(group)}
    parts |= {name: loose | parts.get(name, {})} if loose else {}
    archives = [product("archive", Path(f"lib{n}.a"), each.values()) for n, each in parts.items()]
    in_any_order = [("-Xlinker", "--start-group")]
    return archives + [
        product("program", Path(target), [*own, *archives], in_any_order)
        for target, own in programs
    ]


def _mains(sources: Iterable[str]) -> list[str]:
    """Those that define main. One under an #if does not compete with one that is not."""
    found = {source: each for source in sources if (each := survey(Path(source))).main}
    return [source for source in found if not found[source].main_is_conditional] or list(found)[:1]
