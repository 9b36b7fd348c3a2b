// SPDX-License-Identifier: 0BSD
// The warp functions that take no mask, which GPUs since Volta lack. The active lanes take part.

// Templates under new names, so that a program can still add overloads of its own.
#define CU2CL_SHUFFLE(name, Lane)                                                                  \
    template <class T>                                                                             \
    __device__ inline auto cu2cl_##name(T var, Lane lane, int width = 32)                          \
        -> decltype(__##name##_sync(0u, var, lane, width)) {                                       \
        return __##name##_sync(__activemask(), var, lane, width);                                  \
    }
CU2CL_SHUFFLE(shfl, int)
CU2CL_SHUFFLE(shfl_up, unsigned)
CU2CL_SHUFFLE(shfl_down, unsigned)
CU2CL_SHUFFLE(shfl_xor, int)
#undef CU2CL_SHUFFLE

static __device__ inline int cu2cl_all(int cond) { return __all_sync(__activemask(), cond); }
static __device__ inline int cu2cl_any(int cond) { return __any_sync(__activemask(), cond); }
static __device__ inline unsigned cu2cl_ballot(int cond) {
    return __ballot_sync(__activemask(), cond);
}

#define __shfl cu2cl_shfl
#define __shfl_up cu2cl_shfl_up
#define __shfl_down cu2cl_shfl_down
#define __shfl_xor cu2cl_shfl_xor
#define __ballot cu2cl_ballot
#define __all cu2cl_all
#define __any cu2cl_any
