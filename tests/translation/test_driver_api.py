"""The driver API: its queries answer as the runtime does, and the rest is refused at its use."""

import pytest

QUERIES = r"""
#include <cuda.h>
#include <cstdio>
#include <cstring>
#define SHOW(value) printf("%d ", int(value))
int main() {
    int count, version, major, minor, threads, ordinal;
    char name[256];
    size_t total, unused, again;
    const char *text;
    CUdevice device;
    CUcontext made, current;
    cudaDeviceProp p;
    CUresult status = cuInit(0);
    SHOW(status == CUDA_SUCCESS && cudaGetDeviceProperties(&p, 0) == CUDA_SUCCESS);
    SHOW(cuDriverGetVersion(&version) + cuDeviceGetCount(&count) + cuDeviceGet(&device, 0));
    cuDeviceGetName(name, sizeof name, device);
    cuDeviceTotalMem(&total, device);
    cuDeviceComputeCapability(&major, &minor, device);
    SHOW(!strcmp(name, p.name) && total == p.totalGlobalMem && major == p.major);
    cuDeviceGetAttribute(&threads, CU_DEVICE_ATTRIBUTE_WARP_SIZE, device);
    SHOW(threads);
    SHOW(cuDevicePrimaryCtxRetain(&made, device) + cuCtxPushCurrent(made));
    cuCtxGetCurrent(&current), cuCtxGetDevice(&ordinal), cuMemGetInfo(&unused, &again);
    SHOW(current == made && ordinal == 0 && again == total && unused > 0);
    SHOW(cuCtxSynchronize() + cuCtxPopCurrent(&current) + cuDevicePrimaryCtxRelease(device));
    SHOW(cuCtxCreate(&made, NULL, CU_CTX_SCHED_AUTO, device) + cuCtxDestroy(made));
    status = cuDeviceGet(&device, count);
    SHOW(cudaGetLastError());
    cuGetErrorName(status, &text), printf("%s: ", text);
    cuGetErrorString(status, &text), printf("%s ", text);
    SHOW(cuGetErrorName(CUresult(12), &text) == CUDA_ERROR_INVALID_VALUE && !text);
}
"""


@pytest.mark.parametrize("options", [(), ("--original",)], ids=["translated", "reference"])
def test_queries_agree_with_the_runtime(cuda, options):
    result = cuda.run(QUERIES, *options)
    expected = "1 0 1 32 0 1 0 0 0 CUDA_ERROR_INVALID_DEVICE: invalid device ordinal 1 "
    assert result.stdout == expected, result.stderr
