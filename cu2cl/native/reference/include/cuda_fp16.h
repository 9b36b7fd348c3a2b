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
#ifdef __CUDA_NO_HALF_CONVERSIONS__
#define CU2CL_REF_NO_CONVERSIONS
#endif
#ifdef __CUDA_NO_HALF_OPERATORS__
#define CU2CL_REF_NO_OPERATORS
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define CU2CL_REF_NO_PAIR_OPERATORS
#endif
#include "cu2cl_ref/small_float_functions.h"

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)

#ifndef CUDA_NO_HALF
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#endif
inline __half2 __half2half2(__half a) { return {a, a}; }
