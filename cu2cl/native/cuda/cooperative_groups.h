// SPDX-License-Identifier: 0BSD
// Cooperative groups, written over the warp intrinsics and translated like a program's own code.
// frontend/bodies/groups.py reads a block's barrier, and refuses the grid as a thread_group.
#pragma once

#ifdef __CUDA__
#include <cu2cl_group_types.h>

namespace cooperative_groups {

// ---- Partitions ----

namespace details {

inline __device__ coalesced_group coalesced(unsigned lanes, unsigned rank, unsigned count) {
    coalesced_group group;
    group.own_lanes = lanes;
    group.meta_rank = rank;
    group.meta_size = count;
    return group;
}

// This thread's share, when the lanes are dealt out in runs of `width`.
inline __device__ unsigned run_of(unsigned lanes, unsigned width) {
    unsigned start = rank_among(lanes) / width * width;
    unsigned first = lane_at(lanes, start), last = lane_at(lanes, start + width - 1);
    return lanes & (~0u << first) & (~0u >> (31 - last));
}

}  // namespace details

template <unsigned size_, class Parent_>
__device__ thread_block_tile<size_, Parent_> tiled_partition(Parent_ parent) {
    thread_block_tile<size_, Parent_> tile;
    if constexpr (size_ <= 32) tile.own_lanes = tile.mask();
    tile.meta_rank = parent.thread_rank() / size_;
    tile.meta_size = (parent.size() + size_ - 1) / size_;
    return tile;
}

inline __device__ thread_group tiled_partition(thread_group parent, unsigned width) {
    unsigned left = thread_block::size() - (thread_block::thread_rank() - details::lane());
    unsigned warp = left < 32 ? (1u << left) - 1 : ~0u;
    parent.own_lanes = details::run_of(parent.own_lanes ? parent.own_lanes : warp, width);
    return parent;
}

inline __device__ coalesced_group tiled_partition(coalesced_group parent, unsigned width) {
    if (parent.size() <= width) return parent;
    return details::coalesced(details::run_of(parent.mask(), width), parent.thread_rank() / width,
                              (parent.size() + width - 1) / width);
}

inline __device__ thread_block_tile<1> this_thread() {
    return tiled_partition<1>(details::tile<1>());
}

inline __device__ coalesced_group coalesced_threads() {
    return details::coalesced(__activemask(), 0, 1);
}

template <class Group_> __device__ coalesced_group binary_partition(Group_ parent, bool side) {
    unsigned set = __ballot_sync(parent.mask(), side);
    if (set == 0 || set == parent.mask()) return details::coalesced(parent.mask(), 0, 1);
    return details::coalesced(side ? set : parent.mask() & ~set, side, 2);
}

// The parts are ranked by their first threads.
template <class Group_, class Label_>
__device__ coalesced_group labeled_partition(Group_ parent, Label_ label) {
    unsigned lanes = __match_any_sync(parent.mask(), (unsigned long long)label);
    unsigned first = __ffs(lanes) - 1;
    unsigned firsts = __ballot_sync(parent.mask(), first == details::lane());
    return details::coalesced(lanes, __popc(firsts & ((1u << first) - 1)), __popc(firsts));
}

template <class Group_> __device__ coalesced_group labeled_partition(Group_ parent, bool label) {
    return binary_partition(parent, label);
}

// ---- For any group ----

template <class Group_> __device__ void sync(Group_ group) { group.sync(); }
template <class Group_> __device__ void synchronize(Group_ group) { group.sync(); }

template <class Group_> __device__ auto thread_rank(Group_ group) -> decltype(group.thread_rank()) {
    return group.thread_rank();
}
template <class Group_> __device__ auto group_size(Group_ group) -> decltype(group.size()) {
    return group.size();
}

template <class Group_, class Function_, class... Arguments_>
__device__ void invoke_one(Group_ group, Function_ &&function, Arguments_ &&...arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments_ &&>(arguments)...);
}

template <class Group_, class Function_, class... Arguments_>
__device__ auto invoke_one_broadcast(Group_ group, Function_ &&function, Arguments_ &&...arguments)
    -> typename std::decay<decltype(function(static_cast<Arguments_ &&>(arguments)...))>::type {
    typename std::decay<decltype(function(static_cast<Arguments_ &&>(arguments)...))>::type
        result{};
    if (group.thread_rank() == 0) result = function(static_cast<Arguments_ &&>(arguments)...);
    return group.shfl(result, 0);
}

}  // namespace cooperative_groups
#elif defined(__cplusplus)
namespace cooperative_groups {}
#endif
