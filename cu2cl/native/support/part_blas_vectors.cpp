// SPDX-License-Identifier: 0BSD
// cuBLAS's level 1: vectors, their reductions, and plane rotations.
#include <array>
#include <cmath>

#include "part_blas.h"

namespace cu2cl_detail::blas {
namespace {

Type realPartOf(Type type) {
    return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

// The type of arithmetic for two vectors, which must be of one floating type.
Type arithmeticOf(const cu2clBlasArray &x, const cu2clBlasArray &y) {
    const Type type = arithmeticFor(x.type), real = realPartOf(type);
    expect(x.type == y.type && (real == CUDA_R_32F || real == CUDA_R_64F),
           CUBLAS_STATUS_NOT_SUPPORTED);
    return type;
}

Scalar factorOf(cublasHandle_t h, const cu2clBlasArray &factor, Type arithmetic) {
    const Type type = arithmeticFor(factor.type);
    expect(type == arithmetic || type == realPartOf(arithmetic), CUBLAS_STATUS_NOT_SUPPORTED);
    return scalarOf(h, factor);
}

// (x, y) = (p x + q y, r x + s y), or else (y, x).
void turn(cublasHandle_t h, Size n, const cu2clBlasArray &x, const cu2clBlasArray &y, bool swaps,
          const std::array<Scalar, 4> &by) {
    const Operand vx = vectorOf(x, n), vy = vectorOf(y, n);
    enqueue(h, arithmeticOf(x, y), {}, [=](Job &job) {
        job.launch("turn", n, n, cl_int(swaps), job.write(vx), job.write(vy), by[0], by[1], by[2],
                   by[3]);
    });
}

void reduceInto(Job &job, cu2clBlasReduction what, const Operand &vx, const Operand &vy,
                const Matrix &result) {
    const bool isDot = what == cu2clBlasDot || what == cu2clBlasDotc;
    const Matrix x = job.read(vx), y = isDot ? job.read(vy) : x;
    if (isDot && tryDot(job, what == cu2clBlasDotc, x, y, result)) return;
    constexpr size_t partialBytes = 32;
    const Size groups = std::min<Size>(x.rows / (8 * job.group()) + 1, 2048);
    cl_mem partials = job.loans.temporary(groups * partialBytes);
    job.launch("reduce", groups * job.group(), cl_int(what), 0, x.rows, x, y, partials, result);
    job.launch("reduce", job.group(), cl_int(what), 1, groups, x, y, partials, result);
}

// ---- The few numbers that describe a rotation, with which the host computes ----

void copyNumbers(cublasHandle_t h, void *to, const void *from, size_t bytes) {
    expect(to && from);
    if (h->pointerMode == CUBLAS_POINTER_MODE_HOST) return void(std::memcpy(to, from, bytes));
    const StreamPtr stream = findStream(h->stream);
    refuseCapturing(*stream);
    transfer({to, bytes}, {from, bytes}, cu2clMemcpyDefault, h->stream, Timing::Blocking,
             [](Stream &stream, const Range &to, const Range &from) {
                 enqueueCopy(stream, to.address, from.address, to.bytes);
             });
}

using Numbers = std::array<double, 5>;

Numbers fetch(cublasHandle_t h, Type type, const void *from, int count = 1) {
    Numbers numbers{};
    std::array<float, 5> floats{};
    const bool isDouble = realPartOf(type) == CUDA_R_64F;
    copyNumbers(h, isDouble ? static_cast<void *>(&numbers) : &floats, from, count * bytesOf(type));
    if (!isDouble) std::copy(floats.begin(), floats.end(), numbers.begin());
    return numbers;
}

void deliver(cublasHandle_t h, Type type, void *to, const Numbers &numbers, int count = 1) {
    std::array<float, 5> floats;
    std::copy(numbers.begin(), numbers.end(), floats.begin());
    const bool isDouble = realPartOf(type) == CUDA_R_64F;
    copyNumbers(h, to, isDouble ? static_cast<const void *>(&numbers) : &floats,
                count * bytesOf(type));
}

// A modified rotation is a flag and a matrix by columns, some of whose elements the flag implies.
Numbers writtenOut(const Numbers &p) {
    if (p[0] < 0) return p;
    return p[0] == 0 ? Numbers{-1, 1, p[2], p[3], 1} : Numbers{-1, p[1], -1, 1, p[4]};
}

// The rotation that zeroes y, for weights d1 and d2. What the flag implies stays as it is in `p`.
void findModifiedRotation(double &d1, double &d2, double &x, double y, Numbers &p) {
    const double q1 = d1 * x * x, q2 = d2 * y * y;
    if (d1 >= 0 && d2 * y == 0) return void(p[0] = -2);
    const bool keepsOrder = std::abs(q1) > std::abs(q2);
    const double growth = 1 + (keepsOrder ? q2 / q1 : q1 / q2);
    if (d1 < 0 || (keepsOrder ? growth <= 0 : q2 < 0)) {
        p = {-1, 0, 0, 0, 0};
        d1 = d2 = x = 0;
        return;
    }
    if (keepsOrder) {
        p = {0, p[1], -y / x, d2 * y / (d1 * x), p[4]};
    } else {
        p = {1, d1 * x / (d2 * y), p[2], p[3], x / y};
        std::swap(d1, d2);
        x = y;
    }
    d1 /= growth, d2 /= growth, x *= growth;

    // The weights are kept near 1, and their rows make up for it.
    constexpr double step = 4096, limit = step * step;
    for (int row : {0, 1}) {
        double &d = row ? d2 : d1;
        while (d && std::isfinite(d) && (std::abs(d) <= 1 / limit || std::abs(d) >= limit)) {
            const double factor = std::abs(d) >= limit ? step : 1 / step;
            p = writtenOut(p);
            d /= factor * factor, p[1 + row] *= factor, p[3 + row] *= factor;
            if (!row) x *= factor;
        }
    }
}

}  // namespace

extern "C" {

cublasStatus_t cu2clBlasScal(cublasHandle_t h, Size n, cu2clBlasArray alpha, cu2clBlasArray x) {
    return routine(h, [&] {
        const Type type = arithmeticOf(x, x);
        if (n <= 0 || x.step <= 0) return;
        const Scalar factor = factorOf(h, alpha, type).with(Scalar::EvenIfZero);
        enqueue(h, type, {},
                [=, vx = vectorOf(x, n)](Job &job) { job.scale(factor, job.write(vx)); });
    });
}

cublasStatus_t cu2clBlasAxpy(cublasHandle_t h, Size n, cu2clBlasArray alpha, cu2clBlasArray x,
                             cu2clBlasArray y) {
    return routine(h, [&] {
        const Type type = arithmeticOf(x, y);
        if (n <= 0) return;
        const Scalar factor = factorOf(h, alpha, type);
        if (factor.is(0)) return;
        enqueue(h, type, {}, [=, vx = vectorOf(x, n), vy = vectorOf(y, n)](Job &job) {
            const Matrix from = job.read(vx), to = job.write(vy);
            if (!tryAxpy(job, factor, from, to)) job.combine(factor, from, 1, to, to);
        });
    });
}

cublasStatus_t cu2clBlasCopy(cublasHandle_t h, Size n, cu2clBlasArray x, cu2clBlasArray y) {
    return routine(h, [&] {
        const Type type = arithmeticOf(x, y);
        if (n <= 0) return;
        enqueue(h, type, {}, [vx = vectorOf(x, n), vy = vectorOf(y, n)](Job &job) {
            job.assign(job.write(vy), job.read(vx));
        });
    });
}

cublasStatus_t cu2clBlasSwap(cublasHandle_t h, Size n, cu2clBlasArray x, cu2clBlasArray y) {
    return routine(h, [&] {
        if (n > 0) turn(h, n, x, y, true, {});
    });
}

cublasStatus_t cu2clBlasReduce(cublasHandle_t h, cu2clBlasReduction what, Size n, cu2clBlasArray x,
                               cu2clBlasArray y, cu2clBlasArray result) {
    return routine(h, [&] {
        const Type type = arithmeticOf(x, y);
        const bool isDot = what == cu2clBlasDot || what == cu2clBlasDotc;
        expect(what >= cu2clBlasAmax ||
                   arithmeticFor(result.type) == (isDot ? type : realPartOf(type)),
               CUBLAS_STATUS_NOT_SUPPORTED);
        expect(result.address);
        const Operand vx = vectorOf(x, n), vy = vectorOf(y, n), place = vectorOf(result, 1);
        const size_t bytes = bytesOf(result.type);
        const bool isEmpty = n <= 0 || (!isDot && x.step <= 0);
        void *to = const_cast<void *>(result.address);

        if (h->pointerMode == CUBLAS_POINTER_MODE_DEVICE) {
            if (isEmpty) return succeed(cu2clMemsetAsync(to, 0, bytes, h->stream));
            return enqueue(h, type, {},
                           [=](Job &job) { reduceInto(job, what, vx, vy, job.write(place)); });
        }
        if (isEmpty) return void(std::memset(to, 0, bytes));
        const StreamPtr stream = findStream(h->stream);
        refuseCapturing(*stream);
        char value[16];
        enqueue(h, type, {}, [&](Job &job) {
            const Matrix found = job.temporary(1, 1, 1, result.type);
            reduceInto(job, what, vx, vy, found);
            check(stream->tryEnqueue(clEnqueueReadBuffer, found.buffer, CL_FALSE, 0, bytes, value),
                  "reading a result of cuBLAS");
        });
        synchronize(stream->device, {stream->end()});
        std::memcpy(to, value, bytes);
    });
}

cublasStatus_t cu2clBlasRot(cublasHandle_t h, Size n, cu2clBlasArray x, cu2clBlasArray y,
                            cu2clBlasArray c, cu2clBlasArray s) {
    return routine(h, [&] {
        const Type type = arithmeticOf(x, y);
        if (n <= 0) return;
        const Scalar cosine = factorOf(h, c, type), sine = factorOf(h, s, type);
        const Scalar back = sine.with(Scalar::Conjugated).with(Scalar::Negated);
        turn(h, n, x, y, false, {cosine, sine, back, cosine});
    });
}

cublasStatus_t cu2clBlasRotm(cublasHandle_t h, Size n, cu2clBlasArray x, cu2clBlasArray y,
                             const void *param) {
    return routine(h, [&] {
        if (n <= 0) return;
        const Numbers p = writtenOut(fetch(h, x.type, param, 5));
        if (p[0] != -2) turn(h, n, x, y, false, {p[1], p[3], p[2], p[4]});
    });
}

cublasStatus_t cu2clBlasRotg(cublasHandle_t h, Type type, void *a, void *b, void *c, void *s) {
    return routine(h, [&] {
        const Numbers u = fetch(h, type, a), v = fetch(h, type, b);
        const double sizeU = std::hypot(u[0], u[1]), sizeV = std::hypot(v[0], v[1]);
        const double length = std::hypot(sizeU, sizeV);
        Numbers r = u, cosine{1}, sine{};
        if (!isComplex(type)) {
            if (length) {
                r = {std::copysign(length, sizeU > sizeV ? u[0] : v[0])};
                cosine = {u[0] / r[0]}, sine = {v[0] / r[0]};
            }
            // One number from which the rotation can be found again.
            deliver(h, type, b,
                    {sizeU > sizeV || !length ? sine[0]
                     : cosine[0]              ? 1 / cosine[0]
                                              : 1});
        } else if (sizeU) {
            const double re = u[0] / sizeU, im = u[1] / sizeU;
            r = {re * length, im * length}, cosine = {sizeU / length};
            sine = {(re * v[0] + im * v[1]) / length, (im * v[0] - re * v[1]) / length};
        } else {
            r = v, cosine = {0}, sine = {1};
        }
        deliver(h, type, a, r);
        deliver(h, realPartOf(type), c, cosine);
        deliver(h, type, s, sine);
    });
}

cublasStatus_t cu2clBlasRotmg(cublasHandle_t h, Type type, void *d1, void *d2, void *x1,
                              const void *y1, void *param) {
    return routine(h, [&] {
        Numbers first = fetch(h, type, d1), second = fetch(h, type, d2), x = fetch(h, type, x1);
        Numbers p = fetch(h, type, param, 5);
        findModifiedRotation(first[0], second[0], x[0], fetch(h, type, y1)[0], p);
        deliver(h, type, d1, first);
        deliver(h, type, d2, second);
        deliver(h, type, x1, x);
        deliver(h, type, param, p, 5);
    });
}

}  // extern "C"

}  // namespace cu2cl_detail::blas
