// SPDX-License-Identifier: 0BSD
// Each thread's last error, the device's lasting failure, and the errors' names and texts.
#include <atomic>
#include <utility>

#include "runtime.h"

namespace cu2cl_ref {
namespace {
__thread cudaError_t lastError;
std::atomic<cudaError_t> failure, noticed;
}  // namespace

cudaError_t report(cudaError_t error) {
    if (error != cudaSuccess && error != cudaErrorNotReady) lastError = error;
    return error;
}

void failDevice(cudaError_t error) { failure = error; }
bool deviceHasFailed() { return failure.load(std::memory_order_relaxed) != cudaSuccess; }
cudaError_t noticeFailure() { return report(noticed = failure.load()); }
cudaError_t knownFailure() { return report(noticed); }
void forgetFailure() { noticed = failure = lastError = cudaSuccess; }

}  // namespace cu2cl_ref

using namespace cu2cl_ref;

cudaError_t cudaPeekAtLastError() { return knownFailure(), lastError; }
cudaError_t cudaGetLastError() { return knownFailure(), std::exchange(lastError, cudaSuccess); }

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(name, value) case value: return "cudaError" #name;
    switch (int(error)) {
        case cudaSuccess: return "cudaSuccess";
        CU2CL_REF_ERRORS(NAME)
        default: return "unrecognized error code";
    }
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
        case cudaSuccess: return "no error";
        case cudaErrorInvalidValue: return "invalid argument";
        case cudaErrorMemoryAllocation: return "out of memory";
        case cudaErrorInitializationError: return "initialization error";
        case cudaErrorInvalidConfiguration: return "invalid configuration argument";
        case cudaErrorInvalidPitchValue: return "invalid pitch argument";
        case cudaErrorInvalidSymbol: return "invalid device symbol";
        case cudaErrorInvalidDevicePointer: return "invalid device pointer";
        case cudaErrorInvalidMemcpyDirection: return "invalid copy direction for memcpy";
        case cudaErrorInvalidDeviceFunction: return "invalid device function";
        case cudaErrorNoDevice: return "no CUDA-capable device is detected";
        case cudaErrorInvalidDevice: return "invalid device ordinal";
        case cudaErrorUnsupportedLimit: return "limit is not supported on this architecture";
        case cudaErrorInvalidResourceHandle: return "invalid resource handle";
        case cudaErrorIllegalState: return "the operation cannot be performed in the present state";
        case cudaErrorNotReady: return "device not ready";
        case cudaErrorIllegalAddress: return "an illegal memory access was encountered";
        case cudaErrorLaunchOutOfResources: return "too many resources requested for launch";
        case cudaErrorAssert: return "device-side assert triggered";
        case cudaErrorHostMemoryAlreadyRegistered:
            return "part or all of the requested memory range is already mapped";
        case cudaErrorHostMemoryNotRegistered:
            return "pointer does not correspond to a registered memory region";
        case cudaErrorLaunchFailure: return "unspecified launch failure";
        case cudaErrorCooperativeLaunchTooLarge: return "too many blocks in cooperative launch";
        case cudaErrorNotSupported: return "operation not supported";
        case cudaErrorStreamCaptureUnsupported:
            return "operation not permitted when stream is capturing";
        case cudaErrorUnknown: return "unknown error";
        default: break;
    }
    const char *name = cudaGetErrorName(error);
    if (name[0] == 'u') return name;
    giveUp("it asks for the text of " + std::string(name) + ", which the CPU reference lacks");
}
