// SPDX-License-Identifier: 0BSD
// MRG32k3a, from L'Ecuyer's "Good parameters and implementations for combined multiple recursive
// random number generators" (1999).
#ifndef CU2CL_CURAND_MRG_H
#define CU2CL_CURAND_MRG_H
#pragma GCC system_header

#include "cu2cl_curand_states.h"

namespace cu2cl_curand {

// Three terms of a recurrence, the oldest first; or the coefficients of 1, x and x^2.
struct Triple {
    unsigned a, b, c;
};

// The generator combines two recurrences. Each term is a weighted sum of the three before it.
template <int which> struct Recurrence {
    static constexpr unsigned modulus = which == 1 ? 4294967087u : 4294944443u;
    static constexpr unsigned oldest = which == 1 ? 810728u : 1370589u;  // which is subtracted
    static constexpr unsigned middle = which == 1 ? 1403580u : 0u;
    static constexpr unsigned newest = which == 1 ? 0u : 527612u;

    __host__ __device__ static unsigned multiply_add(unsigned left, unsigned right, unsigned more) {
        return (unsigned)(((unsigned long long)left * right + more) % modulus);
    }

    __host__ __device__ static Triple stepped(Triple terms) {
        unsigned long long sum = (unsigned long long)oldest * (modulus - terms.a) +
                                 (unsigned long long)middle * terms.b +
                                 (unsigned long long)newest * terms.c;
        return {terms.b, terms.c, (unsigned)(sum % modulus)};
    }

    // Modulo the characteristic polynomial, in which x stands for a step.
    __host__ __device__ static Triple times_x(Triple factor) {
        return {multiply_add(factor.c, modulus - oldest, 0),
                multiply_add(factor.c, middle, factor.a), multiply_add(factor.c, newest, factor.b)};
    }

    __host__ __device__ static Triple add_scaled(Triple sum, unsigned scale, Triple more) {
        return {multiply_add(scale, more.a, sum.a), multiply_add(scale, more.b, sum.b),
                multiply_add(scale, more.c, sum.c)};
    }

    __host__ __device__ static Triple squared(Triple jump) {
        Triple sum = add_scaled({0, 0, 0}, jump.c, jump);
        sum = add_scaled(times_x(sum), jump.b, jump);
        return add_scaled(times_x(sum), jump.a, jump);
    }

    __host__ __device__ static Triple jumped(Triple terms, Triple jump) {
        Triple sum = add_scaled({0, 0, 0}, jump.c, terms);
        sum = add_scaled(stepped(sum), jump.b, terms);
        return add_scaled(stepped(sum), jump.a, terms);
    }

    __host__ __device__ static unsigned step(unsigned *state) {
        Triple terms = stepped({state[0], state[1], state[2]});
        state[0] = terms.a;
        state[1] = terms.b;
        state[2] = terms.c;
        return terms.c;
    }

    // `jump` is x^n, for a jump of n steps.
    __host__ __device__ static void skip(unsigned *state, unsigned long long jumps, Triple jump) {
        Triple terms = {state[0], state[1], state[2]};
        for (; jumps; jumps >>= 1) {
            if (jumps & 1) terms = jumped(terms, jump);
            if (jumps > 1) jump = squared(jump);
        }
        state[0] = terms.a;
        state[1] = terms.b;
        state[2] = terms.c;
    }

    __host__ __device__ static void start(unsigned *state, unsigned outer, unsigned inner) {
        state[0] = state[2] = multiply_add(outer, 12345u, 0);
        state[1] = multiply_add(inner, 12345u, 0);
    }
};

}  // namespace cu2cl_curand

// A whole number from 1 to the first modulus.
__host__ __device__ inline double curand_MRG32k3a(curandStateMRG32k3a *state) {
    unsigned first = cu2cl_curand::Recurrence<1>::step(state->s1);
    unsigned second = cu2cl_curand::Recurrence<2>::step(state->s2);
    return first - second + (first > second ? 0u : 4294967087u);
}

__host__ __device__ inline unsigned int curand(curandStateMRG32k3a *state) {
    return (unsigned)(curand_MRG32k3a(state) * 1.000000048662);  // stretched over all 32 bits
}

__host__ __device__ inline void skipahead(unsigned long long draws, curandStateMRG32k3a *state) {
    cu2cl_curand::Recurrence<1>::skip(state->s1, draws, {0, 1, 0});
    cu2cl_curand::Recurrence<2>::skip(state->s2, draws, {0, 1, 0});
}

// A subsequence has 2^76 draws.
__host__ __device__ inline void skipahead_subsequence(unsigned long long count,
                                                      curandStateMRG32k3a *state) {
    cu2cl_curand::Recurrence<1>::skip(state->s1, count, {82758667u, 1871391091u, 4127413238u});
    cu2cl_curand::Recurrence<2>::skip(state->s2, count, {1511326704u, 3759209742u, 1610795712u});
}

// A sequence has 2^127.
__host__ __device__ inline void skipahead_sequence(unsigned long long count,
                                                   curandStateMRG32k3a *state) {
    cu2cl_curand::Recurrence<1>::skip(state->s1, count, {2427906178u, 3580155704u, 949770784u});
    cu2cl_curand::Recurrence<2>::skip(state->s2, count, {1464411153u, 277697599u, 1610723613u});
}

__host__ __device__ inline void curand_init(unsigned long long seed, unsigned long long subsequence,
                                            unsigned long long offset, curandStateMRG32k3a *state) {
    // Seed 0 gives L'Ecuyer's own start.
    unsigned low = seed ? (unsigned)seed ^ 0x55555555u : 1u;
    unsigned high = seed ? (unsigned)(seed >> 32) ^ 0xaaaaaaaau : 1u;
    cu2cl_curand::Recurrence<1>::start(state->s1, low, high);
    cu2cl_curand::Recurrence<2>::start(state->s2, high, low);
    cu2cl_curand::clear_spares(state);
    skipahead_subsequence(subsequence, state);
    skipahead(offset, state);
}

#endif
