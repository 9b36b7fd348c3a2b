// SPDX-License-Identifier: 0BSD
// Fences, loads and stores that had cache hints, and memcpy and memset in every address space.
#ifndef CU2CL_MEMORY_CL
#define CU2CL_MEMORY_CL

#include "core.cl"

// Orders this work-item's accesses as the whole device sees them. OpenCL 1.2's mem_fence
// promises that only within a work-group.
static inline void cu2cl_threadfence(void) {
#if defined(CU2CL_NVIDIA)
    __asm__ __volatile__("membar.gl;" ::: "memory");
#elif defined(__x86_64__) || defined(__aarch64__) || defined(__AMDGCN__)
    __sync_synchronize();
#elif __OPENCL_C_VERSION__ == 200 || \
    (__OPENCL_C_VERSION__ > 200 && defined(__opencl_c_atomic_scope_device))
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel,
                           memory_scope_device);
#else
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

// The same as the host and other devices see them, through pinned memory.
static inline void cu2cl_threadfence_system(void) {
#if defined(CU2CL_NVIDIA)
    __asm__ __volatile__("membar.sys;" ::: "memory");
#else
    cu2cl_threadfence();
#endif
}

// A value may hold commas. NVIDIA's compiler takes `name...` in OpenCL C 1.2, but not a bare `...`.
#define cu2cl_load(address) (*(address))
#define cu2cl_load_volatile(address) (*(volatile __typeof__(*(address)) *)(address))
#define cu2cl_store(address, value...) ((void)(cu2cl_load(address) = (value)))
#define cu2cl_store_volatile(address, value...) ((void)(cu2cl_load_volatile(address) = (value)))

// Hints that OpenCL has no use for.
#define cu2cl_assume(condition) ((void)0)
#define cu2cl_assume_aligned(address, alignment...) (address)
#define cu2cl_nanosleep(nanoseconds) ((void)(nanoseconds))

#define CU2CL_MEMCPY(to, from)                                                                    \
    CU2CL_AT_CALLER                                                                               \
    CU2CL_OVERLOAD to void *cu2cl_memcpy(to void *target, const from void *source, size_t size) { \
        for (size_t at = 0; at < size; at++)                                                      \
            ((to char *)target)[at] = ((const from char *)source)[at];                            \
        return target;                                                                            \
    }

#define CU2CL_WRITES_TO(space)                                                             \
    CU2CL_MEMCPY(space, __private)                                                         \
    CU2CL_MEMCPY(space, __local)                                                           \
    CU2CL_MEMCPY(space, __global)                                                          \
    CU2CL_MEMCPY(space, __constant)                                                        \
    CU2CL_AT_CALLER                                                                        \
    CU2CL_OVERLOAD space void *cu2cl_memset(space void *target, int value, size_t bytes) { \
        for (size_t at = 0; at < bytes; at++) ((space uchar *)target)[at] = (uchar)value;  \
        return target;                                                                     \
    }

CU2CL_WRITES_TO(__private)
CU2CL_WRITES_TO(__local)
CU2CL_WRITES_TO(__global)

#endif
