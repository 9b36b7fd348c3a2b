// SPDX-License-Identifier: 0BSD
// Macros that define cuBLAS's level 3 and its extensions, for one type and one spelling. Their
// parameters are as in cu2cl_cublas_vectors.h.
#ifndef CU2CL_CUBLAS_MATRICES_H
#define CU2CL_CUBLAS_MATRICES_H

#include "cu2cl_cublas_handles.h"

// ---- General products ----

#define CU2CL_BLAS_GEMM_HEAD(Int)                                                       \
    cublasHandle_t h, cublasOperation_t opA, cublasOperation_t opB, Int m, Int n, Int k

#define CU2CL_BLAS_PRODUCT(type, a, b, c, batch)                                                 \
    cu2clBlasGemm(h, opA, opB, m, n, k, cu2clScalar(alpha, type), a, b, cu2clScalar(beta, type), \
                  c, batch)

#define CU2CL_BLAS_GEMM(name, Int, T, t)                                                        \
    CU2CL_BLAS name(CU2CL_BLAS_GEMM_HEAD(Int), const T *alpha, const T *a, Int lda, const T *b, \
                    Int ldb, const T *beta, T *c, Int ldc) {                                    \
        return CU2CL_BLAS_PRODUCT(t, cu2clSingle(a, t, lda), cu2clSingle(b, t, ldb),            \
                                  cu2clSingle(c, t, ldc), 1);                                   \
    }

// `P` is cublasSgemm, say.
#define CU2CL_BLAS_GEMM_BATCHES(P, V, Int, T, t)                                                \
    CU2CL_BLAS P##Batched##V(CU2CL_BLAS_GEMM_HEAD(Int), const T *alpha, const T *const a[],     \
                             Int lda, const T *const b[], Int ldb, const T *beta, T *const c[], \
                             Int ldc, Int batch) {                                              \
        return CU2CL_BLAS_PRODUCT(t, cu2clListed(a, t, lda), cu2clListed(b, t, ldb),            \
                                  cu2clListed(c, t, ldc), batch);                               \
    }                                                                                           \
    CU2CL_BLAS P##StridedBatched##V(CU2CL_BLAS_GEMM_HEAD(Int), const T *alpha, const T *a,      \
                                    Int lda, long long aStride, const T *b, Int ldb,            \
                                    long long bStride, const T *beta, T *c, Int ldc,            \
                                    long long cStride, Int batch) {                             \
        return CU2CL_BLAS_PRODUCT(t, cu2clStrided(a, t, lda, aStride),                          \
                                  cu2clStrided(b, t, ldb, bStride),                             \
                                  cu2clStrided(c, t, ldc, cStride), batch);                     \
    }

#define CU2CL_BLAS_MIXED_GEMM(name, Int, T, t)                                                    \
    CU2CL_BLAS name(CU2CL_BLAS_GEMM_HEAD(Int), const T *alpha, const void *a, cudaDataType aType, \
                    Int lda, const void *b, cudaDataType bType, Int ldb, const T *beta, void *c,  \
                    cudaDataType cType, Int ldc) {                                                \
        return CU2CL_BLAS_PRODUCT(t, cu2clSingle(a, aType, lda), cu2clSingle(b, bType, ldb),      \
                                  cu2clSingle(c, cType, ldc), 1);                                 \
    }

// The type of alpha and beta. `arithmetic` is a cublasComputeType_t or, as of old, a cudaDataType.
static inline cudaDataType cu2clScalarType(int arithmetic, cudaDataType result) {
    switch (arithmetic) {
    case CUDA_R_16F: case CUBLAS_COMPUTE_16F: case CUBLAS_COMPUTE_16F_PEDANTIC:
        return CUDA_R_16F;
    case CUDA_R_32I: case CUBLAS_COMPUTE_32I: case CUBLAS_COMPUTE_32I_PEDANTIC:
        return CUDA_R_32I;
    case CUDA_R_64F: case CUDA_C_64F: case CUBLAS_COMPUTE_64F: case CUBLAS_COMPUTE_64F_PEDANTIC:
        return result == CUDA_C_64F ? CUDA_C_64F : CUDA_R_64F;
    case CUDA_R_32F: case CUDA_C_32F: case CUBLAS_COMPUTE_32F: case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F: case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
        return result == CUDA_C_32F ? CUDA_C_32F : CUDA_R_32F;
    default:
        return CUDA_R_4U;  // which no product takes
    }
}

#define CU2CL_BLAS_GEMM_EX(V, Int, Arithmetic)                                                    \
    CU2CL_BLAS cublasGemmEx##V(CU2CL_BLAS_GEMM_HEAD(Int), const void *alpha, const void *a,       \
                               cudaDataType aType, Int lda, const void *b, cudaDataType bType,    \
                               Int ldb, const void *beta, void *c, cudaDataType cType, Int ldc,   \
                               Arithmetic arithmetic, cublasGemmAlgo_t algorithm) {               \
        (void)algorithm;                                                                          \
        return CU2CL_BLAS_PRODUCT(cu2clScalarType(arithmetic, cType), cu2clSingle(a, aType, lda), \
                                  cu2clSingle(b, bType, ldb), cu2clSingle(c, cType, ldc), 1);     \
    }                                                                                             \
    CU2CL_BLAS cublasGemmBatchedEx##V(CU2CL_BLAS_GEMM_HEAD(Int), const void *alpha,               \
                                      const void *const a[], cudaDataType aType, Int lda,         \
                                      const void *const b[], cudaDataType bType, Int ldb,         \
                                      const void *beta, void *const c[], cudaDataType cType,      \
                                      Int ldc, Int batch, Arithmetic arithmetic,                  \
                                      cublasGemmAlgo_t algorithm) {                               \
        (void)algorithm;                                                                          \
        return CU2CL_BLAS_PRODUCT(cu2clScalarType(arithmetic, cType), cu2clListed(a, aType, lda), \
                                  cu2clListed(b, bType, ldb), cu2clListed(c, cType, ldc), batch); \
    }                                                                                             \
    CU2CL_BLAS cublasGemmStridedBatchedEx##V(CU2CL_BLAS_GEMM_HEAD(Int), const void *alpha,        \
            const void *a, cudaDataType aType, Int lda, long long aStride, const void *b,         \
            cudaDataType bType, Int ldb, long long bStride, const void *beta, void *c,            \
            cudaDataType cType, Int ldc, long long cStride, Int batch, Arithmetic arithmetic,     \
            cublasGemmAlgo_t algorithm) {                                                         \
        (void)algorithm;                                                                          \
        return CU2CL_BLAS_PRODUCT(cu2clScalarType(arithmetic, cType),                             \
                                  cu2clStrided(a, aType, lda, aStride),                           \
                                  cu2clStrided(b, bType, ldb, bStride),                           \
                                  cu2clStrided(c, cType, ldc, cStride), batch);                   \
    }

// ---- Symmetric, Hermitian and triangular matrices ----

// The end of each routine that updates a triangle.
#define CU2CL_BLAS_RANK_K(t, kind, terms, alphaType, b, ldb, betaType)                            \
    cu2clBlasRankK(h, cu2clMirrored(kind, cu2clBlasFull, uplo, 0), op, terms, n, k,               \
                   cu2clScalar(alpha, alphaType), cu2clSingle(a, t, lda), cu2clSingle(b, t, ldb), \
                   cu2clScalar(beta, betaType), cu2clSingle(c, t, ldc))

#define CU2CL_BLAS_RANK_K_OF_TWO(name, terms, kind, Int, T, t, R, r)                               \
    CU2CL_BLAS name(cublasHandle_t h, cublasFillMode_t uplo, cublasOperation_t op, Int n, Int k,   \
                    const T *alpha, const T *a, Int lda, const T *b, Int ldb, const R *beta, T *c, \
                    Int ldc) {                                                                     \
        return CU2CL_BLAS_RANK_K(t, kind, terms, t, b, ldb, r);                                    \
    }

// `P` is cublasSsy or cublasChe, say. `R` is `T` unless the matrix is Hermitian.
#define CU2CL_BLAS_MIRRORED3(P, V, kind, Int, T, t, R, r)                                      \
    CU2CL_BLAS P##mm##V(cublasHandle_t h, cublasSideMode_t side, cublasFillMode_t uplo, Int m, \
                        Int n, const T *alpha, const T *a, Int lda, const T *b, Int ldb,       \
                        const T *beta, T *c, Int ldc) {                                        \
        return cu2clBlasSymm(h, cu2clMirrored(kind, cu2clBlasFull, uplo, 0), side, m, n,       \
                             cu2clScalar(alpha, t), cu2clSingle(a, t, lda),                    \
                             cu2clSingle(b, t, ldb), cu2clScalar(beta, t),                     \
                             cu2clSingle(c, t, ldc));                                          \
    }                                                                                          \
    CU2CL_BLAS P##rk##V(cublasHandle_t h, cublasFillMode_t uplo, cublasOperation_t op, Int n,  \
                        Int k, const R *alpha, const T *a, Int lda, const R *beta, T *c,       \
                        Int ldc) {                                                             \
        return CU2CL_BLAS_RANK_K(t, kind, 1, r, a, lda, r);                                    \
    }                                                                                          \
    CU2CL_BLAS_RANK_K_OF_TWO(P##r2k##V, 2, kind, Int, T, t, R, r)

#define CU2CL_BLAS_TRIANGLE_HEAD(Int, T)                                                  \
    cublasHandle_t h, cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t op, \
            cublasDiagType_t diag, Int m, Int n, const T *alpha

#define CU2CL_BLAS_LEVEL3(P, V, Int, T, t)                                                        \
    CU2CL_BLAS_GEMM(P##gemm##V, Int, T, t)                                                        \
    CU2CL_BLAS P##trmm##V(CU2CL_BLAS_TRIANGLE_HEAD(Int, T), const T *a, Int lda, const T *b,      \
                          Int ldb, T *c, Int ldc) {                                               \
        return cu2clBlasTrmm(h, cu2clTriangular(cu2clBlasFull, uplo, diag, 0), side, op, m, n,    \
                             cu2clScalar(alpha, t), cu2clSingle(a, t, lda),                       \
                             cu2clSingle(b, t, ldb), cu2clSingle(c, t, ldc));                     \
    }                                                                                             \
    CU2CL_BLAS P##trsm##V(CU2CL_BLAS_TRIANGLE_HEAD(Int, T), const T *a, Int lda, T *b, Int ldb) { \
        return cu2clBlasTrsm(h, cu2clTriangular(cu2clBlasFull, uplo, diag, 0), side, op, m, n,    \
                             cu2clScalar(alpha, t), cu2clSingle(a, t, lda),                       \
                             cu2clSingle(b, t, ldb), 1);                                          \
    }

// ---- What BLAS itself lacks ----

#define CU2CL_BLAS_EXTENSIONS(P, V, Int, T, t)                                                   \
    CU2CL_BLAS_GEMM_BATCHES(P##gemm, V, Int, T, t)                                               \
    CU2CL_BLAS_RANK_K_OF_TWO(P##syrkx##V, 1, cu2clBlasSymmetric, Int, T, t, T, t)                \
    CU2CL_BLAS P##trsmBatched##V(CU2CL_BLAS_TRIANGLE_HEAD(Int, T), const T *const a[], Int lda,  \
                                 T *const b[], Int ldb, Int batch) {                             \
        return cu2clBlasTrsm(h, cu2clTriangular(cu2clBlasFull, uplo, diag, 0), side, op, m, n,   \
                             cu2clScalar(alpha, t), cu2clListed(a, t, lda),                      \
                             cu2clListed(b, t, ldb), batch);                                     \
    }                                                                                            \
    CU2CL_BLAS P##geam##V(cublasHandle_t h, cublasOperation_t opA, cublasOperation_t opB, Int m, \
                          Int n, const T *alpha, const T *a, Int lda, const T *beta, const T *b, \
                          Int ldb, T *c, Int ldc) {                                              \
        return cu2clBlasGeam(h, opA, opB, m, n, cu2clScalar(alpha, t), cu2clSingle(a, t, lda),   \
                             cu2clScalar(beta, t), cu2clSingle(b, t, ldb),                       \
                             cu2clSingle(c, t, ldc));                                            \
    }                                                                                            \
    CU2CL_BLAS P##dgmm##V(cublasHandle_t h, cublasSideMode_t side, Int m, Int n, const T *a,     \
                          Int lda, const T *x, Int incx, T *c, Int ldc) {                        \
        return cu2clBlasDgmm(h, side, m, n, cu2clSingle(a, t, lda), cu2clSingle(x, t, incx),     \
                             cu2clSingle(c, t, ldc));                                            \
    }

// These have one spelling.
#define CU2CL_BLAS_FACTORISATIONS(P, T, t)                                                         \
    CU2CL_BLAS P##tpttr(cublasHandle_t h, cublasFillMode_t uplo, int n, const T *packed, T *a,     \
                        int lda) {                                                                 \
        return cu2clBlasRepack(h, cu2clTriangular(cu2clBlasPacked, uplo, CUBLAS_DIAG_NON_UNIT, 0), \
                               n, cu2clSingle(packed, t, 0), cu2clSingle(a, t, lda));              \
    }                                                                                              \
    CU2CL_BLAS P##trttp(cublasHandle_t h, cublasFillMode_t uplo, int n, const T *a, int lda,       \
                        T *packed) {                                                               \
        return cu2clBlasRepack(h, cu2clTriangular(cu2clBlasFull, uplo, CUBLAS_DIAG_NON_UNIT, 0),   \
                               n, cu2clSingle(a, t, lda), cu2clSingle(packed, t, 0));              \
    }                                                                                              \
    CU2CL_BLAS P##getrfBatched(cublasHandle_t h, int n, T *const a[], int lda, int *pivots,        \
                               int *infos, int batch) {                                            \
        return cu2clBlasGetrf(h, n, cu2clListed(a, t, lda), pivots, infos, batch);                 \
    }                                                                                              \
    CU2CL_BLAS P##getrsBatched(cublasHandle_t h, cublasOperation_t op, int n, int sides,           \
                               const T *const a[], int lda, const int *pivots, T *const b[],       \
                               int ldb, int *info, int batch) {                                    \
        return cu2clBlasGetrs(h, op, n, sides, cu2clListed(a, t, lda), pivots,                     \
                              cu2clListed(b, t, ldb), info, batch);                                \
    }                                                                                              \
    CU2CL_BLAS P##getriBatched(cublasHandle_t h, int n, const T *const a[], int lda,               \
                               const int *pivots, T *const c[], int ldc, int *infos, int batch) {  \
        return cu2clBlasGetri(h, n, cu2clListed(a, t, lda), pivots, cu2clListed(c, t, ldc), infos, \
                              batch);                                                              \
    }                                                                                              \
    CU2CL_BLAS P##matinvBatched(cublasHandle_t h, int n, const T *const a[], int lda,              \
                                T *const c[], int ldc, int *infos, int batch) {                    \
        return cu2clBlasMatinv(h, n, cu2clListed(a, t, lda), cu2clListed(c, t, ldc), infos,        \
                               batch);                                                             \
    }                                                                                              \
    CU2CL_BLAS P##geqrfBatched(cublasHandle_t h, int m, int n, T *const a[], int lda,              \
                               T *const tau[], int *info, int batch) {                             \
        return cu2clBlasGeqrf(h, m, n, cu2clListed(a, t, lda), cu2clListed(tau, t, 1), info,       \
                              batch);                                                              \
    }                                                                                              \
    CU2CL_BLAS P##gelsBatched(cublasHandle_t h, cublasOperation_t op, int m, int n, int sides,     \
                              T *const a[], int lda, T *const c[], int ldc, int *info, int *infos, \
                              int batch) {                                                         \
        return cu2clBlasGels(h, op, m, n, sides, cu2clListed(a, t, lda), cu2clListed(c, t, ldc),   \
                             info, infos, batch);                                                  \
    }

#endif
