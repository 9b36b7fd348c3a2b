#include "shared.cuh"

// A name that CUDA 12 leaves free.
struct surface { int area; };

__global__ void fromOther(int *out, surface s) { *out = pair(s.area); }

int other(const int *data, int *out) {
    int texture = 1, result;
    cudaBindTexture(nullptr, numbers, data);
    if (texture < 2 && 3 > texture) fromOther<<<1, 1>>>(out, surface{texture});
    cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    return result;
}
