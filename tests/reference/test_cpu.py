"""The CPU reference: what it accepts, how it schedules threads, and when it gives up."""

import os
import subprocess
from pathlib import Path

import pytest

from cu2cl.harness.reference.cpu import build_cpu
from cu2cl.harness.reference.model import SCHEDULE_VARIABLE, NoReferenceError
from cu2cl.project.discover import discover
from cu2cl.project.options import read_options

SHOW = """
template <class Launch> void show(int count, Launch launch) {
    int *out;
    cudaMallocManaged(&out, 4096 * sizeof *out);
    cudaMemset(out, 0, 4096 * sizeof *out);
    launch(out);
    if (cudaDeviceSynchronize() || cudaGetLastError()) printf("failed ");
    for (int i = 0; i < count; ++i) printf("%d ", out[i]);
}
#define SHOW(count, ...) show(count, [&](int *out) { __VA_ARGS__; })
"""


@pytest.fixture
def build(cuda):
    """Builds main.cu, and gives a function that runs it under a schedule."""

    def built(source, *, files=None, flags="", interleaved=False):
        cuda.write({"main.cu": source, "show.h": SHOW, **(files or {})})
        project = discover([cuda.folder], read_options(flags, [], [], None))
        program = build_cpu(project, 2, interleaved=interleaved).program

        def run(schedule=0, *arguments):
            return cuda.execute([program, *arguments], env={SCHEDULE_VARIABLE: str(schedule)})

        run.program = program
        return run

    return built


def words(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.split()


def test_launches_and_parameters_of_every_shape(build):
    run = build("""
        #include "show.h"
        struct Owner { int value; ~Owner() { value = -1; } };
        template <class A, class B> struct Pair { A a; B b; };
        namespace deep { template <int N> __global__ void set(int *out) { *out = N; } }
        __global__ void unnamed(int *out, const Owner, unsigned, float *, Pair<int, int>) {
            *out = 1;
        }
        __global__ void shapes(int out[], int (*rows)[2], const int &seen, long n = 7) {
            *out = rows[1][0] + seen + n;
        }
        __global__ void owned(int *__restrict__ out, Owner o) { out[threadIdx.x] = o.value++; }
        template <class... More> __global__ void sum(int *out, More... x) { *out = (x + ...); }
        template <class T>
        __global__ void typed(T *__restrict out, typename T::Value v) { out->v = v; }
        struct Box { typedef int Value; int v; };
        extern "C" __global__ void __launch_bounds__(64, 2) bounded(int *out) { *out = 3; }
        __global__ static void nothing(void) {}
        template <class T> __constant__ T mask[2];
        template <class T> __global__ void masked(int *out) { *out = mask<T>[1]; }
        struct Table { void (*entries[2])(int *); };
        int main() {
            SHOW(1, ::deep::set<(4 > 3)> << <1, 1 >> > (out));
            SHOW(1, unnamed<<<1, 1>>>(out, Owner{}, 0, nullptr, {1, 2}));
            SHOW(1, out[4] = 20, out[9] = 100,
                 shapes<<<1, 1>>>(out, (int (*)[2])(out + 2), out[9]));
            SHOW(2, owned<<<1, 2>>>(out, Owner{5}));
            SHOW(1, sum<<<1, 1>>>(out, 1, 2.5, 'a'));
            SHOW(1, typed<<<1, 1>>>((Box *)out, 8.9));
            SHOW(1, bounded<<<1, 65>>>(out));
            Table table = {{bounded, deep::set<9>}}, *at = &table;
            SHOW(1, if (at) at->entries[1]<<<1, 1>>>(out));
            SHOW(1, if (at) (*table.entries[0])<<<1, 64 >> 1>>>(out); nothing<<<1, 1>>>());
            SHOW(1, cudaMemcpyToSymbol(mask<char>, "AB", 2); masked<char><<<1, 1>>>(out));
        }
    """)
    assert " ".join(words(run())) == "1 1 127 5 5 100 8 failed 0 9 3 66"


def test_shared_memory_in_every_place_is_filled_by_the_schedule(build):
    run = build("""
        #include "show.h"
        __shared__ int outer[2];
        extern __shared__ int pool[];
        template <class T> __device__ T *dynamic() { extern __shared__ T typed[]; return typed; }
        __global__ void look(int *out) {
            static __shared__ int a, b[2];
            __shared__ struct { int x; } record;
            struct { int x; } __shared__ other;
            if (blockIdx.x == 1) {
                out[0] = outer[1], out[1] = pool[1], out[2] = b[1], out[3] = record.x + other.x * 0;
                out[4] = (void *)dynamic<char>() == pool && (void *)dynamic<double>() == pool;
            }
            a = outer[1] = pool[1] = b[1] = record.x = 77;
        }
        int main() { SHOW(5, look<<<3, 1, 8>>>(out)); }
    """)
    seen = [words(run(schedule)) for schedule in range(3)]
    assert seen[0] == ["0", "0", "0", "0", "1"]
    assert all(len(set(values[:4])) == 1 for values in seen)
    assert len({values[0] for values in seen} - {"77"}) == 3


def test_units_in_three_languages_and_their_variables(build):
    files = {
        "common.h": "__device__ int own = 1;\nextern __device__ int linked;\n",
        "other.cu": """
            #include "common.h"
            __device__ int linked = 40;
            static __global__ void change() { own = 5; linked += 2; }
            extern "C" void other() { change<<<1, 1>>>(); }
        """,
        "old.c": """
            #include <cuda_runtime.h>
            old() {
                struct cudaDeviceProp p;
                return cudaGetDeviceProperties(&p, 0), other(), p.major;
            }
        """,
        "plain.cpp": "#include <cuda.h>\nint plain() { return cudaThreadSynchronize(); }\n",
    }
    source = """
        #include "common.h"
        #include "show.h"
        extern "C" int old();
        int plain();
        __global__ void look(int *out) { out[0] = own, out[1] = linked; }
        int main() {
            printf("%d %d ", old(), plain());
            SHOW(2, look<<<1, 1>>>(out));
        }
    """
    assert words(build(source, files=files, flags="-std=c++11")()) == ["7", "0", "1", "42"]


def test_each_side_sees_its_own_cuda_arch(build):
    run = build("""
        #include "show.h"
        #ifdef __CUDA_ARCH__
        #define SIDE __CUDA_ARCH__
        #define BOTH __host__ __device__
        __device__ int extra() { return 5; }
        const int width = 3;
        #else
        const int width = 2;
        #define SIDE 1
        #define BOTH
        #endif
        #if __CUDA_ARCH__ < 600
        __device__ double atomicAdd(double *, double) { return -1; }
        #endif
        namespace n { struct S { int v; BOTH S() : v{0} { v = SIDE; } }; }
        __global__ void look(int *out) {
        #if __CUDA_ARCH__ >= 700
            out[0] = n::S().v, out[1] = extra() * width;
            out[2] = atomicAdd((double *)(out + 4), 1.0);
        #endif
        }
        int main() { printf("%d %d ", SIDE, n::S().v); SHOW(3, look<<<1, 1>>>(out)); }
    """)
    assert words(run()) == ["1", "1", "700", "15", "0"]


def test_schedules_reveal_races(build):
    run = build(
        """
        #include "show.h"
        __global__ void lastWarp(int *out) { if (threadIdx.x % 32 == 0) *out = threadIdx.x; }
        __global__ void lastLane(int *out) { *out = threadIdx.x; }
        __global__ void count(int *out) { out[0] += 1; atomicAdd(out + 1, 1); }
        int main() {
            SHOW(1, lastWarp<<<1, 64>>>(out));
            SHOW(1, lastLane<<<1, 32>>>(out));
            SHOW(2, count<<<1, 64>>>(out));
        }
        """,
        interleaved=True,
    )
    assert [" ".join(words(run(schedule))) for schedule in range(4)] == [
        "32 31 64 64",
        "0 31 64 64",
        "0 0 64 64",
        "0 31 1 64",
    ]


@pytest.mark.parametrize("interleaved", [False, True])
def test_lockstep_and_spin_waits_agree_under_every_schedule(build, interleaved):
    source = """
        #include "show.h"
        __device__ __attribute__((noinline)) void fold(volatile int *s, int t) {
            for (int d = 16; d > 0; d /= 2) if (t < d) s[t] += s[t + d];
        }
        __global__ void lockstep(int *out) {
            __shared__ int cells[64];
            volatile int *s = cells;
            int t = threadIdx.x;
            s[t] = t, s[t + 32] = 0;
            s[t] += s[t + 16]; s[t] += s[t + 8]; s[t] += s[t + 4];
            s[t] += s[t + 2]; s[t] += s[t + 1];
            atomicAdd(out, s[0]);
            s[t] = 0;
            for (int i = 0; i < t % 5; ++i) s[t] += 1;
            if (t >= 1) s[t] += s[t - 1];
            if (t >= 2) s[t] += s[t - 2];
            if (t >= 4) s[t] += s[t - 4];
            if (t >= 8) s[t] += s[t - 8];
            if (t >= 16) s[t] += s[t - 16];
            atomicAdd(out + 1, s[31]);
            s[t] = 1;
            fold(s, t);
            atomicAdd(out + 2, s[0]);
        }
        __global__ void counted(int *out) {
            __shared__ int count;
            volatile int *seen = &count;
            *seen = 0;
            atomicAdd(&count, 1);
            int first = *seen;
            if (threadIdx.x == 5) *seen = 100;
            if (threadIdx.x % 2) atomicAdd(&count, 2);
            atomicAdd(out, 1000 * first + *seen);
        }
        __global__ void relay(volatile int *out) {
            while (*out != 63 - threadIdx.x) {}
            *out = 64 - threadIdx.x;
        }
        __global__ void locked(int *out) {
            while (atomicCAS(out + 1, 0, 1)) {}
            ++*(volatile int *)out;
            __threadfence();
            atomicExch(out + 1, 0);
        }
        __global__ void chain(int *out) {
            while (atomicAdd(out, 0) != blockIdx.x) {}
            atomicAdd(out, 1);
        }
        __global__ void together(int *out) {
            atomicAdd(out, 1);
            while (atomicAdd(out, 0) < gridDim.x) {}
        }
        int main() {
            SHOW(3, lockstep<<<1, 32>>>(out));
            SHOW(1, counted<<<1, 32>>>(out));
            SHOW(1, relay<<<1, 64>>>(out));
            SHOW(1, locked<<<4, 64>>>(out));
            SHOW(1, chain<<<12, 1>>>(out));
            SHOW(1, together<<<24, 1>>>(out));
        }
    """
    run = build(source, interleaved=interleaved)
    expected = [32 * 496, 32 * 61, 32 * 32, 32 * 32132, 64, 256, 12, 24]
    for schedule in [3] if interleaved else range(3):
        assert [*map(int, words(run(schedule)))] == expected


def test_symbols_named_by_string(build):
    run = build("""
        #include "show.h"
        __constant__ int table[2];
        __device__ const char *pointer;
        __global__ void sum(int *out) { *out = table[0] + table[1] + !!pointer; }
        int main() {
            int values[] = {10, 200}, back = 0;
            const char *name = "table";
            cudaMemcpyToSymbol("table", values, sizeof values);
            cudaMemcpyToSymbol(pointer, &name, sizeof name);
            cudaMemcpyFromSymbol(&back, name, sizeof back, sizeof back);
            SHOW(1, sum<<<1, 1>>>(out));
            printf("%d %d", back, cudaMemcpyToSymbol("other", values, 4) == cudaErrorInvalidSymbol);
        }
    """)
    assert words(run()) == ["211", "200", "1"]


def test_blocks_use_every_core_and_threads_have_room(build):
    """Each block waits for the others in a way that the scheduler cannot see."""
    run = build("""
        #include <sched.h>
        #include "show.h"
        __global__ void meet(int *out) {
            __atomic_add_fetch(out, 1, __ATOMIC_SEQ_CST);
            while (__atomic_load_n(out, __ATOMIC_SEQ_CST) < gridDim.x) sched_yield();
        }
        __global__ void roomy(int *out) {
            int own[120000];
            for (int i = 0; i < 120000; ++i) own[i] = i + threadIdx.x;
            __syncthreads();
            atomicAdd(out, own[out[1] + 119999] - threadIdx.x == 119999);
        }
        int main(int, char **words) {
            SHOW(1, meet<<<atoi(words[1]), 1>>>(out));
            SHOW(1, roomy<<<1, 64>>>(out));
        }
    """)
    cores = str(len(os.sched_getaffinity(0)))
    assert words(run(0, cores)) == [cores, "64"]


def test_warps_groups_and_half_precision(build):
    run = build("""
        #include <cooperative_groups/reduce.h>
        #include <cuda_bf16.h>
        #include "show.h"
        namespace cg = cooperative_groups;
        __global__ void warp(int *out) {
            int t = threadIdx.x, sum = t;
            for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
            int up = __shfl_up_sync(~0u, t, 3, 8), same = __match_any_sync(~0u, t / 4);
            auto tile = cg::tiled_partition<8>(cg::this_thread_block());
            int octet = cg::reduce(tile, t, cg::plus<int>());
            if (t == 9) out[0] = sum, out[1] = up, out[2] = same, out[3] = octet;
            if (t % 2 == 0 && t < 8) out[4] = __activemask();
        }
        __global__ void grid(int *out) {
            atomicAdd(out, 1);
            cg::this_grid().sync();
            atomicAdd(out + 1, *out == 400);
        }
        __global__ void small(int *out) {
            out[0] = __half2int_rn(__float2half(2051.f)), out[1] = __half_as_ushort(6e-8f);
            out[2] = __half_as_ushort(__float2half_rz(1e9f)), out[3] = __hisinf(half(65520.f));
            out[4] = (float)(__float2bfloat16(256.f) + __float2bfloat16(3.f));
        }
        int main() {
            SHOW(5, warp<<<1, 32>>>(out));
            SHOW(2, void *all[] = {&out}; cudaLaunchCooperativeKernel(grid, 10, 40, all));
            SHOW(5, small<<<1, 1>>>(out));
        }
    """)
    for schedule in range(3):
        expected = [496, 9, 0xF00, 92, 0x55, 400, 400, 2052, 1, 0x7BFF, 1, 260]
        assert [*map(int, words(run(schedule)))] == expected


def test_intrinsics_and_contraction(build):
    run = build("""
        #include "show.h"
        __global__ void maths(int *out, float x) {
            *out++ = __float2int_rz(3e10f), *out++ = __float2uint_rn(-1);
            *out++ = __float2int_rd(NAN);
            *out++ = __float_as_int(__fadd_ru(1, 1e-20f)) - __float_as_int(1);
            *out++ = __vaddus4(0xf0010203, 0x20010101) == 0xff020304, *out++ = __vavgs2(0xfffd, 0);
            *out++ = __byte_perm(0x33221100, 0x77665544, 0x0051), *out++ = __mul24(0x1ffffff, 3);
            *out++ = erfinv(0.9) * 1e6, *out++ = normcdfinvf(0.025f) * 1e4;
            *out++ = sizeof rsqrt(x);
            *out++ = __fmul_rn(x, x) - 1 == 0x1p-12f, *out++ = x * x - 1 != 0x1p-12f;
        }
        int main(int count, char **) {
            float x = count + 0x1p-13f;
            SHOW(13, maths<<<1, 1>>>(out, x));
            printf("%d", x * x - 1 != 0x1p-12f);
        }
    """)
    *exact, device_fuses, host_fuses = map(int, words(run()))
    assert exact == [2**31 - 1, 0, 0, 1, 1, 0xFFFE, 0x5511, -3, 1163087, -19599, 4, 1]
    assert not host_fuses
    assert device_fuses or " fma " not in Path("/proc/cpuinfo").read_text()


def test_fusing_may_be_forbidden_and_one_row_needs_no_pitch(build):
    source = """
        #include "show.h"
        __global__ void fuses(int *out, float x) { *out = x * x - 1 != 0x1p-12f; }
        int main(int count, char **) {
            SHOW(1, fuses<<<1, 1>>>(out, count + 0x1p-13f));
            SHOW(1, cudaMemcpy2D(out, 0, &count, 0, 4, 1, cudaMemcpyHostToDevice));
            SHOW(1, cudaMemset2D(out, 0, 7, 1, 1));
        }
    """
    assert words(build(source, flags="--fmad=false")()) == ["0", "1", "7"]


def test_printf_waits_for_the_host_and_goes_call_by_call(build):
    run = build("""
        __global__ void talk() {
            if (threadIdx.x == 1) printf("head%d ", blockIdx.x);
            printf("a%d ", threadIdx.x);
            printf("b%d\\n", threadIdx.x);
        }
        int main() { talk<<<2, 2>>>(); printf("host "); cudaDeviceSynchronize(); }
    """)
    assert " ".join(words(run())) == "host head0 a0 a1 b0 b1 head1 a0 a1 b0 b1"


def test_a_stream_is_held_back_by_its_callback_and_graphs_follow_their_edges(build):
    run = build("""
        #include <atomic>
        #include "show.h"
        std::atomic<bool> go;
        __global__ void digit(int *out, int d) { *out = *out * 10 + d; }
        void held(int *out) {
            cudaStream_t s;
            cudaStreamCreate(&s);
            cudaLaunchHostFunc(s, [](void *) { while (!go) {} }, nullptr);
            int first = 1;
            cudaMemcpyAsync(out, &first, sizeof first, cudaMemcpyHostToDevice, s);
            first = 9;
            digit<<<1, 1, 0, s>>>(out, 2);
            digit<<<1, 1>>>(out, 3);
            out[1] = *out == 0 && cudaStreamQuery(s) == cudaErrorNotReady;
            go = true;
        }
        void graph(int *out) {
            cudaGraph_t g;
            cudaGraphNode_t nodes[2];
            cudaGraphExec_t exec;
            cudaGraphCreate(&g, 0);
            for (int d = 1; d <= 2; ++d) {
                void *values[] = {&out, &d};
                cudaKernelNodeParams launch = {(void *)digit, 1, 1, 0, values, nullptr};
                cudaGraphAddKernelNode(&nodes[d - 1], g, nullptr, 0, &launch);
            }
            cudaGraphAddDependencies(g, nodes + 1, nodes, 1);
            cudaGraphInstantiate(&exec, g, nullptr, nullptr, 0);
            cudaGraphLaunch(exec, 0);
        }
        int main() { show(2, held); show(1, graph); }
    """)
    assert words(run()) == ["123", "1", "21"]


def test_it_gives_up_with_a_reason(build):
    run = build("""__global__ void split() {
            if (threadIdx.x < 5) __syncthreads();
            else __syncthreads();
        }
        __global__ void stuck() { if (threadIdx.x < 5) __syncwarp();
            __syncthreads(); }
        __global__ void ptx(int *p) { asm volatile("mov.u32 %0, %%smid;" : "=r"(*p)); }
        __global__ void wild(int *p) { *p = 1; }
        __global__ void nested() { split<<<1, 1>>>(); }
        int main(int, char **words) {
            switch (*words[1]) {
                case 'a': split<<<1, 32>>>(); break;
                case 'b': stuck<<<1, 32>>>(); break;
                case 'c': ptx<<<1, 1>>>(nullptr); break;
                case 'd': wild<<<4, 1>>>(nullptr); break;
                case 'e': nested<<<1, 1>>>(); break;
            }
        }
    """)
    expected = {
        "a": ["in kernel split", "different barriers", "main.cu:2 and", "main.cu:3"],
        "b": ["in kernel stuck", "main.cu:5 waits", "barrier at", "main.cu:6"],
        "c": ["inline PTX", "main.cu:7"],
        "d": ["in kernel wild", "invalid memory access"],
        "e": ["a kernel launches a kernel"],
    }
    for choice, parts in expected.items():
        result = run(0, choice)
        assert result.returncode == 3
        assert all(part in result.stderr for part in parts), result.stderr


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("#include <thrust/mr/new.h>", r"^it includes thrust/mr/new.h, which the CPU reference"),
        ("\ncudaUnknown t;", r"^it uses cudaUnknown, which the CPU reference lacks \(.*cu:2\)"),
        ("\n\nint x = y;", r"main.cu:3: 'y' was not declared"),
        ("void f(); int x = (f(), 1);", r"^it does not link: undefined reference to `f\(\)'$"),
        (
            "#ifdef __CUDA_ARCH__\nint n = 1;\n#else\nint n = 2;\n#endif\nint m = n;",
            r"^n depends on __CUDA_ARCH__ \(.*main.cu:4\)",
        ),
    ],
)
def test_a_build_that_fails_says_why(build, source, reason):
    with pytest.raises(NoReferenceError, match=reason):
        build(source + "\nint main() {}\n")


def test_a_toolkit_is_never_used(build, tmp_path_factory, monkeypatch):
    toolkit = tmp_path_factory.mktemp("toolkit")
    (toolkit / "crt").mkdir()
    for name in ("crt/host_config.h", "cuda_runtime.h"):
        (toolkit / name).write_text("#error the toolkit was used\n")
    (toolkit / "cudnn.h").write_text("/* Copyright NVIDIA Corporation */\n")
    monkeypatch.setenv("CPATH", str(toolkit))
    assert words(build("#include <cuda_runtime.h>\nint main() {}", flags=f"-I{toolkit}")()) == []
    with pytest.raises(NoReferenceError, match=r"it includes cudnn\.h, which"):
        build("#include <cudnn.h>\nint main() {}")


def test_a_kernel_keeps_its_own_address_and_name(build):
    """cudaLaunchKernel gives up unless the kernel reports the address that it was given."""
    run = build("""
        template <class T> __global__ void scale(float4 *, T by) { printf("%d", by); }
        int main() {
            float4 *none = nullptr;
            short by = 3;
            void *values[] = {&none, &by};
            cudaLaunchKernel((const void *)scale<short>, 1, 1, values, 0, 0);
            cudaDeviceSynchronize();
        }
    """)
    assert words(run()) == ["3"]
    symbols = subprocess.check_output(["nm", "-C", run.program], text=True)
    assert " void scale<short>(float4*, short)\n" in symbols
