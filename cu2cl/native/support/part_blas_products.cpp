// SPDX-License-Identifier: 0BSD
// Products and triangular solutions: every call of CLBlast, and the ways round its limits.
//
// It takes scalars by value, positive increments, one type, and offsets that fit an int. It refuses
// sizes of zero, and lets a NaN through a factor of zero. Its own solvers are not used, since they
// wait for the device and invert blocks, which loses accuracy.
#include "part_blas.h"

#include <clblast_c.h>

#include <climits>
#include <optional>

namespace cu2cl_detail::blas {
namespace {

constexpr CLBlastLayout byColumns = CLBlastLayoutColMajor;

template <class Value> Value valueFor(const Scalar &scalar) {
    if constexpr (std::is_floating_point_v<Value>) {
        return Value(scalar.real);
    } else {
        Value value;
        value.s[0] = scalar.real;
        value.s[1] = scalar.imaginary;
        return value;
    }
}

// Calls `call` with the routine for the job's type, two scalars of that type, and the queue.
template <class S, class D, class C, class Z, class Call>
void callClblast(Job &job, const Scalar &alpha, const Scalar &beta, S s, D d, C c, Z z, Call call) {
    auto with = [&](auto function, auto zero) {
        using Value = decltype(zero);
        return call(function, valueFor<Value>(alpha), valueFor<Value>(beta),
                    &job.loans.stream.queue);
    };
    job.loans.stream.unmarked = true;
    const int status = job.type == CUDA_R_32F   ? with(s, cl_float())
                       : job.type == CUDA_R_64F ? with(d, cl_double())
                       : job.type == CUDA_C_32F ? with(c, cl_float2())
                                                : with(z, cl_double2());
    if (!status) return;
    require(status != CL_MEM_OBJECT_ALLOCATION_FAILURE, cu2clErrorMemoryAllocation);
    refuse(cu2clErrorNotSupported, "CLBlast failed on " + job.loans.stream.device.name +
                                       " with status " + std::to_string(status));
}

// Whether all of it is stored, in the job's type, and within reach of CLBlast's indices.
bool isPlain(const Job &job, const Matrix &matrix) {
    const View &view = matrix.view;
    const Size end = view.offset + matrix.rows * view.rowStep + matrix.columns * view.columnStep +
                     (matrix.batch - 1) * view.stride;
    return view.type == job.type && !(view.flags & ~View::Conjugated) && view.below == noLimit &&
           view.above == noLimit && view.rowStep >= 0 && view.stride >= 0 && end <= INT_MAX;
}

bool isPlainVector(const Job &job, const Matrix &vector) {
    return isPlain(job, vector) && vector.batch == 1 && vector.view.rowStep > 0;
}

struct Storage {
    CLBlastTranspose op;
    size_t leading;
};

// The leading dimension of a matrix that is stored by columns, and otherwise 0.
size_t leadingDimension(const Matrix &matrix) {
    if (matrix.rows > 1 && matrix.view.rowStep != 1) return 0;
    if (matrix.columns == 1) return matrix.rows;
    return matrix.view.columnStep >= matrix.rows ? matrix.view.columnStep : 0;
}

std::optional<Storage> storageOf(const Job &job, const Matrix &matrix) {
    if (!isPlain(job, matrix)) return {};
    const bool isConjugated = matrix.view.flags & View::Conjugated;
    if (size_t leading = leadingDimension(matrix); leading && !isConjugated) {
        return Storage{CLBlastTransposeNo, leading};
    }
    if (size_t leading = leadingDimension(matrix.transposed())) {
        return Storage{isConjugated ? CLBlastTransposeConjugate : CLBlastTransposeYes, leading};
    }
    return {};
}

Storage requireStorage(const Job &job, const Matrix &matrix) {
    const std::optional<Storage> storage = storageOf(job, matrix);
    if (!storage) refuse(cu2clErrorNotSupported, "CLBlast takes no matrix of 2^31 elements");
    return *storage;
}

// What CLBlast needs for its own copies of the operands. It makes none for a small product.
size_t scratchBytes(Job &job, const Matrix &a, const Matrix &b, const Matrix &c) {
    const Storage sa = requireStorage(job, a), sb = requireStorage(job, b);
    const size_t m = c.rows, n = c.columns, k = a.columns, ldc = requireStorage(job, c).leading;
    size_t bytes = 0;
    callClblast(job, 0, 0, CLBlastSGemmTempBufferSize, CLBlastDGemmTempBufferSize,
                CLBlastCGemmTempBufferSize, CLBlastZGemmTempBufferSize,
                [&](auto function, auto, auto, cl_command_queue *queue) {
                    return function(byColumns, sa.op, sb.op, m, n, k, a.view.offset, sa.leading,
                                    b.view.offset, sb.leading, c.view.offset, ldc, queue, &bytes);
                });
    return bytes;
}

// Whether CLBlast takes its kernel for large products, which needs a copy of a matrix at an offset.
bool isLargeProduct(Job &job, Matrix a, const Matrix &b, const Matrix &c) {
    a.view.offset = 1;
    return scratchBytes(job, a, b, c);
}

// With a buffer of ours, so that CLBlast does not allocate one for each call.
void gemm(Job &job, Scalar alpha, const Matrix &a, const Matrix &b, Scalar beta, const Matrix &c) {
    const Storage sa = requireStorage(job, a), sb = requireStorage(job, b);
    const size_t m = c.rows, n = c.columns, k = a.columns, ldc = requireStorage(job, c).leading;
    const size_t bytes = scratchBytes(job, a, b, c);
    cl_mem scratch = bytes ? job.loans.temporary(bytes) : nullptr;
    callClblast(job, alpha, beta, CLBlastSgemmWithTempBuffer, CLBlastDgemmWithTempBuffer,
                CLBlastCgemmWithTempBuffer, CLBlastZgemmWithTempBuffer,
                [&](auto function, auto alpha, auto beta, cl_command_queue *queue) {
                    return function(byColumns, sa.op, sb.op, m, n, k, alpha, a.buffer,
                                    a.view.offset, sa.leading, b.buffer, b.view.offset, sb.leading,
                                    beta, c.buffer, c.view.offset, ldc, queue, nullptr, scratch);
                });
}

void gemmBatch(Job &job, Scalar alpha, const Matrix &a, const Matrix &b, Scalar beta,
               const Matrix &c) {
    const Storage sa = requireStorage(job, a), sb = requireStorage(job, b);
    const size_t ldc = requireStorage(job, c).leading;
    callClblast(job, alpha, beta, CLBlastSgemmStridedBatched, CLBlastDgemmStridedBatched,
                CLBlastCgemmStridedBatched, CLBlastZgemmStridedBatched,
                [&](auto function, auto alpha, auto beta, cl_command_queue *queue) {
                    return function(byColumns, sa.op, sb.op, c.rows, c.columns, a.columns, alpha,
                                    a.buffer, a.view.offset, sa.leading, a.view.stride, b.buffer,
                                    b.view.offset, sb.leading, b.view.stride, beta, c.buffer,
                                    c.view.offset, ldc, c.view.stride, c.batch, queue, nullptr);
                });
}

void multiplyPlain(Job &job, Scalar alpha, const Matrix &a, const Matrix &b, Scalar beta,
                   const Matrix &c) {
    // A batch is a grid's third dimension. In one of large products, CLBlast can ignore offsets and
    // strides, and each member fills the device anyway.
    const Size most = c.batch == 1 || isLargeProduct(job, a, b, c) ? 1 : 65535;
    for (Size first = 0; first < c.batch; first += most) {
        const Size count = std::min(most, c.batch - first);
        (most == 1 ? gemm : gemmBatch)(job, alpha, a.members(first, count), b.members(first, count),
                                       beta, c.members(first, count));
    }
}

// A float holds every sum of 1024 products of bytes exactly.
void multiplyBytes(Job &job, Scalar alpha, const Matrix &a, const Matrix &b, Scalar beta,
                   const Matrix &c) {
    constexpr Size depth = 1024;
    const Job::Lists none;
    Job floats(job.loans, CUDA_R_32F, none);
    const Matrix wideA = floats.copyOf(a), wideB = floats.copyOf(b);
    const Matrix part = job.temporary(c.rows, c.columns, c.batch, CUDA_R_32F);
    for (Size first = 0; first < a.columns; first += depth) {
        const Size count = std::min(depth, a.columns - first);
        multiplyPlain(floats, 1, wideA.block(0, first, a.rows, count),
                      wideB.block(first, 0, count, b.columns), 0, part);
        job.combine(alpha, part, first ? 1 : beta, c, c);
    }
}

}  // namespace

void multiply(Job &job, Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c) {
    if (!a.columns || alpha.is(0)) return job.scale(beta, c);
    if (job.type == CUDA_R_32I) return multiplyBytes(job, alpha, a, b, beta, c);
    if (!leadingDimension(c)) {  // it is stored by rows
        c = c.transposed();
        a = std::exchange(b, a.transposed()).transposed();
    }
    if (!storageOf(job, a)) a = job.copyOf(a);
    if (!storageOf(job, b)) b = job.copyOf(b);
    if (alpha.isOnHost() && beta.isOnHost() && isPlain(job, c) && leadingDimension(c) &&
        (c.view.stride || c.batch == 1)) {
        return multiplyPlain(job, alpha, a, b, beta, c);
    }
    const Matrix product = job.temporary(c.rows, c.columns, c.batch, job.type);
    multiplyPlain(job, 1, a, b, 0, product);
    job.combine(alpha, product, beta, c, c);
}

void multiplySimply(Job &job, Scalar alpha, const Matrix &a, const Matrix &b, Scalar beta,
                    const Matrix &c) {
    job.launch("multiply", c.rows * c.columns * c.batch, c.rows, c.columns, a.columns, c.batch,
               alpha, a, b, beta, c);
}

// It halves the triangle again and again, so that nearly all the work is in products.
void solve(Job &job, const Matrix &a, const Matrix &b) {
    constexpr Size smallest = 32;
    const Size m = b.rows, n = b.columns;
    const bool isUpper = a.view.above, isBanded = a.view.below + a.view.above < noLimit;
    if (m <= smallest || isBanded) {
        return job.launch("substitute", n * b.batch, m, n, b.batch, a, b);
    }
    if (a.view.flags & (View::PackedUpper | View::PackedLower)) {
        const cublasFillMode_t uplo = isUpper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
        return solve(job, job.copyOf(a).triangle(uplo, CUBLAS_DIAG_NON_UNIT), b);
    }
    const Size solved = (m / 2 + smallest - 1) / smallest * smallest, rest = m - solved;
    const Size first = isUpper ? rest : 0, second = isUpper ? 0 : solved;
    const Matrix known = b.block(first, 0, solved, n), unknown = b.block(second, 0, rest, n);
    const Matrix between = a.block(second, first, rest, solved);
    solve(job, a.block(first, first, solved, solved), known);
    const bool isLarge = n >= smallest && rest >= smallest;
    if (isLarge) multiply(job, -1, between, known, 1, unknown);
    if (!isLarge) multiplySimply(job, -1, between, known, 1, unknown);
    solve(job, a.block(second, second, rest, rest), unknown);
}

bool tryAxpy(Job &job, Scalar alpha, const Matrix &x, const Matrix &y) {
    if (!alpha.isOnHost() || !isPlainVector(job, x) || !isPlainVector(job, y)) return false;
    callClblast(job, alpha, 0, CLBlastSaxpy, CLBlastDaxpy, CLBlastCaxpy, CLBlastZaxpy,
                [&](auto function, auto alpha, auto, cl_command_queue *queue) {
                    return function(x.rows, alpha, x.buffer, x.view.offset, x.view.rowStep,
                                    y.buffer, y.view.offset, y.view.rowStep, queue, nullptr);
                });
    return true;
}

bool tryDot(Job &job, bool conjugates, const Matrix &x, const Matrix &y, const Matrix &result) {
    if (!isPlainVector(job, x) || !isPlainVector(job, y) || !isPlain(job, result)) return false;
    callClblast(job, 0, 0, CLBlastSdot, CLBlastDdot, conjugates ? CLBlastCdotc : CLBlastCdotu,
                conjugates ? CLBlastZdotc : CLBlastZdotu,
                [&](auto function, auto, auto, cl_command_queue *queue) {
                    return function(x.rows, result.buffer, result.view.offset, x.buffer,
                                    x.view.offset, x.view.rowStep, y.buffer, y.view.offset,
                                    y.view.rowStep, queue, nullptr);
                });
    return true;
}

bool tryGemv(Job &job, Scalar alpha, const Matrix &a, const Matrix &x, Scalar beta,
             const Matrix &y) {
    const std::optional<Storage> storage = storageOf(job, a);
    if (!storage || !alpha.isOnHost() || !isPlainVector(job, x) || !isPlainVector(job, y)) {
        return false;
    }
    if (beta.is(0)) job.scale(0, y);  // CLBlast would multiply what is there
    const Matrix stored = storage->op == CLBlastTransposeNo ? a : a.transposed();
    callClblast(job, alpha, beta, CLBlastSgemv, CLBlastDgemv, CLBlastCgemv, CLBlastZgemv,
                [&](auto function, auto alpha, auto beta, cl_command_queue *queue) {
                    return function(byColumns, storage->op, stored.rows, stored.columns, alpha,
                                    a.buffer, a.view.offset, storage->leading, x.buffer,
                                    x.view.offset, x.view.rowStep, beta, y.buffer, y.view.offset,
                                    y.view.rowStep, queue, nullptr);
                });
    return true;
}

}  // namespace cu2cl_detail::blas
