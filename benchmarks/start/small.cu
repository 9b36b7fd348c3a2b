// A program that is nearly all start and exit. It fails if its result is wrong.
#include <vector>

__global__ void scale(float *x, float k, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= k;
}

int main() {
    constexpr int n = 1 << 16;
    std::vector<float> values(n, 3);
    float *x;
    cudaMalloc(&x, n * sizeof(float));
    cudaMemcpy(x, values.data(), n * sizeof(float), cudaMemcpyHostToDevice);
    scale<<<n / 256, 256>>>(x, 2, n);
    cudaMemcpy(values.data(), x, n * sizeof(float), cudaMemcpyDeviceToHost);
    cudaFree(x);
    return values != std::vector<float>(n, 6);
}
