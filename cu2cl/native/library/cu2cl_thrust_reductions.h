// SPDX-License-Identifier: 0BSD
// The algorithms that combine elements: reductions, extrema, scans and differences.
#ifndef CU2CL_THRUST_REDUCTIONS_H
#define CU2CL_THRUST_REDUCTIONS_H
#pragma GCC system_header

#include "cu2cl_thrust_transforms.h"

namespace thrust {
namespace detail {
namespace hidden {

// The result of a functor whose operator() is no template, or else Default.
template <class Function, class Default, class = void> struct FixedResult {
    typedef typename DeclaredResult<Function>::type Declared;
    typedef Choose<std::is_same<Declared, Unknown>::value, Default, Declared> type;
};
template <class Function, class Default>
struct FixedResult<Function, Default, Void<decltype(&Function::operator())>> {
    typedef ResultOf<Function, Default &, Default &> type;
};

// The device adds numbers up in the operator's type, and only then converts to the initial value's.
template <class T, class Value, class Operator, bool = std::is_arithmetic<T>::value>
struct Accumulating {
    typedef Choose<std::is_arithmetic<Decay<Value>>::value, Decay<Value>, T> Number;
    typedef Decay<typename FixedResult<Operator, std::common_type_t<T, Number>>::type> Result;
    typedef Choose<std::is_arithmetic<Result>::value, Result, T> type;
};
template <class T, class Value, class Operator> struct Accumulating<T, Value, Operator, false> {
    typedef T type;
};

template <class Backend, class View, class T, class Operator>
__host__ __device__ ValueBehind<T> total(Backend on, Index count, const View &view, T initial,
                                         const Operator &op) {
    typedef ValueBehind<T> Result;
    typedef typename Accumulating<Result, typename View::Reference, Operator>::type Wide;
    typedef Choose<Backend::is_parallel, Wide, Result> Sum;
    return static_cast<Result>(on.reduce(count, view, static_cast<Sum>(initial), op));
}

template <class Backend, class In, class T = ValueOf<In>, class Operator = plus<ValueBehind<T>>>
__host__ __device__ ValueBehind<T> reduce(Backend on, In first, In last, T initial = T(),
                                          Operator op = Operator()) {
    return detail::total(on, thrust::distance(first, last), detail::view(first), initial, op);
}

template <class Backend, class In, class Function, class T, class Operator>
__host__ __device__ ValueBehind<T> transform_reduce(Backend on, In first, In last,
                                                    Function function, T initial, Operator op) {
    return detail::total(on, thrust::distance(first, last), detail::mapped(function, first),
                         initial, op);
}

template <class Backend, class In, class Second, class T, class Sum = plus<T>,
          class Product = multiplies<T>>
__host__ __device__ T inner_product(Backend on, In first, In last, Second second, T initial,
                                    Sum sum = Sum(), Product product = Product()) {
    return detail::total(on, thrust::distance(first, last),
                         detail::combined(product, first, second), initial, sum);
}

template <class Backend, class Flags>
__host__ __device__ Index count_flags(Backend on, Index count, const Flags &flags) {
    return on.reduce(count, Converted<bool, Flags>{flags}, Index(0), plus<Index>());
}
template <class Backend, class In, class Predicate>
__host__ __device__ DifferenceOf<In> count_if(Backend on, In first, In last, Predicate predicate) {
    return detail::count_flags(on, thrust::distance(first, last), detail::mapped(predicate, first));
}
template <class Backend, class In, class T>
__host__ __device__ DifferenceOf<In> count(Backend on, In first, In last, T value) {
    return detail::count_if(on, first, last, detail::equal_to_value(value));
}
template <class Backend, class In, class Equal = equal_to<>>
__host__ __device__ DifferenceOf<In> unique_count(Backend on, In first, In last,
                                                  Equal equal = Equal()) {
    return detail::count_flags(on, thrust::distance(first, last),
                               detail::run_heads(equal, detail::view(first)));
}

// Of two positions, the one of the smaller or the larger element. The earlier wins a tie.
template <bool is_largest, class Less, class View> struct Extreme {
    __host__ __device__ Index operator()(Index i, Index j) const {
        const Index earlier = i < j ? i : j, later = i < j ? j : i;
        typename View::Reference a = view(earlier), b = view(later);
        return (is_largest ? less(a, b) : less(b, a)) ? later : earlier;
    }
    mutable Less less;
    View view;
};

template <bool is_largest, class Backend, class In, class Less>
__host__ __device__ In extreme(Backend on, In first, In last, Less less) {
    const Extreme<is_largest, Less, ViewOf<In>> better{less, detail::view(first)};
    const Index count = thrust::distance(first, last);
    return thrust::next(first, on.reduce(count, Counted<Index>{0}, Index(0), better));
}
template <class Backend, class In, class Less = less<>>
__host__ __device__ In min_element(Backend on, In first, In last, Less less = Less()) {
    return detail::extreme<false>(on, first, last, less);
}
template <class Backend, class In, class Less = less<>>
__host__ __device__ In max_element(Backend on, In first, In last, Less less = Less()) {
    return detail::extreme<true>(on, first, last, less);
}
template <class Backend, class In, class Less = less<>>
__host__ __device__ pair<In, In> minmax_element(Backend on, In first, In last, Less less = Less()) {
    return {detail::extreme<false>(on, first, last, less),
            detail::extreme<true>(on, first, last, less)};
}

template <class Keys, class KeysOut, class ValuesOut> struct EmitRun {
    template <class T>
    __host__ __device__ void operator()(Index run, Index first, const T &total) const {
        keys_out(run) = keys(first);
        values_out(run) = total;
    }
    Keys keys;
    KeysOut keys_out;
    ValuesOut values_out;
};

template <class Out>
using SumFor = Choose<std::is_arithmetic<ValueOf<Out>>::value, plus<ValueOf<Out>>, plus<>>;

template <class Backend, class Keys, class Values, class KeysOut, class ValuesOut,
          class Equal = equal_to<>, class Operator = SumFor<ValuesOut>>
__host__ __device__ pair<KeysOut, ValuesOut> reduce_by_key(Backend on, Keys first, Keys last,
                                                           Values values, KeysOut keys_out,
                                                           ValuesOut values_out,
                                                           Equal equal = Equal(),
                                                           Operator op = Operator()) {
    const Index count = thrust::distance(first, last);
    const auto keys = on.apart(count, detail::view(first), detail::view(keys_out));
    const auto in = on.apart(count, detail::view(values), detail::view(values_out));
    const EmitRun<ViewOf<Keys>, ViewOf<KeysOut>, ViewOf<ValuesOut>> emit{
        keys.view, detail::view(keys_out), detail::view(values_out)};
    const Index runs = on.template reduce_by_key<ValueOf<Values>>(
        count, detail::run_heads(equal, keys.view), in.view, op, emit);
    return {thrust::next(keys_out, runs), thrust::next(values_out, runs)};
}

template <class T, class Backend, class View, class Out, class Operator>
__host__ __device__ Out scan(Backend on, Index count, const View &view, Out out, Operator op) {
    on.template inclusive_scan<T>(count, view, op, detail::view(out));
    return thrust::next(out, count);
}

// A range whose first element has been combined with an initial value.
template <class T, class View, class Operator> struct Seeded {
    typedef T Reference;
    __host__ __device__ T operator()(Index i) const {
        T before = initial, element = view(i);
        return i == 0 ? static_cast<T>(op(before, element)) : element;
    }
    T initial;
    View view;
    mutable Operator op;
};

template <class Backend, class View, class Out, class T, class Operator>
__host__ __device__ Out scan_from(Backend on, Index count, const View &view, Out out, T initial,
                                  Operator op) {
    typedef typename Accumulating<T, typename View::Reference, Operator>::type Sum;
    const Seeded<Sum, View, Operator> seeded{static_cast<Sum>(initial), view, op};
    return detail::scan<Sum>(on, count, seeded, out, op);
}

template <class Backend, class In, class Out, class Operator = plus<>>
__host__ __device__ Out inclusive_scan(Backend on, In first, In last, Out out,
                                       Operator op = Operator()) {
    return detail::scan<ValueOf<In>>(on, thrust::distance(first, last), detail::view(first), out,
                                     op);
}
template <class Backend, class In, class Out, class T, class Operator>
__host__ __device__ Out inclusive_scan(Backend on, In first, In last, Out out, T initial,
                                       Operator op) {
    return detail::scan_from(on, thrust::distance(first, last), detail::view(first), out, initial,
                             op);
}

template <class Backend, class In, class Out, class T = ValueOf<In>, class Operator = plus<>>
__host__ __device__ Out exclusive_scan(Backend on, In first, In last, Out out, T initial = T(),
                                       Operator op = Operator()) {
    const Index count = thrust::distance(first, last);
    on.exclusive_scan(count, detail::view(first), static_cast<ValueBehind<T>>(initial), op,
                      detail::view(out));
    return thrust::next(out, count);
}

template <class Backend, class In, class Out, class Function, class Operator>
__host__ __device__ Out transform_inclusive_scan(Backend on, In first, In last, Out out,
                                                 Function function, Operator op) {
    typedef Decay<typename Mapped<Function, ViewOf<In>>::Reference> T;
    return detail::scan<T>(on, thrust::distance(first, last), detail::mapped(function, first), out,
                           op);
}
template <class Backend, class In, class Out, class Function, class T, class Operator>
__host__ __device__ Out transform_inclusive_scan(Backend on, In first, In last, Out out,
                                                 Function function, T initial, Operator op) {
    return detail::scan_from(on, thrust::distance(first, last), detail::mapped(function, first),
                             out, initial, op);
}
template <class Backend, class In, class Out, class Function, class T, class Operator>
__host__ __device__ Out transform_exclusive_scan(Backend on, In first, In last, Out out,
                                                 Function function, T initial, Operator op) {
    const Index count = thrust::distance(first, last);
    on.exclusive_scan(count, detail::mapped(function, first), initial, op, detail::view(out));
    return thrust::next(out, count);
}

template <class Backend, class Keys, class In, class Out, class Equal = equal_to<>,
          class Operator = plus<>>
__host__ __device__ Out inclusive_scan_by_key(Backend on, Keys first, Keys last, In in, Out out,
                                              Equal equal = Equal(), Operator op = Operator()) {
    const Index count = thrust::distance(first, last);
    on.template inclusive_scan_by_key<ValueOf<In>>(count,
                                                   detail::run_heads(equal, detail::view(first)),
                                                   detail::view(in), op, detail::view(out));
    return thrust::next(out, count);
}

template <class Backend, class Keys, class In, class Out, class T = ValueOf<In>,
          class Equal = equal_to<>, class Operator = plus<>>
__host__ __device__ Out exclusive_scan_by_key(Backend on, Keys first, Keys last, In in, Out out,
                                              T initial = T(), Equal equal = Equal(),
                                              Operator op = Operator()) {
    const Index count = thrust::distance(first, last);
    on.exclusive_scan_by_key(count, detail::run_heads(equal, detail::view(first)), detail::view(in),
                             initial, op, detail::view(out));
    return thrust::next(out, count);
}

template <class T, class Operator, class Out> struct AssignDifference {
    __host__ __device__ void operator()(Index i) const {
        if (i == 0) out(i) = in(i);
        else out(i) = op(in(i), in(i - 1));
    }
    Array<T> in;
    mutable Operator op;
    Out out;
};

// The output may be the input.
template <class Backend, class In, class Out, class Operator = minus<ValueOf<In>>>
__host__ __device__ Out adjacent_difference(Backend on, In first, In last, Out out,
                                            Operator op = Operator()) {
    typedef ValueOf<In> T;
    const Index count = thrust::distance(first, last);
    const ViewOf<In> in = detail::view(first);
    const ViewOf<Out> result = detail::view(out);
    if constexpr (Backend::is_parallel) {
        const DeviceArray<T> saved = on.template save<T>(count, in);
        on.for_each(count, AssignDifference<T, Operator, ViewOf<Out>>{saved.view(), op, result});
    } else if (count > 0) {
        T before = in(0);
        result(0) = before;
        for (Index i = 1; i < count; ++i) {
            T own = in(i);
            result(i) = op(own, before);
            before = own;
        }
    }
    return thrust::next(out, count);
}

}  // namespace hidden
}  // namespace detail

CU2CL_THRUST_ALGORITHM(reduce)
CU2CL_THRUST_ALGORITHM(transform_reduce)
CU2CL_THRUST_ALGORITHM(inner_product)
CU2CL_THRUST_ALGORITHM(count)
CU2CL_THRUST_ALGORITHM(count_if)
CU2CL_THRUST_ALGORITHM(unique_count)
CU2CL_THRUST_ALGORITHM(min_element)
CU2CL_THRUST_ALGORITHM(max_element)
CU2CL_THRUST_ALGORITHM(minmax_element)
CU2CL_THRUST_ALGORITHM(reduce_by_key)
CU2CL_THRUST_ALGORITHM(inclusive_scan)
CU2CL_THRUST_ALGORITHM(exclusive_scan)
CU2CL_THRUST_ALGORITHM(transform_inclusive_scan)
CU2CL_THRUST_ALGORITHM(transform_exclusive_scan)
CU2CL_THRUST_ALGORITHM(inclusive_scan_by_key)
CU2CL_THRUST_ALGORITHM(exclusive_scan_by_key)
CU2CL_THRUST_ALGORITHM(adjacent_difference)

}  // namespace thrust

#endif
