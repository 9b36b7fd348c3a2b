// SPDX-License-Identifier: 0BSD
// CUDA arrays, for the optional parts that use them. Nothing here is public.
//
// An array is ordinary device memory: rows with no padding, then slices or layers, then the
// smaller levels of a mipmap.
#ifndef CU2CL_ARRAYS_H
#define CU2CL_ARRAYS_H

#include "cu2cl_internal.h"

namespace cu2cl_detail {

inline size_t atLeastOne(size_t count) { return count ? count : 1; }

// Fails for a format that CUDA does not have.
inline size_t texelBytes(const cu2clChannelFormatDesc &format) {
    const int bits = format.x, count = format.z ? 4 : format.y ? 2 : 1;
    const cu2clChannelFormatDesc even = cu2cl_format(bits, count, format.f);
    const bool isFloat = format.f == cu2clChannelFormatKindFloat;
    require(unsigned(format.f) < cu2clChannelFormatKindNone &&
                (bits == 16 || bits == 32 || (bits == 8 && !isFloat)) &&
                std::memcmp(&format, &even, sizeof even) == 0,
            cu2clErrorInvalidChannelDescriptor);
    return size_t(bits / 8 * count);
}

struct Array {
    cu2clChannelFormatDesc format;
    cu2clExtent extent;  // in texels, with 0 for a dimension that it lacks
    unsigned flags;
    char *start = nullptr;
    std::weak_ptr<Allocation> memory;
    bool isLevel = false;              // of a mipmapped array, which owns the memory
    std::vector<cu2clArray_t> levels;  // of a mipmapped array

    bool isVolume() const {
        return extent.depth && !(flags & (cu2clArrayLayered | cu2clArrayCubemap));
    }
    size_t rowBytes() const { return extent.width * texelBytes(format); }
    size_t rows() const { return atLeastOne(extent.height); }
    size_t slices() const { return atLeastOne(extent.depth); }
    size_t bytes() const { return rowBytes() * rows() * slices(); }
    cu2clPitchedPtr pitched() const { return {start, rowBytes(), rowBytes(), rows()}; }

    // False once the memory is freed, as it is when the device is reset.
    bool exists() const {
        const AllocationPtr owner = memory.lock();
        return owner && findAllocation(start) == owner;
    }
};

inline std::map<const void *, Array> &arrays() {  // by handle, the mipmapped ones too
    static auto *const all = new std::map<const void *, Array>;
    return *all;
}

inline const Array &findArray(const void *handle, bool isMipmapped = false) {
    const auto found = arrays().find(handle);
    require(found != arrays().end() && found->second.exists() &&
                found->second.levels.empty() != isMipmapped,
            cu2clErrorInvalidResourceHandle);
    return found->second;
}

// An array is on the device, whichever side of a copy it is.
inline void requireDirection(cu2clMemcpyKind kind, bool toArray, bool fromArray,
                             cu2clError_t error = cu2clErrorInvalidMemcpyDirection) {
    requireDirection(kind);
    const bool toHost = kind == cu2clMemcpyHostToHost || kind == cu2clMemcpyDeviceToHost;
    const bool fromHost = kind == cu2clMemcpyHostToHost || kind == cu2clMemcpyHostToDevice;
    require(!(toArray && toHost) && !(fromArray && fromHost), error);
}

// Here the position and the box are in bytes along x.
inline cu2clPitchedPtr pitchedFor(const Array &array, cu2clPos position, cu2clExtent box) {
    auto fits = [](size_t at, size_t count, size_t size) {
        return at <= size && count <= size - at;
    };
    require(fits(position.x, box.width, array.rowBytes()) &&
            fits(position.y, box.height, array.rows()) &&
            fits(position.z, box.depth, array.slices()));
    return array.pitched();
}

// The same copy between pitched pointers. One that involves an array counts in its texels.
inline cu2clMemcpy3DParms withoutArrays(cu2clMemcpy3DParms copy) {
    if (!copy.srcArray && !copy.dstArray) return copy;
    require(!copy.srcArray != !copy.srcPtr.ptr && !copy.dstArray != !copy.dstPtr.ptr);
    if (copy.kind == cu2clMemcpyHostToHost) copy.kind = cu2clMemcpyDefault;  // as CUDA takes it
    requireDirection(copy.kind, copy.dstArray, copy.srcArray, cu2clErrorInvalidValue);
    const size_t texel =
        texelBytes(findArray(copy.srcArray ? copy.srcArray : copy.dstArray).format);
    require(copy.extent.width <= SIZE_MAX / texel);
    copy.extent.width *= texel;
    auto replace = [&](cu2clArray_t &handle, cu2clPos &position, cu2clPitchedPtr &pointer) {
        if (!handle) {
            require(copy.extent.width <= pointer.pitch);
            return require(copy.extent.depth <= 1 || copy.extent.height <= pointer.ysize,
                           cu2clErrorInvalidPitchValue);
        }
        const Array &array = findArray(handle);
        require(texelBytes(array.format) == texel && position.x <= array.extent.width);
        position.x *= texel;
        pointer = pitchedFor(array, position, copy.extent);
        handle = nullptr;
    };
    replace(copy.srcArray, copy.srcPos, copy.srcPtr);
    replace(copy.dstArray, copy.dstPos, copy.dstPtr);
    return copy;
}

}  // namespace cu2cl_detail

#endif
