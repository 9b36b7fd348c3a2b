// SPDX-License-Identifier: 0BSD
// The one header that translated host code includes, from C or C++. It stands for cuda_runtime.h.
#ifndef CU2CL_H
#define CU2CL_H

// Many programs define these two as macros, which would break the declarations below.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <limits.h>
#include <stddef.h>

// nvcc gives these to every .cu file, so programs use them without including them.
#ifdef __cplusplus
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <new>
#include <type_traits>
#include <utility>
#endif

#include "cu2cl_api.h"
#include "cu2cl_closures.h"
#include "cu2cl_kernels.h"
#include "cu2cl_math.h"
#include "cu2cl_types.h"

#pragma pop_macro("max")
#pragma pop_macro("min")

#endif
