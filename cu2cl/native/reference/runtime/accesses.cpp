// SPDX-License-Identifier: 0BSD
// Turns taken at memory accesses. Code compiled with -fsanitize=thread calls these before each
// access; the sanitizer's own library is not linked.
//
// A volatile access always yields, which gives lockstep code and spin-waits what they need. So does
// the load with which an atomic function begins. Under the interleaved schedule every access to
// memory that other threads can reach does.
#include "block.h"

using namespace cu2cl_ref;

namespace {

bool isShared(const void *address) {
    return onDevice && uintptr_t(address) - uintptr_t(current->fiber->stack) >= stackBytes;
}

void plainAccess(const void *address) {
    if (onDevice && current->order == interleaved && isShared(address)) yield(false);
}

// Of two lanes, the one that is deeper in calls is behind, and else the one at a lower address.
// The program is compiled so that its code lies in the order of its source.
__attribute__((always_inline)) inline void volatileAccess(const void *address, bool writes) {
    if (!isShared(address)) return;
    if (writes) progress();
    const uint64_t depth = current->fiber->base - static_cast<char *>(__builtin_frame_address(0));
    yieldAt((stackBytes - depth) << 40 | (uintptr_t(__builtin_return_address(0)) & 0xffffffffff));
}

}  // namespace

#define ACCESSES(prefix, bytes)                                                \
    void prefix##read##bytes(void *at) { plainAccess(at); }                    \
    void prefix##write##bytes(void *at) { plainAccess(at); }                   \
    void prefix##volatile_read##bytes(void *at) { volatileAccess(at, false); } \
    void prefix##volatile_write##bytes(void *at) { volatileAccess(at, true); }
#define SIZE(bytes) ACCESSES(__tsan_, bytes) ACCESSES(__tsan_unaligned_, bytes)

#define ORDER __ATOMIC_SEQ_CST
#define FETCH(bits, name)                                                                          \
    uint##bits##_t __tsan_atomic##bits##_fetch_##name(uint##bits##_t *at, uint##bits##_t x, int) { \
        return __atomic_fetch_##name(at, x, ORDER);                                                \
    }
#define SWAP(bits, Word, strength)                                                      \
    bool __tsan_atomic##bits##_compare_exchange_##strength(Word *at, Word *old, Word x, \
                                                           int, int) {                  \
        return __atomic_compare_exchange_n(at, old, x, false, ORDER, ORDER);            \
    }
#define ATOMICS(bits, Word)                                                                     \
    Word __tsan_atomic##bits##_load(Word *at, int) {                                            \
        volatileAccess(at, false);                                                              \
        return __atomic_load_n(at, ORDER);                                                      \
    }                                                                                           \
    void __tsan_atomic##bits##_store(Word *at, Word x, int) { __atomic_store_n(at, x, ORDER); } \
    Word __tsan_atomic##bits##_exchange(Word *at, Word x, int) {                                \
        return __atomic_exchange_n(at, x, ORDER);                                               \
    }                                                                                           \
    Word __tsan_atomic##bits##_compare_exchange_val(Word *at, Word old, Word x, int, int) {     \
        return __sync_val_compare_and_swap(at, old, x);                                         \
    }                                                                                           \
    SWAP(bits, Word, weak) SWAP(bits, Word, strong) FETCH(bits, add) FETCH(bits, sub)           \
    FETCH(bits, and) FETCH(bits, or) FETCH(bits, xor) FETCH(bits, nand)

extern "C" {

SIZE(1) SIZE(2) SIZE(4) SIZE(8) SIZE(16)
ATOMICS(8, uint8_t) ATOMICS(16, uint16_t) ATOMICS(32, uint32_t) ATOMICS(64, uint64_t)

void __tsan_read_range(void *at, size_t) { plainAccess(at); }
void __tsan_write_range(void *at, size_t) { plainAccess(at); }
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(ORDER); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_vptr_update(void *, void *) {}
void __tsan_vptr_read(void *) {}
void __tsan_init() {}

}  // extern "C"
