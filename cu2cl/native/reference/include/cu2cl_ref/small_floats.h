// SPDX-License-Identifier: 0BSD
// What half and bfloat16 share: a 16-bit format, and exact rounding to it.
//
// A sum or product of two such numbers, computed as a double, rounds to the right result.
#pragma once

#include <math.h>

#include <type_traits>

#include "../cuda_runtime.h"
#include "bits.h"
#include "rounding.h"

namespace cu2cl_ref {

extern __thread bool onDevice;

template <int fractionBits> struct SmallFormat {
    static constexpr int bias = (1 << (14 - fractionBits)) - 1;
    static constexpr unsigned infinity = 0x7fff >> fractionBits << fractionBits, nan = 0x7fff;

    static double power(int exponent) { return bitsAs<double>((1023ull + exponent) << 52); }

    static float decode(unsigned bits) {
        const unsigned size = bits & 0x7fff, field = size >> fractionBits;
        if (size > infinity) return NAN;
        const unsigned steps = field ? size - ((field - 1) << fractionBits) : size;
        const float value =
            size == infinity ? INFINITY : steps * power((field ? field : 1) - bias - fractionBits);
        return bits & 0x8000 ? -value : value;
    }

    static unsigned short encode(double x, Round mode = Round::rn) {
        if (x != x) return nan;
        const unsigned sign = __builtin_signbit(x) ? 0x8000 : 0;
        if (__builtin_isinf(x)) return sign | infinity;
        int exponent = int(bitsAs<unsigned long long>(x) >> 52 & 0x7ff) - 1023;
        if (exponent < 1 - bias) exponent = 1 - bias;
        const unsigned steps = fabs(whole(mode, x * power(fractionBits - exponent)));
        const unsigned size = ((exponent + bias - 1) << fractionBits) + steps;
        const bool inwards = mode == Round::rz || mode == (sign ? Round::ru : Round::rd);
        return sign | (size < infinity ? size : infinity - inwards);
    }

    // The GPU's conversion from a double keeps the sign of a NaN.
    static unsigned short encodeDouble(double x) {
        if (x == x || !onDevice) return encode(x);
        return (__builtin_signbit(x) ? 0x8000 : 0) | infinity | 1 << (fractionBits - 1);
    }
};

// `a + b`, with the last bit set if any were lost, so that rounding it again is safe.
inline double stickySum(double a, double b) {
    const double sum = a + b, fromB = sum - a, lost = (a - (sum - fromB)) + (b - fromB);
    if (lost == 0 || lost != lost || bitsAs<unsigned long long>(sum) & 1) return sum;
    return nextafter(sum, lost > 0 ? HUGE_VAL : -HUGE_VAL);
}

// Likewise for an integer that may have more than 53 bits.
template <class Number_> inline double widened(Number_ x) {
    if (std::is_floating_point<Number_>::value || sizeof x < 8) return x;
    const Number_ low = x - Number_((long long)x & ~2047ll);
    return stickySum(x - low, low);
}

// NaN gives 0.
inline double withinUnit(double x) { return x > 0 ? fmin(x, 1) : 0; }

}  // namespace cu2cl_ref
