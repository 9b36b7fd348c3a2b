// SPDX-License-Identifier: 0BSD
// Texture objects and surface objects.
#include <optional>

#include "cu2cl_views.h"

using namespace cu2cl_detail;

namespace {

struct TextureObject {
    cu2clResourceDesc resource;
    std::optional<cu2clTextureDesc> sampling;  // a surface has none
    cu2clResourceViewDesc part;
    std::weak_ptr<Allocation> view;  // gone once the device is reset
};

std::map<cu2clTextureObject_t, TextureObject> &textureObjects() {
    static auto *const all = new std::map<cu2clTextureObject_t, TextureObject>;
    return *all;
}

TextureObject &findObject(cu2clTextureObject_t handle) {
    const auto found = textureObjects().find(handle);
    require(found != textureObjects().end() && !found->second.view.expired());
    return found->second;
}

cu2clTextureObject_t publishObject(TextureObject object, const View &view) {
    dropFinished();
    const AllocationPtr placed = placeView(currentDevice(), view);
    const auto handle = cu2clTextureObject_t(uintptr_t(placed->start));
    object.view = placed;
    textureObjects()[handle] = object;
    return handle;
}

// While a run is recorded the view stays, so that a handle that is left over still looks like one.
cu2clError_t destroyObject(cu2clTextureObject_t handle) {
    return api([&] {
        currentDevice();
        const auto found = textureObjects().find(handle);
        if (found == textureObjects().end()) return;
        const AllocationPtr view = found->second.view.lock();
        textureObjects().erase(found);
        if (view && !isObserved()) retire(view);
    });
}

cu2clChannelFormatDesc formatOfView(cu2clResourceViewFormat format) {
    require(format && unsigned(format) <= cu2clResViewFormatFloat4);
    const int family = (format - 1) / 3, count = 1 << (format - 1) % 3;
    if (format >= cu2clResViewFormatHalf1) {
        return cu2cl_format(format >= cu2clResViewFormatFloat1 ? 32 : 16, count,
                            cu2clChannelFormatKindFloat);
    }
    return cu2cl_format(8 << family / 2, count,
                        family % 2 ? cu2clChannelFormatKindSigned : cu2clChannelFormatKindUnsigned);
}

// Some of an array's levels or layers, perhaps in another format of the same size.
View viewOfPart(const cu2clResourceDesc &resource, const cu2clResourceViewDesc &part) {
    const bool isMipmapped = resource.resType == cu2clResourceTypeMipmappedArray;
    if (!isMipmapped && resource.resType != cu2clResourceTypeArray) return viewOfResource(resource);
    Array array = findArray(resource.res.array.array, isMipmapped);
    require(part.width == array.extent.width && part.height == array.extent.height);
    size_t levels = 1;
    if (isMipmapped) {
        require(part.firstMipmapLevel <= part.lastMipmapLevel &&
                part.lastMipmapLevel < array.levels.size());
        levels += part.lastMipmapLevel - part.firstMipmapLevel;
        array = Array(findArray(array.levels[part.firstMipmapLevel]));
    }
    if (array.flags & cu2clArrayLayered) {
        require(part.firstLayer <= part.lastLayer && part.lastLayer < array.slices());
        const size_t layers = part.lastLayer - part.firstLayer + 1;
        if (layers < array.slices() && (levels > 1 || array.flags & cu2clArrayCubemap)) {
            stop("a view of only some layers of a mipmap or of a cubemap is not supported");
        }
        array.start += part.firstLayer * array.rows() * array.rowBytes();
        array.extent.depth = layers;
    }
    require(texelBytes(formatOfView(part.format)) == texelBytes(array.format));
    array.format = formatOfView(part.format);
    View view = viewOfArray(array);
    view.levels = uint8_t(levels);
    view.isNormalized = view.isNormalized || isMipmapped;
    return view;
}

}  // namespace

cu2clError_t cu2clCreateTextureObject(cu2clTextureObject_t *texObject,
                                      const cu2clResourceDesc *resDesc,
                                      const cu2clTextureDesc *texDesc,
                                      const cu2clResourceViewDesc *viewDesc) {
    return api([&] {
        require(texObject && resDesc && texDesc);
        const View whole = viewDesc ? viewOfPart(*resDesc, *viewDesc) : viewOfResource(*resDesc);
        TextureObject object = {*resDesc, *texDesc, {}, {}};
        if (viewDesc) object.part = *viewDesc;
        *texObject = publishObject(object, withSampling(whole, *texDesc));
    });
}

cu2clError_t cu2clCreateSurfaceObject(cu2clSurfaceObject_t *surfObject,
                                      const cu2clResourceDesc *resDesc) {
    return api([&] {
        require(surfObject && resDesc && resDesc->resType == cu2clResourceTypeArray);
        *surfObject = publishObject({*resDesc, {}, {}, {}}, viewOfResource(*resDesc));
    });
}

cu2clError_t cu2clDestroyTextureObject(cu2clTextureObject_t texObject) {
    return destroyObject(texObject);
}

cu2clError_t cu2clDestroySurfaceObject(cu2clSurfaceObject_t surfObject) {
    return destroyObject(surfObject);
}

cu2clError_t cu2clGetTextureObjectResourceDesc(cu2clResourceDesc *resDesc,
                                               cu2clTextureObject_t texObject) {
    return api([&] { give(resDesc, findObject(texObject).resource); });
}

cu2clError_t cu2clGetSurfaceObjectResourceDesc(cu2clResourceDesc *resDesc,
                                               cu2clSurfaceObject_t surfObject) {
    return cu2clGetTextureObjectResourceDesc(resDesc, surfObject);
}

cu2clError_t cu2clGetTextureObjectTextureDesc(cu2clTextureDesc *texDesc,
                                              cu2clTextureObject_t texObject) {
    return api([&] {
        const auto &sampling = findObject(texObject).sampling;
        require(sampling.has_value());
        give(texDesc, *sampling);
    });
}

cu2clError_t cu2clGetTextureObjectResourceViewDesc(cu2clResourceViewDesc *viewDesc,
                                                   cu2clTextureObject_t texObject) {
    return api([&] { give(viewDesc, findObject(texObject).part); });
}

cu2clError_t cu2clDeviceGetTexture1DLinearMaxWidth(size_t *maxWidth,
                                                   const cu2clChannelFormatDesc *desc, int device) {
    return api([&] {
        findDevice(device);
        require(desc);
        texelBytes(*desc);
        give(maxWidth, size_t(maxLinearTexels));
    });
}
