// Groups points into clusters by Lloyd's algorithm, as a vector quantiser does.
//
// Features are bytes and centres are rounded to whole numbers. Every distance is then an integer
// below 2^24, which a float holds exactly, and sums are integers too. So neither rounding nor the
// order of the atomics can move a point to another cluster.
//
// Usage: kmeans [POINTS [CLUSTERS [ROUNDS]]]

#include <algorithm>
#include <cfloat>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <cuda_runtime.h>

constexpr int FEATURES = 16;
constexpr int MAX_CLUSTERS = 256;
constexpr int SLOTS = FEATURES + 1;  // a cluster's tally: each feature's sum, then its size
constexpr int THREADS = 256;
constexpr int MAX_BLOCKS = 2048;  // enough that a block's tallies fit in 32 bits
constexpr int CHECKED_POINTS = 20000;

using Total = unsigned long long;

// All threads read the same centre at the same time, which is what constant memory is fast at.
__constant__ float c_centres[MAX_CLUSTERS][FEATURES];

// The nearest centre. A tie goes to the first.
template <int N>
__host__ __device__ int nearest(const float (&point)[N], const float (*centres)[N], int clusters) {
    int best = 0;
    float least = FLT_MAX;
    for (int c = 0; c < clusters; ++c) {
        float distance = 0;
        for (int f = 0; f < N; ++f) {
            float d = point[f] - centres[c][f];
            distance += d * d;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    return best;
}

// Labels each point and adds it to its cluster's tally. `features` holds one feature of all points
// after another, so that reads coalesce. Needs clusters * SLOTS words of shared memory.
__global__ void assign(const uint8_t *__restrict__ features, int points, int clusters,
                       int *__restrict__ labels, Total *tallies, unsigned *moved) {
    extern __shared__ unsigned block_tallies[];
    for (int i = threadIdx.x; i < clusters * SLOTS; i += blockDim.x) block_tallies[i] = 0;
    __syncthreads();

    unsigned changes = 0;
    for (int p = blockIdx.x * blockDim.x + threadIdx.x; p < points; p += gridDim.x * blockDim.x) {
        float point[FEATURES];
#pragma unroll
        for (int f = 0; f < FEATURES; ++f) point[f] = features[(size_t)f * points + p];

        int label = nearest(point, c_centres, clusters);
        changes += label != labels[p];
        labels[p] = label;

        unsigned *tally = block_tallies + label * SLOTS;
#pragma unroll
        for (int f = 0; f < FEATURES; ++f) atomicAdd(tally + f, (unsigned)point[f]);
        atomicAdd(tally + FEATURES, 1u);
    }
    if (changes) atomicAdd(moved, changes);
    __syncthreads();

    for (int i = threadIdx.x; i < clusters * SLOTS; i += blockDim.x)
        if (block_tallies[i]) atomicAdd(&tallies[i], (Total)block_tallies[i]);
}

static void require(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// Owns an array on the device.
template <typename T>
class DeviceArray {
public:
    explicit DeviceArray(size_t count) : bytes_(count * sizeof(T)) {
        require(cudaMalloc(&data_, bytes_));
    }
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;
    ~DeviceArray() { cudaFree(data_); }

    T *get() const { return data_; }
    void fill(int byte) { require(cudaMemset(data_, byte, bytes_)); }
    void write(const T *from) { require(cudaMemcpy(data_, from, bytes_, cudaMemcpyHostToDevice)); }
    void read(T *to) const { require(cudaMemcpy(to, data_, bytes_, cudaMemcpyDeviceToHost)); }

private:
    T *data_ = nullptr;
    size_t bytes_;
};

struct Data {
    int points;
    std::vector<uint8_t> features;
    uint8_t at(int point, int feature) const { return features[(size_t)feature * points + point]; }
};

struct Clustering {
    float centres[MAX_CLUSTERS][FEATURES];  // those that gave the labels
    std::vector<int> labels;
    std::vector<Total> tallies;
    int rounds;
    unsigned moved;  // in the last round
};

// Overlapping clouds around random sources.
static Data make_data(int points, int sources) {
    std::mt19937 generator(21);
    std::vector<int> corners(sources * FEATURES);
    for (int &corner : corners) corner = generator() % 128;
    Data data{points, std::vector<uint8_t>((size_t)points * FEATURES)};
    for (int p = 0; p < points; ++p) {
        const int *corner = &corners[generator() % sources * FEATURES];
        for (int f = 0; f < FEATURES; ++f)
            data.features[(size_t)f * points + p] = corner[f] + generator() % 128;
    }
    return data;
}

static Clustering cluster(const Data &data, int clusters, int max_rounds) {
    Clustering result{};
    result.labels.resize(data.points);
    result.tallies.resize(clusters * SLOTS);
    for (int c = 0; c < clusters; ++c)
        for (int f = 0; f < FEATURES; ++f) result.centres[c][f] = data.at(c % data.points, f);

    DeviceArray<uint8_t> features(data.features.size());
    DeviceArray<int> labels(data.points);
    DeviceArray<Total> tallies(clusters * SLOTS);
    DeviceArray<unsigned> moved(1);
    features.write(data.features.data());
    labels.fill(0xff);

    const int blocks = std::min((data.points + THREADS - 1) / THREADS, MAX_BLOCKS);
    for (result.rounds = 1;; ++result.rounds) {
        require(cudaMemcpyToSymbol(c_centres, result.centres, clusters * sizeof result.centres[0]));
        tallies.fill(0);
        moved.fill(0);
        assign<<<blocks, THREADS, clusters * SLOTS * sizeof(unsigned)>>>(
            features.get(), data.points, clusters, labels.get(), tallies.get(), moved.get());
        require(cudaGetLastError());
        tallies.read(result.tallies.data());
        moved.read(&result.moved);
        if (result.moved == 0 || result.rounds == max_rounds) break;

        // Each centre moves to the mean of its points. One without points stays.
        for (int c = 0; c < clusters; ++c) {
            const Total *tally = &result.tallies[c * SLOTS], size = tally[FEATURES];
            for (int f = 0; size && f < FEATURES; ++f)
                result.centres[c][f] = (tally[f] + size / 2) / size;
        }
    }
    labels.read(result.labels.data());
    return result;
}

// Checks the last round: all of its tallies, and a sample of its labels.
static bool verify(const Data &data, int clusters, const Clustering &result) {
    std::vector<Total> tallies(clusters * SLOTS);
    const int every = data.points / CHECKED_POINTS + 1;
    for (int p = 0; p < data.points; ++p) {
        const int label = result.labels[p];
        if (label < 0 || label >= clusters) return false;
        float point[FEATURES];
        for (int f = 0; f < FEATURES; ++f) {
            point[f] = data.at(p, f);
            tallies[label * SLOTS + f] += data.at(p, f);
        }
        ++tallies[label * SLOTS + FEATURES];
        if (p % every == 0 && label != nearest(point, result.centres, clusters)) return false;
    }
    return tallies == result.tallies;
}

static int parse(const char *text, const std::string &name, long most) {
    char *end;
    long value = std::strtol(text, &end, 10);
    if (*end || value < 1 || value > most)
        throw std::invalid_argument(name + " is 1 to " + std::to_string(most));
    return value;
}

int main(int argc, char **argv) try {
    if (argc > 4) throw std::invalid_argument("there are at most three arguments");
    const int points = argc > 1 ? parse(argv[1], "POINTS", 1000000000) : 10000;
    const int clusters = argc > 2 ? parse(argv[2], "CLUSTERS", MAX_CLUSTERS) : 12;
    const int rounds = argc > 3 ? parse(argv[3], "ROUNDS", 1000000) : 30;

    const Data data = make_data(points, clusters);
    const Clustering result = cluster(data, clusters, rounds);

    std::vector<Total> sizes;
    for (int c = 0; c < clusters; ++c) sizes.push_back(result.tallies[c * SLOTS + FEATURES]);
    std::sort(sizes.begin(), sizes.end());
    std::printf("kmeans: %d points, %d features, %d clusters\n", points, FEATURES, clusters);
    std::printf("round %d was the last, and moved %u points\n", result.rounds, result.moved);
    std::printf("the clusters hold from %llu to %llu points\n", sizes.front(), sizes.back());

    const bool ok = verify(data, clusters, result);
    std::puts(ok ? "PASS: the last round is the same as on the CPU"
                 : "FAIL: the last round is not the same as on the CPU");
    return ok ? 0 : 1;
} catch (const std::invalid_argument &error) {
    std::fprintf(stderr, "usage: kmeans [POINTS [CLUSTERS [ROUNDS]]]\n%s\n", error.what());
    return 2;
} catch (const std::exception &error) {
    std::fprintf(stderr, "kmeans: %s\n", error.what());
    return 2;
}
