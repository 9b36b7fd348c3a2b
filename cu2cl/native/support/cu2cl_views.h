// SPDX-License-Identifier: 0BSD
// What a texture or a surface is to a kernel, for the parts that make them. Nothing is public.
//
// Kernels sample in software (textures.cl). A handle is the address of a View in device memory,
// which says where the texels are and how to read them, and which never changes.
#ifndef CU2CL_VIEWS_H
#define CU2CL_VIEWS_H

#include "cu2cl_arrays.h"

namespace cu2cl_detail {

using View = cu2cl_probe_view;

inline View emptyView() {
    View view = {};
    view.mark = cu2cl_probe_view_mark;
    return view;
}

inline void setFormat(View &view, const cu2clChannelFormatDesc &format) {
    view.channels = uint8_t(texelBytes(format) * 8 / format.x);
    view.channelBytes = uint8_t(format.x / 8);
    view.kind = uint8_t(format.f);
}

inline View viewOfArray(const Array &array) {
    View view = emptyView();
    setFormat(view, array.format);
    view.texels = array.start;
    view.width = uint32_t(array.extent.width);
    view.height = uint32_t(array.rows());
    view.slices = uint32_t(array.slices());
    view.pitch = uint32_t(array.rowBytes());
    view.rank = array.isVolume() ? 3 : array.extent.height ? 2 : 1;
    view.levels = uint8_t(atLeastOne(array.levels.size()));
    view.isCubemap = (array.flags & cu2clArrayCubemap) != 0;
    view.isNormalized = view.isCubemap || !array.levels.empty();  // whatever the program says
    return view;
}

// How far an address lies past the start of its allocation, and how far before the end.
inline std::pair<size_t, size_t> placeInAllocation(const void *address) {
    const AllocationPtr allocation = findAllocation(address);
    require(bool(allocation));
    const size_t before = static_cast<const char *>(address) - allocation->start;
    return {before, allocation->bytes - before};
}

inline View viewOfMemory(const void *start, const cu2clChannelFormatDesc &format) {
    View view = emptyView();
    setFormat(view, format);
    require(placeInAllocation(start).first % allocationAlignment == 0);
    view.texels = start;
    view.height = view.slices = view.levels = 1;
    return view;
}

// A fetch past the allocation's end gives zero, like one past the texture's.
inline View viewOfLinear(const void *start, const cu2clChannelFormatDesc &format, size_t bytes) {
    View view = viewOfMemory(start, format);
    require(bytes / texelBytes(format) <= maxLinearTexels);
    const size_t left = placeInAllocation(start).second;
    view.width = uint32_t((bytes < left ? bytes : left) / texelBytes(format));
    return view;
}

inline View viewOfPitched(const void *start, const cu2clChannelFormatDesc &format, size_t width,
                          size_t height, size_t pitch) {
    View view = viewOfMemory(start, format);
    require(width <= maxTextureWidth && height <= maxPitchedHeight);
    require(pitch % texturePitchAlignment == 0 && pitch <= maxTexturePitch);
    view.width = uint32_t(width);
    view.height = uint32_t(height);
    view.pitch = uint32_t(pitch);
    view.rank = 2;
    return view;
}

inline View viewOfResource(const cu2clResourceDesc &resource) {
    const auto &linear = resource.res.linear;
    const auto &pitched = resource.res.pitch2D;
    switch (resource.resType) {
    case cu2clResourceTypeArray: return viewOfArray(findArray(resource.res.array.array));
    case cu2clResourceTypeMipmappedArray:
        return viewOfArray(findArray(resource.res.mipmap.mipmap, true));
    case cu2clResourceTypeLinear:
        return viewOfLinear(linear.devPtr, linear.desc, linear.sizeInBytes);
    case cu2clResourceTypePitch2D:
        return viewOfPitched(pitched.devPtr, pitched.desc, pitched.width, pitched.height,
                             pitched.pitchInBytes);
    }
    fail(cu2clErrorInvalidValue);
}

inline View withSampling(View view, const cu2clTextureDesc &desc) {
    const bool isFloat = view.kind == cu2clChannelFormatKindFloat;
    const bool asksNormalized = desc.readMode == cu2clReadModeNormalizedFloat;
    view.readsNormalized = asksNormalized && !isFloat && view.channelBytes < 4;
    const bool canFilter = isFloat || view.readsNormalized;
    require(unsigned(desc.filterMode) <= cu2clFilterModeLinear);
    require(canFilter || desc.filterMode == cu2clFilterModePoint, cu2clErrorInvalidFilterSetting);
    require(view.readsNormalized || !asksNormalized, cu2clErrorInvalidNormSetting);
    view.isSrgb = desc.sRGB && view.readsNormalized && view.channelBytes == 1 &&
                  view.kind == cu2clChannelFormatKindUnsigned;
    if (!view.rank) return view;  // linear memory is only fetched from

    view.filters = desc.filterMode == cu2clFilterModeLinear;
    view.isNormalized = view.isNormalized || desc.normalizedCoords;
    for (int axis = 0; axis < (view.rank == 3 ? 3 : 2); ++axis) {  // a line is a plane of one row
        const bool isValid = unsigned(desc.addressMode[axis]) <= cu2clAddressModeBorder;
        require(isValid || axis >= view.rank);
        view.addressMode[axis] = uint8_t(isValid ? desc.addressMode[axis] : cu2clAddressModeClamp);
    }
    std::memcpy(view.border, desc.borderColor, sizeof view.border);
    view.isSeamless = view.isCubemap && desc.seamlessCubemap;
    if (view.levels == 1) return view;

    view.filtersLevels = canFilter && desc.mipmapFilterMode == cu2clFilterModeLinear;
    view.levelBias = desc.mipmapLevelBias;
    view.minLevel = desc.minMipmapLevelClamp;
    view.maxLevel = desc.maxMipmapLevelClamp;
    return view;
}

// New device memory that holds these bytes, of which the first 8 are the address `linked`.
inline AllocationPtr placeOnDevice(Device &device, const void *bytes, size_t count,
                                   const void *linked) {
    AllocationPtr made = allocate(Memory::Device, count, device);
    enlist(made);
    if (linked) made->links[0] = linked;
    copyNow(device, made->start, bytes, count);
    return made;
}

inline AllocationPtr placeView(Device &device, View view) {
    if (const AllocationPtr memory = findAllocation(view.texels)) {
        view.texels = deviceAddress(memory, view.texels);
    }
    return placeOnDevice(device, &view, sizeof view, view.texels);
}

// Frees memory once the kernels that are under way, which may use it, have finished.
inline void retire(const AllocationPtr &allocation) {
    delist(*allocation);
    keepUntil(allWork(), allocation);
}

}  // namespace cu2cl_detail

#endif
