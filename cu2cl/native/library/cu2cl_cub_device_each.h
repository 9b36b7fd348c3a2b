// SPDX-License-Identifier: 0BSD
// The algorithms in which each result stands alone: DeviceFor, DeviceTransform,
// DeviceAdjacentDifference and DeviceMerge.
#ifndef CU2CL_CUB_DEVICE_EACH_H
#define CU2CL_CUB_DEVICE_EACH_H
#pragma GCC system_header

#include <tuple>

#include "cu2cl_cub_device.h"

namespace cub {
namespace detail {

template <class Index, class Op> struct CallWithIndex {
    mutable Op op;
    __host__ __device__ void operator()(size_t i) const { op((Index)i); }
};

template <class Iterator, class Op> struct CallWithItem {
    mutable Iterator items;
    mutable Op op;
    __host__ __device__ void operator()(size_t i) const { op(items[i]); }
};

// Calls an operator with one item of each input.
template <class... Inputs> struct Arguments {
    template <class Op, class... Items>
    __host__ __device__ auto call(Op &op, size_t, Items... items) const {
        return op(items...);
    }
};
template <class First, class... Rest> struct Arguments<First, Rest...> {
    Read<First> first;
    Arguments<Rest...> rest;

    Arguments(First input, Rest... others) : first{input}, rest{others...} {}
    template <class Op, class... Items>
    __host__ __device__ auto call(Op &op, size_t i, Items... items) const {
        return rest.call(op, i, items..., first(i));
    }
};

template <class Op, class Output, class... Inputs> struct Transformed {
    Arguments<Inputs...> arguments;
    mutable Op op;
    mutable Output output;
    __host__ __device__ void operator()(size_t i) const { output[i] = arguments.call(op, i); }
};

template <class Op, class Output, class... Inputs, size_t... Each>
cudaError_t transform(std::tuple<Inputs...> inputs, std::index_sequence<Each...>, Output output,
                      size_t count, Op op, cudaStream_t stream) {
    Transformed<Op, Output, Inputs...> work{{std::get<Each>(inputs)...}, op, output};
    return parallel::for_each_index(count, work, stream);
}

template <class Input, class Output, class Op> struct Subtract {
    Read<Input> read;
    mutable Output output;
    mutable Op op;
    size_t count;
    int step;

    __host__ __device__ void operator()(size_t i) const {
        ValueOf<Input> own = read(i);
        if (i + step < count) {
            ValueOf<Input> neighbour = read(i + step);
            output[i] = op(own, neighbour);
        } else {
            output[i] = own;
        }
    }
};

template <class Input, class Output, class Op>
cudaError_t subtract(Input input, Output output, size_t count, Op op, int step,
                     cudaStream_t stream) {
    Subtract<Input, Output, Op> work{{input}, output, op, count, step};
    return parallel::for_each_index(count, work, stream);
}

// Each item searches the other sequence for its place. Of equal keys, those of `left` come first.
template <class Left, class Right, class Less, class Put> struct Merge {
    Read<Left> left;
    Read<Right> right;
    size_t left_count, right_count;
    mutable Less less;
    Put put;

    __host__ __device__ void operator()(size_t i) const {
        bool is_left = i < left_count;
        size_t own = is_left ? i : i - left_count;
        size_t low = 0, high = is_left ? right_count : left_count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            ValueOf<Left> a = left(is_left ? own : middle), b = right(is_left ? middle : own);
            if ((bool)less(b, a) == is_left) low = middle + 1;
            else high = middle;
        }
        put(is_left, own, own + low);
    }
};

template <class Left, class Right, class Output> struct PutMerged {
    Read<Left> left;
    Read<Right> right;
    mutable Output output;

    __host__ __device__ void operator()(bool is_left, size_t from, size_t to) const {
        if (is_left) output[to] = left(from);
        else output[to] = right(from);
    }
};

template <class Left, class Right, class Less, class Put>
cudaError_t merge(Left left, size_t left_count, Right right, size_t right_count, Less less, Put put,
                  cudaStream_t stream) {
    Merge<Left, Right, Less, Put> work{{left}, {right}, left_count, right_count, less, put};
    return parallel::for_each_index(left_count + right_count, work, stream);
}

}  // namespace detail

struct DeviceFor {
    template <class Index, class Op>
    static cudaError_t Bulk(Index count, Op op, cudaStream_t stream = 0) {
        return cu2cl_parallel::for_each_index(count, detail::CallWithIndex<Index, Op>{op}, stream);
    }
    template <class Index, class Op>
    static cudaError_t Bulk(void *memory, size_t &bytes, Index count, Op op,
                            cudaStream_t stream = 0) {
        return detail::is_query(memory, bytes) ? cudaSuccess : Bulk(count, op, stream);
    }

#define CU2CL_CUB_FOR(Name)                                                                        \
    template <class Iterator, class Op>                                                            \
    static cudaError_t Name##N(Iterator first, size_t count, Op op, cudaStream_t stream = 0) {     \
        detail::CallWithItem<Iterator, Op> call{first, op};                                        \
        return cu2cl_parallel::for_each_index(count, call, stream);                                \
    }                                                                                              \
    template <class Iterator, class Op>                                                            \
    static cudaError_t Name(Iterator first, Iterator last, Op op, cudaStream_t stream = 0) {       \
        return Name##N(first, last - first, op, stream);                                           \
    }                                                                                              \
    template <class Iterator, class Op>                                                            \
    static cudaError_t Name##N(void *memory, size_t &bytes, Iterator first, size_t count, Op op,   \
                               cudaStream_t stream = 0) {                                          \
        return detail::is_query(memory, bytes) ? cudaSuccess : Name##N(first, count, op, stream);  \
    }                                                                                              \
    template <class Iterator, class Op>                                                            \
    static cudaError_t Name(void *memory, size_t &bytes, Iterator first, Iterator last, Op op,     \
                            cudaStream_t stream = 0) {                                             \
        return Name##N(memory, bytes, first, last - first, op, stream);                            \
    }
    CU2CL_CUB_FOR(ForEach)
    CU2CL_CUB_FOR(ForEachCopy)
#undef CU2CL_CUB_FOR
};

struct DeviceTransform {
    template <class... Inputs, class Output, class Op>
    static cudaError_t Transform(std::tuple<Inputs...> inputs, Output output, size_t count, Op op,
                                 cudaStream_t stream = 0) {
        return detail::transform(inputs, std::index_sequence_for<Inputs...>(), output, count, op,
                                 stream);
    }
    template <class Input, class Output, class Op>
    static cudaError_t Transform(Input input, Output output, size_t count, Op op,
                                 cudaStream_t stream = 0) {
        return Transform(std::tuple<Input>(input), output, count, op, stream);
    }
    template <class Input, class Output, class Op>
    static cudaError_t Transform(void *memory, size_t &bytes, Input input, Output output,
                                 size_t count, Op op, cudaStream_t stream = 0) {
        if (detail::is_query(memory, bytes)) return cudaSuccess;
        return Transform(input, output, count, op, stream);
    }
};

// The item that has no neighbour is copied.
struct DeviceAdjacentDifference {
#define CU2CL_CUB_SUBTRACT(Name, step)                                                             \
    template <class Input, class Output, class Op = Difference>                                    \
    static cudaError_t Name##Copy(void *memory, size_t &bytes, Input input, Output output,         \
                                  size_t count, Op op = Op(), CU2CL_CUB_STREAM) {                  \
        if (detail::is_query(memory, bytes)) return cudaSuccess;                                   \
        return detail::subtract(input, output, count, op, step, stream);                           \
    }                                                                                              \
    template <class Data, class Op = Difference>                                                   \
    static cudaError_t Name(void *memory, size_t &bytes, Data data, size_t count, Op op = Op(),    \
                            CU2CL_CUB_STREAM) {                                                    \
        return detail::with_memory(memory, bytes, stream, [&](detail::Scratch &scratch) {          \
            detail::ValueOf<Data> *copy = scratch.take<detail::ValueOf<Data>>(count);              \
            if (scratch.is_sizing()) return cudaSuccess;                                           \
            cudaError_t error = detail::copy(count, data, copy, stream);                           \
            return error ? error : detail::subtract(copy, data, count, op, step, stream);          \
        });                                                                                        \
    }
    CU2CL_CUB_SUBTRACT(SubtractLeft, -1)
    CU2CL_CUB_SUBTRACT(SubtractRight, 1)
#undef CU2CL_CUB_SUBTRACT
};

struct DeviceMerge {
    template <class Left, class Right, class Output, class Less = std::less<>>
    static cudaError_t MergeKeys(void *memory, size_t &bytes, Left left, size_t left_count,
                                 Right right, size_t right_count, Output output, Less less = Less(),
                                 cudaStream_t stream = 0) {
        if (detail::is_query(memory, bytes)) return cudaSuccess;
        detail::PutMerged<Left, Right, Output> put{{left}, {right}, output};
        return detail::merge(left, left_count, right, right_count, less, put, stream);
    }

    template <class Left, class LeftValues, class Right, class RightValues, class Keys,
              class Values, class Less = std::less<>>
    static cudaError_t MergePairs(void *memory, size_t &bytes, Left left, LeftValues left_values,
                                  size_t left_count, Right right, RightValues right_values,
                                  size_t right_count, Keys keys, Values values, Less less = Less(),
                                  cudaStream_t stream = 0) {
        if (detail::is_query(memory, bytes)) return cudaSuccess;
        detail::Both<detail::PutMerged<Left, Right, Keys>,
                     detail::PutMerged<LeftValues, RightValues, Values>>
            put{{{left}, {right}, keys}, {{left_values}, {right_values}, values}};
        return detail::merge(left, left_count, right, right_count, less, put, stream);
    }
};

}  // namespace cub

#endif
