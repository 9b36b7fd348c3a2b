// SPDX-License-Identifier: 0BSD
// Tracks the allocations that kernels can reach, and fills new ones if the probe asks for that.
#include <cstring>
#include <map>

#include "tracking.h"

using namespace cu2cl_tracking;

namespace {

struct Allocation {
    const void *start;  // as kernels see it
    size_t bytes;
    int device;
    bool survivesReset;  // a pool's memory does
};

// By the address that the program frees.
std::map<const void *, Allocation> &allocations() {
    static auto *const forever = new std::map<const void *, Allocation>;
    return *forever;
}

int fillByte() { return cu2cl_probe_fill ? cu2cl_probe_fill() : -1; }

// CUDA puts allocations end to end, where a pointer to the end of one would seem to be the next.
size_t padded(size_t bytes) {
    constexpr size_t gap = 512;
    return isTracing() && bytes && bytes + gap > bytes ? bytes + gap : bytes;
}

void track(const void *address, const void *start, size_t bytes, bool survivesReset = false) {
    if (!isTracing()) return;
    Lock lock(mutex());
    allocations()[address] = {start, bytes, currentDevice(), survivesReset};
}

void addOnDevice(void *start, size_t bytes) {
    if (!start || !bytes) return;
    if (fillByte() >= 0) fillOnDevice(start, fillByte(), bytes);
    track(start, start, bytes);
}

void addOnHost(void *address, size_t bytes, int fill) {
    if (!address || !bytes) return;
    if (fill >= 0) std::memset(address, fill, bytes);
    CUdeviceptr start;
    if (isTracing() && CU2CL_DRIVER(cuMemHostGetDevicePointer)(&start, address, 0) == CUDA_SUCCESS)
        track(address, reinterpret_cast<void *>(start), bytes);
}

// What a capture allocates belongs to its graph, and does not exist yet.
cudaError_t addInStream(cudaError_t error, void **start, size_t bytes, cudaStream_t stream) {
    if (error != cudaSuccess || !*start || !bytes) return error;
    if ((fillByte() < 0 && !isTracing()) || isCapturing(stream)) return error;
    if (fillByte() >= 0)
        CU2CL_DRIVER(cuMemsetD8Async)(CUdeviceptr(*start), fillByte(), bytes, stream);
    track(*start, *start, bytes, true);
    return error;
}

// Forgets first, so that no other thread's launch reads what is being freed.
template <class... Rest>
cudaError_t release(cudaError_t (*real)(void *, Rest...), void *address, Rest... rest) {
    if (!isTracing()) return real(address, rest...);
    std::unique_lock<std::recursive_mutex> lock(mutex());
    auto entry = allocations().extract(address);
    lock.unlock();
    cudaError_t error = real(address, rest...);
    if (error != cudaSuccess) {
        lock.lock();
        allocations().insert(std::move(entry));
    }
    return error;
}

}  // namespace

void cu2cl_tracking::addAllocations(std::vector<cu2cl_probe_block> &blocks) {
    for (const auto &entry : allocations())
        blocks.push_back({entry.second.start, entry.second.bytes, 0, nullptr, nullptr});
}

size_t cu2cl_tracking::roomAt(const void *address) {
    for (const auto &[freed, allocation] : allocations()) {
        size_t before = uintptr_t(address) - uintptr_t(allocation.start);
        if (before < allocation.bytes) return allocation.bytes - before;
    }
    return SIZE_MAX;
}

void cu2cl_tracking::forgetAllocations(int device) {
    for (auto entry = allocations().begin(); entry != allocations().end();) {
        bool isGone = entry->second.device == device && !entry->second.survivesReset;
        entry = isGone ? allocations().erase(entry) : std::next(entry);
    }
}

CU2CL_WRAP(cudaError_t, cudaMalloc, void **start, size_t bytes) {
    cudaError_t error = __real_cudaMalloc(start, padded(bytes));
    if (error == cudaSuccess) addOnDevice(*start, bytes);
    return error;
}

CU2CL_WRAP(cudaError_t, cudaMallocManaged, void **start, size_t bytes, unsigned flags) {
    cudaError_t error = __real_cudaMallocManaged(start, padded(bytes), flags);
    if (error == cudaSuccess) addOnDevice(*start, bytes);
    return error;
}

CU2CL_WRAP(cudaError_t, cudaMallocPitch, void **start, size_t *pitch, size_t width, size_t height) {
    cudaError_t error = __real_cudaMallocPitch(start, pitch, width, height);
    if (error == cudaSuccess) addOnDevice(*start, *pitch * height);
    return error;
}

CU2CL_WRAP(cudaError_t, cudaMalloc3D, cudaPitchedPtr *box, cudaExtent extent) {
    cudaError_t error = __real_cudaMalloc3D(box, extent);
    if (error == cudaSuccess) addOnDevice(box->ptr, box->pitch * extent.height * extent.depth);
    return error;
}

CU2CL_WRAP(cudaError_t, cudaMallocHost, void **address, size_t bytes) {
    cudaError_t error = __real_cudaMallocHost(address, padded(bytes));
    if (error == cudaSuccess) addOnHost(*address, bytes, fillByte());
    return error;
}

CU2CL_WRAP(cudaError_t, cudaHostAlloc, void **address, size_t bytes, unsigned flags) {
    cudaError_t error = __real_cudaHostAlloc(address, padded(bytes), flags);
    if (error == cudaSuccess) addOnHost(*address, bytes, fillByte());
    return error;
}

CU2CL_WRAP(cudaError_t, cudaHostRegister, void *address, size_t bytes, unsigned flags) {
    cudaError_t error = __real_cudaHostRegister(address, bytes, flags);
    if (error == cudaSuccess) addOnHost(address, bytes, -1);
    return error;
}

CU2CL_WRAP(cudaError_t, cudaMallocAsync, void **start, size_t bytes, cudaStream_t stream) {
    return addInStream(__real_cudaMallocAsync(start, bytes, stream), start, bytes, stream);
}

CU2CL_WRAP(cudaError_t, cudaMallocAsync_ptsz, void **start, size_t bytes, cudaStream_t stream) {
    cudaError_t error = __real_cudaMallocAsync_ptsz(start, bytes, stream);
    return addInStream(error, start, bytes, perThread(stream));
}

CU2CL_WRAP(cudaError_t, cudaMallocFromPoolAsync, void **start, size_t bytes, cudaMemPool_t pool,
           cudaStream_t stream) {
    cudaError_t error = __real_cudaMallocFromPoolAsync(start, bytes, pool, stream);
    return addInStream(error, start, bytes, stream);
}

CU2CL_WRAP(cudaError_t, cudaMallocFromPoolAsync_ptsz, void **start, size_t bytes,
           cudaMemPool_t pool, cudaStream_t stream) {
    cudaError_t error = __real_cudaMallocFromPoolAsync_ptsz(start, bytes, pool, stream);
    return addInStream(error, start, bytes, perThread(stream));
}

CU2CL_WRAP(cudaError_t, cudaFree, void *address) { return release(__real_cudaFree, address); }

CU2CL_WRAP(cudaError_t, cudaFreeHost, void *address) {
    return release(__real_cudaFreeHost, address);
}

CU2CL_WRAP(cudaError_t, cudaHostUnregister, void *address) {
    return release(__real_cudaHostUnregister, address);
}

CU2CL_WRAP(cudaError_t, cudaFreeAsync, void *address, cudaStream_t stream) {
    return release(__real_cudaFreeAsync, address, stream);
}

CU2CL_WRAP(cudaError_t, cudaFreeAsync_ptsz, void *address, cudaStream_t stream) {
    return release(__real_cudaFreeAsync_ptsz, address, stream);
}
