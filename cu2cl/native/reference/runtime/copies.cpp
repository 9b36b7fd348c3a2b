// SPDX-License-Identifier: 0BSD
// Copies and fills. Every one is treated as a box of rows.
#include <string.h>

#include "runtime.h"

using namespace cu2cl_ref;

namespace {

cudaPitchedPtr rows(const void *start, size_t pitch, size_t count) {
    return {const_cast<void *>(start), pitch, pitch, count};
}

char *rowAt(cudaPitchedPtr box, size_t y, size_t z) {
    return (char *)box.ptr + (z * box.ysize + y) * box.pitch;
}

cudaPitchedPtr movedTo(cudaPitchedPtr box, cudaPos corner) {
    box.ptr = rowAt(box, corner.y, corner.z) + corner.x;
    return box;
}

bool isEmpty(cudaExtent size) { return !size.width || !size.height || !size.depth; }
bool isOneRow(cudaExtent size) { return size.height == 1 && size.depth == 1; }
bool isPageable(const void *at) { return regionAt(at).type == cudaMemoryTypeUnregistered; }

// CUDA refuses a box that leaves its allocation, and ordinary memory as the device's side.
bool isValid(cudaPitchedPtr box, cudaExtent size, bool needsDevice) {
    const Region region = regionAt(box.ptr);
    if (region.type == cudaMemoryTypeUnregistered) return box.ptr && !needsDevice;
    const size_t lastRow = rowAt(box, size.height - 1, size.depth - 1) - region.start;
    return lastRow <= region.bytes && size.width <= region.bytes - lastRow;
}

void copyBox(cudaPitchedPtr to, cudaPitchedPtr from, cudaExtent size) {
    for (size_t z = 0; z < size.depth; ++z)
        for (size_t y = 0; y < size.height; ++y)
            memmove(rowAt(to, y, z), rowAt(from, y, z), size.width);
}

cudaMemcpy3DParms flatCopy(void *to, size_t toPitch, const void *from, size_t fromPitch,
                           size_t width, size_t height, cudaMemcpyKind kind) {
    return {nullptr, {}, rows(from, fromPitch, height), nullptr, {}, rows(to, toPitch, height),
            {width, height, 1}, kind};
}

cudaError_t copyNow(const cudaMemcpy3DParms &copy) {
    Work work;
    if (auto error = copyWork(copy, work)) return error;
    if (auto error = submit(nullptr, work)) return error;
    return copy.kind == cudaMemcpyDeviceToDevice ? cudaSuccess : finish(nullptr);
}

// Pageable memory is read, or written, by the time that the call returns.
cudaError_t copyInStream(cudaMemcpy3DParms copy, cudaStream_t stream) {
    Work work;
    if (auto error = replaceArrays(copy)) return error;
    if (auto error = copyWork(copy, work)) return error;
    const cudaExtent size = copy.extent;
    if (isCapturing(stream) || isEmpty(size)) return submit(stream, work);
    if (isPageable(copy.dstPtr.ptr)) {
        const cudaError_t error = submit(stream, work);
        return error ? error : finish(stream);
    }
    if (isPageable(copy.srcPtr.ptr) && !isIdle(stream)) {
        auto staged = std::make_shared<std::vector<char>>(size.width * size.height * size.depth);
        const cudaPitchedPtr to = movedTo(copy.dstPtr, copy.dstPos);
        copyBox(rows(staged->data(), size.width, size.height), movedTo(copy.srcPtr, copy.srcPos),
                size);
        work.run = [=](bool) { copyBox(to, rows(staged->data(), size.width, size.height), size); };
    }
    return submit(stream, work);
}

cudaError_t checkSymbol(const void *symbol, size_t bytes, size_t skip, cudaMemcpyKind kind,
                        cudaMemcpyKind usualKind) {
    size_t size;
    if (auto error = cudaGetSymbolSize(&size, symbol)) return error;
    if (skip > size || bytes > size - skip) return report(cudaErrorInvalidValue);
    const bool fits = kind == usualKind || kind >= cudaMemcpyDeviceToDevice;
    return fits ? cudaSuccess : report(cudaErrorInvalidMemcpyDirection);
}

}  // namespace

namespace cu2cl_ref {

cudaMemcpy3DParms linearCopy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    return flatCopy(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t copyWork(const cudaMemcpy3DParms &given, Work &work) {
    cudaMemcpy3DParms copy = given;
    if (auto error = replaceArrays(copy)) return error;
    const unsigned kind = copy.kind;
    const cudaExtent size = copy.extent;
    if (kind > cudaMemcpyDefault) return report(cudaErrorInvalidMemcpyDirection);
    const auto to = movedTo(copy.dstPtr, copy.dstPos), from = movedTo(copy.srcPtr, copy.srcPos);
    if (!isEmpty(size)) {
        for (size_t pitch : {to.pitch, from.pitch}) {
            if (size.width <= pitch || (isOneRow(size) && !pitch)) continue;
            return report(isOneRow(size) ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue);
        }
        const bool both = kind == cudaMemcpyDeviceToDevice;
        if (!isValid(to, size, both || kind == cudaMemcpyHostToDevice) ||
            !isValid(from, size, both || kind == cudaMemcpyDeviceToHost))
            return report(cudaErrorInvalidValue);
    }
    work.run = [=](bool) { if (!isEmpty(size)) copyBox(to, from, size); };
    return cudaSuccess;
}

cudaError_t fillWork(cudaPitchedPtr box, cudaExtent size, unsigned value, unsigned valueBytes,
                     Work &work) {
    const bool fits = size.width <= box.pitch || isOneRow(size);
    if (!isEmpty(size) && !(fits && isValid(box, size, true)))
        return report(cudaErrorInvalidValue);
    work.run = [=](bool) {
        for (size_t z = 0; z < size.depth && size.width; ++z)
            for (size_t y = 0; y < size.height; ++y) {
                char *row = rowAt(box, y, z);
                if (valueBytes == 1) memset(row, value, size.width);
                else for (size_t x = 0; x < size.width; ++x) row[x] = value >> x % valueBytes * 8;
            }
    };
    return cudaSuccess;
}

}  // namespace cu2cl_ref

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    return copyNow(linearCopy(to, from, bytes, kind));
}
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return copyInStream(linearCopy(to, from, bytes, kind), stream);
}
cudaError_t cudaMemcpyPeer(void *to, int toDevice, const void *from, int fromDevice, size_t bytes) {
    return cudaMemcpyPeerAsync(to, toDevice, from, fromDevice, bytes, nullptr);
}
cudaError_t cudaMemcpyPeerAsync(void *to, int toDevice, const void *from, int fromDevice,
                                size_t bytes, cudaStream_t stream) {
    if (toDevice || fromDevice) return report(cudaErrorInvalidDevice);
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}
cudaError_t cudaMemcpy2D(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
    return copyNow(flatCopy(to, toPitch, from, fromPitch, width, height, kind));
}
cudaError_t cudaMemcpy2DAsync(void *to, size_t toPitch, const void *from, size_t fromPitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t in) {
    return copyInStream(flatCopy(to, toPitch, from, fromPitch, width, height, kind), in);
}
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) {
    return copy ? copyNow(*copy) : report(cudaErrorInvalidValue);
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream) {
    return copy ? copyInStream(*copy, stream) : report(cudaErrorInvalidValue);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t skip,
                               cudaMemcpyKind kind) {
    if (auto error = checkSymbol(symbol, bytes, skip, kind, cudaMemcpyHostToDevice)) return error;
    return cudaMemcpy((char *)variableFor(symbol) + skip, from, bytes, kind);
}
cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t skip,
                                 cudaMemcpyKind kind) {
    if (auto error = checkSymbol(symbol, bytes, skip, kind, cudaMemcpyDeviceToHost)) return error;
    return cudaMemcpy(to, (const char *)variableFor(symbol) + skip, bytes, kind);
}
cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t skip,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
    if (auto error = checkSymbol(symbol, bytes, skip, kind, cudaMemcpyHostToDevice)) return error;
    return cudaMemcpyAsync((char *)variableFor(symbol) + skip, from, bytes, kind, stream);
}
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t skip,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
    if (auto error = checkSymbol(symbol, bytes, skip, kind, cudaMemcpyDeviceToHost)) return error;
    return cudaMemcpyAsync(to, (const char *)variableFor(symbol) + skip, bytes, kind, stream);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr box, int value, cudaExtent size, cudaStream_t stream) {
    Work work;
    if (auto error = fillWork(box, size, value, 1, work)) return error;
    return submit(stream, work);
}
cudaError_t cudaMemset2DAsync(void *start, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
    return cudaMemset3DAsync(rows(start, pitch, height), value, {width, height, 1}, stream);
}
cudaError_t cudaMemsetAsync(void *start, int value, size_t bytes, cudaStream_t stream) {
    return cudaMemset2DAsync(start, bytes, value, bytes, 1, stream);
}
cudaError_t cudaMemset3D(cudaPitchedPtr box, int value, cudaExtent size) {
    return cudaMemset3DAsync(box, value, size, nullptr);
}
cudaError_t cudaMemset2D(void *start, size_t pitch, int value, size_t width, size_t height) {
    return cudaMemset2DAsync(start, pitch, value, width, height, nullptr);
}
cudaError_t cudaMemset(void *start, int value, size_t bytes) {
    return cudaMemsetAsync(start, value, bytes, nullptr);
}
