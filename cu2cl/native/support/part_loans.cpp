// SPDX-License-Identifier: 0BSD
// Buffers for the program's pointers, which OpenCL libraries need.
//
// Without SVM, device memory is a buffer already. With it, OpenCL 2.0 says that a buffer made over
// an SVM block with CL_MEM_USE_HOST_PTR is that same memory. The driver is tested for that once.
// Where it does not hold, and for the other kinds of memory, the library works on a staged copy.
#include "part_loans.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "cu2cl_binaries.h"

namespace cu2cl_detail {
namespace {

const char stagingSource[] = R"(
__kernel void copy(__global UNIT *to, __global const UNIT *from, ulong count) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) to[i] = from[i];
}

// Operands may interleave, as two rows of a matrix do, so only what has changed goes back.
__kernel void merge(__global UNIT *to, __global const UNIT *after, ulong count,
                    __global const UNIT *before) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        UNIT changes = after[i] ^ before[i];
        __global uchar *bytes = (__global uchar *)(to + i);
        __global const uchar *fresh = (__global const uchar *)(after + i);
        for (uint b = 0; changes && b < sizeof(UNIT); ++b) {
            if (((uchar *)&changes)[b]) bytes[b] = fresh[b];
        }
    }
}
)";

// An argument of those kernels: an SVM pointer or a buffer.
struct StagingSide {
    const void *pointer;
    cl_mem buffer;
};

// With `before`, it merges.
cl_int tryCopyOnDevice(Stream &stream, StagingSide to, StagingSide from, size_t bytes,
                       cl_mem before = nullptr) {
    const bool inWords = (uintptr_t(to.pointer) | uintptr_t(from.pointer) | bytes) % 4 == 0;
    const cl_ulong count = inWords ? bytes / 4 : bytes;
    // NVIDIA's driver refuses a kernel whose argument was once an SVM pointer and is now a buffer,
    // so each mix has a program of its own.
    const std::string options = std::string(inWords ? "-DUNIT=uint" : "-DUNIT=uchar") +
                                " -DMIX=" + std::to_string(2 * !to.buffer + !from.buffer);
    cl_kernel kernel = ownKernel(stream.device, stagingSource, options, before ? "merge" : "copy");
    cl_uint index = 0;
    for (const StagingSide &side : {to, from}) {
        cl_int status = side.buffer ? clSetKernelArg(kernel, index, sizeof(cl_mem), &side.buffer)
                                    : clSetKernelArgSVMPointer(kernel, index, side.pointer);
        if (status) return status;
        ++index;
    }
    check(clSetKernelArg(kernel, 2, sizeof count, &count), "staging memory");
    if (before) check(clSetKernelArg(kernel, 3, sizeof before, &before), "staging memory");
    const size_t local = std::min<size_t>(256, stream.device.maxThreads);
    const size_t global = std::min<size_t>(count / local + 1, 4096) * local;
    return stream.tryEnqueue(clEnqueueNDRangeKernel, kernel, 1, nullptr, &global, &local);
}

void copyOnDevice(Stream &stream, StagingSide to, StagingSide from, size_t bytes,
                  cl_mem before = nullptr) {
    check(tryCopyOnDevice(stream, to, from, bytes, before), "staging memory");
}

// Where its alias starts.
char *baseOf(const Allocation &allocation) {
    return allocation.pieceBytes ? allocation.start : allocation.svm->start;
}

cl_mem createAlias(const Allocation &allocation) {
    const size_t bytes = allocation.pieceBytes ? allocation.pieceBytes : allocation.svm->bytes;
    return clCreateBuffer(state().context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes,
                          baseOf(allocation), nullptr);
}

// Writes through each view and reads through the other, twice, since a driver that only copies
// would still be right the first time.
bool tryAlias(Device &device, Placing placing) {
    using Words = std::array<cl_uint, 64>;
    constexpr size_t bytes = sizeof(Words);
    Stream &stream = *device.service;
    AllocationPtr other = allocate(Memory::Device, bytes, device);
    AllocationPtr memory = allocate(Memory::Device, bytes, device, placing);
    auto write = [&](const AllocationPtr &allocation, cl_uint value) {
        Words words;
        words.fill(value);
        copyNow(device, baseOf(*allocation), words.data(), bytes);
    };
    auto holds = [&](const AllocationPtr &allocation, cl_uint value) {
        Words words{};
        copyNow(device, words.data(), baseOf(*allocation), bytes);
        return std::count(words.begin(), words.end(), value) == long(words.size());
    };
    // A kernel writes, so that a copy that the driver keeps on the host is out of date.
    auto writeOnDevice = [&](StagingSide to, cl_uint value) {
        write(other, value);
        const cl_int status = tryCopyOnDevice(stream, to, {baseOf(*other), nullptr}, bytes);
        write(other, 0);
        return status == CL_SUCCESS;
    };
    if (!writeOnDevice({baseOf(*memory), nullptr}, 1)) return false;
    memory->alias = createAlias(*memory);
    if (!memory->alias) return false;
    const StagingSide alias{nullptr, memory->alias};
    for (cl_uint value : {1, 3}) {
        if (tryCopyOnDevice(stream, {baseOf(*other), nullptr}, alias, bytes) ||
            !holds(other, value) || !writeOnDevice(alias, value + 1) || !holds(memory, value + 1) ||
            !writeOnDevice({baseOf(*memory), nullptr}, value + 2)) {
            return false;
        }
    }
    return true;
}

// OpenCL promises nothing for a buffer that starts inside a block, so that has a test of its own.
bool aliasWorks(const Allocation &allocation, Device &device) {
    if (std::getenv("CU2CL_TEST_STAGING")) return false;  // it lets tests take the other path
    if (allocation.pieceBytes) {
        static const bool worksInside = tryAlias(device, Placing::WithLibrarys);
        return worksInside;
    }
    static const bool works = tryAlias(device, Placing::Alone);
    return works;
}

// The buffer that is this very memory, if there is one.
BufferPlace placeWithoutCopy(const char *address, Device &device) {
    if (!state().svm) return findBuffer(address);
    Allocation &allocation = *findAllocation(address);
    // Memory that migrates is mapped and guarded by its address, which a buffer would not follow.
    if (!allocation.svm || allocation.migrates) return {};
    if (!allocation.alias && aliasWorks(allocation, device)) {
        allocation.alias = createAlias(allocation);
    }
    return {allocation.alias, size_t(address - baseOf(allocation))};
}

}  // namespace

// Makes the memory the device's, and gives its address there.
char *Loans::claim(const void *address, size_t bytes) {
    const Range range(address, bytes);
    const AllocationPtr &allocation = range.allocation;
    require(allocation && bytes);
    char *onDevice = twinAddress(allocation, range.address);
    if (claimed_.insert(allocation).second) {
        moveToDevice(*allocation, stream);
        if (allocation->twin) twinReturns_.push_back(lendTwin(allocation, stream));
    }
    return onDevice;
}

cl_mem Loans::stage(char *address, size_t bytes, Access access) {
    const Allocation &allocation = *findAllocation(address);
    const BufferPlace place = findBuffer(address);
    const bool isSvm = bool(allocation.svm);
    cl_mem copy = temporary(bytes);
    if (place.buffer) {
        check(stream.tryEnqueue(clEnqueueCopyBuffer, place.buffer, copy, place.offset, 0, bytes),
              "staging memory");
    } else if (isSvm) {
        copyOnDevice(stream, {nullptr, copy}, {address, nullptr}, bytes);
    } else {
        check(stream.tryEnqueue(clEnqueueWriteBuffer, copy, CL_FALSE, 0, bytes, address),
              "staging memory");
    }
    if (access == Access::Read) return copy;

    if (place.buffer) {
        stagedReturns_.push_back([=](Stream &stream) {
            auto [buffer, offset] = place;
            check(stream.tryEnqueue(clEnqueueCopyBuffer, copy, buffer, 0, offset, bytes),
                  "staging memory");
        });
        return copy;
    }
    cl_mem before = temporary(bytes);
    check(stream.tryEnqueue(clEnqueueCopyBuffer, copy, before, 0, 0, bytes), "staging memory");
    stagedReturns_.push_back([=](Stream &stream) {
        if (isSvm) return copyOnDevice(stream, {address, nullptr}, {nullptr, copy}, bytes, before);
        std::shared_ptr<char[]> both(new char[2 * bytes]);
        for (cl_mem buffer : {before, copy}) {
            char *to = both.get() + (buffer == copy ? bytes : 0);
            check(stream.tryEnqueue(clEnqueueReadBuffer, buffer, CL_FALSE, 0, bytes, to),
                  "staging memory");
        }
        runOnHost(stream, [=] { mergeChanges(address, both.get(), both.get() + bytes, bytes); });
    });
    return copy;
}

BufferPlace Loans::borrow(const void *address, size_t bytes, Access access, size_t unit) {
    char *onDevice = claim(address, bytes);
    BufferPlace place = placeWithoutCopy(onDevice, stream.device);
    if (place.buffer && place.offset % unit == 0) return place;
    return {stage(onDevice, bytes, access), 0};
}

cl_mem Loans::borrowAtStart(const void *address, size_t bytes, Access access) {
    size_t unit = deviceInfo<cl_uint>(stream.device.id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    // A part of a buffer over SVM is one more thing that a driver would have to get right.
    const bool mayDivide = !state().svm || state().sharesAllMemory;
    const BufferPlace place = borrow(address, bytes, access, mayDivide ? unit : SIZE_MAX);
    if (!place.offset) return place.buffer;
    const cl_buffer_region region{place.offset, bytes};
    cl_int status;
    cl_mem part =
        clCreateSubBuffer(place.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    check(status, "dividing a buffer");
    parts_.emplace_back(part, clReleaseMemObject);  // OpenCL keeps it for its commands
    return part;
}

// Allocating is slow on a GPU. A queue runs in order, so its next work can have the same buffers.
cl_mem Loans::temporary(size_t bytes) {
    bytes = std::max(bytes, allocationAlignment);
    auto spare = stream.spareBuffers.lower_bound(bytes);
    if (spare != stream.spareBuffers.end() && spare->first / 2 <= bytes) {
        return temporaries_.insert(stream.spareBuffers.extract(spare))->second.get();
    }
    cl_mem buffer = clCreateBuffer(state().context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    require(buffer, cu2clErrorMemoryAllocation);
    temporaries_.emplace(bytes, std::shared_ptr<_cl_mem>(buffer, clReleaseMemObject));
    return buffer;
}

// A stream keeps at most a small share of the device's memory, and prefers what it used last.
void Loans::keepTemporaries() {
    const size_t limit = stream.device.globalBytes / 64;
    size_t kept = 0;
    for (Buffers *buffers : {&temporaries_, &stream.spareBuffers}) {
        for (auto each = buffers->begin(); each != buffers->end();) {
            kept += each->first;
            each = kept > limit ? buffers->erase(each) : std::next(each);
        }
    }
    stream.spareBuffers.merge(temporaries_);
}

void Loans::giveBack() {
    stream.unmarked = true;
    for (const Operation &operation : stagedReturns_) operation(stream);
    for (const AllocationPtr &allocation : claimed_) noteUse(*allocation, stream);
    for (const Operation &operation : twinReturns_) operation(stream);
    clFlush(stream.queue);
    keepTemporaries();
}

void requireReachable(const std::string &library, const void *address, size_t bytes) {
    const AllocationPtr allocation = findAllocation(address);
    if (!allocation) {
        refuse(cu2clErrorInvalidValue, library + " was given memory that the device cannot reach");
    }
    const size_t room = allocation->start + allocation->bytes - static_cast<const char *>(address);
    if (bytes <= room) return;
    refuse(cu2clErrorInvalidValue, library + " was given an operand that overruns its allocation");
}

void withLoans(Stream &stream, const std::function<void(Loans &)> &work) {
    if (cu2cl_probe_library_call) cu2cl_probe_library_call();
    SpareRandomState spare;  // libraries build their kernels when they first need them
    Loans loans(stream);
    try {
        work(loans);
    } catch (...) {
        loans.giveBack();
        throw;
    }
    loans.giveBack();
}

cl_kernel ownKernel(Device &device, const char *source, const std::string &options,
                    const char *name) {
    struct Built {
        cl_program program = nullptr;
        std::map<std::string, cl_kernel> kernels;
    };
    static auto &all = *new std::map<std::tuple<int, const char *, std::string>, Built>;
    Built &built = all[{device.index, source, options}];
    cl_int status;
    if (!built.program) {
        SpareRandomState spare;
        BuildResult made = buildProgram(device, source, "-cl-std=CL1.2 -w " + options);
        built.program = made.program;
        if (!made.program) check(made.status, "reading the library's kernels");
        if (made.status != CL_SUCCESS) {
            stop("the library's kernel %s does not build on %s:\n%s", name, device.name.c_str(),
                 textInfo(clGetProgramBuildInfo, built.program, device.id, CL_PROGRAM_BUILD_LOG)
                     .c_str());
        }
    }
    cl_kernel &kernel = built.kernels[name];
    if (!kernel) {
        kernel = clCreateKernel(built.program, name, &status);
        check(status, "finding one of the library's kernels");
    }
    return kernel;
}

void enqueueOwn(Stream &stream, cl_kernel kernel, size_t global, size_t local) {
    stream.unmarked = true;
    check(clEnqueueNDRangeKernel(stream.queue, kernel, 1, nullptr, &global,
                                 local ? &local : nullptr, 0, nullptr, nullptr),
          "launching one of the library's kernels");
}

}  // namespace cu2cl_detail
