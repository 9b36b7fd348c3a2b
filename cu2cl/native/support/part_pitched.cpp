// SPDX-License-Identifier: 0BSD
// Pitched allocations, and copies and fills in two and three dimensions.
#include "cu2cl_internal.h"

using namespace cu2cl_detail;

namespace {

constexpr size_t pitchAlignment = 512;
constexpr size_t fewRows = 8;  // cheaper to enqueue one by one than through a buffer object

size_t product(size_t a, size_t b, cu2clError_t error = cu2clErrorInvalidValue) {
    require(!b || a <= SIZE_MAX / 4 / b, error);  // leaves room to add three of them
    return a * b;
}

struct Layout {
    size_t row, slice;  // pitches in bytes

    size_t offset(size_t y, size_t z) const { return product(y, row) + product(z, slice); }
    size_t span(cu2clExtent box) const { return offset(box.height - 1, box.depth - 1) + box.width; }
    bool isDense(cu2clExtent box) const { return span(box) == box.width * box.height * box.depth; }
};

Layout layoutOf(const cu2clPitchedPtr &pointer, cu2clPos position, cu2clExtent box) {
    bool flat = box.depth == 1 && position.z == 0;
    require(flat || position.y + box.height <= pointer.ysize);
    return {pointer.pitch, product(pointer.pitch, flat ? box.height : pointer.ysize)};
}

bool isEmpty(cu2clExtent box) { return !box.width || !box.height || !box.depth; }

// SVM has no rectangular copy, but a buffer object that is laid over it has.
struct Side {
    Side(const Range &range, Layout layout) : address(range.address), layout(layout) {
        const Allocation *allocation = range.allocation.get();
        if (!allocation || allocation->isHost()) return;
        origin[0] = range.address - allocation->block;
        buffer = clCreateBuffer(state().context, CL_MEM_USE_HOST_PTR, allocation->blockBytes,
                                allocation->block, nullptr);
        usable = buffer != nullptr;
    }
    ~Side() {
        if (buffer) clReleaseMemObject(buffer);
    }
    Side(const Side &) = delete;

    char *address;
    Layout layout;
    cl_mem buffer = nullptr;
    size_t origin[3] = {};
    bool usable = true;
};

bool tryRectangle(Stream &stream, const Side &to, const Side &from, cu2clExtent box) {
    if (!to.usable || !from.usable || (!to.buffer && !from.buffer)) return false;
    const size_t region[] = {box.width, box.height, box.depth};
    const Layout &a = to.layout, &b = from.layout;
    if (!from.buffer) {
        return !stream.tryEnqueue(clEnqueueWriteBufferRect, to.buffer, CL_FALSE, to.origin,
                                  from.origin, region, a.row, a.slice, b.row, b.slice,
                                  from.address);
    }
    if (!to.buffer) {
        return !stream.tryEnqueue(clEnqueueReadBufferRect, from.buffer, CL_FALSE, from.origin,
                                  to.origin, region, b.row, b.slice, a.row, a.slice, to.address);
    }
    return !stream.tryEnqueue(clEnqueueCopyBufferRect, from.buffer, to.buffer, from.origin,
                              to.origin, region, b.row, b.slice, a.row, a.slice);
}

void copyBox(Stream &stream, const Range &to, Layout toLayout, const Range &from, Layout fromLayout,
             cu2clExtent box) {
    if (toLayout.isDense(box) && fromLayout.isDense(box)) {
        return enqueueCopy(stream, to.address, from.address, to.bytes);
    }
    // Two buffer objects over one allocation would be undefined.
    if (box.height * box.depth > fewRows && to.allocation != from.allocation &&
        tryRectangle(stream, Side(to, toLayout), Side(from, fromLayout), box)) {
        return;
    }
    for (size_t z = 0; z < box.depth; ++z) {
        for (size_t y = 0; y < box.height; ++y) {
            enqueueCopy(stream, to.address + toLayout.offset(y, z),
                        from.address + fromLayout.offset(y, z), box.width);
        }
    }
}

Range rangeOf(const cu2clPitchedPtr &pointer, Layout layout, cu2clPos position, cu2clExtent box) {
    require(pointer.ptr);
    char *start = static_cast<char *>(pointer.ptr) + layout.offset(position.y, position.z);
    return {start + position.x, layout.span(box)};
}

void copy(const cu2clMemcpy3DParms &parms, cu2clStream_t stream, Timing timing) {
    const cu2clExtent box = parms.extent;
    requireDirection(parms.kind);
    require(!parms.srcArray && !parms.dstArray);
    findStream(stream);
    if (isEmpty(box)) return;
    require(box.width <= parms.dstPtr.pitch && box.width <= parms.srcPtr.pitch,
            cu2clErrorInvalidPitchValue);
    require(parms.dstPos.x <= parms.dstPtr.pitch - box.width &&
            parms.srcPos.x <= parms.srcPtr.pitch - box.width);
    Layout toLayout = layoutOf(parms.dstPtr, parms.dstPos, box);
    Layout fromLayout = layoutOf(parms.srcPtr, parms.srcPos, box);
    transfer(rangeOf(parms.dstPtr, toLayout, parms.dstPos, box),
             rangeOf(parms.srcPtr, fromLayout, parms.srcPos, box), parms.kind, stream, timing,
             [=](Stream &stream, const Range &to, const Range &from) {
                 copyBox(stream, to, toLayout, from, fromLayout, box);
             });
}

cu2clError_t copy3D(const cu2clMemcpy3DParms *parms, cu2clStream_t stream, Timing timing) {
    return api([&] {
        require(parms);
        copy(*parms, stream, timing);
    });
}

cu2clError_t copy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                    size_t height, cu2clMemcpyKind kind, cu2clStream_t stream, Timing timing) {
    cu2clMemcpy3DParms parms = {};
    parms.dstPtr = {dst, dpitch, width, height};
    parms.srcPtr = {const_cast<void *>(src), spitch, width, height};
    parms.extent = {width, height, 1};
    parms.kind = kind;
    return copy3D(&parms, stream, timing);
}

void fillBox(Stream &stream, const Range &to, Layout layout, int value, cu2clExtent box) {
    if (layout.isDense(box)) return enqueueFill(stream, to.address, value, to.bytes);
    // OpenCL has no rectangular fill, so one slice of the value is copied to each.
    size_t bytes = box.width * box.height;
    auto slice = std::make_shared<std::vector<char>>(bytes, char(value));
    const cu2clExtent flat = {box.width, box.height, 1};
    for (size_t z = 0; z < box.depth; ++z) {
        Range part(to.address + layout.offset(0, z), layout.span(flat));
        part.allocation = to.allocation;
        copyBox(stream, part, layout, {slice->data(), bytes}, {box.width, bytes}, flat);
    }
    keepUntil({stream.end()}, slice);
}

cu2clError_t set(cu2clPitchedPtr pointer, int value, cu2clExtent box, cu2clStream_t stream,
                 Timing timing) {
    return api([&] {
        findStream(stream);
        if (isEmpty(box)) return;
        if (box.height == 1 && box.depth == 1) pointer.pitch = box.width;
        require(box.width <= pointer.pitch);
        Layout layout = layoutOf(pointer, {}, box);
        fill(rangeOf(pointer, layout, {}, box), stream, timing,
             [=](Stream &stream, const Range &to) { fillBox(stream, to, layout, value, box); });
    });
}

}  // namespace

cu2clError_t cu2clMalloc3D(cu2clPitchedPtr *pitchedDevPtr, cu2clExtent extent) {
    size_t bytes = 0;
    cu2clError_t error = api([&] {
        require(pitchedDevPtr);
        constexpr cu2clError_t tooLarge = cu2clErrorMemoryAllocation;
        size_t units = extent.width / pitchAlignment + (extent.width % pitchAlignment != 0);
        size_t pitch = product(units, pitchAlignment, tooLarge);
        bytes = product(product(pitch, extent.height, tooLarge), extent.depth, tooLarge);
        *pitchedDevPtr = {nullptr, pitch, extent.width, extent.height};
    });
    return error ? error : cu2clMalloc(&pitchedDevPtr->ptr, bytes);
}

cu2clError_t cu2clMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height) {
    cu2clPitchedPtr made = {};
    cu2clError_t error = cu2clMalloc3D(devPtr && pitch ? &made : nullptr, {width, height, 1});
    if (error) return error;
    *devPtr = made.ptr;
    *pitch = made.pitch;
    return cu2clSuccess;
}

cu2clError_t cu2clMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                           size_t height, cu2clMemcpyKind kind) {
    return copy2D(dst, dpitch, src, spitch, width, height, kind, nullptr, Timing::Blocking);
}

cu2clError_t cu2clMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                                size_t width, size_t height, cu2clMemcpyKind kind,
                                cu2clStream_t stream) {
    return copy2D(dst, dpitch, src, spitch, width, height, kind, stream, Timing::Async);
}

cu2clError_t cu2clMemcpy3D(const cu2clMemcpy3DParms *parms) {
    return copy3D(parms, nullptr, Timing::Blocking);
}

cu2clError_t cu2clMemcpy3DAsync(const cu2clMemcpy3DParms *parms, cu2clStream_t stream) {
    return copy3D(parms, stream, Timing::Async);
}

cu2clError_t cu2clMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height) {
    return cu2clMemset3D({devPtr, pitch, width, height}, value, {width, height, 1});
}

cu2clError_t cu2clMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                                cu2clStream_t stream) {
    return cu2clMemset3DAsync({devPtr, pitch, width, height}, value, {width, height, 1}, stream);
}

cu2clError_t cu2clMemset3D(cu2clPitchedPtr pitchedDevPtr, int value, cu2clExtent extent) {
    return set(pitchedDevPtr, value, extent, nullptr, Timing::Blocking);
}

cu2clError_t cu2clMemset3DAsync(cu2clPitchedPtr pitchedDevPtr, int value, cu2clExtent extent,
                                cu2clStream_t stream) {
    return set(pitchedDevPtr, value, extent, stream, Timing::Async);
}
