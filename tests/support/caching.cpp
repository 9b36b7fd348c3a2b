// Runs the kernel whose source is its argument, and prints how its program was made and its result.
// DRIVER makes the real driver pass for another, by intercepting OpenCL's calls.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cu2cl.h"
#include "cu2cl_opencl.h"

#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

static bool is(const char *kind) { return getenv("DRIVER") && !strcmp(getenv("DRIVER"), kind); }

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *sizes, cl_int *status) {
    printf("source ");
    return REAL(clCreateProgramWithSource)(context, count, texts, sizes, status);
}

static bool fromBinary = false;

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *each, cl_int *status) {
    printf("binary ");
    fromBinary = true;
    if (is("refusing")) return nullptr;
    return REAL(clCreateProgramWithBinary)(context, count, devices, sizes, binaries, each, status);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info what, size_t size,
                          void *value, size_t *needed) {
    if (is("nameless") && fromBinary) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return REAL(clGetKernelArgInfo)(kernel, index, what, size, value, needed);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info what, size_t size, void *value,
                        size_t *needed) {
    if (what == CL_PROGRAM_BINARY_SIZES && is("crashing")) abort();
    if (what == CL_PROGRAM_BINARY_SIZES && is("exiting")) exit(3);
    for (volatile bool spins = what == CL_PROGRAM_BINARY_SIZES && is("slow"); spins;) continue;
    return REAL(clGetProgramInfo)(program, what, size, value, needed);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *value,
                       size_t *needed) {
    cl_int status = REAL(clGetDeviceInfo)(device, what, size, value, needed);
    if (value && what == CL_DRIVER_VERSION && is("newer")) ++*static_cast<char *>(value);
    if (value && what == CL_DEVICE_NAME && is("renamed")) ++*static_cast<char *>(value);
    return status;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t size, void *value,
                         size_t *needed) {
    cl_int status = REAL(clGetPlatformInfo)(platform, what, size, value, needed);
    if (value && what == CL_PLATFORM_NAME && is("other")) ++*static_cast<char *>(value);
    if (value && what == CL_PLATFORM_NAME && is("nvidia")) memcpy(value, "NVIDIA", 6);
    return status;
}

// NVIDIA's driver has this function of OpenCL 1.0, and PoCL's place for it is empty.
extern "C" cl_int clSetCommandQueueProperty(cl_command_queue, cl_command_queue_properties, cl_bool,
                                            cl_command_queue_properties *) {
    return CL_INVALID_OPERATION;
}

static char text[4096] = "__kernel void put(__global int *to) { *to = 7; }";
extern "C" const cu2cl_detail::Source put_cl = {"put.cl", text, 0};

void put(int *to) { cu2clEnqueue(put, to); }

CU2CL_MODULE(put_cl) { cu2cl_module.addKernel("put", put); }

int main(int, char **arguments) {
    snprintf(text, sizeof text, "%s", arguments[1]);
    if (getenv("CU2CL_START")) printf("main ");
    if (is("nvidia")) return 0;  // the likeness ends at a launch
    int count = 0;
    cu2clGetDeviceCount(&count);
    for (int device = 0; device < count; ++device) {
        int *memory, value = 0;
        cu2clSetDevice(device);
        cu2clMalloc(&memory, sizeof value);
        cu2clLaunch(1, 1), put(memory);
        cu2clMemcpy(&value, memory, sizeof value, cu2clMemcpyDeviceToHost);
        printf("%d;", value);
    }
}
