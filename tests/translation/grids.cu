// Kernels whose blocks wait for each other. What it prints does not depend on the number of blocks.
#include <cooperative_groups.h>

#include <cstdio>

namespace cg = cooperative_groups;

constexpr int Cells = 1000, Rounds = 20;

template <class Group> __device__ void rotate(Group group, int *to, const int *from) {
    for (int i = group.thread_rank(); i < Cells; i += group.size())
        to[i] = from[(i + 377) % Cells] + 1;
    cg::sync(group);
}

// The loop's end is read from memory.
__global__ void rotates(int *cells) {
    cg::grid_group grid = cg::this_grid();
    for (int i = grid.thread_rank(); i < Cells; i += grid.size()) cells[i] = 100 * i;
    grid.barrier_wait(grid.barrier_arrive());
    while (cells[0] % 100 < Rounds) {
        rotate(grid, cells + Cells, cells);
        rotate(grid, cells, cells + Cells);
    }
}

__global__ void leaves(int *cells) {
    if (threadIdx.x > 2) return;
    atomicAdd(cells, 1);
    cg::this_grid().sync();
    if (threadIdx.x == 2 && blockIdx.y == 0) cells[1] = cells[0] / gridDim.y;
}

__global__ void asks(int *cells) {
    cg::grid_group grid = cg::this_grid();
    if (grid.is_valid()) grid.sync();
    if (grid.thread_rank() == grid.size() - 1) cells[0] = 10 + grid.is_valid();
}

__global__ void own_barrier(int *cells) {
    if (threadIdx.x) return;
    atomicAdd(cells, 1);
    while (atomicAdd(cells, 0) < gridDim.x) {}
    if (blockIdx.x == 0) cells[1] = 7;
}

__global__ void never_waits(int *cells) {
    cg::grid_group grid = cg::this_grid();
    for (int i = grid.thread_rank(); i < 5000; i += grid.size()) atomicAdd(cells, 1);
}

int main(int argc, char **) {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    int *cells, *others, each, blocks, threads, host[Cells];
    cudaMalloc(&cells, 8 * Cells), cudaMalloc(&others, 8 * Cells);
    void *arguments[] = {&cells}, *second[] = {&others};
    auto show = [&](const char *name, int *from, int index) {
        cudaError_t error = cudaDeviceSynchronize();
        cudaMemcpy(host, from, sizeof host, cudaMemcpyDeviceToHost);
        cudaMemset(from, 0, sizeof host);
        printf("%s %d %d\n", name, error, host[index]);
    };
    printf("cooperative %d\n", device.cooperativeLaunch);

    cudaStream_t streams[2];
    cudaStreamCreate(streams), cudaStreamCreate(streams + 1);
    cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, rotates, 0, 64);
    cudaLaunchCooperativeKernel((void *)rotates, blocks, threads, arguments, 0, streams[0]);
    cudaLaunchCooperativeKernel((void *)rotates, blocks, threads, second, 0, streams[1]);
    show("first stream", cells, 999);
    int wrong = 0;
    for (int i = 0; i < Cells; i++) wrong += host[i] != (i + 377 * Rounds) % Cells * 100 + Rounds;
    printf("wrong %d\n", wrong);
    show("second stream", others, 1);

    cudaLaunchCooperativeKernel((void *)leaves, dim3(1, device.multiProcessorCount), 8, arguments);
    show("leaves", cells, 1);
    cudaLaunchCooperativeKernel((void *)asks, device.multiProcessorCount, 8, arguments);
    show("cooperative launch", cells, 0);
    asks<<<5000, 8>>>(cells);
    show("ordinary launch", cells, 0);

    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, own_barrier, 8, 0);
    blocks = each * device.multiProcessorCount;
    cudaLaunchCooperativeKernel(own_barrier, blocks, 8, arguments);
    show("own barrier", cells, 1);
    blocks++;
    puts(cudaGetErrorName(cudaLaunchCooperativeKernel((void *)own_barrier, blocks, 8, arguments)));
    if (argc == 1) return 0;
    cudaLaunchCooperativeKernel((void *)never_waits, blocks, 8, arguments);
    show("never waits", cells, 0);
    leaves<<<dim3(1, 5000), 8>>>(cells);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
