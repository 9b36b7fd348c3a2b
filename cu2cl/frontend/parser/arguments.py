"""The options with which clang reads a unit."""

from pathlib import Path

from cu2cl.frontend.parser import declarations, libclang
from cu2cl.project.model import Language, Unit
from cu2cl.text.architecture import USUAL

# What GCC and nvcc accept, with a warning at most, is not an error here either.
_LENIENCE = ("-w", "-Wno-everything", "-fbracket-depth=2048")
_CUDA = (
    *("-x", "cuda", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent"),
    *("--cuda-device-only", "-Xclang", "-fcuda-allow-variadic-functions"),
)


def clang_arguments(unit: Unit, arch: int = USUAL, precompiled: Path | None = None) -> list[str]:
    """`precompiled` stands in for the prelude."""
    flags = unit.flags
    prelude = ["-include-pch", precompiled] if precompiled else ["-include", declarations.PRELUDE]
    dialect = "-std=" + flags.std.replace("c++", "gnu++")
    gpu = f"--cuda-gpu-arch=sm_{arch // 10}"
    arguments = {
        Language.C: ["-x", "c", "-std=gnu11"],
        Language.CXX: ["-x", "c++", dialect],
        Language.CUDA: [*_CUDA, gpu, dialect, *map(str, prelude)],
    }[unit.language]
    arguments += [f"-I{folder}" for folder in flags.include_dirs]
    for folder in (declarations.INCLUDE_DIR, *flags.system_include_dirs):
        arguments += ["-isystem", str(folder)]
    if compiler_headers := libclang.compiler_include_dir():
        arguments += ["-idirafter", compiler_headers]
    if flags.openmp:
        # Without -fopenmp, clang shows the statements under a pragma as the plain C++ they are.
        arguments.append("-D_OPENMP=201511")
    arguments += _LENIENCE
    if unit.language is Language.C:  # only this shows a call of a CUDA function that we lack
        arguments.append("-Werror=implicit-function-declaration")
    return [*arguments, *(f"-D{name}={value}" for name, value in flags.defines)]
