// SPDX-License-Identifier: 0BSD
// Arithmetic and conversions with a stated rounding, and reinterpretations of bits.
#pragma once

#include "bits.h"

namespace cu2cl_ref {

enum class Round { rn, rz, ru, rd };
enum class Operation { add, multiply, divide, root, fused };

// These are compiled apart, so their results are never contracted.
float rounded(Round, Operation, float, float = 0, float = 0);
double rounded(Round, Operation, double, double = 0, double = 0);
float toFloat(Round, long double);
double toDouble(Round, long double);

inline double whole(Round mode, double x) {
    return mode == Round::rn ? rint(x) : mode == Round::rz ? trunc(x)
         : mode == Round::ru ? ceil(x) : floor(x);
}

// NaN gives 0 from a float to 32 bits or fewer, and otherwise the top bit alone.
template <class Integer_, class Real_> inline Integer_ saturated(Round mode, Real_ x) {
    const Integer_ top = (Integer_)(1ull << (8 * sizeof(Integer_) - 1));
    const Integer_ least = std::is_signed<Integer_>::value ? top : 0, most = ~least;
    if (x != x) return sizeof(Integer_) <= 4 && sizeof(Real_) == 4 ? 0 : top;
    const double value = whole(mode, x);
    return value <= (double)least ? least : value >= (double)most ? most : (Integer_)value;
}

}  // namespace cu2cl_ref

#ifdef __CUDACC__

#define CU2CL_REF_ROUNDED(mode, operation, ...) \
    cu2cl_ref::rounded(cu2cl_ref::Round::mode, cu2cl_ref::Operation::operation, __VA_ARGS__)
#define CU2CL_REF_ARITHMETIC(Real_, f, fma, mode)                                                  \
    inline Real_ f##add_##mode(Real_ a, Real_ b) { return CU2CL_REF_ROUNDED(mode, add, a, b); }    \
    inline Real_ f##sub_##mode(Real_ a, Real_ b) { return CU2CL_REF_ROUNDED(mode, add, a, -b); }   \
    inline Real_ f##div_##mode(Real_ a, Real_ b) { return CU2CL_REF_ROUNDED(mode, divide, a, b); } \
    inline Real_ f##rcp_##mode(Real_ a) { return f##div_##mode(1, a); }                            \
    inline Real_ f##sqrt_##mode(Real_ a) { return CU2CL_REF_ROUNDED(mode, root, a); }              \
    inline Real_ f##mul_##mode(Real_ a, Real_ b) {                                                 \
        return CU2CL_REF_ROUNDED(mode, multiply, a, b);                                            \
    }                                                                                              \
    inline Real_ fma##_##mode(Real_ a, Real_ b, Real_ c) {                                         \
        return CU2CL_REF_ROUNDED(mode, fused, a, b, c);                                            \
    }
#define CU2CL_REF_CONVERSIONS(Integer_, name, mode)                       \
    inline Integer_ __float2##name##_##mode(float x) {                    \
        return cu2cl_ref::saturated<Integer_>(cu2cl_ref::Round::mode, x); \
    }                                                                     \
    inline Integer_ __double2##name##_##mode(double x) {                  \
        return cu2cl_ref::saturated<Integer_>(cu2cl_ref::Round::mode, x); \
    }                                                                     \
    inline float __##name##2float_##mode(Integer_ x) {                    \
        return cu2cl_ref::toFloat(cu2cl_ref::Round::mode, x);             \
    }                                                                     \
    inline double __##name##2double_##mode(Integer_ x) {                  \
        return cu2cl_ref::toDouble(cu2cl_ref::Round::mode, x);            \
    }
#define CU2CL_REF_MODE(mode)                                                                      \
    CU2CL_REF_ARITHMETIC(float, __f, __fmaf, mode) CU2CL_REF_ARITHMETIC(double, __d, __fma, mode) \
    CU2CL_REF_CONVERSIONS(int, int, mode) CU2CL_REF_CONVERSIONS(unsigned, uint, mode)             \
    CU2CL_REF_CONVERSIONS(long long, ll, mode)                                                    \
    CU2CL_REF_CONVERSIONS(unsigned long long, ull, mode)                                          \
    inline float __fmaf_ieee_##mode(float a, float b, float c) { return __fmaf_##mode(a, b, c); } \
    inline float __double2float_##mode(double x) {                                                \
        return cu2cl_ref::toFloat(cu2cl_ref::Round::mode, x);                                     \
    }

CU2CL_REF_MODE(rn)
CU2CL_REF_MODE(rz)
CU2CL_REF_MODE(ru)
CU2CL_REF_MODE(rd)

inline float __frsqrt_rn(float x) { return 1 / sqrtl(x); }

inline int __float_as_int(float x) { return cu2cl_ref::bitsAs<int>(x); }
inline unsigned __float_as_uint(float x) { return cu2cl_ref::bitsAs<unsigned>(x); }
inline float __int_as_float(int x) { return cu2cl_ref::bitsAs<float>(x); }
inline float __uint_as_float(unsigned x) { return cu2cl_ref::bitsAs<float>(x); }
inline long long __double_as_longlong(double x) { return cu2cl_ref::bitsAs<long long>(x); }
inline double __longlong_as_double(long long x) { return cu2cl_ref::bitsAs<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
    return __longlong_as_double((unsigned long long)high << 32 | (unsigned)low);
}

#endif
