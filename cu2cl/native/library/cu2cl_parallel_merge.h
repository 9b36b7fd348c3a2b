// SPDX-License-Identifier: 0BSD
// A stable merge sort, for any keys and any comparison.
#ifndef CU2CL_PARALLEL_MERGE_H
#define CU2CL_PARALLEL_MERGE_H
#pragma GCC system_header

#include <utility>

#include "cu2cl_parallel_launch.h"

namespace cu2cl_parallel {

// Merges neighbouring sorted runs of `width`. Each call writes one piece of the result.
template <class Key, class Value, class Less> struct MergePieces {
    size_t count, width, piece;
    Key *keys, *keys_out;
    Value *values, *values_out;
    mutable Less less;

    __host__ __device__ size_t limited(size_t i) const { return i < count ? i : count; }

    __host__ __device__ void operator()(size_t number) const {
        size_t out = number * piece, begin = out & ~(2 * width - 1);
        size_t middle = limited(begin + width), end = limited(middle + width);
        size_t left = begin + taken_from_left(begin, middle, end, out - begin);
        size_t right = middle + (out - left);
        for (size_t last = limited(out + piece); out < last; ++out) {
            bool is_right = right < end && (left == middle || less(keys[right], keys[left]));
            size_t from = is_right ? right++ : left++;
            keys_out[out] = keys[from];
            if constexpr (!std::is_same<Value, NoValue>::value) values_out[out] = values[from];
        }
    }

    // How many of the first `taken` elements of the result come from the left run.
    __host__ __device__ size_t taken_from_left(size_t begin, size_t middle, size_t end,
                                               size_t taken) const {
        size_t low = taken > end - middle ? taken - (end - middle) : 0;
        size_t high = taken < middle - begin ? taken : middle - begin;
        while (low < high) {
            size_t probe = (low + high) / 2;
            if (less(keys[middle + (taken - 1 - probe)], keys[begin + probe]))
                high = probe;
            else
                low = probe + 1;
        }
        return low;
    }
};

template <class Key, class Value, class Less>
cudaError_t merge_sort(Scratch &scratch, size_t count, Key *keys, Value *values, Less less,
                       cudaStream_t stream) {
    Key *spare_keys = scratch.take<Key>(count);
    Value *spare_values = scratch.take<Value>(std::is_same<Value, NoValue>::value ? 0 : count);
    if (scratch.is_sizing()) return cudaSuccess;
    MergePieces<Key, Value, Less> pass{count, 1, 2, keys, spare_keys, values, spare_values, less};
    for (; pass.width < count; pass.width *= 2) {
        pass.piece = pass.width < 4 ? 2 * pass.width : 8;
        if (cudaError_t error = for_each_index(divided_up(count, pass.piece), pass, stream))
            return error;
        std::swap(pass.keys, pass.keys_out);
        std::swap(pass.values, pass.values_out);
    }
    if (cudaError_t error = cu2cl_parallel::copy(keys, pass.keys, count, stream)) return error;
    return cu2cl_parallel::copy(values, pass.values, count, stream);
}

}  // namespace cu2cl_parallel

#endif
