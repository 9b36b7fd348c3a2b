// SPDX-License-Identifier: 0BSD
// CUDA's integer intrinsics that have no OpenCL built-in.
#ifndef CU2CL_INTEGER_CL
#define CU2CL_INTEGER_CL

#include "core.cl"

// The low 32 bits of the product of the operands' low 24 bits.
static inline int cu2cl_mul24(int x, int y) {
    return (uint)((int)((uint)x << 8) >> 8) * (uint)((int)((uint)y << 8) >> 8);
}

static inline uint cu2cl_umul24(uint x, uint y) { return (x & 0xffffff) * (y & 0xffffff); }

// The position of the lowest set bit, counted from 1; 0 if there is none.
static inline int cu2cl_ffs(int x) { return 32 - (int)clz((uint)x & -(uint)x); }
static inline int cu2cl_ffsll(long x) { return 64 - (int)clz((ulong)x & -(ulong)x); }

// The bits in reverse order.
static inline uint cu2cl_brev(uint x) {
#ifdef CU2CL_NVIDIA
    __asm__("brev.b32 %0, %0;" : "+r"(x));
    return x;
#else
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    return as_uint(as_uchar4(x).wzyx);
#endif
}

static inline ulong cu2cl_brevll(ulong x) {
    return upsample(cu2cl_brev((uint)x), cu2cl_brev((uint)(x >> 32)));
}

// |x - y| + z
static inline uint cu2cl_sad(int x, int y, uint z) { return (uint)max(x, y) - min(x, y) + z; }
static inline uint cu2cl_usad(uint x, uint y, uint z) { return max(x, y) - min(x, y) + z; }

// Each of the selector's low four nibbles picks one of the eight bytes of y:x.
static inline uint cu2cl_byte_perm(uint x, uint y, uint selector) {
#ifdef CU2CL_NVIDIA
    __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(selector & 0x7777));
    return x;
#else
    uint result = 0;
    for (int at = 0; at < 4; at++)
        result |= (uint)(upsample(y, x) >> 8 * (selector >> 4 * at & 7) & 0xff) << 8 * at;
    return result;
#endif
}

// Shifts of the 64 bits high:low. The plain forms wrap the count; the `c` forms clamp it to 32.
static inline uint cu2cl_funnelshift_lc(uint low, uint high, uint count) {
    return (uint)(upsample(high, low) << min(count, 32u) >> 32);
}

static inline uint cu2cl_funnelshift_rc(uint low, uint high, uint count) {
    return (uint)(upsample(high, low) >> min(count, 32u));
}

static inline uint cu2cl_funnelshift_l(uint low, uint high, uint count) {
    return cu2cl_funnelshift_lc(low, high, count & 31);
}

static inline uint cu2cl_funnelshift_r(uint low, uint high, uint count) {
    return cu2cl_funnelshift_rc(low, high, count & 31);
}

// The position of the offset-th set bit from `base`, downwards if the offset is negative.
static inline uint cu2cl_fns(uint mask, uint base, int offset) {
    if (offset == 0) return base < 32 && (mask >> base & 1) ? base : UINT_MAX;
    int direction = offset > 0 ? 1 : -1;
    for (uint at = base; at < 32; at += direction)
        if ((mask >> at & 1) && (offset -= direction) == 0) return at;
    return UINT_MAX;
}

#endif
