// SPDX-License-Identifier: 0BSD
// The bfloat16 format.
#pragma once
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#include "cuda_fp16.h"

#define CU2CL_REF_ONE __nv_bfloat16
#define CU2CL_REF_TWO __nv_bfloat162
#define CU2CL_REF_RAW(count) __nv_bfloat16##count##_raw
#define CU2CL_REF_FORMAT cu2cl_ref::SmallFormat<7>
#define CU2CL_REF_NAME(before, after) before##bfloat16##after
#ifdef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define CU2CL_REF_NO_CONVERSIONS
#endif
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define CU2CL_REF_NO_OPERATORS
#endif
#ifdef __CUDA_NO_BFLOAT162_OPERATORS__
#define CU2CL_REF_NO_PAIR_OPERATORS
#endif
#include "cu2cl_ref/small_float_functions.h"

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
CU2CL_REF_WEAK __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }
