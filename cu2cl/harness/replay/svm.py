"""Tells OpenCL which shared virtual memory a kernel may reach. pyopencl has no call for that."""

import ctypes
import functools
from collections.abc import Callable, Sequence

import pyopencl as cl
from pyopencl import _cl

_SVM_PTRS = 0x11B6  # CL_KERNEL_EXEC_INFO_SVM_PTRS


class SvmError(Exception):
    """The OpenCL runtime refused a list of addresses."""


def declare_reach(kernel: cl.Kernel, addresses: Sequence[int]) -> None:
    """Lists the SVM allocations that a kernel finds other than through SVM arguments.

    The list replaces any earlier one. An empty one, which runtimes may refuse, changes nothing.
    """
    if not addresses:
        return
    pointers = (ctypes.c_void_p * len(addresses))(*addresses)
    if status := _set_exec_info()(kernel.int_ptr, _SVM_PTRS, ctypes.sizeof(pointers), pointers):
        raise SvmError(f"clSetKernelExecInfo failed with error {status}")


@functools.cache
def _set_exec_info() -> Callable[..., int]:
    # A lookup in pyopencl's extension goes on to its libraries, and so finds the loader it uses.
    function = ctypes.CDLL(_cl.__file__).clSetKernelExecInfo
    function.argtypes = [ctypes.c_void_p, ctypes.c_uint32, ctypes.c_size_t, ctypes.c_void_p]
    function.restype = ctypes.c_int32
    return function
