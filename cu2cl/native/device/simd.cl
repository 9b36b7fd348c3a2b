// SPDX-License-Identifier: 0BSD
// SIMD within a word: a uint holds two 16-bit or four 8-bit lanes, signed (s) or unsigned (u).
#ifndef CU2CL_SIMD_CL
#define CU2CL_SIMD_CL

#include "core.cl"

// Defines a function of two words from an expression over their lanes, x and y, of type V.
#define CU2CL_LANES(name, V, expression)                       \
    static inline uint cu2cl_##name(uint first, uint second) { \
        V x = as_##V(first), y = as_##V(second);               \
        return as_uint(expression);                            \
    }

// `cmp` gives a lane of all ones where the relation holds, and `set` gives 1.
#define CU2CL_RELATION(name, V, relation)    \
    CU2CL_LANES(vcmp##name, V, x relation y) \
    CU2CL_LANES(vset##name, V, -(x relation y))

// What exists for both signs. `lanes` is the end of the name: s2, u2, s4 or u4.
#define CU2CL_EITHER_SIGN(lanes, V, U, sum)                                \
    CU2CL_LANES(vmax##lanes, V, max(x, y))                                 \
    CU2CL_LANES(vmin##lanes, V, min(x, y))                                 \
    CU2CL_LANES(vabsdiff##lanes, V, as_##U(max(x, y)) - as_##U(min(x, y))) \
    CU2CL_RELATION(ge##lanes, V, >=)                                       \
    CU2CL_RELATION(gt##lanes, V, >)                                        \
    CU2CL_RELATION(le##lanes, V, <=)                                       \
    CU2CL_RELATION(lt##lanes, V, <)                                        \
    static inline uint cu2cl_vsad##lanes(uint x, uint y) {                 \
        return sum(cu2cl_vabsdiff##lanes(x, y));                           \
    }

// The signed average rounds halves away from zero.
#define CU2CL_SIMD(count, S, U)                                                           \
    CU2CL_EITHER_SIGN(s##count, S, U, cu2cl_lane_sum##count)                              \
    CU2CL_EITHER_SIGN(u##count, U, U, cu2cl_lane_sum##count)                              \
    CU2CL_RELATION(eq##count, U, ==)                                                      \
    CU2CL_RELATION(ne##count, U, !=)                                                      \
    CU2CL_LANES(vadd##count, U, x + y)                                                    \
    CU2CL_LANES(vsub##count, U, x - y)                                                    \
    CU2CL_LANES(vaddss##count, S, add_sat(x, y))                                          \
    CU2CL_LANES(vaddus##count, U, add_sat(x, y))                                          \
    CU2CL_LANES(vsubss##count, S, sub_sat(x, y))                                          \
    CU2CL_LANES(vsubus##count, U, sub_sat(x, y))                                          \
    CU2CL_LANES(vhaddu##count, U, hadd(x, y))                                             \
    CU2CL_LANES(vavgu##count, U, rhadd(x, y))                                             \
    CU2CL_LANES(vavgs##count, S, hadd(x, y) < (S)0 ? hadd(x, y) : rhadd(x, y))            \
    static inline uint cu2cl_vneg##count(uint x) { return cu2cl_vsub##count(0, x); }      \
    static inline uint cu2cl_vnegss##count(uint x) { return cu2cl_vsubss##count(0, x); }  \
    static inline uint cu2cl_vabs##count(uint x) { return cu2cl_vabsdiffs##count(0, x); } \
    static inline uint cu2cl_vabsss##count(uint x) {                                      \
        return cu2cl_vmaxs##count(x, cu2cl_vnegss##count(x));                             \
    }

static inline uint cu2cl_lane_sum2(uint x) { return (x & 0xffff) + (x >> 16); }

static inline uint cu2cl_lane_sum4(uint x) {
    return cu2cl_lane_sum2((x & 0x00ff00ff) + (x >> 8 & 0x00ff00ff));
}

CU2CL_SIMD(2, short2, ushort2)
CU2CL_SIMD(4, char4, uchar4)

// Dot products added to z: four bytes by four bytes, or two shorts by the low or high two bytes.
#define CU2CL_DOT_PRODUCTS(T, Pair, Quad)                               \
    CU2CL_OVERLOAD T cu2cl_dp4a(Quad x, Quad y, T z) {                  \
        return (uint)z + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w; \
    }                                                                   \
    CU2CL_OVERLOAD T cu2cl_dp2a_lo(Pair x, Quad y, T z) {               \
        return (uint)z + x.x * y.x + x.y * y.y;                         \
    }                                                                   \
    CU2CL_OVERLOAD T cu2cl_dp2a_hi(Pair x, Quad y, T z) {               \
        return (uint)z + x.x * y.z + x.y * y.w;                         \
    }                                                                   \
    CU2CL_OVERLOAD T cu2cl_dp4a(T x, T y, T z) {                        \
        return cu2cl_dp4a(as_##Quad(x), as_##Quad(y), z);               \
    }                                                                   \
    CU2CL_OVERLOAD T cu2cl_dp2a_lo(T x, T y, T z) {                     \
        return cu2cl_dp2a_lo(as_##Pair(x), as_##Quad(y), z);            \
    }                                                                   \
    CU2CL_OVERLOAD T cu2cl_dp2a_hi(T x, T y, T z) {                     \
        return cu2cl_dp2a_hi(as_##Pair(x), as_##Quad(y), z);            \
    }

CU2CL_DOT_PRODUCTS(int, short2, char4)
CU2CL_DOT_PRODUCTS(uint, ushort2, uchar4)

// The extreme of three values, or of x + y and z. A `relu` form raises negative results to 0.
#define CU2CL_EXTREMES(order, form, T, pick, add)                                            \
    static inline T cu2cl_vi##order##3_##form(T x, T y, T z) { return pick(pick(x, y), z); } \
    static inline T cu2cl_viadd##order##_##form(T x, T y, T z) { return pick((T)add(x, y), z); }

#define CU2CL_RELU(order, form, T, pick, larger)                                                \
    static inline T cu2cl_vi##order##_##form##_relu(T x, T y) { return larger(pick(x, y), 0); } \
    static inline T cu2cl_vi##order##3_##form##_relu(T x, T y, T z) {                           \
        return larger(cu2cl_vi##order##3_##form(x, y, z), 0);                                   \
    }                                                                                           \
    static inline T cu2cl_viadd##order##_##form##_relu(T x, T y, T z) {                         \
        return larger(cu2cl_viadd##order##_##form(x, y, z), 0);                                 \
    }

static inline uint cu2cl_vadd1(uint x, uint y) { return x + y; }

CU2CL_EXTREMES(min, s32, int, min, cu2cl_vadd1)
CU2CL_EXTREMES(max, s32, int, max, cu2cl_vadd1)
CU2CL_EXTREMES(min, u32, uint, min, cu2cl_vadd1)
CU2CL_EXTREMES(max, u32, uint, max, cu2cl_vadd1)
CU2CL_EXTREMES(min, s16x2, uint, cu2cl_vmins2, cu2cl_vadd2)
CU2CL_EXTREMES(max, s16x2, uint, cu2cl_vmaxs2, cu2cl_vadd2)
CU2CL_EXTREMES(min, u16x2, uint, cu2cl_vminu2, cu2cl_vadd2)
CU2CL_EXTREMES(max, u16x2, uint, cu2cl_vmaxu2, cu2cl_vadd2)
CU2CL_RELU(min, s32, int, min, max)
CU2CL_RELU(max, s32, int, max, max)
CU2CL_RELU(min, s16x2, uint, cu2cl_vmins2, cu2cl_vmaxs2)
CU2CL_RELU(max, s16x2, uint, cu2cl_vmaxs2, cu2cl_vmaxs2)

// The extreme of two values, and for each lane whether the first had it.
#define CU2CL_CHOICE(order, form, T, space)                                 \
    CU2CL_OVERLOAD T cu2cl_vib##order##_##form(T x, T y, space bool *was) { \
        *was = order(x, y) == x;                                            \
        return order(x, y);                                                 \
    }

#define CU2CL_LANE_CHOICE(name, pick, upper, lower)                               \
    CU2CL_OVERLOAD uint name(uint x, uint y, upper bool *high, lower bool *low) { \
        uint extreme = pick(x, y);                                                \
        *high = extreme >> 16 == x >> 16;                                         \
        *low = (ushort)extreme == (ushort)x;                                      \
        return extreme;                                                           \
    }

#define CU2CL_LANE_CHOICES(name, pick, space)       \
    CU2CL_LANE_CHOICE(name, pick, space, __private) \
    CU2CL_LANE_CHOICE(name, pick, space, __local)   \
    CU2CL_LANE_CHOICE(name, pick, space, __global)

#define CU2CL_CHOICES(space)                                    \
    CU2CL_CHOICE(min, s32, int, space)                          \
    CU2CL_CHOICE(max, s32, int, space)                          \
    CU2CL_CHOICE(min, u32, uint, space)                         \
    CU2CL_CHOICE(max, u32, uint, space)                         \
    CU2CL_LANE_CHOICES(cu2cl_vibmin_s16x2, cu2cl_vmins2, space) \
    CU2CL_LANE_CHOICES(cu2cl_vibmax_s16x2, cu2cl_vmaxs2, space) \
    CU2CL_LANE_CHOICES(cu2cl_vibmin_u16x2, cu2cl_vminu2, space) \
    CU2CL_LANE_CHOICES(cu2cl_vibmax_u16x2, cu2cl_vmaxu2, space)

CU2CL_CHOICES(__private)
CU2CL_CHOICES(__local)
CU2CL_CHOICES(__global)

#endif
