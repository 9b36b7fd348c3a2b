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

#include "core.cl"

#define CU2CL_ALL_LANES 0xffffffffu

typedef enum { CU2CL_FROM_LANE, CU2CL_FROM_BELOW, CU2CL_FROM_ABOVE, CU2CL_FROM_XOR } cu2cl_route;
typedef enum { CU2CL_ADD, CU2CL_MIN, CU2CL_MAX, CU2CL_AND, CU2CL_OR, CU2CL_XOR } cu2cl_fold;

// Values are folded as unsigned ones.
static inline uint cu2cl_folded(cu2cl_fold fold, uint a, uint b) {
    return fold == CU2CL_ADD ? a + b : fold == CU2CL_MIN ? min(a, b) : fold == CU2CL_MAX ? max(a, b)
         : fold == CU2CL_AND ? a & b : fold == CU2CL_OR ? a | b : a ^ b;
}

// What each operation is given ahead of CUDA's own arguments.
#define CU2CL_CALLER __local cu2cl_warps_t *warps, bool active

// Both define the same few operations, on words, from which the rest are made.
#ifdef CU2CL_NVIDIA
#include "warp_nvidia.cl"
#else
#include "warp_portable.cl"
#endif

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

#include "warp_names.cl"

#endif
