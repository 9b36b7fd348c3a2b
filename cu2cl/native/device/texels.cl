// SPDX-License-Identifier: 0BSD
// What textures and surfaces share: what a handle leads to, and the types of texels.
#ifndef CU2CL_TEXELS_CL
#define CU2CL_TEXELS_CL

#include "vectors.cl"

// The host writes one of these, as a cu2cl_probe_view, and the handle is its address.
typedef struct CU2CL_ALIGN(16) {
    ulong texels;
    uchar4 format;  // bytes in a channel, channels, their kind, and whether reads are normalised
    uint width, height, pitch;
    uchar filters, is_normalized, rank, is_srgb;
    uint slices;
    uint border[4];
    uchar address_mode[3], levels;
    uchar is_cubemap, is_seamless, filters_levels;
    float level_bias, min_level, max_level;
} cu2cl_view;

#define CU2CL_VIEW(handle) ((__global const cu2cl_view *)(handle))
#define CU2CL_LISTED(rest...) rest

// One copy of such a function serves all calls, which keeps kernels small and quick to build.
#define CU2CL_OUT_OF_LINE static __attribute__((__noinline__))

enum { CU2CL_SIGNED, CU2CL_UNSIGNED, CU2CL_FLOAT };

static inline __global uchar *cu2cl_row(__global const cu2cl_view *view, uint y, uint slice) {
    return (__global uchar *)view->texels + ((ulong)slice * view->height + y) * view->pitch;
}

// A texel's channels, each widened to 32 bits. Those that the format lacks are zero.
#define CU2CL_LOAD_CHANNELS(Channel, at, count)                                            \
    ((count) == 1   ? (uint4)((uint)*(__global const Channel *)(at), 0u, 0u, 0u)           \
     : (count) == 2 ? (uint4)(convert_uint2(*(__global const Channel##2 *)(at)), 0u, 0u)   \
                    : convert_uint4(*(__global const Channel##4 *)(at)))

typedef uint __attribute__((__may_alias__)) cu2cl_word;
typedef uint2 __attribute__((__may_alias__)) cu2cl_word2;
typedef uint4 __attribute__((__may_alias__)) cu2cl_word4;

static inline uint4 cu2cl_load_texel(__global const uchar *row, uint x, uchar4 format) {
    __global const uchar *at = row + (ulong)x * (format.x * format.y);
    if (format.x == 4) return CU2CL_LOAD_CHANNELS(cu2cl_word, at, format.y);
    if (format.z == CU2CL_SIGNED) {
        return format.x == 2 ? CU2CL_LOAD_CHANNELS(short, at, format.y)
                             : CU2CL_LOAD_CHANNELS(char, at, format.y);
    }
    return format.x == 2 ? CU2CL_LOAD_CHANNELS(ushort, at, format.y)
                         : CU2CL_LOAD_CHANNELS(uchar, at, format.y);
}

// For each type: the format that holds just that, and its value from 32 bits a channel. The null
// pointer only chooses the overload.
#define CU2CL_TEXEL_TYPE(Type, Channel, count, kind, value...)                 \
    CU2CL_OVERLOAD uchar4 cu2cl_format_of(Type *type) {                        \
        return (uchar4)((uchar)sizeof(Channel), (uchar)count, (uchar)kind, (uchar)0); \
    }                                                                          \
    CU2CL_OVERLOAD Type cu2cl_texel_as(Type *type, uint4 bits) { return value; }

#define CU2CL_TEXEL_TYPES(Channel, kind, from)                                            \
    CU2CL_TEXEL_TYPE(Channel, Channel, 1, kind, from(bits.x))                             \
    CU2CL_TEXEL_TYPE(cu2cl_##Channel##1, Channel, 1, kind, (cu2cl_##Channel##1){from(bits.x)}) \
    CU2CL_TEXEL_TYPE(Channel##2, Channel, 2, kind, (Channel##2)(from(bits.x), from(bits.y))) \
    CU2CL_TEXEL_TYPE(Channel##4, Channel, 4, kind,                                        \
                     (Channel##4)(from(bits.x), from(bits.y), from(bits.z), from(bits.w)))

CU2CL_TEXEL_TYPES(char, CU2CL_SIGNED, (char))
CU2CL_TEXEL_TYPES(uchar, CU2CL_UNSIGNED, (uchar))
CU2CL_TEXEL_TYPES(short, CU2CL_SIGNED, (short))
CU2CL_TEXEL_TYPES(ushort, CU2CL_UNSIGNED, (ushort))
CU2CL_TEXEL_TYPES(int, CU2CL_SIGNED, (int))
CU2CL_TEXEL_TYPES(uint, CU2CL_UNSIGNED, (uint))
CU2CL_TEXEL_TYPES(float, CU2CL_FLOAT, as_float)

#endif
