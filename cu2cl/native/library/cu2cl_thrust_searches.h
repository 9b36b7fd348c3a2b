// SPDX-License-Identifier: 0BSD
// The algorithms that look for a position: find, mismatch, tests of a range, and binary searches.
#ifndef CU2CL_THRUST_SEARCHES_H
#define CU2CL_THRUST_SEARCHES_H
#pragma GCC system_header

#include "cu2cl_thrust_transforms.h"

namespace thrust {
namespace detail {
namespace hidden {

template <class Backend, class In, class Predicate>
__host__ __device__ In find_if(Backend on, In first, In last, Predicate predicate) {
    const Index count = thrust::distance(first, last);
    return thrust::next(first, on.find(count, detail::mapped(predicate, first)));
}
template <class Backend, class In, class Predicate>
__host__ __device__ In find_if_not(Backend on, In first, In last, Predicate predicate) {
    return detail::find_if(on, first, last, thrust::not_fn(predicate));
}
template <class Backend, class In, class T>
__host__ __device__ In find(Backend on, In first, In last, T value) {
    return detail::find_if(on, first, last, detail::equal_to_value(value));
}

template <class Backend, class In, class Predicate>
__host__ __device__ bool all_of(Backend on, In first, In last, Predicate predicate) {
    return detail::find_if_not(on, first, last, predicate) == last;
}
template <class Backend, class In, class Predicate>
__host__ __device__ bool none_of(Backend on, In first, In last, Predicate predicate) {
    return detail::find_if(on, first, last, predicate) == last;
}
template <class Backend, class In, class Predicate>
__host__ __device__ bool any_of(Backend on, In first, In last, Predicate predicate) {
    return !detail::none_of(on, first, last, predicate);
}

template <class Backend, class In, class Predicate>
__host__ __device__ In partition_point(Backend on, In first, In last, Predicate predicate) {
    return detail::find_if_not(on, first, last, predicate);
}
template <class Backend, class In, class Predicate>
__host__ __device__ bool is_partitioned(Backend on, In first, In last, Predicate predicate) {
    return detail::none_of(on, detail::find_if_not(on, first, last, predicate), last, predicate);
}

template <class Backend, class In, class Second, class Equal = equal_to<>>
__host__ __device__ pair<In, Second> mismatch(Backend on, In first, In last, Second second,
                                              Equal equal = Equal()) {
    const Index same = on.find(thrust::distance(first, last),
                               detail::negated(detail::combined(equal, first, second)));
    return {thrust::next(first, same), thrust::next(second, same)};
}
template <class Backend, class In, class Second, class Equal = equal_to<>>
__host__ __device__ bool equal(Backend on, In first, In last, Second second, Equal same = Equal()) {
    return detail::mismatch(on, first, last, second, same).first == last;
}

template <class Backend, class In, class Less = less<>>
__host__ __device__ In is_sorted_until(Backend on, In first, In last, Less less = Less()) {
    if (first == last) return last;
    const In second = thrust::next(first);
    const Index rest = thrust::distance(second, last);
    return thrust::next(second, on.find(rest, detail::combined(less, second, first)));
}
template <class Backend, class In, class Less = less<>>
__host__ __device__ bool is_sorted(Backend on, In first, In last, Less less = Less()) {
    return detail::is_sorted_until(on, first, last, less) == last;
}

template <class View, class Less> struct SortedRange {
    template <class T> __host__ __device__ Index lower_bound(T &value) const {
        Index low = 0;
        for (Index high = count; low < high;) {
            const Index probe = low + (high - low) / 2;
            typename View::Reference element = view(probe);
            if (less(element, value)) low = probe + 1;
            else high = probe;
        }
        return low;
    }

    template <class T> __host__ __device__ Index upper_bound(T &value) const {
        Index low = 0;
        for (Index high = count; low < high;) {
            const Index probe = low + (high - low) / 2;
            typename View::Reference element = view(probe);
            if (less(value, element)) high = probe;
            else low = probe + 1;
        }
        return low;
    }

    // Whether the element at `position`, if there is one, is no greater than the value.
    template <class T> __host__ __device__ bool reaches(Index position, T &value) const {
        if (position >= count) return false;
        typename View::Reference element = view(position);
        return !less(value, element);
    }

    View view;
    Index count;
    mutable Less less;
};

template <class In, class Less>
__host__ __device__ SortedRange<ViewOf<In>, Less> sorted_range(In first, In last, Less less) {
    return {detail::view(first), thrust::distance(first, last), less};
}

struct LowerBound {};
struct UpperBound {};
struct Presence {};

template <class Sought, class Range, class Values> struct Searched {
    typedef Index Reference;
    __host__ __device__ Index operator()(Index i) const {
        typename Values::Reference value = values(i);
        if constexpr (std::is_same<Sought, LowerBound>::value) return range.lower_bound(value);
        else if constexpr (std::is_same<Sought, UpperBound>::value) return range.upper_bound(value);
        else return range.reaches(range.lower_bound(value), value);
    }
    Range range;
    Values values;
};

template <class Sought, class In, class Values, class Less>
__host__ __device__ Searched<Sought, SortedRange<ViewOf<In>, Less>, Values> searched(
    In first, In last, Values values, Less less) {
    return {detail::sorted_range(first, last, less), values};
}

// One form searches for a value, and the other for each of a range.
#define CU2CL_THRUST_SEARCH(name, Sought, Result, result)                                        \
    template <class Backend, class In, class T, class Less = less<>>                             \
    __host__ __device__ Result name(Backend on, In first, In last, T value, Less less = Less()) { \
        const Index found =                                                                      \
            on.first_of(detail::searched<Sought>(first, last, detail::repeated(value), less));   \
        return result;                                                                           \
    }                                                                                            \
    template <class Backend, class In, class Values, class Out, class Less = less<>>             \
    __host__ __device__ Out name(Backend on, In first, In last, Values values, Values end,       \
                                 Out out, Less less = Less()) {                                  \
        const auto found = detail::searched<Sought>(first, last, detail::view(values), less);    \
        return detail::write(on, thrust::distance(values, end), found, out);                     \
    }
CU2CL_THRUST_SEARCH(lower_bound, LowerBound, In, thrust::next(first, found))
CU2CL_THRUST_SEARCH(upper_bound, UpperBound, In, thrust::next(first, found))
CU2CL_THRUST_SEARCH(binary_search, Presence, bool, found != 0)
#undef CU2CL_THRUST_SEARCH

template <class Backend, class In, class T, class Less = less<>>
__host__ __device__ pair<In, In> equal_range(Backend on, In first, In last, T value,
                                             Less less = Less()) {
    return {detail::lower_bound(on, first, last, value, less),
            detail::upper_bound(on, first, last, value, less)};
}

}  // namespace hidden
}  // namespace detail

CU2CL_THRUST_ALGORITHM(find)
CU2CL_THRUST_ALGORITHM(find_if)
CU2CL_THRUST_ALGORITHM(find_if_not)
CU2CL_THRUST_ALGORITHM(all_of)
CU2CL_THRUST_ALGORITHM(any_of)
CU2CL_THRUST_ALGORITHM(none_of)
CU2CL_THRUST_ALGORITHM(partition_point)
CU2CL_THRUST_ALGORITHM(is_partitioned)
CU2CL_THRUST_ALGORITHM(mismatch)
CU2CL_THRUST_ALGORITHM(equal)
CU2CL_THRUST_ALGORITHM(is_sorted)
CU2CL_THRUST_ALGORITHM(is_sorted_until)
CU2CL_THRUST_ALGORITHM(lower_bound)
CU2CL_THRUST_ALGORITHM(upper_bound)
CU2CL_THRUST_ALGORITHM(binary_search)
CU2CL_THRUST_ALGORITHM(equal_range)

}  // namespace thrust

#endif
