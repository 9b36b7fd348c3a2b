// SPDX-License-Identifier: 0BSD
// CUDA as the CPU reference offers it. A .cu file includes this first, as it does under nvcc.
//
// These headers serve C, and C++ from C++11 on.
#pragma once

#define CUDART_VERSION 12000
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__

#include <limits.h>
#include <stddef.h>

#include "cu2cl_ref/qualifiers.h"
#include "cu2cl_ref/vectors.h"
#include "cu2cl_ref/types.h"
#include "cu2cl_ref/api.h"
#include "cu2cl_ref/texture_api.h"

#ifdef __cplusplus
extern "C++" {
#include "cu2cl_ref/overloads.h"
#include "cu2cl_ref/references.h"
}
#endif

#ifdef __CUDACC__
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <new>
#include <utility>

#include "cu2cl_ref/kernels.h"
#include "cu2cl_ref/threads.h"
#include "cu2cl_ref/atomics.h"
#include "cu2cl_ref/integers.h"
#include "cu2cl_ref/simd.h"
#include "cu2cl_ref/maths.h"
#include "cu2cl_ref/rounding.h"
#include "cu2cl_ref/ptx.h"
#include "cu2cl_ref/fetches.h"
#endif
