// SPDX-License-Identifier: 0BSD
// Names devices, and notices when one is reset.
#include <map>
#include <string>

#include "tracking.h"

using namespace cu2cl_tracking;

int cu2cl_tracking::currentDevice() {
    CUdevice device = 0;
    CU2CL_DRIVER(cuCtxGetDevice)(&device);
    return device;
}

const char *cu2cl_tracking::deviceName(int device) {
    static auto &names = *new std::map<int, std::string>;
    if (!names.count(device)) {
        char name[256] = "";
        CU2CL_DRIVER(cuDeviceGetName)(name, sizeof name, device);
        names[device] = name;
    }
    return names[device].c_str();
}

static cudaError_t reportName(cudaError_t error, const cudaDeviceProp *properties) {
    if (error == cudaSuccess && cu2cl_probe_device) cu2cl_probe_device(properties->name);
    return error;
}

CU2CL_WRAP(cudaError_t, cudaGetDeviceProperties, cudaDeviceProp *properties, int device) {
    return reportName(__real_cudaGetDeviceProperties(properties, device), properties);
}

// The name that CUDA 12's header substitutes.
CU2CL_WRAP(cudaError_t, cudaGetDeviceProperties_v2, cudaDeviceProp *properties, int device) {
    return reportName(__real_cudaGetDeviceProperties_v2(properties, device), properties);
}

static cudaError_t reset(cudaError_t (*real)()) {
    if (!isTracing()) return real();
    Lock lock(mutex());
    cudaError_t error = real();
    int device;
    if (error == cudaSuccess && cudaGetDevice(&device) == cudaSuccess) {
        forgetAllocations(device);
        forgetArrays(device);
        forgetVariableAddresses(device);
    }
    return error;
}

CU2CL_WRAP(cudaError_t, cudaDeviceReset) { return reset(__real_cudaDeviceReset); }
CU2CL_WRAP(cudaError_t, cudaThreadExit) { return reset(__real_cudaThreadExit); }
