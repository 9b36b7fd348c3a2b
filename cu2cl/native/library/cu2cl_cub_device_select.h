// SPDX-License-Identifier: 0BSD
// DeviceSelect, DevicePartition and DeviceRunLengthEncode.
#ifndef CU2CL_CUB_DEVICE_SELECT_H
#define CU2CL_CUB_DEVICE_SELECT_H
#pragma GCC system_header

#include "cu2cl_cub_device_reduce.h"

namespace cub {
namespace detail {

template <class Input, class Output> struct EmitSelected {
    Read<Input> read;
    mutable Output output;

    __host__ __device__ void operator()(size_t i, size_t before, bool is_kept) const {
        if (is_kept) output[before] = read(i);
    }

    cudaError_t set_apart(size_t count, Scratch &scratch, cudaStream_t stream) {
        return detail::set_apart(read, output, count, scratch, stream);
    }
};

// The rejected items go backwards from the end.
template <class Input, class Output> struct EmitParted {
    Read<Input> read;
    mutable Output output;
    size_t count;

    __host__ __device__ void operator()(size_t i, size_t before, bool is_kept) const {
        output[is_kept ? before : count - 1 - (i - before)] = read(i);
    }

    cudaError_t set_apart(size_t count, Scratch &scratch, cudaStream_t stream) {
        return detail::set_apart(read, output, count, scratch, stream);
    }
};

template <class Keep, class Emit, class Count>
cudaError_t select(void *memory, size_t &bytes, size_t count, Keep keep, Emit emit, Count selected,
                   cudaStream_t stream) {
    return detail::with_memory(memory, bytes, stream, [&](Scratch &scratch) {
        Emit apart = emit;
        if (cudaError_t error = apart.set_apart(count, scratch, stream)) return error;
        return parallel::select(scratch, count, keep, apart, parallel::writer(selected), stream);
    });
}

template <class T, class Data, class Count> struct PutBack {
    const T *kept;
    const size_t *count;
    mutable Data data;
    mutable Count selected;

    __host__ __device__ void operator()(size_t i) const {
        if (i < *count) data[i] = kept[i];
        if (i == 0) selected[0] = *count;
    }
};

template <class Keep, class Data, class Count>
cudaError_t select_in_place(void *memory, size_t &bytes, size_t count, Keep keep, Data data,
                            Count selected, cudaStream_t stream) {
    using T = ValueOf<Data>;
    return detail::with_memory(memory, bytes, stream, [&](Scratch &scratch) {
        T *kept = scratch.take<T>(count);
        size_t *total = scratch.take<size_t>(1);
        EmitSelected<Data, T *> emit{{data}, kept};
        cudaError_t error =
            parallel::select(scratch, count, keep, emit, parallel::writer(total), stream);
        if (error || scratch.is_sizing()) return error;
        PutBack<T, Data, Count> put_back{kept, total, data, selected};
        return parallel::for_each_index(count ? count : 1, put_back, stream);
    });
}

// How many items go to the first part of three, and to the second.
struct Parts {
    size_t first, second;

    __host__ __device__ Parts operator+(Parts other) const {
        return {first + other.first, second + other.second};
    }
};

template <class Input, class IsFirst, class IsSecond> struct ReadParts {
    size_t count;
    ReadThrough<Input, IsFirst, bool> is_first;
    ReadThrough<Input, IsSecond, bool> is_second;

    __host__ __device__ Parts operator()(size_t i) const {
        if (i == count) return {0, 0};
        return is_first(i) ? Parts{1, 0} : Parts{0, is_second(i)};
    }
};

// The scan has one place more than there are items, at which it gives the counts.
template <class Source, class First, class Second, class Rest, class Counts> struct WriteParts {
    Source source;
    mutable First first;
    mutable Second second;
    mutable Rest rest;
    mutable Counts counts;

    __host__ __device__ void operator()(size_t i, Parts before) const {
        Parts own = source(i);
        if (i == source.count) {
            counts[0] = before.first;
            counts[1] = before.second;
        } else if (own.first) {
            first[before.first] = source.is_first.read(i);
        } else if (own.second) {
            second[before.second] = source.is_first.read(i);
        } else {
            rest[i - before.first - before.second] = source.is_first.read(i);
        }
    }
};

struct One {
    __host__ __device__ size_t operator()(size_t) const { return 1; }
};

// Whether an item is the first of a run of two or more; or the last.
template <class Input> struct IsRunEdge {
    IsHead<Input, Equality> is_head;
    size_t count;
    bool last;

    __host__ __device__ bool operator()(size_t i) const {
        bool is_tail = i + 1 == count || is_head(i + 1);
        return is_head(i) != is_tail && is_tail == last;
    }
};

template <class Offsets, class Lengths> struct EmitRunEdge {
    size_t *starts;
    mutable Offsets offsets;
    mutable Lengths lengths;
    bool last;

    __host__ __device__ void operator()(size_t i, size_t run, bool is_edge) const {
        if (is_edge && last) {
            offsets[run] = starts[run];
            lengths[run] = i + 1 - starts[run];
        } else if (is_edge) {
            starts[run] = i;
        }
    }
};

// Tells an operator from the stream that may stand in its place.
template <class Op> using IfFunctor = std::enable_if_t<std::is_class<Op>::value>;

}  // namespace detail

struct DeviceSelect {
    template <class Input, class Flags, class Output, class Count, class Op,
              class = detail::IfFunctor<Op>>
    static cudaError_t FlaggedIf(void *memory, size_t &bytes, Input input, Flags flags,
                                 Output output, Count selected, size_t count, Op op,
                                 CU2CL_CUB_STREAM) {
        return detail::select(
            memory, bytes, count, detail::ReadThrough<Flags, Op, bool>{{flags}, op},
            detail::EmitSelected<Input, Output>{{input}, output}, selected, stream);
    }
    template <class Input, class Flags, class Output, class Count>
    static cudaError_t Flagged(void *memory, size_t &bytes, Input input, Flags flags, Output output,
                               Count selected, size_t count, CU2CL_CUB_STREAM) {
        return FlaggedIf(memory, bytes, input, flags, output, selected, count, CastOp<bool>(),
                         stream);
    }
    template <class Input, class Output, class Count, class Op, class = detail::IfFunctor<Op>>
    static cudaError_t If(void *memory, size_t &bytes, Input input, Output output, Count selected,
                          size_t count, Op op, CU2CL_CUB_STREAM) {
        return FlaggedIf(memory, bytes, input, input, output, selected, count, op, stream);
    }

    template <class Input, class Output, class Count>
    static cudaError_t Unique(void *memory, size_t &bytes, Input input, Output output,
                              Count selected, size_t count, CU2CL_CUB_STREAM) {
        return detail::select(memory, bytes, count, detail::IsHead<Input, Equality>{{input}, {}},
                              detail::EmitSelected<Input, Output>{{input}, output}, selected,
                              stream);
    }

    template <class Keys, class Values, class KeysOut, class ValuesOut, class Count, class Equal,
              class = detail::IfFunctor<Equal>>
    static cudaError_t UniqueByKey(void *memory, size_t &bytes, Keys keys, Values values,
                                   KeysOut keys_out, ValuesOut values_out, Count selected,
                                   size_t count, Equal equal, CU2CL_CUB_STREAM) {
        detail::Both<detail::EmitSelected<Keys, KeysOut>, detail::EmitSelected<Values, ValuesOut>>
            emit{{{keys}, keys_out}, {{values}, values_out}};
        return detail::select(memory, bytes, count, detail::IsHead<Keys, Equal>{{keys}, equal},
                              emit, selected, stream);
    }
    template <class Keys, class Values, class KeysOut, class ValuesOut, class Count>
    static cudaError_t UniqueByKey(void *memory, size_t &bytes, Keys keys, Values values,
                                   KeysOut keys_out, ValuesOut values_out, Count selected,
                                   size_t count, CU2CL_CUB_STREAM) {
        return UniqueByKey(memory, bytes, keys, values, keys_out, values_out, selected, count,
                           Equality(), stream);
    }

    // ---- In place ----

    template <class Data, class Flags, class Count, class Op, class = detail::IfFunctor<Op>>
    static cudaError_t FlaggedIf(void *memory, size_t &bytes, Data data, Flags flags,
                                 Count selected, size_t count, Op op, CU2CL_CUB_STREAM) {
        detail::ReadThrough<Flags, Op, bool> keep{{flags}, op};
        return detail::select_in_place(memory, bytes, count, keep, data, selected, stream);
    }
    template <class Data, class Flags, class Count>
    static cudaError_t Flagged(void *memory, size_t &bytes, Data data, Flags flags, Count selected,
                               size_t count, CU2CL_CUB_STREAM) {
        return FlaggedIf(memory, bytes, data, flags, selected, count, CastOp<bool>(), stream);
    }
    template <class Data, class Count, class Op, class = detail::IfFunctor<Op>>
    static cudaError_t If(void *memory, size_t &bytes, Data data, Count selected, size_t count,
                          Op op, CU2CL_CUB_STREAM) {
        return FlaggedIf(memory, bytes, data, data, selected, count, op, stream);
    }
};

struct DevicePartition {
    template <class Input, class Flags, class Output, class Count>
    static cudaError_t Flagged(void *memory, size_t &bytes, Input input, Flags flags, Output output,
                               Count selected, size_t count, CU2CL_CUB_STREAM) {
        detail::ReadThrough<Flags, CastOp<bool>, bool> keep{{flags}, {}};
        detail::EmitParted<Input, Output> emit{{input}, output, count};
        return detail::select(memory, bytes, count, keep, emit, selected, stream);
    }

    template <class Input, class Output, class Count, class Op>
    static cudaError_t If(void *memory, size_t &bytes, Input input, Output output, Count selected,
                          size_t count, Op op, CU2CL_CUB_STREAM) {
        detail::ReadThrough<Input, Op, bool> keep{{input}, op};
        detail::EmitParted<Input, Output> emit{{input}, output, count};
        return detail::select(memory, bytes, count, keep, emit, selected, stream);
    }

    template <class Input, class First, class Second, class Rest, class Counts, class IsFirst,
              class IsSecond>
    static cudaError_t If(void *memory, size_t &bytes, Input input, First first, Second second,
                          Rest rest, Counts counts, size_t count, IsFirst is_first,
                          IsSecond is_second, CU2CL_CUB_STREAM) {
        using Source = detail::ReadParts<Input, IsFirst, IsSecond>;
        Source source{count, {{input}, is_first}, {{input}, is_second}};
        detail::WriteParts<Source, First, Second, Rest, Counts> write{source, first, second, rest,
                                                                      counts};
        return detail::with_memory(memory, bytes, stream, [&](detail::Scratch &scratch) {
            return cu2cl_parallel::exclusive_scan<detail::Parts>(scratch, count + 1, source, {0, 0},
                                                                 Sum(), write, stream);
        });
    }
};

struct DeviceRunLengthEncode {
    template <class Input, class Output, class Lengths, class Runs>
    static cudaError_t Encode(void *memory, size_t &bytes, Input input, Output output,
                              Lengths lengths, Runs runs, size_t count, CU2CL_CUB_STREAM) {
        return detail::with_memory(memory, bytes, stream, [&](detail::Scratch &scratch) {
            detail::Read<Input> read{input};
            if (cudaError_t error = detail::set_apart(read, output, count, scratch, stream))
                return error;
            return cu2cl_parallel::reduce_by_key<size_t>(
                scratch, count, detail::IsHead<Input, Equality>{read, {}}, detail::One(), Sum(),
                detail::EmitRun<Input, Output, Lengths>{read, output, lengths},
                cu2cl_parallel::writer(runs), stream);
        });
    }

    // Selects the runs' first items, and then their last ones.
    template <class Input, class Offsets, class Lengths, class Runs>
    static cudaError_t NonTrivialRuns(void *memory, size_t &bytes, Input input, Offsets offsets,
                                      Lengths lengths, Runs runs, size_t count, CU2CL_CUB_STREAM) {
        return detail::with_memory(memory, bytes, stream, [&](detail::Scratch &scratch) {
            size_t *starts = scratch.take<size_t>(count / 2);
            cudaError_t error = cudaSuccess;
            for (int last = 0; last < 2 && !error; last++) {
                detail::IsRunEdge<Input> keep{{{input}, {}}, count, last == 1};
                detail::EmitRunEdge<Offsets, Lengths> emit{starts, offsets, lengths, last == 1};
                error = cu2cl_parallel::select(scratch, count, keep, emit,
                                               cu2cl_parallel::writer(runs), stream);
            }
            return error;
        });
    }
};

}  // namespace cub

#endif
