// SPDX-License-Identifier: 0BSD
// BlockReduce, BlockScan and BlockHistogram.
//
// One thread works through each row of 32 values in shared memory. That takes a few barriers, where
// shuffles would take a dozen on a device without warps. All algorithms keep the order of operands.
#ifndef CU2CL_CUB_BLOCKS_H
#define CU2CL_CUB_BLOCKS_H
#pragma GCC system_header

#include "cu2cl_cub_threads.h"

namespace cub {

enum BlockReduceAlgorithm {
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
    BLOCK_REDUCE_RAKING,
    BLOCK_REDUCE_WARP_REDUCTIONS,
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };

namespace detail {

// How many neighbouring lanes share a place in shared memory, so that a block's take up to 4 KiB.
// CUB's take less still, and a kernel may need the rest.
constexpr int lanes_per_slot(size_t bytes) {
    int lanes = 1;
    while (lanes < 32 && bytes > 4096u * lanes) lanes *= 2;
    return lanes;
}

#ifdef __CUDACC__
// The lanes of this thread's warp that a block has.
template <int Threads> __device__ unsigned lanes_present(int rank) {
    return rank < Threads / 32 * 32 || Threads % 32 == 0 ? 0xffffffffu : (1u << Threads % 32) - 1;
}

// Combines values in pairs, as a warp's shuffles would.
template <int Count, class T, class Op> __device__ T fold_pairs(const T *values, Op op) {
    if constexpr (Count == 1) {
        return values[0];
    } else {
        T left = detail::fold_pairs<Count / 2>(values, op);
        T right = detail::fold_pairs<Count / 2>(values + Count / 2, op);
        return op(left, right);
    }
}

template <class T, class Op> __device__ T fold_pairs_in_place(T *values, int count, Op op) {
    for (int by = 1; by < count; by *= 2) {
        for (int i = 0; i + by < count; i += 2 * by) values[i] = op(values[i], values[i + by]);
    }
    return values[0];
}
#endif

}  // namespace detail

// Values are combined in the order of CUB's default algorithm, so that floats round alike.
template <class T, int DimX, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int DimY = 1,
          int DimZ = 1, int = 0>
class BlockReduce {
    using Team = detail::Block<DimX, DimY, DimZ>;
    enum {
        threads = Team::size,
        rows = (threads + 31) / 32,
        lanes = detail::lanes_per_slot(threads * sizeof(T)),
        columns = 32 / lanes,
    };

public:
    struct TempStorage {
        detail::Slots<T, rows * (columns + 1)> values;  // each row ends with its total
    };

#ifdef __CUDACC__
    CU2CL_CUB_CONSTRUCTORS(BlockReduce)

    // The result is in the first thread.
    template <class Op> __device__ T Reduce(T input, Op op, int valid = threads) {
        int rank = Team::rank();
        if (valid > threads) valid = threads;
        if constexpr (lanes > 1) {
            valid = among_present(valid);
            unsigned present = detail::lanes_present<threads>(rank);
            for (int by = 1; by < lanes; by *= 2) {
                T above = detail::shuffle<detail::from_above>(present, input, by);
                if (rank % lanes + by < lanes && rank + by < valid) input = op(input, above);
            }
            if (rank % lanes == 0) storage.values[rank / lanes + rank / 32] = input;
            __syncthreads();
        } else {
            storage.values[detail::padded(rank)] = input;
            valid = among_present(valid);
        }
        if (rank * 32 < valid) {
            T *row = &storage.values[rank * (columns + 1)];
            int filled = (valid - rank * 32 + lanes - 1) / lanes;
            if (filled >= columns) input = detail::fold_pairs<columns>(row, op);
            else input = detail::fold_pairs_in_place(row, filled, op);
            row[columns] = input;
        }
        __syncthreads();
        if (rank == 0) {
            for (int row = 1; row * 32 < valid; row++)
                input = op(input, storage.values[row * (columns + 1) + columns]);
        }
        return input;
    }
    template <int Items, class Op> __device__ T Reduce(T (&inputs)[Items], Op op) {
        return Reduce(T(cub::ThreadReduce(inputs, op)), op);
    }

    __device__ T Sum(T input, int valid = threads) { return Reduce(input, cub::Sum(), valid); }
    template <int Items> __device__ T Sum(T (&inputs)[Items]) { return Reduce(inputs, cub::Sum()); }

private:
    // A barrier. CUB wants all threads to call, but programs leave out those past the end of their
    // data, and count on shared memory that happens to hold zeros.
    static __device__ int among_present(int valid) {
        int present = __syncthreads_count(1);
        return present < valid ? present : valid;
    }

    TempStorage &storage;
#endif
};

template <class T, int DimX, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int DimY = 1, int DimZ = 1,
          int = 0>
class BlockScan {
    using Team = detail::Block<DimX, DimY, DimZ>;
    enum { threads = Team::size, rows = (threads + 31) / 32 };

    // `Output` is T, or an array of them. `Extra` is the aggregate to set, or a callback that is
    // given the aggregate and returns what comes before the block.
    template <class Output>
    using Input = std::conditional_t<std::is_array<Output>::value, const Output &, T>;
    template <class Op>
    using IfOperator =
        std::enable_if_t<!std::is_same<Op, T>::value && !std::is_arithmetic<Op>::value>;

public:
    struct TempStorage {
        detail::Tile<T, threads> values;
        detail::Slots<T, rows + 1> totals;  // up to each row's end, and then what a callback gave
    };

#ifdef __CUDACC__
    CU2CL_CUB_CONSTRUCTORS(BlockScan)

    template <class Output> __device__ void ExclusiveSum(Input<Output> input, Output &output) {
        scan<false>(input, output, cub::Sum(), T());
    }
    template <class Output, class Extra>
    __device__ void ExclusiveSum(Input<Output> input, Output &output, Extra &extra) {
        if constexpr (std::is_same<Extra, T>::value)
            extra = scan<false>(input, output, cub::Sum(), T());
        else
            scan<false>(input, output, cub::Sum(), Callback<Extra>{&extra});
    }
    template <class Output> __device__ void InclusiveSum(Input<Output> input, Output &output) {
        scan<true>(input, output, cub::Sum(), NullType());
    }
    template <class Output, class Extra>
    __device__ void InclusiveSum(Input<Output> input, Output &output, Extra &extra) {
        InclusiveScan(input, output, cub::Sum(), extra);
    }

#define CU2CL_CUB_SCANS(Name, inclusive)                                                           \
    template <class Output, class Op>                                                              \
    __device__ void Name(Input<Output> input, Output &output, Op op) {                             \
        scan<inclusive>(input, output, op, NullType());                                            \
    }                                                                                              \
    template <class Output, class Op, class Extra, class = IfOperator<Op>>                         \
    __device__ void Name(Input<Output> input, Output &output, Op op, Extra &extra) {               \
        if constexpr (std::is_same<Extra, T>::value)                                               \
            extra = scan<inclusive>(input, output, op, NullType());                                \
        else                                                                                       \
            scan<inclusive>(input, output, op, Callback<Extra>{&extra});                           \
    }                                                                                              \
    template <class Output, class Op>                                                              \
    __device__ void Name(Input<Output> input, Output &output, T initial, Op op) {                  \
        scan<inclusive>(input, output, op, initial);                                               \
    }                                                                                              \
    template <class Output, class Op>                                                              \
    __device__ void Name(Input<Output> input, Output &output, T initial, Op op, T &aggregate) {    \
        aggregate = scan<inclusive>(input, output, op, initial);                                   \
    }
    CU2CL_CUB_SCANS(ExclusiveScan, false)
    CU2CL_CUB_SCANS(InclusiveScan, true)
#undef CU2CL_CUB_SCANS

private:
    template <class Function> struct Callback {
        Function *function;
    };

    template <bool Inclusive, class Op, class Start>
    __device__ T scan(T input, T &output, Op op, Start start) {
        return scan_items<Inclusive, 1>(&input, &output, op, start);
    }
    template <bool Inclusive, int Items, class Op, class Start>
    __device__ T scan(const T (&input)[Items], T (&output)[Items], Op op, Start start) {
        return scan_items<Inclusive, Items>(input, output, op, start);
    }

    // Returns the aggregate, which leaves out the start.
    template <bool Inclusive, int Items, class Op, class Start>
    __device__ T scan_items(const T *input, T *output, Op op, Start start) {
        T before = input[0];
        for (int i = 1; i < Items; i++) before = op(before, input[i]);
        before = scan_threads(before, op);
        T aggregate = storage.totals[rows - 1];

        bool is_first = Team::rank() == 0;
        if constexpr (!std::is_same<Start, NullType>::value) {
            T prefix = prefix_from(start, aggregate);
            before = is_first ? prefix : T(op(prefix, before));
            is_first = false;
        }
        for (int i = 0; i < Items; i++) {
            T through = is_first && i == 0 ? input[i] : T(op(before, input[i]));
            output[i] = Inclusive ? through : before;
            before = through;
        }
        return aggregate;
    }

    // What the threads before this one add up to. The first keeps its own value.
    template <class Op> __device__ T scan_threads(T value, Op op) {
        int rank = Team::rank();
        storage.values[detail::padded(rank)] = value;
        __syncthreads();
        if (rank < rows) {
            T *row = &storage.values[rank * 33];
            T total = row[0];
            for (int i = 1; i < 32; i++) {
                if (threads % 32 == 0 || rank * 32 + i < threads) {
                    T next = row[i];
                    row[i] = total;
                    total = op(total, next);
                }
            }
            storage.totals[rank] = total;
        }
        __syncthreads();
        if constexpr (rows > 1) {
            if (rank == 0) {
                T total = storage.totals[0];
                for (int row = 1; row < rows; row++) {
                    total = op(total, storage.totals[row]);
                    storage.totals[row] = total;
                }
            }
            __syncthreads();
        }
        T in_row = storage.values[detail::padded(rank)];
        if (rank < 32) return in_row;
        T above = storage.totals[rank / 32 - 1];
        return rank % 32 == 0 ? above : T(op(above, in_row));
    }

    __device__ T prefix_from(T initial, T) { return initial; }

    // The whole first warp calls it, so that each of its threads keeps the callback's state.
    template <class Function> __device__ T prefix_from(Callback<Function> callback, T aggregate) {
        if (Team::rank() < 32) {
            T prefix = (*callback.function)(aggregate);
            if (Team::rank() == 0) storage.totals[rows] = prefix;
        }
        __syncthreads();
        return storage.totals[rows];
    }

    TempStorage &storage;
#endif
};

template <class T, int DimX, int Items, int Bins, BlockHistogramAlgorithm Way = BLOCK_HISTO_SORT,
          int DimY = 1, int DimZ = 1, int = 0>
class BlockHistogram {
    using Team = detail::Block<DimX, DimY, DimZ>;

public:
    struct TempStorage {
        unsigned counts[Way == BLOCK_HISTO_SORT ? Bins : 1];
    };

#ifdef __CUDACC__
    CU2CL_CUB_CONSTRUCTORS(BlockHistogram)

    template <class Counter> __device__ void InitHistogram(Counter *histogram) {
        for (int bin = Team::rank(); bin < Bins; bin += Team::size) histogram[bin] = 0;
    }

    template <class Counter> __device__ void Histogram(T (&items)[Items], Counter *histogram) {
        InitHistogram(histogram);
        __syncthreads();
        Composite(items, histogram);
    }

    // BLOCK_HISTO_SORT allows counters that have no atomic addition.
    template <class Counter> __device__ void Composite(T (&items)[Items], Counter *histogram) {
        if constexpr (Way == BLOCK_HISTO_ATOMIC) {
            for (int i = 0; i < Items; i++) atomicAdd(histogram + items[i], Counter(1));
        } else {
            InitHistogram(storage.counts);
            __syncthreads();
            for (int i = 0; i < Items; i++) atomicAdd(&storage.counts[items[i]], 1u);
            __syncthreads();
            for (int bin = Team::rank(); bin < Bins; bin += Team::size)
                histogram[bin] += storage.counts[bin];
        }
    }

private:
    TempStorage &storage;
#endif
};

}  // namespace cub

#endif
