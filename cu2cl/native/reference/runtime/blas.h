// SPDX-License-Identifier: 0BSD
// What the reference's cuBLAS computes with: dense matrices of complex doubles, which are read from
// the program's memory and written back to it. It shares nothing with the support library.
#pragma once

#include <complex>

#include "../../library/cu2cl_blas.h"
#include "runtime.h"

namespace cu2cl_ref::blas {

using Number = std::complex<double>;
using Size = int64_t;
using Array = cu2clBlasArray;
using Form = cu2clBlasForm;

Array memberOf(const Array &batch, Size member);
Number load(const Array &array, Size at);
void store(const Array &array, Size at, Number value);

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

Dense read(const Array &array, Size rows, Size columns, const Form &form = general);
Dense read(const Array &array, cublasOperation_t op, Size rows, Size columns);  // as after `op`
void write(const Array &array, const Dense &matrix, const Form &form = general);
Dense turned(const Dense &matrix, cublasOperation_t op);
Dense solved(const Dense &triangle, bool isUpper, Dense sides);

bool fits(const Array &array, Size rows, Size columns, const Form &form = general);
bool fits(const Array &array, cublasOperation_t op, Size rows, Size columns);

// Runs `work` in the stream's order for each member of a batch, if the arguments are valid.
cublasStatus_t forEach(cublasHandle_t handle, bool isValid, Size batch,
                       std::function<void(Size member)> work);

}  // namespace cu2cl_ref::blas
