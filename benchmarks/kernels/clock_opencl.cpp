// Times the kernels of any OpenCL program, into which it is preloaded. It waits for each, since an
// event's span includes some of the launch, and less of it when the device is already busy.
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

Talk talk;
std::mutex launching;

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

void report(cl_kernel kernel, cl_event event) {
    if (clWaitForEvents(1, &event)) Talk::fail("a kernel failed");
    talk.report(nameOf(kernel).c_str(), timeOf(event, CL_PROFILING_COMMAND_END) -
                                            timeOf(event, CL_PROFILING_COMMAND_START));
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
    if (talk.isTiming()) clFinish(queue);
    cl_event own, *event = wantedEvent || !talk.isTiming() ? wantedEvent : &own;
    cl_int status =
        enqueue(queue, kernel, dimensions, offset, global, local, waitCount, waitList, event);
    if (status != CL_SUCCESS) return status;
    if (talk.isTiming()) report(kernel, *event);
    if (event == &own) clReleaseEvent(own);
    if (talk.afterLaunch()) talk.finish();
    return status;
}
