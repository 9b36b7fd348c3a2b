// SPDX-License-Identifier: 0BSD
// A 16-bit floating type, its pair type and their functions. It is included once for each format.
//
// The includer defines CU2CL_REF_ONE, CU2CL_REF_TWO and CU2CL_REF_RAW (types), CU2CL_REF_FORMAT and
// CU2CL_REF_NAME(before, after), which puts the format's name between the two. Each CU2CL_REF_NO_
// macro leaves out what the program has switched off.

#define One_ CU2CL_REF_ONE
#define Two_ CU2CL_REF_TWO
#define Format_ CU2CL_REF_FORMAT
#define NAME_ CU2CL_REF_NAME

struct CU2CL_REF_RAW() { unsigned short x; };
struct __align__(4) CU2CL_REF_RAW(2) { unsigned short x, y; };

struct One_ {
    unsigned short __x;
    One_() = default;
    constexpr One_(const CU2CL_REF_RAW() &raw) : __x(raw.x) {}
    One_ &operator=(const CU2CL_REF_RAW() &raw) { return *this = One_(raw); }
    volatile One_ &operator=(const CU2CL_REF_RAW() &raw) volatile { __x = raw.x; return *this; }
    volatile One_ &operator=(const volatile CU2CL_REF_RAW() &raw) volatile {
        return *this = CU2CL_REF_RAW(){raw.x};
    }
    operator CU2CL_REF_RAW()() const { return {__x}; }
    operator CU2CL_REF_RAW()() const volatile { return {__x}; }
    float __value() const { return Format_::decode(__x); }
    static One_ __nearest(double x) { return CU2CL_REF_RAW(){Format_::encode(x)}; }

#ifndef CU2CL_REF_NO_CONVERSIONS
#define MAKES_(Number_)                                              \
    One_(Number_ x) : __x(Format_::encode(cu2cl_ref::widened(x))) {} \
    One_ &operator=(Number_ x) { return *this = One_(x); }
#define GIVES_(Integer_)                                                        \
    operator Integer_() const {                                                 \
        return cu2cl_ref::saturated<Integer_>(cu2cl_ref::Round::rz, __value()); \
    }
#define WIDTH_(Integer_) \
    MAKES_(Integer_) MAKES_(unsigned Integer_) GIVES_(Integer_) GIVES_(unsigned Integer_)
    One_(double x) : __x(Format_::encodeDouble(x)) {}
    One_ &operator=(double x) { return *this = One_(x); }
    MAKES_(float) WIDTH_(short) WIDTH_(int) WIDTH_(long) WIDTH_(long long)
    GIVES_(char) GIVES_(signed char) GIVES_(unsigned char)
    template <class Other_, class = decltype(Other_::__x)>  // the other format
    explicit One_(const Other_ &x) : One_(x.__value()) {}
    operator float() const { return __value(); }
    constexpr operator bool() const { return __x & 0x7fff; }
#endif
};

struct __align__(4) Two_ {
    One_ x, y;
    Two_() = default;
    constexpr Two_(One_ x, One_ y) : x(x), y(y) {}
    constexpr Two_(CU2CL_REF_RAW(2) raw) : x(CU2CL_REF_RAW(){raw.x}), y(CU2CL_REF_RAW(){raw.y}) {}
    operator CU2CL_REF_RAW(2)() const { return {x.__x, y.__x}; }
};

CU2CL_REF_WEAK One_ NAME_(__ushort_as_, )(unsigned short bits) { return CU2CL_REF_RAW(){bits}; }
CU2CL_REF_WEAK One_ NAME_(__short_as_, )(short bits) { return NAME_(__ushort_as_, )(bits); }
CU2CL_REF_WEAK unsigned short NAME_(__, _as_ushort)(One_ a) { return a.__x; }
CU2CL_REF_WEAK short NAME_(__, _as_short)(One_ a) { return a.__x; }

CU2CL_REF_WEAK One_ NAME_(__float2, )(float x) { return One_::__nearest(x); }
CU2CL_REF_WEAK One_ NAME_(__double2, )(double x) {
    return CU2CL_REF_RAW(){Format_::encodeDouble(x)};
}
CU2CL_REF_WEAK float NAME_(__, 2float)(One_ a) { return a.__value(); }
CU2CL_REF_WEAK Two_ NAME_(make_, 2)(One_ a, One_ b) { return {a, b}; }
CU2CL_REF_WEAK Two_ NAME_(__halves2, 2)(One_ a, One_ b) { return {a, b}; }
CU2CL_REF_WEAK Two_ NAME_(__floats2, 2_rn)(float x, float y) {
    return {One_::__nearest(x), One_::__nearest(y)};
}
CU2CL_REF_WEAK Two_ NAME_(__float2, 2_rn)(float x) { return NAME_(__floats2, 2_rn)(x, x); }
CU2CL_REF_WEAK Two_ NAME_(__float22, 2_rn)(float2 v) { return NAME_(__floats2, 2_rn)(v.x, v.y); }
CU2CL_REF_WEAK float2 NAME_(__, 22float2)(Two_ a) { return {a.x.__value(), a.y.__value()}; }
CU2CL_REF_WEAK One_ NAME_(__low2, )(Two_ a) { return a.x; }
CU2CL_REF_WEAK One_ NAME_(__high2, )(Two_ a) { return a.y; }
CU2CL_REF_WEAK Two_ NAME_(__low2, 2)(Two_ a) { return {a.x, a.x}; }
CU2CL_REF_WEAK Two_ NAME_(__high2, 2)(Two_ a) { return {a.y, a.y}; }
CU2CL_REF_WEAK Two_ NAME_(__lows2, 2)(Two_ a, Two_ b) { return {a.x, b.x}; }
CU2CL_REF_WEAK Two_ NAME_(__highs2, 2)(Two_ a, Two_ b) { return {a.y, b.y}; }
CU2CL_REF_WEAK float __low2float(Two_ a) { return a.x.__value(); }
CU2CL_REF_WEAK float __high2float(Two_ a) { return a.y.__value(); }
CU2CL_REF_WEAK Two_ __lowhigh2highlow(Two_ a) { return {a.y, a.x}; }

#define FROM_(Number_, name, mode)                                                              \
    CU2CL_REF_WEAK One_ NAME_(__##name##2, _##mode)(Number_ x) {                                \
        return CU2CL_REF_RAW(){Format_::encode(cu2cl_ref::widened(x), cu2cl_ref::Round::mode)}; \
    }
#define INTEGER_(Integer_, name, mode)                                              \
    FROM_(Integer_, name, mode)                                                     \
    CU2CL_REF_WEAK Integer_ NAME_(__, 2##name##_##mode)(One_ a) {                   \
        return cu2cl_ref::saturated<Integer_>(cu2cl_ref::Round::mode, a.__value()); \
    }
#define MODE_(mode)                                                                   \
    FROM_(float, float, mode) INTEGER_(int, int, mode) INTEGER_(unsigned, uint, mode) \
    INTEGER_(short, short, mode) INTEGER_(unsigned short, ushort, mode)               \
    INTEGER_(long long, ll, mode) INTEGER_(unsigned long long, ull, mode)
MODE_(rn) MODE_(rz) MODE_(ru) MODE_(rd)

CU2CL_REF_WEAK signed char NAME_(__, 2char_rz)(One_ a) {
    return cu2cl_ref::saturated<signed char>(cu2cl_ref::Round::rz, a.__value());
}
CU2CL_REF_WEAK unsigned char NAME_(__, 2uchar_rz)(One_ a) {
    return cu2cl_ref::saturated<unsigned char>(cu2cl_ref::Round::rz, a.__value());
}

#define UNARY_(one, two, result)                                     \
    CU2CL_REF_WEAK One_ one(One_ v) {                                \
        const double a = v.__value();                                \
        return One_::__nearest(result);                              \
    }                                                                \
    CU2CL_REF_WEAK Two_ two(Two_ v) { return {one(v.x), one(v.y)}; }
#define BINARY_(one, two, result)                                                      \
    CU2CL_REF_WEAK One_ one(One_ u, One_ v) {                                          \
        const double a = u.__value(), b = v.__value();                                 \
        return One_::__nearest(result);                                                \
    }                                                                                  \
    CU2CL_REF_WEAK Two_ two(Two_ u, Two_ v) { return {one(u.x, v.x), one(u.y, v.y)}; }
#define FUSED_(suffix, result)                                                                   \
    CU2CL_REF_WEAK One_ __hfma##suffix(One_ a, One_ b, One_ c) {                                 \
        const double sum = cu2cl_ref::stickySum((double)a.__value() * b.__value(), c.__value()); \
        return One_::__nearest(result);                                                          \
    }                                                                                            \
    CU2CL_REF_WEAK Two_ __hfma2##suffix(Two_ a, Two_ b, Two_ c) {                                \
        return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};                   \
    }
#define ARITHMETIC_(one, two, sign)                                   \
    BINARY_(one, two, a sign b) BINARY_(one##_rn, two##_rn, a sign b) \
    BINARY_(one##_sat, two##_sat, cu2cl_ref::withinUnit(a sign b))
#define EXTREME_(name, result) \
    BINARY_(name, name##2, result) BINARY_(name##_nan, name##2_nan, a != a || b != b ? NAN : result)
#define TEST_(name, result)                                                                      \
    CU2CL_REF_WEAK bool __h##name(One_ u, One_ v) {                                              \
        const float a = u.__value(), b = v.__value();                                            \
        return result;                                                                           \
    }                                                                                            \
    CU2CL_REF_WEAK Two_ __h##name##2(Two_ u, Two_ v) {                                           \
        return NAME_(__floats2, 2_rn)(__h##name(u.x, v.x), __h##name(u.y, v.y));                 \
    }                                                                                            \
    CU2CL_REF_WEAK unsigned __h##name##2_mask(Two_ u, Two_ v) {                                  \
        return (__h##name(u.x, v.x) ? 0xffff : 0) + (__h##name(u.y, v.y) ? ~0xffffu : 0);        \
    }                                                                                            \
    CU2CL_REF_WEAK bool __hb##name##2(Two_ u, Two_ v) { return __h##name##2_mask(u, v) == ~0u; }
#define ORDER_(name, sign) \
    TEST_(name, a sign b && a == a && b == b) TEST_(name##u, a sign b || a != a || b != b)

ARITHMETIC_(__hadd, __hadd2, +) ARITHMETIC_(__hsub, __hsub2, -)
ARITHMETIC_(__hmul, __hmul2, *) ARITHMETIC_(__hdiv, __h2div, /)
ORDER_(eq, ==) ORDER_(ne, !=) ORDER_(lt, <) ORDER_(le, <=) ORDER_(gt, >) ORDER_(ge, >=)
EXTREME_(__hmin, a == b ? (__builtin_signbit(a) ? a : b) : fmin(a, b))
EXTREME_(__hmax, a == b ? (__builtin_signbit(a) ? b : a) : fmax(a, b))
UNARY_(__hneg, __hneg2, -a) UNARY_(__habs, __habs2, fabs(a))
UNARY_(hsqrt, h2sqrt, sqrt(a)) UNARY_(hrsqrt, h2rsqrt, 1 / sqrt(a)) UNARY_(hrcp, h2rcp, 1 / a)
UNARY_(hexp, h2exp, exp(a)) UNARY_(hexp2, h2exp2, exp2(a)) UNARY_(hexp10, h2exp10, exp10(a))
UNARY_(hlog, h2log, log(a)) UNARY_(hlog2, h2log2, log2(a)) UNARY_(hlog10, h2log10, log10(a))
UNARY_(hsin, h2sin, sin(a)) UNARY_(hcos, h2cos, cos(a)) UNARY_(hrint, h2rint, rint(a))
UNARY_(htanh, h2tanh, tanh(a)) UNARY_(htanh_approx, h2tanh_approx, tanh(a))
UNARY_(hceil, h2ceil, ceil(a)) UNARY_(hfloor, h2floor, floor(a)) UNARY_(htrunc, h2trunc, trunc(a))

FUSED_(, sum) FUSED_(_sat, cu2cl_ref::withinUnit(sum)) FUSED_(_relu, sum <= 0 ? 0 : sum)

CU2CL_REF_WEAK bool __hisnan(One_ a) { return __hneu(a, a); }
CU2CL_REF_WEAK Two_ __hisnan2(Two_ a) { return __hneu2(a, a); }
CU2CL_REF_WEAK int __hisinf(One_ a) { return __builtin_isinf_sign(a.__value()); }
CU2CL_REF_WEAK Two_ __hcmadd(Two_ a, Two_ b, Two_ c) {
    return __hfma2({__hneg(a.y), a.y}, {b.y, b.x}, __hfma2({a.x, a.x}, b, c));
}

#define OPERATOR_(Type_, sign, function)                                                           \
    CU2CL_REF_WEAK Type_ operator sign(const Type_ &a, const Type_ &b) { return function(a, b); }  \
    CU2CL_REF_WEAK Type_ &operator sign##=(Type_ &a, const Type_ &b) { return a = function(a, b); }
#define STEP_(Type_, sign, function, unit)                                                   \
    CU2CL_REF_WEAK Type_ &operator sign(Type_ &a) { return a = function(a, unit(1)); }       \
    CU2CL_REF_WEAK Type_ operator sign(Type_ &a, int) { Type_ old = a; return sign a, old; }
#define COMPARES_(Type_, sign, function) \
    CU2CL_REF_WEAK bool operator sign(const Type_ &a, const Type_ &b) { return function(a, b); }
#define OPERATORS_(Type_, test, two, divide, unit)                            \
    OPERATOR_(Type_, +, __hadd##two) OPERATOR_(Type_, -, __hsub##two)         \
    OPERATOR_(Type_, *, __hmul##two) OPERATOR_(Type_, /, divide)              \
    STEP_(Type_, ++, __hadd##two, unit) STEP_(Type_, --, __hsub##two, unit)   \
    COMPARES_(Type_, ==, test##eq##two) COMPARES_(Type_, !=, test##neu##two)  \
    COMPARES_(Type_, <, test##lt##two) COMPARES_(Type_, <=, test##le##two)    \
    COMPARES_(Type_, >, test##gt##two) COMPARES_(Type_, >=, test##ge##two)    \
    CU2CL_REF_WEAK Type_ operator-(const Type_ &a) { return __hneg##two(a); } \
    CU2CL_REF_WEAK Type_ operator+(const Type_ &a) { return a; }

#ifndef CU2CL_REF_NO_OPERATORS
OPERATORS_(One_, __h, , __hdiv, One_::__nearest)
#endif
#ifndef CU2CL_REF_NO_PAIR_OPERATORS
OPERATORS_(Two_, __hb, 2, __h2div, NAME_(__float2, 2_rn))
#endif

#ifdef __CUDACC__
CU2CL_REF_SHUFFLES(One_)
CU2CL_REF_SHUFFLES(Two_)
CU2CL_REF_SCOPE(One_, atomicAdd, __hadd(old, value))
CU2CL_REF_SCOPE(Two_, atomicAdd, __hadd2(old, value))
#endif

#undef One_
#undef Two_
#undef Format_
#undef NAME_
#undef CU2CL_REF_ONE
#undef CU2CL_REF_TWO
#undef CU2CL_REF_RAW
#undef CU2CL_REF_FORMAT
#undef CU2CL_REF_NAME
#undef CU2CL_REF_NO_CONVERSIONS
#undef CU2CL_REF_NO_OPERATORS
#undef CU2CL_REF_NO_PAIR_OPERATORS
#undef FROM_
#undef INTEGER_
#undef MODE_
#undef UNARY_
#undef BINARY_
#undef ARITHMETIC_
#undef TEST_
#undef ORDER_
#undef MAKES_
#undef GIVES_
#undef WIDTH_
#undef FUSED_
#undef EXTREME_
#undef OPERATOR_
#undef STEP_
#undef COMPARES_
#undef OPERATORS_
