// SPDX-License-Identifier: 0BSD
// What can be asked about the device.
#pragma once

typedef struct CUuuid_st { char bytes[16]; } cudaUUID_t;

typedef struct cudaDeviceProp {
    char name[256];
    cudaUUID_t uuid;
    size_t totalGlobalMem, sharedMemPerBlock, memPitch, totalConstMem, textureAlignment,
        texturePitchAlignment, surfaceAlignment, sharedMemPerMultiprocessor, sharedMemPerBlockOptin,
        reservedSharedMemPerBlock;
    int maxThreadsDim[3], maxGridSize[3], maxTexture1D, maxTexture2D[2], maxTexture3D[3];
    int maxTexture1DLinear, maxTexture2DLinear[3], maxTexture1DLayered[2], maxTexture2DLayered[3],
        maxTextureCubemap, maxSurface1D, maxSurface2D[2], maxSurface3D[3];
    int regsPerBlock, warpSize, maxThreadsPerBlock, clockRate, major, minor, deviceOverlap,
        multiProcessorCount, kernelExecTimeoutEnabled, integrated, canMapHostMemory, computeMode,
        concurrentKernels, ECCEnabled, pciBusID, pciDeviceID, pciDomainID, tccDriver,
        asyncEngineCount, unifiedAddressing, memoryClockRate, memoryBusWidth, l2CacheSize,
        persistingL2CacheMaxSize, maxThreadsPerMultiProcessor, streamPrioritiesSupported,
        globalL1CacheSupported, localL1CacheSupported, regsPerMultiprocessor, managedMemory,
        isMultiGpuBoard, multiGpuBoardGroupID, hostNativeAtomicSupported,
        singleToDoublePrecisionPerfRatio, pageableMemoryAccess, concurrentManagedAccess,
        computePreemptionSupported, canUseHostPointerForRegisteredMem, cooperativeLaunch,
        cooperativeMultiDeviceLaunch, maxBlocksPerMultiProcessor, hostRegisterSupported,
        memoryPoolsSupported;
} cudaDeviceProp;

// Each attribute, its number, and the property that holds it.
#define CU2CL_REF_ATTRIBUTES(row)                                                               \
    row(MaxThreadsPerBlock, 1, maxThreadsPerBlock) row(MaxBlockDimX, 2, maxThreadsDim[0])       \
    row(MaxBlockDimY, 3, maxThreadsDim[1]) row(MaxBlockDimZ, 4, maxThreadsDim[2])               \
    row(MaxGridDimX, 5, maxGridSize[0]) row(MaxGridDimY, 6, maxGridSize[1])                     \
    row(MaxGridDimZ, 7, maxGridSize[2]) row(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock)      \
    row(TotalConstantMemory, 9, totalConstMem) row(WarpSize, 10, warpSize)                      \
    row(MaxPitch, 11, memPitch) row(MaxRegistersPerBlock, 12, regsPerBlock)                     \
    row(ClockRate, 13, clockRate) row(TextureAlignment, 14, textureAlignment)                   \
    row(GpuOverlap, 15, deviceOverlap) row(MultiProcessorCount, 16, multiProcessorCount)        \
    row(KernelExecTimeout, 17, kernelExecTimeoutEnabled) row(Integrated, 18, integrated)        \
    row(CanMapHostMemory, 19, canMapHostMemory) row(ComputeMode, 20, computeMode)               \
    row(MaxTexture1DWidth, 21, maxTexture1D) row(MaxTexture2DWidth, 22, maxTexture2D[0])        \
    row(MaxTexture2DHeight, 23, maxTexture2D[1]) row(MaxTexture3DWidth, 24, maxTexture3D[0])    \
    row(MaxTexture3DHeight, 25, maxTexture3D[1]) row(MaxTexture3DDepth, 26, maxTexture3D[2])    \
    row(MaxTexture2DLayeredWidth, 27, maxTexture2DLayered[0])                                   \
    row(MaxTexture2DLayeredHeight, 28, maxTexture2DLayered[1])                                  \
    row(MaxTexture2DLayeredLayers, 29, maxTexture2DLayered[2])                                  \
    row(MaxTexture1DLayeredWidth, 42, maxTexture1DLayered[0])                                   \
    row(MaxTexture1DLayeredLayers, 43, maxTexture1DLayered[1])                                  \
    row(MaxTexture1DLinearWidth, 69, maxTexture1DLinear)                                        \
    row(MaxTexture2DLinearWidth, 70, maxTexture2DLinear[0])                                     \
    row(MaxTexture2DLinearHeight, 71, maxTexture2DLinear[1])                                    \
    row(MaxTexture2DLinearPitch, 72, maxTexture2DLinear[2])                                     \
    row(SurfaceAlignment, 30, surfaceAlignment)                                                 \
    row(ConcurrentKernels, 31, concurrentKernels) row(EccEnabled, 32, ECCEnabled)               \
    row(PciBusId, 33, pciBusID) row(PciDeviceId, 34, pciDeviceID) row(TccDriver, 35, tccDriver) \
    row(MemoryClockRate, 36, memoryClockRate) row(GlobalMemoryBusWidth, 37, memoryBusWidth)     \
    row(L2CacheSize, 38, l2CacheSize)                                                           \
    row(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)                           \
    row(AsyncEngineCount, 40, asyncEngineCount) row(UnifiedAddressing, 41, unifiedAddressing)   \
    row(PciDomainId, 50, pciDomainID) row(TexturePitchAlignment, 51, texturePitchAlignment)     \
    row(ComputeCapabilityMajor, 75, major) row(ComputeCapabilityMinor, 76, minor)               \
    row(StreamPrioritiesSupported, 78, streamPrioritiesSupported)                               \
    row(GlobalL1CacheSupported, 79, globalL1CacheSupported)                                     \
    row(LocalL1CacheSupported, 80, localL1CacheSupported)                                       \
    row(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor)                       \
    row(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor)                               \
    row(ManagedMemory, 83, managedMemory) row(IsMultiGpuBoard, 84, isMultiGpuBoard)             \
    row(HostNativeAtomicSupported, 86, hostNativeAtomicSupported)                               \
    row(SingleToDoublePrecisionPerfRatio, 87, singleToDoublePrecisionPerfRatio)                 \
    row(PageableMemoryAccess, 88, pageableMemoryAccess)                                         \
    row(ConcurrentManagedAccess, 89, concurrentManagedAccess)                                   \
    row(ComputePreemptionSupported, 90, computePreemptionSupported)                             \
    row(CanUseHostPointerForRegisteredMem, 91, canUseHostPointerForRegisteredMem)               \
    row(CooperativeLaunch, 95, cooperativeLaunch)                                               \
    row(CooperativeMultiDeviceLaunch, 96, cooperativeMultiDeviceLaunch)                         \
    row(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)                               \
    row(HostRegisterSupported, 99, hostRegisterSupported)                                       \
    row(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)                            \
    row(ReservedSharedMemoryPerBlock, 111, reservedSharedMemPerBlock)                           \
    row(MemoryPoolsSupported, 115, memoryPoolsSupported)

#define CU2CL_REF_ATTRIBUTE(name, value, property) cudaDevAttr##name = value,
enum cudaDeviceAttr { CU2CL_REF_ATTRIBUTES(CU2CL_REF_ATTRIBUTE) };
