"""A kernel reaches memory that was declared to it, on every device that has SVM."""

import numpy as np
import pyopencl as cl
import pytest

from cu2cl.harness.replay.svm import declare_reach

SOURCE = "__kernel void bump(ulong address) { ((__global int *)address)[get_global_id(0)] += 5; }"


def has_svm(device):
    try:
        return bool(device.svm_capabilities)
    except cl.Error:
        return False


def test_kernel_follows_an_address_that_is_no_svm_argument():
    devices = [d for platform in cl.get_platforms() for d in platform.get_devices() if has_svm(d)]
    if not devices:
        pytest.skip("no device has SVM")
    for device in devices:
        context = cl.Context([device])
        queue = cl.CommandQueue(context)
        memory = cl.SVMAllocation(context, 16, 0, cl.svm_mem_flags.READ_WRITE)
        values = np.arange(4, dtype=np.int32)
        cl.enqueue_copy(queue, memory, values)
        kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "bump")
        kernel.set_arg(0, np.uint64(memory.svm_ptr))
        declare_reach(kernel, [])
        declare_reach(kernel, [memory.svm_ptr])
        cl.enqueue_nd_range_kernel(queue, kernel, (4,), None)
        cl.enqueue_copy(queue, values, memory)
        assert values.tolist() == [5, 6, 7, 8], device.name
