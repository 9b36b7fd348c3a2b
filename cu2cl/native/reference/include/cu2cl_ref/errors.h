// SPDX-License-Identifier: 0BSD
// CUDA's error codes.
#pragma once

#define CU2CL_REF_ERRORS(row)                                                                  \
    row(InvalidValue, 1) row(MemoryAllocation, 2) row(InitializationError, 3)                  \
    row(CudartUnloading, 4) row(ProfilerDisabled, 5) row(ProfilerNotInitialized, 6)            \
    row(ProfilerAlreadyStarted, 7) row(ProfilerAlreadyStopped, 8) row(InvalidConfiguration, 9) \
    row(InvalidPitchValue, 12) row(InvalidSymbol, 13) row(InvalidHostPointer, 16)              \
    row(InvalidDevicePointer, 17) row(InvalidTexture, 18) row(InvalidTextureBinding, 19)       \
    row(InvalidChannelDescriptor, 20) row(InvalidMemcpyDirection, 21)                          \
    row(AddressOfConstant, 22) row(TextureFetchFailed, 23) row(TextureNotBound, 24)            \
    row(SynchronizationError, 25) row(InvalidFilterSetting, 26) row(InvalidNormSetting, 27)    \
    row(MixedDeviceExecution, 28) row(NotYetImplemented, 31) row(MemoryValueTooLarge, 32)      \
    row(StubLibrary, 34) row(InsufficientDriver, 35) row(CallRequiresNewerDriver, 36)          \
    row(InvalidSurface, 37) row(DuplicateVariableName, 43) row(DuplicateTextureName, 44)       \
    row(DuplicateSurfaceName, 45) row(DevicesUnavailable, 46)                                  \
    row(IncompatibleDriverContext, 49) row(MissingConfiguration, 52)                           \
    row(PriorLaunchFailure, 53) row(LaunchMaxDepthExceeded, 65) row(LaunchFileScopedTex, 66)   \
    row(LaunchFileScopedSurf, 67) row(SyncDepthExceeded, 68)                                   \
    row(LaunchPendingCountExceeded, 69) row(InvalidDeviceFunction, 98) row(NoDevice, 100)      \
    row(InvalidDevice, 101) row(DeviceNotLicensed, 102)                                        \
    row(SoftwareValidityNotEstablished, 103) row(StartupFailure, 127)                          \
    row(InvalidKernelImage, 200) row(DeviceUninitialized, 201) row(MapBufferObjectFailed, 205) \
    row(UnmapBufferObjectFailed, 206) row(NoKernelImageForDevice, 209)                         \
    row(ECCUncorrectable, 214) row(UnsupportedLimit, 215) row(DeviceAlreadyInUse, 216)         \
    row(PeerAccessUnsupported, 217) row(InvalidPtx, 218) row(InvalidGraphicsContext, 219)      \
    row(NvlinkUncorrectable, 220) row(JitCompilerNotFound, 221)                                \
    row(UnsupportedPtxVersion, 222) row(InvalidSource, 300) row(FileNotFound, 301)             \
    row(SharedObjectSymbolNotFound, 302) row(SharedObjectInitFailed, 303)                      \
    row(OperatingSystem, 304) row(InvalidResourceHandle, 400) row(IllegalState, 401)           \
    row(SymbolNotFound, 500) row(NotReady, 600) row(IllegalAddress, 700)                       \
    row(LaunchOutOfResources, 701) row(LaunchTimeout, 702)                                     \
    row(LaunchIncompatibleTexturing, 703) row(PeerAccessAlreadyEnabled, 704)                   \
    row(PeerAccessNotEnabled, 705) row(SetOnActiveProcess, 708) row(ContextIsDestroyed, 709)   \
    row(Assert, 710) row(TooManyPeers, 711) row(HostMemoryAlreadyRegistered, 712)              \
    row(HostMemoryNotRegistered, 713) row(HardwareStackError, 714)                             \
    row(IllegalInstruction, 715) row(MisalignedAddress, 716) row(InvalidAddressSpace, 717)     \
    row(InvalidPc, 718) row(LaunchFailure, 719) row(CooperativeLaunchTooLarge, 720)            \
    row(NotPermitted, 800) row(NotSupported, 801) row(StreamCaptureUnsupported, 900)           \
    row(StreamCaptureInvalidated, 901) row(StreamCaptureMerge, 902)                            \
    row(StreamCaptureUnmatched, 903) row(StreamCaptureUnjoined, 904)                           \
    row(StreamCaptureIsolation, 905) row(StreamCaptureImplicit, 906) row(CapturedEvent, 907)   \
    row(StreamCaptureWrongThread, 908) row(Timeout, 909) row(GraphExecUpdateFailure, 910)      \
    row(Unknown, 999) row(ApiFailureBase, 10000)

#define CU2CL_REF_ENUMERATOR(name, value) cudaError##name = value,
typedef enum cudaError { cudaSuccess = 0, CU2CL_REF_ERRORS(CU2CL_REF_ENUMERATOR) } cudaError_t;
