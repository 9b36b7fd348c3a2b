// SPDX-License-Identifier: 0BSD
// Events: waiting for a point in a stream, and the time between two points.
#include "cu2cl_internal.h"

using namespace cu2cl_detail;

namespace {

Marker &findMarker(cu2clEvent_t handle) {
    auto found = state().markers.find(uintptr_t(handle));
    require(found != state().markers.end(), cu2clErrorInvalidResourceHandle);
    return found->second;
}

Capture *openCapture(const Marker &marker) {
    Capture *capture = marker.captured.capture.get();
    return capture && capture->status != cu2clStreamCaptureStatusNone ? capture : nullptr;
}

// The event, for a call from the host. One that was recorded in a capture stands for no work.
const Marker &findRecorded(cu2clEvent_t handle) {
    const Marker &marker = findMarker(handle);
    if (Capture *capture = openCapture(marker)) invalidate(*capture, cu2clErrorCapturedEvent);
    return marker;
}

cl_ulong nanoseconds(const Event &event) {
    cl_ulong time = 0;
    check(clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, sizeof time, &time,
                                  nullptr),
          "reading an event's time");
    return time;
}

// Makes the stream part of the event's capture, behind everything that the event is behind.
void join(Stream &stream, const CapturePoint &point) {
    CapturePoint &own = stream.captured;
    if (&stream == stream.device.defaultStream.get()) {
        invalidate(*point.capture, cu2clErrorStreamCaptureImplicit);
    }
    if (own.capture && own.capture != point.capture) {
        invalidate(*own.capture, cu2clErrorStreamCaptureMerge);
    }
    own.capture = point.capture;
    for (auto [id, count] : point.after) {
        if (own.after[id] < count) own.after[id] = count;
    }
}

}  // namespace

cu2clError_t cu2clEventCreateWithFlags(cu2clEvent_t *event, unsigned flags) {
    return api([&] {
        require(event && !(flags & ~(cu2clEventBlockingSync | cu2clEventDisableTiming)));
        int device = currentDevice().index;
        uintptr_t handle = state().nextHandle++;
        state().markers[handle] = {device, flags, {}, {}};
        *event = cu2clEvent_t(handle);
    });
}

cu2clError_t cu2clEventCreate(cu2clEvent_t *event) {
    return cu2clEventCreateWithFlags(event, cu2clEventDefault);
}

cu2clError_t cu2clEventDestroy(cu2clEvent_t event) {
    return api([&] {
        require(state().markers.erase(uintptr_t(event)), cu2clErrorInvalidResourceHandle);
    });
}

cu2clError_t cu2clEventRecordWithFlags(cu2clEvent_t event, cu2clStream_t handle, unsigned flags) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        Marker &marker = findMarker(event);
        require(flags == cu2clEventRecordDefault);
        require(marker.device == stream->device.index, cu2clErrorInvalidResourceHandle);
        marker.captured = stream->captured;
        marker.event = {};
        if (stream->captured.capture) return;

        orderWithDefault(*stream);
        if (!(marker.flags & cu2clEventDisableTiming)) {
            // A real command, because NVIDIA gives a marker no time.
            enqueueFill(*stream, stream->device.scratch->start, 0, sizeof(cl_uint));
            marker.event = stream->end();
        } else {
            marker.event = stream->end();
        }
    });
}

cu2clError_t cu2clEventRecord(cu2clEvent_t event, cu2clStream_t stream) {
    return cu2clEventRecordWithFlags(event, stream, cu2clEventRecordDefault);
}

cu2clError_t cu2clStreamWaitEvent(cu2clStream_t handle, cu2clEvent_t event, unsigned flags) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        const Marker &marker = findMarker(event);
        require(flags == cu2clEventWaitDefault);
        if (openCapture(marker)) {
            join(*stream, marker.captured);
        } else if (!stream->captured.capture && stream->device.immediate) {
            waitFor({marker.event});
        } else if (!stream->captured.capture) {
            orderWithDefault(*stream);
            stream->follow(marker.event);
        } else if (marker.event.get()) {
            invalidate(*stream->captured.capture, cu2clErrorStreamCaptureIsolation);
        }
    });
}

cu2clError_t cu2clEventSynchronize(cu2clEvent_t event) {
    return api([&] {
        const Marker &marker = findRecorded(event);
        synchronize(findDevice(marker.device), {marker.event});
    });
}

cu2clError_t cu2clEventQuery(cu2clEvent_t event) {
    bool ready = true;
    cu2clError_t error = api([&] {
        const Marker &marker = findRecorded(event);
        ready = marker.event.done();
        if (ready) synchronize(findDevice(marker.device), {marker.event});
    });
    return ready ? error : cu2clErrorNotReady;  // an answer, so it is not kept as the last error
}

cu2clError_t cu2clEventElapsedTime(float *ms, cu2clEvent_t start, cu2clEvent_t end) {
    bool ready = true;
    cu2clError_t error = api([&] {
        require(ms);
        const Marker &from = findRecorded(start), &to = findRecorded(end);
        require(from.event.get() && to.event.get() && from.device == to.device &&
                    !((from.flags | to.flags) & cu2clEventDisableTiming),
                cu2clErrorInvalidResourceHandle);
        ready = from.event.done() && to.event.done();
        if (ready) *ms = float(cl_long(nanoseconds(to.event) - nanoseconds(from.event)) * 1e-6);
    });
    return ready ? error : cu2clErrorNotReady;
}
