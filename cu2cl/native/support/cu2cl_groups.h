// SPDX-License-Identifier: 0BSD
// What <cooperative_groups.h> becomes: the names that host code may mention in aliases and
// declarations. Only device code can call them.
#ifndef CU2CL_GROUPS_H
#define CU2CL_GROUPS_H

#include "cu2cl.h"

#ifdef __cplusplus
namespace cooperative_groups {

struct thread_group {
    static void sync();
    static unsigned long long size(), num_threads(), thread_rank();
    unsigned own_lanes;
};

struct thread_block : thread_group {
    static unsigned size(), num_threads(), thread_rank();
    static dim3 group_index(), thread_index(), group_dim(), dim_threads();
};

struct coalesced_group : thread_group { unsigned meta_rank, meta_size; };
struct grid_group {};
template <unsigned = 1024> struct block_tile_memory {};

template <unsigned size_, class = void> struct thread_block_tile : thread_group {
    static constexpr unsigned size() { return size_; }
    static constexpr unsigned num_threads() { return size_; }
    unsigned meta_rank, meta_size;
};

thread_block this_thread_block();
grid_group this_grid();
thread_block_tile<1> this_thread();
coalesced_group coalesced_threads();
template <unsigned size_, class Parent_> thread_block_tile<size_, Parent_> tiled_partition(Parent_);
void sync(const thread_group &);
void synchronize(const thread_group &);
template <class Group_> auto thread_rank(Group_) -> decltype(Group_::thread_rank());
template <class Group_> auto group_size(Group_) -> decltype(Group_::size());

}  // namespace cooperative_groups
#endif

#endif
