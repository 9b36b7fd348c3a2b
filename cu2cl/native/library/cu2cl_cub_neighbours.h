// SPDX-License-Identifier: 0BSD
// The collectives in which an item meets its neighbour: BlockAdjacentDifference,
// BlockDiscontinuity and BlockShuffle.
#ifndef CU2CL_CUB_NEIGHBOURS_H
#define CU2CL_CUB_NEIGHBOURS_H
#pragma GCC system_header

#include "cu2cl_cub_threads.h"

namespace cub {
namespace detail {

// Each thread's outermost items, for the threads beside it.
template <class T, class Team> struct Edges {
    Slots<T, Team::size> firsts, lasts;

#ifdef __CUDACC__
    template <int Items> __device__ void show(const T (&items)[Items]) {
        firsts[Team::rank()] = items[0];
        lasts[Team::rank()] = items[Items - 1];
        __syncthreads();
    }
    __device__ T before(T outside) { return Team::rank() > 0 ? lasts[Team::rank() - 1] : outside; }
    __device__ T after(T outside) {
        return Team::rank() + 1 < Team::size ? firsts[Team::rank() + 1] : outside;
    }
#endif
};

#ifdef __CUDACC__
// An operator may take the index of `b` in the tile too.
template <class Op, class T>
__device__ auto flag(Op &op, const T &a, const T &b, int index, int) -> decltype(op(a, b, index)) {
    return op(a, b, index);
}
template <class Op, class T> __device__ auto flag(Op &op, const T &a, const T &b, int, long) {
    return op(a, b);
}
#endif

}  // namespace detail

// An item that has no neighbour, or is not valid, is copied.
template <class T, int DimX, int DimY = 1, int DimZ = 1, int = 0> class BlockAdjacentDifference {
    using Team = detail::Block<DimX, DimY, DimZ>;

public:
    using TempStorage = detail::Edges<T, Team>;

#ifdef __CUDACC__
    CU2CL_CUB_CONSTRUCTORS(BlockAdjacentDifference)

    template <int Items, class Output, class Op>
    __device__ void SubtractLeft(T (&input)[Items], Output (&output)[Items], Op op) {
        left(input, output, op, 1, Team::size * Items, input[0]);
    }
    template <int Items, class Output, class Op>
    __device__ void SubtractLeft(T (&input)[Items], Output (&output)[Items], Op op, T predecessor) {
        left(input, output, op, 0, Team::size * Items, predecessor);
    }
    template <int Items, class Output, class Op>
    __device__ void SubtractLeftPartialTile(T (&input)[Items], Output (&output)[Items], Op op,
                                            int valid) {
        left(input, output, op, 1, valid, input[0]);
    }
    template <int Items, class Output, class Op>
    __device__ void SubtractLeftPartialTile(T (&input)[Items], Output (&output)[Items], Op op,
                                            int valid, T predecessor) {
        left(input, output, op, 0, valid, predecessor);
    }
    template <int Items, class Output, class Op>
    __device__ void SubtractRight(T (&input)[Items], Output (&output)[Items], Op op) {
        right(input, output, op, Team::size * Items - 1, input[0]);
    }
    template <int Items, class Output, class Op>
    __device__ void SubtractRight(T (&input)[Items], Output (&output)[Items], Op op, T successor) {
        right(input, output, op, Team::size * Items, successor);
    }
    template <int Items, class Output, class Op>
    __device__ void SubtractRightPartialTile(T (&input)[Items], Output (&output)[Items], Op op,
                                             int valid) {
        right(input, output, op, valid - 1, input[0]);
    }

private:
    // These subtract for the items from `first` up to `end`. The output may be the input.
    template <int Items, class Output, class Op>
    __device__ void left(T (&input)[Items], Output (&output)[Items], Op op, int first, int end,
                         T outside) {
        storage.show(input);
        T before = storage.before(outside);
        for (int i = 0; i < Items; i++) {
            int at = Team::rank() * Items + i;
            T own = input[i];
            if (at >= first && at < end) output[i] = op(own, before);
            else output[i] = own;
            before = own;
        }
    }

    template <int Items, class Output, class Op>
    __device__ void right(T (&input)[Items], Output (&output)[Items], Op op, int end, T outside) {
        storage.show(input);
        T after = storage.after(outside);
        for (int i = Items - 1; i >= 0; i--) {
            T own = input[i];
            if (Team::rank() * Items + i < end) output[i] = op(own, after);
            else output[i] = own;
            after = own;
        }
    }

    TempStorage &storage;
#endif
};

// An item that has no neighbour is flagged.
template <class T, int DimX, int DimY = 1, int DimZ = 1, int = 0> class BlockDiscontinuity {
    using Team = detail::Block<DimX, DimY, DimZ>;

public:
    using TempStorage = detail::Edges<T, Team>;

#ifdef __CUDACC__
    CU2CL_CUB_CONSTRUCTORS(BlockDiscontinuity)

    template <int Items, class Flag, class Op>
    __device__ void FlagHeads(Flag (&heads)[Items], T (&input)[Items], Op op) {
        storage.show(input);
        flag_heads(heads, input, op, false, input[0]);
    }
    template <int Items, class Flag, class Op>
    __device__ void FlagHeads(Flag (&heads)[Items], T (&input)[Items], Op op, T predecessor) {
        storage.show(input);
        flag_heads(heads, input, op, true, predecessor);
    }
    template <int Items, class Flag, class Op>
    __device__ void FlagTails(Flag (&tails)[Items], T (&input)[Items], Op op) {
        storage.show(input);
        flag_tails(tails, input, op, false, input[0]);
    }
    template <int Items, class Flag, class Op>
    __device__ void FlagTails(Flag (&tails)[Items], T (&input)[Items], Op op, T successor) {
        storage.show(input);
        flag_tails(tails, input, op, true, successor);
    }

    template <int Items, class Flag, class Op>
    __device__ void FlagHeadsAndTails(Flag (&heads)[Items], Flag (&tails)[Items], T (&input)[Items],
                                      Op op) {
        FlagHeads(heads, input, op);
        flag_tails(tails, input, op, false, input[0]);
    }
    template <int Items, class Flag, class Op>
    __device__ void FlagHeadsAndTails(Flag (&heads)[Items], Flag (&tails)[Items], T successor,
                                      T (&input)[Items], Op op) {
        FlagHeads(heads, input, op);
        flag_tails(tails, input, op, true, successor);
    }
    template <int Items, class Flag, class Op>
    __device__ void FlagHeadsAndTails(Flag (&heads)[Items], T predecessor, Flag (&tails)[Items],
                                      T (&input)[Items], Op op) {
        FlagHeads(heads, input, op, predecessor);
        flag_tails(tails, input, op, false, input[0]);
    }
    template <int Items, class Flag, class Op>
    __device__ void FlagHeadsAndTails(Flag (&heads)[Items], T predecessor, Flag (&tails)[Items],
                                      T successor, T (&input)[Items], Op op) {
        FlagHeads(heads, input, op, predecessor);
        flag_tails(tails, input, op, true, successor);
    }

private:
    template <int Items, class Flag, class Op>
    __device__ void flag_heads(Flag (&heads)[Items], T (&input)[Items], Op op, bool has_outside,
                               T outside) {
        T before = storage.before(outside);
        for (int i = 0; i < Items; i++) {
            int at = Team::rank() * Items + i;
            T own = input[i];
            if (at > 0 || has_outside) heads[i] = detail::flag(op, before, own, at, 0);
            else heads[i] = 1;
            before = own;
        }
    }

    template <int Items, class Flag, class Op>
    __device__ void flag_tails(Flag (&tails)[Items], T (&input)[Items], Op op, bool has_outside,
                               T outside) {
        T after = storage.after(outside);
        for (int i = Items - 1; i >= 0; i--) {
            int next = Team::rank() * Items + i + 1;
            T own = input[i];
            if (next < Team::size * Items || has_outside)
                tails[i] = detail::flag(op, own, after, next, 0);
            else
                tails[i] = 1;
            after = own;
        }
    }

    TempStorage &storage;
#endif
};

// An output that has no source is left as it is.
template <class T, int DimX, int DimY = 1, int DimZ = 1, int = 0> class BlockShuffle {
    using Team = detail::Block<DimX, DimY, DimZ>;

public:
    using TempStorage = detail::Slots<T, Team::size>;

#ifdef __CUDACC__
    CU2CL_CUB_CONSTRUCTORS(BlockShuffle)

    __device__ void Offset(T input, T &output, int distance = 1) {
        storage[Team::rank()] = input;
        __syncthreads();
        int source = Team::rank() + distance;
        if (source >= 0 && source < Team::size) output = storage[source];
    }
    __device__ void Rotate(T input, T &output, unsigned distance = 1) {
        Offset(input, output, (int)((Team::rank() + distance) % Team::size) - Team::rank());
    }

    template <int Items> __device__ void Up(T (&input)[Items], T (&output)[Items]) {
        T last = input[Items - 1];
        for (int i = Items - 1; i > 0; i--) output[i] = input[i - 1];
        Offset(last, output[0], -1);
    }
    template <int Items> __device__ void Up(T (&input)[Items], T (&output)[Items], T &suffix) {
        Up(input, output);
        suffix = storage[Team::size - 1];
    }
    template <int Items> __device__ void Down(T (&input)[Items], T (&output)[Items]) {
        T first = input[0];
        for (int i = 1; i < Items; i++) output[i - 1] = input[i];
        Offset(first, output[Items - 1], 1);
    }
    template <int Items> __device__ void Down(T (&input)[Items], T (&output)[Items], T &prefix) {
        Down(input, output);
        prefix = storage[0];
    }

private:
    TempStorage &storage;
#endif
};

}  // namespace cub

#endif
