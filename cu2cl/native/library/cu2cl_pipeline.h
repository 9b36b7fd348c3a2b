// SPDX-License-Identifier: 0BSD
// What <cuda/pipeline> and <cuda_pipeline.h> become. Copies are made at once, so a thread's own
// pipeline has nothing to do. A block's has two barriers for each stage.
#ifndef CU2CL_PIPELINE_H
#define CU2CL_PIPELINE_H
#pragma GCC system_header

#include "cu2cl_barrier.h"

namespace cuda {

enum class pipeline_role { producer, consumer };

namespace detail {

struct stage {
    phases produced, consumed;
};

// A place in the ring of stages.
struct cursor {
    unsigned char stage;
    bool parity;

    __host__ __device__ void advance(unsigned stages) {
        if (++stage == stages) stage = 0, parity = !parity;
    }
};

}  // namespace detail

template <thread_scope scope, uint8_t count> struct pipeline_shared_state {
    detail::stage stages[count];
    unsigned producers;
};

template <thread_scope scope> struct pipeline {
    detail::stage *stages;
    unsigned char count;
    detail::cursor head, tail;

#ifdef __CUDACC__
    // In the first round, this asks for the phase before the first, which counts as over.
    __device__ void producer_acquire() { stages[head.stage].consumed.wait_parity(!head.parity); }
    __device__ void producer_commit() {
        stages[head.stage].produced.arrive();
        head.advance(count);
    }
    __device__ void consumer_wait() { stages[tail.stage].produced.wait_parity(tail.parity); }
    __device__ void consumer_release() {
        stages[tail.stage].consumed.arrive();
        tail.advance(count);
    }
    __device__ void quit() {}
#endif
};

template <> struct pipeline<thread_scope_thread> {
    __host__ __device__ void producer_acquire() {}
    __host__ __device__ void producer_commit() {}
    __host__ __device__ void consumer_wait() {}
    __host__ __device__ void consumer_release() {}
    __host__ __device__ bool quit() { return true; }
};

inline __host__ __device__ pipeline<thread_scope_thread> make_pipeline() { return {}; }

template <uint8_t prior>
__host__ __device__ void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &) {}

template <thread_scope scope>
__host__ __device__ void pipeline_producer_commit(pipeline<thread_scope_thread> &,
                                                  barrier<scope> &) {}

#ifdef __CUDACC__
namespace detail {

template <class Group, thread_scope scope, uint8_t count>
__device__ pipeline<scope> start(const Group &group, pipeline_shared_state<scope, count> *state,
                                 unsigned producers, unsigned consumers) {
    if (group.thread_rank() == 0) {
        for (unsigned i = 0; i < count; i++) {
            state->stages[i].produced.start(producers);
            state->stages[i].consumed.start(consumers);
        }
    }
    group.sync();
    return {state->stages, count, {0, false}, {0, false}};
}

}  // namespace detail

template <class Group, thread_scope scope, uint8_t count>
__device__ pipeline<scope> make_pipeline(const Group &group,
                                         pipeline_shared_state<scope, count> *state) {
    return detail::start(group, state, group.size(), group.size());
}

template <class Group, thread_scope scope, uint8_t count>
__device__ pipeline<scope> make_pipeline(const Group &group,
                                         pipeline_shared_state<scope, count> *state,
                                         size_t producers) {
    return detail::start(group, state, producers, group.size() - producers);
}

template <class Group, thread_scope scope, uint8_t count>
__device__ pipeline<scope> make_pipeline(const Group &group,
                                         pipeline_shared_state<scope, count> *state,
                                         pipeline_role role) {
    if (group.thread_rank() == 0) state->producers = 0;
    group.sync();
    __cu2cl_arrive(&state->producers, role == pipeline_role::producer);
    group.sync();
    return make_pipeline(group, state, size_t(state->producers));
}
#endif

}  // namespace cuda

#ifdef __CUDACC__
template <class To, class From>
__device__ void __pipeline_memcpy_async(To *to, const From *from, size_t bytes, size_t zeros = 0) {
    cuda::detail::copy(to, from, bytes - zeros, 0, 1);
    if (zeros) memset((char *)to + bytes - zeros, 0, zeros);
}

inline __device__ void __pipeline_commit() {}
inline __device__ void __pipeline_wait_prior(size_t) {}
#endif

#endif
