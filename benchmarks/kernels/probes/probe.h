// What the probes share: inputs whose sums are exact in float, and the verdict.
#pragma once

#include <cstdio>
#include <vector>

constexpr int kRepeats = 10;

inline std::vector<float> smallIntegers(size_t count, unsigned seed) {
    std::vector<float> values(count);
    for (float &value : values) value = int((seed = seed * 1664525 + 1013904223) >> 29) - 3;
    return values;
}

inline float *onDevice(const std::vector<float> &values) {
    float *device = nullptr;
    cudaMalloc(&device, values.size() * sizeof(float));
    cudaMemcpy(device, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);
    return device;
}

inline std::vector<float> onHost(const float *device, size_t count) {
    std::vector<float> values(count);
    cudaMemcpy(values.data(), device, count * sizeof(float), cudaMemcpyDeviceToHost);
    return values;
}

inline int verdict(bool isRight) {
    isRight &= cudaGetLastError() == cudaSuccess;
    std::puts(isRight ? "PASS" : "FAIL");
    return !isRight;
}
