// SPDX-License-Identifier: 0BSD
// The one device: its properties, its settings, and what it says of kernels.
#include <string.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "runtime.h"

using namespace cu2cl_ref;

namespace {

constexpr int threadsPerMultiprocessor = 2048, blocksPerMultiprocessor = 32;

std::mutex guard;
auto &sharedLimits = *new std::map<const void *, size_t>;
constexpr size_t defaultHeapBytes = 8 << 20;
size_t limits[] = {1024, 1 << 20, defaultHeapBytes, 2, 2048, 64, 0};
unsigned deviceFlags;
cudaFuncCache cacheChoice;

cudaError_t checkDevice(int device) {
    return device ? report(cudaErrorInvalidDevice) : cudaSuccess;
}
cudaError_t checkKernel(const void *kernel) {
    return kernel ? cudaSuccess : report(cudaErrorInvalidDeviceFunction);
}

cudaDeviceProp properties() {
    cudaDeviceProp p = {};
    strcpy(p.name, deviceName);
    p.major = 7;
    p.warpSize = 32;
    p.multiProcessorCount = multiprocessors;
    p.maxThreadsPerMultiProcessor = threadsPerMultiprocessor;
    p.maxBlocksPerMultiProcessor = blocksPerMultiprocessor;
    p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] = 1024;
    p.maxThreadsDim[2] = 64;
    p.maxGridSize[0] = INT_MAX;
    p.maxGridSize[1] = p.maxGridSize[2] = 65535;
    p.totalGlobalMem = totalMemory();
    p.sharedMemPerBlock = defaultSharedBytes;
    p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor = mostSharedBytes;
    p.totalConstMem = p.regsPerBlock = p.regsPerMultiprocessor = 65536;
    p.memPitch = INT_MAX;
    p.textureAlignment = p.surfaceAlignment = 512;
    p.texturePitchAlignment = 32;
    p.maxTexture1D = p.maxTexture2D[0] = p.maxTexture2DLinear[0] = p.maxSurface2D[0] = 131072;
    p.maxTexture2D[1] = p.maxSurface2D[1] = 65536;
    p.maxTexture1DLinear = 1 << 30;
    p.maxTexture2DLinear[1] = 65000;
    p.maxTexture2DLinear[2] = 2097120;
    for (int axis = 0; axis < 3; ++axis) p.maxTexture3D[axis] = p.maxSurface3D[axis] = 16384;
    p.maxTexture1DLayered[0] = p.maxTexture2DLayered[0] = p.maxTexture2DLayered[1] = 32768;
    p.maxTexture1DLayered[1] = p.maxTexture2DLayered[2] = 2048;
    p.maxSurface1D = p.maxTextureCubemap = 32768;
    p.clockRate = p.memoryClockRate = 1000000;
    p.memoryBusWidth = 256;
    p.l2CacheSize = 6 << 20;
    p.asyncEngineCount = p.singleToDoublePrecisionPerfRatio = 2;
    p.deviceOverlap = p.canMapHostMemory = p.concurrentKernels = p.unifiedAddressing = 1;
    p.streamPrioritiesSupported = p.globalL1CacheSupported = p.localL1CacheSupported = 1;
    p.managedMemory = p.concurrentManagedAccess = p.computePreemptionSupported = 1;
    p.canUseHostPointerForRegisteredMem = p.hostRegisterSupported = p.memoryPoolsSupported = 1;
    p.cooperativeLaunch = 1;
    return p;
}

}  // namespace

size_t cu2cl_ref::sharedLimit(const void *kernel) {
    Lock lock(guard);
    const auto found = sharedLimits.find(kernel);
    return found == sharedLimits.end() ? defaultSharedBytes : found->second;
}

cudaError_t cudaGetDeviceCount(int *to) { return answer(to, 1); }
cudaError_t cudaGetDevice(int *to) { return answer(to, 0); }
cudaError_t cudaSetDevice(int device) { return checkDevice(device); }
cudaError_t cudaChooseDevice(int *to, const cudaDeviceProp *) { return answer(to, 0); }
cudaError_t cudaDriverGetVersion(int *to) { return answer(to, driverVersion); }
cudaError_t cudaRuntimeGetVersion(int *to) { return answer(to, CUDART_VERSION); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *to, int device) {
    if (auto error = checkDevice(device)) return error;
    if (cu2cl_probe_device) cu2cl_probe_device(deviceName);
    return answer(to, properties());
}

cudaError_t cudaDeviceGetAttribute(int *to, cudaDeviceAttr attribute, int device) {
    if (auto error = checkDevice(device)) return error;
#define ANSWER(name, value, property) case value: return answer(to, int(p.property));
    const cudaDeviceProp p = properties();
    switch (attribute) { CU2CL_REF_ATTRIBUTES(ANSWER) }
    giveUp("it asks for device attribute " + std::to_string(attribute) +
           ", which the CPU reference lacks");
}

cudaError_t cudaDeviceCanAccessPeer(int *to, int device, int peer) {
    if (auto error = checkDevice(device | peer)) return error;
    return answer(to, 0);
}
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return report(cudaErrorInvalidDevice); }
cudaError_t cudaDeviceDisablePeerAccess(int) { return report(cudaErrorInvalidDevice); }

cudaError_t cudaSetDeviceFlags(unsigned flags) { return answer(&deviceFlags, flags); }
cudaError_t cudaGetDeviceFlags(unsigned *to) { return answer(to, deviceFlags | cudaDeviceMapHost); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache choice) { return answer(&cacheChoice, choice); }
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *to) { return answer(to, cacheChoice); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return cudaSuccess; }
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    if (size_t(limit) >= std::size(limits)) return report(cudaErrorUnsupportedLimit);
    if (limit == cudaLimitMallocHeapSize && heapIsInUse()) return report(cudaErrorInvalidValue);
    return answer(&limits[limit], value);
}

cudaError_t cudaDeviceGetLimit(size_t *to, cudaLimit limit) {
    if (size_t(limit) >= std::size(limits)) return report(cudaErrorUnsupportedLimit);
    return answer(to, limits[limit]);
}

cudaError_t cudaDeviceSynchronize() { return finishAll(); }

cudaError_t cudaDeviceReset() {
    finishAll();
    resetTextures();
    resetMemory();
    resetHeap();
    limits[cudaLimitMallocHeapSize] = defaultHeapBytes;
    forgetFailure();
    Lock lock(guard);
    sharedLimits.clear();
    return cudaSuccess;
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t to) { return cudaDeviceSetLimit(limit, to); }
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache to) { return cudaDeviceSetCacheConfig(to); }

cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache) {
    return checkKernel(kernel);
}
cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, cudaSharedMemConfig) {
    return checkKernel(kernel);
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    if (auto error = checkKernel(kernel)) return error;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    if (size_t(value) > mostSharedBytes) return report(cudaErrorInvalidValue);
    Lock lock(guard);
    sharedLimits[kernel] = value;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *to, const void *kernel) {
    if (auto error = checkKernel(kernel)) return error;
    cudaFuncAttributes attributes = {};
    attributes.maxThreadsPerBlock = kernelAt(kernel).mostThreads;
    attributes.numRegs = 32;
    attributes.ptxVersion = attributes.binaryVersion = 70;
    attributes.maxDynamicSharedSizeBytes = sharedLimit(kernel);
    attributes.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
    return answer(to, attributes);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *to, const void *kernel, int threads,
                                                          size_t sharedBytes) {
    if (auto error = checkKernel(kernel)) return error;
    if (threads <= 0) return report(cudaErrorInvalidValue);
    if (threads > 1024 || sharedBytes > sharedLimit(kernel)) return answer(to, 0);
    const int byThreads = threadsPerMultiprocessor / ((threads + 31) / 32 * 32);
    const int byMemory = mostSharedBytes / std::max<size_t>(sharedBytes, 1);
    return answer(to, std::min({byThreads, byMemory, blocksPerMultiprocessor}));
}

cudaError_t cu2cl_ref_best_block(int *blocks, int *threads, const void *kernel, size_t sharedBytes,
                                 int most) {
    if (auto error = checkKernel(kernel)) return error;
    const int limit = std::min<int>(kernelAt(kernel).mostThreads, most > 0 ? most : INT_MAX);
    int best = 0, bestCount = 0;
    for (int size = limit; size > 0; size = (size - 1) / 32 * 32) {
        int count = 0;
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel, size, sharedBytes);
        if (size * count > best * bestCount) best = size, bestCount = count;
    }
    if (auto error = answer(blocks, bestCount * multiprocessors)) return error;
    return answer(threads, best);
}
