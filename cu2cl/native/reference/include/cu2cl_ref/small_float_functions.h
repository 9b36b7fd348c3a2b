// SPDX-License-Identifier: 0BSD
// A 16-bit floating type, its pair type and their functions. It is included once for each format.
//
// The includer defines CU2CL_REF_ONE, CU2CL_REF_TWO and CU2CL_REF_RAW (types), CU2CL_REF_FORMAT and
// CU2CL_REF_NAME(before, after), which puts the format's name between the two.

#define One_ CU2CL_REF_ONE
#define Two_ CU2CL_REF_TWO
#define Format_ CU2CL_REF_FORMAT
#define NAME_ CU2CL_REF_NAME

struct CU2CL_REF_RAW() { unsigned short x; };
struct __align__(4) CU2CL_REF_RAW(2) { unsigned short x, y; };

struct One_ {
    unsigned short __x;
    One_() = default;
    constexpr One_(CU2CL_REF_RAW() raw) : __x(raw.x) {}
    template <class Number_, class = cu2cl_ref::IfNumber<Number_>>
    One_(Number_ x) : __x(Format_::encode(cu2cl_ref::widened(x))) {}
    template <class Number_, class = cu2cl_ref::IfNumber<Number_>> One_ &operator=(Number_ x) {
        return *this = One_(x);
    }
    template <class Other_, class = decltype(Other_::__x)>  // the other format
    explicit One_(const Other_ &x) : One_((float)x) {}
    operator CU2CL_REF_RAW()() const { return {__x}; }
    operator float() const { return Format_::decode(__x); }
};

struct __align__(4) Two_ {
    One_ x, y;
    Two_() = default;
    constexpr Two_(One_ x, One_ y) : x(x), y(y) {}
    constexpr Two_(CU2CL_REF_RAW(2) raw) : x(CU2CL_REF_RAW(){raw.x}), y(CU2CL_REF_RAW(){raw.y}) {}
    operator CU2CL_REF_RAW(2)() const { return {x.__x, y.__x}; }
};

inline One_ NAME_(__ushort_as_, )(unsigned short bits) { return CU2CL_REF_RAW(){bits}; }
inline One_ NAME_(__short_as_, )(short bits) { return NAME_(__ushort_as_, )(bits); }
inline unsigned short NAME_(__, _as_ushort)(One_ a) { return a.__x; }
inline short NAME_(__, _as_short)(One_ a) { return a.__x; }

inline One_ NAME_(__float2, )(float x) { return x; }
inline One_ NAME_(__double2, )(double x) { return x; }
inline float NAME_(__, 2float)(One_ a) { return a; }
inline Two_ NAME_(make_, 2)(One_ a, One_ b) { return {a, b}; }
inline Two_ NAME_(__halves2, 2)(One_ a, One_ b) { return {a, b}; }
inline Two_ NAME_(__float2, 2_rn)(float x) { return {x, x}; }
inline Two_ NAME_(__floats2, 2_rn)(float x, float y) { return {x, y}; }
inline Two_ NAME_(__float22, 2_rn)(float2 v) { return {v.x, v.y}; }
inline float2 NAME_(__, 22float2)(Two_ a) { return {a.x, a.y}; }
inline One_ NAME_(__low2, )(Two_ a) { return a.x; }
inline One_ NAME_(__high2, )(Two_ a) { return a.y; }
inline Two_ NAME_(__low2, 2)(Two_ a) { return {a.x, a.x}; }
inline Two_ NAME_(__high2, 2)(Two_ a) { return {a.y, a.y}; }
inline Two_ NAME_(__lows2, 2)(Two_ a, Two_ b) { return {a.x, b.x}; }
inline Two_ NAME_(__highs2, 2)(Two_ a, Two_ b) { return {a.y, b.y}; }
inline float __low2float(Two_ a) { return a.x; }
inline float __high2float(Two_ a) { return a.y; }
inline Two_ __lowhigh2highlow(Two_ a) { return {a.y, a.x}; }

#define FROM_(Number_, name, mode)                                                              \
    inline One_ NAME_(__##name##2, _##mode)(Number_ x) {                                        \
        return CU2CL_REF_RAW(){Format_::encode(cu2cl_ref::widened(x), cu2cl_ref::Round::mode)}; \
    }
#define INTEGER_(Integer_, name, mode)                                           \
    FROM_(Integer_, name, mode)                                                  \
    inline Integer_ NAME_(__, 2##name##_##mode)(One_ a) {                        \
        return cu2cl_ref::saturated<Integer_>(cu2cl_ref::Round::mode, (float)a); \
    }
#define MODE_(mode)                                                                   \
    FROM_(float, float, mode) INTEGER_(int, int, mode) INTEGER_(unsigned, uint, mode) \
    INTEGER_(short, short, mode) INTEGER_(unsigned short, ushort, mode)               \
    INTEGER_(long long, ll, mode) INTEGER_(unsigned long long, ull, mode)
MODE_(rn) MODE_(rz) MODE_(ru) MODE_(rd)

#define UNARY_(one, two, result)                                          \
    inline One_ one(One_ v) { const double a = (float)v; return result; } \
    inline Two_ two(Two_ v) { return {one(v.x), one(v.y)}; }
#define BINARY_(one, two, result)                                                               \
    inline One_ one(One_ u, One_ v) { const double a = (float)u, b = (float)v; return result; } \
    inline Two_ two(Two_ u, Two_ v) { return {one(u.x, v.x), one(u.y, v.y)}; }
#define ARITHMETIC_(one, two, sign)                                                 \
    BINARY_(one, two, a sign b) BINARY_(one##_rn, two##_rn, a sign b)               \
    BINARY_(one##_sat, two##_sat, fmin(fmax(a sign b, 0.0), 1.0))                   \
    inline One_ operator sign(const One_ &a, const One_ &b) { return one(a, b); }   \
    inline Two_ operator sign(const Two_ &a, const Two_ &b) { return two(a, b); }   \
    inline One_ &operator sign##=(One_ &a, const One_ &b) { return a = one(a, b); } \
    inline Two_ &operator sign##=(Two_ &a, const Two_ &b) { return a = two(a, b); }
#define TEST_(name, result)                                                            \
    inline bool __h##name(One_ u, One_ v) { const float a = u, b = v; return result; } \
    inline Two_ __h##name##2(Two_ u, Two_ v) {                                         \
        return {__h##name(u.x, v.x), __h##name(u.y, v.y)};                             \
    }                                                                                  \
    inline bool __hb##name##2(Two_ u, Two_ v) { return __h##name(u.x, v.x) && __h##name(u.y, v.y); }
#define ORDER_(name, sign)                                                                     \
    TEST_(name, a sign b && a == a && b == b) TEST_(name##u, a sign b || a != a || b != b)     \
    inline bool operator sign(const One_ &a, const One_ &b) { return (float)a sign (float)b; } \
    inline bool operator sign(const Two_ &a, const Two_ &b) { return a.x sign b.x && a.y sign b.y; }

ARITHMETIC_(__hadd, __hadd2, +) ARITHMETIC_(__hsub, __hsub2, -)
ARITHMETIC_(__hmul, __hmul2, *) ARITHMETIC_(__hdiv, __h2div, /)
ORDER_(eq, ==) ORDER_(ne, !=) ORDER_(lt, <) ORDER_(le, <=) ORDER_(gt, >) ORDER_(ge, >=)
BINARY_(__hmin, __hmin2, a == b ? (__builtin_signbit(a) ? a : b) : fmin(a, b))
BINARY_(__hmax, __hmax2, a == b ? (__builtin_signbit(a) ? b : a) : fmax(a, b))
UNARY_(__hneg, __hneg2, -a) UNARY_(__habs, __habs2, fabs(a))
UNARY_(hsqrt, h2sqrt, sqrt(a)) UNARY_(hrsqrt, h2rsqrt, 1 / sqrt(a)) UNARY_(hrcp, h2rcp, 1 / a)
UNARY_(hexp, h2exp, exp(a)) UNARY_(hexp2, h2exp2, exp2(a)) UNARY_(hexp10, h2exp10, exp10(a))
UNARY_(hlog, h2log, log(a)) UNARY_(hlog2, h2log2, log2(a)) UNARY_(hlog10, h2log10, log10(a))
UNARY_(hsin, h2sin, sin(a)) UNARY_(hcos, h2cos, cos(a)) UNARY_(hrint, h2rint, rint(a))
UNARY_(htanh, h2tanh, tanh(a)) UNARY_(htanh_approx, h2tanh_approx, tanh(a))
UNARY_(hceil, h2ceil, ceil(a)) UNARY_(hfloor, h2floor, floor(a)) UNARY_(htrunc, h2trunc, trunc(a))

inline One_ operator-(const One_ &a) { return __hneg(a); }
inline Two_ operator-(const Two_ &a) { return __hneg2(a); }
inline One_ operator+(const One_ &a) { return a; }
inline Two_ operator+(const Two_ &a) { return a; }
inline bool __hisnan(One_ a) { return a != a; }
inline int __hisinf(One_ a) { return __builtin_isinf_sign((float)a); }
inline One_ __hfma(One_ a, One_ b, One_ c) {
    return cu2cl_ref::stickySum((double)(float)a * (float)b, (float)c);
}
inline Two_ __hfma2(Two_ a, Two_ b, Two_ c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

#ifdef __CUDACC__
CU2CL_REF_SHUFFLES(One_)
CU2CL_REF_SHUFFLES(Two_)
CU2CL_REF_SCOPE(One_, atomicAdd, old + value)
CU2CL_REF_SCOPE(Two_, atomicAdd, old + value)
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
#undef FROM_
#undef INTEGER_
#undef MODE_
#undef UNARY_
#undef BINARY_
#undef ARITHMETIC_
#undef TEST_
#undef ORDER_
