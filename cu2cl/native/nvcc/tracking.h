// SPDX-License-Identifier: 0BSD
// Reports a real CUDA program's launches to the probe. The linker diverts the program's runtime
// calls to the wrappers in this folder, which change nothing that the program can ask about.
#ifndef CU2CL_TRACKING_H
#define CU2CL_TRACKING_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <mutex>
#include <vector>

#include "../probe/cu2cl_probe.h"

#undef cudaGetDeviceProperties  // a macro in CUDA 12, and both of its names are wrapped

// Begins the wrapper of `name`. The real function is weak, as not every toolkit has every one.
#define CU2CL_WRAP(Result, name, ...)                                                              \
    extern "C" __attribute__((weak)) Result __real_##name(__VA_ARGS__);                            \
    extern "C" Result __wrap_##name(__VA_ARGS__)

// One of the driver's functions. Unlike the runtime's, they leave cudaGetLastError alone.
#define CU2CL_DRIVER(name) CU2CL_DRIVER_(name)  // expands a name to its present version
#define CU2CL_DRIVER_(name)                                                                        \
    [] {                                                                                           \
        static void *const function = cu2cl_tracking::driverSymbol(#name);                         \
        return reinterpret_cast<decltype(&name)>(function);                                        \
    }()

namespace cu2cl_tracking {

// Held throughout a recorded launch, and for any use of what is tracked.
using Lock = std::lock_guard<std::recursive_mutex>;
inline std::recursive_mutex &mutex() {
    static auto *const forever = new std::recursive_mutex;  // destructors call CUDA too
    return *forever;
}

inline bool isTracing() { return cu2cl_probe_is_tracing && cu2cl_probe_is_tracing(); }

// The stream that a call means. `_ptsz` functions take the null stream for the thread's own.
inline cudaStream_t perThread(cudaStream_t stream) { return stream ? stream : cudaStreamPerThread; }

// driver.cpp
void *driverSymbol(const char *name);
void copyFromDevice(void *to, const void *from, size_t bytes);
void fillOnDevice(void *start, int byte, size_t bytes);
void copyBox(const CUDA_MEMCPY3D &copy);

// memory.cpp and variables.cpp
void addAllocations(std::vector<cu2cl_probe_block> &blocks);
bool addVariables(std::vector<cu2cl_probe_block> &blocks);  // false if they cannot be found yet
void forgetAllocations(int device);
void forgetVariableAddresses(int device);
size_t roomAt(const void *address);  // to the end of its allocation

// textures.cpp
void addTextures(std::vector<cu2cl_probe_block> &blocks);
bool readTexture(void *to, const void *start);  // false if the block is not one of these
void forgetArrays(int device);

// waiting.cpp
bool isCapturing(cudaStream_t stream);
bool waitForDevice();

// devices.cpp
int currentDevice();
const char *deviceName(int device);

}  // namespace cu2cl_tracking

#endif
