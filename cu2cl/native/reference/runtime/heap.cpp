// SPDX-License-Identifier: 0BSD
// What kernels allocate with malloc and new: the process's memory, up to cudaLimitMallocHeapSize.
// The linker sends the program's calls here, those that allocate by way of the probe.
#include <stdlib.h>
#include <string.h>

#include <map>

#include "runtime.h"

using namespace cu2cl_ref;

namespace {

constexpr size_t unit = 16;

std::mutex guard;
auto &costs = *new std::map<void *, size_t>;
size_t usedBytes;
bool isInUse;

bool release(void *memory) {
    if (!onDevice) return false;
    Lock lock(guard);
    const auto found = costs.find(memory);
    if (found == costs.end()) return false;
    usedBytes -= found->second;
    costs.erase(found);
    free(memory);
    return true;
}

}  // namespace

bool cu2cl_ref::heapIsInUse() {
    Lock lock(guard);
    return isInUse;
}

void cu2cl_ref::resetHeap() {
    Lock lock(guard);
    for (const auto &[memory, cost] : costs) free(memory);
    costs.clear();
    usedBytes = 0;
    isInUse = false;
}

extern "C" bool cu2cl_probe_kernel_allocates(size_t bytes, void **memory) {
    if (!onDevice) return false;
    size_t limit = 0;
    cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize);
    Lock lock(guard);
    isInUse = true;
    *memory = bytes <= limit && usedBytes <= limit - bytes ? calloc(bytes ? bytes : 1, 1) : nullptr;
    if (!*memory) return true;
    if (const int fill = cu2cl_probe_fill(); fill > 0) memset(*memory, fill, bytes);
    usedBytes += costs[*memory] = (bytes + unit - 1) / unit * unit + unit;
    return true;
}

#define WRAP(name, parameters, arguments)              \
    extern "C" void __real_##name parameters;          \
    extern "C" void __wrap_##name parameters {         \
        if (!release(memory)) __real_##name arguments; \
    }

WRAP(_ZdlPv, (void *memory), (memory))  // the forms of operator delete
WRAP(_ZdaPv, (void *memory), (memory))
WRAP(_ZdlPvm, (void *memory, size_t bytes), (memory, bytes))
WRAP(_ZdaPvm, (void *memory, size_t bytes), (memory, bytes))
WRAP(free, (void *memory), (memory))
