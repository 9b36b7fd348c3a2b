// SPDX-License-Identifier: 0BSD
// thrust::tuple, which is laid out like a struct of its elements, and thrust::pair, which is std's.
#ifndef CU2CL_THRUST_TUPLE_H
#define CU2CL_THRUST_TUPLE_H
#pragma GCC system_header

#include "cu2cl_thrust_basics.h"

namespace thrust {

using std::get;
using std::make_pair;
using std::pair;
using std::swap;
using std::tuple_element;
using std::tuple_size;

template <class... Types> class tuple;

namespace detail {

struct FromValues {};

template <size_t index, class T> struct TupleElement {
    __host__ __device__ constexpr TupleElement() : value() {}
    template <class Given>
    __host__ __device__ constexpr TupleElement(FromValues, Given &&given)
        : value(static_cast<Given &&>(given)) {}
    T value;
};

// Assignment goes through a reference.
template <size_t index, class T> struct TupleElement<index, T &> {
    __host__ __device__ constexpr TupleElement(FromValues, T &given) : value(given) {}
    TupleElement(const TupleElement &) = default;
    __host__ __device__ TupleElement &operator=(const TupleElement &other) {
        value = other.value;
        return *this;
    }
    T &value;
};

template <size_t index, class T> __host__ __device__ constexpr T &at(TupleElement<index, T> &all) {
    return all.value;
}
template <size_t index, class T>
__host__ __device__ constexpr const T &at(const TupleElement<index, T> &all) {
    return all.value;
}

template <class, class... Types> struct TupleElements;
template <size_t... indexes, class... Types>
struct TupleElements<Indexes<indexes...>, Types...> : TupleElement<indexes, Types>... {
    TupleElements() = default;
    template <class... Given>
    __host__ __device__ constexpr TupleElements(FromValues, Given &&...given)
        : TupleElement<indexes, Types>(FromValues(), static_cast<Given &&>(given))... {}
    template <class... Others>
    __host__ __device__ constexpr TupleElements(const tuple<Others...> &other)
        : TupleElement<indexes, Types>(FromValues(), detail::at<indexes>(other))... {}
    template <class... Others>
    __host__ __device__ constexpr TupleElements(const std::tuple<Others...> &other)
        : TupleElement<indexes, Types>(FromValues(), std::get<indexes>(other))... {}

    template <class... Others> __host__ __device__ void assign(const tuple<Others...> &other) {
        ((void)(detail::at<indexes>(*this) = detail::at<indexes>(other)), ...);
    }
    template <class Other> __host__ __device__ Other converted() const {
        return Other(detail::at<indexes>(*this)...);
    }
    template <class Other> __host__ __device__ bool equals(const Other &other) const {
        return ((detail::at<indexes>(*this) == detail::at<indexes>(other)) && ...);
    }
    // The first pair of elements that differ decides.
    template <class Other> __host__ __device__ bool precedes(const Other &other) const {
        bool is_less = false;
        (void)(((is_less = detail::at<indexes>(*this) < detail::at<indexes>(other)) ||
                detail::at<indexes>(other) < detail::at<indexes>(*this)) ||
               ...);
        return is_less;
    }
};

template <class From, class To, class = void> struct AllConvert : std::false_type {};
template <class... From, class... To>
struct AllConvert<tuple<From...>, tuple<To...>, EnableIf<sizeof...(From) == sizeof...(To)>>
    : std::integral_constant<bool, (std::is_constructible<To, From>::value && ...)> {};

struct Ignored {
    template <class T> __host__ __device__ const Ignored &operator=(const T &) const {
        return *this;
    }
};

}  // namespace detail

template <class... Types>
class tuple : public detail::TupleElements<detail::IndexesFor<Types...>, Types...> {
    typedef detail::TupleElements<detail::IndexesFor<Types...>, Types...> Elements;
    template <class... Others>
    using IfMadeFrom = detail::EnableIf<detail::AllConvert<tuple<Others...>, tuple>::value>;

public:
    tuple() = default;
    template <size_t count = sizeof...(Types), class = detail::EnableIf<(count > 0)>>
    __host__ __device__ constexpr tuple(const Types &...values)
        : Elements(detail::FromValues(), values...) {}
    template <class... Others, class = detail::EnableIf<(sizeof...(Others) > 1)>,
              class = IfMadeFrom<const Others &...>>
    __host__ __device__ constexpr tuple(const Others &...values)
        : Elements(detail::FromValues(), values...) {}
    template <class... Others, class = IfMadeFrom<const Others &...>>
    __host__ __device__ constexpr tuple(const tuple<Others...> &other) : Elements(other) {}
    template <class... Others, class = IfMadeFrom<const Others &...>>
    __host__ __device__ constexpr tuple(const std::tuple<Others...> &other) : Elements(other) {}
    template <class First, class Second, class = IfMadeFrom<const First &, const Second &>>
    __host__ __device__ constexpr tuple(const pair<First, Second> &other)
        : Elements(detail::FromValues(), other.first, other.second) {}

    template <class... Others> __host__ __device__ tuple &operator=(const tuple<Others...> &other) {
        this->assign(other);
        return *this;
    }
    template <class First, class Second>
    __host__ __device__ tuple &operator=(const pair<First, Second> &other) {
        detail::at<0>(*this) = other.first;
        detail::at<1>(*this) = other.second;
        return *this;
    }

    // cuda::std::tuple is std's here, and the same as thrust::tuple in recent CUDA.
    template <class... Others, class = detail::EnableIf<sizeof...(Others) == sizeof...(Types)>>
    __host__ __device__ operator std::tuple<Others...>() const {
        return this->template converted<std::tuple<Others...>>();
    }

    __host__ __device__ void swap(tuple &other);
};

template <size_t index, class... Types>
__host__ __device__ constexpr auto get(tuple<Types...> &all) -> decltype(detail::at<index>(all)) {
    return detail::at<index>(all);
}
template <size_t index, class... Types>
__host__ __device__ constexpr auto get(const tuple<Types...> &all)
    -> decltype(detail::at<index>(all)) {
    return detail::at<index>(all);
}
template <size_t index, class... Types>
__host__ __device__ constexpr typename tuple_element<index, tuple<Types...>>::type &&get(
    tuple<Types...> &&all) {
    return static_cast<typename tuple_element<index, tuple<Types...>>::type &&>(
        detail::at<index>(all));
}

template <class... Types>
__host__ __device__ constexpr tuple<Types...> make_tuple(Types... values) {
    return tuple<Types...>(values...);
}
template <class... Types> __host__ __device__ constexpr tuple<Types &...> tie(Types &...places) {
    return tuple<Types &...>(places...);
}
constexpr detail::Ignored ignore{};

#define CU2CL_THRUST_COMPARISON(op, result)                                                 \
    template <class... Left, class... Right>                                                \
    __host__ __device__ bool operator op(const tuple<Left...> &a, const tuple<Right...> &b) { \
        return result;                                                                      \
    }
CU2CL_THRUST_COMPARISON(==, a.equals(b))
CU2CL_THRUST_COMPARISON(!=, !a.equals(b))
CU2CL_THRUST_COMPARISON(<, a.precedes(b))
CU2CL_THRUST_COMPARISON(>, b.precedes(a))
CU2CL_THRUST_COMPARISON(<=, !b.precedes(a))
CU2CL_THRUST_COMPARISON(>=, !a.precedes(b))
#undef CU2CL_THRUST_COMPARISON

namespace detail {

// The value behind a reference, or behind what stands for one.
template <class T> struct Referred { typedef T type; };
template <class T> using ValueBehind = typename Referred<Decay<T>>::type;
template <class... Types> struct Referred<tuple<Types...>> {
    typedef tuple<ValueBehind<Types>...> type;
};

template <class Left, class Right> __host__ __device__ void exchange(Left &&a, Right &&b) {
    const ValueBehind<Left> first = a, second = b;
    a = second;
    b = first;
}

}  // namespace detail

template <class... Types> __host__ __device__ void tuple<Types...>::swap(tuple &other) {
    detail::exchange(*this, other);
}
template <class... Types> __host__ __device__ void swap(tuple<Types...> &a, tuple<Types...> &b) {
    detail::exchange(a, b);
}
template <class... Types> __host__ __device__ void swap(tuple<Types...> &&a, tuple<Types...> &&b) {
    detail::exchange(a, b);
}

}  // namespace thrust

namespace std {

template <class... Types>
struct tuple_size<thrust::tuple<Types...>> : integral_constant<size_t, sizeof...(Types)> {};
template <size_t index, class... Types>
struct tuple_element<index, thrust::tuple<Types...>> : tuple_element<index, tuple<Types...>> {};

}  // namespace std

namespace cuda {
namespace std {

using namespace ::std;
using ::thrust::get;

}  // namespace std
}  // namespace cuda

#endif
