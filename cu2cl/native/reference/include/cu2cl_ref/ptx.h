// SPDX-License-Identifier: 0BSD
// What the adapter makes of inline PTX. Every register holds 64 bits, of which an instruction
// reads as many as its type has.
#pragma once

#include "bits.h"

namespace cu2cl_ref {
namespace ptx {

typedef unsigned long long Bits;

template <class Type_> inline Bits bitsOf(Type_ value) { return bitsAs<Bits>(value); }
template <class Type_> inline Bits constant(Type_ value) { return value; }
inline Bits constant(float value) { return bitsOf(value); }
inline Bits constant(double value) { return bitsOf(value); }
template <class Type_> inline void deliver(Type_ *to, Bits bits) {
    *to = bitsAs<typename std::remove_cv<Type_>::type>(bits);
}

// An instruction that makes one value of others. The run ends if the opcode is not known.
class Instruction {
public:
    Instruction(const char *opcode, unsigned operands, Site site);
    Bits operator()(Bits = 0, Bits = 0, Bits = 0, Bits = 0) const;

private:
    const struct Opcode *opcode;
};

template <class Word_> inline Bits atomic(const Instruction &change, Bits at, Bits a, Bits b = 0) {
    return update((Word_ *)at, [&](Word_ old) { return (Word_)change(old, a, b); });
}

// The lane that a shuffle reads, or -1. `way` is the first letter of its mode.
int shuffledLane(char way, Bits by, Bits bounds);

unsigned sharedAddress(const volatile void *);
void *sharedPointer(unsigned address);

}  // namespace ptx
}  // namespace cu2cl_ref

inline size_t __cvta_generic_to_shared(const void *at) { return cu2cl_ref::ptx::sharedAddress(at); }
inline void *__cvta_shared_to_generic(size_t at) { return cu2cl_ref::ptx::sharedPointer(at); }
