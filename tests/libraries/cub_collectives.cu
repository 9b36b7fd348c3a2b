// CUB's collectives of blocks and warps. Each fills a row of `out`, which the host checks.
#include <algorithm>
#include <cub/block/block_shuffle.cuh>
#include <cub/cub.cuh>
#include <cuda/functional>
#include <numeric>

#include "cub_check.h"

constexpr int ROW = 256, ITEMS = 3;

struct Running {
    int total;
    __device__ int operator()(int aggregate) { return (total += aggregate) - aggregate; }
};

// 75 threads in three dimensions, so that the last warp is not whole.
__global__ void blocks(int (*out)[ROW]) {
    struct Wide { Affine affine; int unused[14]; };
    using Reduce = cub::BlockReduce<Wide, 5, cub::BLOCK_REDUCE_RAKING, 5, 3>;
    using Peak =
        cub::BlockReduce<cub::KeyValuePair<int, float>, 5, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 5, 3>;
    using Scan = cub::BlockScan<Affine, 5, cub::BLOCK_SCAN_WARP_SCANS, 5, 3>;
    using Sum = cub::BlockScan<int, 5, cub::BLOCK_SCAN_RAKING, 5, 3>;
    using Histogram = cub::BlockHistogram<int, 5, ITEMS, 8, cub::BLOCK_HISTO_ATOMIC, 5, 3>;
    __shared__ union {
        Reduce::TempStorage reduce;
        Peak::TempStorage peak;
        Scan::TempStorage scan;
    } shared;
    __shared__ unsigned bins[8];
    int t = (threadIdx.z * 5 + threadIdx.y) * 5 + threadIdx.x;

    auto compose = [](const Wide &a, const Wide &b) { return Wide{Compose()(a.affine, b.affine)}; };
    Wide total = Reduce(shared.reduce).Reduce(Wide{affine(t)}, compose, 69);
    __syncthreads();
    auto peak = Peak(shared.peak).Reduce({t, item(t) / 50 * 1.f}, cub::ArgMax());
    __syncthreads();
    if (t == 0) out[0][0] = total.affine.hash(), out[0][1] = peak.key;

    Affine steps[ITEMS], aggregate;
    for (int i = 0; i < ITEMS; i++) steps[i] = affine(t * ITEMS + i);
    Scan(shared.scan).ExclusiveScan(steps, steps, Affine{3, 4}, Compose(), aggregate);
    for (int i = 0; i < ITEMS; i++) out[1][t * ITEMS + i] = steps[i].hash() + aggregate.hash();

    Running running{7};
    for (int tile = 0; tile < 2; tile++) {
        Sum().InclusiveSum(item(tile * 75 + t), out[2][tile * 75 + t], running);
        __syncthreads();
    }

    int samples[ITEMS] = {t % 8, t / 10, 7};
    Histogram().Histogram(samples, bins);
    __syncthreads();
    if (t < 8) out[3][t] = bins[t];
}

__global__ void tiles(const int *in, int (*out)[ROW]) {
    using Load = cub::BlockLoad<int, 64, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Store = cub::BlockStore<int, 64, ITEMS, cub::BLOCK_STORE_TRANSPOSE>;
    using Exchange = cub::BlockExchange<int, 64, ITEMS>;
    using Difference = cub::BlockAdjacentDifference<int, 64>;
    using Flags = cub::BlockDiscontinuity<int, 64>;
    __shared__ Load::TempStorage load;
    __shared__ Store::TempStorage store;
    __shared__ Exchange::TempStorage exchange;
    __shared__ Difference::TempStorage difference;
    __shared__ Flags::TempStorage flags;
    int t = threadIdx.x, items[ITEMS], results[ITEMS], tails[ITEMS];

    Load(load).Load(in, items, 190, -1);
    Exchange(exchange).BlockedToStriped(items, results);
    cub::StoreDirectStriped<64>(t, out[0], results);

    Difference(difference).SubtractLeftPartialTile(items, results, cuda::std::minus<>(), 100, 5);
    Store(store).Store(out[1], results, 150);

    auto rises = [](int a, int b, int index) { return a < b && index % 5 != 0; };
    Flags(flags).FlagHeadsAndTails(results, 500, tails, items, rises);
    for (int i = 0; i < ITEMS; i++) results[i] += 2 * tails[i];
    cub::StoreDirectBlocked(t, out[2], results);

    cub::BlockShuffle<int, 64>().Down(items, items);
    cub::StoreDirectBlocked(t, out[3], items);
}

__global__ void sorts(int (*out)[ROW]) {
    using Radix = cub::BlockRadixSort<float, 64, ITEMS, int>;
    using Merge = cub::WarpMergeSort<int, ITEMS, 16>;
    __shared__ Radix::TempStorage radix;
    __shared__ Merge::TempStorage merge[4];
    int t = threadIdx.x, places[ITEMS], items[ITEMS];
    float keys[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        places[i] = t * ITEMS + i;
        items[i] = item(places[i]);
        keys[i] = items[i] / 20 * (i ? 0.5f : -0.5f);
    }
    Radix(radix).SortDescendingBlockedToStriped(keys, places);
    cub::StoreDirectStriped<64>(t, out[0], places);
    Merge(merge[t / 16]).Sort(items, cuda::std::less<int>(), 40, 1000);
    if (t % 16 < 13) cub::StoreDirectBlocked(t, out[1], items);
}

__global__ void warps(int (*out)[ROW]) {
    using Reduce = cub::WarpReduce<int, 16>;
    using Scan = cub::WarpScan<Affine, 8>;
    __shared__ Reduce::TempStorage reduce[4];
    __shared__ Scan::TempStorage scan[8];
    __shared__ cub::WarpReduce<int, 7>::TempStorage seven;
    int t = threadIdx.x;

    int segment = Reduce(reduce[t / 16]).HeadSegmentedSum(item(t), t % 5 == 0);
    if (t % 5 == 0) out[0][t / 5] = segment;

    Affine before, aggregate;
    Scan(scan[t / 8]).ExclusiveScan(affine(t), before, Affine{3, 4}, Compose(), aggregate);
    out[1][t] = before.hash() + aggregate.hash();

    out[2][t] = cub::ShuffleDown<32>(item(t), 3, 31, ~0u);
    if (t < 7) {
        int highest = cub::WarpReduce<int, 7>(seven).Reduce(item(t), cuda::maximum<>(), 3);
        if (t == 0) out[3][0] = highest;
    }
}

int main() {
    int(*out)[ROW], *in;
    cudaMalloc(&out, 4 * sizeof *out);
    cudaMallocManaged(&in, sizeof *out);
    for (int i = 0; i < ROW; i++) in[i] = item(i);

    blocks<<<1, dim3(5, 5, 3)>>>(out);
    int peak = 0, bins[8] = {};
    for (int t = 0; t < 75; t++) {
        if (item(t) / 50 > item(peak) / 50) peak = t;
        bins[t % 8]++, bins[t / 10]++, bins[7]++;
    }
    check("BlockReduce", out[0], 2, [&](int i) { return i ? peak : composed(0, 69).hash(); });
    check("BlockScan", out[1], 225,
          [](int i) { return int(0u + composed(0, i, {3, 4}).hash() + composed(0, 225).hash()); });
    check("BlockScan with a callback", out[2], 150, [](int i) { return 7 + sum(0, i + 1); });
    check("BlockHistogram", out[3], 8, [&](int i) { return bins[i]; });

    cudaMemset(out, 0, 4 * sizeof *out);
    tiles<<<1, 64>>>(in, out);
    auto loaded = [](int i) { return i < 190 ? item(i) : -1; };
    auto rises = [&](int i) { return i % 5 != 0 && loaded(i - 1) < loaded(i); };
    check("BlockLoad and BlockExchange", out[0], 192, loaded);
    check("BlockAdjacentDifference and BlockStore", out[1], 192,
          [](int i) { return i >= 150 ? 0 : item(i) - (i >= 100 ? 0 : i ? item(i - 1) : 5); });
    check("BlockDiscontinuity", out[2], 192,
          [&](int i) { return rises(i) + 2 * (i == 191 || rises(i + 1)); });
    check("BlockShuffle", out[3], 191, [&](int i) { return loaded(i + 1); });

    cudaMemset(out, 0, 4 * sizeof *out);
    sorts<<<1, 64>>>(out);
    std::vector<int> order(192), items(192);
    std::iota(order.begin(), order.end(), 0);
    std::transform(order.begin(), order.end(), items.begin(), item);
    auto key = [](int i) { return item(i) / 20 * (i % ITEMS ? 1 : -1); };
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return key(a) > key(b); });
    for (int first = 0; first < 192; first += 48) std::sort(&items[first], &items[first + 40]);
    check("BlockRadixSort", out[0], 192, [&](int i) { return order[i]; });
    check("WarpMergeSort", out[1], 192, [&](int i) { return i % 48 < 39 ? items[i] : 0; });

    warps<<<1, 64>>>(out);
    check("WarpReduce of segments", out[0], 13,
          [](int i) { return sum(5 * i, std::min(5 * i + 5, 5 * i / 16 * 16 + 16)); });
    check("WarpScan", out[1], 64, [](int t) {
        int first = t / 8 * 8;
        return int(0u + composed(first, t, {3, 4}).hash() + composed(first, first + 8).hash());
    });
    check("ShuffleDown", out[2], 64, [](int t) { return item(t % 32 < 29 ? t + 3 : t); });
    check("WarpReduce of 7", out[3], 1, [](int) { return std::max({item(0), item(1), item(2)}); });
}
