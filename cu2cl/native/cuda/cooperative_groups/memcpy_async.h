// SPDX-License-Identifier: 0BSD
// A group's copies. Each thread does its share at once, so waiting is only a barrier.
#pragma once

#include <cooperative_groups.h>

#ifdef __CUDA__
namespace cooperative_groups {

template <class Group_, class Type_>
__device__ void memcpy_async(Group_ group, Type_ *to, const Type_ *from, size_t bytes) {
    if constexpr (std::is_void<Type_>::value) {
        memcpy_async(group, (char *)to, (const char *)from, bytes);
    } else {
        size_t count = bytes / sizeof(Type_), rest = bytes % sizeof(Type_);
        for (size_t i = group.thread_rank(); i < count; i += group.size()) to[i] = from[i];
        if (rest && group.thread_rank() == 0) memcpy(to + count, from + count, rest);
    }
}

template <class Group_, class Type_>
__device__ void memcpy_async(Group_ group, Type_ *to, size_t room, const Type_ *from,
                             size_t count) {
    memcpy_async(group, to, from, (count < room ? count : room) * sizeof(Type_));
}

template <class Group_> __device__ void wait(Group_ group) { group.sync(); }
template <unsigned, class Group_> __device__ void wait_prior(Group_ group) { group.sync(); }

}  // namespace cooperative_groups
#endif
