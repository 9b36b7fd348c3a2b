// SPDX-License-Identifier: 0BSD
// cuBLAS's batches of LU and QR factorisations, and the solutions that come from them.
#include "part_blas.h"

namespace cu2cl_detail::blas {
namespace {

// `count` integers for each member of a batch, or none if their address is null.
Operand integersOf(const int *address, Size count, Size batch) {
    return vectorOf(cu2clStrided(address, CUDA_R_32I, 1, count), count, address ? batch : 0);
}

// Gives the place of the first invalid argument as LAPACK does, negated, and rejects the call.
void expectArguments(int *info, std::initializer_list<std::pair<int, bool>> validity) {
    expect(info);
    *info = 0;
    for (auto [place, isValid] : validity) {
        if (!isValid) *info = -place;
        expect(isValid);
    }
}

void findZeros(Job &job, const Matrix &a, const Operand &infos) {
    if (infos.shape.isEmpty()) return;
    job.launch("findZero", a.batch, a.columns, a.batch, a, job.write(infos));
}

void factorLu(Job &job, const Matrix &a, bool exchanges, const Matrix &pivots) {
    job.launch("factorLu", a.batch * job.group(), cl_int(a.rows), cl_int(exchanges), a, pivots);
}

void factorQr(Job &job, const Matrix &a, const Matrix &tau, const Matrix &sides) {
    job.launch("factorQr", a.batch * job.group(), cl_int(a.rows), cl_int(a.columns),
               cl_int(sides.columns), a, tau, sides);
}

// B = op(A)^-1 B, given the factors of A. `pivots` is empty if no rows were exchanged.
void solveLu(Job &job, cublasOperation_t op, const Matrix &factors, const Matrix &pivots,
             const Matrix &b) {
    const Matrix lower = factors.triangle(CUBLAS_FILL_MODE_LOWER, CUBLAS_DIAG_UNIT)(op);
    const Matrix upper = factors.triangle(CUBLAS_FILL_MODE_UPPER, CUBLAS_DIAG_NON_UNIT)(op);
    const bool isTurned = op != CUBLAS_OP_N;
    auto exchange = [&] {
        if (pivots.isEmpty()) return;
        job.launch("exchange", b.columns * b.batch, b.rows, b.columns, b.batch, cl_int(isTurned),
                   pivots, b);
    };
    if (!isTurned) exchange();
    solve(job, isTurned ? upper : lower, b);
    solve(job, isTurned ? lower : upper, b);
    if (isTurned) exchange();
}

void invertLu(Job &job, const Matrix &factors, const Matrix &pivots, const Matrix &inverse) {
    Matrix identity;
    identity.view.below = identity.view.above = 0;
    identity.view.flags = View::Unit;
    job.assign(inverse, identity);
    solveLu(job, CUBLAS_OP_N, factors, pivots, inverse);
}

}  // namespace

extern "C" {

cublasStatus_t cu2clBlasGetrf(cublasHandle_t h, int n, cu2clBlasArray a, int *pivots, int *infos,
                              int batch) {
    return routine(h, [&] {
        const Operand ma = matrixOf(a, CUBLAS_OP_N, n, n, batch);
        if (ma.shape.isEmpty()) return;
        enqueue(h, a.type, {ma}, [=](Job &job) {
            const Matrix matrix = job.write(ma);
            factorLu(job, matrix, pivots,
                     pivots ? job.write(integersOf(pivots, n, batch))
                            : job.temporary(n, 1, batch, CUDA_R_32I));
            findZeros(job, matrix, integersOf(infos, 1, batch));
        });
    });
}

cublasStatus_t cu2clBlasGetrs(cublasHandle_t h, cublasOperation_t op, int n, int sides,
                              cu2clBlasArray a, const int *pivots, cu2clBlasArray b, int *info,
                              int batch) {
    return routine(h, [&] {
        expectArguments(info, {{1, unsigned(op) <= CUBLAS_OP_C},
                               {2, n >= 0},
                               {3, sides >= 0},
                               {5, a.step >= std::max(n, 1)},
                               {8, b.step >= std::max(n, 1)},
                               {10, batch >= 0}});
        const Operand ma = matrixOf(a, CUBLAS_OP_N, n, n, batch);
        const Operand mb = matrixOf(b, CUBLAS_OP_N, n, sides, batch);
        if (mb.shape.isEmpty()) return;
        enqueue(h, a.type, {ma, mb}, [=](Job &job) {
            solveLu(job, op, job.read(ma), job.read(integersOf(pivots, n, batch)), job.write(mb));
        });
    });
}

cublasStatus_t cu2clBlasGetri(cublasHandle_t h, int n, cu2clBlasArray a, const int *pivots,
                              cu2clBlasArray inverse, int *infos, int batch) {
    return routine(h, [&] {
        const Operand ma = matrixOf(a, CUBLAS_OP_N, n, n, batch);
        const Operand mc = matrixOf(inverse, CUBLAS_OP_N, n, n, batch);
        if (ma.shape.isEmpty()) return;
        enqueue(h, a.type, {ma, mc}, [=](Job &job) {
            Matrix factors = job.read(ma);
            if (ma.address == mc.address) factors = job.copyOf(factors);
            findZeros(job, factors, integersOf(infos, 1, batch));
            invertLu(job, factors, job.read(integersOf(pivots, n, batch)), job.write(mc));
        });
    });
}

cublasStatus_t cu2clBlasMatinv(cublasHandle_t h, int n, cu2clBlasArray a, cu2clBlasArray inverse,
                               int *infos, int batch) {
    return routine(h, [&] {
        expect(n <= 32);
        const Operand ma = matrixOf(a, CUBLAS_OP_N, n, n, batch);
        const Operand mc = matrixOf(inverse, CUBLAS_OP_N, n, n, batch);
        if (ma.shape.isEmpty()) return;
        enqueue(h, a.type, {ma, mc}, [=](Job &job) {
            const Matrix factors = job.temporary(n, n, batch, job.type);
            const Matrix pivots = job.temporary(n, 1, batch, CUDA_R_32I);
            job.assign(factors, job.read(ma));
            factorLu(job, factors, true, pivots);
            findZeros(job, factors, integersOf(infos, 1, batch));
            invertLu(job, factors, pivots, job.write(mc));
        });
    });
}

cublasStatus_t cu2clBlasGeqrf(cublasHandle_t h, int m, int n, cu2clBlasArray a, cu2clBlasArray tau,
                              int *info, int batch) {
    return routine(h, [&] {
        expectArguments(info,
                        {{1, m >= 0}, {2, n >= 0}, {4, a.step >= std::max(m, 1)}, {7, batch >= 0}});
        const Operand ma = matrixOf(a, CUBLAS_OP_N, m, n, batch);
        const Operand factors = vectorOf(tau, std::min(m, n), batch);
        if (ma.shape.isEmpty()) return;
        enqueue(h, a.type, {ma, factors},
                [=](Job &job) { factorQr(job, job.write(ma), job.write(factors), {}); });
    });
}

cublasStatus_t cu2clBlasGels(cublasHandle_t h, cublasOperation_t op, int m, int n, int sides,
                             cu2clBlasArray a, cu2clBlasArray c, int *info, int *infos, int batch) {
    return routine(h, [&] {
        expectArguments(info, {{1, unsigned(op) <= CUBLAS_OP_C},
                               {2, m >= 0},
                               {3, n >= 0},
                               {4, sides >= 0},
                               {6, a.step >= std::max(m, 1)},
                               {8, c.step >= std::max(m, 1)},
                               {11, batch >= 0}});
        expect(op == CUBLAS_OP_N && m >= n, CUBLAS_STATUS_NOT_SUPPORTED);
        const Operand ma = matrixOf(a, op, m, n, batch), mc = matrixOf(c, op, m, sides, batch);
        if (ma.shape.isEmpty()) return;
        enqueue(h, a.type, {ma, mc}, [=](Job &job) {
            const Matrix matrix = job.write(ma), solutions = job.write(mc);
            factorQr(job, matrix, job.temporary(n, 1, batch, job.type), solutions);
            findZeros(job, matrix, integersOf(infos, 1, batch));
            const Matrix r = matrix.block(0, 0, n, n);
            solve(job, r.triangle(CUBLAS_FILL_MODE_UPPER, CUBLAS_DIAG_NON_UNIT),
                  solutions.block(0, 0, n, sides));
        });
    });
}

}  // extern "C"

}  // namespace cu2cl_detail::blas
