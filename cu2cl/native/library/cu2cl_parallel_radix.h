// SPDX-License-Identifier: 0BSD
// A stable radix sort of numbers, five bits at a time from the lowest.
//
// In each pass every block counts the digits of its stretch, a scan of the counts tells it where
// they go, and it then sorts tile after tile in shared memory so that its writes are in long runs.
#ifndef CU2CL_PARALLEL_RADIX_H
#define CU2CL_PARALLEL_RADIX_H
#pragma GCC system_header

#include "cu2cl_parallel_scan.h"

namespace cu2cl_parallel {

constexpr unsigned digit_bits = 5, digit_values = 1 << digit_bits;

template <size_t size> struct Unsigned;
template <> struct Unsigned<1> { using type = unsigned char; };
template <> struct Unsigned<2> { using type = unsigned short; };
template <> struct Unsigned<4> { using type = unsigned; };
template <> struct Unsigned<8> { using type = unsigned long long; };

// Finds a digit in the bits of a key, so that one kernel serves all types of a size.
template <class Bits> struct Digit {
    static constexpr Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);
    Bits like_zero;                     // a float's -0 counts as 0
    Bits flip_positive, flip_negative;  // the bits to invert, for the order of unsigned numbers
    unsigned shift, mask;

    template <class Key> static Digit of(bool is_descending) {
        bool is_float = !std::is_integral<Key>::value;
        Bits positive = is_float || std::is_signed<Key>::value ? sign : 0;
        Bits negative = is_float ? Bits(-1) : positive, order = is_descending ? Bits(-1) : 0;
        return {Bits(is_float ? sign : 0), Bits(positive ^ order), Bits(negative ^ order), 0, 0};
    }

    __host__ __device__ unsigned operator()(Bits key) const {
        if (key == like_zero) key = 0;
        return (unsigned)((key ^ (key & sign ? flip_negative : flip_positive)) >> shift) & mask;
    }
};

template <class Bits> struct CountDigits {
    static constexpr Order order = Order::backwards;
    Digit<Bits> digit;
    const Bits *keys;
    unsigned *counts;  // by digit, then by block

#ifdef __CUDACC__
    __device__ void operator()(unsigned block, size_t begin, size_t end) const {
        constexpr unsigned columns = 32, batch = 8;  // a column for each memory bank
        __shared__ unsigned table[digit_values * columns];
        unsigned *column = table + threadIdx.x % columns;
        for (unsigned k = 0; k < digit_values * columns; k += block_threads)
            table[k + threadIdx.x] = 0;
        __syncthreads();
        size_t i = begin + threadIdx.x;
        for (; i + (batch - 1) * block_threads < end; i += batch * block_threads) {
            Bits loaded[batch];
#pragma unroll
            for (unsigned k = 0; k < batch; ++k) loaded[k] = keys[i + k * block_threads];
#pragma unroll
            for (unsigned k = 0; k < batch; ++k) atomicAdd(column + digit(loaded[k]) * columns, 1u);
        }
        for (; i < end; i += block_threads) atomicAdd(column + digit(keys[i]) * columns, 1u);
        __syncthreads();
        if (threadIdx.x < digit_values) {
            unsigned total = 0;
            for (unsigned k = 0; k < columns; ++k)
                total += table[threadIdx.x * columns + (k + threadIdx.x) % columns];
            counts[threadIdx.x * gridDim.x + block] = total;
        }
    }
#endif
};

template <class Bits, class Value> struct ScatterDigits {
    // With these sizes a block needs less than 32 KiB of shared memory, which every device has.
    static constexpr unsigned items = sizeof(Bits) <= 4 ? 13 : 5;
    static constexpr unsigned tile_size = items * block_threads;
    // Each thread has a 16-bit counter for each digit, two to a word. A spare row makes it odd.
    static constexpr unsigned word_rows = digit_values / 2, rows = word_rows + 1;
    static constexpr Order order = Order::forwards;

    Digit<Bits> digit;
    const unsigned *starts;  // by digit, then by block
    const Bits *keys;
    Bits *keys_out;
    const Value *values;
    Value *values_out;

#ifdef __CUDACC__
    __device__ void operator()(unsigned block, size_t begin, size_t end) const {
        __shared__ Bits tile[tile_size];
        __shared__ unsigned words[rows * block_threads], totals[padded_threads];
        __shared__ unsigned next[digit_values], distances[digit_values];
        if (threadIdx.x < digit_values) next[threadIdx.x] = starts[threadIdx.x * gridDim.x + block];
        for (size_t first = begin; first < end; first += tile_size) {
            unsigned count = end - first < tile_size ? end - first : tile_size;
            unsigned ranks[items];
            load(tile, first, count);
            count_own(tile, count, words, ranks);
            scan_counters(words, totals);
            if (threadIdx.x < digit_values) advance(words, next, distances);
            sort_indexes(words, ranks);
            store(tile, first, count, words, distances);
            __syncthreads();
        }
    }

    __device__ void load(Bits *tile, size_t first, unsigned count) const {
        const Bits *own = keys + first + threadIdx.x;
        if (count == tile_size) {
#pragma unroll
            for (unsigned k = 0; k < tile_size; k += block_threads) tile[threadIdx.x + k] = own[k];
        } else {
            for (unsigned i = threadIdx.x; i < count; i += block_threads) tile[i] = keys[first + i];
        }
        __syncthreads();
    }

    static __device__ unsigned counter(const unsigned *column, unsigned value) {
        return column[value % word_rows * block_threads] >> value / word_rows * 16 & 0xffff;
    }

    // Notes each key's digit, and above it how many of the thread's earlier keys have the same.
    // Places past the end get the highest digit, and so stay last.
    __device__ void count_own(const Bits *tile, unsigned count, unsigned *words,
                              unsigned *ranks) const {
        unsigned *column = words + threadIdx.x, start = threadIdx.x * items;
#pragma unroll
        for (unsigned row = 0; row < rows; ++row) column[row * block_threads] = 0;
#pragma unroll
        for (unsigned k = 0; k < items; ++k) {
            unsigned value = start + k < count ? digit(tile[start + k]) : digit_values - 1;
            ranks[k] = counter(column, value) << digit_bits | value;
            column[value % word_rows * block_threads] += 1u << value / word_rows * 16;
        }
        __syncthreads();
    }

    // Turns each counter into the number of keys with a lower digit, or of an earlier thread.
    __device__ void scan_counters(unsigned *words, unsigned *totals) const {
        Plus plus;
        unsigned *own = words + threadIdx.x * rows, total = 0;
#pragma unroll
        for (unsigned k = 0; k < rows; ++k) total += own[k];
        totals[padded(threadIdx.x)] = total;
        scan_groups(totals, block_threads, plus);
        unsigned before = totals[padded(threadIdx.x)] - total, all = 0;
#pragma unroll
        for (unsigned first = 0; first < block_threads; first += group_threads) {
            unsigned of_group = totals[padded(first + group_threads - 1)];
            before += first + group_threads <= threadIdx.x ? of_group : 0;
            all += of_group;
        }
        before += all << 16;  // the upper halves count the higher digits
#pragma unroll
        for (unsigned k = 0; k < rows; ++k) {
            unsigned word = own[k];
            own[k] = before;
            before += word;
        }
        __syncthreads();
    }

    // Notes how far the keys of one digit move from their places in the sorted tile.
    __device__ void advance(const unsigned *words, unsigned *next, unsigned *distances) const {
        unsigned value = threadIdx.x, start = counter(words, value);
        distances[value] = next[value] - start;
        next[value] += (value + 1 < digit_values ? counter(words, value + 1) : tile_size) - start;
    }

    // Replaces the counters by the index of each key of the sorted tile, above its digit.
    __device__ void sort_indexes(unsigned *words, unsigned *ranks) const {
#pragma unroll
        for (unsigned k = 0; k < items; ++k)
            ranks[k] += counter(words + threadIdx.x, ranks[k] % digit_values) << digit_bits;
        __syncthreads();
#pragma unroll
        for (unsigned k = 0; k < items; ++k) {
            unsigned index = threadIdx.x * items + k;
            words[ranks[k] >> digit_bits] = index << digit_bits | ranks[k] % digit_values;
        }
        __syncthreads();
    }

    __device__ void store(const Bits *tile, size_t first, unsigned count, const unsigned *words,
                          const unsigned *distances) const {
#pragma unroll
        for (unsigned k = 0; k < tile_size; k += block_threads) {
            unsigned rank = threadIdx.x + k, index = words[rank] >> digit_bits;
            unsigned place = rank + distances[words[rank] % digit_values];
            if (rank < count) {
                keys_out[place] = tile[index];
                if constexpr (!std::is_same<Value, NoValue>::value)
                    values_out[place] = values[first + index];
            }
        }
    }
#endif
};

// Sorts by the bits from `begin_bit` up to `end_bit`. An output may be the same as its input.
template <class Key, class Value>
cudaError_t radix_sort(Scratch &scratch, size_t count, const Key *keys_in, Key *keys_out,
                       const Value *values_in, Value *values_out, bool is_descending,
                       int begin_bit, int end_bit, cudaStream_t stream) {
    using Bits = typename Unsigned<sizeof(Key)>::type;
    using Scatter = ScatterDigits<Bits, Value>;
    constexpr bool has_values = !std::is_same<Value, NoValue>::value;
    if (count > 0xffffffffu) return cudaErrorInvalidValue;
    Division division = Division::of(count, Scatter::tile_size);
    unsigned blocks = division.blocks();
    Bits *key_buffers[] = {(Bits *)keys_out, scratch.take<Bits>(count)};
    Value *value_buffers[] = {values_out, scratch.take<Value>(has_values ? count : 0)};
    unsigned *starts = scratch.take<unsigned>(digit_values * blocks);
    auto scan_counts = [=](Scratch &memory) {
        return scan<unsigned>(memory, digit_values * blocks, reader(starts), 0u, Plus(),
                              writer(starts), stream);
    };
    if (scratch.is_sizing()) return scan_counts(scratch);

    int passes = count && end_bit > begin_bit ? divided_up(end_bit - begin_bit, digit_bits) : 0;
    bool is_in_place = keys_in == keys_out || (has_values && values_in == values_out);
    int target = is_in_place || passes % 2 == 0;  // so that the last pass writes the output
    Digit<Bits> digit = Digit<Bits>::template of<Key>(is_descending);
    const Bits *keys = (const Bits *)keys_in;
    const Value *values = values_in;
    Scratch for_scans = scratch;
    for (int pass = 0; pass < passes; ++pass, target = 1 - target) {
        digit.shift = begin_bit + pass * digit_bits;
        digit.mask = (pass + 1 < passes ? digit_values : 1u << (end_bit - digit.shift)) - 1;
        Scatter scatter{digit, starts, keys, key_buffers[target], values, value_buffers[target]};
        scratch = for_scans;
        cudaError_t error = launch(CountDigits<Bits>{digit, keys, starts}, division, stream);
        if (error || (error = scan_counts(scratch)) || (error = launch(scatter, division, stream)))
            return error;
        keys = key_buffers[target];
        values = value_buffers[target];
    }
    if (cudaError_t error = cu2cl_parallel::copy(key_buffers[0], keys, count, stream)) return error;
    return cu2cl_parallel::copy(values_out, values, count, stream);
}

}  // namespace cu2cl_parallel

#endif
