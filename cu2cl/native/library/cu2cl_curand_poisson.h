// SPDX-License-Identifier: 0BSD
// cuRAND's Poisson values.
#ifndef CU2CL_CURAND_POISSON_H
#define CU2CL_CURAND_POISSON_H
#pragma GCC system_header

#include "cu2cl_curand.h"
#include "cu2cl_curand_distributions.h"

// What inverting a Poisson distribution needs. The search starts at the mode, floor(mean).
struct curandDiscreteDistribution_st {
    double cu2cl_mean, cu2cl_at_mode, cu2cl_up_to_mode;  // the last two are probabilities
};

namespace cu2cl_curand {

typedef curandDiscreteDistribution_st Poisson;

__host__ __device__ inline Poisson poisson_with_mean(double mean) {
    double mode = floor(mean), at_mode = exp(mode * log(mean) - mean - lgamma(mode + 1.0));
    double sum = 0.0;
    for (double mass = at_mode; mass > 1e-20; mode -= 1.0) {
        sum += mass;
        mass *= mode / mean;
    }
    return {mean, at_mode, sum};
}

// The least count whose cumulative probability reaches `uniform`.
__host__ __device__ inline unsigned poisson_quantile(Poisson poisson, double uniform) {
    unsigned count = (unsigned)poisson.cu2cl_mean;
    double mass = poisson.cu2cl_at_mode, sum = poisson.cu2cl_up_to_mode;
    // Rounding may leave the sum short of either end, so the searches also stop in the far tails.
    while (count > 0 && uniform <= sum - mass && mass > 1e-20) {
        sum -= mass;
        mass *= count-- / poisson.cu2cl_mean;
    }
    while (uniform > sum && mass > 1e-20) {
        mass *= poisson.cu2cl_mean / ++count;
        sum += mass;
    }
    return count;
}

__host__ __device__ inline unsigned poisson_near_normal(double mean, double normal) {
    return (unsigned)(sqrt(mean) * normal + mean + 0.5);
}

// Knuth's method: how many uniform factors keep the product above e^-mean.
template <class State> __host__ __device__ inline unsigned poisson_small(State *state, float mean) {
    unsigned count = 0;
    for (float product = expf(mean); (product *= curand_uniform(state)) > 1.0f;) ++count;
    return count;
}

// PTRS, from Hoermann's "The transformed rejection method for generating Poisson random variables".
template <class State>
__host__ __device__ inline unsigned poisson_medium(State *state, double mean) {
    double spread = 0.931 + 2.53 * sqrt(mean), tails = 0.02483 * spread - 0.059;
    // Volatile, so that this loop stays apart from a caller's. Once the two are merged, the
    // assembler of CUDA 13.0 may keep the caller's counter in a register of the whole warp.
    volatile bool is_found = false;
    double count;
    do {
        double place = centred(curand(state)) - 0.5, height = centred(curand(state));
        double margin = 0.5 - fabs(place);
        count = floor((2.0 * tails / margin + spread) * place + mean + 0.43);
        if (margin >= 0.07 && height <= 0.9277 - 3.6224 / (spread - 2.0)) {
            is_found = true;
        } else if (count >= 0.0 && (margin >= 0.013 || height <= margin)) {
            height *= (1.1239 + 1.1328 / (spread - 3.4)) / (tails / (margin * margin) + spread);
            is_found = log(height) <= count * log(mean) - mean - lgamma(count + 1.0);
        }
    } while (!is_found);
    return (unsigned)count;
}

}  // namespace cu2cl_curand

template <class State>
__host__ __device__ inline cu2cl_curand::IfPaired<State, unsigned int> curand_poisson(
    State *state, double lambda) {
    if (lambda < 64.0) return cu2cl_curand::poisson_small(state, (float)lambda);
    if (lambda <= 4000.0) return cu2cl_curand::poisson_medium(state, lambda);
    return cu2cl_curand::poisson_near_normal(lambda, curand_normal_double(state));
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSingle<State, unsigned int> curand_poisson(
    State *state, double lambda) {
    typename State::cu2cl_word bits = curand(state);
    if (lambda <= 0.0) return 0;
    if (lambda >= 1000.0) {
        return cu2cl_curand::poisson_near_normal(lambda, cu2cl_curand::normal_double(bits));
    }
    return cu2cl_curand::poisson_quantile(cu2cl_curand::poisson_with_mean(lambda),
                                          cu2cl_curand::centred(bits));
}

__host__ __device__ inline uint4 curand_poisson4(curandStatePhilox4_32_10 *state, double lambda) {
    unsigned counts[4];
    if (lambda > 4000.0) {  // this leaves the state's spare value alone
        for (int i = 0; i < 4; i += 2) {
            double2 pair = curand_normal2_double(state);
            counts[i] = cu2cl_curand::poisson_near_normal(lambda, pair.x);
            counts[i + 1] = cu2cl_curand::poisson_near_normal(lambda, pair.y);
        }
    } else {
        for (int i = 0; i < 4; ++i) counts[i] = curand_poisson(state, lambda);
    }
    return make_uint4(counts[0], counts[1], counts[2], counts[3]);
}

template <class State>
__host__ __device__ inline unsigned int curand_discrete(State *state,
                                                        curandDiscreteDistribution_t distribution) {
    return cu2cl_curand::poisson_quantile(*distribution, cu2cl_curand::centred(curand(state)));
}

__host__ __device__ inline uint4 curand_discrete4(curandStatePhilox4_32_10 *state,
                                                  curandDiscreteDistribution_t distribution) {
    unsigned counts[4];
    for (int i = 0; i < 4; ++i) counts[i] = curand_discrete(state, distribution);
    return make_uint4(counts[0], counts[1], counts[2], counts[3]);
}

#endif
