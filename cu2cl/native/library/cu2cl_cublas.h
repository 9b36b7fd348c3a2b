// SPDX-License-Identifier: 0BSD
// What <cublas_v2.h> becomes: the routines under their names without _v2.
#ifndef CU2CL_CUBLAS_H
#define CU2CL_CUBLAS_H

#include "cu2cl_cublas_api.h"

#define CUBLAS_V2_H_

#define cublasCreate cublasCreate_v2
#define cublasDestroy cublasDestroy_v2
#define cublasGetVersion cublasGetVersion_v2
#define cublasSetWorkspace cublasSetWorkspace_v2
#define cublasGetStream cublasGetStream_v2
#define cublasSetStream cublasSetStream_v2
#define cublasGetPointerMode cublasGetPointerMode_v2
#define cublasSetPointerMode cublasSetPointerMode_v2

CU2CL_BLAS_STANDARD(, int)
CU2CL_BLAS_STANDARD(_64, int64_t)
CU2CL_BLAS_GENERATORS()

#endif
