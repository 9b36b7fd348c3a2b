"""Turns what a build makes into targets and units."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from cu2cl.diagnostics import Code, Diagnostic, Location
from cu2cl.project.builds.inference import mains
from cu2cl.project.builds.linker_flags import file_flags, library_flags, linker_options
from cu2cl.project.builds.products import Product
from cu2cl.project.command import Option
from cu2cl.project.graphics import unused_libraries
from cu2cl.project.includes import normalise
from cu2cl.project.model import Kind, Language, Target, Unit
from cu2cl.project.options import CompilerOptions, changes_meaning

_KINDS = {"program": Kind.PROGRAM, "archive": Kind.STATIC, "shared": Kind.SHARED}
_PATH_OPTIONS = ("-I", "-iquote", "-isystem", "-L")
_CUDART_NEEDS = ("-lrt", "-ldl")


@dataclass
class Findings:
    """What bears on one target, and so matters only if that is wanted."""

    objects: list[Product]
    diagnostics: list[Diagnostic] = field(default_factory=list)


@dataclass
class TargetReader:
    """`origin` tells what a path or a text of the build's stands for, outside any mirror."""

    folder: Path
    build_file: Path
    user: CompilerOptions
    origin: Callable[[str], str] = str
    names: Mapping[str, str] = field(default_factory=dict)  # of products, by their ids
    findings: dict[str, Findings] = field(default_factory=dict)  # by the target's name
    _targets: dict[str, Target] = field(default_factory=dict)  # by the product's id
    _whole: dict[str, Product] = field(default_factory=dict)

    def read(self, products: Iterable[Product]) -> tuple[Target, ...]:
        self._whole = {made["id"]: made for made in products}
        for made in self._whole.values():
            self._target(made)
        return tuple(self._targets.values())

    def _target(self, made: Product) -> Target | None:
        key = made["id"]
        made = self._whole.get(key, made)
        if key in self._targets or not (objects := _own_objects(made)):
            return self._targets.get(key)
        found = Findings(objects)
        units = tuple(dict.fromkeys(self._unit(each, found) for each in objects))
        direct = [self._target(part) for part in made["parts"] if part["kind"] in _KINDS]
        needed = {e.name: e for each in direct if each for e in (_alone(each), *each.libraries)}
        words = [] if made["kind"] == "archive" else self._link_words(made, needed, found)
        linked = [*units, *(unit for library in needed.values() for unit in library.units)]
        words = self._without_graphics(words, needed, linked, found)
        name = re.sub(r"\.so[\d.]+$", ".so", self.names.get(key, Path(made["path"]).name))
        target = Target(
            self._free_name(name),
            units,
            tuple(word for word in words if word not in needed),
            _KINDS[made["kind"]],
            tuple(needed.values()),
            tuple(words),
        )
        self._targets[key], self.findings[target.name] = target, found
        return target

    def _free_name(self, name: str) -> str:
        path = PurePosixPath(name)
        others = (path.with_stem(f"{path.stem}_{n}") for n in range(2, len(self.findings) + 2))
        return next(each for each in map(str, (path, *others)) if each not in self.findings)

    def _unit(self, made: Product, found: Findings) -> Unit:
        path = Path(self.origin(str(normalise(Path(made["path"])))))
        if made["language"] == "other":
            self._refuse(f"it needs {path.name}, which is not CUDA, C or C++", found)
            return Unit(path, Language.C, self.user.flags([path]))
        given = self._outside(made)
        if made["language"] == "c":  # its dialect is always GNU C11
            given = [option for option in given if option[0] != "-std"]
        options = CompilerOptions()
        for word in options.take(given, self.folder):
            if changes_meaning(word):
                self._refuse(f"it compiles {path.name} with {word}, which cannot be kept", found)
            else:
                self._leave_out(word, found)
        self._check_macros(made, found)
        options = options.overridden_by(self.user)
        # A folder of the project's own is translated, even if the build calls it the system's.
        system = options.system_include_dirs
        own = [each for each in system if each.is_relative_to(self.folder)]
        options.include_dirs = [each for each in options.include_dirs if each not in system] + own
        options.system_include_dirs = [each for each in system if each not in own]
        language = Language.CUDA if options.all_cuda else Language(made["language"])
        return Unit(path, language, options.flags([path]))

    def _outside(self, made: Product) -> list[Option]:
        """Its options as they would be outside the mirror."""
        options: list[Option] = []
        for name, value in sorted(made["options"], key=lambda option: option[0] != "-iquote"):
            path = Path(made["folder"], value or "")
            is_file = name == "-include" and self.origin(str(normalise(path))) in made["files"]
            if name in _PATH_OPTIONS:
                options.append((name, self.origin(os.path.realpath(path))))
            else:
                options.append((name, value and self.origin(str(path) if is_file else value)))
        return options

    def _check_macros(self, made: Product, found: Findings) -> None:
        for name, value in made["options"]:
            macro, _, path = (value or "").partition("=")
            path = path.strip('"')
            is_made = name == "-D" and path.startswith("/") and os.path.lexists(path)
            if is_made and not os.path.lexists(self.origin(path)):
                message = f"{macro} is {self.origin(path)}, which only the original's build makes"
                self._warn(message, "Make it yourself, or give another value with -D.", found)

    def _link_words(self, made: Product, needed: Iterable[str], found: Findings) -> list[str]:
        given = self._outside(made)
        searched = [Path(value) for name, value in given if name == "-L" and value]
        words = [word for part in made["parts"] for word in self._words(part, searched, found)]
        words += [name for name in needed if name not in words]
        if any(value in ("--start-group", "-(") for _, value in given):
            words += [word for word in words if word in needed][:-1]
        if ("-l", "cudart_static") in given:
            words = [word for word in words if word not in _CUDART_NEEDS]
        kept, unknown = linker_options(given)
        for word in unknown:
            self._leave_out(word, found)
        words += [*kept, *self.user.link_flags()]
        folders = ("-L", "-Wl,-rpath,")
        return [w for i, w in enumerate(words) if not w.startswith(folders) or w not in words[:i]]

    def _without_graphics(
        self, words: list[str], needed: Collection[str], units: list[Unit], found: Findings
    ) -> list[str]:
        unused = unused_libraries([word for word in words if word not in needed], units)
        unused = [flag for flag in unused if flag not in self.user.link_flags()]
        if unused:
            message = f"no source includes a graphics header, so {' '.join(unused)} is left out"
            where = Location(self.build_file)
            found.diagnostics.append(Diagnostic(Code.LIBRARY_LEFT_OUT, message, where))
        return [word for word in words if word not in unused]

    def _words(self, part: Product, searched: list[Path], found: Findings) -> Iterator[str]:
        if part["kind"] == "installed":
            yield from library_flags(part["path"], searched)
        elif part["kind"] == "foreign":
            path = Path(self.origin(os.path.normpath(part["path"])))
            flags = list(file_flags(path))
            if str(path) in flags and not os.path.lexists(path):
                self._refuse(f"it links {path.name}, and how that is made is not known", found)
            yield from flags
        elif library := self._targets.get(part["id"]):
            yield library.name

    def _refuse(self, why: str, found: Findings) -> None:
        message = f"the build cannot be followed: {why}"
        advice = "Change that in the build, or take another program with --target."
        place = Location(self.build_file)
        found.diagnostics.append(Diagnostic(Code.UNREADABLE_BUILD, message, place, advice))

    def _leave_out(self, word: str, found: Findings) -> None:
        message = f"the build passes {word}, which cu2cl does not know and leaves out"
        self._warn(message, "If the program needs it, add it to the output's build.", found)

    def _warn(self, message: str, advice: str, found: Findings) -> None:
        place = Location(self.build_file)
        found.diagnostics.append(Diagnostic(Code.BUILD_IN_DOUBT, message, place, advice))


def _own_objects(made: Product) -> list[Product]:
    """A program that is linked from archives alone gets the member with main."""
    objects = [part for part in made["parts"] if part["kind"] == "object"]
    if objects or made["kind"] != "program":
        return objects
    members = {each["path"]: each for part in made["parts"] for each in part["parts"]}
    return [members[path] for path in mains(p for p in members if members[p]["kind"] == "object")][
        :1
    ]


def _alone(target: Target) -> Target:
    return replace(target, libraries=(), link_order=())
