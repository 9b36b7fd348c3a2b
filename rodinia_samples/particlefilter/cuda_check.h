#pragma once

#include <cstdio>
#include <cstdlib>

#include <cuda_runtime.h>

// Ends the program if a CUDA call fails.
#define CUDA_CHECK(call) cudaCheck((call), __FILE__, __LINE__)

inline void cudaCheck(cudaError_t status, const char *file, int line) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s:%d: %s\n", file, line, cudaGetErrorString(status));
        std::exit(2);
    }
}
