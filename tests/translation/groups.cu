// Every kind of cooperative group. Each line is a checksum over the threads of two blocks.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cstdio>

namespace cg = cooperative_groups;
using Warp = cg::thread_block_tile<32>;

#define other 12  // a name that the library has too
const int Threads = 128, Blocks = 2, Rows = other;

struct Best { float score; short index; char mark; int more[2]; };
struct Better {
    __device__ Best operator()(const Best &a, const Best &b) const {
        return b.score > a.score ? b : a;
    }
};

struct Results {
    unsigned *next;
    __device__ Results(unsigned *out) : next(out + cg::this_grid().thread_rank()) {}
    __device__ void add(unsigned value) { *next = value, next += cg::this_grid().size(); }
};

__device__ int input() { return (cg::this_grid().thread_rank() * 7919 + 13) % 257 - 60; }

template <unsigned Size, class Parent>
__device__ unsigned place(const cg::thread_block_tile<Size, Parent> &tile) {
    return tile.thread_rank() + 32 * tile.meta_group_rank() + 1024 * tile.meta_group_size() + Size;
}

__global__ void tiles(unsigned *out) {
    Results results(out);
    int v = input(), same;
    Warp warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto quad = cg::tiled_partition<4>(warp);
    cg::thread_block_tile<16> half = cg::tiled_partition<16>(cg::this_thread_block());
    results.add(place(quad) + 3 * place(half) + 7 * place(cg::this_thread()));
    results.add(quad.shfl(v, 6) + 3 * half.shfl_down(v, 3));
    results.add(half.shfl_up(v * .5, 2) + 300 + quad.shfl_xor(char(v), 1));
    results.add(quad.any(v > 150) + 2 * quad.all(v > -20) + 4 * half.ballot(v & 1));
    results.add(half.match_any(v % 3) + quad.match_all(v > -40, same));
    results.add(same);
    Best best = cg::reduce(half, Best{float(v), short(threadIdx.x), 'x', {v, 2}}, Better());
    results.add(best.index + best.mark + best.more[0] * best.more[1]);
    results.add(__float_as_uint(cg::reduce(warp, v / 7.f, cg::plus<float>())));
    results.add(cg::inclusive_scan(quad, v) + 5 * cg::exclusive_scan(half, v, cg::greater<int>()));
    results.add(cg::inclusive_scan(quad, v, [](int own, int below) { return 3 * own - below; }));
    int rounds = 0;  // each tile makes its own number of them
    for (unsigned left = quad.shfl(v, 0) & 3; left; left--) rounds += quad.shfl_xor(v, left);
    results.add(rounds);
    if (warp.meta_group_rank() == 1) return;
    results.add(cg::reduce(half, v, cg::less<int>()) + cg::reduce(quad, 1LL * v, cg::bit_or<long long>()));
}

__device__ unsigned place(const cg::coalesced_group &group) {
    return group.thread_rank() + 32 * group.size() + 2048 * group.meta_group_rank() +
           65536 * group.meta_group_size();
}

__global__ void partitions(unsigned *out) {
    Results results(out);
    int v = input(), same;
    auto half = cg::tiled_partition<16>(cg::this_thread_block());
    auto side = cg::binary_partition(half, v > 40);
    auto kind = cg::labeled_partition(half, v & 3);
    results.add(place(side) + 3 * place(cg::binary_partition(half, true)));
    results.add(place(kind));
    results.add(side.shfl(v, side.size() / 2) + 3 * side.shfl_down(v, 2) + 7 * kind.shfl_up(v, 1));
    results.add(side.ballot(v & 1) + side.any(v > 190) + 2 * kind.all(v > 0));
    results.add(side.match_any(v % 3) + kind.match_all(v & 1, same));
    results.add(cg::reduce(kind, v, cg::plus<int>()) + 3 * cg::exclusive_scan(side, v));
    results.add(__float_as_uint(cg::reduce(side, v / 7.f, cg::plus<float>())));
    results.add(place(cg::tiled_partition(side, 4)));
    if (v % 3 == 0) return;
    cg::coalesced_group rest = cg::coalesced_threads();
    results.add(place(rest));
    results.add(cg::invoke_one_broadcast(rest, [&](int more) { return int(rest.size()) + more; }, 5));
    int calls = 0;
    cg::invoke_one(rest, [&] { calls++; });
    results.add(cg::reduce(rest, calls, cg::plus<int>()));
}

__device__ int mirrored(cg::thread_group group, int *scratch, int v) {
    scratch[group.thread_rank()] = v;
    group.sync();
    v = scratch[group.size() - 1 - group.thread_rank()];
    cg::sync(group);
    return v;
}

__global__ void mixed(unsigned *out) {
    __shared__ int scratch[Threads];
    Results results(out);
    cg::thread_block block = cg::this_thread_block();
    cg::grid_group grid = cg::this_grid();
    int v = input(), rank = block.thread_rank();
    results.add(mirrored(block, scratch, v));
    results.add(mirrored(cg::tiled_partition<8>(block), scratch + rank / 8 * 8, v));
    cg::thread_group pair = cg::tiled_partition(cg::tiled_partition(block, 16), 2);
    results.add(rank & 2 ? mirrored(pair, scratch + rank / 2 * 2, v) : 0);
    results.add(grid.block_rank() + 10 * grid.num_blocks() + 100 * grid.thread_index().x +
                grid.dim_threads().y + pair.size() + cg::group_size(block));
    block.sync();
    cg::memcpy_async(block, scratch, (const int *)out + blockIdx.x * Threads, sizeof scratch);
    cg::wait(block);
    results.add(scratch[Threads - 1 - rank]);
}

__global__ void wide(unsigned *out) {
    __shared__ cg::block_tile_memory<Threads> memory;
    Results results(out);
    int v = input();
    auto tile = cg::tiled_partition<64>(cg::this_thread_block(memory));
    results.add(place(tile) + 3 * place(cg::tiled_partition<16>(tile)));
    results.add(tile.shfl(v, 40) + tile.any(v > 194) + 2 * tile.all(v > -59));
    results.add(__float_as_uint(cg::reduce(tile, v / 7.f, cg::plus<float>())));
    results.add(cg::inclusive_scan(tile, v));
    results.add(cg::exclusive_scan(tile, v));
}

void show(const char *name, void (*kernel)(unsigned *), int rows) {
    static unsigned results[Rows][Blocks * Threads];
    unsigned *out;
    cudaMalloc(&out, sizeof results);
    cudaMemset(out, 0, sizeof results);
    kernel<<<Blocks, dim3(16, Threads / 16)>>>(out);
    cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
    for (int row = 0; row < rows; row++) {
        unsigned sum = 0;
        for (unsigned value : results[row]) sum = sum * 31 + value;
        printf("%s %d: %u\n", name, row, sum);
    }
}

int main() {
    show("tiles", tiles, 12);
    show("partitions", partitions, 11);
    show("mixed", mixed, 5);
    show("wide", wide, 5);
}
