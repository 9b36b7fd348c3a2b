"""What is tuned for NVIDIA's compiler keeps its meaning, there and on any other device."""

PROGRAM = """\
#include <cmath>
#include <cstdio>
#include <cuda_fp16.h>

// It wants more registers than a block of 1,024 threads has.
__global__ void __launch_bounds__(1024) hungry(unsigned *data, int rounds) {
    unsigned live[96];
#pragma unroll
    for (int i = 0; i < 96; ++i) live[i] = data[0] + i;
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
        for (int i = 0; i < 96; ++i) live[i] = live[i] * 3 + live[(i + 7) % 96];
    }
    if (threadIdx.x == 1023) data[1] = live[5];
}

// The grid is longer than 16 bits can count.
__global__ void last(unsigned *ids) {
    if (blockIdx.x + 1 < gridDim.x || blockIdx.y < 2 || threadIdx.x + threadIdx.z < 3) return;
    ids[0] = blockIdx.x * blockDim.x + threadIdx.x;
    ids[1] = blockIdx.y * 100 + gridDim.y * 10 + blockDim.z;
}

__global__ void mixed(unsigned *out) {
    __shared__ char odd[17];
    __shared__ unsigned words[5];
    odd[threadIdx.x] = threadIdx.x;
    words[threadIdx.x % 5] = threadIdx.x % 5 * 100;
    __syncthreads();
    if (threadIdx.x == 0) *out = odd[16] + words[0] + words[1] + words[2] + words[3] + words[4];
}

// Fast maths leaves doubles, halves and powers of constants as they are.
__global__ void maths(float x, double tiny, double *out) {
    float sine, cosine;
    sincosf(x, &sine, &cosine);
    out[0] = sine + cosine + expf(x) + logf(x) + powf(x, 3) + sqrtf(x) + tanf(x) + exp2f(x);
    out[1] = tiny * x;
    out[2] = exp((double)x);
    out[3] = __half2float(hsin(__float2half(x * 120000)));
    const float ten = 10;
    out[4] = powf(-2.f, 3.f) + (int)powf(ten, 3);
}

int main() {
    unsigned *numbers, live[96];
    double *reals;
    cudaMallocManaged(&numbers, 5 * sizeof *numbers);
    cudaMallocManaged(&reals, 5 * sizeof *reals);
    numbers[0] = 1;
    hungry<<<1, 1024>>>(numbers, 3);
    last<<<dim3(70000, 3), dim3(3, 1, 2)>>>(numbers + 2);
    mixed<<<1, 17>>>(numbers + 4);
    maths<<<1, 1>>>(0.5f, 4e-310, reals);
    cudaDeviceSynchronize();
    for (int i = 0; i < 96; ++i) live[i] = 1 + i;
    for (int i = 0; i < 3 * 96; ++i) live[i % 96] = live[i % 96] * 3 + live[(i + 7) % 96];
    printf("%d %d %u %u %u\\n", cudaGetLastError(), numbers[1] == live[5], numbers[2], numbers[3],
           numbers[4]);
    printf("%.3f %.0e %.12f %.3f %g\\n", reals[0], reals[1], reals[2], reals[3], reals[4]);
}
"""


def test_registers_ids_shared_arrays_and_fast_maths(cuda):
    result = cuda.run(PROGRAM, "--nvcc-flags=--use_fast_math")
    expected = ["0 1 209999 232 1016", "5.105 2e-310 1.648721270700 0.958 992"]
    assert result.stdout.splitlines() == expected, result.stderr
