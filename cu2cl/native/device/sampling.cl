// SPDX-License-Identifier: 0BSD
// Which texels a texture unit reads for a place, and with what weights, as NVIDIA's chooses them.
#ifndef CU2CL_SAMPLING_CL
#define CU2CL_SAMPLING_CL

#include "filtering.cl"

// A call of one writes nothing, so a loop that holds it need not read the view again.
#define CU2CL_READER CU2CL_OUT_OF_LINE __attribute__((__pure__))

enum { CU2CL_WRAP, CU2CL_CLAMP, CU2CL_MIRROR, CU2CL_BORDER };

// One level of a texture. Its depth counts layers and faces too.
typedef struct {
    ulong start;  // in bytes from the first texel
    int width, height, depth;
    uint pitch;
} cu2cl_level;

static inline cu2cl_level cu2cl_level_of(__global const cu2cl_view *view, int number) {
    cu2cl_level level = {0, view->width, view->height, view->slices, view->pitch};
    for (; number > 0; number--) {
        level.start += (ulong)level.pitch * level.height * level.depth;
        level.width = max(level.width / 2, 1);
        level.height = max(level.height / 2, 1);
        if (view->rank == 3) level.depth = max(level.depth / 2, 1);
        level.pitch = level.width * view->format.x * view->format.y;
    }
    return level;
}

// A level of detail in 256ths, within the texture's limits.
static inline int cu2cl_detail(__global const cu2cl_view *view, float level) {
    if (view->levels == 1) return 0;
    float detail = floor(level * 256.0f) + floor(view->level_bias * 256.0f);
    detail = fmin(fmax(detail, view->min_level * 256.0f), view->max_level * 256.0f);
    int fixed = clamp(detail, 0.0f, (view->levels - 1) * 256.0f);
    return view->filters_levels ? fixed : (fixed + 128) & -256;
}

// A coordinate in 512ths of a texel, rounded down. A normalised one is first cut to 21 bits after
// the point, or to more if the texture is large, and brought within one period.
static inline int cu2cl_fixed(float x, int size, int mode, bool is_normalized) {
    if (!(fabs(x) >= FLT_MIN)) x = 0.0f;
    if (!is_normalized) return (int)floor(clamp(x, -2.0f, size + 2.0f) * 512.0f);
    int bits = max(21, 40 - (int)clz(size - 1));
    float limit = mode == CU2CL_WRAP || mode == CU2CL_MIRROR ? 0x1p25f : 3.0f;
    long cut = (long)floor(clamp(x, -limit, limit) * (1 << bits));
    if (mode == CU2CL_WRAP) cut &= (1 << bits) - 1;
    if (mode == CU2CL_MIRROR) cut &= (2 << bits) - 1;
    return (int)(cut * size >> (bits - 9));
}

// The two texels along an axis that a coordinate lies between, and the second's weight in 256ths.
// Where they are out of range, the mode is CU2CL_BORDER.
typedef struct { int first, second, weight; } cu2cl_span;

static inline int cu2cl_addressed(int index, int size, int mode) {
    if (mode == CU2CL_WRAP) return index < 0 ? size - 1 : index < size ? index : 0;
    if (mode == CU2CL_MIRROR && index >= size) index = 2 * size - 1 - index;
    return mode == CU2CL_BORDER ? index : clamp(index, 0, size - 1);
}

static inline cu2cl_span cu2cl_span_of(__global const cu2cl_view *view, int axis, float x, int size,
                                       bool filters) {
    int mode = view->address_mode[axis];
    if (!view->is_normalized && mode != CU2CL_BORDER) mode = CU2CL_CLAMP;
    if (view->is_seamless) mode = filters ? CU2CL_BORDER : CU2CL_CLAMP;
    int fixed = cu2cl_fixed(x, size, mode, view->is_normalized);
    int first = filters ? (fixed - 255) >> 9 : fixed >> 9;
    bool blends = filters && (mode != CU2CL_CLAMP || (uint)first < size - 1);
    return (cu2cl_span){cu2cl_addressed(first, size, mode), cu2cl_addressed(first + 1, size, mode),
                        blends ? (fixed - 255) >> 1 & 255 : 0};
}

// A direction as a place on a face of the cube: both coordinates, then the distance to the face,
// which they share, and its number.
static inline float4 cu2cl_on_cube(float x, float y, float z) {
    float4 on = fabs(z) >= fmax(fabs(x), fabs(y)) ? (float4)(z < 0 ? -x : x, -y, z, 4.0f)
                : fabs(y) >= fabs(x)              ? (float4)(x, y < 0 ? -z : z, y, 2.0f)
                                                  : (float4)(x < 0 ? z : -z, -y, x, 0.0f);
    return (float4)(on.x, on.y, fabs(on.z), on.w + (on.z < 0));
}

// The texel of another face that lies just over this one's edge, as x, y and slice.
static inline int4 cu2cl_over_edge(int x, int y, int slice, int size) {
    int face = slice % 6;
    float s = 2 * x + 1 - size, t = 2 * y + 1 - size, side = face & 1 ? -1.0f : 1.0f;
    float4 on = face < 2   ? cu2cl_on_cube(side * size, -t, -side * s)
                : face < 4 ? cu2cl_on_cube(s, side * size, side * t)
                           : cu2cl_on_cube(side * s, -t, side * size);
    int2 texel = min((convert_int2(on.xy) + size) / 2, (int2)(size - 1));
    return (int4)(texel, slice - face + (int)on.w, 0);
}

// Where a texel is, in bytes from the first; -1 for the border.
static inline long cu2cl_offset(__global const cu2cl_view *view, cu2cl_level level, int x, int y,
                                int z) {
    bool is_beside = (uint)x >= level.width, is_above = (uint)y >= level.height;
    if (view->is_seamless && is_beside != is_above) {
        int4 over = cu2cl_over_edge(x, y, z, level.width);
        x = over.x, y = over.y, z = over.z;
    } else if (is_beside || is_above || (uint)z >= level.depth) {
        return -1;
    }
    return level.start + ((ulong)z * level.height + y) * level.pitch +
           x * view->format.x * view->format.y;
}

// The four texels around a place in a slice, row by row.
static inline long4 cu2cl_offsets(__global const cu2cl_view *view, cu2cl_level level, cu2cl_span u,
                                  cu2cl_span v, int z) {
    return (long4)(cu2cl_offset(view, level, u.first, v.first, z),
                   cu2cl_offset(view, level, u.second, v.first, z),
                   cu2cl_offset(view, level, u.first, v.second, z),
                   cu2cl_offset(view, level, u.second, v.second, z));
}

static inline int cu2cl_share(int whole, int weight) { return (whole * weight + 128) >> 8; }

// Their weights, which are whole numbers too, and add up to `whole`.
static inline int4 cu2cl_weights(int whole, cu2cl_span u, cu2cl_span v) {
    int right = cu2cl_share(whole, u.weight), left = whole - right;
    int first = cu2cl_share(left, 256 - v.weight), last = cu2cl_share(right, v.weight);
    return (int4)(first, right - last, left - first, last);
}

// Only three texels meet at a cube's corner, and they share the weight of the fourth.
static inline int4 cu2cl_around_corner(int4 weights, long4 offsets) {
    int4 is_missing = convert_int4(offsets < 0);
    int4 lost = weights & is_missing;
    int spare = lost.x + lost.y + lost.z + lost.w, third = (spare + 1) / 3;
    return (weights + third + (is_missing.wzyx & (spare - 3 * third))) & ~is_missing;
}

static inline uint cu2cl_stored(__global const cu2cl_view *view, long offset, int channel) {
    if (offset < 0) return cu2cl_border(view, channel);
    uchar4 format = view->format;
    format.y = 1;
    return cu2cl_load_texel((__global const uchar *)view->texels + offset, channel, format).x;
}

static inline uint4 cu2cl_stored4(__global const cu2cl_view *view, long4 offsets, int channel) {
    return (uint4)(cu2cl_stored(view, offsets.x, channel), cu2cl_stored(view, offsets.y, channel),
                   cu2cl_stored(view, offsets.z, channel), cu2cl_stored(view, offsets.w, channel));
}

static inline uint4 cu2cl_with_channel(uint4 texel, int channel, uint value) {
    return select(texel, (uint4)(value), (int4)(0, 1, 2, 3) == channel);
}

static inline uint4 cu2cl_texel_at(__global const cu2cl_view *view, long offset) {
    uint4 texel = 0u;
    for (int channel = 0; channel < view->format.y; channel++) {
        uint value = cu2cl_converted(view, channel, cu2cl_stored(view, offset, channel));
        texel = cu2cl_with_channel(texel, channel, value);
    }
    return texel;
}

// Blends up to two slices of up to two levels. A texture that is no volume is read at `slice`.
static inline uint4 cu2cl_filtered(__global const cu2cl_view *view, float x, float y, float z,
                                   int slice, int detail) {
    cu2cl_blend blends[4] = {CU2CL_NO_BLEND, CU2CL_NO_BLEND, CU2CL_NO_BLEND, CU2CL_NO_BLEND};
    for (int coarser = 0; coarser <= ((detail & 255) != 0); coarser++) {
        cu2cl_level level = cu2cl_level_of(view, (detail >> 8) + coarser);
        cu2cl_span u = cu2cl_span_of(view, 0, x, level.width, view->filters);
        cu2cl_span v = cu2cl_span_of(view, 1, y, level.height, view->filters);
        cu2cl_span w = {slice, slice, 0};
        if (view->rank == 3) w = cu2cl_span_of(view, 2, z, level.depth, view->filters);
        int whole = coarser ? detail & 255 : 256 - (detail & 255);
        int far = cu2cl_share(whole, w.weight);
        for (int is_far = 0; is_far <= (far != 0); is_far++) {
            long4 offsets = cu2cl_offsets(view, level, u, v, is_far ? w.second : w.first);
            int4 weights = cu2cl_weights(is_far ? far : whole - far, u, v);
            if (view->is_seamless) weights = cu2cl_around_corner(weights, offsets);
            for (int channel = 0; channel < view->format.y; channel++) {
                uint4 stored = cu2cl_stored4(view, offsets, channel);
                blends[channel] = cu2cl_add(blends[channel], view, channel, stored, weights);
            }
        }
    }
    uint4 texel = 0u;
    for (int channel = 0; channel < view->format.y; channel++) {
        texel = cu2cl_with_channel(texel, channel, cu2cl_blended(blends[channel], view, channel));
    }
    return texel;
}

// Whether a function of this rank reads the texture at all. One that does not gives zeros.
static inline bool cu2cl_suits(__global const cu2cl_view *view, int rank) {
    return rank == 3 ? view->rank == 3 : view->rank == 1 || view->rank == 2;
}

CU2CL_READER uint4 cu2cl_sample(cu2cl_texture_t texture, int rank, float x, float y, float z,
                                uint layer, float lod) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    if (!cu2cl_suits(view, rank) || !view->width || !view->height) return 0u;
    int slice = min(layer, view->slices - 1), detail = cu2cl_detail(view, lod);
    if (view->filters || detail & 255) return cu2cl_filtered(view, x, y, z, slice, detail);
    cu2cl_level level = cu2cl_level_of(view, detail >> 8);
    int column = cu2cl_span_of(view, 0, x, level.width, false).first;
    int row = cu2cl_span_of(view, 1, y, level.height, false).first;
    if (rank == 3) slice = cu2cl_span_of(view, 2, z, level.depth, false).first;
    return cu2cl_texel_at(view, cu2cl_offset(view, level, column, row, slice));
}

// A normalised integer comes out as a blend in which it has all the weight.
static inline uint cu2cl_gathered(__global const cu2cl_view *view, int channel, uint stored) {
    bool is_blended = view->format.w && !cu2cl_is_srgb(view, channel);
    return is_blended ? cu2cl_blended((cu2cl_blend){.total = 256 * (int)stored}, view, channel)
                      : cu2cl_converted(view, channel, stored);
}

CU2CL_READER uint4 cu2cl_gather(cu2cl_texture_t texture, float x, float y, int channel) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    if (!cu2cl_suits(view, 2) || (uint)channel >= view->format.y) return 0u;
    cu2cl_level level = cu2cl_level_of(view, 0);
    cu2cl_span u = cu2cl_span_of(view, 0, x, level.width, true);
    cu2cl_span v = cu2cl_span_of(view, 1, y, level.height, true);
    uint4 four = cu2cl_stored4(view, cu2cl_offsets(view, level, u, v, 0), channel);
    return (uint4)(cu2cl_gathered(view, channel, four.z), cu2cl_gathered(view, channel, four.w),
                   cu2cl_gathered(view, channel, four.y), cu2cl_gathered(view, channel, four.x));
}

CU2CL_READER uint4 cu2cl_fetch(cu2cl_texture_t texture, int x) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    if (view->rank || (uint)x >= view->width) return 0u;
    return cu2cl_texel_at(view, (long)x * view->format.x * view->format.y);
}

#endif
