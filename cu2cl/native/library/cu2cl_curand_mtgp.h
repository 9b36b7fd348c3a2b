// SPDX-License-Identifier: 0BSD
// The interface of cuRAND's MTGP32, in which the threads of a block share one state. The numbers
// are Philox's, so the parameter sets are empty.
#ifndef CU2CL_CURAND_MTGP_H
#define CU2CL_CURAND_MTGP_H
#pragma GCC system_header

#include "cu2cl_curand.h"
#include "cu2cl_curand_philox.h"

#define CURAND_NUM_MTGP32_PARAMS 200

struct curandStateMtgp32 {
    typedef unsigned int cu2cl_word;
    unsigned int cu2cl_draws[1024];  // by thread
    unsigned long long cu2cl_seed, cu2cl_number;
};
typedef struct curandStateMtgp32 curandStateMtgp32_t;

typedef struct mtgp32_params_fast { int mexp; } mtgp32_params_fast_t;
typedef struct mtgp32_kernel_params { int cu2cl_unused; } mtgp32_kernel_params_t;

static mtgp32_params_fast mtgp32dc_params_fast_11213[CURAND_NUM_MTGP32_PARAMS]
    __attribute__((unused));

inline curandStatus_t curandMakeMTGP32Constants(const mtgp32_params_fast *,
                                                mtgp32_kernel_params *constants) {
    bool done = cudaMemset(constants, 0, sizeof *constants) == cudaSuccess;
    return done ? CURAND_STATUS_SUCCESS : CURAND_STATUS_INITIALIZATION_FAILED;
}

inline curandStatus_t curandMakeMTGP32KernelState(curandStateMtgp32 *states, mtgp32_params_fast *,
                                                  mtgp32_kernel_params *, int count,
                                                  unsigned long long seed) {
    curandStateMtgp32 state = {{}, seed, 0};
    for (int i = 0; i < count; ++i) {
        state.cu2cl_number = i;
        if (cudaMemcpy(states + i, &state, sizeof state, cudaMemcpyHostToDevice) != cudaSuccess) {
            return CURAND_STATUS_INITIALIZATION_FAILED;
        }
    }
    return CURAND_STATUS_SUCCESS;
}

#ifdef __CUDACC__
// Each thread has a stream of 2^32 draws of its own, so none waits for another.
__device__ inline unsigned int curand(curandStateMtgp32 *state) {
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    unsigned draw = state->cu2cl_draws[thread]++;
    uint4 counter = make_uint4(draw, thread, (unsigned)state->cu2cl_number, 11213u);
    uint2 key = make_uint2((unsigned)state->cu2cl_seed, (unsigned)(state->cu2cl_seed >> 32));
    return curand_Philox4x32_10(counter, key).x;
}
#endif

#endif
