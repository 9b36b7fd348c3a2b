// Launches a kernel that does nothing, so that what a clock adds to each launch is known.
#include <cstdio>

__global__ void nothing() {}

int main() {
    for (int i = 0; i < 2000; ++i) nothing<<<1, 32>>>();
    bool good = cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
    std::puts(good ? "PASS" : "FAIL");
    return !good;
}
