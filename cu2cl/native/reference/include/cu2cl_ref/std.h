// SPDX-License-Identifier: 0BSD
// cuda::std is the host's library. Its complex is std's too, only aligned to its size.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <ratio>
#include <tuple>
#include <type_traits>
#include <utility>

namespace cuda {
namespace std {

using namespace ::std;

template <class T> struct alignas(2 * sizeof(T)) complex : ::std::complex<T> {
    typedef ::std::complex<T> Base;
    using Base::Base;
    using Base::operator=;
    constexpr complex() : Base() {}
    constexpr complex(const Base &z) : Base(z) {}
};

// Results must have this type again, for templates to deduce it.
#define CU2CL_REF_BASE(z) static_cast<const ::std::complex<T> &>(z)
#define CU2CL_REF_UNARY(f) \
    template <class T> complex<T> f(const complex<T> &z) { return ::std::f(CU2CL_REF_BASE(z)); }
#define CU2CL_REF_BINARY(f)                                                     \
    template <class T> complex<T> f(const complex<T> &a, const complex<T> &b) { \
        return ::std::f(CU2CL_REF_BASE(a), CU2CL_REF_BASE(b));                  \
    }                                                                           \
    template <class T> complex<T> f(const complex<T> &a, const T &b) {          \
        return ::std::f(CU2CL_REF_BASE(a), b);                                  \
    }                                                                           \
    template <class T> complex<T> f(const T &a, const complex<T> &b) {          \
        return ::std::f(a, CU2CL_REF_BASE(b));                                  \
    }
#define CU2CL_REF_FUNCTION(f) using ::std::f; CU2CL_REF_UNARY(f)

using ::std::pow;
CU2CL_REF_UNARY(operator+) CU2CL_REF_UNARY(operator-)
CU2CL_REF_BINARY(operator+) CU2CL_REF_BINARY(operator-) CU2CL_REF_BINARY(operator*)
CU2CL_REF_BINARY(operator/) CU2CL_REF_BINARY(pow)
CU2CL_REF_FUNCTION(conj) CU2CL_REF_FUNCTION(proj) CU2CL_REF_FUNCTION(sqrt)
CU2CL_REF_FUNCTION(exp) CU2CL_REF_FUNCTION(log) CU2CL_REF_FUNCTION(log10)
CU2CL_REF_FUNCTION(sin) CU2CL_REF_FUNCTION(cos) CU2CL_REF_FUNCTION(tan)
CU2CL_REF_FUNCTION(sinh) CU2CL_REF_FUNCTION(cosh) CU2CL_REF_FUNCTION(tanh)

template <class T> complex<T> polar(const T &length, const T &angle = T()) {
    return ::std::polar(length, angle);
}

#undef CU2CL_REF_FUNCTION
#undef CU2CL_REF_BINARY
#undef CU2CL_REF_UNARY
#undef CU2CL_REF_BASE

}  // namespace std
}  // namespace cuda
