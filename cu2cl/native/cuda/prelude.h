// SPDX-License-Identifier: 0BSD
// Read before every CUDA source: what nvcc gives a .cu file without being asked.
#pragma once
#pragma clang system_header

#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDA_ARCH_LIST__ 700

#include <cu2cl_runtime.h>

// These come before the standard headers. clang makes a constexpr function such as
// std::sqrt(float) a host and device function, unless it has already seen a device overload.
#include <cu2cl_device_functions.h>

// Opens libstdc++'s swap and pair to device code, as cuda::std has them.
#include <new>
#ifdef __GLIBCXX__
#pragma clang force_cuda_host_device begin
#include <utility>
#pragma clang force_cuda_host_device end
#else
#include <utility>
#endif

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#if __cplusplus >= 201103L
#include <initializer_list>
#include <type_traits>
#endif

#include <cu2cl_math.h>

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
extern const __device__ int warpSize;

static __device__ inline void cudaGraphSetConditional(cudaGraphConditionalHandle handle,
                                                      unsigned int value) {
    *(volatile unsigned int *)handle = value;
}

// clang turns <<<...>>> into a call of one of these.
extern "C" cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
#ifdef __CLANG_RDC__  // clang then takes a launch in any lambda for one on the device
extern "C" __device__ void *cudaGetParameterBuffer(size_t, size_t);
extern "C" __device__ cudaError_t cudaLaunchDevice(void *, void *, dim3, dim3, size_t = 0,
                                                   cudaStream_t = 0);
#endif
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);
