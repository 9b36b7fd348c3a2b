// SPDX-License-Identifier: 0BSD
// A group's copies, which its first thread makes at once.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

template <class Group_>
inline void memcpy_async(const Group_ &group, void *to, const void *from, size_t bytes) {
    if (!group.thread_rank()) __builtin_memcpy(to, from, bytes);
}

template <class Group_, class Type_>
inline void memcpy_async(const Group_ &group, Type_ *to, size_t toCount, const Type_ *from,
                         size_t fromCount) {
    memcpy_async(group, to, from, sizeof *to * (toCount < fromCount ? toCount : fromCount));
}

template <class Group_> inline void wait(const Group_ &group, CU2CL_REF_ANY_SITE) {
    group.sync(site);
}
template <unsigned, class Group_> inline void wait_prior(const Group_ &group, CU2CL_REF_ANY_SITE) {
    group.sync(site);
}

}  // namespace cooperative_groups
