// The launches of calls.cu in plain OpenCL, with no events, profiling or flushes. This is linked
// into the translation, and takes only the device and the context from the support library.
#include <vector>

#include "cu2cl_opencl.h"
#include "timing.h"

namespace {

const char *source = R"(
__kernel void nothing() {}

__kernel void step_(__global float *to, __global const float *from, __global const float *rise,
                    float factor, int count) {
    int i = get_global_id(0);
    if (i < count) to[i] = from[i] + factor * rise[i];
}

__kernel void follow(__global ulong *table, int which) {
    ((__global float *)table[which])[get_local_id(0)] += 1;
}
)";

cl_context context;
cl_command_queue queue;
cl_program program;

void finish() { expect(clFinish(queue) == CL_SUCCESS, "clFinish"); }

void launch(cl_kernel kernel) {
    const size_t size = threads;
    cl_int status =
        clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, &size, 0, nullptr, nullptr);
    expect(status == CL_SUCCESS, "clEnqueueNDRangeKernel");
}

void copy(void *to, const void *from, size_t bytes) {
    clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, bytes, 0, nullptr, nullptr);
}

template <class T> T *onDevice(const std::vector<T> &values) {
    void *data = clSVMAlloc(context, CL_MEM_READ_WRITE, values.size() * sizeof(T), 0);
    expect(data, "clSVMAlloc");
    copy(data, values.data(), values.size() * sizeof(T));
    return static_cast<T *>(data);
}

std::vector<float> filled(float value) { return std::vector<float>(threads, value); }

bool holds(const float *data, float expected) {
    std::vector<float> values(threads);
    copy(values.data(), data, threads * sizeof(float));
    return values == filled(expected);
}

Workload empty(bool waits) {
    cl_kernel kernel = clCreateKernel(program, "nothing", nullptr);
    auto call = [=](int) {
        launch(kernel);
        if (waits) clFinish(queue);
    };
    return {call, finish};
}

Workload steps() {
    cl_kernel kernel = clCreateKernel(program, "step_", nullptr);
    float *a = onDevice(filled(1)), *b = onDevice(filled(0)), *rise = onDevice(filled(2));
    auto call = [=](int i) {
        const float factor = float(i);
        const int count = threads + i;
        clSetKernelArgSVMPointer(kernel, 0, i % 2 ? a : b);
        clSetKernelArgSVMPointer(kernel, 1, i % 2 ? b : a);
        clSetKernelArgSVMPointer(kernel, 2, rise);
        clSetKernelArg(kernel, 3, sizeof factor, &factor);
        clSetKernelArg(kernel, 4, sizeof count, &count);
        launch(kernel);
    };
    for (int i = 0; i < 4; ++i) call(i);
    expect(holds(a, 13), "step");
    return {call, finish};
}

Workload storedPointers() {
    cl_kernel kernel = clCreateKernel(program, "follow", nullptr);
    std::vector<float *> arrays = {onDevice(filled(1)), onDevice(filled(5))};
    float **table = onDevice(arrays);
    clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 2 * sizeof(float *), arrays.data());
    auto call = [=](int i) {
        const int which = i % 2;
        clSetKernelArgSVMPointer(kernel, 0, table);
        clSetKernelArg(kernel, 1, sizeof which, &which);
        launch(kernel);
    };
    for (int i = 0; i < 3; ++i) call(i);
    expect(holds(arrays[0], 3) && holds(arrays[1], 6), "follow");
    return {call, finish};
}

bool setUp() {
    cl_device_id device = cu2clGetOpenCLDevice();
    context = cu2clGetOpenCLContext();
    cl_bitfield svm = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, nullptr);
    if (!svm) return false;
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    expect(!clBuildProgram(program, 1, &device, "", nullptr, nullptr), "clBuildProgram");
    return true;
}

Workload workloadFor(Launch kind) {
    static const bool isReady = setUp();
    if (!isReady) return {};
    if (kind == Launch::Step) return steps();
    if (kind == Launch::StoredPointers) return storedPointers();
    return empty(kind == Launch::Awaited);
}

__attribute__((constructor)) void joinIn() { bareLaunch = workloadFor; }

}  // namespace
