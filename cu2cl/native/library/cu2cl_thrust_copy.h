// SPDX-License-Identifier: 0BSD
// thrust::copy, the one algorithm whose input and output may be on different sides, and the
// algorithms that construct elements.
#ifndef CU2CL_THRUST_COPY_H
#define CU2CL_THRUST_COPY_H
#pragma GCC system_header

#include "cu2cl_thrust_transforms.h"

namespace thrust {
namespace detail {
namespace hidden {

// Whether bytes can be copied between a view and an array of T.
template <class View, class T>
using IsArrayOf = std::integral_constant<bool, std::is_same<View, Array<T>>::value ||
                                                   std::is_same<View, Array<const T>>::value>;

// Elements cross in one transfer. The host converts them, which spares a kernel.
template <class In, class Out> Out copy_to_device(OnDevice on, In first, Index count, Out out) {
    typedef ValueOf<Choose<IsArray<ViewOf<Out>>::value, Out, In>> T;
    if constexpr (!IsArray<ViewOf<Out>>::value) {
        const DeviceArray<T> staged(count);
        detail::copy_to_device(on, first, count, staged.view().first);
        on.assign(count, staged.view(), detail::view(out));
    } else if constexpr (IsArrayOf<ViewOf<In>, T>::value) {
        on.copy_bytes(detail::view(out).first, detail::view(first).first, count * sizeof(T), true);
    } else {
        HostArray<T> staged(count, detail::view(first));
        on.copy_bytes(detail::view(out).first, staged.view().first, count * sizeof(T), true);
    }
    return thrust::next(out, count);
}

template <class In, class Out> Out copy_to_host(OnDevice on, In first, Index count, Out out) {
    typedef ValueOf<In> T;
    if constexpr (!IsArray<ViewOf<In>>::value) {
        // The output may know a type that the host cannot get from a device lambda.
        typedef ValueOf<Choose<std::is_arithmetic<ValueOf<Out>>::value, Out, In>> Staged;
        const DeviceArray<Staged> staged = on.save<Staged>(count, detail::view(first));
        return detail::copy_to_host(on, staged.view().first, count, out);
    } else if constexpr (IsArrayOf<ViewOf<Out>, T>::value) {
        on.copy_bytes(detail::view(out).first, detail::view(first).first, count * sizeof(T), true);
        return thrust::next(out, count);
    } else {
        const std::unique_ptr<Received<T>[]> staged(new Received<T>[count]);
        on.copy_bytes(staged.get(), detail::view(first).first, count * sizeof(T), true);
        for (Index i = 0; i < count; ++i, ++out) *out = staged[i].value();
        return out;
    }
}

// With a policy a plain pointer may be to either side. A list or a stream is the host's.
template <class Iterator>
using IsHostOnly = std::is_same<ViewOf<Iterator>, Walked<Iterator>>;

template <class Backend, class In, class Count, class Out>
__host__ __device__ Out copy_n(Backend on, In first, Count count, Out out) {
    if (count <= 0) return out;
    if constexpr (!Backend::is_parallel) {
        for (*out = *first, ++out; --count > 0; ++out) *out = *++first;
        return out;
    } else if constexpr (IsHostOnly<In>::value) {
        return detail::copy_to_device(on, first, count, out);
    } else if constexpr (IsHostOnly<Out>::value) {
        return detail::copy_to_host(on, first, count, out);
    } else {
        return detail::write(on, count, detail::view(first), out);
    }
}

template <class Backend, class In, class Out>
__host__ __device__ Out copy(Backend on, In first, In last, Out out) {
    if constexpr (Backend::is_parallel) {
        return detail::copy_n(on, first, thrust::distance(first, last), out);
    } else {
        for (; first != last; ++first, ++out) *out = *first;
        return out;
    }
}

template <class In, class Out>
using Crosses = std::integral_constant<bool, (IsOnHost<In>::value && IsOnDevice<Out>::value) ||
                                                 (IsOnDevice<In>::value && IsOnHost<Out>::value)>;

template <class In, class Out> Out copy_across(In first, Index count, Out out) {
    if (count <= 0) return out;
    const OnDevice on(0, true);
    if constexpr (IsOnHost<In>::value) return detail::copy_to_device(on, first, count, out);
    else return detail::copy_to_host(on, first, count, out);
}

template <class In, class Out> Out copy_across(In first, In last, Out out) {
    if constexpr (Offers<In, std::forward_iterator_tag>::value) {
        return detail::copy_across(first, Index(thrust::distance(first, last)), out);
    } else {  // it can be read only once
        const std::vector<ValueOf<In>> all(first, last);
        return detail::copy_across(all.begin(), Index(all.size()), out);
    }
}

template <class In, class T> struct Construct {
    __host__ __device__ void operator()(Index i) const { new (&out(i)) T(in(i)); }
    In in;
    Array<T> out;
};

template <class Backend, class View, class Out>
__host__ __device__ Out construct(Backend on, Index count, const View &view, const Out &out) {
    if constexpr (IsArray<ViewOf<Out>>::value && !std::is_trivially_copyable<ValueOf<Out>>::value) {
        on.for_each(count, Construct<View, ValueOf<Out>>{view, detail::view(out)});
        return thrust::next(out, count);
    } else {
        return detail::write(on, count, view, out);
    }
}

template <class Backend, class Out, class Count, class T>
__host__ __device__ Out uninitialized_fill_n(Backend on, Out first, Count count, T value) {
    return detail::construct(on, count, detail::repeated(value), first);
}
template <class Backend, class Out, class T>
__host__ __device__ void uninitialized_fill(Backend on, Out first, Out last, T value) {
    detail::uninitialized_fill_n(on, first, thrust::distance(first, last), value);
}
template <class Backend, class In, class Count, class Out>
__host__ __device__ Out uninitialized_copy_n(Backend on, In first, Count count, Out out) {
    return detail::construct(on, count, detail::view(first), out);
}
template <class Backend, class In, class Out>
__host__ __device__ Out uninitialized_copy(Backend on, In first, In last, Out out) {
    return detail::uninitialized_copy_n(on, first, thrust::distance(first, last), out);
}

}  // namespace hidden
}  // namespace detail

CU2CL_THRUST_ALGORITHM(uninitialized_fill)
CU2CL_THRUST_ALGORITHM(uninitialized_fill_n)

#define CU2CL_THRUST_COPY(name, name_n)                                                          \
    CU2CL_THRUST_WITH_POLICY(name)                                                               \
    CU2CL_THRUST_WITH_POLICY(name_n)                                                             \
    template <class In, class Out> __host__ __device__ Out name(In first, In last, Out out) {    \
        if constexpr (detail::Crosses<In, Out>::value)                                           \
            return detail::copy_across(first, last, out);                                        \
        else return thrust::name(detail::PolicyFor<In, Out>(), first, last, out);                \
    }                                                                                            \
    template <class In, class Count, class Out>                                                  \
    __host__ __device__ Out name_n(In first, Count count, Out out) {                             \
        if constexpr (detail::Crosses<In, Out>::value)                                           \
            return detail::copy_across(first, detail::Index(count), out);                        \
        else return thrust::name_n(detail::PolicyFor<In, Out>(), first, count, out);             \
    }
CU2CL_THRUST_COPY(copy, copy_n)
CU2CL_THRUST_COPY(uninitialized_copy, uninitialized_copy_n)
#undef CU2CL_THRUST_COPY

}  // namespace thrust

#endif
