// SPDX-License-Identifier: 0BSD
// CUDA's data types: vectors with CUDA's size and alignment, and the runtime's enums and structs.
#ifndef CU2CL_TYPES_H
#define CU2CL_TYPES_H

#include <stddef.h>

#ifndef CU2CL_HOST_DEVICE
#define CU2CL_HOST_DEVICE
#endif

#ifdef __cplusplus
#define CU2CL_DEFAULT(value) = value
#else
#define CU2CL_DEFAULT(value)
#endif

// ---- Vectors ----

// The constructors are constexpr so that a device variable's initial value is known at start-up.
#if defined(__cplusplus) && __cplusplus >= 201402L
#define CU2CL_MAKER CU2CL_HOST_DEVICE constexpr
#else
#define CU2CL_MAKER CU2CL_HOST_DEVICE static __inline__
#endif

#define CU2CL_VECTOR1(name, make, element) \
    typedef struct name { element x; } name; \
    CU2CL_MAKER name make(element x) { name made = {x}; return made; }
#define CU2CL_VECTOR2(name, make, element, alignment) \
    typedef struct __attribute__((aligned(alignment))) name { element x, y; } name; \
    CU2CL_MAKER name make(element x, element y) { name made = {x, y}; return made; }
#define CU2CL_VECTOR3(name, make, element) \
    typedef struct name { element x, y, z; } name; \
    CU2CL_MAKER name make(element x, element y, element z) { name made = {x, y, z}; return made; }
#define CU2CL_VECTOR4(name, make, element, alignment) \
    typedef struct __attribute__((aligned(alignment))) name { element x, y, z, w; } name; \
    CU2CL_MAKER name make(element x, element y, element z, element w) { \
        name made = {x, y, z, w}; \
        return made; \
    }

CU2CL_VECTOR1(char1, make_char1, signed char)
CU2CL_VECTOR2(char2, make_char2, signed char, 2)
CU2CL_VECTOR3(char3, make_char3, signed char)
CU2CL_VECTOR4(char4, make_char4, signed char, 4)
CU2CL_VECTOR1(uchar1, make_uchar1, unsigned char)
CU2CL_VECTOR2(uchar2, make_uchar2, unsigned char, 2)
CU2CL_VECTOR3(uchar3, make_uchar3, unsigned char)
CU2CL_VECTOR4(uchar4, make_uchar4, unsigned char, 4)
CU2CL_VECTOR1(short1, make_short1, short)
CU2CL_VECTOR2(short2, make_short2, short, 4)
CU2CL_VECTOR3(short3, make_short3, short)
CU2CL_VECTOR4(short4, make_short4, short, 8)
CU2CL_VECTOR1(ushort1, make_ushort1, unsigned short)
CU2CL_VECTOR2(ushort2, make_ushort2, unsigned short, 4)
CU2CL_VECTOR3(ushort3, make_ushort3, unsigned short)
CU2CL_VECTOR4(ushort4, make_ushort4, unsigned short, 8)
CU2CL_VECTOR1(int1, make_int1, int)
CU2CL_VECTOR2(int2, make_int2, int, 8)
CU2CL_VECTOR3(int3, make_int3, int)
CU2CL_VECTOR4(int4, make_int4, int, 16)
CU2CL_VECTOR1(uint1, make_uint1, unsigned int)
CU2CL_VECTOR2(uint2, make_uint2, unsigned int, 8)
CU2CL_VECTOR3(uint3, make_uint3, unsigned int)
CU2CL_VECTOR4(uint4, make_uint4, unsigned int, 16)
CU2CL_VECTOR1(long1, make_long1, long)
CU2CL_VECTOR2(long2, make_long2, long, 16)
CU2CL_VECTOR3(long3, make_long3, long)
CU2CL_VECTOR4(long4, make_long4, long, 16)
CU2CL_VECTOR1(ulong1, make_ulong1, unsigned long)
CU2CL_VECTOR2(ulong2, make_ulong2, unsigned long, 16)
CU2CL_VECTOR3(ulong3, make_ulong3, unsigned long)
CU2CL_VECTOR4(ulong4, make_ulong4, unsigned long, 16)
CU2CL_VECTOR1(longlong1, make_longlong1, long long)
CU2CL_VECTOR2(longlong2, make_longlong2, long long, 16)
CU2CL_VECTOR3(longlong3, make_longlong3, long long)
CU2CL_VECTOR4(longlong4, make_longlong4, long long, 16)
CU2CL_VECTOR1(ulonglong1, make_ulonglong1, unsigned long long)
CU2CL_VECTOR2(ulonglong2, make_ulonglong2, unsigned long long, 16)
CU2CL_VECTOR3(ulonglong3, make_ulonglong3, unsigned long long)
CU2CL_VECTOR4(ulonglong4, make_ulonglong4, unsigned long long, 16)
CU2CL_VECTOR1(float1, make_float1, float)
CU2CL_VECTOR2(float2, make_float2, float, 8)
CU2CL_VECTOR3(float3, make_float3, float)
CU2CL_VECTOR4(float4, make_float4, float, 16)
CU2CL_VECTOR1(double1, make_double1, double)
CU2CL_VECTOR2(double2, make_double2, double, 16)
CU2CL_VECTOR3(double3, make_double3, double)
CU2CL_VECTOR4(double4, make_double4, double, 16)
CU2CL_VECTOR4(long4_16a, make_long4_16a, long, 16)
CU2CL_VECTOR4(long4_32a, make_long4_32a, long, 32)
CU2CL_VECTOR4(ulong4_16a, make_ulong4_16a, unsigned long, 16)
CU2CL_VECTOR4(ulong4_32a, make_ulong4_32a, unsigned long, 32)
CU2CL_VECTOR4(longlong4_16a, make_longlong4_16a, long long, 16)
CU2CL_VECTOR4(longlong4_32a, make_longlong4_32a, long long, 32)
CU2CL_VECTOR4(ulonglong4_16a, make_ulonglong4_16a, unsigned long long, 16)
CU2CL_VECTOR4(ulonglong4_32a, make_ulonglong4_32a, unsigned long long, 32)
CU2CL_VECTOR4(double4_16a, make_double4_16a, double, 16)
CU2CL_VECTOR4(double4_32a, make_double4_32a, double, 32)

#undef CU2CL_VECTOR1
#undef CU2CL_VECTOR2
#undef CU2CL_VECTOR3
#undef CU2CL_VECTOR4
#undef CU2CL_MAKER

typedef struct dim3 {
    unsigned int x, y, z;
#ifdef __cplusplus
    CU2CL_HOST_DEVICE constexpr dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1)
        : x(vx), y(vy), z(vz) {}
    CU2CL_HOST_DEVICE constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
    CU2CL_HOST_DEVICE constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;

// ---- Errors ----

typedef enum cu2clError {
    cu2clSuccess = 0, cu2clErrorInvalidValue = 1, cu2clErrorMemoryAllocation = 2,
    cu2clErrorInitializationError = 3, cu2clErrorCudartUnloading = 4,
    cu2clErrorProfilerDisabled = 5, cu2clErrorProfilerNotInitialized = 6,
    cu2clErrorProfilerAlreadyStarted = 7, cu2clErrorProfilerAlreadyStopped = 8,
    cu2clErrorInvalidConfiguration = 9, cu2clErrorInvalidPitchValue = 12,
    cu2clErrorInvalidSymbol = 13, cu2clErrorInvalidHostPointer = 16,
    cu2clErrorInvalidDevicePointer = 17, cu2clErrorInvalidTexture = 18,
    cu2clErrorInvalidTextureBinding = 19, cu2clErrorInvalidChannelDescriptor = 20,
    cu2clErrorInvalidMemcpyDirection = 21, cu2clErrorAddressOfConstant = 22,
    cu2clErrorTextureFetchFailed = 23, cu2clErrorTextureNotBound = 24,
    cu2clErrorSynchronizationError = 25, cu2clErrorInvalidFilterSetting = 26,
    cu2clErrorInvalidNormSetting = 27, cu2clErrorMixedDeviceExecution = 28,
    cu2clErrorNotYetImplemented = 31, cu2clErrorMemoryValueTooLarge = 32,
    cu2clErrorStubLibrary = 34, cu2clErrorInsufficientDriver = 35,
    cu2clErrorCallRequiresNewerDriver = 36, cu2clErrorInvalidSurface = 37,
    cu2clErrorDuplicateVariableName = 43, cu2clErrorDuplicateTextureName = 44,
    cu2clErrorDuplicateSurfaceName = 45, cu2clErrorDevicesUnavailable = 46,
    cu2clErrorIncompatibleDriverContext = 49, cu2clErrorMissingConfiguration = 52,
    cu2clErrorPriorLaunchFailure = 53, cu2clErrorLaunchMaxDepthExceeded = 65,
    cu2clErrorLaunchFileScopedTex = 66, cu2clErrorLaunchFileScopedSurf = 67,
    cu2clErrorSyncDepthExceeded = 68, cu2clErrorLaunchPendingCountExceeded = 69,
    cu2clErrorInvalidDeviceFunction = 98, cu2clErrorNoDevice = 100, cu2clErrorInvalidDevice = 101,
    cu2clErrorDeviceNotLicensed = 102, cu2clErrorSoftwareValidityNotEstablished = 103,
    cu2clErrorStartupFailure = 127, cu2clErrorInvalidKernelImage = 200,
    cu2clErrorDeviceUninitialized = 201, cu2clErrorMapBufferObjectFailed = 205,
    cu2clErrorUnmapBufferObjectFailed = 206, cu2clErrorArrayIsMapped = 207,
    cu2clErrorAlreadyMapped = 208, cu2clErrorNoKernelImageForDevice = 209,
    cu2clErrorAlreadyAcquired = 210, cu2clErrorNotMapped = 211, cu2clErrorNotMappedAsArray = 212,
    cu2clErrorNotMappedAsPointer = 213, cu2clErrorECCUncorrectable = 214,
    cu2clErrorUnsupportedLimit = 215, cu2clErrorDeviceAlreadyInUse = 216,
    cu2clErrorPeerAccessUnsupported = 217, cu2clErrorInvalidPtx = 218,
    cu2clErrorInvalidGraphicsContext = 219, cu2clErrorNvlinkUncorrectable = 220,
    cu2clErrorJitCompilerNotFound = 221, cu2clErrorUnsupportedPtxVersion = 222,
    cu2clErrorJitCompilationDisabled = 223, cu2clErrorUnsupportedExecAffinity = 224,
    cu2clErrorUnsupportedDevSideSync = 225, cu2clErrorContained = 226,
    cu2clErrorInvalidSource = 300, cu2clErrorFileNotFound = 301,
    cu2clErrorSharedObjectSymbolNotFound = 302, cu2clErrorSharedObjectInitFailed = 303,
    cu2clErrorOperatingSystem = 304, cu2clErrorInvalidResourceHandle = 400,
    cu2clErrorIllegalState = 401, cu2clErrorLossyQuery = 402, cu2clErrorSymbolNotFound = 500,
    cu2clErrorNotReady = 600, cu2clErrorIllegalAddress = 700, cu2clErrorLaunchOutOfResources = 701,
    cu2clErrorLaunchTimeout = 702, cu2clErrorLaunchIncompatibleTexturing = 703,
    cu2clErrorPeerAccessAlreadyEnabled = 704, cu2clErrorPeerAccessNotEnabled = 705,
    cu2clErrorSetOnActiveProcess = 708, cu2clErrorContextIsDestroyed = 709, cu2clErrorAssert = 710,
    cu2clErrorTooManyPeers = 711, cu2clErrorHostMemoryAlreadyRegistered = 712,
    cu2clErrorHostMemoryNotRegistered = 713, cu2clErrorHardwareStackError = 714,
    cu2clErrorIllegalInstruction = 715, cu2clErrorMisalignedAddress = 716,
    cu2clErrorInvalidAddressSpace = 717, cu2clErrorInvalidPc = 718, cu2clErrorLaunchFailure = 719,
    cu2clErrorCooperativeLaunchTooLarge = 720, cu2clErrorTensorMemoryLeak = 721,
    cu2clErrorNotPermitted = 800, cu2clErrorNotSupported = 801, cu2clErrorSystemNotReady = 802,
    cu2clErrorSystemDriverMismatch = 803, cu2clErrorCompatNotSupportedOnDevice = 804,
    cu2clErrorMpsConnectionFailed = 805, cu2clErrorMpsRpcFailure = 806,
    cu2clErrorMpsServerNotReady = 807, cu2clErrorMpsMaxClientsReached = 808,
    cu2clErrorMpsMaxConnectionsReached = 809, cu2clErrorMpsClientTerminated = 810,
    cu2clErrorCdpNotSupported = 811, cu2clErrorCdpVersionMismatch = 812,
    cu2clErrorStreamCaptureUnsupported = 900, cu2clErrorStreamCaptureInvalidated = 901,
    cu2clErrorStreamCaptureMerge = 902, cu2clErrorStreamCaptureUnmatched = 903,
    cu2clErrorStreamCaptureUnjoined = 904, cu2clErrorStreamCaptureIsolation = 905,
    cu2clErrorStreamCaptureImplicit = 906, cu2clErrorCapturedEvent = 907,
    cu2clErrorStreamCaptureWrongThread = 908, cu2clErrorTimeout = 909,
    cu2clErrorGraphExecUpdateFailure = 910, cu2clErrorExternalDevice = 911,
    cu2clErrorInvalidClusterSize = 912, cu2clErrorFunctionNotLoaded = 913,
    cu2clErrorInvalidResourceType = 914, cu2clErrorInvalidResourceConfiguration = 915,
    cu2clErrorUnknown = 999, cu2clErrorApiFailureBase = 10000
} cu2clError_t;

// ---- Devices ----

#define cu2clCpuDeviceId (-1)
#define cu2clInvalidDeviceId (-2)

enum cu2clDeviceAttr {
    cu2clDevAttrMaxThreadsPerBlock = 1, cu2clDevAttrMaxBlockDimX = 2, cu2clDevAttrMaxBlockDimY = 3,
    cu2clDevAttrMaxBlockDimZ = 4, cu2clDevAttrMaxGridDimX = 5, cu2clDevAttrMaxGridDimY = 6,
    cu2clDevAttrMaxGridDimZ = 7, cu2clDevAttrMaxSharedMemoryPerBlock = 8,
    cu2clDevAttrTotalConstantMemory = 9, cu2clDevAttrWarpSize = 10, cu2clDevAttrMaxPitch = 11,
    cu2clDevAttrMaxRegistersPerBlock = 12, cu2clDevAttrClockRate = 13,
    cu2clDevAttrTextureAlignment = 14, cu2clDevAttrGpuOverlap = 15,
    cu2clDevAttrMultiProcessorCount = 16, cu2clDevAttrKernelExecTimeout = 17,
    cu2clDevAttrIntegrated = 18, cu2clDevAttrCanMapHostMemory = 19, cu2clDevAttrComputeMode = 20,
    cu2clDevAttrMaxTexture1DWidth = 21, cu2clDevAttrMaxTexture2DWidth = 22,
    cu2clDevAttrMaxTexture2DHeight = 23, cu2clDevAttrMaxTexture3DWidth = 24,
    cu2clDevAttrMaxTexture3DHeight = 25, cu2clDevAttrMaxTexture3DDepth = 26,
    cu2clDevAttrMaxTexture2DLayeredWidth = 27, cu2clDevAttrMaxTexture2DLayeredHeight = 28,
    cu2clDevAttrMaxTexture2DLayeredLayers = 29, cu2clDevAttrSurfaceAlignment = 30,
    cu2clDevAttrConcurrentKernels = 31, cu2clDevAttrEccEnabled = 32, cu2clDevAttrPciBusId = 33,
    cu2clDevAttrPciDeviceId = 34, cu2clDevAttrTccDriver = 35, cu2clDevAttrMemoryClockRate = 36,
    cu2clDevAttrGlobalMemoryBusWidth = 37, cu2clDevAttrL2CacheSize = 38,
    cu2clDevAttrMaxThreadsPerMultiProcessor = 39, cu2clDevAttrAsyncEngineCount = 40,
    cu2clDevAttrUnifiedAddressing = 41, cu2clDevAttrMaxTexture1DLayeredWidth = 42,
    cu2clDevAttrMaxTexture1DLayeredLayers = 43, cu2clDevAttrPciDomainId = 50,
    cu2clDevAttrTexturePitchAlignment = 51, cu2clDevAttrMaxTexture1DLinearWidth = 69,
    cu2clDevAttrMaxTexture2DLinearWidth = 70, cu2clDevAttrMaxTexture2DLinearHeight = 71,
    cu2clDevAttrMaxTexture2DLinearPitch = 72, cu2clDevAttrComputeCapabilityMajor = 75,
    cu2clDevAttrComputeCapabilityMinor = 76, cu2clDevAttrStreamPrioritiesSupported = 78,
    cu2clDevAttrGlobalL1CacheSupported = 79, cu2clDevAttrLocalL1CacheSupported = 80,
    cu2clDevAttrMaxSharedMemoryPerMultiprocessor = 81,
    cu2clDevAttrMaxRegistersPerMultiprocessor = 82, cu2clDevAttrManagedMemory = 83,
    cu2clDevAttrIsMultiGpuBoard = 84, cu2clDevAttrMultiGpuBoardGroupID = 85,
    cu2clDevAttrHostNativeAtomicSupported = 86, cu2clDevAttrSingleToDoublePrecisionPerfRatio = 87,
    cu2clDevAttrPageableMemoryAccess = 88, cu2clDevAttrConcurrentManagedAccess = 89,
    cu2clDevAttrComputePreemptionSupported = 90, cu2clDevAttrCanUseHostPointerForRegisteredMem = 91,
    cu2clDevAttrCooperativeLaunch = 95, cu2clDevAttrCooperativeMultiDeviceLaunch = 96,
    cu2clDevAttrMaxSharedMemoryPerBlockOptin = 97, cu2clDevAttrHostRegisterSupported = 99,
    cu2clDevAttrPageableMemoryAccessUsesHostPageTables = 100,
    cu2clDevAttrDirectManagedMemAccessFromHost = 101, cu2clDevAttrMaxBlocksPerMultiprocessor = 106,
    cu2clDevAttrMaxPersistingL2CacheSize = 108, cu2clDevAttrMaxAccessPolicyWindowSize = 109,
    cu2clDevAttrReservedSharedMemoryPerBlock = 111, cu2clDevAttrHostRegisterReadOnlySupported = 113,
    cu2clDevAttrMemoryPoolsSupported = 115, cu2clDevAttrMemoryPoolSupportedHandleTypes = 119,
    cu2clDevAttrClusterLaunch = 120
};

enum cu2clComputeMode {
    cu2clComputeModeDefault = 0, cu2clComputeModeExclusive = 1, cu2clComputeModeProhibited = 2,
    cu2clComputeModeExclusiveProcess = 3
};

enum cu2clLimit {
    cu2clLimitStackSize = 0, cu2clLimitPrintfFifoSize = 1, cu2clLimitMallocHeapSize = 2,
    cu2clLimitDevRuntimeSyncDepth = 3, cu2clLimitDevRuntimePendingLaunchCount = 4,
    cu2clLimitMaxL2FetchGranularity = 5, cu2clLimitPersistingL2CacheSize = 6
};

enum cu2clDeviceP2PAttr {
    cu2clDevP2PAttrPerformanceRank = 1, cu2clDevP2PAttrAccessSupported = 2,
    cu2clDevP2PAttrNativeAtomicSupported = 3, cu2clDevP2PAttrCudaArrayAccessSupported = 4
};

typedef struct cu2clUUID_st { char bytes[16]; } cu2clUUID_t;

struct cu2clDeviceProp {
    char name[256];
    cu2clUUID_t uuid;
    char luid[8];
    unsigned int luidDeviceNodeMask;
    int major, minor, computeMode, integrated, tccDriver, isMultiGpuBoard, multiGpuBoardGroupID;
    int pciBusID, pciDeviceID, pciDomainID;

    int multiProcessorCount, clockRate, warpSize, singleToDoublePrecisionPerfRatio;
    int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
    int maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int regsPerBlock, regsPerMultiprocessor;
    int deviceOverlap, asyncEngineCount, concurrentKernels, streamPrioritiesSupported;
    int kernelExecTimeoutEnabled, computePreemptionSupported;
    int cooperativeLaunch, cooperativeMultiDeviceLaunch, clusterLaunch, unifiedFunctionPointers;

    size_t totalGlobalMem, totalConstMem, memPitch;
    size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    size_t reservedSharedMemPerBlock;
    int memoryClockRate, memoryBusWidth, ECCEnabled;
    int l2CacheSize, persistingL2CacheMaxSize, accessPolicyMaxWindowSize;
    int globalL1CacheSupported, localL1CacheSupported;
    int unifiedAddressing, canMapHostMemory, managedMemory, concurrentManagedAccess;
    int directManagedMemAccessFromHost, hostNativeAtomicSupported;
    int pageableMemoryAccess, pageableMemoryAccessUsesHostPageTables;
    int hostRegisterSupported, hostRegisterReadOnlySupported, canUseHostPointerForRegisteredMem;
    int memoryPoolsSupported, gpuDirectRDMASupported, ipcEventSupported;
    unsigned int memoryPoolSupportedHandleTypes;

    size_t textureAlignment, texturePitchAlignment, surfaceAlignment;
    int maxTexture1D, maxTexture1DMipmap, maxTexture1DLinear, maxTexture1DLayered[2];
    int maxTexture2D[2], maxTexture2DMipmap[2], maxTexture2DLinear[3], maxTexture2DGather[2];
    int maxTexture2DLayered[3], maxTexture3D[3], maxTexture3DAlt[3];
    int maxTextureCubemap, maxTextureCubemapLayered[2];
    int maxSurface1D, maxSurface2D[2], maxSurface3D[3];
    int maxSurface1DLayered[2], maxSurface2DLayered[3];
    int maxSurfaceCubemap, maxSurfaceCubemapLayered[2];
};

// ---- Memory ----

#define cu2clMemAttachGlobal 0x01
#define cu2clMemAttachHost 0x02
#define cu2clMemAttachSingle 0x04

enum cu2clMemcpyKind {
    cu2clMemcpyHostToHost = 0, cu2clMemcpyHostToDevice = 1, cu2clMemcpyDeviceToHost = 2,
    cu2clMemcpyDeviceToDevice = 3, cu2clMemcpyDefault = 4
};

enum cu2clMemoryType {
    cu2clMemoryTypeUnregistered = 0, cu2clMemoryTypeHost = 1, cu2clMemoryTypeDevice = 2,
    cu2clMemoryTypeManaged = 3
};

struct cu2clPointerAttributes {
    enum cu2clMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
    enum cu2clMemoryType memoryType;  // with isManaged, the form of `type` before CUDA 11
    int isManaged;
};

enum cu2clMemoryAdvise {
    cu2clMemAdviseSetReadMostly = 1, cu2clMemAdviseUnsetReadMostly = 2,
    cu2clMemAdviseSetPreferredLocation = 3, cu2clMemAdviseUnsetPreferredLocation = 4,
    cu2clMemAdviseSetAccessedBy = 5, cu2clMemAdviseUnsetAccessedBy = 6
};

enum cu2clMemLocationType {
    cu2clMemLocationTypeInvalid = 0, cu2clMemLocationTypeNone = 0, cu2clMemLocationTypeDevice = 1,
    cu2clMemLocationTypeHost = 2, cu2clMemLocationTypeHostNuma = 3,
    cu2clMemLocationTypeHostNumaCurrent = 4
};

struct cu2clMemLocation {
    enum cu2clMemLocationType type;
    int id;
};

enum cu2clMemPoolAttr {
    cu2clMemPoolReuseFollowEventDependencies = 1, cu2clMemPoolReuseAllowOpportunistic = 2,
    cu2clMemPoolReuseAllowInternalDependencies = 3, cu2clMemPoolAttrReleaseThreshold = 4,
    cu2clMemPoolAttrReservedMemCurrent = 5, cu2clMemPoolAttrReservedMemHigh = 6,
    cu2clMemPoolAttrUsedMemCurrent = 7, cu2clMemPoolAttrUsedMemHigh = 8
};

typedef struct cu2clMemPool_st *cu2clMemPool_t;

struct cu2clPitchedPtr {
    void *ptr;
    size_t pitch, xsize, ysize;
};

struct cu2clExtent { size_t width, height, depth; };
struct cu2clPos { size_t x, y, z; };

struct cu2clMemcpy3DParms {
    struct cu2clArray *srcArray;
    struct cu2clPos srcPos;
    struct cu2clPitchedPtr srcPtr;
    struct cu2clArray *dstArray;
    struct cu2clPos dstPos;
    struct cu2clPitchedPtr dstPtr;
    struct cu2clExtent extent;
    enum cu2clMemcpyKind kind;
};

struct cu2clMemcpy3DPeerParms {
    struct cu2clArray *srcArray;
    struct cu2clPos srcPos;
    struct cu2clPitchedPtr srcPtr;
    int srcDevice;
    struct cu2clArray *dstArray;
    struct cu2clPos dstPos;
    struct cu2clPitchedPtr dstPtr;
    int dstDevice;
    struct cu2clExtent extent;
};

// ---- Symbols ----

#ifdef __cplusplus
// Not public. A `const char *` variable is either a symbol itself or holds the name of one.
extern "C" const void *cu2cl_symbol_or_name(const char *const *variable);

extern "C++" {
// Not public.
template <class Type_> const void *cu2cl_symbol(const Type_ &symbol) {
    return (const void *)__builtin_addressof(symbol);
}
inline const void *cu2cl_symbol(const char *const &symbol) { return cu2cl_symbol_or_name(&symbol); }
}
#endif

// ---- Streams and events ----

typedef struct cu2clStream_st *cu2clStream_t;
typedef struct cu2clEvent_st *cu2clEvent_t;

typedef void (*cu2clHostFn_t)(void *userData);
typedef void (*cu2clStreamCallback_t)(cu2clStream_t stream, cu2clError_t status, void *userData);

// ---- Kernels ----

struct cu2clFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA;
    int maxDynamicSharedSizeBytes, preferredShmemCarveout;
};

enum cu2clFuncAttribute {
    cu2clFuncAttributeMaxDynamicSharedMemorySize = 8,
    cu2clFuncAttributePreferredSharedMemoryCarveout = 9
};

enum cu2clFuncCache {
    cu2clFuncCachePreferNone = 0, cu2clFuncCachePreferShared = 1, cu2clFuncCachePreferL1 = 2,
    cu2clFuncCachePreferEqual = 3
};

enum cu2clSharedMemConfig {
    cu2clSharedMemBankSizeDefault = 0, cu2clSharedMemBankSizeFourByte = 1,
    cu2clSharedMemBankSizeEightByte = 2
};

enum cu2clSharedCarveout {
    cu2clSharedmemCarveoutDefault = -1, cu2clSharedmemCarveoutMaxShared = 100,
    cu2clSharedmemCarveoutMaxL1 = 0
};

#endif
