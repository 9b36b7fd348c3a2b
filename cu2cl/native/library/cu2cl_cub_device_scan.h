// SPDX-License-Identifier: 0BSD
// DeviceScan. An output may be the same as an input.
#ifndef CU2CL_CUB_DEVICE_SCAN_H
#define CU2CL_CUB_DEVICE_SCAN_H
#pragma GCC system_header

#include "cu2cl_cub_device.h"

namespace cub {
namespace detail {

template <class T> struct Given {
    using type = T;
};
template <class T, class Iterator> struct Given<FutureValue<T, Iterator>> : Given<T> {};

// Puts an initial value ahead of the first item.
template <class T, class Input, class Op> struct ReadAfter {
    Read<Input> read;
    T initial;
    mutable Op op;

    __host__ __device__ T operator()(size_t i) const {
        T value = read(i), start = initial;
        return i == 0 ? T(op(start, value)) : value;
    }
};

// An item of a scan by key. One that restarts the scan hides all before it.
template <class T> struct Marked {
    bool restarts;
    T value;
};

template <class T, class Op> struct JoinMarked {
    mutable Op op;

    __host__ __device__ Marked<T> operator()(Marked<T> left, Marked<T> right) const {
        if (!right.restarts) right = {left.restarts, T(op(left.value, right.value))};
        return right;
    }
};

template <class T, class Input> struct ReadMarked {
    const bool *heads;
    Read<Input> read;
    __host__ __device__ Marked<T> operator()(size_t i) const { return {heads[i], T(read(i))}; }
};

// No exclusive result includes the last item of a run, so the initial value takes its place.
template <class T, class Input> struct ReadMarkedTails {
    const bool *heads;
    size_t count;
    Read<Input> read;
    T initial;

    __host__ __device__ Marked<T> operator()(size_t i) const {
        bool is_tail = i + 1 == count || heads[i + 1];
        return {is_tail, is_tail ? initial : T(read(i))};
    }
};

template <class Output> struct WriteUnmarked {
    mutable Output output;
    template <class T> __host__ __device__ void operator()(size_t i, Marked<T> marked) const {
        output[i] = marked.value;
    }
};

// The heads of runs are noted first, since the output may replace the keys.
template <class Keys, class Equal, class Scan>
cudaError_t scan_runs(void *memory, size_t &bytes, Keys keys, Equal equal, size_t count,
                      cudaStream_t stream, Scan scan) {
    return detail::with_memory(memory, bytes, stream, [&](Scratch &scratch) {
        bool *heads = scratch.take<bool>(count);
        IsHead<Keys, Equal> is_head{{keys}, equal};
        cudaError_t error = detail::assign(scratch.is_sizing() ? 0 : count, is_head, heads, stream);
        return error ? error : scan(scratch, heads);
    });
}

}  // namespace detail

struct DeviceScan {
    template <class Input, class Output, class Op, class Initial>
    static cudaError_t ExclusiveScan(void *memory, size_t &bytes, Input input, Output output, Op op,
                                     Initial initial, size_t count, CU2CL_CUB_STREAM) {
        using T =
            detail::ResultOf<Op, typename detail::Given<Initial>::type, detail::ValueOf<Input>>;
        return detail::with_memory(memory, bytes, stream, [&](detail::Scratch &scratch) {
            return cu2cl_parallel::scan<T>(scratch, count, detail::Read<Input>{input}, initial, op,
                                           cu2cl_parallel::writer(output), stream);
        });
    }

    template <class Input, class Output, class Op>
    static cudaError_t InclusiveScan(void *memory, size_t &bytes, Input input, Output output, Op op,
                                     size_t count, CU2CL_CUB_STREAM) {
        using T = detail::ResultOf<Op, detail::ValueOf<Input>, detail::ValueOf<Input>>;
        return detail::with_memory(memory, bytes, stream, [&](detail::Scratch &scratch) {
            return cu2cl_parallel::inclusive_scan<T>(scratch, count, detail::Read<Input>{input}, op,
                                                     cu2cl_parallel::writer(output), stream);
        });
    }

    template <class Input, class Output, class Op, class Initial>
    static cudaError_t InclusiveScanInit(void *memory, size_t &bytes, Input input, Output output,
                                         Op op, Initial initial, size_t count, CU2CL_CUB_STREAM) {
        using T = detail::ResultOf<Op, Initial, detail::ValueOf<Input>>;
        detail::ReadAfter<T, Input, Op> source{{input}, T(initial), op};
        return detail::with_memory(memory, bytes, stream, [&](detail::Scratch &scratch) {
            return cu2cl_parallel::inclusive_scan<T>(scratch, count, source, op,
                                                     cu2cl_parallel::writer(output), stream);
        });
    }

    template <class Input, class Output>
    static cudaError_t ExclusiveSum(void *memory, size_t &bytes, Input input, Output output,
                                    size_t count, CU2CL_CUB_STREAM) {
        return ExclusiveScan(memory, bytes, input, output, Sum(), detail::ValueOf<Input>(), count,
                             stream);
    }
    template <class Input, class Output>
    static cudaError_t InclusiveSum(void *memory, size_t &bytes, Input input, Output output,
                                    size_t count, CU2CL_CUB_STREAM) {
        return InclusiveScan(memory, bytes, input, output, Sum(), count, stream);
    }

    // ---- In place ----

    template <class Data, class Op, class Initial>
    static cudaError_t ExclusiveScan(void *memory, size_t &bytes, Data data, Op op, Initial initial,
                                     size_t count, CU2CL_CUB_STREAM) {
        return ExclusiveScan(memory, bytes, data, data, op, initial, count, stream);
    }
    template <class Data, class Op>
    static cudaError_t InclusiveScan(void *memory, size_t &bytes, Data data, Op op, size_t count,
                                     CU2CL_CUB_STREAM) {
        return InclusiveScan(memory, bytes, data, data, op, count, stream);
    }
    template <class Data>
    static cudaError_t ExclusiveSum(void *memory, size_t &bytes, Data data, size_t count,
                                    CU2CL_CUB_STREAM) {
        return ExclusiveSum(memory, bytes, data, data, count, stream);
    }
    template <class Data>
    static cudaError_t InclusiveSum(void *memory, size_t &bytes, Data data, size_t count,
                                    CU2CL_CUB_STREAM) {
        return InclusiveSum(memory, bytes, data, data, count, stream);
    }

    // ---- By key ----

    template <class Keys, class Input, class Output, class Op, class Initial,
              class Equal = Equality>
    static cudaError_t ExclusiveScanByKey(void *memory, size_t &bytes, Keys keys, Input input,
                                          Output output, Op op, Initial initial, size_t count,
                                          Equal equal = Equal(), CU2CL_CUB_STREAM) {
        using T = detail::ResultOf<Op, Initial, detail::ValueOf<Input>>;
        auto scan = [&](detail::Scratch &scratch, const bool *heads) {
            detail::ReadMarkedTails<T, Input> source{heads, count, {input}, T(initial)};
            return cu2cl_parallel::exclusive_scan<detail::Marked<T>>(
                scratch, count, source, {true, T(initial)}, detail::JoinMarked<T, Op>{op},
                detail::WriteUnmarked<Output>{output}, stream);
        };
        return detail::scan_runs(memory, bytes, keys, equal, count, stream, scan);
    }

    template <class Keys, class Input, class Output, class Op, class Equal = Equality>
    static cudaError_t InclusiveScanByKey(void *memory, size_t &bytes, Keys keys, Input input,
                                          Output output, Op op, size_t count, Equal equal = Equal(),
                                          CU2CL_CUB_STREAM) {
        using T = detail::ResultOf<Op, detail::ValueOf<Input>, detail::ValueOf<Input>>;
        auto scan = [&](detail::Scratch &scratch, const bool *heads) {
            return cu2cl_parallel::inclusive_scan<detail::Marked<T>>(
                scratch, count, detail::ReadMarked<T, Input>{heads, {input}},
                detail::JoinMarked<T, Op>{op}, detail::WriteUnmarked<Output>{output}, stream);
        };
        return detail::scan_runs(memory, bytes, keys, equal, count, stream, scan);
    }

    template <class Keys, class Input, class Output, class Equal = Equality>
    static cudaError_t ExclusiveSumByKey(void *memory, size_t &bytes, Keys keys, Input input,
                                         Output output, size_t count, Equal equal = Equal(),
                                         CU2CL_CUB_STREAM) {
        return ExclusiveScanByKey(memory, bytes, keys, input, output, Sum(),
                                  detail::ValueOf<Input>(), count, equal, stream);
    }
    template <class Keys, class Input, class Output, class Equal = Equality>
    static cudaError_t InclusiveSumByKey(void *memory, size_t &bytes, Keys keys, Input input,
                                         Output output, size_t count, Equal equal = Equal(),
                                         CU2CL_CUB_STREAM) {
        return InclusiveScanByKey(memory, bytes, keys, input, output, Sum(), count, equal, stream);
    }
};

}  // namespace cub

#endif
