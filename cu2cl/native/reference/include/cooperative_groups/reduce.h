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
        if (group.thread_rank() >= by) value = combine(value, below);
    }
    return value;
}

template <class Type_, class Operator_ = plus<Type_>>
Type_ exclusive_scan(const coalesced_group &group, Type_ value, Operator_ combine = Operator_(),
                     CU2CL_REF_SITE) {
    value = group.shfl_up(inclusive_scan(group, value, combine, site), 1, site);
    return group.thread_rank() ? value : Type_();
}

template <unsigned width, class Type_, class Operator_>
Type_ reduce(const WarpTile<width> &tile, Type_ value, Operator_ combine, CU2CL_REF_SITE) {
    for (unsigned by = width; by /= 2;) value = combine(value, tile.shfl_xor(value, by, site));
    return value;
}

template <class Type_, class Operator_>
Type_ reduce(const coalesced_group &group, Type_ value, Operator_ combine, CU2CL_REF_SITE) {
    if (group.size() == 32) return reduce(WarpTile<32>(0, 1), value, combine, site);
    return group.shfl(inclusive_scan(group, value, combine, site), group.size() - 1, site);
}

// A wide tile works within each warp, and then on the results of the warps.

template <unsigned width, class Type_>
Type_ ofEachWarp(const WideTile<width> &tile, Type_ value, unsigned lane) {
    const unsigned rank = cu2cl_ref::lane() % (width / 32) * 32 + lane;
    return tile.shfl(value, rank);
}

template <unsigned width, class Type_, class Operator_>
Type_ reduce(const WideTile<width> &tile, Type_ value, Operator_ combine, CU2CL_REF_SITE) {
    value = ofEachWarp(tile, reduce(WarpTile<32>(0, 1), value, combine, site), 0);
    return reduce(WarpTile<width / 32>(0, 1), value, combine, site);
}

template <unsigned width, class Type_, class Operator_ = plus<Type_>>
Type_ inclusive_scan(const WideTile<width> &tile, Type_ value, Operator_ combine = Operator_(),
                     CU2CL_REF_SITE) {
    const WarpTile<width / 32> warps(0, 1);
    const unsigned warp = tile.thread_rank() / 32;
    value = inclusive_scan(WarpTile<32>(0, 1), value, combine, site);
    const Type_ totals = inclusive_scan(warps, ofEachWarp(tile, value, 31), combine, site);
    const Type_ before = warps.shfl(totals, warp - 1, site);
    return warp ? combine(value, before) : value;
}

template <unsigned width, class Type_, class Operator_ = plus<Type_>>
Type_ exclusive_scan(const WideTile<width> &tile, Type_ value, Operator_ combine = Operator_(),
                     CU2CL_REF_SITE) {
    value = tile.shfl(inclusive_scan(tile, value, combine, site), tile.thread_rank() - 1);
    return tile.thread_rank() ? value : Type_();
}

}  // namespace cooperative_groups
