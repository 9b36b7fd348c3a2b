// SPDX-License-Identifier: 0BSD
// Conversions between numbers and the bits of a 16-bit floating format.
#ifndef CU2CL_HALF_ROUNDING_H
#define CU2CL_HALF_ROUNDING_H

#include "cu2cl_types.h"

#ifdef __cplusplus
namespace cu2cl_detail {

enum class Towards { nearest, zero, up, down };

// Half precision has 10 bits of fraction, and bfloat16 has 7.
template <int fraction> struct Float16 {
    typedef unsigned long long Wide;
    enum : int {
        sign = 0x8000,
        notANumber = 0x7fff,
        infinite = sign - (1 << fraction),
        one = 0x4000 - (1 << fraction),
        bias = one >> fraction,
    };

    CU2CL_HOST_DEVICE static bool isNan(int bits) { return (bits & ~sign) > infinite; }

    // Orders the numbers as integers, with -0 below +0.
    CU2CL_HOST_DEVICE static int rank(int bits) { return bits & sign ? sign - 1 - bits : bits; }

    CU2CL_HOST_DEVICE static float toFloat(int bits) {
        const int size = bits & ~sign;
        if (isNan(bits)) return __builtin_nanf("");
        unsigned word = (size << (23 - fraction)) + ((127 - bias) << 23);
        if (size == infinite) word = 0x7f800000;
        float value;
        __builtin_memcpy(&value, &word, sizeof value);
        if (bias < 127 && size >> fraction == 0) value = size / 16777216.0f;
        return bits & sign ? -value : value;
    }

    // Rounds towards zero, and saturates.
    template <class Integer> CU2CL_HOST_DEVICE static Integer toInteger(int bits) {
        const Integer lowest = Integer(-1) < 0 ? Integer(1ull << (8 * sizeof(Integer) - 1)) : 0;
        const Integer highest = ~lowest;
        if (isNan(bits)) return sizeof(Integer) == 8 ? Integer(1ull << 63) : 0;
        const float value = toFloat(bits);
        return value <= (float)lowest ? lowest : value >= (float)highest ? highest : (Integer)value;
    }

    CU2CL_HOST_DEVICE static unsigned short fromReal(double value, Towards way = Towards::nearest) {
        Wide word;
        __builtin_memcpy(&word, &value, sizeof word);
        const bool negative = word >> 63;
        const int exponent = word >> 52 & 0x7ff;
        const Wide digits = word << 12 >> 12;
        if (exponent == 0x7ff) return digits ? notANumber : negative * sign | infinite;
        return rounded(negative, digits | Wide(exponent > 0) << 52, exponent - 1075, way);
    }

    template <class Integer>
    CU2CL_HOST_DEVICE static unsigned short fromInteger(Integer value,
                                                        Towards way = Towards::nearest) {
        const bool negative = Integer(-1) < Integer(1) && (long long)value < 0;
        return rounded(negative, negative ? 0 - (Wide)value : (Wide)value, 0, way);
    }

    // Of `digits` times 2 to the power `scale`.
    CU2CL_HOST_DEVICE static unsigned short rounded(bool negative, Wide digits, int scale,
                                                    Towards way) {
        if (digits == 0) return negative * sign;
        const int spare = __builtin_clzll(digits);
        const int field = 63 - spare + scale + bias;
        const int keep = fraction + (field < 1 ? field : 1);  // how many of the leading digits
        digits <<= spare;
        const Wide rest = keep < 0 ? 1 : digits << keep, tie = 1ull << 63;
        int size = keep > 0 ? digits >> (64 - keep) : 0;
        size += field > 1 ? (field - 1) << fraction : 0;
        const bool outwards = way == (negative ? Towards::down : Towards::up);
        size += way == Towards::nearest ? rest > tie - (size & 1) : outwards && rest;
        const int largest = infinite - (way != Towards::nearest && !outwards);
        return negative * sign | (size < largest ? size : largest);
    }
};

}  // namespace cu2cl_detail
#endif

#endif
