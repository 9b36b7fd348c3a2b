// SPDX-License-Identifier: 0BSD
// The runtime API's tuning: attributes of launches, streams and managed memory, and memory pools.
#ifndef CU2CL_HINTS_H
#define CU2CL_HINTS_H

#include "cu2cl_types.h"

// ---- Launch and stream attributes. Those that would change a result are left out. ----

enum cu2clAccessProperty {
    cu2clAccessPropertyNormal = 0, cu2clAccessPropertyStreaming = 1,
    cu2clAccessPropertyPersisting = 2
};

struct cu2clAccessPolicyWindow {
    void *base_ptr;
    size_t num_bytes;
    float hitRatio;
    enum cu2clAccessProperty hitProp, missProp;
};

enum cu2clSynchronizationPolicy {
    cu2clSyncPolicyAuto = 1, cu2clSyncPolicySpin = 2, cu2clSyncPolicyYield = 3,
    cu2clSyncPolicyBlockingSync = 4
};

typedef enum cu2clLaunchMemSyncDomain {
    cu2clLaunchMemSyncDomainDefault = 0, cu2clLaunchMemSyncDomainRemote = 1
} cu2clLaunchMemSyncDomain;

typedef struct { unsigned char default_, remote; } cu2clLaunchMemSyncDomainMap;

typedef enum cu2clLaunchAttributeID {
    cu2clLaunchAttributeIgnore = 0, cu2clLaunchAttributeAccessPolicyWindow = 1,
    cu2clLaunchAttributeSynchronizationPolicy = 3,
    cu2clLaunchAttributeProgrammaticStreamSerialization = 6, cu2clLaunchAttributePriority = 8,
    cu2clLaunchAttributeMemSyncDomainMap = 9, cu2clLaunchAttributeMemSyncDomain = 10,
    cu2clLaunchAttributePreferredSharedMemoryCarveout = 14,

    cu2clStreamAttributeAccessPolicyWindow = 1, cu2clStreamAttributeSynchronizationPolicy = 3,
    cu2clStreamAttributePriority = 8, cu2clStreamAttributeMemSyncDomainMap = 9,
    cu2clStreamAttributeMemSyncDomain = 10
} cu2clLaunchAttributeID, cu2clStreamAttrID;

typedef union cu2clLaunchAttributeValue {
    char pad[64];
    struct cu2clAccessPolicyWindow accessPolicyWindow;
    enum cu2clSynchronizationPolicy syncPolicy;
    int programmaticStreamSerializationAllowed, priority, cooperative;
    struct { unsigned int x, y, z; } clusterDim;
    cu2clLaunchMemSyncDomainMap memSyncDomainMap;
    cu2clLaunchMemSyncDomain memSyncDomain;
    unsigned int sharedMemCarveout;
} cu2clLaunchAttributeValue, cu2clStreamAttrValue;

typedef struct cu2clLaunchAttribute_st {
    cu2clLaunchAttributeID id;
    cu2clLaunchAttributeValue val;
} cu2clLaunchAttribute;

typedef struct cu2clLaunchConfig_st {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cu2clStream_t stream;
    cu2clLaunchAttribute *attrs;
    unsigned int numAttrs;
} cu2clLaunchConfig_t;

// ---- Managed memory and pools ----

enum cu2clMemRangeAttribute {
    cu2clMemRangeAttributeReadMostly = 1, cu2clMemRangeAttributePreferredLocation = 2,
    cu2clMemRangeAttributeAccessedBy = 3, cu2clMemRangeAttributeLastPrefetchLocation = 4,
    cu2clMemRangeAttributePreferredLocationType = 5, cu2clMemRangeAttributePreferredLocationId = 6,
    cu2clMemRangeAttributeLastPrefetchLocationType = 7,
    cu2clMemRangeAttributeLastPrefetchLocationId = 8
};

enum cu2clMemAllocationType { cu2clMemAllocationTypeInvalid = 0, cu2clMemAllocationTypePinned = 1 };
enum cu2clMemAllocationHandleType { cu2clMemHandleTypeNone = 0 };

struct cu2clMemPoolProps {
    enum cu2clMemAllocationType allocType;
    enum cu2clMemAllocationHandleType handleTypes;
    struct cu2clMemLocation location;
    void *win32SecurityAttributes;
    size_t maxSize;
    unsigned short usage;
    unsigned char reserved[54];
};

enum cu2clMemAccessFlags {
    cu2clMemAccessFlagsProtNone = 0, cu2clMemAccessFlagsProtRead = 1,
    cu2clMemAccessFlagsProtReadWrite = 3
};

struct cu2clMemAccessDesc {
    struct cu2clMemLocation location;
    enum cu2clMemAccessFlags flags;
};

#ifdef __cplusplus
extern "C" {
#endif

cu2clError_t cu2clLaunchKernelExC(const cu2clLaunchConfig_t *config, const void *func, void **args);
cu2clError_t cu2clStreamSetAttribute(cu2clStream_t stream, cu2clStreamAttrID attr,
                                     const cu2clStreamAttrValue *value);
cu2clError_t cu2clStreamGetAttribute(cu2clStream_t stream, cu2clStreamAttrID attr,
                                     cu2clStreamAttrValue *value);
cu2clError_t cu2clStreamCopyAttributes(cu2clStream_t dst, cu2clStream_t src);

cu2clError_t cu2clMemAdvise(const void *devPtr, size_t count, enum cu2clMemoryAdvise advice,
                            int device);
cu2clError_t cu2clMemPrefetchAsync(const void *devPtr, size_t count, int dstDevice,
                                   cu2clStream_t stream CU2CL_DEFAULT(0));
cu2clError_t cu2clStreamAttachMemAsync(cu2clStream_t stream, void *devPtr,
                                       size_t length CU2CL_DEFAULT(0),
                                       unsigned int flags CU2CL_DEFAULT(cu2clMemAttachSingle));
cu2clError_t cu2clMemRangeGetAttribute(void *data, size_t dataSize,
                                       enum cu2clMemRangeAttribute attribute, const void *devPtr,
                                       size_t count);
cu2clError_t cu2clMemRangeGetAttributes(void **data, size_t *dataSizes,
                                        enum cu2clMemRangeAttribute *attributes,
                                        size_t numAttributes, const void *devPtr, size_t count);

cu2clError_t cu2clMemPoolCreate(cu2clMemPool_t *memPool, const struct cu2clMemPoolProps *props);
cu2clError_t cu2clMemPoolDestroy(cu2clMemPool_t memPool);
cu2clError_t cu2clDeviceSetMemPool(int device, cu2clMemPool_t memPool);
cu2clError_t cu2clDeviceGetDefaultMemPool(cu2clMemPool_t *memPool, int device);
cu2clError_t cu2clDeviceGetMemPool(cu2clMemPool_t *memPool, int device);
cu2clError_t cu2clMemPoolGetAttribute(cu2clMemPool_t memPool, enum cu2clMemPoolAttr attr,
                                      void *value);
cu2clError_t cu2clMemPoolSetAttribute(cu2clMemPool_t memPool, enum cu2clMemPoolAttr attr,
                                      void *value);
cu2clError_t cu2clMemPoolTrimTo(cu2clMemPool_t memPool, size_t minBytesToKeep);
cu2clError_t cu2clMemPoolSetAccess(cu2clMemPool_t memPool, const struct cu2clMemAccessDesc *list,
                                   size_t count);
cu2clError_t cu2clMemPoolGetAccess(enum cu2clMemAccessFlags *flags, cu2clMemPool_t memPool,
                                   struct cu2clMemLocation *location);

#ifdef __cplusplus
}

extern "C++" {

// Not public. A kernel's argument, whose bytes are an address if the parameter is a reference.
template <class Type_> struct cu2cl_argument { Type_ value; };
template <class... Types_>
cu2clError_t cu2cl_launch_with(const cu2clLaunchConfig_t *config, const void *func,
                               cu2cl_argument<Types_>... arguments) {
    void *addresses[] = {(void *)&arguments..., 0};
    return cu2clLaunchKernelExC(config, func, addresses);
}

template <class... Types_, class... Given_>
cu2clError_t cu2clLaunchKernelEx(const cu2clLaunchConfig_t *config, void (*func)(Types_...),
                                 Given_ &&...arguments) {
    return cu2cl_launch_with(config, (const void *)func,
                             cu2cl_argument<Types_>{static_cast<Types_>(arguments)}...);
}

// The forms that CUDA 13 introduced, and their helper, which is not public.
inline int cu2cl_device_at(cu2clMemLocation location) {
    if (location.type == cu2clMemLocationTypeInvalid) return cu2clInvalidDeviceId;
    return location.type == cu2clMemLocationTypeDevice ? location.id : cu2clCpuDeviceId;
}
inline cu2clError_t cu2clMemAdvise(const void *devPtr, size_t count, cu2clMemoryAdvise advice,
                                   cu2clMemLocation location) {
    return cu2clMemAdvise(devPtr, count, advice, cu2cl_device_at(location));
}
inline cu2clError_t cu2clMemPrefetchAsync(const void *devPtr, size_t count,
                                          cu2clMemLocation location, unsigned int,
                                          cu2clStream_t stream = 0) {
    return cu2clMemPrefetchAsync(devPtr, count, cu2cl_device_at(location), stream);
}

}  // extern "C++"
#endif

#endif
