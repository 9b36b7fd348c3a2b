// SPDX-License-Identifier: 0BSD
// CUDA's surface functions. Each takes the texel's type, and then CUDA's own arguments.
#ifndef CU2CL_SURFACES_CL
#define CU2CL_SURFACES_CL

#include "log.cl"
#include "texels.cl"

enum { CU2CL_BOUNDARY_ZERO, CU2CL_BOUNDARY_CLAMP, CU2CL_BOUNDARY_TRAP };
enum { CU2CL_LOG_BAD_ADDRESS = 4, CU2CL_LOG_MISALIGNED = 5 };  // records that fail the launch

CU2CL_OUT_OF_LINE void cu2cl_surface_fault(__global cu2cl_log_t *cu2cl_log, bool is_misaligned) {
    if (atomic_or(&cu2cl_log->failed, 1)) return;
    if (is_misaligned) {
        CU2CL_LOG_CALL(CU2CL_LOG_MISALIGNED, 1, "a surface's x, which counts bytes, is misaligned");
    } else {
        CU2CL_LOG_CALL(CU2CL_LOG_BAD_ADDRESS, 1, "a surface is accessed out of range");
    }
}

// Where `bytes` bytes lie, or null if there is nothing to read or write.
CU2CL_OVERLOAD __global void *cu2cl_surface_3D(__global cu2cl_log_t *log, int bytes,
                                               cu2cl_surface_t surface, int x, int y, int z,
                                               int mode) {
    __global const cu2cl_view *view = CU2CL_VIEW(surface);
    int last_x = (int)(view->pitch & -bytes) - bytes;
    int last_y = (int)view->height - 1, last_z = (int)view->slices - 1;
    bool is_misaligned = x & (bytes - 1);
    if (mode == CU2CL_BOUNDARY_CLAMP) {
        x = min(max(x, 0), last_x), y = clamp(y, 0, last_y), z = clamp(z, 0, last_z);
    }
    bool is_inside = x >= 0 && x <= last_x && (uint)y <= last_y && (uint)z <= last_z;
    if (is_inside && !is_misaligned) return cu2cl_row(view, y, z) + x;
    if (is_misaligned || mode == CU2CL_BOUNDARY_TRAP) cu2cl_surface_fault(log, is_misaligned);
    return 0;
}

#define CU2CL_SURFACE_SHAPE(shape, place, coordinates...)                                    \
    CU2CL_OVERLOAD __global void *cu2cl_surface_##shape(__global cu2cl_log_t *log, int bytes, \
                                                        cu2cl_surface_t surface, coordinates) { \
        return cu2cl_surface_3D(log, bytes, surface, CU2CL_LISTED place);                    \
    }

// A layer or a face has no sign.
static inline int cu2cl_layer(int layer) { return layer < 0 ? INT_MAX : layer; }

CU2CL_SURFACE_SHAPE(1D, (x, 0, 0, mode), int x, int mode)
CU2CL_SURFACE_SHAPE(1D, (x, 0, 0, CU2CL_BOUNDARY_TRAP), int x)
CU2CL_SURFACE_SHAPE(2D, (x, y, 0, mode), int x, int y, int mode)
CU2CL_SURFACE_SHAPE(2D, (x, y, 0, CU2CL_BOUNDARY_TRAP), int x, int y)
CU2CL_SURFACE_SHAPE(3D, (x, y, z, CU2CL_BOUNDARY_TRAP), int x, int y, int z)
CU2CL_SURFACE_SHAPE(1DLayered, (x, 0, cu2cl_layer(layer), mode), int x, int layer, int mode)
CU2CL_SURFACE_SHAPE(1DLayered, (x, 0, cu2cl_layer(layer), CU2CL_BOUNDARY_TRAP), int x, int layer)
CU2CL_SURFACE_SHAPE(Layered, (x, y, cu2cl_layer(z), mode), int x, int y, int z, int mode)
CU2CL_SURFACE_SHAPE(Layered, (x, y, cu2cl_layer(z), CU2CL_BOUNDARY_TRAP), int x, int y, int z)

// Rows have no padding, so a type that is wider than the texels need not be aligned in them.
#define CU2CL_SURFACE_ACCESS(shape, Type, rest...) \
    typedef struct __attribute__((__packed__)) { Type cu2cl_value; } cu2cl_odd; \
    __global void *cu2cl_at = cu2cl_surface_##shape(cu2cl_log, sizeof(Type), rest); \
    bool cu2cl_is_odd = (size_t)cu2cl_at % sizeof(Type)

#define CU2CL_SURFACE_READ(shape, Type, rest...) ({ \
        CU2CL_SURFACE_ACCESS(shape, Type, rest); \
        union { uint4 cu2cl_zeros; Type cu2cl_value; } cu2cl_got = {(uint4)(0u)}; \
        if (cu2cl_is_odd) cu2cl_got.cu2cl_value = ((__global cu2cl_odd *)cu2cl_at)->cu2cl_value; \
        else if (cu2cl_at) cu2cl_got.cu2cl_value = *(__global Type *)cu2cl_at; \
        cu2cl_got.cu2cl_value; \
    })

#define CU2CL_SURFACE_WRITE(shape, Type, texel, rest...) ({ \
        Type cu2cl_given = texel; \
        CU2CL_SURFACE_ACCESS(shape, Type, rest); \
        if (cu2cl_is_odd) ((__global cu2cl_odd *)cu2cl_at)->cu2cl_value = cu2cl_given; \
        else if (cu2cl_at) *(__global Type *)cu2cl_at = cu2cl_given; \
    })

#define cu2cl_surf1Dread(rest...) CU2CL_SURFACE_READ(1D, rest)
#define cu2cl_surf2Dread(rest...) CU2CL_SURFACE_READ(2D, rest)
#define cu2cl_surf3Dread(rest...) CU2CL_SURFACE_READ(3D, rest)
#define cu2cl_surf1DLayeredread(rest...) CU2CL_SURFACE_READ(1DLayered, rest)
#define cu2cl_surf2DLayeredread(rest...) CU2CL_SURFACE_READ(Layered, rest)
#define cu2cl_surfCubemapread(rest...) CU2CL_SURFACE_READ(Layered, rest)
#define cu2cl_surfCubemapLayeredread(rest...) CU2CL_SURFACE_READ(Layered, rest)

#define cu2cl_surf1Dwrite(rest...) CU2CL_SURFACE_WRITE(1D, rest)
#define cu2cl_surf2Dwrite(rest...) CU2CL_SURFACE_WRITE(2D, rest)
#define cu2cl_surf3Dwrite(rest...) CU2CL_SURFACE_WRITE(3D, rest)
#define cu2cl_surf1DLayeredwrite(rest...) CU2CL_SURFACE_WRITE(1DLayered, rest)
#define cu2cl_surf2DLayeredwrite(rest...) CU2CL_SURFACE_WRITE(Layered, rest)
#define cu2cl_surfCubemapwrite(rest...) CU2CL_SURFACE_WRITE(Layered, rest)
#define cu2cl_surfCubemapLayeredwrite(rest...) CU2CL_SURFACE_WRITE(Layered, rest)

#endif
