// SPDX-License-Identifier: 0BSD
// Memory pools. Each allocation comes from OpenCL, so a pool only keeps CUDA's accounts.
#include "cu2cl_internal.h"

using namespace cu2cl_detail;

namespace {

// CUDA would keep freed memory up to the threshold.
void release(Pool &pool, uint64_t keep) {
    if (pool.reserved > keep) pool.reserved = keep > pool.used ? keep : pool.used;
}

int *flagOf(Pool &pool, cu2clMemPoolAttr attr) {
    require(attr >= cu2clMemPoolReuseFollowEventDependencies &&
            attr <= cu2clMemPoolAttrUsedMemHigh);
    return attr < cu2clMemPoolAttrReleaseThreshold ? &pool.reuse[attr - 1] : nullptr;
}

uint64_t &sizeOf(Pool &pool, cu2clMemPoolAttr attr) {
    release(pool, pool.threshold);
    switch (attr) {
    case cu2clMemPoolAttrReservedMemCurrent: return pool.reserved;
    case cu2clMemPoolAttrReservedMemHigh: return pool.reservedHigh;
    case cu2clMemPoolAttrUsedMemCurrent: return pool.used;
    case cu2clMemPoolAttrUsedMemHigh: return pool.usedHigh;
    default: return pool.threshold;
    }
}

int deviceAt(const cu2clMemLocation &location) {
    require(location.type == cu2clMemLocationTypeDevice);
    return findDevice(location.id).index;
}

}  // namespace

cu2clError_t cu2clMemPoolCreate(cu2clMemPool_t *memPool, const cu2clMemPoolProps *props) {
    return api([&] {
        require(memPool && props && props->allocType == cu2clMemAllocationTypePinned);
        require(props->location.type != cu2clMemLocationTypeInvalid);
        if (props->location.type != cu2clMemLocationTypeDevice || props->handleTypes) {
            stop("a memory pool must lie on a device, and cannot be shared between processes");
        }
        PoolPtr pool = createPool(deviceAt(props->location));
        pool->limit = props->maxSize;
        *memPool = pool->handle;
    });
}

// Its allocations stay valid until they are freed.
cu2clError_t cu2clMemPoolDestroy(cu2clMemPool_t memPool) {
    return api([&] {
        PoolPtr pool = findPool(memPool);
        Device &device = findDevice(pool->device);
        require(pool != device.defaultPool);
        if (device.settings.pool == pool) device.settings.pool = nullptr;
        state().pools.erase(memPool);
    });
}

cu2clError_t cu2clDeviceGetDefaultMemPool(cu2clMemPool_t *memPool, int device) {
    return api([&] { give(memPool, openDevice(device).defaultPool->handle); });
}

cu2clError_t cu2clDeviceGetMemPool(cu2clMemPool_t *memPool, int device) {
    return api([&] { give(memPool, currentPool(openDevice(device))->handle); });
}

cu2clError_t cu2clDeviceSetMemPool(int device, cu2clMemPool_t memPool) {
    return api([&] {
        Device &owner = findDevice(device);
        require(findPool(memPool)->device == device);
        owner.settings.pool = findPool(memPool);
    });
}

cu2clError_t cu2clMemPoolGetAttribute(cu2clMemPool_t memPool, cu2clMemPoolAttr attr, void *value) {
    return api([&] {
        Pool &pool = *findPool(memPool);
        if (int *flag = flagOf(pool, attr)) return give(static_cast<int *>(value), *flag);
        give(static_cast<uint64_t *>(value), sizeOf(pool, attr));
    });
}

cu2clError_t cu2clMemPoolSetAttribute(cu2clMemPool_t memPool, cu2clMemPoolAttr attr, void *value) {
    return api([&] {
        Pool &pool = *findPool(memPool);
        require(value);
        if (int *flag = flagOf(pool, attr)) return give(flag, *static_cast<int *>(value));
        uint64_t &known = sizeOf(pool, attr), size = *static_cast<uint64_t *>(value);
        if (attr == cu2clMemPoolAttrReleaseThreshold) return give(&known, size);
        // A high-water mark can only be reset.
        require(!size && (&known == &pool.usedHigh || &known == &pool.reservedHigh));
        known = &known == &pool.usedHigh ? pool.used : pool.reserved;
    });
}

cu2clError_t cu2clMemPoolTrimTo(cu2clMemPool_t memPool, size_t minBytesToKeep) {
    return api([&] { release(*findPool(memPool), minBytesToKeep); });
}

cu2clError_t cu2clMemPoolSetAccess(cu2clMemPool_t memPool, const cu2clMemAccessDesc *list,
                                   size_t count) {
    return api([&] {
        Pool &pool = *findPool(memPool);
        require(list || !count);
        for (size_t i = 0; i < count; ++i) {
            int device = deviceAt(list[i].location);
            require(device != pool.device || list[i].flags == cu2clMemAccessFlagsProtReadWrite,
                    cu2clErrorInvalidDevice);
            pool.access[device] = list[i].flags;
        }
    });
}

cu2clError_t cu2clMemPoolGetAccess(cu2clMemAccessFlags *flags, cu2clMemPool_t memPool,
                                   cu2clMemLocation *location) {
    return api([&] {
        require(location);
        give(flags, findPool(memPool)->access[deviceAt(*location)]);
    });
}
