// SPDX-License-Identifier: 0BSD
// The counter behind clock() and clock64(). OpenCL 1.2 has none, so this reads the hardware's.
#ifndef CU2CL_CLOCK_CL
#define CU2CL_CLOCK_CL

#include "core.cl"

// Nothing defines this, so the build fails with its name. With a constant, a wait would never end.
long cu2cl_this_device_has_no_clock(void);

static inline long cu2cl_clock(void) {
    long ticks;
#if defined(CU2CL_NVIDIA)
    __asm__ __volatile__("mov.u64 %0, %%clock64;" : "=l"(ticks) : : "memory");
#elif defined(__x86_64__) || defined(__AMDGCN__)
    ticks = __builtin_readcyclecounter();
#elif defined(__aarch64__)
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
#elif defined(cl_khr_kernel_clock) && defined(__opencl_c_kernel_clock_scope_work_group)
    ticks = clock_read_work_group();
#else
    ticks = cu2cl_this_device_has_no_clock();
#endif
    return ticks;
}

#endif
