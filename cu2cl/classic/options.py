"""The two lists of compiler options: those after `--`, and those for the OpenCL compiler."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.project.command import read_command
from cu2cl.project.options import CompilerOptions
from cu2cl.rules.model import RuleTable
from cu2cl.toolchain import Tool, capture
from cu2cl.translation import Translation

_GCC = Tool("GCC", "CC", ("gcc", "g++"), "gcc")
_SEARCH_LIST = re.compile(r"<\.\.\.> search starts here:\n(.*)\nEnd of search list", re.DOTALL)
_FOR_CLANG_ALONE = re.compile(r"-(nostdinc(\+\+)?|nocudainc|nocudalib|-?cuda-[\w-]+(=.*)?)")
_NUMBER = re.compile(r"\d+")


@dataclass
class KernelOptions:
    """What `--cl-extra-args` holds."""

    macros: dict[str, str | None] = field(default_factory=dict)  # None for -U
    folders: list[str] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)


def compiler_options(words: Sequence[str], rules: RuleTable, *, asks_gcc: bool) -> CompilerOptions:
    """Every source is read as CUDA, as CU2CL reads it."""
    options = CompilerOptions()
    try:
        wanted = [word for word in words if not _FOR_CLANG_ALONE.fullmatch(word)]
        given = read_command(wanted, Path(), is_nvcc=False)
    except (ValueError, OSError) as error:
        _refuse(f"the options after -- cannot be read: {error}")
    for word in options.take([option for option in given if option[0] != "-x"], Path()):
        _refuse(
            f"'{word}' after -- is not an option that cu2cl can follow",
            "Name the sources before --. Leave an option out if they mean the same without it.",
        )
    for name in (name for name in options.pre_includes if not rules.header(Path(name).name)):
        _refuse(f"-include {name} cannot be followed", "Write the #include in the sources instead.")
    options.pre_includes, options.all_cuda = [], True
    options.system_include_dirs += _gcc_folders() if asks_gcc else ()
    for folders in (options.include_dirs, options.system_include_dirs):
        folders[:] = [folder for folder in folders if not _is_compilers_own(folder)]
    return options


def kernel_options(text: str) -> KernelOptions:
    options, macros = KernelOptions(), CompilerOptions()
    try:
        words = iter(shlex.split(text))
    except ValueError as error:
        _refuse(f"--cl-extra-args cannot be split into words: {str(error).lower()}")
    for word in words:
        flag = word[:2]
        if flag not in ("-D", "-U", "-I"):
            options.rest.append(word)
        elif not (value := word[2:] or next(words, "")):
            _refuse(f"{flag} in --cl-extra-args needs a value")
        elif flag == "-I":
            options.folders.append(value)
            options.rest += [] if " " in value else [flag, value]  # runtimes split at any space
        else:
            macros.take([(flag, value)], Path())
    options.macros = macros.defines
    return options


def check_fixed_macros(options: KernelOptions, translation: Translation) -> None:
    """Refuses a macro for the kernels that the translation took to have another value."""
    for unit in translation.units:
        then = dict(unit.unit.flags.defines)
        for macro in unit.module.fixed_macros if unit.module else ():
            now = options.macros.get(macro.name, then.get(macro.name))
            keeps_type = macro.like and _NUMBER.sub("0", now or "") == _NUMBER.sub("0", macro.like)
            if now != then.get(macro.name) and not keeps_type:
                message = f"--cl-extra-args cannot change {macro.name}, because {macro.reason}"
                _refuse(message, "Give the same option after -- too.")


def _gcc_folders() -> Iterator[Path]:
    said = capture([*_GCC.require(), "-x", "c++", "-E", "-v", os.devnull]).stdout
    listed = _SEARCH_LIST.search(said)
    if listed is None:
        message = "--import-gcc-paths: the compiler did not list its include folders"
        raise InputError(Diagnostic(Code.MISSING_TOOL, message))
    return (Path(line.strip()) for line in listed[1].splitlines())


def _is_compilers_own(folder: Path) -> bool:
    """CU2CL needed to be told of these. Our parser has them, and needs them in its own order."""
    real = Path(os.path.realpath(folder))
    is_standard = real.is_relative_to("/usr/include") and "c++" in real.parts
    return is_standard or any(os.access(real / n, os.F_OK) for n in ("stdarg.h", "syslimits.h"))


def _refuse(message: str, advice: str = "") -> NoReturn:
    advice = advice or "Run `cu2cl-tool --help` for the usage."
    raise InputError(Diagnostic(Code.USAGE, message, advice=advice))
