// SPDX-License-Identifier: 0BSD
// Stacks, and switching between them.
#pragma once

#include <stddef.h>

#if !defined(__x86_64__) && !defined(__aarch64__) || defined(CU2CL_REF_UCONTEXT)
#define CU2CL_REF_UCONTEXT 1
#include <ucontext.h>
#endif

namespace cu2cl_ref {

// CUDA allows a thread 512 KiB of local memory. Only the pages that are touched take any.
constexpr size_t stackBytes = 1 << 20;

struct Fiber {
#ifdef CU2CL_REF_UCONTEXT
    ucontext_t context;
#else
    void *context;
#endif
    char *stack, *base;  // its lowest address, and where it starts to grow down from
};

// `serial` counts the fibers that this thread has made. `entry` must not return.
Fiber *newFiber(size_t serial, void (*entry)());
void switchFiber(Fiber &from, Fiber &to);
char *mapMemory(size_t bytes);

}  // namespace cu2cl_ref
