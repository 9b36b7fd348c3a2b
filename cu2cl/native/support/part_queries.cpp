// SPDX-License-Identifier: 0BSD
// Questions about devices and kernels: properties, attributes and occupancy.
#include <climits>
#include <cstdio>

#include "cu2cl_driver_calls.h"
#include "cu2cl_modules.h"

using namespace cu2cl_detail;

namespace {

// OpenCL does not report these, so they are those of compute capability 7.0.
constexpr int warpThreads = 32;
constexpr int multiprocessorThreads = 2048;
constexpr int multiprocessorBlocks = 32;
constexpr int registers = 65536;

template <class Number> Number smaller(Number a, Number b) { return a < b ? a : b; }

int blockThreads(const Device &device) {
    return int(smaller<size_t>(device.maxThreads, maxBlockThreads));
}

// NVIDIA's driver keeps a few bytes of what it reports, so a kernel cannot have them all.
size_t sharedBytes(const Device &device) {
    return smaller(device.localBytes - (state().nvidia ? 128 : 0), optInSharedBytes);
}

void describeExecution(cu2clDeviceProp &p, const Device &device) {
    p.major = 7;
    p.multiProcessorCount = deviceInfo<cl_uint>(device.id, CL_DEVICE_MAX_COMPUTE_UNITS);
    p.clockRate = 1000 * deviceInfo<cl_uint>(device.id, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    p.warpSize = warpThreads;
    p.singleToDoublePrecisionPerfRatio = 2;
    p.maxThreadsPerBlock = blockThreads(device);
    for (int axis = 0; axis < 3; ++axis) {
        p.maxThreadsDim[axis] = smaller(maxBlockSize[axis], p.maxThreadsPerBlock);
        p.maxGridSize[axis] = maxGridSize[axis];
    }
    p.maxThreadsPerMultiProcessor = multiprocessorThreads;
    p.maxBlocksPerMultiProcessor = multiprocessorBlocks;
    p.regsPerBlock = p.regsPerMultiprocessor = registers;
    p.deviceOverlap = p.concurrentKernels = 1;
    p.asyncEngineCount = 2;
    p.cooperativeLaunch = residentBlocks(device) == size_t(p.multiProcessorCount);
}

void describeMemory(cu2clDeviceProp &p, const Device &device) {
    p.totalGlobalMem = device.globalBytes;
    p.totalConstMem = 64 * 1024;
    p.memPitch = INT_MAX;
    p.sharedMemPerBlock = smaller(sharedBytes(device), defaultSharedBytes);
    p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor = sharedBytes(device);
    p.memoryClockRate = 877000;
    p.memoryBusWidth = 4096;
    p.ECCEnabled = deviceInfo<cl_bool>(device.id, CL_DEVICE_ERROR_CORRECTION_SUPPORT);
    p.l2CacheSize = int(smaller<cl_ulong>(
        deviceInfo<cl_ulong>(device.id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), INT_MAX));
    p.globalL1CacheSupported = p.localL1CacheSupported = 1;
    p.integrated = deviceInfo<cl_bool>(device.id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    p.unifiedAddressing = p.canMapHostMemory = p.managedMemory = p.memoryPoolsSupported = 1;
    p.hostRegisterSupported = p.hostRegisterReadOnlySupported = 1;
    p.concurrentManagedAccess = p.directManagedMemAccessFromHost = state().fineGrained;
    p.canUseHostPointerForRegisteredMem = state().sharesAllMemory;
}

template <size_t count> void setLimits(int (&limits)[count], const int (&values)[count]) {
    std::memcpy(limits, values, sizeof limits);
}

void describeTextures(cu2clDeviceProp &p) {
    p.textureAlignment = p.surfaceAlignment = allocationAlignment;
    p.texturePitchAlignment = texturePitchAlignment;
    p.maxTexture1D = maxTextureWidth;
    p.maxTexture1DLinear = maxLinearTexels;
    p.maxTexture1DMipmap = p.maxSurface1D = maxLayerSize;
    p.maxTextureCubemap = p.maxSurfaceCubemap = maxLayerSize;
    setLimits(p.maxTexture2DMipmap, {maxLayerSize, maxLayerSize});
    setLimits(p.maxTexture2DGather, {maxLayerSize, maxLayerSize});
    setLimits(p.maxTexture2DLinear, {maxTextureWidth, maxPitchedHeight, maxTexturePitch});
    setLimits(p.maxTexture2D, {maxTextureWidth, maxTextureHeight});
    setLimits(p.maxTexture3D, {maxVolumeSize, maxVolumeSize, maxVolumeSize});
    setLimits(p.maxTexture1DLayered, {maxLayerSize, maxLayers});
    setLimits(p.maxTexture2DLayered, {maxLayerSize, maxLayerSize, maxLayers});
    setLimits(p.maxTextureCubemapLayered, {maxLayerSize, maxLayers / 6 * 6});
    setLimits(p.maxTexture3DAlt, {maxVolumeSize / 2, maxVolumeSize / 2, maxVolumeSize * 2});
    setLimits(p.maxSurface2D, p.maxTexture2D);
    setLimits(p.maxSurface3D, p.maxTexture3D);
    setLimits(p.maxSurface1DLayered, p.maxTexture1DLayered);
    setLimits(p.maxSurface2DLayered, p.maxTexture2DLayered);
    setLimits(p.maxSurfaceCubemapLayered, p.maxTextureCubemapLayered);
}

cu2clDeviceProp propertiesOf(const Device &device) {
    cu2clDeviceProp p = {};
    std::snprintf(p.name, sizeof p.name, "%s", device.name.c_str());
    std::snprintf(p.uuid.bytes, sizeof p.uuid.bytes, "cu2cl %d", int(short(device.index)));
    p.pciBusID = device.index;
    describeExecution(p, device);
    describeMemory(p, device);
    describeTextures(p);
    return p;
}

int attributeOf(const cu2clDeviceProp &p, cu2clDeviceAttr attr) {
    switch (attr) {
    case cu2clDevAttrMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case cu2clDevAttrMaxBlockDimX: return p.maxThreadsDim[0];
    case cu2clDevAttrMaxBlockDimY: return p.maxThreadsDim[1];
    case cu2clDevAttrMaxBlockDimZ: return p.maxThreadsDim[2];
    case cu2clDevAttrMaxGridDimX: return p.maxGridSize[0];
    case cu2clDevAttrMaxGridDimY: return p.maxGridSize[1];
    case cu2clDevAttrMaxGridDimZ: return p.maxGridSize[2];
    case cu2clDevAttrMaxSharedMemoryPerBlock: return int(p.sharedMemPerBlock);
    case cu2clDevAttrTotalConstantMemory: return int(p.totalConstMem);
    case cu2clDevAttrWarpSize: return p.warpSize;
    case cu2clDevAttrMaxPitch: return int(p.memPitch);
    case cu2clDevAttrMaxRegistersPerBlock: return p.regsPerBlock;
    case cu2clDevAttrClockRate: return p.clockRate;
    case cu2clDevAttrTextureAlignment: return int(p.textureAlignment);
    case cu2clDevAttrMaxTexture1DWidth: return p.maxTexture1D;
    case cu2clDevAttrMaxTexture2DWidth: return p.maxTexture2D[0];
    case cu2clDevAttrMaxTexture2DHeight: return p.maxTexture2D[1];
    case cu2clDevAttrMaxTexture3DWidth: return p.maxTexture3D[0];
    case cu2clDevAttrMaxTexture3DHeight: return p.maxTexture3D[1];
    case cu2clDevAttrMaxTexture3DDepth: return p.maxTexture3D[2];
    case cu2clDevAttrMaxTexture1DLayeredWidth: return p.maxTexture1DLayered[0];
    case cu2clDevAttrMaxTexture1DLayeredLayers: return p.maxTexture1DLayered[1];
    case cu2clDevAttrMaxTexture2DLayeredWidth: return p.maxTexture2DLayered[0];
    case cu2clDevAttrMaxTexture2DLayeredHeight: return p.maxTexture2DLayered[1];
    case cu2clDevAttrMaxTexture2DLayeredLayers: return p.maxTexture2DLayered[2];
    case cu2clDevAttrMaxTexture1DLinearWidth: return p.maxTexture1DLinear;
    case cu2clDevAttrMaxTexture2DLinearWidth: return p.maxTexture2DLinear[0];
    case cu2clDevAttrMaxTexture2DLinearHeight: return p.maxTexture2DLinear[1];
    case cu2clDevAttrMaxTexture2DLinearPitch: return p.maxTexture2DLinear[2];
    case cu2clDevAttrGpuOverlap: return p.deviceOverlap;
    case cu2clDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cu2clDevAttrIntegrated: return p.integrated;
    case cu2clDevAttrCanMapHostMemory: return p.canMapHostMemory;
    case cu2clDevAttrSurfaceAlignment: return int(p.surfaceAlignment);
    case cu2clDevAttrConcurrentKernels: return p.concurrentKernels;
    case cu2clDevAttrEccEnabled: return p.ECCEnabled;
    case cu2clDevAttrPciBusId: return p.pciBusID;
    case cu2clDevAttrMemoryClockRate: return p.memoryClockRate;
    case cu2clDevAttrGlobalMemoryBusWidth: return p.memoryBusWidth;
    case cu2clDevAttrL2CacheSize: return p.l2CacheSize;
    case cu2clDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cu2clDevAttrAsyncEngineCount: return p.asyncEngineCount;
    case cu2clDevAttrUnifiedAddressing: return p.unifiedAddressing;
    case cu2clDevAttrTexturePitchAlignment: return int(p.texturePitchAlignment);
    case cu2clDevAttrComputeCapabilityMajor: return p.major;
    case cu2clDevAttrComputeCapabilityMinor: return p.minor;
    case cu2clDevAttrGlobalL1CacheSupported: return p.globalL1CacheSupported;
    case cu2clDevAttrLocalL1CacheSupported: return p.localL1CacheSupported;
    case cu2clDevAttrMaxSharedMemoryPerMultiprocessor: return int(p.sharedMemPerMultiprocessor);
    case cu2clDevAttrMaxRegistersPerMultiprocessor: return p.regsPerMultiprocessor;
    case cu2clDevAttrManagedMemory: return p.managedMemory;
    case cu2clDevAttrSingleToDoublePrecisionPerfRatio: return p.singleToDoublePrecisionPerfRatio;
    case cu2clDevAttrConcurrentManagedAccess: return p.concurrentManagedAccess;
    case cu2clDevAttrCanUseHostPointerForRegisteredMem: return p.canUseHostPointerForRegisteredMem;
    case cu2clDevAttrCooperativeLaunch: return p.cooperativeLaunch;
    case cu2clDevAttrMaxSharedMemoryPerBlockOptin: return int(p.sharedMemPerBlockOptin);
    case cu2clDevAttrHostRegisterSupported: return p.hostRegisterSupported;
    case cu2clDevAttrDirectManagedMemAccessFromHost: return p.directManagedMemAccessFromHost;
    case cu2clDevAttrMaxBlocksPerMultiprocessor: return p.maxBlocksPerMultiProcessor;
    case cu2clDevAttrHostRegisterReadOnlySupported: return p.hostRegisterReadOnlySupported;
    case cu2clDevAttrMemoryPoolsSupported: return p.memoryPoolsSupported;
    default:
        require(attr > 0 && attr <= cu2clDevAttrClusterLaunch);
        return 0;  // a feature that is missing, such as clusters
    }
}

// One kernel on the current device.
struct Fit {
    explicit Fit(const void *func)
        : device(currentDevice()), kernel(findKernel(func)), built(build(kernel, device)) {}

    int maxThreads() const { return smaller(kernel.maxThreads, blockThreads(device)); }

    // What is left of a share of the multiprocessor's memory, for dynamic shared memory.
    size_t dynamicShared(int blocks) const {
        size_t share = sharedBytes(device) / blocks;
        return smaller(share - smaller(built.staticShared, share), built.dynamicSharedLimit);
    }

    int blocks(int threads, size_t dynamicBytes) const {
        if (threads > maxThreads() || dynamicBytes > built.dynamicSharedLimit) return 0;
        int warps = (threads + warpThreads - 1) / warpThreads;
        size_t count = smaller(multiprocessorThreads / (warps * warpThreads), multiprocessorBlocks);
        size_t shared = built.staticShared + dynamicBytes;
        if (shared > device.localBytes) return 0;
        if (shared > sharedBytes(device) || kernel.wholeGrid) return 1;
        return int(shared ? smaller(count, sharedBytes(device) / shared) : count);
    }

    Device &device;
    Kernel &kernel;
    const BuiltKernel &built;
};

}  // namespace

cu2clError_t cu2clGetDeviceProperties(cu2clDeviceProp *prop, int device) {
    return api([&] {
        require(prop);
        *prop = propertiesOf(findDevice(device));
    });
}

cu2clError_t cu2clDeviceGetAttribute(int *value, cu2clDeviceAttr attr, int device) {
    return api([&] {
        require(value);
        *value = attributeOf(propertiesOf(findDevice(device)), attr);
    });
}

cu2clError_t cu2clChooseDevice(int *device, const cu2clDeviceProp *prop) {
    return api([&] {
        require(device && prop);
        *device = findDevice(0).index;
        for (const Device &candidate : state().devices) {
            cu2clDeviceProp has = propertiesOf(candidate);
            if (has.totalGlobalMem < prop->totalGlobalMem) continue;
            if (has.multiProcessorCount < prop->multiProcessorCount) continue;
            *device = candidate.index;
            return;
        }
    });
}

cu2clError_t cu2clDeviceGetPCIBusId(char *pciBusId, int len, int device) {
    return api([&] {
        require(pciBusId && len > 0);
        require(std::snprintf(pciBusId, len, "0000:%02X:00.0", findDevice(device).index) < len);
    });
}

cu2clError_t cu2clDeviceGetByPCIBusId(int *device, const char *pciBusId) {
    return api([&] {
        unsigned bus = 0;
        require(device && pciBusId && std::sscanf(pciBusId, "%*x:%x:", &bus) == 1);
        *device = findDevice(int(bus)).index;
    });
}

cu2clError_t cu2clFuncGetAttributes(cu2clFuncAttributes *attr, const void *func) {
    return api([&] {
        require(attr);
        Fit fit(func);
        cl_ulong privateBytes = 0;
        clGetKernelWorkGroupInfo(fit.built.kernel, fit.device.id, CL_KERNEL_PRIVATE_MEM_SIZE,
                                 sizeof privateBytes, &privateBytes, nullptr);
        cu2clFuncAttributes found = {};
        found.sharedSizeBytes = fit.built.staticShared;
        found.localSizeBytes = privateBytes;
        found.maxThreadsPerBlock = fit.maxThreads();
        found.numRegs = registers / multiprocessorThreads;
        found.ptxVersion = found.binaryVersion = 70;
        size_t limit = fit.built.dynamicSharedLimit;
        if (!fit.built.optedIn) limit -= smaller(found.sharedSizeBytes, limit);
        found.maxDynamicSharedSizeBytes = int(smaller(limit, fit.dynamicShared(1)));
        found.preferredShmemCarveout = fit.built.carveout;
        *attr = found;
    });
}

cu2clError_t cu2clFuncGetName(const char **name, const void *func) {
    return api([&] { give(name, findKernel(func).name.c_str()); });
}

cu2clError_t cu2clOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                            int blockSize, size_t sharedMem) {
    return api([&] {
        require(numBlocks && blockSize > 0);
        *numBlocks = Fit(func).blocks(blockSize, sharedMem);
    });
}

cu2clError_t cu2clOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *numBlocks, const void *func, int blockSize, size_t sharedMem, unsigned) {
    return cu2clOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, func, blockSize, sharedMem);
}

cu2clError_t cu2clOccupancyAvailableDynamicSMemPerBlock(size_t *sharedMem, const void *func,
                                                        int numBlocks, int blockSize) {
    return api([&] {
        require(sharedMem && numBlocks > 0 && blockSize > 0);
        Fit fit(func);
        require(numBlocks <= fit.blocks(blockSize, 0));
        *sharedMem = fit.dynamicShared(numBlocks);
    });
}

// The largest block among those that keep the most threads at work.
cu2clError_t cu2cl_best_block_size(int *minGridSize, int *blockSize, const void *func,
                                   size_t (*sharedMem)(int, void *), void *context,
                                   int blockSizeLimit) {
    return api([&] {
        require(minGridSize && blockSize && blockSizeLimit >= 0);
        Fit fit(func);
        int limit = blockSizeLimit ? smaller(blockSizeLimit, fit.maxThreads()) : fit.maxThreads();
        int bestThreads = 0, bestBlocks = 0;
        for (int threads = limit; threads > 0; threads = (threads - 1) & -warpThreads) {
            int blocks = fit.blocks(threads, sharedMem(threads, context));
            if (blocks * threads <= bestBlocks * bestThreads) continue;
            bestThreads = threads;
            bestBlocks = blocks;
        }
        *blockSize = bestThreads;
        *minGridSize = bestBlocks * propertiesOf(fit.device).multiProcessorCount;
    });
}

// ---- The same questions in the driver API, which numbers the attributes alike ----

cu2clDrvResult cu2clDrvDeviceGetAttribute(int *value, cu2clDrvAttribute attribute, int device) {
    return driverApi(
        [&] { succeed(cu2clDeviceGetAttribute(value, cu2clDeviceAttr(attribute), device)); });
}

cu2clDrvResult cu2clDrvDeviceComputeCapability(int *major, int *minor, int device) {
    return driverApi([&] {
        cu2clDeviceProp properties = propertiesOf(findDevice(device));
        give(major, properties.major);
        give(minor, properties.minor);
    });
}

cu2clDrvResult cu2clDrvDeviceGetUuid(cu2clDrvUuid *uuid, int device) {
    return driverApi([&] { give(uuid, propertiesOf(findDevice(device)).uuid); });
}

cu2clDrvResult cu2clDrvDeviceGetPCIBusId(char *busId, int length, int device) {
    return driverApi([&] { succeed(cu2clDeviceGetPCIBusId(busId, length, device)); });
}
