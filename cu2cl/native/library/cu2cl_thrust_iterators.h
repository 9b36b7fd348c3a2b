// SPDX-License-Identifier: 0BSD
// Thrust's fancy iterators, each with the view that stands for it in algorithms.
#ifndef CU2CL_THRUST_ITERATORS_H
#define CU2CL_THRUST_ITERATORS_H
#pragma GCC system_header

#include "cu2cl_thrust_facade.h"

namespace thrust {
namespace detail {

// The base of an iterator that computes its elements, and has a number for its position.
template <class Derived, class Position, class Value, class System, class Reference = Value>
using Computing = iterator_adaptor<Derived, Position, Value, OrDefault<System, any_system_tag>,
                                   use_default, Reference, Index>;

// Stands for an element to which a function's result is written.
template <class Function, class Target> struct Transforming {
    template <class T> __host__ __device__ void operator=(const T &value) {
        target = function(value);
    }
    Function function;
    Target target;
};

template <class Function, class View> struct MappedOutput {
    typedef Transforming<Function, typename View::Reference> Reference;
    __host__ __device__ Reference operator()(Index i) const { return {function, view(i)}; }
    Function function;
    View view;
};

// Stands for an element that is read through one function and written through another.
template <class Value, class Reading, class Writing, class Target> struct TransformingBoth {
    __host__ __device__ operator Value() const {
        const ValueBehind<Target> element = target;
        return reading(element);
    }
    template <class T> __host__ __device__ void operator=(const T &value) {
        target = writing(value);
    }
    __host__ __device__ void operator=(const TransformingBoth &other) {
        target = writing(static_cast<Value>(other));
    }
    mutable Reading reading;
    Writing writing;
    Target target;
};

template <class Value, class... Rest> struct Referred<TransformingBoth<Value, Rest...>> {
    typedef Value type;
};

template <class Reading, class Iterator>
using ValueRead = Decay<ResultOf<Reading, const ValueOf<Iterator> &>>;

// Stands for an element whose position and value go to a function.
template <class Function> struct Tabulating {
    template <class T> __host__ __device__ void operator=(const T &value) {
        function(position, value);
    }
    Function function;
    Index position;
};

}  // namespace detail

template <class T, class System = use_default, class Traversal = use_default,
          class Difference = use_default>
class counting_iterator
    : public detail::Computing<counting_iterator<T, System, Traversal, Difference>, T, T, System> {
public:
    counting_iterator() = default;
    __host__ __device__ explicit counting_iterator(T first)
        : counting_iterator::iterator_adaptor(first) {}
    template <class... Others>
    __host__ __device__ counting_iterator(const counting_iterator<T, Others...> &other)
        : counting_iterator::iterator_adaptor(other.base()) {}

    __host__ __device__ T dereference() const { return this->base(); }
};

template <class T, class Position = use_default, class System = use_default>
class constant_iterator : public detail::Computing<constant_iterator<T, Position, System>,
                                                   detail::Index, T, System> {
public:
    __host__ __device__ constant_iterator() : value_() {}
    __host__ __device__ constant_iterator(const T &value, detail::Index position = 0)
        : constant_iterator::iterator_adaptor(position), value_(value) {}

    __host__ __device__ const T &value() const { return value_; }
    __host__ __device__ T dereference() const { return value_; }

private:
    T value_;
};

template <class System = use_default>
class discard_iterator
    : public detail::Computing<discard_iterator<System>, detail::Index, detail::Ignored, System> {
public:
    __host__ __device__ discard_iterator(detail::Index position = 0)
        : discard_iterator::iterator_adaptor(position) {}

    __host__ __device__ detail::Ignored dereference() const { return detail::Ignored(); }
};

template <class Function, class System = use_default, class Difference = std::ptrdiff_t>
class tabulate_output_iterator
    : public detail::Computing<tabulate_output_iterator<Function, System, Difference>,
                               detail::Index, detail::Ignored, System,
                               detail::Tabulating<Function>> {
public:
    __host__ __device__ tabulate_output_iterator(Function function) : function_(function) {}

    __host__ __device__ detail::Tabulating<Function> dereference() const {
        return {function_, this->base()};
    }

private:
    Function function_;
};

namespace detail {

template <class Function, class Iterator, class Reference>
using Transformed = OrDefault<Reference, typename Mapped<Function, ViewOf<Iterator>>::Reference>;

}  // namespace detail

template <class Function, class Iterator, class Reference = use_default, class Value = use_default>
class transform_iterator
    : public iterator_adaptor<
          transform_iterator<Function, Iterator, Reference, Value>, Iterator,
          detail::OrDefault<Value,
                            detail::Decay<detail::Transformed<Function, Iterator, Reference>>>,
          use_default, use_default, detail::Transformed<Function, Iterator, Reference>> {
    typedef detail::Transformed<Function, Iterator, Reference> Result;

public:
    transform_iterator() = default;
    __host__ __device__ explicit transform_iterator(const Iterator &base)
        : transform_iterator::iterator_adaptor(base), function_() {}
    __host__ __device__ transform_iterator(const Iterator &base, Function function)
        : transform_iterator::iterator_adaptor(base), function_(function) {}
    template <class Other, class... Rest,
              class = detail::EnableIf<std::is_convertible<Other, Iterator>::value>>
    __host__ __device__ transform_iterator(const transform_iterator<Function, Other, Rest...> &it)
        : transform_iterator::iterator_adaptor(it.base()), function_(it.functor()) {}

    __host__ __device__ Function functor() const { return function_; }

    // The host must fetch an element of the device's before it can give it to the function.
    __host__ __device__ Result dereference() const {
        if constexpr (std::is_reference<Result>::value) {
            return detail::mapped(function_, this->base())(0);
        } else {
            detail::ValueOf<Iterator> element = *this->base();
            return function_(element);
        }
    }

private:
    mutable Function function_;
};

template <class Function, class Iterator>
class transform_output_iterator
    : public iterator_adaptor<transform_output_iterator<Function, Iterator>, Iterator,
                              detail::Ignored, use_default, use_default,
                              detail::Transforming<Function, detail::Dereferenced<Iterator>>,
                              detail::Index> {
public:
    transform_output_iterator() = default;
    __host__ __device__ transform_output_iterator(const Iterator &base, Function function)
        : transform_output_iterator::iterator_adaptor(base), function_(function) {}

    __host__ __device__ Function functor() const { return function_; }
    __host__ __device__ detail::Transforming<Function, detail::Dereferenced<Iterator>> dereference()
        const {
        return {function_, *this->base()};
    }

private:
    Function function_;
};

template <class Reading, class Writing, class Iterator>
class transform_input_output_iterator
    : public iterator_adaptor<
          transform_input_output_iterator<Reading, Writing, Iterator>, Iterator,
          detail::ValueRead<Reading, Iterator>, use_default, use_default,
          detail::TransformingBoth<detail::ValueRead<Reading, Iterator>, Reading, Writing,
                                   detail::Dereferenced<Iterator>>> {
public:
    __host__ __device__ transform_input_output_iterator(const Iterator &base, Reading reading,
                                                        Writing writing)
        : transform_input_output_iterator::iterator_adaptor(base), reading_(reading),
          writing_(writing) {}

    __host__ __device__ typename transform_input_output_iterator::reference dereference() const {
        return {reading_, writing_, *this->base()};
    }

private:
    Reading reading_;
    Writing writing_;
};

template <class Elements, class Map>
class permutation_iterator
    : public iterator_adaptor<permutation_iterator<Elements, Map>, Map, detail::ValueOf<Elements>,
                              detail::SystemOf<Elements, Map>, use_default,
                              detail::ReferenceOf<Elements>> {
public:
    permutation_iterator() = default;
    __host__ __device__ explicit permutation_iterator(Elements elements, Map map)
        : permutation_iterator::iterator_adaptor(map), elements_(elements) {}
    template <class OtherElements, class OtherMap>
    __host__ __device__ permutation_iterator(
        const permutation_iterator<OtherElements, OtherMap> &other)
        : permutation_iterator::iterator_adaptor(other.base()), elements_(other.elements()) {}

    __host__ __device__ const Elements &elements() const { return elements_; }
    __host__ __device__ detail::ReferenceOf<Elements> dereference() const {
        const detail::ValueOf<Map> position = *this->base();
        return *(elements_ + position);
    }

private:
    Elements elements_;
};

template <class Iterator>
class reverse_iterator : public iterator_adaptor<reverse_iterator<Iterator>, Iterator> {
public:
    reverse_iterator() = default;
    __host__ __device__ explicit reverse_iterator(Iterator end)
        : reverse_iterator::iterator_adaptor(end) {}
    template <class Other, class = detail::EnableIf<std::is_convertible<Other, Iterator>::value>>
    __host__ __device__ reverse_iterator(const reverse_iterator<Other> &other)
        : reverse_iterator::iterator_adaptor(other.base()) {}

    __host__ __device__ detail::ReferenceOf<Iterator> dereference() const {
        return *thrust::prev(this->base());
    }
    __host__ __device__ void increment() { --this->base_reference(); }
    __host__ __device__ void decrement() { ++this->base_reference(); }
    __host__ __device__ void advance(detail::Index by) {
        thrust::advance(this->base_reference(), -by);
    }
    template <class Other> __host__ __device__ detail::Index distance_to(const Other &other) const {
        return thrust::distance<Iterator>(other.base(), this->base());
    }
};

template <class Tuple> class zip_iterator;

template <class... Iterators>
class zip_iterator<tuple<Iterators...>>
    : public iterator_facade<zip_iterator<tuple<Iterators...>>,
                             tuple<detail::ValueOf<Iterators>...>, detail::SystemOf<Iterators...>,
                             random_access_traversal_tag,
                             tuple<detail::Dereferenced<Iterators>...>> {
    typedef tuple<detail::Dereferenced<Iterators>...> Reference;
    typedef detail::IndexesFor<Iterators...> All;

public:
    typedef tuple<Iterators...> iterator_tuple;

    zip_iterator() = default;
    __host__ __device__ zip_iterator(iterator_tuple all) : all_(all) {}
    __host__ __device__ zip_iterator(Iterators... all) : all_(all...) {}
    template <class Other,
              class = detail::EnableIf<std::is_convertible<Other, iterator_tuple>::value>>
    __host__ __device__ zip_iterator(const zip_iterator<Other> &other)
        : all_(other.get_iterator_tuple()) {}

    __host__ __device__ const iterator_tuple &get_iterator_tuple() const { return all_; }

    __host__ __device__ Reference dereference() const { return dereference(All()); }
    __host__ __device__ void increment() { advance(1, All()); }
    __host__ __device__ void decrement() { advance(-1, All()); }
    __host__ __device__ void advance(detail::Index by) { advance(by, All()); }
    template <class Other> __host__ __device__ bool equal(const Other &other) const {
        return detail::at<0>(all_) == detail::at<0>(other.get_iterator_tuple());
    }
    template <class Other> __host__ __device__ detail::Index distance_to(const Other &other) const {
        if constexpr (std::is_same<Other, zip_iterator>::value)
            return thrust::distance(detail::at<0>(all_), detail::at<0>(other.all_));
        else return detail::at<0>(other.get_iterator_tuple()) - detail::at<0>(all_);
    }

private:
    template <size_t... indexes>
    __host__ __device__ Reference dereference(detail::Indexes<indexes...>) const {
        return Reference(*detail::at<indexes>(all_)...);
    }
    template <size_t... indexes>
    __host__ __device__ void advance(detail::Index by, detail::Indexes<indexes...>) {
        (thrust::advance(detail::at<indexes>(all_), by), ...);
    }

    iterator_tuple all_;
};

#ifdef __cpp_deduction_guides
template <class... Iterators> zip_iterator(Iterators...) -> zip_iterator<tuple<Iterators...>>;
template <class... Iterators>
zip_iterator(tuple<Iterators...>) -> zip_iterator<tuple<Iterators...>>;
#endif

template <class T> __host__ __device__ counting_iterator<T> make_counting_iterator(T first) {
    return counting_iterator<T>(first);
}
template <class T>
__host__ __device__ constant_iterator<T> make_constant_iterator(T value,
                                                                detail::Index position = 0) {
    return constant_iterator<T>(value, position);
}
inline __host__ __device__ discard_iterator<> make_discard_iterator(detail::Index position = 0) {
    return discard_iterator<>(position);
}
template <class Function>
__host__ __device__ tabulate_output_iterator<Function> make_tabulate_output_iterator(Function f) {
    return tabulate_output_iterator<Function>(f);
}
template <class Function, class Iterator>
__host__ __device__ transform_iterator<Function, Iterator> make_transform_iterator(Iterator base,
                                                                                   Function f) {
    return transform_iterator<Function, Iterator>(base, f);
}
template <class Function, class Iterator>
__host__ __device__ transform_output_iterator<Function, Iterator> make_transform_output_iterator(
    Iterator base, Function f) {
    return transform_output_iterator<Function, Iterator>(base, f);
}
template <class Reading, class Writing, class Iterator>
__host__ __device__ transform_input_output_iterator<Reading, Writing, Iterator>
make_transform_input_output_iterator(Iterator base, Reading reading, Writing writing) {
    return {base, reading, writing};
}
template <class Elements, class Map>
__host__ __device__ permutation_iterator<Elements, Map> make_permutation_iterator(Elements elements,
                                                                                  Map map) {
    return permutation_iterator<Elements, Map>(elements, map);
}
template <class Iterator>
__host__ __device__ reverse_iterator<Iterator> make_reverse_iterator(Iterator end) {
    return reverse_iterator<Iterator>(end);
}
template <class... Iterators>
__host__ __device__ zip_iterator<tuple<Iterators...>> make_zip_iterator(tuple<Iterators...> all) {
    return zip_iterator<tuple<Iterators...>>(all);
}
template <class... Iterators>
__host__ __device__ zip_iterator<tuple<Iterators...>> make_zip_iterator(
    std::tuple<Iterators...> all) {
    return zip_iterator<tuple<Iterators...>>(tuple<Iterators...>(all));
}
template <class... Iterators>
__host__ __device__ zip_iterator<tuple<Iterators...>> make_zip_iterator(Iterators... all) {
    return zip_iterator<tuple<Iterators...>>(tuple<Iterators...>(all...));
}

namespace detail {

template <class T, class... Rest> struct Viewing<counting_iterator<T, Rest...>> {
    typedef Counted<T> type;
    static __host__ __device__ type of(const counting_iterator<T, Rest...> &it) {
        return {it.base()};
    }
};

template <class T, class... Rest> struct Viewing<constant_iterator<T, Rest...>> {
    typedef Repeated<T> type;
    static __host__ __device__ type of(const constant_iterator<T, Rest...> &it) {
        return {it.value()};
    }
};

template <class System> struct Viewing<discard_iterator<System>> {
    typedef Discarded type;
    static __host__ __device__ type of(const discard_iterator<System> &) { return {}; }
};

template <class Function, class Iterator, class Reference, class Value>
struct Viewing<transform_iterator<Function, Iterator, Reference, Value>> {
    typedef Mapped<Function, ViewOf<Iterator>> Plain;
    static constexpr bool is_plain = std::is_same<Reference, use_default>::value;
    typedef Choose<is_plain, Plain, Converted<Lasting<Reference>, Plain>> type;

    static __host__ __device__ type of(
        const transform_iterator<Function, Iterator, Reference, Value> &it) {
        if constexpr (is_plain) return detail::mapped(it.functor(), it.base());
        else return {detail::mapped(it.functor(), it.base())};
    }
};

template <class Function, class Iterator>
struct Viewing<transform_output_iterator<Function, Iterator>> {
    typedef MappedOutput<Function, ViewOf<Iterator>> type;
    static __host__ __device__ type of(const transform_output_iterator<Function, Iterator> &it) {
        return {it.functor(), detail::view(it.base())};
    }
};

template <class Elements, class Map> struct Viewing<permutation_iterator<Elements, Map>> {
    typedef Permuted<ViewOf<Elements>, ViewOf<Map>> type;
    static __host__ __device__ type of(const permutation_iterator<Elements, Map> &it) {
        return detail::permuted(it.elements(), it.base());
    }
};

template <class Iterator> struct Viewing<reverse_iterator<Iterator>> {
    typedef Reversed<ViewOf<Iterator>> type;
    static __host__ __device__ type of(const reverse_iterator<Iterator> &it) {
        return {detail::view(it.base()), -1};
    }
};

template <class... Iterators> struct Viewing<zip_iterator<tuple<Iterators...>>> {
    typedef Zipped<ViewOf<Iterators>...> type;
    static __host__ __device__ type of(const zip_iterator<tuple<Iterators...>> &it) {
        return each(it.get_iterator_tuple(), IndexesFor<Iterators...>());
    }
    template <size_t... indexes>
    static __host__ __device__ type each(const tuple<Iterators...> &all, Indexes<indexes...>) {
        return {tuple<ViewOf<Iterators>...>(detail::view(detail::at<indexes>(all))...)};
    }
};

}  // namespace detail
}  // namespace thrust

#endif
