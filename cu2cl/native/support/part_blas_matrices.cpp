// SPDX-License-Identifier: 0BSD
// cuBLAS's levels 2 and 3, and its other routines on whole matrices.
#include "part_blas.h"

namespace cu2cl_detail::blas {
namespace {

// With a factor of zero, a matrix is not read, and may be no matrix at all.
Operand usedIf(bool isUsed, Operand operand) {
    if (!isUsed) operand.shape.batch = 0;
    return operand;
}

void expectSide(cublasSideMode_t side) { expect(unsigned(side) <= CUBLAS_SIDE_RIGHT); }

// The mixtures of types that cuBLAS multiplies, less those of complex bytes.
bool canMultiply(Type scalars, Type a, Type b, Type c) {
    if (a != b) return false;
    if (scalars == CUDA_R_32I) return a == CUDA_R_8I && c == CUDA_R_32I;
    if (scalars != CUDA_R_32F) return a == scalars && c == scalars;
    if (a == CUDA_R_8I) return c == CUDA_R_32F;
    return arithmeticFor(a) == CUDA_R_32F && (c == a || c == CUDA_R_32F);
}

// C = alpha op(A) B + beta C, or the same with A on the right.
void multiplyOnSide(cublasHandle_t h, const cu2clBlasForm &form, cublasSideMode_t side,
                    cublasOperation_t op, Size m, Size n, Scalar alpha, const cu2clBlasArray &a,
                    const cu2clBlasArray &b, Scalar beta, const cu2clBlasArray &c) {
    expectSide(side), expectValid(op);
    const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
    const Operand ma = usedIf(!alpha.is(0), matrixOf(a, form, order, order));
    const Operand mb = usedIf(!alpha.is(0), matrixOf(b, CUBLAS_OP_N, m, n));
    const Operand mc = matrixOf(c, CUBLAS_OP_N, m, n);
    if (mc.shape.isEmpty()) return;
    enqueue(h, c.type, {}, [=](Job &job) {
        Matrix left = job.read(ma)(op), right = job.read(mb);
        if (mb.address == mc.address && !alpha.is(0)) right = job.copyOf(right);
        if (side == CUBLAS_SIDE_RIGHT) std::swap(left, right);
        multiply(job, alpha, left, right, beta, job.write(mc));
    });
}

}  // namespace

extern "C" {

// ---- Matrices and vectors ----

cublasStatus_t cu2clBlasMv(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, Size m,
                           Size n, cu2clBlasArray alpha, cu2clBlasArray a, cu2clBlasArray x,
                           cu2clBlasArray beta, cu2clBlasArray y, Size batch) {
    return routine(h, [&] {
        expectValid(op), expect(x.step && y.step);
        const Operand given = matrixOf(a, form, m, n, batch);
        if (given.shape.isEmpty()) return;
        const Scalar first = scalarOf(h, alpha), second = scalarOf(h, beta);
        const Operand ma = usedIf(!first.is(0), given);
        const Operand vx = usedIf(!first.is(0), vectorOf(x, given.shape(op).columns, batch));
        const Operand vy = vectorOf(y, given.shape(op).rows, batch);
        enqueue(h, alpha.type, {ma, vx, vy}, [=](Job &job) {
            const Matrix matrix = job.read(ma)(op), from = job.read(vx), to = job.write(vy);
            if (first.is(0)) return job.scale(second, to);
            if (tryGemv(job, first, matrix, from, second, to)) return;
            multiplySimply(job, first, matrix, from, second, to);
        });
    });
}

cublasStatus_t cu2clBlasTrmv(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, Size n,
                             cu2clBlasArray a, cu2clBlasArray x) {
    return routine(h, [&] {
        expectValid(op), expect(x.step);
        const Operand ma = matrixOf(a, form, n, n), vx = vectorOf(x, n);
        if (!n) return;
        enqueue(h, a.type, {}, [=](Job &job) {
            const Matrix vector = job.write(vx);
            multiplySimply(job, 1, job.read(ma)(op), job.copyOf(vector), 0, vector);
        });
    });
}

cublasStatus_t cu2clBlasTrsv(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, Size n,
                             cu2clBlasArray a, cu2clBlasArray x) {
    return routine(h, [&] {
        expectValid(op), expect(x.step);
        const Operand ma = matrixOf(a, form, n, n), vx = vectorOf(x, n);
        if (!n) return;
        enqueue(h, a.type, {}, [=](Job &job) { solve(job, job.read(ma)(op), job.write(vx)); });
    });
}

cublasStatus_t cu2clBlasRank(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, int terms,
                             Size m, Size n, cu2clBlasArray alpha, cu2clBlasArray x,
                             cu2clBlasArray y, cu2clBlasArray a) {
    return routine(h, [&] {
        expect(x.step && y.step);
        const Operand ma = matrixOf(a, form, m, n), vx = vectorOf(x, m), vy = vectorOf(y, n);
        if (ma.shape.isEmpty()) return;
        const Scalar factor = scalarOf(h, alpha);
        if (factor.is(0)) return;
        const Scalar mirrored = op == CUBLAS_OP_C ? factor.with(Scalar::Conjugated) : factor;
        enqueue(h, a.type, {}, [=](Job &job) {
            const Matrix u = job.read(vx), v = job.read(vy), matrix = job.write(ma);
            multiplySimply(job, factor, u, v(op), 1, matrix);
            if (terms == 2) multiplySimply(job, mirrored, v, u(op), 1, matrix);
        });
    });
}

// ---- Matrices ----

cublasStatus_t cu2clBlasGemm(cublasHandle_t h, cublasOperation_t opA, cublasOperation_t opB, Size m,
                             Size n, Size k, cu2clBlasArray alpha, cu2clBlasArray a,
                             cu2clBlasArray b, cu2clBlasArray beta, cu2clBlasArray c, Size batch) {
    return routine(h, [&] {
        Operand ma = matrixOf(a, opA, m, k, batch), mb = matrixOf(b, opB, k, n, batch);
        const Operand mc = matrixOf(c, CUBLAS_OP_N, m, n, batch);
        expect(canMultiply(alpha.type, a.type, b.type, c.type), CUBLAS_STATUS_NOT_SUPPORTED);
        if (mc.shape.isEmpty()) return;
        const Scalar first = scalarOf(h, alpha), second = scalarOf(h, beta);
        ma = usedIf(!first.is(0), ma), mb = usedIf(!first.is(0), mb);
        enqueue(h, arithmeticFor(alpha.type), {ma, mb, mc}, [=](Job &job) {
            multiply(job, first, job.read(ma)(opA), job.read(mb)(opB), second, job.write(mc));
        });
    });
}

cublasStatus_t cu2clBlasSymm(cublasHandle_t h, cu2clBlasForm form, cublasSideMode_t side, Size m,
                             Size n, cu2clBlasArray alpha, cu2clBlasArray a, cu2clBlasArray b,
                             cu2clBlasArray beta, cu2clBlasArray c) {
    return routine(h, [&] {
        multiplyOnSide(h, form, side, CUBLAS_OP_N, m, n, scalarOf(h, alpha), a, b,
                       scalarOf(h, beta), c);
    });
}

cublasStatus_t cu2clBlasTrmm(cublasHandle_t h, cu2clBlasForm form, cublasSideMode_t side,
                             cublasOperation_t op, Size m, Size n, cu2clBlasArray alpha,
                             cu2clBlasArray a, cu2clBlasArray b, cu2clBlasArray c) {
    return routine(
        h, [&] { multiplyOnSide(h, form, side, op, m, n, scalarOf(h, alpha), a, b, 0, c); });
}

cublasStatus_t cu2clBlasRankK(cublasHandle_t h, cu2clBlasForm form, cublasOperation_t op, int terms,
                              Size n, Size k, cu2clBlasArray alpha, cu2clBlasArray a,
                              cu2clBlasArray b, cu2clBlasArray beta, cu2clBlasArray c) {
    return routine(h, [&] {
        const cublasOperation_t mirror =
            form.kind == cu2clBlasHermitian ? CUBLAS_OP_C : CUBLAS_OP_T;
        expect(op == CUBLAS_OP_N || op == mirror || !isComplex(c.type));
        Operand ma = matrixOf(a, op, n, k), mb = matrixOf(b, op, n, k);
        const Operand mc = matrixOf(c, form, n, n);
        if (!n) return;
        const Scalar first = scalarOf(h, alpha), second = scalarOf(h, beta);
        const Scalar mirrored = mirror == CUBLAS_OP_C ? first.with(Scalar::Conjugated) : first;
        ma = usedIf(!first.is(0), ma), mb = usedIf(!first.is(0), mb);
        enqueue(h, c.type, {}, [=](Job &job) {
            const Matrix u = job.read(ma)(op), v = job.read(mb)(op), result = job.write(mc);
            multiply(job, first, u, v(mirror), second, result);
            if (terms == 2) multiply(job, mirrored, v, u(mirror), 1, result);
        });
    });
}

cublasStatus_t cu2clBlasTrsm(cublasHandle_t h, cu2clBlasForm form, cublasSideMode_t side,
                             cublasOperation_t op, Size m, Size n, cu2clBlasArray alpha,
                             cu2clBlasArray a, cu2clBlasArray b, Size batch) {
    return routine(h, [&] {
        expectSide(side), expectValid(op);
        const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
        Operand ma = matrixOf(a, form, order, order, batch);
        const Operand mb = matrixOf(b, CUBLAS_OP_N, m, n, batch);
        if (mb.shape.isEmpty()) return;
        const Scalar factor = scalarOf(h, alpha);
        ma = usedIf(!factor.is(0), ma);
        enqueue(h, b.type, {ma, mb}, [=](Job &job) {
            const Matrix triangle = job.read(ma)(op), sides = job.write(mb);
            job.scale(factor, sides);
            if (factor.is(0)) return;
            if (side == CUBLAS_SIDE_LEFT) return solve(job, triangle, sides);
            solve(job, triangle.transposed(), sides.transposed());
        });
    });
}

cublasStatus_t cu2clBlasGeam(cublasHandle_t h, cublasOperation_t opA, cublasOperation_t opB, Size m,
                             Size n, cu2clBlasArray alpha, cu2clBlasArray a, cu2clBlasArray beta,
                             cu2clBlasArray b, cu2clBlasArray c) {
    return routine(h, [&] {
        const Operand mc = matrixOf(c, CUBLAS_OP_N, m, n);
        // A factor on the device may be zero, and its matrix null.
        auto factorFor = [&](const cu2clBlasArray &factor, const cu2clBlasArray &matrix) {
            const Scalar given = scalarOf(h, factor);
            return given.isOnHost() || matrix.address ? given : 0;
        };
        auto operandFor = [&](const Scalar &factor, const cu2clBlasArray &x, cublasOperation_t op) {
            expectValid(op);
            if (factor.is(0)) return usedIf(false, mc);
            expect(x.address != c.address || !factor.isOnHost() ||
                   (op == CUBLAS_OP_N && x.step == c.step));
            return matrixOf(x, op, m, n);
        };
        const Scalar first = factorFor(alpha, a), second = factorFor(beta, b);
        const Operand ma = operandFor(first, a, opA), mb = operandFor(second, b, opB);
        if (mc.shape.isEmpty()) return;
        enqueue(h, c.type, {}, [=](Job &job) {
            job.combine(first, job.read(ma)(opA), second, job.read(mb)(opB), job.write(mc));
        });
    });
}

cublasStatus_t cu2clBlasDgmm(cublasHandle_t h, cublasSideMode_t side, Size m, Size n,
                             cu2clBlasArray a, cu2clBlasArray x, cu2clBlasArray c) {
    return routine(h, [&] {
        expectSide(side);
        const Operand ma = matrixOf(a, CUBLAS_OP_N, m, n), mc = matrixOf(c, CUBLAS_OP_N, m, n);
        const Operand vx = vectorOf(x, side == CUBLAS_SIDE_LEFT ? m : n);
        if (mc.shape.isEmpty()) return;
        enqueue(h, c.type, {}, [=](Job &job) {
            Matrix left = job.read(vx), right = job.read(ma);
            left.columns = left.rows;
            left.view.below = left.view.above = 0;
            if (side == CUBLAS_SIDE_RIGHT) std::swap(left, right);
            multiplySimply(job, 1, left, right, 0, job.write(mc));
        });
    });
}

cublasStatus_t cu2clBlasRepack(cublasHandle_t h, cu2clBlasForm form, Size n, cu2clBlasArray from,
                               cu2clBlasArray to) {
    return routine(h, [&] {
        const Operand source = matrixOf(from, form, n, n);
        form.storage = form.storage == cu2clBlasFull ? cu2clBlasPacked : cu2clBlasFull;
        const Operand target = matrixOf(to, form, n, n);
        enqueue(h, to.type, {}, [=](Job &job) { job.assign(job.write(target), job.read(source)); });
    });
}

}  // extern "C"

}  // namespace cu2cl_detail::blas
