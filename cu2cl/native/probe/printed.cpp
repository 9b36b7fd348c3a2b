// SPDX-License-Identifier: 0BSD
// Says how much the program has printed, without flushing anything.
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include <iostream>

#include "events.h"

namespace cu2cl_probe {
namespace {

// std::cout has a buffer of its own once it is no longer in step with stdio.
struct Pending : std::streambuf {
    static uint64_t in(std::streambuf *buffer) {
        return buffer ? (buffer->*&Pending::pptr)() - (buffer->*&Pending::pbase)() : 0;
    }
};

}  // namespace

uint64_t printedSoFar() {
    [[maybe_unused]] static auto *streams = new std::ios_base::Init;
    struct stat file;
    uint64_t written = fstat(STDOUT_FILENO, &file) == 0 ? file.st_size : 0;
    return written + __fpending(stdout) + Pending::in(std::cout.rdbuf());
}

}  // namespace cu2cl_probe
