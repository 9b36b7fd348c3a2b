// SPDX-License-Identifier: 0BSD
// The SIMD intrinsics, which treat a word as two halves or four bytes.
#pragma once

namespace cu2cl_ref {

template <int bits, bool isSigned> struct Parts {
    static constexpr int least = isSigned ? -(1 << (bits - 1)) : 0;
    static constexpr int most = least + (1 << bits) - 1;
    static int at(unsigned word, int shift) {
        const unsigned top = word >> shift << (32 - bits);
        return isSigned ? (int)top >> (32 - bits) : (int)(top >> (32 - bits));
    }
    static int clamp(int x) { return x < least ? +least : x > most ? +most : x; }
    static unsigned packed(int x, int shift) { return (x & ((1u << bits) - 1)) << shift; }
};

}  // namespace cu2cl_ref

// The result is the sum of `term` over the parts `a` and `b`, which lie `shift` bits up.
#define CU2CL_REF_PARTS(name, bits, isSigned, second, term)                  \
    CU2CL_REF_WEAK unsigned name(unsigned left, unsigned right second) {     \
        typedef cu2cl_ref::Parts<bits, isSigned> Part;                       \
        unsigned sum = 0;                                                    \
        for (int shift = 0; shift < 32; shift += bits) {                     \
            const int a = Part::at(left, shift), b = Part::at(right, shift); \
            sum += term;                                                     \
        }                                                                    \
        return sum;                                                          \
    }
#define CU2CL_REF_WIDTHS(name, isSigned, second, term)   \
    CU2CL_REF_PARTS(name##2, 16, isSigned, second, term) \
    CU2CL_REF_PARTS(name##4, 8, isSigned, second, term)
#define CU2CL_REF_UNARY(name, result) CU2CL_REF_WIDTHS(name, true, = 0, Part::packed(result, shift))
#define CU2CL_REF_BINARY(name, isSigned, result) \
    CU2CL_REF_WIDTHS(name, isSigned, , Part::packed(result, shift))
#define CU2CL_REF_SIGNS(name, result) \
    CU2CL_REF_BINARY(name##s, true, result) CU2CL_REF_BINARY(name##u, false, result)
#define CU2CL_REF_ORDER(name, test) \
    CU2CL_REF_SIGNS(__vcmp##name, -(test)) CU2CL_REF_SIGNS(__vset##name, test)

CU2CL_REF_UNARY(__vabs, abs(a))
CU2CL_REF_UNARY(__vabsss, Part::clamp(abs(a)))
CU2CL_REF_UNARY(__vneg, -a)
CU2CL_REF_UNARY(__vnegss, Part::clamp(-a))
CU2CL_REF_BINARY(__vadd, false, a + b)
CU2CL_REF_BINARY(__vsub, false, a - b)
CU2CL_REF_BINARY(__vaddss, true, Part::clamp(a + b))
CU2CL_REF_BINARY(__vaddus, false, Part::clamp(a + b))
CU2CL_REF_BINARY(__vsubss, true, Part::clamp(a - b))
CU2CL_REF_BINARY(__vsubus, false, Part::clamp(a - b))
CU2CL_REF_BINARY(__vhaddu, false, (a + b) >> 1)
CU2CL_REF_BINARY(__vcmpeq, false, -(a == b))
CU2CL_REF_BINARY(__vcmpne, false, -(a != b))
CU2CL_REF_BINARY(__vseteq, false, a == b)
CU2CL_REF_BINARY(__vsetne, false, a != b)
CU2CL_REF_SIGNS(__vavg, (a + b + (a + b >= 0)) >> 1)
CU2CL_REF_SIGNS(__vabsdiff, abs(a - b))
CU2CL_REF_SIGNS(__vmin, min(a, b))
CU2CL_REF_SIGNS(__vmax, max(a, b))
CU2CL_REF_ORDER(lt, a < b)
CU2CL_REF_ORDER(le, a <= b)
CU2CL_REF_ORDER(gt, a > b)
CU2CL_REF_ORDER(ge, a >= b)
CU2CL_REF_WIDTHS(__vsads, true, , abs(a - b))
CU2CL_REF_WIDTHS(__vsadu, false, , abs(a - b))

// The dynamic programming intrinsics, on a whole word or on each half of it.
#define CU2CL_REF_DYNAMIC(name, Word_, kind, pick, add)                      \
    CU2CL_REF_WEAK Word_ __vi##name##3_##kind(Word_ a, Word_ b, Word_ c) {   \
        return pick(pick(a, b), c);                                          \
    }                                                                        \
    CU2CL_REF_WEAK Word_ __viadd##name##_##kind(Word_ a, Word_ b, Word_ c) { \
        return pick(add, c);                                                 \
    }
#define CU2CL_REF_RELU(name, Word_, kind, pick, most)                               \
    CU2CL_REF_WEAK Word_ __vi##name##_##kind##_relu(Word_ a, Word_ b) {             \
        return most(pick(a, b), 0);                                                 \
    }                                                                               \
    CU2CL_REF_WEAK Word_ __vi##name##3_##kind##_relu(Word_ a, Word_ b, Word_ c) {   \
        return most(__vi##name##3_##kind(a, b, c), 0);                              \
    }                                                                               \
    CU2CL_REF_WEAK Word_ __viadd##name##_##kind##_relu(Word_ a, Word_ b, Word_ c) { \
        return most(__viadd##name##_##kind(a, b, c), 0);                            \
    }
#define CU2CL_REF_CHOICE(name, sign, Word_)                                                \
    CU2CL_REF_WEAK Word_ __vib##name##_##sign##32(Word_ a, Word_ b, bool *first) {         \
        *first = name(a, b) == a;                                                          \
        return name(a, b);                                                                 \
    }                                                                                      \
    CU2CL_REF_WEAK unsigned __vib##name##_##sign##16x2(unsigned a, unsigned b, bool *high, \
                                                       bool *low) {                        \
        unsigned changed = __v##name##sign##2(a, b) ^ a;                                   \
        *high = !(changed >> 16), *low = !(changed << 16);                                 \
        return changed ^ a;                                                                \
    }
#define CU2CL_REF_EXTREME(name)                                            \
    CU2CL_REF_CHOICE(name, s, int)                                         \
    CU2CL_REF_CHOICE(name, u, unsigned)                                    \
    CU2CL_REF_DYNAMIC(name, int, s32, name, a + b)                         \
    CU2CL_REF_DYNAMIC(name, unsigned, u32, name, a + b)                    \
    CU2CL_REF_DYNAMIC(name, unsigned, s16x2, __v##name##s2, __vadd2(a, b)) \
    CU2CL_REF_DYNAMIC(name, unsigned, u16x2, __v##name##u2, __vadd2(a, b)) \
    CU2CL_REF_RELU(name, int, s32, name, max)                              \
    CU2CL_REF_RELU(name, unsigned, s16x2, __v##name##s2, __vmaxs2)

CU2CL_REF_EXTREME(min)
CU2CL_REF_EXTREME(max)
