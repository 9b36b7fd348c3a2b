// SPDX-License-Identifier: 0BSD
// The algorithms that select or move elements: copy_if, remove, unique, partition and sort.
#ifndef CU2CL_THRUST_REORDERING_H
#define CU2CL_THRUST_REORDERING_H
#pragma GCC system_header

#include "cu2cl_thrust_transforms.h"

namespace thrust {
namespace detail {
namespace hidden {

template <class In, class Out> struct EmitKept {
    __host__ __device__ void operator()(Index i, Index kept_before, bool is_kept) const {
        if (is_kept) out(kept_before) = in(i);
    }
    In in;
    Out out;
};

template <class In, class Kept, class Others> struct EmitSplit {
    __host__ __device__ void operator()(Index i, Index kept_before, bool is_kept) const {
        if (is_kept) kept(kept_before) = in(i);
        else others(i - kept_before) = in(i);
    }
    In in;
    Kept kept;
    Others others;
};

template <class First, class Second> struct EmitBoth {
    __host__ __device__ void operator()(Index i, Index kept_before, bool is_kept) const {
        first(i, kept_before, is_kept);
        second(i, kept_before, is_kept);
    }
    First first;
    Second second;
};

template <class In, class Out>
__host__ __device__ EmitKept<In, Out> keeping(const In &in, const Out &out) {
    return {in, out};
}

template <class First, class Second>
__host__ __device__ EmitBoth<First, Second> both(const First &first, const Second &second) {
    return {first, second};
}

// Moves the flagged elements to the front. The device goes through a copy, since one block may
// overwrite what another has yet to move.
template <class Backend, class Out, class Flags>
__host__ __device__ Out compact(Backend on, Out first, Out last, const Flags &flags) {
    const Index count = thrust::distance(first, last);
    const ViewOf<Out> all = detail::view(first);
    if constexpr (Backend::is_parallel) {
        const DeviceArray<ValueOf<Out>> kept(count);
        return detail::write(on, on.select(count, flags, detail::keeping(all, kept.view())),
                             kept.view(), first);
    } else {
        return thrust::next(first, on.select(count, flags, detail::keeping(all, all)));
    }
}

template <class Backend, class In, class Stencil, class Out, class Predicate>
__host__ __device__ Out copy_if(Backend on, In first, In last, Stencil stencil, Out out,
                                Predicate predicate) {
    const Index count = thrust::distance(first, last);
    const auto in = on.apart(count, detail::view(first), detail::view(out));
    const auto flags = detail::mapped(predicate, stencil);
    return thrust::next(out, on.select(count, flags, detail::keeping(in.view, detail::view(out))));
}
template <class Backend, class In, class Out, class Predicate>
__host__ __device__ Out copy_if(Backend on, In first, In last, Out out, Predicate predicate) {
    return detail::copy_if(on, first, last, first, out, predicate);
}

template <class Backend, class In, class Stencil, class Out, class Predicate>
__host__ __device__ Out remove_copy_if(Backend on, In first, In last, Stencil stencil, Out out,
                                       Predicate predicate) {
    return detail::copy_if(on, first, last, stencil, out, thrust::not_fn(predicate));
}
template <class Backend, class In, class Out, class Predicate>
__host__ __device__ Out remove_copy_if(Backend on, In first, In last, Out out,
                                       Predicate predicate) {
    return detail::copy_if(on, first, last, out, thrust::not_fn(predicate));
}
template <class Backend, class In, class Out, class T>
__host__ __device__ Out remove_copy(Backend on, In first, In last, Out out, T value) {
    return detail::remove_copy_if(on, first, last, out, detail::equal_to_value(value));
}

template <class Backend, class Out, class Stencil, class Predicate>
__host__ __device__ Out remove_if(Backend on, Out first, Out last, Stencil stencil,
                                  Predicate predicate) {
    return detail::compact(on, first, last, detail::negated(detail::mapped(predicate, stencil)));
}
template <class Backend, class Out, class Predicate>
__host__ __device__ Out remove_if(Backend on, Out first, Out last, Predicate predicate) {
    return detail::remove_if(on, first, last, first, predicate);
}
template <class Backend, class Out, class T>
__host__ __device__ Out remove(Backend on, Out first, Out last, T value) {
    return detail::remove_if(on, first, last, detail::equal_to_value(value));
}

template <class Backend, class Out, class Equal = equal_to<>>
__host__ __device__ Out unique(Backend on, Out first, Out last, Equal equal = Equal()) {
    return detail::compact(on, first, last, detail::run_heads(equal, detail::view(first)));
}
template <class Backend, class In, class Out, class Equal = equal_to<>>
__host__ __device__ Out unique_copy(Backend on, In first, In last, Out out, Equal equal = Equal()) {
    const Index count = thrust::distance(first, last);
    const auto in = on.apart(count, detail::view(first), detail::view(out));
    return thrust::next(out, on.select(count, detail::run_heads(equal, in.view),
                                       detail::keeping(in.view, detail::view(out))));
}

template <class Backend, class Keys, class Values, class KeysOut, class ValuesOut,
          class Equal = equal_to<>>
__host__ __device__ pair<KeysOut, ValuesOut> unique_by_key_copy(Backend on, Keys first, Keys last,
                                                                Values values, KeysOut keys_out,
                                                                ValuesOut values_out,
                                                                Equal equal = Equal()) {
    const Index count = thrust::distance(first, last);
    const auto keys = on.apart(count, detail::view(first), detail::view(keys_out));
    const auto in = on.apart(count, detail::view(values), detail::view(values_out));
    const Index kept = on.select(count, detail::run_heads(equal, keys.view),
                                 detail::both(detail::keeping(keys.view, detail::view(keys_out)),
                                              detail::keeping(in.view, detail::view(values_out))));
    return {thrust::next(keys_out, kept), thrust::next(values_out, kept)};
}
template <class Backend, class Keys, class Values, class Equal = equal_to<>>
__host__ __device__ pair<Keys, Values> unique_by_key(Backend on, Keys first, Keys last,
                                                     Values values, Equal equal = Equal()) {
    if constexpr (Backend::is_parallel) {
        const Index count = thrust::distance(first, last);
        const auto keys = on.template save<ValueOf<Keys>>(count, detail::view(first));
        const auto in = on.template save<ValueOf<Values>>(count, detail::view(values));
        return detail::unique_by_key_copy(on, keys.view().first, keys.view().first + count,
                                          in.view().first, first, values, equal);
    } else {
        return detail::unique_by_key_copy(on, first, last, values, first, values, equal);
    }
}

template <class Backend, class In, class Stencil, class Kept, class Others, class Predicate>
__host__ __device__ pair<Kept, Others> partition_copy(Backend on, In first, In last,
                                                      Stencil stencil, Kept kept, Others others,
                                                      Predicate predicate) {
    const Index count = thrust::distance(first, last);
    const EmitSplit<ViewOf<In>, ViewOf<Kept>, ViewOf<Others>> emit{
        detail::view(first), detail::view(kept), detail::view(others)};
    const Index passed = on.select(count, detail::mapped(predicate, stencil), emit);
    return {thrust::next(kept, passed), thrust::next(others, count - passed)};
}
template <class Backend, class In, class Kept, class Others, class Predicate>
__host__ __device__ pair<Kept, Others> partition_copy(Backend on, In first, In last, Kept kept,
                                                      Others others, Predicate predicate) {
    return detail::partition_copy(on, first, last, first, kept, others, predicate);
}
template <class... Arguments>
__host__ __device__ auto stable_partition_copy(Arguments... arguments)
    -> decltype(detail::partition_copy(arguments...)) {
    return detail::partition_copy(arguments...);
}

// Reads an array whose elements from `middle` on are in reverse order.
template <class T> struct Unfolded {
    typedef T &Reference;
    __host__ __device__ T &operator()(Index i) const {
        return array(i < middle ? i : last + middle - i);
    }
    Array<T> array;
    Index middle, last;
};

// Fills `spare` from both ends, since it is not yet known where the two parts meet.
template <class Backend, class View, class Flags, class T>
Index partition_through(Backend on, Index count, View all, Flags flags, Array<T> spare) {
    const EmitSplit<View, Array<T>, Reversed<Array<T>>> emit{all, spare, {spare, count - 1}};
    const Index middle = on.select(count, flags, emit);
    detail::assign(on, count, Unfolded<T>{spare, middle, count - 1}, all);
    return middle;
}

template <class Backend, class Out, class Stencil, class Predicate>
__host__ __device__ Out stable_partition(Backend on, Out first, Out last, Stencil stencil,
                                         Predicate predicate) {
    const Index count = thrust::distance(first, last);
    const ViewOf<Out> all = detail::view(first);
    const auto flags = detail::mapped(predicate, stencil);
    Index middle = 0;
    if constexpr (Backend::is_parallel) {
        middle = detail::partition_through(on, count, all, flags,
                                           DeviceArray<ValueOf<Out>>(count).view());
    } else if constexpr (std::is_same<Backend, OnHost>::value) {
        middle = detail::partition_through(on, count, all, flags,
                                           HostArray<ValueOf<Out>>(count, all).view());
    } else {
        for (Index i = 0; i < count; ++i) {
            if (!flags(i)) continue;
            for (Index j = i; j > middle; --j) detail::exchange(all(j), all(j - 1));
            ++middle;
        }
    }
    return thrust::next(first, middle);
}
template <class Backend, class Out, class Predicate>
__host__ __device__ Out stable_partition(Backend on, Out first, Out last, Predicate predicate) {
    return detail::stable_partition(on, first, last, first, predicate);
}

// As in Thrust, this is stable on the device only.
template <class Backend, class Out, class Stencil, class Predicate>
__host__ __device__ Out partition(Backend on, Out first, Out last, Stencil stencil,
                                  Predicate predicate) {
    if constexpr (Backend::is_parallel) {
        return detail::stable_partition(on, first, last, stencil, predicate);
    } else {
        const ViewOf<Out> all = detail::view(first);
        const auto flags = detail::mapped(predicate, stencil);
        Index middle = 0;
        for (Index i = 0, count = thrust::distance(first, last); i < count; ++i)
            if (flags(i)) detail::exchange(all(middle++), all(i));
        return thrust::next(first, middle);
    }
}
template <class Backend, class Out, class Predicate>
__host__ __device__ Out partition(Backend on, Out first, Out last, Predicate predicate) {
    return detail::partition(on, first, last, first, predicate);
}

// Every sort is stable, as Thrust's are in fact.
template <class Backend, class Keys, class Less = less<ValueOf<Keys>>>
__host__ __device__ void sort(Backend on, Keys first, Keys last, Less less = Less()) {
    on.template sort<ValueOf<Keys>, NoValues>(last - first, detail::view(first), NoValues(), less);
}
template <class Backend, class Keys, class Values, class Less = less<ValueOf<Keys>>>
__host__ __device__ void sort_by_key(Backend on, Keys first, Keys last, Values values,
                                     Less less = Less()) {
    on.template sort<ValueOf<Keys>, ValueOf<Values>>(last - first, detail::view(first),
                                                     detail::view(values), less);
}
template <class... Arguments> __host__ __device__ void stable_sort(Arguments... arguments) {
    detail::sort(arguments...);
}
template <class... Arguments> __host__ __device__ void stable_sort_by_key(Arguments... arguments) {
    detail::sort_by_key(arguments...);
}

}  // namespace hidden
}  // namespace detail

CU2CL_THRUST_ALGORITHM(copy_if)
CU2CL_THRUST_ALGORITHM(remove)
CU2CL_THRUST_ALGORITHM(remove_if)
CU2CL_THRUST_ALGORITHM(remove_copy)
CU2CL_THRUST_ALGORITHM(remove_copy_if)
CU2CL_THRUST_ALGORITHM(unique)
CU2CL_THRUST_ALGORITHM(unique_copy)
CU2CL_THRUST_ALGORITHM(unique_by_key)
CU2CL_THRUST_ALGORITHM(unique_by_key_copy)
CU2CL_THRUST_ALGORITHM(partition)
CU2CL_THRUST_ALGORITHM(partition_copy)
CU2CL_THRUST_ALGORITHM(stable_partition)
CU2CL_THRUST_ALGORITHM(stable_partition_copy)
CU2CL_THRUST_ALGORITHM(sort)
CU2CL_THRUST_ALGORITHM(sort_by_key)
CU2CL_THRUST_ALGORITHM(stable_sort)
CU2CL_THRUST_ALGORITHM(stable_sort_by_key)

}  // namespace thrust

#endif
