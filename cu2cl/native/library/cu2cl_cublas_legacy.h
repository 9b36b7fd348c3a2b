// SPDX-License-Identifier: 0BSD
// What <cublas.h> becomes: the first interface of cuBLAS, which has one hidden handle, takes
// scalars and letters by value, and keeps its status for cublasGetError.
#ifndef CU2CL_CUBLAS_LEGACY_H
#define CU2CL_CUBLAS_LEGACY_H

#include "cu2cl_cublas_api.h"

#define CUBLAS_H_

typedef cublasStatus_t cublasStatus;

// Weak, so that all of a program's sources share them.
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak)) struct cublasContext cu2clLegacyContext;
__attribute__((weak)) cublasStatus_t cu2clLegacyStatus;
#ifdef __cplusplus
}
#endif

CU2CL_BLAS cublasInit(void) { return CUBLAS_STATUS_SUCCESS; }

CU2CL_BLAS cublasShutdown(void) {
    cu2clLegacyContext.stream = NULL;
    return cudaDeviceSynchronize() ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

CU2CL_BLAS cublasGetError(void) {
    const cublasStatus_t status = cu2clLegacyStatus;
    cu2clLegacyStatus = CUBLAS_STATUS_SUCCESS;
    return status;
}

CU2CL_BLAS cublasGetVersion(int *version) { return cublasGetVersion_v2(NULL, version); }

CU2CL_BLAS cublasAlloc(int n, int bytes, void **address) {
    if (n <= 0 || bytes <= 0) return CUBLAS_STATUS_INVALID_VALUE;
    if (cudaMalloc(address, (size_t)n * (size_t)bytes)) return CUBLAS_STATUS_ALLOC_FAILED;
    return CUBLAS_STATUS_SUCCESS;
}

CU2CL_BLAS cublasFree(void *address) {
    return cudaFree(address) ? CUBLAS_STATUS_INTERNAL_ERROR : CUBLAS_STATUS_SUCCESS;
}

CU2CL_BLAS cublasSetKernelStream(cudaStream_t stream) {
    return cublasSetStream_v2(&cu2clLegacyContext, stream);
}

// A letter's place in `letters`, in either case. One that is not there gives an invalid value.
static inline int cu2clLetter(char letter, const char *letters) {
    int place = 0;
    while (letters[place] && letters[place] != (letter & ~0x20)) ++place;
    return place;
}

#define CU2CL_OP(letter) (cublasOperation_t) cu2clLetter(letter, "NTC")
#define CU2CL_UPLO (cublasFillMode_t) cu2clLetter(uplo, "LU")
#define CU2CL_SIDE (cublasSideMode_t) cu2clLetter(side, "LR")
#define CU2CL_TRIANGLE CU2CL_UPLO, CU2CL_OP(op), (cublasDiagType_t)cu2clLetter(diag, "NU")

// The arguments that follow the parameters are those of the routine with _v2, less its handle.
#define CU2CL_LEGACY(name, parameters, ...)                              \
    static inline void name parameters {                                 \
        cu2clLegacyStatus = name##_v2(&cu2clLegacyContext, __VA_ARGS__); \
    }

#define CU2CL_LEGACY_RESULT(Result, name, parameters, ...)                        \
    static inline Result name parameters {                                        \
        static Result zero;                                                       \
        Result result = zero;                                                     \
        cu2clLegacyStatus = name##_v2(&cu2clLegacyContext, __VA_ARGS__, &result); \
        return result;                                                            \
    }

// The parameters of these macros are as in cu2cl_cublas_vectors.h.

#define CU2CL_LEGACY_SCALINGS(P, T, S, R)                                                        \
    CU2CL_LEGACY(P##scal, (int n, S alpha, T *x, int incx), n, &alpha, x, incx)                  \
    CU2CL_LEGACY(P##rot, (int n, T *x, int incx, T *y, int incy, R c, S s), n, x, incx, y, incy, \
                 &c, &s)

#define CU2CL_LEGACY_DOT(name, T)                                                                 \
    CU2CL_LEGACY_RESULT(T, name, (int n, const T *x, int incx, const T *y, int incy), n, x, incx, \
                        y, incy)

#define CU2CL_LEGACY_MEASURES(P, Q, T, R)                                        \
    CU2CL_LEGACY_RESULT(R, P##nrm2, (int n, const T *x, int incx), n, x, incx)   \
    CU2CL_LEGACY_RESULT(R, P##asum, (int n, const T *x, int incx), n, x, incx)   \
    CU2CL_LEGACY_RESULT(int, Q##amax, (int n, const T *x, int incx), n, x, incx) \
    CU2CL_LEGACY_RESULT(int, Q##amin, (int n, const T *x, int incx), n, x, incx)

#define CU2CL_LEGACY_TRIANGULAR(full, banded, packed, T)                                          \
    CU2CL_LEGACY(full, (char uplo, char op, char diag, int n, const T *a, int lda, T *x,          \
                        int incx), CU2CL_TRIANGLE, n, a, lda, x, incx)                            \
    CU2CL_LEGACY(banded, (char uplo, char op, char diag, int n, int k, const T *a, int lda, T *x, \
                          int incx), CU2CL_TRIANGLE, n, k, a, lda, x, incx)                       \
    CU2CL_LEGACY(packed, (char uplo, char op, char diag, int n, const T *a, T *x, int incx),      \
                 CU2CL_TRIANGLE, n, a, x, incx)

#define CU2CL_LEGACY_GER(name, T)                                                                \
    CU2CL_LEGACY(name, (int m, int n, T alpha, const T *x, int incx, const T *y, int incy, T *a, \
                        int lda), m, n, &alpha, x, incx, y, incy, a, lda)

// `P` is cublasSsy or cublasChe, say, and `Q` cublasSs or cublasCh.
#define CU2CL_LEGACY_MIRRORED(P, Q, T, R)                                                         \
    CU2CL_LEGACY(P##mv, (char uplo, int n, T alpha, const T *a, int lda, const T *x, int incx,    \
                         T beta, T *y, int incy), CU2CL_UPLO, n, &alpha, a, lda, x, incx, &beta,  \
                 y, incy)                                                                         \
    CU2CL_LEGACY(Q##bmv, (char uplo, int n, int k, T alpha, const T *a, int lda, const T *x,      \
                          int incx, T beta, T *y, int incy), CU2CL_UPLO, n, k, &alpha, a, lda, x, \
                 incx, &beta, y, incy)                                                            \
    CU2CL_LEGACY(Q##pmv, (char uplo, int n, T alpha, const T *a, const T *x, int incx, T beta,    \
                          T *y, int incy), CU2CL_UPLO, n, &alpha, a, x, incx, &beta, y, incy)     \
    CU2CL_LEGACY(P##r, (char uplo, int n, R alpha, const T *x, int incx, T *a, int lda),          \
                 CU2CL_UPLO, n, &alpha, x, incx, a, lda)                                          \
    CU2CL_LEGACY(Q##pr, (char uplo, int n, R alpha, const T *x, int incx, T *a), CU2CL_UPLO, n,   \
                 &alpha, x, incx, a)                                                              \
    CU2CL_LEGACY(P##r2, (char uplo, int n, T alpha, const T *x, int incx, const T *y, int incy,   \
                         T *a, int lda), CU2CL_UPLO, n, &alpha, x, incx, y, incy, a, lda)         \
    CU2CL_LEGACY(Q##pr2, (char uplo, int n, T alpha, const T *x, int incx, const T *y, int incy,  \
                          T *a), CU2CL_UPLO, n, &alpha, x, incx, y, incy, a)

#define CU2CL_LEGACY_MIRRORED3(P, T, R)                                                            \
    CU2CL_LEGACY(P##mm, (char side, char uplo, int m, int n, T alpha, const T *a, int lda,         \
                         const T *b, int ldb, T beta, T *c, int ldc), CU2CL_SIDE, CU2CL_UPLO, m,   \
                 n, &alpha, a, lda, b, ldb, &beta, c, ldc)                                         \
    CU2CL_LEGACY(P##rk, (char uplo, char op, int n, int k, R alpha, const T *a, int lda, R beta,   \
                         T *c, int ldc), CU2CL_UPLO, CU2CL_OP(op), n, k, &alpha, a, lda, &beta, c, \
                 ldc)                                                                              \
    CU2CL_LEGACY(P##r2k, (char uplo, char op, int n, int k, T alpha, const T *a, int lda,          \
                          const T *b, int ldb, R beta, T *c, int ldc), CU2CL_UPLO, CU2CL_OP(op),   \
                 n, k, &alpha, a, lda, b, ldb, &beta, c, ldc)

#define CU2CL_LEGACY_COMMON(P, T, R)                                                              \
    CU2CL_LEGACY_SCALINGS(P, T, T, R)                                                             \
    CU2CL_LEGACY(P##axpy, (int n, T alpha, const T *x, int incx, T *y, int incy), n, &alpha, x,   \
                 incx, y, incy)                                                                   \
    CU2CL_LEGACY(P##copy, (int n, const T *x, int incx, T *y, int incy), n, x, incx, y, incy)     \
    CU2CL_LEGACY(P##swap, (int n, T *x, int incx, T *y, int incy), n, x, incx, y, incy)           \
    CU2CL_LEGACY(P##gemv, (char op, int m, int n, T alpha, const T *a, int lda, const T *x,       \
                           int incx, T beta, T *y, int incy), CU2CL_OP(op), m, n, &alpha, a, lda, \
                 x, incx, &beta, y, incy)                                                         \
    CU2CL_LEGACY(P##gbmv, (char op, int m, int n, int kl, int ku, T alpha, const T *a, int lda,   \
                           const T *x, int incx, T beta, T *y, int incy), CU2CL_OP(op), m, n, kl, \
                 ku, &alpha, a, lda, x, incx, &beta, y, incy)                                     \
    CU2CL_LEGACY_TRIANGULAR(P##trmv, P##tbmv, P##tpmv, T)                                         \
    CU2CL_LEGACY_TRIANGULAR(P##trsv, P##tbsv, P##tpsv, T)                                         \
    CU2CL_LEGACY(P##gemm, (char opA, char opB, int m, int n, int k, T alpha, const T *a, int lda, \
                           const T *b, int ldb, T beta, T *c, int ldc), CU2CL_OP(opA),            \
                 CU2CL_OP(opB), m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc)                   \
    CU2CL_LEGACY_MIRRORED3(P##sy, T, T)                                                           \
    CU2CL_LEGACY(P##trmm, (char side, char uplo, char op, char diag, int m, int n, T alpha,       \
                           const T *a, int lda, T *b, int ldb), CU2CL_SIDE, CU2CL_TRIANGLE, m, n, \
                 &alpha, a, lda, b, ldb, b, ldb)                                                  \
    CU2CL_LEGACY(P##trsm, (char side, char uplo, char op, char diag, int m, int n, T alpha,       \
                           const T *a, int lda, T *b, int ldb), CU2CL_SIDE, CU2CL_TRIANGLE, m, n, \
                 &alpha, a, lda, b, ldb)

#define CU2CL_LEGACY_REAL(P, Index, T)                                                            \
    CU2CL_LEGACY_COMMON(P, T, T)                                                                  \
    CU2CL_LEGACY_DOT(P##dot, T)                                                                   \
    CU2CL_LEGACY_MEASURES(P, Index, T, T)                                                         \
    CU2CL_LEGACY(P##rotg, (T *a, T *b, T *c, T *s), a, b, c, s)                                   \
    CU2CL_LEGACY(P##rotm, (int n, T *x, int incx, T *y, int incy, const T *param), n, x, incx, y, \
                 incy, param)                                                                     \
    CU2CL_LEGACY(P##rotmg, (T *d1, T *d2, T *x1, const T *y, T *param), d1, d2, x1, y, param)     \
    CU2CL_LEGACY_GER(P##ger, T)                                                                   \
    CU2CL_LEGACY_MIRRORED(P##sy, P##s, T, T)

#define CU2CL_LEGACY_COMPLEX(P, Index, Scaled, Norm, T, R)      \
    CU2CL_LEGACY_COMMON(P, T, R)                                \
    CU2CL_LEGACY_SCALINGS(Scaled, T, R, R)                      \
    CU2CL_LEGACY_DOT(P##dotu, T)                                \
    CU2CL_LEGACY_DOT(P##dotc, T)                                \
    CU2CL_LEGACY_MEASURES(Norm, Index, T, R)                    \
    CU2CL_LEGACY(P##rotg, (T *a, T b, R *c, T *s), a, &b, c, s) \
    CU2CL_LEGACY_GER(P##geru, T)                                \
    CU2CL_LEGACY_GER(P##gerc, T)                                \
    CU2CL_LEGACY_MIRRORED(P##he, P##h, T, R)                    \
    CU2CL_LEGACY_MIRRORED3(P##he, T, R)

CU2CL_LEGACY_REAL(cublasS, cublasIs, float)
CU2CL_LEGACY_REAL(cublasD, cublasId, double)
CU2CL_LEGACY_COMPLEX(cublasC, cublasIc, cublasCs, cublasSc, cuComplex, float)
CU2CL_LEGACY_COMPLEX(cublasZ, cublasIz, cublasZd, cublasDz, cuDoubleComplex, double)

#endif
