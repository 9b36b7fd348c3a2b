// SPDX-License-Identifier: 0BSD
// What the <cuda/std/...> headers become: the standard library, and a complex that is aligned to
// its size.
#ifndef CU2CL_STD_H
#define CU2CL_STD_H

#if defined(__cplusplus) && __cplusplus >= 201103L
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
#include <initializer_list>
#include <limits>
#include <numeric>
#include <ratio>
#include <tuple>
#include <type_traits>
#include <utility>

namespace cuda {
namespace std {

using namespace ::std;
// The overloads for complex numbers would hide these.
using ::std::abs;
using ::std::cos;
using ::std::cosh;
using ::std::exp;
using ::std::log;
using ::std::log10;
using ::std::pow;
using ::std::sin;
using ::std::sinh;
using ::std::sqrt;
using ::std::tan;
using ::std::tanh;

#ifdef __CUDA__
#define CU2CL_SIDES __host__ __device__
#else
#define CU2CL_SIDES
#endif
#define CU2CL_COMPLEX_ALIGNMENT(T) (2 * sizeof(T))
#define CU2CL_COMPLEX_MEMBERS                                                              \
    CU2CL_SIDES constexpr complex(const ::std::complex<T> &z) : re(z.real()), im(z.imag()) {} \
    CU2CL_SIDES constexpr operator ::std::complex<T>() const { return ::std::complex<T>(re, im); }
#include "cu2cl_complex.h"
#undef CU2CL_COMPLEX_MEMBERS
#undef CU2CL_COMPLEX_ALIGNMENT
#undef CU2CL_SIDES

template <class T, class C, class Traits>
basic_ostream<C, Traits> &operator<<(basic_ostream<C, Traits> &out, const complex<T> &z) {
    return out << ::std::complex<T>(z.re, z.im);
}

}  // namespace std
}  // namespace cuda
#endif

#endif
