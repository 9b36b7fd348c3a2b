"""Builds one of the benchmarks' own CUDA files twice: with nvcc, and through cu2cl."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.request import Request, UnavailableError


def require_nvcc() -> None:
    if not shutil.which("nvcc"):
        raise UnavailableError("nvcc is not on the PATH")


def require_gpu() -> None:
    require_nvcc()
    listing = shutil.which("nvidia-smi")
    if not listing or subprocess.run([listing, "-L"], capture_output=True, check=False).returncode:
        raise UnavailableError("there is no NVIDIA GPU")


def original(source: Path, request: Request, options: Sequence[str] = ()) -> Path:
    program = request.work / f"{source.stem}-cuda"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        usual = ["-O3", "-std=c++17", "-arch=native"]
        subprocess.run(["nvcc", *usual, source, "-o", program, *options], check=True)
    return program


def translation(source: Path, request: Request) -> Path:
    folder = request.work / f"{source.stem}-opencl"
    translate = [sys.executable, "-m", "cu2cl", "translate"]
    subprocess.run([*translate, source, "-o", folder], stdout=sys.stderr, check=True)
    subprocess.run(["make", "--silent", f"-j{request.jobs}", "-C", folder], check=True)
    return folder / source.stem
