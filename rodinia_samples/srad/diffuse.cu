/* The steps on the GPU. They are queued on one stream, and the host waits only at the end. */

#include <stdio.h>
#include <stdlib.h>

#include "srad.h"

#define TILE_W 32
#define TILE_H 16
#define BLOCK_H 8 /* a block is TILE_W x BLOCK_H threads */
#define SUM_THREADS 256
#define MAX_SUM_BLOCKS 1024

#define CUDA(call)                                                               \
    do {                                                                         \
        cudaError_t status_ = cuda##call;                                        \
        if (status_ != cudaSuccess) {                                            \
            fprintf(stderr, "srad: %s: %s\n", #call, cudaGetErrorName(status_)); \
            exit(2);                                                             \
        }                                                                        \
    } while (0)

/* Shares the cells of a w x h array among the block's threads. */
#define FOR_EACH_CELL(i, w, h) \
    for (int i = threadIdx.y * TILE_W + threadIdx.x; i < (w) * (h); i += TILE_W * BLOCK_H)

/* The variance over the squared mean in the flat region, for the current step. */
__device__ float d_speckle;

/* Sums of values (x) and of their squares (y). Doubles, as the variance is their difference. */
__device__ double2 d_moments[MAX_SUM_BLOCKS];

__device__ void operator+=(double2 &a, double2 b)
{
    a.x += b.x;
    a.y += b.y;
}

/* Adds up one value from each thread, in a fixed order. */
__device__ double2 block_sum(double2 mine)
{
    __shared__ double2 sums[SUM_THREADS];

    sums[threadIdx.x] = mine;
    __syncthreads();
    for (int half = SUM_THREADS / 2; half; half /= 2) {
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
        __syncthreads();
    }
    return sums[0];
}

__global__ void sum_flat_region(const float *image, int size)
{
    double2 mine = {0, 0};

    for (int y = blockIdx.x; y < FLAT_SIDE(size); y += gridDim.x) {
        for (int x = threadIdx.x; x < FLAT_SIDE(size); x += SUM_THREADS) {
            double value = image[y * size + x];
            mine += make_double2(value, value * value);
        }
    }
    double2 total = block_sum(mine);
    if (threadIdx.x == 0)
        d_moments[blockIdx.x] = total;
}

__global__ void finish_speckle(int blocks, double pixels)
{
    double2 mine = {0, 0};

    for (int i = threadIdx.x; i < blocks; i += SUM_THREADS)
        mine += d_moments[i];
    double2 total = block_sum(mine);
    if (threadIdx.x == 0)
        d_speckle = fmaxf(total.y * pixels / (total.x * total.x) - 1, MIN_SPECKLE);
}

/* How freely brightness flows at the pixel `p` of a tile whose rows are `stride` apart. */
__device__ float conductance(const float *p, int stride, float q0)
{
    float here = *p;
    float4 d = make_float4(p[-1] - here, p[1] - here, p[-stride] - here, p[stride] - here);
    float gradient = d.x * d.x + d.y * d.y + d.z * d.z + d.w * d.w;
    float laplacian = d.x + d.y + d.z + d.w;
    float mean = here + 0.25f * laplacian;
    float q = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (mean * mean);
    return __saturatef(q0 * (1 + q0) / (q + q0 * q0));
}

/*
 * One step. The flow between two pixels uses the conductance of the right or lower one, so a tile
 * needs conductances one pixel beyond those edges, and they need the image one pixel further all
 * round. Computing them here again is cheaper than passing them through global memory.
 */
__global__ void diffuse(const float *__restrict__ before, float *__restrict__ after, int size)
{
    __shared__ float tile[TILE_H + 3][TILE_W + 3];
    __shared__ float c[TILE_H + 1][TILE_W + 1];
    int left = blockIdx.x * TILE_W, top = blockIdx.y * TILE_H;

    FOR_EACH_CELL(i, TILE_W + 3, TILE_H + 3) {
        int tx = i % (TILE_W + 3), ty = i / (TILE_W + 3);
        int x = min(max(left + tx - 1, 0), size - 1), y = min(max(top + ty - 1, 0), size - 1);
        tile[ty][tx] = before[y * size + x];
    }
    __syncthreads();

    float q0 = d_speckle;
    FOR_EACH_CELL(i, TILE_W + 1, TILE_H + 1) {
        int tx = i % (TILE_W + 1), ty = i / (TILE_W + 1);
        c[ty][tx] = conductance(&tile[ty + 1][tx + 1], TILE_W + 3, q0);
    }
    __syncthreads();

    int tx = threadIdx.x;
    for (int ty = threadIdx.y; ty < TILE_H; ty += BLOCK_H) {
        if (left + tx >= size || top + ty >= size)
            break;
        float here = tile[ty + 1][tx + 1];
        float flow = c[ty][tx] * ((tile[ty + 1][tx] - here) + (tile[ty][tx + 1] - here)) +
                     c[ty][tx + 1] * (tile[ty + 1][tx + 2] - here) +
                     c[ty + 1][tx] * (tile[ty + 2][tx + 1] - here);
        after[(top + ty) * size + left + tx] = here + TIME_STEP * flow;
    }
}

extern "C" void srad_device(const float *image, int size, int steps, float *before_last,
                            float *result)
{
    size_t bytes = sizeof(float) * size * size;
    float *images[2];
    cudaStream_t stream;

    CUDA(StreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA(Malloc(&images[0], bytes));
    CUDA(Malloc(&images[1], bytes));
    CUDA(MemcpyAsync(images[0], image, bytes, cudaMemcpyHostToDevice, stream));

    int side = FLAT_SIDE(size), sum_blocks = min(side, MAX_SUM_BLOCKS);
    dim3 grid((size + TILE_W - 1) / TILE_W, (size + TILE_H - 1) / TILE_H), block(TILE_W, BLOCK_H);
    for (int step = 0; step < steps; step++) {
        float *before = images[step % 2], *after = images[1 - step % 2];
        sum_flat_region<<<sum_blocks, SUM_THREADS, 0, stream>>>(before, size);
        finish_speckle<<<1, SUM_THREADS, 0, stream>>>(sum_blocks, side * side);
        diffuse<<<grid, block, 0, stream>>>(before, after, size);
        CUDA(GetLastError());
    }

    CUDA(MemcpyAsync(before_last, images[1 - steps % 2], bytes, cudaMemcpyDeviceToHost, stream));
    CUDA(MemcpyAsync(result, images[steps % 2], bytes, cudaMemcpyDeviceToHost, stream));
    CUDA(StreamSynchronize(stream));
    CUDA(Free(images[0]));
    CUDA(Free(images[1]));
    CUDA(StreamDestroy(stream));
}
