// SPDX-License-Identifier: 0BSD
// merge and the set operations. Each place in the merged order finds its element by a binary
// search, and a set operation is a selection from that order.
#ifndef CU2CL_THRUST_SETS_H
#define CU2CL_THRUST_SETS_H
#pragma GCC system_header

#include "cu2cl_thrust_reordering.h"
#include "cu2cl_thrust_searches.h"

namespace thrust {
namespace detail {
namespace hidden {

template <class Left, class Right, class Less> struct MergedOrder {
    // The element at a place: its position in the left range, or ~position in the right.
    __host__ __device__ Index source(Index place) const {
        Index low = place > right.count ? place - right.count : 0;
        for (Index high = place < left.count ? place : left.count; low < high;) {
            const Index probe = low + (high - low) / 2;
            if (is_right_first(probe, place - 1 - probe)) high = probe;
            else low = probe + 1;
        }
        const Index other = place - low;
        const bool is_right =
            low == left.count || (other < right.count && is_right_first(low, other));
        return is_right ? ~other : low;
    }

    __host__ __device__ bool is_right_first(Index in_left, Index in_right) const {
        typename Left::Reference a = left.view(in_left);
        typename Right::Reference b = right.view(in_right);
        return static_cast<bool>(left.less(b, a));
    }

    SortedRange<Left, Less> left;
    SortedRange<Right, Less> right;
};

// Which elements a set operation keeps. The nth copy of a value in one range is paired with the
// nth in the other, if there is one.
enum SetParts { LeftPaired = 1, LeftAlone = 2, RightAlone = 4 };

template <class Order> struct InSet {
    typedef bool Reference;
    __host__ __device__ bool operator()(Index place) const {
        const Index source = order.source(place);
        if (source < 0) return (parts & RightAlone) && !is_paired(order.right, order.left, ~source);
        return parts & (is_paired(order.left, order.right, source) ? LeftPaired : LeftAlone);
    }

    template <class Own, class Other>
    static __host__ __device__ bool is_paired(const Own &own, const Other &other, Index position) {
        auto &&value = own.view(position);
        return other.reaches(other.lower_bound(value) + position - own.lower_bound(value), value);
    }

    Order order;
    int parts;
};

template <class Order, class Left, class Right, class Out> struct EmitMerged {
    __host__ __device__ void operator()(Index place, Index to, bool is_kept) const {
        if (!is_kept) return;
        const Index source = order.source(place);
        if (source >= 0) out(to) = left(source);
        else if constexpr (!std::is_same<Right, NoValues>::value) out(to) = right(~source);
    }
    Order order;
    Left left;
    Right right;
    Out out;
};

template <class Emit> struct EmitAll {
    __host__ __device__ void operator()(Index place) const { emit(place, place, true); }
    Emit emit;
};

template <class Left, class Right, class Less>
__host__ __device__ MergedOrder<ViewOf<Left>, ViewOf<Right>, Less> merged_order(
    Left left, Left left_end, Right right, Right right_end, Less less) {
    return {detail::sorted_range(left, left_end, less),
            detail::sorted_range(right, right_end, less)};
}

template <class Order, class Left, class Right, class Out>
__host__ __device__ EmitMerged<Order, Left, Right, ViewOf<Out>> emitting(const Order &order,
                                                                         const Left &left,
                                                                         const Right &right,
                                                                         const Out &out) {
    return {order, left, right, detail::view(out)};
}

// Emits the given parts, or everything if there are none, and returns how many elements that is.
template <int parts, class Backend, class Order, class Emit>
__host__ __device__ Index emit_parts(Backend on, const Order &order, const Emit &emit) {
    const Index count = order.left.count + order.right.count;
    if constexpr (parts != 0) return on.select(count, InSet<Order>{order, parts}, emit);
    else return on.for_each(count, EmitAll<Emit>{emit}), count;
}

template <int parts, class Backend, class Order, class Left, class Right, class Keys, class Values>
__host__ __device__ pair<Keys, Values> emit_pairs(Backend on, const Order &order, const Left &left,
                                                  const Right &right, Keys keys, Values values) {
    const Index count = detail::emit_parts<parts>(
        on, order,
        detail::both(detail::emitting(order, order.left.view, order.right.view, keys),
                     detail::emitting(order, left, right, values)));
    return {thrust::next(keys, count), thrust::next(values, count)};
}

#define CU2CL_THRUST_SET(name, parts)                                                          \
    template <class Backend, class Left, class Right, class Out, class Less = less<>>          \
    __host__ __device__ Out name(Backend on, Left left, Left left_end, Right right,            \
                                 Right right_end, Out out, Less less = Less()) {               \
        const auto order = detail::merged_order(left, left_end, right, right_end, less);       \
        const auto emit = detail::emitting(order, order.left.view, order.right.view, out);     \
        return thrust::next(out, detail::emit_parts<parts>(on, order, emit));                  \
    }
#define CU2CL_THRUST_SET_BY_KEY(name, parts)                                                   \
    CU2CL_THRUST_SET(name, parts)                                                              \
    template <class Backend, class Left, class Right, class LeftValues, class RightValues,     \
              class Keys, class Values, class Less = less<>>                                   \
    __host__ __device__ pair<Keys, Values> name##_by_key(                                      \
        Backend on, Left left, Left left_end, Right right, Right right_end,                    \
        LeftValues left_values, RightValues right_values, Keys keys, Values values,            \
        Less less = Less()) {                                                                  \
        const auto order = detail::merged_order(left, left_end, right, right_end, less);       \
        return detail::emit_pairs<parts>(on, order, detail::view(left_values),                 \
                                         detail::view(right_values), keys, values);            \
    }
CU2CL_THRUST_SET_BY_KEY(merge, 0)
CU2CL_THRUST_SET_BY_KEY(set_union, LeftPaired | LeftAlone | RightAlone)
CU2CL_THRUST_SET_BY_KEY(set_difference, LeftAlone)
CU2CL_THRUST_SET_BY_KEY(set_symmetric_difference, LeftAlone | RightAlone)
CU2CL_THRUST_SET(set_intersection, LeftPaired)
#undef CU2CL_THRUST_SET_BY_KEY
#undef CU2CL_THRUST_SET

template <class Backend, class Left, class Right, class LeftValues, class Keys, class Values,
          class Less = less<>>
__host__ __device__ pair<Keys, Values> set_intersection_by_key(Backend on, Left left, Left left_end,
                                                               Right right, Right right_end,
                                                               LeftValues left_values, Keys keys,
                                                               Values values, Less less = Less()) {
    const auto order = detail::merged_order(left, left_end, right, right_end, less);
    return detail::emit_pairs<LeftPaired>(on, order, detail::view(left_values), NoValues(), keys,
                                          values);
}

}  // namespace hidden
}  // namespace detail

CU2CL_THRUST_ALGORITHM(merge)
CU2CL_THRUST_ALGORITHM(merge_by_key)
CU2CL_THRUST_ALGORITHM(set_union)
CU2CL_THRUST_ALGORITHM(set_union_by_key)
CU2CL_THRUST_ALGORITHM(set_intersection)
CU2CL_THRUST_ALGORITHM(set_intersection_by_key)
CU2CL_THRUST_ALGORITHM(set_difference)
CU2CL_THRUST_ALGORITHM(set_difference_by_key)
CU2CL_THRUST_ALGORITHM(set_symmetric_difference)
CU2CL_THRUST_ALGORITHM(set_symmetric_difference_by_key)

}  // namespace thrust

#endif
