// The frame of the program that probes.py makes. Half of the threads get every pair of edge
// values as their first two inputs, and the others a mixture of edges, small numbers and noise.
#include <cstdio>
#include <cstring>

typedef unsigned long long u64;
#define THREADS 2048

struct Inputs { u64 l[4]; double d[4]; unsigned r[4]; float f[4]; unsigned short h[4]; };

static const unsigned WORDS[32] = {
    0, 1, 2, 3, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, 0x7f, 0x80, 0xff, 0x100, 0x104, 0x7fff,
    0x8000, 0xffff, 0x800000, 0xffffff, 0x7fffffff, 0x80000000, 0x80000001, 0x807f80ff,
    0x12345678, 0xffff8000, 0xfffffffe, 0xffffffff};
static const unsigned FLOATS[32] = {
    0, 0x80000000, 1, 0x80000001, 0x007fffff, 0x00800000, 0x33800000, 0x3f000000, 0xbf000000,
    0x3f7fffff, 0x3f800000, 0xbf800000, 0x3f800001, 0x3fc00000, 0x40200000, 0xc0200000, 0x40490fdb,
    0x42ff0000, 0x437f8000, 0xc3010000, 0x477ff000, 0x4b800001, 0x4f000000, 0xcf000001, 0x4f800000,
    0x5f000000, 0x5f800000, 0x7f7fffff, 0xff7fffff, 0x7f800000, 0xff800000, 0x7fc00000};

template <class To, class From> To as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

static u64 noise() {
    static u64 state = 88172645463325252ull;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static void choose(Inputs &in, int thread, int at) {
    const bool isPair = thread < 1024 && at < 2;
    const int kind = isPair ? 0 : noise() % 4;
    const int edge = isPair ? thread >> 5 * at & 31 : noise() % 32;
    const u64 any = noise();
    const unsigned word = kind == 0 ? WORDS[edge] : kind == 1 ? any % 70 : any;
    in.r[at] = word;
    in.h[at] = word >> 16 ? word >> 16 : word;
    in.l[at] = kind > 1 ? any : word >> 31 ? (u64)word << 32 | (word & 1 ? word : 0)
             : word >> 30 ? ~0ull >> 1 : word >> 23 ? (u64)word << 8 | 0xff : word;
    const double moderate = (double)((long long)any >> 11) / (1ull << (20 + any % 40));
    in.f[at] = kind == 0 ? as<float>(FLOATS[edge]) : kind == 3 ? as<float>(word) : moderate;
    in.d[at] = kind == 0 ? in.f[at] : kind == 3 ? as<double>(any) : moderate;
}

// Every NaN counts as the same.
__device__ u64 bits(float x) { return x != x ? 0x7fffffff : __float_as_uint(x); }
__device__ u64 bits(double x) { return x != x ? ~0ull >> 1 : __double_as_longlong(x); }
__device__ u64 bits(u64 x) { return x; }
__device__ u64 bits(unsigned x) { return x; }
__device__ u64 bits(unsigned short x) { return x; }
__host__ __device__ u64 mix(u64 hash, u64 x) { return (hash ^ hash >> 29) * 0x100000001b3ull + x; }
__device__ void fill(u64 *cell, const u64 *values) { for (int i = 0; i < 4; i++) cell[i] = values[i]; }
__device__ u64 contents(const u64 *cell) { return mix(mix(mix(cell[0], cell[1]), cell[2]), cell[3]); }

#define BEGIN                                                                           \
    const int thread = (blockIdx.y * 8 + blockIdx.x) * 128 + threadIdx.z * 64 +         \
                       threadIdx.y * 16 + threadIdx.x;                                  \
    const Inputs in = all[thread];                                                      \
    u64 *cell = cells + 4 * thread, *out = results + thread;

// KERNELS

static void report(const u64 *results, int count) {
    static u64 values[THREADS];
    for (int number = 0; number < count; number++) {
        cudaMemcpy(values, results + number * THREADS, sizeof values, cudaMemcpyDeviceToHost);
        u64 hash = 0;
        for (u64 value : values) hash = mix(hash, value);
        printf("%08x\n", (unsigned)(hash ^ hash >> 32));
    }
}

#define RUN(kernel, count) \
    kernel<<<dim3(8, 2), dim3(16, 4, 2)>>>(all, cells, results); report(results, count)

int main() {
    static Inputs inputs[THREADS];
    for (int thread = 0; thread < THREADS; thread++)
        for (int at = 0; at < 4; at++) choose(inputs[thread], thread, at);
    Inputs *all;
    u64 *cells, *results;
    cudaMalloc(&all, sizeof inputs);
    cudaMalloc(&cells, THREADS * 32);
    cudaMalloc(&results, THREADS * 8 * 50);
    cudaMemcpy(all, inputs, sizeof inputs, cudaMemcpyHostToDevice);
// RUNS
    return cudaDeviceSynchronize() != cudaSuccess;
}
