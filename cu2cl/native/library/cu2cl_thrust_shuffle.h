// SPDX-License-Identifier: 0BSD
// thrust::shuffle. Its order depends only on the engine and the length, but is not Thrust's.
#ifndef CU2CL_THRUST_SHUFFLE_H
#define CU2CL_THRUST_SHUFFLE_H
#pragma GCC system_header

#include "cu2cl_thrust_random.h"
#include "cu2cl_thrust_transforms.h"

namespace thrust {
namespace detail {
namespace hidden {

// A random order of `count` positions, any of which can be computed by itself. A Feistel network
// permutes the next power of four, and is applied until the result is in range.
struct RandomOrder {
    typedef Index Reference;
    typedef unsigned long long Bits;

    template <class Engine> static __host__ __device__ RandomOrder of(Index count, Engine &engine) {
        const Bits first = engine(), second = engine();
        unsigned half = 2;
        while (Bits(count) > Bits(1) << 2 * half) ++half;
        return {mixed(first) + second, Bits(count), half};
    }

    static __host__ __device__ Bits mixed(Bits bits) {
        bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
        return bits ^ bits >> 32;
    }

    __host__ __device__ Index operator()(Index i) const {
        const Bits mask = (Bits(1) << half) - 1;
        Bits position = i;
        do {
            for (Bits round = 1; round <= 12; ++round) {
                const Bits low = position & mask, noise = mixed(mixed(key + round) + low);
                position = low << half | (((position >> half) + noise) & mask);
            }
        } while (position >= count);
        return position;
    }

    Bits key, count;
    unsigned half;  // of the bits of a position
};

template <class Backend, class In, class Out>
__host__ __device__ void shuffle_copy(Backend on, In first, Out out, RandomOrder order) {
    detail::write(on, order.count, Permuted<ViewOf<In>, RandomOrder>{detail::view(first), order},
                  out);
}

template <class Backend, class Out>
__host__ __device__ void shuffle(Backend on, Out first, RandomOrder order) {
    const ViewOf<Out> all = detail::view(first);
    const Index count = order.count;
    if constexpr (Backend::is_parallel) {
        detail::shuffle_copy(on, on.template save<ValueOf<Out>>(count, all).view().first, first,
                             order);
    } else {
        // What was at an earlier position has since moved on, along its cycle.
        for (Index i = 0; i < count; ++i) {
            Index source = order(i);
            while (source < i) source = order(source);
            detail::exchange(all(i), all(source));
        }
    }
}

}  // namespace hidden
}  // namespace detail

CU2CL_THRUST_WITH_POLICY(shuffle)
CU2CL_THRUST_WITH_POLICY(shuffle_copy)

template <class Derived, class Out, class Engine>
__host__ __device__ void shuffle(const execution_policy<Derived> &policy, Out first, Out last,
                                 Engine &&engine) {
    thrust::shuffle(policy, first, detail::RandomOrder::of(last - first, engine));
}
template <class Out, class Engine>
__host__ __device__ void shuffle(Out first, Out last, Engine &&engine) {
    thrust::shuffle(detail::PolicyFor<Out>(), first, last, engine);
}

template <class Derived, class In, class Out, class Engine>
__host__ __device__ void shuffle_copy(const execution_policy<Derived> &policy, In first, In last,
                                      Out out, Engine &&engine) {
    thrust::shuffle_copy(policy, first, out, detail::RandomOrder::of(last - first, engine));
}
template <class In, class Out, class Engine>
__host__ __device__ void shuffle_copy(In first, In last, Out out, Engine &&engine) {
    thrust::shuffle_copy(detail::PolicyFor<In, Out>(), first, last, out, engine);
}

}  // namespace thrust

#endif
