// SPDX-License-Identifier: 0BSD
// Reaches the driver, and moves bytes through it without waiting for the program's streams.
#include <dlfcn.h>

#include <string>

#include "tracking.h"

namespace cu2cl_tracking {
namespace {

template <class Enqueue>
CUresult inOwnStream(Enqueue enqueue) {
    CUstream stream;
    CUresult status = CU2CL_DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING);
    if (status != CUDA_SUCCESS) return status;
    status = enqueue(stream);
    if (status == CUDA_SUCCESS) status = CU2CL_DRIVER(cuStreamSynchronize)(stream);
    CU2CL_DRIVER(cuStreamDestroy)(stream);
    return status;
}

}  // namespace

void *driverSymbol(const char *name) {
    static void *const driver = dlopen("libcuda.so.1", RTLD_LAZY);
    void *function = driver ? dlsym(driver, name) : nullptr;
    if (!function) cu2cl_probe_give_up((std::string("NVIDIA's driver lacks ") + name).c_str());
    return function;
}

void copyFromDevice(void *to, const void *from, size_t bytes) {
    CUresult status = inOwnStream([&](CUstream stream) {
        return CU2CL_DRIVER(cuMemcpyAsync)(CUdeviceptr(to), CUdeviceptr(from), bytes, stream);
    });
    if (status == CUDA_SUCCESS) return;
    std::string reason = "the GPU's memory cannot be read (error " + std::to_string(status) + ")";
    cu2cl_probe_give_up(reason.c_str());
}

void copyBox(const CUDA_MEMCPY3D &copy) {
    CUresult status =
        inOwnStream([&](CUstream stream) { return CU2CL_DRIVER(cuMemcpy3DAsync)(&copy, stream); });
    if (status == CUDA_SUCCESS) return;
    std::string reason = "a CUDA array cannot be copied (error " + std::to_string(status) + ")";
    cu2cl_probe_give_up(reason.c_str());
}

void fillOnDevice(void *start, int byte, size_t bytes) {
    inOwnStream([&](CUstream stream) {
        return CU2CL_DRIVER(cuMemsetD8Async)(CUdeviceptr(start), byte, bytes, stream);
    });
}

}  // namespace cu2cl_tracking
