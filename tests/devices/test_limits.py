"""A device that lacks something fails the kernels that need it, and runs the others."""

import re
import sys

# Oclgrind's options set its limits and take the types from its compiler. This stops it from
# reporting the two features.
STAND_IN = """\
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
typedef int Query(void *, unsigned, size_t, void *, size_t *);
int clGetDeviceInfo(void *device, unsigned what, size_t size, void *value, size_t *needed) {
    enum { EXTENSIONS = 0x1030, DOUBLE_FP_CONFIG = 0x1032 };
    int status = ((Query *)dlsym(RTLD_NEXT, "clGetDeviceInfo"))(device, what, size, value, needed);
    if (value && (what == EXTENSIONS || what == DOUBLE_FP_CONFIG)) memset(value, 0, size);
    return status;
}
"""
WITHOUT = "-cl-ext=-cl_khr_fp64,-cl_khr_int64_base_atomics,-cl_khr_int64_extended_atomics"

PROGRAM = """\
#include <cstdio>
typedef double real;
struct Mixed { real unused; float value; };
const real third = 1.0 / 3;
#define TWICE(x) twice(x)
__device__ float twice(float x) { return 2 * x; }
__device__ real root(real x) { return sqrt(x) * third; }
__global__ void wide(float *x) { *x = root(*x); }
__global__ void literal(float *x) { *x = *x * 0.1; }
__global__ void steps(float *x) { *x = *x * 0.5 + 1.0; }
__global__ void count(float *x) { atomicAdd((unsigned long long *)x, 1); }
__global__ void roomy(float *x) {
    __shared__ float tile[5000];
    tile[threadIdx.x] = 1;
    __syncthreads();
    *x = tile[0];
}
__global__ void narrow(float *x) {
    float tenth = 0.1;
    Mixed *mixed = (Mixed *)x;
    if (x[2] >= 0.0) mixed->value = TWICE(tenth) * 0.5;
    x[2] *= 4.0;
    printf("%.2f %d\\n", atomicAdd(x + 2, erfinvf(0)), (int)sizeof(Mixed));
}
int main() {
    float *d;
    cudaMalloc(&d, 16);
    cudaMemset(d, 0, 16);
    for (auto kernel : {wide, literal, steps, count, roomy}) {
        kernel<<<1, 1>>>(d);
        puts(cudaGetErrorName(cudaGetLastError()));
    }
    for (int threads : {128, 1}) {
        narrow<<<1, threads>>>(d);
        cudaDeviceSynchronize();
        puts(cudaGetErrorName(cudaGetLastError()));
    }
}
"""


def test_each_kernel_gets_cudas_error_and_a_reason(cuda):
    cuda.write({"main.cu": "#include <initializer_list>\n" + PROGRAM, "lesser.c": STAND_IN})
    limits = ["--max-wgsize", "64", "--local-mem-size", "16384"]
    simulator = ["oclgrind", *limits, "--disable-pch", "--build-options", WITHOUT]
    command = [sys.executable, "-P", "-m", "cu2cl", "run", "main.cu", "lesser.c"]
    result = cuda.execute([*simulator, *command], env={"CU2CL_DEVICE": "oclgrind"})
    assert result.stdout.splitlines() == [
        *["cudaErrorNoKernelImageForDevice"] * 4,
        *("cudaErrorLaunchOutOfResources", "cudaErrorInvalidConfiguration"),
        *("0.40 16", "cudaSuccess"),
    ], result.stderr
    assert re.findall(r"cu2cl: kernel (.*?),", result.stderr) == [
        *(f"{name} needs double precision" for name in ("wide", "literal", "steps")),
        "count needs 64-bit atomics",
        "roomy needs 20000 bytes of shared memory per block",
        "narrow was launched with 128 threads per block",
    ]
    assert result.returncode == 0
