// Each warp sums its 32 elements by shuffles.
#include <numeric>

#include "probe.h"

__global__ void sumWarps(const float *values, float *sums) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = values[i];
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (i % 32 == 0) sums[i / 32] = sum;
}

int main() {
    const int count = 1 << 26;
    std::vector<float> values = smallIntegers(count, 1);
    float *input = onDevice(values), *output = onDevice(std::vector<float>(count / 32));
    for (int i = 0; i < kRepeats; ++i) sumWarps<<<count / 256, 256>>>(input, output);
    bool isRight = true;
    const float *warp = values.data();
    for (float sum : onHost(output, count / 32)) {
        isRight &= sum == std::accumulate(warp, warp + 32, 0.0f);
        warp += 32;
    }
    return verdict(isRight);
}
