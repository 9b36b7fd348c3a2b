// SPDX-License-Identifier: 0BSD
// What <cublas_api.h> becomes: each routine in each type, as a call of one of cu2cl_blas.h's.
#ifndef CU2CL_CUBLAS_API_H
#define CU2CL_CUBLAS_API_H

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "cu2cl_cublas_matrices.h"
#include "cu2cl_cublas_vectors.h"
#include "cu2cl_cucomplex.h"

// Programs test this to learn that cuBLAS is declared.
#define CUBLAS_API_H_

// ---- BLAS ----

#define CU2CL_BLAS_COMMON(P, V, Int, T, t, R, r)                        \
    CU2CL_BLAS_LEVEL1(P, V, Int, T, t)                                  \
    CU2CL_BLAS_SCALINGS(P, V, Int, T, t, T, t, R, r)                    \
    CU2CL_BLAS_LEVEL2(P, V, Int, T, t)                                  \
    CU2CL_BLAS_MIRRORED(P##sy, V, cu2clBlasSymmetric, Int, T, t, T, t)  \
    CU2CL_BLAS_LEVEL3(P, V, Int, T, t)                                  \
    CU2CL_BLAS_MIRRORED3(P##sy, V, cu2clBlasSymmetric, Int, T, t, T, t)

#define CU2CL_BLAS_REAL(P, Index, V, Int, T, t)                      \
    CU2CL_BLAS_COMMON(P, V, Int, T, t, T, t)                         \
    CU2CL_BLAS_DOT(P##dot##V, cu2clBlasDot, Int, T, t)               \
    CU2CL_BLAS_MEASURES(P, Index, V, Int, T, t, T, t)                \
    CU2CL_BLAS_ROTM(P##rotm##V, Int, T, t)                           \
    CU2CL_BLAS_GER(P##ger##V, CUBLAS_OP_T, Int, T, t)                \
    CU2CL_BLAS_COMPACT(P##s, V, cu2clBlasSymmetric, Int, T, t, T, t)

// A routine with a real scalar begins with `Scaled`, and one with a real result with `Norm`.
#define CU2CL_BLAS_COMPLEX(P, Index, Scaled, Norm, V, Int, T, t, R, r)  \
    CU2CL_BLAS_COMMON(P, V, Int, T, t, R, r)                            \
    CU2CL_BLAS_SCALINGS(Scaled, V, Int, T, t, R, r, R, r)               \
    CU2CL_BLAS_DOT(P##dotu##V, cu2clBlasDot, Int, T, t)                 \
    CU2CL_BLAS_DOT(P##dotc##V, cu2clBlasDotc, Int, T, t)                \
    CU2CL_BLAS_MEASURES(Norm, Index, V, Int, T, t, R, r)                \
    CU2CL_BLAS_GER(P##geru##V, CUBLAS_OP_T, Int, T, t)                  \
    CU2CL_BLAS_GER(P##gerc##V, CUBLAS_OP_C, Int, T, t)                  \
    CU2CL_BLAS_MIRRORED(P##he, V, cu2clBlasHermitian, Int, T, t, R, r)  \
    CU2CL_BLAS_COMPACT(P##h, V, cu2clBlasHermitian, Int, T, t, R, r)    \
    CU2CL_BLAS_MIRRORED3(P##he, V, cu2clBlasHermitian, Int, T, t, R, r)

#define CU2CL_BLAS_STANDARD(V, Int)                                                                \
    CU2CL_BLAS_REAL(cublasS, cublasIs, V, Int, float, CUDA_R_32F)                                  \
    CU2CL_BLAS_REAL(cublasD, cublasId, V, Int, double, CUDA_R_64F)                                 \
    CU2CL_BLAS_COMPLEX(cublasC, cublasIc, cublasCs, cublasSc, V, Int, cuComplex, CUDA_C_32F,       \
                       float, CUDA_R_32F)                                                          \
    CU2CL_BLAS_COMPLEX(cublasZ, cublasIz, cublasZd, cublasDz, V, Int, cuDoubleComplex, CUDA_C_64F, \
                       double, CUDA_R_64F)

// These have no sizes, and so no 64-bit spelling.
#define CU2CL_BLAS_GENERATORS(V)                                         \
    CU2CL_BLAS_ROTG(cublasSrotg##V, float, CUDA_R_32F, float)            \
    CU2CL_BLAS_ROTG(cublasDrotg##V, double, CUDA_R_64F, double)          \
    CU2CL_BLAS_ROTG(cublasCrotg##V, cuComplex, CUDA_C_32F, float)        \
    CU2CL_BLAS_ROTG(cublasZrotg##V, cuDoubleComplex, CUDA_C_64F, double) \
    CU2CL_BLAS_ROTMG(cublasSrotmg##V, float, CUDA_R_32F)                 \
    CU2CL_BLAS_ROTMG(cublasDrotmg##V, double, CUDA_R_64F)

CU2CL_BLAS_STANDARD(_v2, int)
CU2CL_BLAS_STANDARD(_v2_64, int64_t)
CU2CL_BLAS_GENERATORS(_v2)

// ---- cuBLAS's extensions ----

#define CU2CL_BLAS_TYPED(P, V, Int, T, t)                \
    CU2CL_BLAS_EXTENSIONS(P, V, Int, T, t)               \
    CU2CL_BLAS_GEMV_BATCHES(P, V, Int, T, t, T, t, T, t)

#define CU2CL_BLAS_TYPED_COMPLEX(P, V, Int, T, t, R, r)                           \
    CU2CL_BLAS_TYPED(P, V, Int, T, t)                                             \
    CU2CL_BLAS_GEMM(P##gemm3m##V, Int, T, t)                                      \
    CU2CL_BLAS_RANK_K_OF_TWO(P##herkx##V, 1, cu2clBlasHermitian, Int, T, t, R, r)

#define CU2CL_BLAS_FURTHER(V, Int)                                                             \
    CU2CL_BLAS_TRANSFERS(cublasSet, V, Int)                                                    \
    CU2CL_BLAS_TRANSFERS(cublasGet, V, Int)                                                    \
    CU2CL_BLAS_LEVEL1_EX(V, Int)                                                               \
    CU2CL_BLAS_TYPED(cublasS, V, Int, float, CUDA_R_32F)                                       \
    CU2CL_BLAS_TYPED(cublasD, V, Int, double, CUDA_R_64F)                                      \
    CU2CL_BLAS_TYPED_COMPLEX(cublasC, V, Int, cuComplex, CUDA_C_32F, float, CUDA_R_32F)        \
    CU2CL_BLAS_TYPED_COMPLEX(cublasZ, V, Int, cuDoubleComplex, CUDA_C_64F, double, CUDA_R_64F) \
    CU2CL_BLAS_GEMM_BATCHES(cublasCgemm3m, V, Int, cuComplex, CUDA_C_32F)                      \
    CU2CL_BLAS_MIXED_GEMM(cublasSgemmEx##V, Int, float, CUDA_R_32F)                            \
    CU2CL_BLAS_MIXED_GEMM(cublasCgemmEx##V, Int, cuComplex, CUDA_C_32F)                        \
    CU2CL_BLAS_MIXED_GEMM(cublasCgemm3mEx##V, Int, cuComplex, CUDA_C_32F)                      \
    CU2CL_BLAS_GEMM_EX(V, Int, cublasComputeType_t)

CU2CL_BLAS_FURTHER(, int)
CU2CL_BLAS_FURTHER(_64, int64_t)
CU2CL_BLAS_FACTORISATIONS(cublasS, float, CUDA_R_32F)
CU2CL_BLAS_FACTORISATIONS(cublasD, double, CUDA_R_64F)
CU2CL_BLAS_FACTORISATIONS(cublasC, cuComplex, CUDA_C_32F)
CU2CL_BLAS_FACTORISATIONS(cublasZ, cuDoubleComplex, CUDA_C_64F)

#ifdef __cplusplus
#define CU2CL_BLAS_HALVES(V, Int)                                                             \
    CU2CL_BLAS_GEMM(cublasHgemm##V, Int, __half, CUDA_R_16F)                                  \
    CU2CL_BLAS_GEMM_BATCHES(cublasHgemm, V, Int, __half, CUDA_R_16F)                          \
    CU2CL_BLAS_GEMV_BATCHES(cublasHSH, V, Int, __half, CUDA_R_16F, float, CUDA_R_32F, __half, \
                            CUDA_R_16F)                                                       \
    CU2CL_BLAS_GEMV_BATCHES(cublasHSS, V, Int, __half, CUDA_R_16F, float, CUDA_R_32F, float,  \
                            CUDA_R_32F)                                                       \
    CU2CL_BLAS_GEMV_BATCHES(cublasTST, V, Int, __nv_bfloat16, CUDA_R_16BF, float, CUDA_R_32F, \
                            __nv_bfloat16, CUDA_R_16BF)                                       \
    CU2CL_BLAS_GEMV_BATCHES(cublasTSS, V, Int, __nv_bfloat16, CUDA_R_16BF, float, CUDA_R_32F, \
                            float, CUDA_R_32F)

CU2CL_BLAS_HALVES(, int)
CU2CL_BLAS_HALVES(_64, int64_t)
extern "C++" {
CU2CL_BLAS_GEMM_EX(, int, cudaDataType)
}
#endif

#endif
