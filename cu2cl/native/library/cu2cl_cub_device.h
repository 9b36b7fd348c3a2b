// SPDX-License-Identifier: 0BSD
// What CUB's device-wide algorithms have in common, and its allocator.
#ifndef CU2CL_CUB_DEVICE_H
#define CU2CL_CUB_DEVICE_H
#pragma GCC system_header

#include "cu2cl_cub_types.h"
#include "cu2cl_parallel.h"

// How every algorithm's parameters end. Older programs give a flag for debugging.
#define CU2CL_CUB_STREAM cudaStream_t stream = 0, bool = false

namespace cub {

// It keeps nothing: each call allocates or frees.
struct CachingDeviceAllocator {
    static constexpr unsigned INVALID_BIN = -1;
    static constexpr size_t INVALID_SIZE = -1;
    static constexpr int INVALID_DEVICE_ORDINAL = -1;

    CachingDeviceAllocator(bool = false, bool = false) {}
    CachingDeviceAllocator(unsigned, unsigned = 1, unsigned = INVALID_BIN, size_t = INVALID_SIZE,
                           bool = false, bool = false) {}

    cudaError_t DeviceAllocate(void **memory, size_t bytes, cudaStream_t = 0) {
        return cudaMalloc(memory, bytes ? bytes : 1);
    }
    cudaError_t DeviceAllocate(int device, void **memory, size_t bytes, cudaStream_t = 0) {
        int current = 0;
        if (cudaError_t error = cudaGetDevice(&current)) return error;
        if (cudaError_t error = cudaSetDevice(device < 0 ? current : device)) return error;
        cudaError_t error = DeviceAllocate(memory, bytes);
        cudaSetDevice(current);
        return error;
    }
    cudaError_t DeviceFree(void *memory) { return cudaFree(memory); }
    cudaError_t DeviceFree(int, void *memory) { return cudaFree(memory); }
    cudaError_t SetMaxCachedBytes(size_t) { return cudaSuccess; }
    cudaError_t FreeAllCached() { return cudaSuccess; }
};

namespace detail {

namespace parallel = cu2cl_parallel;
using parallel::Scratch;

// Without memory, gives the size that `work` needs. A program may have sized its memory by what
// CUB needs, or for another algorithm, so memory that is too small is replaced.
template <class Work>
cudaError_t with_memory(void *memory, size_t &bytes, cudaStream_t stream, Work work) {
    Scratch sizing(nullptr), scratch(memory);
    if (cudaError_t error = work(sizing)) return error;
    if (!memory) {
        bytes = sizing.bytes();
        return cudaSuccess;
    }
    return bytes < sizing.bytes() ? parallel::with_scratch(stream, work) : work(scratch);
}

// For an algorithm that needs no memory. It asks for a byte, since none would be a null pointer.
inline bool is_query(void *memory, size_t &bytes) {
    if (!memory) bytes = 1;
    return !memory;
}

// What an operator returns. The host cannot call a __device__ lambda, but its closure mostly tells.
// If not, the type of the first argument is assumed; a wrong guess names a kernel that is not
// there, which ends the program with a message.
template <class Op, class Assumed> typename Op::cu2cl_result declared_result(int);
template <class Op, class Assumed> Assumed declared_result(long);
template <class Op, class... Arguments>
auto result(int) -> decltype(std::declval<Op &>()(std::declval<Arguments &>()...));
template <class Op, class First, class... Rest>
auto result(long) -> decltype(declared_result<Op, First>(0));
template <class Op, class... Arguments>
using ResultOf = std::decay_t<decltype(detail::result<Op, Arguments...>(0))>;

// An output that discards has no type of value.
template <class Output, class Otherwise>
using ValueOr = std::conditional_t<std::is_void<ValueOf<Output>>::value ||
                                       std::is_empty<ValueOf<Output>>::value,
                                   Otherwise, ValueOf<Output>>;

// Reads a value, where an iterator may give something that only stands for one.
template <class Input> struct Read {
    mutable Input input;
    __host__ __device__ ValueOf<Input> operator()(size_t i) const { return input[i]; }
};

// The array that a pointer or a device_ptr points to; null for any other iterator.
template <class T> T *array_of(T *pointer, int) { return pointer; }
template <class Pointer, class = typename Pointer::raw_pointer>
typename Pointer::raw_pointer array_of(Pointer pointer, int) {
    return pointer.get();
}
template <class Iterator> std::nullptr_t array_of(Iterator, long) { return nullptr; }

// CUB forbids an output that is also the input, yet it works there and programs do it. Then `read`
// is turned to a copy.
template <class Input, class Output>
cudaError_t set_apart(Read<Input> &read, Output output, size_t count, Scratch &scratch,
                      cudaStream_t stream) {
    auto items = detail::array_of(read.input, 0);
    if constexpr (std::is_pointer<decltype(items)>::value) {
        if (!items || (const void *)items != detail::array_of(output, 0)) return cudaSuccess;
        ValueOf<Input> *copy = scratch.take<ValueOf<Input>>(count);
        if (scratch.is_sizing()) return cudaSuccess;
        read.input = Input(copy);
        return parallel::copy(copy, items, count, stream);
    } else {
        return cudaSuccess;
    }
}

template <class Input, class Op, class Result> struct ReadThrough {
    Read<Input> read;
    mutable Op op;

    __host__ __device__ Result operator()(size_t i) const {
        ValueOf<Input> value = read(i);
        return op(value);
    }
};

template <class Keys, class Equal> struct IsHead {
    Read<Keys> read;
    mutable Equal equal;

    __host__ __device__ bool operator()(size_t i) const {
        if (i == 0) return true;
        ValueOf<Keys> before = read(i - 1), key = read(i);
        return !equal(before, key);
    }
};

// Does to the values what is done to the keys.
template <class ForKeys, class ForValues> struct Both {
    ForKeys for_keys;
    ForValues for_values;

    template <class A, class B, class C> __host__ __device__ void operator()(A a, B b, C c) const {
        for_keys(a, b, c);
        for_values(a, b, c);
    }

    cudaError_t set_apart(size_t count, Scratch &scratch, cudaStream_t stream) {
        cudaError_t error = for_keys.set_apart(count, scratch, stream);
        return error ? error : for_values.set_apart(count, scratch, stream);
    }
};

template <class Source, class Output> struct Assign {
    Source source;
    mutable Output output;
    __host__ __device__ void operator()(size_t i) const { output[i] = source(i); }
};

template <class Source, class Output>
cudaError_t assign(size_t count, Source source, Output output, cudaStream_t stream) {
    return parallel::for_each_index(count, Assign<Source, Output>{source, output}, stream);
}

template <class Input, class Output>
cudaError_t copy(size_t count, Input input, Output output, cudaStream_t stream) {
    if constexpr (std::is_pointer<Input>::value && std::is_same<Output, ValueOf<Input> *>::value) {
        return parallel::copy(output, input, count, stream);
    } else {
        return detail::assign(count, Read<Input>{input}, output, stream);
    }
}

}  // namespace detail
}  // namespace cub

#endif
