"""The compilers and archiver that a build gets. They write descriptions in place of machine code.

Each call is a process of its own, so this imports little.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from cu2cl.project.builds import nvcc
from cu2cl.project.builds.includes_seen import note_files
from cu2cl.project.builds.mirror import Mirror
from cu2cl.project.builds.products import (
    Made,
    Product,
    compiled,
    objects_of,
    product,
    read_product,
    write_product,
)
from cu2cl.project.builds.stand_in_linking import archive, linked
from cu2cl.project.command import Option, last_value, read_command

COMPILERS = ("nvcc", "gcc", "cc", "clang", "g++", "c++", "clang++")
FINISHERS = ("ranlib", "strip")
LAUNCHERS = ("ccache", "sccache", "distcc")
TOOLS = (*COMPILERS, *FINISHERS, *LAUNCHERS, "ar", "ld", "run-product")
INCLUDE_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")

_NO_MACHINE_CODE = {"-E", "-M", "-MM", "-S", "-fsyntax-only", "-ptx", "-cubin", "-fatbin", "-cuda"}
_PLAIN_WORDS = re.compile(r"[\w./+=,:%\t -]+", re.ASCII)
_TRIAL = re.compile(r"conftest\.\w+|-|/dev/(null|stdin)")


def main(tool: str, words: Sequence[str]) -> int:
    mirror = Mirror(Path(os.environ["CU2CL_TOOLKIT"]).parent)
    try:
        return _act(tool, words, mirror)
    except (OSError, ValueError) as error:
        sys.stderr.write(f"{tool}: error: {error}\n".removeprefix("run-product: "))
        return 1


def _act(tool: str, words: Sequence[str], mirror: Mirror) -> int:
    if tool == "shell":
        from cu2cl.project.builds.recipes import prepare

        command = prepare(words[0], mirror, Path(os.environ["CU2CL_PROJECT"]))
        if plain := _plain_compilation(command, mirror):  # which spares a second process
            return main(*plain)
        sys.stdout.buffer.write(os.fsencode(command))
        return 0
    if tool in COMPILERS:
        return _compile(tool, words, mirror)
    if tool in LAUNCHERS:
        return nvcc.call(words) if words and not words[0].startswith("-") else 0
    if tool == "run-product":
        return _run(Path(words[0]), words[1:])
    if not any(read_product(Path(word)) for word in words):
        return _real(tool, words)
    if tool == "ar":
        archive(words, mirror)
    elif tool == "ld":
        _link(read_command(words, Path.cwd(), is_nvcc=False), {}, Path(), mirror)
    else:
        _finish(words)
    return 0


def _plain_compilation(command: str, mirror: Mirror) -> tuple[str, list[str]] | None:
    """The tool and words of a command that needs no shell, only makes objects, and says nothing."""
    if not _PLAIN_WORDS.fullmatch(command) or "-c" not in command.split():
        return None
    first, *words = command.split()
    tool = Path(first).name
    if tool not in COMPILERS or shutil.which(first) != str(mirror.toolkit / "bin" / tool):
        return None
    try:
        return None if _is_question(_options(tool, words)) else (tool, words)
    except (OSError, ValueError):  # which the tool itself will report
        return None


def _is_trial(options: list[Option]) -> bool:
    files = (value for name, value in options if name in ("", "-o") and value)
    return "CU2CL_TRYING" in os.environ or any(map(_TRIAL.fullmatch, files))


def _is_question(options: list[Option]) -> bool:
    """Whether a command wants an answer, or some other output than machine code."""
    has_files = any(value and not name for name, value in options)
    return _is_trial(options) or not has_files or any(n in _NO_MACHINE_CODE for n, _ in options)


def _real(tool: str, words: Sequence[str]) -> int:
    """Any compiler for the same language will do for one that is not installed."""
    path = os.environ["CU2CL_REAL_PATH"]
    names = [tool, *(["c++" if "++" in tool else "cc"] if tool in COMPILERS else [])]
    program = next(filter(None, (shutil.which(name, path=path) for name in names)), tool)
    return nvcc.call([program, *words], environment={**os.environ, "PATH": path})


def _compile(tool: str, words: Sequence[str], mirror: Mirror) -> int:
    folder = Path.cwd()
    options = _options(tool, words)
    names = {name for name, _ in options}
    files = [value for name, value in options if not name and value]
    objects = compiled(tool, options, folder)
    output = last_value(options, "-o")
    if "-c" in names and files and not objects and not _is_trial(options):  # a precompiled header
        Path(output or f"{files[0]}.gch").touch()
        return 0
    if _is_question(options):
        only_lists = names & {"-M", "-MM"} and "-MG" not in names  # and CUDA's headers are absent
        if tool == "nvcc" or only_lists or any(map(nvcc.is_own_trial, files)):
            return nvcc.answer(options, mirror.toolkit)
        return _real(tool, words)
    for source, made in objects.items():
        Path(source).stat()
        note_files(made, mirror)
    place = Path(last_value(options, "-odir") or ".")
    if "-c" not in names:
        _link(options, objects, place, mirror)
    for source, made in objects.items():
        path = place / (output or f"{Path(source).stem}.o")
        if "-c" in names:
            write_product(path, made)
        if names & {"-MD", "-MMD", "-MF"}:
            Path(last_value(options, "-MF") or path.with_suffix(".d")).touch()
    return 0


def _options(tool: str, words: Sequence[str]) -> list[Option]:
    """With those that the environment adds, and CMake's precompiled header taken apart."""
    if tool == "nvcc":
        first, last = (os.environ.get(f"NVCC_{end}_FLAGS", "") for end in ("PREPEND", "APPEND"))
        words = [*shlex.split(first), *words, *shlex.split(last)]
    options: list[Option] = []
    for name, value in read_command(words, Path.cwd(), is_nvcc=tool == "nvcc"):
        if name == "-include" and value and Path(value).name.startswith("cmake_pch."):
            text = os.fsdecode(Path(value).read_bytes())
            options += (("-include", each) for each in re.findall(r'#include ["<](.+)[">]', text))
        else:
            options.append((name, value))
    outer = os.environ["CU2CL_OUTER_FOLDERS"].split(os.pathsep)
    for variable in INCLUDE_VARIABLES:
        folders = os.environ.get(variable, "").split(os.pathsep)
        options += (("-I", folder) for folder in folders if folder and folder not in outer)
    return options


def _link(options: list[Option], objects: dict[str, Product], place: Path, mirror: Mirror) -> None:
    names = {name for name, _ in options}
    kinds: dict[str, tuple[Made, str]] = {
        "-dlink": ("bundle", "a_dlink.o"),
        "-r": ("bundle", "a.out"),
        "-lib": ("archive", "a.a"),
        "-shared": ("shared", "a.out"),
    }
    kind, default = next((kinds[name] for name in kinds if name in names), ("program", "a.out"))
    path = Path.cwd() / place / (last_value(options, "-o") or default)
    parts = [] if "-dlink" in names else linked(options, objects, mirror)
    write_product(path, product(kind, path, parts, options, Path.cwd()))


def _finish(words: Sequence[str]) -> None:
    """`strip -o` makes a further program."""
    options = read_command(words, Path.cwd(), is_nvcc=False)
    made = next(filter(None, (read_product(Path(v)) for n, v in options if v and not n)), None)
    if made and (output := last_value(options, "-o")):
        path, folder = Path(output).absolute(), Path(made["folder"])
        write_product(path, product(made["kind"], path, made["parts"], made["options"], folder))


def _run(path: Path, words: Sequence[str]) -> int:
    """Really builds and runs a program that the build has made, such as a generator of tables."""
    import subprocess
    import tempfile

    made = read_product(path) or product("foreign", path)
    objects = list(objects_of(made))
    if not objects or any(each["language"] not in ("c", "c++") for each in objects):
        raise ValueError(f"{path} is a CUDA program, which cannot run while the build is read")
    with tempfile.TemporaryDirectory() as scratch:
        files = [f"{scratch}/{number}.o" for number in range(len(objects))]
        for each, file in zip(objects, files, strict=True):
            options = nvcc.host_words(each["options"], Path(each["folder"]))
            compiler = "cc" if each["language"] == "c" else "c++"
            if status := _real(compiler, [*options, "-c", each["path"], "-o", file]):
                return status
        libraries = [f"-l{value}" for name, value in made["options"] if name == "-l"]
        link = [*files, "-o", f"{scratch}/program", *_installed(libraries), "-pthread", "-lm"]
        return _real("c++", link) or subprocess.call(
            [path, *words], executable=f"{scratch}/program"
        )


def _installed(libraries: Sequence[str]) -> list[str]:
    import ctypes.util

    return [flag for flag in libraries if ctypes.util.find_library(flag[2:])]
