// SPDX-License-Identifier: 0BSD
// Thrust's foundations: its version, systems and errors, and the traits that the rest is built on.
#ifndef CU2CL_THRUST_BASICS_H
#define CU2CL_THRUST_BASICS_H
#pragma GCC system_header

#include <cuda_runtime.h>

// Programs count on Thrust to include most of these.
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iostream>
#include <iterator>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// The version that came with CUDA 12.0, which the support library reports.
#define THRUST_VERSION 200001
#define THRUST_MAJOR_VERSION 2
#define THRUST_MINOR_VERSION 0
#define THRUST_SUBMINOR_VERSION 1
#define THRUST_PATCH_NUMBER 0

#define THRUST_HOST_SYSTEM_CPP 1
#define THRUST_HOST_SYSTEM_OMP 2
#define THRUST_HOST_SYSTEM_TBB 3
#define THRUST_DEVICE_SYSTEM_CUDA 1
#define THRUST_DEVICE_SYSTEM_OMP 2
#define THRUST_DEVICE_SYSTEM_TBB 3
#define THRUST_DEVICE_SYSTEM_CPP 4
#ifndef THRUST_HOST_SYSTEM
#define THRUST_HOST_SYSTEM THRUST_HOST_SYSTEM_CPP
#endif
#ifndef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CUDA
#endif
#if THRUST_DEVICE_SYSTEM != THRUST_DEVICE_SYSTEM_CUDA
#error "THRUST_DEVICE_SYSTEM names a back end other than CUDA, which needs no translation"
#endif

// The body of a function that returns one expression in a kernel, and another on the host.
#ifdef __CUDACC__
#ifdef __CUDA__
#define CU2CL_THRUST_BY_SIDE(in_kernel, on_host) return in_kernel
#else
#define CU2CL_THRUST_BY_SIDE(in_kernel, on_host) return ::cu2cl_ref::onDevice ? in_kernel : on_host
#endif
#else
#define CU2CL_THRUST_BY_SIDE(in_kernel, on_host) return on_host
#endif

namespace thrust {

struct use_default {};

// Where an iterator's elements are. Those that are computed, as by counting, can be anywhere.
struct any_system_tag {};
struct host_system_tag {};
struct device_system_tag {};

namespace system {

class error_category {
public:
    const char *name() const { return "cuda"; }
    std::string message(int code) const {
        const cudaError_t error = static_cast<cudaError_t>(code);
        return std::string(cudaGetErrorName(error)) + ": " + cudaGetErrorString(error);
    }
    bool operator==(const error_category &other) const { return this == &other; }
    bool operator!=(const error_category &other) const { return this != &other; }
};

inline const error_category &cuda_category() {
    static const error_category only{};
    return only;
}

class error_code {
public:
    error_code() : value_(0) {}
    error_code(int value, const error_category &) : value_(value) {}
    int value() const { return value_; }
    const error_category &category() const { return cuda_category(); }
    std::string message() const { return category().message(value_); }
    explicit operator bool() const { return value_ != 0; }

private:
    int value_;
};

class system_error : public std::runtime_error {
public:
    system_error(error_code code, const std::string &what = "")
        : std::runtime_error(what + (what.empty() ? "" : ": ") + code.message()), code_(code) {}
    system_error(int value, const error_category &category, const std::string &what = "")
        : system_error(error_code(value, category), what) {}
    const error_code &code() const { return code_; }

private:
    error_code code_;
};

namespace detail {

class bad_alloc : public std::bad_alloc {
public:
    explicit bad_alloc(const std::string &why) : what_("std::bad_alloc: " + why) {}
    const char *what() const noexcept override { return what_.c_str(); }

private:
    std::string what_;
};

}  // namespace detail
}  // namespace system

using system::cuda_category;
using system::error_category;
using system::error_code;
using system::system_error;

namespace detail {

// For functions that a program's unqualified `sort(...)` or `view(...)` must not find. Lookup by a
// call's arguments searches `detail`, but passes over its using-directives.
namespace hidden {}
using namespace hidden;

// Throws if a runtime call failed. The exception takes the place of the runtime's last error.
inline void check(cudaError_t status, const char *what) {
    if (status == cudaSuccess) return;
    cudaGetLastError();
    if (status == cudaErrorMemoryAllocation)
        throw system::detail::bad_alloc(cuda_category().message(status));
    throw system_error(status, cuda_category(), what);
}

typedef std::ptrdiff_t Index;

template <class...> struct Ignoring { typedef void type; };
template <class... Types> using Void = typename Ignoring<Types...>::type;
template <bool holds, class T = void> using EnableIf = typename std::enable_if<holds, T>::type;
template <bool holds, class Then, class Else>
using Choose = typename std::conditional<holds, Then, Else>::type;
template <class T> using Decay = typename std::decay<T>::type;
template <class T, class Default>
using OrDefault = Choose<std::is_same<T, use_default>::value, Default, T>;

template <size_t... indexes> struct Indexes {};
template <size_t count, size_t... rest> struct UpTo : UpTo<count - 1, count - 1, rest...> {};
template <size_t... all> struct UpTo<0, all...> { typedef Indexes<all...> type; };
template <class... Types> using IndexesFor = typename UpTo<sizeof...(Types)>::type;

// The host cannot call a __device__ lambda, so it knows the result only if the closure declares
// it. Kernels are therefore never named after a result, unless the algorithm has to store one.
struct Unknown {};

template <class Function, class = void> struct DeclaredResult { typedef Unknown type; };
template <class Function> struct DeclaredResult<Function, Void<typename Function::cu2cl_result>> {
    typedef typename Function::cu2cl_result type;
};

template <class, class Function, class... Arguments> struct Calling : DeclaredResult<Function> {};
template <class Function, class... Arguments>
struct Calling<Void<decltype(std::declval<Function &>()(std::declval<Arguments>()...))>, Function,
               Arguments...> {
    typedef decltype(std::declval<Function &>()(std::declval<Arguments>()...)) type;
};
template <class Function, class... Arguments>
using ResultOf = typename Calling<void, Function, Arguments...>::type;

// A result that can outlive the call: a reference to const may be to a converted argument.
template <class T>
using Lasting = Choose<std::is_lvalue_reference<T>::value &&
                           !std::is_const<typename std::remove_reference<T>::type>::value,
                       T, Decay<T>>;

template <class T> struct Required {
    static_assert(!std::is_same<T, Unknown>::value,
                  "host code needs the result type of a __device__ lambda or functor: "
                  "write it out, as in `[] __device__ (int i) -> float { ... }`");
    typedef T type;
};
template <class T> using Known = typename Required<T>::type;

}  // namespace detail

template <class T> __host__ __device__ T *addressof(T &object) {
    return reinterpret_cast<T *>(&const_cast<char &>(reinterpret_cast<const char &>(object)));
}

}  // namespace thrust

#endif
