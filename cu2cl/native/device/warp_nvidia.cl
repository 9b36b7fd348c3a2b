// SPDX-License-Identifier: 0BSD
// Warp operations as NVIDIA's own instructions, which need no memory and no other warp.
// The host defines CU2CL_NVIDIA_SM as the compute capability, such as 90. See warp.cl.
#include "warp_types.cl"

#if defined(CU2CL_NVIDIA) && !defined(CU2CL_WARP_NVIDIA_CL)
#define CU2CL_WARP_NVIDIA_CL

typedef int cu2cl_warps_t;
#define CU2CL_WITH_WARPS
#define CU2CL_DECLARE_WARPS __local cu2cl_warps_t *const cu2cl_warps = 0
#define CU2CL_PRESENT cu2cl_active_lanes(cu2cl_warps, true)

static inline uint cu2cl_active_lanes(CU2CL_CALLER) {
    uint lanes;
    __asm__ __volatile__("activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}

CU2CL_OVERLOAD void cu2cl_sync_lanes(bool active, uint mask) {
    __asm__ __volatile__("bar.warp.sync %0;" : : "r"(mask) : "memory");
}

static inline uint cu2cl_vote(CU2CL_CALLER, uint mask, int predicate) {
    uint lanes;
    __asm__ __volatile__("{ .reg .pred vote; setp.ne.s32 vote, %1, 0;"
                         "  vote.sync.ballot.b32 %0, vote, %2; }"
                         : "=r"(lanes) : "r"(predicate), "r"(mask) : "memory");
    return lanes;
}

#define CU2CL_SHFL(mode, last)                                                           \
    __asm__ __volatile__("shfl.sync." mode ".b32 %0, %1, %2, %3, %4;" : "=r"(result)     \
                         : "r"(value), "r"(by), "r"((32 - width) << 8 | last), "r"(mask) \
                         : "memory")

static inline uint cu2cl_shuffle_uint(cu2cl_route route, CU2CL_CALLER, uint mask, uint value,
                                      int by, int width) {
    uint result;
    // ptxas drops the shuffle of a value that all lanes share, though absent ones would give zero.
    // No mask is empty, and a constant one makes this line vanish.
    if (!mask) value = cu2cl_lane_id();
    if (route == CU2CL_FROM_LANE) CU2CL_SHFL("idx", 31);
    else if (route == CU2CL_FROM_BELOW) CU2CL_SHFL("up", 0);
    else if (route == CU2CL_FROM_ABOVE) CU2CL_SHFL("down", 31);
    else CU2CL_SHFL("bfly", 31);
    return result;
}

static inline ulong cu2cl_shuffle_ulong(cu2cl_route route, CU2CL_CALLER, uint mask, ulong value,
                                        int by, int width) {
    uint low = cu2cl_shuffle_uint(route, warps, active, mask, value, by, width);
    return upsample(cu2cl_shuffle_uint(route, warps, active, mask, value >> 32, by, width), low);
}

static inline uint cu2cl_match_uint(CU2CL_CALLER, uint mask, uint value) {
    uint lanes = 0;
#if CU2CL_NVIDIA_SM >= 70
    __asm__ __volatile__("match.any.sync.b32 %0, %1, %2;" : "=r"(lanes) : "r"(value), "r"(mask));
#else
    uint present = cu2cl_vote(warps, active, mask, 1);
    for (int lane = 0; lane < CU2CL_WARP_SIZE; lane++) {
        uint other = cu2cl_shuffle_uint(CU2CL_FROM_LANE, warps, active, mask, value, lane, 32);
        lanes |= (uint)(other == value) << lane & present;
    }
#endif
    return lanes;
}

static inline uint cu2cl_match_ulong(CU2CL_CALLER, uint mask, ulong value) {
    uint low = cu2cl_match_uint(warps, active, mask, value);
    return cu2cl_match_uint(warps, active, mask, value >> 32) & low;
}

#define CU2CL_REDUX(operation) \
    __asm__ __volatile__("redux.sync." operation " %0, %1, %2;" \
                         : "=r"(result) : "r"(value), "r"(mask))

static inline uint cu2cl_reduce_uint(cu2cl_fold fold, CU2CL_CALLER, uint mask, uint value) {
    uint result = value;
#if CU2CL_NVIDIA_SM >= 80
    if (fold == CU2CL_ADD) CU2CL_REDUX("add.u32");
    else if (fold == CU2CL_MIN) CU2CL_REDUX("min.u32");
    else if (fold == CU2CL_MAX) CU2CL_REDUX("max.u32");
    else if (fold == CU2CL_AND) CU2CL_REDUX("and.b32");
    else if (fold == CU2CL_OR) CU2CL_REDUX("or.b32");
    else CU2CL_REDUX("xor.b32");
#else
    uint others = cu2cl_vote(warps, active, mask, 1) & ~(1u << cu2cl_lane_id());
    for (int lane = 0; lane < CU2CL_WARP_SIZE; lane++) {
        uint other = cu2cl_shuffle_uint(CU2CL_FROM_LANE, warps, active, mask, value, lane, 32);
        if (others >> lane & 1) result = cu2cl_folded(fold, result, other);
    }
#endif
    return result;
}

#endif
