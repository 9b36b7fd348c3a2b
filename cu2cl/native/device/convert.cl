// SPDX-License-Identifier: 0BSD
// Conversions to integers, which saturate in CUDA, and access to the halves of a double.
#ifndef CU2CL_CONVERT_CL
#define CU2CL_CONVERT_CL

#include "core.cl"

// The suffix names the rounding: to nearest even, towards zero, up or down.
#ifdef CU2CL_NVIDIA
#define CU2CL_PTX_TYPE_int ".s32"
#define CU2CL_PTX_TYPE_uint ".u32"
#define CU2CL_PTX_TYPE_long ".s64"
#define CU2CL_PTX_TYPE_ulong ".u64"
#define CU2CL_PTX_TYPE_float ".f32"
#define CU2CL_PTX_TYPE_double ".f64"
#define CU2CL_PTX_REGISTER_int "r"
#define CU2CL_PTX_REGISTER_uint "r"
#define CU2CL_PTX_REGISTER_long "l"
#define CU2CL_PTX_REGISTER_ulong "l"
#define CU2CL_PTX_REGISTER_float "f"
#define CU2CL_PTX_REGISTER_double "d"

#define CU2CL_CVT(T, I, mode, rounding)                                            \
    CU2CL_OVERLOAD I cu2cl_to_##I##_##mode(T x) {                                  \
        I result;                                                                  \
        __asm__("cvt." rounding CU2CL_PTX_TYPE_##I CU2CL_PTX_TYPE_##T " %0, %1;"   \
                : "=" CU2CL_PTX_REGISTER_##I(result) : CU2CL_PTX_REGISTER_##T(x)); \
        return result;                                                             \
    }

#define CU2CL_TO_INTEGER(T, I, lowest, highest, from_nan) \
    CU2CL_CVT(T, I, rz, "rzi")                            \
    CU2CL_CVT(T, I, rn, "rni")                            \
    CU2CL_CVT(T, I, ru, "rpi")                            \
    CU2CL_CVT(T, I, rd, "rmi")
#else
#define CU2CL_TO_INTEGER(T, I, lowest, highest, from_nan)                          \
    CU2CL_OVERLOAD I cu2cl_to_##I##_rz(T x) {                                      \
        if (isnan(x)) return from_nan;                                             \
        return x <= (T)(lowest) ? (lowest) : x >= (T)(highest) ? (highest) : (I)x; \
    }                                                                              \
    CU2CL_OVERLOAD I cu2cl_to_##I##_rn(T x) { return cu2cl_to_##I##_rz(rint(x)); } \
    CU2CL_OVERLOAD I cu2cl_to_##I##_ru(T x) { return cu2cl_to_##I##_rz(ceil(x)); } \
    CU2CL_OVERLOAD I cu2cl_to_##I##_rd(T x) { return cu2cl_to_##I##_rz(floor(x)); }
#endif

// NaN becomes 0 if both types have 32 bits, and otherwise a value with only its top bit set.
CU2CL_TO_INTEGER(float, int, INT_MIN, INT_MAX, 0)
CU2CL_TO_INTEGER(float, uint, 0, UINT_MAX, 0)
CU2CL_TO_INTEGER(float, long, LONG_MIN, LONG_MAX, LONG_MIN)
CU2CL_TO_INTEGER(float, ulong, 0, ULONG_MAX, 1UL << 63)

#ifdef cl_khr_fp64
CU2CL_TO_INTEGER(double, int, INT_MIN, INT_MAX, INT_MIN)
CU2CL_TO_INTEGER(double, uint, 0, UINT_MAX, 1U << 31)
CU2CL_TO_INTEGER(double, long, LONG_MIN, LONG_MAX, LONG_MIN)
CU2CL_TO_INTEGER(double, ulong, 0, ULONG_MAX, 1UL << 63)

static inline int cu2cl_double2hiint(double x) { return (int)(as_long(x) >> 32); }
static inline int cu2cl_double2loint(double x) { return (int)as_long(x); }

static inline double cu2cl_hiloint2double(int high, int low) {
    return as_double(upsample(high, (uint)low));
}
#endif

#endif
