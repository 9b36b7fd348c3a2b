// SPDX-License-Identifier: 0BSD
// CUDA's qualifiers. Those that expand to themselves are left for the adapter to act on.
#pragma once

#ifdef __CUDACC__
#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __launch_bounds__(...) __launch_bounds__(__VA_ARGS__)
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#define __forceinline__ inline
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define CUDARTAPI
#define CUDART_CB

#ifdef __cplusplus
#define CU2CL_REF_OR(value) = value
#else
#define CU2CL_REF_OR(value)
#endif

// Makes a function a template, so that an ordinary one with the same signature is preferred.
#define CU2CL_REF_WEAK template <class = void> inline
