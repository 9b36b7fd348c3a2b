// SPDX-License-Identifier: 0BSD
// The driver API's queries and contexts. Those that read a device's properties are in
// part_queries.cpp.
#include <cstdio>

#include "cu2cl_driver_calls.h"

using namespace cu2cl_detail;

namespace {

// A context is the address of its device. For each that this thread has pushed, the stack holds
// the device that was current before.
thread_local std::vector<int> devicesBelow;

cu2clDrvContext contextOf(int device) {
    return reinterpret_cast<cu2clDrvContext>(&findDevice(device));
}

int deviceOf(cu2clDrvContext context) {
    findDevice(0);
    for (const Device &device : state().devices)
        if (contextOf(device.index) == context) return device.index;
    fail(cu2clError_t(CU2CL_ERROR_INVALID_CONTEXT));
}

int chosenDevice() {
    int device;
    succeed(cu2clGetDevice(&device));
    return device;
}

void pushContext(int device) {
    int below = chosenDevice();
    succeed(cu2clSetDevice(device));
    devicesBelow.push_back(below);
}

void popContext() {
    if (devicesBelow.empty()) return;
    succeed(cu2clSetDevice(devicesBelow.back()));
    devicesBelow.pop_back();
}

#define CU2CL_RESULTS(row)                                                                         \
    row(INVALID_VALUE) row(OUT_OF_MEMORY) row(NOT_INITIALIZED) row(DEINITIALIZED)                  \
    row(PROFILER_DISABLED) row(PROFILER_NOT_INITIALIZED) row(PROFILER_ALREADY_STARTED)             \
    row(PROFILER_ALREADY_STOPPED) row(STUB_LIBRARY) row(CALL_REQUIRES_NEWER_DRIVER)                \
    row(DEVICE_UNAVAILABLE) row(NO_DEVICE) row(INVALID_DEVICE) row(DEVICE_NOT_LICENSED)            \
    row(INVALID_IMAGE) row(INVALID_CONTEXT) row(CONTEXT_ALREADY_CURRENT) row(MAP_FAILED)           \
    row(UNMAP_FAILED) row(ARRAY_IS_MAPPED) row(ALREADY_MAPPED) row(NO_BINARY_FOR_GPU)              \
    row(ALREADY_ACQUIRED) row(NOT_MAPPED) row(NOT_MAPPED_AS_ARRAY) row(NOT_MAPPED_AS_POINTER)      \
    row(ECC_UNCORRECTABLE) row(UNSUPPORTED_LIMIT) row(CONTEXT_ALREADY_IN_USE)                      \
    row(PEER_ACCESS_UNSUPPORTED) row(INVALID_PTX) row(INVALID_GRAPHICS_CONTEXT)                    \
    row(NVLINK_UNCORRECTABLE) row(JIT_COMPILER_NOT_FOUND) row(UNSUPPORTED_PTX_VERSION)             \
    row(JIT_COMPILATION_DISABLED) row(UNSUPPORTED_EXEC_AFFINITY) row(UNSUPPORTED_DEVSIDE_SYNC)     \
    row(CONTAINED) row(INVALID_SOURCE) row(FILE_NOT_FOUND) row(SHARED_OBJECT_SYMBOL_NOT_FOUND)     \
    row(SHARED_OBJECT_INIT_FAILED) row(OPERATING_SYSTEM) row(INVALID_HANDLE) row(ILLEGAL_STATE)    \
    row(LOSSY_QUERY) row(NOT_FOUND) row(NOT_READY) row(ILLEGAL_ADDRESS)                            \
    row(LAUNCH_OUT_OF_RESOURCES) row(LAUNCH_TIMEOUT) row(LAUNCH_INCOMPATIBLE_TEXTURING)            \
    row(PEER_ACCESS_ALREADY_ENABLED) row(PEER_ACCESS_NOT_ENABLED) row(PRIMARY_CONTEXT_ACTIVE)      \
    row(CONTEXT_IS_DESTROYED) row(ASSERT) row(TOO_MANY_PEERS) row(HOST_MEMORY_ALREADY_REGISTERED)  \
    row(HOST_MEMORY_NOT_REGISTERED) row(HARDWARE_STACK_ERROR) row(ILLEGAL_INSTRUCTION)             \
    row(MISALIGNED_ADDRESS) row(INVALID_ADDRESS_SPACE) row(INVALID_PC) row(LAUNCH_FAILED)          \
    row(COOPERATIVE_LAUNCH_TOO_LARGE) row(TENSOR_MEMORY_LEAK) row(NOT_PERMITTED)                   \
    row(NOT_SUPPORTED) row(SYSTEM_NOT_READY) row(SYSTEM_DRIVER_MISMATCH)                           \
    row(COMPAT_NOT_SUPPORTED_ON_DEVICE) row(MPS_CONNECTION_FAILED) row(MPS_RPC_FAILURE)            \
    row(MPS_SERVER_NOT_READY) row(MPS_MAX_CLIENTS_REACHED) row(MPS_MAX_CONNECTIONS_REACHED)        \
    row(MPS_CLIENT_TERMINATED) row(CDP_NOT_SUPPORTED) row(CDP_VERSION_MISMATCH)                    \
    row(STREAM_CAPTURE_UNSUPPORTED) row(STREAM_CAPTURE_INVALIDATED) row(STREAM_CAPTURE_MERGE)      \
    row(STREAM_CAPTURE_UNMATCHED) row(STREAM_CAPTURE_UNJOINED) row(STREAM_CAPTURE_ISOLATION)       \
    row(STREAM_CAPTURE_IMPLICIT) row(CAPTURED_EVENT) row(STREAM_CAPTURE_WRONG_THREAD) row(TIMEOUT) \
    row(GRAPH_EXEC_UPDATE_FAILURE) row(EXTERNAL_DEVICE) row(INVALID_CLUSTER_SIZE)                  \
    row(FUNCTION_NOT_LOADED) row(INVALID_RESOURCE_TYPE) row(INVALID_RESOURCE_CONFIGURATION)        \
    row(KEY_ROTATION) row(UNKNOWN)

const char *nameOfResult(cu2clDrvResult result) {
#define CU2CL_RESULT(name) case CU2CL_ERROR_##name: return "CUDA_ERROR_" #name;
    switch (result) {
    case CU2CL_SUCCESS: return "CUDA_SUCCESS";
    CU2CL_RESULTS(CU2CL_RESULT)
    }
#undef CU2CL_RESULT
    return nullptr;
}

#undef CU2CL_RESULTS

}  // namespace

cu2clDrvResult cu2clDrvInit(unsigned int flags) {
    return driverApi([&] {
        require(flags == 0);
        findDevice(0);
    });
}

cu2clDrvResult cu2clDrvDriverGetVersion(int *version) {
    return driverApi([&] { give(version, driverVersion); });
}

cu2clDrvResult cu2clDrvGetErrorName(cu2clDrvResult error, const char **text) {
    return driverApi([&] {
        give(text, nameOfResult(error));
        require(*text);
    });
}

cu2clDrvResult cu2clDrvGetErrorString(cu2clDrvResult error, const char **text) {
    cu2clDrvResult result = cu2clDrvGetErrorName(error, text);
    if (result != CU2CL_SUCCESS) return result;
    // The runtime has all but two of the errors, with the same texts.
    *text = cu2clGetErrorString(cu2clError_t(error));
    if (error == CU2CL_ERROR_CONTEXT_ALREADY_CURRENT) *text = "context already current";
    if (error == CU2CL_ERROR_KEY_ROTATION)
        *text = "an error happened during the key rotation sequence";
    return result;
}

cu2clDrvResult cu2clDrvDeviceGet(cu2clDrvDevice *device, int ordinal) {
    return driverApi([&] { give(device, findDevice(ordinal).index); });
}

cu2clDrvResult cu2clDrvDeviceGetCount(int *count) {
    return driverApi([&] { succeed(cu2clGetDeviceCount(count)); });
}

cu2clDrvResult cu2clDrvDeviceGetName(char *name, int length, cu2clDrvDevice device) {
    return driverApi([&] {
        require(name && length > 0);
        std::snprintf(name, length, "%s", findDevice(device).name.c_str());
    });
}

cu2clDrvResult cu2clDrvDeviceTotalMem(size_t *bytes, cu2clDrvDevice device) {
    return driverApi([&] { give<size_t>(bytes, findDevice(device).globalBytes); });
}

// All devices share one OpenCL context.
cu2clDrvResult cu2clDrvDeviceCanAccessPeer(int *can, cu2clDrvDevice device, cu2clDrvDevice peer) {
    return driverApi(
        [&] { give<int>(can, findDevice(device).index != findDevice(peer).index); });
}

cu2clDrvResult cu2clDrvMemGetInfo(size_t *freeBytes, size_t *totalBytes) {
    return driverApi([&] { succeed(cu2clMemGetInfo(freeBytes, totalBytes)); });
}

cu2clDrvResult cu2clDrvDevicePrimaryCtxRetain(cu2clDrvContext *context, cu2clDrvDevice device) {
    return driverApi([&] { give(context, contextOf(device)); });
}

cu2clDrvResult cu2clDrvDevicePrimaryCtxRelease(cu2clDrvDevice device) {
    return driverApi([&] { findDevice(device); });
}

cu2clDrvResult cu2clDrvCtxCreate(cu2clDrvContext *context, unsigned int, cu2clDrvDevice device) {
    return driverApi([&] {
        give(context, contextOf(device));
        pushContext(device);
    });
}

cu2clDrvResult cu2clDrvCtxDestroy(cu2clDrvContext context) {
    return driverApi([&] {
        if (deviceOf(context) == chosenDevice()) popContext();
    });
}

cu2clDrvResult cu2clDrvCtxGetCurrent(cu2clDrvContext *context) {
    return driverApi([&] { give(context, contextOf(chosenDevice())); });
}

cu2clDrvResult cu2clDrvCtxSetCurrent(cu2clDrvContext context) {
    return driverApi(
        [&] { context ? succeed(cu2clSetDevice(deviceOf(context))) : popContext(); });
}

cu2clDrvResult cu2clDrvCtxPushCurrent(cu2clDrvContext context) {
    return driverApi([&] { pushContext(deviceOf(context)); });
}

cu2clDrvResult cu2clDrvCtxPopCurrent(cu2clDrvContext *context) {
    return driverApi([&] {
        if (context) *context = contextOf(chosenDevice());
        popContext();
    });
}

cu2clDrvResult cu2clDrvCtxGetDevice(cu2clDrvDevice *device) {
    return driverApi([&] { give(device, chosenDevice()); });
}

cu2clDrvResult cu2clDrvCtxSynchronize() {
    return driverApi([&] { succeed(cu2clDeviceSynchronize()); });
}

cu2clDrvResult cu2clDrvProfilerStart() { return CU2CL_SUCCESS; }
cu2clDrvResult cu2clDrvProfilerStop() { return CU2CL_SUCCESS; }
