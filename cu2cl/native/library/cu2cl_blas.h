// SPDX-License-Identifier: 0BSD
// The few general routines behind cuBLAS's many. Each takes the type, the storage and the batch of
// its operands as values. The support library defines them, and so does the CPU reference.
// Nothing here is public.
#ifndef CU2CL_BLAS_H
#define CU2CL_BLAS_H

#include "cu2cl_cublas_types.h"

#ifdef __cplusplus
extern "C" {
#endif

// A scalar, a vector or a matrix, or a batch of them.
typedef struct {
    const void *address;
    cudaDataType type;
    int64_t step;    // a vector's increment, or a matrix's leading dimension
    int64_t stride;  // from one member of a batch to the next
    int isList;      // the address is that of the members' addresses
} cu2clBlasArray;

typedef enum {
    cu2clBlasGeneral, cu2clBlasSymmetric, cu2clBlasHermitian, cu2clBlasTriangular
} cu2clBlasKind;
typedef enum { cu2clBlasFull, cu2clBlasBanded, cu2clBlasPacked } cu2clBlasStorage;

// Which elements of a matrix are stored, and what the others are.
typedef struct {
    cu2clBlasKind kind;
    cu2clBlasStorage storage;
    cublasFillMode_t uplo;
    cublasDiagType_t diag;
    int64_t below, above;  // the diagonals of a band, beside the main one
} cu2clBlasForm;

typedef enum {
    cu2clBlasDot, cu2clBlasDotc, cu2clBlasNrm2, cu2clBlasAsum, cu2clBlasAmax, cu2clBlasAmin
} cu2clBlasReduction;

// A copy between the host and the device. `stream` is null for one that blocks.
cublasStatus_t cu2clBlasTransfer(int64_t rows, int64_t columns, int64_t elementBytes,
                                 const void *from, int64_t fromStep, void *to, int64_t toStep,
                                 const cudaStream_t *stream);

// ---- Vectors ----

cublasStatus_t cu2clBlasScal(cublasHandle_t h, int64_t n, cu2clBlasArray alpha, cu2clBlasArray x);
cublasStatus_t cu2clBlasAxpy(cublasHandle_t h, int64_t n, cu2clBlasArray alpha, cu2clBlasArray x,
                             cu2clBlasArray y);
cublasStatus_t cu2clBlasCopy(cublasHandle_t h, int64_t n, cu2clBlasArray x, cu2clBlasArray y);
cublasStatus_t cu2clBlasSwap(cublasHandle_t h, int64_t n, cu2clBlasArray x, cu2clBlasArray y);

// All but the dot products get `x` twice.
cublasStatus_t cu2clBlasReduce(cublasHandle_t h, cu2clBlasReduction what, int64_t n,
                               cu2clBlasArray x, cu2clBlasArray y, cu2clBlasArray result);

cublasStatus_t cu2clBlasRot(cublasHandle_t h, int64_t n, cu2clBlasArray x, cu2clBlasArray y,
                            cu2clBlasArray c, cu2clBlasArray s);
cublasStatus_t cu2clBlasRotm(cublasHandle_t h, int64_t n, cu2clBlasArray x, cu2clBlasArray y,
                             const void *param);
cublasStatus_t cu2clBlasRotg(cublasHandle_t h, cudaDataType type, void *a, void *b, void *c,
                             void *s);
cublasStatus_t cu2clBlasRotmg(cublasHandle_t h, cudaDataType type, void *d1, void *d2, void *x1,
                              const void *y1, void *param);

// ---- Matrices and vectors ----

// y = alpha op(A) x + beta y
cublasStatus_t cu2clBlasMv(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, int64_t m,
                           int64_t n, cu2clBlasArray alpha, cu2clBlasArray a, cu2clBlasArray x,
                           cu2clBlasArray beta, cu2clBlasArray y, int64_t batch);

// x = op(A) x, and its inverse
cublasStatus_t cu2clBlasTrmv(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, int64_t n,
                             cu2clBlasArray a, cu2clBlasArray x);
cublasStatus_t cu2clBlasTrsv(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, int64_t n,
                             cu2clBlasArray a, cu2clBlasArray x);

// A += alpha x op(y). A second term is op(alpha) y op(x).
cublasStatus_t cu2clBlasRank(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, int terms,
                             int64_t m, int64_t n, cu2clBlasArray alpha, cu2clBlasArray x,
                             cu2clBlasArray y, cu2clBlasArray a);

// ---- Matrices ----

cublasStatus_t cu2clBlasGemm(cublasHandle_t h, cublasOperation_t opA, cublasOperation_t opB,
                             int64_t m, int64_t n, int64_t k, cu2clBlasArray alpha,
                             cu2clBlasArray a, cu2clBlasArray b, cu2clBlasArray beta,
                             cu2clBlasArray c, int64_t batch);
cublasStatus_t cu2clBlasSymm(cublasHandle_t h, cu2clBlasForm form, cublasSideMode_t side, int64_t m,
                             int64_t n, cu2clBlasArray alpha, cu2clBlasArray a, cu2clBlasArray b,
                             cu2clBlasArray beta, cu2clBlasArray c);

// C = alpha op(A) op(B)' + beta C, in one triangle. A second term has A and B exchanged.
cublasStatus_t cu2clBlasRankK(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, int terms,
                              int64_t n, int64_t k, cu2clBlasArray alpha, cu2clBlasArray a,
                              cu2clBlasArray b, cu2clBlasArray beta, cu2clBlasArray c);

cublasStatus_t cu2clBlasTrmm(cublasHandle_t h, cu2clBlasForm form, cublasSideMode_t side,
                             cublasOperation_t op, int64_t m, int64_t n, cu2clBlasArray alpha,
                             cu2clBlasArray a, cu2clBlasArray b, cu2clBlasArray c);
cublasStatus_t cu2clBlasTrsm(cublasHandle_t h, cu2clBlasForm form, cublasSideMode_t side,
                             cublasOperation_t op, int64_t m, int64_t n, cu2clBlasArray alpha,
                             cu2clBlasArray a, cu2clBlasArray b, int64_t batch);
cublasStatus_t cu2clBlasGeam(cublasHandle_t h, cublasOperation_t opA, cublasOperation_t opB,
                             int64_t m, int64_t n, cu2clBlasArray alpha, cu2clBlasArray a,
                             cu2clBlasArray beta, cu2clBlasArray b, cu2clBlasArray c);
cublasStatus_t cu2clBlasDgmm(cublasHandle_t h, cublasSideMode_t side, int64_t m, int64_t n,
                             cu2clBlasArray a, cu2clBlasArray x, cu2clBlasArray c);

// Copies a triangle into the other storage. `form` is that of `from`.
cublasStatus_t cu2clBlasRepack(cublasHandle_t h, cu2clBlasForm form, int64_t n, cu2clBlasArray from,
                               cu2clBlasArray to);

// ---- Batches of factorisations ----

cublasStatus_t cu2clBlasGetrf(cublasHandle_t h, int n, cu2clBlasArray a, int *pivots, int *infos,
                              int batch);
cublasStatus_t cu2clBlasGetrs(cublasHandle_t h, cublasOperation_t op, int n, int sides,
                              cu2clBlasArray a, const int *pivots, cu2clBlasArray b, int *info,
                              int batch);
cublasStatus_t cu2clBlasGetri(cublasHandle_t h, int n, cu2clBlasArray a, const int *pivots,
                              cu2clBlasArray inverse, int *infos, int batch);
cublasStatus_t cu2clBlasMatinv(cublasHandle_t h, int n, cu2clBlasArray a, cu2clBlasArray inverse,
                               int *infos, int batch);
cublasStatus_t cu2clBlasGeqrf(cublasHandle_t h, int m, int n, cu2clBlasArray a, cu2clBlasArray tau,
                              int *info, int batch);
cublasStatus_t cu2clBlasGels(cublasHandle_t h, cublasOperation_t op, int m, int n, int sides,
                             cu2clBlasArray a, cu2clBlasArray c, int *info, int *infos, int batch);

#ifdef __cplusplus
}
#endif

// ---- Making the operands ----

static inline cu2clBlasArray cu2clStrided(const void *address, cudaDataType type, int64_t step,
                                          int64_t stride) {
    cu2clBlasArray array = {address, type, step, stride, 0};
    return array;
}

static inline cu2clBlasArray cu2clListed(const void *addresses, cudaDataType type, int64_t step) {
    cu2clBlasArray array = {addresses, type, step, 0, 1};
    return array;
}

static inline cu2clBlasArray cu2clSingle(const void *address, cudaDataType type, int64_t step) {
    return cu2clStrided(address, type, step, 0);
}

static inline cu2clBlasArray cu2clScalar(const void *address, cudaDataType type) {
    return cu2clStrided(address, type, 1, 0);
}

static inline cu2clBlasForm cu2clGeneral(cu2clBlasStorage storage, int64_t below, int64_t above) {
    cu2clBlasForm form = {cu2clBlasGeneral, storage, CUBLAS_FILL_MODE_FULL, CUBLAS_DIAG_NON_UNIT,
                          below, above};
    return form;
}

static inline cu2clBlasForm cu2clTriangular(cu2clBlasStorage storage, cublasFillMode_t uplo,
                                            cublasDiagType_t diag, int64_t k) {
    const int isUpper = uplo == CUBLAS_FILL_MODE_UPPER;
    cu2clBlasForm form = {cu2clBlasTriangular, storage, uplo, diag, isUpper ? 0 : k,
                          isUpper ? k : 0};
    return form;
}

static inline cu2clBlasForm cu2clMirrored(cu2clBlasKind kind, cu2clBlasStorage storage,
                                          cublasFillMode_t uplo, int64_t k) {
    cu2clBlasForm form = cu2clTriangular(storage, uplo, CUBLAS_DIAG_NON_UNIT, k);
    form.kind = kind;
    return form;
}

#endif
