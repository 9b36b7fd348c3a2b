// Times the kernels of any OpenCL program, into which it is preloaded. They run one at a time.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>

#include <mutex>
#include <string>
#include <vector>

#include "clock.h"

#define NEXT(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

namespace {

struct Launch {
    cl_command_queue queue;
    cl_event event;
    std::string kernel;
};

Talk talk;
std::mutex launching;
std::vector<Launch> launches;

std::string nameOf(cl_kernel kernel) {
    size_t size = 0;
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &size);
    std::string name(size, '\0');
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name.data(), nullptr);
    return name;
}

cl_ulong timeOf(cl_event event, cl_profiling_info moment) {
    cl_ulong time;
    if (clGetEventProfilingInfo(event, moment, sizeof time, &time, nullptr)) {
        Talk::fail("a kernel has no time");
    }
    return time;
}

[[noreturn]] void reportAll() {
    if (clWaitForEvents(1, &launches.back().event)) Talk::fail("a kernel failed");
    for (const Launch &launch : launches) {
        clWaitForEvents(1, &launch.event);
        talk.report(launch.kernel.c_str(), timeOf(launch.event, CL_PROFILING_COMMAND_END) -
                                               timeOf(launch.event, CL_PROFILING_COMMAND_START));
    }
    talk.finish();
}

}  // namespace

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int *status) {
    return NEXT(clCreateCommandQueue)(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *given,
                                                    cl_int *status) {
    std::vector<cl_queue_properties> all = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE};
    for (; given && *given; given += 2) {
        if (*given == CL_QUEUE_PROPERTIES) all[1] |= given[1];
        else all.insert(all.end(), given, given + 2);
    }
    all.push_back(0);
    return NEXT(clCreateCommandQueueWithProperties)(context, device, all.data(), status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint waitCount, const cl_event *waitList, cl_event *wantedEvent) {
    static auto enqueue = NEXT(clEnqueueNDRangeKernel);
    std::lock_guard lock(launching);
    talk.beforeLaunch();
    std::vector<cl_event> waits(waitList, waitList + waitCount);
    if (!launches.empty() && launches.back().queue != queue) {
        clFlush(launches.back().queue);
        waits.push_back(launches.back().event);
    }
    cl_event event;
    cl_int status = enqueue(queue, kernel, dimensions, offset, global, local, waits.size(),
                            waits.empty() ? nullptr : waits.data(),
                            talk.isTiming() ? &event : wantedEvent);
    if (status != CL_SUCCESS) return status;
    if (talk.isTiming()) {
        if (wantedEvent) clRetainEvent(*wantedEvent = event);
        clRetainCommandQueue(queue);
        launches.push_back({queue, event, nameOf(kernel)});
    }
    if (talk.afterLaunch()) reportAll();
    return status;
}
