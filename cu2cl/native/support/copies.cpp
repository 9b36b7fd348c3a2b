// SPDX-License-Identifier: 0BSD
// Copies and fills, with CUDA's checks and its rules for when a call returns.
#include "cu2cl_modules.h"
#include "cu2cl_nodes.h"

namespace cu2cl_detail {
namespace {

// An asynchronous copy from pageable memory must have read it by the time the call returns. Up to
// this size it is set aside, as in CUDA. A larger one waits for the stream.
constexpr size_t stagingLimit = 64 * 1024;

constexpr size_t widestPattern = 16;  // that NVIDIA's driver fills with quickly
constexpr size_t largeFill = 8 << 20;

bool isOnHost(const Range &range) { return !range.allocation || range.allocation->isHost(); }

void moveOnHost(Stream &stream, void *to, const void *from, size_t bytes) {
    runOnHost(stream, [=] { std::memmove(to, from, bytes); });
}

void fillWhole(Stream &stream, char *to, Pattern value, size_t bytes) {
    if (!bytes) return;
    unsigned char pattern[widestPattern];
    value.writeTo(pattern, sizeof pattern);
    size_t width = widestPattern;
    while ((uintptr_t(to) | bytes) % width) width /= 2;
    auto [buffer, offset] = findBuffer(to);
    check(buffer ? stream.tryEnqueue(clEnqueueFillBuffer, buffer, pattern, width, offset, bytes)
                 : stream.tryEnqueue(clEnqueueSVMMemFill, to, pattern, width, bytes),
          "filling memory");
}

void claim(const Range &range, Stream &stream) {
    if (range.allocation) moveToDevice(*range.allocation, stream);
}

void release(const Range &range, Stream &stream) {
    if (range.allocation) noteUse(*range.allocation, stream);
}

void copy(void *to, const void *from, size_t bytes, cu2clMemcpyKind kind, cu2clStream_t stream,
          Timing timing) {
    if (!bytes) return;  // CUDA checks nothing else then
    requireDirection(kind);
    auto copier = [](Stream &stream, const Range &to, const Range &from) {
        if (isOnHost(to) && isOnHost(from) && !state().sharesAllMemory) {
            moveOnHost(stream, to.address, from.address, to.bytes);
        } else {
            enqueueCopy(stream, to.address, from.address, to.bytes);
        }
    };
    Work *work = transfer({to, bytes}, {from, bytes}, kind, stream, timing, copier, Shape::Linear);
    if (!work) return;
    work->copy.dstPtr = {to, bytes, bytes, 1};
    work->copy.srcPtr = {const_cast<void *>(from), bytes, bytes, 1};
    work->copy.extent = {bytes, 1, 1};
    work->copy.kind = kind;
}

void set(void *to, int value, size_t bytes, cu2clStream_t stream, Timing timing) {
    if (!bytes) {
        findStream(stream);
        return;
    }
    Work *work = fill({to, bytes}, stream, timing, [value](Stream &stream, const Range &to) {
        enqueueFill(stream, to.address, {unsigned(value)}, to.bytes);
    });
    if (work) work->fill = {to, 0, unsigned(value) & 0xff, 1, bytes, 1};
}

char *symbolRange(const void *symbol, size_t offset, size_t bytes) {
    Device &device = currentDevice();
    Variable &variable = findVariable(symbol);
    require(offset <= variable.bytes && bytes <= variable.bytes - offset);
    return storageOf(variable, device)->start + offset;
}

void copyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                  cu2clMemcpyKind kind, cu2clStream_t stream, Timing timing) {
    if (!bytes) return;
    require(kind != cu2clMemcpyDeviceToHost && kind != cu2clMemcpyHostToHost,
            cu2clErrorInvalidMemcpyDirection);
    copy(symbolRange(symbol, offset, bytes), from, bytes, kind, stream, timing);
}

void copyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, cu2clMemcpyKind kind,
                    cu2clStream_t stream, Timing timing) {
    if (!bytes) return;
    require(kind != cu2clMemcpyHostToDevice && kind != cu2clMemcpyHostToHost,
            cu2clErrorInvalidMemcpyDirection);
    copy(to, symbolRange(symbol, offset, bytes), bytes, kind, stream, timing);
}

void copyPeer(void *to, int toDevice, const void *from, int fromDevice, size_t bytes,
              cu2clStream_t stream, Timing timing) {
    if (!bytes) return;
    if (timing == Timing::Blocking) {
        waitFor(allWork(&findDevice(toDevice)));
        waitFor(allWork(&findDevice(fromDevice)));
    } else {
        findDevice(toDevice);
        findDevice(fromDevice);
    }
    copy(to, from, bytes, cu2clMemcpyDeviceToDevice, stream, timing);
}

}  // namespace

Range::Range(const void *start, size_t bytes)
    : address(static_cast<char *>(const_cast<void *>(start))), bytes(bytes),
      allocation(findAllocation(start)) {
    if (!allocation) return;
    size_t left = allocation->start + allocation->bytes - address;
    require(bytes <= left);
    if (AllocationPtr original = allocation->original.lock()) {  // between kernels, it is the truth
        require(left <= original->bytes);
        address = original->start + original->bytes - left;
        allocation = original;
    }
}

void requireDirection(cu2clMemcpyKind kind) {
    require(unsigned(kind) <= cu2clMemcpyDefault, cu2clErrorInvalidMemcpyDirection);
}

void enqueueCopy(Stream &stream, void *to, const void *from, size_t bytes) {
    uintptr_t a = uintptr_t(to), b = uintptr_t(from);
    if (a == b) return;
    if ((a < b ? b - a : a - b) >= bytes) {
        if (!state().svm) return copyWithBuffers(stream, to, from, bytes);
        check(stream.tryEnqueue(clEnqueueSVMMemcpy, CL_FALSE, to, from, bytes), "copying memory");
        return;
    }
    AllocationPtr between = allocate(Memory::Device, bytes, stream.device);  // they overlap
    enqueueCopy(stream, between->start, from, bytes);
    enqueueCopy(stream, to, between->start, bytes);
    keepUntil({stream.end()}, between);
}

void Pattern::writeTo(void *to, size_t count) const {
    if (bytes == 1) return void(std::memset(to, int(value), count));
    for (size_t i = 0; i < count; ++i) static_cast<char *>(to)[i] = char(value >> i % bytes * 8);
}

void enqueueFill(Stream &stream, void *to, Pattern value, size_t bytes) {
    AllocationPtr allocation = findAllocation(to);
    if (allocation && (allocation->buffer || allocation->kind == Memory::Registered)) {  // not SVM
        runOnHost(stream, [=] { value.writeTo(to, bytes); });
        return;
    }
    // A narrow pattern is up to eight times slower, so in a large fill only the ends get one.
    char *start = static_cast<char *>(to);
    if (bytes < largeFill) return fillWhole(stream, start, value, bytes);
    const size_t head = -uintptr_t(to) % widestPattern, tail = (bytes - head) % widestPattern;
    fillWhole(stream, start, value, head);
    fillWhole(stream, start + head, value, bytes - head - tail);
    fillWhole(stream, start + bytes - tail, value, tail);
}

void copyNow(Device &device, void *to, const void *from, size_t bytes) {
    if (!state().svm) {
        if (!findBuffer(to).buffer && !findBuffer(from).buffer) {
            return void(std::memmove(to, from, bytes));
        }
        copyWithBuffers(*device.service, to, from, bytes);
        return check(clFinish(device.service->queue), "copying memory");
    }
    check(clEnqueueSVMMemcpy(device.service->queue, CL_TRUE, to, from, bytes, 0, nullptr, nullptr),
          "copying memory");
}

void fillNow(Device &device, void *to, Pattern pattern, size_t bytes) {
    enqueueFill(*device.service, to, pattern, bytes);
    check(clFinish(device.service->queue), "filling memory");
}

Range readInOrder(Stream &stream, const Range &from) {
    if (!from.isPageable() || state().sharesAllMemory || stream.end().done()) return from;
    Range pinned = from;
    if (const AllocationPtr &registered = from.allocation) {
        if (!registered->pinnedCopy) {
            registered->pinnedCopy = allocate(Memory::Pinned, registered->bytes, stream.device);
        }
        pinned.allocation = registered->pinnedCopy;
        pinned.address = pinned.allocation->start + (from.address - registered->start);
    } else {
        pinned.allocation = allocate(Memory::Pinned, from.bytes, stream.device);
        pinned.address = pinned.allocation->start;
    }
    moveOnHost(stream, pinned.address, from.address, from.bytes);
    return pinned;
}

Work *transfer(Range to, Range from, cu2clMemcpyKind kind, cu2clStream_t handle, Timing timing,
               const Copier &copier, Shape shape) {
    StreamPtr stream = findStream(handle);
    // The addresses decide the direction. CUDA objects only to pageable memory called a device's.
    bool toDevice = kind == cu2clMemcpyHostToDevice || kind == cu2clMemcpyDeviceToDevice;
    bool fromDevice = kind == cu2clMemcpyDeviceToHost || kind == cu2clMemcpyDeviceToDevice;
    require(to.address && from.address);
    require((to.allocation || !toDevice) && (from.allocation || !fromDevice));

    bool capturing = bool(stream->captured.capture);
    bool staysOnHost = kind == cu2clMemcpyHostToHost || (isOnHost(to) && isOnHost(from));
    bool waits = timing == Timing::Blocking || !to.allocation || staysOnHost ||
                 (!from.allocation && from.bytes > stagingLimit);
    std::shared_ptr<char[]> staged;
    if (!capturing && !waits && !from.allocation) {
        staged.reset(new char[from.bytes]);
        from.address = static_cast<char *>(std::memcpy(staged.get(), from.address, from.bytes));
    }
    if (!capturing && waits) {
        orderWithDefault(*stream);
        if (isOnHost(from)) waitFor({stream->end()});  // earlier work may write the source
        if (shape == Shape::Linear && tryStagedCopy(*stream, to, from)) {
            synchronize(stream->device, {});
            return nullptr;
        }
    }
    Work *work = submit(*stream, cu2clGraphNodeTypeMemcpy, [=](Stream &stream) {
        claim(to, stream);
        claim(from, stream);
        Range source = staged ? from : readInOrder(stream, from);
        copier(stream, to, source);
        if (source.allocation != from.allocation) keepUntil({stream.end()}, source.allocation);
        release(to, stream);
        release(from, stream);
    });
    if (staged) keepUntil({stream->end()}, staged);
    if (waits && !capturing) synchronize(stream->device, {stream->end()});
    return work;
}

Work *fill(Range to, cu2clStream_t handle, Timing timing,
           const std::function<void(Stream &, const Range &)> &filler) {
    StreamPtr stream = findStream(handle);
    require(bool(to.allocation));
    Work *work = submit(*stream, cu2clGraphNodeTypeMemset, [=](Stream &stream) {
        claim(to, stream);
        filler(stream, to);
        release(to, stream);
    });
    // Even the plain call returns early, unless the host could see the memory.
    if (timing == Timing::Blocking && !to.isIn(Memory::Device)) {
        synchronize(stream->device, {stream->end()});
    }
    return work;
}

}  // namespace cu2cl_detail

using namespace cu2cl_detail;

cu2clError_t cu2clMemcpy(void *dst, const void *src, size_t count, cu2clMemcpyKind kind) {
    return api([&] { copy(dst, src, count, kind, nullptr, Timing::Blocking); });
}

cu2clError_t cu2clMemcpyAsync(void *dst, const void *src, size_t count, cu2clMemcpyKind kind,
                              cu2clStream_t stream) {
    return api([&] { copy(dst, src, count, kind, stream, Timing::Async); });
}

cu2clError_t cu2clMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice,
                             size_t count) {
    return api([&] { copyPeer(dst, dstDevice, src, srcDevice, count, nullptr, Timing::Blocking); });
}

cu2clError_t cu2clMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                  size_t count, cu2clStream_t stream) {
    return api([&] { copyPeer(dst, dstDevice, src, srcDevice, count, stream, Timing::Async); });
}

cu2clError_t cu2clMemset(void *devPtr, int value, size_t count) {
    return api([&] { set(devPtr, value, count, nullptr, Timing::Blocking); });
}

cu2clError_t cu2clMemsetAsync(void *devPtr, int value, size_t count, cu2clStream_t stream) {
    return api([&] { set(devPtr, value, count, stream, Timing::Async); });
}

cu2clError_t cu2clGetSymbolAddress(void **devPtr, const void *symbol) {
    return api([&] {
        require(devPtr);
        *devPtr = symbolRange(symbol, 0, 0);
    });
}

cu2clError_t cu2clGetSymbolSize(size_t *size, const void *symbol) {
    return api([&] {
        currentDevice();
        require(size);
        *size = findVariable(symbol).bytes;
    });
}

cu2clError_t cu2clMemcpyToSymbol(const void *symbol, const void *src, size_t count, size_t offset,
                                 cu2clMemcpyKind kind) {
    return api([&] { copyToSymbol(symbol, src, count, offset, kind, nullptr, Timing::Blocking); });
}

cu2clError_t cu2clMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count,
                                      size_t offset, cu2clMemcpyKind kind, cu2clStream_t stream) {
    return api([&] { copyToSymbol(symbol, src, count, offset, kind, stream, Timing::Async); });
}

cu2clError_t cu2clMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                   cu2clMemcpyKind kind) {
    return api(
        [&] { copyFromSymbol(dst, symbol, count, offset, kind, nullptr, Timing::Blocking); });
}

cu2clError_t cu2clMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t count, size_t offset,
                                        cu2clMemcpyKind kind, cu2clStream_t stream) {
    return api([&] { copyFromSymbol(dst, symbol, count, offset, kind, stream, Timing::Async); });
}
