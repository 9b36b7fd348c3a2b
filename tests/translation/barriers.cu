// libcu++'s barriers and pipelines. Each kernel leaves a number for each of 64 threads.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cstdio>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
constexpr auto Scope = cuda::thread_scope_block;
constexpr int Threads = 64, Batches = 5;
static_assert(sizeof(Barrier) == 8 && alignof(Barrier) == 8, "");

__global__ void own_pipeline(int *out, const int *in) {
    __shared__ int s[Threads][4];
    const int t = threadIdx.x;
    auto pipe = cuda::make_pipeline();
    pipe.producer_acquire();
    cuda::memcpy_async(s[t], in + 4 * t, cuda::aligned_size_t<4>(8), pipe);
    pipe.producer_commit();
    cuda::pipeline_consumer_wait_prior<0>(pipe);
    __pipeline_memcpy_async((void *)&s[t][2], (const void *)(in + 4 * t + 2), 8, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[t] = s[t][0] + s[t][1] + s[t][2] + s[t][3];
}

__global__ void split(int *out, const int *in) {
    __shared__ Barrier barrier;
    __shared__ int s[Threads];
    const int t = threadIdx.x;
    auto block = cg::this_thread_block();
    if (t == 0) init(&barrier, block.size());
    block.sync();
    for (int batch = 0; batch < Batches; batch++) {
        cuda::memcpy_async(block, s, in + batch * Threads, sizeof s, barrier);
        barrier.arrive_and_wait();
        const int mirrored = s[Threads - 1 - t];
        Barrier::arrival_token token = barrier.arrive();
        out[t] += mirrored;
        barrier.wait(cuda::std::move(token));
    }
}

struct Count {
    int *phases;
    __device__ void operator()() { ++*phases; }
};

// The barrier is for 40 threads, of which 8 drop out in each round.
__global__ void dropping(int *out, const int *) {
    __shared__ cuda::barrier<Scope, Count> barrier;
    __shared__ int phases;
    const int t = threadIdx.x;
    if (t == 0) phases = 0, init(&barrier, 40, Count{&phases});
    __syncthreads();
    if (t >= 40) return;
    for (int round = 0;; round++) {
        if (round == t / 8) return barrier.arrive_and_drop();
        barrier.arrive_and_wait();
        out[t] += phases;
        barrier.arrive_and_wait();
    }
}

__global__ void unified(int *out, const int *in) {
    __shared__ cuda::pipeline_shared_state<Scope, 2> state;
    __shared__ int s[2][Threads];
    auto block = cg::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state);
    for (int batch = 0, fetched = 0; batch < Batches; batch++) {
        for (; fetched < Batches && fetched < batch + 2; fetched++) {
            pipe.producer_acquire();
            cuda::memcpy_async(block, s[fetched % 2], in + fetched * Threads, sizeof s[0], pipe);
            pipe.producer_commit();
        }
        pipe.consumer_wait();
        out[threadIdx.x] += s[batch % 2][Threads - 1 - threadIdx.x];
        pipe.consumer_release();
    }
}

// The upper half of the threads produces `ahead` batches, and then the lower half consumes them.
__device__ void partitioned(int *out, const int *in, int ahead) {
    __shared__ cuda::pipeline_shared_state<Scope, 2> state;
    __shared__ int s[2][32];
    const int t = threadIdx.x;
    auto role = t < 32 ? cuda::pipeline_role::consumer : cuda::pipeline_role::producer;
    auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state, role);
    for (int first = 0; first < 6; first += ahead) {
        if (t >= 32) {
            for (int batch = first; batch < first + ahead; batch++) {
                pipe.producer_acquire();
                cuda::memcpy_async(&s[batch % 2][t - 32], in + batch * 32 + t - 32, 4, pipe);
                pipe.producer_commit();
            }
        } else {
            for (int batch = first; batch < first + ahead; batch++) {
                pipe.consumer_wait();
                out[t] += s[batch % 2][31 - t];
                pipe.consumer_release();
            }
        }
    }
}
__global__ void in_turn(int *out, const int *in) { partitioned(out, in, in[2]); }

template <class Expected>
void check(const char *name, void (*kernel)(int *, const int *), int *in, Expected expected) {
    int *out, host[Threads], wrong = 0;
    cudaMalloc(&out, sizeof host), cudaMemset(out, 0, sizeof host);
    kernel<<<1, Threads>>>(out, in);
    cudaError_t error = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    for (int t = 0; t < Threads && !error; t++) wrong += host[t] != expected(t);
    printf("%s: %s, %d wrong\n", name, cudaGetErrorName(error), wrong);
}

int main() {
    int *in, host[Batches * Threads];
    for (int i = 0; i < Batches * Threads; i++) host[i] = i;
    cudaMalloc(&in, sizeof host), cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    auto mirrored = [](int t) { return 10 * Threads + 5 * (Threads - 1 - t); };
    check("own pipeline", own_pipeline, in, [](int t) { return 12 * t + 3; });
    check("split", split, in, mirrored);
    check("dropping", dropping, in, [](int t) { return t < 40 ? t / 8 * (t / 8) : 0; });
    check("unified", unified, in, mirrored);
    check("within the stages", in_turn, in, [](int t) { return t < 32 ? 666 - 6 * t : 0; });
    check("beyond the stages", in_turn, in + 1, [](int t) { return t < 32 ? 672 - 6 * t : 0; });
}
