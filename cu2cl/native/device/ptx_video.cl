// SPDX-License-Identifier: 0BSD
// PTX's instructions on two or four lanes within a word. The lanes are widened to ints, in which
// nothing overflows. An `int` word has signed lanes, and a `uint` unsigned ones.
#ifndef CU2CL_PTX_VIDEO_CL
#define CU2CL_PTX_VIDEO_CL

#include "core.cl"

// The average rounds halves away from zero.
#define CU2CL_WIDE_LANES(n, S, U)                                                               \
    CU2CL_OVERLOAD int##n cu2cl_lanes##n(int word) { return convert_int##n(as_##S(word)); }     \
    CU2CL_OVERLOAD int##n cu2cl_lanes##n(uint word) { return convert_int##n(as_##U(word)); }    \
    CU2CL_OVERLOAD uint cu2cl_pack(int##n x) { return as_uint(convert_##U(x)); }                \
    CU2CL_OVERLOAD uint cu2cl_pack_int_sat(int##n x) { return as_uint(convert_##S##_sat(x)); }  \
    CU2CL_OVERLOAD uint cu2cl_pack_uint_sat(int##n x) { return as_uint(convert_##U##_sat(x)); } \
    CU2CL_OVERLOAD int##n cu2cl_lanes_add(int##n x, int##n y) { return x + y; }                 \
    CU2CL_OVERLOAD int##n cu2cl_lanes_sub(int##n x, int##n y) { return x - y; }                 \
    CU2CL_OVERLOAD int##n cu2cl_lanes_min(int##n x, int##n y) { return min(x, y); }             \
    CU2CL_OVERLOAD int##n cu2cl_lanes_max(int##n x, int##n y) { return max(x, y); }             \
    CU2CL_OVERLOAD int##n cu2cl_lanes_absdiff(int##n x, int##n y) { return max(x - y, y - x); } \
    CU2CL_OVERLOAD int##n cu2cl_lanes_avrg(int##n x, int##n y) {                                \
        return (x + y - (x + y >= 0)) >> 1;                                                     \
    }

CU2CL_WIDE_LANES(2, short2, ushort2)
CU2CL_WIDE_LANES(4, char4, uchar4)

CU2CL_OVERLOAD uint cu2cl_total(int2 x) { return x.x + x.y; }
CU2CL_OVERLOAD uint cu2cl_total(int4 x) { return cu2cl_total(x.lo + x.hi); }

// The dot product of four bytes by four bytes, added to z.
#ifdef CU2CL_NVIDIA
#define CU2CL_DOT4(X, Y, types)                                               \
    CU2CL_OVERLOAD uint cu2cl_dot4(X x, Y y, uint z) {                        \
        __asm__("dp4a." types " %0, %1, %2, %0;" : "+r"(z) : "r"(x), "r"(y)); \
        return z;                                                             \
    }
#else
#define CU2CL_DOT4(X, Y, types)                                    \
    CU2CL_OVERLOAD uint cu2cl_dot4(X x, Y y, uint z) {             \
        return cu2cl_total(cu2cl_lanes4(x) * cu2cl_lanes4(y)) + z; \
    }
#endif

CU2CL_DOT4(uint, uint, "u32.u32")
CU2CL_DOT4(uint, int, "u32.s32")
CU2CL_DOT4(int, uint, "s32.u32")
CU2CL_DOT4(int, int, "s32.s32")

#endif
