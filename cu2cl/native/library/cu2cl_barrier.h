// SPDX-License-Identifier: 0BSD
// What <cuda/barrier> becomes: a barrier among threads of one block, and copies, which are made at
// once. phases.cl says how a thread waits.
#ifndef CU2CL_BARRIER_H
#define CU2CL_BARRIER_H
#pragma GCC system_header

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cuda {
namespace std {
using namespace ::std;
}

enum thread_scope {
    thread_scope_system = 0,
    thread_scope_device = 1,
    thread_scope_block = 2,
    thread_scope_thread = 10
};

enum class async_contract_fulfillment { none, async };

template <size_t alignment> struct aligned_size_t {
    static constexpr size_t align = alignment;
    size_t value;

    __host__ __device__ explicit constexpr aligned_size_t(size_t bytes) : value(bytes) {}
    __host__ __device__ constexpr operator size_t() const { return value; }
};

namespace detail {

// Counts the arrivals of each phase. The phase's number is above the count of those still due.
struct alignas(8) phases {
    unsigned expected, state;

#ifdef __CUDACC__
    enum : unsigned { one_phase = 1u << 20, due = one_phase - 1 };

    __device__ void start(unsigned count) { expected = state = count; }
    __device__ void drop() { __cu2cl_arrive(&expected, ~0u); }
    __device__ void begin_next() {
        __cu2cl_arrive(&state, one_phase + __cu2cl_arrive(&expected, 0));
    }

    // Gives the phase that it arrived in. The last to arrive calls the owner's completion.
    template <class Owner> __device__ unsigned arrive(unsigned count, Owner &owner) {
        const unsigned before = __cu2cl_arrive(&state, 0u - count);
        if ((before & due) == count) owner.complete(), begin_next();
        return before & ~due;
    }
    __device__ void arrive() {
        if ((__cu2cl_arrive(&state, ~0u) & due) == 1) begin_next();
    }

    __device__ void wait(unsigned bits, unsigned phase) const {
        __cu2cl_let_others_arrive();
        __cu2cl_await_change(const_cast<unsigned *>(&state), bits, phase);
    }
    __device__ void wait_parity(bool parity) const { wait(one_phase, parity * one_phase); }
#endif
};

struct no_completion {};

template <class Completion> struct completing {
    phases counts;
    Completion completion;

#ifdef __CUDACC__
    completing() = default;
    __device__ explicit completing(Completion given) : completion(given) {}
    __device__ void complete() { completion(); }
#endif
};

// It takes 8 bytes, as in CUDA.
template <> struct completing<no_completion> {
    phases counts;

#ifdef __CUDACC__
    completing() = default;
    __device__ explicit completing(no_completion) {}
    __device__ void complete() {}
#endif
};

#ifdef __CUDACC__
// The share of one of `threads` threads. Whole elements are copied where their type is known.
template <class To, class From>
__device__ void copy(To *to, const From *from, size_t bytes, size_t rank, size_t threads) {
    for (size_t i = rank; i < bytes; i += threads) ((char *)to)[i] = ((const char *)from)[i];
}

template <class T, size_t size = sizeof(typename ::std::enable_if<!::std::is_void<T>::value &&
                                                                      !::std::is_array<T>::value,
                                                                  T>::type)>
__device__ void copy(T *to, const T *from, size_t bytes, size_t rank, size_t threads) {
    const size_t count = bytes / size;
    for (size_t i = rank; i < count; i += threads) to[i] = from[i];
    if (bytes % size && rank == 0) memcpy(to + count, from + count, bytes % size);
}
#endif

}  // namespace detail

// It has no try_wait, since a loop around that would spin.
template <thread_scope scope, class Completion = detail::no_completion>
struct barrier : detail::completing<Completion> {
    using arrival_token = uint64_t;

    __host__ __device__ static constexpr ptrdiff_t max() { return (1 << 20) - 1; }

#ifdef __CUDACC__
    barrier() = default;
    __device__ barrier(ptrdiff_t expected, Completion completion = Completion())
        : detail::completing<Completion>(completion) {
        this->counts.start(expected);
    }

    __device__ arrival_token arrive(ptrdiff_t count = 1) {
        return this->counts.arrive(count, *this);
    }
    __device__ void wait(arrival_token token) const {
        this->counts.wait(~detail::phases::due, token);
    }
    __device__ void wait_parity(bool parity) const { this->counts.wait_parity(parity); }
    __device__ void arrive_and_wait() { wait(arrive()); }
    __device__ void arrive_and_drop() { this->counts.drop(), arrive(); }
#endif
};

#ifdef __CUDACC__
template <thread_scope scope, class Completion>
__device__ void init(barrier<scope, Completion> *target, ptrdiff_t expected) {
    target->counts.start(expected);
}

template <thread_scope scope, class Completion>
__device__ void init(barrier<scope, Completion> *target, ptrdiff_t expected,
                     Completion completion) {
    target->counts.start(expected);
    memcpy(&target->completion, &completion, sizeof completion);
}

// The last argument is a barrier or a pipeline, which has nothing left to wait for.
template <class To, class From, class Size, class Waiter>
__device__ async_contract_fulfillment memcpy_async(To *to, const From *from, Size bytes, Waiter &) {
    detail::copy(to, from, bytes, 0, 1);
    return async_contract_fulfillment::none;
}

template <class Group, class To, class From, class Size, class Waiter>
__device__ async_contract_fulfillment memcpy_async(const Group &group, To *to, const From *from,
                                                   Size bytes, Waiter &) {
    detail::copy(to, from, bytes, group.thread_rank(), group.size());
    return async_contract_fulfillment::none;
}
#endif

}  // namespace cuda

#endif
