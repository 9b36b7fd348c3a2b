// SPDX-License-Identifier: 0BSD
// The states of cuRAND's device API, with NVIDIA's sizes and field names.
#ifndef CU2CL_CURAND_STATES_H
#define CU2CL_CURAND_STATES_H
#pragma GCC system_header

#include <cuda_runtime.h>
#include <string.h>

// These three make normal values in pairs, and keep the second for the next call.

struct curandStateXORWOW {
    unsigned int d, v[5];
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
};

struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    unsigned int STATE;  // which word of `output` is next
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
};

struct curandStateMRG32k3a {
    unsigned int s1[3], s2[3];
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
};

// These make every value from one draw, which is a `cu2cl_word`. In Sobol's, `x` is the point
// with index `i`, and `c` the first point.

struct curandStateSobol32 {
    typedef unsigned int cu2cl_word;
    unsigned int i, x, c, direction_vectors[32];
};

struct curandStateScrambledSobol32 {
    typedef unsigned int cu2cl_word;
    unsigned int i, x, c, direction_vectors[32];
};

struct curandStateSobol64 {
    typedef unsigned long long cu2cl_word;
    unsigned long long i, x, c, direction_vectors[64];
};

struct curandStateScrambledSobol64 {
    typedef unsigned long long cu2cl_word;
    unsigned long long i, x, c, direction_vectors[64];
};

typedef struct curandStateXORWOW curandStateXORWOW_t, curandState_t, curandState;
typedef struct curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;
typedef struct curandStateMRG32k3a curandStateMRG32k3a_t;
typedef struct curandStateSobol32 curandStateSobol32_t;
typedef struct curandStateScrambledSobol32 curandStateScrambledSobol32_t;
typedef struct curandStateSobol64 curandStateSobol64_t;
typedef struct curandStateScrambledSobol64 curandStateScrambledSobol64_t;

namespace cu2cl_curand {

// Result types, by which a function template takes only the states of one kind.
template <class Needed, class Result> struct Given { typedef Result type; };
template <class State, class Result>
using IfPaired = typename Given<decltype(State::boxmuller_flag), Result>::type;
template <class State, class Result>
using IfSingle = typename Given<typename State::cu2cl_word, Result>::type;
template <class State, class Result>
using IfSobol = typename Given<decltype(State::direction_vectors), Result>::type;

template <class State> __host__ __device__ inline void clear_spares(State *state) {
    state->boxmuller_flag = 0;
    state->boxmuller_flag_double = 0;
    state->boxmuller_extra = 0.0f;
    // Naming the last field, which is a double, would need a device that has doubles.
    memset((char *)(state + 1) - 8, 0, 8);
}

}  // namespace cu2cl_curand

#endif
