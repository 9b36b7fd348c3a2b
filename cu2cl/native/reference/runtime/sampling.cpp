// SPDX-License-Identifier: 0BSD
// The texture unit, and access to surfaces. The arithmetic is what was measured on NVIDIA's GPUs.
#include <array>
#include <cfloat>
#include <cmath>

#include "block.h"
#include "cu2cl_ref/fetches.h"
#include "textures.h"

namespace cu2cl_ref {
namespace {

using Index = std::array<int64_t, 3>;
using Words = std::array<uint32_t, 4>;

int exponentOf(double value) { return value ? std::ilogb(value) : -1000; }

// To a multiple of 2^unit; halfway cases go away from zero.
long double roundedTo(long double value, int unit) {
    return ldexpl(roundl(ldexpl(value, -unit)), unit);
}

// Stored channels, and what they stand for.
struct Format {
    const View &view;

    bool isSigned() const { return view.kind == cudaChannelFormatKindSigned; }
    bool isHalf() const {
        return view.kind == cudaChannelFormatKindFloat && view.channelBytes == 2;
    }
    bool isSrgb(int channel) const {
        return view.isSrgb && channel != std::max(view.channels - 1, 1);
    }
    int most(int bytes) const { return (1 << (8 * bytes - isSigned())) - 1; }

    int64_t widened(uint32_t bits) const {
        const int64_t range = int64_t(1) << 8 * view.channelBytes, low = bits % range;
        return isSigned() && low >= range / 2 ? low - range : low;
    }

    int64_t border(int channel) const {
        const float colour = view.border[channel];
        if (view.readsNormalized) {
            const float within = std::fmin(std::fmax(colour, -isSigned()), 1);
            return std::isnan(colour) ? 0 : std::nearbyint(within * float(most(view.channelBytes)));
        }
        if (!isHalf()) return widened(bitsAs<uint32_t>(colour));
        const int sign = std::signbit(colour) << 15;
        if (!std::isfinite(colour)) return sign | (std::isnan(colour) ? 0x7fff : 0x7c00);
        const double size = std::fmin(std::fabs(colour), 65504);
        const int exponent = std::max(exponentOf(size), -14);
        return sign | (((exponent + 14) << 10) + int(std::ldexp(size, 10 - exponent)));
    }

    // The GPU's table has 8 significant bits, and a few of its entries are one step off.
    static float srgb(int stored) {
        const double c = stored / 255.0;
        const double value = c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4);
        const int unit = std::max(exponentOf(value) - 7, -14);
        int step = 0;
        for (int higher : {33, 66, 184, 186, 252, 253}) step += stored == higher;
        for (int lower : {32, 65, 68, 70, 97, 249, 250, 251}) step -= stored == lower;
        return roundedTo(value, unit) + std::ldexp(step, unit);
    }

    uint32_t read(int64_t stored, int channel) const {
        if (isSrgb(channel)) return bitsAs<uint32_t>(srgb(stored));
        if (view.readsNormalized) return normalized(stored, view.channelBytes);
        if (!isHalf()) return stored;
        const uint32_t sign = (stored & 0x8000) << 16, exponent = stored >> 10 & 31;
        if (exponent == 0) return sign | bitsAs<uint32_t>(std::ldexp(float(stored & 1023), -24));
        return sign | (exponent == 31 ? 255 : exponent + 112) << 23 | (stored & 1023) << 13;
    }

    uint32_t normalized(int64_t value, int bytes) const {
        return bitsAs<uint32_t>(std::fmax(float(value) / float(most(bytes)), -1.0f));
    }
};

struct Tap {
    const char *texel;  // null for the border
    int weight;         // in 256ths
};
using Quad = std::array<Tap, 4>;

struct Quads {
    Quad list[4];
    int count = 0;
    const Quad *begin() const { return list; }
    const Quad *end() const { return list + count; }
};

int64_t storedAt(const View &view, const char *texel, int channel) {
    if (!texel) return Format{view}.border(channel);
    uint32_t bits = 0;
    memcpy(&bits, texel + channel * view.channelBytes, view.channelBytes);
    return Format{view}.widened(bits);
}

// `sum` is in 256ths of a stored value.
uint32_t inSixteenBits(const View &view, int64_t sum) {
    const Format format = {view};
    if (view.channelBytes == 1 && format.isSigned())
        return format.normalized(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3), 2);
    return format.normalized(std::floor(sum * (view.channelBytes == 1 ? 257 : 1) / 256.0 + 0.5), 2);
}

uint32_t blendedIntegers(const View &view, const Quads &quads, int channel) {
    int64_t sum = 0;
    for (const Quad &quad : quads)
        for (const Tap &tap : quad) sum += tap.weight * storedAt(view, tap.texel, channel);
    return inSixteenBits(view, sum);
}

// Within each quad, values keep only the bits that lie no more than four below the largest's last.
uint32_t blendedFloats(const View &view, const Quads &quads, int channel) {
    const bool isNarrow = view.channelBytes < 4;
    const int digits = isNarrow ? 11 : 24, least = isNarrow ? -14 : -1000;
    long double sum = -0.0;
    for (const Quad &quad : quads) {
        double values[4];
        int top = least;
        for (int i = 0; i < 4; ++i) {
            const int64_t stored = storedAt(view, quad[i].texel, channel);
            values[i] = bitsAs<float>(Format{view}.read(stored, channel));
            if (std::fabs(values[i]) < FLT_MIN) values[i] *= 0;
            if (quad[i].weight && std::isfinite(values[i]))
                top = std::max(top, exponentOf(values[i]));
        }
        const int unit = top - digits - 3;
        for (int i = 0; i < 4; ++i)
            if (quad[i].weight)
                sum += quad[i].weight * ldexpl(truncl(ldexpl(values[i], -unit)), unit - 8);
    }
    if (std::isnan(sum)) return isNarrow ? 0x7fffe000 : 0x7fffffff;
    if (std::isfinite(sum))
        sum = roundedTo(sum, std::max(sum ? ilogbl(sum) : 0, least) - digits + 1);
    return bitsAs<uint32_t>(float(fabsl(sum) < FLT_MIN ? sum * 0 : sum));
}

// Each face's outward direction, and those in which its columns and rows are counted.
constexpr int faces[6][3][3] = {
    {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}}, {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
    {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},   {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
    {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},  {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}}};

struct OnCube {
    explicit OnCube(const float *direction) {
        int axis = 2;
        for (int other : {1, 0})
            if (std::fabs(direction[other]) > std::fabs(direction[axis])) axis = other;
        face = 2 * axis + (direction[axis] < 0);
        for (int i = 0; i < 3; ++i)
            for (int k = 0; k < 3; ++k)
                if (faces[face][i][k]) along[i] = faces[face][i][k] * direction[k];
    }
    int face;
    float along[3];
};

class Level {
public:
    Level(const View &view, int number)
        : view_(view), start_(static_cast<const char *>(view.texels)), pitch_(view.pitch),
          size_{view.width, view.height, view.slices} {
        for (int i = 0; i < number; ++i) {
            start_ += pitch_ * size_[1] * size_[2];
            for (int axis = 0; axis < (view.rank == 3 ? 3 : 2); ++axis)
                size_[axis] = std::max<int64_t>(size_[axis] / 2, 1);
            pitch_ = size_[0] * view.channels * view.channelBytes;
        }
    }

    // Adds the texels around a place, with weights that add up to `whole`.
    void addQuads(Quads &quads, const float *place, int64_t slice, int whole, bool filters) const {
        Index at = {0, 0, slice};
        int weight[3] = {};
        for (int axis = 0; axis < (view_.rank == 3 ? 3 : 2); ++axis) {
            const double texels = inTexels(place[axis], axis);
            const bool isClamped = modeOf(axis) == cudaAddressModeClamp && !view_.isSeamless &&
                                   (texels < 0.5 || texels > size_[axis] - 0.5);
            const int64_t fixed = std::floor(texels * 256 + 0.5) - 128;
            at[axis] = filters ? fixed >> 8 : std::floor(texels);
            weight[axis] = filters && !isClamped ? fixed & 255 : 0;
        }
        auto part = [](int whole, int weight) { return int(whole * weight / 256.0 + 0.5); };
        for (int z = 0; z <= (part(whole, weight[2]) > 0); ++z) {
            const int share = z ? part(whole, weight[2]) : whole - part(whole, weight[2]);
            const int right = part(share, weight[0]), left = share - right;
            const int upperLeft = part(left, 256 - weight[1]), lowerRight = part(right, weight[1]);
            const int weights[] = {upperLeft, right - lowerRight, left - upperLeft, lowerRight};
            Quad &quad = quads.list[quads.count++];
            for (int i = 0; i < 4; ++i)
                quad[i] = {texel({at[0] + i % 2, at[1] + i / 2, at[2] + z}, filters), weights[i]};
            if (view_.isSeamless) shareCorner(quad);
        }
    }

private:
    int modeOf(int axis) const {
        const int mode = view_.addressMode[axis];
        if (view_.isSeamless) return cudaAddressModeClamp;
        return view_.isNormalized || mode == cudaAddressModeBorder ? mode : cudaAddressModeClamp;
    }

    double inTexels(float given, int axis) const {
        double x = std::isnormal(given) || std::isinf(given) ? given : 0;
        x = std::fmin(std::fmax(x, -0x1p26), 0x1p26);
        if (!view_.isNormalized) return x;
        int bits = 21;
        while (size_[axis] > 1 << (bits - 8)) ++bits;
        return std::ldexp(std::floor(std::ldexp(x, bits)), -bits) * size_[axis];
    }

    const char *texel(Index at, bool filters) const {
        if (view_.isSeamless && filters && !crossEdge(at)) return nullptr;
        for (int axis = 0; axis < (view_.rank == 3 ? 3 : 2); ++axis) {
            const int64_t size = size_[axis], mode = modeOf(axis);
            int64_t &i = at[axis];
            if (i >= 0 && i < size) continue;
            if (mode == cudaAddressModeBorder) return nullptr;
            const int64_t period = mode == cudaAddressModeWrap ? size : 2 * size;
            i = mode == cudaAddressModeClamp ? (i < 0 ? 0 : size - 1)
                                             : (i % period + period) % period;
            if (i >= size) i = period - 1 - i;
        }
        return start_ + (at[2] * size_[1] + at[1]) * pitch_ +
               at[0] * view_.channels * view_.channelBytes;
    }

    // Moves a texel that lies just off its face to the next one. False at a corner of the cube.
    bool crossEdge(Index &at) const {
        const int64_t size = size_[0], face = at[2] % 6;
        const int outside = (at[0] < 0 || at[0] >= size) + (at[1] < 0 || at[1] >= size);
        if (outside != 1) return outside == 0;
        float direction[3];
        for (int k = 0; k < 3; ++k)
            direction[k] = size * faces[face][0][k] + (2 * at[0] + 1 - size) * faces[face][1][k] +
                           (2 * at[1] + 1 - size) * faces[face][2][k];
        const OnCube on(direction);
        at = {int64_t(on.along[1] + size) / 2, int64_t(on.along[2] + size) / 2,
              at[2] - face + on.face};
        return true;
    }

    static void shareCorner(Quad &quad) {
        for (int i = 0; i < 4; ++i) {
            if (quad[i].texel) continue;
            const int third = std::lround(quad[i].weight / 3.0);
            quad[i ^ 1].weight += third;
            quad[i ^ 2].weight += third;
            quad[i ^ 3].weight += quad[i].weight - 2 * third;
            quad[i].weight = 0;
        }
    }

    const View &view_;
    const char *start_;
    int64_t pitch_;
    Index size_;
};

float levelFromGradients(const View &view, const Fetch &fetch) {
    float sizes[3] = {float(view.width), float(view.height), float(view.slices)}, longest = 0;
    if (fetch.kind == Fetch::cube)
        std::fill_n(sizes, 3, view.width / 2.0f / OnCube(fetch.at).along[0]);
    for (const float4 &step : fetch.along)
        longest =
            std::fmax(longest, std::hypot(step.x * sizes[0], step.y * sizes[1], step.z * sizes[2]));
    return std::log2(longest);
}

// In 256ths.
int levelOf(const View &view, const Fetch &fetch) {
    if (view.levels == 1) return 0;
    const float asked = fetch.hasGradients ? levelFromGradients(view, fetch) : fetch.level;
    double level = std::floor(asked * 256.0) + std::floor(view.levelBias * 256.0);
    if (!fetch.hasLevel) level = 0;
    level = std::fmin(std::fmax(level, view.minLevel * 256.0), view.maxLevel * 256.0);
    const int fixed = std::fmin(std::fmax(level, 0), 256 * (view.levels - 1));
    return view.filtersLevels ? fixed : std::lround(fixed / 256.0) * 256;
}

Words texelAt(const View &view, const char *texel) {
    Words words = {};
    for (int c = 0; c < view.channels; ++c)
        words[c] = Format{view}.read(storedAt(view, texel, c), c);
    return words;
}

Words sampled(const View &view, const Fetch &fetch) {
    float place[3] = {fetch.at[0], fetch.at[1], fetch.at[2]};
    const uint32_t layers = fetch.kind == Fetch::cube ? view.slices / 6 : view.slices;
    int64_t slice = std::min<uint32_t>(fetch.number, layers - 1);
    if (fetch.kind == Fetch::cube) {
        const OnCube on(fetch.at);
        for (int i : {0, 1})
            place[i] = on.along[0] > 0 ? (on.along[i + 1] / on.along[0] + 1) / 2 : 0.5f;
        slice = std::min<int64_t>(6 * slice + on.face, view.slices - 1);
    }
    const int level = levelOf(view, fetch), beyond = level % 256;
    Quads quads;
    Level(view, level / 256).addQuads(quads, place, slice, 256 - beyond, view.filters);
    if (beyond) Level(view, level / 256 + 1).addQuads(quads, place, slice, beyond, view.filters);
    if (!view.filters && !beyond) return texelAt(view, quads.list[0][0].texel);
    Words words = {};
    for (int c = 0; c < view.channels; ++c) {
        const bool isInteger = view.readsNormalized && !Format{view}.isSrgb(c);
        words[c] = isInteger ? blendedIntegers(view, quads, c) : blendedFloats(view, quads, c);
    }
    return words;
}

Words gathered(const View &view, const Fetch &fetch) {
    if (unsigned(fetch.number) >= view.channels) return {};
    Quads quads;
    Level(view, 0).addQuads(quads, fetch.at, 0, 256, true);
    auto corner = [&](int i) {
        const auto texel = quads.list[0][i].texel;
        if (view.readsNormalized && !Format{view}.isSrgb(fetch.number))
            return inSixteenBits(view, 256 * storedAt(view, texel, fetch.number));
        return texelAt(view, texel)[fetch.number];
    };
    return {corner(2), corner(3), corner(1), corner(0)};
}

Words wordsOf(const View &view, const Fetch &fetch) {
    const bool isIndexed = fetch.kind == Fetch::indexed;
    const bool isVolume = fetch.kind == Fetch::plain && fetch.rank == 3;
    if (!view.width || !view.height || isIndexed != (view.rank == 0) ||
        isVolume != (view.rank == 3))
        return {};
    if (!isIndexed)
        return fetch.kind == Fetch::gathered ? gathered(view, fetch) : sampled(view, fetch);
    if (unsigned(fetch.number) >= view.width) return {};
    const size_t bytes = size_t(fetch.number) * view.channels * view.channelBytes;
    return texelAt(view, static_cast<const char *>(view.texels) + bytes);
}

}  // namespace

uint4 sample(cudaTextureObject_t handle, const Fetch &fetch) {
    return bitsAs<uint4>(wordsOf(*reinterpret_cast<const View *>(handle), fetch));
}

void *surfaceAt(SurfaceHandle handle, size_t bytes, int x, int y, long long z,
                cudaSurfaceBoundaryMode mode) {
    const View &view = *reinterpret_cast<const View *>(handle.value);
    if (x % int(bytes)) failKernel(cudaErrorMisalignedAddress);
    Index at = {x / int(bytes), y, z};
    const Index size = {int64_t(view.pitch / bytes), view.height, view.slices};
    for (int axis = 0; axis < 3; ++axis) {
        if (at[axis] >= 0 && at[axis] < size[axis]) continue;
        if (mode == cudaBoundaryModeTrap) failKernel(cudaErrorIllegalAddress);
        if (mode == cudaBoundaryModeZero || !size[axis]) return nullptr;
        at[axis] = at[axis] < 0 ? 0 : size[axis] - 1;
    }
    return (char *)view.texels + (at[2] * size[1] + at[1]) * view.pitch + at[0] * bytes;
}

}  // namespace cu2cl_ref
