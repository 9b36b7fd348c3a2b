// SPDX-License-Identifier: 0BSD
// A texture unit in software: addressing, conversion and filtering as NVIDIA's hardware does them.
#ifndef CU2CL_SAMPLING_CL
#define CU2CL_SAMPLING_CL

#include "texels.cl"

enum { CU2CL_WRAP, CU2CL_CLAMP, CU2CL_MIRROR, CU2CL_BORDER };

// One level of one layer.
typedef struct {
    __global const cu2cl_view *view;
    __global const uchar *texels;
    int width, height, depth;
    uint pitch;
} cu2cl_image;

static inline cu2cl_image cu2cl_image_of(__global const cu2cl_view *view, uint layer, int level) {
    bool is_volume = view->rank == 3;
    cu2cl_image image = {view, cu2cl_row(view, 0, 0), view->width, view->height, view->slices,
                         view->pitch};
    for (; level > 0; level--) {
        image.texels += (ulong)image.pitch * image.height * image.depth;
        image.width = max(image.width / 2, 1);
        image.height = max(image.height / 2, 1);
        image.depth = is_volume ? max(image.depth / 2, 1) : image.depth;
        image.pitch = image.width * view->format.x * view->format.y;
    }
    if (!is_volume) {
        image.texels += (ulong)image.pitch * image.height * min(layer, view->slices - 1);
        image.depth = 1;
    }
    return image;
}

// The two texels along an axis that a coordinate lies between, with -1 for the border, and the
// second's weight in 256ths.
typedef struct { int first, second, weight; } cu2cl_span;

static inline int cu2cl_addressed(int index, int size, int mode) {
    if (mode == CU2CL_WRAP) return index < 0 ? size - 1 : index >= size ? 0 : index;
    if (mode == CU2CL_BORDER && (uint)index >= size) return -1;
    return clamp(index, 0, size - 1);
}

static inline cu2cl_span cu2cl_span_of(__global const cu2cl_view *view, int axis, float x, int size,
                                       bool filters) {
    if (axis >= view->rank) return (cu2cl_span){0, 0, 0};
    int mode = view->is_cubemap ? CU2CL_CLAMP : view->address_mode[axis];
    x = isnan(x) ? 0.0f : x;
    if (view->is_normalized || view->is_cubemap) {
        if (mode == CU2CL_WRAP) x = x - floor(x);
        if (mode == CU2CL_MIRROR) x = fabs(x - 2.0f * rint(0.5f * x));
        x *= size;
    } else if (mode != CU2CL_BORDER) {
        mode = CU2CL_CLAMP;
    }
    x = clamp(x, -2.0f, size + 2.0f);
    int fixed = filters ? (int)floor(x * 256.0f + 0.5f) - 128 : (int)floor(x) * 256;
    return (cu2cl_span){cu2cl_addressed(fixed >> 8, size, mode),
                        cu2cl_addressed((fixed >> 8) + 1, size, mode), fixed & 255};
}

// What a read gives for a texel's channels.
static inline uint4 cu2cl_converted(__global const cu2cl_view *view, uint4 bits) {
    uchar4 format = view->format;
    if (format.z == CU2CL_FLOAT && format.x == 2) {
        ushort4 halves = convert_ushort4(bits);
        return as_uint4(vload_half4(0, (const half *)&halves));
    }
    if (!format.w) return bits;
    float most = (1 << (8 * format.x - (format.z == CU2CL_SIGNED))) - 1;
    return as_uint4(fmax(convert_float4(as_int4(bits)) / most, -1.0f));
}

static inline uint4 cu2cl_texel_at(cu2cl_image image, int x, int y, int z) {
    if ((x | y | z) < 0) return image.view->border;
    __global const uchar *row = image.texels + ((ulong)z * image.height + y) * image.pitch;
    return cu2cl_converted(image.view, cu2cl_load_texel(row, x, image.view->format));
}

static inline uint4 cu2cl_sample_image(cu2cl_image image, float x, float y, float z) {
    __global const cu2cl_view *view = image.view;
    cu2cl_span u = cu2cl_span_of(view, 0, x, image.width, view->filters);
    cu2cl_span v = cu2cl_span_of(view, 1, y, image.height, view->filters);
    cu2cl_span w = cu2cl_span_of(view, 2, z, image.depth, view->filters);
    if (!view->filters) return cu2cl_texel_at(image, u.first, v.first, w.first);
    float4 sum = 0.0f;
    for (int corner = 0; corner < 1 << view->rank; corner++) {
        float weight = (corner & 1 ? u.weight : 256 - u.weight) *
                       (corner & 2 ? v.weight : 256 - v.weight) *
                       (corner & 4 ? w.weight : 256 - w.weight) * 0x1p-24f;
        uint4 texel = cu2cl_texel_at(image, corner & 1 ? u.second : u.first,
                                     corner & 2 ? v.second : v.first, corner & 4 ? w.second : w.first);
        if (weight) sum += weight * as_float4(texel);
    }
    return as_uint4(sum);
}

static __attribute__((__noinline__)) uint4 cu2cl_sample(cu2cl_texture texture, float x, float y,
                                                        float z, uint layer, float level) {
    __global const cu2cl_view *view = CU2CL_VIEW(texture);
    if (!view->width) return 0u;
    return cu2cl_sample_image(cu2cl_image_of(view, layer & 0xffff, 0), x, y, z);
}

#endif
