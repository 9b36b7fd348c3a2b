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

// A value beyond the integer type's range gives the nearer end of it.
#ifdef CU2CL_NVIDIA
#define CU2CL_CAST(T, I) CU2CL_OVERLOAD I cu2cl_##I(T x) { return (I)x; }
#else
#define CU2CL_CAST(T, I) CU2CL_OVERLOAD I cu2cl_##I(T x) { return cu2cl_to_##I##_rz(x); }
#endif
#define CU2CL_CASTS(T) \
    CU2CL_CAST(T, int) CU2CL_CAST(T, uint) CU2CL_CAST(T, long) CU2CL_CAST(T, ulong)

CU2CL_CASTS(float)
#ifdef cl_khr_fp64
CU2CL_CASTS(double)
#endif

#endif
