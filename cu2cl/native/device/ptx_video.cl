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

// The products of four bytes and four bytes, or their distances, added to z.
#if CU2CL_NVIDIA_SM >= 61
#define CU2CL_SUM_OF_FOUR(name, X, Y, terms, instruction)                   \
    CU2CL_OVERLOAD uint name(X x, Y y, uint z) {                            \
        __asm__(instruction " %0, %1, %2, %0;" : "+r"(z) : "r"(x), "r"(y)); \
        return z;                                                           \
    }
#else
#define CU2CL_SUM_OF_FOUR(name, X, Y, terms, instruction) \
    CU2CL_OVERLOAD uint name(X x, Y y, uint z) {          \
        int4 a = cu2cl_lanes4(x), b = cu2cl_lanes4(y);    \
        return cu2cl_total(terms) + z;                    \
    }
#endif

#define CU2CL_SUMS_OF_FOUR(X, Y, types)                       \
    CU2CL_SUM_OF_FOUR(cu2cl_dot4, X, Y, a * b, "dp4a." types) \
    CU2CL_SUM_OF_FOUR(cu2cl_sad4, X, Y, max(a - b, b - a), "vabsdiff4.u32." types ".add")

CU2CL_SUMS_OF_FOUR(uint, uint, "u32.u32")
CU2CL_SUMS_OF_FOUR(uint, int, "u32.s32")
CU2CL_SUMS_OF_FOUR(int, uint, "s32.u32")
CU2CL_SUMS_OF_FOUR(int, int, "s32.s32")

#endif
