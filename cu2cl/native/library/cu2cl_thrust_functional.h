// SPDX-License-Identifier: 0BSD
// Thrust's function objects, and the placeholders from which expressions such as `_1 * 2` make one.
#ifndef CU2CL_THRUST_FUNCTIONAL_H
#define CU2CL_THRUST_FUNCTIONAL_H
#pragma GCC system_header

#include "cu2cl_functional.h"
#include "cu2cl_thrust_tuple.h"

namespace thrust {

template <class Argument, class Result> struct unary_function {
    typedef Argument argument_type;
    typedef Result result_type;
};

template <class First, class Second, class Result> struct binary_function {
    typedef First first_argument_type;
    typedef Second second_argument_type;
    typedef Result result_type;
};

#define CU2CL_THRUST_UNARY(name, Result, expression)                                          \
    template <class T = void> struct name {                                                   \
        typedef T argument_type;                                                              \
        typedef Result result_type;                                                           \
        __host__ __device__ constexpr Result operator()(const T &a) const {                   \
            return expression;                                                                \
        }                                                                                     \
    };                                                                                        \
    template <> struct name<void> {                                                           \
        typedef void is_transparent;                                                          \
        template <class T>                                                                    \
        __host__ __device__ constexpr auto operator()(const T &a) const                       \
            -> detail::Decay<decltype(expression)> {                                          \
            return expression;                                                                \
        }                                                                                     \
    };

#define CU2CL_THRUST_BINARY(name, Result, expression)                                         \
    template <class T = void> struct name {                                                   \
        typedef T first_argument_type;                                                        \
        typedef T second_argument_type;                                                       \
        typedef Result result_type;                                                           \
        __host__ __device__ constexpr Result operator()(const T &a, const T &b) const {       \
            return expression;                                                                \
        }                                                                                     \
    };                                                                                        \
    template <> struct name<void> {                                                           \
        typedef void is_transparent;                                                          \
        template <class Left, class Right>                                                    \
        __host__ __device__ constexpr auto operator()(const Left &a, const Right &b) const    \
            -> detail::Decay<decltype(expression)> {                                          \
            return expression;                                                                \
        }                                                                                     \
    };

CU2CL_THRUST_UNARY(identity, T, a)
CU2CL_THRUST_UNARY(negate, T, -a)
CU2CL_THRUST_UNARY(square, T, a * a)
CU2CL_THRUST_UNARY(logical_not, bool, !a)
CU2CL_THRUST_UNARY(bit_not, T, ~a)
CU2CL_THRUST_BINARY(plus, T, a + b)
CU2CL_THRUST_BINARY(minus, T, a - b)
CU2CL_THRUST_BINARY(multiplies, T, a * b)
CU2CL_THRUST_BINARY(divides, T, a / b)
CU2CL_THRUST_BINARY(modulus, T, a % b)
CU2CL_THRUST_BINARY(equal_to, bool, a == b)
CU2CL_THRUST_BINARY(not_equal_to, bool, a != b)
CU2CL_THRUST_BINARY(less, bool, a < b)
CU2CL_THRUST_BINARY(greater, bool, a > b)
CU2CL_THRUST_BINARY(less_equal, bool, a <= b)
CU2CL_THRUST_BINARY(greater_equal, bool, a >= b)
CU2CL_THRUST_BINARY(logical_and, bool, a && b)
CU2CL_THRUST_BINARY(logical_or, bool, a || b)
CU2CL_THRUST_BINARY(bit_and, T, a & b)
CU2CL_THRUST_BINARY(bit_or, T, a | b)
CU2CL_THRUST_BINARY(bit_xor, T, a ^ b)
CU2CL_THRUST_BINARY(maximum, T, a < b ? b : a)
CU2CL_THRUST_BINARY(minimum, T, a < b ? a : b)
#undef CU2CL_THRUST_BINARY
#undef CU2CL_THRUST_UNARY

template <class First = void, class Second = void> struct project1st {
    __host__ __device__ First operator()(const First &a, const Second &) const { return a; }
};
template <> struct project1st<void, void> {
    template <class First, class Second>
    __host__ __device__ First operator()(const First &a, const Second &) const {
        return a;
    }
};
template <class First = void, class Second = void> struct project2nd {
    __host__ __device__ Second operator()(const First &, const Second &b) const { return b; }
};
template <> struct project2nd<void, void> {
    template <class First, class Second>
    __host__ __device__ Second operator()(const First &, const Second &b) const {
        return b;
    }
};

// The parentheses keep macros of these names away.
template <class T> __host__ __device__ constexpr T(min)(const T &a, const T &b) {
    return b < a ? b : a;
}
template <class T> __host__ __device__ constexpr T(max)(const T &a, const T &b) {
    return a < b ? b : a;
}
template <class T, class Less> __host__ __device__ T(min)(const T &a, const T &b, Less less) {
    return less(b, a) ? b : a;
}
template <class T, class Less> __host__ __device__ T(max)(const T &a, const T &b, Less less) {
    return less(a, b) ? b : a;
}

// Here and elsewhere a user's functor is mutable, since its operator() need not be const.
template <class Predicate> struct not_fun_t {
    typedef bool result_type;
    template <class... Arguments> __host__ __device__ bool operator()(Arguments &&...all) const {
        return !predicate(all...);
    }
    mutable Predicate predicate;
};
template <class Predicate> using unary_negate = not_fun_t<Predicate>;
template <class Predicate> using binary_negate = not_fun_t<Predicate>;

template <class Predicate> __host__ __device__ not_fun_t<Predicate> not_fn(Predicate predicate) {
    return {predicate};
}
template <class Predicate> __host__ __device__ not_fun_t<Predicate> not1(Predicate predicate) {
    return {predicate};
}
template <class Predicate> __host__ __device__ not_fun_t<Predicate> not2(Predicate predicate) {
    return {predicate};
}

// Calls a function with the elements of a tuple.
template <class Function> class zip_function {
public:
    zip_function() = default;
    __host__ __device__ zip_function(Function function) : function_(function) {}

    template <class... Types>
    __host__ __device__ detail::Lasting<detail::ResultOf<Function, Types &...>> operator()(
        tuple<Types...> all) const {
        return call(all, detail::IndexesFor<Types...>());
    }
    __host__ __device__ Function &underlying_function() const { return function_; }

private:
    template <class... Types, size_t... indexes>
    __host__ __device__ detail::Lasting<detail::ResultOf<Function, Types &...>> call(
        tuple<Types...> &all, detail::Indexes<indexes...>) const {
        return function_(detail::at<indexes>(all)...);
    }

    mutable Function function_;
};

template <class Function>
__host__ __device__ zip_function<Function> make_zip_function(Function function) {
    return zip_function<Function>(function);
}

namespace detail {

// A placeholder expression is a tree of terms. Each is called with all the arguments.
template <size_t index> struct ArgumentTerm {
    template <class... Types>
    __host__ __device__ typename tuple_element<index, std::tuple<Types...>>::type &operator()(
        Types &...all) const {
        return pick(all...);
    }

private:
    template <class First, class... Rest>
    static __host__ __device__ typename tuple_element<index, std::tuple<First, Rest...>>::type &
    pick(First &first, Rest &...rest) {
        if constexpr (index == 0) return first;
        else return ArgumentTerm<index - 1>()(rest...);
    }
};

template <class T> struct ValueTerm {
    template <class... Types> __host__ __device__ T operator()(Types &...) const { return value; }
    T value;
};

template <class Term> struct Actor;

template <class T> struct Operand {
    typedef ValueTerm<Decay<const T>> type;
    static __host__ __device__ type of(const T &value) { return {value}; }
};
template <class Term> struct Operand<Actor<Term>> {
    typedef Term type;
    static __host__ __device__ type of(const Actor<Term> &actor) { return actor.term; }
};
template <class T> using TermOf = typename Operand<T>::type;

template <class T> struct IsActor : std::false_type {};
template <class Term> struct IsActor<Actor<Term>> : std::true_type {};

#define CU2CL_THRUST_BINARY_TERM(Name, op)                                              \
    template <class Left, class Right> struct Name {                                    \
        Left left;                                                                      \
        Right right;                                                                    \
        template <class... Types>                                                       \
        __host__ __device__ auto operator()(Types &...all) const                        \
            -> Lasting<decltype(left(all...) op right(all...))> {                       \
            return left(all...) op right(all...);                                       \
        }                                                                               \
    };
CU2CL_THRUST_BINARY_TERM(AssignTerm, =)

template <class Term> struct Actor {
    Term term;
    template <class... Types>
    __host__ __device__ auto operator()(Types &&...all) const -> Decay<decltype(term(all...))> {
        return term(all...);
    }
    template <class T>
    __host__ __device__ Actor<AssignTerm<Term, TermOf<T>>> operator=(const T &value) const {
        return {{term, Operand<T>::of(value)}};
    }
};

#define CU2CL_THRUST_BINARY(Name, op)                                                           \
    CU2CL_THRUST_BINARY_TERM(Name, op)                                                          \
    template <class Left, class Right,                                                          \
              class = EnableIf<IsActor<Left>::value || IsActor<Right>::value>>                  \
    __host__ __device__ Actor<Name<TermOf<Left>, TermOf<Right>>> operator op(const Left &a,     \
                                                                             const Right &b) {  \
        return {{Operand<Left>::of(a), Operand<Right>::of(b)}};                                 \
    }
#define CU2CL_THRUST_UNARY(Name, op)                                                            \
    template <class Term> struct Name {                                                         \
        Term term;                                                                              \
        template <class... Types>                                                               \
        __host__ __device__ auto operator()(Types &...all) const                                \
            -> Lasting<decltype(op term(all...))> {                                             \
            return op term(all...);                                                             \
        }                                                                                       \
    };                                                                                          \
    template <class Term>                                                                       \
    __host__ __device__ Actor<Name<Term>> operator op(const Actor<Term> &a) {                   \
        return {{a.term}};                                                                      \
    }
CU2CL_THRUST_BINARY(PlusTerm, +)
CU2CL_THRUST_BINARY(MinusTerm, -)
CU2CL_THRUST_BINARY(TimesTerm, *)
CU2CL_THRUST_BINARY(QuotientTerm, /)
CU2CL_THRUST_BINARY(RemainderTerm, %)
CU2CL_THRUST_BINARY(EqualTerm, ==)
CU2CL_THRUST_BINARY(UnequalTerm, !=)
CU2CL_THRUST_BINARY(LessTerm, <)
CU2CL_THRUST_BINARY(GreaterTerm, >)
CU2CL_THRUST_BINARY(AtMostTerm, <=)
CU2CL_THRUST_BINARY(AtLeastTerm, >=)
CU2CL_THRUST_BINARY(AndTerm, &&)
CU2CL_THRUST_BINARY(OrTerm, ||)
CU2CL_THRUST_BINARY(BitAndTerm, &)
CU2CL_THRUST_BINARY(BitOrTerm, |)
CU2CL_THRUST_BINARY(BitXorTerm, ^)
CU2CL_THRUST_BINARY(LeftShiftTerm, <<)
CU2CL_THRUST_BINARY(RightShiftTerm, >>)
CU2CL_THRUST_BINARY(PlusAssignTerm, +=)
CU2CL_THRUST_BINARY(MinusAssignTerm, -=)
CU2CL_THRUST_BINARY(TimesAssignTerm, *=)
CU2CL_THRUST_BINARY(QuotientAssignTerm, /=)
CU2CL_THRUST_BINARY(RemainderAssignTerm, %=)
CU2CL_THRUST_BINARY(BitAndAssignTerm, &=)
CU2CL_THRUST_BINARY(BitOrAssignTerm, |=)
CU2CL_THRUST_BINARY(BitXorAssignTerm, ^=)
CU2CL_THRUST_BINARY(LeftShiftAssignTerm, <<=)
CU2CL_THRUST_BINARY(RightShiftAssignTerm, >>=)
CU2CL_THRUST_UNARY(PositiveTerm, +)
CU2CL_THRUST_UNARY(NegativeTerm, -)
CU2CL_THRUST_UNARY(NotTerm, !)
CU2CL_THRUST_UNARY(ComplementTerm, ~)
CU2CL_THRUST_UNARY(IncrementTerm, ++)
CU2CL_THRUST_UNARY(DecrementTerm, --)
#undef CU2CL_THRUST_UNARY
#undef CU2CL_THRUST_BINARY
#undef CU2CL_THRUST_BINARY_TERM

}  // namespace detail

namespace placeholders {

constexpr detail::Actor<detail::ArgumentTerm<0>> _1{};
constexpr detail::Actor<detail::ArgumentTerm<1>> _2{};
constexpr detail::Actor<detail::ArgumentTerm<2>> _3{};
constexpr detail::Actor<detail::ArgumentTerm<3>> _4{};
constexpr detail::Actor<detail::ArgumentTerm<4>> _5{};
constexpr detail::Actor<detail::ArgumentTerm<5>> _6{};
constexpr detail::Actor<detail::ArgumentTerm<6>> _7{};
constexpr detail::Actor<detail::ArgumentTerm<7>> _8{};
constexpr detail::Actor<detail::ArgumentTerm<8>> _9{};
constexpr detail::Actor<detail::ArgumentTerm<9>> _10{};

}  // namespace placeholders
}  // namespace thrust

#endif
