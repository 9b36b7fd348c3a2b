"""Builds outputs in the cache folder, which any number of runs may share.

A program's folder is named after all that went into it, and so is the folder of compiled library
objects that programs copy from. Each is changed only under its lock.
"""

import contextlib
import os
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cu2cl import toolchain
from cu2cl.cache import cache_folder, cache_key, locked, prune, writing_to_cache
from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.native import HEADER_LIBRARIES
from cu2cl.output import library
from cu2cl.output.plan import EMBED_TOOL
from cu2cl.output.tree import Tree
from cu2cl.packages import PACKAGES

_LIBRARY_VARIABLES = (
    *("LIBRARY_FLAGS", "OPENCL_CFLAGS", "CPATH", "CPLUS_INCLUDE_PATH"),
    *(package.cflags_variable for package in PACKAGES),
)
_PROGRAM_VARIABLES = (
    *("CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "LDLIBS", "OPENCL_LIBS"),
    *(package.libs_variable for package in PACKAGES),
)


class BuildError(Exception):
    """The compiler or the linker refused the output."""

    def __init__(self, folder: Path, log: str) -> None:
        super().__init__(log)
        self.folder = folder
        self.log = log


@dataclass(frozen=True)
class _Make:
    command: Sequence[str]
    folder: Path

    def __call__(self, *arguments: str) -> None:
        result = toolchain.capture([*self.command, *arguments], self.folder)
        if result.returncode:
            raise BuildError(self.folder, result.stdout)


@contextlib.contextmanager
def built_program(tree: Tree, jobs: int, link_flags: Sequence[str] = ()) -> Iterator[Path]:
    """Builds the program, and keeps other runs from changing it until the block ends or execs.

    Raises `BuildError`, or `InputError` when a tool or the cache folder is at fault.
    """
    compilers = {"CXX": toolchain.CXX.require()}
    if tree.plan.has_c:
        compilers["CC"] = toolchain.CC.require()
    command = [*toolchain.MAKE.require(), "--silent", f"-j{jobs}"]
    command += [f"{name}={shlex.join(words)}" for name, words in compilers.items()]
    if link_flags:
        libraries = f"{os.environ.get('LDLIBS', '')} {shlex.join(link_flags).replace('$', '$$')}"
        command.append(f"LDLIBS={libraries}")
    library_key = _library_key(compilers["CXX"])
    program_key = cache_key(
        [library_key, *compilers.get("CC", ()), *link_flags, *_environment(_PROGRAM_VARIABLES)],
        ((str(path), content) for path, content in tree.files.items()),
    )
    with contextlib.ExitStack() as stack:
        try:
            with writing_to_cache():
                entry = stack.enter_context(locked(cache_folder() / "programs" / program_key))
                make = _Make(command, entry / "out")
                _build(tree, make, entry / "built", cache_folder() / "library" / library_key)
        except BuildError:
            if problem := toolchain.opencl_problem(compilers["CXX"]):
                missing = Diagnostic(Code.MISSING_TOOL, problem, advice=toolchain.OPENCL_ADVICE)
                raise InputError(missing) from None
            for package in tree.plan.packages:
                if problem := toolchain.package_problem(compilers["CXX"], package):
                    advice = toolchain.package_advice(package)
                    missing = Diagnostic(Code.MISSING_TOOL, problem, advice=advice)
                    raise InputError(missing) from None
            raise
        yield make.folder / tree.plan.programs[0]


def _build(tree: Tree, make: _Make, mark: Path, store: Path) -> None:
    if mark.exists() and (make.folder / tree.plan.programs[0]).exists() and _is_closed(tree):
        return
    mark.unlink(missing_ok=True)
    shutil.rmtree(make.folder, ignore_errors=True)
    for name, content in tree.files.items():
        (make.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (make.folder / name).write_bytes(content)
    shared = [EMBED_TOOL, *tree.plan.library_objects] if _has_our_library(tree) else []
    _share(shared, make, store)
    make(*(f"--old-file={path}" for path in shared), "--", *map(str, tree.plan.programs))
    mark.touch()
    prune(mark.parent.parent)
    prune(store.parent)


def _has_our_library(tree: Tree) -> bool:
    """Whether the library and the rules that compile it are as this cu2cl would write them."""
    return tree.fresh_files is None or all(
        tree.files.get(path) == content
        for path, content in tree.fresh_files.items()
        if path.name.endswith("akefile")
        or (path.parent == library.LIBRARY_FOLDER and path.suffix in (".cpp", ".h"))
    )


def _is_closed(tree: Tree) -> bool:
    """Whether the build uses no header or library of the user's that could since have changed."""
    return not (
        any(goal.target.link_flags for goal in tree.plan.goals)
        or tree.fresh_files is not None
        or any(source.settings.system_include_dirs for source in tree.plan.sources)
        or any(_environment(_PROGRAM_VARIABLES))
    )


def _share(paths: Sequence[PurePosixPath], make: _Make, store: Path) -> None:
    """Copies these build products from the store, after making those that it lacks."""
    with locked(store):
        if missing := [path for path in paths if not (store / path.name).exists()]:
            make(*map(str, missing))
        for path in paths:
            if path in missing:
                shutil.copy(make.folder / path, store / "partial")
                (store / "partial").replace(store / path.name)
            else:
                (make.folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(store / path.name, make.folder / path)


def _library_key(compiler: Sequence[str]) -> str:
    headers = sorted(HEADER_LIBRARIES.glob("*.h"))
    return cache_key(
        [*compiler, toolchain.version(compiler), *_environment(_LIBRARY_VARIABLES)],
        ((path.name, path.read_bytes()) for path in [*library.support_files(), *headers]),
    )


def _environment(names: Iterable[str]) -> list[str]:
    return [os.environ.get(name, "") for name in names]
