// SPDX-License-Identifier: 0BSD
// What inline PTX on integers becomes. Each function has the name of its instruction.
#ifndef CU2CL_PTX_CL
#define CU2CL_PTX_CL

#include "operators.cl"

// Bits 16 to 47 of the product of the operands' low 24 bits.
CU2CL_OVERLOAD uint cu2cl_mul24_hi(uint x, uint y) { return mul_hi(x << 8, y << 8); }
CU2CL_OVERLOAD uint cu2cl_mul24_hi(int x, int y) {
    return mul_hi((int)((uint)x << 8), (int)((uint)y << 8));
}

// `length` ones, from bit `start` upwards.
static inline uint cu2cl_bmsk(uint start, uint length) {
    return cu2cl_shl(~cu2cl_shl(~0u, length), start);
}

// bfe extracts a field, and extends its sign if it has one. bfi puts a field into `base`.
// bfind gives the place of the top bit that is not a sign, and bfind_shift its distance from the
// top of the word; both are all ones if there is none. Starts and lengths are cut to `limit`.
#define CU2CL_BIT_FIELDS(S, U, bits, limit)                                            \
    CU2CL_OVERLOAD U cu2cl_bfe(U x, uint start, uint length) {                         \
        return cu2cl_shr(x, start & limit) & ~cu2cl_shl(~(U)0, length & limit);        \
    }                                                                                  \
    CU2CL_OVERLOAD S cu2cl_bfe(S x, uint start, uint length) {                         \
        uint above = bits - min(length & limit, bits);                                 \
        return cu2cl_shr((S)cu2cl_shl((U)cu2cl_shr(x, start & limit), above), above);  \
    }                                                                                  \
    CU2CL_OVERLOAD U cu2cl_bfi(U field, U base, uint start, uint length) {             \
        U mask = cu2cl_shl(~cu2cl_shl(~(U)0, length & limit), start & limit);          \
        return (base & ~mask) | (cu2cl_shl(field, start & limit) & mask);              \
    }                                                                                  \
    CU2CL_OVERLOAD uint cu2cl_bfind(U x) { return bits - 1 - (uint)clz(x); }           \
    CU2CL_OVERLOAD uint cu2cl_bfind(S x) { return cu2cl_bfind((U)(x < 0 ? ~x : x)); }  \
    CU2CL_OVERLOAD uint cu2cl_bfind_shift(U x) { return x ? (uint)clz(x) : UINT_MAX; } \
    CU2CL_OVERLOAD uint cu2cl_bfind_shift(S x) { return cu2cl_bfind_shift((U)(x < 0 ? ~x : x)); }

CU2CL_BIT_FIELDS(int, uint, 32u, 0xffu)
CU2CL_BIT_FIELDS(long, ulong, 64u, UINT_MAX)

// Each of the selector's low four nibbles picks one of the eight bytes of y:x. With the nibble's
// top bit set, the result is that byte's sign.
static inline uint cu2cl_prmt(uint x, uint y, uint selector) {
#ifdef CU2CL_NVIDIA
    __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(selector));
    return x;
#else
    uint result = 0;
    for (int at = 0; at < 4; at++, selector >>= 4) {
        char byte = (char)(upsample(y, x) >> 8 * (selector & 7));
        result |= (uint)(uchar)(selector & 8 ? byte >> 7 : byte) << 8 * at;
    }
    return result;
#endif
}

// Any function of three bits, applied to each bit. `table` is its value for 0xf0, 0xcc and 0xaa.
static inline uint cu2cl_lop3(uint x, uint y, uint z, uint table) {
#define CU2CL_OF_Z(at) ((table >> (at) & 1 ? ~z : 0) | (table >> (at) & 2 ? z : 0))
    return (~x & ((~y & CU2CL_OF_Z(0)) | (y & CU2CL_OF_Z(2)))) |
           (x & ((~y & CU2CL_OF_Z(4)) | (y & CU2CL_OF_Z(6))));
#undef CU2CL_OF_Z
}

// Sums of several words. `c` adds the carry in, and `cc` sets it. A subtraction adds the
// complement, so it leaves a carry when it did not borrow.
#define CU2CL_CARRIES(U)                                                                          \
    CU2CL_OVERLOAD U cu2cl_addc(U x, U y, uint *carry) { return x + y + *carry; }                 \
    CU2CL_OVERLOAD U cu2cl_subc(U x, U y, uint *carry) { return x + ~y + *carry; }                \
    CU2CL_OVERLOAD U cu2cl_addc_cc(U x, U y, uint *carry) {                                       \
        U partial = x + y, sum = partial + *carry;                                                \
        *carry = (partial < x) | (sum < partial);                                                 \
        return sum;                                                                               \
    }                                                                                             \
    CU2CL_OVERLOAD U cu2cl_subc_cc(U x, U y, uint *carry) { return cu2cl_addc_cc(x, ~y, carry); } \
    CU2CL_OVERLOAD U cu2cl_add_cc(U x, U y, uint *carry) { *carry = x + y < x; return x + y; }    \
    CU2CL_OVERLOAD U cu2cl_sub_cc(U x, U y, uint *carry) { *carry = x >= y; return x - y; }

CU2CL_CARRIES(uint)
CU2CL_CARRIES(ulong)

// The lanes whose number equals this one's, is less than it, and so on.
static inline uint cu2cl_lanemask_eq(void) { return 1u << cu2cl_lane_id(); }
static inline uint cu2cl_lanemask_lt(void) { return cu2cl_lanemask_eq() - 1; }
static inline uint cu2cl_lanemask_le(void) { return 2 * cu2cl_lanemask_eq() - 1; }
static inline uint cu2cl_lanemask_gt(void) { return ~cu2cl_lanemask_le(); }
static inline uint cu2cl_lanemask_ge(void) { return ~cu2cl_lanemask_lt(); }

// The lane that a shuffle reads. If that is out of bounds, the thread's own lane plus 32.
// Bits 8 to 12 of `bounds` mark the part of a lane's number that names its segment, and bits 0 to
// 4 give the limit within the segment.
#define CU2CL_SHUFFLED_LANE(way, source, test)                                 \
    static inline int cu2cl_shfl_##way##_lane(uint by, uint bounds) {          \
        int own = cu2cl_lane_id(), step = by & 31, segment = bounds >> 8 & 31; \
        int limit = (own & segment) | (bounds & 31 & ~segment);                \
        return (source) test limit ? (source) : own + 32;                      \
    }

CU2CL_SHUFFLED_LANE(up, own - step, >=)
CU2CL_SHUFFLED_LANE(down, own + step, <=)
CU2CL_SHUFFLED_LANE(bfly, own ^ step, <=)
CU2CL_SHUFFLED_LANE(idx, (own & segment) | (step & ~segment), <=)

// The multiprocessor that runs the block, and a number above all of theirs.
static inline uint cu2cl_smid(void) {
    uint number = 0;
#ifdef CU2CL_NVIDIA
    __asm__ __volatile__("mov.u32 %0, %%smid;" : "=r"(number));
#endif
    return number;
}

static inline uint cu2cl_nsmid(void) {
    uint count = 1;
#ifdef CU2CL_NVIDIA
    __asm__ __volatile__("mov.u32 %0, %%nsmid;" : "=r"(count));
#endif
    return count;
}

// Keeps the compiler from moving accesses to memory across it.
static inline void cu2cl_compiler_barrier(void) {
#if defined(CU2CL_NVIDIA)
    __asm__ __volatile__("" ::: "memory");
#elif defined(__x86_64__) || defined(__aarch64__)
    __atomic_signal_fence(__ATOMIC_SEQ_CST);  // PoCL 5 aborts at an empty __asm__ in a branch
#else
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

// PTX that has no translation. Other compilers may accept it and do nothing, so they never see
// it, and the host refuses to launch its kernels there.
#ifdef CU2CL_NVIDIA
#define CU2CL_NVIDIA_ASM(statement...) ({ __asm__ __volatile__(statement); })

// A pointer as PTX gets it from CUDA: an address that is valid in every space.
#define CU2CL_GENERIC(space, name)                                           \
    CU2CL_OVERLOAD ulong cu2cl_generic(const volatile space void *pointer) { \
        ulong address = (size_t)pointer;                                     \
        __asm__("cvta." name ".u64 %0, %0;" : "+l"(address));                \
        return address;                                                      \
    }
CU2CL_GENERIC(__local, "shared")
CU2CL_GENERIC(__constant, "const")
CU2CL_OVERLOAD ulong cu2cl_generic(const volatile __global void *at) { return (size_t)at; }
CU2CL_OVERLOAD ulong cu2cl_generic(const volatile __private void *at) { return (size_t)at; }
#else
#define CU2CL_NVIDIA_ASM(statement...) ((void)0)
#endif

#endif
