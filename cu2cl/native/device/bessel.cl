// SPDX-License-Identifier: 0BSD
// Bessel functions of integer order, from their series, recurrences and asymptotic expansions.
#ifndef CU2CL_BESSEL_CL
#define CU2CL_BESSEL_CL

#include "special.cl"

#define CU2CL_PI CU2CL_REAL(3.1415926535897932385)
#define CU2CL_GAMMA_LESS_LOG_2 CU2CL_REAL(-0.11593151565841244881)  // Euler's constant - log(2)

// Above this the asymptotic expansions reach full precision.
#define CU2CL_BESSEL_LARGE 25
// Below this the first term of each series does.
#define CU2CL_BESSEL_TINY 0x1p-28f

// J and Y of one order.
typedef struct { cu2cl_real first_kind, second_kind; } cu2cl_bessel_pair;

// The ratio of term `at` to the one before it in Hankel's expansion.
static inline cu2cl_real cu2cl_hankel_ratio(int order, int at, cu2cl_real x) {
    return (cu2cl_real)(4 * order * order - (2 * at - 1) * (2 * at - 1)) / (8 * at) / x;
}

// Order 0 or 1, for large x.
CU2CL_OUT_OF_LINE cu2cl_bessel_pair cu2cl_bessel_large(int order, cu2cl_real x) {
    if (isinf(x)) return (cu2cl_bessel_pair){0, 0};
    cu2cl_real even = 1, odd = 0, term = 1;
    for (int at = 1; at < 24; at += 2) {
        odd += term *= cu2cl_hankel_ratio(order, at, x);
        even += term *= -cu2cl_hankel_ratio(order, at + 1, x);
    }
    // The phase is x - pi/4 - order * pi/2. Subtracting from x would lose its low bits.
    cu2cl_real sum = sin(x) + cos(x), difference = sin(x) - cos(x);
    cu2cl_real cosine = order ? difference : sum, sine = order ? -sum : difference;
    cu2cl_real amplitude = 1 / (CU2CL_SQRT_PI * sqrt(x));
    return (cu2cl_bessel_pair){amplitude * (even * cosine - odd * sine),
                               amplitude * (even * sine + odd * cosine)};
}

// J of any order by Miller's downward recurrence, scaled so that J0 + 2 J2 + 2 J4 + ... = 1.
// For orders 0 and 1, Neumann's series gives Y from the same terms.
CU2CL_OUT_OF_LINE cu2cl_bessel_pair cu2cl_bessel_downward(int order, cu2cl_real x) {
    cu2cl_real reach = fmax(x, (cu2cl_real)order);
    cu2cl_real above = 0, here = 1, wanted = 0, total = 0, series = 0;
    for (long at = (long)(reach + 12 * cbrt(reach)) + 8; at > 0; at--) {
        cu2cl_real below = 2 * at / x * here - above;
        if (at == order) wanted = here;
        if (at % 2 == 0) {
            total += 2 * here;
            series += (order ? below - above : -2 * here) / (at % 4 ? -at / 2 : at / 2);
        }
        cu2cl_real shrink = fabs(below) > 0x1p30f ? 0x1p-60f : 1;
        above = here * shrink;
        here = below * shrink;
        wanted *= shrink;
        total *= shrink;
        series *= shrink;
    }
    total += here;
    if (order == 0) wanted = here;
    if (order == 1) series -= here / x;
    series += (log(x) + CU2CL_GAMMA_LESS_LOG_2) * wanted;
    return (cu2cl_bessel_pair){wanted / total, 2 / CU2CL_PI * series / total};
}

// Carries orders 0 and 1 up to `order`. That is stable for Y, and for J while order < x.
static inline cu2cl_real cu2cl_bessel_upward(int order, cu2cl_real x, cu2cl_real below,
                                             cu2cl_real here) {
    for (int at = 1; at < order && !isinf(here); at++) {
        cu2cl_real above = at / x * 2 * here - below;
        below = here;
        here = above;
    }
    return here;
}

// As in CUDA, a negative order gives NaN.
CU2CL_OVERLOAD cu2cl_real cu2cl_jn(int order, cu2cl_real x) {
    if (order < 0 || isnan(x)) return NAN;
    cu2cl_real magnitude = fabs(x), result = 1;
    if (magnitude < CU2CL_BESSEL_TINY) {
        for (int at = 0; at < order && result != 0; at++) result *= magnitude / 2 / (at + 1);
    } else if (magnitude <= CU2CL_BESSEL_LARGE || magnitude <= order) {
        result = cu2cl_bessel_downward(order, magnitude).first_kind;
    } else if (order < 2) {
        result = cu2cl_bessel_large(order, magnitude).first_kind;
    } else {
        result = cu2cl_bessel_upward(order, magnitude, cu2cl_bessel_large(0, magnitude).first_kind,
                                     cu2cl_bessel_large(1, magnitude).first_kind);
    }
    return signbit(x) && order % 2 ? -result : result;
}

// Y of order 0 or 1.
static inline cu2cl_real cu2cl_bessel_y(int order, cu2cl_real x) {
    if (x < 0 || isnan(x)) return NAN;
    if (x < CU2CL_BESSEL_TINY)
        return order ? -2 / CU2CL_PI / fabs(x) : 2 / CU2CL_PI * (log(x) + CU2CL_GAMMA_LESS_LOG_2);
    if (x > CU2CL_BESSEL_LARGE) return cu2cl_bessel_large(order, x).second_kind;
    return cu2cl_bessel_downward(order, x).second_kind;
}

CU2CL_OVERLOAD cu2cl_real cu2cl_yn(int order, cu2cl_real x) {
    if (order < 0) return NAN;
    if (order < 2) return cu2cl_bessel_y(order, x);
    return cu2cl_bessel_upward(order, x, cu2cl_bessel_y(0, x), cu2cl_bessel_y(1, x));
}

// The modified function I of order 0 or 1, for x >= 0.
CU2CL_OUT_OF_LINE cu2cl_real cu2cl_bessel_i(int order, cu2cl_real x) {
    if (!isfinite(x)) return x;
    cu2cl_real sum = 1;
    if (x <= CU2CL_BESSEL_LARGE) {
        for (int at = 42; at > 0; at--) sum = 1 + sum * x / (4 * at * (at + order)) * x;
        return order ? sum * x / 2 : sum;
    }
    for (int at = 24; at > 0; at--) sum = 1 - sum * cu2cl_hankel_ratio(order, at, x);
    cu2cl_real root = exp(x / 2);  // exp(x) would overflow before the result does
    return root * (sum / (CU2CL_SQRT_PI * CU2CL_SQRT_2 * sqrt(x))) * root;
}

CU2CL_OVERLOAD cu2cl_real cu2cl_j0(cu2cl_real x) { return cu2cl_jn(0, x); }
CU2CL_OVERLOAD cu2cl_real cu2cl_j1(cu2cl_real x) { return cu2cl_jn(1, x); }
CU2CL_OVERLOAD cu2cl_real cu2cl_y0(cu2cl_real x) { return cu2cl_bessel_y(0, x); }
CU2CL_OVERLOAD cu2cl_real cu2cl_y1(cu2cl_real x) { return cu2cl_bessel_y(1, x); }
CU2CL_OVERLOAD cu2cl_real cu2cl_cyl_bessel_i0(cu2cl_real x) { return cu2cl_bessel_i(0, fabs(x)); }

CU2CL_OVERLOAD cu2cl_real cu2cl_cyl_bessel_i1(cu2cl_real x) {
    return copysign(cu2cl_bessel_i(1, fabs(x)), x);
}

CU2CL_FLOAT_FORM(cu2cl_j0)
CU2CL_FLOAT_FORM(cu2cl_j1)
CU2CL_FLOAT_FORM(cu2cl_y0)
CU2CL_FLOAT_FORM(cu2cl_y1)
CU2CL_FLOAT_FORM(cu2cl_cyl_bessel_i0)
CU2CL_FLOAT_FORM(cu2cl_cyl_bessel_i1)

#ifdef cl_khr_fp64
CU2CL_OVERLOAD float cu2cl_jn(int order, float x) { return (float)cu2cl_jn(order, (double)x); }
CU2CL_OVERLOAD float cu2cl_yn(int order, float x) { return (float)cu2cl_yn(order, (double)x); }
#endif

#endif
