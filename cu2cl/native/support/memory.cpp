// SPDX-License-Identifier: 0BSD
// Allocating device, managed and pinned memory, and the table that tells them apart by address.
#include <unistd.h>

#include "cu2cl_nodes.h"

namespace cu2cl_detail {
namespace {

char *alignUp(char *address, size_t alignment) {
    return address + (alignment - uintptr_t(address) % alignment) % alignment;
}

// A buffer that stays mapped is how OpenCL drivers hand out page-locked memory.
void allocatePinnedBuffer(Allocation &allocation, Device &device) {
    size_t bytes = allocation.bytes + allocationAlignment;
    allocation.buffer =
        clCreateBuffer(state().context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, nullptr);
    if (!allocation.buffer) return;
    allocation.mapping = static_cast<char *>(
        clEnqueueMapBuffer(device.service->queue, allocation.buffer, CL_TRUE,
                           CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr));
    if (allocation.mapping) allocation.start = alignUp(allocation.mapping, allocationAlignment);
    // NVIDIA's kernels reach such memory by its host address, as they do under CUDA.
    allocation.needsTwin = !state().nvidia || !state().svm;
}

void allocateMigrating(Allocation &allocation, Device &device) {
    const size_t page = size_t(sysconf(_SC_PAGESIZE));  // whole pages can be guarded
    allocateSvm(allocation, 0, page, Placing::Alone);
    if (!allocation.start) return;
    check(clEnqueueSVMMap(device.service->queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                          allocation.svm->start, allocation.svm->bytes, 0, nullptr, nullptr),
          "mapping managed memory");
    allocation.migrates = allocation.mapped = true;
}

AllocationPtr tryAllocate(Memory kind, size_t bytes, Device &device, Placing placing) {
    auto allocation = std::make_shared<Allocation>(kind, bytes, device.index);
    if (kind == Memory::Device && !state().svm) {
        allocateBuffer(*allocation, device);
    } else if (kind == Memory::Device) {
        allocateSvm(*allocation, 0, allocationAlignment, placing);
    } else if (state().fineGrained) {
        allocateSvm(*allocation, CL_MEM_SVM_FINE_GRAIN_BUFFER, allocationAlignment, placing);
    } else if (kind == Memory::Managed && state().svm) {
        allocateMigrating(*allocation, device);
    } else {
        allocatePinnedBuffer(*allocation, device);
    }
    return allocation->start ? allocation : nullptr;
}

// CUDA does not promise zeros, but its new memory has them, and programs count on that. A driver
// may take the host's from malloc, which gives new pages only for the largest sizes.
void clearOnHost(const Allocation &allocation, const Device &device) {
    constexpr size_t alwaysNew = 32 << 20;
    const bool isOnHost = allocation.kind != Memory::Device || state().sharesAllMemory;
    if (!isOnHost || device.simulated || allocation.bytes >= alwaysNew) return;
    std::memset(allocation.start, 0, allocation.bytes);
}

AllocationPtr allocateFor(void **pointer, Memory kind, size_t bytes, Device &device,
                          const PoolPtr &pool = nullptr) {
    require(pointer);
    *pointer = nullptr;
    if (!bytes) return nullptr;
    dropFinished();
    AllocationPtr allocation = allocate(kind, bytes, device, Placing::WithPrograms);
    allocation->pool = pool;
    enlist(allocation);
    clearOnHost(*allocation, device);
    fillForProbe(*allocation, device);
    *pointer = allocation->start;
    return allocation;
}

cu2clError_t allocateNow(void **pointer, Memory kind, size_t bytes, unsigned flags) {
    return api([&] {
        Device &device = currentDevice();
        refuseDuringCapture();
        if (AllocationPtr made = allocateFor(pointer, kind, bytes, device)) made->flags = flags;
    });
}

void allocateInOrder(void **pointer, size_t bytes, PoolPtr pool, Stream &stream) {
    constexpr uint64_t unit = 32 << 20;  // CUDA's pools grow by this much
    uint64_t limit = (pool->limit + unit - 1) / unit * unit;
    require(!limit || (bytes <= limit && pool->used <= limit - bytes), cu2clErrorMemoryAllocation);
    Device &device = openDevice(pool->device);
    if (const auto &capture = stream.captured.capture; capture && bytes) {
        give<void *>(pointer, nullptr);
        *pointer = capture->allocate(stream, bytes, device.index);
        return;
    }
    if (bytes) orderWithDefault(stream);
    allocateFor(pointer, Memory::Device, bytes, device, pool);
}

// Frees what a launch has left to the program. True if nodes still need the memory itself.
bool returnToGraph(Allocation &allocation) {
    GraphMemory *memory = allocation.ofGraph.get();
    if (!memory) return false;
    require(memory->isLive);
    memory->isLive = false;
    return !memory->hold.expired();
}

AllocationPtr findToFree(const void *pointer, bool host) {
    AllocationPtr allocation = findAllocation(pointer);
    require(allocation && allocation->start == pointer && allocation->isHost() == host &&
            allocation->kind != Memory::Registered && !allocation->permanent &&
            allocation->original.expired());
    return allocation;
}

// As in CUDA, freeing waits for the work that might use the memory.
void freeNow(const AllocationPtr &allocation) {
    refuseDuringCapture();
    Events work = allWork();
    work.push_back(allocation->moved);
    const bool isKept = returnToGraph(*allocation);
    if (!isKept) delist(*allocation);
    synchronize(findDevice(allocation->device), work);
    if (!allocation->ofGraph) clearForReuse(*allocation);
}

AllocationPtr findHost(const void *pointer) {
    AllocationPtr allocation = findAllocation(pointer);
    require(allocation && allocation->isHost());
    return allocation;
}

}  // namespace

Allocation::~Allocation() {
    releaseGuard(*this);
    if (alias) clReleaseMemObject(alias);
    cl_command_queue service = state().devices[device].service->queue;
    if (deviceBuffer) {
        releaseBuffer(*this);
    } else if (buffer) {
        if (mapping) clEnqueueUnmapMemObject(service, buffer, mapping, 0, nullptr, nullptr);
        clFinish(service);
        clReleaseMemObject(buffer);
    } else if (svm) {
        releaseSvm(*this);
    }
}

AllocationPtr allocate(Memory kind, size_t bytes, Device &device, Placing placing) {
    size_t taken = kind == Memory::Device ? device.allocatedBytes : 0;
    bool fits = bytes <= device.globalBytes && taken <= device.globalBytes - bytes;
    constexpr size_t beyondAnyGpu = size_t(1) << 38;
    if (!fits && device.simulated && bytes < beyondAnyGpu) {  // or it would blame the null pointer
        stop("%s has only %zu bytes of memory", device.name.c_str(), device.globalBytes);
    }
    require(fits, cu2clErrorMemoryAllocation);
    AllocationPtr allocation = tryAllocate(kind, bytes, device, placing);
    if (allocation) return allocation;
    auto largest = deviceInfo<cl_ulong>(device.id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (bytes + allocationAlignment > largest) {
        warn("%s has room for %zu bytes, but its OpenCL driver allocates at most %zu at once",
             device.name.c_str(), bytes, size_t(largest));
    }
    fail(cu2clErrorMemoryAllocation);
}

Allocation &heapBuffer(Device &device) {
    if (device.heap) return *device.heap;
    constexpr size_t unit = 16, headerWords = 5, mostUnits = (size_t(1) << 31) - 1;
    size_t units = device.settings.limits[cu2clLimitMallocHeapSize] / unit + 1;
    if (units > mostUnits) units = mostUnits;
    const size_t first = (headerWords + units / 32 + 1) * sizeof(cl_uint) / unit + 1;
    AllocationPtr heap = allocate(Memory::Device, (first + units) * unit, device);
    const cl_uint header[] = {cl_uint(units), cl_uint(first)};
    fillNow(device, heap->start, {0}, first * unit);
    copyNow(device, heap->start, header, sizeof header);
    heap->permanent = true;
    enlist(heap);
    return *(device.heap = heap);
}

PoolPtr createPool(int device) {
    auto pool = std::make_shared<Pool>();
    pool->handle = cu2clMemPool_t(state().nextHandle++);
    pool->device = device;
    pool->access[device] = cu2clMemAccessFlagsProtReadWrite;
    return state().pools[pool->handle] = pool;
}

PoolPtr findPool(cu2clMemPool_t handle) {
    require(state().pools.count(handle));
    return state().pools[handle];
}

PoolPtr currentPool(const Device &device) {
    return device.settings.pool ? device.settings.pool : device.defaultPool;
}

void enlist(const AllocationPtr &allocation) {
    State &all = state();
    if (!all.allocations.emplace(allocation->start, allocation).second) return;
    if (allocation->migrates) all.migrating.push_back(allocation);
    if (AllocationPtr original = allocation->original.lock()) {
        all.twinned[original.get()] = original;
    }
    if (allocation->svm && ++all.blocks[allocation->svm->start] == 1) ++all.blocksVersion;
    if (allocation->kind == Memory::Device) {
        all.devices[allocation->device].allocatedBytes += allocation->bytes;
    }
    if (Pool *pool = allocation->pool.get()) {
        pool->used += allocation->bytes;
        for (uint64_t *mark : {&pool->usedHigh, &pool->reserved, &pool->reservedHigh}) {
            if (*mark < pool->used) *mark = pool->used;
        }
    }
}

void delist(const Allocation &allocation) {
    State &all = state();
    auto found = all.allocations.find(allocation.start);
    if (found == all.allocations.end()) return;
    AllocationPtr alive = found->second;
    all.allocations.erase(found);
    if (allocation.pool) allocation.pool->used -= allocation.bytes;
    if (allocation.twin) delist(*allocation.twin);
    all.twinned.erase(alive.get());
    if (allocation.svm && --all.blocks[allocation.svm->start] == 0) {
        all.blocks.erase(allocation.svm->start);
        ++all.blocksVersion;
    }
    if (allocation.kind == Memory::Device) {
        all.devices[allocation.device].allocatedBytes -= allocation.bytes;
    }
    for (size_t i = 0; allocation.migrates && i < all.migrating.size(); ++i) {
        if (all.migrating[i] == alive) all.migrating.erase(all.migrating.begin() + i);
    }
}

AllocationPtr findNear(const void *address) {
    auto &allocations = state().allocations;
    auto next = allocations.upper_bound(static_cast<const char *>(address));
    if (next == allocations.begin()) return nullptr;
    const AllocationPtr &allocation = (--next)->second;
    return uintptr_t(address) - uintptr_t(allocation->start) <= allocation->bytes ? allocation
                                                                                  : nullptr;
}

AllocationPtr findAllocation(const void *address) {
    AllocationPtr allocation = findNear(address);
    return allocation && address != allocation->start + allocation->bytes ? allocation : nullptr;
}

}  // namespace cu2cl_detail

using namespace cu2cl_detail;

cu2clError_t cu2clMalloc(void **devPtr, size_t size) {
    return allocateNow(devPtr, Memory::Device, size, 0);
}

cu2clError_t cu2clMallocManaged(void **devPtr, size_t size, unsigned flags) {
    if (flags != cu2clMemAttachGlobal && flags != cu2clMemAttachHost) {
        return api([] { fail(cu2clErrorInvalidValue); });
    }
    return allocateNow(devPtr, Memory::Managed, size, flags);
}

cu2clError_t cu2clHostAlloc(void **ptr, size_t size, unsigned flags) {
    if (flags & ~(cu2clHostAllocPortable | cu2clHostAllocMapped | cu2clHostAllocWriteCombined)) {
        return api([] { fail(cu2clErrorInvalidValue); });
    }
    return allocateNow(ptr, Memory::Pinned, size, flags);
}

cu2clError_t cu2clMallocHost(void **ptr, size_t size) {
    return cu2clHostAlloc(ptr, size, cu2clHostAllocDefault);
}

cu2clError_t cu2clFree(void *devPtr) {
    return api([&] {
        currentDevice();
        refuseDuringCapture();
        if (devPtr) freeNow(findToFree(devPtr, false));
    });
}

cu2clError_t cu2clFreeHost(void *ptr) {
    return api([&] {
        currentDevice();
        refuseDuringCapture();
        if (ptr) freeNow(findToFree(ptr, true));
    });
}

cu2clError_t cu2clMallocAsync(void **devPtr, size_t size, cu2clStream_t handle) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        allocateInOrder(devPtr, size, currentPool(stream->device), *stream);
    });
}

cu2clError_t cu2clMallocFromPoolAsync(void **devPtr, size_t size, cu2clMemPool_t memPool,
                                      cu2clStream_t stream) {
    return api([&] { allocateInOrder(devPtr, size, findPool(memPool), *findStream(stream)); });
}

cu2clError_t cu2clFreeAsync(void *devPtr, cu2clStream_t handle) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        if (!devPtr) return;
        AllocationPtr allocation = findToFree(devPtr, false);
        require(allocation->kind == Memory::Device, cu2clErrorNotSupported);
        if (stream->captured.capture) return stream->captured.capture->release(*stream, devPtr);
        orderWithDefault(*stream);
        if (returnToGraph(*allocation)) return;
        delist(*allocation);
        keepUntil(allWork(), allocation);
    });
}

cu2clError_t cu2clHostRegister(void *ptr, size_t size, unsigned flags) {
    return api([&] {
        Device &device = currentDevice();
        refuseDuringCapture();
        char *start = static_cast<char *>(ptr);
        require(start && size && flags < 2 * cu2clHostRegisterReadOnly);
        auto next = state().allocations.lower_bound(start);
        AllocationPtr overlap = findAllocation(start);
        if (!overlap && next != state().allocations.end() && size_t(next->first - start) < size) {
            overlap = next->second;
        }
        require(!overlap || overlap->kind == Memory::Registered);
        require(!overlap, cu2clErrorHostMemoryAlreadyRegistered);

        auto allocation = std::make_shared<Allocation>(Memory::Registered, size, device.index);
        allocation->start = start;
        allocation->flags = flags;
        allocation->needsTwin = !state().sharesAllMemory;
        enlist(allocation);
    });
}

cu2clError_t cu2clHostUnregister(void *ptr) {
    return api([&] {
        currentDevice();
        require(ptr);
        AllocationPtr allocation = findAllocation(ptr);
        require(bool(allocation), cu2clErrorHostMemoryNotRegistered);
        require(allocation->kind == Memory::Registered && allocation->start == ptr);
        freeNow(allocation);
    });
}

cu2clError_t cu2clHostGetDevicePointer(void **devPtr, void *hostPtr, unsigned flags) {
    return api([&] {
        currentDevice();
        require(devPtr && !flags);
        *devPtr = deviceAddress(findHost(hostPtr), hostPtr);
    });
}

cu2clError_t cu2clHostGetFlags(unsigned *flags, void *hostPtr) {
    return api([&] {
        AllocationPtr allocation = findHost(hostPtr);
        require(flags);
        *flags = allocation->flags | cu2clHostAllocMapped;
    });
}

cu2clError_t cu2clMemGetInfo(size_t *freeBytes, size_t *totalBytes) {
    return api([&] {
        Device &device = currentDevice();
        if (freeBytes) *freeBytes = device.globalBytes - device.allocatedBytes;
        if (totalBytes) *totalBytes = device.globalBytes;
    });
}

cu2clError_t cu2clPointerGetAttributes(cu2clPointerAttributes *attributes, const void *ptr) {
    return api([&] {
        require(attributes);
        char *address = static_cast<char *>(const_cast<void *>(ptr));
        cu2clPointerAttributes found = {cu2clMemoryTypeUnregistered, cu2clInvalidDeviceId, nullptr,
                                        address, cu2clMemoryTypeHost, 0};
        Range range(ptr, 0);
        if (const AllocationPtr &allocation = range.allocation) {
            found.isManaged = allocation->kind == Memory::Managed;
            found.memoryType = allocation->isHost() ? cu2clMemoryTypeHost : cu2clMemoryTypeDevice;
            found.type = found.isManaged ? cu2clMemoryTypeManaged : found.memoryType;
            found.device = allocation->device;
            found.devicePointer = deviceAddress(allocation, range.address);
            found.hostPointer = allocation->kind == Memory::Device ? nullptr : range.address;
        }
        *attributes = found;
    });
}
