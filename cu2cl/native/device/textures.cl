// SPDX-License-Identifier: 0BSD
// CUDA's texture functions. Each takes the type of its result, and then CUDA's own arguments.
//
// A plain read, of a texel that is in range and is stored as the type asked for, is a few
// comparisons and a load. All the rest is in sampling.cl.
#ifndef CU2CL_TEXTURES_CL
#define CU2CL_TEXTURES_CL

#include "sampling.cl"

static __attribute__((__noinline__)) uint4 cu2cl_fetch_converted(cu2cl_texture texture, int x) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    if ((uint)x >= view->width) return 0u;
    return cu2cl_converted(view, cu2cl_load_texel(cu2cl_row(view, 0, 0), x, view->format));
}

static inline uint4 cu2cl_read_1Dfetch(uchar4 format, cu2cl_texture texture, int x) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    if (as_uint(view->format) == as_uint(format) && (uint)x < view->width) {
        return cu2cl_load_texel((__global const uchar *)view->texels, x, format);
    }
    return cu2cl_fetch_converted(texture, x);
}

static inline uint4 cu2cl_read(uchar4 format, cu2cl_texture texture, int rank, float x, float y,
                               float z, int layer) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    bool is_plain = as_uint(view->format) == as_uint(format) && !view->filters &&
                    !view->is_normalized && view->rank == rank && view->levels == 1;
    bool is_inside = x >= 0.0f && x < view->width && (rank < 2 || (y >= 0.0f && y < view->height)) &&
                     (rank < 3 ? !layer || (uint)layer < view->slices : z >= 0.0f && z < view->slices);
    if (is_plain && is_inside) {
        return cu2cl_load_texel(cu2cl_row(view, (int)y, rank < 3 ? layer : (int)z), (int)x, format);
    }
    return cu2cl_sample(texture, x, y, z, layer, 0.0f);
}

static inline uint4 cu2cl_read_1D(uchar4 format, cu2cl_texture texture, float x) {
    return cu2cl_read(format, texture, 1, x, 0.0f, 0.0f, 0);
}
static inline uint4 cu2cl_read_2D(uchar4 format, cu2cl_texture texture, float x, float y) {
    return cu2cl_read(format, texture, 2, x, y, 0.0f, 0);
}
static inline uint4 cu2cl_read_3D(uchar4 format, cu2cl_texture texture, float x, float y, float z) {
    return cu2cl_read(format, texture, 3, x, y, z, 0);
}

#define CU2CL_TEX(how, Type, rest...) \
    cu2cl_texel_as((Type *)0, cu2cl_read_##how(cu2cl_format_of((Type *)0), rest))

#define cu2cl_tex1Dfetch(rest...) CU2CL_TEX(1Dfetch, rest)
#define cu2cl_tex1D(rest...) CU2CL_TEX(1D, rest)
#define cu2cl_tex2D(rest...) CU2CL_TEX(2D, rest)
#define cu2cl_tex3D(rest...) CU2CL_TEX(3D, rest)

#endif
