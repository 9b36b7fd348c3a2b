// SPDX-License-Identifier: 0BSD
// Loading, storing and rearranging a tile: some items for each thread of a block or a warp.
#ifndef CU2CL_CUB_TILES_H
#define CU2CL_CUB_TILES_H
#pragma GCC system_header

#include "cu2cl_cub_threads.h"

namespace cub {

enum BlockLoadAlgorithm {
    BLOCK_LOAD_DIRECT,
    BLOCK_LOAD_STRIPED,
    BLOCK_LOAD_VECTORIZE,
    BLOCK_LOAD_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED,
};
enum BlockStoreAlgorithm {
    BLOCK_STORE_DIRECT,
    BLOCK_STORE_STRIPED,
    BLOCK_STORE_VECTORIZE,
    BLOCK_STORE_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED,
};
enum WarpLoadAlgorithm {
    WARP_LOAD_DIRECT,
    WARP_LOAD_STRIPED,
    WARP_LOAD_VECTORIZE,
    WARP_LOAD_TRANSPOSE,
};
enum WarpStoreAlgorithm {
    WARP_STORE_DIRECT,
    WARP_STORE_STRIPED,
    WARP_STORE_VECTORIZE,
    WARP_STORE_TRANSPOSE,
};
enum WarpExchangeAlgorithm { WARP_EXCHANGE_SMEM, WARP_EXCHANGE_SHUFFLE };

namespace detail {

// What the four kinds of algorithm above have in common, in their order.
enum Transfer { direct, striped, vectorized, transposed, warp_transposed, time_sliced };

enum { whole_tile = 0x7fffffff };

#ifdef __CUDACC__
// Where in the tile a thread's first item is. The others follow at a fixed step.
template <int Items> __device__ int warp_striped_start(int rank) {
    return rank / 32 * 32 * Items + rank % 32;
}

template <int Step, class Iterator, class T, int Items>
__device__ void load(Iterator tile, int start, T (&items)[Items], int valid) {
    for (int i = 0; i < Items; i++) {
        if (valid == whole_tile || start + i * Step < valid) items[i] = tile[start + i * Step];
    }
}

template <int Step, class Iterator, class T, int Items>
__device__ void store(Iterator tile, int start, T (&items)[Items], int valid) {
    for (int i = 0; i < Items; i++) {
        if (valid == whole_tile || start + i * Step < valid) tile[start + i * Step] = items[i];
    }
}

template <class T, int Items, class Value> __device__ void fill(T (&items)[Items], Value value) {
    for (int i = 0; i < Items; i++) items[i] = value;
}
#endif

}  // namespace detail

#ifdef __CUDACC__
#define CU2CL_CUB_DIRECT(Layout, start, step, ...)                                                 \
    template <__VA_ARGS__ class T, int Items, class Iterator>                                      \
    __device__ void LoadDirect##Layout(int rank, Iterator tile, T (&items)[Items],                 \
                                       int valid = detail::whole_tile) {                           \
        detail::load<step>(tile, start, items, valid);                                             \
    }                                                                                              \
    template <__VA_ARGS__ class T, class Default, int Items, class Iterator>                       \
    __device__ void LoadDirect##Layout(int rank, Iterator tile, T (&items)[Items], int valid,      \
                                       Default otherwise) {                                        \
        detail::fill(items, otherwise);                                                            \
        detail::load<step>(tile, start, items, valid);                                             \
    }                                                                                              \
    template <__VA_ARGS__ class T, int Items, class Iterator>                                      \
    __device__ void StoreDirect##Layout(int rank, Iterator tile, T (&items)[Items],                \
                                        int valid = detail::whole_tile) {                          \
        detail::store<step>(tile, start, items, valid);                                            \
    }
CU2CL_CUB_DIRECT(Blocked, rank * Items, 1, )
CU2CL_CUB_DIRECT(BlockedVectorized, rank * Items, 1, )
CU2CL_CUB_DIRECT(Striped, rank, Threads, int Threads, )
CU2CL_CUB_DIRECT(WarpStriped, detail::warp_striped_start<Items>(rank), 32, )
#undef CU2CL_CUB_DIRECT
#endif

namespace detail {

// Moves a tile between memory and a team. To transpose is to go through shared memory, so that
// neighbouring threads touch neighbouring items. A sliced one must spare that memory, and is
// direct.
template <class T, class Team, int Items, int Way> class Mover {
    enum {
        by_warps = Way == warp_transposed,
        is_staged = Way == transposed || by_warps,
        step = by_warps && Team::size > 32 ? 32 : Team::size,
    };

public:
    struct TempStorage {
        Tile<T, is_staged ? Team::size * Items : 1> tile;
    };

#ifdef __CUDACC__
    CU2CL_CUB_CONSTRUCTORS(Mover)

    template <class Iterator>
    __device__ void Load(Iterator tile, T (&items)[Items], int valid = whole_tile) {
        int rank = Team::rank();
        if constexpr (is_staged) {
            for (int i = 0; i < Items; i++) {
                int at = stripe_start(rank) + i * step;
                if (valid == whole_tile || at < valid) storage.tile[padded(at)] = tile[at];
            }
            sync();
            for (int i = 0; i < Items; i++) {
                int at = rank * Items + i;
                if (valid == whole_tile || at < valid) items[i] = storage.tile[padded(at)];
            }
        } else if constexpr (Way == striped) {
            detail::load<Team::size>(tile, rank, items, valid);
        } else {
            detail::load<1>(tile, rank * Items, items, valid);
        }
    }

    template <class Iterator, class Default>
    __device__ void Load(Iterator tile, T (&items)[Items], int valid, Default otherwise) {
        detail::fill(items, otherwise);
        Load(tile, items, valid);
    }

    template <class Iterator>
    __device__ void Store(Iterator tile, T (&items)[Items], int valid = whole_tile) {
        int rank = Team::rank();
        if constexpr (is_staged) {
            for (int i = 0; i < Items; i++) storage.tile[padded(rank * Items + i)] = items[i];
            sync();
            for (int i = 0; i < Items; i++) {
                int at = stripe_start(rank) + i * step;
                if (valid == whole_tile || at < valid) tile[at] = storage.tile[padded(at)];
            }
        } else if constexpr (Way == striped) {
            detail::store<Team::size>(tile, rank, items, valid);
        } else {
            detail::store<1>(tile, rank * Items, items, valid);
        }
    }

private:
    static __device__ int stripe_start(int rank) {
        return rank / step * step * Items + rank % step;
    }

    static __device__ void sync() {
        static_assert(Team::size % step == 0, "a block that transposes by warps needs whole warps");
        if constexpr (by_warps) Warp<step>::sync();
        else Team::sync();
    }

    TempStorage &storage;
#endif
};

template <class T, class Team, int Items> class Exchange {
    enum { threads = Team::size, warp = threads < 32 ? threads : 32 };

public:
    struct TempStorage {
        Tile<T, threads * Items> tile;
    };

#ifdef __CUDACC__
    CU2CL_CUB_CONSTRUCTORS(Exchange)

    template <class Output>
    __device__ void BlockedToStriped(const T (&input)[Items], Output (&output)[Items]) {
        put(input, Team::rank() * Items, 1);
        Team::sync();
        take(output, Team::rank(), threads);
    }
    template <class Output>
    __device__ void StripedToBlocked(const T (&input)[Items], Output (&output)[Items]) {
        put(input, Team::rank(), threads);
        Team::sync();
        take(output, Team::rank() * Items, 1);
    }
    template <class Output>
    __device__ void BlockedToWarpStriped(const T (&input)[Items], Output (&output)[Items]) {
        put(input, Team::rank() * Items, 1);
        Warp<warp>::sync();
        take(output, warp_striped_start<Items>(Team::rank()), warp);
    }
    template <class Output>
    __device__ void WarpStripedToBlocked(const T (&input)[Items], Output (&output)[Items]) {
        put(input, warp_striped_start<Items>(Team::rank()), warp);
        Warp<warp>::sync();
        take(output, Team::rank() * Items, 1);
    }

    template <class Output, class Rank>
    __device__ void ScatterToBlocked(const T (&input)[Items], Output (&output)[Items],
                                     Rank (&ranks)[Items]) {
        for (int i = 0; i < Items; i++) storage.tile[padded(ranks[i])] = input[i];
        Team::sync();
        take(output, Team::rank() * Items, 1);
    }
    template <class Output, class Rank>
    __device__ void ScatterToStriped(const T (&input)[Items], Output (&output)[Items],
                                     Rank (&ranks)[Items]) {
        for (int i = 0; i < Items; i++) storage.tile[padded(ranks[i])] = input[i];
        Team::sync();
        take(output, Team::rank(), threads);
    }
    template <class Output, class Rank, class Flag>
    __device__ void ScatterToStripedFlagged(const T (&input)[Items], Output (&output)[Items],
                                            Rank (&ranks)[Items], Flag (&is_valid)[Items]) {
        for (int i = 0; i < Items; i++) {
            if (is_valid[i]) storage.tile[padded(ranks[i])] = input[i];
        }
        Team::sync();
        take(output, Team::rank(), threads);
    }
    template <class Output, class Rank>
    __device__ void ScatterToStripedGuarded(const T (&input)[Items], Output (&output)[Items],
                                            Rank (&ranks)[Items]) {
        bool is_valid[Items];
        for (int i = 0; i < Items; i++) is_valid[i] = (int)ranks[i] >= 0;
        ScatterToStripedFlagged(input, output, ranks, is_valid);
    }

    __device__ void BlockedToStriped(T (&items)[Items]) { BlockedToStriped(items, items); }
    __device__ void StripedToBlocked(T (&items)[Items]) { StripedToBlocked(items, items); }
    __device__ void BlockedToWarpStriped(T (&items)[Items]) { BlockedToWarpStriped(items, items); }
    __device__ void WarpStripedToBlocked(T (&items)[Items]) { WarpStripedToBlocked(items, items); }
    template <class Rank>
    __device__ void ScatterToBlocked(T (&items)[Items], Rank (&ranks)[Items]) {
        ScatterToBlocked(items, items, ranks);
    }
    template <class Rank>
    __device__ void ScatterToStriped(T (&items)[Items], Rank (&ranks)[Items]) {
        ScatterToStriped(items, items, ranks);
    }
    template <class Rank>
    __device__ void ScatterToStripedGuarded(T (&items)[Items], Rank (&ranks)[Items]) {
        ScatterToStripedGuarded(items, items, ranks);
    }
    template <class Rank, class Flag>
    __device__ void ScatterToStripedFlagged(T (&items)[Items], Rank (&ranks)[Items],
                                            Flag (&is_valid)[Items]) {
        ScatterToStripedFlagged(items, items, ranks, is_valid);
    }

private:
    __device__ void put(const T (&items)[Items], int start, int step) {
        for (int i = 0; i < Items; i++) storage.tile[padded(start + i * step)] = items[i];
    }
    template <class Output> __device__ void take(Output (&items)[Items], int start, int step) {
        for (int i = 0; i < Items; i++) items[i] = storage.tile[padded(start + i * step)];
    }

    TempStorage &storage;
#endif
};

}  // namespace detail

template <class T, int DimX, int Items, BlockLoadAlgorithm Way = BLOCK_LOAD_DIRECT, int DimY = 1,
          int DimZ = 1, int = 0>
using BlockLoad = detail::Mover<T, detail::Block<DimX, DimY, DimZ>, Items, Way>;

template <class T, int DimX, int Items, BlockStoreAlgorithm Way = BLOCK_STORE_DIRECT, int DimY = 1,
          int DimZ = 1, int = 0>
using BlockStore = detail::Mover<T, detail::Block<DimX, DimY, DimZ>, Items, Way>;

template <class T, int DimX, int Items, bool = false, int DimY = 1, int DimZ = 1, int = 0>
using BlockExchange = detail::Exchange<T, detail::Block<DimX, DimY, DimZ>, Items>;

template <class T, int Items, WarpLoadAlgorithm Way = WARP_LOAD_DIRECT, int Lanes = 32, int = 0>
using WarpLoad = detail::Mover<T, detail::Warp<Lanes>, Items, Way>;

template <class T, int Items, WarpStoreAlgorithm Way = WARP_STORE_DIRECT, int Lanes = 32, int = 0>
using WarpStore = detail::Mover<T, detail::Warp<Lanes>, Items, Way>;

template <class T, int Items, int Lanes = 32, int = 0, int = 0>
using WarpExchange = detail::Exchange<T, detail::Warp<Lanes>, Items>;

}  // namespace cub

#endif
