// SPDX-License-Identifier: 0BSD
// thrust::complex is cuda::std's, with arithmetic between different types of number.
#ifndef CU2CL_THRUST_COMPLEX_H
#define CU2CL_THRUST_COMPLEX_H
#pragma GCC system_header

#include <cuda/std/complex>

#include "cu2cl_thrust_functional.h"

namespace cuda {
namespace std {

template <class T, class Other>
using cu2cl_mixed =
    ::std::enable_if_t<::std::is_arithmetic<Other>::value && !::std::is_same<T, Other>::value,
                       complex<decltype(T() + Other())>>;

#define CU2CL_THRUST_MIXED(Result, op)                                                            \
    template <class T, class Other, class Common = cu2cl_mixed<T, Other>>                         \
    __host__ __device__ Result operator op(const complex<T> &a, const complex<Other> &b) {        \
        return Common(a.real(), a.imag()) op Common(b.real(), b.imag());                          \
    }                                                                                             \
    template <class T, class Other, class Common = cu2cl_mixed<T, Other>>                         \
    __host__ __device__ Result operator op(const complex<T> &a, Other b) {                        \
        return Common(a.real(), a.imag()) op static_cast<typename Common::value_type>(b);         \
    }                                                                                             \
    template <class T, class Other, class Common = cu2cl_mixed<T, Other>>                         \
    __host__ __device__ Result operator op(Other a, const complex<T> &b) {                        \
        return static_cast<typename Common::value_type>(a) op Common(b.real(), b.imag());         \
    }
CU2CL_THRUST_MIXED(Common, +)
CU2CL_THRUST_MIXED(Common, -)
CU2CL_THRUST_MIXED(Common, *)
CU2CL_THRUST_MIXED(Common, /)
CU2CL_THRUST_MIXED(bool, ==)
CU2CL_THRUST_MIXED(bool, !=)
#undef CU2CL_THRUST_MIXED

}  // namespace std
}  // namespace cuda

namespace thrust {

using ::cuda::std::abs;
using ::cuda::std::arg;
using ::cuda::std::complex;
using ::cuda::std::conj;
using ::cuda::std::cos;
using ::cuda::std::cosh;
using ::cuda::std::exp;
using ::cuda::std::log;
using ::cuda::std::log10;
using ::cuda::std::norm;
using ::cuda::std::polar;
using ::cuda::std::pow;
using ::cuda::std::proj;
using ::cuda::std::sin;
using ::cuda::std::sinh;
using ::cuda::std::sqrt;
using ::cuda::std::tan;
using ::cuda::std::tanh;

}  // namespace thrust

#endif
