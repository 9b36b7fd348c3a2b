// SPDX-License-Identifier: 0BSD
// Decodes PTX's opcodes, and has what its instructions need of the block.
#include "ptx.h"

namespace cu2cl_ref::ptx {
namespace {

constexpr unsigned window = 1 << 24;  // the bytes that one top byte of a shared address covers
__thread uintptr_t windows[256];

bool isAmong(std::string_view word, const char *list) {
    return std::string_view(list).find(" " + std::string(word) + " ") != std::string_view::npos;
}

bool readType(std::string_view word, Type &type) {
    if (isAmong(word, " f16 f16x2 bf16 bf16x2 ")) {
        type = {word[0] == 'b' ? 'B' : 'f', 16, word.back() == '2' ? 2 : 1};
    } else if (isAmong(word, " b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64 ")) {
        type = {word[0], atoi(word.data() + 1)};
    } else if (word == "pred" || word == "tf32") {
        type = word == "pred" ? Type{'b', 1} : Type{'f', 32};
    } else {
        return false;
    }
    return true;
}

// The opcode's words, without its meaning. False if there are too many.
bool split(std::string_view text, Opcode &opcode) {
    opcode.name = text.substr(0, text.find('.'));
    text.remove_prefix(opcode.name.size());
    for (int types = 0, modifiers = 0; !text.empty();) {
        const std::string_view word = text.substr(1, text.find('.', 1) - 1);
        text.remove_prefix(1 + word.size());
        Type type;
        const bool isType = readType(word, type);
        if (isType ? types == 3 : modifiers == 4) return false;
        if (isType) std::fill(opcode.types + types++, opcode.types + 3, type);
        else opcode.modifiers[modifiers++] = word;
    }
    return true;
}

Meaning meaningOf(const Opcode &opcode, unsigned operands) {
    const bool hasFloats = opcode.types[0].isFloat() || opcode.types[1].isFloat();
    for (const Known &known : hasFloats ? onFloats : onIntegers) {
        auto isKnown = [&](auto word) { return word.empty() || isAmong(word, known.modifiers); };
        if (isAmong(opcode.name, known.names) && operands == known.operands &&
            std::all_of(opcode.modifiers, opcode.modifiers + 4, isKnown))
            return known.meaning;
    }
    return nullptr;
}

}  // namespace

Instruction::Instruction(const char *text, unsigned operands, Site site) {
    Opcode read;
    if (!split(text, read) || !(read.meaning = meaningOf(read, operands)))
        unsupported(("the inline PTX '" + std::string(text) + "'").c_str(), site);
    opcode = new Opcode(read);
}

Bits Instruction::operator()(Bits a, Bits b, Bits c, Bits d) const {
    const Bits operands[] = {a, b, c, d};
    return opcode->meaning(*opcode, operands);
}

bool holds(const Opcode &opcode, int order) {
    const char *tests = order < 0   ? " lt le ne lo ls ltu leu neu num "
                        : order > 0 ? " gt ge ne hi hs gtu geu neu num "
                                    : " eq le ge ls hs equ leu geu num ";
    return std::any_of(opcode.modifiers, opcode.modifiers + 4,
                       [&](auto word) { return !word.empty() && isAmong(word, tests); });
}

int shuffledLane(char way, Bits by, Bits bounds) {
    const int own = lane(), step = by & 31, fixed = bounds >> 8 & 31;
    const int first = own & fixed, bound = first | (bounds & 31 & ~fixed);
    if (way == 'u') return own - step >= bound ? own - step : -1;
    const int wanted = way == 'd' ? own + step : way == 'b' ? own ^ step : first | (step & ~fixed);
    return wanted <= bound ? wanted : -1;
}

// An address lies in the middle half of its window, so that arithmetic on it stays inside.
unsigned sharedAddress(const volatile void *pointer) {
    for (unsigned index = 1; index < 256; ++index) {
        if (!windows[index]) windows[index] = uintptr_t(pointer) - window / 2;
        const uintptr_t offset = uintptr_t(pointer) - windows[index];
        if (offset - window / 4 < window / 2) return index * window + offset;
    }
    giveUp(inKernel() + "too many addresses were taken for those of shared memory");
}

void *sharedPointer(unsigned address) {
    return reinterpret_cast<void *>(windows[address / window] + address % window);
}

}  // namespace cu2cl_ref::ptx
