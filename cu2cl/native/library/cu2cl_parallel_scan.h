// SPDX-License-Identifier: 0BSD
// Reductions and scans. Each block totals its stretch, and one block then combines the totals.
#ifndef CU2CL_PARALLEL_SCAN_H
#define CU2CL_PARALLEL_SCAN_H
#pragma GCC system_header

#include <functional>

#include "cu2cl_parallel_launch.h"

namespace cu2cl_parallel {

// An operator says `using commutative = void;` if the order of two numbers does not matter to it.
template <class Op, class = void> struct IsCommutative : std::false_type {};
template <class Op> struct IsCommutative<Op, typename Op::commutative> : std::true_type {};
template <class T> struct IsCommutative<std::plus<T>, void> : std::true_type {};

struct Plus {
    using commutative = void;
    template <class T> __host__ __device__ T operator()(T a, T b) const { return a + b; }
};

// A block's threads form 16 groups of 16. A gap after each keeps them in different memory banks.
constexpr unsigned group_threads = 16, padded_threads = block_threads + group_threads;

#ifdef __CUDACC__
__device__ inline unsigned padded(unsigned thread) { return thread + thread / group_threads; }

// Replaces the values of the first `active` threads by running totals within each group.
template <class T, class Op> __device__ void scan_groups(T *totals, unsigned active, Op &op) {
    __syncthreads();
    unsigned first = threadIdx.x * group_threads;
    if (first < active) {
        T *group = totals + padded(first);
        T total = group[0];
#pragma unroll
        for (unsigned k = 1; k < group_threads; ++k)
            if (first + k < active) group[k] = total = op(total, group[k]);
    }
    __syncthreads();
}

// After scan_groups, the total of the threads up to and including `last`.
template <class T, class Op> __device__ T total_through(T *totals, unsigned last, Op &op) {
    T total = totals[padded(last)];
    for (unsigned group = last / group_threads; group > 0; --group)
        total = op(totals[padded(group * group_threads - 1)], total);
    return total;
}
#endif

// Calls write(block, total) with the total of each stretch, in any order of its elements.
template <class T, class Read, class Init, class Op, class Write> struct Reduce {
    static constexpr Order order = Order::backwards;
    mutable Read read;
    Init init;
    mutable Op op;
    mutable Write write;

#ifdef __CUDACC__
    __device__ void operator()(unsigned block, size_t begin, size_t end) const {
        __shared__ Stored<T> total_storage[padded_threads];
        T *totals = (T *)total_storage;
        unsigned active = end - begin < block_threads ? end - begin : block_threads;
        if (threadIdx.x < active) totals[padded(threadIdx.x)] = strided(begin + threadIdx.x, end);
        scan_groups(totals, active, op);
        if (threadIdx.x == 0) finish(block, totals, active);
    }

    __device__ T strided(size_t i, size_t end) const {
        constexpr unsigned batch = sizeof(T) <= 16 ? 8 : 1;  // loads in flight
        T total = read(i);
        i += block_threads;
        for (; i + (batch - 1) * block_threads < end; i += batch * block_threads) {
#pragma unroll
            for (unsigned k = 0; k < batch; ++k) total = with(total, i + k * block_threads);
        }
        for (; i < end; i += block_threads) total = with(total, i);
        return total;
    }

    __device__ T with(T total, size_t i) const {
        T next = read(i);
        return op(total, next);
    }

    __device__ void finish(unsigned block, T *totals, unsigned active) const {
        if constexpr (std::is_same<Init, NoValue>::value) {
            write(block, total_through(totals, active - 1, op));
        } else {
            T total = init;
            if (active) {
                T rest = total_through(totals, active - 1, op);
                total = op(total, rest);
            }
            write(block, total);
        }
    }
#endif
};

// Scans each stretch, tile by tile: exclusively if it has an initial value. With no Write it gives
// only each stretch's total, in the order of the elements.
template <class T, class Read, class Init, class Op, class Write> struct Scan {
    // Each thread takes this many neighbours. An odd number avoids conflicts between banks.
    static constexpr unsigned items = sizeof(T) <= 4 ? 15 : 60 / sizeof(T) | 1;
    static constexpr unsigned tile_size = items * block_threads;
    static constexpr bool is_exclusive = !std::is_same<Init, NoValue>::value;
    static constexpr bool is_totalling = std::is_same<Write, NoValue>::value;
    static constexpr Order order = is_totalling ? Order::backwards : Order::forwards;

    T *block_totals;  // running totals to start from, or where the totals go
    mutable Read read;
    Init init;
    mutable Op op;
    mutable Write write;

#ifdef __CUDACC__
    __device__ void operator()(unsigned block, size_t begin, size_t end) const {
        __shared__ Stored<T> tile_storage[1 + tile_size], total_storage[padded_threads];
        T *carry = (T *)tile_storage, *tile = carry + 1, *totals = (T *)total_storage;
        bool starts_with_carry = is_exclusive || (!is_totalling && block > 0);
        if (threadIdx.x == 0 && starts_with_carry) *carry = first_carry(block);
        for (size_t first = begin; first < end; first += tile_size) {
            unsigned count = end - first < tile_size ? end - first : tile_size;
            load(tile, first, count);
            if (threadIdx.x == 0 && (starts_with_carry || first > begin))
                tile[0] = op(*carry, tile[0]);
            scan(tile, totals, count);
            if constexpr (!is_totalling) store(is_exclusive ? carry : tile, first, count);
            if (threadIdx.x == 0) *carry = tile[count - 1];
            __syncthreads();
        }
        if constexpr (is_totalling)
            if (threadIdx.x == 0) block_totals[block] = *carry;
    }

    __device__ T first_carry(unsigned block) const {
        if constexpr (is_exclusive) {
            T start = init;
            if (block > 0) start = op(start, block_totals[block - 1]);
            return start;
        } else {
            return block_totals[block - 1];
        }
    }

    // A whole tile takes a loop with no test, so that all of its loads are in flight together.
    __device__ void load(T *tile, size_t first, unsigned count) const {
        if (count == tile_size) {
#pragma unroll
            for (unsigned k = 0; k < items; ++k) {
                T value = read(first + threadIdx.x + k * block_threads);
                tile[threadIdx.x + k * block_threads] = value;
            }
        } else {
            for (unsigned i = threadIdx.x; i < count; i += block_threads) {
                T value = read(first + i);
                tile[i] = value;
            }
        }
    }

    __device__ void store(const T *values, size_t first, unsigned count) const {
#pragma unroll
        for (unsigned k = 0; k < items; ++k) {
            unsigned i = threadIdx.x + k * block_threads;
            if (i < count) write(first + threadIdx.x + k * block_threads, values[i]);
        }
    }

    __device__ void scan(T *tile, T *totals, unsigned count) const {
        unsigned start = threadIdx.x * items;
        __syncthreads();
        if (start < count) {
            T total = tile[start];
#pragma unroll
            for (unsigned k = 1; k < items; ++k)
                if (start + k < count) total = op(total, tile[start + k]);
            totals[padded(threadIdx.x)] = total;
        }
        scan_groups(totals, (count + items - 1) / items, op);
        if (start < count) {
            T total = tile[start];
            if (threadIdx.x > 0) {
                T before = total_through(totals, threadIdx.x - 1, op);
                tile[start] = total = op(before, total);
            }
#pragma unroll
            for (unsigned k = 1; k < items; ++k)
                if (start + k < count) tile[start + k] = total = op(total, tile[start + k]);
        }
        __syncthreads();
    }
#endif
};

// Calls write(0, total). `op` is associative and commutative.
template <class T, class Read, class Op, class Write>
cudaError_t reduce(Scratch &scratch, size_t count, Read read, std::common_type_t<T> init, Op op,
                   Write write, cudaStream_t stream) {
    Division division = Division::of(count, 16 * block_threads);
    size_t blocks = count ? division.blocks() : 0;
    T *totals = scratch.take<T>(blocks);
    if (scratch.is_sizing()) return cudaSuccess;
    Reduce<T, Read, NoValue, Op, Writer<T *>> first{read, {}, op, {totals}};
    if (cudaError_t error = blocks ? launch(first, division, stream) : cudaSuccess) return error;
    Reduce<T, Reader<T *>, T, Op, Write> second{{totals}, init, op, write};
    return launch(second, Division{blocks, blocks}, stream);
}

// Leaves in `totals` the running totals of the stretches.
template <class T, class Read, class Op>
cudaError_t scan_stretches(Division division, Read read, Op op, T *totals, cudaStream_t stream) {
    unsigned blocks = division.blocks();
    cudaError_t error;
    if constexpr (IsCommutative<Op>::value && std::is_arithmetic<T>::value) {
        Reduce<T, Read, NoValue, Op, Writer<T *>> task{read, {}, op, {totals}};
        error = launch(task, division, stream);
    } else {
        Scan<T, Read, NoValue, Op, NoValue> task{totals, read, {}, op, {}};
        error = launch(task, division, stream);
    }
    using Across = Scan<T, Reader<T *>, NoValue, Op, Writer<T *>>;
    Across across{totals, {totals}, {}, op, {totals}};
    return error ? error : launch(across, Division{blocks, blocks}, stream);
}

template <class T, class Read, class Init, class Op, class Write>
cudaError_t scan(Scratch &scratch, size_t count, Read read, Init init, Op op, Write write,
                 cudaStream_t stream) {
    using Task = Scan<T, Read, Init, Op, Write>;
    Division division = Division::of(count, Task::tile_size);
    T *totals = scratch.take<T>(division.blocks());
    if (scratch.is_sizing() || count == 0) return cudaSuccess;
    if (division.blocks() > 1)
        if (cudaError_t error = scan_stretches(division, read, op, totals, stream)) return error;
    return launch(Task{totals, read, init, op, write}, division, stream);
}

// `op` is associative. write(i, ...) may overwrite what read(i) reads, but no other element.
template <class T, class Read, class Op, class Write>
cudaError_t inclusive_scan(Scratch &scratch, size_t count, Read read, Op op, Write write,
                           cudaStream_t stream) {
    return cu2cl_parallel::scan<T>(scratch, count, read, NoValue(), op, write, stream);
}

template <class T, class Read, class Op, class Write>
cudaError_t exclusive_scan(Scratch &scratch, size_t count, Read read, std::common_type_t<T> init,
                           Op op, Write write, cudaStream_t stream) {
    return cu2cl_parallel::scan<T>(scratch, count, read, init, op, write, stream);
}

}  // namespace cu2cl_parallel

#endif
