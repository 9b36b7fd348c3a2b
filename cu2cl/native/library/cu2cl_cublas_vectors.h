// SPDX-License-Identifier: 0BSD
// Macros that define cuBLAS's copies and its levels 1 and 2, for one type and one spelling.
//
// `P` begins a name, as cublasS does, and `V` ends it. `T` is an element and `t` its code; `R` and
// `r` are those of its real part. `Int` is the type of sizes.
#ifndef CU2CL_CUBLAS_VECTORS_H
#define CU2CL_CUBLAS_VECTORS_H

#include "cu2cl_cublas_handles.h"

#define CU2CL_BLAS_TRANSFERS(P, V, Int)                                                          \
    CU2CL_BLAS P##Vector##V(Int n, Int bytes, const void *x, Int incx, void *y, Int incy) {      \
        return cu2clBlasTransfer(1, n, bytes, x, incx, y, incy, NULL);                           \
    }                                                                                            \
    CU2CL_BLAS P##VectorAsync##V(Int n, Int bytes, const void *x, Int incx, void *y, Int incy,   \
                                 cudaStream_t stream) {                                          \
        return cu2clBlasTransfer(1, n, bytes, x, incx, y, incy, &stream);                        \
    }                                                                                            \
    CU2CL_BLAS P##Matrix##V(Int m, Int n, Int bytes, const void *a, Int lda, void *b, Int ldb) { \
        return cu2clBlasTransfer(m, n, bytes, a, lda, b, ldb, NULL);                             \
    }                                                                                            \
    CU2CL_BLAS P##MatrixAsync##V(Int m, Int n, Int bytes, const void *a, Int lda, void *b,       \
                                 Int ldb, cudaStream_t stream) {                                 \
        return cu2clBlasTransfer(m, n, bytes, a, lda, b, ldb, &stream);                          \
    }

// ---- Level 1 ----

// The scalars are of type `S`, which may be real where the vectors are complex.
#define CU2CL_BLAS_SCALINGS(P, V, Int, T, t, S, scalarType, R, r)                             \
    CU2CL_BLAS P##scal##V(cublasHandle_t h, Int n, const S *alpha, T *x, Int incx) {          \
        return cu2clBlasScal(h, n, cu2clScalar(alpha, scalarType), cu2clSingle(x, t, incx));  \
    }                                                                                         \
    CU2CL_BLAS P##rot##V(cublasHandle_t h, Int n, T *x, Int incx, T *y, Int incy, const R *c, \
                         const S *s) {                                                        \
        return cu2clBlasRot(h, n, cu2clSingle(x, t, incx), cu2clSingle(y, t, incy),           \
                            cu2clScalar(c, r), cu2clScalar(s, scalarType));                   \
    }

#define CU2CL_BLAS_LEVEL1(P, V, Int, T, t)                                                     \
    CU2CL_BLAS P##axpy##V(cublasHandle_t h, Int n, const T *alpha, const T *x, Int incx, T *y, \
                          Int incy) {                                                          \
        return cu2clBlasAxpy(h, n, cu2clScalar(alpha, t), cu2clSingle(x, t, incx),             \
                             cu2clSingle(y, t, incy));                                         \
    }                                                                                          \
    CU2CL_BLAS P##copy##V(cublasHandle_t h, Int n, const T *x, Int incx, T *y, Int incy) {     \
        return cu2clBlasCopy(h, n, cu2clSingle(x, t, incx), cu2clSingle(y, t, incy));          \
    }                                                                                          \
    CU2CL_BLAS P##swap##V(cublasHandle_t h, Int n, T *x, Int incx, T *y, Int incy) {           \
        return cu2clBlasSwap(h, n, cu2clSingle(x, t, incx), cu2clSingle(y, t, incy));          \
    }

#define CU2CL_BLAS_DOT(name, what, Int, T, t)                                                \
    CU2CL_BLAS name(cublasHandle_t h, Int n, const T *x, Int incx, const T *y, Int incy,     \
                    T *result) {                                                             \
        return cu2clBlasReduce(h, what, n, cu2clSingle(x, t, incx), cu2clSingle(y, t, incy), \
                               cu2clScalar(result, t));                                      \
    }

#define CU2CL_BLAS_MEASURE(name, what, Int, T, t, Result, resultType)                        \
    CU2CL_BLAS name(cublasHandle_t h, Int n, const T *x, Int incx, Result *result) {         \
        const cu2clBlasArray vector = cu2clSingle(x, t, incx);                               \
        return cu2clBlasReduce(h, what, n, vector, vector, cu2clScalar(result, resultType)); \
    }

#define CU2CL_BLAS_INDEX(Int) (sizeof(Int) == 4 ? CUDA_R_32I : CUDA_R_64I)

// `Q` begins the names of those that give an index.
#define CU2CL_BLAS_MEASURES(P, Q, V, Int, T, t, R, r)                                    \
    CU2CL_BLAS_MEASURE(P##nrm2##V, cu2clBlasNrm2, Int, T, t, R, r)                       \
    CU2CL_BLAS_MEASURE(P##asum##V, cu2clBlasAsum, Int, T, t, R, r)                       \
    CU2CL_BLAS_MEASURE(Q##amax##V, cu2clBlasAmax, Int, T, t, Int, CU2CL_BLAS_INDEX(Int)) \
    CU2CL_BLAS_MEASURE(Q##amin##V, cu2clBlasAmin, Int, T, t, Int, CU2CL_BLAS_INDEX(Int))

#define CU2CL_BLAS_ROTM(name, Int, T, t)                                                       \
    CU2CL_BLAS name(cublasHandle_t h, Int n, T *x, Int incx, T *y, Int incy, const T *param) { \
        return cu2clBlasRotm(h, n, cu2clSingle(x, t, incx), cu2clSingle(y, t, incy), param);   \
    }

#define CU2CL_BLAS_ROTG(name, T, t, R)                          \
    CU2CL_BLAS name(cublasHandle_t h, T *a, T *b, R *c, T *s) { \
        return cu2clBlasRotg(h, t, a, b, c, s);                 \
    }

#define CU2CL_BLAS_ROTMG(name, T, t)                                               \
    CU2CL_BLAS name(cublasHandle_t h, T *d1, T *d2, T *x1, const T *y, T *param) { \
        return cu2clBlasRotmg(h, t, d1, d2, x1, y, param);                         \
    }

// ---- Level 1 of any type. The vectors' type decides that of the arithmetic. ----

#define CU2CL_BLAS_DOT_EX(name, what, Int)                                                    \
    CU2CL_BLAS name(cublasHandle_t h, Int n, const void *x, cudaDataType xType, Int incx,     \
                    const void *y, cudaDataType yType, Int incy, void *result,                \
                    cudaDataType resultType, cudaDataType arithmetic) {                       \
        (void)arithmetic;                                                                     \
        return cu2clBlasReduce(h, what, n, cu2clSingle(x, xType, incx),                       \
                               cu2clSingle(y, yType, incy), cu2clScalar(result, resultType)); \
    }

#define CU2CL_BLAS_MEASURE_EX(name, what, Int)                                               \
    CU2CL_BLAS name(cublasHandle_t h, Int n, const void *x, cudaDataType xType, Int incx,    \
                    void *result, cudaDataType resultType, cudaDataType arithmetic) {        \
        const cu2clBlasArray vector = cu2clSingle(x, xType, incx);                           \
        (void)arithmetic;                                                                    \
        return cu2clBlasReduce(h, what, n, vector, vector, cu2clScalar(result, resultType)); \
    }

#define CU2CL_BLAS_INDEX_EX(name, what, Int)                                              \
    CU2CL_BLAS name(cublasHandle_t h, Int n, const void *x, cudaDataType xType, Int incx, \
                    Int *result) {                                                        \
        const cu2clBlasArray vector = cu2clSingle(x, xType, incx);                        \
        return cu2clBlasReduce(h, what, n, vector, vector,                                \
                               cu2clScalar(result, CU2CL_BLAS_INDEX(Int)));               \
    }

#define CU2CL_BLAS_LEVEL1_EX(V, Int)                                                               \
    CU2CL_BLAS_DOT_EX(cublasDotEx##V, cu2clBlasDot, Int)                                           \
    CU2CL_BLAS_DOT_EX(cublasDotcEx##V, cu2clBlasDotc, Int)                                         \
    CU2CL_BLAS_MEASURE_EX(cublasNrm2Ex##V, cu2clBlasNrm2, Int)                                     \
    CU2CL_BLAS_MEASURE_EX(cublasAsumEx##V, cu2clBlasAsum, Int)                                     \
    CU2CL_BLAS_INDEX_EX(cublasIamaxEx##V, cu2clBlasAmax, Int)                                      \
    CU2CL_BLAS_INDEX_EX(cublasIaminEx##V, cu2clBlasAmin, Int)                                      \
    CU2CL_BLAS cublasScalEx##V(cublasHandle_t h, Int n, const void *alpha, cudaDataType alphaType, \
                               void *x, cudaDataType xType, Int incx, cudaDataType arithmetic) {   \
        (void)arithmetic;                                                                          \
        return cu2clBlasScal(h, n, cu2clScalar(alpha, alphaType), cu2clSingle(x, xType, incx));    \
    }                                                                                              \
    CU2CL_BLAS cublasAxpyEx##V(cublasHandle_t h, Int n, const void *alpha, cudaDataType alphaType, \
                               const void *x, cudaDataType xType, Int incx, void *y,               \
                               cudaDataType yType, Int incy, cudaDataType arithmetic) {            \
        (void)arithmetic;                                                                          \
        return cu2clBlasAxpy(h, n, cu2clScalar(alpha, alphaType), cu2clSingle(x, xType, incx),     \
                             cu2clSingle(y, yType, incy));                                         \
    }                                                                                              \
    CU2CL_BLAS cublasCopyEx##V(cublasHandle_t h, Int n, const void *x, cudaDataType xType,         \
                               Int incx, void *y, cudaDataType yType, Int incy) {                  \
        return cu2clBlasCopy(h, n, cu2clSingle(x, xType, incx), cu2clSingle(y, yType, incy));      \
    }                                                                                              \
    CU2CL_BLAS cublasSwapEx##V(cublasHandle_t h, Int n, void *x, cudaDataType xType, Int incx,     \
                               void *y, cudaDataType yType, Int incy) {                            \
        return cu2clBlasSwap(h, n, cu2clSingle(x, xType, incx), cu2clSingle(y, yType, incy));      \
    }                                                                                              \
    CU2CL_BLAS cublasRotEx##V(cublasHandle_t h, Int n, void *x, cudaDataType xType, Int incx,      \
                              void *y, cudaDataType yType, Int incy, const void *c, const void *s, \
                              cudaDataType type, cudaDataType arithmetic) {                        \
        const cudaDataType real = type == CUDA_C_32F ? CUDA_R_32F                                  \
                : type == CUDA_C_64F ? CUDA_R_64F : type;                                          \
        (void)arithmetic;                                                                          \
        return cu2clBlasRot(h, n, cu2clSingle(x, xType, incx), cu2clSingle(y, yType, incy),        \
                            cu2clScalar(c, real), cu2clScalar(s, type));                           \
    }

// ---- Level 2 ----

// The end of each routine that computes y = alpha op(A) x + beta y.
#define CU2CL_BLAS_MV(t, form, op, m, n, lda)                                              \
    cu2clBlasMv(h, form, op, m, n, cu2clScalar(alpha, t), cu2clSingle(a, t, lda),          \
                cu2clSingle(x, t, incx), cu2clScalar(beta, t), cu2clSingle(y, t, incy), 1)

#define CU2CL_BLAS_TRIANGULAR(full, banded, packed, routine, Int, T, t)                           \
    CU2CL_BLAS full(cublasHandle_t h, cublasFillMode_t uplo, cublasOperation_t op,                \
                    cublasDiagType_t diag, Int n, const T *a, Int lda, T *x, Int incx) {          \
        return routine(h, cu2clTriangular(cu2clBlasFull, uplo, diag, 0), op, n,                   \
                       cu2clSingle(a, t, lda), cu2clSingle(x, t, incx));                          \
    }                                                                                             \
    CU2CL_BLAS banded(cublasHandle_t h, cublasFillMode_t uplo, cublasOperation_t op,              \
                      cublasDiagType_t diag, Int n, Int k, const T *a, Int lda, T *x, Int incx) { \
        return routine(h, cu2clTriangular(cu2clBlasBanded, uplo, diag, k), op, n,                 \
                       cu2clSingle(a, t, lda), cu2clSingle(x, t, incx));                          \
    }                                                                                             \
    CU2CL_BLAS packed(cublasHandle_t h, cublasFillMode_t uplo, cublasOperation_t op,              \
                      cublasDiagType_t diag, Int n, const T *a, T *x, Int incx) {                 \
        return routine(h, cu2clTriangular(cu2clBlasPacked, uplo, diag, 0), op, n,                 \
                       cu2clSingle(a, t, 0), cu2clSingle(x, t, incx));                            \
    }

#define CU2CL_BLAS_LEVEL2(P, V, Int, T, t)                                                      \
    CU2CL_BLAS P##gemv##V(cublasHandle_t h, cublasOperation_t op, Int m, Int n, const T *alpha, \
                          const T *a, Int lda, const T *x, Int incx, const T *beta, T *y,       \
                          Int incy) {                                                           \
        return CU2CL_BLAS_MV(t, cu2clGeneral(cu2clBlasFull, 0, 0), op, m, n, lda);              \
    }                                                                                           \
    CU2CL_BLAS P##gbmv##V(cublasHandle_t h, cublasOperation_t op, Int m, Int n, Int kl, Int ku, \
                          const T *alpha, const T *a, Int lda, const T *x, Int incx,            \
                          const T *beta, T *y, Int incy) {                                      \
        return CU2CL_BLAS_MV(t, cu2clGeneral(cu2clBlasBanded, kl, ku), op, m, n, lda);          \
    }                                                                                           \
    CU2CL_BLAS_TRIANGULAR(P##trmv##V, P##tbmv##V, P##tpmv##V, cu2clBlasTrmv, Int, T, t)         \
    CU2CL_BLAS_TRIANGULAR(P##trsv##V, P##tbsv##V, P##tpsv##V, cu2clBlasTrsv, Int, T, t)

#define CU2CL_BLAS_GER(name, op, Int, T, t)                                               \
    CU2CL_BLAS name(cublasHandle_t h, Int m, Int n, const T *alpha, const T *x, Int incx, \
                    const T *y, Int incy, T *a, Int lda) {                                \
        return cu2clBlasRank(h, cu2clGeneral(cu2clBlasFull, 0, 0), op, 1, m, n,           \
                             cu2clScalar(alpha, t), cu2clSingle(x, t, incx),              \
                             cu2clSingle(y, t, incy), cu2clSingle(a, t, lda));            \
    }

// The end of each routine that adds to a symmetric or Hermitian matrix.
#define CU2CL_BLAS_RANK(t, kind, storage, terms, alphaType, y, incy, lda)                          \
    cu2clBlasRank(h, cu2clMirrored(kind, storage, uplo, 0),                                        \
                  kind == cu2clBlasHermitian ? CUBLAS_OP_C : CUBLAS_OP_T, terms, n, n,             \
                  cu2clScalar(alpha, alphaType), cu2clSingle(x, t, incx), cu2clSingle(y, t, incy), \
                  cu2clSingle(a, t, lda))

// `P` is cublasSsy or cublasChe, say. `R` is `T` unless the matrix is Hermitian.
#define CU2CL_BLAS_MIRRORED(P, V, kind, Int, T, t, R, realType)                                    \
    CU2CL_BLAS P##mv##V(cublasHandle_t h, cublasFillMode_t uplo, Int n, const T *alpha,            \
                        const T *a, Int lda, const T *x, Int incx, const T *beta, T *y,            \
                        Int incy) {                                                                \
        return CU2CL_BLAS_MV(t, cu2clMirrored(kind, cu2clBlasFull, uplo, 0), CUBLAS_OP_N, n, n,    \
                             lda);                                                                 \
    }                                                                                              \
    CU2CL_BLAS P##r##V(cublasHandle_t h, cublasFillMode_t uplo, Int n, const R *alpha, const T *x, \
                       Int incx, T *a, Int lda) {                                                  \
        return CU2CL_BLAS_RANK(t, kind, cu2clBlasFull, 1, realType, x, incx, lda);                 \
    }                                                                                              \
    CU2CL_BLAS P##r2##V(cublasHandle_t h, cublasFillMode_t uplo, Int n, const T *alpha,            \
                        const T *x, Int incx, const T *y, Int incy, T *a, Int lda) {               \
        return CU2CL_BLAS_RANK(t, kind, cu2clBlasFull, 2, t, y, incy, lda);                        \
    }

// `P` is cublasSs or cublasCh, say.
#define CU2CL_BLAS_COMPACT(P, V, kind, Int, T, t, R, r)                                           \
    CU2CL_BLAS P##bmv##V(cublasHandle_t h, cublasFillMode_t uplo, Int n, Int k, const T *alpha,   \
                         const T *a, Int lda, const T *x, Int incx, const T *beta, T *y,          \
                         Int incy) {                                                              \
        return CU2CL_BLAS_MV(t, cu2clMirrored(kind, cu2clBlasBanded, uplo, k), CUBLAS_OP_N, n, n, \
                             lda);                                                                \
    }                                                                                             \
    CU2CL_BLAS P##pmv##V(cublasHandle_t h, cublasFillMode_t uplo, Int n, const T *alpha,          \
                         const T *a, const T *x, Int incx, const T *beta, T *y, Int incy) {       \
        return CU2CL_BLAS_MV(t, cu2clMirrored(kind, cu2clBlasPacked, uplo, 0), CUBLAS_OP_N, n, n, \
                             0);                                                                  \
    }                                                                                             \
    CU2CL_BLAS P##pr##V(cublasHandle_t h, cublasFillMode_t uplo, Int n, const R *alpha,           \
                        const T *x, Int incx, T *a) {                                             \
        return CU2CL_BLAS_RANK(t, kind, cu2clBlasPacked, 1, r, x, incx, 0);                       \
    }                                                                                             \
    CU2CL_BLAS P##pr2##V(cublasHandle_t h, cublasFillMode_t uplo, Int n, const T *alpha,          \
                         const T *x, Int incx, const T *y, Int incy, T *a) {                      \
        return CU2CL_BLAS_RANK(t, kind, cu2clBlasPacked, 2, t, y, incy, 0);                       \
    }

// The scalars are of type `S`, and the results of type `Y`.
#define CU2CL_BLAS_GEMV_BATCHES(P, V, Int, T, t, S, scalarType, Y, yType)                         \
    CU2CL_BLAS P##gemvBatched##V(cublasHandle_t h, cublasOperation_t op, Int m, Int n,            \
                                 const S *alpha, const T *const a[], Int lda, const T *const x[], \
                                 Int incx, const S *beta, Y *const y[], Int incy, Int batch) {    \
        return cu2clBlasMv(h, cu2clGeneral(cu2clBlasFull, 0, 0), op, m, n,                        \
                           cu2clScalar(alpha, scalarType), cu2clListed(a, t, lda),                \
                           cu2clListed(x, t, incx), cu2clScalar(beta, scalarType),                \
                           cu2clListed(y, yType, incy), batch);                                   \
    }                                                                                             \
    CU2CL_BLAS P##gemvStridedBatched##V(cublasHandle_t h, cublasOperation_t op, Int m, Int n,     \
                                        const S *alpha, const T *a, Int lda, long long aStride,   \
                                        const T *x, Int incx, long long xStride, const S *beta,   \
                                        Y *y, Int incy, long long yStride, Int batch) {           \
        return cu2clBlasMv(h, cu2clGeneral(cu2clBlasFull, 0, 0), op, m, n,                        \
                           cu2clScalar(alpha, scalarType), cu2clStrided(a, t, lda, aStride),      \
                           cu2clStrided(x, t, incx, xStride), cu2clScalar(beta, scalarType),      \
                           cu2clStrided(y, yType, incy, yStride), batch);                         \
    }

#endif
