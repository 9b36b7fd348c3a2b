// SPDX-License-Identifier: 0BSD
// Launching a kernel: CUDA's checks, the arguments, and the memory that they reach.
#include "cu2cl_modules.h"
#include "cu2cl_nodes.h"

namespace cu2cl_detail {
namespace {

struct Configuration {
    dim3 grid, block;
    size_t sharedBytes = 0;
    cu2clStream_t stream = nullptr;
    bool isCooperative = false;
};

bool needsWholeGrid(const Kernel &kernel, const Configuration &launch) {
    return kernel.wholeGrid || (launch.isCooperative && !kernel.independentBlocks);
}

// A stack, because an argument of one launch may make another. It is a ring, because an argument
// that throws leaves its configuration behind.
constexpr unsigned maxNesting = 32;
thread_local Configuration configurations[maxNesting];
thread_local unsigned nesting = 0;

// What a launch's pointers lead to, with SVM.
struct Targets {
    Reach reach;
    bool hasNull = false, hasForeign = false;  // among the parameters; foreign is not SVM
    bool hasStray = false;  // one in no allocation, such as `array - 1`, which may lead to any
};

// Calls `visit` with the offset of each word that may be a pointer, and whether it surely is one.
template <class Visit>
void forEachPointer(const Kernel &kernel, const Arguments &arguments, Visit visit) {
    for (auto [parameter, offset] : arguments.list) {
        // In a struct, a word that is an address within an allocation is taken for a pointer.
        bool mayHoldPointers = kernel.indirect && parameter.alignment >= alignof(void *);
        if (!parameter.isPointer && !mayHoldPointers) continue;
        for (size_t at = 0; at < parameter.bytes; at += sizeof(void *)) {
            visit(offset + at, parameter.isPointer);
        }
    }
}

// It also gives each pointer among the arguments the device's form of the address.
Targets findTargets(const Kernel &kernel, Arguments &arguments) {
    Targets targets;
    forEachPointer(kernel, arguments, [&](size_t offset, bool isParameter) {
        char *pointer = arguments.pointerAt(offset);
        AllocationPtr allocation = findNear(pointer);
        if (isParameter && !(allocation && (allocation->svm || allocation->needsTwin))) {
            (pointer ? targets.hasForeign : targets.hasNull) = true;
        }
        targets.hasStray |= isParameter && pointer && !allocation;
        if (!allocation) return;
        if (AllocationPtr original = allocation->original.lock()) {
            targets.reach[original.get()] = original;
        } else if (allocation->migrates || allocation->needsTwin) {
            pointer = deviceAddress(allocation, pointer);
            std::memcpy(&arguments.bytes[offset], &pointer, sizeof pointer);
            targets.reach[allocation.get()] = allocation;
        }
    });
    if (!kernel.indirect && !targets.hasStray) return targets;
    for (const AllocationPtr &each : state().migrating) targets.reach[each.get()] = each;
    targets.reach.insert(state().twinned.begin(), state().twinned.end());
    return targets;
}

// Sets a kernel's arguments, one after another.
class ArgumentSetter {
public:
    ArgumentSetter(const Kernel &kernel, cl_kernel target, bool addresses)
        : kernel_(kernel), target_(target), addresses_(addresses) {}

    void value(const void *bytes, size_t count) {
        advance(clSetKernelArg(target_, index_, count, bytes));
    }

    void buffer(cl_mem buffer) { value(&buffer, sizeof buffer); }

    void pointer(const void *address) {
        if (addresses_) return value(&address, sizeof address);
        if (!address || !state().svm) return buffer(findBuffer(address).buffer);
        advance(clSetKernelArgSVMPointer(target_, index_, address));
    }

private:
    void advance(cl_int status) {
        ++index_;
        if (status == CL_SUCCESS) return;
        stop("parameter %u of kernel %s in %s does not take what the host code passes "
             "(OpenCL error %d)",
             index_, kernel_.name.c_str(), kernel_.module->source.path, status);
    }

    const Kernel &kernel_;
    cl_kernel target_;
    bool addresses_;
    cl_uint index_ = 0;
};

// NVIDIA's driver spends 0.7 microseconds on each listed block at each launch. But there, as on a
// CPU, device memory stays in one place, where any kernel finds it.
bool reachesUnlistedBlocks() {
    return state().sharesAllMemory || (state().nvidia && state().devices.size() == 1);
}

// Tells the driver of the memory that the kernel reaches by other means than pointer arguments.
void declareBlocks(cl_kernel target, const Kernel &kernel, const Arguments &arguments,
                   Device &device) {
    std::vector<void *> blocks{device.scratch->svm->start};  // the list may not be empty
    if (kernel.heap) blocks.push_back(device.heap->svm->start);
    if (kernel.log) blocks.push_back(logBuffer(device).svm->start);
    bool reachesAny = kernel.indirect;
    if (!kernel.indirect) {
        forEachPointer(kernel, arguments, [&](size_t offset, bool) {
            AllocationPtr allocation = findNear(arguments.pointerAt(offset));
            if (allocation && allocation->svm) blocks.push_back(allocation->svm->start);
            reachesAny |= !allocation && arguments.pointerAt(offset);
        });
    }
    if (reachesAny && reachesUnlistedBlocks()) {
        for (const AllocationPtr &each : state().migrating) blocks.push_back(each->svm->start);
    } else if (reachesAny) {
        for (auto [start, allocations] : state().blocks) blocks.push_back(start);
    }
    check(clSetKernelExecInfo(target, CL_KERNEL_EXEC_INFO_SVM_PTRS, blocks.size() * sizeof(void *),
                              blocks.data()),
          "listing a kernel's memory");
}

std::shared_ptr<_cl_mem> packedBuffer(std::vector<char> &bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(state().context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                   bytes.size(), bytes.data(), &status);
    check(status, "packing a kernel's arguments");
    return {buffer, clReleaseMemObject};
}

cl_int enqueueGrid(Stream &stream, cl_kernel target, const Configuration &launch) {
    const dim3 &grid = launch.grid, &block = launch.block;
    const size_t local[] = {block.x, block.y, block.z};
    const size_t global[] = {grid.x * local[0], grid.y * local[1], grid.z * local[2]};
    // Without an event, which would add half to its cost. `Stream::end` makes one when needed.
    cl_int status = clEnqueueNDRangeKernel(stream.queue, target, 3, nullptr, global, local, 0,
                                           nullptr, nullptr);
    stream.unmarked = true;
    if (!state().nvidia) clFlush(stream.queue);  // that driver starts a kernel by itself
    return status;
}

// The hidden parameters that follow the variables.
void setServices(ArgumentSetter &set, const Kernel &kernel, Device &device,
                 const Configuration &launch) {
    if (kernel.dynamicShared) set.value(nullptr, launch.sharedBytes ? launch.sharedBytes : 16);
    if (kernel.heap) set.pointer(heapBuffer(device).start);
    if (kernel.log) set.pointer(logBuffer(device).start);
}

cl_int enqueueWithBuffers(Stream &stream, Kernel &kernel, const Configuration &launch,
                          Arguments &arguments, Bindings &bindings) {
    const BufferEntry *entry = bufferEntry(kernel, stream.device, bindings);
    cl_kernel target = entry ? entry->kernel : build(kernel, stream.device).kernel;
    ArgumentSetter set(kernel, target, false);
    const cl_mem none = stream.device.scratch->deviceBuffer;
    auto bufferAt = [&](const Route &route) {
        return bindings[route].buffer ? bindings[route].buffer : none;
    };
    std::shared_ptr<_cl_mem> packed;
    if (kernel.packed) {
        packed = packedBuffer(arguments.bytes);
        set.buffer(packed.get());
    }
    for (size_t i = 0; !kernel.packed && i < arguments.list.size(); ++i) {
        auto [parameter, offset] = arguments.list[i];
        if (parameter.isPointer) {
            set.buffer(bufferAt({i}));
        } else {
            set.value(&arguments.bytes[offset], parameter.bytes);
        }
    }
    setServices(set, kernel, stream.device, launch);
    if (!entry) return enqueueGrid(stream, target, launch);
    for (const Route &route : entry->routes) {
        if (route.size() > 1) set.buffer(bufferAt(route));
        set.value(&bindings[route].offset, sizeof(size_t));
    }
    set.buffer(none);
    return enqueueGrid(stream, target, launch);
}

cl_int setAndEnqueue(Stream &stream, Kernel &kernel, const Configuration &launch,
                     Arguments &arguments, bool addresses) {
    Device &device = stream.device;
    BuiltKernel &built = build(kernel, device);
    cl_kernel target = addresses ? addressKernel(kernel, device) : built.kernel;
    ArgumentSetter set(kernel, target, addresses);
    std::shared_ptr<_cl_mem> packed;
    if (kernel.packed) {
        packed = packedBuffer(arguments.bytes);
        set.buffer(packed.get());
    } else {
        for (auto [parameter, offset] : arguments.list) {
            if (parameter.isPointer) {
                set.pointer(arguments.pointerAt(offset));
            } else {
                set.value(&arguments.bytes[offset], parameter.bytes);
            }
        }
    }
    setServices(set, kernel, device, launch);
    uint64_t &listed = built.listed[addresses];  // a kernel keeps its list from launch to launch
    if (kernel.indirect ? listed != state().blocksVersion || built.handedOut
                        : kernel.packed || addresses) {
        declareBlocks(target, kernel, arguments, device);
        listed = state().blocksVersion;
    }
    return enqueueGrid(stream, target, launch);
}

// NVIDIA's driver refuses a foreign pointer, and at times a null one. See `addressKernel`.
cl_int enqueueWithSvm(Stream &stream, Kernel &kernel, const Configuration &launch,
                      Arguments &arguments, const Targets &targets) {
    const bool isChecked = state().nvidia && !kernel.packed;
    const bool expectsRefusal =
        isChecked &&
        (targets.hasForeign || (targets.hasNull && build(kernel, stream.device).takingAddresses));
    if (!expectsRefusal) {
        cl_int status = setAndEnqueue(stream, kernel, launch, arguments, false);
        if (status != CL_INVALID_KERNEL_ARGS || !isChecked) return status;
    }
    return setAndEnqueue(stream, kernel, launch, arguments, true);
}

// A kernel's own limit on the block can be lower than the device's, and only a launch shows it.
void checkLaunch(cl_int status, Kernel &kernel, Device &device, const Configuration &launch) {
    if (status == CL_SUCCESS) return;
    size_t shared = build(kernel, device).staticShared + launch.sharedBytes;
    std::string what = "kernel " + kernel.name + " on " + device.name + " with " +
                       std::to_string(launch.block.x) + " x " + std::to_string(launch.block.y) +
                       " x " + std::to_string(launch.block.z) + " threads and " +
                       std::to_string(shared) + " bytes of shared memory per block";
    if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE) {
        refuse(cu2clErrorLaunchOutOfResources, "the block is too large for " + what);
    }
    check(status, ("launching " + what).c_str());
}

// This changes the arguments.
void run(Stream &stream, Kernel &kernel, const Configuration &launch, Arguments &arguments) {
    const bool svm = state().svm;
    Targets targets = svm ? findTargets(kernel, arguments) : Targets();
    Reach &reach = targets.reach;
    Bindings bindings = svm ? Bindings() : findBindings(kernel, arguments, reach);
    std::vector<Operation> afterwards;
    for (auto &[allocation, owner] : reach) {
        moveToDevice(*allocation, stream);
        if (allocation->twin) afterwards.push_back(lendTwin(owner, stream));
    }

    const bool isWholeGrid = needsWholeGrid(kernel, launch);
    if (isWholeGrid) beginGrid(stream, launch.isCooperative);
    auto enqueue = [&] {
        return svm ? enqueueWithSvm(stream, kernel, launch, arguments, targets)
                   : enqueueWithBuffers(stream, kernel, launch, arguments, bindings);
    };
    cl_int status = enqueue();
    const size_t threads = size_t(launch.block.x) * launch.block.y * launch.block.z;
    bool lacksRoom = status == CL_OUT_OF_RESOURCES || status == CL_INVALID_WORK_GROUP_SIZE;
    if (lacksRoom && fitRegisters(kernel, stream.device, threads)) status = enqueue();
    checkLaunch(status, kernel, stream.device, launch);

    stream.logging |= kernel.log;
    if (isWholeGrid) endGrid(stream);
    for (auto &[allocation, owner] : reach) noteUse(*allocation, stream);
    for (const Operation &operation : afterwards) operation(stream);
}

void runCopy(Stream &stream, Kernel &kernel, const Configuration &launch, Arguments arguments) {
    run(stream, kernel, launch, arguments);
}

void runObserved(Stream &stream, Kernel &kernel, const Configuration &launch,
                 const Arguments &arguments, bool inGraph) {
    std::vector<cu2cl_probe_argument> own;
    for (size_t i = 0; i < kernel.parameters.size(); ++i) {
        own.push_back({&arguments.bytes[arguments.list[i].offset], kernel.parameters[i].bytes});
    }
    cu2cl_probe_launch shown{};
    std::memcpy(shown.grid, &launch.grid, sizeof shown.grid);
    std::memcpy(shown.block, &launch.block, sizeof shown.block);
    shown.sharedBytes = launch.sharedBytes;
    shown.arguments = own.data();
    shown.argumentCount = own.size();
    shown.inGraph = inGraph;
    observe(kernel, stream.device, shown, [&] { runCopy(stream, kernel, launch, arguments); });
}

// CUDA's own objections are errors for the program to handle. The device's are also printed.
void checkConfiguration(Kernel &kernel, Device &device, const Configuration &launch) {
    const BuiltKernel &built = build(kernel, device);
    const unsigned grid[] = {launch.grid.x, launch.grid.y, launch.grid.z};
    const unsigned block[] = {launch.block.x, launch.block.y, launch.block.z};
    for (int axis = 0; axis < 3; ++axis) {
        require(grid[axis] && grid[axis] <= unsigned(maxGridSize[axis]) && block[axis] &&
                    block[axis] <= unsigned(maxBlockSize[axis]),
                cu2clErrorInvalidConfiguration);
    }
    size_t threads = size_t(block[0]) * block[1] * block[2];
    require(threads <= maxBlockThreads, cu2clErrorInvalidConfiguration);
    require(threads <= size_t(kernel.maxThreads) && launch.sharedBytes <= built.dynamicSharedLimit);
    constexpr size_t addedShared = 1024;  // what the translation or the driver may have added
    require(built.optedIn || !launch.sharedBytes ||
            built.staticShared + launch.sharedBytes <= defaultSharedBytes + addedShared);

    if (launch.isCooperative && needsWholeGrid(kernel, launch)) {
        requireResident(kernel, device, launch.grid);
    }
    if (threads > device.maxThreads) {
        refuse(cu2clErrorInvalidConfiguration,
               "kernel " + kernel.name + " was launched with " + std::to_string(threads) +
                   " threads per block, but " + device.name + " allows " +
                   std::to_string(device.maxThreads));
    }
    size_t shared = built.staticShared + (kernel.dynamicShared ? launch.sharedBytes : 0);
    shared += built.warpScratch;
    if (shared > device.localBytes) {
        refuse(cu2clErrorLaunchOutOfResources,
               "kernel " + kernel.name + " needs " + std::to_string(shared) +
                   " bytes of shared memory per block, but " + device.name + " has " +
                   std::to_string(device.localBytes));
    }
}

// `arguments` gives only its storage, so that a launch allocates nothing.
Arguments collect(Kernel &kernel, Device &device, const void *const *values, Arguments arguments) {
    arguments.list.clear();
    arguments.bytes.clear();
    arguments.alignment = 1;
    require(values || kernel.parameters.empty());
    for (const Parameter &parameter : kernel.parameters) arguments.add(parameter, *values++);
    for (const std::string &name : kernel.variables) {
        auto found = kernel.module->variables.find(name);
        if (found == kernel.module->variables.end()) {
            stop("kernel %s uses the variable %s, which its CU2CL_MODULE block does not add",
                 kernel.name.c_str(), name.c_str());
        }
        Variable &variable = *found->second;
        if (variable.storageForLaunch) {
            variable.storage[device.index] = variable.storageForLaunch(device);
        }
        arguments.add(describe<void *>(), &storageOf(variable, device)->start);
    }
    if (arguments.bytes.empty()) arguments.bytes.push_back(0);  // a buffer cannot be empty
    arguments.padTo(arguments.alignment);
    return arguments;
}

// A program may change the values that it reads from a node, so they are a copy.
void describeNode(Work &work, const void *stub, const Configuration &launch,
                  const Arguments &arguments) {
    struct Values {
        std::vector<char> bytes;
        std::vector<void *> addresses;
    };
    auto values = std::make_shared<Values>(Values{arguments.bytes, {}});
    for (const Argument &argument : arguments.list) {
        values->addresses.push_back(&values->bytes[argument.offset]);
    }
    work.arguments = values;
    work.kernel = {const_cast<void *>(stub),     launch.grid,              launch.block,
                   unsigned(launch.sharedBytes), values->addresses.data(), nullptr};
}

void launchKernel(const void *stub, const Configuration &launch, const void *const *values) {
    require(stub, cu2clErrorInvalidDeviceFunction);
    auto found = state().kernels.find(stub);
    if (found == state().kernels.end()) {
        stop("the kernel at %p cannot run, because no CU2CL_MODULE block adds it. A template may "
             "have gained an instance since it was translated.",
             stub);
    }
    Kernel &kernel = *found->second;
    StreamPtr stream = findStream(launch.stream);
    require(&stream->device == &currentDevice(), cu2clErrorInvalidResourceHandle);
    try {
        checkConfiguration(kernel, stream->device, launch);
    } catch (const Failure &failure) {
        if (auto &capture = stream->captured.capture) invalidate(*capture, failure.error);
        throw;
    }
    static Arguments &spare = *new Arguments;
    Arguments arguments = collect(kernel, stream->device, values, std::move(spare));
    bool inGraph = bool(stream->captured.capture);
    if (!inGraph && !isObserved()) {  // as `submit` would, but with no copies
        orderWithDefault(*stream);
        run(*stream, kernel, launch, arguments);
        spare = std::move(arguments);
        return;
    }
    Work *work = submit(*stream, cu2clGraphNodeTypeKernel, [=, &kernel](Stream &stream) {
        if (isObserved()) return runObserved(stream, kernel, launch, arguments, inGraph);
        runCopy(stream, kernel, launch, arguments);
    });
    if (work) describeNode(*work, stub, launch, arguments);
}

}  // namespace

void enqueue(const void *stub, std::initializer_list<const void *> arguments) {
    api([&] {
        require(nesting > 0, cu2clErrorMissingConfiguration);
        try {
            launchKernel(stub, configurations[--nesting % maxNesting], arguments.begin());
        } catch (const Failure &failure) {
            if (failure.isRefusal) noteRefusedLaunch();
            throw;
        }
    });
}

}  // namespace cu2cl_detail

using namespace cu2cl_detail;

void cu2clLaunch(dim3 grid, dim3 block, size_t sharedMem, cu2clStream_t stream) {
    configurations[nesting++ % maxNesting] = {grid, block, sharedMem, stream};
}

cu2clError_t cu2clLaunchKernel(const void *func, dim3 grid, dim3 block, void **args,
                               size_t sharedMem, cu2clStream_t stream) {
    return api([&] { launchKernel(func, {grid, block, sharedMem, stream}, args); });
}

cu2clError_t cu2clLaunchCooperativeKernel(const void *func, dim3 grid, dim3 block, void **args,
                                          size_t sharedMem, cu2clStream_t stream) {
    return api([&] { launchKernel(func, {grid, block, sharedMem, stream, true}, args); });
}

cu2clError_t cu2clFuncSetAttribute(const void *func, cu2clFuncAttribute attr, int value) {
    return api([&] {
        BuiltKernel &built = findKernel(func).built[currentDevice().index];
        if (attr == cu2clFuncAttributeMaxDynamicSharedMemorySize) {
            require(value >= 0 && size_t(value) <= optInSharedBytes);
            built.dynamicSharedLimit = value;
            built.optedIn = true;
        } else {
            require(attr == cu2clFuncAttributePreferredSharedMemoryCarveout && value >= -1 &&
                    value <= 100);
            built.carveout = value;
        }
    });
}
