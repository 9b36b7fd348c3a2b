// SPDX-License-Identifier: 0BSD
// Arriving and waiting, for cuda::barrier and cuda::pipeline. Waiting needs `cu2cl_log` in scope.
//
// On NVIDIA a thread spins until the phase ends. Elsewhere the threads of a block may run in turn,
// so it waits at the block's barrier, and fails the launch if that has not ended the phase.
//
// Public: cu2cl_arrive, cu2cl_let_others_arrive and cu2cl_await_change.
#ifndef CU2CL_PHASES_CL
#define CU2CL_PHASES_CL

#include "core.cl"
#include "log.cl"

#define CU2CL_PHASE_FENCE mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// Adds to a word, in order with the thread's other accesses. The result is the old value.
#define CU2CL_ARRIVE_IN(space)                                                     \
    CU2CL_OVERLOAD uint cu2cl_arrive(space uint *cu2cl_word, uint cu2cl_change) {  \
        CU2CL_PHASE_FENCE;                                                         \
        const uint cu2cl_old = atomic_add(cu2cl_word, cu2cl_change);               \
        CU2CL_PHASE_FENCE;                                                         \
        return cu2cl_old;                                                          \
    }

CU2CL_ARRIVE_IN(__local)
CU2CL_ARRIVE_IN(__global)

CU2CL_OVERLOAD uint cu2cl_arrive(__private uint *cu2cl_word, uint cu2cl_change) {
    return (*cu2cl_word += cu2cl_change) - cu2cl_change;
}

// cu2cl_await_change returns once the word's `bits` differ from `old`, or the launch has failed.
#if defined(CU2CL_NVIDIA) && CU2CL_NVIDIA_SM >= 70

#define cu2cl_let_others_arrive() ((void)0)
#define cu2cl_await_change(word, bits, old)                                                  \
    ({                                                                                       \
        volatile __typeof__(*(word)) *cu2cl_word = (word);                                   \
        const uint cu2cl_bits = (bits), cu2cl_old = (old);                                   \
        for (uint cu2cl_looks = 1; (*cu2cl_word & cu2cl_bits) == cu2cl_old; ++cu2cl_looks) { \
            if (cu2cl_looks % 1024 == 0 && atomic_or(&cu2cl_log->failed, 0)) break;          \
        }                                                                                    \
        CU2CL_PHASE_FENCE;                                                                   \
    })

#else

#define cu2cl_let_others_arrive() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define cu2cl_await_change(word, bits, old) \
    ((cu2cl_arrive(word, 0) & (bits)) == (old) ? cu2cl_report_waiting(cu2cl_log) : (void)0)

static __attribute__((noinline)) void cu2cl_report_waiting(__global cu2cl_log_t *cu2cl_log) {
    if (atomic_or(&cu2cl_log->failed, 1)) return;
    cu2cl_report("a thread waits at a cuda::barrier or a cuda::pipeline for others that arrive "
                 "later in the code, or never. Only NVIDIA GPUs can wait for those.");
}

#endif

#endif
