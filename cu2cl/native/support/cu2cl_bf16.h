// SPDX-License-Identifier: 0BSD
// The bfloat16 format for host code, under CUDA's names. It stands for cuda_bf16.h.
#ifndef CU2CL_BF16_H
#define CU2CL_BF16_H

#include "cu2cl_fp16.h"

#define __CUDA_BF16_H__

CU2CL_HALF_RAW_TYPES(__nv_bfloat16)

#ifdef __cplusplus
#define __CUDA_BF16_TYPES_EXIST__

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

struct __nv_bfloat16 {
    CU2CL_HALF_MEMBERS(__nv_bfloat16, 7)
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
    CU2CL_HOST_DEVICE explicit __nv_bfloat16(__half value) : __nv_bfloat16(__half2float(value)) {}
    CU2CL_HALF_REAL_CONVERSIONS(__nv_bfloat16)
    CU2CL_HALF_INTEGER_CONVERSIONS(__nv_bfloat16)
#endif
};

CU2CL_HALF_PAIR(__nv_bfloat16, __nv_bfloat162)
CU2CL_HALF_CONVERSIONS(__nv_bfloat16, __nv_bfloat162, bfloat16)
CU2CL_HALF_ARITHMETIC(__nv_bfloat16, __nv_bfloat162)

#ifndef __CUDA_NO_HALF_CONVERSIONS__
CU2CL_HOST_DEVICE inline __half::__half(__nv_bfloat16 value) : __half(__bfloat162float(value)) {}
#endif

#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
CU2CL_HALF_OPERATORS(__nv_bfloat16, __h, , __hdiv, __float2bfloat16(1.0f))
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
CU2CL_HALF_OPERATORS(__nv_bfloat162, __hb, 2, __h2div, __float2bfloat162_rn(1.0f))
#endif

#ifndef CUDA_NO_BFLOAT16
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif

#endif

#endif
