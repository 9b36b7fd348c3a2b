"""NVIDIA's toolkit and GPU: where they are, and whether they suit each other."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from cu2cl import toolchain
from cu2cl.harness.reference.model import NoReferenceError

_OLDEST_TOOLKIT = (11, 8)
_OLDEST_DRIVER = (12, 4)  # the first that tells the sizes of a kernel's parameters
_DRIVER_SECONDS = 30

# Runs in a process of its own, as one that has initialised CUDA cannot use it after a fork.
_ASK_DRIVER = """
import ctypes
try:
    driver = ctypes.CDLL("libcuda.so.1")
except OSError:
    raise SystemExit("NVIDIA's driver is not installed")
version, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
status = (
    driver.cuInit(0)
    or driver.cuDriverGetVersion(ctypes.byref(version))
    or driver.cuDeviceGetAttribute(ctypes.byref(major), 75, 0)
    or driver.cuDeviceGetAttribute(ctypes.byref(minor), 76, 0)
)
if status:
    raise SystemExit(f"NVIDIA's driver finds no GPU that it can use (error {status})")
print(version.value, major.value * 10 + minor.value)
"""


@dataclass(frozen=True)
class Gpu:
    """The GPU that CUDA numbers 0."""

    driver: tuple[int, int]  # the release of CUDA that its driver implements
    capability: int  # 90 for sm_90


@dataclass(frozen=True)
class Toolkit:
    nvcc: tuple[str, ...]
    identity: str  # differs between any two builds
    release: tuple[int, int]
    include_dirs: tuple[Path, ...]
    library_dirs: tuple[Path, ...]

    def architecture_for(self, gpu: Gpu) -> str:
        """The GPU's own, or else the nearest before it, whose PTX the driver will compile."""
        if gpu.driver < _OLDEST_DRIVER or gpu.driver[0] < self.release[0]:
            needed = max(_OLDEST_DRIVER, (self.release[0], 0))
            raise NoReferenceError(
                f"NVIDIA's driver is for CUDA {_dotted(gpu.driver)}, and one for "
                f"{_dotted(needed)} or later is needed"
            )
        listing = toolchain.capture([*self.nvcc, "--list-gpu-arch"]).stdout
        known = [int(number) for number in re.findall(r"compute_(\d+)\b", listing)]
        if usable := [number for number in known if number <= gpu.capability]:
            return f"sm_{max(usable)}"
        raise NoReferenceError(
            f"nvcc {_dotted(self.release)} cannot compile for this GPU (sm_{gpu.capability})"
        )

    def library(self, name: str) -> Path | None:
        """A shared library of the toolkit. Some installations have only its versioned name."""
        found = (path for f in self.library_dirs for path in sorted(f.glob(f"lib{name}.so*")))
        return next(found, None)


def find_toolkit() -> Toolkit:
    """Raises `NoReferenceError` if there is no nvcc that can be used."""
    nvcc = _nvcc_command()
    identity = toolchain.capture([*nvcc, "--version"]).stdout
    found = re.search(r"release (\d+)\.(\d+)", identity)
    if found is None:
        raise NoReferenceError(f"{nvcc[0]} does not work as nvcc", identity)
    release = (int(found[1]), int(found[2]))
    if release < _OLDEST_TOOLKIT:
        raise NoReferenceError(
            f"nvcc is release {_dotted(release)}, and {_dotted(_OLDEST_TOOLKIT)} or later is needed"
        )
    profile = toolchain.capture([*nvcc, "--dryrun", "-E", "-x", "cu", os.devnull]).stdout
    libraries = _folders(profile, "LIBRARIES")
    # A distribution's toolkit names only its stubs, and has the rest in the folder above them.
    libraries = [folder.parent if folder.name == "stubs" else folder for folder in libraries]
    includes = _folders(profile, "INCLUDES") + _folders(profile, "SYSTEM_INCLUDES")
    return Toolkit(nvcc, identity, release, tuple(includes), tuple(dict.fromkeys(libraries)))


def find_gpu() -> Gpu:
    """Raises `NoReferenceError` if there is none."""
    answer = _ask_driver(os.environ.get("CUDA_VISIBLE_DEVICES"))
    if isinstance(answer, str):
        raise NoReferenceError(answer)
    return answer


@functools.cache
def _ask_driver(_visible_devices: str | None) -> Gpu | str:
    try:
        result = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _ASK_DRIVER],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_DRIVER_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "NVIDIA's driver does not answer"
    if result.returncode:
        return result.stderr.strip().rpartition("\n")[2] or "NVIDIA's driver crashes"
    version, capability = map(int, result.stdout.split()[-2:])
    return Gpu((version // 1000, version % 1000 // 10), capability)


def _nvcc_command() -> tuple[str, ...]:
    homes = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    candidates = ("nvcc", *(f"{home}/bin/nvcc" for home in homes if home))
    command = toolchain.Tool("nvcc", "NVCC", candidates, "nvidia-cuda-toolkit").command()
    if command is None:
        chosen = os.environ.get("NVCC", "").strip()
        raise NoReferenceError(
            f"NVCC is '{chosen}', which was not found" if chosen else "nvcc was not found"
        )
    program = Path(shutil.which(command[0]) or command[0]).absolute()
    # nvcc looks for its own files beside the name that it was started by.
    return (str(program.resolve() if program.resolve().name == "nvcc" else program), *command[1:])


def _folders(profile: str, variable: str) -> list[Path]:
    """The folders in one of the settings that `nvcc --dryrun` prints."""
    settings = re.findall(rf"^#\$ {variable}=(.*)", profile, re.MULTILINE)
    words = [re.sub(r"^-(isystem|I|L)", "", w) for line in settings for w in shlex.split(line)]
    return [Path(word).resolve() for word in words if word]


def _dotted(release: tuple[int, int]) -> str:
    return f"{release[0]}.{release[1]}"
