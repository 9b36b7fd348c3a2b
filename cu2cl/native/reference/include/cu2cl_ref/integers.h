// SPDX-License-Identifier: 0BSD
// The integer intrinsics, and min and max.
#pragma once

#define CU2CL_REF_MIN_MAX(Result_, Left_, Right_)                                     \
    inline Result_ min(Left_ a, Right_ b) { return (Result_)a < (Result_)b ? a : b; } \
    inline Result_ max(Left_ a, Right_ b) { return (Result_)a > (Result_)b ? a : b; }
#define CU2CL_REF_EITHER_SIGN(Type_)                                  \
    CU2CL_REF_MIN_MAX(Type_, Type_, Type_)                            \
    CU2CL_REF_MIN_MAX(unsigned Type_, unsigned Type_, unsigned Type_) \
    CU2CL_REF_MIN_MAX(unsigned Type_, Type_, unsigned Type_)          \
    CU2CL_REF_MIN_MAX(unsigned Type_, unsigned Type_, Type_)

CU2CL_REF_EITHER_SIGN(int)
CU2CL_REF_EITHER_SIGN(long)
CU2CL_REF_EITHER_SIGN(long long)

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned __brev(unsigned x) {
    x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
    x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
    return __builtin_bswap32((x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4);
}
inline unsigned long long __brevll(unsigned long long x) {
    return (unsigned long long)__brev(x) << 32 | __brev(x >> 32);
}

inline unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return mask >> base & 1 ? base : ~0u;
    const int step = offset > 0 ? 1 : -1;
    for (unsigned at = base; at < 32; at += step)
        if ((mask >> at & 1) && (offset -= step) == 0) return at;
    return ~0u;
}

inline int __mul24(int a, int b) {
    return (unsigned)((int)((unsigned)a << 8) >> 8) * (unsigned)((int)((unsigned)b << 8) >> 8);
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}

inline int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
inline int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return ((long long)a + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return ((long long)a + b + 1) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choice) {
    const unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (choice >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return ((unsigned long long)high << 32 | low) << min(by, 32u) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return ((unsigned long long)high << 32 | low) >> min(by, 32u);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_lc(low, high, by & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_rc(low, high, by & 31);
}

#define CU2CL_REF_DOT(Word_, Bytes_, Halves_)                                                      \
    inline Word_ __dp4a(Bytes_ a, Bytes_ b, Word_ sum) {                                           \
        return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                                \
    }                                                                                              \
    inline Word_ __dp2a_lo(Halves_ a, Bytes_ b, Word_ sum) { return sum + a.x * b.x + a.y * b.y; } \
    inline Word_ __dp2a_hi(Halves_ a, Bytes_ b, Word_ sum) { return sum + a.x * b.z + a.y * b.w; } \
    CU2CL_REF_PACKED(__dp4a, Word_, Bytes_, Bytes_)                                                \
    CU2CL_REF_PACKED(__dp2a_lo, Word_, Halves_, Bytes_)                                            \
    CU2CL_REF_PACKED(__dp2a_hi, Word_, Halves_, Bytes_)
#define CU2CL_REF_PACKED(name, Word_, Left_, Right_)                                 \
    inline Word_ name(Word_ a, Word_ b, Word_ sum) {                                 \
        return name(cu2cl_ref::bitsAs<Left_>(a), cu2cl_ref::bitsAs<Right_>(b), sum); \
    }

CU2CL_REF_DOT(int, char4, short2)
CU2CL_REF_DOT(unsigned, uchar4, ushort2)
