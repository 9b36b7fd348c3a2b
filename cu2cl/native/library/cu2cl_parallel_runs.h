// SPDX-License-Identifier: 0BSD
// Selection, and scans and reductions of runs. Each is one scan over a richer value.
#ifndef CU2CL_PARALLEL_RUNS_H
#define CU2CL_PARALLEL_RUNS_H
#pragma GCC system_header

#include "cu2cl_parallel_scan.h"

namespace cu2cl_parallel {

template <class Write> struct WriteZero {
    mutable Write write;
    __host__ __device__ void operator()(size_t) const { write(0, (size_t)0); }
};

constexpr unsigned char unasked = 0, answered_no = 1, answered_yes = 2;

// A scan reads twice, but a predicate may have effects, such as claiming a node with an atomic.
template <class Keep> struct CountKept {
    mutable Keep keep;
    unsigned char *answers;

    __host__ __device__ size_t operator()(size_t i) const {
        unsigned char answer = answers[i];
        if (answer == unasked) answers[i] = answer = keep(i) ? answered_yes : answered_no;
        return answer == answered_yes ? 1 : 0;
    }
};

template <class Emit, class WriteCount> struct EmitKept {
    size_t count;
    const unsigned char *answers;
    mutable Emit emit;
    mutable WriteCount write_count;

    __host__ __device__ void operator()(size_t i, size_t before) const {
        bool is_kept = answers[i] == answered_yes;
        emit(i, before, is_kept);
        if (i + 1 == count) write_count(0, before + is_kept);
    }
};

// Calls emit(i, how many are kept before i, whether i is) for each i, and write_count(0, how many
// are kept). Each keep(i) is asked once, before anything is emitted.
template <class Keep, class Emit, class WriteCount>
cudaError_t select(Scratch &scratch, size_t count, Keep keep, Emit emit, WriteCount write_count,
                   cudaStream_t stream) {
    unsigned char *answers = scratch.take<unsigned char>(count);
    if (!scratch.is_sizing()) {
        if (count == 0) return for_each_index(1, WriteZero<WriteCount>{write_count}, stream);
        if (cudaError_t error = cudaMemsetAsync(answers, unasked, count, stream)) return error;
    }
    EmitKept<Emit, WriteCount> write{count, answers, emit, write_count};
    return scan<size_t>(scratch, count, CountKept<Keep>{keep, answers}, (size_t)0, Plus(), write,
                        stream);
}

// Describes some neighbouring elements: how many runs begin among them, and the last of those.
template <class T> struct Runs {
    size_t heads, last_head;
    T last_total;
};

template <class T, class IsHead, class Read> struct ReadRuns {
    mutable IsHead is_head;
    mutable Read read;

    __host__ __device__ Runs<T> operator()(size_t i) const {
        T value = read(i);
        return {i == 0 || is_head(i) ? 1u : 0u, i, value};
    }
};

template <class T, class Op> struct JoinRuns {
    mutable Op op;

    __host__ __device__ Runs<T> operator()(Runs<T> left, Runs<T> right) const {
        if (right.heads) return {left.heads + right.heads, right.last_head, right.last_total};
        T total = op(left.last_total, right.last_total);
        return {left.heads, left.last_head, total};
    }
};

template <class T, class Write> struct WriteTotals {
    mutable Write write;
    __host__ __device__ void operator()(size_t i, Runs<T> runs) const { write(i, runs.last_total); }
};

template <class T, class IsHead, class Emit, class WriteCount> struct EmitRuns {
    size_t count;
    mutable IsHead is_head;
    mutable Emit emit;
    mutable WriteCount write_count;

    __host__ __device__ void operator()(size_t i, Runs<T> runs) const {
        if (i + 1 == count || is_head(i + 1)) emit(runs.heads - 1, runs.last_head, runs.last_total);
        if (i + 1 == count) write_count(0, runs.heads);
    }
};

// An inclusive scan that starts anew wherever is_head(i) holds, which is never asked for i = 0.
template <class T, class IsHead, class Read, class Op, class Write>
cudaError_t scan_by_key(Scratch &scratch, size_t count, IsHead is_head, Read read, Op op,
                        Write write, cudaStream_t stream) {
    return scan<Runs<T>>(scratch, count, ReadRuns<T, IsHead, Read>{is_head, read}, NoValue(),
                         JoinRuns<T, Op>{op}, WriteTotals<T, Write>{write}, stream);
}

// Calls emit(its number, its first index, its total) for each run, and write_count(0, how many).
// `emit` must not change what `is_head` and `read` see.
template <class T, class IsHead, class Read, class Op, class Emit, class WriteCount>
cudaError_t reduce_by_key(Scratch &scratch, size_t count, IsHead is_head, Read read, Op op,
                          Emit emit, WriteCount write_count, cudaStream_t stream) {
    if (count == 0 && !scratch.is_sizing())
        return for_each_index(1, WriteZero<WriteCount>{write_count}, stream);
    EmitRuns<T, IsHead, Emit, WriteCount> write{count, is_head, emit, write_count};
    return scan<Runs<T>>(scratch, count, ReadRuns<T, IsHead, Read>{is_head, read}, NoValue(),
                         JoinRuns<T, Op>{op}, write, stream);
}

}  // namespace cu2cl_parallel

#endif
