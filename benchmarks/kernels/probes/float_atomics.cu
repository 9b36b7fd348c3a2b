// Adds floats atomically into 1,024 cells, for which all threads compete.
#include "probe.h"

constexpr int kCells = 1024;

__global__ void gather(const float *values, float *cells) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&cells[i % kCells], values[i]);
}

int main() {
    const int count = 1 << 22;
    std::vector<float> values = smallIntegers(count, 1), expected(kCells);
    float *input = onDevice(values), *cells = onDevice(expected);
    for (int i = 0; i < kRepeats; ++i) gather<<<count / 256, 256>>>(input, cells);
    for (int i = 0; i < count; ++i) expected[i % kCells] += kRepeats * values[i];
    return verdict(onHost(cells, kCells) == expected);
}
