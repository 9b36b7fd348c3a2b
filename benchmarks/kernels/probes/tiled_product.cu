// The textbook matrix product, in tiles of 16 x 16.
#include "probe.h"

constexpr int kTile = 16;

__global__ void multiply(const float *a, const float *b, float *c, int n) {
    __shared__ float left[kTile][kTile], right[kTile][kTile];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;
    float sum = 0;
    for (int start = 0; start < n; start += kTile) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < kTile; ++k) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

int main() {
    const int n = 2048;
    std::vector<float> a = smallIntegers(n * n, 1), b = smallIntegers(n * n, 2);
    float *left = onDevice(a), *right = onDevice(b), *result = onDevice(a);
    for (int i = 0; i < kRepeats; ++i) {
        multiply<<<dim3(n / kTile, n / kTile), dim3(kTile, kTile)>>>(left, right, result, n);
    }
    std::vector<float> c = onHost(result, n * n);
    bool isRight = true;
    for (int at = 0; at < n * n; at += 997) {
        float sum = 0;
        for (int k = 0; k < n; ++k) sum += a[at / n * n + k] * b[k * n + at % n];
        isRight &= sum == c[at];
    }
    return verdict(isRight);
}
