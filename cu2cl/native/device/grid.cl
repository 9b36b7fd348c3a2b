// SPDX-License-Identifier: 0BSD
// The barrier of a whole grid. It needs `cu2cl_log` in scope, whose header holds its state. The
// host lets one such kernel run at a time, and only with as many blocks as the device runs at once.
//
// Public: CU2CL_GATHER_GRID, cu2cl_grid_is_valid and cu2cl_meet_blocks.
#ifndef CU2CL_GRID_CL
#define CU2CL_GRID_CL

#include "core.cl"
#include "log.cl"
#include "memory.cl"

// Flags in the log's `roll`, above the count of the blocks that have started.
#define CU2CL_ROLL_COOPERATIVE 0x80000000u  // set by the host before the launch
#define CU2CL_ROLL_ABANDONED 0x40000000u    // the blocks do not all run, so none may wait

// How often a block looks for the others to start before it gives up: ten seconds or more.
#ifdef CU2CL_NVIDIA
#define CU2CL_GRID_PATIENCE (1u << 26)
#else
#define CU2CL_GRID_PATIENCE (1u << 31)
#endif

#define CU2CL_GRID_BLOCKS ((uint)(get_num_groups(0) * get_num_groups(1) * get_num_groups(2)))
#define CU2CL_GRID_WORD(name) \
    CU2CL_GUESS(atomic_cmpxchg, (volatile __global uint *)&cu2cl_log->name)

#define cu2cl_grid_is_valid() ((CU2CL_GRID_WORD(roll) & CU2CL_ROLL_COOPERATIVE) != 0)

// Begins the kernel. OpenCL does not promise that blocks run together, so a cooperative launch
// does its work only once all have been seen to start. If they do not, it fails.
#define CU2CL_GATHER_GRID                                                               \
    do {                                                                                \
        CU2CL_UNEVEN_LOOPS;                                                             \
        if (cu2cl_thread_rank() == 0) cu2cl_answer_roll(cu2cl_log, CU2CL_GRID_BLOCKS);  \
        barrier(CLK_GLOBAL_MEM_FENCE);                                                  \
        const uint cu2cl_roll = CU2CL_GRID_WORD(roll);                                  \
        if (cu2cl_roll & CU2CL_ROLL_ABANDONED && cu2cl_roll & CU2CL_ROLL_COOPERATIVE) { \
            return;                                                                     \
        }                                                                               \
    } while (0)

// One thread of each block calls this, between two of the block's barriers.
#define cu2cl_meet_blocks() \
    cu2cl_await_blocks(cu2cl_log, CU2CL_GRID_BLOCKS, \
                       !(get_group_id(0) | get_group_id(1) | get_group_id(2)))

// When it returns, all blocks have started or the launch is abandoned, and that does not change.
static __attribute__((noinline)) void cu2cl_answer_roll(__global cu2cl_log_t *cu2cl_log,
                                                        uint cu2cl_blocks) {
    if (!cu2cl_grid_is_valid()) return;
    uint cu2cl_seen = atomic_inc(&cu2cl_log->roll) + 1;
    for (uint cu2cl_looks = 0; cu2cl_seen < CU2CL_ROLL_COOPERATIVE + cu2cl_blocks;) {
        const uint cu2cl_last = cu2cl_seen;
        if (cu2cl_looks < CU2CL_GRID_PATIENCE) {
            ++cu2cl_looks;
            cu2cl_seen = atomic_cmpxchg(&cu2cl_log->roll, 0, 0);
            continue;
        }
        cu2cl_seen =
            atomic_cmpxchg(&cu2cl_log->roll, cu2cl_last, cu2cl_last | CU2CL_ROLL_ABANDONED);
        if (cu2cl_seen == cu2cl_last) {
            cu2cl_report("the device did not start all blocks of a cooperative launch at once");
        }
    }
}

// The blocks' shares add up to the top bit, so the last to arrive flips it and clears the rest.
// After a failure nobody waits, since the thread that failed may have returned.
static __attribute__((noinline)) void cu2cl_await_blocks(__global cu2cl_log_t *cu2cl_log,
                                                         uint cu2cl_blocks, bool cu2cl_is_first) {
    if (!cu2cl_grid_is_valid()) {
        if (!atomic_or(&cu2cl_log->roll, CU2CL_ROLL_ABANDONED)) {
            cu2cl_report("a kernel synchronises its grid, but its launch was not cooperative");
        }
        return;
    }
    const uint cu2cl_top = 0x80000000u;
    const uint cu2cl_share = cu2cl_is_first ? cu2cl_top - (cu2cl_blocks - 1) : 1;
    cu2cl_threadfence();
    const uint cu2cl_before = atomic_add(&cu2cl_log->arrivals, cu2cl_share);
    while (!((CU2CL_GRID_WORD(arrivals) ^ cu2cl_before) & cu2cl_top) && !CU2CL_GRID_WORD(failed)) {
    }
    cu2cl_threadfence();
}

#endif
