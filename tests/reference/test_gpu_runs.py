"""On a GPU, an original prints the same whether or not it is traced, and its record is right."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path

import pytest

from cu2cl.harness.reference.gpu import build_gpu, gpu_problem
from cu2cl.project.discover import discover
from cu2cl.project.options import read_options
from cu2cl.text.mangling import source_name

PROGRAMS = sorted(Path(__file__).parent.parent.glob("programs/*/*/"))
PRELUDE = """
#include <cassert>
#include <cstdio>
extern "C" __global__ void add(int *x, int amount) { x[threadIdx.x] += amount; }
"""

pytestmark = pytest.mark.slow


@dataclass(frozen=True)
class Trace:
    stdout: str
    events: list[dict]
    memory: bytes

    def of(self, kind):
        return [event for event in self.events if event["event"] == kind]

    @property
    def launches(self):
        """Each with the places of its blocks' later contents under "after", if it has them."""
        following = [*self.events[1:], {"event": None}]
        return [
            {**event, "after": after["blocks"] if after["event"] == "after" else None}
            for event, after in zip(self.events, following, strict=True)
            if event["event"] == "launch"
        ]

    @property
    def amounts(self):
        return [struct.unpack("i", bytes.fromhex(e["arguments"][1]))[0] for e in self.launches]

    def changes(self, launch):
        """The size of each block by its name, with its first int before and after."""
        return {
            source_name(block.get("variable", "")): (
                block["bytes"],
                *(struct.unpack_from("i", self.memory, at)[0] for at in (block["before"], after)),
            )
            for block, after in zip(launch["blocks"], launch["after"], strict=True)
        }


@pytest.fixture(scope="module", autouse=True)
def _gpu():
    if problem := gpu_problem():
        pytest.skip(problem)


def run_both_ways(cuda, paths, options="", fill=-1):
    program = build_gpu(discover(paths, read_options(options)), 2).program
    folders = [cuda.folder / name for name in ("idle", "traced")]
    results = []
    for folder, limit in zip(folders, (0, 1 << 28), strict=True):
        folder.mkdir()
        env = {"CU2CL_PROBE": folder, "CU2CL_PROBE_TRACE": limit, "CU2CL_PROBE_FILL": fill}
        result = cuda.execute(["timeout", "20", program], env={k: str(v) for k, v in env.items()})
        assert result.returncode == 0, f"{folder.name}: {result.stdout}{result.stderr}"
        results.append(result.stdout)
    assert results[0] == results[1]
    events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
    memory = folder / "memory.bin"
    return Trace(results[0], events, memory.read_bytes() if memory.exists() else b"")


def trace(cuda, source, options="", fill=-1, files=None):
    cuda.write({"main.cu": PRELUDE + source, **(files or {})})
    return run_both_ways(cuda, [cuda.folder], options, fill)


@pytest.mark.parametrize("folder", PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_program_prints_its_expected_output(cuda, folder):
    traced = run_both_ways(cuda, [folder])
    assert traced.stdout == (folder / "expected.txt").read_text()
    assert any(launch["after"] for launch in traced.launches)


def test_a_launch_is_recorded_with_its_arguments_and_variables(cuda):
    source = """
        struct Job { char tag; int *out; };
        namespace ns { __constant__ int table[3] = {4}; static __device__ int calls = 10; }
        __device__ int total = 20;
        template <class T> __global__ void work(Job job, T step, bool) {
            if (blockIdx.x + blockIdx.y + threadIdx.x + threadIdx.z) return;
            *job.out = ns::table[0] + step, ns::calls++, total += 2;
        }
        int main() {
            cudaDeviceProp p;
            cudaGetDeviceProperties(&p, 0);
            printf("%d %s", p.clockRate > 0 && p.memoryClockRate > 0 && p.deviceOverlap, p.name);
            for (int round = 0; round < 2; ++round) {
                int *out, *unreached;
                cudaMalloc(&out, 40);
                cudaMalloc(&unreached, 80);
                work<short><<<dim3(2, 3), dim3(4, 1, 5), 96>>>({'a', out}, 3, true);
                cudaDeviceReset();
            }
        }
    """
    traced = trace(cuda, source, fill=1)
    assert {f"1 {event['name']}" for event in traced.of("device")} == {traced.stdout}
    assert len(traced.launches) == 2
    for launch in traced.launches:
        assert launch["name"] == "_Z4workIsEv3JobT_b"
        assert (launch["grid"], launch["block"], launch["shared"]) == ([2, 3, 1], [4, 1, 5], 96)
        assert (len(launch["arguments"][0]), *launch["arguments"][1:]) == (32, "0300", "01")
        assert traced.changes(launch) == {
            "": (40, 0x01010101, 7),
            "ns::table": (12, 4, 4),
            "ns::calls": (4, 10, 11),
            "total": (4, 20, 22),
        }


def test_variables_of_linked_device_code_are_recorded_once(cuda):
    source = """
        extern __device__ int shared;
        static __device__ int own = 1;
        __managed__ int managed = 2;
        __device__ int twice(int);
        __global__ void work() { shared = twice(shared), own++, managed++; }
        int main() { work<<<1, 1>>>(); return cudaDeviceSynchronize(); }
    """
    other = "__device__ int shared = 3;\n__device__ int twice(int x) { return 2 * x; }"
    traced = trace(cuda, source, files={"other.cu": other})
    (launch,) = traced.launches
    assert len(launch["blocks"]) == 3
    assert traced.changes(launch) == {"shared": (4, 3, 6), "own": (4, 1, 2), "managed": (4, 2, 3)}


def test_a_managed_variable_that_the_host_never_touches_is_recorded(cuda):
    source = """
        __managed__ int managed = 2;
        __global__ void work() { managed++; }
        int main() { work<<<1, 1>>>(); return cudaDeviceSynchronize(); }
    """
    traced = trace(cuda, source)
    assert traced.changes(traced.launches[0]) == {"managed": (4, 2, 3)}


@pytest.mark.parametrize("options", ["", "--default-stream per-thread"])
def test_every_kind_of_memory_is_tracked_and_filled(cuda, options):
    source = """
        __global__ void ignore(int *, int) {}
        alignas(4096) int own[1024] = {9};
        int main() {
            int *p[8];
            size_t pitch;
            cudaPitchedPtr box;
            cudaMallocManaged(&p[0], 4);
            cudaMallocHost(&p[1], 8);
            cudaHostAlloc(&p[2], 12, cudaHostAllocMapped);
            cudaMallocAsync(&p[3], 16, 0);
            cudaMemPool_t pool;
            cudaDeviceGetDefaultMemPool(&pool, 0);
            cudaMallocFromPoolAsync(&p[4], 20, pool, 0);
            cudaMallocPitch(&p[5], &pitch, 10, 3);
            cudaMalloc3D(&box, make_cudaExtent(10, 2, 4));
            p[6] = (int *)box.ptr;
            cudaHostRegister(own, sizeof own, cudaHostRegisterMapped);
            cudaHostGetDevicePointer(&p[7], own, 0);
            printf("%zu %zu", pitch * 3, box.pitch * 8);
            assert(cudaFreeHost(p[5]) != cudaSuccess);
            for (int *x : p) add<<<1, 1>>>(x, 1);
            cudaDeviceSynchronize();
            cudaFree(p[0]), cudaFreeHost(p[1]), cudaFreeHost(p[2]), cudaFreeAsync(p[3], 0);
            cudaFree(p[4]), cudaFree(p[5]), cudaFree(p[6]), cudaHostUnregister(own);
            for (int *x : p) ignore<<<1, 1>>>(x, 0);
        }
    """
    traced = trace(cuda, source, options, fill=2)
    sizes = [4, 8, 12, 16, 20, *map(int, traced.stdout.split())]
    expected = [(size, 0x02020202, 0x02020203) for size in sizes] + [(4096, 9, 10)]
    changes = [traced.changes(launch) for launch in traced.launches]
    assert changes == [{"": change} for change in expected] + [{}] * 8


@pytest.mark.parametrize("options", ["", "--default-stream per-thread"])
def test_every_form_of_launch_is_recorded_unless_cuda_refuses_it(cuda, options):
    source = """
        __global__ void __launch_bounds__(64) bounded(int *, int) {}
        void show() { printf("%s ", cudaGetErrorName(cudaGetLastError())); }
        int main() {
            int *x, n;
            void *arguments[] = {&x, &n};
            cudaMalloc(&x, 4096);
            cudaLaunchConfig_t config = {1, 1};
            add<<<1, 1025>>>(x, -1);
            add<<<1, 1>>>(x, 1), show();
            n = 2, cudaLaunchKernel((void *)add, 1, 1, arguments), show();
            n = 3, cudaLaunchCooperativeKernel((void *)add, 1, 1, arguments), show();
            cudaLaunchKernelEx(&config, add, x, 4), show();
            add<<<0, 1>>>(x, -2), show();
            add<<<dim3(1, 65536), 1>>>(x, -3), show();
            add<<<1, dim3(1, 1, 65)>>>(x, -4), show();
            add<<<1, 1, 48 * 1024 + 1>>>(x, -5), show();
            bounded<<<1, 65>>>(x, -6), show();
            n = -7, cudaLaunchCooperativeKernel((void *)add, 1 << 20, 1, arguments), show();
            add<<<1, 1024, 48 * 1024>>>(x, 5), show();
            cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000);
            add<<<1, 1, 60000>>>(x, 6), show();
        }
    """
    traced = trace(cuda, source, options)
    succeeded = [word == "cudaSuccess" for word in traced.stdout.split()]
    assert succeeded == [False] + [True] * 3 + [False] * 6 + [True] * 2
    assert traced.amounts == [1, 2, 3, 4, 5, 6]
    assert all(launch["after"] for launch in traced.launches)
    assert len({launch["stub"] for launch in traced.launches}) == 1


@pytest.mark.parametrize(
    ("options", "stream"), [("", "s[0]"), ("--default-stream per-thread", "0")]
)
def test_a_capture_is_left_alone(cuda, options, stream):
    source = """
        int main() {
            int *x, sum;
            cudaStream_t s[2];
            cudaGraph_t graph;
            cudaGraphExec_t exec;
            cudaMalloc(&x, 4);
            for (auto &one : s) cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking);
            cudaStreamBeginCapture(STREAM, cudaStreamCaptureModeGlobal);
            add<<<1, 1, 0, STREAM>>>(x, 100);
            assert(cudaStreamEndCapture(s[1], &graph) != cudaSuccess);
            add<<<1, 1, 0, s[1]>>>(x, 1);
            assert(cudaStreamEndCapture(STREAM, &graph) == cudaSuccess);
            cudaGraphInstantiateWithFlags(&exec, graph, 0);
            cudaGraphLaunch(exec, s[1]);
            add<<<1, 1, 0, s[1]>>>(x, 2);
            cudaDeviceSynchronize();
            cudaMemcpy(&sum, x, 4, cudaMemcpyDeviceToHost);
            printf("%d", sum);
        }
    """
    traced = trace(cuda, source, f"{options} -DSTREAM={stream}", fill=0)
    assert (traced.stdout, traced.amounts) == ("103", [1, 2])
    assert traced.launches[0]["after"] is None
    assert traced.changes(traced.launches[1]) == {"": (4, 101, 103)}
    assert traced.of("unseen graph")


def test_a_callback_may_wait_for_the_launching_thread(cuda):
    source = """
        #include <atomic>
        std::atomic<bool> go;
        int main() {
            int *x;
            cudaMalloc(&x, 4);
            add<<<1, 1>>>(x, 1);
            cudaLaunchHostFunc(0, [](void *) { while (!go) {} }, nullptr);
            for (int i = 0; i < 20; ++i) add<<<1, 1>>>(x, 2);
            go = true;
            cudaDeviceSynchronize();
            add<<<1, 1>>>(x, 3);
            return cudaDeviceSynchronize();
        }
    """
    traced = trace(cuda, source, fill=0)
    assert [bool(launch["after"]) for launch in traced.launches] == [True, *[False] * 20, True]
    assert traced.changes(traced.launches[-1]) == {"": (4, 41, 44)}


def test_a_failed_assertion_shows_when_it_would_have(cuda):
    source = """
        __global__ void fail(int *x, int) { assert(!x); }
        void show(cudaError_t error) { printf("%s ", cudaGetErrorName(error)); }
        int main() {
            int *x;
            cudaMalloc(&x, 4);
            fail<<<1, 1>>>(x, 1);
            show(cudaGetLastError());
            show(cudaDeviceSynchronize());
            show(cudaGetLastError());
            add<<<1, 1>>>(x, 2);
            show(cudaGetLastError());
            fail<<<1, 1>>>(x, 3);
            show(cudaGetLastError());
        }
    """
    traced = trace(cuda, source)
    assert traced.stdout.split() == ["cudaSuccess", *["cudaErrorAssert"] * 4]
    assert traced.amounts == [1]
    assert traced.launches[0]["after"] is None


def test_warp_functions_without_a_mask_take_the_active_lanes(cuda):
    source = """
        __global__ void sum(int *x) {
            int v = threadIdx.x;
            for (int by = 16; by; by /= 2) v += __shfl_down(v, by);
            if (threadIdx.x < 4) x[threadIdx.x] = v * 100 + __ballot(1) + __all(threadIdx.x < 4);
        }
        int main() {
            int *x;
            cudaMallocManaged(&x, 16);
            cudaMemPrefetchAsync(x, 16, 0);
            cudaMemPrefetchAsync(x, 16, cudaCpuDeviceId);
            sum<<<1, 32>>>(x);
            cudaThreadSynchronize();
            printf("%d %d", *x, cudaGetLastError());
        }
    """
    assert trace(cuda, source).stdout == "49616 0"
