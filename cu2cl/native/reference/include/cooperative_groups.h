// SPDX-License-Identifier: 0BSD
// Cooperative groups: the grid, the block, tiles, and coalesced groups.
#pragma once

#include <type_traits>

#include "cuda_runtime.h"

namespace cooperative_groups {

// The groups' barriers may be reached from different places, which a negative serial allows.
#define CU2CL_REF_ANY_SITE cu2cl_ref::Site site = cu2cl_ref::Site(-1)

class thread_group {
public:
    unsigned size() const {
        if (kind == Kind::lanes) return __popc(mask);
        return blockSize() * (kind == Kind::grid ? gridDim.x * gridDim.y * gridDim.z : 1);
    }
    unsigned thread_rank() const {
        if (kind == Kind::lanes) return __popc(mask & ((1u << cu2cl_ref::lane()) - 1));
        return cu2cl_ref::threadRank() + (kind == Kind::grid ? blockRank() * blockSize() : 0);
    }
    unsigned num_threads() const { return size(); }
    void sync(CU2CL_REF_ANY_SITE) const {
        if (kind == Kind::lanes) __syncwarp(mask, site);
        else if (kind == Kind::block) __syncthreads(site);
        else cu2cl_ref::gridBarrier(site);
    }

    // The lanes of this thread's tile, when the group is cut into tiles of the given size.
    unsigned tileLanes(unsigned width, cu2cl_ref::Site site) const {
        if (width > 32 || (width & (width - 1))) cu2cl_ref::unsupported("such a tile size", site);
        if (kind != Kind::lanes) {
            const unsigned first = cu2cl_ref::threadRank() & -width, left = blockSize() - first;
            return ~0u >> (32 - (left < width ? left : width)) << first % 32;
        }
        unsigned lanes = 0, rank = 0;
        for (unsigned left = mask; left; left &= left - 1)
            if (rank++ / width == thread_rank() / width) lanes |= left & -left;
        return lanes;
    }

protected:
    enum class Kind { lanes, block, grid };
    explicit thread_group(Kind kind, unsigned mask = 0) : kind(kind), mask(mask) {}
    static unsigned blockSize() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned blockRank() {
        return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    Kind kind;
    unsigned mask;
};

struct thread_block : thread_group {
    thread_block() : thread_group(Kind::block) {}
    struct arrival_token {};
    static void sync(CU2CL_REF_ANY_SITE) { __syncthreads(site); }
    static arrival_token barrier_arrive() { return {}; }
    static void barrier_wait(arrival_token, CU2CL_REF_ANY_SITE) { __syncthreads(site); }
    static unsigned size() { return blockSize(); }
    static unsigned num_threads() { return blockSize(); }
    static unsigned thread_rank() { return cu2cl_ref::threadRank(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
};

struct grid_group : thread_group {
    typedef unsigned long long Count;
    grid_group() : thread_group(Kind::grid) {}
    typedef unsigned arrival_token;
    static bool is_valid() { return cu2cl_ref::isCooperative(); }
    static arrival_token barrier_arrive() { return 0; }
    static void barrier_wait(arrival_token, CU2CL_REF_ANY_SITE) { cu2cl_ref::gridBarrier(site); }
    static Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
    static Count block_rank() { return blockRank(); }
    static Count size() { return num_blocks() * blockSize(); }
    static Count num_threads() { return size(); }
    static Count thread_rank() { return block_rank() * blockSize() + cu2cl_ref::threadRank(); }
    static dim3 group_dim() { return gridDim; }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 block_index() { return blockIdx; }
    static dim3 dim_threads() {
        return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
    }
    static dim3 thread_index() {
        return {threadIdx.x + blockDim.x * blockIdx.x, threadIdx.y + blockDim.y * blockIdx.y,
                threadIdx.z + blockDim.z * blockIdx.z};
    }
};

// Some lanes of one warp. Ranks, and the bits of results, count from the group's first lane.
class coalesced_group : public thread_group {
public:
    explicit coalesced_group(unsigned lanes, unsigned index = 0, unsigned count = 1)
        : thread_group(Kind::lanes, lanes), metaRank(index), metaSize(count) {}
    coalesced_group(const thread_group &parent, unsigned width, cu2cl_ref::Site site)
        : coalesced_group(parent.tileLanes(width, site), parent.thread_rank() / width,
                          (parent.size() + width - 1) / width) {}
    unsigned meta_group_rank() const { return metaRank; }
    unsigned meta_group_size() const { return metaSize; }

    template <class Type_> Type_ shfl(Type_ value, unsigned rank, CU2CL_REF_SITE) const {
        return cu2cl_ref::shuffle(mask, value, __fns(mask, 0, rank % size() + 1), site);
    }
    template <class Type_> Type_ shfl_up(Type_ value, unsigned by, CU2CL_REF_SITE) const {
        return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0), site);
    }
    template <class Type_> Type_ shfl_down(Type_ value, unsigned by, CU2CL_REF_SITE) const {
        return shfl(value, thread_rank() + (thread_rank() + by < size() ? by : 0), site);
    }
    int any(int vote, CU2CL_REF_SITE) const { return __any_sync(mask, vote, site); }
    int all(int vote, CU2CL_REF_SITE) const { return __all_sync(mask, vote, site); }
    unsigned ballot(int vote, CU2CL_REF_SITE) const {
        return packed(__ballot_sync(mask, vote, site));
    }
    template <class Type_> unsigned match_any(Type_ value, CU2CL_REF_SITE) const {
        return packed(__match_any_sync(mask, value, site));
    }
    template <class Type_> unsigned match_all(Type_ value, int &same, CU2CL_REF_SITE) const {
        return packed(__match_all_sync(mask, value, &same, site));
    }

    // The lanes that give the same label. A part's rank is its label, or else its first lane's.
    coalesced_group part(unsigned long long label, bool isRank, cu2cl_ref::Site site) const {
        const unsigned same = __match_any_sync(mask, label, site), own = same & -same;
        const unsigned heads = __ballot_sync(mask, own == 1u << cu2cl_ref::lane(), site);
        const unsigned count = __popc(heads), before = __popc(heads & (own - 1));
        return coalesced_group(same, isRank && count > 1 ? label : before, count);
    }

private:
    unsigned packed(unsigned lanes) const {
        unsigned bits = 0, rank = 0;
        for (unsigned left = mask; left; left &= left - 1)
            bits |= !!(lanes & left & -left) << rank++;
        return bits;
    }
    unsigned metaRank, metaSize;
};

template <unsigned width> struct WarpTile : coalesced_group {
    WarpTile(unsigned index, unsigned count)
        : coalesced_group(~0u >> (32 - width) << (cu2cl_ref::lane() & -width), index, count) {}
    static constexpr unsigned size() { return width; }
    static constexpr unsigned num_threads() { return width; }
    static unsigned thread_rank() { return cu2cl_ref::threadRank() % width; }
    template <class Type_> Type_ shfl_xor(Type_ value, unsigned by, CU2CL_REF_SITE) const {
        return cu2cl_ref::shuffle(mask, value, cu2cl_ref::laneXor(by, width), site);
    }
};

// Several warps, which wait for each other and for no others. A worker runs one block at a time.
template <unsigned width> class WideTile {
public:
    WideTile(unsigned index, unsigned count) : metaRank(index), metaSize(count) {}
    static constexpr unsigned size() { return width; }
    static constexpr unsigned num_threads() { return width; }
    static unsigned thread_rank() { return cu2cl_ref::threadRank() % width; }
    unsigned meta_group_rank() const { return metaRank; }
    unsigned meta_group_size() const { return metaSize; }

    static void sync(CU2CL_REF_ANY_SITE) {
        static __thread unsigned arrivals[1024 / width];
        unsigned *own = arrivals + cu2cl_ref::threadRank() / width;
        const unsigned round = __atomic_fetch_add(own, 1, __ATOMIC_SEQ_CST) / width;
        cu2cl_ref::progress();
        while (__atomic_load_n(own, __ATOMIC_SEQ_CST) / width == round) cu2cl_ref::poll();
    }

    // Has each thread compute something from the values of all, in the order of their ranks.
    template <class Type_, class Function_> static Type_ fromAll(Type_ value, Function_ compute) {
        alignas(Type_) static __thread char bytes[1024][sizeof value];
        __builtin_memcpy(bytes[cu2cl_ref::threadRank()], &value, sizeof value);
        sync();
        value = compute((const Type_ *)bytes[cu2cl_ref::threadRank() - thread_rank()]);
        sync();
        return value;
    }
    template <class Type_> static Type_ shfl(Type_ value, unsigned rank, CU2CL_REF_SITE) {
        return fromAll(value, [=](const Type_ *all) { return all[rank % width]; });
    }
    static int any(int vote) {
        return fromAll(vote, [](const int *all) {
            unsigned rank = 0;
            while (rank < width && !all[rank]) rank++;
            return rank < width;
        });
    }
    static int all(int vote) { return !any(!vote); }

private:
    unsigned metaRank, metaSize;
};

template <unsigned width>
using AnyTile = typename std::conditional<(width > 32), WideTile<width>, WarpTile<width>>::type;

template <unsigned width, class Parent_ = void> struct thread_block_tile : AnyTile<width> {
    thread_block_tile(unsigned index, unsigned count) : AnyTile<width>(index, count) {}
    template <class Other_>
    thread_block_tile(const thread_block_tile<width, Other_> &tile) : AnyTile<width>(tile) {}
};

template <unsigned = 1024> struct block_tile_memory {};

inline grid_group this_grid() { return grid_group(); }
inline thread_block this_thread_block() { return thread_block(); }
template <unsigned most> inline thread_block this_thread_block(block_tile_memory<most> &) {
    return thread_block();
}
inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(0, 1); }
inline coalesced_group coalesced_threads(CU2CL_REF_SITE) {
    return coalesced_group(__activemask(site));
}
inline coalesced_group tiled_partition(const thread_group &parent, unsigned width, CU2CL_REF_SITE) {
    return coalesced_group(parent, width, site);
}
inline coalesced_group tiled_partition(const coalesced_group &parent, unsigned width,
                                       CU2CL_REF_SITE) {
    return width < parent.size() ? coalesced_group(parent, width, site) : parent;
}
template <unsigned width, class Parent_>
inline thread_block_tile<width, Parent_> tiled_partition(const Parent_ &parent) {
    return {unsigned(parent.thread_rank() / width), unsigned((parent.size() - 1) / width + 1)};
}
inline coalesced_group binary_partition(const coalesced_group &parent, bool side, CU2CL_REF_SITE) {
    return parent.part(side, true, site);
}
template <class Label_>
inline coalesced_group labeled_partition(const coalesced_group &parent, Label_ label,
                                         CU2CL_REF_SITE) {
    return parent.part((unsigned long long)label, std::is_same<Label_, bool>::value, site);
}

template <class Group_> inline void sync(const Group_ &group, CU2CL_REF_ANY_SITE) {
    group.sync(site);
}
template <class Group_> inline unsigned thread_rank(const Group_ &in) { return in.thread_rank(); }
template <class Group_> inline unsigned group_size(const Group_ &group) { return group.size(); }

template <class Group_, class Function_, class... Given_>
inline void invoke_one(const Group_ &group, Function_ &&function, Given_ &&...given) {
    if (!group.thread_rank()) function(std::forward<Given_>(given)...);
}
template <class Group_, class Function_, class... Given_>
inline auto invoke_one_broadcast(const Group_ &group, Function_ &&function, Given_ &&...given) ->
    typename std::decay<decltype(function(std::forward<Given_>(given)...))>::type {
    typedef typename std::decay<decltype(function(std::forward<Given_>(given)...))>::type Result;
    return group.shfl(group.thread_rank() ? Result() : function(std::forward<Given_>(given)...), 0);
}

}  // namespace cooperative_groups
