// SPDX-License-Identifier: 0BSD
// CUDA's runtime API, call for call, with `cu2cl` in place of `cuda`. CUDA's manual describes it.
#ifndef CU2CL_API_H
#define CU2CL_API_H

#include "cu2cl_graph_params.h"
#include "cu2cl_graphs.h"
#include "cu2cl_hints.h"
#include "cu2cl_textures.h"
#include "cu2cl_types.h"

#define CU2CL_RUNTIME_VERSION 12000
#define CU2CL_CUDA_VERSION 12000
#define CU2CL_CB

// Code such as NVIDIA's sample helpers tests these to learn that the runtime is declared.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__

#define cu2clDeviceScheduleAuto 0x00
#define cu2clDeviceScheduleSpin 0x01
#define cu2clDeviceScheduleYield 0x02
#define cu2clDeviceScheduleBlockingSync 0x04
#define cu2clDeviceBlockingSync 0x04
#define cu2clDeviceScheduleMask 0x07
#define cu2clDeviceMapHost 0x08
#define cu2clDeviceLmemResizeToMax 0x10
#define cu2clDeviceMask 0xff
#define cu2clInitDeviceFlagsAreValid 0x01
#define cu2clPeerAccessDefault 0x00

#define cu2clHostAllocDefault 0x00
#define cu2clHostAllocPortable 0x01
#define cu2clHostAllocMapped 0x02
#define cu2clHostAllocWriteCombined 0x04
#define cu2clHostRegisterDefault 0x00
#define cu2clHostRegisterPortable 0x01
#define cu2clHostRegisterMapped 0x02
#define cu2clHostRegisterIoMemory 0x04
#define cu2clHostRegisterReadOnly 0x08

#define cu2clStreamDefault 0x00
#define cu2clStreamNonBlocking 0x01
#define cu2clStreamLegacy ((cu2clStream_t)0x1)
#define cu2clStreamPerThread ((cu2clStream_t)0x2)
#define cu2clEventDefault 0x00
#define cu2clEventBlockingSync 0x01
#define cu2clEventDisableTiming 0x02
#define cu2clEventRecordDefault 0x00
#define cu2clEventRecordExternal 0x01
#define cu2clEventWaitDefault 0x00
#define cu2clEventWaitExternal 0x01

#define cu2clOccupancyDefault 0x00
#define cu2clOccupancyDisableCachingOverride 0x01

#ifdef __cplusplus
extern "C" {
#endif

// ---- Errors and versions ----

cu2clError_t cu2clGetLastError(void);
cu2clError_t cu2clPeekAtLastError(void);
const char *cu2clGetErrorName(cu2clError_t error);
const char *cu2clGetErrorString(cu2clError_t error);
cu2clError_t cu2clDriverGetVersion(int *driverVersion);
cu2clError_t cu2clRuntimeGetVersion(int *runtimeVersion);

// ---- Devices ----

cu2clError_t cu2clGetDeviceCount(int *count);
cu2clError_t cu2clGetDevice(int *device);
cu2clError_t cu2clSetDevice(int device);
cu2clError_t cu2clSetValidDevices(int *devices, int count);
cu2clError_t cu2clInitDevice(int device, unsigned int deviceFlags, unsigned int flags);
cu2clError_t cu2clGetDeviceFlags(unsigned int *flags);
cu2clError_t cu2clSetDeviceFlags(unsigned int flags);
cu2clError_t cu2clDeviceSynchronize(void);
cu2clError_t cu2clDeviceReset(void);
cu2clError_t cu2clThreadSynchronize(void);
cu2clError_t cu2clThreadExit(void);

cu2clError_t cu2clGetDeviceProperties(struct cu2clDeviceProp *prop, int device);
cu2clError_t cu2clDeviceGetAttribute(int *value, enum cu2clDeviceAttr attr, int device);
cu2clError_t cu2clChooseDevice(int *device, const struct cu2clDeviceProp *prop);
cu2clError_t cu2clDeviceGetPCIBusId(char *pciBusId, int len, int device);
cu2clError_t cu2clDeviceGetByPCIBusId(int *device, const char *pciBusId);

cu2clError_t cu2clDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice);
cu2clError_t cu2clDeviceEnablePeerAccess(int peerDevice, unsigned int flags);
cu2clError_t cu2clDeviceDisablePeerAccess(int peerDevice);
cu2clError_t cu2clDeviceGetP2PAttribute(int *value, enum cu2clDeviceP2PAttr attr, int srcDevice,
                                        int dstDevice);

// ---- Settings and hints ----

cu2clError_t cu2clDeviceGetLimit(size_t *value, enum cu2clLimit limit);
cu2clError_t cu2clDeviceSetLimit(enum cu2clLimit limit, size_t value);
cu2clError_t cu2clThreadGetLimit(size_t *value, enum cu2clLimit limit);
cu2clError_t cu2clThreadSetLimit(enum cu2clLimit limit, size_t value);
cu2clError_t cu2clDeviceGetCacheConfig(enum cu2clFuncCache *cacheConfig);
cu2clError_t cu2clDeviceSetCacheConfig(enum cu2clFuncCache cacheConfig);
cu2clError_t cu2clThreadGetCacheConfig(enum cu2clFuncCache *cacheConfig);
cu2clError_t cu2clThreadSetCacheConfig(enum cu2clFuncCache cacheConfig);
cu2clError_t cu2clDeviceGetSharedMemConfig(enum cu2clSharedMemConfig *config);
cu2clError_t cu2clDeviceSetSharedMemConfig(enum cu2clSharedMemConfig config);
cu2clError_t cu2clFuncSetCacheConfig(const void *func, enum cu2clFuncCache cacheConfig);
cu2clError_t cu2clFuncSetSharedMemConfig(const void *func, enum cu2clSharedMemConfig config);
cu2clError_t cu2clCtxResetPersistingL2Cache(void);
cu2clError_t cu2clProfilerStart(void);
cu2clError_t cu2clProfilerStop(void);

// ---- Allocation ----

cu2clError_t cu2clMalloc(void **devPtr, size_t size);
cu2clError_t cu2clMallocManaged(void **devPtr, size_t size,
                                unsigned int flags CU2CL_DEFAULT(cu2clMemAttachGlobal));
cu2clError_t cu2clFree(void *devPtr);
cu2clError_t cu2clMallocAsync(void **devPtr, size_t size, cu2clStream_t stream);
cu2clError_t cu2clMallocFromPoolAsync(void **devPtr, size_t size, cu2clMemPool_t memPool,
                                      cu2clStream_t stream);
cu2clError_t cu2clFreeAsync(void *devPtr, cu2clStream_t stream);
cu2clError_t cu2clMallocHost(void **ptr, size_t size);
cu2clError_t cu2clHostAlloc(void **ptr, size_t size, unsigned int flags);
cu2clError_t cu2clFreeHost(void *ptr);
cu2clError_t cu2clHostRegister(void *ptr, size_t size, unsigned int flags);
cu2clError_t cu2clHostUnregister(void *ptr);
cu2clError_t cu2clHostGetDevicePointer(void **devPtr, void *hostPtr, unsigned int flags);
cu2clError_t cu2clHostGetFlags(unsigned int *flags, void *hostPtr);
cu2clError_t cu2clMemGetInfo(size_t *freeBytes, size_t *totalBytes);
cu2clError_t cu2clPointerGetAttributes(struct cu2clPointerAttributes *attributes, const void *ptr);

// ---- Copies and fills ----

cu2clError_t cu2clMemcpy(void *dst, const void *src, size_t count, enum cu2clMemcpyKind kind);
cu2clError_t cu2clMemcpyAsync(void *dst, const void *src, size_t count, enum cu2clMemcpyKind kind,
                              cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice,
                             size_t count);
cu2clError_t cu2clMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                  size_t count, cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemset(void *devPtr, int value, size_t count);
cu2clError_t cu2clMemsetAsync(void *devPtr, int value, size_t count,
                              cu2clStream_t stream CU2CL_DEFAULT(0));

// ---- Symbols: the address of a device variable's host twin, or its name as a string ----

cu2clError_t cu2clGetSymbolAddress(void **devPtr, const void *symbol);
cu2clError_t cu2clGetSymbolSize(size_t *size, const void *symbol);
cu2clError_t cu2clMemcpyToSymbol(
    const void *symbol, const void *src, size_t count, size_t offset CU2CL_DEFAULT(0),
    enum cu2clMemcpyKind kind CU2CL_DEFAULT(cu2clMemcpyHostToDevice));
cu2clError_t cu2clMemcpyFromSymbol(
    void *dst, const void *symbol, size_t count, size_t offset CU2CL_DEFAULT(0),
    enum cu2clMemcpyKind kind CU2CL_DEFAULT(cu2clMemcpyDeviceToHost));
cu2clError_t cu2clMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count,
                                      size_t offset, enum cu2clMemcpyKind kind,
                                      cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t count, size_t offset,
                                        enum cu2clMemcpyKind kind,
                                        cu2clStream_t stream CU2CL_DEFAULT(0));

// ---- Pitched memory ----

cu2clError_t cu2clMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height);
cu2clError_t cu2clMalloc3D(struct cu2clPitchedPtr *pitchedDevPtr, struct cu2clExtent extent);
cu2clError_t cu2clMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                           size_t height, enum cu2clMemcpyKind kind);
cu2clError_t cu2clMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                                size_t width, size_t height, enum cu2clMemcpyKind kind,
                                cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemcpy3D(const struct cu2clMemcpy3DParms *parms);
cu2clError_t cu2clMemcpy3DAsync(const struct cu2clMemcpy3DParms *parms,
                                cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemcpy3DPeer(const struct cu2clMemcpy3DPeerParms *parms);
cu2clError_t cu2clMemcpy3DPeerAsync(const struct cu2clMemcpy3DPeerParms *parms,
                                    cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height);
cu2clError_t cu2clMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                                cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clMemset3D(struct cu2clPitchedPtr pitchedDevPtr, int value,
                           struct cu2clExtent extent);
cu2clError_t cu2clMemset3DAsync(struct cu2clPitchedPtr pitchedDevPtr, int value,
                                struct cu2clExtent extent, cu2clStream_t stream CU2CL_DEFAULT(0));

static __inline__ struct cu2clExtent make_cu2clExtent(size_t width, size_t height, size_t depth) {
    struct cu2clExtent made = {width, height, depth};
    return made;
}
static __inline__ struct cu2clPos make_cu2clPos(size_t x, size_t y, size_t z) {
    struct cu2clPos made = {x, y, z};
    return made;
}
static __inline__ struct cu2clPitchedPtr make_cu2clPitchedPtr(void *ptr, size_t pitch,
                                                              size_t xsize, size_t ysize) {
    struct cu2clPitchedPtr made = {ptr, pitch, xsize, ysize};
    return made;
}

// ---- Streams and events ----

cu2clError_t cu2clStreamCreate(cu2clStream_t *stream);
cu2clError_t cu2clStreamCreateWithFlags(cu2clStream_t *stream, unsigned int flags);
cu2clError_t cu2clStreamCreateWithPriority(cu2clStream_t *stream, unsigned int flags, int priority);
cu2clError_t cu2clDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority);
cu2clError_t cu2clStreamGetFlags(cu2clStream_t stream, unsigned int *flags);
cu2clError_t cu2clStreamGetPriority(cu2clStream_t stream, int *priority);
cu2clError_t cu2clStreamGetDevice(cu2clStream_t stream, int *device);
cu2clError_t cu2clStreamGetId(cu2clStream_t stream, unsigned long long *streamId);
cu2clError_t cu2clStreamDestroy(cu2clStream_t stream);
cu2clError_t cu2clStreamQuery(cu2clStream_t stream);
cu2clError_t cu2clStreamSynchronize(cu2clStream_t stream);
cu2clError_t cu2clStreamWaitEvent(cu2clStream_t stream, cu2clEvent_t event,
                                  unsigned int flags CU2CL_DEFAULT(0));
cu2clError_t cu2clStreamAddCallback(cu2clStream_t stream, cu2clStreamCallback_t callback,
                                    void *userData, unsigned int flags);
cu2clError_t cu2clLaunchHostFunc(cu2clStream_t stream, cu2clHostFn_t function, void *userData);

cu2clError_t cu2clEventCreate(cu2clEvent_t *event);
cu2clError_t cu2clEventCreateWithFlags(cu2clEvent_t *event, unsigned int flags);
cu2clError_t cu2clEventDestroy(cu2clEvent_t event);
cu2clError_t cu2clEventRecord(cu2clEvent_t event, cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clEventRecordWithFlags(cu2clEvent_t event, cu2clStream_t stream CU2CL_DEFAULT(0),
                                       unsigned int flags CU2CL_DEFAULT(0));
cu2clError_t cu2clEventQuery(cu2clEvent_t event);
cu2clError_t cu2clEventSynchronize(cu2clEvent_t event);
cu2clError_t cu2clEventElapsedTime(float *ms, cu2clEvent_t start, cu2clEvent_t end);

// ---- Kernels, each known by the address of its host stub ----

cu2clError_t cu2clLaunchKernel(const void *func, dim3 grid, dim3 block, void **args,
                               size_t sharedMem, cu2clStream_t stream);
cu2clError_t cu2clLaunchCooperativeKernel(const void *func, dim3 grid, dim3 block, void **args,
                                          size_t sharedMem, cu2clStream_t stream);
cu2clError_t cu2clFuncGetAttributes(struct cu2clFuncAttributes *attr, const void *func);
cu2clError_t cu2clFuncGetName(const char **name, const void *func);
cu2clError_t cu2clFuncSetAttribute(const void *func, enum cu2clFuncAttribute attr, int value);
cu2clError_t cu2clOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                            int blockSize, size_t sharedMem);
cu2clError_t cu2clOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *numBlocks, const void *func, int blockSize, size_t sharedMem, unsigned int flags);
cu2clError_t cu2clOccupancyAvailableDynamicSMemPerBlock(size_t *sharedMem, const void *func,
                                                        int numBlocks, int blockSize);
// Not public. The search behind the cu2clOccupancyMaxPotentialBlockSize family.
cu2clError_t cu2cl_best_block_size(int *minGridSize, int *blockSize, const void *func,
                                   size_t (*sharedMem)(int blockSize, void *context),
                                   void *context, int blockSizeLimit);

#ifdef __cplusplus
}

// ---- C++ overloads. The linkage block lets a program include this file inside extern "C". ----

extern "C++" {

template <class Type_> cu2clError_t cu2clMalloc(Type_ **devPtr, size_t size) {
    return cu2clMalloc((void **)devPtr, size);
}
template <class Type_>
cu2clError_t cu2clMallocManaged(Type_ **devPtr, size_t size,
                                unsigned int flags = cu2clMemAttachGlobal) {
    return cu2clMallocManaged((void **)devPtr, size, flags);
}
template <class Type_>
cu2clError_t cu2clMallocAsync(Type_ **devPtr, size_t size, cu2clStream_t stream) {
    return cu2clMallocAsync((void **)devPtr, size, stream);
}
template <class Type_>
cu2clError_t cu2clMallocAsync(Type_ **devPtr, size_t size, cu2clMemPool_t memPool,
                              cu2clStream_t stream) {
    return cu2clMallocFromPoolAsync((void **)devPtr, size, memPool, stream);
}
template <class Type_>
cu2clError_t cu2clMallocFromPoolAsync(Type_ **devPtr, size_t size, cu2clMemPool_t memPool,
                                      cu2clStream_t stream) {
    return cu2clMallocFromPoolAsync((void **)devPtr, size, memPool, stream);
}
template <class Type_>
cu2clError_t cu2clMallocHost(Type_ **ptr, size_t size, unsigned int flags = 0) {
    return cu2clHostAlloc((void **)ptr, size, flags);
}
template <class Type_> cu2clError_t cu2clHostAlloc(Type_ **ptr, size_t size, unsigned int flags) {
    return cu2clHostAlloc((void **)ptr, size, flags);
}
template <class Type_>
cu2clError_t cu2clHostGetDevicePointer(Type_ **devPtr, void *hostPtr, unsigned int flags) {
    return cu2clHostGetDevicePointer((void **)devPtr, hostPtr, flags);
}
template <class Type_>
cu2clError_t cu2clMallocPitch(Type_ **devPtr, size_t *pitch, size_t width, size_t height) {
    return cu2clMallocPitch((void **)devPtr, pitch, width, height);
}

template <class Type_> cu2clError_t cu2clGetSymbolAddress(void **devPtr, const Type_ &symbol) {
    return cu2clGetSymbolAddress(devPtr, cu2cl_symbol(symbol));
}
template <class Type_> cu2clError_t cu2clGetSymbolSize(size_t *size, const Type_ &symbol) {
    return cu2clGetSymbolSize(size, cu2cl_symbol(symbol));
}
template <class Type_>
cu2clError_t cu2clMemcpyToSymbol(const Type_ &symbol, const void *src, size_t count,
                                 size_t offset = 0,
                                 cu2clMemcpyKind kind = cu2clMemcpyHostToDevice) {
    return cu2clMemcpyToSymbol(cu2cl_symbol(symbol), src, count, offset, kind);
}
template <class Type_>
cu2clError_t cu2clMemcpyFromSymbol(void *dst, const Type_ &symbol, size_t count, size_t offset = 0,
                                   cu2clMemcpyKind kind = cu2clMemcpyDeviceToHost) {
    return cu2clMemcpyFromSymbol(dst, cu2cl_symbol(symbol), count, offset, kind);
}
template <class Type_>
cu2clError_t cu2clMemcpyToSymbolAsync(const Type_ &symbol, const void *src, size_t count,
                                      size_t offset = 0,
                                      cu2clMemcpyKind kind = cu2clMemcpyHostToDevice,
                                      cu2clStream_t stream = 0) {
    return cu2clMemcpyToSymbolAsync(cu2cl_symbol(symbol), src, count, offset, kind, stream);
}
template <class Type_>
cu2clError_t cu2clMemcpyFromSymbolAsync(void *dst, const Type_ &symbol, size_t count,
                                        size_t offset = 0,
                                        cu2clMemcpyKind kind = cu2clMemcpyDeviceToHost,
                                        cu2clStream_t stream = 0) {
    return cu2clMemcpyFromSymbolAsync(dst, cu2cl_symbol(symbol), count, offset, kind, stream);
}

inline cu2clError_t cu2clEventCreate(cu2clEvent_t *event, unsigned int flags) {
    return cu2clEventCreateWithFlags(event, flags);
}

template <class Kernel_>
cu2clError_t cu2clLaunchKernel(Kernel_ *func, dim3 grid, dim3 block, void **args,
                               size_t sharedMem = 0, cu2clStream_t stream = 0) {
    return cu2clLaunchKernel((const void *)func, grid, block, args, sharedMem, stream);
}
template <class Kernel_>
cu2clError_t cu2clLaunchCooperativeKernel(Kernel_ *func, dim3 grid, dim3 block, void **args,
                                          size_t sharedMem = 0, cu2clStream_t stream = 0) {
    return cu2clLaunchCooperativeKernel((const void *)func, grid, block, args, sharedMem, stream);
}
template <class Kernel_>
cu2clError_t cu2clFuncGetAttributes(cu2clFuncAttributes *attr, Kernel_ *func) {
    return cu2clFuncGetAttributes(attr, (const void *)func);
}
template <class Kernel_> cu2clError_t cu2clFuncGetName(const char **name, Kernel_ *func) {
    return cu2clFuncGetName(name, (const void *)func);
}
template <class Kernel_>
cu2clError_t cu2clFuncSetAttribute(Kernel_ *func, cu2clFuncAttribute attr, int value) {
    return cu2clFuncSetAttribute((const void *)func, attr, value);
}
template <class Kernel_>
cu2clError_t cu2clFuncSetCacheConfig(Kernel_ *func, cu2clFuncCache cacheConfig) {
    return cu2clFuncSetCacheConfig((const void *)func, cacheConfig);
}
template <class Kernel_>
cu2clError_t cu2clFuncSetSharedMemConfig(Kernel_ *func, cu2clSharedMemConfig config) {
    return cu2clFuncSetSharedMemConfig((const void *)func, config);
}
template <class Kernel_>
cu2clError_t cu2clOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, Kernel_ func,
                                                            int blockSize, size_t sharedMem) {
    return cu2clOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, (const void *)func, blockSize,
                                                          sharedMem);
}
template <class Kernel_>
cu2clError_t cu2clOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *numBlocks, Kernel_ func, int blockSize, size_t sharedMem, unsigned int) {
    return cu2clOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, func, blockSize, sharedMem);
}
template <class Kernel_>
cu2clError_t cu2clOccupancyAvailableDynamicSMemPerBlock(size_t *sharedMem, Kernel_ *func,
                                                        int numBlocks, int blockSize) {
    return cu2clOccupancyAvailableDynamicSMemPerBlock(sharedMem, (const void *)func, numBlocks,
                                                      blockSize);
}
template <class Sizer_, class Kernel_>
cu2clError_t cu2clOccupancyMaxPotentialBlockSizeVariableSMem(
    int *minGridSize, int *blockSize, Kernel_ func, Sizer_ sharedMem, int blockSizeLimit = 0) {
    auto call = [](int threads, void *sizer) -> size_t { return (*(Sizer_ *)sizer)(threads); };
    return cu2cl_best_block_size(minGridSize, blockSize, (const void *)func, call, &sharedMem,
                                 blockSizeLimit);
}
template <class Sizer_, class Kernel_>
cu2clError_t cu2clOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
    int *minGridSize, int *blockSize, Kernel_ func, Sizer_ sharedMem, int blockSizeLimit = 0,
    unsigned int = 0) {
    return cu2clOccupancyMaxPotentialBlockSizeVariableSMem(minGridSize, blockSize, func, sharedMem,
                                                           blockSizeLimit);
}
template <class Kernel_>
cu2clError_t cu2clOccupancyMaxPotentialBlockSize(int *minGridSize, int *blockSize, Kernel_ func,
                                                 size_t sharedMem = 0, int blockSizeLimit = 0) {
    return cu2clOccupancyMaxPotentialBlockSizeVariableSMem(
        minGridSize, blockSize, func, [sharedMem](int) { return sharedMem; }, blockSizeLimit);
}
template <class Kernel_>
cu2clError_t cu2clOccupancyMaxPotentialBlockSizeWithFlags(
    int *minGridSize, int *blockSize, Kernel_ func, size_t sharedMem = 0, int blockSizeLimit = 0,
    unsigned int = 0) {
    return cu2clOccupancyMaxPotentialBlockSize(minGridSize, blockSize, func, sharedMem,
                                               blockSizeLimit);
}

}  // extern "C++"
#endif

#endif
