// SPDX-License-Identifier: 0BSD
// How a call begins and ends: the mutex, the last error, error names, and giving up.
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <set>

#include "cu2cl_internal.h"

namespace cu2cl_detail {
namespace {

std::mutex &mutex() {
    static std::mutex *const mutex = new std::mutex;  // outlives the program's static objects
    return *mutex;
}

thread_local bool holdsMutex = false;
thread_local cu2clError_t lastError = cu2clSuccess;

struct ErrorText {
    cu2clError_t error;
    const char *name, *description;
};

// CUDA's own words, since programs print and compare them.
#define ERROR(name, description) {cu2cl##name, "cuda" #name, description}
const ErrorText errorTexts[] = {
    ERROR(Success, "no error"),
    ERROR(ErrorInvalidValue, "invalid argument"),
    ERROR(ErrorMemoryAllocation, "out of memory"),
    ERROR(ErrorInitializationError, "initialization error"),
    ERROR(ErrorCudartUnloading, "driver shutting down"),
    ERROR(ErrorProfilerDisabled, "profiler disabled while using external profiling tool"),
    ERROR(ErrorProfilerNotInitialized, "profiler not initialized: call cudaProfilerInitialize()"),
    ERROR(ErrorProfilerAlreadyStarted, "profiler already started"),
    ERROR(ErrorProfilerAlreadyStopped, "profiler already stopped"),
    ERROR(ErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR(ErrorInvalidPitchValue, "invalid pitch argument"),
    ERROR(ErrorInvalidSymbol, "invalid device symbol"),
    ERROR(ErrorInvalidHostPointer, "invalid host pointer"),
    ERROR(ErrorInvalidDevicePointer, "invalid device pointer"),
    ERROR(ErrorInvalidTexture, "invalid texture reference"),
    ERROR(ErrorInvalidTextureBinding, "texture is not bound to a pointer"),
    ERROR(ErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    ERROR(ErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    ERROR(ErrorAddressOfConstant, "invalid address of constant"),
    ERROR(ErrorTextureFetchFailed, "fetch from texture failed"),
    ERROR(ErrorTextureNotBound, "cannot fetch from a texture that is not bound"),
    ERROR(ErrorSynchronizationError, "incorrect use of __syncthreads()"),
    ERROR(ErrorInvalidFilterSetting, "linear filtering not supported for non-float type"),
    ERROR(ErrorInvalidNormSetting, "read as normalized float not supported for data type"),
    ERROR(ErrorMixedDeviceExecution,
          "device emulation mode and device execution mode cannot be mixed"),
    ERROR(ErrorNotYetImplemented, "feature not yet implemented"),
    ERROR(ErrorMemoryValueTooLarge, "memory size or pointer value too large to fit in 32 bit"),
    ERROR(ErrorStubLibrary, "CUDA driver is a stub library"),
    ERROR(ErrorInsufficientDriver, "CUDA driver version is insufficient for CUDA runtime version"),
    ERROR(ErrorCallRequiresNewerDriver, "API call is not supported in the installed CUDA driver"),
    ERROR(ErrorInvalidSurface, "invalid surface reference"),
    ERROR(ErrorDuplicateVariableName, "duplicate global variable looked up by string name"),
    ERROR(ErrorDuplicateTextureName, "duplicate texture looked up by string name"),
    ERROR(ErrorDuplicateSurfaceName, "duplicate surface looked up by string name"),
    ERROR(ErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable"),
    ERROR(ErrorIncompatibleDriverContext, "incompatible driver context"),
    ERROR(ErrorMissingConfiguration, "__global__ function call is not configured"),
    ERROR(ErrorPriorLaunchFailure, "unspecified launch failure in prior launch"),
    ERROR(ErrorLaunchMaxDepthExceeded, "launch would exceed maximum depth of nested launches"),
    ERROR(ErrorLaunchFileScopedTex,
          "launch failed because kernel uses unsupported, file-scoped textures (texture objects"
          " are supported)"),
    ERROR(ErrorLaunchFileScopedSurf,
          "launch failed because kernel uses unsupported, file-scoped surfaces (surface objects"
          " are supported)"),
    ERROR(ErrorSyncDepthExceeded,
          "cudaDeviceSynchronize failed because caller's grid depth exceeds "
          "cudaLimitDevRuntimeSyncDepth"),
    ERROR(ErrorLaunchPendingCountExceeded,
          "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount"),
    ERROR(ErrorInvalidDeviceFunction, "invalid device function"),
    ERROR(ErrorNoDevice, "no CUDA-capable device is detected"),
    ERROR(ErrorInvalidDevice, "invalid device ordinal"),
    ERROR(ErrorDeviceNotLicensed, "device doesn't have valid Grid license"),
    ERROR(ErrorSoftwareValidityNotEstablished, "integrity checks failed"),
    ERROR(ErrorStartupFailure, "startup failure in cuda runtime"),
    ERROR(ErrorInvalidKernelImage, "device kernel image is invalid"),
    ERROR(ErrorDeviceUninitialized, "invalid device context"),
    ERROR(ErrorMapBufferObjectFailed, "mapping of buffer object failed"),
    ERROR(ErrorUnmapBufferObjectFailed, "unmapping of buffer object failed"),
    ERROR(ErrorArrayIsMapped, "array is mapped"),
    ERROR(ErrorAlreadyMapped, "resource already mapped"),
    ERROR(ErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"),
    ERROR(ErrorAlreadyAcquired, "resource already acquired"),
    ERROR(ErrorNotMapped, "resource not mapped"),
    ERROR(ErrorNotMappedAsArray, "resource not mapped as array"),
    ERROR(ErrorNotMappedAsPointer, "resource not mapped as pointer"),
    ERROR(ErrorECCUncorrectable, "uncorrectable ECC error encountered"),
    ERROR(ErrorUnsupportedLimit, "limit is not supported on this architecture"),
    ERROR(ErrorDeviceAlreadyInUse, "exclusive-thread device already in use by a different thread"),
    ERROR(ErrorPeerAccessUnsupported, "peer access is not supported between these two devices"),
    ERROR(ErrorInvalidPtx, "a PTX JIT compilation failed"),
    ERROR(ErrorInvalidGraphicsContext, "invalid OpenGL or DirectX context"),
    ERROR(ErrorNvlinkUncorrectable, "uncorrectable NVLink error detected during the execution"),
    ERROR(ErrorJitCompilerNotFound, "PTX JIT compiler library not found"),
    ERROR(ErrorUnsupportedPtxVersion,
          "the provided PTX was compiled with an unsupported toolchain."),
    ERROR(ErrorJitCompilationDisabled, "PTX JIT compilation was disabled"),
    ERROR(ErrorUnsupportedExecAffinity, "the provided execution affinity is not supported"),
    ERROR(ErrorUnsupportedDevSideSync,
          "the provided PTX contains unsupported call to cudaDeviceSynchronize"),
    ERROR(ErrorContained, "Invalid access of peer GPU memory over nvlink or a hardware error"),
    ERROR(ErrorInvalidSource, "device kernel image is invalid"),
    ERROR(ErrorFileNotFound, "file not found"),
    ERROR(ErrorSharedObjectSymbolNotFound, "shared object symbol not found"),
    ERROR(ErrorSharedObjectInitFailed, "shared object initialization failed"),
    ERROR(ErrorOperatingSystem, "OS call failed or operation not supported on this OS"),
    ERROR(ErrorInvalidResourceHandle, "invalid resource handle"),
    ERROR(ErrorIllegalState, "the operation cannot be performed in the present state"),
    ERROR(ErrorLossyQuery, "attempted introspection would be semantically lossy"),
    ERROR(ErrorSymbolNotFound, "named symbol not found"),
    ERROR(ErrorNotReady, "device not ready"),
    ERROR(ErrorIllegalAddress, "an illegal memory access was encountered"),
    ERROR(ErrorLaunchOutOfResources, "too many resources requested for launch"),
    ERROR(ErrorLaunchTimeout, "the launch timed out and was terminated"),
    ERROR(ErrorLaunchIncompatibleTexturing, "launch uses incompatible texturing mode"),
    ERROR(ErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    ERROR(ErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    ERROR(ErrorSetOnActiveProcess, "cannot set while device is active in this process"),
    ERROR(ErrorContextIsDestroyed, "context is destroyed"),
    ERROR(ErrorAssert, "device-side assert triggered"),
    ERROR(ErrorTooManyPeers, "peer mapping resources exhausted"),
    ERROR(ErrorHostMemoryAlreadyRegistered,
          "part or all of the requested memory range is already mapped"),
    ERROR(ErrorHostMemoryNotRegistered,
          "pointer does not correspond to a registered memory region"),
    ERROR(ErrorHardwareStackError, "hardware stack error"),
    ERROR(ErrorIllegalInstruction, "an illegal instruction was encountered"),
    ERROR(ErrorMisalignedAddress, "misaligned address"),
    ERROR(ErrorInvalidAddressSpace, "operation not supported on global/shared address space"),
    ERROR(ErrorInvalidPc, "invalid program counter"),
    ERROR(ErrorLaunchFailure, "unspecified launch failure"),
    ERROR(ErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    ERROR(ErrorTensorMemoryLeak, "tensor memory not completely freed"),
    ERROR(ErrorNotPermitted, "operation not permitted"),
    ERROR(ErrorNotSupported, "operation not supported"),
    ERROR(ErrorSystemNotReady, "system not yet initialized"),
    ERROR(ErrorSystemDriverMismatch,
          "system has unsupported display driver / cuda driver combination"),
    ERROR(ErrorCompatNotSupportedOnDevice,
          "forward compatibility was attempted on non supported HW"),
    ERROR(ErrorMpsConnectionFailed,
          "MPS client failed to connect to the MPS control daemon or the MPS server"),
    ERROR(ErrorMpsRpcFailure,
          "the remote procedural call between the MPS server and the MPS client failed"),
    ERROR(ErrorMpsServerNotReady, "MPS server is not ready to accept new MPS client requests"),
    ERROR(ErrorMpsMaxClientsReached,
          "the hardware resources required to create MPS client have been exhausted"),
    ERROR(ErrorMpsMaxConnectionsReached,
          "the hardware resources required to support device connections have been exhausted"),
    ERROR(ErrorMpsClientTerminated, "the MPS client has been terminated by the server"),
    ERROR(ErrorCdpNotSupported,
          "is using CUDA Dynamic Parallelism, but the current configuration, like MPS, does not"
          " support it"),
    ERROR(ErrorCdpVersionMismatch,
          "unsupported interaction between different versions of CUDA Dynamic Parallelism"),
    ERROR(ErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    ERROR(ErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture"),
    ERROR(ErrorStreamCaptureMerge,
          "operation would result in a merge of separate capture sequences"),
    ERROR(ErrorStreamCaptureUnmatched, "capture was not ended in the same stream as it began"),
    ERROR(ErrorStreamCaptureUnjoined, "capturing stream has unjoined work"),
    ERROR(ErrorStreamCaptureIsolation, "dependency created on uncaptured work in another stream"),
    ERROR(ErrorStreamCaptureImplicit,
          "operation would make the legacy stream depend on a capturing blocking stream"),
    ERROR(ErrorCapturedEvent,
          "operation not permitted on an event last recorded in a capturing stream"),
    ERROR(ErrorStreamCaptureWrongThread,
          "attempt to terminate a thread-local capture sequence from another thread"),
    ERROR(ErrorTimeout, "wait operation timed out"),
    ERROR(ErrorGraphExecUpdateFailure,
          "the graph update was not performed because it included changes which violated "
          "constraints specific to instantiated graph update"),
    ERROR(ErrorExternalDevice, "an async error has occured in external entity outside of CUDA"),
    ERROR(ErrorInvalidClusterSize,
          "a kernel launch error has occurred due to cluster misconfiguration"),
    ERROR(ErrorFunctionNotLoaded,
          "the function handle is not loaded when calling an API that requires a loaded "
          "function"),
    ERROR(ErrorInvalidResourceType,
          "one or more resources passed in are not valid resource types for the operation"),
    ERROR(ErrorInvalidResourceConfiguration,
          "one or more resources are insufficient or non-applicable for the operation"),
    ERROR(ErrorUnknown, "unknown error"),
    ERROR(ErrorApiFailureBase, "api failure base"),
};
#undef ERROR

ErrorText textOf(cu2clError_t error) {
    for (const ErrorText &text : errorTexts) {
        if (text.error == error) return text;
    }
    return {error, "unrecognized error code", "unrecognized error code"};
}

std::atomic<bool> isRefusalMissed{false};

void report(const char *format, va_list arguments) {
    std::fputs("cu2cl: ", stderr);
    std::vfprintf(stderr, format, arguments);
    std::fputc('\n', stderr);
}

}  // namespace

void fail(cu2clError_t error) { throw Failure{error}; }

void warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
}

void stop(const char *format, ...) {
    std::ios_base::Init streams;  // this may run before std::cout is constructed
    std::cout.flush();
    std::fflush(nullptr);
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
    std::fflush(stderr);
    std::_Exit(EXIT_FAILURE);  // the program's destructors would carry on as if all were well
}

void refuse(cu2clError_t error, const std::string &reason) {
    static auto &given = *new std::set<std::string>;
    std::fflush(stdout);
    if (given.insert(reason).second) {
        warn("%s (%s)", reason.c_str(), textOf(error).name);
        if (cu2cl_probe_refused) cu2cl_probe_refused(reason.c_str());
    }
    throw Failure{error, true};
}

void forgetLastError() { lastError = cu2clSuccess; }
void noteRefusedLaunch() { isRefusalMissed = true; }

void stopIfRefusalWasMissed() {
    if (isRefusalMissed) stop("the results are wrong: the program ignored a launch that failed");
}

Locked::Locked() : taken_(!holdsMutex) {
    if (taken_) mutex().lock();
    holdsMutex = true;
}

Locked::~Locked() {
    if (!taken_) return;
    holdsMutex = false;
    mutex().unlock();
}

Unlocked::Unlocked() {
    holdsMutex = false;
    mutex().unlock();
}

Unlocked::~Unlocked() {
    mutex().lock();
    holdsMutex = true;
}

cu2clError_t runCall(void (*body)(void *), void *context) {
    Locked locked;
    try {
        body(context);
        if (state().exiting && !onLibraryThread()) waitFor(allWork());  // no later chance comes
        return cu2clSuccess;
    } catch (const Failure &failure) {
        return lastError = failure.error;
    } catch (const std::bad_alloc &) {
        return lastError = cu2clErrorMemoryAllocation;
    }
}

}  // namespace cu2cl_detail

using namespace cu2cl_detail;

cu2clError_t cu2clGetLastError() {
    cu2clError_t error = cu2clPeekAtLastError();
    lastError = cu2clSuccess;
    return error;
}

cu2clError_t cu2clPeekAtLastError() {
    if (lastError) isRefusalMissed = false;
    return lastError;
}

const char *cu2clGetErrorName(cu2clError_t error) { return textOf(error).name; }
const char *cu2clGetErrorString(cu2clError_t error) { return textOf(error).description; }
