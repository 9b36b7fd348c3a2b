// SPDX-License-Identifier: 0BSD
// Launches whose blocks wait for each other. grid.cl has the kernels' side.
#include <cstddef>

#include "cu2cl_modules.h"

namespace cu2cl_detail {
namespace {

constexpr unsigned cooperativeRoll = 0x80000000u;  // CU2CL_ROLL_COOPERATIVE

bool isPoclOnThreads(const Device &device) {
    return textInfo(clGetDeviceInfo, device.id, CL_DEVICE_VERSION).find("PoCL") !=
               std::string::npos &&
           (device.name.rfind("pthread-", 0) == 0 || device.name.rfind("cpu-", 0) == 0) &&
           !device.immediate && device.name.rfind("cpu-tbb", 0) != 0;
}

}  // namespace

// A multiprocessor of NVIDIA's holds any block that can be launched. PoCL has a thread for each
// compute unit, and deals out blocks singly while there are no more of them than threads.
size_t residentBlocks(const Device &device) {
    if (!usesPtx() && !isPoclOnThreads(device)) return 1;
    return deviceInfo<cl_uint>(device.id, CL_DEVICE_MAX_COMPUTE_UNITS);
}

void requireResident(const Kernel &kernel, const Device &device, dim3 grid) {
    const size_t blocks = size_t(grid.x) * grid.y * grid.z, most = residentBlocks(device);
    if (blocks <= most) return;
    refuse(cu2clErrorCooperativeLaunchTooLarge,
           "kernel " + kernel.name + " was launched cooperatively with " + std::to_string(blocks) +
               " blocks, but " + device.name + " is sure to run only " + std::to_string(most) +
               " at once" +
               (isPoclOnThreads(device) ? ". POCL_MAX_PTHREAD_COUNT can raise that" : ""));
}

// Two such launches could each hold a part of the device, and they share the barrier's state.
void beginGrid(Stream &stream, bool isCooperative) {
    stream.follow(stream.device.lastGrid);
    char *roll = logBuffer(stream.device).start + offsetof(LogHeader, roll);
    enqueueFill(stream, roll, {isCooperative ? cooperativeRoll : 0, sizeof(cl_uint)},
                sizeof(cl_uint));
}

void endGrid(Stream &stream) { stream.device.lastGrid = stream.end(); }

}  // namespace cu2cl_detail
