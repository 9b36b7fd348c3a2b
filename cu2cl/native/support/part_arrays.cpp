// SPDX-License-Identifier: 0BSD
// Allocating CUDA arrays, and the copies that are only for them.
#include "cu2cl_boxes.h"

using namespace cu2cl_detail;

namespace {

void checkArrayShape(cu2clExtent size, unsigned flags) {
    const bool layered = flags & cu2clArrayLayered, cubemap = flags & cu2clArrayCubemap;
    require(flags < 2 * cu2clArrayTextureGather && size.width);
    require(layered ? size.depth : size.height || !size.depth);
    if (cubemap)
        require(size.width == size.height && (layered ? size.depth % 6 == 0 : size.depth == 6));
    if (flags & cu2clArrayTextureGather) require(size.height && !size.depth);

    cu2clExtent most = {maxTextureWidth, maxTextureHeight, 0};
    if (layered || cubemap) {
        most = {maxLayerSize, maxLayerSize, maxLayers * size_t(cubemap ? 6 : 1)};
    } else if (size.depth > maxVolumeSize) {
        most = {maxVolumeSize / 2, maxVolumeSize / 2, maxVolumeSize * 2};
    } else if (size.depth) {
        most = {maxVolumeSize, maxVolumeSize, maxVolumeSize};
    }
    require(size.width <= most.width && size.height <= most.height && size.depth <= most.depth);
}

// The first level and as many smaller ones as there can be, up to `count` in all.
std::vector<Array> arrayLevels(Array level, unsigned count) {
    auto halved = [](size_t size) { return size > 1 ? size / 2 : size; };
    std::vector<Array> levels{level};
    cu2clExtent &size = level.extent;
    while (levels.size() < count &&
           (size.width > 1 || size.height > 1 || (level.isVolume() && size.depth > 1))) {
        size = {halved(size.width), halved(size.height),
                level.isVolume() ? halved(size.depth) : size.depth};
        levels.push_back(level);
    }
    return levels;
}

// The levels lie end to end in one allocation.
std::vector<Array> allocateLevels(const cu2clChannelFormatDesc *format, cu2clExtent size,
                                  unsigned flags, unsigned count) {
    require(format);
    texelBytes(*format);
    checkArrayShape(size, flags);
    std::vector<Array> levels = arrayLevels({*format, size, flags, nullptr, {}, false, {}}, count);
    size_t bytes = 0;
    for (const Array &level : levels) bytes += level.bytes();
    void *memory;
    succeed(cu2clMalloc(&memory, bytes));
    char *next = static_cast<char *>(memory);
    for (Array &level : levels) {
        level.start = next;
        level.memory = findAllocation(memory);
        next += level.bytes();
    }
    return levels;
}

template <class Handle> Handle publishArray(const Array &array) {
    const auto handle = reinterpret_cast<Handle>(state().nextHandle++);
    arrays()[handle] = array;
    return handle;
}

cu2clError_t freeArray(const void *handle, bool isMipmapped) {
    return api([&] {
        currentDevice();
        if (!handle) return;
        const Array array = findArray(handle, isMipmapped);
        require(!array.isLevel);
        succeed(cu2clFree(array.start));
        arrays().erase(handle);
        for (cu2clArray_t level : array.levels) arrays().erase(level);
    });
}

// One side of a copy: a place in an array's first slice, with x in bytes, or else memory.
struct CopySide {
    CopySide(cu2clArray_const_t array, size_t x, size_t y)
        : isArray(true), array(array), at{x, y, 0} {}
    CopySide(const void *memory, size_t pitch) : memory{const_cast<void *>(memory), pitch, 0, 0} {}

    cu2clPitchedPtr forBox(cu2clExtent box) const {
        if (isArray) return pitchedFor(findArray(array), at, box);
        const bool isOneRow = box.height == 1 && !memory.pitch;
        return isOneRow ? cu2clPitchedPtr{memory.ptr, box.width, 0, 0} : memory;
    }

    // Bytes that run on from one row of an array into the next.
    void *forRun(size_t bytes) const {
        if (!isArray) return memory.ptr;
        const Array &whole = findArray(array);
        const size_t row = whole.rowBytes();
        require(at.x < row && at.y < whole.rows() && bytes <= (whole.rows() - at.y) * row - at.x);
        return whole.start + at.y * row + at.x;
    }

    bool isArray = false;
    cu2clArray_const_t array = nullptr;
    cu2clPos at = {};
    cu2clPitchedPtr memory = {};
};

cu2clError_t copyArrayRows(CopySide to, CopySide from, size_t width, size_t height,
                           cu2clMemcpyKind kind, cu2clStream_t stream, Timing timing) {
    return api([&] {
        const cu2clExtent box = {width, height, 1};
        if (isEmpty(box)) return;
        requireDirection(kind, to.isArray, from.isArray);
        transferBox({nullptr, from.at, from.forBox(box), nullptr, to.at, to.forBox(box), box, kind},
                    stream, timing);
    });
}

cu2clError_t copyArrayRun(CopySide to, CopySide from, size_t bytes, cu2clMemcpyKind kind,
                          cu2clStream_t stream, Timing timing) {
    return api([&] {
        if (!bytes) return;
        requireDirection(kind, to.isArray, from.isArray);
        void *target = to.forRun(bytes), *source = from.forRun(bytes);
        succeed(timing == Timing::Blocking ? cu2clMemcpy(target, source, bytes, kind)
                                           : cu2clMemcpyAsync(target, source, bytes, kind, stream));
    });
}

}  // namespace

cu2clError_t cu2clMalloc3DArray(cu2clArray_t *array, const cu2clChannelFormatDesc *desc,
                                cu2clExtent extent, unsigned flags) {
    return api([&] {
        require(array);
        *array = nullptr;
        *array = publishArray<cu2clArray_t>(allocateLevels(desc, extent, flags, 1)[0]);
    });
}

cu2clError_t cu2clMallocArray(cu2clArray_t *array, const cu2clChannelFormatDesc *desc, size_t width,
                              size_t height, unsigned flags) {
    return cu2clMalloc3DArray(array, desc, {width, height, 0}, flags);
}

cu2clError_t cu2clMallocMipmappedArray(cu2clMipmappedArray_t *mipmap,
                                       const cu2clChannelFormatDesc *desc, cu2clExtent extent,
                                       unsigned numLevels, unsigned flags) {
    return api([&] {
        require(mipmap);
        std::vector<Array> levels = allocateLevels(desc, extent, flags, numLevels);
        Array whole = levels[0];
        for (Array &level : levels) {
            level.isLevel = true;
            whole.levels.push_back(publishArray<cu2clArray_t>(level));
        }
        *mipmap = publishArray<cu2clMipmappedArray_t>(whole);
    });
}

cu2clError_t cu2clGetMipmappedArrayLevel(cu2clArray_t *array, cu2clMipmappedArray_const_t mipmap,
                                         unsigned level) {
    return api([&] {
        const Array &whole = findArray(mipmap, true);
        require(level < whole.levels.size());
        give(array, whole.levels[level]);
    });
}

cu2clError_t cu2clFreeArray(cu2clArray_t array) { return freeArray(array, false); }
cu2clError_t cu2clFreeMipmappedArray(cu2clMipmappedArray_t mipmap) {
    return freeArray(mipmap, true);
}

cu2clError_t cu2clArrayGetInfo(cu2clChannelFormatDesc *desc, cu2clExtent *extent, unsigned *flags,
                               cu2clArray_t array) {
    return api([&] {
        const Array &found = findArray(array);
        if (desc) *desc = found.format;
        if (extent) *extent = found.extent;
        if (flags) *flags = found.flags;
    });
}

cu2clError_t cu2clGetChannelDesc(cu2clChannelFormatDesc *desc, cu2clArray_const_t array) {
    return api([&] { give(desc, findArray(array).format); });
}

cu2clError_t cu2clMemcpy2DToArray(cu2clArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                                  size_t spitch, size_t width, size_t height,
                                  cu2clMemcpyKind kind) {
    return copyArrayRows({dst, wOffset, hOffset}, {src, spitch}, width, height, kind, nullptr,
                         Timing::Blocking);
}

cu2clError_t cu2clMemcpy2DToArrayAsync(cu2clArray_t dst, size_t wOffset, size_t hOffset,
                                       const void *src, size_t spitch, size_t width, size_t height,
                                       cu2clMemcpyKind kind, cu2clStream_t stream) {
    return copyArrayRows({dst, wOffset, hOffset}, {src, spitch}, width, height, kind, stream,
                         Timing::Async);
}

cu2clError_t cu2clMemcpy2DFromArray(void *dst, size_t dpitch, cu2clArray_const_t src,
                                    size_t wOffset, size_t hOffset, size_t width, size_t height,
                                    cu2clMemcpyKind kind) {
    return copyArrayRows({dst, dpitch}, {src, wOffset, hOffset}, width, height, kind, nullptr,
                         Timing::Blocking);
}

cu2clError_t cu2clMemcpy2DFromArrayAsync(void *dst, size_t dpitch, cu2clArray_const_t src,
                                         size_t wOffset, size_t hOffset, size_t width,
                                         size_t height, cu2clMemcpyKind kind,
                                         cu2clStream_t stream) {
    return copyArrayRows({dst, dpitch}, {src, wOffset, hOffset}, width, height, kind, stream,
                         Timing::Async);
}

cu2clError_t cu2clMemcpy2DArrayToArray(cu2clArray_t dst, size_t wOffsetDst, size_t hOffsetDst,
                                       cu2clArray_const_t src, size_t wOffsetSrc, size_t hOffsetSrc,
                                       size_t width, size_t height, cu2clMemcpyKind kind) {
    return copyArrayRows({dst, wOffsetDst, hOffsetDst}, {src, wOffsetSrc, hOffsetSrc}, width,
                         height, kind, nullptr, Timing::Blocking);
}

cu2clError_t cu2clMemcpyToArray(cu2clArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                                size_t count, cu2clMemcpyKind kind) {
    return copyArrayRun({dst, wOffset, hOffset}, {src, count}, count, kind, nullptr,
                        Timing::Blocking);
}

cu2clError_t cu2clMemcpyToArrayAsync(cu2clArray_t dst, size_t wOffset, size_t hOffset,
                                     const void *src, size_t count, cu2clMemcpyKind kind,
                                     cu2clStream_t stream) {
    return copyArrayRun({dst, wOffset, hOffset}, {src, count}, count, kind, stream, Timing::Async);
}

cu2clError_t cu2clMemcpyFromArray(void *dst, cu2clArray_const_t src, size_t wOffset, size_t hOffset,
                                  size_t count, cu2clMemcpyKind kind) {
    return copyArrayRun({dst, count}, {src, wOffset, hOffset}, count, kind, nullptr,
                        Timing::Blocking);
}

cu2clError_t cu2clMemcpyFromArrayAsync(void *dst, cu2clArray_const_t src, size_t wOffset,
                                       size_t hOffset, size_t count, cu2clMemcpyKind kind,
                                       cu2clStream_t stream) {
    return copyArrayRun({dst, count}, {src, wOffset, hOffset}, count, kind, stream, Timing::Async);
}

cu2clError_t cu2clMemcpyArrayToArray(cu2clArray_t dst, size_t wOffsetDst, size_t hOffsetDst,
                                     cu2clArray_const_t src, size_t wOffsetSrc, size_t hOffsetSrc,
                                     size_t count, cu2clMemcpyKind kind) {
    return copyArrayRun({dst, wOffsetDst, hOffsetDst}, {src, wOffsetSrc, hOffsetSrc}, count, kind,
                        nullptr, Timing::Blocking);
}
