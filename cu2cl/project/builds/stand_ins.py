"""The compilers and archiver that a build gets. They write descriptions in place of machine code.

Each call is a process of its own, so this imports little.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from cu2cl.project.builds import nvcc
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
from cu2cl.project.command import Option, last_value, read_command

COMPILERS = ("nvcc", "gcc", "cc", "clang", "g++", "c++", "clang++")
FINISHERS = ("ranlib", "strip")
LAUNCHERS = ("ccache", "sccache", "distcc")
TOOLS = (*COMPILERS, *FINISHERS, *LAUNCHERS, "ar", "run-product")

_NO_MACHINE_CODE = {"-E", "-M", "-MM", "-S", "-fsyntax-only", "-ptx", "-cubin", "-fatbin", "-cuda"}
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
        sys.stdout.buffer.write(os.fsencode(command))
        return 0
    if tool in COMPILERS:
        return _compile(tool, words, mirror)
    if tool in LAUNCHERS:
        return subprocess.call(words) if words and not words[0].startswith("-") else 0
    if tool == "run-product":
        return _run(Path(words[0]), words[1:])
    if not any(read_product(Path(word)) for word in words):
        return _real(tool, words)
    return _archive(words, mirror) if tool == "ar" else 0


def _real(tool: str, words: Sequence[str]) -> int:
    """Any compiler for the same language will do for one that is not installed."""
    path = os.environ["CU2CL_REAL_PATH"]
    names = [tool, *(["c++" if "++" in tool else "cc"] if tool in COMPILERS else [])]
    program = next(filter(None, (shutil.which(name, path=path) for name in names)), tool)
    return subprocess.call([program, *words], env={**os.environ, "PATH": path})


def _compile(tool: str, words: Sequence[str], mirror: Mirror) -> int:
    folder = Path.cwd()
    options = read_command(words, folder, is_nvcc=tool == "nvcc")
    names = {name for name, _ in options}
    files = [value for name, value in options if not name and value]
    objects = compiled(tool, options, folder)
    output = last_value(options, "-o")
    is_trial = "CU2CL_CONFIGURING" in os.environ or any(map(_TRIAL.fullmatch, files))
    if is_trial or not files or names & _NO_MACHINE_CODE or ("-c" in names and not objects):
        only_lists = names & {"-M", "-MM"} and "-MG" not in names  # and CUDA's headers are absent
        if tool == "nvcc" or only_lists or any(map(nvcc.is_own_trial, files)):
            return nvcc.answer(options, mirror.toolkit)
        return _real(tool, words)
    for source in objects:
        Path(source).stat()
    if dependencies := last_value(options, "-MF"):
        Path(dependencies).touch()
    place = Path(last_value(options, "-odir") or ".")
    if "-c" in names:
        for source, made in objects.items():
            write_product(place / (output or f"{Path(source).stem}.o"), made)
    elif "-dlink" in names:
        write_product(place / (output or "a_dlink.o"), product("archive", folder))
    else:
        path = folder / place / (output or ("a.a" if "-lib" in names else "a.out"))
        parts = _linked(options, objects, folder, mirror)
        kind: Made = "archive" if "-lib" in names else "shared" if "-shared" in names else "program"
        write_product(path, product(kind, path, parts, options, folder))
    return 0


def _linked(
    options: Sequence[Option], objects: dict[str, Product], folder: Path, mirror: Mirror
) -> Iterator[Product]:
    searched = [folder / value for name, value in options if name == "-L" and value]
    is_whole = False
    for name, value in options:
        found = None
        if name == "-Xlinker" and value in ("--whole-archive", "--no-whole-archive"):
            is_whole = value == "--whole-archive"
        elif not name and value:
            found = objects.get(value) or _input(folder / value, mirror)
        elif name == "-l" and value:
            files = [value[1:]] if value.startswith(":") else [f"lib{value}.so", f"lib{value}.a"]
            made = (read_product(each / file) for each in searched for file in files)
            found = next(filter(None, made), None)
        if found and is_whole and found["kind"] == "archive":
            yield from found["parts"]
        elif found:
            yield found


def _input(path: Path, mirror: Mirror) -> Product:
    if found := read_product(path):
        return found
    if not os.path.lexists(mirror.origin(Path(os.path.realpath(path)))):
        path.stat()
    return product("foreign", path)


def _archive(words: Sequence[str], mirror: Mirror) -> int:
    action, name, *members = (word for word in words if not word.startswith("--"))
    if "r" not in action and "q" not in action:
        return 0
    path = Path(name).absolute()
    earlier = read_product(path)
    parts = earlier["parts"] if earlier else []
    added = (_input(Path(member).absolute(), mirror) for member in members)
    write_product(path, product("archive", path, [*parts, *(a for a in added if a not in parts)]))
    return 0


def _run(path: Path, words: Sequence[str]) -> int:
    """Really builds and runs a program that the build has made, such as a generator of tables."""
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
