// SPDX-License-Identifier: 0BSD
// Attributes of launches, streams and managed memory. They are checked and can be read back.
#include "cu2cl_modules.h"

using namespace cu2cl_detail;

namespace {

constexpr size_t pageBytes = 4096;  // advice applies to whole pages

bool appliesToStreams(int id) {
    return id == cu2clStreamAttributeAccessPolicyWindow || id == cu2clStreamAttributePriority ||
           id == cu2clStreamAttributeSynchronizationPolicy ||
           id == cu2clStreamAttributeMemSyncDomainMap || id == cu2clStreamAttributeMemSyncDomain;
}

bool isHint(int id) {
    return appliesToStreams(id) || id == cu2clLaunchAttributeIgnore ||
           id == cu2clLaunchAttributeProgrammaticStreamSerialization ||
           id == cu2clLaunchAttributePreferredSharedMemoryCarveout;
}

// Whole pages of a managed allocation.
class Pages {
public:
    Pages(const void *pointer, size_t bytes) : allocation_(Range(pointer, bytes).allocation) {
        require(allocation_ && allocation_->kind == Memory::Managed);
        size_t offset = static_cast<const char *>(pointer) - allocation_->start;
        first_ = offset / pageBytes;
        end_ = (offset + bytes + pageBytes - 1) / pageBytes;
    }

    void set(cu2clMemRangeAttribute attribute, int value, int device = 0) {
        Advice &steps = allocation_->advice[{attribute, device}];
        int beyond = valueAt(steps, end_);
        steps.erase(steps.lower_bound(first_), steps.upper_bound(end_));
        steps[first_] = value;
        steps[end_] = beyond;
    }

    // The value that all the pages have, or else cu2clInvalidDeviceId.
    int get(cu2clMemRangeAttribute attribute, int device = 0) const {
        const Advice &steps = allocation_->advice[{attribute, device}];
        int value = valueAt(steps, first_);
        for (auto [page, other] : steps) {
            if (page > first_ && page < end_ && other != value) return cu2clInvalidDeviceId;
        }
        return value;
    }

private:
    static int valueAt(const Advice &steps, size_t page) {
        auto next = steps.upper_bound(page);
        return next == steps.begin() ? cu2clInvalidDeviceId : (--next)->second;
    }

    AllocationPtr allocation_;
    size_t first_, end_;
};

int location(int device) { return device == cu2clCpuDeviceId ? device : findDevice(device).index; }

int typeOf(int device) {
    if (device == cu2clInvalidDeviceId) return cu2clMemLocationTypeInvalid;
    return device == cu2clCpuDeviceId ? cu2clMemLocationTypeHost : cu2clMemLocationTypeDevice;
}

int singleValue(const Pages &pages, cu2clMemRangeAttribute attribute) {
    int preferred = pages.get(cu2clMemRangeAttributePreferredLocation);
    int prefetched = pages.get(cu2clMemRangeAttributeLastPrefetchLocation);
    switch (attribute) {
    case cu2clMemRangeAttributeReadMostly: return pages.get(attribute) == 1;
    case cu2clMemRangeAttributePreferredLocation:
    case cu2clMemRangeAttributePreferredLocationId: return preferred;
    case cu2clMemRangeAttributePreferredLocationType: return typeOf(preferred);
    case cu2clMemRangeAttributeLastPrefetchLocation:
    case cu2clMemRangeAttributeLastPrefetchLocationId: return prefetched;
    case cu2clMemRangeAttributeLastPrefetchLocationType: return typeOf(prefetched);
    default: fail(cu2clErrorInvalidValue);
    }
}

void listAccessors(const Pages &pages, int *devices, size_t room) {
    size_t found = 0;
    for (int device = cu2clCpuDeviceId; device < int(state().devices.size()); ++device) {
        bool accesses = pages.get(cu2clMemRangeAttributeAccessedBy, device) == 1;
        if (accesses && found < room) devices[found++] = device;
    }
    while (found < room) devices[found++] = cu2clInvalidDeviceId;
}

}  // namespace

cu2clError_t cu2clLaunchKernelExC(const cu2clLaunchConfig_t *config, const void *func,
                                  void **args) {
    return api([&] {
        require(config && (config->attrs || !config->numAttrs));
        for (unsigned i = 0; i < config->numAttrs; ++i) {
            if (isHint(config->attrs[i].id)) continue;
            stop("kernel %s was launched with attribute %d, which OpenCL has no counterpart for",
                 findKernel(func).name.c_str(), int(config->attrs[i].id));
        }
        succeed(cu2clLaunchKernel(func, config->gridDim, config->blockDim, args,
                                  config->dynamicSmemBytes, config->stream));
    });
}

cu2clError_t cu2clStreamSetAttribute(cu2clStream_t handle, cu2clStreamAttrID attr,
                                     const cu2clStreamAttrValue *value) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        require(value && appliesToStreams(attr));
        if (attr != cu2clStreamAttributePriority) stream->attributes[attr] = *value;  // always 0
    });
}

cu2clError_t cu2clStreamGetAttribute(cu2clStream_t handle, cu2clStreamAttrID attr,
                                     cu2clStreamAttrValue *value) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        require(appliesToStreams(attr));
        cu2clStreamAttrValue unset = {};
        if (attr == cu2clStreamAttributeSynchronizationPolicy) {
            unset.syncPolicy = cu2clSyncPolicyAuto;
        }
        give(value, stream->attributes.try_emplace(attr, unset).first->second);
    });
}

cu2clError_t cu2clStreamCopyAttributes(cu2clStream_t dst, cu2clStream_t src) {
    return api([&] { findStream(dst)->attributes = findStream(src)->attributes; });
}

cu2clError_t cu2clMemAdvise(const void *devPtr, size_t count, cu2clMemoryAdvise advice,
                            int device) {
    return api([&] {
        require(count);
        Pages pages(devPtr, count);
        switch (advice) {
        case cu2clMemAdviseSetReadMostly:
        case cu2clMemAdviseUnsetReadMostly:
            return pages.set(cu2clMemRangeAttributeReadMostly,
                             advice == cu2clMemAdviseSetReadMostly);
        case cu2clMemAdviseSetPreferredLocation:
            return pages.set(cu2clMemRangeAttributePreferredLocation, location(device));
        case cu2clMemAdviseUnsetPreferredLocation:
            return pages.set(cu2clMemRangeAttributePreferredLocation, cu2clInvalidDeviceId);
        case cu2clMemAdviseSetAccessedBy:
        case cu2clMemAdviseUnsetAccessedBy:
            return pages.set(cu2clMemRangeAttributeAccessedBy,
                             advice == cu2clMemAdviseSetAccessedBy, location(device));
        default: fail(cu2clErrorInvalidValue);
        }
    });
}

// Nothing moves, but like any work in the default stream it orders the blocking streams.
cu2clError_t cu2clMemPrefetchAsync(const void *devPtr, size_t count, int dstDevice,
                                   cu2clStream_t handle) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        refuseCapturing(*stream);
        require(count);
        Pages(devPtr, count).set(cu2clMemRangeAttributeLastPrefetchLocation, location(dstDevice));
        orderWithDefault(*stream);
    });
}

cu2clError_t cu2clStreamAttachMemAsync(cu2clStream_t handle, void *devPtr, size_t length,
                                       unsigned flags) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        const AllocationPtr whole = findAllocation(devPtr);
        require(whole && whole->kind == Memory::Managed && whole->start == devPtr &&
                (!length || length == whole->bytes));
        require(flags == cu2clMemAttachGlobal || flags == cu2clMemAttachHost ||
                (flags == cu2clMemAttachSingle && stream != stream->device.defaultStream));
        refuseCapturing(*stream);
        orderWithDefault(*stream);
    });
}

cu2clError_t cu2clMemRangeGetAttribute(void *data, size_t dataSize,
                                       cu2clMemRangeAttribute attribute, const void *devPtr,
                                       size_t count) {
    return api([&] {
        require(data && count && dataSize && dataSize % sizeof(int) == 0);
        Pages pages(devPtr, count);
        int *values = static_cast<int *>(data);
        if (attribute == cu2clMemRangeAttributeAccessedBy) {
            return listAccessors(pages, values, dataSize / sizeof(int));
        }
        require(dataSize == sizeof(int));
        *values = singleValue(pages, attribute);
    });
}

cu2clError_t cu2clMemRangeGetAttributes(void **data, size_t *dataSizes,
                                        cu2clMemRangeAttribute *attributes, size_t numAttributes,
                                        const void *devPtr, size_t count) {
    return api([&] {
        require(data && dataSizes && attributes && numAttributes);
        for (size_t i = 0; i < numAttributes; ++i) {
            succeed(cu2clMemRangeGetAttribute(data[i], dataSizes[i], attributes[i], devPtr, count));
        }
    });
}
