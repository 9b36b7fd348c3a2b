// SPDX-License-Identifier: 0BSD
// Half precision for host code, under CUDA's names. It stands for cuda_fp16.h.
#ifndef CU2CL_FP16_H
#define CU2CL_FP16_H

#include "cu2cl_half_macros.h"

#define __CUDA_FP16_H__

CU2CL_HALF_RAW_TYPES(__half)

#ifdef __cplusplus
#define __CUDA_FP16_TYPES_EXIST__

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

struct __nv_bfloat16;

struct __half {
    CU2CL_HALF_MEMBERS(__half, 10)
#ifndef __CUDA_NO_HALF_CONVERSIONS__
    CU2CL_HOST_DEVICE explicit inline __half(__nv_bfloat16 value);
    CU2CL_HALF_REAL_CONVERSIONS(__half)
    CU2CL_HALF_INTEGER_CONVERSIONS(__half)
#endif
};

CU2CL_HALF_PAIR(__half, __half2)
CU2CL_HALF_CONVERSIONS(__half, __half2, half)
CU2CL_HALF_ARITHMETIC(__half, __half2)

#ifndef __CUDA_NO_HALF_OPERATORS__
CU2CL_HALF_OPERATORS(__half, __h, , __hdiv, __float2half(1.0f))
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
CU2CL_HALF_OPERATORS(__half2, __hb, 2, __h2div, __float2half2_rn(1.0f))
#endif

#ifndef CUDA_NO_HALF
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#endif

#endif

#endif
