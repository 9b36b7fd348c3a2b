// Half precision in the places where C++ and CUDA allow a type.
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <type_traits>

#define ELEMENT half
#define TWICE(x) ((x) + (x))
#define ONE ((half)1.0f)

struct Particle {
    char tag;
    half2 position;
    __nv_bfloat16 mass;
    half charge = 3;
    __device__ half &at(int i) { return i ? position.y : position.x; }
};
union Packed {
    __device__ Packed() {}
    uint4 words;
    half2 pairs[4];
};
template <class T, int count> struct alignas(sizeof(T) * count) Vector { T values[count]; };
enum Count { three = 3 };

__constant__ half weights[2];
__device__ __nv_bfloat162 offset;
constexpr __half_raw tenBits = {0x4900};

__device__ int which(int) { return 1; }
__device__ int which(float) { return 2; }
__device__ int which(const half &) { return 3; }
__device__ int which(__nv_bfloat16) { return 4; }

template <class T> __host__ __device__ T polynomial(const T &x) {
    T sum = 0;
    for (int i = 1; i <= 3; i++) sum = sum * x + T(i);
    if constexpr (std::is_same<T, half>::value) sum += static_cast<T>(0.5);
    return sum;
}

__device__ half bump(half &x) { return ++x; }

__global__ void objects(float *out, half a, half2 p, Particle particle, __nv_bfloat16 b) {
    *out++ = a * weights[1] + particle.charge;
    *out++ = (p * particle.position).y;
    *out++ = b + particle.mass + offset.y;
    *out++ = which(a) * 100 + which(b) * 10 + which(a + a);
    *out++ = polynomial(a), *out++ = polynomial(b), *out++ = polynomial(1.5f);
    ELEMENT zero{}, list[4] = {1, 2.5f, 'A', three}, copy(a), ten = tenBits;
    half2 pairs[2] = {{1.0f, 2}, {a, copy}}, none{}, both = {0, 7};
    *out++ = zero + list[0] + list[1] + list[2] + list[3] + ten + none.y + both.y;
    float2 wide = {pairs[0].y, pairs[1].x};
    double wider[] = {a};
    int whole[] = {a};
    *out++ = wide.x + wide.y + wider[0] + whole[0];
    *out++ = TWICE(a) - ONE + (a > ONE ? CUDART_ONE_FP16 : CUDART_INF_FP16);
    *out++ = (a ? 1 : 0) + 2 * !zero + sqrtf(list[2] - ONE) +
             (a > zero ? a : zero).operator float();
    Particle made = {'x', {4, 5}, 6};
    made.at(1) *= made.charge;
    *out++ = made.position.y;
    __half2_raw raw = p;
    raw.x = static_cast<__half_raw>(a).x;
    p = raw;
    *out++ = p.x + half2(raw).y;
}

__global__ void order(float *out) {
    half values[3] = {1, 2, 3}, x = 10;
    int i = 0;
    values[i++] += x;
    x += bump(x);
    (values[1] += x) *= 2;
    values[2] = values[i] = values[i] / half(8);
    *out++ = i, *out++ = x, *out++ = values[0], *out++ = values[1], *out++ = values[2];
}

__global__ void memory(float *out, half *data, __nv_bfloat16 *totals) {
    __shared__ half tile[32], sum[2];
    __shared__ half2 pairSum;
    extern __shared__ float4 pool[];
    const int t = threadIdx.x;
    volatile half *seen = tile;
    seen[t] = __ldg(data + t);
    reinterpret_cast<half *>(pool)[t] = __ldcg(&data[t]);
    if (t < 2) sum[t] = 0, pairSum = __float2half2_rn(0);
    __syncthreads();
    half *either = t % 2 ? tile : data;
    const half next = seen[(t + 1) % 32];
    atomicAdd(&sum[t % 2], either[t] + next);
    atomicAdd(&pairSum, half2(1, 2));
    atomicAdd(totals + t % 3, 2.0f);
    atomicAdd(reinterpret_cast<__nv_bfloat162 *>(totals) + 2, __floats2bfloat162_rn(1, -1));
    __syncthreads();
    if (t > 0) return;
    *out++ = sum[0], *out++ = sum[1], *out++ = pairSum.y;
    Packed packed;
    packed.words = reinterpret_cast<const uint4 *>(data)[1];
    float4 four = pool[2];
    *out++ = packed.pairs[3].y + reinterpret_cast<half2 *>(&four)[1].x;
    auto vector = reinterpret_cast<Vector<half, 4> *>(data)[1];
    for (half &each : vector.values) each *= 2;
    *reinterpret_cast<uint2 *>(data) = reinterpret_cast<uint2 &>(vector);
    __stcs(data + 1, -data[3]);
    *out++ = data[1];
    *(unsigned *)data = 0x42004000;
    *out++ = ((half2 *)data)->y;
    atomicCAS((unsigned short *)&sum[1], __half_as_ushort(sum[1]), 0x4400);
    *out++ = sum[1];
}

__global__ void shuffles(float *out) {
    const int t = threadIdx.x;
    half one = __shfl_up_sync(~0u, half(t), 2);
    half2 two = __shfl_sync(~0u, half2(t, -t), 1, 4);
    __nv_bfloat16 brain = t;
    if (t % 2) brain = __shfl_xor_sync(0xaaaaaaaa, brain, 8);
    __nv_bfloat162 brains = __shfl_down_sync(~0u, __nv_bfloat162(0, brain), 2);
    if (t == 7) out[0] = one, out[1] = two.y, out[2] = brain, out[3] = brains.y;
}

// `half` is also an ordinary name.
__global__ void names(float *out, int half) {
    const __half half2 = half / 2;
    *out = half2;
}

float *out;
void show(const char *title, int count) {
    float values[16];
    cudaMemcpy(values, out, count * sizeof *out, cudaMemcpyDeviceToHost);
    printf("%s:", title);
    for (int i = 0; i < count; i++) printf(" %g", values[i]);
    printf("\n");
}

int main() {
    half *data, ramp[32], table[2] = {1.0f, 4.0f};
    __nv_bfloat16 *totals, sums[6] = {};
    const __nv_bfloat162 shift(0.0f, 32.0f);
    cudaMalloc(&out, 16 * sizeof *out);
    cudaMalloc(&data, 32 * sizeof *data);
    cudaMalloc(&totals, 6 * sizeof *totals);
    cudaMemcpyToSymbol(weights, table, sizeof table);
    cudaMemcpyToSymbol(offset, &shift, sizeof shift);
    for (int i = 0; i < 32; i++) ramp[i] = i;
    cudaMemcpy(data, ramp, sizeof ramp, cudaMemcpyHostToDevice);
    cudaMemcpy(totals, sums, sizeof sums, cudaMemcpyHostToDevice);

    objects<<<1, 1>>>(out, 1.5f, half2(2, 3), Particle{'p', {5, 6}, 8}, 2);
    show("objects", 13);
    order<<<1, 1>>>(out);
    show("order", 5);
    memory<<<1, 32, 64>>>(out, data, totals);
    show("memory", 7);
    shuffles<<<1, 32>>>(out);
    show("shuffles", 4);
    names<<<1, 1>>>(out, 9);
    show("names", 1);
    cudaMemcpy(sums, totals, sizeof sums, cudaMemcpyDeviceToHost);
    printf("totals: %d %d %d\n", (int)sums[0], (int)sums[2], (int)sums[5]);
    printf("host: %g %zu %zu\n", (float)polynomial(half(1.5f)), sizeof(Particle), alignof(half2));
}
