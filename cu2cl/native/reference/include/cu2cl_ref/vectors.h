// SPDX-License-Identifier: 0BSD
// The vector types, with CUDA's sizes and alignments, and dim3.
#pragma once

#define CU2CL_REF_VECTORS(name, Part)                                                      \
    typedef struct name##1 { Part x; } name##1;                                            \
    typedef struct __align__(2 * sizeof(Part)) name##2 { Part x, y; } name##2;             \
    typedef struct name##3 { Part x, y, z; } name##3;                                      \
    typedef struct __align__(sizeof(Part) < 4 ? 4 * sizeof(Part) : 16) name##4 {           \
        Part x, y, z, w;                                                                   \
    } name##4;                                                                             \
    static inline name##1 make_##name##1(Part x) { name##1 v = {x}; return v; }            \
    static inline name##2 make_##name##2(Part x, Part y) { name##2 v = {x, y}; return v; } \
    static inline name##3 make_##name##3(Part x, Part y, Part z) {                         \
        name##3 v = {x, y, z};                                                             \
        return v;                                                                          \
    }                                                                                      \
    static inline name##4 make_##name##4(Part x, Part y, Part z, Part w) {                 \
        name##4 v = {x, y, z, w};                                                          \
        return v;                                                                          \
    }

CU2CL_REF_VECTORS(char, signed char)
CU2CL_REF_VECTORS(uchar, unsigned char)
CU2CL_REF_VECTORS(short, short)
CU2CL_REF_VECTORS(ushort, unsigned short)
CU2CL_REF_VECTORS(int, int)
CU2CL_REF_VECTORS(uint, unsigned)
CU2CL_REF_VECTORS(long, long)
CU2CL_REF_VECTORS(ulong, unsigned long)
CU2CL_REF_VECTORS(longlong, long long)
CU2CL_REF_VECTORS(ulonglong, unsigned long long)
CU2CL_REF_VECTORS(float, float)
CU2CL_REF_VECTORS(double, double)

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
