// SPDX-License-Identifier: 0BSD
// Views, which are how algorithms see a range: `view(i)` is element i, as a plain reference or
// value. Kernels get views and not iterators, so a device_vector and a pointer share their kernels.
#ifndef CU2CL_THRUST_VIEWS_H
#define CU2CL_THRUST_VIEWS_H
#pragma GCC system_header

#include "cu2cl_thrust_tuple.h"

namespace thrust {

template <class T> class device_reference;

namespace detail {

// Takes the device_reference off what an iterator gives.
template <class T> struct Unwrapping {
    typedef T type;
    static __host__ __device__ T of(T given) { return given; }
};
template <class T> using Unwrapped = typename Unwrapping<T>::type;
template <class T> struct Unwrapping<device_reference<T>> {
    typedef T &type;
    static __host__ __device__ T &of(device_reference<T> given) { return *(&given).get(); }
};
template <class... Types> struct Unwrapping<tuple<Types...>> {
    typedef tuple<Unwrapped<Types>...> type;
    static __host__ __device__ type of(tuple<Types...> given) {
        return each(given, IndexesFor<Types...>());
    }
    template <size_t... indexes>
    static __host__ __device__ type each(tuple<Types...> &given, Indexes<indexes...>) {
        return type(Unwrapping<Types>::of(detail::at<indexes>(given))...);
    }
};

template <class T> struct Array {
    typedef T &Reference;
    __host__ __device__ T &operator()(Index i) const { return first[i]; }
    T *first;
};

template <class View> struct IsArray : std::false_type {};
template <class T> struct IsArray<Array<T>> : std::true_type {};

template <class T> struct Counted {
    typedef T Reference;
    __host__ __device__ T operator()(Index i) const { return static_cast<T>(first + i); }
    T first;
};

template <class T> struct Repeated {
    typedef T Reference;
    __host__ __device__ T operator()(Index) const { return value; }
    T value;
};

struct Discarded {
    typedef Ignored Reference;
    __host__ __device__ Ignored operator()(Index) const { return Ignored(); }
};

template <class View> struct Reversed {
    typedef typename View::Reference Reference;
    __host__ __device__ Reference operator()(Index i) const { return view(last - i); }
    View view;
    Index last;
};

template <class View, class Map> struct Permuted {
    typedef typename View::Reference Reference;
    __host__ __device__ Reference operator()(Index i) const {
        return view(static_cast<Index>(map(i)));
    }
    View view;
    Map map;
};

template <class Function, class View> struct Mapped {
    typedef Lasting<ResultOf<Function, typename View::Reference &>> Reference;
    __host__ __device__ Reference operator()(Index i) const {
        typename View::Reference element = view(i);
        return function(element);
    }
    mutable Function function;
    View view;
};

template <class Function, class Left, class Right> struct Combined {
    typedef Decay<ResultOf<Function, typename Left::Reference &, typename Right::Reference &>>
        Reference;
    __host__ __device__ Reference operator()(Index i) const {
        typename Left::Reference a = left(i);
        typename Right::Reference b = right(i);
        return function(a, b);
    }
    mutable Function function;
    Left left;
    Right right;
};

template <class T, class View> struct Converted {
    typedef T Reference;
    __host__ __device__ T operator()(Index i) const { return static_cast<T>(view(i)); }
    View view;
};

template <class View> struct Negated {
    typedef bool Reference;
    __host__ __device__ bool operator()(Index i) const { return !view(i); }
    View view;
};

template <class... Views> struct Zipped {
    typedef tuple<typename Views::Reference...> Reference;
    __host__ __device__ Reference operator()(Index i) const {
        return each(i, IndexesFor<Views...>());
    }
    template <size_t... indexes>
    __host__ __device__ Reference each(Index i, Indexes<indexes...>) const {
        return Reference(detail::at<indexes>(views)(i)...);
    }
    tuple<Views...> views;
};

// Whether an element starts a run of equal ones.
template <class Equal, class View> struct RunHeads {
    typedef bool Reference;
    __host__ __device__ bool operator()(Index i) const {
        if (i == 0) return true;
        typename View::Reference before = view(i - 1), own = view(i);
        return !equal(before, own);
    }
    mutable Equal equal;
    View view;
};

template <class Iterator> using Dereferenced = decltype(*std::declval<Iterator &>());

// For a random-access iterator of the program's own.
template <class Iterator> struct Indexed {
    typedef Unwrapped<Dereferenced<Iterator>> Reference;
    __host__ __device__ Reference operator()(Index i) const {
        return Unwrapping<Dereferenced<Iterator>>::of(*(first + i));
    }
    mutable Iterator first;
};

template <class Iterator, class Tag>
using Offers = std::is_convertible<typename std::iterator_traits<Iterator>::iterator_category, Tag>;

// For the host's other iterators, such as a list's or an inserter. Algorithms mostly go in order.
template <class Iterator> class Walked {
public:
    typedef Dereferenced<Iterator> Reference;
    Walked(const Iterator &first) : first_(first), current_(first) {}

    Reference operator()(Index i) const {
        if constexpr (Offers<Iterator, std::bidirectional_iterator_tag>::value) {
            for (; position_ > i; --position_) --current_;
        } else if (position_ > i) {
            current_ = first_;
            position_ = 0;
        }
        for (; position_ < i; ++position_) ++current_;
        return *current_;
    }

private:
    Iterator first_;
    mutable Iterator current_;
    mutable Index position_ = 0;
};

// Gives an iterator's view. Each of Thrust's iterators has a specialisation.
template <class Iterator> struct Viewing {
    typedef Choose<Offers<Iterator, std::random_access_iterator_tag>::value, Indexed<Iterator>,
                   Walked<Iterator>>
        type;
    static __host__ __device__ type of(const Iterator &first) { return {first}; }
};
template <class T> struct Viewing<T *> {
    typedef Array<T> type;
    static __host__ __device__ type of(T *first) { return {first}; }
};
#ifdef __GLIBCXX__
template <class T, class Container> struct Viewing<__gnu_cxx::__normal_iterator<T *, Container>> {
    typedef Array<T> type;
    static __host__ __device__ type of(const __gnu_cxx::__normal_iterator<T *, Container> &first) {
        return {first.base()};
    }
};
#endif

template <class Iterator> using ViewOf = typename Viewing<Iterator>::type;

namespace hidden {

template <class Iterator> __host__ __device__ ViewOf<Iterator> view(const Iterator &first) {
    return Viewing<Iterator>::of(first);
}

template <class Function, class Iterator>
__host__ __device__ Mapped<Function, ViewOf<Iterator>> mapped(const Function &function,
                                                              const Iterator &first) {
    return {function, detail::view(first)};
}

template <class Function, class Left, class Right>
__host__ __device__ Combined<Function, ViewOf<Left>, ViewOf<Right>> combined(
    const Function &function, const Left &left, const Right &right) {
    return {function, detail::view(left), detail::view(right)};
}

template <class Iterator, class Map>
__host__ __device__ Permuted<ViewOf<Iterator>, ViewOf<Map>> permuted(const Iterator &first,
                                                                     const Map &map) {
    return {detail::view(first), detail::view(map)};
}

template <class View> __host__ __device__ Negated<View> negated(const View &view) { return {view}; }

template <class Equal, class View>
__host__ __device__ RunHeads<Equal, View> run_heads(const Equal &equal, const View &view) {
    return {equal, view};
}

}  // namespace hidden
}  // namespace detail
}  // namespace thrust

#endif
