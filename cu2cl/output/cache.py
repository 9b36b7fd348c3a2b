"""Builds outputs in the cache folder, which any number of runs may share.

A program's folder is named after all that went into it, and so is the folder of compiled library
objects that programs copy from. Each is changed only under its lock.
"""

import contextlib
import fcntl
import os
import shlex
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import platformdirs

from cu2cl.diagnostics import Code, Diagnostic, InputError, Location
from cu2cl.output import library, toolchain
from cu2cl.output.manifest import digest
from cu2cl.output.plan import EMBED_TOOL
from cu2cl.output.tree import Tree

_LIBRARY_VARIABLES = ("LIBRARY_FLAGS", "OPENCL_CFLAGS", "CPATH", "CPLUS_INCLUDE_PATH")
_PROGRAM_VARIABLES = ("CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "LDLIBS", "OPENCL_LIBS")
_UNUSED_SECONDS = 14 * 24 * 3600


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


def cache_folder() -> Path:
    chosen = os.environ.get("CU2CL_CACHE_DIR")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("cu2cl")


@contextlib.contextmanager
def built_program(tree: Tree, jobs: int) -> Iterator[Path]:
    """Builds the program, and keeps other runs from changing it until the block ends or execs.

    Raises `BuildError`, or `InputError` when a tool or the cache folder is at fault.
    """
    compilers = {"CXX": _require(toolchain.CXX)}
    if tree.plan.has_c:
        compilers["CC"] = _require(toolchain.CC)
    command = [*_require(toolchain.MAKE), "--silent", f"-j{jobs}"]
    command += [f"{name}={shlex.join(words)}" for name, words in compilers.items()]
    library_key = _library_key(compilers["CXX"])
    program_key = _key(
        [library_key, *compilers.get("CC", ()), *_environment(_PROGRAM_VARIABLES)],
        ((str(path), content) for path, content in tree.files.items()),
    )
    with contextlib.ExitStack() as stack:
        try:
            entry = stack.enter_context(_locked(cache_folder() / "programs" / program_key))
            make = _Make(command, entry / "out")
            _build(tree, make, entry / "built", cache_folder() / "library" / library_key)
        except OSError as error:
            message = f"the cache folder cannot be written: {(error.strerror or '').lower()}"
            advice = "Set CU2CL_CACHE_DIR to a folder that can be."
            place = Location(cache_folder())
            raise InputError(Diagnostic(Code.OUTPUT_REFUSED, message, place, advice)) from error
        except BuildError:
            if problem := toolchain.opencl_problem(compilers["CXX"]):
                missing = Diagnostic(Code.MISSING_TOOL, problem, advice=toolchain.OPENCL_ADVICE)
                raise InputError(missing) from None
            raise
        yield make.folder / tree.plan.program


def _build(tree: Tree, make: _Make, mark: Path, store: Path) -> None:
    if mark.exists() and (make.folder / tree.plan.program).exists() and _is_closed(tree):
        return
    mark.unlink(missing_ok=True)
    shutil.rmtree(make.folder, ignore_errors=True)
    for name, content in tree.files.items():
        (make.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (make.folder / name).write_bytes(content)
    shared = [EMBED_TOOL, *tree.plan.library_objects]
    _share(shared, make, store)
    make(*(f"--old-file={path}" for path in shared))
    mark.touch()
    _prune(mark.parent.parent)
    _prune(store.parent)


def _is_closed(tree: Tree) -> bool:
    """Whether the build uses no header or library of the user's that could since have changed."""
    return not (
        tree.plan.link_flags
        or any(settings.system_include_dirs for settings in tree.plan.groups)
        or any(_environment(_PROGRAM_VARIABLES))
    )


def _share(paths: Sequence[PurePosixPath], make: _Make, store: Path) -> None:
    """Copies these build products from the store, after making those that it lacks."""
    with _locked(store):
        if missing := [path for path in paths if not (store / path.name).exists()]:
            make(*map(str, missing))
        for path in paths:
            if path in missing:
                shutil.copy(make.folder / path, store / "partial")
                (store / "partial").replace(store / path.name)
            else:
                (make.folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(store / path.name, make.folder / path)


@contextlib.contextmanager
def _locked(folder: Path, flags: int = fcntl.LOCK_EX) -> Iterator[Path]:
    """Creates and locks a folder. The descriptor closes on exec, which releases the lock."""
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:  # truncating it records the time of use
            fcntl.flock(lock, flags)
            if os.fstat(lock.fileno()).st_nlink:  # otherwise it was pruned while we waited
                yield folder
                return


def _prune(parent: Path) -> None:
    for lock in list(parent.glob("*/lock")):
        with contextlib.suppress(OSError):  # another run is using it, or pruning it
            if time.time() - lock.stat().st_mtime > _UNUSED_SECONDS:
                with _locked(lock.parent, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(lock.parent)


def _require(tool: toolchain.Tool) -> list[str]:
    command = tool.command()
    if command is None:
        message = f"no {tool.title} was found"
        raise InputError(Diagnostic(Code.MISSING_TOOL, message, advice=tool.advice))
    return command


def _library_key(compiler: Sequence[str]) -> str:
    files = sorted(path for path in (library.NATIVE / "support").iterdir() if path.is_file())
    return _key(
        [*compiler, toolchain.version(compiler), *_environment(_LIBRARY_VARIABLES)],
        ((path.name, path.read_bytes()) for path in files),
    )


def _environment(names: Iterable[str]) -> list[str]:
    return [os.environ.get(name, "") for name in names]


def _key(words: Sequence[str], files: Iterable[tuple[str, bytes]]) -> str:
    hashes = [(name, digest(content)) for name, content in files]
    return digest(ascii([words, hashes]).encode())[:24]
