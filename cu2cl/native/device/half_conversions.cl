// SPDX-License-Identifier: 0BSD
// What half.cl and bfloat16.cl both define: their types and conversions.
//
// A number is a struct of its bits, so no device needs cl_khr_fp16. `T` is that struct, and `name`
// is `half` or `bfloat16`. Each format brings its own two conversions, to and from float.
#ifndef CU2CL_HALF_CONVERSIONS_CL
#define CU2CL_HALF_CONVERSIONS_CL

#include "convert.cl"
#include "core.cl"

#define CU2CL_HALF_NAN 0x7fff

// Programs often read such numbers as pairs, and pairs as wider types.
#define CU2CL_HALF_STRUCT(bytes) struct __attribute__((__may_alias__, __aligned__(bytes)))

#define CU2CL_HALF_TYPES(T)                                                                \
    typedef CU2CL_HALF_STRUCT(2) T { ushort bits; } T;                                     \
    typedef CU2CL_HALF_STRUCT(4) T##2 { T x, y; } T##2;                                    \
    typedef CU2CL_HALF_STRUCT(2) T##_raw { ushort x; } T##_raw;                            \
    typedef CU2CL_HALF_STRUCT(4) T##2_raw { ushort x, y; } T##2_raw;                       \
    union T##2_word { T##2 pair; uint word; };                                             \
    static inline ushort T##_as_ushort(T a) { return a.bits; }                             \
    static inline short T##_as_short(T a) { return as_short(a.bits); }                     \
    static inline T T##_of(ushort bits) { return (T){bits}; }                              \
    static inline uint T##2_as_uint(T##2 a) { return (union T##2_word){a}.word; }          \
    static inline T##2 T##2_of(uint word) { return (union T##2_word){.word = word}.pair; }

// For whichever comes last of warp.cl and the format's file.
#define CU2CL_HALF_SHUFFLES(T)                          \
    CU2CL_SHUFFLE_AS(T, uint, T##_as_ushort, T##_of)    \
    CU2CL_SHUFFLE_AS(T##2, uint, T##2_as_uint, T##2_of)

// These set the float's last bit if any digits were lost, so that rounding it again is safe.
static inline float cu2cl_sticky_ulong(ulong value) {
    uint lost = 40 - min((uint)clz(value), 40u);
    uint kept = (uint)(value >> lost) | (value >> lost << lost != value);
    return (float)kept * as_float((127 + lost) << 23);
}

static inline float cu2cl_sticky_long(long value) {
    return value < 0 ? -cu2cl_sticky_ulong(-(ulong)value) : cu2cl_sticky_ulong(value);
}

// An integer with more digits than a float is beyond half's range, but not bfloat16's.
#define cu2cl_half_sticky(value, Wide) (float)(value)
#define cu2cl_bfloat16_sticky(value, Wide) \
    (sizeof(value) < 4 ? (float)(value) : cu2cl_sticky_##Wide(value))

#ifdef cl_khr_fp64
static inline float cu2cl_sticky_double(double value) {
    float near = (float)value;
    uint inwards = as_uint(near) - (fabs((double)near) > fabs(value));
    return as_float(inwards | (near != value));
}

// Unlike a float's, a double's NaN keeps its sign.
#define CU2CL_HALF_FROM_DOUBLE(T, to, quiet_nan)                                  \
    static inline T cu2cl_double##to(double value) {                              \
        if (isnan(value)) return T##_of(quiet_nan | as_ulong(value) >> 63 << 15); \
        return cu2cl_float##to(cu2cl_sticky_double(value));                       \
    }
#else
#define CU2CL_HALF_FROM_DOUBLE(T, to, quiet_nan)
#endif

// The directed roundings take the nearest number, and step back if that lies on the wrong side.
#define CU2CL_HALF_FROM_FLOAT(T, to)                                                       \
    static inline T T##_directed(float value, bool outwards) {                             \
        T near = cu2cl_float##to(value);                                                   \
        uint wanted = as_uint(value) << 1, got = as_uint(T##2float(near)) << 1;            \
        int step = isnan(value) ? 0 : outwards ? got < wanted : -(got > wanted);           \
        return T##_of(near.bits + step);                                                   \
    }                                                                                      \
    static inline T cu2cl_float##to##_rn(float x) { return cu2cl_float##to(x); }           \
    static inline T cu2cl_float##to##_rz(float x) { return T##_directed(x, false); }       \
    static inline T cu2cl_float##to##_ru(float x) { return T##_directed(x, !signbit(x)); } \
    static inline T cu2cl_float##to##_rd(float x) { return T##_directed(x, signbit(x)); }

// Conversions to integers saturate. `Word` is the type of 32 or 64 bits that they go through.
#define CU2CL_HALF_INTEGER(T, to, name, Integer, Word, Wide, mode)           \
    static inline T cu2cl_##name##to##mode(Integer value) {                  \
        return cu2cl_float##to##mode(T##_sticky(value, Wide));               \
    }                                                                        \
    static inline Integer T##2##name##mode(T a) {                            \
        return convert_##Integer##_sat(cu2cl_to_##Word##mode(T##2float(a))); \
    }

#define CU2CL_HALF_INTEGERS(T, to, mode)                         \
    CU2CL_HALF_INTEGER(T, to, short, short, int, long, mode)     \
    CU2CL_HALF_INTEGER(T, to, ushort, ushort, uint, ulong, mode) \
    CU2CL_HALF_INTEGER(T, to, int, int, int, long, mode)         \
    CU2CL_HALF_INTEGER(T, to, uint, uint, uint, ulong, mode)     \
    CU2CL_HALF_INTEGER(T, to, ll, long, long, long, mode)        \
    CU2CL_HALF_INTEGER(T, to, ull, ulong, ulong, ulong, mode)

#define CU2CL_HALF_CONVERSIONS(T, name, quiet_nan)                                                \
    CU2CL_HALF_FROM_FLOAT(T, 2##name)                                                             \
    CU2CL_HALF_FROM_DOUBLE(T, 2##name, quiet_nan)                                                 \
    CU2CL_HALF_INTEGERS(T, 2##name, _rn) CU2CL_HALF_INTEGERS(T, 2##name, _rz)                     \
    CU2CL_HALF_INTEGERS(T, 2##name, _ru) CU2CL_HALF_INTEGERS(T, 2##name, _rd)                     \
    static inline char T##2char_rz(T a) { return convert_char_sat(T##2int_rz(a)); }               \
    static inline uchar T##2uchar_rz(T a) { return convert_uchar_sat(T##2uint_rz(a)); }           \
    static inline T cu2cl_ushort_as_##name(ushort bits) { return (T){bits}; }                     \
    static inline T cu2cl_short_as_##name(short bits) { return (T){as_ushort(bits)}; }            \
    static inline T##2 make_##name##2(T x, T y) { return (T##2){x, y}; }                          \
    static inline T##2 cu2cl_halves2##name##2(T x, T y) { return (T##2){x, y}; }                  \
    static inline T##2 T##2##name##2(T a) { return (T##2){a, a}; }                                \
    static inline T cu2cl_low2##name(T##2 a) { return a.x; }                                      \
    static inline T cu2cl_high2##name(T##2 a) { return a.y; }                                     \
    static inline T##2 cu2cl_low2##name##2(T##2 a) { return (T##2){a.x, a.x}; }                   \
    static inline T##2 cu2cl_high2##name##2(T##2 a) { return (T##2){a.y, a.y}; }                  \
    static inline T##2 cu2cl_lows2##name##2(T##2 a, T##2 b) { return (T##2){a.x, b.x}; }          \
    static inline T##2 cu2cl_highs2##name##2(T##2 a, T##2 b) { return (T##2){a.y, b.y}; }         \
    CU2CL_OVERLOAD T##2 cu2cl_lowhigh2highlow(T##2 a) { return (T##2){a.y, a.x}; }                \
    CU2CL_OVERLOAD float cu2cl_low2float(T##2 a) { return T##2float(a.x); }                       \
    CU2CL_OVERLOAD float cu2cl_high2float(T##2 a) { return T##2float(a.y); }                      \
    static inline float2 T##22float2(T##2 a) { return (float2)(T##2float(a.x), T##2float(a.y)); } \
    static inline T##2 cu2cl_floats2##name##2_rn(float x, float y) {                              \
        return (T##2){cu2cl_float2##name(x), cu2cl_float2##name(y)};                              \
    }                                                                                             \
    static inline T##2 cu2cl_float2##name##2_rn(float a) {                                        \
        return cu2cl_floats2##name##2_rn(a, a);                                                   \
    }                                                                                             \
    static inline T##2 cu2cl_float22##name##2_rn(float2 a) {                                      \
        return cu2cl_floats2##name##2_rn(a.x, a.y);                                               \
    }

#endif
