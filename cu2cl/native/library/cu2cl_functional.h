// SPDX-License-Identifier: 0BSD
// What <cuda/functional> becomes: the operators that CUDA 13 has in place of CUB's and Thrust's.
#ifndef CU2CL_FUNCTIONAL_H
#define CU2CL_FUNCTIONAL_H
#pragma GCC system_header

#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>
#include <utility>

namespace cuda {
namespace std {

using namespace ::std;

// The standard library has this only since C++20.
struct identity {
    template <class T> __host__ __device__ constexpr T &&operator()(T &&value) const {
        return static_cast<T &&>(value);
    }
};

}  // namespace std

template <class T = void> struct maximum {
    __host__ __device__ constexpr T operator()(const T &a, const T &b) const {
        return a < b ? b : a;
    }
};
template <> struct maximum<void> {
    template <class Left, class Right>
    __host__ __device__ constexpr ::std::common_type_t<Left, Right> operator()(
        const Left &a, const Right &b) const {
        return a < b ? b : a;
    }
};

template <class T = void> struct minimum {
    __host__ __device__ constexpr T operator()(const T &a, const T &b) const {
        return a < b ? a : b;
    }
};
template <> struct minimum<void> {
    template <class Left, class Right>
    __host__ __device__ constexpr ::std::common_type_t<Left, Right> operator()(
        const Left &a, const Right &b) const {
        return a < b ? a : b;
    }
};

// Tells host code the result of a function that only the device can call.
template <class Result, class Function> struct returning {
    Function function;

    template <class... Arguments>
    __host__ __device__ Result operator()(Arguments &&...arguments) const {
        return function(static_cast<Arguments &&>(arguments)...);
    }
};

template <class Result, class Function>
__host__ __device__ returning<Result, Function> proclaim_return_type(Function function) {
    return {function};
}

}  // namespace cuda

#endif
