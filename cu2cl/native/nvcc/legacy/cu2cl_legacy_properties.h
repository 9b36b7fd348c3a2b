// SPDX-License-Identifier: 0BSD
// Gives cudaDeviceProp back the fields that CUDA 13 removed, filled from the device's attributes.

#define CU2CL_REMOVED_FIELDS                                                                       \
    int clockRate, computeMode, cooperativeMultiDeviceLaunch, deviceOverlap,                       \
        kernelExecTimeoutEnabled, maxTexture1DLinear, memoryClockRate,                             \
        singleToDoublePrecisionPerfRatio

#ifdef __cplusplus
struct cu2cl_properties : cudaDeviceProp {
    CU2CL_REMOVED_FIELDS;
#if __cplusplus < 201703L  // where a derived struct is no aggregate, this allows `= {0}`
    cu2cl_properties() = default;
    cu2cl_properties(int) : cu2cl_properties() {}
#endif
};
#else
typedef struct cu2cl_properties {
    struct cudaDeviceProp;  // lends its fields, under -fms-extensions
    CU2CL_REMOVED_FIELDS;
} cu2cl_properties;
#endif

static inline int cu2cl_attribute(enum cudaDeviceAttr attr, int device) {
    int value = 0;
    cudaDeviceGetAttribute(&value, attr, device);
    return value;
}

static inline cudaError_t cu2cl_get_properties(struct cu2cl_properties *prop, int device) {
    cudaError_t error = cudaGetDeviceProperties((struct cudaDeviceProp *)prop, device);
    if (error != cudaSuccess) return error;
    prop->clockRate = cu2cl_attribute(cudaDevAttrClockRate, device);
    prop->computeMode = cu2cl_attribute(cudaDevAttrComputeMode, device);
    prop->cooperativeMultiDeviceLaunch = 0;  // its function is gone too
    prop->deviceOverlap = prop->asyncEngineCount > 0;
    prop->kernelExecTimeoutEnabled = cu2cl_attribute(cudaDevAttrKernelExecTimeout, device);
    prop->maxTexture1DLinear = cu2cl_attribute(cudaDevAttrMaxTexture1DLinearWidth, device);
    prop->memoryClockRate = cu2cl_attribute(cudaDevAttrMemoryClockRate, device);
    prop->singleToDoublePrecisionPerfRatio =
        cu2cl_attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, device);
    return cudaSuccess;
}

static inline cudaError_t cu2cl_choose_device(int *device, const struct cu2cl_properties *prop) {
    return cudaChooseDevice(device, (const struct cudaDeviceProp *)prop);
}

#undef CU2CL_REMOVED_FIELDS
#define cudaDeviceProp cu2cl_properties
#define cudaGetDeviceProperties cu2cl_get_properties
#define cudaChooseDevice cu2cl_choose_device
