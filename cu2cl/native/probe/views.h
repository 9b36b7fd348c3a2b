// SPDX-License-Identifier: 0BSD
// Describes an original's texture as a cu2cl_probe_view, for both runtimes that run originals.
// Include it after their runtime API. The texture is one that the runtime has accepted.
#pragma once

#include <algorithm>
#include <cstring>

#include "cu2cl_probe.h"

namespace cu2cl_views {

// What cudaArrayGetInfo tells, and where a recording has the array's texels.
struct Layout {
    cudaChannelFormatDesc format;
    cudaExtent size;
    unsigned flags;
    const char *texels;
    unsigned levels;  // this one and the smaller ones
    bool isMipmap;

    size_t texelBytes() const { return (format.x + format.y + format.z + format.w) / 8; }
    size_t rowBytes() const { return size.width * texelBytes(); }
    size_t rows() const { return std::max<size_t>(size.height, 1); }
    size_t slices() const { return std::max<size_t>(size.depth, 1); }
    size_t bytes() const { return rowBytes() * rows() * slices(); }
    Layout alone() const { return {format, size, flags, texels, 1, false}; }
    bool hasLayers() const { return flags & (cudaArrayLayered | cudaArrayCubemap); }

    Layout nextLevel() const {
        auto half = [](size_t n) { return n < 2 ? n : n / 2; };
        const size_t depth = hasLayers() ? size.depth : half(size.depth);
        return {format, {half(size.width), half(size.height), depth}, flags, texels + bytes(),
                levels - 1, isMipmap};
    }
};

inline cudaChannelFormatDesc formatNumbered(unsigned viewFormat) {
    constexpr int bits[] = {8, 8, 16, 16, 32, 32, 16, 32}, kinds[] = {1, 0, 1, 0, 1, 0, 2, 2};
    const unsigned row = (viewFormat - 1) / 3, column = (viewFormat - 1) % 3;
    const int x = bits[row], y = column > 0 ? x : 0, z = column > 1 ? x : 0;
    return {x, y, z, z, cudaChannelFormatKind(kinds[row])};
}

inline Layout narrowed(Layout layout, const cudaResourceViewDesc &part) {
    if (layout.isMipmap) {
        for (unsigned i = 0; i < part.firstMipmapLevel; ++i) layout = layout.nextLevel();
        layout.levels = part.lastMipmapLevel - part.firstMipmapLevel + 1;
    }
    if (layout.flags & cudaArrayLayered) {
        layout.texels += part.firstLayer * layout.rows() * layout.rowBytes();
        layout.size.depth = part.lastLayer - part.firstLayer + 1;
    }
    if (part.format >= 1 && part.format <= 24) layout.format = formatNumbered(part.format);
    return layout;
}

inline cu2cl_probe_view unbound() {
    cu2cl_probe_view view = {};
    view.mark = cu2cl_probe_view_mark;
    return view;
}

inline cu2cl_probe_view ofLayout(const Layout &layout) {
    cu2cl_probe_view view = unbound();
    view.texels = layout.texels;
    view.channelBytes = layout.format.x / 8;
    view.channels = layout.texelBytes() / view.channelBytes;
    view.kind = layout.format.f;
    view.width = layout.size.width;
    view.height = layout.rows();
    view.slices = layout.slices();
    view.pitch = layout.rowBytes();
    view.rank = 1 + (layout.size.height > 0) + (layout.size.depth > 0 && !layout.hasLayers());
    view.levels = layout.levels;
    view.isCubemap = (layout.flags & cudaArrayCubemap) != 0;
    view.isNormalized = view.isCubemap || layout.isMipmap;
    return view;
}

// `room` is how many bytes the allocation has from the texture's start on.
inline cu2cl_probe_view ofMemory(const cudaResourceDesc &resource, size_t room) {
    if (resource.resType == cudaResourceTypeLinear) {
        const auto &linear = resource.res.linear;
        cu2cl_probe_view view = ofLayout({linear.desc, {}, 0, (const char *)linear.devPtr, 1});
        view.width = std::min(linear.sizeInBytes, room) / (view.channelBytes * view.channels);
        view.rank = 0;
        return view;
    }
    const auto &box = resource.res.pitch2D;
    const cudaExtent size = {box.width, box.height, 0};
    cu2cl_probe_view view = ofLayout({box.desc, size, 0, (const char *)box.devPtr, 1});
    view.pitch = box.pitchInBytes;
    return view;
}

inline cu2cl_probe_view sampledAs(cu2cl_probe_view view, const cudaTextureDesc &how) {
    const bool isNarrow = view.kind != cudaChannelFormatKindFloat && view.channelBytes < 4;
    view.readsNormalized = isNarrow && how.readMode == cudaReadModeNormalizedFloat;
    view.isSrgb = how.sRGB && view.readsNormalized && view.channelBytes == 1 &&
                  view.kind == cudaChannelFormatKindUnsigned;
    if (view.rank > 0) {
        view.filters = how.filterMode == cudaFilterModeLinear;
        view.isNormalized |= how.normalizedCoords != 0;
        view.isSeamless = how.seamlessCubemap && view.isCubemap;
        for (int axis = 0; axis < std::max<int>(view.rank, 2); ++axis) {
            const bool isKnown = unsigned(how.addressMode[axis]) <= cudaAddressModeBorder;
            view.addressMode[axis] = isKnown ? how.addressMode[axis] : cudaAddressModeClamp;
        }
        std::memcpy(view.border, how.borderColor, sizeof view.border);
    }
    if (view.levels > 1) {
        const bool givesFloats = view.readsNormalized || view.kind == cudaChannelFormatKindFloat;
        view.filtersLevels = givesFloats && how.mipmapFilterMode == cudaFilterModeLinear;
        view.levelBias = how.mipmapLevelBias;
        view.minLevel = how.minMipmapLevelClamp;
        view.maxLevel = how.maxMipmapLevelClamp;
    }
    return view;
}

}  // namespace cu2cl_views
