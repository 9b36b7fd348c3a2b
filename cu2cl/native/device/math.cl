// SPDX-License-Identifier: 0BSD
// The everyday maths functions that OpenCL lacks, or defines differently.
#ifndef CU2CL_MATH_CL
#define CU2CL_MATH_CL

#include "core.cl"
#include "convert.cl"

#define cu2cl_nanf(payload) as_float(0x7fc00000)
#define cu2cl_nan(payload) as_double(0x7ff8000000000000)

// Clamps to [0, 1]; NaN gives 0.
static inline float cu2cl_saturate(float x) { return x > 0.0f ? fmin(x, 1.0f) : 0.0f; }

// PoCL's tanh never reaches 1 for a float, and its sinpi and cospi give some zeros the wrong sign.
// Each correction wins over the built-in function for its type.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define CU2CL_CORRECT(T, name, built_in, correction)                                     \
    CU2CL_OVERLOAD T built_in(T x) { return name(x); }                                   \
    CU2CL_OVERLOAD __attribute__((__enable_if__(1, ""))) T name(T x) {                   \
        T value = built_in(x);                                                           \
        return correction;                                                               \
    }
#define CU2CL_CORRECT_ZEROS(T)                                                           \
    CU2CL_CORRECT(T, sinpi, cu2cl_pocl_sinpi, value == 0 ? copysign(value, x) : value)   \
    CU2CL_CORRECT(T, cospi, cu2cl_pocl_cospi, value == 0 ? (T)0 : value)

CU2CL_CORRECT(float, tanh, cu2cl_pocl_tanh, fabs(x) > 9.011f ? copysign(1.0f, x) : value)
CU2CL_CORRECT_ZEROS(float)
#ifdef cl_khr_fp64
CU2CL_CORRECT_ZEROS(double)
#endif
#endif

#define CU2CL_MATH(T)                                                                              \
    CU2CL_OVERLOAD int cu2cl_ilogb(T x) { return isnan(x) ? INT_MIN : ilogb(x); }                  \
    CU2CL_OVERLOAD T cu2cl_scalbln(T x, long y) { return ldexp(x, (int)clamp(y, -4096L, 4096L)); } \
    CU2CL_OVERLOAD long cu2cl_lrint(T x) { return cu2cl_to_long_rn(x); }                           \
    CU2CL_OVERLOAD long cu2cl_lround(T x) { return cu2cl_to_long_rz(round(x)); }                   \
    CU2CL_OVERLOAD T cu2cl_fdivide(T x, T y) { return x / y; }                                     \
    CU2CL_OVERLOAD T cu2cl_rcbrt(T x) { return 1 / cbrt(x); }

// The length of a vector and its reciprocal. Scaling by a power of two keeps the squares in range.
#define CU2CL_NORMS(T, space)                                                                \
    CU2CL_OVERLOAD T cu2cl_scaled_squares(int count, const space T *values, int *exponent) { \
        T largest = 0, sum = 0;                                                              \
        for (int at = 0; at < count; at++) largest = fmax(largest, fabs(values[at]));        \
        *exponent = largest == 0 || isinf(largest) ? 0 : ilogb(largest);                     \
        for (int at = 0; at < count; at++) {                                                 \
            T scaled = ldexp(values[at], -*exponent);                                        \
            sum = fma(scaled, scaled, sum);                                                  \
        }                                                                                    \
        return isinf(largest) ? largest : sum;                                               \
    }                                                                                        \
    CU2CL_OVERLOAD T cu2cl_norm(int count, const space T *values) {                          \
        int exponent;                                                                        \
        T sum = cu2cl_scaled_squares(count, values, &exponent);                              \
        return ldexp(sqrt(sum), exponent);                                                   \
    }                                                                                        \
    CU2CL_OVERLOAD T cu2cl_rnorm(int count, const space T *values) {                         \
        int exponent;                                                                        \
        T sum = cu2cl_scaled_squares(count, values, &exponent);                              \
        return ldexp(1 / sqrt(sum), -exponent);                                              \
    }

#define CU2CL_FIXED_NORMS(T)                             \
    CU2CL_OVERLOAD T cu2cl_rhypot(T x, T y) {            \
        T values[] = {x, y};                             \
        return cu2cl_rnorm(2, values);                   \
    }                                                    \
    CU2CL_OVERLOAD T cu2cl_norm3d(T x, T y, T z) {       \
        T values[] = {x, y, z};                          \
        return cu2cl_norm(3, values);                    \
    }                                                    \
    CU2CL_OVERLOAD T cu2cl_rnorm3d(T x, T y, T z) {      \
        T values[] = {x, y, z};                          \
        return cu2cl_rnorm(3, values);                   \
    }                                                    \
    CU2CL_OVERLOAD T cu2cl_norm4d(T x, T y, T z, T w) {  \
        T values[] = {x, y, z, w};                       \
        return cu2cl_norm(4, values);                    \
    }                                                    \
    CU2CL_OVERLOAD T cu2cl_rnorm4d(T x, T y, T z, T w) { \
        T values[] = {x, y, z, w};                       \
        return cu2cl_rnorm(4, values);                   \
    }

// CUDA's sincos stores both results, where OpenCL's returns the sine.
#define CU2CL_SINCOS(T, first, second)                                         \
    CU2CL_OVERLOAD void cu2cl_sincos(T x, first T *sine, second T *cosine) {   \
        *sine = sincos(x, cosine);                                             \
    }                                                                          \
    CU2CL_OVERLOAD void cu2cl_sincospi(T x, first T *sine, second T *cosine) { \
        *sine = sinpi(x);                                                      \
        *cosine = cospi(x);                                                    \
    }

#define CU2CL_NATIVE_SINCOS(T, first, second)                                       \
    CU2CL_OVERLOAD void cu2cl_native_sincos(T x, first T *sine, second T *cosine) { \
        *sine = native_sin(x);                                                      \
        *cosine = native_cos(x);                                                    \
    }

#define CU2CL_FOR_TWO_SPACES(define, T)                                                          \
    define(T, __private, __private) define(T, __private, __local) define(T, __private, __global) \
    define(T, __local, __private)   define(T, __local, __local)   define(T, __local, __global)   \
    define(T, __global, __private)  define(T, __global, __local)  define(T, __global, __global)

#define CU2CL_ALL_MATH(T)      \
    CU2CL_MATH(T)              \
    CU2CL_NORMS(T, __private)  \
    CU2CL_NORMS(T, __local)    \
    CU2CL_NORMS(T, __global)   \
    CU2CL_NORMS(T, __constant) \
    CU2CL_FIXED_NORMS(T)       \
    CU2CL_FOR_TWO_SPACES(CU2CL_SINCOS, T)

CU2CL_ALL_MATH(float)
CU2CL_FOR_TWO_SPACES(CU2CL_NATIVE_SINCOS, float)
#ifdef cl_khr_fp64
CU2CL_ALL_MATH(double)
#endif

#endif
