// SPDX-License-Identifier: 0BSD
// Notes where a kernel does what C++ leaves undefined, and a GPU does otherwise than a CPU. Code
// compiled with -fsanitize=shift-exponent,float-cast-overflow calls these; the sanitizer's own
// library is not linked.
#include <atomic>

#include "block.h"
#include "cu2cl_probe.h"

namespace {

// What the compiler's description of each check begins with.
struct Place {
    const char *file;
    uint32_t line;
};

void note(const Place *place, const char *what) {
    static std::atomic<bool> isNoted;
    if (!cu2cl_ref::onDevice || isNoted || isNoted.exchange(true)) return;
    if (cu2cl_probe_unlike_gpu) cu2cl_probe_unlike_gpu(what, place->file, place->line);
}

}  // namespace

extern "C" {

void __ubsan_handle_shift_out_of_bounds(void *place, void *, void *) {
    note(static_cast<Place *>(place), "shifts by the operand's width or more");
}

void __ubsan_handle_float_cast_overflow(void *place, void *) {
    note(static_cast<Place *>(place), "converts a value that the integer type cannot hold");
}

}  // extern "C"
