// SPDX-License-Identifier: 0BSD
// The atomic operations that OpenCL 1.2 lacks, on global and local memory. Each returns the old
// value. NVIDIA GPUs have an instruction for most; other devices get a compare-and-swap loop.
#ifndef CU2CL_ATOMICS_CL
#define CU2CL_ATOMICS_CL

#include "core.cl"

// Replaces `old`, the value at the address, by `update`. Word is an integer of the same size.
// Bits are compared, not values, so that the loop ends on a NaN too.
#define CU2CL_ATOMIC_LOOP(name, space, T, Word, exchange, update)   \
    CU2CL_AT_CALLER                                                 \
    CU2CL_OVERLOAD T name(volatile space T *address, T value) {     \
        volatile space Word *word = (volatile space Word *)address; \
        Word seen = CU2CL_GUESS(exchange, word), expected;          \
        do {                                                        \
            expected = seen;                                        \
            T old = as_##T(expected);                               \
            seen = exchange(word, expected, as_##Word(update));     \
        } while (seen != expected);                                 \
        return as_##T(seen);                                        \
    }

#ifdef CU2CL_NVIDIA

// `reg` is the register constraint for T.
#define CU2CL_ATOMIC_PTX(name, T, operation, reg)                                  \
    CU2CL_OVERLOAD T name(volatile __global T *address, T value) {                 \
        __asm__ __volatile__("atom.global." operation " %0, [%1], %2;"             \
                             : "=" reg(value)                                      \
                             : "l"((ulong)address), reg(value) : "memory");        \
        return value;                                                              \
    }                                                                              \
    CU2CL_OVERLOAD T name(volatile __local T *address, T value) {                  \
        __asm__ __volatile__("atom.shared." operation " %0, [%1], %2;"             \
                             : "=" reg(value)                                      \
                             : "r"((uint)(size_t)address), reg(value) : "memory"); \
        return value;                                                              \
    }

CU2CL_ATOMIC_PTX(cu2cl_atomic_add, float, "add.f32", "f")
CU2CL_ATOMIC_PTX(cu2cl_atomic_add, double, "add.f64", "d")
CU2CL_ATOMIC_PTX(cu2cl_atomic_inc, uint, "inc.u32", "r")
CU2CL_ATOMIC_PTX(cu2cl_atomic_dec, uint, "dec.u32", "r")

#else

#define CU2CL_ATOMIC(name, T, Word, exchange, update)            \
    CU2CL_ATOMIC_LOOP(name, __global, T, Word, exchange, update) \
    CU2CL_ATOMIC_LOOP(name, __local, T, Word, exchange, update)

CU2CL_ATOMIC(cu2cl_atomic_add, float, uint, atomic_cmpxchg, old + value)
#if defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)
CU2CL_ATOMIC(cu2cl_atomic_add, double, ulong, atom_cmpxchg, old + value)
#endif

// These count round the range from 0 to `value`.
CU2CL_ATOMIC(cu2cl_atomic_inc, uint, uint, atomic_cmpxchg, old >= value ? 0 : old + 1)
CU2CL_ATOMIC(cu2cl_atomic_dec, uint, uint, atomic_cmpxchg, old - 1 >= value ? value : old - 1)

#endif

// Compare-and-swap of 16 bits, by way of the aligned word that holds them.
#define CU2CL_ATOMIC_CAS16(space)                                                          \
    CU2CL_AT_CALLER                                                                        \
    CU2CL_OVERLOAD ushort cu2cl_atomic_cas(volatile space ushort *address, ushort compare, \
                                           ushort value) {                                 \
        bool second = (size_t)address & 2;                                                 \
        volatile space uint *word = (volatile space uint *)(address - second);             \
        for (uint seen = atomic_or(word, 0u);;) {                                          \
            uint expected = seen;                                                          \
            ushort2 halves = as_ushort2(seen);                                             \
            ushort old = second ? halves.y : halves.x;                                     \
            if (old != compare) return old;                                                \
            halves = second ? (ushort2)(halves.x, value) : (ushort2)(value, halves.y);     \
            seen = atomic_cmpxchg(word, expected, as_uint(halves));                        \
            if (seen == expected) return old;                                              \
        }                                                                                  \
    }

CU2CL_ATOMIC_CAS16(__global)
CU2CL_ATOMIC_CAS16(__local)

#endif
