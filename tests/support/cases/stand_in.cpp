// Makes the real device pass for a lesser one, as STAND_IN says, by intercepting OpenCL's calls.
//
// coarse: no fine-grained SVM, and 1 GiB of its own. PoCL would forgive a missing map or unmap,
//         so they are checked here.
// small:  no doubles, 256 threads per block and 16 KiB of local memory.
// old:    no SVM.
// nvidia: that vendor's name, on a driver that lacks clSetCommandQueueProperty.
#include <dlfcn.h>

#include <map>
#include <mutex>

#include "cases.h"
#include "cu2cl_opencl.h"

#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

namespace {

bool is(const char *kind) { return getenv("STAND_IN") && !strcmp(getenv("STAND_IN"), kind); }

struct Block {
    size_t bytes;
    bool mapped;
    cl_event map;
};

std::mutex mutex;
// First made and last destroyed, since static objects of the cases call OpenCL.
std::map<const char *, Block> blocks __attribute__((init_priority(150)));
std::map<cl_kernel, std::map<size_t, const void *>> arguments __attribute__((init_priority(150)));

std::map<cl_kernel, std::vector<void *>> lists __attribute__((init_priority(150)));
cl_kernel lastLaunched;

Block *blockOf(const void *address) {
    auto next = blocks.upper_bound(static_cast<const char *>(address));
    if (next == blocks.begin()) return nullptr;
    --next;
    return address < next->first + next->second.bytes ? &next->second : nullptr;
}

bool deviceOwns(const void *address) { return !blockOf(address) || !blockOf(address)->mapped; }

}  // namespace

int svmAllocations = 0, svmLists = 0;

bool isCoarse() { return is("coarse"); }

size_t svmBytes() {
    std::lock_guard<std::mutex> lock(mutex);
    size_t bytes = 0;
    for (auto &[start, block] : blocks) bytes += block.bytes;
    return bytes;
}

bool wasListed(const void *address) {
    std::lock_guard<std::mutex> lock(mutex);
    for (void *listed : lists[lastLaunched]) {
        if (blockOf(listed) == blockOf(address)) return true;
    }
    return !is("coarse");
}

bool hostOwns(const void *address) {
    std::lock_guard<std::mutex> lock(mutex);
    Block *block = blockOf(address);
    if (!is("coarse") || !block) return true;
    cl_int status = CL_COMPLETE;
    if (block->map) {
        clGetEventInfo(block->map, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, 0);
    }
    return block->mapped && status == CL_COMPLETE;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *value,
                       size_t *needed) {
    cl_int status = REAL(clGetDeviceInfo)(device, what, size, value, needed);
    auto *number = static_cast<cl_ulong *>(value);
    if (is("coarse") && what == CL_DEVICE_SVM_CAPABILITIES) *number = 1;
    if (is("coarse") && what == CL_DEVICE_HOST_UNIFIED_MEMORY) *static_cast<cl_bool *>(value) = 0;
    if (is("coarse") && what == CL_DEVICE_GLOBAL_MEM_SIZE) *number = 1 << 30;
    if (is("old") && what == CL_DEVICE_SVM_CAPABILITIES) *number = 0;
    if (is("small") && what == CL_DEVICE_DOUBLE_FP_CONFIG) *number = 0;
    if (is("small") && what == CL_DEVICE_MAX_WORK_GROUP_SIZE) *number = 256;
    if (is("small") && what == CL_DEVICE_LOCAL_MEM_SIZE) *number = 16384;
    return status;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t size, void *value,
                         size_t *needed) {
    cl_int status = REAL(clGetPlatformInfo)(platform, what, size, value, needed);
    if (is("nvidia") && what == CL_PLATFORM_NAME && value) memcpy(value, "NVIDIA", 6);
    return status;
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment) {
    EXPECT(!is("coarse") || !(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER));
    void *made = REAL(clSVMAlloc)(context, flags, bytes, alignment);
    std::lock_guard<std::mutex> lock(mutex);
    ++svmAllocations;
    if (made) blocks[static_cast<char *>(made)] = {bytes, false, nullptr};
    return made;
}

void clSVMFree(cl_context context, void *address) {
    {
        std::lock_guard<std::mutex> lock(mutex);
        EXPECT(blocks.erase(static_cast<char *>(address)));
    }
    REAL(clSVMFree)(context, address);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *address,
                       size_t bytes, cl_uint count, const cl_event *waits, cl_event *event) {
    cl_int status =
        REAL(clEnqueueSVMMap)(queue, blocking, flags, address, bytes, count, waits, event);
    std::lock_guard<std::mutex> lock(mutex);
    Block &block = *blockOf(address);
    EXPECT(!block.mapped);
    block.mapped = true;
    block.map = event ? *event : nullptr;
    if (event) clRetainEvent(*event);
    return status;
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *address, cl_uint count,
                         const cl_event *waits, cl_event *event) {
    std::lock_guard<std::mutex> lock(mutex);
    EXPECT(blockOf(address)->mapped);
    blockOf(address)->mapped = false;
    return REAL(clEnqueueSVMUnmap)(queue, address, count, waits, event);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                          size_t bytes, cl_uint count, const cl_event *waits, cl_event *event) {
    {
        std::lock_guard<std::mutex> lock(mutex);
        EXPECT(deviceOwns(to) && deviceOwns(from));
    }
    return REAL(clEnqueueSVMMemcpy)(queue, blocking, to, from, bytes, count, waits, event);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *address) {
    std::lock_guard<std::mutex> lock(mutex);
    arguments[kernel][index] = address;
    return REAL(clSetKernelArgSVMPointer)(kernel, index, address);
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info what, size_t bytes,
                           const void *list) {
    std::lock_guard<std::mutex> lock(mutex);
    auto *first = static_cast<void *const *>(list);
    lists[kernel].assign(first, first + bytes / sizeof(void *));
    ++svmLists;
    return REAL(clSetKernelExecInfo)(kernel, what, bytes, list);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint count, const cl_event *waits, cl_event *event) {
    {
        std::lock_guard<std::mutex> lock(mutex);
        for (auto [index, address] : arguments[kernel]) EXPECT(deviceOwns(address));
        arguments.erase(kernel);
        for (void *listed : lists[kernel]) EXPECT(blockOf(listed) && deviceOwns(listed));
        lastLaunched = kernel;
    }
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, local, count, waits,
                                        event);
}
