// SPDX-License-Identifier: 0BSD
// The heap behind malloc and new. Its macros need `__global cu2cl_heap_t *cu2cl_heap` in scope.
// No work-item ever waits for another, since a CPU runs those of a group in turn.
//
// Public: cu2cl_heap_t, cu2cl_malloc, cu2cl_aligned_malloc, cu2cl_new, cu2cl_length, cu2cl_free.
#ifndef CU2CL_HEAP_CL
#define CU2CL_HEAP_CL

#include "memory.cl"

// Memory is handed out in units of 16 bytes. After this header comes a map with a bit for each
// unit, set if it is taken, and then the units. The host sets the first two fields.
typedef struct {
    uint units;
    uint first;  // the place of the first one, in units from the header
    uint used;   // by finished allocations
    uint asked;  // by those and the ones under way
    uint next;   // where the next search begins
} cu2cl_heap_t;

// The unit ahead of an allocation.
typedef struct {
    uint start, units;
    ulong length;  // of an array, for delete[]
} cu2cl_heap_tag;

#define CU2CL_HEAP_MAP(heap) ((volatile __global uint *)((heap) + 1))
#define CU2CL_HEAP_UNITS(heap) ((__global cu2cl_heap_tag *)(heap) + (heap)->first)
#define CU2CL_HEAP_READ(word) CU2CL_GUESS(atomic_cmpxchg, (volatile __global uint *)(word))

// The bits of one word of the map for the units from `at` up to `end`.
static inline uint cu2cl_heap_bits(uint at, uint end) {
    uint count = min(end - at, 32 - at % 32);
    return ~0u >> (32 - count) << at % 32;
}

static inline void cu2cl_heap_clear(__global cu2cl_heap_t *heap, uint start, uint end) {
    for (uint at = start; at < end; at = (at | 31) + 1)
        atomic_and(CU2CL_HEAP_MAP(heap) + at / 32, ~cu2cl_heap_bits(at, end));
}

// Takes all of the units or none. Of several rivals, the one that is furthest on succeeds.
static inline bool cu2cl_heap_claim(__global cu2cl_heap_t *heap, uint start, uint end) {
    for (uint at = start; at < end; at = (at | 31) + 1) {
        volatile __global uint *word = CU2CL_HEAP_MAP(heap) + at / 32;
        uint bits = cu2cl_heap_bits(at, end), taken = atomic_or(word, bits) & bits;
        if (!taken) continue;
        atomic_and(word, ~bits | taken);
        cu2cl_heap_clear(heap, start, at);
        return false;
    }
    return true;
}

// The first place from `start` on with so many free units, or the heap's size.
static inline uint cu2cl_heap_search(__global cu2cl_heap_t *heap, uint start, uint units) {
    const uint last = heap->units - units;
    for (uint at = start; start <= last;) {
        uint word = CU2CL_HEAP_READ(CU2CL_HEAP_MAP(heap) + at / 32);
        uint taken = word & cu2cl_heap_bits(at, start + units);
        if (!taken) at = (at | 31) + 1;
        else at = start = at / 32 * 32 + 32 - clz(word == ~0u ? word : taken);
        if (at >= start + units) return start;
    }
    return heap->units;
}

// Gives each caller a different place to search from. The places stay within twice what is in use,
// so that small, lasting allocations do not spread over the heap and leave no room for large ones.
static inline uint cu2cl_heap_ticket(__global cu2cl_heap_t *heap, uint units) {
#ifdef CU2CL_SIMULATED
    const uint reach = heap->units;  // Oclgrind takes the reuse of memory for a race
#else
    const uint asked = CU2CL_HEAP_READ(&heap->asked);
    const uint reach = min(add_sat(asked, add_sat(asked, 4096u)), heap->units);
#endif
    uint start = atomic_add(&heap->next, units);
    if (add_sat(start, units) <= reach) return start;
    atomic_xchg(&heap->next, 0);
    return atomic_add(&heap->next, units);
}

// The first of the units that it has taken, or the heap's size.
static inline uint cu2cl_heap_take(__global cu2cl_heap_t *heap, uint units) {
    while (units <= heap->units - CU2CL_HEAP_READ(&heap->used)) {
        const uint ticket = cu2cl_heap_ticket(heap, units);
        uint start = cu2cl_heap_search(heap, ticket, units);
        if (start == heap->units && ticket) start = cu2cl_heap_search(heap, 0, units);
        if (start == heap->units) break;
        if (start > ticket) atomic_max(&heap->next, start + units);
        if (start < ticket) atomic_xchg(&heap->next, start + units);
        if (cu2cl_heap_claim(heap, start, start + units)) return start;
    }
    return heap->units;
}

static __attribute__((__noinline__)) __global void *
cu2cl_heap_allocate(__global cu2cl_heap_t *heap, ulong length, ulong size, ulong alignment) {
    const ulong room = (ulong)heap->units * 16;
    if (mul_hi(length, size) || length * size > room || alignment > room) return NULL;
    alignment = max(alignment, (ulong)16);
    const uint units = (uint)((length * size + alignment + 15) / 16);
    atomic_add(&heap->asked, units);
    const uint start = cu2cl_heap_take(heap, units);
    if (start == heap->units) {
        atomic_sub(&heap->asked, units);
        return NULL;
    }
    atomic_add(&heap->used, units);
    cu2cl_threadfence();
    __global cu2cl_heap_tag *memory = CU2CL_HEAP_UNITS(heap) + start + 1;
    memory += (-(size_t)memory & (alignment - 1)) / 16;
    memory[-1] = (cu2cl_heap_tag){start, units, length};
    return memory;
}

// Null for an address that is not in the heap.
static inline volatile __global cu2cl_heap_tag *cu2cl_heap_tag_of(__global cu2cl_heap_t *heap,
                                                                  size_t address) {
    const size_t unit = (address - (size_t)CU2CL_HEAP_UNITS(heap)) / 16 - 1;
    return unit < heap->units ? CU2CL_HEAP_UNITS(heap) + unit : NULL;
}

static __attribute__((__noinline__)) void cu2cl_heap_release(__global cu2cl_heap_t *heap,
                                                             size_t address) {
    volatile __global cu2cl_heap_tag *tag = cu2cl_heap_tag_of(heap, address);
    if (!tag) return;
    const uint start = tag->start, units = tag->units;
    if (add_sat(start, units) > heap->units) return;  // the program has overwritten it
    tag->units = 0;
    atomic_sub(&heap->used, units);
    atomic_sub(&heap->asked, units);
    cu2cl_threadfence();
    cu2cl_heap_clear(heap, start, start + units);
}

static inline ulong cu2cl_heap_length(__global cu2cl_heap_t *heap, size_t address) {
    volatile __global cu2cl_heap_tag *tag = cu2cl_heap_tag_of(heap, address);
    return tag ? tag->length : 0;
}

// An argument may hold commas. NVIDIA's compiler takes `name...`, but not a bare `...`.
#define cu2cl_malloc(bytes...) cu2cl_heap_allocate(cu2cl_heap, 1, bytes, 16)
#define cu2cl_aligned_malloc(bytes, alignment...) \
    cu2cl_heap_allocate(cu2cl_heap, 1, bytes, alignment)
#define cu2cl_new(length, size, alignment...) \
    cu2cl_heap_allocate(cu2cl_heap, length, size, alignment)
#define cu2cl_length(array...) cu2cl_heap_length(cu2cl_heap, (size_t)(array))
#define cu2cl_free(memory...) cu2cl_heap_release(cu2cl_heap, (size_t)(memory))

#endif
