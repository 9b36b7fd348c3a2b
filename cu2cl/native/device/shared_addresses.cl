// SPDX-License-Identifier: 0BSD
// CUDA's 32-bit addresses of shared memory. Where a pointer to local memory has more bits, the
// rest come from one that is known to lie near it: `cu2cl_votes`, which must be in scope.
#ifndef CU2CL_SHARED_ADDRESSES_CL
#define CU2CL_SHARED_ADDRESSES_CL

#include "core.cl"

#define cu2cl_shared_address(pointer) cu2cl_short_address((size_t)(pointer))
#define cu2cl_shared_pointer(address) cu2cl_local_pointer((address), (size_t)cu2cl_votes)

// Oclgrind numbers its buffers in the top 16 bits of a pointer.
static inline ulong cu2cl_short_address(ulong bits) { return (uint)(bits + (bits >> 48 << 20)); }

static inline __local void *cu2cl_local_pointer(uint address, ulong near) {
#ifdef CU2CL_NVIDIA
    return (__local void *)(size_t)address;
#else
    if (near >> 48) return (__local void *)((ulong)(address >> 20) << 48 | (address & 0xfffff));
    return (__local void *)(size_t)(near + (int)(address - (uint)near));
#endif
}

#endif
