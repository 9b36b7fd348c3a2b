// SPDX-License-Identifier: 0BSD
// Special functions and directed rounding, computed in long double or by the hardware's modes.
#include <fenv.h>
#include <math.h>

#include "block.h"
#include "cu2cl_ref/rounding.h"

namespace cu2cl_ref {
namespace {

constexpr long double pi = 3.14159265358979323846264338327950288L;

struct Rounding {
    const Round mode;
    explicit Rounding(Round mode) : mode(mode) {
        constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
        if (mode != Round::rn) fesetround(modes[int(mode)]);
    }
    ~Rounding() {
        if (mode != Round::rn) fesetround(FE_TONEAREST);
    }
};

// Volatile values keep the arithmetic between the two changes of mode.
template <class Real> Real compute(Round mode, Operation operation, Real x, Real y, Real z) {
    const Rounding rounding(mode);
    const volatile Real a = x, b = y;
    const volatile Real result = operation == Operation::add        ? a + b
                                 : operation == Operation::multiply ? a * b
                                 : operation == Operation::divide   ? a / b
                                 : operation == Operation::root     ? std::sqrt(a)
                                                                    : std::fma(a, b, z);
    return result;
}

template <class Real> Real narrow(Round mode, long double x) {
    const Rounding rounding(mode);
    const volatile long double wide = x;
    const volatile Real result = wide;
    return result;
}

// Solves erfc(x) = y for 0 < y <= 1, by Newton's method on the logarithm.
long double tailRoot(long double y) {
    long double x = sqrtl(-logl(y));
    for (int step = 0; step < 40; ++step) {
        const long double tail = erfcl(x);
        const long double change = logl(tail / y) * tail * expl(x * x) * sqrtl(pi) / 2;
        x += change;
        if (fabsl(change) <= 1e-17L * x) break;
    }
    return x;
}

// Solves erf(x) = y for |y| <= 1/2.
long double centralRoot(long double y) {
    long double x = y * sqrtl(pi) / 2;
    for (int step = 0; step < 5 && y != 0; ++step) x -= (erfl(x) - y) * expl(x * x) * sqrtl(pi) / 2;
    return x;
}

long double erfcRoot(long double y) {
    if (!(y >= 0 && y <= 2)) return NAN;
    if (y > 1.5) return -erfcRoot(2 - y);
    return y == 0 ? INFINITY : y >= 0.5 ? centralRoot(1 - y) : tailRoot(y);
}

}  // namespace

float rounded(Round mode, Operation operation, float a, float b, float c) {
    return compute(mode, operation, a, b, c);
}
double rounded(Round mode, Operation operation, double a, double b, double c) {
    return compute(mode, operation, a, b, c);
}
float toFloat(Round mode, long double x) { return narrow<float>(mode, x); }
double toDouble(Round mode, long double x) { return narrow<double>(mode, x); }

double sinPi(double x) {
    const double turn = remainder(x, 2);  // within [-1, 1]
    if (turn == trunc(turn)) return copysign(0, x);
    return sinl(pi * (fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn));
}

double cosPi(double x) { return sinl(pi * (0.5L - fabs(remainder(x, 2)))); }

double erfInverse(double y) {
    return fabs(y) <= 0.5 ? centralRoot(y) : copysignl(erfcRoot(1.0L - fabs(y)), y);
}
double erfcInverse(double y) { return erfcRoot(y); }
double normalCdf(double x) { return erfcl(-x / sqrtl(2)) / 2; }
double normalCdfInverse(double y) { return 0 - sqrtl(2) * erfcRoot(2.0L * y); }

double erfcScaled(double x) {
    if (!(x > 10)) return expl((long double)x * x) * erfcl(x);
    long double fraction = x;
    for (int k = 40; k > 0; --k) fraction = x + k / 2.0L / fraction;
    return 1 / (sqrtl(pi) * fraction);
}

double besselI(int order, double x) {
    if (fabs(x) > 720) return order ? x * INFINITY : INFINITY;
    long double term = order ? x / 2.0L : 1, sum = term;
    for (int k = 1; fabsl(term) > 1e-20L * fabsl(sum); ++k)
        sum += term *= x / 2.0L * (x / 2.0L) / (k * (k + order));
    return sum;
}

}  // namespace cu2cl_ref
