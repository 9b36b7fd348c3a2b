"""A user's rows for a project's own functions, macros and headers, tried on the device."""

import json

import pytest

PTX = """\
#pragma once
#include <cstdint>
struct Pair { int low, high; };
__device__ __forceinline__ uint32_t lane_id() {
    uint32_t lane;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}
namespace bits {
static __device__ int ones(unsigned long long word);
static __device__ int ones(unsigned long long word) {
    int count;
    asm("popc.b64 %0, %1;" : "=r"(count) : "l"(word));
    return count;
}
}
template <class T> __device__ T load(const T *from) {
    T value;
    asm("ld.global.cv.u32 %0, [%1];" : "=r"(value) : "l"(from));
    return value;
}
__host__ __device__ inline int twice(int x) { return x + x; }
__device__ inline float twice(float x) { return x + x; }
__device__ inline void split(const Pair &pair, int &sum) { asm("" : "=r"(sum) : "r"(pair.low)); }
#define GET_WARP(result) asm("mov.u32 %0, %%warpid;" : "=r"(result))
#define FIELD(word, from, count) \\
    ({ unsigned r; asm("bfe %0, %1, %2, %3;" : "=r"(r) : "r"(word), "r"(from), "r"(count)); r; })
#define LOW_BYTE(word) FIELD(word, 0, 8)
"""
DEVICE_RULES = """\
version = 1
function = [
    { pattern = "uint32_t lane_id()", replacement = "get_local_id(0) % 32" },
    { pattern = "ones", replacement = "popcount" },
    { pattern = "load", replacement = "*$1" },
    { pattern = "int twice(int)", replacement = "$1 * $1" },
    { pattern = "void split(const Pair &, int &)", replacement = "$2 = $1.low + $1.high" },
    { pattern = "void GET_WARP(unsigned &)", replacement = "$1 = get_local_id(0) / 32" },
    { pattern = "unsigned FIELD(unsigned, int, int)", replacement = "$1 >> $2 & (1u << $3) - 1" },
    { pattern = "long long clock64()", replacement = "(long)0" },
    { pattern = "__syncwarp", replacement = "barrier(CLK_LOCAL_MEM_FENCE)" },
    { pattern = "int __popc(unsigned)", replacement = "100 + popcount($1) + 0 * $1" },
    { pattern = "float sqrt(float)", replacement = "sqrt($1) + 1" },
]
"""
DEVICE_MAIN = """\
#include <cstdio>
#include "ptx.cuh"
__global__ void k(int *out, const int *in) {
    __shared__ int cell[64];
    cell[threadIdx.x] = lane_id();
    if (lane_id() == 5) return;
    __syncwarp();
    if (threadIdx.x != 35) return;
    unsigned warp, n = 3;
    GET_WARP(warp);
    Pair pair = {2, 5};
    split(pair, out[0]);
    out[1] = load(cell + 34) * 1000 + load(in);
    out[2] = bits::ones(~0ull) - 65 < 0;
    out[3] = 2 * FIELD(0xabcd, 4, 8) + LOW_BYTE(0x101);
#ifdef FIELD
    out[4] = warp;
#endif
    out[5] = twice(5) + (int)twice(4.0f);
    out[6] = __popc(n++) * 10;
    out[7] = n + clock64() + sqrt(4.0f) + sqrt(9.0);
}
int main() {
    int *out;
    cudaMallocManaged(&out, 64);
    out[8] = 7;
    k<<<1, 64>>>(out, out + 8);
    cudaDeviceSynchronize();
    for (int i = 0; i < 8; i++) printf("%d ", out[i]);
    printf("%d\\n", twice(5));
}
"""


def test_device_functions_and_macros_are_replaced(cuda):
    files = {"ptx.cuh": PTX, "rules.toml": DEVICE_RULES}
    result = cuda.run(DEVICE_MAIN, "--rules", "rules.toml", files=files)
    assert (result.stdout, result.stderr) == ("7 2007 1 377 1 33 1020 10 10\n", "")


def test_a_replacement_that_varies_between_threads_is_known_to(cuda):
    source = """\
#include "ptx.cuh"
__global__ void k(int *x) {
    if (lane_id() == 5) return;
    __syncthreads();
    *x = 1;
}
"""
    files = {"ptx.cuh": PTX, "rules.toml": DEVICE_RULES}
    translated = cuda.translate(source, "--rules", "rules.toml", files=files)
    assert "must pass each barrier" in translated.text("main.cl")


def test_rows_can_warn_and_forbid_at_each_call(cuda):
    source = """\
__device__ int rough(int x) { return x; }
__device__ int banned(int x) { return x; }
__global__ void warned(long long *x) {
    x[0] = clock64();
    x[1] = rough(-1);
}
__global__ void stopped(int *x) { *x = banned(1); }
"""
    rules = """\
version = 1
function = [
    { pattern = "clock64", replacement = "0", grade = "approximate", warn = true, note = "n" },
    { pattern = "rough", replacement = "abs", grade = "approximate", warn = true, note = "n" },
    { pattern = "banned", grade = "unsupported", note = "It reads a register." },
]
"""
    said = cuda.translate(source, "--rules", "rules.toml", files={"rules.toml": rules}).stderr
    assert "main.cu:4:12: warning[W302]: 'clock64': n" in said
    assert "main.cu:5:12: warning[W302]: 'rough': n" in said
    assert "error[E201]: 'banned' is not supported: It reads a register." in said
    assert "1 of 2 kernels" in said


def test_a_row_declares_a_function_that_the_project_lacks(cuda):
    rules = 'version = 1\nfunction = [{ pattern = "float mine(float)", replacement = "sign" }]'
    source = "__global__ void k(float *x) { *x = mine(1); }"
    translated = cuda.translate(source, "--rules", "rules.toml", files={"rules.toml": rules})
    assert "*x = sign(1.0f);" in translated.text("main.cl")


def test_scan_and_explain_know_the_rows(cuda):
    cuda.write({"main.cu": DEVICE_MAIN, "ptx.cuh": PTX, "rules.toml": DEVICE_RULES})
    scanned = cuda.cu2cl("scan", "main.cu", "--rules", "rules.toml")
    assert scanned.returncode == 0
    assert "Rules in rules.toml" in scanned.stdout
    assert "Inline PTX" not in scanned.stdout
    explained = cuda.cu2cl("explain", "ones", "--rules", "rules.toml").stdout
    assert "ones  ->  popcount  [exact]  rules.toml:4" in explained


@pytest.mark.slow
def test_verify_holds_a_replacement_against_the_original(cuda):
    source = """\
#include <cstdio>
__device__ int lane() { return threadIdx.x & 31; }
__global__ void k(int *x) { x[threadIdx.x] = lane(); }
int main() {
    int *x;
    cudaMalloc(&x, 256);
    k<<<1, 64>>>(x);
    puts("done");
}
"""
    row = 'version = 1\n[[function]]\npattern = "lane"\nreplacement = "get_local_id(0) % {}"\n'
    cuda.write({"main.cu": source, "right.toml": row.format(32), "wrong.toml": row.format(16)})
    statuses = [
        cuda.cu2cl("verify", "main.cu", "--reference", "cpu", "--rules", name).returncode
        for name in ("right.toml", "wrong.toml")
    ]
    assert statuses == [0, 1]


HOST_FILES = {
    "pool.h": """\
#pragma once
#include <cuda_runtime.h>
#include <cstdio>
cudaError_t shared_alloc(void **pointer, size_t bytes);
#define SHARED_FREE(pointer) cudaIpcCloseMemHandle(pointer)
inline cudaError_t counted_set(void *pointer, int value, size_t bytes) {
    printf("set ");
    return cudaMemset(pointer, value, bytes);
}
""",
    "pool.cpp": """\
#include "pool.h"
cudaError_t shared_alloc(void **pointer, size_t bytes) {
    cudaIpcMemHandle_t handle;
    return cudaIpcOpenMemHandle(pointer, handle, 0);
}
""",
    "fast.cuh": '__device__ inline int step(int x) { asm("" : "+r"(x)); return x; }\n',
    "port/slow.cuh": "__device__ inline int step(int x) { return x + 41; }\n",
    "port/marks.h": '#include <stdio.h>\nvoid nvtxMarkA(const char *t) { printf("%s ", t); }\n',
    "port/host.toml": """\
version = 1
runtime = [
    { pattern = "shared_alloc", replacement = "cu2clMalloc" },
    { pattern = "SHARED_FREE", replacement = "cu2clFree" },
    { pattern = "cudaMemset", replacement = "counted_set" },
    { pattern = "cutilSafeCall", replacement = "(void)" },
    { pattern = "cutilPitched", replacement = "cu2clMallocPitch" },
]
""",
    "port/headers.toml": '\ufeffversion = 1\r\n[[header]]\r\npattern = "cutil.h"\r\n'
    'replacement = "cu2cl.h"\r\n[[header]]\r\npattern = "nvtx3/"\r\nreplacement = "marks.h"\r\n'
    '[[header]]\r\npattern = "fast.cuh"\r\nreplacement = "slow.cuh"\r\n',
}
HOST_MAIN = """\
#include <cutil.h>
#include <nvtx3/nvToolsExt.h>
#include "fast.cuh"
#include "pool.h"
__global__ void k(int *x) { *x = step(*x & 1); }
int main() {
    int *x, *rows, got;
    size_t pitch;
    nvtxMarkA("start");
    cutilSafeCall(shared_alloc((void **)&x, 4));
    cutilPitched((void **)&rows, &pitch, 4, 4);
    cudaMemset(x, 1, 4);
    k<<<1, 1>>>(x);
    cudaMemcpy(&got, x, 4, cudaMemcpyDeviceToHost);
    printf("%d %d\\n", got, SHARED_FREE(x));
}
"""


def test_host_wrappers_and_headers_are_replaced(cuda):
    rules = ("--rules", "port/host.toml", "--rules", "port/headers.toml")
    result = cuda.run(HOST_MAIN, "pool.cpp", *rules, files=HOST_FILES)
    assert (result.stdout, result.stderr) == ("start set 42 0\n", "")


SMALL = """\
#include <own.h>
#define TWICE(x) (2 * __expf(x))
#define BIT(x) ((x) & 1)
__device__ unsigned wrap(unsigned x) { return x; }
__global__ void k(float *x, long long n) { *x = TWICE(*x) + wrap(n) + BIT(warpSize) + logf(*x); }
int main() { cudaFree(0); }
"""


def translate_with(cuda, kind, pattern, replacement):
    row = f'[[{kind}]]\npattern = "{pattern}"\nreplacement = "{replacement}"\n'
    files = {"rules.toml": f"version = 1\n\n{row}", "own.h": ""}
    options = ("-I.", "--rules", "rules.toml", "--json", "report.json")
    translated = cuda.translate(SMALL, *options, files=files)
    (found,) = json.loads((cuda.folder / "report.json").read_text())["diagnostics"]
    assert (found["file"], found["line"]) == ("rules.toml", 3)
    return translated, found


@pytest.mark.parametrize(
    ("kind", "pattern", "replacement", "message"),
    [
        ("function", "wrap", "clamp($1)", "no matching function"),
        ("function", "wrap", "$1 + $2", "no `$2`"),
        ("function", "float __expf(float)", "quick_exp", "'quick_exp'"),
        ("function", "float logf(float)", "$1 $1", "not valid OpenCL C"),
        ("function", "int BIT(word)", "$1", "unknown type name 'word'"),
        ("type", "long long", "int64", "'int64'"),
        ("builtin", "warpSize", "WARP", "'WARP'"),
        ("runtime", "cudaFree", "cu2clRelease", "'cu2clRelease' (main.cu:6)"),
        ("header", "own.h", "absent.h", "'absent.h' file not found"),
    ],
)
def test_a_replacement_that_does_not_compile_is_the_rows_fault(
    cuda, kind, pattern, replacement, message
):
    translated, found = translate_with(cuda, kind, pattern, replacement)
    assert (translated.status, found["code"], translated.out.exists()) == (2, "E108", False)
    assert message in found["message"]


@pytest.mark.parametrize(
    ("pattern", "message"), [("int wrap(int)", "(unsigned int)"), ("BIT", "is a macro")]
)
def test_a_row_that_misses_what_it_names_is_reported(cuda, pattern, message):
    translated, found = translate_with(cuda, "function", pattern, "abs")
    assert (translated.status, found["code"]) == (0, "W309")
    assert message in found["message"]
