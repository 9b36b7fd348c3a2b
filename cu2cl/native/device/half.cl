// SPDX-License-Identifier: 0BSD
// CUDA's __half and __half2. Each function has CUDA's name, with `cu2cl_` for any underscores.
#ifndef CU2CL_HALF_CL
#define CU2CL_HALF_CL

#include "half_arithmetic.cl"
#include "half_conversions.cl"

CU2CL_HALF_TYPES(cu2cl_half)

#ifdef CU2CL_NVIDIA

static inline float cu2cl_half2float(cu2cl_half a) {
    float value;
    __asm__("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(a.bits));
    return value;
}

static inline cu2cl_half cu2cl_float2half(float value) {
    ushort bits;
    __asm__("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return (cu2cl_half){bits};
}

#else

// The exponents' biases differ by 112, and the fractions' lengths by 13.
static inline float cu2cl_half2float(cu2cl_half a) {
    uint size = a.bits & 0x7fff;
    uint word = (size << 13) + ((size < 0x7c00 ? 112 : 224) << 23);
    word = size < 0x400 ? as_uint((float)(int)size * 0x1p-24f) : word;
    return as_float(size > 0x7c00 ? 0x7fffffff : word | (a.bits ^ size) << 16);
}

static inline cu2cl_half cu2cl_float2half(float value) {
    uint size = as_uint(value) & 0x7fffffff;
    uint normal = min((size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13, 0x7c00u);
    // Next to 0.5, floats are as far apart as the subnormal halves, so the addition rounds.
    uint subnormal = as_uint(as_float(size) + 0.5f) - as_uint(0.5f);
    uint bits = (size < as_uint(0x1p-14f) ? subnormal : normal) | (as_uint(value) ^ size) >> 16;
    return (cu2cl_half){size > 0x7f800000 ? CU2CL_HALF_NAN : bits};
}

#endif

CU2CL_HALF_CONVERSIONS(cu2cl_half, half, 0x7e00)

#if CU2CL_NVIDIA_SM >= 70
CU2CL_HALF_PTX(cu2cl_half, "f16")
#else
CU2CL_HALF_PORTABLE(cu2cl_half, cu2cl_float2half)
#endif

CU2CL_HALF_FUNCTIONS(cu2cl_half, cu2cl_float2half, 0x3c00, 0x7c00)

#ifdef CU2CL_WARP_CL
CU2CL_HALF_SHUFFLES(cu2cl_half)
#endif

#endif
