// SPDX-License-Identifier: 0BSD
// PTX's instructions on integers, computed in 128 bits or one bit at a time.
#include "ptx.h"

namespace cu2cl_ref::ptx {
namespace {

using Unsigned = unsigned __int128;

__thread bool carries[1024];

bool bit(Unsigned x, unsigned at) { return at < 128 && x >> at & 1; }
Wide size(Wide x) { return x < 0 ? -x : x; }
int order(Wide a, Wide b) { return (a > b) - (a < b); }

template <class Test> Bits fromBits(int count, Test isSet) {
    Bits result = 0;
    for (int at = 0; at < count; ++at) result |= Bits(isSet(unsigned(at))) << at;
    return result;
}

// `a + b`, with the carry if the name ends in `c`. The adder subtracts by adding the complement.
Bits sum(const Opcode &o, Wide a, Wide b, Type type, bool subtracts = false) {
    if (o.has("sat")) return type.clamped(subtracts ? a - b : a + b);
    const Type bare{'u', type.bits};
    bool &carry = carries[threadRank()];
    const bool in = o.name.back() == 'c' ? carry : subtracts;
    const Wide total = bare.value(a) + bare.value(subtracts ? ~b : b) + in;
    if (o.has("cc")) carry = total > bare.most();
    return total;
}

Wide product(const Opcode &o, Operands x) {
    const bool isShort = o.name.back() == '4';
    const Type type{o.types[0].kind, isShort ? 24 : o.types[0].bits};
    const Wide whole = Unsigned(type.value(x[0])) * Unsigned(type.value(x[1]));
    return o.has("hi") ? whole >> (isShort ? 16 : type.bits) : whole;
}

Bits multiplyAdd(const Opcode &o, Operands x) {
    const Type type{o.types[0].kind, o.types[0].bits << o.has("wide")};
    return sum(o, product(o, x), type.value(x[2]), type);
}

Bits topBit(const Opcode &o, Operands x) {
    const Wide value = o.types[0].value(x[0]);
    int at = o.types[0].bits - 1;
    while (at >= 0 && bit(value, at) == (value < 0)) --at;
    const bool fromTop = o.name == "clz" || (at >= 0 && o.has("shiftamt"));
    return fromTop ? o.types[0].bits - 1 - at : at;
}

Bits extracted(Type type, Bits from, Bits start, Bits length) {
    const Bits top = type.bits - 1;
    const bool sign = type.kind == 's' && length && bit(from, std::min(start + length - 1, top));
    return fromBits(type.bits, [&](unsigned at) {
        return at < length && start + at <= top ? bit(from, start + at) : sign;
    });
}

Bits inserted(Bits field, Bits base, unsigned start, unsigned length) {
    return fromBits(64, [&](unsigned at) {
        return at >= start && at - start < length ? bit(field, at - start) : bit(base, at);
    });
}

// A GPU reads one byte of a field's start and length, unless the word has 64 bits.
unsigned position(const Opcode &o, unsigned x) { return o.types[0].bits == 64 ? x : x % 256; }

unsigned count(const Opcode &o, unsigned x) { return o.has("wrap") ? x % 32 : std::min(x, 32u); }

Bits permuted(const Opcode &o, Operands x) {
    const Bits bytes = x[1] << 32 | unsigned(x[0]);
    const unsigned c = x[2] & 3;
    return fromBits(32, [&](unsigned at) {
        const unsigned own = at / 8, nibble = x[2] >> 4 * own & 15;
        if (o.modifiers[0].empty()) return bit(bytes, nibble % 8 * 8 + (nibble & 8 ? 7 : at % 8));
        const unsigned from = o.has("f4e") ? c + own : o.has("b4e") ? (c - own) % 8
                            : o.has("rc8") ? c       : o.has("ecl") ? std::max(c, own)
                            : o.has("ecr") ? std::min(c, own) : c % 2 * 2 + own % 2;
        return bit(bytes, from * 8 + at % 8);
    });
}

Bits nthSet(const Opcode &, Operands x) {
    int left = x[2];
    const int step = left < 0 ? -1 : 1;
    if (!left) return bit(unsigned(x[0]), unsigned(x[1])) ? x[1] : -1;
    for (unsigned at = x[1]; at < 32; at += step)
        if (bit(x[0], at) && !(left -= step)) return at;
    return -1;
}

Wide laneOf(Type word, Bits x, int lanes, int index) {
    return Type{word.kind, 32 / lanes}.value(x >> 32 / lanes * index);
}

Bits dot(const Opcode &o, Operands x) {
    const int lanes = o.name[2] - '0', first = 2 * o.has("hi");
    Wide total = x[2];
    for (int at = 0; at < lanes; ++at)
        total += laneOf(o.types[0], x[0], lanes, at) * laneOf(o.types[1], x[1], 4, first + at);
    return total;
}

// One lane of a video instruction.
Wide video(const Opcode &o, Wide a, Wide b) {
    const std::string_view name = o.name.substr(1, 3);
    if (name == "shl") return Unsigned(a) << count(o, b);
    if (name == "shr") return a >> count(o, b);
    if (name == "avr") return (a + b + (a + b >= 0)) >> 1;
    if (name == "set") return holds(o, order(a, b));
    return name == "add" ? a + b : name == "sub" ? a - b : name == "abs" ? size(a - b)
         : name == "min" ? std::min(a, b) : std::max(a, b);
}

Bits scalarVideo(const Opcode &o, Operands x) {
    const Wide own = video(o, o.types[1].value(x[0]), o.types[2].value(x[1]));
    const Wide value = o.has("sat") ? o.types[0].clamped(own) : own, c = o.types[0].value(x[2]);
    return o.has("add") ? value + c : o.has("min") ? std::min(value, c)
         : o.has("max") ? std::max(value, c) : value;
}

Bits laneVideo(const Opcode &o, Operands x) {
    const int lanes = o.name.back() - '0', bits = 32 / lanes;
    const Type *source = o.types + (o.name.substr(0, 4) != "vset");
    Bits result = x[2];
    for (int at = 0; at < lanes; ++at) {
        const auto read = [&](int index) { return laneOf(source[index], x[index], lanes, at); };
        Wide value = video(o, read(0), read(1));
        if (o.has("sat")) value = Type{o.types[0].kind, bits}.clamped(value);
        result = o.has("add") ? result + value : inserted(value, result, bits * at, bits);
    }
    return result;
}

}  // namespace

// In these, A and B are the first two operands as numbers of the type T.
#define MEANS(result) [](const Opcode &o, Operands x) -> Bits { return result; }
#define T o.types[0]
#define A T.value(x[0])
#define B T.value(x[1])

const std::vector<Known> onIntegers = {
    {" add addc ", 2, " sat cc ", MEANS(sum(o, A, B, T))},
    {" sub subc ", 2, " sat cc ", MEANS(sum(o, A, B, T, true))},
    {" mul mul24 ", 2, " lo hi wide ", MEANS(product(o, x))},
    {" mad madc mad24 ", 3, " lo hi wide cc ", multiplyAdd},
    {" sad ", 3, "", MEANS(size(A - B) + x[2])},
    {" div ", 2, "", MEANS(B ? A / B : -1)},
    {" rem ", 2, "", MEANS(B ? A % B : -1)},
    {" abs ", 1, "", MEANS(size(A))},
    {" neg ", 1, "", MEANS(-A)},
    {" min ", 2, "", MEANS(std::min(A, B))},
    {" max ", 2, "", MEANS(std::max(A, B))},
    {" and ", 2, "", MEANS(A & B)},
    {" or ", 2, "", MEANS(A | B)},
    {" xor ", 2, "", MEANS(A ^ B)},
    {" not ", 1, "", MEANS(T.value(~A))},
    {" cnot ", 1, "", MEANS(!A)},
    {" shl ", 2, "", MEANS(Unsigned(A) << std::min(unsigned(x[1]), 64u))},
    {" shr ", 2, "", MEANS(A >> std::min(unsigned(x[1]), 64u))},
    {" shf ", 3, " l r wrap clamp ",
     MEANS((B << 32 | A) >> (o.has("l") ? 32 - count(o, x[2]) : count(o, x[2])))},
    {" popc ", 1, "", MEANS(__builtin_popcountll(A))},
    {" clz bfind ", 1, " shiftamt ", topBit},
    {" brev ", 1, "", MEANS(fromBits(T.bits, [&](int at) { return bit(A, T.bits - 1 - at); }))},
    {" bfe ", 3, "", MEANS(extracted(T, x[0], position(o, x[1]), position(o, x[2])))},
    {" bfi ", 4, "", MEANS(inserted(x[0], x[1], position(o, x[2]), position(o, x[3])))},
    {" bmsk ", 2, " wrap clamp ", MEANS(inserted(-1, 0, count(o, x[0]), count(o, x[1])))},
    {" szext ", 2, " wrap clamp ", MEANS(extracted(T, x[0], 0, count(o, x[1])))},
    {" fns ", 3, "", nthSet},
    {" prmt ", 3, " f4e b4e rc8 ecl ecr rc16 ", permuted},
    {" lop3 ", 4, "", MEANS(fromBits(32, [&](int at) {
         return bit(x[3], 4 * bit(x[0], at) + 2 * bit(x[1], at) + bit(x[2], at));
     }))},
    {" setp ", 2, " eq ne lt le gt ge lo ls hi hs ", MEANS(holds(o, order(A, B)))},
    {" selp ", 3, "", MEANS(x[2] ? x[0] : x[1])},
    {" slct ", 3, "", MEANS(int(x[2]) >= 0 ? x[0] : x[1])},
    {" cvt ", 1, " sat ",
     MEANS(o.has("sat") ? T.clamped(o.types[1].value(x[0])) : T.value(o.types[1].value(x[0])))},
    {" dp2a dp4a ", 3, " lo hi ", dot},
    {" vadd vsub vabsdiff vmin vmax vshl vshr ", 2, " sat wrap clamp ", scalarVideo},
    {" vadd vsub vshl vshr ", 3, " wrap clamp add ", scalarVideo},
    {" vabsdiff vmin vmax ", 3, " add min max ", scalarVideo},
    {" vmad ", 3, "", MEANS(x[0] * x[1] + x[2])},
    {" vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 ", 3,
     " sat add ", laneVideo},
    {" vset2 vset4 ", 3, " eq ne lt le gt ge add ", laneVideo},
    // What only atomic operations do, to the old value in A.
    {" exch ", 2, "", MEANS(B)},
    {" cas ", 3, "", MEANS(A == B ? x[2] : A)},
    {" inc ", 2, "", MEANS(A >= B ? 0 : A + 1)},
    {" dec ", 2, "", MEANS(A == 0 || A > B ? B : A - 1)},
};

}  // namespace cu2cl_ref::ptx
