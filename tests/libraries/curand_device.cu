// cuRAND's device API. The expected output is that of NVIDIA's headers. Where cu2cl's numbers
// differ from NVIDIA's, only their distribution is checked.
#include <cmath>
#include <cstdio>
#include <curand_kernel.h>
#include <curand_mtgp32_host.h>
#include <curand_mtgp32dc_p_11213.h>
#include <type_traits>

static_assert(sizeof(curandState) == 48 && sizeof(curandStateMRG32k3a) == 48, "");
static_assert(sizeof(curandStatePhilox4_32_10_t) == 64 && sizeof(curandStateMtgp32) == 4112, "");
static_assert(sizeof(curandStateSobol32) == 140 && sizeof(curandStateSobol64) == 536, "");

typedef unsigned long long u64;
typedef curandStatePhilox4_32_10_t Philox;
const int THREADS = 64, DRAWS = 64;

struct Result {
    u64 hash;         // of what must match bit for bit
    double near[2];   // sums of the float and of the double values that maths functions made
    unsigned poisson[DRAWS];

    __device__ void bits(u64 value) { hash = (hash ^ value) * 0x100000001b3ull; }
    __device__ void real(double value) { bits(__double_as_longlong(value)); }
};

template <class State> struct Particle {
    char tag;
    State state;
};

__device__ void own_forms(curandState *state, Result &result) {
    result.bits(state->d + state->v[2]);
}

__device__ void own_forms(curandStateMRG32k3a *state, Result &result) {
    skipahead_subsequence(77, state);
    result.bits(state->s1[0] + state->s2[2]);
}

__device__ void own_forms(Philox *state, Result &result) {
    uint4 four = curand4(state), counts = curand_poisson4(state, 9.5);
    float4 uniform = curand_uniform4(state), normal = curand_normal4(state);
    float4 log_normal = curand_log_normal4(state, 0.1f, 0.2f);
    double2 two = curand_uniform2_double(state);
    auto wide = curand_uniform4_double(state), wide_normal = curand_normal4_double(state);
    result.bits(four.x + 2 * four.y + 3 * four.z + 4 * four.w + counts.x + 99 * counts.w);
    result.real((double)uniform.x - uniform.w);
    result.real(two.x - two.y);
    result.real(wide.y - wide.z);
    result.near[0] += normal.x - normal.w + log_normal.y - log_normal.z;
    result.near[1] += wide_normal.y - wide_normal.z + curand_log_normal4_double(state, 0, 1).w;
    result.bits(state->ctr.x + state->key.y + state->STATE);
}

template <class State> __device__ void single_forms(State *state, Result &result) {
    for (int i = 0; i < 3; ++i) {  // an odd count leaves a spare value behind
        result.bits(curand(state));
        result.real(curand_uniform(state));
        result.real(curand_uniform_double(state));
        result.near[0] += curand_normal(state);
        result.near[1] += curand_normal_double(state);
    }
    for (int i = 0; i < 2; ++i) {
        result.near[0] += curand_log_normal(state, 0.5f * i, 0.25f);
        result.near[1] += curand_log_normal_double(state, 0.5 * i, 0.25);
        result.bits(curand_poisson(state, i ? 20.5 : 5000));
    }
}

template <class State> __global__ void pseudo(Particle<State> *particles, Result *results) {
    const int id = threadIdx.x;
    State *state = &particles[id].state;
    Result result = {};
    // Over the threads, every bit of each argument is set. NVIDIA's MRG has 2^51 subsequences.
    const u64 large = 0x9e3779b97f4a7c15ull * id;
    const int unused_bits = std::is_same<State, curandStateMRG32k3a>::value ? 13 : 0;
    curand_init(large, id < 4 ? id : ~large >> unused_bits, id % 2 ? large : id, state);
    single_forms(state, result);
    skipahead(~large, state);
    skipahead_sequence(large, state);
    result.near[0] += curand_normal2(state).y + curand_log_normal2(state, 0.5f, 0.25f).x;
    result.near[1] += curand_normal2_double(state).y + curand_log_normal2_double(state, 1, 0.5).x;
    own_forms(state, result);
    result.bits(curand(state));
    for (int i = 0; i < DRAWS; ++i) result.poisson[i] = curand_poisson(state, 300);
    results[id] = result;
}

__device__ curandState in_variable[THREADS];

__global__ void others(curandDirectionVectors32_t *narrow, curandDirectionVectors64_t *wide,
                       curandStateMtgp32 *twister, curandDiscreteDistribution_t poisson,
                       Result *results) {
    __shared__ curandState_t in_shared[THREADS];
    const int id = threadIdx.x;
    Result result = {};
    curand_init(5, 0, 0, &in_variable[id]);
    in_shared[id] = in_variable[id];
    result.bits(curand(&in_shared[id]));

    curandStateSobol32_t plain;
    curand_init(narrow[id % 2], 1000 * id, &plain);
    single_forms(&plain, result);
    skipahead(12345u, &plain);
    result.bits(curand(&plain));
    curandStateScrambledSobol64 scrambled;
    curand_init(wide[id % 2], 0x123456789abcdef1ull, (u64)id << 40, &scrambled);
    single_forms(&scrambled, result);

    for (int i = 0; i < DRAWS; ++i) result.poisson[i] = curand_discrete(twister, poisson);
    results[id] = result;
}

template <class T> T *on_device(const T *values, int count) {
    T *copy;
    cudaMalloc(&copy, count * sizeof(T));
    if (values) cudaMemcpy(copy, values, count * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

void show(const char *name, Result *results) {
    static Result all[THREADS];
    cudaMemcpy(all, results, sizeof all, cudaMemcpyDeviceToHost);
    u64 hash = 0;
    double near[2] = {}, mean = 0, variance = 0;
    for (const Result &each : all) {
        hash = hash * 31 + each.hash;
        for (int i = 0; i < 2; ++i) near[i] += each.near[i];
        for (unsigned count : each.poisson) {
            mean += count / double(THREADS * DRAWS);
            variance += (count - 300.0) * (count - 300.0) / (THREADS * DRAWS);
        }
    }
    bool is_poisson = fabs(mean - 300) < 1.2 && fabs(variance - 300) < 30;
    printf("%s %016llx %.1f %.8f poisson %d\n", name, hash, near[0], near[1], is_poisson);
}

template <class State> void run(const char *name, Result *results) {
    pseudo<<<1, THREADS>>>(on_device<Particle<State>>(nullptr, THREADS), results);
    show(name, results);
}

int main() {
    Result *results = on_device<Result>(nullptr, THREADS);
    run<curandState>("xorwow", results);
    run<Philox>("philox", results);
    run<curandStateMRG32k3a_t>("mrg", results);

    curandDirectionVectors32_t *narrow;
    curandDirectionVectors64_t *wide;
    curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6);
    curandGetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_64_JOEKUO6);
    curandStateMtgp32 *twister = on_device<curandStateMtgp32>(nullptr, 1);
    mtgp32_kernel_params *constants = on_device<mtgp32_kernel_params>(nullptr, 1);
    curandMakeMTGP32Constants(mtgp32dc_params_fast_11213, constants);
    curandMakeMTGP32KernelState(twister, mtgp32dc_params_fast_11213, constants, 1, 1234);
    curandDiscreteDistribution_t poisson;
    curandCreatePoissonDistribution(300, &poisson);
    others<<<1, THREADS>>>(on_device(narrow, 2), on_device(wide, 2), twister, poisson, results);
    show("others", results);
    return curandDestroyDistribution(poisson);
}
