// SPDX-License-Identifier: 0BSD
// Shows arrays, textures and surfaces to the probe as blocks, at addresses that nothing else has.
//
// The GPU reads only the low half of a handle. While a run is recorded, the program gets a number
// in the high half, which makes the handle the address of its view.
#include <map>

#include "tracking.h"

#include "../probe/views.h"

using namespace cu2cl_tracking;
using cu2cl_views::Layout;

namespace {

constexpr uint64_t firstView = 1ull << 48, firstArray = 1ull << 52;

struct Array {
    Layout layout;
    std::vector<cudaArray_t> levels;  // what its block is read from; none for a mipmap's level
    int device;
};

struct Tracked {
    std::map<const void *, Array> arrays;  // by handle
    std::map<uint64_t, cu2cl_probe_view> views;  // kept once destroyed, as the other runtimes do
    uint64_t arraysMade = 0;
};

Tracked &tracked() {
    static auto *const forever = new Tracked;
    return *forever;
}

uint64_t realHandle(uint64_t handle) { return isTracing() ? uint32_t(handle) : handle; }

size_t bytesOf(const Array &array) {
    size_t bytes = 0;
    for (Layout level = array.layout; level.levels; level = level.nextLevel())
        bytes += level.bytes();
    return bytes;
}

// Copies all the levels to or from the host.
void copyArray(const Array &array, char *host, bool toHost) {
    Layout layout = array.layout;
    for (cudaArray_t level : array.levels) {
        CUDA_MEMCPY3D copy = {};
        copy.srcMemoryType = toHost ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_HOST;
        copy.dstMemoryType = toHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_ARRAY;
        (toHost ? copy.srcArray : copy.dstArray) = reinterpret_cast<CUarray>(level);
        if (toHost) copy.dstHost = host;
        else copy.srcHost = host;
        (toHost ? copy.dstPitch : copy.srcPitch) = copy.WidthInBytes = layout.rowBytes();
        (toHost ? copy.dstHeight : copy.srcHeight) = copy.Height = layout.rows();
        copy.Depth = layout.slices();
        copyBox(copy);
        host += layout.bytes();
        layout = layout.nextLevel();
    }
}

void addArray(const void *handle, Layout layout, const std::vector<cudaArray_t> &levels) {
    if (layout.format.f > cudaChannelFormatKindFloat) return;  // no translation has such formats
    Lock lock(mutex());
    layout.texels = reinterpret_cast<const char *>(firstArray + (tracked().arraysMade++ << 38));
    layout.levels = levels.size();
    const Array array = {layout, levels, currentDevice()};
    if (const int fill = cu2cl_probe_fill ? cu2cl_probe_fill() : -1; fill >= 0)
        copyArray(array, std::vector<char>(bytesOf(array), fill).data(), false);
    for (cudaArray_t level : levels) {
        tracked().arrays[level] = {layout.alone(), {}, array.device};
        layout = layout.nextLevel();
    }
    tracked().arrays[handle] = array;
}

void forgetArray(const void *handle) {
    Lock lock(mutex());
    const auto entry = tracked().arrays.extract(handle);
    if (entry.empty()) return;
    for (cudaArray_t level : entry.mapped().levels) tracked().arrays.erase(level);
}

void addView(unsigned long long *handle, const cudaResourceDesc &resource,
             const cudaTextureDesc *sampling, const cudaResourceViewDesc *part) {
    if (!isTracing()) return;
    Lock lock(mutex());
    cu2cl_probe_view view;
    if (resource.resType == cudaResourceTypeLinear || resource.resType == cudaResourceTypePitch2D) {
        view = cu2cl_views::ofMemory(resource, roomAt(resource.res.linear.devPtr));
    } else {
        const auto found = tracked().arrays.find(resource.res.array.array);
        if (found == tracked().arrays.end()) cu2cl_probe_give_up("an array cannot be recorded");
        const Layout &whole = found->second.layout;
        view = cu2cl_views::ofLayout(part ? cu2cl_views::narrowed(whole, *part) : whole);
    }
    if (*handle >> 32) cu2cl_probe_give_up("this GPU's texture handles cannot be recorded");
    *handle += firstView + (uint64_t(tracked().views.size()) << 33);
    tracked().views[*handle] = sampling ? cu2cl_views::sampledAs(view, *sampling) : view;
}

}  // namespace

void cu2cl_tracking::addTextures(std::vector<cu2cl_probe_block> &blocks) {
    for (const auto &[handle, view] : tracked().views)
        blocks.push_back(
            {reinterpret_cast<const void *>(handle), sizeof view, 0, nullptr, nullptr});
    for (const auto &[handle, array] : tracked().arrays)
        if (!array.levels.empty())
            blocks.push_back({array.layout.texels, bytesOf(array), 0, nullptr, nullptr});
}

bool cu2cl_tracking::readTexture(void *to, const void *start) {
    if (const auto found = tracked().views.find(uint64_t(start)); found != tracked().views.end()) {
        std::memcpy(to, &found->second, sizeof found->second);
        return true;
    }
    for (const auto &[handle, array] : tracked().arrays) {
        if (array.levels.empty() || array.layout.texels != start) continue;
        copyArray(array, static_cast<char *>(to), true);
        return true;
    }
    return false;
}

void cu2cl_tracking::forgetArrays(int device) {
    auto &arrays = tracked().arrays;
    for (auto entry = arrays.begin(); entry != arrays.end();)
        entry = entry->second.device == device ? arrays.erase(entry) : std::next(entry);
}

CU2CL_WRAP(cudaError_t, cudaMalloc3DArray, cudaArray_t *array, const cudaChannelFormatDesc *format,
           cudaExtent size, unsigned flags) {
    cudaError_t error = __real_cudaMalloc3DArray(array, format, size, flags);
    if (error == cudaSuccess && *array) addArray(*array, {*format, size, flags}, {*array});
    return error;
}

CU2CL_WRAP(cudaError_t, cudaMallocArray, cudaArray_t *array, const cudaChannelFormatDesc *format,
           size_t width, size_t height, unsigned flags) {
    cudaError_t error = __real_cudaMallocArray(array, format, width, height, flags);
    if (error == cudaSuccess && *array)
        addArray(*array, {*format, {width, height, 0}, flags}, {*array});
    return error;
}

CU2CL_WRAP(cudaError_t, cudaMallocMipmappedArray, cudaMipmappedArray_t *mipmap,
           const cudaChannelFormatDesc *format, cudaExtent size, unsigned count, unsigned flags) {
    cudaError_t error = __real_cudaMallocMipmappedArray(mipmap, format, size, count, flags);
    if (error != cudaSuccess || !*mipmap) return error;
    std::vector<cudaArray_t> levels;
    CUarray level;
    while (CU2CL_DRIVER(cuMipmappedArrayGetLevel)(&level, CUmipmappedArray(*mipmap),
                                                  levels.size()) == CUDA_SUCCESS)
        levels.push_back(cudaArray_t(level));
    addArray(*mipmap, {*format, size, flags, nullptr, 0, true}, levels);
    return error;
}

CU2CL_WRAP(cudaError_t, cudaFreeArray, cudaArray_t array) {
    forgetArray(array);
    return __real_cudaFreeArray(array);
}

CU2CL_WRAP(cudaError_t, cudaFreeMipmappedArray, cudaMipmappedArray_t mipmap) {
    forgetArray(mipmap);
    return __real_cudaFreeMipmappedArray(mipmap);
}

CU2CL_WRAP(cudaError_t, cudaCreateTextureObject, cudaTextureObject_t *handle,
           const cudaResourceDesc *resource, const cudaTextureDesc *sampling,
           const cudaResourceViewDesc *part) {
    cudaError_t error = __real_cudaCreateTextureObject(handle, resource, sampling, part);
    if (error == cudaSuccess) addView(handle, *resource, sampling, part);
    return error;
}

CU2CL_WRAP(cudaError_t, cudaCreateSurfaceObject, cudaSurfaceObject_t *handle,
           const cudaResourceDesc *resource) {
    cudaError_t error = __real_cudaCreateSurfaceObject(handle, resource);
    if (error == cudaSuccess) addView(handle, *resource, nullptr, nullptr);
    return error;
}

CU2CL_WRAP(cudaError_t, cudaDestroyTextureObject, cudaTextureObject_t handle) {
    return __real_cudaDestroyTextureObject(realHandle(handle));
}

CU2CL_WRAP(cudaError_t, cudaDestroySurfaceObject, cudaSurfaceObject_t handle) {
    return __real_cudaDestroySurfaceObject(realHandle(handle));
}

#define CU2CL_WRAP_QUERY(name, Answer)                                                             \
    CU2CL_WRAP(cudaError_t, name, Answer *answer, unsigned long long handle) {                     \
        return __real_##name(answer, realHandle(handle));                                          \
    }

CU2CL_WRAP_QUERY(cudaGetTextureObjectResourceDesc, cudaResourceDesc)
CU2CL_WRAP_QUERY(cudaGetTextureObjectTextureDesc, cudaTextureDesc)
CU2CL_WRAP_QUERY(cudaGetTextureObjectResourceViewDesc, cudaResourceViewDesc)
CU2CL_WRAP_QUERY(cudaGetSurfaceObjectResourceDesc, cudaResourceDesc)
