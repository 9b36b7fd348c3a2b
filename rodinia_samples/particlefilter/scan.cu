// Prefix sums of any length: scan each block, scan the blocks' totals, and add those back.

#include "cuda_check.h"
#include "filter.h"

static constexpr int kScanThreads = 256;

static int blocksFor(int count) { return (count + kScanThreads - 1) / kScanThreads; }

// Hillis and Steele's scan. Two buffers take turns, so each round needs only one barrier.
static __global__ void scanBlocks(Weight *values, int count, Weight *totals) {
    __shared__ Weight buffers[2][kScanThreads];
    const int t = threadIdx.x, i = blockIdx.x * kScanThreads + t;

    Weight sum = i < count ? values[i] : 0;
    for (int reach = 1, turn = 0; reach < kScanThreads; reach *= 2, turn ^= 1) {
        buffers[turn][t] = sum;
        __syncthreads();
        if (t >= reach) sum += buffers[turn][t - reach];
    }
    if (i < count) values[i] = sum;
    if (t == kScanThreads - 1) totals[blockIdx.x] = sum;
}

// The first block needs nothing added, so the grid starts at the second.
static __global__ void addEarlierBlocks(Weight *values, int count, const Weight *totals) {
    const int i = (blockIdx.x + 1) * kScanThreads + threadIdx.x;
    if (i < count) values[i] += totals[blockIdx.x];
}

int scanScratch(int count) {
    const int blocks = blocksFor(count);
    return blocks == 1 ? 1 : blocks + scanScratch(blocks);
}

void scanWeights(Weight *weights, int count, Weight *scratch) {
    const int blocks = blocksFor(count);
    scanBlocks<<<blocks, kScanThreads>>>(weights, count, scratch);
    if (blocks > 1) {
        scanWeights(scratch, blocks, scratch + blocks);
        addEarlierBlocks<<<blocks - 1, kScanThreads>>>(weights, count, scratch);
    }
    CUDA_CHECK(cudaGetLastError());
}
