// SPDX-License-Identifier: 0BSD
// cuFFT's calls: handles, checking what a plan is asked to do, and errors.
#include "part_fft.h"

namespace cu2cl_detail::fft {
namespace {

struct Plan {
    cu2clStream_t stream = nullptr;
    std::shared_ptr<Transform> transform;  // null until the plan is made
};

std::map<cufftHandle, Plan> &plans() {
    static auto &all = *new std::map<cufftHandle, Plan>;  // outlives the program's static objects
    return all;
}

Plan &findPlan(cufftHandle handle) {
    auto found = plans().find(handle);
    expect(found != plans().end(), CUFFT_INVALID_PLAN);
    return found->second;
}

Transform &findTransform(cufftHandle handle) {
    Plan &plan = findPlan(handle);
    expect(bool(plan.transform), CUFFT_INVALID_PLAN);
    return *plan.transform;
}

// A failure of the runtime becomes `otherwise`, and leaves the runtime's last error alone.
template <class Body> cufftResult call(Body body, cufftResult otherwise = CUFFT_INTERNAL_ERROR) {
    cufftResult result = CUFFT_SUCCESS;
    const cu2clError_t error = api([&] {
        try {
            body();
        } catch (cufftResult refusal) {
            result = refusal;
        } catch (const Failure &failure) {
            if (failure.isRefusal) noteRefusedLaunch();
            result = failure.error == cu2clErrorMemoryAllocation ? CUFFT_ALLOC_FAILED
                     : failure.error == cu2clErrorNotSupported   ? CUFFT_NOT_SUPPORTED
                                                                 : otherwise;
        }
    });
    return error ? CUFFT_ALLOC_FAILED : result;
}

// A plan's parameters as the program gave them. Its arrays begin with the slowest axis.
template <class Integer> struct Request {
    struct Layout {
        const Integer *embed = nullptr;
        Integer stride = 1, distance = 0;
    };

    int rank;
    const Integer *n;
    cufftType type;
    Integer batch = 1;
    Layout input = {}, output = {};

    Problem problem() const {
        const bool isDouble = type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D;
        expect(isDouble || type == CUFFT_C2C || type == CUFFT_R2C || type == CUFFT_C2R,
               CUFFT_INVALID_TYPE);
        expect(n, CUFFT_INVALID_VALUE);
        expect(rank <= 3, CUFFT_INVALID_VALUE);
        expect(rank >= 1 && batch >= 1, CUFFT_INVALID_SIZE);
        Problem problem{Kind::Complex, isDouble, {1, 1, 1, cl_ulong(batch)}, false, {}, {}};
        if (type == CUFFT_R2C || type == CUFFT_D2Z) problem.kind = Kind::FromReal;
        if (type == CUFFT_C2R || type == CUFFT_Z2D) problem.kind = Kind::ToReal;

        cl_ulong points = batch;
        for (int axis = 0; axis < rank; ++axis) {
            points = times(points, n[rank - 1 - axis]);
            problem.lengths[axis] = n[rank - 1 - axis];
        }
        problem.hasStrides = input.embed && output.embed;
        if (problem.hasStrides) {
            problem.inputStrides = stridesOf(input);
            problem.outputStrides = stridesOf(output);
        }
        return problem;
    }

private:
    // Stays so far below 2^64 that sizes in bytes cannot overflow either.
    static cl_ulong times(cl_ulong size, Integer factor) {
        expect(factor >= 1 && size <= (cl_ulong(1) << 56) / factor, CUFFT_INVALID_SIZE);
        return size * factor;
    }

    Axes stridesOf(const Layout &layout) const {
        expect(layout.stride >= 1 && (layout.distance >= 0 || batch == 1), CUFFT_INVALID_VALUE);
        Axes strides{cl_ulong(layout.stride), 0, 0, batch == 1 ? 0 : cl_ulong(layout.distance)};
        for (int axis = 1; axis < rank; ++axis) {
            strides[axis] = times(strides[axis - 1], layout.embed[rank - axis]);
        }
        for (int axis = 0; axis < rank; ++axis) times(strides[axis], n[rank - 1 - axis]);
        times(strides[3], batch);
        return strides;
    }
};

using Request32 = Request<int>;
using Request64 = Request<long long>;

cufftType typeFor(cudaDataType input, cudaDataType output, cudaDataType execution) {
    const struct {
        cudaDataType input, output;
        cufftType type;
    } known[] = {
        {CUDA_C_32F, CUDA_C_32F, CUFFT_C2C}, {CUDA_C_64F, CUDA_C_64F, CUFFT_Z2Z},
        {CUDA_R_32F, CUDA_C_32F, CUFFT_R2C}, {CUDA_R_64F, CUDA_C_64F, CUFFT_D2Z},
        {CUDA_C_32F, CUDA_R_32F, CUFFT_C2R}, {CUDA_C_64F, CUDA_R_64F, CUFFT_Z2D},
    };
    for (const auto &row : known) {
        if (row.input != input || row.output != output) continue;
        if (execution == input || execution == output) return row.type;
    }
    if (execution == CUDA_C_16F || execution == CUDA_C_16BF) {
        refuse(cu2clErrorNotSupported, "cuFFT's transforms in half precision are not supported");
    }
    throw CUFFT_INVALID_TYPE;
}

void giveWorkSize(size_t *workSize) {
    expect(workSize, CUFFT_INVALID_VALUE);
    *workSize = 0;
}

template <class Integer> cufftResult estimate(const Request<Integer> &request, size_t *workSize) {
    return call([&] {
        request.problem();
        giveWorkSize(workSize);
    });
}

template <class Integer>
cufftResult getSize(cufftHandle handle, const Request<Integer> &request, size_t *workSize) {
    const cufftResult result = call([&] { findPlan(handle); });
    return result ? result : estimate(request, workSize);
}

template <class Integer>
cufftResult makePlan(cufftHandle handle, const Request<Integer> &request, size_t *workSize) {
    return call([&] {
        expect(!findPlan(handle).transform, CUFFT_INVALID_PLAN);
        auto transform = std::make_shared<Transform>(currentDevice(), request.problem());
        findPlan(handle).transform = transform;
        if (workSize) giveWorkSize(workSize);
    });
}

cufftResult createPlan(cufftHandle *handle, const Request32 &request) {
    cufftResult result = cufftCreate(handle);
    if (result == CUFFT_SUCCESS && (result = makePlan(*handle, request, nullptr))) {
        cufftDestroy(*handle);
    }
    return result;
}

cufftResult execute(cufftHandle handle, void *input, void *output, int direction) {
    auto body = [&] {
        const StreamPtr stream = findStream(findPlan(handle).stream);
        Transform &transform = findTransform(handle);
        expect(direction == CUFFT_FORWARD || direction == CUFFT_INVERSE ||
                   transform.problem.kind != Kind::Complex,
               CUFFT_INVALID_VALUE);
        transform.submitTo(*stream, input, output, direction);
    };
    return call(body, CUFFT_EXEC_FAILED);
}

cufftResult executeAs(Kind kind, bool isDouble, cufftHandle handle, void *input, void *output,
                      int direction = 0) {
    const cufftResult result = call([&] {
        const Problem &problem = findTransform(handle).problem;
        expect(problem.kind == kind && problem.isDouble == isDouble, CUFFT_INVALID_TYPE);
    });
    return result ? result : execute(handle, input, output, direction);
}

}  // namespace

// Functions with C linkage are the same in any namespace.
extern "C" {

cufftResult cufftCreate(cufftHandle *plan) {
    return call([&] {
        static cufftHandle last = 0;  // handles are never reused, so that a stale one is an error
        expect(plan, CUFFT_INVALID_VALUE);
        plans()[*plan = ++last] = {};
    });
}

cufftResult cufftDestroy(cufftHandle plan) {
    if (plan == CUFFT_PLAN_NULL) return CUFFT_SUCCESS;
    return call([&] { expect(plans().erase(plan), CUFFT_INVALID_PLAN); });
}

cufftResult cufftPlan1d(cufftHandle *plan, int nx, cufftType type, int batch) {
    return createPlan(plan, {1, &nx, type, batch});
}

cufftResult cufftPlan2d(cufftHandle *plan, int nx, int ny, cufftType type) {
    const int n[] = {nx, ny};
    return createPlan(plan, {2, n, type});
}

cufftResult cufftPlan3d(cufftHandle *plan, int nx, int ny, int nz, cufftType type) {
    const int n[] = {nx, ny, nz};
    return createPlan(plan, {3, n, type});
}

cufftResult cufftPlanMany(cufftHandle *plan, int rank, int *n, int *inembed, int istride, int idist,
                          int *onembed, int ostride, int odist, cufftType type, int batch) {
    return createPlan(plan,
                      {rank, n, type, batch, {inembed, istride, idist}, {onembed, ostride, odist}});
}

cufftResult cufftMakePlan1d(cufftHandle plan, int nx, cufftType type, int batch, size_t *workSize) {
    return makePlan(plan, Request32{1, &nx, type, batch}, workSize);
}

cufftResult cufftMakePlan2d(cufftHandle plan, int nx, int ny, cufftType type, size_t *workSize) {
    const int n[] = {nx, ny};
    return makePlan(plan, Request32{2, n, type}, workSize);
}

cufftResult cufftMakePlan3d(cufftHandle plan, int nx, int ny, int nz, cufftType type,
                            size_t *workSize) {
    const int n[] = {nx, ny, nz};
    return makePlan(plan, Request32{3, n, type}, workSize);
}

cufftResult cufftMakePlanMany(cufftHandle plan, int rank, int *n, int *inembed, int istride,
                              int idist, int *onembed, int ostride, int odist, cufftType type,
                              int batch, size_t *workSize) {
    Request32 request{rank, n, type, batch, {inembed, istride, idist}, {onembed, ostride, odist}};
    return makePlan(plan, request, workSize);
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *n, long long *inembed,
                                long long istride, long long idist, long long *onembed,
                                long long ostride, long long odist, cufftType type, long long batch,
                                size_t *workSize) {
    Request64 request{rank, n, type, batch, {inembed, istride, idist}, {onembed, ostride, odist}};
    return makePlan(plan, request, workSize);
}

cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long *n, long long *inembed,
                                long long istride, long long idist, cudaDataType inputType,
                                long long *onembed, long long ostride, long long odist,
                                cudaDataType outputType, long long batch, size_t *workSize,
                                cudaDataType executionType) {
    cufftType type = CUFFT_C2C;
    const cufftResult result = call([&] { type = typeFor(inputType, outputType, executionType); });
    return result ? result
                  : cufftMakePlanMany64(plan, rank, n, inembed, istride, idist, onembed, ostride,
                                        odist, type, batch, workSize);
}

cufftResult cufftEstimate1d(int nx, cufftType type, int batch, size_t *workSize) {
    return estimate(Request32{1, &nx, type, batch}, workSize);
}

cufftResult cufftEstimate2d(int nx, int ny, cufftType type, size_t *workSize) {
    const int n[] = {nx, ny};
    return estimate(Request32{2, n, type}, workSize);
}

cufftResult cufftEstimate3d(int nx, int ny, int nz, cufftType type, size_t *workSize) {
    const int n[] = {nx, ny, nz};
    return estimate(Request32{3, n, type}, workSize);
}

cufftResult cufftEstimateMany(int rank, int *n, int *inembed, int istride, int idist, int *onembed,
                              int ostride, int odist, cufftType type, int batch, size_t *workSize) {
    Request32 request{rank, n, type, batch, {inembed, istride, idist}, {onembed, ostride, odist}};
    return estimate(request, workSize);
}

cufftResult cufftGetSize(cufftHandle plan, size_t *workSize) {
    return call([&] {
        findPlan(plan);
        giveWorkSize(workSize);
    });
}

cufftResult cufftGetSize1d(cufftHandle plan, int nx, cufftType type, int batch, size_t *workSize) {
    return getSize(plan, Request32{1, &nx, type, batch}, workSize);
}

cufftResult cufftGetSize2d(cufftHandle plan, int nx, int ny, cufftType type, size_t *workSize) {
    const int n[] = {nx, ny};
    return getSize(plan, Request32{2, n, type}, workSize);
}

cufftResult cufftGetSize3d(cufftHandle plan, int nx, int ny, int nz, cufftType type,
                           size_t *workSize) {
    const int n[] = {nx, ny, nz};
    return getSize(plan, Request32{3, n, type}, workSize);
}

cufftResult cufftGetSizeMany(cufftHandle plan, int rank, int *n, int *inembed, int istride,
                             int idist, int *onembed, int ostride, int odist, cufftType type,
                             int batch, size_t *workSize) {
    Request32 request{rank, n, type, batch, {inembed, istride, idist}, {onembed, ostride, odist}};
    return getSize(plan, request, workSize);
}

cufftResult cufftGetSizeMany64(cufftHandle plan, int rank, long long *n, long long *inembed,
                               long long istride, long long idist, long long *onembed,
                               long long ostride, long long odist, cufftType type, long long batch,
                               size_t *workSize) {
    Request64 request{rank, n, type, batch, {inembed, istride, idist}, {onembed, ostride, odist}};
    return getSize(plan, request, workSize);
}

cufftResult cufftXtGetSizeMany(cufftHandle plan, int rank, long long *n, long long *inembed,
                               long long istride, long long idist, cudaDataType inputType,
                               long long *onembed, long long ostride, long long odist,
                               cudaDataType outputType, long long batch, size_t *workSize,
                               cudaDataType executionType) {
    cufftType type = CUFFT_C2C;
    const cufftResult result = call([&] { type = typeFor(inputType, outputType, executionType); });
    return result ? result
                  : cufftGetSizeMany64(plan, rank, n, inembed, istride, idist, onembed, ostride,
                                       odist, type, batch, workSize);
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int) {
    return call([&] { findPlan(plan); });
}

cufftResult cufftSetWorkArea(cufftHandle plan, void *) {
    return call([&] { findPlan(plan); });
}

cufftResult cufftXtSetWorkAreaPolicy(cufftHandle plan, cufftXtWorkAreaPolicy, size_t *) {
    return call([&] { findPlan(plan); });
}

cufftResult cufftSetCompatibilityMode(cufftHandle plan, cufftCompatibility mode) {
    return call([&] {
        findPlan(plan);
        expect(mode == CUFFT_COMPATIBILITY_FFTW_PADDING, CUFFT_NOT_SUPPORTED);
    });
}

cufftResult cufftSetStream(cufftHandle plan, cu2clStream_t stream) {
    return call([&] { findPlan(plan).stream = stream; });
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *in, cufftComplex *out, int direction) {
    return executeAs(Kind::Complex, false, plan, in, out, direction);
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal *in, cufftComplex *out) {
    return executeAs(Kind::FromReal, false, plan, in, out);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex *in, cufftReal *out) {
    return executeAs(Kind::ToReal, false, plan, in, out);
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex *in, cufftDoubleComplex *out,
                         int direction) {
    return executeAs(Kind::Complex, true, plan, in, out, direction);
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal *in, cufftDoubleComplex *out) {
    return executeAs(Kind::FromReal, true, plan, in, out);
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex *in, cufftDoubleReal *out) {
    return executeAs(Kind::ToReal, true, plan, in, out);
}

cufftResult cufftXtExec(cufftHandle plan, void *in, void *out, int direction) {
    return execute(plan, in, out, direction);
}

cufftResult cufftGetVersion(int *version) {
    if (version) *version = CUFFT_VERSION;
    return CUFFT_SUCCESS;
}

cufftResult cufftGetProperty(libraryPropertyType type, int *value) {
    const int parts[] = {CUFFT_VER_MAJOR, CUFFT_VER_MINOR, CUFFT_VER_PATCH};
    if (!value) return CUFFT_INVALID_VALUE;
    if (unsigned(type) >= std::size(parts)) return CUFFT_INVALID_TYPE;
    *value = parts[type];
    return CUFFT_SUCCESS;
}

}  // extern "C"

}  // namespace cu2cl_detail::fft
