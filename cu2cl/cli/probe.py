"""Tries one thing that may crash or hang, in a process that `doctor` starts for the purpose.

`python -m cu2cl.cli.probe libclang`, `... devices` or `... device INDEX` prints a line of JSON.
"""

import importlib
import json
import os
import sys
from typing import Any

_KERNEL = """
__kernel void square(__global int *x) { int i = get_global_id(0); x[i] = i * i; }
"""
_LONG_ATOMICS = ("cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics")
_SQUARES = [number * number for number in range(64)]


def _libclang() -> str:
    from importlib.metadata import version

    cindex = importlib.import_module("clang.cindex")
    unit = cindex.Index.create().parse("probe.c", unsaved_files=[("probe.c", "int x;")])
    if "x" not in (cursor.spelling for cursor in unit.cursor.get_children()):
        raise RuntimeError("it does not parse a declaration")
    return f"libclang-ng {version('libclang-ng')}"


def _devices(cl: Any) -> list[Any]:
    try:
        platforms = cl.get_platforms()
    except cl.Error:  # the loader found no driver
        return []
    return [device for platform in platforms for device in platform.get_devices()]


def _describe(cl: Any, device: Any) -> dict[str, object]:
    kinds = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu"}
    return {
        "name": device.name.strip(),
        "platform": device.platform.name.strip(),
        "type": next((name for bit, name in kinds.items() if device.type & bit), "other"),
        "opencl": " ".join(device.version.split()[:2]),
        "doubles": "cl_khr_fp64" in device.extensions,
        "long_atomics": all(name in device.extensions for name in _LONG_ATOMICS),
        "threads": device.max_work_group_size,
        "local": device.local_mem_size,
    }


def _try_device(cl: Any, device: Any) -> bool:
    """Runs a kernel on a buffer, then on shared virtual memory. Says whether there is any."""
    import numpy

    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, _KERNEL).build(["-cl-std=CL1.2"]), "square")

    def check(memory: Any) -> None:
        result = numpy.zeros(len(_SQUARES), numpy.int32)
        kernel(queue, result.shape, None, memory)
        cl.enqueue_copy(queue, result, memory)
        if result.tolist() != _SQUARES:
            raise RuntimeError("a test kernel gave a wrong result")

    size = 4 * len(_SQUARES)
    check(cl.Buffer(context, cl.mem_flags.READ_WRITE, size))
    if device.version.startswith("OpenCL 1.") or os.environ.get("CU2CL_MEMORY") == "buffers":
        return False
    has_svm = bool(device.svm_capabilities & cl.device_svm_capabilities.COARSE_GRAIN_BUFFER)
    if has_svm:
        check(cl.SVMAllocation(context, size, 0, cl.svm_mem_flags.READ_WRITE))
    return has_svm


def _answer(question: str, index: str = "0") -> object:
    if question == "libclang":
        return _libclang()
    cl = importlib.import_module("pyopencl")
    if question == "devices":
        return [_describe(cl, device) for device in _devices(cl)]
    return _try_device(cl, _devices(cl)[int(index)])


if __name__ == "__main__":
    try:
        print(json.dumps({"answer": _answer(*sys.argv[1:])}))
    except Exception as error:
        print(json.dumps({"problem": " ".join(str(error).split()) or type(error).__name__}))
