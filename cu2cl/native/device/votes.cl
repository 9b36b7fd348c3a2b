// SPDX-License-Identifier: 0BSD
// Barriers that also count the work-items whose predicate is not zero.
// They need `cu2cl_votes` in scope: one int of local memory, which need not be initialised.
#ifndef CU2CL_VOTES_CL
#define CU2CL_VOTES_CL

#include "core.cl"

#define cu2cl_syncthreads_count(predicate) cu2cl_count_votes(cu2cl_votes, (predicate))
#define cu2cl_syncthreads_or(predicate) (cu2cl_count_votes(cu2cl_votes, (predicate)) != 0)
#define cu2cl_syncthreads_and(predicate) (cu2cl_count_votes(cu2cl_votes, !(int)(predicate)) == 0)

CU2CL_AT_CALLER static inline int cu2cl_count_votes(volatile __local int *tally, int predicate) {
#ifdef CU2CL_NVIDIA
    int count;
    __asm__ __volatile__("{ .reg .pred vote; setp.ne.s32 vote, %1, 0;"
                         "  bar.red.popc.u32 %0, 0, vote; }"
                         : "=r"(count) : "r"(predicate) : "memory");
    return count;
#else
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);  // all have read the previous tally
    *tally = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(tally, predicate != 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    return *tally;
#endif
}

#endif
