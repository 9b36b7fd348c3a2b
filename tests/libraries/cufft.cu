// cuFFT's kinds and layouts, each against the sums that define the transform.
#include <cuda_runtime.h>
#include <cufftXt.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>

#define CHECK(call) \
    if (int error = (call)) printf("line %d: error %d\n", __LINE__, error)

using Number = std::complex<double>;
using Sizes = std::vector<int>;
const double untouched = 777;

struct Layout {
    Sizes embed;  // empty for the basic layout
    int stride, distance;
};

enum Options { IN_PLACE = 1, INVERSE = 2, OFFSET = 4, MANAGED = 8, PINNED = 16 };

double draw() {
    static unsigned state = 1;
    state = state * 1664525u + 1013904223u;
    return (state >> 16) / 32768.0 - 1;
}

int product(const Sizes &n) {
    int points = 1;
    for (int length : n) points *= length;
    return points;
}

// A sum of a few waves, so that its spectrum is known however long it is. For a short one, the
// waves are of every frequency.
void makeSignal(const Sizes &n, bool isReal, Number *signal, Number *spectrum) {
    const int points = product(n), waves = points <= 500 ? points : 6;
    for (int wave = 0; wave < waves; ++wave) {
        const int k = waves == points ? wave : int((draw() + 1) / 2 * points);
        const Number amplitude(draw(), draw());
        int opposite = 0;
        for (int axis = n.size() - 1, step = 1; axis >= 0; step *= n[axis--])
            opposite += (n[axis] - k / step % n[axis]) % n[axis] * step;
        spectrum[k] += amplitude * (isReal ? points / 2.0 : points);
        if (isReal) spectrum[opposite] += conj(amplitude) * (points / 2.0);
        for (int j = 0; j < points; ++j) {
            double turns = 0;
            for (int axis = n.size() - 1, step = 1; axis >= 0; step *= n[axis--]) {
                const long long length = n[axis];
                turns += double(k / step % length * (j / step % length) % length) / length;
            }
            const Number value = amplitude * std::polar(1.0, 2 * M_PI * turns);
            signal[j] += isReal ? value.real() : value;
        }
    }
}

// The input or the output: all its points, and where those that are stored lie.
struct Side {
    bool isReal;
    std::vector<Number> points;
    std::vector<std::pair<int, int>> places;  // among the points, and among the reals in memory
    int reals = 0;

    Side(const Sizes &n, int batch, Layout layout, bool isReal, bool isHalf, bool inPlace)
        : isReal(isReal), points(product(n) * batch) {
        const int columns = isHalf ? n.back() / 2 + 1 : n.back(), count = product(n);
        if (layout.embed.empty()) {
            layout = {n, 1, 0};
            layout.embed.back() = isReal && inPlace ? n.back() / 2 * 2 + 2 : columns;
            layout.distance = product(layout.embed);
        }
        for (int i = 0; i < count * batch; ++i) {
            if (i % n.back() >= columns) continue;
            int at = i / count * layout.distance, rest = i, step = layout.stride;
            for (int axis = n.size() - 1; axis >= 0; step *= layout.embed[axis--]) {
                at += rest % n[axis] * step;
                rest /= n[axis];
            }
            places.push_back({i, isReal ? at : 2 * at});
            reals = std::max(reals, places.back().second + 2);
        }
    }
};

cufftResult execute(cufftHandle plan, cufftType type, void *in, void *out, int direction) {
    switch (type) {
    case CUFFT_C2C: return cufftExecC2C(plan, (float2 *)in, (float2 *)out, direction);
    case CUFFT_R2C: return cufftExecR2C(plan, (float *)in, (float2 *)out);
    case CUFFT_C2R: return cufftExecC2R(plan, (float2 *)in, (float *)out);
    case CUFFT_Z2Z: return cufftExecZ2Z(plan, (double2 *)in, (double2 *)out, direction);
    case CUFFT_D2Z: return cufftExecD2Z(plan, (double *)in, (double2 *)out);
    default: return cufftExecZ2D(plan, (double2 *)in, (double *)out);
    }
}

template <class Real> Real *upload(const std::vector<Real> &values, int options) {
    Real *memory;
    const size_t bytes = values.size() * sizeof(Real);
    CHECK(options & MANAGED  ? cudaMallocManaged(&memory, bytes)
          : options & PINNED ? cudaMallocHost(&memory, bytes)
                             : cudaMalloc(&memory, bytes));
    CHECK(cudaMemcpy(memory, values.data(), bytes, cudaMemcpyDefault));
    return memory;
}

template <class Real> std::vector<Real> takeBack(Real *memory, size_t count, int options) {
    std::vector<Real> values(count);
    CHECK(cudaMemcpy(values.data(), memory, count * sizeof(Real), cudaMemcpyDefault));
    CHECK(options & PINNED ? cudaFreeHost(memory) : cudaFree(memory));
    return values;
}

template <class Real>
const char *judge(cufftHandle plan, cufftType type, const Sizes &n, int batch, int options,
                  const Layout &inLayout, const Layout &outLayout) {
    const bool fromReal = type == CUFFT_R2C || type == CUFFT_D2Z, inPlace = options & IN_PLACE;
    const bool toReal = type == CUFFT_C2R || type == CUFFT_Z2D;
    const bool inverse = toReal || options & INVERSE;
    Side in(n, batch, inLayout, fromReal, toReal, inPlace);
    Side out(n, batch, outLayout, toReal, fromReal, inPlace);
    const int points = product(n), start = options & OFFSET ? 6 : 0;
    Side &signal = inverse ? out : in, &spectrum = inverse ? in : out;
    for (int at = 0; at < points * batch; at += points)
        makeSignal(n, fromReal || toReal, &signal.points[at], &spectrum.points[at]);

    std::vector<Real> given(start + std::max(in.reals, out.reals) + 8, untouched), blank = given;
    for (auto [point, at] : in.places) {
        given[start + at] = in.points[point].real();
        if (!in.isReal) given[start + at + 1] = in.points[point].imag();
    }
    Real *input = upload(given, options), *output = inPlace ? input : upload(blank, options);
    const int direction = inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    CHECK(execute(plan, type, input + start, output + start, direction));
    CHECK(cudaDeviceSynchronize());
    std::vector<Real> result = takeBack(output, given.size(), options);
    // cuFFT may overwrite the input of any real transform but a plain forward one.
    const bool keepsInput = !toReal && (!fromReal || inLayout.embed.empty());
    if (!inPlace && takeBack(input, given.size(), options) != given && keepsInput)
        return "input changed";

    double error = 0, size = 0;
    for (auto [point, at] : out.places) {
        const Number wanted = out.points[point] * double(inverse ? points : 1);
        error += norm(wanted - Number(result[start + at], out.isReal ? 0 : result[start + at + 1]));
        size += norm(wanted);
        std::fill_n(&result[start + at], out.isReal ? 1 : 2, untouched);
    }
    if (!(std::sqrt(error / size) < (sizeof(Real) == 4 ? 2e-6 : 1e-13))) return "wrong";
    return inPlace || result == blank ? "ok" : "wrote between the elements";
}

// One plan, run with each set of options.
void test(const char *name, cufftType type, Sizes n, int batch, Sizes options, Layout in = {},
          Layout out = {}) {
    cufftHandle plan;
    if (!in.embed.empty()) {
        CHECK(cufftPlanMany(&plan, n.size(), n.data(), in.embed.data(), in.stride, in.distance,
                            out.embed.data(), out.stride, out.distance, type, batch));
    } else if (n.size() == 1) {
        CHECK(cufftPlan1d(&plan, n[0], type, batch));
    } else if (batch > 1) {  // without embeddings, the strides and distances count for nothing
        CHECK(cufftPlanMany(&plan, n.size(), n.data(), nullptr, 3, 5, nullptr, 2, 7, type, batch));
    } else {
        CHECK(n.size() == 2 ? cufftPlan2d(&plan, n[0], n[1], type)
                            : cufftPlan3d(&plan, n[0], n[1], n[2], type));
    }
    printf("%s:", name);
    const bool isDouble = type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D;
    const auto run = isDouble ? judge<double> : judge<float>;
    for (int each : options) printf(" %s", run(plan, type, n, batch, each, in, out));
    printf("\n");
    CHECK(cufftDestroy(plan));
}

// Few shapes, since each costs a build on OpenCL. Real rows of 12 are complex ones of 6 there.
void layouts() {
    test("C2C 6", CUFFT_C2C, {6}, 3,
         {0, IN_PLACE, INVERSE, OFFSET, IN_PLACE | OFFSET, MANAGED, IN_PLACE | MANAGED, PINNED});
    test("C2C interleaved batches", CUFFT_C2C, {6}, 3, {0, IN_PLACE}, {{6}, 3, 1}, {{6}, 3, 1});
    test("C2C transposing", CUFFT_C2C, {6}, 3, {0, INVERSE}, {{6}, 3, 1}, {{6}, 1, 6});
    test("C2C with gaps", CUFFT_C2C, {6}, 3, {0}, {{6}, 1, 9}, {{6}, 2, 15});
    test("C2C 1", CUFFT_C2C, {1}, 4, {0, IN_PLACE});
    test("C2C 1 x 6", CUFFT_C2C, {1, 6}, 3, {0});
    test("R2C 12", CUFFT_R2C, {12}, 3, {0, IN_PLACE, OFFSET, IN_PLACE | MANAGED});
    test("C2R 12", CUFFT_C2R, {12}, 3, {0, IN_PLACE, OFFSET});
    test("R2C strided", CUFFT_R2C, {12}, 3, {0}, {{12}, 3, 40}, {{7}, 2, 16});
    test("C2R strided", CUFFT_C2R, {12}, 3, {0}, {{7}, 2, 16}, {{12}, 3, 40});
    test("R2C 2", CUFFT_R2C, {2}, 3, {0, IN_PLACE});
    test("C2R 2", CUFFT_C2R, {2}, 3, {0, IN_PLACE});
    test("R2C 4 x 5", CUFFT_R2C, {4, 5}, 2, {0, IN_PLACE});
    test("C2R 4 x 5", CUFFT_C2R, {4, 5}, 2, {0, IN_PLACE});
    test("R2C 4 x 10 embedded", CUFFT_R2C, {4, 10}, 2, {0}, {{5, 14}, 1, 72}, {{4, 8}, 1, 33});
    test("C2R padded", CUFFT_C2R, {4, 10}, 2, {IN_PLACE}, {{4, 6}, 1, 24}, {{4, 12}, 1, 48});
    test("D2Z 3 x 4 x 4", CUFFT_D2Z, {3, 4, 4}, 1, {0, IN_PLACE});
    test("Z2D 3 x 4 x 4", CUFFT_Z2D, {3, 4, 4}, 1, {0, IN_PLACE | OFFSET});
    test("Z2Z embedded", CUFFT_Z2Z, {3, 4, 2}, 1, {0}, {{3, 5, 3}, 2, 90}, {{3, 6, 2}, 1, 36});
    test("Z2Z of a prime length", CUFFT_Z2Z, {17}, 2, {0, INVERSE});
    test("R2C in several passes", CUFFT_R2C, {1 << 15}, 1, {0});
}

__global__ void scale(cufftComplex *values, float factor) {
    values[threadIdx.x] = cuCmulf(values[threadIdx.x], make_cuComplex(factor, 0));
}

// A plan made in two steps, with the program's work area, in a graph on a stream.
void streamsAndGraphs() {
    cufftHandle plan;
    cudaStream_t stream;
    long long n = 6;
    size_t bytes = 1, again = 2;
    void *work;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cufftCreate(&plan));
    CHECK(cufftSetAutoAllocation(plan, 0));
    CHECK(cufftXtMakePlanMany(plan, 1, &n, nullptr, 1, 0, CUDA_C_32F, nullptr, 1, 0, CUDA_C_32F, 3,
                              &bytes, CUDA_C_32F));
    CHECK(cufftGetSize(plan, &again));
    CHECK(again != bytes);
    CHECK(cudaMalloc(&work, bytes + 8));
    CHECK(cufftSetWorkArea(plan, work));
    CHECK(cufftSetStream(plan, stream));

    cufftComplex host[18], *values;
    for (int i = 0; i < 18; ++i) host[i] = make_cuComplex(i, -2 * i);
    CHECK(cudaMalloc(&values, sizeof host));
    CHECK(cudaMemcpyAsync(values, host, sizeof host, cudaMemcpyHostToDevice, stream));
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cufftXtExec(plan, values, values, CUFFT_FORWARD));
    scale<<<1, 18, 0, stream>>>(values, 0.5f);
    CHECK(cufftXtExec(plan, values, values, CUFFT_INVERSE));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    for (int round = 0; round < 2; ++round) CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaMemcpyAsync(host, values, sizeof host, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    printf("a graph that triples, twice: %ld %ld\n", lroundf(host[1].x), lroundf(host[17].y));
    CHECK(cufftDestroy(plan));
}

void errors() {
    cufftHandle plan;
    cufftComplex *values;
    size_t bytes;
    int version = 0, major = 0, n[] = {2, 2, 2, 2};
    CHECK(cudaMalloc(&values, 256));
    printf("no handle: %d\n", cufftPlan1d(nullptr, 6, CUFFT_C2C, 1));
    printf("length 0: %d\n", cufftPlan1d(&plan, 0, CUFFT_C2C, 1));
    printf("batch 0: %d\n", cufftPlan1d(&plan, 6, CUFFT_C2C, 0));
    printf("no such type: %d\n", cufftPlan1d(&plan, 6, cufftType(3), 1));
    printf("rank 4: %d\n", cufftPlanMany(&plan, 4, n, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1));
    printf("estimate: %d\n", cufftEstimate2d(8, 8, CUFFT_R2C, &bytes));
    CHECK(cufftCreate(&plan));
    printf("not made: %d\n", cufftExecC2C(plan, values, values, CUFFT_FORWARD));
    CHECK(cufftMakePlan1d(plan, 6, CUFFT_C2C, 3, &bytes));
    printf("made twice: %d\n", cufftMakePlan1d(plan, 6, CUFFT_C2C, 3, &bytes));
    printf("direction 0: %d\n", cufftExecC2C(plan, values, values, 0));
    CHECK(cufftDestroy(plan));
    printf("destroyed: %d %d\n", cufftSetStream(plan, 0), cufftDestroy(plan));
    printf("last error: %d\n", cudaGetLastError());
    CHECK(cufftGetVersion(&version));
    CHECK(cufftGetProperty(MAJOR_VERSION, &major));
    printf("versions agree: %d\n", version == CUFFT_VERSION && major == CUFFT_VER_MAJOR);
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    layouts();
    streamsAndGraphs();
    errors();
}
