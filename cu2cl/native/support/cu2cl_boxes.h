// SPDX-License-Identifier: 0BSD
// Copying and filling boxes of pitched memory, for the optional parts that do. Nothing is public.
#ifndef CU2CL_BOXES_H
#define CU2CL_BOXES_H

#include "cu2cl_arrays.h"
#include "cu2cl_nodes.h"

namespace cu2cl_detail {

constexpr size_t fewRows = 8;  // cheaper to enqueue one by one than through a buffer object

inline size_t product(size_t a, size_t b) {
    require(!b || a <= SIZE_MAX / 4 / b);  // leaves room to add three of them
    return a * b;
}

struct Layout {
    size_t row, slice;  // pitches in bytes

    size_t offset(size_t y, size_t z) const { return product(y, row) + product(z, slice); }
    size_t span(cu2clExtent box) const { return offset(box.height - 1, box.depth - 1) + box.width; }
    bool isDense(cu2clExtent box) const { return span(box) == box.width * box.height * box.depth; }
};

inline Layout layoutOf(const cu2clPitchedPtr &pointer, cu2clPos position, cu2clExtent box) {
    bool flat = box.depth == 1 && position.z == 0;
    require(flat || position.y + box.height <= pointer.ysize);
    return {pointer.pitch, product(pointer.pitch, flat ? box.height : pointer.ysize)};
}

inline bool isEmpty(cu2clExtent box) { return !box.width || !box.height || !box.depth; }

// SVM has no rectangular copy, but a buffer object that is laid over it has.
struct Side {
    Side(const Range &range, Layout layout) : address(range.address), layout(layout) {
        const Allocation *allocation = range.allocation.get();
        if (!allocation || allocation->isHost() || allocation->needsTwin) return;
        if (allocation->deviceBuffer) {
            origin[0] = range.address - allocation->start;
            clRetainMemObject(buffer = allocation->deviceBuffer);
            return;
        }
        origin[0] = range.address - allocation->svm->start;
        buffer = clCreateBuffer(state().context, CL_MEM_USE_HOST_PTR, allocation->svm->bytes,
                                allocation->svm->start, nullptr);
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

inline bool tryRectangle(Stream &stream, const Side &to, const Side &from, cu2clExtent box) {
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

inline bool shareBlock(const Range &one, const Range &other) {
    const AllocationPtr &a = one.allocation, &b = other.allocation;
    return a && b && a->svm && a->svm == b->svm;
}

inline void copyBox(Stream &stream, const Range &to, Layout toLayout, const Range &from,
                    Layout fromLayout, cu2clExtent box) {
    if (toLayout.isDense(box) && fromLayout.isDense(box)) {
        return enqueueCopy(stream, to.address, from.address, to.bytes);
    }
    // Two buffer objects over one block would be undefined.
    const bool isOneCopy = box.height * box.depth > fewRows && to.allocation != from.allocation;
    if (isOneCopy && shareBlock(to, from)) {
        const Layout dense{box.width, box.width * box.height};
        Range between(nullptr, dense.span(box));
        between.allocation = allocate(Memory::Device, between.bytes, stream.device, Placing::Alone);
        between.address = between.allocation->start;
        copyBox(stream, between, dense, from, fromLayout, box);
        copyBox(stream, to, toLayout, between, dense, box);
        return keepUntil({stream.end()}, between.allocation);
    }
    if (isOneCopy && tryRectangle(stream, Side(to, toLayout), Side(from, fromLayout), box)) return;
    for (size_t z = 0; z < box.depth; ++z) {
        for (size_t y = 0; y < box.height; ++y) {
            enqueueCopy(stream, to.address + toLayout.offset(y, z),
                        from.address + fromLayout.offset(y, z), box.width);
        }
    }
}

inline Range rangeOf(const cu2clPitchedPtr &pointer, Layout layout, cu2clPos position,
                     cu2clExtent box) {
    require(pointer.ptr);
    char *start = static_cast<char *>(pointer.ptr) + layout.offset(position.y, position.z);
    return {start + position.x, layout.span(box)};
}

// Checks one side of a copy. A single row needs no pitch, and a single slice no height.
inline void fitBox(cu2clPitchedPtr &pointer, cu2clPos position, cu2clExtent box, bool hasArray) {
    const bool isOneRow = box.height == 1 && box.depth == 1;
    if (isOneRow && !pointer.pitch && !position.y && !position.z) pointer.pitch = box.width;
    require(box.width <= pointer.pitch,
            isOneRow ? cu2clErrorInvalidValue : cu2clErrorInvalidPitchValue);
    require(box.depth == 1 || box.height <= pointer.ysize, cu2clErrorInvalidPitchValue);
    require(position.x <= pointer.pitch - box.width);
    require(hasArray || !pointer.ysize || position.y + box.height <= pointer.ysize);
}

inline void transferBox(const cu2clMemcpy3DParms &given, cu2clStream_t stream, Timing timing) {
    cu2clMemcpy3DParms parms = withoutArrays(given);
    const cu2clExtent box = parms.extent;
    findStream(stream);
    if (isEmpty(box)) return;
    requireDirection(parms.kind);
    fitBox(parms.dstPtr, parms.dstPos, box, given.srcArray || given.dstArray);
    fitBox(parms.srcPtr, parms.srcPos, box, given.srcArray || given.dstArray);
    Layout toLayout = layoutOf(parms.dstPtr, parms.dstPos, box);
    Layout fromLayout = layoutOf(parms.srcPtr, parms.srcPos, box);
    auto copier = [=](Stream &stream, const Range &to, const Range &from) {
        copyBox(stream, to, toLayout, from, fromLayout, box);
    };
    Work *work = transfer(rangeOf(parms.dstPtr, toLayout, parms.dstPos, box),
                          rangeOf(parms.srcPtr, fromLayout, parms.srcPos, box), parms.kind, stream,
                          timing, copier);
    if (work) work->copy = given;
}

inline void fillBox(Stream &stream, const Range &to, Layout layout, Pattern value,
                    cu2clExtent box) {
    if (layout.isDense(box)) return enqueueFill(stream, to.address, value, to.bytes);
    // OpenCL has no rectangular fill, so one slice of the value is copied to each.
    size_t bytes = box.width * box.height;
    auto slice = std::make_shared<std::vector<char>>(bytes);
    value.writeTo(slice->data(), bytes);
    const cu2clExtent flat = {box.width, box.height, 1};
    for (size_t z = 0; z < box.depth; ++z) {
        Range part(to.address + layout.offset(0, z), layout.span(flat));
        part.allocation = to.allocation;
        copyBox(stream, part, layout, {slice->data(), bytes}, {box.width, bytes}, flat);
    }
    keepUntil({stream.end()}, slice);
}

inline void setBox(cu2clPitchedPtr pointer, Pattern value, cu2clExtent box, cu2clStream_t stream,
                   Timing timing) {
    findStream(stream);
    if (isEmpty(box)) return;
    const size_t pitch = pointer.pitch;
    const bool isOneRow = box.height == 1 && box.depth == 1;
    if (isOneRow) pointer.pitch = box.width;
    require(box.width <= pointer.pitch && (isOneRow || box.height <= pointer.ysize));
    Layout layout = layoutOf(pointer, {}, box);
    auto filler = [=](Stream &stream, const Range &to) { fillBox(stream, to, layout, value, box); };
    Work *work = fill(rangeOf(pointer, layout, {}, box), stream, timing, filler);
    if (!work) return;
    if (box.depth > 1 && box.height != pointer.ysize) return;  // no parameters describe it
    work->fill = {pointer.ptr, pitch, value.value, value.bytes, box.width / value.bytes,
                  box.height * box.depth};
}

}  // namespace cu2cl_detail

#endif
