// SPDX-License-Identifier: 0BSD
// Arithmetic with a chosen rounding: to nearest even (rn), towards zero (rz), up (ru), down (rd).
// None of it is fused with the operations around it.
#ifndef CU2CL_ROUNDING_CL
#define CU2CL_ROUNDING_CL

#include "core.cl"

#ifdef CU2CL_NVIDIA

// Each is one instruction. `ptx` spells the rounding and the type, and `reg` is the type's
// register constraint.
#define CU2CL_PTX2(name, mode, T, ptx, reg)                              \
    CU2CL_OVERLOAD T cu2cl_##name##_##mode(T x, T y) {                   \
        __asm__(#name ptx " %0, %1, %2;" : "=" reg(x) : reg(x), reg(y)); \
        return x;                                                        \
    }

#define CU2CL_PTX_ROUNDED(mode, T, ptx, reg)                                         \
    CU2CL_PTX2(add, mode, T, ptx, reg)                                               \
    CU2CL_PTX2(sub, mode, T, ptx, reg)                                               \
    CU2CL_PTX2(mul, mode, T, ptx, reg)                                               \
    CU2CL_PTX2(div, mode, T, ptx, reg)                                               \
    CU2CL_OVERLOAD T cu2cl_rcp_##mode(T x) { return cu2cl_div_##mode((T)1, x); }     \
    CU2CL_OVERLOAD T cu2cl_sqrt_##mode(T x) {                                        \
        __asm__("sqrt" ptx " %0, %1;" : "=" reg(x) : reg(x));                        \
        return x;                                                                    \
    }                                                                                \
    CU2CL_OVERLOAD T cu2cl_fma_##mode(T x, T y, T z) {                               \
        __asm__("fma" ptx " %0, %1, %2, %3;" : "=" reg(x) : reg(x), reg(y), reg(z)); \
        return x;                                                                    \
    }

#define CU2CL_ALL_ROUNDED(T, digits, kind, reg) \
    CU2CL_PTX_ROUNDED(rn, T, ".rn" kind, reg)   \
    CU2CL_PTX_ROUNDED(rz, T, ".rz" kind, reg)   \
    CU2CL_PTX_ROUNDED(ru, T, ".rp" kind, reg)   \
    CU2CL_PTX_ROUNDED(rd, T, ".rm" kind, reg)

#else

// OpenCL only rounds to nearest. So each operation is done that way, the sign of its error is
// found exactly, and the result is moved to its neighbour if it lies on the wrong side.
#define CU2CL_ROUNDING_ERROR(T, digits)                                                           \
    /* Hides a value's origin from the optimiser, which could otherwise fuse across it. */        \
    CU2CL_OVERLOAD T cu2cl_unfused(T x) {                                                         \
        volatile T stored = x;                                                                    \
        return stored;                                                                            \
    }                                                                                             \
    /* Leaves the rounded sum in *high and what was rounded off in *low. */                       \
    CU2CL_OVERLOAD void cu2cl_exact_sum(T *high, T *low) {                                        \
        T sum = *high + *low, part = sum - *high;                                                 \
        *low = (*high - (sum - part)) + (*low - part);                                            \
        *high = sum;                                                                              \
    }                                                                                             \
    /* A number with the sign of x * y + z - rounded, where rounded is near x * y + z or is 0. */ \
    CU2CL_OVERLOAD T cu2cl_shortfall(T x, T y, T z, T rounded) {                                  \
        if (!isfinite(x) || !isfinite(y) || !isfinite(z)) return 0;                               \
        if (isinf(rounded)) return -rounded;                                                      \
        if (x == 0 || y == 0) return z - rounded;                                                 \
        int x_scale, y_scale;                                                                     \
        x = frexp(x, &x_scale);                                                                   \
        y = frexp(y, &y_scale);                                                                   \
        int scale = x_scale + y_scale, gap = z == 0 ? 0 : ilogb(z) - scale;                       \
        if (gap > digits + 3) return z == rounded ? x * y : z - rounded;                          \
        /* Far below the product's last bit, only the sign of z matters. */                       \
        z = ldexp(z, max(-2 * digits - 4 - gap, 0) - scale);                                      \
        T product = cu2cl_unfused(x * y);                                                         \
        T terms[4] = {fma(x, y, -product), product, z, -ldexp(rounded, -scale)};                  \
        /* Make the terms disjoint and ascending, so that the last nonzero one has the sign. */   \
        for (int last = 2; last < 4; last++)                                                      \
            for (int at = 0; at < last; at++) cu2cl_exact_sum(&terms[last], &terms[at]);          \
        int top = 3;                                                                              \
        while (top > 0 && terms[top] == 0) top--;                                                 \
        return terms[top];                                                                        \
    }                                                                                             \
    CU2CL_OVERLOAD T cu2cl_round_ru(T rounded, T shortfall) {                                     \
        return shortfall > 0 ? nextafter(rounded, (T)INFINITY) : rounded;                         \
    }                                                                                             \
    CU2CL_OVERLOAD T cu2cl_round_rd(T rounded, T shortfall) {                                     \
        return shortfall < 0 ? nextafter(rounded, -(T)INFINITY) : rounded;                        \
    }                                                                                             \
    CU2CL_OVERLOAD T cu2cl_round_rz(T rounded, T shortfall) {                                     \
        if (signbit(rounded)) return cu2cl_round_ru(rounded, shortfall);                          \
        return cu2cl_round_rd(rounded, shortfall);                                                \
    }

#define CU2CL_NEAREST(T)                                                                    \
    CU2CL_OVERLOAD T cu2cl_add_rn(T x, T y) { return cu2cl_unfused(x) + cu2cl_unfused(y); } \
    CU2CL_OVERLOAD T cu2cl_sub_rn(T x, T y) { return cu2cl_add_rn(x, -y); }                 \
    CU2CL_OVERLOAD T cu2cl_mul_rn(T x, T y) { return cu2cl_unfused(x * y); }                \
    CU2CL_OVERLOAD T cu2cl_div_rn(T x, T y) { return x / y; }                               \
    CU2CL_OVERLOAD T cu2cl_rcp_rn(T x) { return 1 / x; }                                    \
    CU2CL_OVERLOAD T cu2cl_sqrt_rn(T x) { return sqrt(x); }                                 \
    CU2CL_OVERLOAD T cu2cl_fma_rn(T x, T y, T z) { return fma(x, y, z); }

// When rounding down, a sum that cancels exactly is -0.
#define CU2CL_DIRECTED(T, mode, down)                                                        \
    CU2CL_OVERLOAD T cu2cl_fma_##mode(T x, T y, T z) {                                       \
        T rounded = fma(x, y, z), shortfall = cu2cl_shortfall(x, y, z, rounded);             \
        if (down && rounded == 0 && shortfall == 0)                                          \
            return (signbit(x) != signbit(y) || signbit(z)) ? -(T)0 : (T)0;                  \
        return cu2cl_round_##mode(rounded, shortfall);                                       \
    }                                                                                        \
    CU2CL_OVERLOAD T cu2cl_add_##mode(T x, T y) { return cu2cl_fma_##mode(x, (T)1, y); }     \
    CU2CL_OVERLOAD T cu2cl_sub_##mode(T x, T y) { return cu2cl_fma_##mode(x, (T)1, -y); }    \
    CU2CL_OVERLOAD T cu2cl_mul_##mode(T x, T y) {                                            \
        return cu2cl_round_##mode(x * y, cu2cl_shortfall(x, y, (T)0, x * y));                \
    }                                                                                        \
    CU2CL_OVERLOAD T cu2cl_div_##mode(T x, T y) {                                            \
        T rounded = x / y;                                                                   \
        if (y == 0 || isinf(x)) return rounded;                                              \
        if (isinf(rounded)) return cu2cl_round_##mode(rounded, -rounded);                    \
        return cu2cl_round_##mode(rounded, cu2cl_shortfall(-rounded, y, x, (T)0) * sign(y)); \
    }                                                                                        \
    CU2CL_OVERLOAD T cu2cl_rcp_##mode(T x) { return cu2cl_div_##mode((T)1, x); }             \
    CU2CL_OVERLOAD T cu2cl_sqrt_##mode(T x) {                                                \
        T rounded = sqrt(x);                                                                 \
        return cu2cl_round_##mode(rounded, cu2cl_shortfall(-rounded, rounded, x, (T)0));     \
    }

#define CU2CL_ALL_ROUNDED(T, digits, kind, reg) \
    CU2CL_ROUNDING_ERROR(T, digits)             \
    CU2CL_NEAREST(T)                            \
    CU2CL_DIRECTED(T, rz, false)                \
    CU2CL_DIRECTED(T, ru, false)                \
    CU2CL_DIRECTED(T, rd, true)

#endif

CU2CL_ALL_ROUNDED(float, FLT_MANT_DIG, ".f32", "f")

#ifdef cl_khr_fp64
CU2CL_ALL_ROUNDED(double, DBL_MANT_DIG, ".f64", "d")
CU2CL_OVERLOAD float cu2cl_rsqrt_rn(float x) { return (float)(1 / sqrt((double)x)); }
#else
CU2CL_OVERLOAD float cu2cl_rsqrt_rn(float x) { return rsqrt(x); }
#endif

#endif
