// SPDX-License-Identifier: 0BSD
// Relatives of the error function: its inverses, erfcx and the normal distribution.
#ifndef CU2CL_SPECIAL_CL
#define CU2CL_SPECIAL_CL

#include "core.cl"

// Special functions work in the widest type that the device has.
#ifdef cl_khr_fp64
typedef double cu2cl_real;
#define CU2CL_REAL(literal) literal
#define CU2CL_FLOAT_FORM(name) \
    CU2CL_OVERLOAD float name(float x) { return (float)name((double)x); }
#else
typedef float cu2cl_real;
#define CU2CL_REAL(literal) literal##f
#define CU2CL_FLOAT_FORM(name)
#endif

#define CU2CL_SQRT_PI CU2CL_REAL(1.7724538509055160273)
#define CU2CL_SQRT_2 CU2CL_REAL(1.4142135623730950488)

// For the long functions: a copy at each call would slow the build.
#define CU2CL_OUT_OF_LINE static __attribute__((__noinline__))

// exp(factor * x * x) for a factor that is a power of two, without the square's rounding error.
static inline cu2cl_real cu2cl_exp_square(cu2cl_real factor, cu2cl_real x) {
    cu2cl_real square = x * x, power = exp(factor * square);
    return power == 0 || isinf(power) ? power : fma(power, factor * fma(x, x, -square), power);
}

// exp(x * x) * erfc(x). For large x, by Laplace's continued fraction.
CU2CL_OVERLOAD cu2cl_real cu2cl_erfcx(cu2cl_real x) {
    if (x < 8) return cu2cl_exp_square(1, x) * erfc(x);
    cu2cl_real fraction = x;
    for (int depth = 16; depth > 0; depth--) fraction = x + depth / (2 * fraction);
    return 1 / CU2CL_SQRT_PI / fraction;
}

// Solves erf(x) = y for |y| <= 1/2, by Newton's method from the first two terms of the series.
CU2CL_OUT_OF_LINE cu2cl_real cu2cl_erfinv_centre(cu2cl_real y) {
    cu2cl_real x = y * (CU2CL_SQRT_PI / 2);
    if (fabs(y) < 0x1p-28f) return x;
    x += x * x * x / 3;
    for (int pass = 0; pass < 3; pass++) x -= (erf(x) - y) * exp(x * x) * (CU2CL_SQRT_PI / 2);
    return x;
}

// Solves erfc(x) = y for y <= 1/2, by Newton's method on log(erfc(x)), which cannot underflow.
CU2CL_OUT_OF_LINE cu2cl_real cu2cl_erfcinv_tail(cu2cl_real y) {
    if (y == 0) return INFINITY;
    cu2cl_real target = -log(y), x = sqrt(target);
    for (int pass = 0; pass < 5; pass++) {
        cu2cl_real scaled = cu2cl_erfcx(x);
        x += (log(scaled) + fma(-x, x, target)) * scaled * (CU2CL_SQRT_PI / 2);
    }
    return x;
}

CU2CL_OVERLOAD cu2cl_real cu2cl_erfinv(cu2cl_real y) {
    if (fabs(y) <= 0.5f) return cu2cl_erfinv_centre(y);
    return copysign(cu2cl_erfcinv_tail(1 - fabs(y)), y);
}

CU2CL_OVERLOAD cu2cl_real cu2cl_erfcinv(cu2cl_real y) {
    return y < 0.5f ? cu2cl_erfcinv_tail(y) : cu2cl_erfinv(1 - y);
}

// In the left tail, erfc would magnify the rounding error of x / sqrt(2).
CU2CL_OVERLOAD cu2cl_real cu2cl_normcdf(cu2cl_real x) {
    if (x > -1) return erfc(-x / CU2CL_SQRT_2) / 2;
    return cu2cl_erfcx(-x / CU2CL_SQRT_2) / 2 * cu2cl_exp_square(-0.5f, x);
}

CU2CL_OVERLOAD cu2cl_real cu2cl_normcdfinv(cu2cl_real y) {
    return 0 - CU2CL_SQRT_2 * cu2cl_erfcinv(2 * y);
}

CU2CL_FLOAT_FORM(cu2cl_erfcx)
CU2CL_FLOAT_FORM(cu2cl_erfinv)
CU2CL_FLOAT_FORM(cu2cl_erfcinv)
CU2CL_FLOAT_FORM(cu2cl_normcdf)
CU2CL_FLOAT_FORM(cu2cl_normcdfinv)

#endif
