// SPDX-License-Identifier: 0BSD
// cuBLAS's batches of factorisations as plain loops.
#include "blas.h"

namespace cu2cl_ref::blas {
namespace {

int firstZero(const Dense &a) {
    for (Size i = 0; i < std::min(a.rows, a.columns); ++i) {
        if (a(i, i) == 0.0) return i + 1;
    }
    return 0;
}

void exchangeRows(Dense &a, Size i, Size other) {
    for (Size j = 0; j < a.columns; ++j) std::swap(a(i, j), a(other, j));
}

void factorLu(Dense &a, int *pivots) {
    const auto size = [](Number x) { return std::abs(x.real()) + std::abs(x.imag()); };
    for (Size k = 0; k < a.rows; ++k) {
        Size best = k;
        for (Size i = k; pivots && i < a.rows; ++i)
            best = size(a(i, k)) > size(a(best, k)) ? i : best;
        if (pivots) pivots[k] = best + 1;
        exchangeRows(a, k, best);
        for (Size i = k + 1; i < a.rows && a(k, k) != 0.0; ++i) {
            a(i, k) /= a(k, k);
            for (Size j = k + 1; j < a.rows; ++j) a(i, j) -= a(i, k) * a(k, j);
        }
    }
}

Dense solvedLu(const Dense &factors, const int *pivots, cublasOperation_t op, Dense b) {
    const Size n = factors.rows;
    const Dense upper = turned(factors, op);
    Dense lower = upper;
    for (Size i = 0; i < n; ++i) lower(i, i) = 1;
    if (op == CUBLAS_OP_N) {
        for (Size i = 0; pivots && i < n; ++i) exchangeRows(b, i, pivots[i] - 1);
        return solved(upper, true, solved(lower, false, b));
    }
    b = solved(lower, true, solved(upper, false, b));
    for (Size i = n; pivots && i-- > 0;) exchangeRows(b, i, pivots[i] - 1);
    return b;
}

Dense inverseOf(const Dense &factors, const int *pivots) {
    Dense identity(factors.rows, factors.rows);
    for (Size i = 0; i < factors.rows; ++i) identity(i, i) = 1;
    return solvedLu(factors, pivots, CUBLAS_OP_N, identity);
}

// Householder's reflections, which are applied to `sides` too. Gives their factors.
Dense factorQr(Dense &a, Dense &sides) {
    Dense tau(std::min(a.rows, a.columns), 1);
    for (Size k = 0; k < tau.rows; ++k) {
        const Number head = a(k, k);
        double rest = 0;
        for (Size i = k + 1; i < a.rows; ++i) rest += norm(a(i, k));
        if (!rest && !head.imag()) continue;
        const double beta = -std::copysign(std::sqrt(rest + norm(head)), head.real());
        tau(k, 0) = (beta - head) / beta;
        for (Size i = k; i < a.rows; ++i) a(i, k) = i == k ? 1 : a(i, k) / (head - beta);
        for (Dense *target : {&a, &sides}) {
            for (Size j = target == &a ? k + 1 : 0; j < target->columns; ++j) {
                Number sum;
                for (Size i = k; i < a.rows; ++i) sum += conj(a(i, k)) * (*target)(i, j);
                for (Size i = k; i < a.rows; ++i)
                    (*target)(i, j) -= conj(tau(k, 0)) * sum * a(i, k);
            }
        }
        a(k, k) = beta;
    }
    return tau;
}

template <class Integer> Integer *partOf(Integer *all, Size each, Size member) {
    return all ? all + each * member : nullptr;
}

}  // namespace

extern "C" {

cublasStatus_t cu2clBlasGetrf(cublasHandle_t h, int n, Array a, int *pivots, int *infos,
                              int batch) {
    return forEach(h, fits(a, n, n), batch, [=](Size member) {
        Dense matrix = read(memberOf(a, member), n, n);
        factorLu(matrix, partOf(pivots, n, member));
        write(memberOf(a, member), matrix);
        if (infos) infos[member] = firstZero(matrix);
    });
}

cublasStatus_t cu2clBlasGetrs(cublasHandle_t h, cublasOperation_t op, int n, int sides, Array a,
                              const int *pivots, Array b, int *info, int batch) {
    if (info) *info = 0;
    return forEach(h, fits(a, n, n) && fits(b, n, sides), batch, [=](Size member) {
        const Dense factors = read(memberOf(a, member), n, n),
                    given = read(memberOf(b, member), n, sides);
        write(memberOf(b, member), solvedLu(factors, partOf(pivots, n, member), op, given));
    });
}

cublasStatus_t cu2clBlasGetri(cublasHandle_t h, int n, Array a, const int *pivots, Array inverse,
                              int *infos, int batch) {
    return forEach(h, fits(a, n, n) && fits(inverse, n, n), batch, [=](Size member) {
        const Dense factors = read(memberOf(a, member), n, n);
        write(memberOf(inverse, member), inverseOf(factors, partOf(pivots, n, member)));
        if (infos) infos[member] = firstZero(factors);
    });
}

cublasStatus_t cu2clBlasMatinv(cublasHandle_t h, int n, Array a, Array inverse, int *infos,
                               int batch) {
    return forEach(h, fits(a, n, n) && fits(inverse, n, n) && n <= 32, batch, [=](Size member) {
        Dense factors = read(memberOf(a, member), n, n);
        int pivots[32];
        factorLu(factors, pivots);
        write(memberOf(inverse, member), inverseOf(factors, pivots));
        if (infos) infos[member] = firstZero(factors);
    });
}

cublasStatus_t cu2clBlasGeqrf(cublasHandle_t h, int m, int n, Array a, Array tau, int *info,
                              int batch) {
    if (info) *info = 0;
    return forEach(h, fits(a, m, n), batch, [=](Size member) {
        Dense matrix = read(memberOf(a, member), m, n), none(m, 0);
        write(memberOf(tau, member), factorQr(matrix, none));
        write(memberOf(a, member), matrix);
    });
}

cublasStatus_t cu2clBlasGels(cublasHandle_t h, cublasOperation_t op, int m, int n, int sides,
                             Array a, Array c, int *info, int *infos, int batch) {
    if (op != CUBLAS_OP_N || m < n) return CUBLAS_STATUS_NOT_SUPPORTED;
    if (info) *info = 0;
    return forEach(h, fits(a, m, n) && fits(c, m, sides), batch, [=](Size member) {
        const Array result = memberOf(c, member);
        Dense matrix = read(memberOf(a, member), m, n), given = read(result, m, sides);
        factorQr(matrix, given);
        write(memberOf(a, member), matrix);
        write(result, given);
        write(result, solved(matrix, true, read(result, n, sides)));
        if (infos) infos[member] = firstZero(matrix);
    });
}

}  // extern "C"

}  // namespace cu2cl_ref::blas
