// SPDX-License-Identifier: 0BSD
// Allocations of every kind and device variables. All are ordinary memory of the process.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "runtime.h"

using namespace cu2cl_ref;

namespace {

constexpr size_t alignment = 512;

std::mutex guard;
auto &regions = *new std::map<const void *, Region>;
auto &initialValues = *new std::map<const void *, std::string>;  // of variables, unless zero
auto &names = *new std::vector<std::pair<const char *, const void *>>;  // of variables
size_t usedBytes;

// A GPU hands out large pages, so it forgives a small overrun on either side.
size_t slackFor(size_t bytes) { return std::clamp<size_t>(bytes / 4, 4096, 1 << 20); }

cudaError_t allocate(void **to, size_t bytes, cudaMemoryType type) {
    if (auto error = knownFailure()) return error;
    if (auto error = answer<void *>(to, nullptr); error || !bytes) return error;
    Lock lock(guard);
    const size_t slack = slackFor(bytes);
    const bool fits = bytes <= totalMemory() - usedBytes;
    void *storage = fits ? calloc(bytes + 2 * slack + alignment, 1) : nullptr;
    if (!storage) return report(cudaErrorMemoryAllocation);
    char *start = (char *)((uintptr_t(storage) + slack + alignment - 1) & -alignment);
    if (const int fill = cu2cl_probe_fill ? cu2cl_probe_fill() : -1; fill > 0)
        memset(start, fill, bytes);
    regions[start] = {start, bytes, type, false, storage};
    usedBytes += bytes;
    *to = start;
    return cudaSuccess;
}

bool isAllocation(const void *start, bool ofHost) {
    const Region region = regionAt(start);
    return region.storage && region.start == start && (region.type == cudaMemoryTypeHost) == ofHost;
}

void release(const void *start) {
    Lock lock(guard);
    const auto found = regions.find(start);
    if (found == regions.end() || found->second.isOfGraph) return;
    if (found->second.storage) usedBytes -= found->second.bytes;
    free(found->second.storage);
    regions.erase(found);
}

cudaError_t releaseWhenIdle(void *start, bool ofHost) {
    if (!start) return knownFailure();
    if (auto error = finishAll()) return error;
    if (!isAllocation(start, ofHost)) return report(cudaErrorInvalidValue);
    release(start);
    return cudaSuccess;
}

cudaError_t checkManaged(const void *start) {
    return regionAt(start).type == cudaMemoryTypeManaged ? cudaSuccess
                                                         : report(cudaErrorInvalidValue);
}

}  // namespace

namespace cu2cl_ref {

size_t totalMemory() {
    static const size_t bytes = size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    return bytes;
}

cudaError_t allocateForGraph(void **to, size_t bytes) {
    if (auto error = allocate(to, bytes, cudaMemoryTypeDevice); error || !bytes) return error;
    Lock lock(guard);
    regions[*to].isOfGraph = true;
    return cudaSuccess;
}

Region regionAt(const void *address) {
    Lock lock(guard);
    const auto after = regions.upper_bound(address);
    if (after == regions.begin()) return {};
    const Region &region = std::prev(after)->second;
    return address < region.start + region.bytes ? region : Region();
}

std::vector<cu2cl_probe_block> probeBlocks() {
    Lock lock(guard);
    std::vector<cu2cl_probe_block> blocks;
    for (const auto &[start, r] : regions)
        blocks.push_back({start, r.bytes, r.isVariable, nullptr, r.isVariable ? start : nullptr});
    return blocks;
}

bool addVariable(const volatile void *address, size_t bytes, bool isManaged, const char *name) {
    char *start = (char *)address;
    Lock lock(guard);
    if (regions.count(start)) return true;
    if (name) names.emplace_back(name, start);
    regions[start] = {start, bytes, isManaged ? cudaMemoryTypeManaged : cudaMemoryTypeDevice, true};
    if (bytes && (start[0] || memcmp(start, start + 1, bytes - 1)))
        initialValues[start].assign(start, bytes);
    return true;
}

// Before CUDA 5, a symbol could be given by its name.
const void *variableFor(const void *symbol) {
    if (!symbol || regionAt(symbol).start) return symbol;
    Lock lock(guard);
    for (const auto &[name, start] : names)
        if (!strcmp(name, static_cast<const char *>(symbol))) return start;
    return symbol;
}

const void *symbolOf(const char *const &variable) {
    return regionAt(&variable).isVariable ? static_cast<const void *>(&variable) : variable;
}

// A program may go on reading pinned memory after a reset, by luck, so nothing is given back.
void resetMemory() {
    Lock lock(guard);
    for (auto at = regions.begin(); at != regions.end();) {
        const Region region = at->second;
        at = region.isVariable ? std::next(at) : regions.erase(at);
        if (region.type == cudaMemoryTypeDevice) free(region.storage);
        if (!region.isVariable) continue;
        const std::string &initial = initialValues[region.start];
        for (size_t i = 0; i < region.bytes; ++i) {
            const char byte = initial.empty() ? 0 : initial[i];
            if (region.start[i] != byte) region.start[i] = byte;  // a constant is read-only
        }
    }
    usedBytes = 0;
}

}  // namespace cu2cl_ref

cudaError_t cudaMalloc(void **to, size_t bytes) {
    return allocate(to, bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocHost(void **to, size_t bytes) { return cudaHostAlloc(to, bytes, 0); }
cudaError_t cudaHostAlloc(void **to, size_t bytes, unsigned) {
    return allocate(to, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaMallocManaged(void **to, size_t bytes, unsigned) {
    return allocate(to, bytes, cudaMemoryTypeManaged);
}
cudaError_t cudaFree(void *start) { return releaseWhenIdle(start, false); }
cudaError_t cudaFreeHost(void *start) { return releaseWhenIdle(start, true); }

cudaError_t cudaMallocAsync(void **to, size_t bytes, cudaStream_t stream) {
    return isCapturing(stream) ? allocateForGraph(to, bytes) : cudaMalloc(to, bytes);
}

cudaError_t cudaFreeAsync(void *start, cudaStream_t stream) {
    if (!start) return cudaSuccess;
    if (!isAllocation(start, false)) return report(cudaErrorInvalidValue);
    return submit(stream, {[=](bool) { release(start); }});
}

cudaError_t cudaMallocPitch(void **to, size_t *pitch, size_t width, size_t height) {
    if (auto error = answer(pitch, (width + alignment - 1) & -alignment)) return error;
    size_t bytes;
    return cudaMalloc(to, __builtin_mul_overflow(*pitch, height, &bytes) ? SIZE_MAX : bytes);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *to, cudaExtent size) {
    if (auto error = answer(to, {nullptr, 0, size.width, size.height})) return error;
    return cudaMallocPitch(&to->ptr, &to->pitch, size.width, size.height * size.depth);
}

cudaError_t cudaHostRegister(void *address, size_t bytes, unsigned) {
    char *start = (char *)address;
    if (!start || !bytes) return report(cudaErrorInvalidValue);
    Lock lock(guard);
    if (const auto after = regions.lower_bound(start + bytes); after != regions.begin()) {
        const Region &before = std::prev(after)->second;
        if (before.start + before.bytes > start)
            return report(before.storage ? cudaErrorInvalidValue
                                         : cudaErrorHostMemoryAlreadyRegistered);
    }
    regions[start] = {start, bytes, cudaMemoryTypeHost};
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *start) {
    if (auto error = finishAll()) return error;
    const Region region = regionAt(start);
    if (!start || region.start != start || region.storage || region.isVariable)
        return report(cudaErrorHostMemoryNotRegistered);
    release(start);
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **to, void *host, unsigned) {
    if (regionAt(host).type != cudaMemoryTypeHost) return report(cudaErrorInvalidValue);
    return answer(to, host);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *to, const void *address) {
    const cudaMemoryType type = regionAt(address).type;
    void *same = const_cast<void *>(address);
    if (type == cudaMemoryTypeUnregistered)
        return answer(to, {type, cudaInvalidDeviceId, nullptr, same});
    return answer(to, {type, 0, same, type == cudaMemoryTypeDevice ? nullptr : same});
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    Lock lock(guard);
    if (available) *available = totalMemory() - usedBytes;
    if (total) *total = totalMemory();
    return cudaSuccess;
}

cudaError_t cudaMemPrefetchAsync(const void *start, size_t, int, cudaStream_t) {
    return checkManaged(start);
}
cudaError_t cudaMemAdvise(const void *start, size_t, cudaMemoryAdvise, int) {
    return checkManaged(start);
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void *start, size_t, unsigned) {
    return checkManaged(start);
}

cudaError_t cudaGetSymbolSize(size_t *to, const void *symbol) {
    symbol = variableFor(symbol);
    const Region region = regionAt(symbol);
    if (!region.isVariable || region.start != symbol) return report(cudaErrorInvalidSymbol);
    return answer(to, region.bytes);
}

cudaError_t cudaGetSymbolAddress(void **to, const void *symbol) {
    size_t bytes;
    if (auto error = cudaGetSymbolSize(&bytes, symbol)) return error;
    return answer(to, const_cast<void *>(variableFor(symbol)));
}
