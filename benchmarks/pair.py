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


def require_gpu(request: Request) -> None:
    require_nvcc()
    if request.build_only and request.arch:
        return
    listing = shutil.which("nvidia-smi")
    if not listing or subprocess.run([listing, "-L"], capture_output=True, check=False).returncode:
        raise UnavailableError("there is no NVIDIA GPU")


def has_gpu(request: Request) -> bool:
    try:
        require_gpu(request)
    except UnavailableError:
        return False
    return True


def original(source: Path, request: Request, options: Sequence[str] = ()) -> Path:
    program = request.work / f"{source.stem}-cuda"
    if not request.prebuilt:
        usual = ["-O3", "-std=c++17", f"-arch={request.arch or 'native'}"]
        subprocess.run(["nvcc", *usual, source, "-o", program, *options], check=True)
    return program


def translation(source: Path, request: Request) -> Path:
    folder = request.work / f"{source.stem}-opencl"
    if request.prebuilt:
        return folder / source.stem
    translate = [sys.executable, "-m", "cu2cl", "translate"]
    subprocess.run([*translate, source, "-o", folder], stdout=sys.stderr, check=True)
    subprocess.run(["make", "--silent", f"-j{request.jobs}", "-C", folder], check=True)
    return folder / source.stem
