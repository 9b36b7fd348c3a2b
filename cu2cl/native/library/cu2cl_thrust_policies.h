// SPDX-License-Identifier: 0BSD
// Execution policies, and how a call finds its back end: in a kernel it runs in the calling thread,
// and elsewhere its policy decides, or else its iterators.
#ifndef CU2CL_THRUST_POLICIES_H
#define CU2CL_THRUST_POLICIES_H
#pragma GCC system_header

#include "cu2cl_thrust_device.h"

namespace thrust {

template <class Derived> struct execution_policy {};
template <class Derived> struct host_execution_policy : execution_policy<Derived> {};
template <class Derived> struct device_execution_policy : execution_policy<Derived> {};

namespace detail {

template <class Derived> using execution_policy_base = execution_policy<Derived>;

// A policy accepts an allocator for temporary memory, but takes that from the runtime.
struct HostPolicy : host_execution_policy<HostPolicy> {
    template <class Allocator> HostPolicy operator()(Allocator &&) const { return *this; }
};

struct StreamPolicy : device_execution_policy<StreamPolicy> {
    __host__ __device__ StreamPolicy(cudaStream_t stream, bool waits)
        : stream(stream), waits(waits) {}
    __host__ __device__ StreamPolicy on(cudaStream_t other) const { return {other, waits}; }
    cudaStream_t stream;
    bool waits;
};

template <bool waits> struct DevicePolicy : device_execution_policy<DevicePolicy<waits>> {
    __host__ __device__ StreamPolicy on(cudaStream_t stream) const { return {stream, waits}; }
    template <class Allocator> DevicePolicy operator()(Allocator &&) const { return *this; }
};

inline OnDevice backend_of(const StreamPolicy &policy) { return {policy.stream, policy.waits}; }
template <bool waits> OnDevice backend_of(const DevicePolicy<waits> &) { return {0, waits}; }
inline OnHost backend_of(const HostPolicy &) { return {}; }

template <class Derived>
auto backend(const execution_policy<Derived> &policy)
    -> decltype(detail::backend_of(std::declval<const Derived &>())) {
    return detail::backend_of(static_cast<const Derived &>(policy));
}

template <class... Arguments>
using PolicyFor = Choose<IsOnHost<Arguments...>::value, HostPolicy, DevicePolicy<true>>;

}  // namespace detail

constexpr detail::HostPolicy seq{};
constexpr detail::HostPolicy host{};
constexpr detail::DevicePolicy<true> device{};

namespace system {
namespace cuda {

constexpr thrust::detail::DevicePolicy<true> par{};
constexpr thrust::detail::DevicePolicy<false> par_nosync{};
typedef device_system_tag tag;

}  // namespace cuda
namespace cpp {

constexpr thrust::detail::HostPolicy par{};
typedef host_system_tag tag;

}  // namespace cpp
}  // namespace system

namespace cuda {
using namespace system::cuda;
}
namespace cpp {
using namespace system::cpp;
}

}  // namespace thrust

// The translator reads every function as the device would, so the host's call stands in a class of
// its own, where it is never called but shows which kernels the host may launch.
#ifdef __CUDACC__
#ifdef __CUDA__
#define CU2CL_THRUST_FOR_THE_HOST(name)                                                  \
    struct Host {                                                                        \
        static void call(const execution_policy<Derived> &policy, Arguments... arguments) { \
            detail::name(detail::backend(policy), arguments...);                         \
        }                                                                                \
    };
#else
#define CU2CL_THRUST_FOR_THE_HOST(name)
#endif
#else
#define CU2CL_THRUST_FOR_THE_HOST(name)
#endif

// Makes thrust::name(policy, ...) of the overloads of detail::name(back end, ...).
#define CU2CL_THRUST_WITH_POLICY(name)                                                          \
    template <class Derived, class... Arguments>                                                \
    __host__ __device__ auto name(const execution_policy<Derived> &policy,                      \
                                  Arguments... arguments)                                       \
        -> decltype(detail::name(detail::InThread(), arguments...)) {                           \
        CU2CL_THRUST_FOR_THE_HOST(name)                                                         \
        CU2CL_THRUST_BY_SIDE(detail::name(detail::InThread(), arguments...),                    \
                             detail::name(detail::backend(policy), arguments...));              \
    }

// The same, and the form without a policy.
#define CU2CL_THRUST_ALGORITHM(name)                                                            \
    CU2CL_THRUST_WITH_POLICY(name)                                                              \
    template <class First, class... Rest, class = detail::DifferenceOf<First>>                  \
    __host__ __device__ auto name(First first, Rest... rest)                                    \
        -> decltype(detail::name(detail::InThread(), first, rest...)) {                         \
        return thrust::name(detail::PolicyFor<First, Rest...>(), first, rest...);               \
    }

#endif
