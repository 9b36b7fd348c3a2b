// SPDX-License-Identifier: 0BSD
// CUDA's warp operations, for warps of 32 work-items on every device.
//
// A kernel that uses them is marked CU2CL_WITH_WARPS and begins with CU2CL_DECLARE_WARPS, which
// gives it `cu2cl_warps` to hand to its functions.
//
// Except on NVIDIA they are barriers: every work-item of the group must make the same calls. One
// that would not have got there in CUDA calls the form that ends in _if, with `active` false.
#ifndef CU2CL_WARP_CL
#define CU2CL_WARP_CL

// One of these defines a few operations on words, from which the rest are made.
#include "warp_nvidia.cl"
#include "warp_portable.cl"

// Lets a type be shuffled as a word: a uint or a ulong.
#define CU2CL_SHUFFLE_AS(type, word, to_word, from_word)                                         \
    CU2CL_OVERLOAD type cu2cl_shuffle(cu2cl_route route, CU2CL_CALLER, uint mask, type value,    \
                                      int by, int width) {                                       \
        return from_word(cu2cl_shuffle_##word(route, warps, active, mask, to_word(value), by,    \
                                              width));                                           \
    }                                                                                            \
    CU2CL_OVERLOAD type cu2cl_shuffle(cu2cl_route route, CU2CL_CALLER, uint mask, type value,    \
                                      int by) {                                                  \
        return cu2cl_shuffle(route, warps, active, mask, value, by, CU2CL_WARP_SIZE);            \
    }

#define CU2CL_MATCH_ALL(type, space)                                                             \
    CU2CL_OVERLOAD uint cu2cl_match_all(CU2CL_CALLER, uint mask, type value, space int *same) {  \
        uint present = cu2cl_vote(warps, active, mask, 1);                                       \
        bool all_equal = cu2cl_match_any(warps, active, mask, value) == present;                 \
        if (active) *same = all_equal;                                                           \
        return all_equal ? present : 0;                                                          \
    }

#define CU2CL_WARP_TYPE(type, word)                                                              \
    CU2CL_SHUFFLE_AS(type, word, as_##word, as_##type)                                           \
    CU2CL_OVERLOAD uint cu2cl_match_any(CU2CL_CALLER, uint mask, type value) {                   \
        return cu2cl_match_##word(warps, active, mask, as_##word(value));                        \
    }                                                                                            \
    CU2CL_MATCH_ALL(type, __private) CU2CL_MATCH_ALL(type, __local) CU2CL_MATCH_ALL(type, __global)

CU2CL_WARP_TYPE(int, uint)
CU2CL_WARP_TYPE(uint, uint)
CU2CL_WARP_TYPE(float, uint)
CU2CL_WARP_TYPE(long, ulong)
CU2CL_WARP_TYPE(ulong, ulong)
#ifdef cl_khr_fp64
CU2CL_WARP_TYPE(double, ulong)
#endif
#ifdef CU2CL_HALF_CL
CU2CL_HALF_SHUFFLES(cu2cl_half)
#endif
#ifdef CU2CL_BFLOAT16_CL
CU2CL_HALF_SHUFFLES(cu2cl_bfloat16)
#endif

static inline int cu2cl_any_lane(CU2CL_CALLER, uint mask, int predicate) {
    return cu2cl_vote(warps, active, mask, predicate) != 0;
}

static inline int cu2cl_all_lanes(CU2CL_CALLER, uint mask, int predicate) {
    return cu2cl_vote(warps, active, mask, !predicate) == 0;
}

static inline int cu2cl_lanes_agree(CU2CL_CALLER, uint mask, int predicate) {
    int none = !cu2cl_any_lane(warps, active, mask, predicate);
    return cu2cl_all_lanes(warps, active, mask, predicate) | none;
}

CU2CL_OVERLOAD uint cu2cl_reduce(cu2cl_fold fold, CU2CL_CALLER, uint mask, uint value) {
    return cu2cl_reduce_uint(fold, warps, active, mask, value);
}

CU2CL_OVERLOAD int cu2cl_reduce(cu2cl_fold fold, CU2CL_CALLER, uint mask, int value) {
    uint sign = fold == CU2CL_MIN || fold == CU2CL_MAX ? 0x80000000u : 0;
    return as_int(cu2cl_reduce_uint(fold, warps, active, mask, as_uint(value) ^ sign) ^ sign);
}

CU2CL_OVERLOAD void cu2cl_sync_lanes(bool active) { cu2cl_sync_lanes(active, CU2CL_ALL_LANES); }
CU2CL_OVERLOAD uint cu2cl_lanes_named(void) { return CU2CL_ALL_LANES; }
CU2CL_OVERLOAD uint cu2cl_lanes_named(uint mask) { return mask; }

// The operations under CUDA's names, with CUDA's arguments.
#define cu2cl_activemask() cu2cl_activemask_if(true)
#define cu2cl_activemask_if(active) cu2cl_active_lanes(cu2cl_warps, active)

#define cu2cl_syncwarp(mask...) cu2cl_sync_lanes(true, cu2cl_lanes_named(mask))
#define cu2cl_syncwarp_if(rest...) cu2cl_sync_lanes(rest)

#define cu2cl_shfl_sync(rest...) cu2cl_shfl_sync_if(true, rest)
#define cu2cl_shfl_up_sync(rest...) cu2cl_shfl_up_sync_if(true, rest)
#define cu2cl_shfl_down_sync(rest...) cu2cl_shfl_down_sync_if(true, rest)
#define cu2cl_shfl_xor_sync(rest...) cu2cl_shfl_xor_sync_if(true, rest)
#define cu2cl_ballot_sync(rest...) cu2cl_ballot_sync_if(true, rest)
#define cu2cl_any_sync(rest...) cu2cl_any_sync_if(true, rest)
#define cu2cl_all_sync(rest...) cu2cl_all_sync_if(true, rest)
#define cu2cl_uni_sync(rest...) cu2cl_uni_sync_if(true, rest)
#define cu2cl_match_any_sync(rest...) cu2cl_match_any_sync_if(true, rest)
#define cu2cl_match_all_sync(rest...) cu2cl_match_all_sync_if(true, rest)
#define cu2cl_reduce_add_sync(rest...) cu2cl_reduce_add_sync_if(true, rest)
#define cu2cl_reduce_min_sync(rest...) cu2cl_reduce_min_sync_if(true, rest)
#define cu2cl_reduce_max_sync(rest...) cu2cl_reduce_max_sync_if(true, rest)
#define cu2cl_reduce_and_sync(rest...) cu2cl_reduce_and_sync_if(true, rest)
#define cu2cl_reduce_or_sync(rest...) cu2cl_reduce_or_sync_if(true, rest)
#define cu2cl_reduce_xor_sync(rest...) cu2cl_reduce_xor_sync_if(true, rest)

#define cu2cl_shfl_sync_if(rest...) cu2cl_shuffle(CU2CL_FROM_LANE, cu2cl_warps, rest)
#define cu2cl_shfl_up_sync_if(rest...) cu2cl_shuffle(CU2CL_FROM_BELOW, cu2cl_warps, rest)
#define cu2cl_shfl_down_sync_if(rest...) cu2cl_shuffle(CU2CL_FROM_ABOVE, cu2cl_warps, rest)
#define cu2cl_shfl_xor_sync_if(rest...) cu2cl_shuffle(CU2CL_FROM_XOR, cu2cl_warps, rest)
#define cu2cl_ballot_sync_if(rest...) cu2cl_vote(cu2cl_warps, rest)
#define cu2cl_any_sync_if(rest...) cu2cl_any_lane(cu2cl_warps, rest)
#define cu2cl_all_sync_if(rest...) cu2cl_all_lanes(cu2cl_warps, rest)
#define cu2cl_uni_sync_if(rest...) cu2cl_lanes_agree(cu2cl_warps, rest)
#define cu2cl_match_any_sync_if(rest...) cu2cl_match_any(cu2cl_warps, rest)
#define cu2cl_match_all_sync_if(rest...) cu2cl_match_all(cu2cl_warps, rest)
#define cu2cl_reduce_add_sync_if(rest...) cu2cl_reduce(CU2CL_ADD, cu2cl_warps, rest)
#define cu2cl_reduce_min_sync_if(rest...) cu2cl_reduce(CU2CL_MIN, cu2cl_warps, rest)
#define cu2cl_reduce_max_sync_if(rest...) cu2cl_reduce(CU2CL_MAX, cu2cl_warps, rest)
#define cu2cl_reduce_and_sync_if(rest...) cu2cl_reduce(CU2CL_AND, cu2cl_warps, rest)
#define cu2cl_reduce_or_sync_if(rest...) cu2cl_reduce(CU2CL_OR, cu2cl_warps, rest)
#define cu2cl_reduce_xor_sync_if(rest...) cu2cl_reduce(CU2CL_XOR, cu2cl_warps, rest)

// The old forms, which have no mask, concern the lanes that are there.
#define cu2cl_shfl(rest...) cu2cl_shfl_if(true, rest)
#define cu2cl_shfl_up(rest...) cu2cl_shfl_up_if(true, rest)
#define cu2cl_shfl_down(rest...) cu2cl_shfl_down_if(true, rest)
#define cu2cl_shfl_xor(rest...) cu2cl_shfl_xor_if(true, rest)
#define cu2cl_ballot(rest...) cu2cl_ballot_if(true, rest)
#define cu2cl_any(rest...) cu2cl_any_if(true, rest)
#define cu2cl_all(rest...) cu2cl_all_if(true, rest)

#define cu2cl_shfl_if(on, rest...) cu2cl_shfl_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_shfl_up_if(on, rest...) cu2cl_shfl_up_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_shfl_down_if(on, rest...) cu2cl_shfl_down_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_shfl_xor_if(on, rest...) cu2cl_shfl_xor_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_ballot_if(on, rest...) cu2cl_ballot_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_any_if(on, rest...) cu2cl_any_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_all_if(on, rest...) cu2cl_all_sync_if(on, CU2CL_PRESENT, rest)

#endif
