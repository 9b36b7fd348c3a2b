// SPDX-License-Identifier: 0BSD
// Philox4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
#ifndef CU2CL_CURAND_PHILOX_H
#define CU2CL_CURAND_PHILOX_H
#pragma GCC system_header

#include "cu2cl_curand_states.h"

__host__ __device__ inline uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
    for (int pass = 0; pass < 10; ++pass) {
        unsigned long long first = 0xd2511f53ull * counter.x, second = 0xcd9e8d57ull * counter.z;
        counter = make_uint4((unsigned)(second >> 32) ^ counter.y ^ key.x, (unsigned)second,
                             (unsigned)(first >> 32) ^ counter.w ^ key.y, (unsigned)first);
        key.x += 0x9e3779b9u;
        key.y += 0xbb67ae85u;
    }
    return counter;
}

namespace cu2cl_curand {

__host__ __device__ inline unsigned long long joined(unsigned low, unsigned high) {
    return ((unsigned long long)high << 32) | low;
}

// The counter's low half numbers the blocks of four draws, and its high half the subsequences.
__host__ __device__ inline void move_counter(curandStatePhilox4_32_10 *state,
                                             unsigned long long blocks,
                                             unsigned long long subsequences) {
    unsigned long long low = joined(state->ctr.x, state->ctr.y) + blocks;
    unsigned long long high = joined(state->ctr.z, state->ctr.w) + subsequences + (low < blocks);
    state->ctr =
        make_uint4((unsigned)low, (unsigned)(low >> 32), (unsigned)high, (unsigned)(high >> 32));
    state->output = curand_Philox4x32_10(state->ctr, state->key);
}

}  // namespace cu2cl_curand

__host__ __device__ inline unsigned int curand(curandStatePhilox4_32_10 *state) {
    uint4 block = state->output;
    unsigned next = state->STATE;
    state->STATE = (next + 1) & 3u;
    if (next == 3) cu2cl_curand::move_counter(state, 1, 0);
    return next == 0 ? block.x : next == 1 ? block.y : next == 2 ? block.z : block.w;
}

__host__ __device__ inline uint4 curand4(curandStatePhilox4_32_10 *state) {
    uint4 old = state->output;
    cu2cl_curand::move_counter(state, 1, 0);
    uint4 fresh = state->output;
    if (state->STATE == 0) return old;
    if (state->STATE == 1) return make_uint4(old.y, old.z, old.w, fresh.x);
    if (state->STATE == 2) return make_uint4(old.z, old.w, fresh.x, fresh.y);
    return make_uint4(old.w, fresh.x, fresh.y, fresh.z);
}

__host__ __device__ inline void skipahead(unsigned long long draws,
                                          curandStatePhilox4_32_10 *state) {
    unsigned next = state->STATE + ((unsigned)draws & 3u);
    state->STATE = next & 3u;
    cu2cl_curand::move_counter(state, (draws >> 2) + (next >> 2), 0);
}

__host__ __device__ inline void skipahead_sequence(unsigned long long subsequences,
                                                   curandStatePhilox4_32_10 *state) {
    cu2cl_curand::move_counter(state, 0, subsequences);
}

__host__ __device__ inline void curand_init(unsigned long long seed, unsigned long long subsequence,
                                            unsigned long long offset,
                                            curandStatePhilox4_32_10 *state) {
    state->ctr = make_uint4(0, 0, 0, 0);
    state->key = make_uint2((unsigned)seed, (unsigned)(seed >> 32));
    state->STATE = (unsigned)offset & 3u;
    cu2cl_curand::clear_spares(state);
    cu2cl_curand::move_counter(state, offset >> 2, subsequence);
}

#endif
