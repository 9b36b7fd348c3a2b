// SPDX-License-Identifier: 0BSD
// Warp operations through local memory, between barriers. See warp.cl.
//
// Shuffles and votes use sub-groups instead where those are the warps. The host defines
// CU2CL_SUB_GROUPS_OF_32 if a kernel can ask for that size.
#include "warp_types.cl"

#if !defined(CU2CL_NVIDIA) && !defined(CU2CL_WARP_PORTABLE_CL)
#define CU2CL_WARP_PORTABLE_CL

// A place for each work-item of the largest block.
typedef struct {
    union { uint of_uint[1024]; ulong of_ulong[1024]; } values;
    union { uchar each[1024]; ulong eights[128]; } votes;
} cu2cl_warps_t;

#define CU2CL_DECLARE_WARPS __local cu2cl_warps_t cu2cl_warps[1]
#define CU2CL_PRESENT CU2CL_ALL_LANES
#define CU2CL_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#if defined(CU2CL_SUB_GROUPS_OF_32) && defined(cl_intel_subgroups)
#define CU2CL_WITH_WARPS __attribute__((intel_reqd_sub_group_size(CU2CL_WARP_SIZE)))
// In other shapes a sub-group may end with its row, where a warp goes on into the next.
#define CU2CL_IN_SUB_GROUPS(statements) \
    if (get_local_size(0) % CU2CL_WARP_SIZE == 0) { sub_group_barrier(CU2CL_FENCES); statements }
#else
#define CU2CL_WITH_WARPS
#define CU2CL_IN_SUB_GROUPS(statements)
#endif

// The last warp of a block may have fewer than 32.
static inline uint cu2cl_existing_lanes(void) {
    uint threads = get_local_size(0) * get_local_size(1) * get_local_size(2);
    return CU2CL_ALL_LANES >> (32 - min(32u, threads - 32 * cu2cl_warp_id()));
}

// The lanes of this warp that have stored a 1 in `votes`.
static inline uint cu2cl_tally(__local cu2cl_warps_t *warps) {
    __local ulong *eights = warps->votes.eights + 4 * cu2cl_warp_id();
    ulong4 bits = (ulong4)(eights[0], eights[1], eights[2], eights[3]) & 0x0101010101010101ul;
    uint4 bytes = convert_uint4(bits * 0x0102040810204080ul >> 56);
    return (bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24) & cu2cl_existing_lanes();
}

CU2CL_OVERLOAD void cu2cl_sync_lanes(bool active, uint mask) {
    CU2CL_IN_SUB_GROUPS(return;)
    barrier(CU2CL_FENCES);
}

static inline uint cu2cl_vote(CU2CL_CALLER, uint mask, int predicate) {
    uint yes = active & (predicate != 0);
    CU2CL_IN_SUB_GROUPS(return sub_group_reduce_add(yes << cu2cl_lane_id()) & mask;)
    warps->votes.each[cu2cl_thread_rank()] = yes;
    barrier(CU2CL_FENCES);
    uint lanes = cu2cl_tally(warps);
    barrier(CLK_LOCAL_MEM_FENCE);
    return lanes & mask;
}

static inline uint cu2cl_active_lanes(CU2CL_CALLER) {
    return cu2cl_vote(warps, active, CU2CL_ALL_LANES, 1);
}

// The lane that a shuffle reads. One that would leave its `width` lanes reads itself.
static inline uint cu2cl_source_lane(cu2cl_route route, int by, int width) {
    int own = cu2cl_lane_id(), fixed = (32 - width) & 31, step = by & 31;
    int first = own & fixed, last = first | (31 & ~fixed);
    if (route == CU2CL_FROM_LANE) return first | (step & ~fixed);
    if (route == CU2CL_FROM_BELOW) return own - step < first ? own : own - step;
    int other = route == CU2CL_FROM_ABOVE ? own + step : own ^ step;
    return other > last ? own : other;
}

// CUDA promises no value from a lane that takes no part. Here it is zero.
#define CU2CL_SHUFFLE_WORD(word)                                                                  \
    static inline word cu2cl_shuffle_##word(cu2cl_route route, CU2CL_CALLER, uint mask,           \
                                            word value, int by, int width) {                      \
        uint source = cu2cl_source_lane(route, by, width);                                        \
        CU2CL_IN_SUB_GROUPS(return intel_sub_group_shuffle(active ? value : 0, source);)          \
        warps->values.of_##word[cu2cl_thread_rank()] = active ? value : 0;                        \
        barrier(CU2CL_FENCES);                                                                    \
        word result = warps->values.of_##word[32 * cu2cl_warp_id() + source];                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                                             \
        return cu2cl_existing_lanes() >> source & 1 ? result : 0;                                 \
    }
CU2CL_SHUFFLE_WORD(uint)
CU2CL_SHUFFLE_WORD(ulong)

// Shows this lane's value to its warp until the next barrier. Gives the lanes that take part.
static inline uint cu2cl_show(CU2CL_CALLER, uint mask, uint value) {
    warps->values.of_uint[cu2cl_thread_rank()] = value;
    warps->votes.each[cu2cl_thread_rank()] = active;
    barrier(CU2CL_FENCES);
    return cu2cl_tally(warps) & mask;
}

// What half of the warp shows. The lanes are read as vectors, as PoCL puts barriers into a loop.
#define CU2CL_SHOWN(is_upper) vload16(2 * cu2cl_warp_id() + (is_upper), warps->values.of_uint)
#define CU2CL_LANE_BITS \
    ((uint16)1 << (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

static inline uint cu2cl_fold_lanes(cu2cl_fold fold, uint16 lower, uint16 upper) {
    uint16 sixteen = CU2CL_FOLDED(fold, lower, upper);
    uint8 eight = CU2CL_FOLDED(fold, sixteen.lo, sixteen.hi);
    uint4 four = CU2CL_FOLDED(fold, eight.lo, eight.hi);
    uint2 two = CU2CL_FOLDED(fold, four.lo, four.hi);
    return CU2CL_FOLDED(fold, two.x, two.y);
}

static inline uint cu2cl_match_uint(CU2CL_CALLER, uint mask, uint value) {
    uint present = cu2cl_show(warps, active, mask, value);
    uint16 lower = CU2CL_SHOWN(0) == value ? CU2CL_LANE_BITS : 0u;
    uint16 upper = CU2CL_SHOWN(1) == value ? CU2CL_LANE_BITS << 16 : 0u;
    uint equal = cu2cl_fold_lanes(CU2CL_OR, lower, upper);
    barrier(CLK_LOCAL_MEM_FENCE);
    return equal & present;
}

static inline uint cu2cl_match_ulong(CU2CL_CALLER, uint mask, ulong value) {
    uint low = cu2cl_match_uint(warps, active, mask, value);
    return low & cu2cl_match_uint(warps, active, mask, value >> 32);
}

static inline uint cu2cl_reduce_uint(cu2cl_fold fold, CU2CL_CALLER, uint mask, uint value) {
    uint lanes = cu2cl_show(warps, active, mask, value) | 1u << cu2cl_lane_id();
    uint16 neutral = fold == CU2CL_MIN || fold == CU2CL_AND ? ~0u : 0u;
    uint16 lower = (lanes & CU2CL_LANE_BITS) != 0u ? CU2CL_SHOWN(0) : neutral;
    uint16 upper = (lanes >> 16 & CU2CL_LANE_BITS) != 0u ? CU2CL_SHOWN(1) : neutral;
    uint result = cu2cl_fold_lanes(fold, lower, upper);
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}

#endif
