// SPDX-License-Identifier: 0BSD
// The driver API's header. It has the queries and the one device's context; the rest is absent.
#pragma once

#define CUDA_VERSION 12000
#define __cuda_cuda_h__

#include <stdint.h>
#include <stdlib.h>

#include "cuda_runtime.h"

#define CU2CL_REF_RESULTS(row)                                                                     \
    row(INVALID_VALUE, 1) row(OUT_OF_MEMORY, 2) row(NOT_INITIALIZED, 3) row(DEINITIALIZED, 4)      \
    row(PROFILER_DISABLED, 5) row(PROFILER_NOT_INITIALIZED, 6) row(PROFILER_ALREADY_STARTED, 7)    \
    row(PROFILER_ALREADY_STOPPED, 8) row(STUB_LIBRARY, 34) row(CALL_REQUIRES_NEWER_DRIVER, 36)     \
    row(DEVICE_UNAVAILABLE, 46) row(NO_DEVICE, 100) row(INVALID_DEVICE, 101)                       \
    row(DEVICE_NOT_LICENSED, 102) row(INVALID_IMAGE, 200) row(INVALID_CONTEXT, 201)                \
    row(CONTEXT_ALREADY_CURRENT, 202) row(MAP_FAILED, 205) row(UNMAP_FAILED, 206)                  \
    row(ARRAY_IS_MAPPED, 207) row(ALREADY_MAPPED, 208) row(NO_BINARY_FOR_GPU, 209)                 \
    row(ALREADY_ACQUIRED, 210) row(NOT_MAPPED, 211) row(NOT_MAPPED_AS_ARRAY, 212)                  \
    row(NOT_MAPPED_AS_POINTER, 213) row(ECC_UNCORRECTABLE, 214) row(UNSUPPORTED_LIMIT, 215)        \
    row(CONTEXT_ALREADY_IN_USE, 216) row(PEER_ACCESS_UNSUPPORTED, 217) row(INVALID_PTX, 218)       \
    row(INVALID_GRAPHICS_CONTEXT, 219) row(NVLINK_UNCORRECTABLE, 220)                              \
    row(JIT_COMPILER_NOT_FOUND, 221) row(UNSUPPORTED_PTX_VERSION, 222)                             \
    row(JIT_COMPILATION_DISABLED, 223) row(UNSUPPORTED_EXEC_AFFINITY, 224)                         \
    row(UNSUPPORTED_DEVSIDE_SYNC, 225) row(CONTAINED, 226) row(INVALID_SOURCE, 300)                \
    row(FILE_NOT_FOUND, 301) row(SHARED_OBJECT_SYMBOL_NOT_FOUND, 302)                              \
    row(SHARED_OBJECT_INIT_FAILED, 303) row(OPERATING_SYSTEM, 304) row(INVALID_HANDLE, 400)        \
    row(ILLEGAL_STATE, 401) row(LOSSY_QUERY, 402) row(NOT_FOUND, 500) row(NOT_READY, 600)          \
    row(ILLEGAL_ADDRESS, 700) row(LAUNCH_OUT_OF_RESOURCES, 701) row(LAUNCH_TIMEOUT, 702)           \
    row(LAUNCH_INCOMPATIBLE_TEXTURING, 703) row(PEER_ACCESS_ALREADY_ENABLED, 704)                  \
    row(PEER_ACCESS_NOT_ENABLED, 705) row(PRIMARY_CONTEXT_ACTIVE, 708)                             \
    row(CONTEXT_IS_DESTROYED, 709) row(ASSERT, 710) row(TOO_MANY_PEERS, 711)                       \
    row(HOST_MEMORY_ALREADY_REGISTERED, 712) row(HOST_MEMORY_NOT_REGISTERED, 713)                  \
    row(HARDWARE_STACK_ERROR, 714) row(ILLEGAL_INSTRUCTION, 715) row(MISALIGNED_ADDRESS, 716)      \
    row(INVALID_ADDRESS_SPACE, 717) row(INVALID_PC, 718) row(LAUNCH_FAILED, 719)                   \
    row(COOPERATIVE_LAUNCH_TOO_LARGE, 720) row(TENSOR_MEMORY_LEAK, 721) row(NOT_PERMITTED, 800)    \
    row(NOT_SUPPORTED, 801) row(SYSTEM_NOT_READY, 802) row(SYSTEM_DRIVER_MISMATCH, 803)            \
    row(COMPAT_NOT_SUPPORTED_ON_DEVICE, 804) row(MPS_CONNECTION_FAILED, 805)                       \
    row(MPS_RPC_FAILURE, 806) row(MPS_SERVER_NOT_READY, 807) row(MPS_MAX_CLIENTS_REACHED, 808)     \
    row(MPS_MAX_CONNECTIONS_REACHED, 809) row(MPS_CLIENT_TERMINATED, 810)                          \
    row(CDP_NOT_SUPPORTED, 811) row(CDP_VERSION_MISMATCH, 812)                                     \
    row(STREAM_CAPTURE_UNSUPPORTED, 900) row(STREAM_CAPTURE_INVALIDATED, 901)                      \
    row(STREAM_CAPTURE_MERGE, 902) row(STREAM_CAPTURE_UNMATCHED, 903)                              \
    row(STREAM_CAPTURE_UNJOINED, 904) row(STREAM_CAPTURE_ISOLATION, 905)                           \
    row(STREAM_CAPTURE_IMPLICIT, 906) row(CAPTURED_EVENT, 907)                                     \
    row(STREAM_CAPTURE_WRONG_THREAD, 908) row(TIMEOUT, 909) row(GRAPH_EXEC_UPDATE_FAILURE, 910)    \
    row(EXTERNAL_DEVICE, 911) row(INVALID_CLUSTER_SIZE, 912) row(FUNCTION_NOT_LOADED, 913)         \
    row(INVALID_RESOURCE_TYPE, 914) row(INVALID_RESOURCE_CONFIGURATION, 915)                       \
    row(KEY_ROTATION, 916) row(UNKNOWN, 999)

#define CU2CL_REF_DRIVER_ATTRIBUTES(row)                                                           \
    row(MAX_THREADS_PER_BLOCK, 1) row(MAX_BLOCK_DIM_X, 2) row(MAX_BLOCK_DIM_Y, 3)                  \
    row(MAX_BLOCK_DIM_Z, 4) row(MAX_GRID_DIM_X, 5) row(MAX_GRID_DIM_Y, 6) row(MAX_GRID_DIM_Z, 7)   \
    row(MAX_SHARED_MEMORY_PER_BLOCK, 8) row(TOTAL_CONSTANT_MEMORY, 9) row(WARP_SIZE, 10)           \
    row(MAX_PITCH, 11) row(MAX_REGISTERS_PER_BLOCK, 12) row(CLOCK_RATE, 13)                        \
    row(TEXTURE_ALIGNMENT, 14) row(GPU_OVERLAP, 15) row(MULTIPROCESSOR_COUNT, 16)                  \
    row(KERNEL_EXEC_TIMEOUT, 17) row(INTEGRATED, 18) row(CAN_MAP_HOST_MEMORY, 19)                  \
    row(COMPUTE_MODE, 20) row(MAXIMUM_TEXTURE1D_WIDTH, 21) row(MAXIMUM_TEXTURE2D_WIDTH, 22)        \
    row(MAXIMUM_TEXTURE2D_HEIGHT, 23) row(MAXIMUM_TEXTURE3D_WIDTH, 24)                             \
    row(MAXIMUM_TEXTURE3D_HEIGHT, 25) row(MAXIMUM_TEXTURE3D_DEPTH, 26)                             \
    row(MAXIMUM_TEXTURE2D_LAYERED_WIDTH, 27) row(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, 28)             \
    row(MAXIMUM_TEXTURE2D_LAYERED_LAYERS, 29) row(SURFACE_ALIGNMENT, 30)                           \
    row(CONCURRENT_KERNELS, 31) row(ECC_ENABLED, 32) row(PCI_BUS_ID, 33) row(PCI_DEVICE_ID, 34)    \
    row(TCC_DRIVER, 35) row(MEMORY_CLOCK_RATE, 36) row(GLOBAL_MEMORY_BUS_WIDTH, 37)                \
    row(L2_CACHE_SIZE, 38) row(MAX_THREADS_PER_MULTIPROCESSOR, 39) row(ASYNC_ENGINE_COUNT, 40)     \
    row(UNIFIED_ADDRESSING, 41) row(MAXIMUM_TEXTURE1D_LAYERED_WIDTH, 42)                           \
    row(MAXIMUM_TEXTURE1D_LAYERED_LAYERS, 43) row(PCI_DOMAIN_ID, 50)                               \
    row(TEXTURE_PITCH_ALIGNMENT, 51) row(MAXIMUM_TEXTURE1D_LINEAR_WIDTH, 69)                       \
    row(MAXIMUM_TEXTURE2D_LINEAR_WIDTH, 70) row(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, 71)               \
    row(MAXIMUM_TEXTURE2D_LINEAR_PITCH, 72) row(COMPUTE_CAPABILITY_MAJOR, 75)                      \
    row(COMPUTE_CAPABILITY_MINOR, 76) row(STREAM_PRIORITIES_SUPPORTED, 78)                         \
    row(GLOBAL_L1_CACHE_SUPPORTED, 79) row(LOCAL_L1_CACHE_SUPPORTED, 80)                           \
    row(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81) row(MAX_REGISTERS_PER_MULTIPROCESSOR, 82)        \
    row(MANAGED_MEMORY, 83) row(MULTI_GPU_BOARD, 84) row(MULTI_GPU_BOARD_GROUP_ID, 85)             \
    row(HOST_NATIVE_ATOMIC_SUPPORTED, 86) row(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 87)           \
    row(PAGEABLE_MEMORY_ACCESS, 88) row(CONCURRENT_MANAGED_ACCESS, 89)                             \
    row(COMPUTE_PREEMPTION_SUPPORTED, 90) row(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 91)         \
    row(COOPERATIVE_LAUNCH, 95) row(COOPERATIVE_MULTI_DEVICE_LAUNCH, 96)                           \
    row(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) row(HOST_REGISTER_SUPPORTED, 99)                    \
    row(PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, 100)                                         \
    row(DIRECT_MANAGED_MEM_ACCESS_FROM_HOST, 101) row(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102)    \
    row(MAX_BLOCKS_PER_MULTIPROCESSOR, 106) row(MAX_PERSISTING_L2_CACHE_SIZE, 108)                 \
    row(MAX_ACCESS_POLICY_WINDOW_SIZE, 109) row(RESERVED_SHARED_MEMORY_PER_BLOCK, 111)             \
    row(READ_ONLY_HOST_REGISTER_SUPPORTED, 113) row(MEMORY_POOLS_SUPPORTED, 115)                   \
    row(MEMPOOL_SUPPORTED_HANDLE_TYPES, 119) row(CLUSTER_LAUNCH, 120)

#define CU2CL_REF_RESULT(name, value) CUDA_ERROR_##name = value,
#define CU2CL_REF_DRIVER_ATTRIBUTE(name, value) CU_DEVICE_ATTRIBUTE_##name = value,
typedef enum cudaError_enum { CUDA_SUCCESS, CU2CL_REF_RESULTS(CU2CL_REF_RESULT) } CUresult;
typedef enum CUdevice_attribute_enum {
    CU2CL_REF_DRIVER_ATTRIBUTES(CU2CL_REF_DRIVER_ATTRIBUTE)
} CUdevice_attribute;
typedef enum {
    CU_COMPUTEMODE_DEFAULT, CU_COMPUTEMODE_PROHIBITED = 2, CU_COMPUTEMODE_EXCLUSIVE_PROCESS
} CUcomputemode;
typedef enum {
    CU_CTX_SCHED_AUTO, CU_CTX_SCHED_SPIN, CU_CTX_SCHED_YIELD, CU_CTX_SCHED_BLOCKING_SYNC = 4,
    CU_CTX_BLOCKING_SYNC = 4, CU_CTX_MAP_HOST = 8, CU_CTX_LMEM_RESIZE_TO_MAX = 16
} CUctx_flags;

typedef int CUdevice;
typedef struct CUctx_st *CUcontext;
typedef struct CUuuid_st CUuuid;
typedef struct {
    void *execAffinityParams;
    int numExecAffinityParams;
    void *cigParams;
} CUctxCreateParams;

#ifdef __cplusplus
extern "C" {
#endif

CUresult cuInit(unsigned);
CUresult cuDriverGetVersion(int *);
CUresult cuGetErrorName(CUresult, const char **);
CUresult cuGetErrorString(CUresult, const char **);
CUresult cuDeviceGet(CUdevice *, int);
CUresult cuDeviceGetCount(int *);
CUresult cuDeviceGetName(char *, int, CUdevice);
CUresult cuDeviceTotalMem(size_t *, CUdevice);
CUresult cuDeviceComputeCapability(int *, int *, CUdevice);
CUresult cuDeviceGetAttribute(int *, CUdevice_attribute, CUdevice);
CUresult cuDeviceGetUuid(CUuuid *, CUdevice);
CUresult cuDeviceGetPCIBusId(char *, int, CUdevice);
CUresult cuDeviceCanAccessPeer(int *, CUdevice, CUdevice);
CUresult cuMemGetInfo(size_t *, size_t *);
CUresult cuDevicePrimaryCtxRetain(CUcontext *, CUdevice);
CUresult cuDevicePrimaryCtxRelease(CUdevice);
CUresult cuCtxCreate(CUcontext *, unsigned, CUdevice);
CUresult cuCtxDestroy(CUcontext);
CUresult cuCtxDetach(CUcontext);
CUresult cuCtxGetCurrent(CUcontext *);
CUresult cuCtxSetCurrent(CUcontext);
CUresult cuCtxPushCurrent(CUcontext);
CUresult cuCtxPopCurrent(CUcontext *);
CUresult cuCtxGetDevice(CUdevice *);
CUresult cuCtxSynchronize(void);
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);

#ifdef __cplusplus
}

extern "C++" inline CUresult cuCtxCreate(CUcontext *to, CUctxCreateParams *, unsigned flags,
                                         CUdevice device) {
    return cuCtxCreate(to, flags, device);
}
#endif
