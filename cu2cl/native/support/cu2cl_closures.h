// SPDX-License-Identifier: 0BSD
// What stands on the host for a lambda that runs on the device: its captures, as a C struct.
#ifndef CU2CL_CLOSURES_H
#define CU2CL_CLOSURES_H

#include "cu2cl_kernels.h"

#ifdef __cplusplus
#include <string.h>

#include <utility>

extern "C++" {

// Tells lambdas apart: by a number for the text, and the arguments of the templates around it.
template <unsigned Id_, class... Arguments_> struct cu2clLambda {};
template <long long Value_> struct cu2clValue {};
template <class Type_> struct cu2clResult {};  // comes first, where a library may ask for it

namespace cu2cl_detail {

template <size_t Index_, class Type_> struct Copied {
    explicit Copied(const Type_ &given) : cu2cl_value(given) {}
    Type_ cu2cl_value;
};

template <size_t Index_, class Type_, size_t Count_> struct Copied<Index_, Type_[Count_]> {
    explicit Copied(const Type_ (&given)[Count_]) {
        memcpy((void *)cu2cl_value, (const void *)given, sizeof given);
    }
    Type_ cu2cl_value[Count_];
};

template <size_t... Indexes_> struct Indexes {};
template <size_t Count_, size_t... Rest_> struct UpTo : UpTo<Count_ - 1, Count_ - 1, Rest_...> {};
template <size_t... All_> struct UpTo<0, All_...> { typedef Indexes<All_...> type; };

template <class Lambda_> struct Returning {};
template <unsigned Id_, class Type_, class... Arguments_>
struct Returning<cu2clLambda<Id_, cu2clResult<Type_>, Arguments_...>> {
    typedef Type_ cu2cl_result;
};

// Bases of one member each are laid out as those members would be.
template <class Lambda_, class Indexes_, class... Types_> struct Captures;
template <class Lambda_, size_t... Indexes_, class... Types_>
struct Captures<Lambda_, Indexes<Indexes_...>, Types_...>
    : Copied<Indexes_, Types_>..., Returning<Lambda_> {
    explicit Captures(const Types_ &...given) : Copied<Indexes_, Types_>(given)... {}

    template <class Result_, class Maker_> Result_ giveTo(const Maker_ &maker) const {
        return maker(const_cast<Types_ &>(this->Copied<Indexes_, Types_>::cu2cl_value)...);
    }
};

template <class Type_> const typename Bare<Type_>::type &bare(const Type_ &value) {
    return *(const typename Bare<Type_>::type *)__builtin_addressof(value);
}

template <class Method_> struct Called;
template <class Result_, class Class_, class... Parameters_>
struct Called<Result_ (Class_::*)(Parameters_...) const> { typedef Result_ type(Parameters_...); };
#ifdef __cpp_noexcept_function_type
template <class Result_, class Class_, class... Parameters_>
struct Called<Result_ (Class_::*)(Parameters_...) const noexcept> {
    typedef Result_ type(Parameters_...);
};
#endif

template <class Maker_, class... Types_> struct Made {
    typedef decltype(std::declval<const Maker_ &>()(std::declval<Types_ &>()...)) Lambda;
    typedef typename Called<decltype(&Lambda::operator())>::type Signature;
};

}  // namespace cu2cl_detail

// The type of a __device__ lambda.
template <class Lambda_, class... Types_>
struct cu2clDeviceLambda
    : cu2cl_detail::Captures<Lambda_, typename cu2cl_detail::UpTo<sizeof...(Types_)>::type,
                             Types_...> {
    explicit cu2clDeviceLambda(const Types_ &...given) : cu2clDeviceLambda::Captures(given...) {}
};

// The type of a __host__ __device__ lambda. A call makes the lambda anew from the captures.
template <class Lambda_, class Signature_, class... Types_> struct cu2clHostDeviceLambda;
template <class Lambda_, class Result_, class... Parameters_, class... Types_>
struct cu2clHostDeviceLambda<Lambda_, Result_(Parameters_...), Types_...>
    : cu2clDeviceLambda<Lambda_, Types_...> {
    template <class Maker_>
    cu2clHostDeviceLambda(const Maker_ &maker, const Types_ &...given)
        : cu2clDeviceLambda<Lambda_, Types_...>(given...) {
        typedef typename cu2cl_detail::Made<Maker_, Types_...>::Lambda Made;
        static const Maker_ kept = maker;  // it can hold nothing but constants
        static const Call first = caller(
            [](const cu2clHostDeviceLambda &self, Parameters_ &&...arguments) -> Result_ {
                return self.template giveTo<Made>(kept)(std::forward<Parameters_>(arguments)...);
            });
        (void)first;
    }

    Result_ operator()(Parameters_... arguments) const {
        return caller(nullptr)(*this, std::forward<Parameters_>(arguments)...);
    }

private:
    typedef Result_ (*Call)(const cu2clHostDeviceLambda &, Parameters_ &&...);

    // Kept outside the object, which must have the size that the kernel expects.
    static Call caller(Call first) {
        static const Call call = first;
        return call;
    }
};

// Stands for `[=] __device__ (int i) { a[i] = n; }`: `cu2clClosure<0x1b2c3d4e>(a, n)`
template <unsigned Id_, class... Arguments_, class... Types_>
cu2clDeviceLambda<cu2clLambda<Id_, Arguments_...>, typename cu2cl_detail::Bare<Types_>::type...>
cu2clClosure(const Types_ &...captures) {
    return decltype(cu2clClosure<Id_, Arguments_...>(captures...))(cu2cl_detail::bare(captures)...);
}

// The same for a lambda that the host may call too. `maker` returns it, given the captures.
template <unsigned Id_, class... Arguments_, class Maker_, class... Types_>
cu2clHostDeviceLambda<
    cu2clLambda<Id_, Arguments_...>,
    typename cu2cl_detail::Made<Maker_, typename cu2cl_detail::Bare<Types_>::type...>::Signature,
    typename cu2cl_detail::Bare<Types_>::type...>
cu2clCallableClosure(const Maker_ &maker, const Types_ &...captures) {
    return {maker, cu2cl_detail::bare(captures)...};
}

}  // extern "C++"
#endif

#endif
