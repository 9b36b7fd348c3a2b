// SPDX-License-Identifier: 0BSD
// Supplies what newer toolkits removed or changed, so that older programs build untouched.
// It follows the toolkit's runtime header, in C, C++ and CUDA sources.
#ifndef CU2CL_LEGACY_H
#define CU2CL_LEGACY_H

#if CUDART_VERSION >= 13000
#define cudaThreadExit cudaDeviceReset
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig
#include "cu2cl_legacy_properties.h"

#ifdef __cplusplus
extern "C++" {  // a program may include CUDA's header inside extern "C"
#include "cu2cl_legacy_signatures.h"
}
#endif
#endif  // CUDA 13

#ifdef __CUDACC__
#include "cu2cl_legacy_warps.h"
#endif

#endif
