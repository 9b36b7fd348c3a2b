// Times the first launch of several kernels as programs do, and then later ones. Each line of
// output is a name, the microseconds of the first, and the median of the later ones.
#include <algorithm>
#include <cassert>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int threads = 256, launches = 10;

template <int Step> __global__ void add(int *x) { x[threadIdx.x] += Step; }

__global__ void add_from(int *x, const int *steps) { x[threadIdx.x] += steps[threadIdx.x]; }

__global__ void add_checked(int *x) {
    assert(x[threadIdx.x] >= 0);
    x[threadIdx.x] += 4;
}

template <class Launch> double by_host(Launch launch) {
    auto start = std::chrono::steady_clock::now();
    launch();
    cudaDeviceSynchronize();
    std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    return time.count();
}

template <class Launch> double by_events(Launch launch) {
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    cudaEventRecord(start);
    launch();
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, end);
    cudaEventDestroy(start);
    cudaEventDestroy(end);
    return 1000 * milliseconds;
}

// Each call of `time` launches a kernel that adds `step` to every element.
template <class Time> void measure(const char *name, int *x, int step, Time time) {
    std::vector<int> values(threads);
    cudaMemcpy(x, values.data(), threads * sizeof(int), cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    std::vector<double> times;
    for (int i = 0; i < launches; ++i) times.push_back(time());
    cudaMemcpy(values.data(), x, threads * sizeof(int), cudaMemcpyDeviceToHost);
    if (values != std::vector<int>(threads, step * launches)) {
        fprintf(stderr, "%s gives a wrong result\n", name);
        exit(EXIT_FAILURE);
    }
    std::sort(times.begin() + 1, times.end());
    printf("%s\t%.1f\t%.1f\n", name, times[0], times[launches / 2]);
}

int main() {
    int *x, *pinned;
    cudaMalloc(&x, threads * sizeof(int));
    cudaMallocHost(&pinned, threads * sizeof(int));
    std::fill_n(pinned, threads, 5);
    measure("The first kernel", x, 1, [=] { return by_host([=] { add<1><<<1, threads>>>(x); }); });
    measure("Another", x, 2, [=] { return by_host([=] { add<2><<<1, threads>>>(x); }); });
    measure("Another, timed by events", x, 3,
            [=] { return by_events([=] { add<3><<<1, threads>>>(x); }); });
    measure("With an assertion", x, 4,
            [=] { return by_host([=] { add_checked<<<1, threads>>>(x); }); });
    measure("Reading pinned memory", x, 5,
            [=] { return by_host([=] { add_from<<<1, threads>>>(x, pinned); }); });
}
