// SPDX-License-Identifier: 0BSD
// Texture and surface references. To a kernel, a reference is a variable that holds a handle.
//
// Each binding gets storage of its own for that variable, and a launch is given the present one.
// So binding never disturbs a kernel that is under way, or one that a graph holds.
#include "cu2cl_modules.h"
#include "cu2cl_views.h"

using namespace cu2cl_detail;

namespace {

constexpr size_t bindingAlignment = 512;  // CUDA's, which decides the offset that a program is told

struct Binding {
    View view = emptyView();
    size_t offset = 0;
    std::weak_ptr<Allocation> memory;
};

struct PlacedBinding {
    AllocationPtr view, variable;
    std::weak_ptr<Allocation> memory;
};

struct Reference {
    const cu2clTextureReference *fields;  // null for a surface
    cu2clTextureReadMode readMode;
    std::map<int, Binding> bindings;  // by device

    // Kept, since programs bind the same few buffers over and over. By device and a View's bytes.
    std::map<std::pair<int, std::string>, PlacedBinding> placed;
};

std::map<const void *, Reference> &references() {
    static auto *const all = new std::map<const void *, Reference>;
    return *all;
}

Reference &findReference(const void *host, bool isSurface = false) {
    const auto found = references().find(host);
    require(found != references().end() && !found->second.fields == isSurface,
            isSurface ? cu2clErrorInvalidSurface : cu2clErrorInvalidTexture);
    return found->second;
}

bool isListed(const AllocationPtr &allocation) {
    return allocation && findAllocation(allocation->start) == allocation;
}

View withFieldsOf(const Reference &reference, const View &view) {
    if (!reference.fields || !view.texels) return view;
    const cu2clTextureReference &fields = *reference.fields;
    const auto *modes = fields.addressMode;
    return withSampling(view, {{modes[0], modes[1], modes[2]}, fields.filterMode,
                               reference.readMode, fields.sRGB, {}, fields.normalized,
                               fields.maxAnisotropy, fields.mipmapFilterMode,
                               fields.mipmapLevelBias, fields.minMipmapLevelClamp,
                               fields.maxMipmapLevelClamp, fields.disableTrilinearOptimization, 0});
}

void forgetFreedBindings(Reference &reference) {
    for (auto entry = reference.placed.begin(); entry != reference.placed.end();) {
        const PlacedBinding &placed = entry->second;
        const bool isUnbound = placed.view->links.empty();
        if (isListed(placed.view) && (isUnbound || isListed(placed.memory.lock()))) {
            ++entry;
            continue;
        }
        retire(placed.view);
        retire(placed.variable);
        entry = reference.placed.erase(entry);
    }
}

// A reference that is not bound, or whose memory has been freed, reads as zeros.
AllocationPtr storageForLaunch(Reference &reference, Device &device) {
    Binding &binding = reference.bindings[device.index];
    if (!isListed(binding.memory.lock())) binding = {};
    forgetFreedBindings(reference);
    const View view = withFieldsOf(reference, binding.view);
    const std::pair key(device.index,
                        std::string(reinterpret_cast<const char *>(&view), sizeof view));
    if (!reference.placed.count(key)) {
        const AllocationPtr placed = placeView(device, view);
        const char *handle = placed->start;
        const AllocationPtr variable = placeOnDevice(device, &handle, sizeof handle, handle);
        reference.placed[key] = {placed, variable, binding.memory};
    }
    return reference.placed[key].variable;
}

void addReferenceTo(Variable &variable, const cu2clTextureReference *fields,
                    cu2clTextureReadMode readMode) {
    Reference &reference =
        references().try_emplace(variable.host, Reference{fields, readMode, {}, {}}).first->second;
    variable.storageForLaunch = [&reference](Device &device) {
        return storageForLaunch(reference, device);
    };
}

void bindReference(Reference &reference, const View &view, size_t offset = 0) {
    withFieldsOf(reference, view);  // fails now for what a launch would refuse
    reference.bindings[currentDevice().index] = {view, offset, findAllocation(view.texels)};
}

// CUDA binds from an aligned address, and tells the program how far on its own one lies.
size_t bindingOffset(size_t *offset, const void *address) {
    if (!offset) return 0;
    return *offset = placeInAllocation(address).first % bindingAlignment;
}

cu2clError_t bindArray(const void *host, bool isSurface, const void *handle, bool isMipmapped,
                       const cu2clChannelFormatDesc *desc) {
    return api([&] {
        Reference &reference = findReference(host, isSurface);
        const Array &array = findArray(handle, isMipmapped);
        require(desc && texelBytes(*desc) == texelBytes(array.format),
                cu2clErrorInvalidChannelDescriptor);
        bindReference(reference, viewOfArray(array));
    });
}

template <class Fields> cu2clError_t getReference(const Fields **to, const void *symbol) {
    return api([&] {
        const void *host = references().count(symbol) ? symbol : findVariable(symbol).host;
        findReference(host, std::is_same_v<Fields, cu2clSurfaceReference>);
        give(to, static_cast<const Fields *>(host));
    });
}

}  // namespace

void ModuleEntry::addTexture(const char *name, const cu2clTextureReference &fields,
                             cu2clTextureReadMode readMode) {
    Locked locked;
    add(name, &fields, sizeof(cu2clTextureObject_t), false);
    addReferenceTo(findVariable(&fields), &fields, readMode);
}

void ModuleEntry::addReference(const char *name, const cu2clSurfaceReference &fields) {
    Locked locked;
    add(name, &fields, sizeof(cu2clSurfaceObject_t), false);
    addReferenceTo(findVariable(&fields), nullptr, cu2clReadModeElementType);
}

const cu2clChannelFormatDesc *cu2cl_format_of_array(const void *array) {
    Locked locked;
    const auto found = arrays().find(array);
    return found == arrays().end() ? nullptr : &found->second.format;
}

cu2clError_t cu2clBindTexture(size_t *offset, const cu2clTextureReference *texref,
                              const void *devPtr, const cu2clChannelFormatDesc *desc, size_t size) {
    return api([&] {
        Reference &reference = findReference(texref);
        require(desc, cu2clErrorInvalidChannelDescriptor);
        const size_t back = bindingOffset(offset, devPtr);
        const size_t left = placeInAllocation(devPtr).second;
        const char *start = static_cast<const char *>(devPtr) - back;
        bindReference(reference, viewOfLinear(start, *desc, back + (size < left ? size : left)),
                      back);
    });
}

cu2clError_t cu2clBindTexture2D(size_t *offset, const cu2clTextureReference *texref,
                                const void *devPtr, const cu2clChannelFormatDesc *desc,
                                size_t width, size_t height, size_t pitch) {
    return api([&] {
        Reference &reference = findReference(texref);
        require(desc, cu2clErrorInvalidChannelDescriptor);
        const size_t back = bindingOffset(offset, devPtr);
        const char *start = static_cast<const char *>(devPtr) - back;
        View view = viewOfPitched(start, *desc, width, height, pitch);
        view.width += uint32_t(back / texelBytes(*desc));
        bindReference(reference, view, back);
    });
}

cu2clError_t cu2clBindTextureToArray(const cu2clTextureReference *texref, cu2clArray_const_t array,
                                     const cu2clChannelFormatDesc *desc) {
    return bindArray(texref, false, array, false, desc);
}

cu2clError_t cu2clBindTextureToMipmappedArray(const cu2clTextureReference *texref,
                                              cu2clMipmappedArray_const_t mipmap,
                                              const cu2clChannelFormatDesc *desc) {
    return bindArray(texref, false, mipmap, true, desc);
}

cu2clError_t cu2clBindSurfaceToArray(const cu2clSurfaceReference *surfref, cu2clArray_const_t array,
                                     const cu2clChannelFormatDesc *desc) {
    return bindArray(surfref, true, array, false, desc);
}

cu2clError_t cu2clUnbindTexture(const cu2clTextureReference *texref) {
    return api([&] { findReference(texref).bindings.erase(currentDevice().index); });
}

cu2clError_t cu2clGetTextureAlignmentOffset(size_t *offset, const cu2clTextureReference *texref) {
    return api([&] {
        const Binding &binding = findReference(texref).bindings[currentDevice().index];
        require(binding.view.texels, cu2clErrorInvalidTextureBinding);
        give(offset, binding.offset);
    });
}

cu2clError_t cu2clGetTextureReference(const cu2clTextureReference **texref, const void *symbol) {
    return getReference(texref, symbol);
}

cu2clError_t cu2clGetSurfaceReference(const cu2clSurfaceReference **surfref, const void *symbol) {
    return getReference(surfref, symbol);
}
