// SPDX-License-Identifier: 0BSD
// The atomic functions. A program may bring its own version of any.
#pragma once

// Lanes in lockstep are ordered by where in the program they are, so each use needs its own code.
#define CU2CL_REF_IN_PLACE __attribute__((always_inline))

namespace cu2cl_ref {

// An operation that changes nothing may be part of a spin-wait.
template <class Type_, class Change_>
inline CU2CL_REF_IN_PLACE Type_ update(Type_ *at, Change_ change) {
    Type_ old, next;
    __atomic_load(at, &old, __ATOMIC_SEQ_CST);
    do {
        next = change(old);
        if (__builtin_memcmp(&old, &next, sizeof old) == 0) return poll(), old;
    } while (!__atomic_compare_exchange(at, &old, &next, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    return progress(), old;
}

}  // namespace cu2cl_ref

#define CU2CL_REF_SCOPE(Type_, name, result)                                      \
    CU2CL_REF_WEAK CU2CL_REF_IN_PLACE Type_ name(Type_ *at, Type_ value) {        \
        return cu2cl_ref::update(at, [=](Type_ old) -> Type_ { return result; }); \
    }
#define CU2CL_REF_ATOMIC(Type_, name, result)                                         \
    CU2CL_REF_SCOPE(Type_, name, result) CU2CL_REF_SCOPE(Type_, name##_block, result) \
    CU2CL_REF_SCOPE(Type_, name##_system, result)
#define CU2CL_REF_SWAP(Type_, name)                                                             \
    CU2CL_REF_WEAK CU2CL_REF_IN_PLACE Type_ name(Type_ *at, Type_ expected, Type_ value) {      \
        return cu2cl_ref::update(at, [=](Type_ old) { return old == expected ? value : old; }); \
    }
#define CU2CL_REF_BITWISE(Type_)                                  \
    CU2CL_REF_ATOMIC(Type_, atomicMin, value < old ? value : old) \
    CU2CL_REF_ATOMIC(Type_, atomicMax, value > old ? value : old) \
    CU2CL_REF_ATOMIC(Type_, atomicAnd, old & value)               \
    CU2CL_REF_ATOMIC(Type_, atomicOr, old | value)                \
    CU2CL_REF_ATOMIC(Type_, atomicXor, old ^ value)
#define CU2CL_REF_INTEGER(Type_)                                                               \
    CU2CL_REF_BITWISE(Type_)                                                                   \
    CU2CL_REF_ATOMIC(Type_, atomicAdd, old + value) CU2CL_REF_ATOMIC(Type_, atomicExch, value) \
    CU2CL_REF_SWAP(Type_, atomicCAS) CU2CL_REF_SWAP(Type_, atomicCAS_block)                    \
    CU2CL_REF_SWAP(Type_, atomicCAS_system)

CU2CL_REF_INTEGER(int)
CU2CL_REF_INTEGER(unsigned)
CU2CL_REF_INTEGER(unsigned long long)
CU2CL_REF_BITWISE(long long)
CU2CL_REF_SWAP(unsigned short, atomicCAS)
CU2CL_REF_ATOMIC(int, atomicSub, old - value)
CU2CL_REF_ATOMIC(unsigned, atomicSub, old - value)
CU2CL_REF_ATOMIC(unsigned, atomicInc, old >= value ? 0 : old + 1)
CU2CL_REF_ATOMIC(unsigned, atomicDec, old == 0 || old > value ? value : old - 1)
CU2CL_REF_ATOMIC(float, atomicExch, value)
CU2CL_REF_ATOMIC(float, atomicAdd, old + value)
CU2CL_REF_ATOMIC(double, atomicAdd, old + value)

// What cu2cl_barrier.h is built on. A thread waits as it does on a GPU, by spinning.
inline unsigned __cu2cl_arrive(unsigned *word, unsigned change) {
    return cu2cl_ref::progress(), __atomic_fetch_add(word, change, __ATOMIC_SEQ_CST);
}
inline void __cu2cl_let_others_arrive() {}
inline void __cu2cl_await_change(unsigned *word, unsigned bits, unsigned old) {
    while ((__atomic_load_n(word, __ATOMIC_SEQ_CST) & bits) == old) cu2cl_ref::poll();
}
