// SPDX-License-Identifier: 0BSD
// Thread blocks, as the translator reads them. Their barriers are in frontend/groups.py.
#pragma once

#ifdef __CUDA__
#include "../support/cu2cl_groups.h"

namespace cooperative_groups {

inline __device__ unsigned thread_block::size() { return blockDim.x * blockDim.y * blockDim.z; }
inline __device__ unsigned thread_block::num_threads() { return size(); }
inline __device__ unsigned thread_block::thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
inline __device__ dim3 thread_block::group_index() { return blockIdx; }
inline __device__ dim3 thread_block::thread_index() { return threadIdx; }
inline __device__ dim3 thread_block::group_dim() { return blockDim; }
inline __device__ dim3 thread_block::dim_threads() { return blockDim; }

inline __device__ unsigned long long thread_group::size() { return thread_block::size(); }
inline __device__ unsigned long long thread_group::num_threads() { return thread_block::size(); }
inline __device__ unsigned long long thread_group::thread_rank() {
    return thread_block::thread_rank();
}

template <class Group_> __device__ auto thread_rank(Group_) -> decltype(Group_::thread_rank()) {
    return Group_::thread_rank();
}
template <class Group_> __device__ auto group_size(Group_) -> decltype(Group_::size()) {
    return Group_::size();
}

}  // namespace cooperative_groups
#elif defined(__cplusplus)
namespace cooperative_groups {}
#endif
