// SPDX-License-Identifier: 0BSD
// DeviceRadixSort, DeviceMergeSort and the segmented sorts. All are stable.
#ifndef CU2CL_CUB_DEVICE_SORT_H
#define CU2CL_CUB_DEVICE_SORT_H
#pragma GCC system_header

#include "cu2cl_cub_device.h"

namespace cub {
namespace detail {

using parallel::NoValue;

struct RadixBits {
    bool descending;
    int begin, end;
};

template <class Key, class Value>
cudaError_t radix_sort(Scratch &scratch, size_t count, const Key *keys, Key *keys_out,
                       const Value *values, Value *values_out, RadixBits bits,
                       cudaStream_t stream) {
    static_assert(is_radix_key<Key>, "the keys of a radix sort must be numbers");
    return parallel::radix_sort(scratch, count, keys, keys_out, values, values_out, bits.descending,
                                bits.begin, bits.end, stream);
}

// The arrays of a sort. Those of a DoubleBuffer change places once it has run.
template <class T> struct Arrays {
    const T *in;
    T *out;
    int *selector;

    void finish() const {
        if (selector) *selector ^= 1;
    }
};
template <class T> Arrays<T> arrays(const T *in, T *out) { return {in, out, nullptr}; }
template <class T> Arrays<T> arrays(DoubleBuffer<T> &buffer) {
    return {buffer.Current(), buffer.Alternate(), &buffer.selector};
}
inline Arrays<NoValue> no_values() { return {nullptr, nullptr, nullptr}; }

template <class Key, class Value, class Work>
cudaError_t sort_arrays(void *memory, size_t &bytes, Arrays<Key> keys, Arrays<Value> values,
                        cudaStream_t stream, Work work) {
    cudaError_t error = detail::with_memory(memory, bytes, stream, work);
    if (memory && !error) {
        keys.finish();
        values.finish();
    }
    return error;
}

template <class Key, class Value>
cudaError_t sort(void *memory, size_t &bytes, Arrays<Key> keys, Arrays<Value> values, size_t count,
                 RadixBits bits, cudaStream_t stream) {
    return detail::sort_arrays(memory, bytes, keys, values, stream, [&](Scratch &scratch) {
        return detail::radix_sort(scratch, count, keys.in, keys.out, values.in, values.out, bits,
                                  stream);
    });
}

// ---- Segments ----

// An item's label is where its segment begins. One that is in no segment has its own place.
struct Labels {
    unsigned *order, *labels, *ordered_labels;
    bool *is_inside;

    __host__ __device__ void operator()(size_t i) const {
        order[i] = labels[i] = i;
        is_inside[i] = false;
    }
};

// A block for each segment.
template <class Begins, class Ends> struct LabelSegments {
    Labels all;
    Read<Begins> begins;
    Read<Ends> ends;

#ifdef __CUDACC__
    __device__ void operator()() const {
        long long begin = begins(blockIdx.x), end = ends(blockIdx.x);
        for (long long i = begin + threadIdx.x; i < end; i += parallel::block_threads) {
            all.labels[i] = begin;
            all.is_inside[i] = true;
        }
    }
#endif
};

struct OrderLabels {
    Labels all;
    __host__ __device__ void operator()(size_t i) const {
        all.ordered_labels[i] = all.labels[all.order[i]];
    }
};

template <class T> struct GatherInside {
    Labels all;
    const T *in;
    T *out;

    __host__ __device__ void operator()(size_t i) const {
        if (all.is_inside[i]) out[i] = in[all.order[i]];
    }
};

template <class T>
cudaError_t gather_inside(size_t count, Labels all, Arrays<T> items, cudaStream_t stream) {
    if constexpr (std::is_same<T, NoValue>::value) return cudaSuccess;
    else return parallel::for_each_index(count, GatherInside<T>{all, items.in, items.out}, stream);
}

// Sorts the places of all items by key and then by label, however long the segments are.
template <class Key, class Value, class Begins, class Ends>
cudaError_t sort_segments(void *memory, size_t &bytes, Arrays<Key> keys, Arrays<Value> values,
                          size_t count, size_t segments, Begins begins, Ends ends, RadixBits bits,
                          cudaStream_t stream) {
    RadixBits label_bits{false, 0, 1};
    while (count >> label_bits.end) label_bits.end++;
    return detail::sort_arrays(memory, bytes, keys, values, stream, [&](Scratch &scratch) {
        Labels all{scratch.take<unsigned>(count), scratch.take<unsigned>(count),
                   scratch.take<unsigned>(count), scratch.take<bool>(count)};
        Key *sorted = scratch.take<Key>(count);
        auto by_key = [&] {
            return detail::radix_sort(scratch, count, keys.in, sorted, all.order, all.order, bits,
                                      stream);
        };
        auto by_label = [&] {
            return detail::radix_sort(scratch, count, all.ordered_labels, all.ordered_labels,
                                      all.order, all.order, label_bits, stream);
        };
        cudaError_t error = cudaSuccess;
        if (scratch.is_sizing()) return (error = by_key()) ? error : by_label();
        if (count == 0 || segments == 0) return error;
        LabelSegments<Begins, Ends> label{all, {begins}, {ends}};
        if (!error) error = parallel::for_each_index(count, all, stream);
        if (!error) error = parallel::launch(label, segments, stream);
        if (!error) error = by_key();
        if (!error) error = parallel::for_each_index(count, OrderLabels{all}, stream);
        if (!error) error = by_label();
        if (!error) error = detail::gather_inside(count, all, keys, stream);
        if (!error) error = detail::gather_inside(count, all, values, stream);
        return error;
    });
}

// ---- Merge sorts ----

// Where items are sorted: in the output if that is plain memory, or else in a copy.
template <class Input, class Output> struct Staged {
    using T = ValueOf<Output>;
    static constexpr bool is_plain = std::is_pointer<Output>::value;
    Input input;
    Output output;
    T *items;

    Staged(Input from, Output to, Scratch &scratch, size_t count) : input(from), output(to) {
        if constexpr (is_plain) items = output;
        else items = scratch.take<T>(count);
    }
    cudaError_t fill(size_t count, cudaStream_t stream) const {
        return detail::copy(count, input, items, stream);
    }
    cudaError_t drain(size_t count, cudaStream_t stream) const {
        return detail::copy(count, items, output, stream);
    }
};

template <class Keys, class Values, class KeysOut, class ValuesOut, class Less>
cudaError_t merge_sort(void *memory, size_t &bytes, Keys keys_in, Values values_in,
                       KeysOut keys_out, ValuesOut values_out, size_t count, Less less,
                       cudaStream_t stream) {
    return detail::with_memory(memory, bytes, stream, [&](Scratch &scratch) {
        Staged<Keys, KeysOut> keys(keys_in, keys_out, scratch, count);
        Staged<Values, ValuesOut> values(values_in, values_out, scratch, count);
        size_t copied = scratch.is_sizing() ? 0 : count;
        cudaError_t error = keys.fill(copied, stream);
        if (!error) error = values.fill(copied, stream);
        if (!error)
            error = parallel::merge_sort(scratch, count, keys.items, values.items, less, stream);
        if (!error) error = keys.drain(copied, stream);
        return error ? error : values.drain(copied, stream);
    });
}

}  // namespace detail

// Declares a sort of keys and one of pairs, each on arrays and on DoubleBuffers. The macros that
// it names give the further template parameters, the further parameters, and the call.
#define CU2CL_CUB_SORTS(Keys, Pairs, descending)                                                   \
    template <class Key CU2CL_CUB_TYPES>                                                           \
    static cudaError_t Keys(void *memory, size_t &bytes, const Key *keys, Key *keys_out,           \
                            CU2CL_CUB_REST) {                                                      \
        return CU2CL_CUB_CALL(detail::arrays(keys, keys_out), detail::no_values(), descending);    \
    }                                                                                              \
    template <class Key CU2CL_CUB_TYPES>                                                           \
    static cudaError_t Keys(void *memory, size_t &bytes, DoubleBuffer<Key> &keys,                  \
                            CU2CL_CUB_REST) {                                                      \
        return CU2CL_CUB_CALL(detail::arrays(keys), detail::no_values(), descending);              \
    }                                                                                              \
    template <class Key, class Value CU2CL_CUB_TYPES>                                              \
    static cudaError_t Pairs(void *memory, size_t &bytes, const Key *keys, Key *keys_out,          \
                             const Value *values, Value *values_out, CU2CL_CUB_REST) {             \
        return CU2CL_CUB_CALL(detail::arrays(keys, keys_out), detail::arrays(values, values_out),  \
                              descending);                                                         \
    }                                                                                              \
    template <class Key, class Value CU2CL_CUB_TYPES>                                              \
    static cudaError_t Pairs(void *memory, size_t &bytes, DoubleBuffer<Key> &keys,                 \
                             DoubleBuffer<Value> &values, CU2CL_CUB_REST) {                        \
        return CU2CL_CUB_CALL(detail::arrays(keys), detail::arrays(values), descending);           \
    }
#define CU2CL_CUB_BITS int begin_bit = 0, int end_bit = 8 * sizeof(Key), CU2CL_CUB_STREAM

struct DeviceRadixSort {
#define CU2CL_CUB_TYPES
#define CU2CL_CUB_REST size_t count, CU2CL_CUB_BITS
#define CU2CL_CUB_CALL(keys, values, descending) \
    detail::sort(memory, bytes, keys, values, count, {descending, begin_bit, end_bit}, stream)
    CU2CL_CUB_SORTS(SortKeys, SortPairs, false)
    CU2CL_CUB_SORTS(SortKeysDescending, SortPairsDescending, true)
#undef CU2CL_CUB_CALL
#undef CU2CL_CUB_REST
#undef CU2CL_CUB_TYPES
};

#define CU2CL_CUB_TYPES , class Begins, class Ends

struct DeviceSegmentedRadixSort {
#define CU2CL_CUB_REST size_t count, size_t segments, Begins begins, Ends ends, CU2CL_CUB_BITS
#define CU2CL_CUB_CALL(keys, values, descending)                                       \
    detail::sort_segments(memory, bytes, keys, values, count, segments, begins, ends, \
                          {descending, begin_bit, end_bit}, stream)
    CU2CL_CUB_SORTS(SortKeys, SortPairs, false)
    CU2CL_CUB_SORTS(SortKeysDescending, SortPairsDescending, true)
#undef CU2CL_CUB_CALL
#undef CU2CL_CUB_REST
};

struct DeviceSegmentedSort {
#define CU2CL_CUB_REST size_t count, size_t segments, Begins begins, Ends ends, CU2CL_CUB_STREAM
#define CU2CL_CUB_CALL(keys, values, descending)                                       \
    detail::sort_segments(memory, bytes, keys, values, count, segments, begins, ends, \
                          {descending, 0, 8 * sizeof(Key)}, stream)
    CU2CL_CUB_SORTS(SortKeys, SortPairs, false)
    CU2CL_CUB_SORTS(SortKeysDescending, SortPairsDescending, true)
    CU2CL_CUB_SORTS(StableSortKeys, StableSortPairs, false)
    CU2CL_CUB_SORTS(StableSortKeysDescending, StableSortPairsDescending, true)
#undef CU2CL_CUB_CALL
#undef CU2CL_CUB_REST
};

#undef CU2CL_CUB_TYPES
#undef CU2CL_CUB_BITS
#undef CU2CL_CUB_SORTS

struct DeviceMergeSort {
#define CU2CL_CUB_SORTS(Name)                                                                      \
    template <class Keys, class Values, class KeysOut, class ValuesOut, class Less>                \
    static cudaError_t Name##PairsCopy(void *memory, size_t &bytes, Keys keys, Values values,      \
                                       KeysOut keys_out, ValuesOut values_out, size_t count,       \
                                       Less less, CU2CL_CUB_STREAM) {                              \
        return detail::merge_sort(memory, bytes, keys, values, keys_out, values_out, count, less,  \
                                  stream);                                                         \
    }                                                                                              \
    template <class Keys, class Values, class Less>                                                \
    static cudaError_t Name##Pairs(void *memory, size_t &bytes, Keys keys, Values values,          \
                                   size_t count, Less less, CU2CL_CUB_STREAM) {                    \
        return detail::merge_sort(memory, bytes, keys, values, keys, values, count, less, stream); \
    }                                                                                              \
    template <class Keys, class KeysOut, class Less>                                               \
    static cudaError_t Name##KeysCopy(void *memory, size_t &bytes, Keys keys, KeysOut keys_out,    \
                                      size_t count, Less less, CU2CL_CUB_STREAM) {                 \
        detail::NoValue *none = nullptr;                                                           \
        return detail::merge_sort(memory, bytes, keys, none, keys_out, none, count, less, stream); \
    }                                                                                              \
    template <class Keys, class Less>                                                              \
    static cudaError_t Name##Keys(void *memory, size_t &bytes, Keys keys, size_t count, Less less, \
                                  CU2CL_CUB_STREAM) {                                              \
        return Name##KeysCopy(memory, bytes, keys, keys, count, less, stream);                     \
    }
    CU2CL_CUB_SORTS(Sort)
    CU2CL_CUB_SORTS(StableSort)
#undef CU2CL_CUB_SORTS
};

}  // namespace cub

#endif
