// SPDX-License-Identifier: 0BSD
// What the files that implement cuFFT share. Nothing here is public.
//
// VkFFT sees only complex transforms of packed data, in place. Kernels of our own turn every other
// layout into that one, and real transforms into complex ones.
#ifndef CU2CL_PART_FFT_H
#define CU2CL_PART_FFT_H

#include <array>

#include "cu2cl_cufft.h"
#include "part_loans.h"

namespace cu2cl_detail::fft {

inline void expect(bool condition, cufftResult error) {
    if (!condition) throw error;
}

// A number for each axis: first the one that varies fastest, then two more, and last the batch.
using Axes = std::array<cl_ulong, 4>;

// ---- part_fft_vkfft.cpp ----

// Transforms packed complex numbers in place.
class Engine {
public:
    Engine(Device &device, const Axes &lengths, bool isDouble, bool withInverse);
    void enqueue(Stream &stream, cl_mem data, int direction);

private:
    struct Application;
    std::shared_ptr<Application> application_;  // null if every length is 1
};

// ---- part_fft_transforms.cpp ----

enum class Kind { Complex, FromReal, ToReal };

struct Problem {
    Kind kind;
    bool isDouble;
    Axes lengths;  // 1 for an axis that it lacks
    bool hasStrides;
    Axes inputStrides, outputStrides;  // in elements
};

class Transform : public std::enable_shared_from_this<Transform> {
public:
    Transform(Device &device, const Problem &problem);
    void submitTo(Stream &stream, void *input, void *output, int direction);

    const Problem problem;

private:
    struct Operand;

    Operand operand(void *address, bool isInput, bool inPlace) const;
    void run(Loans &loans, const Operand &input, const Operand &output, int direction);
    void move(Stream &stream, const Operand &operand, BufferPlace place, cl_mem packed);
    cl_kernel kernel(const char *name) const;
    cl_mem workBuffer();

    Device &device_;
    const Axes packedLengths_;
    Engine engine_;
    std::shared_ptr<_cl_mem> work_;
    Event lastRun_;
};

}  // namespace cu2cl_detail::fft

#endif
