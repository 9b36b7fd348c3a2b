"""What the stand-in for nvcc says when a build asks about it, as CMake does."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from cu2cl.project.command import Option, last_value

TOOK_ON_TRUST = "took-on-trust"  # a file that says so

_USERS_TRIAL = re.compile(r"(?!CMakeCUDACompiler|OpenMP).*\.cu")  # those two are CMake's own
_BANNER = """\
nvcc: NVIDIA (R) Cuda compiler driver
A stand-in, for reading this build
Cuda compilation tools, release 12.8, V12.8.0
"""
# CMake learns the toolkit's folders, the linker and the default architecture from these lines.
_STEPS = """\
#$ TOP={0}
#$ PATH={0}/bin
#$ INCLUDES="-I{0}/include"
#$ LIBRARIES="-L{0}/lib64"
#$ cicc -arch compute_75
#$ g++ -o a.out "-L{0}/lib64" -lcudadevrt -lcudart_static
"""
# And it looks for these strings in what was compiled. Run, it must print the GPU's architecture.
_TRIAL_PROGRAM = """\
#!/bin/sh
# INFO:compiler[NVIDIA]
# INFO:compiler_version[00000012.00000008.00000000]
# INFO:platform[Linux]
# INFO:simulate[GNU]
# INFO:arch[]
# INFO:standard_default[17]
# INFO:dialect_default[17]
# INFO:extensions_default[ON]
# INFO:sizeof_dptr[08]
# INFO:abi[ELF]
case $0 in *ABI*) echo 75 ;; *) exit 1 ;; esac
"""


def answer(options: Sequence[Option], toolkit: Path) -> int:
    """Serves a command that makes nothing for a target."""
    names = {name for name, _ in options}
    files = [value for name, value in options if not name and value]
    output = last_value(options, "-o")
    if "-v" in names or "--dryrun" in names:
        sys.stderr.write(_STEPS.format(toolkit))
    if "--version" in names:
        sys.stdout.write(_BANNER)
    elif "--list-gpu-arch" in names or "--list-gpu-code" in names:
        sys.stdout.write("compute_75\n" if "--list-gpu-arch" in names else "sm_75\n")
    elif "-E" in names:
        words = [*host_words(options, Path.cwd()), f"-I{toolkit}/include", "-E", "-x", "c++"]
        return call(["c++", *words, *files, *(["-o", output] if output else [])])
    elif names & {"-M", "-MM"}:
        if output := output or last_value(options, "-MF"):
            Path(output).touch()
    elif any(map(os.path.lexists, files)):
        suffixes = [name[1:] for name in ("-ptx", "-cubin", "-fatbin", "-cuda") if name in names]
        default = f"{Path(files[0]).stem}.{[*suffixes, 'o'][0]}"
        path = Path(output or (default if suffixes or "-c" in names else "a.out"))
        if not suffixes and any(_USERS_TRIAL.fullmatch(Path(file).name) for file in files):
            (toolkit / TOOK_ON_TRUST).touch()
        if not path.is_char_device():
            path.write_text(_TRIAL_PROGRAM)
            path.chmod(0o755)
    return 0


def is_own_trial(file: str) -> bool:
    """Whether `answer` wrote it, so that no real linker can use it."""
    path = Path(file)
    return path.suffix == ".o" and path.is_file() and path.read_bytes() == _TRIAL_PROGRAM.encode()


def host_words(options: Sequence[Option], folder: Path) -> list[str]:
    """Those of a command's options that the host's compiler needs, as it spells them."""
    words = []
    for name, value in options:
        if value is not None and name in ("-I", "-iquote", "-isystem", "-include"):
            words += [name, str(folder / value)]
        elif value is not None and name in ("-D", "-U", "-std"):
            words.append(f"{name}={value}" if name == "-std" else name + value)
        elif re.fullmatch(r"-O\d|-f(permissive|common|wrapv)|-march=.+", name):
            words.append(name)
    return words


def call(command: Sequence[str], environment: Mapping[str, str] | None = None) -> int:
    """Runs a real tool. Few stand-ins do, and the import would add a fifth to each of the rest."""
    import subprocess

    return subprocess.call(command, env=environment)
