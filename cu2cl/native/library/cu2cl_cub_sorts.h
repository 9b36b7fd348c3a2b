// SPDX-License-Identifier: 0BSD
// BlockMergeSort, WarpMergeSort and BlockRadixSort. All are one stable merge sort, which needs no
// warp operations and whose time does not depend on the width of the keys.
#ifndef CU2CL_CUB_SORTS_H
#define CU2CL_CUB_SORTS_H
#pragma GCC system_header

#include "cu2cl_cub_blocks.h"

namespace cub {
namespace detail {

template <class Key, class Value, class Team, int Items> class MergeSort {
protected:
    enum { count = Team::size * Items, has_values = !std::is_same<Value, NullType>::value };

public:
    union TempStorage {
        Tile<Key, count> keys;
        Tile<Value, has_values ? count : 1> values;
    };

#ifdef __CUDACC__
    CU2CL_CUB_CONSTRUCTORS(MergeSort)

    __device__ unsigned get_linear_tid() const { return Team::rank(); }

#define CU2CL_CUB_SORTS(Name)                                                                      \
    template <class Less> __device__ void Name(Key (&keys)[Items], Less less) {                    \
        sort<false, false>(keys, nullptr, less, count);                                            \
    }                                                                                              \
    template <class Less>                                                                          \
    __device__ void Name(Key (&keys)[Items], Value (&values)[Items], Less less) {                  \
        sort<has_values, false>(keys, values, less, count);                                        \
    }                                                                                              \
    template <class Less>                                                                          \
    __device__ void Name(Key (&keys)[Items], Less less, int valid, Key otherwise) {                \
        pad(keys, valid, otherwise);                                                               \
        sort<false, false>(keys, nullptr, less, valid);                                            \
    }                                                                                              \
    template <class Less>                                                                          \
    __device__ void Name(Key (&keys)[Items], Value (&values)[Items], Less less, int valid,         \
                         Key otherwise) {                                                          \
        pad(keys, valid, otherwise);                                                               \
        sort<has_values, false>(keys, values, less, valid);                                        \
    }
    CU2CL_CUB_SORTS(Sort)
    CU2CL_CUB_SORTS(StableSort)
#undef CU2CL_CUB_SORTS

protected:
    // Sorts the first `valid` items.
    template <bool WithValues, bool ToStriped, class Less>
    __device__ void sort(Key (&keys)[Items], Value *values, Less less, int valid) {
        int rank = Team::rank(), first = rank * Items, sources[Items];
        if (valid > count) valid = count;
        sort_own<WithValues>(keys, values, less, valid - first);
        for (int threads = 1; threads < Team::size; threads *= 2) {
            Team::sync();
            for (int i = 0; i < Items; i++) storage.keys[padded(first + i)] = keys[i];
            Team::sync();
            merge(keys, sources, less, (rank & -2 * threads) * Items, threads * Items, valid);
            if constexpr (WithValues) gather(storage.values, values, sources);
        }
        if constexpr (ToStriped) {
            for (int i = 0; i < Items; i++) sources[i] = rank + i * Team::size;
            gather(storage.keys, keys, sources);
            if constexpr (WithValues) gather(storage.values, values, sources);
        }
    }

private:
    static __device__ void pad(Key (&keys)[Items], int valid, Key otherwise) {
        for (int i = 0; i < Items; i++) {
            if (Team::rank() * Items + i >= valid) keys[i] = otherwise;
        }
    }

    // Swaps only neighbours, at places that are known when compiling.
    template <bool WithValues, class Less>
    static __device__ void sort_own(Key (&keys)[Items], Value *values, Less less, int valid) {
#pragma unroll
        for (int round = 0; round < Items; round++) {
#pragma unroll
            for (int i = 1 + round % 2; i < Items; i += 2) {
                if (i < valid && less(keys[i], keys[i - 1])) {
                    swap_down(keys + i);
                    if constexpr (WithValues) swap_down(values + i);
                }
            }
        }
    }

    template <class T> static __device__ void swap_down(T *item) {
        T upper = item[0];
        item[0] = item[-1];
        item[-1] = upper;
    }

    // Takes this thread's share of the merge of the two runs of `length` that begin at `start`.
    template <class Less>
    __device__ void merge(Key (&keys)[Items], int (&sources)[Items], Less less, int start,
                          int length, int valid) {
        int first = Team::rank() * Items;
        int middle = min(start + length, valid), end = min(middle + length, valid);
        int left = max(start, first - (end - middle)), high = first < end ? min(first, middle) : 0;
        while (left < high) {
            int guess = (left + high) / 2;
            if (less(key(middle + first - guess - 1), key(guess))) high = guess;
            else left = guess + 1;
        }
        int right = middle + first - left;
#pragma unroll
        for (int i = 0; i < Items; i++) {
            sources[i] = first + i;
            if (first + i < end) {
                bool is_right = left >= middle || (right < end && less(key(right), key(left)));
                sources[i] = is_right ? right++ : left++;
                keys[i] = key(sources[i]);
            }
        }
    }

    __device__ Key key(int at) { return storage.keys[padded(at)]; }

    template <class Shared, class T>
    static __device__ void gather(Shared &tile, T *items, const int (&sources)[Items]) {
        Team::sync();
        for (int i = 0; i < Items; i++) tile[padded(Team::rank() * Items + i)] = items[i];
        Team::sync();
        for (int i = 0; i < Items; i++) items[i] = tile[padded(sources[i])];
    }

    TempStorage &storage;
#endif
};

template <class Key, class Value, class Team, int Items>
class RadixSort : MergeSort<Key, Value, Team, Items> {
    using Base = MergeSort<Key, Value, Team, Items>;
    enum { bits = 8 * sizeof(Key) };

public:
    using TempStorage = typename Base::TempStorage;

#ifdef __CUDACC__
    __device__ RadixSort() {}
    __device__ RadixSort(TempStorage &given) : Base(given) {}

#define CU2CL_CUB_SORTS(Name, descending, to_striped)                                              \
    __device__ void Name(Key (&keys)[Items], int begin_bit = 0, int end_bit = bits) {              \
        RadixOrder<Key> order(begin_bit, end_bit, descending);                                     \
        this->template sort<false, to_striped>(keys, nullptr, order, Base::count);                 \
    }                                                                                              \
    __device__ void Name(Key (&keys)[Items], Value (&values)[Items], int begin_bit = 0,            \
                         int end_bit = bits) {                                                     \
        RadixOrder<Key> order(begin_bit, end_bit, descending);                                     \
        this->template sort<Base::has_values, to_striped>(keys, values, order, Base::count);       \
    }
    CU2CL_CUB_SORTS(Sort, false, false)
    CU2CL_CUB_SORTS(SortDescending, true, false)
    CU2CL_CUB_SORTS(SortBlockedToStriped, false, true)
    CU2CL_CUB_SORTS(SortDescendingBlockedToStriped, true, true)
#undef CU2CL_CUB_SORTS
#endif
};

}  // namespace detail

template <class Key, int DimX, int Items, class Value = NullType, int DimY = 1, int DimZ = 1>
using BlockMergeSort = detail::MergeSort<Key, Value, detail::Block<DimX, DimY, DimZ>, Items>;

template <class Key, int Items, int Lanes = 32, class Value = NullType, int = 0>
using WarpMergeSort = detail::MergeSort<Key, Value, detail::Warp<Lanes>, Items>;

template <class Key, int DimX, int Items, class Value = NullType, int = 4, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS,
          cudaSharedMemConfig = cudaSharedMemBankSizeFourByte, int DimY = 1, int DimZ = 1, int = 0>
using BlockRadixSort = detail::RadixSort<Key, Value, detail::Block<DimX, DimY, DimZ>, Items>;

}  // namespace cub

#endif
