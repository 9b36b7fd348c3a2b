// SPDX-License-Identifier: 0BSD
// Passes each launch that CUDA accepts through the probe.
#include <functional>
#include <map>

#include "tracking.h"

using namespace cu2cl_tracking;

// Declared here because the headers of toolkits before 12.4 lack it, though drivers have it.
extern "C" CUresult cuFuncGetParamInfo(CUfunction, size_t index, size_t *offset, size_t *bytes);

namespace {

struct Kernel {
    const void *stub;
    const char *name;
};

// By whatever a launch may name a kernel with: its stub, or a handle that was got for the stub.
std::map<const void *, Kernel> &kernels() {
    static auto *const forever = new std::map<const void *, Kernel>;
    return *forever;
}

struct Request {
    const void *kernel;
    dim3 grid, block;
    void **arguments;
    size_t sharedBytes;
    cudaStream_t stream;
    bool isCooperative;
};

struct Running {
    std::function<cudaError_t()> start;
    std::vector<cu2cl_probe_block> blocks;
    bool lacksVariables = false;
};

struct Refused {
    cudaError_t error;
};

unsigned long long volume(dim3 size) { return 1ull * size.x * size.y * size.z; }

int limit(CUdevice_attribute attribute) {
    int value = 0;
    CU2CL_DRIVER(cuDeviceGetAttribute)(&value, attribute, currentDevice());
    return value;
}

int limit(CUfunction function, CUfunction_attribute attribute) {
    int value = 0;
    CU2CL_DRIVER(cuFuncGetAttribute)(&value, attribute, function);
    return value;
}

bool fits(dim3 size, CUdevice_attribute limitOfX) {
    const unsigned sizes[] = {size.x, size.y, size.z};
    for (int axis = 0; axis < 3; ++axis) {
        unsigned most = limit(CUdevice_attribute(limitOfX + axis));
        if (sizes[axis] == 0 || sizes[axis] > most) return false;
    }
    return true;
}

bool fitsAtOnce(const Request &request, CUfunction function) {
    int blocks = 0;
    CU2CL_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)
    (&blocks, function, volume(request.block), request.sharedBytes);
    return volume(request.grid) <= 1ull * blocks * limit(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

bool isAcceptable(const Request &request, CUfunction function) {
    size_t threads = limit(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    size_t shared = limit(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    return fits(request.grid, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) &&
           fits(request.block, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) &&
           volume(request.block) <= threads && request.sharedBytes <= shared &&
           (!request.isCooperative || fitsAtOnce(request, function));
}

// Not so for a stream that is capturing or invalid, or once a kernel has failed.
bool runsAtOnce(cudaStream_t stream) {
    CUstreamCaptureStatus status;
    return CU2CL_DRIVER(cuStreamIsCapturing)(stream, &status) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_NONE;
}

std::vector<cu2cl_probe_argument> argumentsOf(const Request &request, CUfunction function) {
    std::vector<cu2cl_probe_argument> list;
    size_t offset, bytes;
    while (request.arguments && CU2CL_DRIVER(cuFuncGetParamInfo)(function, list.size(), &offset,
                                                                 &bytes) == CUDA_SUCCESS)
        list.push_back({request.arguments[list.size()], bytes});
    return list;
}

void run(void *context) {
    if (cudaError_t error = static_cast<Running *>(context)->start()) throw Refused{error};
}

size_t listBlocks(void *context, const cu2cl_probe_block **list) {
    Running &running = *static_cast<Running *>(context);
    if (running.blocks.empty()) {
        addAllocations(running.blocks);
        addTextures(running.blocks);
        running.lacksVariables = !addVariables(running.blocks);
    }
    *list = running.blocks.data();
    return running.blocks.size();
}

int waitForAll(void *context) {
    return !static_cast<Running *>(context)->lacksVariables && waitForDevice();
}

void readBlock(void *, void *to, const cu2cl_probe_block *whole) {
    if (!readTexture(to, whole->start)) copyFromDevice(to, whole->start, whole->bytes);
}

cudaError_t record(const Request &request, Kernel kernel, CUfunction function, Running running) {
    std::vector<cu2cl_probe_argument> arguments = argumentsOf(request, function);
    const dim3 grid = request.grid, block = request.block;
    const cu2cl_probe_launch launch = {
        kernel.stub, kernel.name, nullptr, deviceName(currentDevice()),
        {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, request.sharedBytes,
        arguments.data(), arguments.size(), 0, &running, run, waitForAll, listBlocks, readBlock};
    try {
        cu2cl_probe_run(&launch);
    } catch (const Refused &refused) {
        return refused.error;
    }
    return cudaSuccess;
}

template <class Start>
cudaError_t launch(const Request &request, Start start) {
    if (!isTracing()) return start();
    Lock lock(mutex());
    auto found = kernels().find(request.kernel);
    // Where the runtime call fails, the launch does too, and sets the last error after it.
    cudaFunction_t function;
    bool isReported = found != kernels().end() &&
                      cudaGetFuncBySymbol(&function, found->second.stub) == cudaSuccess &&
                      runsAtOnce(request.stream) && isAcceptable(request, function);
    return isReported ? record(request, found->second, function, {start, {}}) : start();
}

Request requestOf(const cudaLaunchConfig_t &config, const void *kernel, void **arguments,
                  cudaStream_t stream) {
    bool isCooperative = false;
    for (unsigned i = 0; config.attrs && i < config.numAttrs; ++i)
        if (config.attrs[i].id == cudaLaunchAttributeCooperative)
            isCooperative = config.attrs[i].val.cooperative;
    return {kernel, config.gridDim, config.blockDim, arguments, config.dynamicSmemBytes,
            stream, isCooperative};
}

cudaError_t addHandle(cudaError_t error, void **handle, const void *stub) {
    Lock lock(mutex());
    auto found = kernels().find(stub);
    if (error == cudaSuccess && found != kernels().end()) kernels()[*handle] = found->second;
    return error;
}

}  // namespace

CU2CL_WRAP(void, __cudaRegisterFunction, void **module, const char *stub, char *address,
           const char *name, int threadLimit, uint3 *threadIndex, uint3 *blockIndex, dim3 *block,
           dim3 *grid, int *warp) {
    __real___cudaRegisterFunction(module, stub, address, name, threadLimit, threadIndex, blockIndex,
                                  block, grid, warp);
    Lock lock(mutex());
    kernels()[stub] = {stub, name};
}

CU2CL_WRAP(cudaError_t, __cudaGetKernel, void **handle, const void *stub) {
    return addHandle(__real___cudaGetKernel(handle, stub), handle, stub);
}

CU2CL_WRAP(cudaError_t, cudaGetKernel, void **handle, const void *stub) {
    return addHandle(__real_cudaGetKernel(handle, stub), handle, stub);
}

#define CU2CL_WRAP_LAUNCH(name, meant, isCooperative)                                              \
    CU2CL_WRAP(cudaError_t, name, const void *kernel, dim3 grid, dim3 block, void **arguments,     \
               size_t shared, cudaStream_t stream) {                                               \
        return launch({kernel, grid, block, arguments, shared, meant, isCooperative}, [&] {        \
            return __real_##name(kernel, grid, block, arguments, shared, stream);                  \
        });                                                                                        \
    }

#define CU2CL_WRAP_CONFIGURED_LAUNCH(name, meant)                                                  \
    CU2CL_WRAP(cudaError_t, name, const cudaLaunchConfig_t *config, const void *kernel,            \
               void **arguments) {                                                                 \
        auto start = [&] { return __real_##name(config, kernel, arguments); };                     \
        return config ? launch(requestOf(*config, kernel, arguments, meant), start) : start();     \
    }

CU2CL_WRAP_LAUNCH(cudaLaunchKernel, stream, false)
CU2CL_WRAP_LAUNCH(cudaLaunchKernel_ptsz, perThread(stream), false)
CU2CL_WRAP_LAUNCH(__cudaLaunchKernel, stream, false)  // what <<<>>> becomes in CUDA 13
CU2CL_WRAP_LAUNCH(__cudaLaunchKernel_ptsz, perThread(stream), false)
CU2CL_WRAP_LAUNCH(cudaLaunchCooperativeKernel, stream, true)
CU2CL_WRAP_LAUNCH(cudaLaunchCooperativeKernel_ptsz, perThread(stream), true)
CU2CL_WRAP_CONFIGURED_LAUNCH(cudaLaunchKernelExC, config->stream)
CU2CL_WRAP_CONFIGURED_LAUNCH(cudaLaunchKernelExC_ptsz, perThread(config->stream))
