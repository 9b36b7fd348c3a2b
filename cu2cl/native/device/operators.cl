// SPDX-License-Identifier: 0BSD
// Shifts and casts as NVIDIA's GPUs do them, also for the operands that C leaves undefined.
#ifndef CU2CL_OPERATORS_CL
#define CU2CL_OPERATORS_CL

#include "convert.cl"

// A count of the width or more leaves none of the bits, where OpenCL's own shifts wrap round.
#define CU2CL_SHIFTS(S, U, bits)                                                          \
    CU2CL_OVERLOAD U cu2cl_shl(U x, uint count) { return count < bits ? x << count : 0; } \
    CU2CL_OVERLOAD S cu2cl_shl(S x, uint count) { return cu2cl_shl((U)x, count); }        \
    CU2CL_OVERLOAD U cu2cl_shr(U x, uint count) { return count < bits ? x >> count : 0; } \
    CU2CL_OVERLOAD S cu2cl_shr(S x, uint count) { return x >> min(count, bits - 1); }

CU2CL_SHIFTS(short, ushort, 16u)
CU2CL_SHIFTS(int, uint, 32u)
CU2CL_SHIFTS(long, ulong, 64u)

// The same as constant expressions.
#define CU2CL_WIDTH(x) (8 * sizeof((x) + 0))
#define CU2CL_SHL(x, count) ((uint)(count) < CU2CL_WIDTH(x) ? (x) << (count) : 0)
#define CU2CL_SHR(x, count) \
    ((uint)(count) < CU2CL_WIDTH(x) ? (x) >> (count) : (x) >> (CU2CL_WIDTH(x) - 1) >> 1)

#define CU2CL_PLAIN_CAST(T, I) CU2CL_OVERLOAD I cu2cl_##I(T x) { return (I)x; }

// A value beyond the integer type's range gives the nearer end of it.
#ifdef CU2CL_NVIDIA
#define CU2CL_CAST(T, I) CU2CL_PLAIN_CAST(T, I)
#else
#define CU2CL_CAST(T, I) CU2CL_OVERLOAD I cu2cl_##I(T x) { return cu2cl_to_##I##_rz(x); }
#endif
#define CU2CL_CASTS(CAST, T) CAST(T, int) CAST(T, uint) CAST(T, long) CAST(T, ulong)

CU2CL_CASTS(CU2CL_CAST, float)
#ifdef cl_khr_fp64
CU2CL_CASTS(CU2CL_CAST, double)
#endif

// A -D can make an integer of what was translated as floating point.
CU2CL_CASTS(CU2CL_PLAIN_CAST, int)
CU2CL_CASTS(CU2CL_PLAIN_CAST, uint)
CU2CL_CASTS(CU2CL_PLAIN_CAST, long)
CU2CL_CASTS(CU2CL_PLAIN_CAST, ulong)

#endif
