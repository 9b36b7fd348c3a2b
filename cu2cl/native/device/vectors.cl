// SPDX-License-Identifier: 0BSD
// CUDA's vector types where OpenCL's have another layout, and the make_* constructors.
#ifndef CU2CL_VECTORS_CL
#define CU2CL_VECTORS_CL

#include "core.cl"

#define CU2CL_ODD_VECTORS(T)                           \
    typedef struct cu2cl_##T##1 { T x; } cu2cl_##T##1; \
    typedef struct cu2cl_##T##3 { T x, y, z; } cu2cl_##T##3;

// Four 8-byte elements are aligned to 16 bytes in CUDA and to 32 in OpenCL.
#define CU2CL_WIDE_VECTOR(T) \
    typedef struct CU2CL_ALIGN(16) cu2cl_##T##4 { T x, y, z, w; } cu2cl_##T##4;

#define CU2CL_MAKE4(make, V, T) static inline V make(T x, T y, T z, T w) { return (V){x, y, z, w}; }

#define CU2CL_MAKE(name, T, V1, V2, V3)                       \
    static inline V1 name##1(T x) { return (V1){x}; }         \
    static inline V2 name##2(T x, T y) { return (V2)(x, y); } \
    static inline V3 name##3(T x, T y, T z) { return (V3){x, y, z}; }

#define CU2CL_MAKE_NARROW(T)                                  \
    CU2CL_MAKE(make_##T, T, cu2cl_##T##1, T##2, cu2cl_##T##3) \
    CU2CL_MAKE4(make_##T##4, T##4, T)

#define CU2CL_MAKE_WIDE(name, T)                                 \
    CU2CL_MAKE(make_##name, T, cu2cl_##T##1, T##2, cu2cl_##T##3) \
    CU2CL_MAKE4(make_##name##4, cu2cl_##T##4, T)                 \
    CU2CL_MAKE4(make_##name##4_16a, cu2cl_##T##4, T)             \
    CU2CL_MAKE4(make_##name##4_32a, T##4, T)

CU2CL_ODD_VECTORS(char)
CU2CL_ODD_VECTORS(uchar)
CU2CL_ODD_VECTORS(short)
CU2CL_ODD_VECTORS(ushort)
CU2CL_ODD_VECTORS(int)
CU2CL_ODD_VECTORS(long)
CU2CL_ODD_VECTORS(ulong)
CU2CL_ODD_VECTORS(float)
CU2CL_WIDE_VECTOR(long)
CU2CL_WIDE_VECTOR(ulong)
typedef struct cu2cl_uint1 { uint x; } cu2cl_uint1;  // core.cl has cu2cl_uint3

CU2CL_MAKE_NARROW(char)
CU2CL_MAKE_NARROW(uchar)
CU2CL_MAKE_NARROW(short)
CU2CL_MAKE_NARROW(ushort)
CU2CL_MAKE_NARROW(int)
CU2CL_MAKE_NARROW(uint)
CU2CL_MAKE_NARROW(float)
CU2CL_MAKE_WIDE(long, long)
CU2CL_MAKE_WIDE(ulong, ulong)
CU2CL_MAKE_WIDE(longlong, long)
CU2CL_MAKE_WIDE(ulonglong, ulong)

#ifdef cl_khr_fp64
CU2CL_ODD_VECTORS(double)
CU2CL_WIDE_VECTOR(double)
CU2CL_MAKE_WIDE(double, double)
#endif

// cudaPitchedPtr, cudaExtent and cudaPos.
typedef struct cu2cl_pitched_ptr {
    __global void *ptr;
    ulong pitch, xsize, ysize;
} cu2cl_pitched_ptr;
typedef struct cu2cl_extent { ulong width, height, depth; } cu2cl_extent;
typedef struct cu2cl_pos { ulong x, y, z; } cu2cl_pos;

#endif
