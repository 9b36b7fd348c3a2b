// SPDX-License-Identifier: 0BSD
// PTX's instructions on floating-point numbers. Approximations are given their exact values.
#include <float.h>

#include "cu2cl_ref/small_floats.h"
#include "ptx.h"

namespace cu2cl_ref::ptx {
namespace {

using Half = SmallFormat<10>;
using Brain = SmallFormat<7>;

Round modeOf(const Opcode &o) {
    return o.has("rz") || o.has("rzi")   ? Round::rz
           : o.has("rp") || o.has("rpi") ? Round::ru
           : o.has("rm") || o.has("rmi") ? Round::rd : Round::rn;
}

double flushed(const Opcode &o, Type type, double x) {
    const double least = type.kind == 'f' && type.bits == 16 ? 0x1p-14 : FLT_MIN;
    return type.bits < 64 && fabs(x) < least && o.has("ftz") ? copysign(0, x) : x;
}

double decoded(const Opcode &o, Type type, Bits x) {
    if (type.bits == 64) return bitsAs<double>(x);
    if (type.bits == 32) return flushed(o, type, bitsAs<float>(x));
    return flushed(o, type, type.kind == 'B' ? Brain::decode(x) : Half::decode(x));
}

Bits encoded(const Opcode &o, long double x) {
    const Type type = o.types[0];
    if (o.has("sat")) x = x > 1 ? 1 : x > 0 ? x : 0;
    if (type.bits == 64) return bitsOf(toDouble(modeOf(o), x));
    if (type.bits == 32) return bitsOf(float(flushed(o, type, toFloat(modeOf(o), x))));
    const double near = x, value = flushed(o, type, near == x ? near : stickySum(near, x - near));
    return type.kind == 'B' ? Brain::encode(value, modeOf(o)) : Half::encode(value, modeOf(o));
}

double computed(const Opcode &o, Operation operation, double a, double b = 0, double c = 0) {
    const Round mode = modeOf(o);
    if (o.types[0].bits == 32) return rounded(mode, operation, float(a), float(b), float(c));
    if (o.types[0].bits == 16 && operation == Operation::fused) return stickySum(a * b, c);
    return rounded(mode, operation, a, b, c);
}

// NaN gives way to a number unless the opcode says otherwise, and -0 is less than +0.
double lesser(const Opcode &o, double a, double b) {
    if (a != a || b != b) return o.has("NaN") ? NAN : a != a ? b : a;
    return a < b || (a == b && __builtin_signbit(a)) ? a : b;
}

using Real = double (*)(const Opcode &, double, double, double);

Bits eachLane(const Opcode &o, Operands x, Real result) {
    Bits all = 0;
    for (int at = 0; at < 16 * o.types[0].lanes; at += 16) {
        const auto read = [&](int index) { return decoded(o, o.types[0], x[index] >> at); };
        all |= encoded(o, result(o, read(0), read(1), read(2))) << at;
    }
    return all;
}

Bits compared(const Opcode &o, Operands x) {
    const double a = decoded(o, o.types[0], x[0]), b = decoded(o, o.types[0], x[1]);
    if (a == a && b == b) return holds(o, (a > b) - (a < b));
    return std::any_of(o.modifiers, o.modifiers + 4, [](std::string_view test) {
        return test == "nan" || (test.size() == 3 && test.back() == 'u');
    });
}

// Zero counts as normal.
Bits tested(const Opcode &o, Operands x) {
    const double a = decoded(o, o.types[0], x[0]);
    const bool isFinite = __builtin_isfinite(a), isNumber = a == a;
    const bool isTiny = a != 0 && fabs(a) < (o.types[0].bits == 32 ? FLT_MIN : DBL_MIN);
    return o.has("finite") ? isFinite : o.has("infinite")   ? isNumber && !isFinite
         : o.has("number") ? isNumber : o.has("notanumber") ? !isNumber
         : o.has("normal") ? isFinite && !isTiny : isTiny;
}

Bits converted(const Opcode &o, Operands x) {
    const Type to = o.types[0], from = o.types[1];
    if (!from.isFloat()) return encoded(o, from.value(x[0]));
    const double value = decoded(o, from, x[0]), integer = whole(modeOf(o), value);
    const bool toWhole = o.has("rni") || o.has("rzi") || o.has("rpi") || o.has("rmi");
    if (to.isFloat()) return encoded(o, toWhole ? integer : value);
    if (value != value) return to.bits < 64 && from.bits < 64 ? 0 : to.value(1ull << (to.bits - 1));
    return to.clamped(Wide(fmax(fmin(integer, 0x1p65), -0x1p65)));
}

Bits packed(const Opcode &o, Operands x) { return converted(o, x) << 16 | converted(o, x + 1); }

Bits toTensorFloat(const Opcode &o, Operands x) {
    return (x[0] + (__builtin_isfinite(decoded(o, o.types[1], x[0])) ? 1 << 12 : 0)) >> 13 << 13;
}

}  // namespace

#define MEANS(result)                                                                            \
    [](const Opcode &opcode, Operands x) {                                                       \
        return eachLane(opcode, x, [](const Opcode &o, double a, double b, double c) -> double { \
            return result;                                                                       \
        });                                                                                      \
    }

constexpr const char *usual = " rn rz rp rm ftz sat ", *loose = " rn rz rp rm ftz approx full ";

const std::vector<Known> onFloats = {
    {" add ", 2, usual, MEANS(computed(o, Operation::add, a, b))},
    {" sub ", 2, usual, MEANS(computed(o, Operation::add, a, -b))},
    {" mul ", 2, usual, MEANS(computed(o, Operation::multiply, a, b))},
    {" fma mad ", 3, usual, MEANS(computed(o, Operation::fused, a, b, c))},
    {" div ", 2, loose, MEANS(computed(o, Operation::divide, a, b))},
    {" rcp ", 1, loose, MEANS(computed(o, Operation::divide, 1, a))},
    {" sqrt ", 1, loose, MEANS(computed(o, Operation::root, a))},
    {" rsqrt ", 1, loose, MEANS(1 / sqrt(a))},
    {" ex2 ", 1, loose, MEANS(exp2(a))},
    {" lg2 ", 1, loose, MEANS(log2(a))},
    {" sin ", 1, loose, MEANS(sin(a))},
    {" cos ", 1, loose, MEANS(cos(a))},
    {" tanh ", 1, loose, MEANS(tanh(a))},
    {" abs ", 1, " ftz ", MEANS(fabs(a))},
    {" neg ", 1, " ftz ", MEANS(-a)},
    {" copysign ", 2, "", MEANS(copysign(b, a))},
    {" min ", 2, " ftz NaN ", MEANS(lesser(o, a, b))},
    {" max ", 2, " ftz NaN ", MEANS(-lesser(o, -a, -b))},
    {" setp ", 2, " eq ne lt le gt ge equ neu ltu leu gtu geu num nan ftz ", compared},
    {" testp ", 1, " finite infinite number notanumber normal subnormal ", tested},
    {" selp ", 3, "", [](const Opcode &, Operands x) { return x[2] ? x[0] : x[1]; }},
    {" slct ", 3, " ftz ", [](const Opcode &o, Operands x) {
         const Type type = o.types[1];
         return (type.isFloat() ? decoded(o, type, x[2]) >= 0 : int(x[2]) >= 0) ? x[0] : x[1];
     }},
    {" cvt ", 1, " rn rz rp rm rni rzi rpi rmi ftz sat ", converted},
    {" cvt ", 1, " rna ", toTensorFloat},
    {" cvt ", 2, " rn rz ", packed},
};

}  // namespace cu2cl_ref::ptx
