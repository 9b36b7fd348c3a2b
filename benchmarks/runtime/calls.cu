// Times launches, copies and other runtime calls, after checking what they do.
// The argument is the size of a large copy in MiB. Without it, only launches are timed.
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "timing.h"

__global__ void nothing() {}

__global__ void step(float *to, const float *from, const float *rise, float factor, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) to[i] = from[i] + factor * rise[i];
}

__global__ void follow(float **table, int which) { table[which][threadIdx.x] += 1; }

__global__ void spin(unsigned *values, int rounds) {
    unsigned value = values[threadIdx.x];
    for (int i = 0; i < rounds; ++i) value = value * value + 1;
    values[threadIdx.x] = value;
}

void finish() { expect(cudaDeviceSynchronize() == cudaSuccess && !cudaGetLastError(), "an error"); }

double timed(std::function<void(int)> call) { return timeInTurn({{call, finish}}, 5)[0]; }

Workload (*bareLaunch)(Launch) = nullptr;

// The two take turns in one process, since processes differ by more than they do.
void timeLaunch(const std::string &row, Launch kind, std::function<void(int)> call) {
    std::vector<Workload> sides = {{call, finish}};
    const Workload bare = bareLaunch ? bareLaunch(kind) : Workload();
    if (bare.call) sides.push_back(bare);
    const std::vector<double> times = timeInTurn(sides, 11);
    report("launch", row.c_str(), times[0]);
    if (sides.size() > 1) report("bare", row.c_str(), times[1]);
}

template <class T> T *onDevice(const std::vector<T> &values) {
    T *data = nullptr;
    cudaMalloc(&data, values.size() * sizeof(T));
    cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return data;
}

template <class T> bool holds(const T *data, const std::vector<T> &expected) {
    std::vector<T> values(expected.size());
    cudaMemcpy(values.data(), data, values.size() * sizeof(T), cudaMemcpyDeviceToHost);
    return values == expected;
}

std::vector<float> filled(float value) { return std::vector<float>(threads, value); }

// The arrays change places and the numbers vary, as they do in the steps of a simulation.
void timeSteps(const std::string &row, cudaStream_t stream) {
    float *a = onDevice(filled(1)), *b = onDevice(filled(0)), *rise = onDevice(filled(2));
    auto call = [&](int i) {
        step<<<1, threads, 0, stream>>>(b, a, rise, i, threads + i);
        std::swap(a, b);
    };
    for (int i = 0; i < 4; ++i) call(i);
    expect(holds(a, filled(13)), "step");
    timeLaunch(row, Launch::Step, call);
}

void timeStoredPointers(const std::string &row) {
    std::vector<float *> arrays = {onDevice(filled(1)), onDevice(filled(5))};
    float **table = onDevice(arrays);
    auto call = [&](int i) { follow<<<1, threads>>>(table, i % 2); };
    for (int i = 0; i < 3; ++i) call(i);
    expect(holds(arrays[0], filled(3)) && holds(arrays[1], filled(6)), "follow");
    timeLaunch(row, Launch::StoredPointers, call);
}

void timeLaunches() {
    timeLaunch("No arguments", Launch::Empty, [](int) { nothing<<<1, threads>>>(); });
    timeLaunch("Launch and wait", Launch::Awaited, [](int) {
        nothing<<<1, threads>>>();
        cudaDeviceSynchronize();
    });
    timeSteps("Five arguments", nullptr);
    timeStoredPointers("Stored pointers");
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    timeSteps("Five arguments, in a stream", stream);
    cudaStreamDestroy(stream);
}

void timeCrowdedLaunches() {
    std::vector<void *> crowd(10000);
    for (void *&each : crowd) expect(cudaMalloc(&each, 1024) == cudaSuccess, "cudaMalloc");
    timeSteps("Five arguments, among 10,000 allocations", nullptr);
    timeStoredPointers("Stored pointers, among 10,000 allocations");
}

template <class Call> void timeBandwidth(const std::string &what, size_t bytes, Call call) {
    std::string row = what + ", " + std::to_string(bytes >> 20) + " MiB";
    report("bandwidth", row.c_str(), bytes / timed(call) / 1000);
}

void timeCopies(const std::string &kind, unsigned *host, size_t bytes) {
    std::vector<unsigned> values(bytes / sizeof(unsigned));
    for (size_t i = 0; i < values.size(); ++i) values[i] = unsigned(i * 2654435761u);
    unsigned *device = onDevice(std::vector<unsigned>(values.size()));
    auto up = [&](int) { cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice); };
    auto down = [&](int) { cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost); };
    memcpy(host, values.data(), bytes);
    up(0);
    memset(host, 0, bytes);
    down(0);
    expect(memcmp(host, values.data(), bytes) == 0, "a copy to the device and back");
    timeBandwidth("To the device, " + kind, bytes, up);
    timeBandwidth("From the device, " + kind, bytes, down);
    cudaFree(device);
}

void timeDeviceMemory(size_t bytes) {
    char *to, *from;
    cudaMalloc(&to, bytes);
    cudaMalloc(&from, bytes);
    auto set = [&](int) { cudaMemset(from, 7, bytes); };
    auto copy = [&](int) { cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice); };
    set(0);
    copy(0);
    const std::vector<char> sevens(4096, 7);
    expect(holds(to, sevens) && holds(to + bytes - 4096, sevens), "cudaMemset and a copy");
    timeBandwidth("Within the device", bytes, copy);
    timeBandwidth("Memset", bytes, set);
    cudaFree(to);
    cudaFree(from);
}

void timeSmallCopies() {
    float value = 3, *device = onDevice(filled(0));
    auto up = [&](int) { cudaMemcpy(device, &value, sizeof value, cudaMemcpyHostToDevice); };
    auto down = [&](int) { cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost); };
    auto round = [&](int i) {
        up(i);
        step<<<1, threads>>>(device, device, device, 1, 1);
        down(i);
    };
    round(0);
    expect(value == 6, "a kernel between two copies");
    report("call", "Copy 4 bytes to the device", timed(up));
    report("call", "Copy 4 bytes from the device", timed(down));
    report("call", "Copy, launch and copy back", timed(round));
    report("call", "Memset 4 bytes", timed([&](int) { cudaMemset(device, 0, sizeof value); }));
}

// The memory is used, since a driver may put off its work until then.
void timeAllocation(size_t bytes) {
    std::string row = "Allocate, use and free " + std::to_string(bytes >> 10) + " KiB, in a loop";
    report("call", row.c_str(), timed([&](int i) {
               unsigned *data = nullptr;
               cudaMalloc(&data, bytes + i % 16 * 256);
               spin<<<1, threads>>>(data, 0);
               cudaFree(data);
           }));
}

// This comes before anything is freed, so that no kept block serves.
void timeFreshAllocation(size_t bytes) {
    constexpr int calls = 4;
    auto allocate = [&](int) {
        void *data;
        expect(cudaMalloc(&data, bytes) == cudaSuccess, "cudaMalloc");
    };
    std::string row = "Allocate " + std::to_string(bytes >> 10) + " KiB, for the first time";
    report("call", row.c_str(), Workload{allocate, finish}.microseconds(calls) / calls);
}

void timeEvents(int rounds) {
    unsigned *values = onDevice(std::vector<unsigned>(threads));
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    auto elapsed = [&](int rounds) {
        float milliseconds = 0;
        cudaEventRecord(start);
        spin<<<1, threads>>>(values, rounds);
        cudaEventRecord(end);
        cudaEventSynchronize(end);
        cudaEventElapsedTime(&milliseconds, start, end);
        return milliseconds * 1000;
    };
    elapsed(0);
    double byEvents = 0, byClock = timed([&](int) { byEvents = elapsed(rounds); });
    expect(byEvents > byClock / 10 && byEvents < byClock * 10, "the time between two events");
    report("call", "Record an event", timed([&](int) { cudaEventRecord(start); }));
    report("call", "Time a launch with events", timed([&](int) { elapsed(0); }));
    std::vector<double> shown(101);
    for (double &each : shown) each = elapsed(0);
    std::sort(shown.begin(), shown.end());
    report("call", "The time that those events show", shown[shown.size() / 2]);
}

template <class First, class Second> void timeOverlap(const char *row, First first, Second second) {
    cudaStream_t one, other;
    cudaStreamCreate(&one);
    cudaStreamCreate(&other);
    auto both = [&](cudaStream_t stream) {
        return timed([&](int) {
            first(one);
            second(stream);
            cudaDeviceSynchronize();
        });
    };
    report("overlap", row, both(other) / both(one));
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

void timeOverlaps(char *pinned, size_t bytes, int rounds) {
    const std::vector<unsigned> zeros(threads);
    unsigned *x = onDevice(zeros), *y = onDevice(zeros);
    char *in, *out;
    cudaMalloc(&in, bytes + sizeof(unsigned) * threads);
    cudaMalloc(&out, bytes);
    auto spinOn = [=](unsigned *values) {
        return [=](cudaStream_t stream) { spin<<<1, threads, 0, stream>>>(values, rounds); };
    };
    auto up = [=](cudaStream_t stream) {
        cudaMemcpyAsync(in, pinned, bytes, cudaMemcpyHostToDevice, stream);
    };
    auto down = [=](cudaStream_t stream) {
        cudaMemcpyAsync(pinned + bytes, out, bytes, cudaMemcpyDeviceToHost, stream);
    };
    spin<<<1, threads>>>(x, 4);
    expect(holds(x, std::vector<unsigned>(threads, 26)), "spin");
    timeOverlap("Two kernels", spinOn(x), spinOn(y));
    timeOverlap("A copy and a kernel", up, spinOn(x));
    timeOverlap("A copy and a kernel, in one allocation", up, spinOn((unsigned *)(in + bytes)));
    timeOverlap("Copies in both directions", up, down);
}

void timeOtherCalls(size_t bytes) {
    const int rounds = int(bytes / 128);  // about as long as a copy of that size takes
    timeFreshAllocation(bytes);
    std::vector<unsigned> pageable(bytes / sizeof(unsigned));
    unsigned *pinned;
    expect(cudaMallocHost(&pinned, 2 * bytes) == cudaSuccess, "cudaMallocHost");
    for (size_t size : {size_t(1) << 20, bytes}) {
        timeCopies("pageable", pageable.data(), size);
        timeCopies("pinned", pinned, size);
    }
    timeDeviceMemory(4 * bytes);
    timeSmallCopies();
    timeAllocation(4096);
    timeAllocation(bytes);
    timeEvents(rounds);
    timeOverlaps((char *)pinned, bytes, rounds);
}

int main(int count, char **arguments) {
    timeLaunches();
    if (count > 1) timeOtherCalls(size_t(atoi(arguments[1])) << 20);
    timeCrowdedLaunches();
}
