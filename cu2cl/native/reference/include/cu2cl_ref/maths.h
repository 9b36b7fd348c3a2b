// SPDX-License-Identifier: 0BSD
// The mathematical functions that CUDA adds to the C library's, and the fast approximations.
//
// An approximation is given its exact value, which lies within the error that CUDA allows it.
#pragma once

namespace cu2cl_ref {

double sinPi(double), cosPi(double), erfInverse(double), erfcInverse(double), erfcScaled(double);
double normalCdf(double), normalCdfInverse(double), besselI(int order, double);

template <class Real_> inline double length(int count, const Real_ *parts) {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum = ::hypot(sum, (double)parts[i]);
    return sum;
}

}  // namespace cu2cl_ref

inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
inline double min(double a, double b) { return fmin(a, b); }
inline double max(double a, double b) { return fmax(a, b); }
inline double min(float a, double b) { return fmin((double)a, b); }
inline double max(float a, double b) { return fmax((double)a, b); }
inline double min(double a, float b) { return fmin(a, (double)b); }
inline double max(double a, float b) { return fmax(a, (double)b); }

// A newer C library, or the program, may have some of these too.
#define CU2CL_REF_OF_FLOAT                                                              \
    template <class Real_,                                                              \
              class = typename std::enable_if<std::is_same<Real_, float>::value>::type> \
    inline
#define CU2CL_REF_REAL(name, result)                                  \
    CU2CL_REF_WEAK double name(double x) { return result; }           \
    CU2CL_REF_WEAK float name##f(float x) { return name((double)x); } \
    CU2CL_REF_OF_FLOAT float name(Real_ x) { return name##f(x); }

CU2CL_REF_REAL(rsqrt, 1 / __builtin_sqrt(x))
CU2CL_REF_REAL(rcbrt, 1 / cbrtl(x))
CU2CL_REF_REAL(sinpi, cu2cl_ref::sinPi(x))
CU2CL_REF_REAL(cospi, cu2cl_ref::cosPi(x))
CU2CL_REF_REAL(erfinv, cu2cl_ref::erfInverse(x))
CU2CL_REF_REAL(erfcinv, cu2cl_ref::erfcInverse(x))
CU2CL_REF_REAL(erfcx, cu2cl_ref::erfcScaled(x))
CU2CL_REF_REAL(normcdf, cu2cl_ref::normalCdf(x))
CU2CL_REF_REAL(normcdfinv, cu2cl_ref::normalCdfInverse(x))
CU2CL_REF_REAL(cyl_bessel_i0, cu2cl_ref::besselI(0, x))
CU2CL_REF_REAL(cyl_bessel_i1, cu2cl_ref::besselI(1, x))

#define CU2CL_REF_SEVERAL(Real_, f)                                                                \
    CU2CL_REF_WEAK void sincospi##f(Real_ x, Real_ *s, Real_ *c) { *s = sinpi(x), *c = cospi(x); } \
    CU2CL_REF_WEAK Real_ rhypot##f(Real_ a, Real_ b) { return 1 / hypotl(a, b); }                  \
    CU2CL_REF_WEAK Real_ norm3d##f(Real_ a, Real_ b, Real_ c) { return hypotl(hypotl(a, b), c); }  \
    CU2CL_REF_WEAK Real_ rnorm3d##f(Real_ a, Real_ b, Real_ c) { return 1 / norm3d(a, b, c); }     \
    CU2CL_REF_WEAK Real_ norm4d##f(Real_ a, Real_ b, Real_ c, Real_ d) {                           \
        return hypotl(hypotl(a, b), hypotl(c, d));                                                 \
    }                                                                                              \
    CU2CL_REF_WEAK Real_ rnorm4d##f(Real_ a, Real_ b, Real_ c, Real_ d) {                          \
        return 1 / norm4d(a, b, c, d);                                                             \
    }                                                                                              \
    CU2CL_REF_WEAK Real_ norm##f(int n, const Real_ *x) { return cu2cl_ref::length(n, x); }        \
    CU2CL_REF_WEAK Real_ rnorm##f(int n, const Real_ *x) { return 1 / cu2cl_ref::length(n, x); }

CU2CL_REF_SEVERAL(double, )
CU2CL_REF_SEVERAL(float, f)

inline void sincos(float x, float *s, float *c) { sincosf(x, s, c); }
inline void sincospi(float x, float *s, float *c) { sincospif(x, s, c); }
CU2CL_REF_OF_FLOAT float exp10(Real_ x) { return exp10f(x); }

inline float fdividef(float a, float b) { return a / b; }
inline double fdivide(double a, double b) { return a / b; }
inline float __fdividef(float a, float b) {
    return fabsf(b) > 8.507059173023462e37f ? a * copysignf(0, b) : a / b;  // above 2^126
}
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

// The C library declares these names for functions that it does not export.
#define __sinf cu2cl_ref_sinf
#define __cosf cu2cl_ref_cosf
#define __tanf cu2cl_ref_tanf
#define __tanhf cu2cl_ref_tanhf
#define __sincosf cu2cl_ref_sincosf
#define __expf cu2cl_ref_expf
#define __exp10f cu2cl_ref_exp10f
#define __logf cu2cl_ref_logf
#define __log2f cu2cl_ref_log2f
#define __log10f cu2cl_ref_log10f
#define __powf cu2cl_ref_powf

inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __tanf(float x) { return tanf(x); }
inline float __tanhf(float x) { return tanhf(x); }
inline void __sincosf(float x, float *s, float *c) { sincosf(x, s, c); }
inline float __expf(float x) { return expf(x); }
inline float __exp10f(float x) { return exp10f(x); }
inline float __logf(float x) { return logf(x); }
inline float __log2f(float x) { return log2f(x); }
inline float __log10f(float x) { return log10f(x); }
inline float __powf(float x, float y) { return exp2(y * log2((double)x)); }

// The C library's versions give other values than 1 for true.
#define __isinf(x) ((int)!!__builtin_isinf((double)(x)))
#define __isinff(x) ((int)!!__builtin_isinf((float)(x)))
#define __signbit(x) ((int)!!__builtin_signbit((double)(x)))
#define __signbitf(x) ((int)!!__builtin_signbit((float)(x)))
