"""The tools that build an output: where they are, and whether they work."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.packages import Package

# What C compilers accepted when most CUDA programs were written.
OLD_C = (
    "-fcommon",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
)

_OPENCL_PROGRAM = """\
#define CL_TARGET_OPENCL_VERSION 200
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif
int main() { cl_uint count; return clGetPlatformIDs(0, nullptr, &count); }
"""


@dataclass(frozen=True)
class Tool:
    title: str
    variable: str  # of the environment, which overrides the candidates
    candidates: tuple[str, ...]
    package: str  # on Debian and Ubuntu

    def command(self) -> list[str] | None:
        """The words that start it, or None if it is not installed."""
        chosen = _words(self.variable)
        commands = [chosen] if chosen else [[name] for name in self.candidates]
        return next((command for command in commands if shutil.which(command[0])), None)

    def require(self) -> list[str]:
        """Like `command`, but raises `InputError` if it is not installed."""
        command = self.command()
        if command is None:
            message = f"no {self.title} was found"
            raise InputError(Diagnostic(Code.MISSING_TOOL, message, advice=self.advice))
        return command

    @property
    def advice(self) -> str:
        if _words(self.variable):
            return f"Correct or unset {self.variable}, which is '{os.environ[self.variable]}'."
        return install_advice(self.package)


CXX = Tool("C++ compiler", "CXX", ("g++", "c++", "clang++"), "g++")
CC = Tool("C compiler", "CC", ("cc", "gcc", "clang"), "gcc")
MAKE = Tool("GNU make", "MAKE", ("gmake", "make"), "make")
NM = Tool("symbol lister (nm)", "NM", ("nm",), "binutils")
AR = Tool("archiver (ar)", "AR", ("ar",), "binutils")
OBJCOPY = Tool("object editor (objcopy)", "OBJCOPY", ("objcopy",), "binutils")
CMAKE = Tool("CMake", "CMAKE", ("cmake",), "cmake")
GIT = Tool("Git", "GIT", ("git",), "git")
OCLGRIND = Tool("Oclgrind", "OCLGRIND", ("oclgrind",), "oclgrind")


def install_advice(package: str) -> str:
    return f"On Debian or Ubuntu: sudo apt-get install {package}"


OPENCL_ADVICE = install_advice("ocl-icd-opencl-dev")


def capture(command: Sequence[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a tool apart from our standard streams and from any make that started us."""
    inherited = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "GNUMAKEFLAGS")
    return subprocess.run(
        command,
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name not in inherited},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def version(command: Sequence[str]) -> str:
    return capture([*command, "--version"]).stdout.lstrip().partition("\n")[0]


def opencl_problem(compiler: Sequence[str]) -> str | None:
    """Why this compiler cannot build an OpenCL program, or None if it can."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.cpp")
        source.write_text(_OPENCL_PROGRAM)
        command = [*compiler, "-std=c++17", *_words("OPENCL_CFLAGS"), str(source)]
        if capture([*command, "-fsyntax-only"]).returncode:
            return "the compiler does not find the OpenCL headers (CL/cl.h)"
        libraries = [*_words("LDFLAGS"), *(_words("OPENCL_LIBS") or ["-lOpenCL"])]
        if capture([*command, *libraries, "-o", f"{folder}/probe"]).returncode:
            return "the linker does not find the OpenCL loader (libOpenCL.so)"
    return None


def package_problem(compiler: Sequence[str], package: Package) -> str | None:
    """Why this compiler cannot build with the package, or None if it can."""
    what = f"{package.title}, which stands for {package.replaces}"
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.cpp")
        source.write_text(f"#if __has_include(<{package.header}>)\nint main() {{}}\n#endif\n")
        command = [*compiler, *_words(package.cflags_variable), str(source), "-o", f"{folder}/a"]
        if capture(command).returncode:
            return f"the compiler does not find {what} ({package.header})"
        libraries = [*_words("LDFLAGS"), *(_words(package.libs_variable) or package.link_flags)]
        if libraries and capture([*command, *libraries]).returncode:
            return f"the linker does not find {what} (lib{package.library}.so)"
    return None


def package_advice(package: Package) -> str:
    variables = [package.cflags_variable, *[package.libs_variable] * bool(package.library)]
    return f"Set {' and '.join(variables)}, or install it. {install_advice(package.debian)}"


def _words(variable: str) -> list[str]:
    value = os.environ.get(variable, "")
    try:
        return shlex.split(value)
    except ValueError:
        return [value]
