// A pipeline of unlike kernels, for planting faults in. It prints one number, so that most wrong
// buffers are never shown.
#include <cmath>
#include <cstdio>
#include <cstdlib>

#define N 192
#define TILE 64

struct Body {
    float x, y;
    int kind;
    double mass;
};
struct Link {
    Link *next;
    int value;
};
struct Table {
    const int *keys;
    long long *totals;
    int count;
};

__constant__ float weights[3];
__device__ unsigned tally;

__global__ void smooth(const float *in, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 1 || i >= n - 1) return;
    out[i] = weights[0] * in[i - 1] + weights[1] * in[i] + weights[2] * in[i + 1];
}

__global__ void reduce(const float *in, float *sums) {
    __shared__ float tile[TILE];
    int t = threadIdx.x;
    tile[t] = in[blockIdx.x * TILE + t];
    __syncthreads();
    for (int step = TILE / 2; step > 0; step /= 2) {
        if (t < step) tile[t] += tile[t + step];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = tile[0];
}

__device__ double pull(double mass, double distance) { return 9.81 * mass / (distance + 1.5); }

__global__ void attract(Body *bodies, double dt) {
    Body &b = bodies[threadIdx.x];
    double force = pull(b.mass, b.x);
    b.mass += force * dt;
    b.y = sqrtf(b.y) * 0.25f;
    if (b.kind <= 2) b.kind = 7;
}

__global__ void scramble(unsigned *words, unsigned char *bytes, int shift) {
    int i = threadIdx.x;
    unsigned mixed = words[i] * 2654435761u;
    words[i] = mixed >> shift;
    bytes[i] = (mixed ^ i) & 0x7f;
    if (mixed % 3 == 0) atomicAdd(&tally, 2u);
}

__global__ void walk(Link *head, Table table) {
    int seen = 0;
    for (Link *link = head; link; link = link->next) link->value += seen++;
    for (int k = 0; k < table.count; k++) {
        long long wide = table.keys[k];
        table.totals[k] = wide * 100000 + seen;
    }
}

template <class T> __global__ void transpose(const T *in, T *out, int rows, int columns) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = threadIdx.y;
    out[column * rows + row] = max(in[row * columns + column], (T)-40);
}

__global__ void age(int *years, int round) { years[threadIdx.x] += round > 3 ? 10 : 1; }

template <class T> T *upload(const T *values, int count) {
    T *copy;
    cudaMalloc(&copy, count * sizeof(T));
    cudaMemcpy(copy, values, count * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

int main() {
    static float signal[N];
    static Body bodies[8];
    static unsigned words[32];
    static int keys[6], grid[4 * 16], years[4];
    for (int i = 0; i < N; i++) signal[i] = 2 + sinf(i * 0.37f);
    for (int i = 0; i < 8; i++) bodies[i] = {0.3f * i, 1.7f + i, i % 4, 1.1 + 0.7 * i};
    for (int i = 0; i < 32; i++) words[i] = 977 * i + 5;
    for (int i = 0; i < 6; i++) keys[i] = 30000 * (i + 1);
    for (int i = 0; i < 64; i++) grid[i] = i * 37 % 101 - 50;

    const float taps[3] = {0.2f, 0.5f, 0.3f};
    cudaMemcpyToSymbol(weights, taps, sizeof taps);
    float *in = upload(signal, N), *out, *sums;
    cudaMalloc(&out, sizeof signal);
    cudaMemset(out, 0, sizeof signal);
    cudaMalloc(&sums, N / TILE * sizeof(float));
    smooth<<<N / TILE, TILE>>>(in, out, N);
    reduce<<<N / TILE, TILE>>>(out, sums);

    attract<<<1, 8>>>(upload(bodies, 8), 0.01);

    unsigned char *bytes;
    cudaMalloc(&bytes, 32);
    scramble<<<1, 32>>>(upload(words, 32), bytes, 5);

    Link *head = nullptr;
    for (int i = 0; i < 3; i++) {
        Link link = {head, 10 * i};
        head = upload(&link, 1);
    }
    Table table = {upload(keys, 6), nullptr, 6};
    cudaMalloc(&table.totals, 6 * sizeof(long long));
    walk<<<1, 1>>>(head, table);

    int *turned;
    cudaMalloc(&turned, sizeof grid);
    transpose<<<2, dim3(8, 4)>>>(upload(grid, 64), turned, 4, 16);

    int *ages = upload(years, 4);
    for (int round = 1; round <= 5; round++) age<<<1, 4>>>(ages, round);

    float last = 0;
    cudaMemcpy(&last, sums + 2, sizeof last, cudaMemcpyDeviceToHost);
    printf("last sum %.2f\n", last);
    return 0;
}
