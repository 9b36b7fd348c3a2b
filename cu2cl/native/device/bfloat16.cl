// SPDX-License-Identifier: 0BSD
// CUDA's __nv_bfloat16, the upper half of a float, and its pair. Functions are named as in half.cl.
#ifndef CU2CL_BFLOAT16_CL
#define CU2CL_BFLOAT16_CL

#include "half_arithmetic.cl"
#include "half_conversions.cl"

CU2CL_HALF_TYPES(cu2cl_bfloat16)

static inline float cu2cl_bfloat162float(cu2cl_bfloat16 a) { return as_float((uint)a.bits << 16); }

static inline cu2cl_bfloat16 cu2cl_float2bfloat16(float value) {
    ushort bits;
#if CU2CL_NVIDIA_SM >= 80
    __asm__("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    uint word = as_uint(value);
    bits = value != value ? CU2CL_HALF_NAN : (word + 0x7fff + (word >> 16 & 1)) >> 16;
#endif
    return (cu2cl_bfloat16){bits};
}

CU2CL_HALF_CONVERSIONS(cu2cl_bfloat16, bfloat16, 0x7fc0)

#if CU2CL_NVIDIA_SM >= 90
CU2CL_HALF_PTX(cu2cl_bfloat16, "bf16")
#else
CU2CL_HALF_PORTABLE(cu2cl_bfloat16, cu2cl_float2bfloat16)
#endif

CU2CL_HALF_FUNCTIONS(cu2cl_bfloat16, cu2cl_float2bfloat16, 0x3f80, 0x7f80)

#ifdef CU2CL_WARP_CL
CU2CL_HALF_SHUFFLES(cu2cl_bfloat16)
#endif

#endif
