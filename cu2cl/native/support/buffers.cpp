// SPDX-License-Identifier: 0BSD
// Device memory without SVM. An allocation is a buffer object, and the pointers that the program
// holds are addresses that were reserved for it, with nothing behind them.
#include <sys/mman.h>

#include "cu2cl_internal.h"

namespace cu2cl_detail {
namespace {

// A kernel may be given a pointer this far outside its allocation, as in `array - 1`.
constexpr size_t margin = 16 << 20;

size_t reservedBytes(const Allocation &allocation) { return allocation.bytes + 2 * margin; }

// Programs overrun into CUDA's padding without harm, but a simulator is there to find that. It
// gets only the word that holds a last 16-bit value, which an atomic operation reads whole.
size_t bufferBytes(size_t bytes, const Device &device) {
    if (device.simulated) return bytes % 4 == 2 ? bytes + 2 : bytes;
    return (bytes / allocationAlignment + 1) * allocationAlignment;
}

size_t distance(const Allocation &allocation, const void *address) {
    uintptr_t at = uintptr_t(address), start = uintptr_t(allocation.start);
    if (at < start) return start - at;
    return at - start > allocation.bytes ? at - start - allocation.bytes : 0;
}

}  // namespace

void allocateBuffer(Allocation &allocation, Device &device) {
    void *reserved = mmap(nullptr, reservedBytes(allocation), PROT_NONE,
                          MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED) return;
    size_t bytes = bufferBytes(allocation.bytes, device);
    allocation.deviceBuffer =
        clCreateBuffer(state().context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    if (!allocation.deviceBuffer) return void(munmap(reserved, reservedBytes(allocation)));
    allocation.start = static_cast<char *>(reserved) + margin;
    state().buffers[allocation.start] = &allocation;
}

void releaseBuffer(Allocation &allocation) {
    Locked locked;
    state().buffers.erase(allocation.start);
    clReleaseMemObject(allocation.deviceBuffer);
    munmap(allocation.start - margin, reservedBytes(allocation));
}

BufferPlace findBuffer(const void *address) {
    auto &buffers = state().buffers;
    auto next = buffers.upper_bound(static_cast<const char *>(address));
    if (next == buffers.begin() || distance(*(--next)->second, address)) return {};
    return {next->second->deviceBuffer, size_t(static_cast<const char *>(address) - next->first)};
}

AllocationPtr findNearest(const void *address) {
    auto &allocations = state().allocations;
    auto above = allocations.upper_bound(static_cast<const char *>(address));
    AllocationPtr nearest = above == allocations.begin() ? nullptr : std::prev(above)->second;
    if (above != allocations.end() &&
        (!nearest || distance(*above->second, address) < distance(*nearest, address))) {
        nearest = above->second;
    }
    return nearest && distance(*nearest, address) < margin ? nearest : nullptr;
}

void copyWithBuffers(Stream &stream, void *to, const void *from, size_t bytes) {
    const BufferPlace target = findBuffer(to), source = findBuffer(from);
    cl_int status = CL_SUCCESS;
    if (target.buffer && source.buffer) {
        status = stream.tryEnqueue(clEnqueueCopyBuffer, source.buffer, target.buffer, source.offset,
                                   target.offset, bytes);
    } else if (target.buffer) {
        status = stream.tryEnqueue(clEnqueueWriteBuffer, target.buffer, CL_FALSE, target.offset,
                                   bytes, from);
    } else if (source.buffer) {
        status = stream.tryEnqueue(clEnqueueReadBuffer, source.buffer, CL_FALSE, source.offset,
                                   bytes, to);
    } else {
        runOnHost(stream, [=] { std::memmove(to, from, bytes); });
    }
    check(status, "copying memory");
}

}  // namespace cu2cl_detail

cl_mem cu2clGetOpenCLBuffer(const void *devPtr, size_t *offset) {
    cu2cl_detail::Locked locked;
    cu2cl_detail::BufferPlace place = cu2cl_detail::findBuffer(devPtr);
    if (offset) *offset = place.offset;
    return place.buffer;
}
