// For each frame: move the particles at random, weigh them against the picture, and resample.

#include "cuda_check.h"
#include "filter.h"

constexpr int kThreads = 256;
constexpr double kStride = 2.0;       // the standard deviation of a move, in pixels
constexpr double kSubpixels = 256.0;  // positions are summed as integers, in these units

// The pixels of a disc, as offsets in a frame from its centre.
__constant__ int discOffsets[(2 * kRadius + 1) * (2 * kRadius + 1)];
__constant__ int discPixels;

// What the kernels gather about one frame. It starts as zeros.
struct Summary {
    unsigned long long sumX, sumY;
    int brightest;
};

// SplitMix64 as a hash: a particle's numbers depend on its index and the frame, and need no state.
__device__ uint64_t randomBits(int frame, int index) {
    uint64_t z = (((uint64_t)frame << 32 | (uint32_t)index) + 1) * 0x9e3779b97f4a7c15ull;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ z >> 27) * 0x94d049bb133111ebull;
    return z ^ z >> 31;
}

// Strictly between 0 and 1.
__device__ double toUniform(uint32_t bits) { return (bits + 0.5) / 4294967296.0; }

// Two independent normal variates, by the Box-Muller transform.
__device__ double2 toNormals(uint64_t bits) {
    const double radius = sqrt(-2.0 * log(toUniform(bits >> 32)));
    double sine, cosine;
    sincospi(2.0 * toUniform((uint32_t)bits), &sine, &cosine);
    return make_double2(radius * cosine, radius * sine);
}

// Keeps the whole disc in the frame.
__device__ double confine(double coordinate) {
    return fmin(fmax(coordinate, (double)kRadius), kFrameSize - 1.0 - kRadius);
}

enum class Fold { Sum, Max };

// Combines a value from each thread of the block. Only thread 0 gets the result.
template <Fold How, typename T>
__device__ T foldBlock(T value) {
    __shared__ T partial[kThreads];
    const unsigned t = threadIdx.x;
    for (unsigned half = kThreads / 2; half > 0; half /= 2) {
        if (t >= half && t < 2 * half) partial[t] = value;
        __syncthreads();
        if (t < half) {
            const T other = partial[t + half];
            value = How == Fold::Sum ? value + other : max(value, other);
        }
    }
    __syncthreads();  // the next call uses the same memory
    return value;
}

__global__ void place(double2 *positions, int count, double2 start) {
    const int i = blockIdx.x * kThreads + threadIdx.x;
    if (i < count) positions[i] = start;
}

// Moves each particle, and adds up the pixels under a disc at its new position.
__global__ void moveAndLook(const double2 *before, double2 *after, int *brightness, int count,
                            const uint8_t *__restrict__ pixels, int frame, Summary *summary) {
    const int i = blockIdx.x * kThreads + threadIdx.x;
    int sum = 0;
    if (i < count) {
        const double2 noise = toNormals(randomBits(frame, i));
        double2 p = before[i];
        p.x = confine(p.x + kStride * noise.x);
        p.y = confine(p.y + kStride * noise.y);
        after[i] = p;

        const uint8_t *centre = pixels + __double2int_rn(p.y) * kFrameSize + __double2int_rn(p.x);
        for (int k = 0; k < discPixels; k++) sum += centre[discOffsets[k]];
        brightness[i] = sum;
    }
    const int brightest = foldBlock<Fold::Max>(sum);
    if (threadIdx.x == 0) atomicMax(&summary->brightest, brightest);
}

__global__ void weigh(const int *brightness, Weight *weights, int count, const Summary *summary) {
    const int i = blockIdx.x * kThreads + threadIdx.x;
    if (i < count) weights[i] = weightOf(summary->brightest - brightness[i]);
}

// Systematic resampling: evenly spaced marks along the cumulative weights choose the parents.
__global__ void resample(const double2 *before, const Weight *__restrict__ cumulative, int count,
                         int frame, double2 *after, int *parents, Summary *summary) {
    const int i = blockIdx.x * kThreads + threadIdx.x;
    double2 p = {0.0, 0.0};
    if (i < count) {
        const double phase = toUniform((uint32_t)randomBits(frame, -1));
        const Weight mark = (Weight)((i + phase) * ((double)cumulative[count - 1] / count));
        int low = 0, high = count - 1;
        while (low < high) {
            const int middle = low + (high - low) / 2;
            if (cumulative[middle] > mark)
                high = middle;
            else
                low = middle + 1;
        }
        parents[i] = low;
        after[i] = p = before[low];
    }

    const unsigned x = foldBlock<Fold::Sum>((unsigned)(p.x * kSubpixels + 0.5));
    const unsigned y = foldBlock<Fold::Sum>((unsigned)(p.y * kSubpixels + 0.5));
    if (threadIdx.x == 0) {
        atomicAdd(&summary->sumX, (unsigned long long)x);
        atomicAdd(&summary->sumY, (unsigned long long)y);
    }
}

template <typename T>
static T *allocate(size_t count) {
    T *memory;
    CUDA_CHECK(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

template <typename T>
static std::vector<T> download(const T *memory, size_t count) {
    std::vector<T> values(count);
    CUDA_CHECK(cudaMemcpy(values.data(), memory, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
}

static void uploadDisc() {
    std::vector<int> offsets;
    for (int y = -kRadius; y <= kRadius; y++)
        for (int x = -kRadius; x <= kRadius; x++)
            if (x * x + y * y <= kRadius * kRadius) offsets.push_back(y * kFrameSize + x);
    const int count = offsets.size();
    CUDA_CHECK(cudaMemcpyToSymbol(discOffsets, offsets.data(), count * sizeof(int)));
    CUDA_CHECK(cudaMemcpyToSymbol(discPixels, &count, sizeof count));
}

Track followDisc(const std::vector<uint8_t> &video, double2 start, int particles) {
    const int frames = video.size() / kFramePixels;
    auto *pixels = allocate<uint8_t>(video.size());
    auto *positions = allocate<double2>(particles), *moved = allocate<double2>(particles);
    auto *brightness = allocate<int>(particles), *parents = allocate<int>(particles);
    auto *weights = allocate<Weight>(particles + scanScratch(particles));
    auto *summaries = allocate<Summary>(frames);
    CUDA_CHECK(cudaMemcpy(pixels, video.data(), video.size(), cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemset(summaries, 0, frames * sizeof(Summary)));
    uploadDisc();

    const int blocks = (particles + kThreads - 1) / kThreads;
    place<<<blocks, kThreads>>>(positions, particles, start);
    for (int frame = 0; frame < frames; frame++) {
        Summary *summary = summaries + frame;
        moveAndLook<<<blocks, kThreads>>>(positions, moved, brightness, particles,
                                          pixels + frame * kFramePixels, frame, summary);
        weigh<<<blocks, kThreads>>>(brightness, weights, particles, summary);
        scanWeights(weights, particles, weights + particles);
        resample<<<blocks, kThreads>>>(moved, weights, particles, frame, positions, parents,
                                       summary);
        CUDA_CHECK(cudaGetLastError());
    }

    Track track = {{},
                   download(moved, particles),
                   download(weights, particles),
                   download(parents, particles)};
    const double scale = kSubpixels * particles;
    for (const Summary &summary : download(summaries, frames))
        track.estimates.push_back(make_double2(summary.sumX / scale, summary.sumY / scale));

    void *buffers[] = {pixels, positions, moved, brightness, parents, weights, summaries};
    for (void *buffer : buffers) CUDA_CHECK(cudaFree(buffer));
    return track;
}
