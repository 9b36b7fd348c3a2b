"""Loads an original kernel, as nvcc compiled it, through NVIDIA's OpenCL."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyopencl as cl

from cu2cl.harness.replay.ptx_text import PtxError, kernel_text
from cu2cl.harness.replay.svm import SvmError, declare_reach

__all__ = ["PtxError", "original_kernel", "set_arguments"]


def original_kernel(
    context: cl.Context,
    ptx_files: Sequence[Path],
    name: str,
    *,
    shared_bytes: int,
    variables: Mapping[str, bytes],
) -> cl.Kernel:
    """The kernel with this mangled name. Raises `PtxError` if it cannot be loaded.

    `variables` has the contents of module variables by qualified name, such as `ns::table`. They
    are set once: what a launch writes to one stays for the next, and cannot be read back.
    """
    devices = context.devices
    if not all("NVIDIA" in device.platform.name for device in devices):
        raise PtxError("only NVIDIA's OpenCL loads PTX")
    modules = (path.read_text(encoding="utf-8", errors="replace") for path in ptx_files)
    text = kernel_text(modules, name, shared_bytes=shared_bytes, variables=variables)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            program = cl.Program(context, devices, [text.encode()] * len(devices)).build()
        return cl.Kernel(program, name)
    except cl.Error as error:
        found = re.search(r"\b(?:error|fatal)\s*: (.*)", str(error))
        complaint = found[1] if found else str(error).partition("\n")[0]
        raise PtxError(f"the driver refuses the kernel's PTX: {complaint}") from error


def set_arguments(kernel: cl.Kernel, values: Sequence[bytes], reachable: Sequence[int]) -> None:
    """Sets every parameter by value, a pointer as its 8 bytes. Raises `PtxError`.

    `reachable` has the address of each SVM allocation that the kernel may touch.
    """
    if len(values) != kernel.num_args:
        raise PtxError(f"the kernel has {kernel.num_args} parameters, not {len(values)}")
    try:
        for index, value in enumerate(values):
            kernel.set_arg(index, value)
        declare_reach(kernel, reachable)
    except (cl.Error, SvmError) as error:
        raise PtxError(f"the driver refuses the kernel's arguments: {error}") from error
