// SPDX-License-Identifier: 0BSD
// Half precision.
#pragma once
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#include "cu2cl_ref/small_floats.h"

#define CU2CL_REF_ONE __half
#define CU2CL_REF_TWO __half2
#define CU2CL_REF_RAW(count) __half##count##_raw
#define CU2CL_REF_FORMAT cu2cl_ref::SmallFormat<10>
#define CU2CL_REF_NAME(before, after) before##half##after
#include "cu2cl_ref/small_float_functions.h"

typedef __half half;
typedef __half2 half2;
inline __half2 __half2half2(__half a) { return {a, a}; }
