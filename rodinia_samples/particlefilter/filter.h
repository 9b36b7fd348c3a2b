// A particle filter that follows a bright disc through a noisy video.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include <cuda_runtime.h>

constexpr int kFrameSize = 128;  // pixels along a side
constexpr int kFramePixels = kFrameSize * kFrameSize;
constexpr int kRadius = 4;           // of the disc
constexpr double kSharpness = 0.01;  // log-likelihood for each unit of brightness under the disc
constexpr double kTopWeight = 65536;

// Weights are integers, so their sums are exact in any order. With floating-point sums, one
// rounding error could change a particle's parent, and every frame after it.
using Weight = unsigned long long;

// The weight of a particle whose disc is `shortfall` less bright than the best one's. Never 0.
__host__ __device__ inline Weight weightOf(int shortfall) {
    return 1 + (Weight)(kTopWeight * exp(-kSharpness * shortfall));
}

struct Track {
    std::vector<double2> estimates;  // for each frame

    // The last frame's working, for each particle.
    std::vector<double2> positions;  // before resampling
    std::vector<Weight> cumulative;  // the weights up to and including its own
    std::vector<int> parents;        // the particle that replaced it
};

Track followDisc(const std::vector<uint8_t> &video, double2 start, int particles);

// Replaces `count` weights on the device with their inclusive prefix sums. `scratch` needs room
// for scanScratch(count) more.
void scanWeights(Weight *weights, int count, Weight *scratch);
int scanScratch(int count);
