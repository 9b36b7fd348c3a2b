// SPDX-License-Identifier: 0BSD
// DeviceReduce and DeviceSegmentedReduce.
#ifndef CU2CL_CUB_DEVICE_REDUCE_H
#define CU2CL_CUB_DEVICE_REDUCE_H
#pragma GCC system_header

#include "cu2cl_cub_blocks.h"
#include "cu2cl_cub_device.h"

namespace cub {
namespace detail {

// An extremum and its index, which is negative until there is one.
template <class T> using Found = KeyValuePair<long long, T>;

template <class Input> struct ReadFound {
    Read<Input> read;
    __host__ __device__ Found<ValueOf<Input>> operator()(size_t i) const {
        return Found<ValueOf<Input>>(i, read(i));
    }
};

template <class Choose> struct Better {
    template <class Pair> __host__ __device__ Pair operator()(Pair a, Pair b) const {
        return a.key < 0 ? b : Choose()(a, b);
    }
};

// With no items, CUB gives the index 1.
template <class Output> struct WriteFound {
    mutable Output output;

    template <class T>
    __host__ __device__ void operator()(size_t i, Found<T> found, long long origin = 0) const {
        using Pair = ValueOr<Output, KeyValuePair<int, T>>;
        output[i] = Pair(found.key < 0 ? 1 : found.key - origin, found.value);
    }
};

template <class Values, class Indexes> struct WriteFoundApart {
    mutable Values values;
    mutable Indexes indexes;

    template <class T> __host__ __device__ void operator()(size_t i, Found<T> found) const {
        values[i] = found.value;
        indexes[i] = found.key < 0 ? 1 : found.key;
    }
};

template <class Output> struct WriteTotal {
    mutable Output output;
    template <class T> __host__ __device__ void operator()(size_t i, T total, long long = 0) const {
        output[i] = total;
    }
};

template <class Keys, class KeysOut, class Totals> struct EmitRun {
    Read<Keys> read;
    mutable KeysOut keys;
    mutable Totals totals;

    template <class T>
    __host__ __device__ void operator()(size_t run, size_t first, T total) const {
        keys[run] = read(first);
        totals[run] = total;
    }
};

template <class T, class Source, class Op, class Write>
cudaError_t reduce(void *memory, size_t &bytes, size_t count, Source source, T initial, Op op,
                   Write write, cudaStream_t stream) {
    return detail::with_memory(memory, bytes, stream, [&](Scratch &scratch) {
        return parallel::reduce<T>(scratch, count, source, initial, op, write, stream);
    });
}

// A block for each segment.
template <class T, class Begins, class Ends, class Source, class Op, class Write>
struct ReduceSegments {
    Read<Begins> begins;
    Read<Ends> ends;
    Source source;
    T initial;
    mutable Op op;
    Write write;

#ifdef __CUDACC__
    __device__ void operator()() const {
        constexpr int threads = parallel::block_threads;
        __shared__ typename BlockReduce<T, threads>::TempStorage storage;
        long long begin = begins(blockIdx.x), end = ends(blockIdx.x), own = begin + threadIdx.x;
        T total = initial;
        if (own < end) total = source(own);
        for (own += threads; own < end; own += threads) {
            T next = source(own);
            total = op(total, next);
        }
        int valid = end - begin < threads ? end - begin : threads;
        total = BlockReduce<T, threads>(storage).Reduce(total, op, valid);
        if (threadIdx.x == 0) {
            T result = initial;
            if (begin < end) result = op(result, total);
            write(blockIdx.x, result, begin);
        }
    }
#endif
};

template <class T, class Begins, class Ends, class Source, class Op, class Write>
cudaError_t reduce_segments(void *memory, size_t &bytes, long long count, Begins begins, Ends ends,
                            Source source, T initial, Op op, Write write, cudaStream_t stream) {
    if (is_query(memory, bytes) || count <= 0) return cudaSuccess;
    if (count > 0x7fffffff) return cudaErrorInvalidValue;
    using Task = ReduceSegments<T, Begins, Ends, Source, Op, Write>;
    return parallel::launch(Task{{begins}, {ends}, source, initial, op, write}, count, stream);
}

}  // namespace detail

// The operator must be commutative, except that of ReduceByKey.
struct DeviceReduce {
    template <class Input, class Output, class Op, class Initial>
    static cudaError_t Reduce(void *memory, size_t &bytes, Input input, Output output, size_t count,
                              Op op, Initial initial, CU2CL_CUB_STREAM) {
        using T = detail::ResultOf<Op, Initial, detail::ValueOf<Input>>;
        return detail::reduce<T>(memory, bytes, count, detail::Read<Input>{input}, initial, op,
                                 detail::WriteTotal<Output>{output}, stream);
    }

    template <class Input, class Output, class Op, class Transform, class Initial>
    static cudaError_t TransformReduce(void *memory, size_t &bytes, Input input, Output output,
                                       size_t count, Op op, Transform transform, Initial initial,
                                       CU2CL_CUB_STREAM) {
        using Item = detail::ResultOf<Transform, detail::ValueOf<Input>>;
        detail::ReadThrough<Input, Transform, Item> source{{input}, transform};
        return detail::reduce<detail::ResultOf<Op, Initial, Item>>(
            memory, bytes, count, source, initial, op, detail::WriteTotal<Output>{output}, stream);
    }

    template <class Input, class Output>
    static cudaError_t Sum(void *memory, size_t &bytes, Input input, Output output, size_t count,
                           CU2CL_CUB_STREAM) {
        using T = detail::ValueOr<Output, detail::ValueOf<Input>>;
        return Reduce(memory, bytes, input, output, count, cub::Sum(), T(), stream);
    }

#define CU2CL_CUB_EXTREMA(Name, Worst)                                                             \
    template <class Input, class Output, class T = detail::ValueOf<Input>>                         \
    static cudaError_t Name(void *memory, size_t &bytes, Input input, Output output, size_t count, \
                            CU2CL_CUB_STREAM) {                                                    \
        return Reduce(memory, bytes, input, output, count, cub::Name(), Traits<T>::Worst(),        \
                      stream);                                                                     \
    }                                                                                              \
    template <class Input, class Output, class T = detail::ValueOf<Input>>                         \
    static cudaError_t Arg##Name(void *memory, size_t &bytes, Input input, Output output,          \
                                 size_t count, CU2CL_CUB_STREAM) {                                 \
        return detail::reduce(memory, bytes, count, detail::ReadFound<Input>{{input}},             \
                              detail::Found<T>(-1, Traits<T>::Worst()),                            \
                              detail::Better<cub::Arg##Name>(),                                    \
                              detail::WriteFound<Output>{output}, stream);                         \
    }                                                                                              \
    template <class Input, class Values, class Indexes, class T = detail::ValueOf<Input>,          \
              class = std::enable_if_t<!std::is_convertible<Indexes, size_t>::value>>              \
    static cudaError_t Arg##Name(void *memory, size_t &bytes, Input input, Values value,           \
                                 Indexes index, size_t count, CU2CL_CUB_STREAM) {                  \
        return detail::reduce(memory, bytes, count, detail::ReadFound<Input>{{input}},             \
                              detail::Found<T>(-1, Traits<T>::Worst()),                            \
                              detail::Better<cub::Arg##Name>(),                                    \
                              detail::WriteFoundApart<Values, Indexes>{value, index}, stream);     \
    }
    CU2CL_CUB_EXTREMA(Min, Max)
    CU2CL_CUB_EXTREMA(Max, Lowest)
#undef CU2CL_CUB_EXTREMA

    template <class Keys, class KeysOut, class Values, class Totals, class Runs, class Op>
    static cudaError_t ReduceByKey(void *memory, size_t &bytes, Keys keys, KeysOut keys_out,
                                   Values values, Totals totals, Runs runs, Op op, size_t count,
                                   CU2CL_CUB_STREAM) {
        using T = detail::ResultOf<Op, detail::ValueOf<Values>, detail::ValueOf<Values>>;
        return detail::with_memory(memory, bytes, stream, [&](detail::Scratch &scratch) {
            detail::Read<Keys> read_key{keys};
            detail::Read<Values> read_value{values};
            cudaError_t error = detail::set_apart(read_key, keys_out, count, scratch, stream);
            if (!error) error = detail::set_apart(read_value, totals, count, scratch, stream);
            if (error) return error;
            return cu2cl_parallel::reduce_by_key<T>(
                scratch, count, detail::IsHead<Keys, Equality>{read_key, {}}, read_value, op,
                detail::EmitRun<Keys, KeysOut, Totals>{read_key, keys_out, totals},
                cu2cl_parallel::writer(runs), stream);
        });
    }
};

struct DeviceSegmentedReduce {
    template <class Input, class Output, class Begins, class Ends, class Op, class Initial>
    static cudaError_t Reduce(void *memory, size_t &bytes, Input input, Output output,
                              long long segments, Begins begins, Ends ends, Op op, Initial initial,
                              CU2CL_CUB_STREAM) {
        using T = detail::ResultOf<Op, Initial, detail::ValueOf<Input>>;
        return detail::reduce_segments<T>(memory, bytes, segments, begins, ends,
                                          detail::Read<Input>{input}, initial, op,
                                          detail::WriteTotal<Output>{output}, stream);
    }

    template <class Input, class Output, class Begins, class Ends>
    static cudaError_t Sum(void *memory, size_t &bytes, Input input, Output output,
                           long long segments, Begins begins, Ends ends, CU2CL_CUB_STREAM) {
        using T = detail::ValueOr<Output, detail::ValueOf<Input>>;
        return Reduce(memory, bytes, input, output, segments, begins, ends, cub::Sum(), T(),
                      stream);
    }

#define CU2CL_CUB_EXTREMA(Name, Worst)                                                             \
    template <class Input, class Output, class Begins, class Ends>                                 \
    static cudaError_t Name(void *memory, size_t &bytes, Input input, Output output,               \
                            long long segments, Begins begins, Ends ends, CU2CL_CUB_STREAM) {      \
        return Reduce(memory, bytes, input, output, segments, begins, ends, cub::Name(),           \
                      Traits<detail::ValueOf<Input>>::Worst(), stream);                            \
    }                                                                                              \
    template <class Input, class Output, class Begins, class Ends>                                 \
    static cudaError_t Arg##Name(void *memory, size_t &bytes, Input input, Output output,          \
                                 long long segments, Begins begins, Ends ends, CU2CL_CUB_STREAM) { \
        using T = detail::ValueOf<Input>;                                                          \
        return detail::reduce_segments(                                                            \
            memory, bytes, segments, begins, ends, detail::ReadFound<Input>{{input}},              \
            detail::Found<T>(-1, Traits<T>::Worst()), detail::Better<cub::Arg##Name>(),            \
            detail::WriteFound<Output>{output}, stream);                                           \
    }
    CU2CL_CUB_EXTREMA(Min, Max)
    CU2CL_CUB_EXTREMA(Max, Lowest)
#undef CU2CL_CUB_EXTREMA
};

}  // namespace cub

#endif
