// SPDX-License-Identifier: 0BSD
// Iterators' traits, and iterator_facade and iterator_adaptor, from which new iterators are made.
#ifndef CU2CL_THRUST_FACADE_H
#define CU2CL_THRUST_FACADE_H
#pragma GCC system_header

#include "cu2cl_thrust_views.h"

namespace thrust {

struct no_traversal_tag {};
struct incrementable_traversal_tag : no_traversal_tag {};
struct single_pass_traversal_tag : incrementable_traversal_tag {};
struct forward_traversal_tag : single_pass_traversal_tag {};
struct bidirectional_traversal_tag : forward_traversal_tag {};
struct random_access_traversal_tag : bidirectional_traversal_tag {};

namespace detail {

// An iterator's category tells its system too.
template <class System> struct Category : std::random_access_iterator_tag {};

template <class Tag> struct SystemOfCategory { typedef host_system_tag type; };
template <class System> struct SystemOfCategory<Category<System>> { typedef System type; };

// What is no iterator, such as a functor, has any system.
template <class T, class = void> struct SystemOfOne { typedef any_system_tag type; };
template <class T>
struct SystemOfOne<T, EnableIf<std::is_class<T>::value,
                               Void<typename std::iterator_traits<T>::iterator_category>>>
    : SystemOfCategory<typename std::iterator_traits<T>::iterator_category> {};
template <class T> struct SystemOfOne<T *, EnableIf<!std::is_function<T>::value>> {
    typedef host_system_tag type;
};

// The first that is bound to a system decides.
template <class... Types> struct SystemOfAll { typedef any_system_tag type; };
template <class... Types> using SystemOf = typename SystemOfAll<Types...>::type;
template <class First, class... Rest> struct SystemOfAll<First, Rest...> {
    typedef typename SystemOfOne<First>::type Own;
    typedef Choose<std::is_same<Own, any_system_tag>::value, SystemOf<Rest...>, Own> type;
};

template <class... Types> using IsOnHost = std::is_same<SystemOf<Types...>, host_system_tag>;
template <class... Types> using IsOnDevice = std::is_same<SystemOf<Types...>, device_system_tag>;

template <class Iterator> using ValueOf = typename std::iterator_traits<Iterator>::value_type;
template <class Iterator> using ReferenceOf = typename std::iterator_traits<Iterator>::reference;
template <class Iterator>
using DifferenceOf = typename std::iterator_traits<Iterator>::difference_type;

}  // namespace detail

typedef detail::Category<host_system_tag> random_access_host_iterator_tag;
typedef detail::Category<device_system_tag> random_access_device_iterator_tag;

using std::iterator_traits;
template <class Iterator> struct iterator_value { typedef detail::ValueOf<Iterator> type; };
template <class Iterator> using iterator_value_t = detail::ValueOf<Iterator>;
template <class Iterator> struct iterator_reference { typedef detail::ReferenceOf<Iterator> type; };
template <class Iterator> struct iterator_difference {
    typedef detail::DifferenceOf<Iterator> type;
};
template <class Iterator> struct iterator_pointer {
    typedef typename iterator_traits<Iterator>::pointer type;
};
template <class Iterator> struct iterator_system { typedef detail::SystemOf<Iterator> type; };
template <class Iterator> struct iterator_traversal { typedef random_access_traversal_tag type; };

template <class Iterator>
__host__ __device__ detail::DifferenceOf<Iterator> distance(Iterator first, Iterator last) {
    if constexpr (detail::Offers<Iterator, std::random_access_iterator_tag>::value)
        return last - first;
    else return std::distance(first, last);
}

template <class Iterator, class Count> __host__ __device__ void advance(Iterator &it, Count count) {
    if constexpr (detail::Offers<Iterator, std::random_access_iterator_tag>::value) it += count;
    else if constexpr (detail::Offers<Iterator, std::input_iterator_tag>::value)
        std::advance(it, count);
    else
        for (; count > 0; --count) ++it;
}

template <class Iterator> __host__ __device__ Iterator next(Iterator it, detail::Index count = 1) {
    thrust::advance(it, count);
    return it;
}

template <class Iterator> __host__ __device__ Iterator prev(Iterator it, detail::Index count = 1) {
    return thrust::next(it, -count);
}

// An iterator makes this its friend, and may then keep private the members that define it.
class iterator_core_access {
public:
    template <class Iterator>
    static __host__ __device__ typename Iterator::reference dereference(const Iterator &it) {
        return it.dereference();
    }
    template <class Iterator> static __host__ __device__ void increment(Iterator &it) {
        it.increment();
    }
    template <class Iterator> static __host__ __device__ void decrement(Iterator &it) {
        it.decrement();
    }
    template <class Iterator>
    static __host__ __device__ void advance(Iterator &it, typename Iterator::difference_type by) {
        it.advance(by);
    }
    template <class Left, class Right>
    static __host__ __device__ bool equal(const Left &a, const Right &b) {
        return a.equal(b);
    }
    template <class Left, class Right>
    static __host__ __device__ typename Left::difference_type distance(const Left &from,
                                                                       const Right &to) {
        return from.distance_to(to);
    }
};

template <class Derived, class Value, class System, class Traversal, class Reference,
          class Difference = std::ptrdiff_t>
class iterator_facade {
    typedef iterator_core_access Access;

public:
    typedef typename std::remove_cv<Value>::type value_type;
    typedef Reference reference;
    typedef void pointer;
    typedef Difference difference_type;
    typedef detail::Category<System> iterator_category;

    __host__ __device__ reference operator*() const { return Access::dereference(derived()); }
    __host__ __device__ reference operator[](Difference i) const { return *(*this + i); }

    __host__ __device__ Derived &operator++() { return Access::increment(derived()), derived(); }
    __host__ __device__ Derived &operator--() { return Access::decrement(derived()), derived(); }
    __host__ __device__ Derived &operator+=(Difference by) {
        return Access::advance(derived(), by), derived();
    }
    __host__ __device__ Derived &operator-=(Difference by) { return *this += -by; }

    __host__ __device__ Derived operator++(int) {
        Derived before = derived();
        ++*this;
        return before;
    }
    __host__ __device__ Derived operator--(int) {
        Derived before = derived();
        --*this;
        return before;
    }
    __host__ __device__ Derived operator+(Difference by) const {
        Derived moved = derived();
        Access::advance(moved, by);
        return moved;
    }
    __host__ __device__ Derived operator-(Difference by) const { return *this + -by; }

#define CU2CL_THRUST_WITH_OTHER(Result, op, result)                                         \
    template <class... Others>                                                              \
    __host__ __device__ Result operator op(const iterator_facade<Others...> &other) const { \
        return result;                                                                      \
    }
    CU2CL_THRUST_WITH_OTHER(Difference, -, -Access::distance(derived(), other.derived()))
    CU2CL_THRUST_WITH_OTHER(bool, ==, Access::equal(derived(), other.derived()))
    CU2CL_THRUST_WITH_OTHER(bool, !=, !Access::equal(derived(), other.derived()))
    CU2CL_THRUST_WITH_OTHER(bool, <, *this - other < 0)
    CU2CL_THRUST_WITH_OTHER(bool, >, *this - other > 0)
    CU2CL_THRUST_WITH_OTHER(bool, <=, *this - other <= 0)
    CU2CL_THRUST_WITH_OTHER(bool, >=, *this - other >= 0)
#undef CU2CL_THRUST_WITH_OTHER

    __host__ __device__ Derived &derived() { return static_cast<Derived &>(*this); }
    __host__ __device__ const Derived &derived() const {
        return static_cast<const Derived &>(*this);
    }
};

template <class Derived, class... Rest>
__host__ __device__ Derived operator+(detail::Index by,
                                      const iterator_facade<Derived, Rest...> &it) {
    return it + by;
}

namespace detail {

// Asks the base only for what was not given, since a counter is no iterator.
template <class Given, template <class> class Trait, class Base> struct Inheriting {
    typedef Given type;
};
template <template <class> class Trait, class Base>
struct Inheriting<use_default, Trait, Base> : Trait<Base> {};
template <class Given, template <class> class Trait, class Base>
using Inherited = typename Inheriting<Given, Trait, Base>::type;

template <class Derived, class Base, class Value, class System, class Reference, class Difference>
using FacadeOver = iterator_facade<
    Derived, Inherited<Value, iterator_value, Base>, Inherited<System, iterator_system, Base>,
    random_access_traversal_tag,
    Inherited<Choose<std::is_same<Value, use_default>::value, Reference,
                     OrDefault<Reference, typename std::add_lvalue_reference<Value>::type>>,
              iterator_reference, Base>,
    Inherited<Difference, iterator_difference, Base>>;

}  // namespace detail

template <class Derived, class Base, class Value = use_default, class System = use_default,
          class Traversal = use_default, class Reference = use_default,
          class Difference = use_default>
class iterator_adaptor
    : public detail::FacadeOver<Derived, Base, Value, System, Reference, Difference> {
    typedef detail::FacadeOver<Derived, Base, Value, System, Reference, Difference> Facade;

public:
    typedef Base base_type;
    typedef typename Facade::reference reference;
    typedef typename Facade::difference_type difference_type;

    __host__ __device__ iterator_adaptor() : base_() {}
    __host__ __device__ explicit iterator_adaptor(const Base &base) : base_(base) {}
    __host__ __device__ const Base &base() const { return base_; }

protected:
    __host__ __device__ const Base &base_reference() const { return base_; }
    __host__ __device__ Base &base_reference() { return base_; }

private:
    friend class iterator_core_access;

    __host__ __device__ reference dereference() const { return *base_; }
    __host__ __device__ void increment() { ++base_; }
    __host__ __device__ void decrement() { --base_; }
    __host__ __device__ void advance(difference_type by) {
        if constexpr (std::is_arithmetic<Base>::value) base_ = static_cast<Base>(base_ + by);
        else thrust::advance(base_, by);
    }
    template <class Other> __host__ __device__ bool equal(const Other &other) const {
        return base_ == other.base();
    }
    template <class Other>
    __host__ __device__ difference_type distance_to(const Other &other) const {
        if constexpr (std::is_integral<Base>::value)
            return static_cast<difference_type>(other.base()) - static_cast<difference_type>(base_);
        else if constexpr (std::is_class<Base>::value &&
                           std::is_same<Base, typename Other::base_type>::value)
            return thrust::distance(base_, other.base());
        else return static_cast<difference_type>(other.base() - base_);
    }

    Base base_;
};

}  // namespace thrust

#endif
