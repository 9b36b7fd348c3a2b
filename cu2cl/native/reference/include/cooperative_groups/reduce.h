// SPDX-License-Identifier: 0BSD
// Reductions and scans over tiles and coalesced groups.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define CU2CL_REF_OPERATOR(name, result)                            \
    template <class Type_> struct name {                            \
        Type_ operator()(Type_ a, Type_ b) const { return result; } \
    };

CU2CL_REF_OPERATOR(plus, a + b)
CU2CL_REF_OPERATOR(less, b < a ? b : a)
CU2CL_REF_OPERATOR(greater, a < b ? b : a)
CU2CL_REF_OPERATOR(bit_and, a & b)
CU2CL_REF_OPERATOR(bit_or, a | b)
CU2CL_REF_OPERATOR(bit_xor, a ^ b)

template <class Type_, class Operator_ = plus<Type_>>
Type_ inclusive_scan(const coalesced_group &group, Type_ value, Operator_ combine = Operator_(),
                     CU2CL_REF_SITE) {
    for (unsigned by = 1; by < group.size(); by *= 2) {
        const Type_ below = group.shfl_up(value, by, site);
        if (group.thread_rank() >= by) value = combine(below, value);
    }
    return value;
}

template <class Type_, class Operator_ = plus<Type_>>
Type_ exclusive_scan(const coalesced_group &group, Type_ value, Operator_ combine = Operator_(),
                     CU2CL_REF_SITE) {
    value = group.shfl_up(inclusive_scan(group, value, combine, site), 1, site);
    return group.thread_rank() ? value : Type_();
}

template <class Type_, class Operator_>
Type_ reduce(const coalesced_group &group, Type_ value, Operator_ combine, CU2CL_REF_SITE) {
    for (unsigned by = 16; by > 0; by /= 2) {
        const Type_ above = group.shfl_down(value, by, site);
        const unsigned rank = group.thread_rank();
        if (rank < by && rank + by < group.size()) value = combine(value, above);
    }
    return group.shfl(value, 0, site);
}

}  // namespace cooperative_groups
