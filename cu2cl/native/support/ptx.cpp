// SPDX-License-Identifier: 0BSD
// Edits to the PTX that NVIDIA's compiler makes, for what OpenCL C cannot ask of it.
#include <algorithm>
#include <cstdlib>

#include "cu2cl_binaries.h"

namespace cu2cl_detail {

// The assembler reads 16 bytes of a shared array at once if it knows them to be aligned. Under
// OpenCL it knows only what is declared.
std::string withAlignedArrays(std::string ptx) {
    const std::string mark = "\t.shared .align ";
    for (size_t at = ptx.find(mark); at != ptx.npos; at = ptx.find(mark, at)) {
        at += mark.size();
        size_t digits = ptx.find(' ', at) - at, size = ptx.find_first_of("[;", at);
        bool isLong = ptx[size] == '[' && std::atol(&ptx[size + 1]) >= 16;
        if (isLong && std::atoi(&ptx[at]) < 16) ptx.replace(at, digits, "16");
    }
    return ptx;
}

// Turns each `.param .u64 .ptr .global .align 4 name` into `.param .u64 name`.
std::string withoutPointerMarks(std::string ptx) {
    const std::string mark = ".ptr .global .align ";
    for (size_t at = ptx.find(mark); at != ptx.npos; at = ptx.find(mark, at)) {
        size_t length = ptx.find(' ', at + mark.size()) - at;
        ptx.replace(at, length, length, ' ');
    }
    return ptx;
}

// A block's threads share 65,536 registers. They are given out by eights, and to warps by fours.
std::string withRegistersFor(std::string ptx, const std::string &kernel, size_t threads) {
    size_t entry = ptx.find(".entry " + kernel + "(");
    if (entry == ptx.npos) return ptx;
    size_t registers = std::min<size_t>(65536 / ((threads + 127) / 128 * 128) / 8 * 8, 255);
    return ptx.insert(ptx.find(')', entry) + 1, "\n.maxnreg " + std::to_string(registers));
}

}  // namespace cu2cl_detail
