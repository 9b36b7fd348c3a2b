// SPDX-License-Identifier: 0BSD
// One dimension of a Sobol sequence, in Gray-code order, from the caller's direction vectors.
#ifndef CU2CL_CURAND_SOBOL_H
#define CU2CL_CURAND_SOBOL_H
#pragma GCC system_header

#include "cu2cl_curand_states.h"

template <class State>
__host__ __device__ inline cu2cl_curand::IfSobol<State, typename State::cu2cl_word> curand(
    State *state) {
    typename State::cu2cl_word point = state->x;
    // The Gray code changes at the index's lowest 0, or at its top when the index wraps around.
    unsigned changed = 0;
    while (changed < 8 * sizeof point - 1 && ((state->i >> changed) & 1)) ++changed;
    state->x = point ^ state->direction_vectors[changed];
    state->i += 1;
    return point;
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSobol<State, void> skipahead(
    typename State::cu2cl_word draws, State *state) {
    state->i += draws;
    typename State::cu2cl_word point = state->c, code = state->i ^ (state->i >> 1);
    for (int bit = 0; code; code >>= 1, ++bit) {
        if (code & 1) point ^= state->direction_vectors[bit];
    }
    state->x = point;
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSobol<State, void> curand_init(
    const typename State::cu2cl_word *directions, typename State::cu2cl_word scramble,
    typename State::cu2cl_word offset, State *state) {
    for (unsigned bit = 0; bit < 8 * sizeof offset; ++bit) {
        state->direction_vectors[bit] = directions[bit];
    }
    state->i = 0;
    state->c = scramble;
    skipahead(offset, state);
}

template <class State>
__host__ __device__ inline cu2cl_curand::IfSobol<State, void> curand_init(
    const typename State::cu2cl_word *directions, typename State::cu2cl_word offset, State *state) {
    curand_init(directions, 0, offset, state);
}

#endif
