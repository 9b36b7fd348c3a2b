// SPDX-License-Identifier: 0BSD
// What CUDA offers to host code beyond the C library: min, max, more functions, and constants.
#ifndef CU2CL_MATH_H
#define CU2CL_MATH_H

// The translator keeps the name of a macro that is a call only if the call is in parentheses.
#define CUDART_INF_F (__builtin_inff())
#define CUDART_NAN_F (__builtin_nanf("0x3fffff"))
#define CUDART_MIN_DENORM_F 1.401298464324817e-45f
#define CUDART_MAX_NORMAL_F 3.4028234663852886e+38f
#define CUDART_NORM_HUGE_F 3.4028234663852886e+38f
#define CUDART_ZERO_F 0.0f
#define CUDART_ONE_F 1.0f
#define CUDART_NEG_ZERO_F (-0.0f)
#define CUDART_SQRT_HALF_F 0.7071067811865476f
#define CUDART_SQRT_TWO_F 1.4142135623730951f
#define CUDART_THIRD_F 0.3333333333333333f
#define CUDART_PIO4_F 0.7853981633974483f
#define CUDART_PIO2_F 1.5707963267948966f
#define CUDART_3PIO4_F 2.356194490192345f
#define CUDART_2_OVER_PI_F 0.6366197723675814f
#define CUDART_PI_F 3.141592653589793f
#define CUDART_L2E_F 1.4426950408889634f
#define CUDART_L2T_F 3.321928094887362f
#define CUDART_LG2_F 0.3010299956639812f
#define CUDART_LGE_F 0.4342944819032518f
#define CUDART_LN2_F 0.6931471805599453f
#define CUDART_LNT_F 2.302585092994046f
#define CUDART_LNPI_F 1.1447298858494002f
#define CUDART_TWO_TO_23_F 8388608.0f
#define CUDART_SQRT_2_OVER_PI_F 0.7978845608028654f
#define CUDART_TWO_TO_24_F 16777216.0f
#define CUDART_TWO_TO_31_F 2147483648.0f
#define CUDART_TWO_TO_32_F 4294967296.0f
#define CUDART_TWO_TO_126_F 8.507059173023462e+37f
#define CUDART_TWO_TO_M126_F 1.1754943508222875e-38f

#define CUDART_INF (__builtin_inf())
#define CUDART_NAN (-__builtin_nan(""))
#define CUDART_MIN_DENORM 4.9406564584124654e-324
#define CUDART_ZERO 0.0
#define CUDART_ONE 1.0
#define CUDART_NEG_ZERO (-0.0)
#define CUDART_SQRT_HALF 0.7071067811865476
#define CUDART_SQRT_TWO 1.4142135623730951
#define CUDART_THIRD 0.3333333333333333
#define CUDART_PIO4 0.7853981633974483
#define CUDART_PIO2 1.5707963267948966
#define CUDART_3PIO4 2.356194490192345
#define CUDART_2_OVER_PI 0.6366197723675814
#define CUDART_PI 3.141592653589793
#define CUDART_L2E 1.4426950408889634
#define CUDART_L2T 3.321928094887362
#define CUDART_LG2 0.3010299956639812
#define CUDART_LGE 0.4342944819032518
#define CUDART_LN2 0.6931471805599453
#define CUDART_LNT 2.302585092994046
#define CUDART_LNPI 1.1447298858494002
#define CUDART_TWO_TO_23 8388608.0
#define CUDART_TWOTHIRD 0.6666666666666666
#define CUDART_SQRT_2PI 2.5066282746310007
#define CUDART_SQRT_PIO2 1.2533141373155003
#define CUDART_SQRT_2OPI 0.7978845608028654
#define CUDART_TWO_TO_52 4503599627370496.0
#define CUDART_TWO_TO_53 9007199254740992.0
#define CUDART_TWO_TO_54 1.8014398509481984e+16
#define CUDART_TWO_TO_M54 5.551115123125783e-17
#define CUDART_TWO_TO_M1022 2.2250738585072014e-308

#ifdef __cplusplus
#include <math.h>

extern "C++" {

// Each function is a template in name only. That lets a program's own plain function of the same
// name win, and newer C libraries' too, while these still beat std::min and other real templates.
#define CU2CL_WEAK template <int = 0> inline

#define CU2CL_INTEGER_PAIR(smaller, larger, result, left, right) \
    CU2CL_WEAK result smaller(left a, right b) { return (result)a < (result)b ? a : b; } \
    CU2CL_WEAK result larger(left a, right b) { return (result)a > (result)b ? a : b; }
#define CU2CL_INTEGERS(type) \
    CU2CL_INTEGER_PAIR(min, max, type, type, type) \
    CU2CL_INTEGER_PAIR(min, max, unsigned type, unsigned type, unsigned type) \
    CU2CL_INTEGER_PAIR(min, max, unsigned type, type, unsigned type) \
    CU2CL_INTEGER_PAIR(min, max, unsigned type, unsigned type, type)
// As fmin and fmax, which ignore a NaN, but simple enough to be inlined.
#define CU2CL_REALS(result, left, right) \
    CU2CL_WEAK result min(left a, right b) { return a < b || b != b ? a : b; } \
    CU2CL_WEAK result max(left a, right b) { return a > b || b != b ? a : b; }

CU2CL_INTEGERS(int)
CU2CL_INTEGERS(long)
CU2CL_INTEGERS(long long)
CU2CL_INTEGER_PAIR(umin, umax, unsigned, unsigned, unsigned)
CU2CL_INTEGER_PAIR(llmin, llmax, long long, long long, long long)
CU2CL_INTEGER_PAIR(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long)
CU2CL_REALS(float, float, float)
CU2CL_REALS(double, double, double)
CU2CL_REALS(double, float, double)
CU2CL_REALS(double, double, float)

// Not public. Extended precision leaves the results right to about the last bit of a double.
namespace cu2cl_detail {

constexpr long double halfTurn = 3.14159265358979323846264338327950288L;
constexpr long double rootOfTwo = 1.41421356237309504880168872420969808L;
constexpr long double rootOfPi = 1.77245385090551602729816748334114518L;

inline long double sineOfHalfTurns(long double x) {
    long double rest = remainderl(x, 2);
    if (fabsl(rest) > 0.5L) rest = copysignl(1, rest) - rest;
    return rest == 0 ? copysignl(0, x) : sinl(halfTurn * rest);
}

inline long double cosineOfHalfTurns(long double x) {
    return sinl(halfTurn * (0.5L - fabsl(remainderl(x, 2))));
}

// Newton's method on log(erfc(x)), which is concave, so that it converges from the right.
inline long double inverseErfc(long double y) {
    if (!(y > 0 && y < 2)) return y == 0 ? HUGE_VALL : y == 2 ? -HUGE_VALL : (long double)NAN;
    if (y >= 1) return y == 1 ? 0 : -inverseErfc(2 - y);
    long double x = sqrtl(-logl(y));
    for (int step = 0; step < 10; ++step) {
        long double tail = erfcl(x);
        x += logl(tail / y) * tail * expl(x * x) * rootOfPi / 2;
    }
    return x;
}

inline long double inverseErf(long double y) {
    if (!(fabsl(y) < 0.5L)) return copysignl(inverseErfc(1 - fabsl(y)), y);
    long double x = y * rootOfPi / 2;
    for (int step = 0; step < 6; ++step) x -= (erfl(x) - y) * expl(x * x) * rootOfPi / 2;
    return x;
}

inline long double scaledErfc(long double x) {
    if (!(x > 25)) return expl(x * x) * erfcl(x);
    long double fraction = x;  // Laplace's continued fraction, where exp would overflow
    for (int depth = 12; depth > 0; --depth) fraction = x + depth / (2 * fraction);
    return 1 / (fraction * rootOfPi);
}

}  // namespace cu2cl_detail

#define CU2CL_FUNCTION(name, floatName, value) \
    CU2CL_WEAK double name(double x) { return (double)(value); } \
    CU2CL_WEAK float name(float x) { return (float)(value); } \
    CU2CL_WEAK float floatName(float x) { return (float)(value); }

CU2CL_FUNCTION(rsqrt, rsqrtf, 1 / sqrt((double)x))
CU2CL_FUNCTION(rcbrt, rcbrtf, 1 / cbrtl(x))
CU2CL_FUNCTION(sinpi, sinpif, cu2cl_detail::sineOfHalfTurns(x))
CU2CL_FUNCTION(cospi, cospif, cu2cl_detail::cosineOfHalfTurns(x))
CU2CL_FUNCTION(erfinv, erfinvf, cu2cl_detail::inverseErf(x))
CU2CL_FUNCTION(erfcinv, erfcinvf, cu2cl_detail::inverseErfc(x))
CU2CL_FUNCTION(erfcx, erfcxf, cu2cl_detail::scaledErfc(x))
CU2CL_FUNCTION(normcdf, normcdff, erfcl(-x / cu2cl_detail::rootOfTwo) / 2)
CU2CL_FUNCTION(normcdfinv, normcdfinvf,
               0 - cu2cl_detail::rootOfTwo * cu2cl_detail::inverseErfc(2.0L * x))

CU2CL_WEAK void sincospi(double x, double *sine, double *cosine) {
    *sine = (double)cu2cl_detail::sineOfHalfTurns(x);
    *cosine = (double)cu2cl_detail::cosineOfHalfTurns(x);
}
CU2CL_WEAK void sincospif(float x, float *sine, float *cosine) {
    *sine = (float)cu2cl_detail::sineOfHalfTurns(x);
    *cosine = (float)cu2cl_detail::cosineOfHalfTurns(x);
}
CU2CL_WEAK void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }

#ifdef _GNU_SOURCE
// The GNU C library has these for double, and with an `f` for float. CUDA overloads the names.
CU2CL_WEAK void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
CU2CL_WEAK float exp10(float x) { return exp10f(x); }
CU2CL_WEAK float j0(float x) { return j0f(x); }
CU2CL_WEAK float j1(float x) { return j1f(x); }
CU2CL_WEAK float y0(float x) { return y0f(x); }
CU2CL_WEAK float y1(float x) { return y1f(x); }
CU2CL_WEAK float jn(int order, float x) { return jnf(order, x); }
CU2CL_WEAK float yn(int order, float x) { return ynf(order, x); }
#endif

#undef CU2CL_FUNCTION
#undef CU2CL_REALS
#undef CU2CL_INTEGERS
#undef CU2CL_INTEGER_PAIR
#undef CU2CL_WEAK

}  // extern "C++"
#endif

#endif
