// SPDX-License-Identifier: 0BSD
// cuBLAS as plain loops, in double precision.
#include "blas.h"

namespace cu2cl_ref::blas {
namespace {

// In the host's pointer mode a scalar is read at the call, and otherwise when the work runs.
class Factor {
public:
    Factor(cublasHandle_t h, const Array &given)
        : given_(given), isLate_(!h || h->pointerMode == CUBLAS_POINTER_MODE_DEVICE),
          value_(isLate_ || !given.address ? 0 : load(given, 0)) {}
    Number operator()() const { return isLate_ ? load(given_, 0) : value_; }
    bool isZero() const { return (*this)() == 0.0; }

private:
    Array given_;
    bool isLate_;
    Number value_;
};

Dense readVector(const Array &vector, Size n) {
    Dense column(n, 1);
    for (Size i = 0; i < n; ++i) column(i, 0) = load(vector, along(vector, n, i));
    return column;
}

void writeVector(const Array &vector, const Dense &column) {
    for (Size i = 0; i < column.rows; ++i)
        store(vector, along(vector, column.rows, i), column(i, 0));
}

// sum += factor a b
void addProduct(Dense &sum, Number factor, const Dense &a, const Dense &b) {
    for (Size j = 0; j < b.columns; ++j) {
        for (Size l = 0; l < a.columns; ++l) {
            const Number weight = times(factor, b(l, j));
            for (Size i = 0; i < a.rows; ++i) sum(i, j) += times(weight, a(i, l));
        }
    }
}

Dense scaled(Number factor, Dense matrix) {
    for (Number &x : matrix.numbers) x = times(factor, x);
    return matrix;
}

// A matrix whose factor is zero is not read.
Dense readScaled(Number factor, const Array &array, Size rows, Size columns,
                 const Form &form = general) {
    return factor == 0.0 ? Dense(rows, columns) : scaled(factor, read(array, rows, columns, form));
}

// The diagonals of op(A) beside the main one, so that a band is never written out.
std::pair<Size, Size> reachOf(const Form &form, cublasOperation_t op, Size m, Size n) {
    const bool isBanded = form.storage == cu2clBlasBanded;
    Size below = isBanded ? form.below : m, above = isBanded ? form.above : n;
    if (form.kind == cu2clBlasTriangular) (form.uplo == CUBLAS_FILL_MODE_UPPER ? below : above) = 0;
    else if (form.kind != cu2clBlasGeneral) below = above = std::max(below, above);
    return op == CUBLAS_OP_N ? std::pair(below, above) : std::pair(above, below);
}

Number valueAfter(cublasOperation_t op, const Array &a, const Form &form, Size order, Size i,
                  Size j) {
    if (op == CUBLAS_OP_N) return valueAt(a, form, order, i, j);
    const Number value = valueAt(a, form, order, j, i);
    return op == CUBLAS_OP_C ? conj(value) : value;
}

Dense timesVector(const Array &a, const Form &form, cublasOperation_t op, Size m, Size n,
                  const Dense &x) {
    const auto [below, above] = reachOf(form, op, m, n);
    Dense y(op == CUBLAS_OP_N ? m : n, 1);
    for (Size i = 0; i < y.rows; ++i) {
        for (Size j = std::max<Size>(i - below, 0); j < x.rows && j <= i + above; ++j) {
            y(i, 0) += times(valueAfter(op, a, form, m, i, j), x(j, 0));
        }
    }
    return y;
}

cublasStatus_t once(cublasHandle_t h, bool isValid, std::function<void()> work) {
    return forEach(h, isValid, 1, [work](Size) { work(); });
}

// Gives x and y the values that `change` makes of each pair.
cublasStatus_t eachPair(cublasHandle_t h, Size n, Array x, Array y, bool writesX,
                        std::function<void(Number &, Number &)> change) {
    return once(h, true, [=] {
        for (Size i = 0; i < n; ++i) {
            Number u = load(x, along(x, n, i)), v = load(y, along(y, n, i));
            change(u, v);
            if (writesX) store(x, along(x, n, i), u);
            store(y, along(y, n, i), v);
        }
    });
}

// A result in the host's pointer mode is there when the call returns.
cublasStatus_t awaited(cublasHandle_t h, cublasStatus_t status) {
    if (status || h->pointerMode == CUBLAS_POINTER_MODE_DEVICE) return status;
    return finish(h->stream) ? CUBLAS_STATUS_EXECUTION_FAILED : status;
}

Number reduced(cu2clBlasReduction what, Size n, const Array &x, const Array &y) {
    if (n <= 0 || (what > cu2clBlasDotc && x.step <= 0)) return 0;
    Number sum;
    long double squares = 0;
    double best = 0;
    for (Size i = 0; i < n; ++i) {
        const Number u = load(x, along(x, n, i));
        const double size = std::abs(u.real()) + std::abs(u.imag());
        if (what <= cu2clBlasDotc) {
            sum += times(what == cu2clBlasDotc ? conj(u) : u, load(y, along(y, n, i)));
        } else if (what == cu2clBlasNrm2) {
            squares += norm(std::complex<long double>(u));
        } else if (what == cu2clBlasAsum) {
            sum += size;
        } else if (!i || (what == cu2clBlasAmax ? size > best : size < best)) {
            best = size, sum = i + 1;
        }
    }
    return what == cu2clBlasNrm2 ? Number(std::sqrt(squares)) : sum;
}

cublasStatus_t onSide(cublasHandle_t h, Form form, cublasSideMode_t side, cublasOperation_t op,
                      Size m, Size n, Factor alpha, Array a, Array b, const Array *beta, Array c) {
    const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
    const bool hasBeta = beta;
    const Factor second = hasBeta ? Factor(h, *beta) : alpha;
    return once(h, fits(a, order, order, form) && fits(b, m, n) && fits(c, m, n), [=] {
        Dense sum = readScaled(hasBeta ? second() : 0, c, m, n);
        if (!alpha.isZero()) {
            Dense left = turned(read(a, order, order, form), op), right = read(b, m, n);
            if (side == CUBLAS_SIDE_RIGHT) std::swap(left, right);
            addProduct(sum, alpha(), left, right);
        }
        write(c, sum);
    });
}

}  // namespace

extern "C" {

cublasStatus_t cu2clBlasTransfer(Size rows, Size columns, Size bytes, const void *from,
                                 Size fromStep, void *to, Size toStep, const cudaStream_t *stream) {
    if (rows < 0 || columns < 0 || bytes <= 0 || fromStep <= 0 || toStep <= 0) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    if (columns == 1) fromStep = toStep = rows;
    const cudaError_t error =
        stream ? cudaMemcpy2DAsync(to, toStep * bytes, from, fromStep * bytes, rows * bytes,
                                   columns, cudaMemcpyDefault, *stream)
               : cudaMemcpy2D(to, toStep * bytes, from, fromStep * bytes, rows * bytes, columns,
                              cudaMemcpyDefault);
    return error ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS;
}

// ---- Vectors ----

cublasStatus_t cu2clBlasScal(cublasHandle_t h, Size n, Array alpha, Array x) {
    return eachPair(h, x.step > 0 ? n : 0, x, x, false,
                    [factor = Factor(h, alpha)](Number &u, Number &v) { v = times(factor(), u); });
}

cublasStatus_t cu2clBlasAxpy(cublasHandle_t h, Size n, Array alpha, Array x, Array y) {
    return eachPair(h, n, x, y, false, [factor = Factor(h, alpha)](Number &u, Number &v) {
        if (!factor.isZero()) v += times(factor(), u);
    });
}

cublasStatus_t cu2clBlasCopy(cublasHandle_t h, Size n, Array x, Array y) {
    return eachPair(h, n, x, y, false, [](Number &u, Number &v) { v = u; });
}

cublasStatus_t cu2clBlasSwap(cublasHandle_t h, Size n, Array x, Array y) {
    return eachPair(h, n, x, y, true, [](Number &u, Number &v) { std::swap(u, v); });
}

cublasStatus_t cu2clBlasReduce(cublasHandle_t h, cu2clBlasReduction what, Size n, Array x, Array y,
                               Array result) {
    return awaited(h, once(h, result.address, [=] { store(result, 0, reduced(what, n, x, y)); }));
}

cublasStatus_t cu2clBlasRot(cublasHandle_t h, Size n, Array x, Array y, Array c, Array s) {
    const Factor cosine(h, c), sine(h, s);
    return eachPair(h, n, x, y, true, [=](Number &u, Number &v) {
        const Number old = u;
        u = cosine() * old + sine() * v;
        v = cosine() * v - conj(sine()) * old;
    });
}

cublasStatus_t cu2clBlasRotm(cublasHandle_t h, Size n, Array x, Array y, const void *param) {
    std::vector<Factor> p;
    for (int i = 0; i < 5; ++i) p.emplace_back(h, memberOf(cu2clStrided(param, x.type, 1, 1), i));
    return eachPair(h, n, x, y, true, [=](Number &u, Number &v) {
        const Number flag = p[0](), old = u;
        if (flag == -2.0) return;
        u = (flag == 0.0 ? 1 : p[1]()) * old + (flag == 1.0 ? 1 : p[3]()) * v;
        v = (flag == 1.0 ? -1 : p[2]()) * old + (flag == 0.0 ? 1 : p[4]()) * v;
    });
}

cublasStatus_t cu2clBlasRotg(cublasHandle_t h, cudaDataType type, void *a, void *b, void *c,
                             void *s) {
    const cudaDataType real = type == CUDA_C_32F   ? CUDA_R_32F
                              : type == CUDA_C_64F ? CUDA_R_64F
                                                   : type;
    const auto work = [=] {
        const Number u = load(cu2clScalar(a, type), 0), v = load(cu2clScalar(b, type), 0);
        const Number lead = type != real || abs(u) > abs(v) ? u : v;
        const Number r = lead == 0.0 ? v : lead / abs(lead) * std::hypot(abs(u), abs(v));
        const bool isLevel = r == 0.0 && type == real;
        const Number cosine = r == 0.0 ? isLevel : u / r, sine = r == 0.0 ? !isLevel : conj(v / r);
        const Number z = abs(u) > abs(v) || isLevel ? sine : cosine == 0.0 ? 1 : 1.0 / cosine;
        store(cu2clScalar(a, type), 0, r);
        if (type == real) store(cu2clScalar(b, type), 0, z);
        store(cu2clScalar(c, real), 0, cosine);
        store(cu2clScalar(s, type), 0, sine);
    };
    return awaited(h, once(h, true, work));
}

// ---- Matrices and vectors ----

cublasStatus_t cu2clBlasMv(cublasHandle_t h, Form form, cublasOperation_t op, Size m, Size n,
                           Array alpha, Array a, Array x, Array beta, Array y, Size batch) {
    const Factor first(h, alpha), second(h, beta);
    const Size in = op == CUBLAS_OP_N ? n : m, out = op == CUBLAS_OP_N ? m : n;
    return forEach(
        h, fits(a, m, n, form) && x.step && y.step, m && n ? batch : 0, [=](Size member) {
            const Array result = memberOf(y, member);
            Dense sum = second.isZero() ? Dense(out, 1) : scaled(second(), readVector(result, out));
            if (!first.isZero()) {
                const Dense vector = readVector(memberOf(x, member), in);
                const Dense product = timesVector(memberOf(a, member), form, op, m, n, vector);
                for (Size i = 0; i < out; ++i) sum(i, 0) += times(first(), product(i, 0));
            }
            writeVector(result, sum);
        });
}

cublasStatus_t cu2clBlasTrmv(cublasHandle_t h, Form form, cublasOperation_t op, Size n, Array a,
                             Array x) {
    return once(h, fits(a, n, n, form) && x.step,
                [=] { writeVector(x, timesVector(a, form, op, n, n, readVector(x, n))); });
}

cublasStatus_t cu2clBlasTrsv(cublasHandle_t h, Form form, cublasOperation_t op, Size n, Array a,
                             Array x) {
    return once(h, fits(a, n, n, form) && x.step, [=] {
        const auto [below, above] = reachOf(form, op, n, n);
        Dense v = readVector(x, n);
        for (Size step = 0; step < n; ++step) {
            const Size i = above ? n - 1 - step : step;
            for (Size j = std::max<Size>(i - below, 0); j < n && j <= i + above; ++j) {
                if (j != i) v(i, 0) -= times(valueAfter(op, a, form, n, i, j), v(j, 0));
            }
            v(i, 0) /= valueAfter(op, a, form, n, i, i);
        }
        writeVector(x, v);
    });
}

cublasStatus_t cu2clBlasRank(cublasHandle_t h, Form form, cublasOperation_t op, int terms, Size m,
                             Size n, Array alpha, Array x, Array y, Array a) {
    return once(h, fits(a, m, n, form) && x.step && y.step, [=, factor = Factor(h, alpha)] {
        if (factor.isZero()) return;
        const Dense u = readVector(x, m), v = readVector(y, n);
        Dense sum = read(a, m, n, form);
        addProduct(sum, factor(), u, turned(v, op));
        if (terms == 2)
            addProduct(sum, op == CUBLAS_OP_C ? conj(factor()) : factor(), v, turned(u, op));
        write(a, sum, form);
    });
}

// ---- Matrices ----

cublasStatus_t cu2clBlasGemm(cublasHandle_t h, cublasOperation_t opA, cublasOperation_t opB, Size m,
                             Size n, Size k, Array alpha, Array a, Array b, Array beta, Array c,
                             Size batch) {
    const Factor first(h, alpha), second(h, beta);
    const bool isValid = fits(a, opA, m, k) && fits(b, opB, k, n) && fits(c, m, n);
    return forEach(h, isValid, batch, [=](Size member) {
        Dense sum = readScaled(second(), memberOf(c, member), m, n);
        if (!first.isZero()) {
            addProduct(sum, first(), read(memberOf(a, member), opA, m, k),
                       read(memberOf(b, member), opB, k, n));
        }
        write(memberOf(c, member), sum);
    });
}

cublasStatus_t cu2clBlasSymm(cublasHandle_t h, Form form, cublasSideMode_t side, Size m, Size n,
                             Array alpha, Array a, Array b, Array beta, Array c) {
    return onSide(h, form, side, CUBLAS_OP_N, m, n, {h, alpha}, a, b, &beta, c);
}

cublasStatus_t cu2clBlasTrmm(cublasHandle_t h, Form form, cublasSideMode_t side,
                             cublasOperation_t op, Size m, Size n, Array alpha, Array a, Array b,
                             Array c) {
    return onSide(h, form, side, op, m, n, {h, alpha}, a, b, nullptr, c);
}

cublasStatus_t cu2clBlasRankK(cublasHandle_t h, Form form, cublasOperation_t op, int terms, Size n,
                              Size k, Array alpha, Array a, Array b, Array beta, Array c) {
    const Factor first(h, alpha), second(h, beta);
    const bool isHermitian = form.kind == cu2clBlasHermitian;
    const cublasOperation_t mirror = isHermitian ? CUBLAS_OP_C : CUBLAS_OP_T;
    return once(h, fits(a, op, n, k) && fits(b, op, n, k) && fits(c, n, n, form), [=] {
        Dense sum = readScaled(second(), c, n, n, form);
        if (!first.isZero()) {
            const Dense u = read(a, op, n, k), v = read(b, op, n, k);
            addProduct(sum, first(), u, turned(v, mirror));
            if (terms == 2)
                addProduct(sum, isHermitian ? conj(first()) : first(), v, turned(u, mirror));
        }
        write(c, sum, form);
    });
}

cublasStatus_t cu2clBlasTrsm(cublasHandle_t h, Form form, cublasSideMode_t side,
                             cublasOperation_t op, Size m, Size n, Array alpha, Array a, Array b,
                             Size batch) {
    const Factor factor(h, alpha);
    const bool isLeft = side == CUBLAS_SIDE_LEFT;
    const bool isUpper = (form.uplo == CUBLAS_FILL_MODE_UPPER) == (op == CUBLAS_OP_N);
    const cublasOperation_t flip = isLeft ? CUBLAS_OP_N : CUBLAS_OP_T;
    const Size order = isLeft ? m : n;
    return forEach(h, fits(a, order, order, form) && fits(b, m, n), batch, [=](Size member) {
        Dense sides = turned(readScaled(factor(), memberOf(b, member), m, n), flip);
        if (!factor.isZero()) {
            const Dense triangle = turned(read(memberOf(a, member), order, order, form), op);
            sides = solved(turned(triangle, flip), isUpper == isLeft, sides);
        }
        write(memberOf(b, member), turned(sides, flip));
    });
}

cublasStatus_t cu2clBlasGeam(cublasHandle_t h, cublasOperation_t opA, cublasOperation_t opB, Size m,
                             Size n, Array alpha, Array a, Array beta, Array b, Array c) {
    const Factor first(h, alpha), second(h, beta);
    return once(h, fits(c, m, n), [=] {
        Dense sum = first.isZero() ? Dense(m, n) : scaled(first(), read(a, opA, m, n));
        const Dense term = second.isZero() ? Dense(m, n) : scaled(second(), read(b, opB, m, n));
        for (Size i = 0; i < m * n; ++i) sum.numbers[i] += term.numbers[i];
        write(c, sum);
    });
}

cublasStatus_t cu2clBlasDgmm(cublasHandle_t h, cublasSideMode_t side, Size m, Size n, Array a,
                             Array x, Array c) {
    const bool isLeft = side == CUBLAS_SIDE_LEFT;
    return once(h, fits(a, m, n) && fits(c, m, n), [=] {
        const Dense diagonal = readVector(x, isLeft ? m : n);
        Dense matrix = read(a, m, n);
        for (Size j = 0; j < n; ++j) {
            for (Size i = 0; i < m; ++i)
                matrix(i, j) = times(matrix(i, j), diagonal(isLeft ? i : j, 0));
        }
        write(c, matrix);
    });
}

cublasStatus_t cu2clBlasRepack(cublasHandle_t h, Form form, Size n, Array from, Array to) {
    Form other = form;
    other.storage = form.storage == cu2clBlasFull ? cu2clBlasPacked : cu2clBlasFull;
    return once(h, fits(from, n, n, form) && fits(to, n, n, other),
                [=] { write(to, read(from, n, n, form), other); });
}

}  // extern "C"

}  // namespace cu2cl_ref::blas
