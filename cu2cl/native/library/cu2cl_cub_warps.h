// SPDX-License-Identifier: 0BSD
// WarpReduce and WarpScan. They combine values in CUB's order, so that floats round alike.
#ifndef CU2CL_CUB_WARPS_H
#define CU2CL_CUB_WARPS_H
#pragma GCC system_header

#include "cu2cl_cub_threads.h"

namespace cub {

// The last parameter of the collectives is the architecture, which older programs give.
template <class T, int Lanes = 32, int = 0> class WarpReduce {
    using Team = detail::Warp<Lanes>;

public:
    struct TempStorage {
        char unused;
    };

#ifdef __CUDACC__
    __device__ WarpReduce(TempStorage &) {}

    template <class Op> __device__ T Reduce(T input, Op op, int valid = Lanes) {
        int following = (valid < Lanes ? valid : Lanes) - 1 - Team::rank();
        return fold(input, op, following);
    }
    template <class Flag, class Op> __device__ T HeadSegmentedReduce(T input, Flag is_head, Op op) {
        return fold(input, op, distance_to_tail(flags(is_head) >> 1));
    }
    template <class Flag, class Op> __device__ T TailSegmentedReduce(T input, Flag is_tail, Op op) {
        return fold(input, op, distance_to_tail(flags(is_tail)));
    }

    __device__ T Sum(T input) {
        if constexpr (std::is_integral<T>::value && sizeof(T) == 4 && Lanes == 32) {
            return __reduce_add_sync(0xffffffffu, input);
        } else {
            return Reduce(input, cub::Sum());
        }
    }
    __device__ T Sum(T input, int valid) { return Reduce(input, cub::Sum(), valid); }
    __device__ T Max(T input, int valid = Lanes) { return Reduce(input, cub::Max(), valid); }
    __device__ T Min(T input, int valid = Lanes) { return Reduce(input, cub::Min(), valid); }
    template <class Flag> __device__ T HeadSegmentedSum(T input, Flag is_head) {
        return HeadSegmentedReduce(input, is_head, cub::Sum());
    }
    template <class Flag> __device__ T TailSegmentedSum(T input, Flag is_tail) {
        return TailSegmentedReduce(input, is_tail, cub::Sum());
    }

    template <int Items, class Op> __device__ T Reduce(const T (&inputs)[Items], Op op) {
        return Reduce(T(cub::ThreadReduce(inputs, op)), op);
    }
    template <int Items> __device__ T Sum(const T (&inputs)[Items]) {
        return Sum(T(cub::ThreadReduce(inputs, cub::Sum())));
    }
    template <int Items> __device__ T Max(const T (&inputs)[Items]) {
        return Reduce(inputs, cub::Max());
    }
    template <int Items> __device__ T Min(const T (&inputs)[Items]) {
        return Reduce(inputs, cub::Min());
    }

private:
    // Combines a lane's value with those of the `following` lanes.
    template <class Op> static __device__ T fold(T value, Op op, int following) {
        for (int by = 1; by < Lanes; by *= 2) {
            T above = detail::shuffle<detail::from_above>(Team::lanes(), value, by);
            if (by <= following) value = op(value, above);
        }
        return value;
    }

    // A bit for each rank.
    static __device__ unsigned flags(bool flag) {
        return (__ballot_sync(Team::lanes(), flag) & Team::lanes()) >> Team::first_lane();
    }

    static __device__ int distance_to_tail(unsigned tails) {
        return __ffs((tails | 1u << (Lanes - 1)) >> Team::rank()) - 1;
    }
#endif
};

template <class T, int Lanes = 32, int = 0> class WarpScan {
    using Team = detail::Warp<Lanes>;

public:
    struct TempStorage {
        char unused;
    };

#ifdef __CUDACC__
    __device__ WarpScan(TempStorage &) {}

    __device__ T Broadcast(T input, unsigned source) {
        return detail::shuffle<detail::from_lane>(Team::lanes(), input,
                                                  Team::first_lane() + source);
    }

    __device__ void InclusiveSum(T input, T &output) { output = scanned(input, cub::Sum()); }
    __device__ void InclusiveSum(T input, T &output, T &aggregate) {
        InclusiveScan(input, output, cub::Sum(), aggregate);
    }
    __device__ void ExclusiveSum(T input, T &output) {
        output = sum_before(input, scanned(input, cub::Sum()));
    }
    __device__ void ExclusiveSum(T input, T &output, T &aggregate) {
        T inclusive = scanned(input, cub::Sum());
        output = sum_before(input, inclusive);
        aggregate = Broadcast(inclusive, Lanes - 1);
    }

    template <class Op> __device__ void InclusiveScan(T input, T &output, Op op) {
        output = scanned(input, op);
    }
    template <class Op> __device__ void InclusiveScan(T input, T &output, Op op, T &aggregate) {
        output = scanned(input, op);
        aggregate = Broadcast(output, Lanes - 1);
    }
    template <class Op> __device__ void InclusiveScan(T input, T &output, T initial, Op op) {
        output = op(initial, scanned(input, op));
    }
    template <class Op>
    __device__ void InclusiveScan(T input, T &output, T initial, Op op, T &aggregate) {
        InclusiveScan(input, output, op, aggregate);
        output = op(initial, output);
    }

    template <class Op> __device__ void ExclusiveScan(T input, T &output, Op op) {
        output = below(scanned(input, op));
    }
    template <class Op> __device__ void ExclusiveScan(T input, T &output, Op op, T &aggregate) {
        InclusiveScan(input, output, op, aggregate);
        output = below(output);
    }
    template <class Op> __device__ void ExclusiveScan(T input, T &output, T initial, Op op) {
        output = below(op(initial, scanned(input, op)), initial);
    }
    template <class Op>
    __device__ void ExclusiveScan(T input, T &output, T initial, Op op, T &aggregate) {
        InclusiveScan(input, output, initial, op, aggregate);
        output = below(output, initial);
    }

    template <class Op> __device__ void Scan(T input, T &inclusive, T &exclusive, Op op) {
        inclusive = scanned(input, op);
        exclusive = below(inclusive);
    }
    template <class Op>
    __device__ void Scan(T input, T &inclusive, T &exclusive, T initial, Op op) {
        inclusive = op(initial, scanned(input, op));
        exclusive = below(inclusive, initial);
    }

private:
    template <class Op> static __device__ T scanned(T value, Op op) {
        for (int by = 1; by < Lanes; by *= 2) {
            T before = detail::shuffle<detail::from_below>(Team::lanes(), value, by);
            if (by <= Team::rank()) value = op(before, value);
        }
        return value;
    }

    static __device__ T below(T value) { return below(value, value); }
    static __device__ T below(T value, T for_first) {
        T before = detail::shuffle<detail::from_below>(Team::lanes(), value, 1);
        return Team::rank() > 0 ? before : for_first;
    }

    static __device__ T sum_before(T input, T inclusive) {
        if constexpr (std::is_integral<T>::value && !std::is_same<T, bool>::value) {
            return inclusive - input;
        } else {
            return below(inclusive, T());
        }
    }
#endif
};

}  // namespace cub

#endif
