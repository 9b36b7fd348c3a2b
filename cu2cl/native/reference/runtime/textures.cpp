// SPDX-License-Identifier: 0BSD
// Texture and surface objects and references. A handle is the address of a view in device memory.
#include <map>
#include <optional>

#include "textures.h"

using namespace cu2cl_ref;

namespace {

using Handle = unsigned long long;
constexpr size_t alignment = 512;

struct Object {
    cudaResourceDesc resource;
    std::optional<cudaTextureDesc> sampling;
    cudaResourceViewDesc part;  // all zeros if none was given
};

struct Reference {
    textureReference *fields = nullptr;  // null for a surface
    View bound = cu2cl_views::unbound();
    size_t skipped = 0;
    std::map<std::string, Handle> handles;  // by the bytes of a view
};

struct Tables {
    std::mutex guard;
    std::map<Handle, Object> objects;
    std::map<const void *, Reference> references;
};

Tables &tables() {  // references are made before this file's own variables might be
    static auto *const forever = new Tables;
    return *forever;
}

cudaError_t place(const View &view, Handle &handle) {
    View *placed;
    if (auto error = cudaMalloc((void **)&placed, sizeof view)) return error;
    *placed = view;
    handle = Handle(placed);
    return cudaSuccess;
}

cudaError_t viewOfMemory(const cudaResourceDesc &resource, View &view) {
    const auto &box = resource.res.pitch2D;  // it begins as linear memory does
    if (auto error = checkFormat(box.desc)) return error;
    const Region region = regionAt(box.devPtr);
    if (!region.start || size_t(box.devPtr) % alignment) return report(cudaErrorInvalidValue);
    view = cu2cl_views::ofMemory(resource, region.start + region.bytes - (char *)box.devPtr);
    const size_t texel = view.channelBytes * view.channels;
    const bool fits = resource.resType == cudaResourceTypeLinear
                          ? resource.res.linear.sizeInBytes / texel <= 1 << 30
                          : box.width <= 131072 && box.height <= 65000 &&
                                box.pitchInBytes % 32 == 0 && box.pitchInBytes < 1 << 21;
    return fits ? cudaSuccess : report(cudaErrorInvalidValue);
}

bool isPartOf(const cudaResourceViewDesc &part, const Layout &whole) {
    if (part.width != whole.size.width || part.height != whole.size.height) return false;
    if (whole.isMipmap &&
        (part.firstMipmapLevel > part.lastMipmapLevel || part.lastMipmapLevel >= whole.levels))
        return false;
    if (whole.flags & cudaArrayLayered &&
        (part.firstLayer > part.lastLayer || part.lastLayer >= whole.size.depth))
        return false;
    const Layout narrowed = cu2cl_views::narrowed(whole, part);
    if (narrowed.size.depth != whole.size.depth && whole.hasLayers() &&
        (narrowed.levels > 1 || whole.flags & cudaArrayCubemap))
        giveUp("it views only some layers of a mipmap or a cubemap");
    return part.format && part.format <= cudaResViewFormatFloat4 &&
           narrowed.texelBytes() == whole.texelBytes();
}

cudaError_t viewOf(const cudaResourceDesc &resource, const cudaResourceViewDesc *part, View &view) {
    const unsigned type = resource.resType;
    if (type > cudaResourceTypePitch2D) return report(cudaErrorInvalidValue);
    if (type >= cudaResourceTypeLinear) return viewOfMemory(resource, view);
    Layout layout;
    if (auto error = findArray(resource.res.array.array, type != cudaResourceTypeArray, layout))
        return error;
    if (part && !isPartOf(*part, layout)) return report(cudaErrorInvalidValue);
    view = cu2cl_views::ofLayout(part ? cu2cl_views::narrowed(layout, *part) : layout);
    return cudaSuccess;
}

cudaError_t addSampling(View &view, const cudaTextureDesc &how) {
    view = cu2cl_views::sampledAs(view, how);
    if (unsigned(how.filterMode) > cudaFilterModeLinear) return report(cudaErrorInvalidValue);
    const bool givesFloats = view.kind == cudaChannelFormatKindFloat || view.readsNormalized;
    if (how.filterMode == cudaFilterModeLinear && !givesFloats)
        return report(cudaErrorInvalidFilterSetting);
    if (how.readMode == cudaReadModeNormalizedFloat && !view.readsNormalized)
        return report(cudaErrorInvalidNormSetting);
    for (int axis = 0; axis < view.rank; ++axis)
        if (unsigned(how.addressMode[axis]) > 3) return report(cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t addFields(View &view, const textureReference *fields) {
    if (!fields || !view.texels) return cudaSuccess;
    cudaTextureDesc how = {};
    std::copy_n(fields->addressMode, 3, how.addressMode);
    how.filterMode = fields->filterMode;
    how.readMode = fields->cu2cl_ref_readMode;
    how.sRGB = fields->sRGB;
    how.normalizedCoords = fields->normalized;
    how.mipmapFilterMode = fields->mipmapFilterMode;
    how.mipmapLevelBias = fields->mipmapLevelBias;
    how.minMipmapLevelClamp = fields->minMipmapLevelClamp;
    how.maxMipmapLevelClamp = fields->maxMipmapLevelClamp;
    return addSampling(view, how);
}

cudaError_t create(Handle *to, const Object &object, bool hasPart = false) {
    View view;
    if (auto error = viewOf(object.resource, hasPart ? &object.part : nullptr, view))
        return error;
    if (auto error = object.sampling ? addSampling(view, *object.sampling) : cudaSuccess)
        return error;
    if (auto error = place(view, *to)) return error;
    Lock lock(tables().guard);
    tables().objects[*to] = object;
    return cudaSuccess;
}

// A recording keeps the view, so that a handle that is left over is still known for one.
cudaError_t destroy(Handle handle) {
    Lock lock(tables().guard);
    const bool wasThere = tables().objects.erase(handle);
    lock.unlock();
    const bool isRecorded = cu2cl_probe_is_tracing && cu2cl_probe_is_tracing();
    return wasThere && !isRecorded ? cudaFree((void *)handle) : knownFailure();
}

template <class Value, class Member> cudaError_t query(Value *to, Handle handle, Member member) {
    Lock lock(tables().guard);
    const auto found = tables().objects.find(handle);
    if (found == tables().objects.end()) return report(cudaErrorInvalidValue);
    const std::optional<Value> value = found->second.*member;
    return value ? answer(to, *value) : report(cudaErrorInvalidValue);
}

template <class Fields, class Use> cudaError_t withReference(const Fields *fields, Use use) {
    constexpr bool isTexture = std::is_same_v<Fields, textureReference>;
    Lock lock(tables().guard);
    const auto found = tables().references.find(fields);
    if (found != tables().references.end() && bool(found->second.fields) == isTexture)
        return use(found->second);
    return report(isTexture ? cudaErrorInvalidTexture : cudaErrorInvalidSurface);
}

template <class Fields>
cudaError_t bind(const Fields *fields, const cudaResourceDesc &resource, size_t skipped = 0) {
    return withReference(fields, [&](Reference &reference) {
        View view;
        if (auto error = viewOf(resource, nullptr, view)) return error;
        if (View tried = view; auto error = addFields(tried, reference.fields)) return error;
        if (view.rank) view.width += skipped / (view.channelBytes * view.channels);
        reference.bound = view;
        reference.skipped = skipped;
        return cudaSuccess;
    });
}

template <class Fields>
cudaError_t bindArray(const Fields *fields, const void *array, cudaResourceType type,
                      const cudaChannelFormatDesc *format) {
    Layout layout;
    if (auto error = findArray(array, type != cudaResourceTypeArray, layout)) return error;
    if (!format || Layout{*format}.texelBytes() != layout.texelBytes())
        return report(cudaErrorInvalidChannelDescriptor);
    return bind(fields, {type, {{cudaArray_t(array)}}});
}

// The bytes between an address and the aligned one before it, if the program asks for them.
size_t skip(size_t *to, const void *address) { return to ? *to = size_t(address) % alignment : 0; }

void add(void *variable, textureReference *fields) {
    addVariable(variable, sizeof(Handle), false);
    Lock lock(tables().guard);
    tables().references[variable].fields = fields;
}

}  // namespace

namespace cu2cl_ref {

void addReference(textureReference *fields) { add(fields, fields); }
void addReference(surfaceReference *fields) { add(fields, nullptr); }

cudaError_t presentBindings(Bindings &bindings) {
    Lock lock(tables().guard);
    for (auto &[variable, reference] : tables().references) {
        if (!regionAt(reference.bound.texels).start) reference.bound = cu2cl_views::unbound();
        View view = reference.bound;
        if (auto error = addFields(view, reference.fields)) return error;
        Handle &handle = reference.handles[std::string((const char *)&view, sizeof view)];
        if (auto error = handle ? cudaSuccess : place(view, handle)) return error;
        bindings.emplace_back((Handle *)variable, handle);
    }
    return cudaSuccess;
}

void resetTextures() {
    forgetArrays();
    Lock lock(tables().guard);
    tables().objects.clear();
    for (auto &[variable, reference] : tables().references) reference = {reference.fields};
}

}  // namespace cu2cl_ref

cudaError_t cudaCreateTextureObject(Handle *to, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *how, const cudaResourceViewDesc *part) {
    if (!to || !resource || !how) return report(cudaErrorInvalidValue);
    return create(to, {*resource, *how, part ? *part : cudaResourceViewDesc()}, part);
}
cudaError_t cudaCreateSurfaceObject(Handle *to, const cudaResourceDesc *resource) {
    if (!to || !resource || resource->resType != cudaResourceTypeArray)
        return report(cudaErrorInvalidValue);
    return create(to, {*resource});
}
cudaError_t cudaDestroyTextureObject(Handle handle) { return destroy(handle); }
cudaError_t cudaDestroySurfaceObject(Handle handle) { return destroy(handle); }

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc *to, Handle handle) {
    return query(to, handle, &Object::resource);
}
cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc *to, Handle handle) {
    return query(to, handle, &Object::resource);
}
cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc *to, Handle handle) {
    return query(to, handle, &Object::sampling);
}
cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc *to, Handle handle) {
    return query(to, handle, &Object::part);
}
cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *to, const cudaChannelFormatDesc *format,
                                                 int device) {
    if (device || !format) return report(device ? cudaErrorInvalidDevice : cudaErrorInvalidValue);
    if (auto error = checkFormat(*format)) return error;
    return answer(to, size_t(1) << 30);
}

cudaError_t cudaBindTexture(size_t *offset, const textureReference *fields, const void *start,
                            const cudaChannelFormatDesc *format, size_t bytes) {
    if (!format) return report(cudaErrorInvalidChannelDescriptor);
    const size_t skipped = skip(offset, start);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {(char *)start - skipped, *format,
                           std::min(bytes, regionAt(start).bytes) + skipped};
    return bind(fields, resource, skipped);
}
cudaError_t cudaBindTexture2D(size_t *offset, const textureReference *fields, const void *start,
                              const cudaChannelFormatDesc *format, size_t width, size_t height,
                              size_t pitch) {
    if (!format) return report(cudaErrorInvalidChannelDescriptor);
    const size_t skipped = skip(offset, start);
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {(char *)start - skipped, *format, width, height, pitch};
    return bind(fields, resource, skipped);
}
cudaError_t cudaBindTextureToArray(const textureReference *fields, cudaArray_const_t array,
                                   const cudaChannelFormatDesc *format) {
    return bindArray(fields, array, cudaResourceTypeArray, format);
}
cudaError_t cudaBindTextureToMipmappedArray(const textureReference *fields,
                                            cudaMipmappedArray_const_t mipmap,
                                            const cudaChannelFormatDesc *format) {
    return bindArray(fields, mipmap, cudaResourceTypeMipmappedArray, format);
}
cudaError_t cudaBindSurfaceToArray(const surfaceReference *fields, cudaArray_const_t array,
                                   const cudaChannelFormatDesc *format) {
    return bindArray(fields, array, cudaResourceTypeArray, format);
}
cudaError_t cudaUnbindTexture(const textureReference *fields) {
    return withReference(fields, [](Reference &reference) {
        reference.bound = cu2cl_views::unbound();
        return cudaSuccess;
    });
}
cudaError_t cudaGetTextureAlignmentOffset(size_t *to, const textureReference *fields) {
    return withReference(fields, [&](Reference &reference) {
        return reference.bound.texels ? answer(to, reference.skipped)
                                      : report(cudaErrorInvalidTextureBinding);
    });
}
cudaError_t cudaGetTextureReference(const textureReference **to, const void *symbol) {
    const auto *fields = static_cast<const textureReference *>(symbol);
    return withReference(fields, [&](Reference &) { return answer(to, fields); });
}
cudaError_t cudaGetSurfaceReference(const surfaceReference **to, const void *symbol) {
    const auto *fields = static_cast<const surfaceReference *>(symbol);
    return withReference(fields, [&](Reference &) { return answer(to, fields); });
}
