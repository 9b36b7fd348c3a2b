// SPDX-License-Identifier: 0BSD
// Pitched allocations, and copies and fills in two and three dimensions.
#include "cu2cl_boxes.h"

using namespace cu2cl_detail;

namespace {

constexpr size_t pitchAlignment = 512;

cu2clError_t copy3D(const cu2clMemcpy3DParms *parms, cu2clStream_t stream, Timing timing) {
    return api([&] {
        require(parms);
        transferBox(*parms, stream, timing);
    });
}

cu2clError_t copy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                    size_t height, cu2clMemcpyKind kind, cu2clStream_t stream, Timing timing) {
    cu2clMemcpy3DParms parms = {};
    parms.dstPtr = {dst, dpitch, width, height};
    parms.srcPtr = {const_cast<void *>(src), spitch, width, height};
    parms.extent = {width, height, 1};
    parms.kind = kind;
    return copy3D(&parms, stream, timing);
}

cu2clError_t copyPeer(const cu2clMemcpy3DPeerParms *p, cu2clStream_t stream, Timing timing) {
    return api([&] {
        require(p);
        for (const Device *device : {&findDevice(p->dstDevice), &findDevice(p->srcDevice)}) {
            if (timing == Timing::Blocking) waitFor(allWork(device));
        }
        transferBox({p->srcArray, p->srcPos, p->srcPtr, p->dstArray, p->dstPos, p->dstPtr,
                     p->extent, cu2clMemcpyDeviceToDevice},
                    stream, timing);
    });
}

cu2clError_t set(cu2clPitchedPtr pointer, int value, cu2clExtent box, cu2clStream_t stream,
                 Timing timing) {
    return api([&] { setBox(pointer, {unsigned(value) & 0xff}, box, stream, timing); });
}

}  // namespace

cu2clError_t cu2clMalloc3D(cu2clPitchedPtr *pitchedDevPtr, cu2clExtent extent) {
    size_t bytes = 0;
    cu2clError_t error = api([&] {
        require(pitchedDevPtr);
        size_t units = extent.width / pitchAlignment + (extent.width % pitchAlignment != 0);
        size_t pitch = isEmpty(extent) ? 0 : product(units, pitchAlignment);
        bytes = product(product(pitch, extent.height), extent.depth);
        *pitchedDevPtr = {nullptr, pitch, extent.width, extent.height};
    });
    return error ? error : cu2clMalloc(&pitchedDevPtr->ptr, bytes);
}

cu2clError_t cu2clMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height) {
    cu2clPitchedPtr made = {};
    cu2clError_t error = cu2clMalloc3D(devPtr && pitch ? &made : nullptr, {width, height, 1});
    if (error) return error;
    *devPtr = made.ptr;
    *pitch = made.pitch;
    return cu2clSuccess;
}

cu2clError_t cu2clMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                           size_t height, cu2clMemcpyKind kind) {
    return copy2D(dst, dpitch, src, spitch, width, height, kind, nullptr, Timing::Blocking);
}

cu2clError_t cu2clMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                                size_t width, size_t height, cu2clMemcpyKind kind,
                                cu2clStream_t stream) {
    return copy2D(dst, dpitch, src, spitch, width, height, kind, stream, Timing::Async);
}

cu2clError_t cu2clMemcpy3D(const cu2clMemcpy3DParms *parms) {
    return copy3D(parms, nullptr, Timing::Blocking);
}

cu2clError_t cu2clMemcpy3DAsync(const cu2clMemcpy3DParms *parms, cu2clStream_t stream) {
    return copy3D(parms, stream, Timing::Async);
}

cu2clError_t cu2clMemcpy3DPeer(const cu2clMemcpy3DPeerParms *parms) {
    return copyPeer(parms, nullptr, Timing::Blocking);
}

cu2clError_t cu2clMemcpy3DPeerAsync(const cu2clMemcpy3DPeerParms *parms, cu2clStream_t stream) {
    return copyPeer(parms, stream, Timing::Async);
}

cu2clError_t cu2clMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height) {
    return cu2clMemset3D({devPtr, pitch, width, height}, value, {width, height, 1});
}

cu2clError_t cu2clMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                                cu2clStream_t stream) {
    return cu2clMemset3DAsync({devPtr, pitch, width, height}, value, {width, height, 1}, stream);
}

cu2clError_t cu2clMemset3D(cu2clPitchedPtr pitchedDevPtr, int value, cu2clExtent extent) {
    return set(pitchedDevPtr, value, extent, nullptr, Timing::Blocking);
}

cu2clError_t cu2clMemset3DAsync(cu2clPitchedPtr pitchedDevPtr, int value, cu2clExtent extent,
                                cu2clStream_t stream) {
    return set(pitchedDevPtr, value, extent, stream, Timing::Async);
}
