// SPDX-License-Identifier: 0BSD
// What inline PTX on floating-point numbers becomes, where OpenCL has nothing quite the same.
#ifndef CU2CL_PTX_FLOATS_CL
#define CU2CL_PTX_FLOATS_CL

#include "core.cl"

// Unlike fmin and fmax, these hold -0 to be less than +0. cu2cl_sat clamps to [0, 1], NaN to 0.
#define CU2CL_ORDERED(T)                                                                       \
    CU2CL_OVERLOAD T cu2cl_fmin(T x, T y) { return x != y ? fmin(x, y) : signbit(x) ? x : y; } \
    CU2CL_OVERLOAD T cu2cl_fmax(T x, T y) { return -cu2cl_fmin(-x, -y); }                      \
    CU2CL_OVERLOAD T cu2cl_sat(T x) { return x > 1 ? 1 : x > 0 ? x : 0; }

CU2CL_ORDERED(float)
#ifdef cl_khr_fp64
CU2CL_ORDERED(double)
#endif

// A subnormal number becomes a zero of the same sign.
static inline float cu2cl_ftz(float x) { return fabs(x) < FLT_MIN ? copysign(0.0f, x) : x; }

// The bits of a float that is rounded to 10 places, with ties away from zero.
static inline uint cu2cl_tf32(float x) {
    return (as_uint(x) + (isfinite(x) ? 0x1000 : 0)) & 0xffffe000;
}

#endif
