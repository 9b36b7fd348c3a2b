// Times the libraries' main operations, after checking their results. libraries.py builds this
// with nvcc and with cu2cl. Each line of output is a name, then microseconds for each batch.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <cufft.h>
#include <thrust/device_ptr.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

constexpr int batches = 7, calls = 10;

template <class T> struct Array {
    T *data;
    size_t count;

    explicit Array(size_t count) : count(count) { cudaMalloc(&data, count * sizeof(T)); }
    explicit Array(const std::vector<T> &values) : Array(values.size()) {
        cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
    }
    Array(const Array &) = delete;
    ~Array() { cudaFree(data); }

    std::vector<T> fetched() const {
        std::vector<T> values(count);
        cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost);
        return values;
    }
};

template <class Call, class Check> void measure(const char *name, Call call, Check is_right) {
    call();
    if (cudaDeviceSynchronize() != cudaSuccess || !is_right()) {
        fprintf(stderr, "%s gives a wrong result\n", name);
        exit(EXIT_FAILURE);
    }
    printf("%s", name);
    for (int batch = -1; batch < batches; ++batch) {  // the first only warms the device up
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; ++i) call();
        cudaDeviceSynchronize();
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        if (batch >= 0) printf("\t%.1f", time.count() / calls);
    }
    printf("\n");
    fflush(stdout);
}

// CUB's temporary storage is allocated once, outside the timing.
template <class Call, class Check> void measure_cub(const char *name, Call call, Check is_right) {
    size_t bytes = 0;
    call(nullptr, bytes);
    Array<char> storage(bytes);
    measure(name, [&] { call(storage.data, bytes); }, is_right);
}

// Distinct numbers in no order.
unsigned scrambled(unsigned x) {
    for (int round = 0; round < 3; ++round) x = (x ^ x >> 15) * 2654435761u + 1;
    return x;
}

void primitives(int count) {
    std::vector<unsigned> values(count), sums(count);
    for (int i = 0; i < count; ++i) values[i] = scrambled(i);
    std::partial_sum(values.begin(), values.end(), sums.begin());
    Array<unsigned> in(values), out(count), total(1);

    measure_cub(
        "cub::DeviceReduce::Sum",
        [&](void *storage, size_t &bytes) {
            cub::DeviceReduce::Sum(storage, bytes, in.data, total.data, count);
        },
        [&] { return total.fetched()[0] == sums.back(); });
    measure_cub(
        "cub::DeviceScan::InclusiveSum",
        [&](void *storage, size_t &bytes) {
            cub::DeviceScan::InclusiveSum(storage, bytes, in.data, out.data, count);
        },
        [&] { return out.fetched() == sums; });
    measure_cub(
        "cub::DeviceRadixSort::SortKeys",
        [&](void *storage, size_t &bytes) {
            cub::DeviceRadixSort::SortKeys(storage, bytes, in.data, out.data, count);
        },
        [&] {
            std::vector<unsigned> sorted = out.fetched();
            unsigned long long difference = 0;
            for (int i = 0; i < count; ++i)
                difference += 0ull + scrambled(sorted[i]) - scrambled(values[i]);
            return std::is_sorted(sorted.begin(), sorted.end()) && difference == 0;
        });

    thrust::device_ptr<unsigned> first(in.data), result(out.data);
    unsigned sum = 0;
    measure(
        "thrust::reduce", [&] { sum = thrust::reduce(first, first + count); },
        [&] { return sum == sums.back(); });
    measure(
        "thrust::inclusive_scan", [&] { thrust::inclusive_scan(first, first + count, result); },
        [&] { return out.fetched() == sums; });
}

void matrix_product(int n) {
    std::vector<float> a(n * n), b(n * n);
    for (int i = 0; i < n * n; ++i) a[i] = scrambled(i) % 7 - 3.0f, b[i] = scrambled(~i) % 5 - 2.0f;
    Array<float> left(a), right(b), product(n * n);
    const float one = 1, zero = 0;
    cublasHandle_t handle;
    cublasCreate(&handle);
    measure(
        "cublasSgemm",
        [&] {
            cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, left.data, n, right.data,
                        n, &zero, product.data, n);
        },
        [&] {
            std::vector<float> c = product.fetched();
            for (int sample = 0; sample < 1000; ++sample) {
                int row = scrambled(sample) % n, column = scrambled(~sample) % n;
                float sum = 0;  // of small whole numbers, and so exact
                for (int k = 0; k < n; ++k) sum += a[k * n + row] * b[column * n + k];
                if (c[column * n + row] != sum) return false;
            }
            return true;
        });
    cublasDestroy(handle);
}

void transform(int n) {
    std::vector<cufftComplex> signal(n);
    for (int i = 0; i < n; ++i) signal[i] = {scrambled(i) % 7 - 3.0f, scrambled(~i) % 5 - 2.0f};
    Array<cufftComplex> in(signal), out(n);
    cufftHandle plan;
    cufftPlan1d(&plan, n, CUFFT_C2C, 1);
    measure(
        "cufftExecC2C", [&] { cufftExecC2C(plan, in.data, out.data, CUFFT_FORWARD); },
        [&] {
            std::vector<cufftComplex> spectrum = out.fetched();
            for (int sample = 0; sample < 8; ++sample) {
                long long k = scrambled(sample) % n;
                double re = 0, im = 0;
                for (int i = 0; i < n; ++i) {
                    double angle = -2 * M_PI * (k * i % n) / n;
                    re += signal[i].x * cos(angle) - signal[i].y * sin(angle);
                    im += signal[i].x * sin(angle) + signal[i].y * cos(angle);
                }
                if (!(hypot(re - spectrum[k].x, im - spectrum[k].y) < 1e-3 * sqrt(n))) return false;
            }
            return true;
        });
    cufftDestroy(plan);
}

int main(int argc, char **argv) {
    int shrink = argc > 1 ? atoi(argv[1]) : 0;  // each step divides the data by four
    primitives(1 << 26 >> 2 * shrink);
    matrix_product(4096 >> shrink);
    transform(1 << 20 >> 2 * shrink);
}
