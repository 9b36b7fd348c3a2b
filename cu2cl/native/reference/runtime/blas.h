// SPDX-License-Identifier: 0BSD
// What the reference's cuBLAS computes with: dense matrices of complex doubles, which are read from
// the program's memory and written back to it. It shares nothing with the support library.
#pragma once

#include <complex>

#include "../../library/cu2cl_blas.h"
#include "cu2cl_ref/small_floats.h"
#include "runtime.h"

namespace cu2cl_ref::blas {

using Number = std::complex<double>;
using Size = int64_t;
using Array = cu2clBlasArray;
using Form = cu2clBlasForm;

// Where a vector's element is.
inline Size along(const Array &vector, Size n, Size i) {
    return (vector.step < 0 ? i - (n - 1) : i) * vector.step;
}

struct Dense {
    Dense(Size rows, Size columns) : rows(rows), columns(columns), numbers(rows * columns) {}
    Number &operator()(Size i, Size j) { return numbers[i + j * rows]; }
    Number operator()(Size i, Size j) const { return numbers[i + j * rows]; }

    Size rows, columns;
    std::vector<Number> numbers;
};

const Form general = cu2clGeneral(cu2clBlasFull, 0, 0);

template <class Value> Value &element(const Array &array, Size at) {
    return static_cast<Value *>(const_cast<void *>(array.address))[at];
}

inline Array memberOf(const Array &batch, Size member) {
    Array one = batch;
    const cudaDataType type = batch.type;
    const Size bytes = type == CUDA_R_8I                           ? 1
                       : type == CUDA_R_16F || type == CUDA_R_16BF ? 2
                       : type == CUDA_R_32F || type == CUDA_R_32I  ? 4
                       : type == CUDA_C_64F                        ? 16
                                                                   : 8;
    one.address = batch.isList ? element<const char *>(batch, member)
                               : &element<const char>(batch, member * batch.stride * bytes);
    return one;
}

inline Number load(const Array &array, Size at) {
    switch (array.type) {
    case CUDA_R_8I: return element<signed char>(array, at);
    case CUDA_R_32I: return element<int>(array, at);
    case CUDA_R_16F: return SmallFormat<10>::decode(element<unsigned short>(array, at));
    case CUDA_R_16BF: return SmallFormat<7>::decode(element<unsigned short>(array, at));
    case CUDA_R_32F: return element<float>(array, at);
    case CUDA_R_64F: return element<double>(array, at);
    case CUDA_C_32F: return element<std::complex<float>>(array, at);
    case CUDA_C_64F: return element<Number>(array, at);
    default: giveUp("its cuBLAS lacks the type " + std::to_string(array.type));
    }
}

inline void store(const Array &array, Size at, Number value) {
    const double real = value.real();
    switch (array.type) {
    case CUDA_R_32I: element<int>(array, at) = int(Size(real)); break;
    case CUDA_R_64I: element<Size>(array, at) = Size(real); break;
    case CUDA_R_16F: element<unsigned short>(array, at) = SmallFormat<10>::encode(real); break;
    case CUDA_R_16BF: element<unsigned short>(array, at) = SmallFormat<7>::encode(real); break;
    case CUDA_R_32F: element<float>(array, at) = float(real); break;
    case CUDA_R_64F: element<double>(array, at) = real; break;
    case CUDA_C_32F: element<std::complex<float>>(array, at) = value; break;
    case CUDA_C_64F: element<Number>(array, at) = value; break;
    default: giveUp("its cuBLAS lacks the type " + std::to_string(array.type));
    }
}

// Where a matrix's element is, or -1 if it is not stored.
inline Size placeOf(const Array &array, const Form &form, Size order, Size i, Size j) {
    const bool isUpper = form.uplo == CUBLAS_FILL_MODE_UPPER;
    if (form.kind != cu2clBlasGeneral && (isUpper ? i > j : i < j)) return -1;
    if (form.storage == cu2clBlasFull) return i + j * array.step;
    if (form.storage == cu2clBlasPacked) {
        return i + (isUpper ? j * (j + 1) : j * (2 * order - j - 1)) / 2;
    }
    if (i - j > form.below || j - i > form.above) return -1;
    return form.above + i - j + j * array.step;
}

inline Number valueAt(const Array &array, const Form &form, Size order, Size i, Size j) {
    const bool isHermitian = form.kind == cu2clBlasHermitian;
    if (i == j && form.diag == CUBLAS_DIAG_UNIT) return 1;
    if (const Size at = placeOf(array, form, order, i, j); at >= 0) {
        return isHermitian && i == j ? load(array, at).real() : load(array, at);
    }
    const Size across = placeOf(array, form, order, j, i);
    if (across < 0 || (!isHermitian && form.kind != cu2clBlasSymmetric)) return 0;
    return isHermitian ? conj(load(array, across)) : load(array, across);
}

// A real factor leaves an infinite part on its own.
inline Number times(Number a, Number b) {
    if (!a.imag() && !b.imag()) return a.real() * b.real();
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

inline Dense read(const Array &array, Size rows, Size columns, const Form &form = general) {
    Dense matrix(rows, columns);
    for (Size j = 0; j < columns; ++j) {
        for (Size i = 0; i < rows; ++i) matrix(i, j) = valueAt(array, form, rows, i, j);
    }
    return matrix;
}

inline Dense turned(const Dense &matrix, cublasOperation_t op) {
    if (op == CUBLAS_OP_N) return matrix;
    Dense result(matrix.columns, matrix.rows);
    for (Size j = 0; j < matrix.columns; ++j) {
        for (Size i = 0; i < matrix.rows; ++i) {
            result(j, i) = op == CUBLAS_OP_C ? conj(matrix(i, j)) : matrix(i, j);
        }
    }
    return result;
}

// The sizes are those after `op`.
inline Dense read(const Array &array, cublasOperation_t op, Size rows, Size columns) {
    return op == CUBLAS_OP_N ? read(array, rows, columns) : turned(read(array, columns, rows), op);
}

inline void write(const Array &array, const Dense &matrix, const Form &form = general) {
    for (Size j = 0; j < matrix.columns; ++j) {
        for (Size i = 0; i < matrix.rows; ++i) {
            const Size at = placeOf(array, form, matrix.rows, i, j);
            const bool isReal = i == j && form.kind == cu2clBlasHermitian;
            if (at >= 0) store(array, at, isReal ? matrix(i, j).real() : matrix(i, j));
        }
    }
}

inline Dense solved(const Dense &triangle, bool isUpper, Dense sides) {
    const Size m = sides.rows;
    for (Size j = 0; j < sides.columns; ++j) {
        for (Size step = 0; step < m; ++step) {
            const Size k = isUpper ? m - 1 - step : step;
            sides(k, j) /= triangle(k, k);
            for (Size i = isUpper ? 0 : k + 1; i < (isUpper ? k : m); ++i) {
                sides(i, j) -= times(triangle(i, k), sides(k, j));
            }
        }
    }
    return sides;
}

inline bool fits(const Array &array, Size rows, Size columns, const Form &form = general) {
    if (rows < 0 || columns < 0 || form.below < 0 || form.above < 0) return false;
    if (form.storage == cu2clBlasBanded) return array.step > form.below + form.above;
    return form.storage == cu2clBlasPacked || array.step >= std::max<Size>(rows, 1);
}

inline bool fits(const Array &array, cublasOperation_t op, Size rows, Size columns) {
    if (op == CUBLAS_OP_N) return fits(array, rows, columns);
    return op <= CUBLAS_OP_C && fits(array, columns, rows);
}

// Runs `work` in the stream's order for each member of a batch, if the arguments are valid.
inline cublasStatus_t forEach(cublasHandle_t handle, bool isValid, Size batch,
                              std::function<void(Size member)> work) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (!isValid || batch < 0) return CUBLAS_STATUS_INVALID_VALUE;
    const auto all = [=](bool) {
        for (Size member = 0; member < batch; ++member) work(member);
    };
    return submit(handle->stream, {all}) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

}  // namespace cu2cl_ref::blas
