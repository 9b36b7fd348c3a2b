// SPDX-License-Identifier: 0BSD
// What <cooperative_groups.h> becomes: the names of a thread block, which host code may mention in
// aliases and declarations. Only device code can call them.
#ifndef CU2CL_GROUPS_H
#define CU2CL_GROUPS_H

#ifdef __CUDA__
#define CU2CL_DEVICE __device__
#else
#include "cu2cl.h"
#define CU2CL_DEVICE
#endif

#ifdef __cplusplus
namespace cooperative_groups {

// A block is the only kind of group, so a group needs no data.
struct thread_group {
    static CU2CL_DEVICE void sync();
    static CU2CL_DEVICE unsigned long long size();
    static CU2CL_DEVICE unsigned long long num_threads();
    static CU2CL_DEVICE unsigned long long thread_rank();
};

struct thread_block : thread_group {
    static CU2CL_DEVICE unsigned size();
    static CU2CL_DEVICE unsigned num_threads();
    static CU2CL_DEVICE unsigned thread_rank();
    static CU2CL_DEVICE dim3 group_index();
    static CU2CL_DEVICE dim3 thread_index();
    static CU2CL_DEVICE dim3 group_dim();
    static CU2CL_DEVICE dim3 dim_threads();
};

CU2CL_DEVICE thread_block this_thread_block();
CU2CL_DEVICE void sync(const thread_group &);
CU2CL_DEVICE void synchronize(const thread_group &);
template <class Group_> CU2CL_DEVICE auto thread_rank(Group_) -> decltype(Group_::thread_rank());
template <class Group_> CU2CL_DEVICE auto group_size(Group_) -> decltype(Group_::size());

}  // namespace cooperative_groups
#endif

#undef CU2CL_DEVICE
#endif
