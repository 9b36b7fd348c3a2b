// SPDX-License-Identifier: 0BSD
// Fills the host memory that the program allocates, so that what it leaves unset is the same in
// both versions. The linker's --wrap sends only the program's own calls here.
#include <cstdlib>
#include <cstring>

#include "events.h"

extern "C" {
void *__real_malloc(size_t);
void *__real_aligned_alloc(size_t, size_t);
int __real_posix_memalign(void **, size_t, size_t);
void *__real__Znwm(size_t);  // operator new
void *__real__Znam(size_t);  // operator new[]

// The CPU reference defines this. It is true, and gives the memory, if a kernel is the caller.
__attribute__((weak)) bool cu2cl_probe_kernel_allocates(size_t bytes, void **memory);
}

namespace {

void *filled(void *memory, size_t bytes) {
    int fill = cu2cl_probe::settings().hostFill;
    return memory && fill >= 0 ? std::memset(memory, fill, bytes) : memory;
}

bool isKernels(size_t bytes, void **memory) {
    return cu2cl_probe_kernel_allocates && cu2cl_probe_kernel_allocates(bytes, memory);
}

}  // namespace

extern "C" {

void *__wrap_malloc(size_t bytes) {
    if (void *memory; isKernels(bytes, &memory)) return memory;
    // calloc leaves the pages of a large block untouched, and the program may never use them.
    if (cu2cl_probe::settings().hostFill == 0) return std::calloc(bytes, 1);
    return filled(__real_malloc(bytes), bytes);
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return filled(__real_aligned_alloc(alignment, bytes), bytes);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    int status = __real_posix_memalign(memory, alignment, bytes);
    if (status == 0) filled(*memory, bytes);
    return status;
}

void *__wrap__Znwm(size_t bytes) {
    if (void *memory; isKernels(bytes, &memory)) return memory;
    return filled(__real__Znwm(bytes), bytes);
}

void *__wrap__Znam(size_t bytes) {
    if (void *memory; isKernels(bytes, &memory)) return memory;
    return filled(__real__Znam(bytes), bytes);
}

}  // extern "C"
