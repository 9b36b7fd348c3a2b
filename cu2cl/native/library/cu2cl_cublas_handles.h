// SPDX-License-Identifier: 0BSD
// cuBLAS's handles, their settings, and the names of its statuses.
#ifndef CU2CL_CUBLAS_HANDLES_H
#define CU2CL_CUBLAS_HANDLES_H

#include <stdlib.h>

#include "cu2cl_blas.h"

#define CU2CL_BLAS static inline cublasStatus_t

CU2CL_BLAS cublasCreate_v2(cublasHandle_t *handle) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = (cublasHandle_t)calloc(1, sizeof **handle);
    return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

CU2CL_BLAS cublasDestroy_v2(cublasHandle_t h) {
    if (!h) return CUBLAS_STATUS_NOT_INITIALIZED;
    cudaDeviceSynchronize();  // as cuBLAS does
    free(h);
    return CUBLAS_STATUS_SUCCESS;
}

#define CU2CL_BLAS_SETTING(getter, setter, Type, field, isValid) \
    CU2CL_BLAS getter(cublasHandle_t h, Type *value) {           \
        if (!h) return CUBLAS_STATUS_NOT_INITIALIZED;            \
        if (!value) return CUBLAS_STATUS_INVALID_VALUE;          \
        *value = h->field;                                       \
        return CUBLAS_STATUS_SUCCESS;                            \
    }                                                            \
    CU2CL_BLAS setter(cublasHandle_t h, Type value) {            \
        if (!h) return CUBLAS_STATUS_NOT_INITIALIZED;            \
        if (!(isValid)) return CUBLAS_STATUS_INVALID_VALUE;      \
        h->field = value;                                        \
        return CUBLAS_STATUS_SUCCESS;                            \
    }

CU2CL_BLAS_SETTING(cublasGetStream_v2, cublasSetStream_v2, cudaStream_t, stream, 1)
CU2CL_BLAS_SETTING(cublasGetPointerMode_v2, cublasSetPointerMode_v2, cublasPointerMode_t,
                   pointerMode, (unsigned)value <= 1)
CU2CL_BLAS_SETTING(cublasGetAtomicsMode, cublasSetAtomicsMode, cublasAtomicsMode_t, atomicsMode,
                   (unsigned)value <= 1)
CU2CL_BLAS_SETTING(cublasGetMathMode, cublasSetMathMode, cublasMath_t, mathMode,
                   ((unsigned)value & ~16u) <= 3)
CU2CL_BLAS_SETTING(cublasGetSmCountTarget, cublasSetSmCountTarget, int, multiprocessors, value >= 0)

// The library has working memory of its own.
CU2CL_BLAS cublasSetWorkspace_v2(cublasHandle_t h, void *workspace, size_t bytes) {
    (void)bytes;
    if (!h) return CUBLAS_STATUS_NOT_INITIALIZED;
    return (uintptr_t)workspace % 256 ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;
}

CU2CL_BLAS cublasGetVersion_v2(cublasHandle_t h, int *version) {
    (void)h;
    if (!version) return CUBLAS_STATUS_INVALID_VALUE;
    *version = CUBLAS_VERSION;
    return CUBLAS_STATUS_SUCCESS;
}

CU2CL_BLAS cublasGetProperty(libraryPropertyType type, int *value) {
    const int values[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
    if (!value || (unsigned)type > 2) return CUBLAS_STATUS_INVALID_VALUE;
    *value = values[type];
    return CUBLAS_STATUS_SUCCESS;
}

static inline size_t cublasGetCudartVersion(void) { return CUDART_VERSION; }

// Programs print these, so the texts are cuBLAS's.
#define CU2CL_BLAS_STATUSES(EACH)                                                     \
    EACH(CUBLAS_STATUS_SUCCESS, "success")                                            \
    EACH(CUBLAS_STATUS_NOT_INITIALIZED, "the library was not initialized")            \
    EACH(CUBLAS_STATUS_ALLOC_FAILED, "the resource allocation failed")                \
    EACH(CUBLAS_STATUS_INVALID_VALUE,                                                 \
         "an unsupported value or parameter was passed to the function")              \
    EACH(CUBLAS_STATUS_ARCH_MISMATCH,                                                 \
         "the function requires an architectural feature absent from the device")     \
    EACH(CUBLAS_STATUS_MAPPING_ERROR, "an access to GPU memory space failed")         \
    EACH(CUBLAS_STATUS_EXECUTION_FAILED, "the function failed to launch on the GPU")  \
    EACH(CUBLAS_STATUS_INTERNAL_ERROR, "an internal operation failed")                \
    EACH(CUBLAS_STATUS_NOT_SUPPORTED, "the requested functionality is not supported") \
    EACH(CUBLAS_STATUS_LICENSE_ERROR, "the license check failed")
#define CU2CL_BLAS_NAME(code, text) if (status == code) return #code;
#define CU2CL_BLAS_TEXT(code, text) if (status == code) return text;

static inline const char *cublasGetStatusName(cublasStatus_t status) {
    CU2CL_BLAS_STATUSES(CU2CL_BLAS_NAME)
    return "unrecognized status";
}

static inline const char *cublasGetStatusString(cublasStatus_t status) {
    CU2CL_BLAS_STATUSES(CU2CL_BLAS_TEXT)
    return "unrecognized status";
}

#endif
