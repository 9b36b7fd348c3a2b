// SPDX-License-Identifier: 0BSD
// CUDA's texture functions. Each takes the type of its result, and then CUDA's own arguments.
//
// A plain read, of a texel that is in range and is stored as the type asked for, is a few
// comparisons and a load. All the rest is in sampling.cl.
#ifndef CU2CL_TEXTURES_CL
#define CU2CL_TEXTURES_CL

#include "sampling.cl"

#define CU2CL_READ(name, parameters...) \
    CU2CL_OVERLOAD uint4 cu2cl_read_##name(uchar4 format, cu2cl_texture_t texture, parameters)

// The call depends on the texture alone, so a compiler can make a loop without it, and unroll that.
CU2CL_READ(1Dfetch, int x) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    __global const uchar *texels = (__global const uchar *)view->texels;
    uint width = view->width;
    bool is_plain = (as_uint(view->format) == as_uint(format)) & !view->rank;
    if (__builtin_expect(!is_plain, 0)) return cu2cl_fetch(texture, x);
    return (uint)x < width ? cu2cl_load_texel(texels, x, format) : 0u;
}

CU2CL_READ(flat, int rank, float x, float y, float z, uint layer, float lod) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    bool is_plain = (as_uint(view->format) == as_uint(format)) & !view->filters &
                    !view->is_normalized & cu2cl_suits(view, rank);
    bool is_inside = (x >= 0.0f) & (x < view->width) & (y >= 0.0f) & (y < view->height) &
                     (rank == 3 ? (z >= 0.0f) & (z < view->slices) : layer < view->slices);
    if (is_plain & is_inside) {
        return cu2cl_load_texel(cu2cl_row(view, y, rank == 3 ? (uint)z : layer), x, format);
    }
    return cu2cl_sample(texture, rank, x, y, z, layer, lod);
}

CU2CL_READ(cube, float x, float y, float z, uint layer, float lod) {
    float4 on = cu2cl_on_cube(x, y, z);
    uint face = min(layer, CU2CL_VIEW(texture)->slices / 6 - 1) * 6 + (uint)on.w;
    float2 place = on.z > 0.0f ? on.xy / on.z * 0.5f + 0.5f : (float2)(0.5f);
    return cu2cl_sample(texture, 2, place.x, place.y, 0.0f, face, lod);
}

// The level at which the longer of two steps spans one texel.
CU2CL_OVERLOAD float cu2cl_lod(cu2cl_texture_t texture, float4 first, float4 second) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    float4 size = (float4)((float)view->width, (float)view->height, (float)view->slices, 0.0f);
    return log2(fmax(length(first * size), length(second * size)));
}
CU2CL_OVERLOAD float cu2cl_lod(cu2cl_texture_t texture, float2 first, float2 second) {
    return cu2cl_lod(texture, (float4)(first, 0.0f, 0.0f), (float4)(second, 0.0f, 0.0f));
}
CU2CL_OVERLOAD float cu2cl_lod(cu2cl_texture_t texture, float first, float second) {
    return cu2cl_lod(texture, (float2)(first, 0.0f), (float2)(second, 0.0f));
}
static inline float cu2cl_cube_lod(cu2cl_texture_t texture, float x, float y, float z, float4 first,
                                   float4 second) {
    float step = fmax(length(first.xyz), length(second.xyz)) * 0.5f / cu2cl_on_cube(x, y, z).z;
    return cu2cl_lod(texture, step, 0.0f);
}

// A shape's three functions: with no level of detail, with a given one, and with gradients.
#define CU2CL_READS(shape, how, place, Gradient, lod_of_gradients, coordinates...)            \
    CU2CL_READ(shape, coordinates) {                                                          \
        return cu2cl_read_##how(format, texture, CU2CL_LISTED place, -INFINITY);              \
    }                                                                                         \
    CU2CL_READ(shape##Lod, coordinates, float lod) {                                          \
        return cu2cl_read_##how(format, texture, CU2CL_LISTED place, lod);                    \
    }                                                                                         \
    CU2CL_READ(shape##Grad, coordinates, Gradient dx, Gradient dy) {                          \
        return cu2cl_read_##how(format, texture, CU2CL_LISTED place, lod_of_gradients);       \
    }
#define CU2CL_FLAT_READS(shape, place, Gradient, coordinates...) \
    CU2CL_READS(shape, flat, place, Gradient, cu2cl_lod(texture, dx, dy), coordinates)
#define CU2CL_CUBE_READS(shape, place, coordinates...) \
    CU2CL_READS(shape, cube, place, float4, cu2cl_cube_lod(texture, x, y, z, dx, dy), coordinates)

// A line is read as a plane of one row, at its upper edge. So its second address mode counts too.
CU2CL_FLAT_READS(1D, (1, x, 0.0f, 0.0f, 0), float, float x)
CU2CL_FLAT_READS(2D, (2, x, y, 0.0f, 0), float2, float x, float y)
CU2CL_FLAT_READS(3D, (3, x, y, z, 0), float4, float x, float y, float z)
CU2CL_FLAT_READS(1DLayered, (1, x, 0.5f, 0.0f, layer), float, float x, int layer)
CU2CL_FLAT_READS(2DLayered, (2, x, y, 0.0f, layer), float2, float x, float y, int layer)
CU2CL_CUBE_READS(Cubemap, (x, y, z, 0), float x, float y, float z)
CU2CL_CUBE_READS(CubemapLayered, (x, y, z, layer), float x, float y, float z, int layer)

CU2CL_READ(2Dgather, float x, float y, int channel) { return cu2cl_gather(texture, x, y, channel); }
CU2CL_READ(2Dgather, float x, float y) { return cu2cl_gather(texture, x, y, 0); }

#define CU2CL_TEX(name, Type, rest...) \
    cu2cl_texel_as((Type *)0, cu2cl_read_##name(cu2cl_format_of((Type *)0), rest))

#define cu2cl_tex1Dfetch(rest...) CU2CL_TEX(1Dfetch, rest)
#define cu2cl_tex2Dgather(rest...) CU2CL_TEX(2Dgather, rest)
#define cu2cl_tex1D(rest...) CU2CL_TEX(1D, rest)
#define cu2cl_tex1DLod(rest...) CU2CL_TEX(1DLod, rest)
#define cu2cl_tex1DGrad(rest...) CU2CL_TEX(1DGrad, rest)
#define cu2cl_tex2D(rest...) CU2CL_TEX(2D, rest)
#define cu2cl_tex2DLod(rest...) CU2CL_TEX(2DLod, rest)
#define cu2cl_tex2DGrad(rest...) CU2CL_TEX(2DGrad, rest)
#define cu2cl_tex3D(rest...) CU2CL_TEX(3D, rest)
#define cu2cl_tex3DLod(rest...) CU2CL_TEX(3DLod, rest)
#define cu2cl_tex3DGrad(rest...) CU2CL_TEX(3DGrad, rest)
#define cu2cl_tex1DLayered(rest...) CU2CL_TEX(1DLayered, rest)
#define cu2cl_tex1DLayeredLod(rest...) CU2CL_TEX(1DLayeredLod, rest)
#define cu2cl_tex1DLayeredGrad(rest...) CU2CL_TEX(1DLayeredGrad, rest)
#define cu2cl_tex2DLayered(rest...) CU2CL_TEX(2DLayered, rest)
#define cu2cl_tex2DLayeredLod(rest...) CU2CL_TEX(2DLayeredLod, rest)
#define cu2cl_tex2DLayeredGrad(rest...) CU2CL_TEX(2DLayeredGrad, rest)
#define cu2cl_texCubemap(rest...) CU2CL_TEX(Cubemap, rest)
#define cu2cl_texCubemapLod(rest...) CU2CL_TEX(CubemapLod, rest)
#define cu2cl_texCubemapGrad(rest...) CU2CL_TEX(CubemapGrad, rest)
#define cu2cl_texCubemapLayered(rest...) CU2CL_TEX(CubemapLayered, rest)
#define cu2cl_texCubemapLayeredLod(rest...) CU2CL_TEX(CubemapLayeredLod, rest)
#define cu2cl_texCubemapLayeredGrad(rest...) CU2CL_TEX(CubemapLayeredGrad, rest)

#endif
