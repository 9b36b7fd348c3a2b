// SPDX-License-Identifier: 0BSD
// What the parts of the CPU reference's runtime share.
//
// The probe replaces the usual clocks, so time is read only through `seconds`, and nothing here
// waits with a timeout. Global state is never destroyed, since destructors may still call CUDA.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cu2cl_probe.h"
#include "cuda_runtime.h"
#include "cu2cl_ref/kernels.h"

namespace cu2cl_ref {

using Lock = std::unique_lock<std::mutex>;

constexpr const char *deviceName = "cu2cl CPU reference";
constexpr size_t defaultSharedBytes = 48 * 1024, mostSharedBytes = 96 * 1024;
constexpr int multiprocessors = 8, driverVersion = 12080;

// process.cpp
enum Schedule { natural, otherWarpOrder, otherLaneOrder, interleaved };
Schedule schedule();
[[noreturn]] void giveUp(const std::string &reason);
std::string describe(Site);
double seconds();
void nap(long microseconds);

// errors.cpp
cudaError_t report(cudaError_t);  // records a failure as the thread's last error
void failDevice(cudaError_t);     // from a kernel; the host learns of it when it next waits
bool deviceHasFailed();
cudaError_t noticeFailure();
cudaError_t knownFailure();
void forgetFailure();

// memory.cpp
struct Region {
    char *start = nullptr;
    size_t bytes = 0;
    cudaMemoryType type = cudaMemoryTypeUnregistered;
    bool isVariable = false;
    void *storage = nullptr;  // what to free, if the runtime allocated it
    bool isOfGraph = false;   // so each launch allocates it anew, at the same address
};
Region regionAt(const void *);  // unregistered if there is none
const void *variableFor(const void *symbol);  // the symbol itself, unless it is a variable's name
std::vector<cu2cl_probe_block> probeBlocks();
cudaError_t allocateForGraph(void **to, size_t bytes);
size_t totalMemory();
void resetMemory();

// heap.cpp
bool heapIsInUse();
void resetHeap();

// arrays.cpp and textures.cpp
using Bindings = std::vector<std::pair<unsigned long long *, unsigned long long>>;
cudaError_t replaceArrays(cudaMemcpy3DParms &);  // by pitched pointers
cudaError_t presentBindings(Bindings &);         // each reference, with its handle
void resetTextures();

// streams.cpp and graphs.cpp
struct Work {
    std::function<void(bool inGraph)> run;
    bool isHostFunction = false;
};
cudaError_t submit(cudaStream_t, Work);  // does it now, unless the stream is captured or held back
cudaError_t finish(cudaStream_t);
cudaError_t finishAll();
bool isCapturing(cudaStream_t);
bool isIdle(cudaStream_t);
void appendToGraph(cudaGraph_t, Work);

// copies.cpp and launches.cpp check an operation and describe it.
cudaError_t copyWork(const cudaMemcpy3DParms &, Work &);
cudaError_t fillWork(cudaPitchedPtr, cudaExtent, unsigned value, unsigned valueBytes, Work &);
cudaMemcpy3DParms linearCopy(void *to, const void *from, size_t bytes, cudaMemcpyKind);
cudaError_t kernelWork(const cudaKernelNodeParams &, Work &);

struct KernelInfo {
    const void *address;
    const char *name;
    unsigned mostThreads;
    const Signature *signature;
};
KernelInfo kernelAt(const void *address);
size_t sharedLimit(const void *kernel);

struct Launch {
    KernelInfo kernel;
    dim3 grid, block;
    size_t sharedBytes;
    bool isCooperative;
    std::vector<char> storage;
    std::vector<void *> arguments;  // into the storage
};

// grid.cpp
void runGrid(const Launch &);

// printing.cpp
void flushPrinted();

template <class Value> cudaError_t answer(Value *to, Value value) {
    if (!to) return report(cudaErrorInvalidValue);
    *to = value;
    return cudaSuccess;
}

}  // namespace cu2cl_ref
