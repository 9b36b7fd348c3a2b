// SPDX-License-Identifier: 0BSD
// A decoded PTX opcode, and the functions that say what each instruction computes.
#pragma once

#include <algorithm>
#include <string_view>

#include "block.h"
#include "cu2cl_ref/atomics.h"
#include "cu2cl_ref/ptx.h"

namespace cu2cl_ref::ptx {

using Wide = __int128;  // holds any integer operand, whatever its sign

struct Type {
    char kind = 'b';  // b, u or s; f for IEEE's floats, and B for bfloat16
    int bits = 32, lanes = 1;

    bool isFloat() const { return kind == 'f' || kind == 'B'; }
    Wide least() const { return kind == 's' ? -(Wide(1) << (bits - 1)) : 0; }
    Wide most() const { return least() + (Wide(1) << bits) - 1; }
    Wide clamped(Wide x) const { return x < least() ? least() : x > most() ? most() : x; }
    Wide value(Bits x) const { return ((x - least()) & ((Wide(1) << bits) - 1)) + least(); }
};

using Operands = const Bits *;
using Meaning = Bits (*)(const Opcode &, Operands);

struct Opcode {
    std::string_view name, modifiers[4];
    Type types[3];  // the first stands for any that are not given
    Meaning meaning;

    bool has(std::string_view modifier) const {
        return std::find(modifiers, modifiers + 4, modifier) != modifiers + 4;
    }
};

struct Known {
    const char *names;  // these and the modifiers are set between spaces
    unsigned operands;
    const char *modifiers;
    Meaning meaning;
};

extern const std::vector<Known> onIntegers, onFloats;

// Whether the test that an opcode names, such as `le`, holds of a difference with this sign.
bool holds(const Opcode &, int order);

}  // namespace cu2cl_ref::ptx
