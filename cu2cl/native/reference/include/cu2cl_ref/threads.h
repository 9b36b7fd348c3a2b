// SPDX-License-Identifier: 0BSD
// What the threads of a kernel know of each other: indexes, barriers, fences and warp operations.
#pragma once

#include "bits.h"

#ifndef CU2CL_REF_BUILT_IN
#define CU2CL_REF_BUILT_IN const  // for all but the scheduler
#endif

extern __thread CU2CL_REF_BUILT_IN uint3 threadIdx __asm__("cu2cl_ref_threadIdx");
extern __thread CU2CL_REF_BUILT_IN uint3 blockIdx __asm__("cu2cl_ref_blockIdx");
extern __thread CU2CL_REF_BUILT_IN dim3 blockDim __asm__("cu2cl_ref_blockDim");
extern __thread CU2CL_REF_BUILT_IN dim3 gridDim __asm__("cu2cl_ref_gridDim");
static const int warpSize = 32;

namespace cu2cl_ref {

struct Votes { int yes, all; };
Votes barrier(bool vote, Site site);
void gridBarrier(Site site);
bool isCooperative();

// Says that the thread may be waiting for another. Enough of these let the others run.
void poll();
void progress();  // the thread changed something that another may be waiting for
[[noreturn]] void trap();
struct ThreadExit {};  // thrown to end a thread from within a call

enum class Collective { shuffle, ballot, match };
// Meets the other lanes of the mask. A shuffle gives the value of the lane `source`.
unsigned long long meet(Collective, unsigned mask, unsigned long long value, int source, Site site);
unsigned activeLanes(Site site);

inline unsigned threadRank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
inline int lane() { return threadRank() % 32; }

// The lanes that shuffles read, as PTX defines them.
inline int laneAt(int at, int width) { return (lane() & -width) | (at & (width - 1)); }
inline int laneUp(int by, int width) {
    return lane() - (by & 31) < (lane() & -width) ? lane() : lane() - (by & 31);
}
inline int laneOrOwn(int at, int width) { return at > (lane() | (width - 1)) ? lane() : at; }
inline int laneDown(int by, int width) { return laneOrOwn(lane() + (by & 31), width); }
inline int laneXor(int by, int width) { return laneOrOwn(lane() ^ (by & 31), width); }

template <class Type_> inline Type_ shuffle(unsigned mask, Type_ value, int source, Site site) {
    for (size_t done = 0; done < sizeof value; done += 8) {
        const size_t bytes = sizeof value - done < 8 ? sizeof value - done : 8;
        unsigned long long word = 0;
        __builtin_memcpy(&word, (char *)&value + done, bytes);
        word = meet(Collective::shuffle, mask, word, source, site);
        __builtin_memcpy((char *)&value + done, &word, bytes);
    }
    return value;
}

}  // namespace cu2cl_ref

#define CU2CL_REF_SITE cu2cl_ref::Site site = cu2cl_ref::Site()

inline void __syncthreads(CU2CL_REF_SITE) { cu2cl_ref::barrier(false, site); }
inline int __syncthreads_count(int vote, CU2CL_REF_SITE) {
    return cu2cl_ref::barrier(vote, site).yes;
}
inline int __syncthreads_or(int vote, CU2CL_REF_SITE) {
    return cu2cl_ref::barrier(vote, site).yes != 0;
}
inline int __syncthreads_and(int vote, CU2CL_REF_SITE) {
    return cu2cl_ref::barrier(!vote, site).yes == 0;
}

inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); cu2cl_ref::poll(); }
inline void __threadfence_system() { __threadfence(); }
inline void __threadfence_block() { cu2cl_ref::poll(); }
inline void __nanosleep(unsigned) { cu2cl_ref::poll(); }
[[noreturn]] inline void __trap() { cu2cl_ref::trap(); }
long long clock64();

#ifndef __clang__
inline void __builtin_assume(bool) {}
#endif

inline unsigned __activemask(CU2CL_REF_SITE) { return cu2cl_ref::activeLanes(site); }
inline unsigned __ballot_sync(unsigned mask, int vote, CU2CL_REF_SITE) {
    return cu2cl_ref::meet(cu2cl_ref::Collective::ballot, mask, vote != 0, 0, site);
}
inline void __syncwarp(unsigned mask = ~0u, CU2CL_REF_SITE) { __ballot_sync(mask, 0, site); }
inline int __any_sync(unsigned mask, int vote, CU2CL_REF_SITE) {
    return __ballot_sync(mask, vote, site) != 0;
}
inline int __all_sync(unsigned mask, int vote, CU2CL_REF_SITE) {
    return __ballot_sync(mask, !vote, site) == 0;
}
inline int __uni_sync(unsigned mask, int vote, CU2CL_REF_SITE) {
    return __all_sync(mask, vote, site) | !__any_sync(mask, vote, site);
}
inline unsigned __ballot(int vote, CU2CL_REF_SITE) {
    return __ballot_sync(__activemask(site), vote, site);
}
inline int __any(int vote, CU2CL_REF_SITE) { return __ballot(vote, site) != 0; }
inline int __all(int vote, CU2CL_REF_SITE) { return __ballot(!vote, site) == 0; }

#define CU2CL_REF_SHUFFLE(Type_, name, source)                                                     \
    inline Type_ name##_sync(unsigned mask, Type_ value, int by, int width = 32, CU2CL_REF_SITE) { \
        return cu2cl_ref::shuffle(mask, value, cu2cl_ref::source(by, width), site);                \
    }                                                                                              \
    inline Type_ name(Type_ value, int by, int width = 32, CU2CL_REF_SITE) {                       \
        return name##_sync(__activemask(site), value, by, width, site);                            \
    }
#define CU2CL_REF_SHUFFLES(Type_)                                                        \
    CU2CL_REF_SHUFFLE(Type_, __shfl, laneAt) CU2CL_REF_SHUFFLE(Type_, __shfl_up, laneUp) \
    CU2CL_REF_SHUFFLE(Type_, __shfl_down, laneDown) CU2CL_REF_SHUFFLE(Type_, __shfl_xor, laneXor)
#define CU2CL_REF_WARP(Type_)                                                                 \
    CU2CL_REF_SHUFFLES(Type_)                                                                 \
    inline unsigned __match_any_sync(unsigned mask, Type_ value, CU2CL_REF_SITE) {            \
        const auto bits = cu2cl_ref::bitsAs<unsigned long long>(value);                       \
        return cu2cl_ref::meet(cu2cl_ref::Collective::match, mask, bits, 0, site);            \
    }                                                                                         \
    inline unsigned __match_all_sync(unsigned mask, Type_ value, int *same, CU2CL_REF_SITE) { \
        const unsigned present = __ballot_sync(mask, 1, site);                                \
        *same = __match_any_sync(mask, value, site) == present;                               \
        return *same ? mask : 0;                                                              \
    }

CU2CL_REF_WARP(int)
CU2CL_REF_WARP(unsigned)
CU2CL_REF_WARP(long)
CU2CL_REF_WARP(unsigned long)
CU2CL_REF_WARP(long long)
CU2CL_REF_WARP(unsigned long long)
CU2CL_REF_WARP(float)
CU2CL_REF_WARP(double)

// These need compute capability 8.0, but a program that has them was written for one.
#define CU2CL_REF_REDUCE(Type_, name, result)                                       \
    template <class = void>                                                         \
    inline Type_ __reduce_##name##_sync(unsigned mask, Type_ own, CU2CL_REF_SITE) { \
        unsigned left = __ballot_sync(mask, 1, site);                               \
        Type_ a = __shfl_sync(mask, own, __builtin_ctz(left), 32, site);            \
        while (left &= left - 1) {                                                  \
            const Type_ b = __shfl_sync(mask, own, __builtin_ctz(left), 32, site);  \
            a = result;                                                             \
        }                                                                           \
        return a;                                                                   \
    }

CU2CL_REF_REDUCE(int, add, a + b) CU2CL_REF_REDUCE(unsigned, add, a + b)
CU2CL_REF_REDUCE(int, min, a < b ? a : b) CU2CL_REF_REDUCE(unsigned, min, a < b ? a : b)
CU2CL_REF_REDUCE(int, max, a > b ? a : b) CU2CL_REF_REDUCE(unsigned, max, a > b ? a : b)
CU2CL_REF_REDUCE(unsigned, and, a & b) CU2CL_REF_REDUCE(unsigned, or, a | b)
CU2CL_REF_REDUCE(unsigned, xor, a ^ b)

#define CU2CL_REF_LOAD(name) \
    template <class Type_> inline Type_ name(const Type_ *from) { return *from; }
#define CU2CL_REF_STORE(name) \
    template <class Type_>    \
    inline void name(Type_ *to, typename std::decay<Type_>::type value) { *to = value; }

CU2CL_REF_LOAD(__ldg) CU2CL_REF_LOAD(__ldca) CU2CL_REF_LOAD(__ldcs) CU2CL_REF_LOAD(__ldlu)
CU2CL_REF_STORE(__stwb) CU2CL_REF_STORE(__stcg) CU2CL_REF_STORE(__stcs) CU2CL_REF_STORE(__stwt)
template <class Type_> inline Type_ __ldcv(const Type_ *from) { cu2cl_ref::poll(); return *from; }
template <class Type_> inline Type_ __ldcg(const Type_ *from) { return __ldcv(from); }
