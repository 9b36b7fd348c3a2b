// CUB's device-wide algorithms: one of each kind that is more than a call of a primitive.
#include <algorithm>
#include <cub/cub.cuh>

#include "cub_check.h"

constexpr int COUNT = 900;
using Items = std::vector<int>;

cub::CachingDeviceAllocator allocator;

#define RUN(algorithm, ...)                                       \
    {                                                             \
        void *memory = nullptr;                                   \
        size_t bytes = 0;                                         \
        CubDebugExit(cub::algorithm(memory, bytes, __VA_ARGS__)); \
        if (bytes == 0) puts(#algorithm " asks for no memory");   \
        CubDebugExit(allocator.DeviceAllocate(&memory, bytes));   \
        CubDebugExit(cub::algorithm(memory, bytes, __VA_ARGS__)); \
        CubDebugExit(allocator.DeviceFree(memory));               \
    }

int *upload(const Items &items) {
    int *device;
    cudaMalloc(&device, items.size() * sizeof(int));
    cudaMemcpy(device, items.data(), items.size() * sizeof(int), cudaMemcpyHostToDevice);
    return device;
}

void check(const char *name, const int *device, const Items &expected) {
    check(name, device, expected.size(), [&](int i) { return expected[i]; });
}

struct Above {
    int limit;
    __device__ bool operator()(int value) const { return value > limit; }
};

int key(int i) { return i * i / 3000; }  // in runs of many lengths
int run_start(int i) { return i > 0 && key(i - 1) == key(i) ? run_start(i - 1) : i; }

int main() {
    Items items, keys, offsets = {3, 300, 300, 301, 890};
    for (int i = 0; i < COUNT; i++) items.push_back(item(i)), keys.push_back(key(i));
    int *in = upload(items), *out = upload(keys), *bounds = upload(offsets), *count = upload({0});

    RUN(DeviceScan::ExclusiveSumByKey, out, in, out, COUNT);
    check("a scan that replaces its keys", out, COUNT, [](int i) { return sum(run_start(i), i); });

    using Pair = cub::KeyValuePair<int, int>;
    RUN(DeviceSegmentedReduce::ArgMin, in, (Pair *)out, 4, bounds, bounds + 1);
    check("segmented ArgMin", out, 8, [&](int i) {
        auto first = items.begin() + offsets[i / 2], last = items.begin() + offsets[i / 2 + 1];
        auto lowest = std::min_element(first, last);
        if (first == last) return i % 2 ? INT_MAX : 1;
        return i % 2 ? *lowest : int(lowest - first);
    });

    Items parted = items;
    auto middle = std::stable_partition(parted.begin(), parted.end(), [](int x) { return x > 9; });
    std::reverse(middle, parted.end());
    RUN(DevicePartition::If, in, out, count, COUNT, Above{9});
    check("partition", out, parted);
    check("its count", count, {int(middle - parted.begin())});

    Items kept;
    for (int x : parted) {
        if (x > 11) kept.push_back(x);
    }
    RUN(DeviceSelect::If, out, out, count, COUNT, Above{11});
    check("a selection that replaces its input", out, kept);

    Items bins(3);
    for (int x : items) {
        if (x >= -50 && x < 50) bins[x < -16 ? 0 : x < 17 ? 1 : 2]++;
    }
    RUN(DeviceHistogram::HistogramEven, in, out, 4, -50, 50, COUNT);
    check("histogram", out, bins);

    Items sorted = items;
    std::stable_sort(sorted.begin(), sorted.end(), [](int a, int b) { return a / 10 < b / 10; });
    auto by_tens = [] __device__(int a, int b) -> bool { return a / 10 < b / 10; };
    RUN(DeviceMergeSort::StableSortKeysCopy, in, out, COUNT, by_tens);
    check("merge sort", out, sorted);

    RUN(DeviceAdjacentDifference::SubtractLeft, in, COUNT);
    check("differences", in, COUNT, [](int i) { return item(i) - (i ? item(i - 1) : 0); });
}
