// SPDX-License-Identifier: 0BSD
// What <cuComplex.h> becomes: arithmetic on float2 and double2, for C, C++ and device code.
//
// Division and the absolute value scale their operands, so that no square overflows or vanishes.
// They round at the same steps as CUDA's.
#ifndef CU2CL_CUCOMPLEX_H
#define CU2CL_CUCOMPLEX_H

#include <cuda_runtime.h>
#include <float.h>
#include <math.h>

// Programs test this to learn that the complex types are declared.
#define CU_COMPLEX_H_

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

// ---- Single precision ----

static __inline__ __host__ __device__ float cuCrealf(cuFloatComplex z) { return z.x; }
static __inline__ __host__ __device__ float cuCimagf(cuFloatComplex z) { return z.y; }

static __inline__ __host__ __device__ cuFloatComplex make_cuFloatComplex(float re, float im) {
    cuFloatComplex z = {re, im};
    return z;
}

static __inline__ __host__ __device__ cuFloatComplex cuConjf(cuFloatComplex z) {
    return make_cuFloatComplex(z.x, -z.y);
}

static __inline__ __host__ __device__ cuFloatComplex cuCaddf(cuFloatComplex a, cuFloatComplex b) {
    return make_cuFloatComplex(a.x + b.x, a.y + b.y);
}

static __inline__ __host__ __device__ cuFloatComplex cuCsubf(cuFloatComplex a, cuFloatComplex b) {
    return make_cuFloatComplex(a.x - b.x, a.y - b.y);
}

static __inline__ __host__ __device__ cuFloatComplex cuCmulf(cuFloatComplex a, cuFloatComplex b) {
    return make_cuFloatComplex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

static __inline__ __host__ __device__
cuFloatComplex cuCfmaf(cuFloatComplex a, cuFloatComplex b, cuFloatComplex c) {
    cuFloatComplex partial = {a.x * b.x + c.x, a.x * b.y + c.y};
    return make_cuFloatComplex(partial.x - a.y * b.y, partial.y + a.y * b.x);
}

static __inline__ __host__ __device__ cuFloatComplex cuCdivf(cuFloatComplex a, cuFloatComplex b) {
    float scale = 1 / (fabsf(b.x) + fabsf(b.y));
    cuFloatComplex top = {a.x * scale, a.y * scale}, bottom = {b.x * scale, b.y * scale};
    float factor = 1 / (bottom.x * bottom.x + bottom.y * bottom.y);
    return make_cuFloatComplex((top.x * bottom.x + top.y * bottom.y) * factor,
                               (top.y * bottom.x - top.x * bottom.y) * factor);
}

static __inline__ __host__ __device__ float cuCabsf(cuFloatComplex z) {
    float re = fabsf(z.x), im = fabsf(z.y);
    float larger = re > im ? re : im, smaller = re > im ? im : re;
    if (larger == 0 || larger > FLT_MAX) return larger + smaller;  // the ratio may be NaN
    float ratio = smaller / larger;
    return larger * sqrtf(1 + ratio * ratio);
}

// ---- Double precision ----

static __inline__ __host__ __device__ double cuCreal(cuDoubleComplex z) { return z.x; }
static __inline__ __host__ __device__ double cuCimag(cuDoubleComplex z) { return z.y; }

static __inline__ __host__ __device__ cuDoubleComplex make_cuDoubleComplex(double re, double im) {
    cuDoubleComplex z = {re, im};
    return z;
}

static __inline__ __host__ __device__ cuDoubleComplex cuConj(cuDoubleComplex z) {
    return make_cuDoubleComplex(z.x, -z.y);
}

static __inline__ __host__ __device__ cuDoubleComplex cuCadd(cuDoubleComplex a, cuDoubleComplex b) {
    return make_cuDoubleComplex(a.x + b.x, a.y + b.y);
}

static __inline__ __host__ __device__ cuDoubleComplex cuCsub(cuDoubleComplex a, cuDoubleComplex b) {
    return make_cuDoubleComplex(a.x - b.x, a.y - b.y);
}

static __inline__ __host__ __device__ cuDoubleComplex cuCmul(cuDoubleComplex a, cuDoubleComplex b) {
    return make_cuDoubleComplex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

static __inline__ __host__ __device__
cuDoubleComplex cuCfma(cuDoubleComplex a, cuDoubleComplex b, cuDoubleComplex c) {
    cuDoubleComplex partial = {a.x * b.x + c.x, a.x * b.y + c.y};
    return make_cuDoubleComplex(partial.x - a.y * b.y, partial.y + a.y * b.x);
}

static __inline__ __host__ __device__ cuDoubleComplex cuCdiv(cuDoubleComplex a, cuDoubleComplex b) {
    double scale = 1 / (fabs(b.x) + fabs(b.y));
    cuDoubleComplex top = {a.x * scale, a.y * scale}, bottom = {b.x * scale, b.y * scale};
    double factor = 1 / (bottom.x * bottom.x + bottom.y * bottom.y);
    return make_cuDoubleComplex((top.x * bottom.x + top.y * bottom.y) * factor,
                                (top.y * bottom.x - top.x * bottom.y) * factor);
}

static __inline__ __host__ __device__ double cuCabs(cuDoubleComplex z) {
    double re = fabs(z.x), im = fabs(z.y);
    double larger = re > im ? re : im, smaller = re > im ? im : re;
    if (larger == 0 || larger > DBL_MAX) return larger + smaller;  // the ratio may be NaN
    double ratio = smaller / larger;
    return larger * sqrt(1 + ratio * ratio);
}

// ---- Between the two ----

static __inline__ __host__ __device__ cuComplex make_cuComplex(float re, float im) {
    return make_cuFloatComplex(re, im);
}

static __inline__ __host__ __device__ cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) {
    return make_cuDoubleComplex(z.x, z.y);
}

static __inline__ __host__ __device__ cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
    return make_cuFloatComplex((float)z.x, (float)z.y);
}

#endif
