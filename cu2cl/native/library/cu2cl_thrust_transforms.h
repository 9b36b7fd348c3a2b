// SPDX-License-Identifier: 0BSD
// The algorithms that treat each element by itself: for_each, transform, fill and their kin.
#ifndef CU2CL_THRUST_TRANSFORMS_H
#define CU2CL_THRUST_TRANSFORMS_H
#pragma GCC system_header

#include "cu2cl_thrust_policies.h"

namespace thrust {
namespace detail {
namespace hidden {

template <class Function, class View> struct Visit {
    __host__ __device__ void operator()(Index i) const {
        typename View::Reference element = view(i);
        function(element);
    }
    mutable Function function;
    View view;
};

template <class In, class Flags, class Out> struct AssignIf {
    __host__ __device__ void operator()(Index i) const {
        if (flags(i)) out(i) = in(i);
    }
    In in;
    Flags flags;
    Out out;
};

template <class Flags, class T, class In, class Out> struct AssignReplaced {
    __host__ __device__ void operator()(Index i) const {
        if (flags(i)) out(i) = replacement;
        else out(i) = in(i);
    }
    Flags flags;
    T replacement;
    In in;
    Out out;
};

template <class Generator, class Out> struct Generate {
    __host__ __device__ void operator()(Index i) const { out(i) = generator(); }
    mutable Generator generator;
    Out out;
};

template <class Left, class Right> struct Exchange {
    __host__ __device__ void operator()(Index i) const { detail::exchange(left(i), right(i)); }
    Left left;
    Right right;
};

template <class T> struct Progression {
    typedef T Reference;
    __host__ __device__ T operator()(Index i) const {
        if constexpr (std::is_arithmetic<T>::value) return first + step * static_cast<T>(i);
        else return first + step * i;
    }
    T first, step;
};

template <class T> struct EqualTo {
    template <class Other> __host__ __device__ bool operator()(const Other &other) const {
        return other == value;
    }
    T value;
};

// A value that is given as an element of a device_vector stands for what that holds.
template <class T> __host__ __device__ Repeated<ValueBehind<T>> repeated(const T &value) {
    return {value};
}
template <class T> __host__ __device__ EqualTo<ValueBehind<T>> equal_to_value(const T &value) {
    return {value};
}

// Writes `count` elements, and returns the end of the output.
template <class Backend, class View, class Out>
__host__ __device__ Out write(Backend on, Index count, const View &view, const Out &out) {
    if (count <= 0) return out;
    detail::assign(on, count, view, detail::view(out));
    return thrust::next(out, count);
}

template <class Backend, class In, class Flags, class Out>
__host__ __device__ void assign_if(Backend on, Index count, const In &in, const Flags &flags,
                                   const Out &out) {
    on.for_each(count, AssignIf<In, Flags, Out>{in, flags, out});
}

template <class Backend, class In, class Count, class Function>
__host__ __device__ In for_each_n(Backend on, In first, Count count, Function function) {
    on.for_each(count, Visit<Function, ViewOf<In>>{function, detail::view(first)});
    return thrust::next(first, count > 0 ? count : 0);
}
template <class Backend, class In, class Function>
__host__ __device__ In for_each(Backend on, In first, In last, Function function) {
    return detail::for_each_n(on, first, thrust::distance(first, last), function);
}

template <class Backend, class In, class Out, class Function>
__host__ __device__ Out transform(Backend on, In first, In last, Out out, Function function) {
    return detail::write(on, thrust::distance(first, last), detail::mapped(function, first), out);
}
template <class Backend, class In, class Second, class Out, class Function>
__host__ __device__ Out transform(Backend on, In first, In last, Second second, Out out,
                                  Function function) {
    return detail::write(on, thrust::distance(first, last),
                         detail::combined(function, first, second), out);
}

template <class Backend, class In, class Stencil, class Out, class Function, class Predicate>
__host__ __device__ Out transform_if(Backend on, In first, In last, Stencil stencil, Out out,
                                     Function function, Predicate predicate) {
    const Index count = thrust::distance(first, last);
    detail::assign_if(on, count, detail::mapped(function, first),
                      detail::mapped(predicate, stencil), detail::view(out));
    return thrust::next(out, count);
}
template <class Backend, class In, class Out, class Function, class Predicate>
__host__ __device__ Out transform_if(Backend on, In first, In last, Out out, Function function,
                                     Predicate predicate) {
    return detail::transform_if(on, first, last, first, out, function, predicate);
}
template <class Backend, class In, class Second, class Stencil, class Out, class Function,
          class Predicate>
__host__ __device__ Out transform_if(Backend on, In first, In last, Second second, Stencil stencil,
                                     Out out, Function function, Predicate predicate) {
    const Index count = thrust::distance(first, last);
    detail::assign_if(on, count, detail::combined(function, first, second),
                      detail::mapped(predicate, stencil), detail::view(out));
    return thrust::next(out, count);
}

template <class Backend, class Out, class Count, class T>
__host__ __device__ Out fill_n(Backend on, Out first, Count count, T value) {
    return detail::write(on, count, detail::repeated(value), first);
}
template <class Backend, class Out, class T>
__host__ __device__ void fill(Backend on, Out first, Out last, T value) {
    detail::fill_n(on, first, thrust::distance(first, last), value);
}

template <class Backend, class Out, class Count, class Generator>
__host__ __device__ Out generate_n(Backend on, Out first, Count count, Generator generator) {
    on.for_each(count, Generate<Generator, ViewOf<Out>>{generator, detail::view(first)});
    return thrust::next(first, count > 0 ? count : 0);
}
template <class Backend, class Out, class Generator>
__host__ __device__ void generate(Backend on, Out first, Out last, Generator generator) {
    detail::generate_n(on, first, thrust::distance(first, last), generator);
}

template <class Backend, class Out, class T>
__host__ __device__ void sequence(Backend on, Out first, Out last, T initial, T step) {
    detail::write(on, thrust::distance(first, last), Progression<T>{initial, step}, first);
}
template <class Backend, class Out, class T>
__host__ __device__ void sequence(Backend on, Out first, Out last, T initial) {
    detail::sequence(on, first, last, initial, T(1));
}
template <class Backend, class Out>
__host__ __device__ void sequence(Backend on, Out first, Out last) {
    detail::sequence(on, first, last, ValueOf<Out>(0));
}

template <class Backend, class Out, class Function>
__host__ __device__ void tabulate(Backend on, Out first, Out last, Function function) {
    detail::write(on, thrust::distance(first, last),
                  Mapped<Function, Counted<Index>>{function, {0}}, first);
}

template <class Backend, class Out, class Stencil, class Predicate, class T>
__host__ __device__ void replace_if(Backend on, Out first, Out last, Stencil stencil,
                                    Predicate predicate, T value) {
    detail::assign_if(on, thrust::distance(first, last), detail::repeated(value),
                      detail::mapped(predicate, stencil), detail::view(first));
}
template <class Backend, class Out, class Predicate, class T>
__host__ __device__ void replace_if(Backend on, Out first, Out last, Predicate predicate, T value) {
    detail::replace_if(on, first, last, first, predicate, value);
}
template <class Backend, class Out, class T>
__host__ __device__ void replace(Backend on, Out first, Out last, T old_value, T value) {
    detail::replace_if(on, first, last, detail::equal_to_value(old_value), value);
}

template <class Backend, class In, class Stencil, class Out, class Predicate, class T>
__host__ __device__ Out replace_copy_if(Backend on, In first, In last, Stencil stencil, Out out,
                                        Predicate predicate, T value) {
    typedef Mapped<Predicate, ViewOf<Stencil>> Flags;
    const Index count = thrust::distance(first, last);
    on.for_each(count, AssignReplaced<Flags, ValueBehind<T>, ViewOf<In>, ViewOf<Out>>{
                           detail::mapped(predicate, stencil), value, detail::view(first),
                           detail::view(out)});
    return thrust::next(out, count);
}
template <class Backend, class In, class Out, class Predicate, class T>
__host__ __device__ Out replace_copy_if(Backend on, In first, In last, Out out, Predicate predicate,
                                        T value) {
    return detail::replace_copy_if(on, first, last, first, out, predicate, value);
}
template <class Backend, class In, class Out, class T>
__host__ __device__ Out replace_copy(Backend on, In first, In last, Out out, T old_value, T value) {
    return detail::replace_copy_if(on, first, last, out, detail::equal_to_value(old_value), value);
}

template <class Backend, class Map, class In, class Out>
__host__ __device__ Out gather(Backend on, Map map, Map map_last, In in, Out out) {
    return detail::write(on, thrust::distance(map, map_last), detail::permuted(in, map), out);
}
template <class Backend, class Map, class Stencil, class In, class Out,
          class Predicate = identity<>>
__host__ __device__ Out gather_if(Backend on, Map map, Map map_last, Stencil stencil, In in,
                                  Out out, Predicate predicate = Predicate()) {
    const Index count = thrust::distance(map, map_last);
    detail::assign_if(on, count, detail::permuted(in, map), detail::mapped(predicate, stencil),
                      detail::view(out));
    return thrust::next(out, count);
}

template <class Backend, class In, class Map, class Out>
__host__ __device__ void scatter(Backend on, In first, In last, Map map, Out out) {
    detail::assign(on, thrust::distance(first, last), detail::view(first),
                   detail::permuted(out, map));
}
template <class Backend, class In, class Map, class Stencil, class Out,
          class Predicate = identity<>>
__host__ __device__ void scatter_if(Backend on, In first, In last, Map map, Stencil stencil,
                                    Out out, Predicate predicate = Predicate()) {
    detail::assign_if(on, thrust::distance(first, last), detail::view(first),
                      detail::mapped(predicate, stencil), detail::permuted(out, map));
}

template <class Backend, class Left, class Right>
__host__ __device__ Right swap_ranges(Backend on, Left first, Left last, Right other) {
    const Index count = thrust::distance(first, last);
    on.for_each(count,
                Exchange<ViewOf<Left>, ViewOf<Right>>{detail::view(first), detail::view(other)});
    return thrust::next(other, count);
}

template <class Backend, class Out>
__host__ __device__ void reverse(Backend on, Out first, Out last) {
    typedef ViewOf<Out> View;
    const Index count = thrust::distance(first, last);
    const View all = detail::view(first);
    on.for_each(count / 2, Exchange<View, Reversed<View>>{all, {all, count - 1}});
}
template <class Backend, class In, class Out>
__host__ __device__ Out reverse_copy(Backend on, In first, In last, Out out) {
    const Index count = thrust::distance(first, last);
    return detail::write(on, count, Reversed<ViewOf<In>>{detail::view(first), count - 1}, out);
}

}  // namespace hidden
}  // namespace detail

CU2CL_THRUST_ALGORITHM(for_each)
CU2CL_THRUST_ALGORITHM(for_each_n)
CU2CL_THRUST_ALGORITHM(transform)
CU2CL_THRUST_ALGORITHM(transform_if)
CU2CL_THRUST_ALGORITHM(fill)
CU2CL_THRUST_ALGORITHM(fill_n)
CU2CL_THRUST_ALGORITHM(generate)
CU2CL_THRUST_ALGORITHM(generate_n)
CU2CL_THRUST_ALGORITHM(sequence)
CU2CL_THRUST_ALGORITHM(tabulate)
CU2CL_THRUST_ALGORITHM(replace)
CU2CL_THRUST_ALGORITHM(replace_if)
CU2CL_THRUST_ALGORITHM(replace_copy)
CU2CL_THRUST_ALGORITHM(replace_copy_if)
CU2CL_THRUST_ALGORITHM(gather)
CU2CL_THRUST_ALGORITHM(gather_if)
CU2CL_THRUST_ALGORITHM(scatter)
CU2CL_THRUST_ALGORITHM(scatter_if)
CU2CL_THRUST_ALGORITHM(swap_ranges)
CU2CL_THRUST_ALGORITHM(reverse)
CU2CL_THRUST_ALGORITHM(reverse_copy)

}  // namespace thrust

#endif
