"""An original kernel's PTX is rewritten for OpenCL, and on NVIDIA's it computes what CUDA would."""

import ctypes
import struct
import subprocess
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from cu2cl.harness.reference.gpu_toolkit import find_gpu, find_toolkit
from cu2cl.harness.reference.model import NoReferenceError
from cu2cl.harness.replay.ptx import PtxError, original_kernel, set_arguments
from cu2cl.harness.replay.ptx_text import kernel_text
from cu2cl.text.mangling import source_name

MODULE = """\
// a comment; with { marks
.version 8.0
.target sm_80
.address_size 64

.extern .func  (.param .b64 func_retval0) malloc
(
	.param .b64 malloc_param_0
)
;
.extern .func __assertfail
(
	.param .b64 __assertfail_param_0
)
;
.global .attribute(.managed) .align 4 .u32 counter = 5;
.global .align 8 .u64 link = generic(counter);
.const .align 4 .b8 _ZN2ns5tableE[8] = {0, 0, 128, 63};
.extern .shared .align 16 .b8 floats[];
.extern .shared .align 64 .b8 x[];
.func  (.param .b32 func_retval0) _Z6helperv()
{
	ld.const.f32 %f1, [_ZN2ns5tableE+4];
	ret;
}
.visible .entry work(
	.param .u64 .ptr .align 1 work_param_0
)
.maxntid 64, 1, 1
{
	mov.u32 %r1, %tid.x;
	mov.u32 %r2, floats;
	ld.shared.u32 %r3, [x+8];
	mov.u32 %r4, %dynamic_smem_size;
	{ call.uni (retval0), _Z6helperv, (); }
	ld.global.u32 %r5, [counter];
$L__BB1_2:
	ret;
}
.entry follow() { ld.global.u64 %rd1, [link]; }
.entry allocate() { call.uni (retval0), malloc, (param0); }
.entry together() { mov.u32 %r1, %envreg2; }
.entry check() { call.uni __assertfail, (param0); }
"""


def rewritten(name, *others, shared_bytes=0, variables=None):
    return kernel_text(
        [MODULE, *others], name, shared_bytes=shared_bytes, variables=variables or {}
    )


def test_only_what_the_kernel_uses_is_kept():
    text = rewritten("work")
    assert text.startswith(".version 8.0\n.target sm_80\n.address_size 64\n")
    assert "_Z6helperv()" in text
    assert ".global .align 4 .u32 counter = 5;" in text
    assert ".param .u64 work_param_0" in text
    assert not any(name in text for name in ("malloc", "link", "follow", "assertfail"))


def test_dynamic_shared_arrays_become_one_of_the_launchs_size():
    text = rewritten("work", shared_bytes=200)
    assert text.count(".shared .align") == 1
    assert ".shared .align 64 .b8 cu2cl_dynamic_shared[200];" in text
    for use in ("%r1, %tid.x;", "%r2, cu2cl_dynamic_shared;", "[cu2cl_dynamic_shared+8]", ", 200;"):
        assert use in text


def test_variables_start_with_their_recorded_contents():
    contents = {"ns::table": bytes([1, 0, 2, 0, 0, 0, 0, 0]), "counter": bytes(4), "other": b"1"}
    text = rewritten("work", variables=contents)
    assert ".const .align 4 .b8 _ZN2ns5tableE[8] = {1, 0, 2};" in text
    assert ".global .align 4 .b8 counter[4];" in text


def test_a_failed_assertion_traps():
    text = rewritten("check")
    assert "trap;" in text
    assert ".extern" not in text


def test_copies_of_a_kernel_must_agree():
    assert rewritten("work", MODULE.replace("BB1_", "BB7_")) == rewritten("work")
    with pytest.raises(PtxError, match="several sources"):
        rewritten("work", MODULE.replace("%tid.x", "%tid.y"))


@pytest.mark.parametrize(
    ("name", "variables", "reason"),
    [
        ("_Z6helperv", {}, "not in the program's PTX"),
        ("allocate", {}, "uses malloc"),
        ("together", {}, "whole grid"),
        ("follow", {"link": bytes(8)}, "link holds an address"),
        ("work", {"ns::table": bytes(4)}, "has 8 bytes, but 4"),
    ],
)
def test_what_cannot_be_loaded_has_a_reason(name, variables, reason):
    with pytest.raises(PtxError, match=reason):
        rewritten(name, variables=variables)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plain", "plain"),
        ("_Z2tvIiE", "tv<int>"),
        ("_ZN34_INTERNAL_305e9065_4_a_cu_a9e006ec2ns3cntE", "ns::cnt"),
        ("_INTERNAL_305e9065_4_a_cu_a9e006ec::ns::(anonymous namespace)::v", "ns::v"),
        ("__nv_static_25__305e9065_4_a_cu_a9e006ec_st", "st"),
    ],
)
def test_source_name(name, expected):
    assert source_name(name) == expected


SOURCE = """
#include <cassert>
#include <cstdio>
struct Job { char tag; double scale; const int *extra; };
struct Empty {};
namespace ns { __constant__ int table[4]; static __device__ int bias = 1; }
__managed__ int shift = 1;
__device__ int lots[1 << 18];
extern __shared__ int cells[];
extern __shared__ unsigned same[];

extern "C" __global__ void work(int *out, const int *in, Job job, bool on, Empty, short step) {
    __shared__ int fixed[64];
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    assert(on);
    cells[t] = in[i];
    fixed[t] = job.extra[t];
    __syncthreads();
    out[i] = int(same[63 - t]) * job.scale + fixed[63 - t] + ns::table[t % 4] + ns::bias + shift +
             job.tag + step + lots[i * 2048] + __shfl_xor_sync(~0u, t, 1);
}
extern "C" __global__ void change() { ns::bias++; }
extern "C" __global__ void speak(int n) { printf("said %d %.1f\\n", n, n / 2.0); }
"""


def compile_ptx(folder: Path, arch: str | None) -> Path:
    try:
        toolkit = find_toolkit()
        arch = arch or toolkit.architecture_for(find_gpu())
    except NoReferenceError as error:
        pytest.skip(error.reason)
    (folder / "a.cu").write_text(SOURCE)
    subprocess.run([*toolkit.nvcc, f"-arch={arch}", "-ptx", "a.cu"], cwd=folder, check=True)
    return folder / "a.ptx"


def contents():
    return {
        "ns::table": struct.pack("4i", 10, 20, 30, 0),
        "ns::bias": struct.pack("i", 1000),
        "shift": struct.pack("i", -7),
        "lots": np.arange(1 << 18, dtype=np.int32).tobytes(),
    }


@pytest.mark.parametrize("name", ["work", "speak"])
def test_the_toolkit_assembles_the_rewritten_text(tmp_path, name):
    module = compile_ptx(tmp_path, "sm_80").read_text()
    text = kernel_text([module], name, shared_bytes=256, variables=contents())
    (tmp_path / "cut.ptx").write_text(text)
    command = [*find_toolkit().nvcc, "-arch=sm_80", "-cubin", "cut.ptx"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def context():
    platforms = [platform for platform in cl.get_platforms() if "NVIDIA" in platform.name]
    if not platforms:
        pytest.skip("NVIDIA's OpenCL is not installed")
    return cl.Context(platforms[0].get_devices()[:1])


@pytest.fixture(scope="module")
def ptx_files(context, tmp_path_factory):
    return [compile_ptx(tmp_path_factory.mktemp("ptx"), None)]


def test_kernel_computes_through_opencl(context, ptx_files):
    queue = cl.CommandQueue(context)
    i = np.arange(128, dtype=np.int32)
    out, source, extra = (
        cl.SVMAllocation(context, i.nbytes, 0, cl.svm_mem_flags.READ_WRITE) for _ in range(3)
    )
    cl.enqueue_copy(queue, source, i * 3)
    cl.enqueue_copy(queue, extra, i * 5)
    kernel = original_kernel(context, ptx_files, "work", shared_bytes=256, variables=contents())
    job = struct.pack("bdP", -3, 2.0, extra.svm_ptr + 4)
    values = [struct.pack("P", out.svm_ptr), struct.pack("P", source.svm_ptr), job, b"\1", b"\0"]
    with pytest.raises(PtxError, match="6 parameters"):
        set_arguments(kernel, values, [])
    reachable = [memory.svm_ptr for memory in (out, source, extra)]
    set_arguments(kernel, [*values, struct.pack("h", -300)], reachable)
    cl.enqueue_nd_range_kernel(queue, kernel, (128,), (64,))
    result = np.empty_like(i)
    cl.enqueue_copy(queue, result, out)
    t = i % 64
    expected = (i - t + 63 - t) * 6 + (64 - t) * 5 + np.array([10, 20, 30, 0])[t % 4]
    assert result.tolist() == (expected + 1000 - 7 - 3 - 300 + i * 2048 + (t ^ 1)).tolist()


def test_kernel_prints_through_opencl(context, ptx_files, capfd):
    kernel = original_kernel(context, ptx_files, "speak", shared_bytes=0, variables={})
    set_arguments(kernel, [struct.pack("i", 5)], [])
    queue = cl.CommandQueue(context)
    cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,))
    queue.finish()
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out == "said 5 2.5\n"


def test_too_much_shared_memory_has_a_reason(context, ptx_files):
    with pytest.raises(PtxError, match="shared"):
        original_kernel(context, ptx_files, "work", shared_bytes=1 << 20, variables={})
