// SPDX-License-Identifier: 0BSD
// What cu2cl_fp16.h and cu2cl_bf16.h both define: members, functions and operators.
//
// `One` and `Two` are a format's type and its pair, and `name` is `half` or `bfloat16`.
#ifndef CU2CL_HALF_MACROS_H
#define CU2CL_HALF_MACROS_H

#include "cu2cl_half_rounding.h"

// A template, so that a program's own version for older toolkits is chosen and does not clash.
#define CU2CL_HALF_API template <class = void> CU2CL_HOST_DEVICE inline

#define CU2CL_HALF_RAW_TYPES(One)                                                              \
    typedef struct One##_raw { unsigned short x; } One##_raw;                                  \
    typedef struct __attribute__((aligned(4))) One##2_raw { unsigned short x, y; } One##2_raw;

// Members

#define CU2CL_HALF_MEMBERS(One, fraction)                                                  \
    typedef cu2cl_detail::Float16<fraction> Format;                                        \
    unsigned short bits;                                                                   \
    One() = default;                                                                       \
    CU2CL_HOST_DEVICE constexpr One(const One##_raw &raw) : bits(raw.x) {}                 \
    CU2CL_HOST_DEVICE One &operator=(const One##_raw &raw) { return bits = raw.x, *this; } \
    CU2CL_HALF_VOLATILE_ASSIGNMENT(One, const One##_raw)                                   \
    CU2CL_HALF_VOLATILE_ASSIGNMENT(One, const volatile One##_raw)                          \
    CU2CL_HOST_DEVICE operator One##_raw() const { return {bits}; }                        \
    CU2CL_HOST_DEVICE operator One##_raw() const volatile { return {bits}; }

#define CU2CL_HALF_VOLATILE_ASSIGNMENT(One, Raw)                   \
    CU2CL_HOST_DEVICE volatile One &operator=(Raw &raw) volatile { \
        bits = raw.x;                                              \
        return *this;                                              \
    }

#define CU2CL_HALF_FROM(One, Number, convert)                                     \
    CU2CL_HOST_DEVICE One(Number value) : bits(Format::convert(value)) {}         \
    CU2CL_HOST_DEVICE One &operator=(Number value) { return *this = One(value); }

#define CU2CL_HALF_TO(Integer) \
    CU2CL_HOST_DEVICE operator Integer() const { return Format::toInteger<Integer>(bits); }

#define CU2CL_HALF_REAL_CONVERSIONS(One)                                       \
    CU2CL_HALF_FROM(One, float, fromReal)                                      \
    CU2CL_HALF_FROM(One, double, fromReal)                                     \
    CU2CL_HOST_DEVICE operator float() const { return Format::toFloat(bits); }

#define CU2CL_HALF_WIDTH(One, Integer)                                                  \
    CU2CL_HALF_FROM(One, Integer, fromInteger) CU2CL_HALF_TO(Integer)                   \
    CU2CL_HALF_FROM(One, unsigned Integer, fromInteger) CU2CL_HALF_TO(unsigned Integer)

#define CU2CL_HALF_INTEGER_CONVERSIONS(One)                                            \
    CU2CL_HALF_WIDTH(One, short) CU2CL_HALF_WIDTH(One, int)                            \
    CU2CL_HALF_WIDTH(One, long) CU2CL_HALF_WIDTH(One, long long)                       \
    CU2CL_HALF_TO(char) CU2CL_HALF_TO(signed char) CU2CL_HALF_TO(unsigned char)        \
    CU2CL_HOST_DEVICE constexpr operator bool() const { return (bits & 0x7fff) != 0; }

#define CU2CL_HALF_PAIR(One, Two)                                                                 \
    struct __attribute__((aligned(4))) Two {                                                      \
        One x, y;                                                                                 \
        Two() = default;                                                                          \
        CU2CL_HOST_DEVICE constexpr Two(const One &low, const One &high) : x(low), y(high) {}     \
        CU2CL_HOST_DEVICE Two(const Two##_raw &raw) : x(One##_raw{raw.x}), y(One##_raw{raw.y}) {} \
        CU2CL_HOST_DEVICE operator Two##_raw() const { return {x.bits, y.bits}; }                 \
    };

// Conversions

#define CU2CL_HALF_ROUNDED(One, function, Number, convert, way)                    \
    CU2CL_HALF_API One function(Number value) {                                    \
        return One##_raw{One::Format::convert(value, cu2cl_detail::Towards::way)}; \
    }

#define CU2CL_HALF_MODES(One, function, Number, convert)             \
    CU2CL_HALF_ROUNDED(One, function##_rn, Number, convert, nearest) \
    CU2CL_HALF_ROUNDED(One, function##_rz, Number, convert, zero)    \
    CU2CL_HALF_ROUNDED(One, function##_ru, Number, convert, up)      \
    CU2CL_HALF_ROUNDED(One, function##_rd, Number, convert, down)

#define CU2CL_HALF_TRUNCATED(One, function, Integer) \
    CU2CL_HALF_API Integer function(One a) { return One::Format::toInteger<Integer>(a.bits); }

#define CU2CL_HALF_INTEGERS(One, from, to, Integer) \
    CU2CL_HALF_MODES(One, from, Integer, fromInteger) CU2CL_HALF_TRUNCATED(One, to##_rz, Integer)

#define CU2CL_HALF_CONVERSIONS(One, Two, name)                                                     \
    CU2CL_HALF_ROUNDED(One, __float2##name, float, fromReal, nearest)                              \
    CU2CL_HALF_ROUNDED(One, __double2##name, double, fromReal, nearest)                            \
    CU2CL_HALF_MODES(One, __float2##name, float, fromReal)                                         \
    CU2CL_HALF_INTEGERS(One, __short2##name, __##name##2short, short)                              \
    CU2CL_HALF_INTEGERS(One, __ushort2##name, __##name##2ushort, unsigned short)                   \
    CU2CL_HALF_INTEGERS(One, __int2##name, __##name##2int, int)                                    \
    CU2CL_HALF_INTEGERS(One, __uint2##name, __##name##2uint, unsigned)                             \
    CU2CL_HALF_INTEGERS(One, __ll2##name, __##name##2ll, long long)                                \
    CU2CL_HALF_INTEGERS(One, __ull2##name, __##name##2ull, unsigned long long)                     \
    CU2CL_HALF_TRUNCATED(One, __##name##2char_rz, signed char)                                     \
    CU2CL_HALF_TRUNCATED(One, __##name##2uchar_rz, unsigned char)                                  \
    CU2CL_HALF_API float __##name##2float(One a) { return One::Format::toFloat(a.bits); }          \
    CU2CL_HALF_API short __##name##_as_short(One a) { return a.bits; }                             \
    CU2CL_HALF_API unsigned short __##name##_as_ushort(One a) { return a.bits; }                   \
    CU2CL_HALF_API One __ushort_as_##name(unsigned short bits) { return One##_raw{bits}; }         \
    CU2CL_HALF_API One __short_as_##name(short bits) { return __ushort_as_##name(bits); }          \
    CU2CL_HALF_API Two make_##name##2(One x, One y) { return {x, y}; }                             \
    CU2CL_HALF_API Two __halves2##name##2(One x, One y) { return {x, y}; }                         \
    CU2CL_HALF_API Two __##name##2##name##2(One a) { return {a, a}; }                              \
    CU2CL_HALF_API One __low2##name(Two a) { return a.x; }                                         \
    CU2CL_HALF_API One __high2##name(Two a) { return a.y; }                                        \
    CU2CL_HALF_API Two __low2##name##2(Two a) { return {a.x, a.x}; }                               \
    CU2CL_HALF_API Two __high2##name##2(Two a) { return {a.y, a.y}; }                              \
    CU2CL_HALF_API Two __lows2##name##2(Two a, Two b) { return {a.x, b.x}; }                       \
    CU2CL_HALF_API Two __highs2##name##2(Two a, Two b) { return {a.y, b.y}; }                      \
    CU2CL_HALF_API Two __lowhigh2highlow(Two a) { return {a.y, a.x}; }                             \
    CU2CL_HALF_API float __low2float(Two a) { return __##name##2float(a.x); }                      \
    CU2CL_HALF_API float __high2float(Two a) { return __##name##2float(a.y); }                     \
    CU2CL_HALF_API float2 __##name##22float2(Two a) { return {__low2float(a), __high2float(a)}; }  \
    CU2CL_HALF_API Two __floats2##name##2_rn(float x, float y) {                                   \
        return {__float2##name(x), __float2##name(y)};                                             \
    }                                                                                              \
    CU2CL_HALF_API Two __float2##name##2_rn(float a) { return __floats2##name##2_rn(a, a); }       \
    CU2CL_HALF_API Two __float22##name##2_rn(float2 a) { return __floats2##name##2_rn(a.x, a.y); }

// Arithmetic. A double has so many more digits that rounding twice does no harm.

#define CU2CL_HALF_BINARY(One, Two, single, pair, result)                                      \
    CU2CL_HALF_API One single(One a, One b) {                                                  \
        const double x = One::Format::toFloat(a.bits), y = One::Format::toFloat(b.bits);       \
        return One##_raw{One::Format::fromReal(result)};                                       \
    }                                                                                          \
    CU2CL_HALF_API Two pair(Two a, Two b) { return {single<>(a.x, b.x), single<>(a.y, b.y)}; }

#define CU2CL_HALF_SUMS(One, Two, function, op)                        \
    CU2CL_HALF_BINARY(One, Two, function, function##2, x op y)         \
    CU2CL_HALF_BINARY(One, Two, function##_rn, function##2_rn, x op y) \
    CU2CL_HALF_BINARY(One, Two, function##_sat, function##2_sat,       \
                      x op y > 1 ? 1 : x op y > 0 ? x op y : 0)

#define CU2CL_HALF_EXTREME(One, Two, function, op)                                    \
    CU2CL_HALF_BINARY(One, Two, function##_nan, function##2_nan,                      \
                      __hisnan(a) ? x : __hisnan(b) ? y : CU2CL_HALF_CHOICE(One, op)) \
    CU2CL_HALF_BINARY(One, Two, function, function##2,                                \
                      __hisnan(a) ? y : __hisnan(b) ? x : CU2CL_HALF_CHOICE(One, op))
#define CU2CL_HALF_CHOICE(One, op) One::Format::rank(a.bits) op One::Format::rank(b.bits) ? x : y

#define CU2CL_HALF_SIGN(One, Two, function, change)                                  \
    CU2CL_HALF_API One function(One a) {                                             \
        return One##_raw{(unsigned short)(__hisnan(a) ? 0x7fff : a.bits change)};    \
    }                                                                                \
    CU2CL_HALF_API Two function##2(Two a) { return {function(a.x), function(a.y)}; }

#define CU2CL_HALF_TRUTHS(One, Two, x, y)                    \
    Two(One##_raw{(unsigned short)((x) * One::Format::one)}, \
        One##_raw{(unsigned short)((y) * One::Format::one)})

#define CU2CL_HALF_TEST(One, Two, test, op, ifUnordered)                              \
    CU2CL_HALF_API bool __h##test(One a, One b) {                                     \
        if (__hisnan(a) || __hisnan(b)) return ifUnordered;                           \
        return One::Format::toFloat(a.bits) op One::Format::toFloat(b.bits);          \
    }                                                                                 \
    CU2CL_HALF_API bool __hb##test##2(Two a, Two b) {                                 \
        return __h##test(a.x, b.x) && __h##test(a.y, b.y);                            \
    }                                                                                 \
    CU2CL_HALF_API Two __h##test##2(Two a, Two b) {                                   \
        return CU2CL_HALF_TRUTHS(One, Two, __h##test(a.x, b.x), __h##test(a.y, b.y)); \
    }                                                                                 \
    CU2CL_HALF_API unsigned __h##test##2_mask(Two a, Two b) {                         \
        return __h##test(a.x, b.x) * 0xffffu | __h##test(a.y, b.y) * 0xffff0000u;     \
    }

#define CU2CL_HALF_ORDER(One, Two, test, op) \
    CU2CL_HALF_TEST(One, Two, test, op, false) CU2CL_HALF_TEST(One, Two, test##u, op, true)

#define CU2CL_HALF_ARITHMETIC(One, Two)                                                      \
    CU2CL_HALF_API bool __hisnan(One a) { return One::Format::isNan(a.bits); }               \
    CU2CL_HALF_API Two __hisnan2(Two a) {                                                    \
        return CU2CL_HALF_TRUTHS(One, Two, __hisnan(a.x), __hisnan(a.y));                    \
    }                                                                                        \
    CU2CL_HALF_API int __hisinf(One a) {                                                     \
        return (a.bits & 0x7fff) != One::Format::infinite ? 0 : a.bits & 0x8000 ? -1 : 1;    \
    }                                                                                        \
    CU2CL_HALF_SUMS(One, Two, __hadd, +) CU2CL_HALF_SUMS(One, Two, __hsub, -)                \
    CU2CL_HALF_SUMS(One, Two, __hmul, *) CU2CL_HALF_BINARY(One, Two, __hdiv, __h2div, x / y) \
    CU2CL_HALF_EXTREME(One, Two, __hmax, >) CU2CL_HALF_EXTREME(One, Two, __hmin, <)          \
    CU2CL_HALF_SIGN(One, Two, __hneg, ^ 0x8000) CU2CL_HALF_SIGN(One, Two, __habs, & 0x7fff)  \
    CU2CL_HALF_ORDER(One, Two, eq, ==) CU2CL_HALF_ORDER(One, Two, ne, !=)                    \
    CU2CL_HALF_ORDER(One, Two, lt, <) CU2CL_HALF_ORDER(One, Two, le, <=)                     \
    CU2CL_HALF_ORDER(One, Two, gt, >) CU2CL_HALF_ORDER(One, Two, ge, >=)

// Operators

#define CU2CL_HALF_OPERATOR(Type, op, function)                                              \
    CU2CL_HALF_API Type operator op(const Type &a, const Type &b) { return function(a, b); } \
    CU2CL_HALF_API Type &operator op##=(Type &a, Type b) {                                   \
        a = function(a, b);                                                                  \
        return a;                                                                            \
    }

#define CU2CL_HALF_COMPARISON(Type, op, function) \
    CU2CL_HALF_API bool operator op(const Type &a, const Type &b) { return function(a, b); }

#define CU2CL_HALF_STEP(Type, op, function, unit)   \
    CU2CL_HALF_API Type &operator op(Type &a) {     \
        a = function(a, unit);                      \
        return a;                                   \
    }                                               \
    CU2CL_HALF_API Type operator op(Type &a, int) { \
        const Type old = a;                         \
        a = function(a, unit);                      \
        return old;                                 \
    }

// `test` begins the names of the comparisons, and `count` ends those of all but `divide`.
#define CU2CL_HALF_OPERATORS(Type, test, count, divide, unit)                                     \
    CU2CL_HALF_OPERATOR(Type, +, __hadd##count) CU2CL_HALF_OPERATOR(Type, -, __hsub##count)       \
    CU2CL_HALF_OPERATOR(Type, *, __hmul##count) CU2CL_HALF_OPERATOR(Type, /, divide)              \
    CU2CL_HALF_STEP(Type, ++, __hadd##count, unit) CU2CL_HALF_STEP(Type, --, __hsub##count, unit) \
    CU2CL_HALF_API Type operator+(const Type &a) { return a; }                                    \
    CU2CL_HALF_API Type operator-(const Type &a) { return __hneg##count(a); }                     \
    CU2CL_HALF_COMPARISON(Type, ==, test##eq##count)                                              \
    CU2CL_HALF_COMPARISON(Type, !=, test##neu##count)                                             \
    CU2CL_HALF_COMPARISON(Type, <, test##lt##count)                                               \
    CU2CL_HALF_COMPARISON(Type, <=, test##le##count)                                              \
    CU2CL_HALF_COMPARISON(Type, >, test##gt##count)                                               \
    CU2CL_HALF_COMPARISON(Type, >=, test##ge##count)

#endif
