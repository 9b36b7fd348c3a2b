// SPDX-License-Identifier: 0BSD
// Reductions and scans. They combine values in CUDA's order, so that floats round alike.
#pragma once

#include <cooperative_groups.h>

#ifdef __CUDA__
#include "../support/cu2cl_group_operators.h"

namespace cooperative_groups {

// ---- Scans ----

// A coalesced group takes all five steps, so that every thread of the block takes the same number.
template <class Group_, class Type_, class Operator_ = plus<Type_>>
__device__ Type_ inclusive_scan(Group_ group, Type_ value, Operator_ combine = Operator_()) {
    if constexpr (std::is_same<Group_, coalesced_group>::value) {
        for (unsigned by = 1; by < 32; by *= 2) {
            Type_ below = group.shfl_up(value, by);
            if (by <= group.thread_rank()) value = combine(value, below);
        }
    } else if constexpr (Group_::size() <= 32) {
        for (unsigned by = 1; by < Group_::size(); by *= 2) {
            Type_ below = Group_::shfl_up(value, by);
            if (by <= Group_::thread_rank()) value = combine(value, below);
        }
    } else {
        constexpr unsigned warps = Group_::size() / 32;
        unsigned lane = details::lane(), warp = Group_::thread_rank() / 32;
        value = inclusive_scan(details::tile<32>(), value, combine);
        Type_ total = details::exchange(value, lane == 31, Group_::first_warp() + lane % warps);
        total = inclusive_scan(details::tile<warps>(), total, combine);
        total = details::tile<warps>::shfl(total, warp - 1);
        if (warp > 0) value = combine(value, total);
    }
    return value;
}

template <class Group_, class Type_, class Operator_ = plus<Type_>>
__device__ Type_ exclusive_scan(Group_ group, Type_ value, Operator_ combine = Operator_()) {
    Type_ result = inclusive_scan(group, value, combine);
    if constexpr (std::is_integral<Type_>::value && std::is_same<Operator_, plus<Type_>>::value) {
        return result - value;
    } else {
        if constexpr (std::is_base_of<thread_group, Group_>::value) {
            result = group.shfl_up(result, 1);
        } else {
            unsigned lane = details::lane(), warp = details::rank_in_block() / 32;
            Type_ of_last_warp = details::exchange(result, lane == 31, warp - (warp > 0));
            result = details::tile<32>::shfl_up(result, 1);
            if (lane == 0) result = of_last_warp;
        }
        if (group.thread_rank() == 0) result = Type_();
        return result;
    }
}

// ---- Reductions ----

namespace details {

// The reductions that are a single warp operation.
template <class Type_, class Operator_> struct Fold : std::false_type {};

#define CU2CL_FOLD(Type_, name, intrinsic, Operand_)                                \
    template <> struct Fold<Type_, name<Type_>> : std::true_type {                  \
        static __device__ Type_ of(unsigned lanes, Type_ value) {                   \
            return intrinsic(lanes, (Operand_)value);                               \
        }                                                                           \
    };
#define CU2CL_FOLDS(Type_)                                   \
    CU2CL_FOLD(Type_, plus, __reduce_add_sync, Type_)        \
    CU2CL_FOLD(Type_, less, __reduce_min_sync, Type_)        \
    CU2CL_FOLD(Type_, greater, __reduce_max_sync, Type_)     \
    CU2CL_FOLD(Type_, bit_and, __reduce_and_sync, unsigned)  \
    CU2CL_FOLD(Type_, bit_or, __reduce_or_sync, unsigned)    \
    CU2CL_FOLD(Type_, bit_xor, __reduce_xor_sync, unsigned)
CU2CL_FOLDS(int)
CU2CL_FOLDS(unsigned)
#undef CU2CL_FOLDS
#undef CU2CL_FOLD

}  // namespace details

template <unsigned size_, class Type_, class Operator_>
__device__ Type_ reduce(details::tile<size_> tile, Type_ value, Operator_ combine) {
    if constexpr (details::Fold<Type_, Operator_>::value) {
        return details::Fold<Type_, Operator_>::of(tile.mask(), value);
    } else {
        for (unsigned by = size_ / 2; by > 0; by /= 2) {
            Type_ other = tile.shfl_xor(value, by);
            value = combine(value, other);
        }
        return value;
    }
}

template <unsigned size_, class Type_, class Operator_>
__device__ Type_ reduce(details::wide_tile<size_> tile, Type_ value, Operator_ combine) {
    unsigned lane = details::lane();
    value = reduce(details::tile<32>(), value, combine);
    value = details::exchange(value, lane == 0, tile.first_warp() + lane % (size_ / 32));
    return reduce(details::tile<size_ / 32>(), value, combine);
}

// A whole warp takes a tile's steps. Fewer lanes take a scan's, and then the last one's value.
template <class Type_, class Operator_>
__device__ Type_ reduce(coalesced_group group, Type_ value, Operator_ combine) {
    if constexpr (details::Fold<Type_, Operator_>::value) {
        return details::Fold<Type_, Operator_>::of(group.mask(), value);
    } else {
        unsigned rank = group.thread_rank();
        bool is_warp = group.size() == 32;
        for (unsigned by = 1; by < 32; by *= 2) {
            unsigned partner = is_warp ? rank ^ 16 / by : by <= rank ? rank - by : rank;
            Type_ other = group.shfl(value, partner);
            if (partner != rank) value = combine(value, other);
        }
        return group.shfl(value, is_warp ? rank : group.size() - 1);
    }
}

}  // namespace cooperative_groups
#endif
