// SPDX-License-Identifier: 0BSD
// CUDA arrays. Each is a dense allocation, so its copies are those of pitched memory.
#include <map>

#include "textures.h"

using namespace cu2cl_ref;

namespace {

struct Array {
    Layout layout;
    const void *owner;  // itself, or the mipmap that it is a level of
};

std::mutex guard;
auto &arrays = *new std::map<const void *, Array>;

// A mipmap's levels have the handles after its own.
const char *newHandle() {
    static const char *last;
    return last += 64;
}

bool isPossible(const Layout &layout) {
    const auto [width, height, depth] = layout.size;
    const unsigned flags = layout.flags;
    if (!width || flags > 15) return false;
    if (flags & cudaArrayTextureGather && (!height || depth)) return false;
    if (flags & cudaArrayCubemap) {
        const bool hasFaces = flags & cudaArrayLayered ? depth && depth % 6 == 0 : depth == 6;
        return hasFaces && width == height && width <= 32768 && depth <= 6 * 2048;
    }
    if (flags & cudaArrayLayered) return depth && depth <= 2048 && std::max(width, height) <= 32768;
    const size_t side = depth > 16384 ? 8192 : 16384;
    if (depth) return height && std::max(width, height) <= side && depth <= 32768;
    return width <= 131072 && height <= 65536;
}

template <class Handle>
cudaError_t create(Handle *to, const cudaChannelFormatDesc *format, cudaExtent size, unsigned flags,
                   unsigned levels) {
    if (!to || !format) return report(cudaErrorInvalidValue);
    *to = nullptr;
    if (auto error = checkFormat(*format)) return error;
    Layout layout = {*format, size, flags,
                     nullptr, 1,    std::is_same_v<Handle, cudaMipmappedArray_t>};
    if (!isPossible(layout)) return report(cudaErrorInvalidValue);
    const size_t longest = std::max({size.width, size.height, layout.hasLayers() ? 0 : size.depth});
    while (layout.levels < levels && longest >> layout.levels) ++layout.levels;
    size_t bytes = 0;
    for (Layout level = layout; level.levels; level = level.nextLevel()) bytes += level.bytes();
    if (auto error = cudaMalloc((void **)&layout.texels, bytes)) return error;

    Lock lock(guard);
    const char *handle = newHandle();
    arrays[handle] = {layout, handle};
    for (size_t i = 1; layout.isMipmap && layout.levels; layout = layout.nextLevel(), ++i)
        arrays[handle + i] = {layout.alone(), handle};
    *to = (Handle)handle;
    return cudaSuccess;
}

cudaError_t destroy(const void *handle, bool isMipmap) {
    Layout layout;
    if (!handle) return knownFailure();
    if (auto error = findArray(handle, isMipmap, layout)) return error;
    Lock lock(guard);
    if (arrays[handle].owner != handle) return report(cudaErrorInvalidValue);
    arrays.erase(arrays.find(handle), arrays.lower_bound((const char *)handle + 64));
    lock.unlock();
    return cudaFree((void *)layout.texels);
}

cudaError_t checkDirection(cudaMemcpyKind kind, bool toArray, bool fromArray) {
    const bool isDeviceToDevice = kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault;
    const bool suits = isDeviceToDevice || (!fromArray && kind == cudaMemcpyHostToDevice) ||
                       (!toArray && kind == cudaMemcpyDeviceToHost);
    return suits ? cudaSuccess : report(cudaErrorInvalidMemcpyDirection);
}

// One end of a copy of rows. With an array, `memory` and `pitch` are still to be found.
struct End {
    cudaArray_const_t array;
    size_t x, y;
    const void *memory;
    size_t pitch;
    bool isArray;
};

End inArray(cudaArray_const_t array, size_t x, size_t y) { return {array, x, y, nullptr, 0, true}; }
End inMemory(const void *memory, size_t pitch) { return {nullptr, 0, 0, memory, pitch, false}; }

// A single run of bytes may go on into the rows below.
cudaError_t locate(End &end, size_t width, size_t height, bool isRun) {
    if (!end.isArray && height == 1 && end.pitch < width) {
        if (end.pitch) return report(cudaErrorInvalidValue);
        end.pitch = width;
    }
    if (!end.isArray) return cudaSuccess;
    Layout layout;
    if (auto error = findArray(end.array, false, layout)) return error;
    const size_t row = layout.rowBytes(), rows = layout.rows();
    if (end.x >= row || end.y >= rows) return report(cudaErrorInvalidValue);
    const size_t across = (isRun ? (rows - end.y) * row : row) - end.x;
    if (width > across || height > rows - end.y) return report(cudaErrorInvalidValue);
    end.memory = layout.texels + end.y * row + end.x;
    end.pitch = isRun ? width : row;
    return cudaSuccess;
}

constexpr size_t run = SIZE_MAX;  // in place of a height

cudaError_t copy(End to, End from, size_t width, size_t height, cudaMemcpyKind kind,
                 const cudaStream_t *stream = nullptr) {
    if (!width || !height) return cudaSuccess;
    if (auto error = checkDirection(kind, to.isArray, from.isArray)) return error;
    const size_t rows = height == run ? 1 : height;
    for (End *end : {&to, &from})
        if (auto error = locate(*end, width, rows, height == run)) return error;
    void *target = const_cast<void *>(to.memory);
    if (!stream) return cudaMemcpy2D(target, to.pitch, from.memory, from.pitch, width, rows, kind);
    return cudaMemcpy2DAsync(target, to.pitch, from.memory, from.pitch, width, rows, kind, *stream);
}

cudaError_t replaceArray(cudaArray_t &array, cudaPos &corner, cudaPitchedPtr &box, cudaExtent size,
                         size_t &texelBytes) {
    if (!array) return cudaSuccess;
    Layout layout;
    if (auto error = findArray(array, false, layout)) return error;
    if (box.ptr || (texelBytes && texelBytes != layout.texelBytes()) ||
        corner.x + size.width > layout.size.width || corner.y + size.height > layout.rows() ||
        corner.z + size.depth > layout.slices())
        return report(cudaErrorInvalidValue);
    texelBytes = layout.texelBytes();
    corner.x *= texelBytes;
    box = {(void *)layout.texels, layout.rowBytes(), layout.rowBytes(), layout.rows()};
    array = nullptr;
    return cudaSuccess;
}

}  // namespace

namespace cu2cl_ref {

cudaError_t checkFormat(const cudaChannelFormatDesc &f) {
    const bool isEven = (f.y == 0 || f.y == f.x) && f.z == f.w && (f.z == 0 || f.z == f.y);
    const bool isInteger =
        f.f == cudaChannelFormatKindSigned || f.f == cudaChannelFormatKindUnsigned;
    const bool isSized = (f.x == 8 && isInteger) || f.x == 16 || f.x == 32;
    const bool exists = isEven && isSized && (isInteger || f.f == cudaChannelFormatKindFloat);
    return exists ? cudaSuccess : report(cudaErrorInvalidChannelDescriptor);
}

cudaError_t findArray(const void *handle, bool isMipmap, Layout &layout) {
    Lock lock(guard);
    const auto found = arrays.find(handle);
    if (found == arrays.end() || found->second.layout.isMipmap != isMipmap)
        return report(cudaErrorInvalidResourceHandle);
    layout = found->second.layout;
    return cudaSuccess;
}

const cudaChannelFormatDesc *formatOf(const void *array) {
    Lock lock(guard);
    return arrays.count(array) ? &arrays[array].layout.format : nullptr;
}

void forgetArrays() {
    Lock lock(guard);
    arrays.clear();
}

cudaError_t replaceArrays(cudaMemcpy3DParms &c) {
    if (!c.srcArray && !c.dstArray) return cudaSuccess;
    if ((c.srcArray && c.srcPtr.ptr) || (c.dstArray && c.dstPtr.ptr))
        return report(cudaErrorInvalidValue);
    if (c.kind == cudaMemcpyHostToHost) c.kind = cudaMemcpyDefault;
    if (checkDirection(c.kind, c.dstArray, c.srcArray)) return report(cudaErrorInvalidValue);
    size_t texelBytes = 0;
    if (auto error = replaceArray(c.srcArray, c.srcPos, c.srcPtr, c.extent, texelBytes))
        return error;
    if (auto error = replaceArray(c.dstArray, c.dstPos, c.dstPtr, c.extent, texelBytes))
        return error;
    c.extent.width *= texelBytes;
    for (const cudaPitchedPtr &box : {c.srcPtr, c.dstPtr}) {
        if (box.pitch < c.extent.width) return report(cudaErrorInvalidValue);
        if (c.extent.depth > 1 && box.ysize < c.extent.height)
            return report(cudaErrorInvalidPitchValue);
    }
    return cudaSuccess;
}

}  // namespace cu2cl_ref

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind f) {
    return {x, y, z, w, f};
}

cudaError_t cudaMallocArray(cudaArray_t *to, const cudaChannelFormatDesc *format, size_t width,
                            size_t height, unsigned flags) {
    return create(to, format, {width, height, 0}, flags, 1);
}
cudaError_t cudaMalloc3DArray(cudaArray_t *to, const cudaChannelFormatDesc *format, cudaExtent size,
                              unsigned flags) {
    return create(to, format, size, flags, 1);
}
cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *to, const cudaChannelFormatDesc *format,
                                     cudaExtent size, unsigned levels, unsigned flags) {
    return create(to, format, size, flags, levels);
}
cudaError_t cudaFreeArray(cudaArray_t array) { return destroy(array, false); }
cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap) { return destroy(mipmap, true); }

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t *to, cudaMipmappedArray_const_t mipmap,
                                       unsigned level) {
    Layout layout;
    if (auto error = findArray(mipmap, true, layout)) return error;
    if (level >= layout.levels) return report(cudaErrorInvalidValue);
    return answer(to, cudaArray_t((const char *)mipmap + 1 + level));
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *size, unsigned *flags,
                             cudaArray_t array) {
    Layout layout;
    if (auto error = findArray(array, false, layout)) return error;
    if (format) *format = layout.format;
    if (size) *size = layout.size;
    if (flags) *flags = layout.flags;
    return cudaSuccess;
}
cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t array) {
    if (!format) return report(cudaErrorInvalidValue);
    return cudaArrayGetInfo(format, nullptr, nullptr, cudaArray_t(array));
}

#define COPIES(name, parameters, ...)                                                         \
    cudaError_t name(LIST parameters, cudaMemcpyKind kind) { return copy(__VA_ARGS__, kind); } \
    cudaError_t name##Async(LIST parameters, cudaMemcpyKind kind, cudaStream_t stream) {      \
        return copy(__VA_ARGS__, kind, &stream);                                              \
    }
#define LIST(...) __VA_ARGS__

COPIES(cudaMemcpyToArray, (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes),
       inArray(to, x, y), inMemory(from, bytes), bytes, run)
COPIES(cudaMemcpyFromArray, (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes),
       inMemory(to, bytes), inArray(from, x, y), bytes, run)
COPIES(cudaMemcpy2DToArray,
       (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t w, size_t h),
       inArray(to, x, y), inMemory(from, pitch), w, h)
COPIES(cudaMemcpy2DFromArray,
       (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t w, size_t h),
       inMemory(to, pitch), inArray(from, x, y), w, h)

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from,
                                     size_t x, size_t y, size_t w, size_t h, cudaMemcpyKind kind) {
    return copy(inArray(to, toX, toY), inArray(from, x, y), w, h, kind);
}
cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from,
                                   size_t x, size_t y, size_t bytes, cudaMemcpyKind kind) {
    return copy(inArray(to, toX, toY), inArray(from, x, y), bytes, run, kind);
}
