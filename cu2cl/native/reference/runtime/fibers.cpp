// SPDX-License-Identifier: 0BSD
// Stacks, and switching between them. A switch saves only what a call must preserve.
#include "fibers.h"

#include <sys/mman.h>
#include <unistd.h>

#include "runtime.h"

#ifndef CU2CL_REF_UCONTEXT
extern "C" void cu2cl_ref_switch(void **save, void *load);

#ifdef __x86_64__
constexpr int savedWords = 8, entryWord = 6;  // the last stands for the entry's return address
asm(R"(
    .pushsection .text
    .globl cu2cl_ref_switch
cu2cl_ref_switch:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");
#else
constexpr int savedWords = 20, entryWord = 11;
asm(R"(
    .pushsection .text
    .balign 4
    .globl cu2cl_ref_switch
cu2cl_ref_switch:
    stp x19, x20, [sp, -160]!; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]
    stp x25, x26, [sp, 48]; stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]
    stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]
    mov x2, sp; str x2, [x0]
    mov sp, x1
    ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]
    ldp x25, x26, [sp, 48]; ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]
    ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]; ldp x19, x20, [sp], 160
    ret
    .popsection
)");
#endif
#endif

namespace cu2cl_ref {

char *mapMemory(size_t bytes) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start == MAP_FAILED) giveUp("there is no memory left for the stacks of a kernel's threads");
    madvise(start, bytes, MADV_NOHUGEPAGE);
    return static_cast<char *>(start);
}

Fiber *newFiber(size_t serial, void (*entry)()) {
    // Stacks end at different offsets, or they would all compete for the same lines of the cache.
    // The room above the end also forgives a small overrun of a local array.
    const size_t headroom = 4096 + serial % 61 * 4096 + serial % 59 * 64;
    Fiber *fiber = new Fiber();
    fiber->stack = mapMemory(stackBytes);
    fiber->base = fiber->stack + stackBytes - headroom;
    // A process may have only so many mappings, and every guard page adds two.
    if (serial < 8) mprotect(fiber->stack, sysconf(_SC_PAGESIZE), PROT_NONE);
#ifdef CU2CL_REF_UCONTEXT
    getcontext(&fiber->context);
    fiber->context.uc_stack.ss_sp = fiber->stack;
    fiber->context.uc_stack.ss_size = stackBytes - headroom;
    makecontext(&fiber->context, entry, 0);
#else
    void **saved = reinterpret_cast<void **>(fiber->base) - savedWords;
    saved[entryWord] = reinterpret_cast<void *>(entry);
    fiber->context = saved;
#endif
    return fiber;
}

void switchFiber(Fiber &from, Fiber &to) {
#ifdef CU2CL_REF_UCONTEXT
    swapcontext(&from.context, &to.context);
#else
    cu2cl_ref_switch(&from.context, to.context);
#endif
}

}  // namespace cu2cl_ref
