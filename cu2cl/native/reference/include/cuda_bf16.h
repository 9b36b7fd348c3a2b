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
#include "cu2cl_ref/small_float_functions.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }
