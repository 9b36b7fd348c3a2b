// SPDX-License-Identifier: 0BSD
// All of the library's use of VkFFT, which writes and builds OpenCL kernels for each plan.
#if !__has_include(<vkFFT.h>)
#error "cuFFT's calls need VkFFT. Install it (libvkfft-dev on Debian), or set VKFFT_CFLAGS."
#endif

#include <algorithm>
#include <clocale>
#include <cmath>

#include "part_fft.h"

namespace cu2cl_detail::fft {

// VkFFT divides a transform by the device's limits and vendor. It is told of one modest GPU, so
// that devices run the same kernels. A CPU's own limits give huge ones, which are slow to build.
static cl_int modestDeviceInfo(cl_device_id device, cl_device_info what, size_t bytes, void *value,
                               size_t *written) {
    const cl_int status = clGetDeviceInfo(device, what, bytes, value, written);
    if (status != CL_SUCCESS || !value) return status;
    auto limit = [&](auto most) {
        auto *numbers = static_cast<decltype(most) *>(value);
        for (size_t i = 0; i < bytes / sizeof most; ++i) numbers[i] = std::min(numbers[i], most);
    };
    if (what == CL_DEVICE_VENDOR_ID) limit(cl_uint(0));
    if (what == CL_DEVICE_LOCAL_MEM_SIZE) limit(cl_ulong(32 * 1024));
    if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE || what == CL_DEVICE_MAX_WORK_ITEM_SIZES) {
        limit(size_t(maxBlockThreads));
    }
    return status;
}

}  // namespace cu2cl_detail::fft

// Nearly all of its 30,000 lines print text, and optimising them would take most of a build's time.
#ifdef __clang__
#pragma clang optimize off
#else
#pragma GCC push_options
#pragma GCC optimize("O0")
#endif
#define VKFFT_BACKEND 3  // OpenCL
#define clGetDeviceInfo cu2cl_detail::fft::modestDeviceInfo
#include <vkFFT.h>
#undef clGetDeviceInfo
#ifdef __clang__
#pragma clang optimize on
#else
#pragma GCC pop_options
#endif

namespace cu2cl_detail::fft {

// VkFFT keeps pointers to the other members.
struct Engine::Application {
    ~Application() {
        if (isMade) deleteVkFFT(&vk);
    }

    VkFFTApplication vk = {};
    bool isMade = false;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_mem data;
    uint64_t bytes;
};

Engine::Engine(Device &device, const Axes &lengths, bool isDouble, bool withInverse) {
    VkFFTConfiguration settings = {};
    uint64_t count = lengths[3];
    for (int axis = 0; axis < 3; ++axis) {
        if (lengths[axis] > 1) settings.size[settings.FFTdim++] = lengths[axis];
        count *= lengths[axis];
    }
    if (!settings.FFTdim) return;

    application_ = std::make_shared<Application>();
    application_->device = device.id;
    application_->context = state().context;
    application_->bytes = count * (isDouble ? sizeof(cl_double2) : sizeof(cl_float2));
    settings.device = &application_->device;
    settings.context = &application_->context;
    settings.bufferSize = &application_->bytes;
    settings.numberBatches = lengths[3];
    settings.doublePrecision = isDouble;
    settings.makeForwardPlanOnly = !withInverse;
    settings.coalescedMemory = 32;
    settings.useLUT = 1;  // or it calls native_sin, whose accuracy is the driver's choice

    // It sets this locale itself, but goes back to the program's by a name that has been freed.
    const std::string locale = std::setlocale(LC_ALL, nullptr);
    std::setlocale(LC_ALL, "C");
    SpareRandomState forCompiler;
    const VkFFTResult result = initializeVkFFT(&application_->vk, settings);
    std::setlocale(LC_ALL, locale.c_str());

    application_->isMade = result == VKFFT_SUCCESS;
    if (application_->isMade) return;
    require(result != VKFFT_ERROR_FAILED_TO_ALLOCATE && result != VKFFT_ERROR_MALLOC_FAILED,
            cu2clErrorMemoryAllocation);
    stop("VkFFT cannot plan %llu transforms of %llu x %llu x %llu points on %s (its error %d)",
         (unsigned long long)lengths[3], (unsigned long long)lengths[2],
         (unsigned long long)lengths[1], (unsigned long long)lengths[0], device.name.c_str(),
         int(result));
}

void Engine::enqueue(Stream &stream, cl_mem data, int direction) {
    if (!application_) return;
    application_->queue = stream.queue;
    application_->data = data;
    VkFFTLaunchParams launch = {};
    launch.commandQueue = &application_->queue;
    launch.buffer = &application_->data;
    stream.unmarked = true;
    // Its directions are numbered as cuFFT's are.
    check(VkFFTAppend(&application_->vk, direction, &launch), "running VkFFT");
}

}  // namespace cu2cl_detail::fft
