// SPDX-License-Identifier: 0BSD
// The driver API's queries. There is one device, and its one context is always current.
#include <cuda.h>

#include <cstdio>

#include "runtime.h"

struct CUctx_st {};

namespace {

CUctx_st theContext;

template <class Type> CUresult reply(Type *to, Type value, CUdevice device = 0) {
    if (!to) return CUDA_ERROR_INVALID_VALUE;
    if (device) return CUDA_ERROR_INVALID_DEVICE;
    *to = value;
    return CUDA_SUCCESS;
}

CUresult replyText(char *to, int length, const char *text, CUdevice device) {
    const CUresult result = reply(length > 0 ? to : nullptr, '\0', device);
    if (!result) std::snprintf(to, length, "%s", text);
    return result;
}

CUresult checkContext(CUcontext context) {
    return context == &theContext ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

cudaDeviceProp described() {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    return properties;
}

}  // namespace

CUresult cuInit(unsigned flags) { return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *to) { return reply(to, cu2cl_ref::driverVersion); }

CUresult cuGetErrorName(CUresult error, const char **to) {
#define NAME(name, value) case value: return reply<const char *>(to, "CUDA_ERROR_" #name);
    switch (error) {
        case CUDA_SUCCESS: return reply<const char *>(to, "CUDA_SUCCESS");
        CU2CL_REF_RESULTS(NAME)
    }
    reply<const char *>(to, nullptr);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **to) {
    if (auto unknown = cuGetErrorName(error, to)) return unknown;
    if (error == CUDA_ERROR_INVALID_CONTEXT)
        return reply<const char *>(to, "invalid device context");
    return reply(to, cudaGetErrorString(cudaError_t(error)));
}

CUresult cuDeviceGet(CUdevice *to, int ordinal) { return reply(to, 0, ordinal); }
CUresult cuDeviceGetCount(int *to) { return reply(to, 1); }
CUresult cuDeviceGetUuid(CUuuid *to, CUdevice device) {
    return reply(to, described().uuid, device);
}
CUresult cuDeviceGetName(char *to, int length, CUdevice device) {
    return replyText(to, length, described().name, device);
}
CUresult cuDeviceGetPCIBusId(char *to, int length, CUdevice device) {
    return replyText(to, length, "0000:00:00.0", device);
}
CUresult cuDeviceTotalMem(size_t *to, CUdevice device) {
    return reply(to, described().totalGlobalMem, device);
}
CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device) {
    if (auto error = reply(major, described().major, device)) return error;
    return reply(minor, described().minor);
}
CUresult cuDeviceGetAttribute(int *to, CUdevice_attribute attribute, CUdevice device) {
    if (auto error = reply(to, 0, device)) return error;
    return CUresult(cudaDeviceGetAttribute(to, cudaDeviceAttr(attribute), device));
}
CUresult cuDeviceCanAccessPeer(int *to, CUdevice device, CUdevice peer) {
    return reply(to, 0, device | peer);
}
CUresult cuMemGetInfo(size_t *unused, size_t *total) {
    return CUresult(cudaMemGetInfo(unused, total));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *to, CUdevice device) {
    return reply(to, &theContext, device);
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return cuDeviceGet(&device, device); }
CUresult cuCtxCreate(CUcontext *to, unsigned, CUdevice device) {
    return reply(to, &theContext, device);
}
CUresult cuCtxDestroy(CUcontext context) { return checkContext(context); }
CUresult cuCtxDetach(CUcontext context) { return checkContext(context); }
CUresult cuCtxGetCurrent(CUcontext *to) { return reply(to, &theContext); }
CUresult cuCtxSetCurrent(CUcontext context) {
    return context ? checkContext(context) : CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) { return checkContext(context); }
CUresult cuCtxPopCurrent(CUcontext *to) { return to ? reply(to, &theContext) : CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice *to) { return reply(to, 0); }
CUresult cuCtxSynchronize() { return CUresult(cudaDeviceSynchronize()); }
CUresult cuProfilerStart() { return CUDA_SUCCESS; }
CUresult cuProfilerStop() { return CUDA_SUCCESS; }
