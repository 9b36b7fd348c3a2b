// SPDX-License-Identifier: 0BSD
// The one kernel of the header libraries, its temporary memory, and how work is divided.
#ifndef CU2CL_PARALLEL_LAUNCH_H
#define CU2CL_PARALLEL_LAUNCH_H
#pragma GCC system_header

#include <cuda_runtime.h>
#include <stddef.h>

#include <type_traits>

namespace cu2cl_parallel {

constexpr unsigned block_threads = 256;

// Stands for the values of a sort that has only keys, or for an initial value that is not given.
struct NoValue {};

constexpr size_t divided_up(size_t count, size_t unit) { return (count + unit - 1) / unit; }

// Gives each block a stretch of whole tiles. It depends on nothing but the sizes, so a sum of
// floats is rounded alike on every device.
struct Division {
    size_t count, stretch;

    static Division of(size_t count, size_t tile) {
        constexpr size_t most_blocks = 3840;  // one block then scans their totals in one tile
        return {count, count ? tile * divided_up(divided_up(count, tile), most_blocks) : tile};
    }

    unsigned blocks() const { return count ? (unsigned)divided_up(count, stretch) : 1; }
};

// A task that has an `order` is called with a stretch: task(number, begin, end). One that goes
// backwards leaves the start of its data in the cache, for the kernel that follows.
enum class Order { forwards, backwards };
template <class Task, class = const Order> struct HasOrder : std::false_type {};
template <class Task> struct HasOrder<Task, decltype(Task::order)> : std::true_type {};

#ifdef __CUDACC__
// The division is an argument of its own, so that it is plain that all threads agree on it.
template <class Task>
static __global__ void __launch_bounds__(256) run(Task task, Division division) {
    if constexpr (HasOrder<Task>::value) {
        unsigned number = Task::order == Order::forwards ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
        size_t begin = number * division.stretch, end = begin + division.stretch;
        task(number, begin, end < division.count ? end : division.count);
    } else {
        task();
    }
}
#else
template <class Task> static void run(Task task, Division division) {
    cu2clEnqueue(run<Task>, task, division);
}
#endif

template <class Task> cudaError_t launch(Task task, Division division, cudaStream_t stream) {
#ifdef __CUDACC__
    run<Task><<<division.blocks(), block_threads, 0, stream>>>(task, division);
#else
#ifdef CU2CL_KERNELS_H
    cu2clLaunch(division.blocks(), block_threads, 0, stream), run<Task>(task, division);
#else
    return cudaErrorInvalidDeviceFunction;  // an original's C++ source has no kernels
#endif
#endif
    return cudaPeekAtLastError();
}

// Calls `task()` in every thread of `blocks` blocks.
template <class Task> cudaError_t launch(Task task, unsigned blocks, cudaStream_t stream) {
    return blocks ? cu2cl_parallel::launch(task, Division{blocks, 1}, stream) : cudaSuccess;
}

// Hands out parts of one allocation. Without memory, it only adds up their sizes.
class Scratch {
public:
    explicit Scratch(void *memory) : start_((size_t)memory) {}

    bool is_sizing() const { return start_ == 0; }
    size_t bytes() const { return used_ + alignment; }  // the start need not be aligned

    template <class T> T *take(size_t count) {
        size_t address = rounded(start_) + used_;
        used_ += rounded(count * sizeof(T));
        return is_sizing() ? nullptr : (T *)address;
    }

private:
    static constexpr size_t alignment = 256;
    static size_t rounded(size_t size) { return (size + alignment - 1) / alignment * alignment; }

    size_t start_, used_ = 0;
};

// Calls `work` to learn what it needs, then again with that memory, and waits for the stream.
template <class Work> cudaError_t with_scratch(cudaStream_t stream, Work work) {
    Scratch sizing(nullptr);
    void *memory = nullptr;
    if (cudaError_t error = work(sizing)) return error;
    if (cudaError_t error = cudaMalloc(&memory, sizing.bytes())) return error;
    Scratch scratch(memory);
    cudaError_t error = work(scratch), later = cudaStreamSynchronize(stream);
    cudaFree(memory);
    return error ? error : later;
}

template <class Iterator> struct Reader {
    mutable Iterator iterator;
    __host__ __device__ decltype(auto) operator()(size_t i) const { return iterator[i]; }
};

template <class Iterator> struct Writer {
    mutable Iterator iterator;
    template <class T> __host__ __device__ void operator()(size_t i, const T &value) const {
        iterator[i] = value;
    }
};

template <class Iterator> Reader<Iterator> reader(Iterator iterator) { return {iterator}; }
template <class Iterator> Writer<Iterator> writer(Iterator iterator) { return {iterator}; }

// An element of a __shared__ array, which may have no constructor.
template <class T> struct alignas(T) Bytes { unsigned char bytes[sizeof(T)]; };
template <class T>
using Stored = std::conditional_t<std::is_trivially_default_constructible<T>::value, T, Bytes<T>>;

template <class Function> struct ForEach {
    static constexpr unsigned items = 4;
    size_t count;
    mutable Function function;

#ifdef __CUDACC__
    __device__ void operator()() const {
        size_t i = (size_t)blockIdx.x * (items * block_threads) + threadIdx.x;
        for (unsigned k = 0; k < items && i < count; ++k, i += block_threads) function(i);
    }
#endif
};

template <class Function>
cudaError_t for_each_index(size_t count, Function function, cudaStream_t stream) {
    if (count == 0) return cudaSuccess;
    size_t blocks = divided_up(count, ForEach<Function>::items * block_threads);
    return launch(ForEach<Function>{count, function}, (unsigned)blocks, stream);
}

template <class T> cudaError_t copy(T *to, const T *from, size_t count, cudaStream_t stream) {
    if (std::is_same<T, NoValue>::value || to == from || count == 0) return cudaSuccess;
    return cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDeviceToDevice, stream);
}

}  // namespace cu2cl_parallel

#endif
