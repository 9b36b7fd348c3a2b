// SPDX-License-Identifier: 0BSD
// Running a plan: gathering its input into packed form, transforming that, and scattering it.
#include <algorithm>

#include "part_fft.h"

namespace cu2cl_detail::fft {
namespace {

// A real row of even length is transformed as half as many complex numbers, whose real and
// imaginary parts are its even and odd elements. One of odd length gets imaginary parts of zero.
// The inverse of a real transform is the forward one between two conjugations.
const char layoutSource[] = R"(
#ifdef DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 pair;
#else
typedef float real;
typedef float2 pair;
#endif

enum { COMPLEX, REAL, SPECTRUM };

pair conjugate(pair z) { return (pair)(z.x, -z.y); }

// The place of number i among rows of this width. Its w is beyond the batch if there is none.
ulong4 place(ulong i, ulong width, ulong4 n) {
    ulong row = i / width, plane = row / n.y, batch = plane / n.z;
    return (ulong4)(i - row * width, row - plane * n.y, plane - batch * n.z, batch);
}

// Column x in the row of the opposite frequencies.
ulong4 opposite(ulong4 p, ulong x, ulong4 n) {
    return (ulong4)(x, p.y ? n.y - p.y : 0, p.z ? n.z - p.z : 0, p.w);
}

ulong offset(ulong4 p, ulong4 s) { return p.x * s.x + p.y * s.y + p.z * s.z + p.w * s.w; }

// The step between the spectrum of a real row and that of its pairs, which is the same both ways.
pair combine(pair a, pair b, ulong x, ulong length) {
    real angle = (real)(2 * x) / (real)length, c = cospi(angle), s = sinpi(angle);
    pair d = a - b;
    return a + b + (pair)(c * d.y - s * d.x, -c * d.x - s * d.y);
}

// The first and the middle column hold their own conjugates. As in FFTW, whatever in them breaks
// that symmetry is ignored.
pair frequency(__global const pair *spectrum, ulong4 p, ulong4 n, ulong4 strides) {
    pair z = spectrum[offset(p, strides)];
    if (p.x != 0 && 2 * p.x != n.x) return z;
    return (z + conjugate(spectrum[offset(opposite(p, p.x, n), strides)])) * (real)0.5f;
}

__kernel void gather(__global pair *packed, __global const real *data, ulong start, int form,
                     ulong width, ulong4 n, ulong4 strides) {
    ulong i = get_global_id(0);
    ulong4 p = place(i, width, n);
    if (p.w >= n.w) return;
    __global const real *reals = data + start;
    __global const pair *pairs = (__global const pair *)reals;
    if (form == COMPLEX) {
        packed[i] = pairs[offset(p, strides)];
    } else if (form == REAL && n.x % 2) {
        packed[i] = (pair)(reals[offset(p, strides)], (real)0);
    } else if (form == REAL) {
        ulong even = offset(p, strides) + p.x * strides.x;
        packed[i] = (pair)(reals[even], reals[even + strides.x]);
    } else if (n.x % 2) {
        packed[i] = 2 * p.x < n.x ? conjugate(pairs[offset(p, strides)])
                                  : pairs[offset(opposite(p, n.x - p.x, n), strides)];
    } else {
        pair mirrored = frequency(pairs, opposite(p, width - p.x, n), n, strides);
        packed[i] = combine(conjugate(frequency(pairs, p, n, strides)), mirrored, p.x, n.x);
    }
}

__kernel void scatter(__global const pair *packed, __global real *data, ulong start, int form,
                      ulong width, ulong4 n, ulong4 strides) {
    ulong i = get_global_id(0);
    ulong4 p = place(i, form == SPECTRUM ? n.x / 2 + 1 : width, n);
    if (p.w >= n.w) return;
    ulong4 packing = (ulong4)((ulong)1, width, width * n.y, width * n.y * n.z);
    __global real *reals = data + start;
    __global pair *pairs = (__global pair *)reals;
    if (form == REAL && n.x % 2) {
        reals[offset(p, strides)] = packed[i].x;
    } else if (form == REAL) {
        ulong even = offset(p, strides) + p.x * strides.x;
        reals[even] = packed[i].x;
        reals[even + strides.x] = -packed[i].y;
    } else if (form == COMPLEX || n.x % 2) {
        pairs[offset(p, strides)] = packed[offset(p, packing)];
    } else {
        ulong x = p.x < width ? p.x : 0;
        pair z = packed[offset(p, packing) - p.x + x];
        pair mirrored = packed[offset(opposite(p, x ? width - x : 0, n), packing)];
        pairs[offset(p, strides)] = combine(z, conjugate(mirrored), p.x, n.x) * (real)0.5f;
    }
}
)";

enum class Form : cl_int { Complex, Real, Spectrum };  // as in the kernels

cl_ulong product(const Axes &lengths) { return lengths[0] * lengths[1] * lengths[2] * lengths[3]; }

Axes packedStrides(const Axes &lengths) {
    return {1, lengths[0], lengths[0] * lengths[1], lengths[0] * lengths[1] * lengths[2]};
}

bool isPacked(const Axes &lengths, const Axes &strides) {
    const Axes packed = packedStrides(lengths);
    for (int axis = 0; axis < 4; ++axis) {
        if (lengths[axis] > 1 && strides[axis] != packed[axis]) return false;
    }
    return true;
}

size_t realBytes(const Problem &problem) { return problem.isDouble ? 8 : 4; }

Axes lengthsToTransform(const Problem &problem, const Device &device) {
    if (problem.isDouble && !device.doubles) {
        refuse(cu2clErrorNotSupported,
               "a cuFFT plan needs double precision, which " + device.name + " lacks");
    }
    Axes lengths = problem.lengths;
    if (problem.kind != Kind::Complex && lengths[0] % 2 == 0) lengths[0] /= 2;
    require(product(lengths) <= device.globalBytes / (2 * realBytes(problem)),
            cu2clErrorMemoryAllocation);
    return lengths;
}

}  // namespace

// The input or the output of one call.
struct Transform::Operand {
    void *address;
    bool isInput;
    Form form;
    Axes lengths, strides;
    size_t elementBytes, bytes;

    bool isPlain() const { return form == Form::Complex && isPacked(lengths, strides); }
};

// Everything is built here, since programs time their transforms but not their plans.
Transform::Transform(Device &device, const Problem &problem)
    : problem(problem), device_(device), packedLengths_(lengthsToTransform(problem, device)),
      engine_(device, packedLengths_, problem.isDouble, problem.kind == Kind::Complex) {
    kernel("gather");
    if (!operand(nullptr, false, false).isPlain()) workBuffer();
}

cl_kernel Transform::kernel(const char *name) const {
    return ownKernel(device_, layoutSource, problem.isDouble ? "-DDOUBLE" : "", name);
}

cl_mem Transform::workBuffer() {
    if (work_) return work_.get();
    const size_t bytes = product(packedLengths_) * 2 * realBytes(problem);
    cl_mem buffer = clCreateBuffer(state().context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    require(buffer, cu2clErrorMemoryAllocation);
    work_.reset(buffer, clReleaseMemObject);
    return buffer;
}

Transform::Operand Transform::operand(void *address, bool isInput, bool inPlace) const {
    Form form = Form::Complex;
    if (problem.kind != Kind::Complex) {
        form = isInput == (problem.kind == Kind::FromReal) ? Form::Real : Form::Spectrum;
    }
    const cl_ulong frequencies = problem.lengths[0] / 2 + 1;
    Axes lengths = problem.lengths;
    if (form == Form::Spectrum) lengths[0] = frequencies;

    Axes padded = lengths;  // in place, a real row has the room of its spectrum
    if (form == Form::Real && inPlace) padded[0] = 2 * frequencies;
    const Axes &given = isInput ? problem.inputStrides : problem.outputStrides;
    const Axes strides = problem.hasStrides ? given : packedStrides(padded);

    const size_t elementBytes = realBytes(problem) * (form == Form::Real ? 1 : 2);
    size_t last = 0;
    for (int axis = 0; axis < 4; ++axis) last += (lengths[axis] - 1) * strides[axis];
    return {address, isInput, form, lengths, strides, elementBytes, (last + 1) * elementBytes};
}

void Transform::submitTo(Stream &stream, void *inputAddress, void *outputAddress, int direction) {
    expect(&stream.device == &device_, CUFFT_INVALID_DEVICE);
    const bool inPlace = inputAddress == outputAddress;
    const Operand input = operand(inputAddress, true, inPlace);
    const Operand output = operand(outputAddress, false, inPlace);
    for (const Operand &each : {input, output}) {
        expect(each.address && uintptr_t(each.address) % each.elementBytes == 0,
               CUFFT_INVALID_VALUE);
        const AllocationPtr allocation = findAllocation(each.address);
        const char *start = static_cast<char *>(each.address);
        if (allocation && each.bytes <= size_t(allocation->start + allocation->bytes - start)) {
            continue;
        }
        refuse(cu2clErrorInvalidValue,
               std::string("the ") + (each.isInput ? "input" : "output") +
                   " of a cuFFT transform takes " + std::to_string(each.bytes) +
                   " bytes, which do not lie within memory that the device can use");
    }
    submit(stream, cu2clGraphNodeTypeKernel, [=, self = shared_from_this()](Stream &stream) {
        stream.follow(self->lastRun_);  // whose work buffers this run takes over
        withLoans(stream, [&](Loans &loans) { self->run(loans, input, output, direction); });
        self->lastRun_ = stream.end();
    });
}

void Transform::run(Loans &loans, const Operand &input, const Operand &output, int direction) {
    const size_t unit = std::max(input.elementBytes, output.elementBytes);
    const bool inPlace = input.address == output.address;
    const BufferPlace to =
        inPlace ? loans.borrow(output.address, std::max(input.bytes, output.bytes), Access::Write,
                               unit)
                : loans.borrow(output.address, output.bytes, Access::Write, output.elementBytes);
    const BufferPlace from =
        inPlace ? to : loans.borrow(input.address, input.bytes, Access::Read, input.elementBytes);

    // A plain output is its own work buffer, unless gathering could overwrite unread input.
    const bool isGathered = inPlace && input.isPlain();
    const bool inOutput =
        output.isPlain() && !to.offset && (isGathered || from.buffer != to.buffer);
    const cl_mem packed = inOutput ? to.buffer : workBuffer();
    if (!(inOutput && isGathered)) move(loans.stream, input, from, packed);
    if (problem.kind != Kind::Complex) direction = CUFFT_FORWARD;
    engine_.enqueue(loans.stream, packed, direction);
    if (!inOutput) move(loans.stream, output, to, packed);
}

// Gathers the input, or scatters the output.
void Transform::move(Stream &stream, const Operand &operand, BufferPlace place, cl_mem packed) {
    const bool isByFrequency = !operand.isInput && operand.form == Form::Spectrum;
    const size_t threads = product(isByFrequency ? operand.lengths : packedLengths_);
    const size_t group = std::min<size_t>(256, device_.maxThreads);
    cl_kernel mover = kernel(operand.isInput ? "gather" : "scatter");
    setArguments(mover, packed, place.buffer, cl_ulong(place.offset / realBytes(problem)),
                 operand.form, packedLengths_[0], problem.lengths, operand.strides);
    enqueueOwn(stream, mover, (threads + group - 1) / group * group, group);
}

}  // namespace cu2cl_detail::fft
