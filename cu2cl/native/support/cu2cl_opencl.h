// SPDX-License-Identifier: 0BSD
// The OpenCL objects behind the library, for carrying on in plain OpenCL.
//
// The library owns what these calls return, so do not release it. A pointer from cu2clMalloc is an
// SVM pointer of the context, if that has SVM. Each call gives null for a handle that is not valid.
#ifndef CU2CL_OPENCL_H
#define CU2CL_OPENCL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 200
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#endif
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

#include "cu2cl_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// The one context, which holds every device that cu2clGetDeviceCount counts.
cl_context cu2clGetOpenCLContext(void);

// The calling thread's current device.
cl_device_id cu2clGetOpenCLDevice(void);

// A stream's in-order queue. Its commands count as the stream's work when the program waits for
// the stream or its device, and for the default stream's ordering of later library calls.
cl_command_queue cu2clGetOpenCLQueue(cu2clStream_t stream);

// Without SVM, the buffer that a pointer from cu2clMalloc points into, and the offset in bytes.
// With SVM, null.
cl_mem cu2clGetOpenCLBuffer(const void *devPtr, size_t *offset);

// A stub's kernel on the current device. The library sets all its arguments at every launch.
cl_kernel cu2clGetOpenCLKernel(const void *stub);

#ifdef __cplusplus
}
#endif

#endif
