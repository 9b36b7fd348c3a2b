// SPDX-License-Identifier: 0BSD
// What half.cl and bfloat16.cl both define: arithmetic, comparisons, maths and atomics.
//
// `T` is a format's struct, and `narrow` rounds a float to it. A float has more than twice as many
// digits, so a sum, product, quotient or root comes out right though it is rounded twice.
#ifndef CU2CL_HALF_ARITHMETIC_CL
#define CU2CL_HALF_ARITHMETIC_CL

#include "atomics.cl"
#include "half_conversions.cl"

// `a * b + c`, with the last bit set if any digits were lost. `a * b` must be exact.
static inline float cu2cl_sticky_fma(float a, float b, float c) {
    float product = a * b, sum = fma(a, b, c);
    float from_c = sum - product;
    float lost = (product - (sum - from_c)) + (c - from_c);
    uint inwards = as_uint(sum) - ((as_uint(sum) ^ as_uint(lost)) >> 31);
    return fabs(lost) > 0 && fabs(lost) < INFINITY ? as_float(inwards | 1) : sum;
}

#define CU2CL_HALF_UNARY(T, single, pair, result)                                 \
    CU2CL_OVERLOAD T single(T a) { return result; }                               \
    CU2CL_OVERLOAD T##2 pair(T##2 a) { return (T##2){single(a.x), single(a.y)}; }

#define CU2CL_HALF_BINARY(T, single, pair, result)                                                 \
    CU2CL_OVERLOAD T single(T a, T b) { return result; }                                           \
    CU2CL_OVERLOAD T##2 pair(T##2 a, T##2 b) { return (T##2){single(a.x, b.x), single(a.y, b.y)}; }

// The basic operations, in one of two forms

#define CU2CL_HALF_PORTABLE_SUM(T, narrow, name, op)                          \
    CU2CL_HALF_BINARY(T, name, name##2, narrow(T##2float(a) op T##2float(b))) \
    CU2CL_HALF_BINARY(T, name##_rn, name##2_rn, name(a, b))

#define CU2CL_HALF_PORTABLE(T, narrow)                                             \
    CU2CL_HALF_PORTABLE_SUM(T, narrow, cu2cl_hadd, +)                              \
    CU2CL_HALF_PORTABLE_SUM(T, narrow, cu2cl_hsub, -)                              \
    CU2CL_HALF_PORTABLE_SUM(T, narrow, cu2cl_hmul, *)                              \
    CU2CL_OVERLOAD T cu2cl_hfma(T a, T b, T c) {                                   \
        return narrow(cu2cl_sticky_fma(T##2float(a), T##2float(b), T##2float(c))); \
    }                                                                              \
    CU2CL_OVERLOAD T##2 cu2cl_hfma2(T##2 a, T##2 b, T##2 c) {                      \
        return (T##2){cu2cl_hfma(a.x, b.x, c.x), cu2cl_hfma(a.y, b.y, c.y)};       \
    }                                                                              \
    CU2CL_HALF_ATOMIC_LOOPS(T, __global)                                           \
    CU2CL_HALF_ATOMIC_LOOPS(T, __local)

#define CU2CL_HALF_ATOMIC_LOOP(T, space, Word, as_word, exchange, add)          \
    CU2CL_OVERLOAD T cu2cl_atomic_hadd(volatile space T *address, T value) {    \
        volatile space Word *word = (volatile space Word *)address;             \
        Word seen = CU2CL_GUESS(exchange, word), expected;                      \
        do {                                                                    \
            expected = seen;                                                    \
            seen = exchange(word, expected, as_word(add(T##_of(seen), value))); \
        } while (seen != expected);                                             \
        return T##_of(seen);                                                    \
    }

#define CU2CL_HALF_ATOMIC_LOOPS(T, space)                                                 \
    CU2CL_HALF_ATOMIC_LOOP(T, space, ushort, T##_as_ushort, cu2cl_atomic_cas, cu2cl_hadd) \
    CU2CL_HALF_ATOMIC_LOOP(T##2, space, uint, T##2_as_uint, atomic_cmpxchg, cu2cl_hadd2)

// `Word` holds a T, in a register of the kind `reg`.
#define CU2CL_HALF_PTX_SUM(T, Word, reg, name, instruction)                        \
    CU2CL_OVERLOAD T name(T a, T b) {                                              \
        Word result;                                                               \
        __asm__(instruction " %0, %1, %2;"                                         \
                : "=" reg(result) : reg(T##_as_##Word(a)), reg(T##_as_##Word(b))); \
        return T##_of(result);                                                     \
    }

#define CU2CL_HALF_PTX_ATOMIC(T, space, Word, helper)                                \
    CU2CL_OVERLOAD T cu2cl_atomic_hadd(volatile space T *address, T value) {         \
        return T##_of(helper((volatile space Word *)address, T##_as_##Word(value))); \
    }

#define CU2CL_HALF_PTX_WIDTH(T, Word, reg, count, type)                                 \
    CU2CL_HALF_PTX_SUM(T, Word, reg, cu2cl_hadd##count, "add." type)                    \
    CU2CL_HALF_PTX_SUM(T, Word, reg, cu2cl_hsub##count, "sub." type)                    \
    CU2CL_HALF_PTX_SUM(T, Word, reg, cu2cl_hmul##count, "mul." type)                    \
    CU2CL_HALF_PTX_SUM(T, Word, reg, cu2cl_hadd##count##_rn, "add.rn." type)            \
    CU2CL_HALF_PTX_SUM(T, Word, reg, cu2cl_hsub##count##_rn, "sub.rn." type)            \
    CU2CL_HALF_PTX_SUM(T, Word, reg, cu2cl_hmul##count##_rn, "mul.rn." type)            \
    CU2CL_OVERLOAD T cu2cl_hfma##count(T a, T b, T c) {                                 \
        Word result;                                                                    \
        __asm__("fma.rn." type " %0, %1, %2, %3;"                                       \
                : "=" reg(result)                                                       \
                : reg(T##_as_##Word(a)), reg(T##_as_##Word(b)), reg(T##_as_##Word(c))); \
        return T##_of(result);                                                          \
    }                                                                                   \
    CU2CL_ATOMIC_PTX(T##_atomic_add, Word, "add.noftz." type, reg)                      \
    CU2CL_HALF_PTX_ATOMIC(T, __global, Word, T##_atomic_add)                            \
    CU2CL_HALF_PTX_ATOMIC(T, __local, Word, T##_atomic_add)

#define CU2CL_HALF_PTX(T, type)                         \
    CU2CL_HALF_PTX_WIDTH(T, ushort, "h", , type)        \
    CU2CL_HALF_PTX_WIDTH(T##2, uint, "r", 2, type "x2")

// What builds on them. `one` and `infinite` are those numbers' bits.

#define CU2CL_HALF_SATURATED(T, name)                                                      \
    CU2CL_OVERLOAD T name##_sat(T a, T b) { return cu2cl_hsat(name(a, b)); }               \
    CU2CL_OVERLOAD T##2 name##2_sat(T##2 a, T##2 b) { return cu2cl_hsat2(name##2(a, b)); }

#define CU2CL_HALF_FMA_THEN(T, step)                                 \
    CU2CL_OVERLOAD T cu2cl_hfma_##step(T a, T b, T c) {              \
        return cu2cl_h##step(cu2cl_hfma(a, b, c));                   \
    }                                                                \
    CU2CL_OVERLOAD T##2 cu2cl_hfma2_##step(T##2 a, T##2 b, T##2 c) { \
        return cu2cl_h##step##2(cu2cl_hfma2(a, b, c));               \
    }

// Orders the numbers as integers, with -0 below +0.
static inline int cu2cl_half_rank(ushort bits) { return bits & 0x8000 ? 0x7fff - bits : bits; }

#define CU2CL_HALF_EXTREME(T, name, op)                                             \
    CU2CL_HALF_BINARY(T, name##_nan, name##2_nan,                                   \
                      cu2cl_hisnan(a) || cu2cl_hisnan(b) ? T##_of(CU2CL_HALF_NAN)   \
                      : cu2cl_half_rank(a.bits) op cu2cl_half_rank(b.bits) ? a : b) \
    CU2CL_HALF_BINARY(T, name, name##2,                                             \
                      name##_nan(cu2cl_hisnan(a) ? b : a, cu2cl_hisnan(b) ? a : b))

#define CU2CL_HALF_BITS(T, name, result) CU2CL_HALF_UNARY(T, name, name##2, T##_of(result))

#define CU2CL_HALF_TEST(T, one, test, result)                                             \
    CU2CL_OVERLOAD bool cu2cl_h##test(T a, T b) {                                         \
        float x = T##2float(a), y = T##2float(b);                                         \
        return result;                                                                    \
    }                                                                                     \
    CU2CL_OVERLOAD bool cu2cl_hb##test##2(T##2 a, T##2 b) {                               \
        return cu2cl_h##test(a.x, b.x) && cu2cl_h##test(a.y, b.y);                        \
    }                                                                                     \
    CU2CL_OVERLOAD uint cu2cl_h##test##2_mask(T##2 a, T##2 b) {                           \
        return cu2cl_h##test(a.x, b.x) * 0xffffu | cu2cl_h##test(a.y, b.y) * 0xffff0000u; \
    }                                                                                     \
    CU2CL_OVERLOAD T##2 cu2cl_h##test##2(T##2 a, T##2 b) {                                \
        return T##2_of(cu2cl_h##test##2_mask(a, b) & one * 0x10001u);                     \
    }

// A test that ends in `u` is also true of NaN.
#define CU2CL_HALF_ORDER(T, one, test, op)                       \
    CU2CL_HALF_TEST(T, one, test, x op y && x == x && y == y)    \
    CU2CL_HALF_TEST(T, one, test##u, x op y || x != x || y != y)

// Fast maths leaves CUDA's half functions as they are, and leaves OpenCL's for vectors.
#ifdef CU2CL_FAST_MATH
#define CU2CL_PRECISELY(function, x) (function((float2)(x))).s0
#else
#define CU2CL_PRECISELY(function, x) function(x)
#endif

#define CU2CL_HALF_MATHS(T, narrow, name, function)    \
    CU2CL_HALF_UNARY(T, cu2cl_h##name, cu2cl_h2##name, \
                     narrow(CU2CL_PRECISELY(function, T##2float(a))))

#define CU2CL_HALF_FUNCTIONS(T, narrow, one, infinite)                                  \
    CU2CL_OVERLOAD bool cu2cl_hisnan(T a) { return (a.bits & 0x7fff) > infinite; }      \
    CU2CL_OVERLOAD T##2 cu2cl_hisnan2(T##2 a) {                                         \
        return (T##2){{cu2cl_hisnan(a.x) * one}, {cu2cl_hisnan(a.y) * one}};            \
    }                                                                                   \
    CU2CL_OVERLOAD int cu2cl_hisinf(T a) {                                              \
        return (a.bits == infinite) - (a.bits == infinite + 0x8000);                    \
    }                                                                                   \
    CU2CL_HALF_BITS(T, cu2cl_hneg, cu2cl_hisnan(a) ? CU2CL_HALF_NAN : a.bits ^ 0x8000)  \
    CU2CL_HALF_BITS(T, cu2cl_habs, cu2cl_hisnan(a) ? CU2CL_HALF_NAN : a.bits & 0x7fff)  \
    CU2CL_HALF_BITS(T, cu2cl_hsat, a.bits > infinite ? 0 : min((int)a.bits, one))       \
    CU2CL_HALF_BITS(T, cu2cl_hrelu, a.bits & 0x8000 ? 0 : a.bits)                       \
    CU2CL_HALF_BINARY(T, cu2cl_hdiv, cu2cl_h2div, narrow(T##2float(a) / T##2float(b)))  \
    CU2CL_HALF_SATURATED(T, cu2cl_hadd)                                                 \
    CU2CL_HALF_SATURATED(T, cu2cl_hsub)                                                 \
    CU2CL_HALF_SATURATED(T, cu2cl_hmul)                                                 \
    CU2CL_HALF_FMA_THEN(T, sat)                                                         \
    CU2CL_HALF_FMA_THEN(T, relu)                                                        \
    CU2CL_OVERLOAD T##2 cu2cl_hcmadd(T##2 a, T##2 b, T##2 c) {                          \
        return (T##2){cu2cl_hfma(cu2cl_hneg(a.y), b.y, cu2cl_hfma(a.x, b.x, c.x)),      \
                      cu2cl_hfma(a.y, b.x, cu2cl_hfma(a.x, b.y, c.y))};                 \
    }                                                                                   \
    CU2CL_HALF_EXTREME(T, cu2cl_hmax, >)                                                \
    CU2CL_HALF_EXTREME(T, cu2cl_hmin, <)                                                \
    CU2CL_HALF_ORDER(T, one, eq, ==) CU2CL_HALF_ORDER(T, one, ne, !=)                   \
    CU2CL_HALF_ORDER(T, one, lt, <) CU2CL_HALF_ORDER(T, one, le, <=)                    \
    CU2CL_HALF_ORDER(T, one, gt, >) CU2CL_HALF_ORDER(T, one, ge, >=)                    \
    CU2CL_HALF_MATHS(T, narrow, trunc, trunc) CU2CL_HALF_MATHS(T, narrow, rint, rint)   \
    CU2CL_HALF_MATHS(T, narrow, ceil, ceil) CU2CL_HALF_MATHS(T, narrow, floor, floor)   \
    CU2CL_HALF_MATHS(T, narrow, sqrt, sqrt) CU2CL_HALF_MATHS(T, narrow, rsqrt, rsqrt)   \
    CU2CL_HALF_MATHS(T, narrow, rcp, 1.0f /) CU2CL_HALF_MATHS(T, narrow, tanh, tanh)    \
    CU2CL_HALF_MATHS(T, narrow, sin, sin) CU2CL_HALF_MATHS(T, narrow, cos, cos)         \
    CU2CL_HALF_MATHS(T, narrow, exp, exp) CU2CL_HALF_MATHS(T, narrow, log, log)         \
    CU2CL_HALF_MATHS(T, narrow, exp2, exp2) CU2CL_HALF_MATHS(T, narrow, log2, log2)     \
    CU2CL_HALF_MATHS(T, narrow, exp10, exp10) CU2CL_HALF_MATHS(T, narrow, log10, log10)

#endif
