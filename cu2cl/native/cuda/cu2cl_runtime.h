// SPDX-License-Identifier: 0BSD
// What every supported CUDA header stands for, in CUDA, C and C++: qualifiers and the runtime API.
// The cu2cl_*.h headers that are not in this folder are made by frontend/parser/declarations.py.
#pragma once

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// clang ignores its own `managed` attribute in CUDA.
#define __managed__ __attribute__((device, annotate("managed")))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

// __noinline__ is a keyword to clang, and a macro would break the standard library's attributes.
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__
#define __grid_constant__
#define __maxnreg__(count)
#define __cluster_dims__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __attribute__((aligned(bytes)))

// Many programs define these two as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <limits.h>
#include <stddef.h>

#include <cu2cl_api.h>
#include <cu2cl_aliases.h>
#include <cu2cl_texture_functions.h>
#ifndef __CUDA__
#include <cu2cl_math.h>  // in CUDA, the prelude includes it after the device functions
#endif

#pragma pop_macro("max")
#pragma pop_macro("min")
