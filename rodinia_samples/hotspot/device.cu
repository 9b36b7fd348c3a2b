// The simulation on the GPU.

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "hotspot.h"
#include "stencil.cuh"

static void check(cudaError_t status, const char *doing) {
    if (status != cudaSuccess) {
        fprintf(stderr, "hotspot: %s: %s\n", doing, cudaGetErrorString(status));
        exit(2);
    }
}

// Copies a grid to the device. All grids have one width, and so one pitch.
static float *upload(const std::vector<float> &grid, int size, size_t *pitch) {
    size_t width = size * sizeof(float);
    float *copy;
    check(cudaMallocPitch(&copy, pitch, width, size), "allocating a grid");
    check(cudaMemcpy2D(copy, *pitch, grid.data(), width, width, size, cudaMemcpyHostToDevice),
          "uploading a grid");
    return copy;
}

std::vector<float> simulate_on_device(const Chip &chip, const Model &model, int steps) {
    int size = chip.size;
    size_t pitch, width = size * sizeof(float);
    float *heating = upload(chip.heating, size, &pitch);
    float *before = upload(chip.temperature, size, &pitch);
    float *after = upload(chip.temperature, size, &pitch);
    check(cudaMemcpyToSymbol(c_model, &model, sizeof model), "uploading the model");

    dim3 block(TILE, TILE);
    dim3 grid((size + TILE - 1) / TILE, (size + TILE - 1) / TILE);
    for (int step = 0; step < steps; step++) {
        heat_step<<<grid, block>>>(heating, before, after, pitch, size);
        check(cudaGetLastError(), "launching a step");
        std::swap(before, after);
    }

    std::vector<float> result(chip.temperature.size());
    check(cudaMemcpy2D(result.data(), width, before, pitch, width, size, cudaMemcpyDeviceToHost),
          "downloading the result");
    for (float *memory : {heating, before, after}) check(cudaFree(memory), "freeing a grid");
    return result;
}
