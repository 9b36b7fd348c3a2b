// SPDX-License-Identifier: 0BSD
// cuFFT, done plainly: each transform is a full complex one in double precision, axis by axis.
#include <cmath>
#include <complex>
#include <map>

#include "../../library/cu2cl_cufft.h"
#include "runtime.h"

namespace cu2cl_ref {
namespace {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

// The forward transform of one length: by halving, or else as Bluestein's convolution.
class Fourier {
public:
    explicit Fourier(size_t length) {
        const bool isPowerOfTwo = !(length & (length - 1));
        while (size_ < (isPowerOfTwo ? length : 2 * length)) size_ *= 2;
        for (size_t k = 0; k < size_ / 2; ++k) roots_.push_back(root(k, size_));
        if (isPowerOfTwo) return;
        filter_.resize(size_);
        for (size_t k = 0; k < length; ++k) {
            chirp_.push_back(root(k * k % (2 * length), 2 * length));
            filter_[k] = filter_[(size_ - k) % size_] = conj(chirp_[k]) / double(size_);
        }
        filter_ = byHalving(filter_);
    }

    Numbers of(Numbers line) const {
        if (chirp_.empty()) return byHalving(line);
        for (size_t k = 0; k < chirp_.size(); ++k) line[k] *= chirp_[k];
        line.resize(size_);
        line = byHalving(line);
        for (size_t k = 0; k < size_; ++k) line[k] = conj(line[k] * filter_[k]);
        line = byHalving(line);
        line.resize(chirp_.size());
        for (size_t k = 0; k < chirp_.size(); ++k) line[k] = conj(line[k]) * chirp_[k];
        return line;
    }

private:
    static Number root(size_t k, size_t n) {
        return 4 * k == n ? Number(0, -1) : std::polar(1.0, -2 * M_PI * k / n);
    }

    Numbers byHalving(Numbers from) const {
        Numbers to(size_);
        for (size_t span = size_ / 2; span; span /= 2, from.swap(to)) {
            for (size_t i = 0; i < size_ / 2; ++i) {
                const size_t group = i & ~(span - 1);
                const Number even = from[i + group], odd = from[i + group + span] * roots_[group];
                to[i] = even + odd;
                to[i + size_ / 2] = even - odd;
            }
        }
        return from;
    }

    size_t size_ = 1;
    Numbers roots_, chirp_, filter_;
};

struct Layout {
    long long rows, columns, stride, distance;
};

struct Plan {
    cudaStream_t stream = nullptr;
    bool isMade = false, hasLayouts = false;
    cufftType type;
    long long n[3] = {1, 1, 1}, batch;  // the last varies fastest
    Layout in, out;

    bool isDouble() const { return type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D; }
    bool readsReals() const { return type == CUFFT_R2C || type == CUFFT_D2Z; }
    bool writesReals() const { return type == CUFFT_C2R || type == CUFFT_Z2D; }
    bool isComplex() const { return !readsReals() && !writesReals(); }
    long long points() const { return n[0] * n[1] * n[2]; }
    long long columns(bool isReal) const { return isReal || isComplex() ? n[2] : n[2] / 2 + 1; }

    Layout basicLayout(bool isReal, bool inPlace) const {
        const long long width = isReal && inPlace ? 2 * columns(false) : columns(isReal);
        return {n[1], width, 1, n[0] * n[1] * width};
    }
};

// Calls `visit` with each stored element's place among all the points, and in memory.
template <class Visit>
void forEachElement(const Plan &plan, const Layout &layout, bool isReal, Visit visit) {
    for (long long row = 0; row < plan.batch * plan.n[0] * plan.n[1]; ++row) {
        const long long y = row % plan.n[1], x = row / plan.n[1] % plan.n[0];
        const long long start = row / plan.n[1] / plan.n[0] * layout.distance;
        for (long long z = 0; z < plan.columns(isReal); ++z) {
            const long long element = (x * layout.rows + y) * layout.columns + z;
            visit(row * plan.n[2] + z, start + element * layout.stride);
        }
    }
}

void transformAxis(Numbers &all, size_t length, size_t step) {
    if (length == 1) return;
    const Fourier fourier(length);
    Numbers line(length);
    for (size_t block = 0; block < all.size(); block += length * step) {
        for (size_t first = block; first < block + step; ++first) {
            for (size_t k = 0; k < length; ++k) line[k] = all[first + k * step];
            line = fourier.of(std::move(line));
            for (size_t k = 0; k < length; ++k) all[first + k * step] = line[k];
        }
    }
}

template <class Real> void transform(const Plan &plan, const Real *in, Real *out, bool isInverse) {
    const bool fromReal = plan.readsReals(), toReal = plan.writesReals();
    const double sign = isInverse ? -1 : 1;  // the inverse lies between two conjugations
    const size_t width = plan.n[2];
    Numbers all(plan.points() * plan.batch);
    forEachElement(plan, plan.hasLayouts ? plan.in : plan.basicLayout(fromReal, in == out),
                   fromReal, [&](size_t point, size_t at) {
                       all[point] = fromReal ? in[at] : Number(in[2 * at], sign * in[2 * at + 1]);
                   });
    transformAxis(all, plan.n[0], plan.n[1] * width);
    transformAxis(all, plan.n[1], width);
    for (size_t row = 0; toReal && row < all.size(); row += width) {
        for (size_t z = width / 2 + 1; z < width; ++z) all[row + z] = conj(all[row + width - z]);
    }
    transformAxis(all, width, 1);
    forEachElement(plan, plan.hasLayouts ? plan.out : plan.basicLayout(toReal, in == out), toReal,
                   [&](size_t point, size_t at) {
                       out[toReal ? at : 2 * at] = all[point].real();
                       if (!toReal) out[2 * at + 1] = sign * all[point].imag();
                   });
}

// ---- Plans ----

std::mutex plansMutex;

std::map<cufftHandle, Plan> &plans() {
    static auto &all = *new std::map<cufftHandle, Plan>;
    return all;
}

cufftResult withPlan(cufftHandle handle, const std::function<cufftResult(Plan &)> &body) {
    Lock lock(plansMutex);
    auto found = plans().find(handle);
    return found == plans().end() ? CUFFT_INVALID_PLAN : body(found->second);
}

cufftResult checkHandle(cufftHandle handle) {
    return withPlan(handle, [](Plan &) { return CUFFT_SUCCESS; });
}

// A plan, or the reason why there can be none.
struct Request {
    template <class Int>
    Request(int rank, const Int *n, const Int *inembed, Int istride, Int idist, const Int *onembed,
            Int ostride, Int odist, cufftType type, Int batch) {
        plan.type = type;
        plan.batch = batch;
        plan.isMade = true;
        if (plan.isComplex() && type != CUFFT_C2C && type != CUFFT_Z2Z) error = CUFFT_INVALID_TYPE;
        else if (!n) error = CUFFT_INVALID_VALUE;
        else if (rank > 3) error = CUFFT_INVALID_VALUE;
        else if (rank < 1 || batch < 1) error = CUFFT_INVALID_SIZE;
        for (int axis = 0; !error && axis < rank; ++axis) {
            if ((plan.n[3 - rank + axis] = n[axis]) < 1) error = CUFFT_INVALID_SIZE;
        }
        if (error || !inembed || !onembed) return;
        plan.hasLayouts = true;
        plan.in = {rank > 2 ? inembed[1] : 1, rank > 1 ? inembed[rank - 1] : 1, istride, idist};
        plan.out = {rank > 2 ? onembed[1] : 1, rank > 1 ? onembed[rank - 1] : 1, ostride, odist};
        for (const Layout &each : {plan.in, plan.out}) {
            if (each.rows < 1 || each.columns < 1) error = CUFFT_INVALID_SIZE;
            if (each.stride < 1 || (each.distance < 0 && batch > 1)) error = CUFFT_INVALID_VALUE;
        }
    }

    Request(std::initializer_list<int> n, cufftType type, int batch = 1)
        : Request(int(n.size()), n.begin(), (const int *)0, 1, 0, (const int *)0, 1, 0, type,
                  batch) {}

    cufftResult estimate(size_t *workSize) const {
        if (error || !workSize) return error ? error : CUFFT_INVALID_VALUE;
        *workSize = 0;
        return CUFFT_SUCCESS;
    }

    cufftResult getSize(cufftHandle handle, size_t *workSize) const {
        return withPlan(handle, [&](Plan &) { return estimate(workSize); });
    }

    cufftResult make(cufftHandle handle, size_t *workSize) {
        return withPlan(handle, [&](Plan &known) {
            if (known.isMade || error) return known.isMade ? CUFFT_INVALID_PLAN : error;
            plan.stream = known.stream;
            known = plan;
            if (workSize) *workSize = 0;
            return CUFFT_SUCCESS;
        });
    }

    cufftResult create(cufftHandle *handle) {
        if (cufftResult failure = cufftCreate(handle)) return failure;
        if (error) cufftDestroy(*handle);
        return error ? error : make(*handle, nullptr);
    }

    Plan plan;
    cufftResult error = CUFFT_SUCCESS;
};

cufftType typeOf(cudaDataType in, cudaDataType out, cudaDataType execution) {
    if (execution == CUDA_C_16F || execution == CUDA_C_16BF) {
        giveUp("a cuFFT plan is in half precision");
    }
    if (execution != in && execution != out) return cufftType(0);
    if (in == CUDA_C_32F && out == CUDA_C_32F) return CUFFT_C2C;
    if (in == CUDA_R_32F && out == CUDA_C_32F) return CUFFT_R2C;
    if (in == CUDA_C_32F && out == CUDA_R_32F) return CUFFT_C2R;
    if (in == CUDA_C_64F && out == CUDA_C_64F) return CUFFT_Z2Z;
    if (in == CUDA_R_64F && out == CUDA_C_64F) return CUFFT_D2Z;
    return in == CUDA_C_64F && out == CUDA_R_64F ? CUFFT_Z2D : cufftType(0);
}

// A null `type` is the plan's own.
cufftResult execute(cufftHandle handle, int type, void *in, void *out, int direction = 0) {
    Plan plan;
    withPlan(handle, [&](Plan &known) { return plan = known, CUFFT_SUCCESS; });
    if (!plan.isMade) return CUFFT_INVALID_PLAN;
    if (type && type != plan.type) return CUFFT_INVALID_TYPE;
    if (!in || !out || (plan.isComplex() && std::abs(direction) != 1)) return CUFFT_INVALID_VALUE;
    const size_t real = plan.isDouble() ? 8 : 4;
    if (uintptr_t(in) % (plan.readsReals() ? real : 2 * real)) return CUFFT_INVALID_VALUE;
    if (uintptr_t(out) % (plan.writesReals() ? real : 2 * real)) return CUFFT_INVALID_VALUE;
    if (!regionAt(in).start || !regionAt(out).start) return CUFFT_EXEC_FAILED;
    const bool isInverse = plan.isComplex() ? direction == CUFFT_INVERSE : plan.writesReals();
    const Work work{[=](bool) {
        if (plan.isDouble()) return transform(plan, (const double *)in, (double *)out, isInverse);
        transform(plan, (const float *)in, (float *)out, isInverse);
    }};
    return submit(plan.stream, work) ? CUFFT_EXEC_FAILED : CUFFT_SUCCESS;
}

}  // namespace
}  // namespace cu2cl_ref

using namespace cu2cl_ref;

cufftResult cufftCreate(cufftHandle *plan) {
    static cufftHandle last = 0;
    if (!plan) return CUFFT_INVALID_VALUE;
    Lock lock(plansMutex);
    plans()[*plan = ++last];
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan) {
    Lock lock(plansMutex);
    return plans().erase(plan) || plan == CUFFT_PLAN_NULL ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

// Four families of calls describe a transform in the same four ways.
#define BY_SHAPE(suffix, request, ...)                                                   \
    cufftResult cufftPlan##suffix(cufftHandle *plan, __VA_ARGS__) {                      \
        return request.create(plan);                                                     \
    }                                                                                    \
    cufftResult cufftEstimate##suffix(__VA_ARGS__, size_t *workSize) {                   \
        return request.estimate(workSize);                                               \
    }                                                                                    \
    WITH_HANDLE(suffix, request, __VA_ARGS__)
#define WITH_HANDLE(suffix, request, ...)                                                \
    cufftResult cufftMakePlan##suffix(cufftHandle plan, __VA_ARGS__, size_t *workSize) { \
        return request.make(plan, workSize);                                             \
    }                                                                                    \
    cufftResult cufftGetSize##suffix(cufftHandle plan, __VA_ARGS__, size_t *workSize) {  \
        return request.getSize(plan, workSize);                                          \
    }
#define MANY(type) Request(rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch)

BY_SHAPE(1d, Request({nx}, type, batch), int nx, cufftType type, int batch)
BY_SHAPE(2d, Request({nx, ny}, type), int nx, int ny, cufftType type)
BY_SHAPE(3d, Request({nx, ny, nz}, type), int nx, int ny, int nz, cufftType type)
BY_SHAPE(Many, MANY(type), int rank, int *n, int *inembed, int istride, int idist, int *onembed,
         int ostride, int odist, cufftType type, int batch)
WITH_HANDLE(Many64, MANY(type), int rank, long long *n, long long *inembed, long long istride,
            long long idist, long long *onembed, long long ostride, long long odist, cufftType type,
            long long batch)

cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long *n, long long *inembed,
                                long long istride, long long idist, cudaDataType inputType,
                                long long *onembed, long long ostride, long long odist,
                                cudaDataType outputType, long long batch, size_t *workSize,
                                cudaDataType executionType) {
    return MANY(typeOf(inputType, outputType, executionType)).make(plan, workSize);
}

cufftResult cufftXtGetSizeMany(cufftHandle plan, int rank, long long *n, long long *inembed,
                               long long istride, long long idist, cudaDataType inputType,
                               long long *onembed, long long ostride, long long odist,
                               cudaDataType outputType, long long batch, size_t *workSize,
                               cudaDataType executionType) {
    return MANY(typeOf(inputType, outputType, executionType)).getSize(plan, workSize);
}

cufftResult cufftGetSize(cufftHandle plan, size_t *workSize) {
    return Request({1}, CUFFT_C2C).getSize(plan, workSize);
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int) { return checkHandle(plan); }
cufftResult cufftSetWorkArea(cufftHandle plan, void *) { return checkHandle(plan); }

cufftResult cufftXtSetWorkAreaPolicy(cufftHandle plan, cufftXtWorkAreaPolicy, size_t *) {
    return checkHandle(plan);
}

cufftResult cufftSetCompatibilityMode(cufftHandle plan, cufftCompatibility mode) {
    return mode == CUFFT_COMPATIBILITY_FFTW_PADDING ? checkHandle(plan) : CUFFT_NOT_SUPPORTED;
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
    return withPlan(plan, [&](Plan &known) { return known.stream = stream, CUFFT_SUCCESS; });
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *in, cufftComplex *out, int direction) {
    return execute(plan, CUFFT_C2C, in, out, direction);
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal *in, cufftComplex *out) {
    return execute(plan, CUFFT_R2C, in, out);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex *in, cufftReal *out) {
    return execute(plan, CUFFT_C2R, in, out);
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex *in, cufftDoubleComplex *out,
                         int direction) {
    return execute(plan, CUFFT_Z2Z, in, out, direction);
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal *in, cufftDoubleComplex *out) {
    return execute(plan, CUFFT_D2Z, in, out);
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex *in, cufftDoubleReal *out) {
    return execute(plan, CUFFT_Z2D, in, out);
}

cufftResult cufftXtExec(cufftHandle plan, void *in, void *out, int direction) {
    return execute(plan, 0, in, out, direction);
}

cufftResult cufftGetVersion(int *version) {
    if (version) *version = CUFFT_VERSION;
    return CUFFT_SUCCESS;
}

cufftResult cufftGetProperty(libraryPropertyType type, int *value) {
    if (!value) return CUFFT_INVALID_VALUE;
    if (type > PATCH_LEVEL) return CUFFT_INVALID_TYPE;
    *value = type == MAJOR_VERSION   ? CUFFT_VER_MAJOR
             : type == MINOR_VERSION ? CUFFT_VER_MINOR
                                     : CUFFT_VER_PATCH;
    return CUFFT_SUCCESS;
}
