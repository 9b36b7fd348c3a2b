"""Runs OpenCL C against the device library, and spells a row as the translator would."""

import os
import re
import warnings
from collections.abc import Iterable, Sequence

import numpy as np
import pyopencl as cl

from cu2cl.native import NATIVE
from cu2cl.rules.model import Rule

LIBRARY_DIR = NATIVE / "device"


class Device:
    """The first OpenCL device, or the first whose platform's name contains $CU2CL_DEVICE."""

    def __init__(self) -> None:
        wanted = os.environ.get("CU2CL_DEVICE", "").lower()
        platforms = cl.get_platforms()
        platform = next((p for p in platforms if wanted in p.name.lower()), platforms[0])
        self.context = cl.Context(platform.get_devices()[:1])
        self.queue = cl.CommandQueue(self.context)
        self.is_nvidia = "NVIDIA" in platform.name
        self.options = ["-cl-std=CL1.2", "-cl-fp32-correctly-rounded-divide-sqrt"]
        self.options += ["-DCU2CL_NVIDIA"] * self.is_nvidia

    def build(self, libraries: Iterable[str], source: str, prefix: str = "") -> cl.Program:
        # Pasting the library in, not naming its folder, keeps the runtime's cache honest.
        seen: set[str] = set()
        text = "".join(_pasted(f"{name}.cl", seen) for name in ("core", *libraries) if name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            return cl.Program(self.context, prefix + text + source).build(
                self.options, cache_dir=False
            )

    def run(
        self, libraries: Iterable[str], source: str, *arrays: np.ndarray, grid: tuple[int, int]
    ) -> None:
        """Run the kernel `test` in (blocks, threads), updating the arrays in place."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffers = [cl.Buffer(self.context, flags, hostbuf=array) for array in arrays]
        kernel = cl.Kernel(self.build(libraries, source), "test")
        kernel(self.queue, (grid[0] * grid[1],), (grid[1],), *buffers)
        for array, buffer in zip(arrays, buffers, strict=True):
            cl.enqueue_copy(self.queue, array, buffer)


def _pasted(name: str, seen: set[str]) -> str:
    if name in seen:
        return ""
    seen.add(name)
    text = (LIBRARY_DIR / name).read_text()
    return re.sub(r'#include "(.*)"', lambda match: _pasted(match[1], seen), text)


def opencl_type(spelling: str) -> str:
    spelling = re.sub("long ?long", "long", spelling).replace("unsigned ", "u")
    return spelling.replace("signed ", "")


def opencl_call(rule: Rule, arguments: Sequence[str]) -> str:
    if not arguments and rule.replacement.endswith(")"):
        return rule.replacement
    if rule.arguments:
        arguments = [
            argument if "*" in cast else f"({opencl_type(cast)}){argument}"
            for argument, cast in zip(arguments, rule.arguments, strict=True)
        ]
    return f"{rule.replacement}({', '.join(arguments)})"


def prototype(rule: Rule) -> str:
    assert rule.signature
    return f"{rule.signature.result} {rule.name}({', '.join(rule.signature.parameters)})"
