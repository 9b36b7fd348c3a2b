// The launches of calls.cu in plain OpenCL, at their cheapest: no events, no profiling, no flushes
// and no other allocations. The support library only chooses the device, so that it is the same.
#include <utility>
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

void timeEmptyLaunches() {
    cl_kernel kernel = clCreateKernel(program, "nothing", nullptr);
    report("launch", "No arguments", microseconds([&](int) { launch(kernel); }, finish));
    auto launchAndWait = [&](int) {
        launch(kernel);
        clFinish(queue);
    };
    report("launch", "Launch and wait", microseconds(launchAndWait, finish));
}

void timeSteps() {
    cl_kernel kernel = clCreateKernel(program, "step_", nullptr);
    float *a = onDevice(filled(1)), *b = onDevice(filled(0)), *rise = onDevice(filled(2));
    auto call = [&](int i) {
        const float factor = float(i);
        const int count = threads + i;
        clSetKernelArgSVMPointer(kernel, 0, b);
        clSetKernelArgSVMPointer(kernel, 1, a);
        clSetKernelArgSVMPointer(kernel, 2, rise);
        clSetKernelArg(kernel, 3, sizeof factor, &factor);
        clSetKernelArg(kernel, 4, sizeof count, &count);
        launch(kernel);
        std::swap(a, b);
    };
    for (int i = 0; i < 4; ++i) call(i);
    expect(holds(a, 13), "step");
    report("launch", "Five arguments", microseconds(call, finish));
}

void timeStoredPointers() {
    cl_kernel kernel = clCreateKernel(program, "follow", nullptr);
    std::vector<float *> arrays = {onDevice(filled(1)), onDevice(filled(5))};
    float **table = onDevice(arrays);
    clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 2 * sizeof(float *), arrays.data());
    auto call = [&](int i) {
        const int which = i % 2;
        clSetKernelArgSVMPointer(kernel, 0, table);
        clSetKernelArg(kernel, 1, sizeof which, &which);
        launch(kernel);
    };
    for (int i = 0; i < 3; ++i) call(i);
    expect(holds(arrays[0], 3) && holds(arrays[1], 6), "follow");
    report("launch", "Stored pointers", microseconds(call, finish));
}

}  // namespace

int main() {
    cl_device_id device = cu2clGetOpenCLDevice();
    context = cu2clGetOpenCLContext();
    cl_bitfield svm = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, nullptr);
    if (!svm) return EXIT_SUCCESS;
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    expect(!clBuildProgram(program, 1, &device, "", nullptr, nullptr), "clBuildProgram");
    timeEmptyLaunches();
    timeSteps();
    timeStoredPointers();
}
