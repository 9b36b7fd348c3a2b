// One time step of the heat equation, tile by tile.
#ifndef STENCIL_CUH
#define STENCIL_CUH

#include "hotspot.h"

#define TILE 16

__constant__ Model c_model;

// A cell of a pitched grid. No heat crosses the chip's edge, so beyond it the edge repeats.
__device__ float cell(const float *grid, size_t pitch, int size, int x, int y) {
    x = min(max(x, 0), size - 1);
    y = min(max(y, 0), size - 1);
    const float *row = (const float *)((const char *)grid + y * pitch);
    return row[x];
}

__global__ void heat_step(const float *__restrict__ heating, const float *__restrict__ before,
                          float *after, size_t pitch, int size) {
    __shared__ float tile[TILE + 2][TILE + 2];  // with a border of one cell

    int x = blockIdx.x * TILE + threadIdx.x, tx = threadIdx.x + 1;
    int y = blockIdx.y * TILE + threadIdx.y, ty = threadIdx.y + 1;

    // Every thread loads its own cell, and those at the tile's edge load the border too.
    tile[ty][tx] = cell(before, pitch, size, x, y);
    if (tx == 1) tile[ty][0] = cell(before, pitch, size, x - 1, y);
    if (tx == TILE) tile[ty][TILE + 1] = cell(before, pitch, size, x + 1, y);
    if (ty == 1) tile[0][tx] = cell(before, pitch, size, x, y - 1);
    if (ty == TILE) tile[TILE + 1][tx] = cell(before, pitch, size, x, y + 1);
    __syncthreads();

    if (x < size && y < size) {
        float here = tile[ty][tx];
        float around = tile[ty][tx - 1] + tile[ty][tx + 1] + tile[ty - 1][tx] + tile[ty + 1][tx];
        float *row = (float *)((char *)after + y * pitch);
        row[x] = here + cell(heating, pitch, size, x, y) + c_model.lateral * (around - 4 * here) +
                 c_model.vertical * (c_model.ambient - here);
    }
}

#endif
