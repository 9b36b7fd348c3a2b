// SPDX-License-Identifier: 0BSD
// From the host's call of a kernel to a checked launch, which the probe gets to see.
#include <string.h>
#include <unwind.h>

#include <map>

#include "runtime.h"

namespace cu2cl_ref {
namespace {

struct Configuration {
    dim3 grid, block;
    size_t sharedBytes;
    cudaStream_t stream;
    bool isCooperative;
    Configuration *outer;  // an argument of a launch may itself launch
};

__thread Configuration *configured;
__thread KernelInfo *inquiry;

const void *functionAround(const void *inside) {
    static std::mutex guard;
    static auto &known = *new std::map<const void *, const void *>;
    Lock lock(guard);
    const void *&start = known[inside];
    if (!start) start = _Unwind_FindEnclosingFunction(const_cast<void *>(inside));
    if (!start) giveUp("a kernel has no unwinding information");
    return start;
}

cudaError_t check(const KernelInfo &kernel, const Configuration &c) {
    const size_t threads = size_t(c.block.x) * c.block.y * c.block.z;
    const bool blockFits = c.block.x <= 1024 && c.block.y <= 1024 && c.block.z <= 64;
    const bool gridFits = c.grid.x <= INT_MAX && c.grid.y <= 65535 && c.grid.z <= 65535;
    const size_t blocks = size_t(c.grid.x) * c.grid.y * c.grid.z;
    if (!blockFits || !gridFits || !threads || threads > 1024 || !blocks)
        return cudaErrorInvalidConfiguration;
    if (threads > kernel.mostThreads || c.sharedBytes > sharedLimit(kernel.address))
        return cudaErrorInvalidValue;
    if (!c.isCooperative) return cudaSuccess;
    int each = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel.address, threads, c.sharedBytes);
    return blocks > size_t(each) * multiprocessors ? cudaErrorCooperativeLaunchTooLarge
                                                   : cudaSuccess;
}

void keepArguments(Launch &launch, const void *const *values) {
    constexpr size_t alignment = 128;  // for any parameter
    const Signature &signature = *launch.kernel.signature;
    size_t room = alignment;
    for (size_t i = 0; i < signature.count; ++i) room += signature.sizes[i] + alignment;
    launch.storage.resize(room);
    void *next = launch.storage.data();
    for (size_t i = 0; i < signature.count; ++i) {
        const size_t bytes = signature.sizes[i];
        launch.arguments.push_back(std::align(alignment, bytes, next, room));
        next = (char *)memcpy(next, values[i], bytes) + bytes;
        room -= bytes;
    }
}

void runUnderProbe(const Launch &launch, bool inGraph) {
    struct Context {
        const Launch &launch;
        std::vector<cu2cl_probe_block> blocks;
    } context = {launch, probeBlocks()};
    std::vector<cu2cl_probe_argument> arguments;
    for (size_t i = 0; i < launch.arguments.size(); ++i)
        arguments.push_back({launch.arguments[i], launch.kernel.signature->sizes[i]});
    const cu2cl_probe_launch seen = {
        launch.kernel.address, nullptr, nullptr, deviceName,
        {launch.grid.x, launch.grid.y, launch.grid.z},
        {launch.block.x, launch.block.y, launch.block.z},
        launch.sharedBytes, arguments.data(), arguments.size(), inGraph, &context,
        [](void *self) { runGrid(static_cast<Context *>(self)->launch); },
        [](void *) { return int(!deviceHasFailed()); },
        [](void *self, const cu2cl_probe_block **list) {
            const auto &blocks = static_cast<Context *>(self)->blocks;
            *list = blocks.data();
            return blocks.size();
        },
        [](void *, void *to, const cu2cl_probe_block *b) { memcpy(to, b->start, b->bytes); }};
    cu2cl_probe_run(&seen);
}

cudaError_t prepare(const KernelInfo &kernel, const Configuration &c, const void *const *values,
                    Work &work) {
    if (auto error = check(kernel, c)) return report(error);
    if (!values && kernel.signature->count) return report(cudaErrorInvalidValue);
    const auto launch =
        std::make_shared<Launch>(Launch{kernel, c.grid, c.block, c.sharedBytes, c.isCooperative});
    keepArguments(*launch, values);
    Bindings bindings;
    if (auto error = presentBindings(bindings)) return error;
    work.run = [launch, bindings](bool inGraph) {
        static std::mutex oneAtATime;
        Lock lock(oneAtATime);
        for (auto [reference, handle] : bindings) *reference = handle;
        if (cu2cl_probe_is_tracing && cu2cl_probe_is_tracing()) runUnderProbe(*launch, inGraph);
        else runGrid(*launch);
    };
    return cudaSuccess;
}

cudaError_t start(const KernelInfo &kernel, const Configuration &c, const void *const *values) {
    Work work;
    if (auto error = prepare(kernel, c, values, work)) return error;
    return submit(c.stream, std::move(work));
}

}  // namespace

void configure(dim3 grid, dim3 block, size_t sharedBytes, cudaStream_t stream) {
    if (onDevice) giveUp("a kernel launches a kernel, which the CPU reference cannot do");
    configured = new Configuration{grid, block, sharedBytes, stream, false, configured};
}

__attribute__((noinline)) const void *here() { return __builtin_return_address(0); }

void entered(const void *inside, const char *name, unsigned mostThreads, const Signature &signature,
             const void *const *values) {
    const KernelInfo kernel = {functionAround(inside), name, mostThreads, &signature};
    if (inquiry) return void(*inquiry = kernel);
    if (!configured) giveUp("kernel " + std::string(name) + " is called without a launch");
    const std::unique_ptr<Configuration> configuration(configured);
    configured = configuration->outer;
    start(kernel, *configuration, values);
}

// Calls the kernel with no arguments. On the host it only passes them on, and they go unread.
KernelInfo kernelAt(const void *address) {
    KernelInfo kernel = {};
    inquiry = &kernel;
    reinterpret_cast<void (*)()>(const_cast<void *>(address))();
    inquiry = nullptr;
    if (kernel.address != address) giveUp("it uses a function that is not a kernel as one");
    return kernel;
}

cudaError_t kernelWork(const cudaKernelNodeParams &node, Work &work) {
    if (!node.func) return report(cudaErrorInvalidDeviceFunction);
    if (node.extra) giveUp("it passes a kernel's arguments as `extra`");
    const Configuration configuration = {node.gridDim, node.blockDim, node.sharedMemBytes};
    return prepare(kernelAt(node.func), configuration, node.kernelParams, work);
}

}  // namespace cu2cl_ref

using namespace cu2cl_ref;

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **values,
                             size_t sharedBytes, cudaStream_t stream) {
    if (!kernel) return report(cudaErrorInvalidDeviceFunction);
    return start(kernelAt(kernel), {grid, block, sharedBytes, stream, false}, values);
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **values,
                                        size_t sharedBytes, cudaStream_t stream) {
    if (!kernel) return report(cudaErrorInvalidDeviceFunction);
    return start(kernelAt(kernel), {grid, block, sharedBytes, stream, true}, values);
}
