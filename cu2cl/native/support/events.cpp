// SPDX-License-Identifier: 0BSD
// Events: waiting for a point in a stream, and the time between two points.
#include "cu2cl_nodes.h"

// Of OpenCL 1.0. Later headers hide it, and a loader may lack it.
extern "C" __attribute__((weak)) cl_int clSetCommandQueueProperty(cl_command_queue,
                                                                  cl_command_queue_properties,
                                                                  cl_bool,
                                                                  cl_command_queue_properties *);

using namespace cu2cl_detail;

namespace {

// A loader jumps to the driver's function without looking whether there is one. Under cl_khr_icd,
// each object starts with the address of the table that it takes them from.
bool canSetProperties(const Stream &stream) {
    constexpr size_t placeInTable = 13;
    if (!clSetCommandQueueProperty) return false;
    auto platform = deviceInfo<cl_platform_id>(stream.device.id, CL_DEVICE_PLATFORM);
    std::string extensions = textInfo(clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS);
    if (extensions.find("cl_khr_icd") == extensions.npos) return false;
    return (*reinterpret_cast<void ***>(stream.queue))[placeInTable];
}

bool setProfiling(const Stream &stream, cl_bool isOn) {
    return !clSetCommandQueueProperty(stream.queue, CL_QUEUE_PROFILING_ENABLE, isOn, nullptr);
}

// Commands that are enqueued in this scope get times.
class Profiling {
public:
    explicit Profiling(const Stream &stream) : stream_(stream) {
        if (!stream_.profiles) setProfiling(stream_, CL_TRUE);
    }
    ~Profiling() {
        if (!stream_.profiles) setProfiling(stream_, CL_FALSE);
    }
    Profiling(const Profiling &) = delete;

private:
    const Stream &stream_;
};

Marker &findMarker(cu2clEvent_t handle) {
    auto found = state().markers.find(uintptr_t(handle));
    require(found != state().markers.end(), cu2clErrorInvalidResourceHandle);
    succeed(findDevice(found->second.device).failure);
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
    require(!marker.captured.capture);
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
    for (cu2clGraphNode_t node : point.after) {
        if (!contains(own.after, node)) own.after.push_back(node);
    }
}

void record(Marker &marker, Stream &stream) {
    if (marker.flags & cu2clEventDisableTiming) {
        marker.event = stream.end();
    } else {
        Profiling profiling(stream);
        if (state().nvidia) {  // where a marker is a third quicker than a fill
            check(stream.tryEnqueue(clEnqueueMarkerWithWaitList), "recording an event");
        } else {  // a real command, since a driver might give a marker no time
            enqueueFill(stream, stream.device.scratch->start, {0}, sizeof(cl_uint));
        }
        marker.event = stream.last;
    }
    marker.captured = {};
}

void await(Marker &marker, Stream &stream) {
    if (stream.device.immediate) return waitFor({marker.event});
    stream.follow(marker.event);
}

// In a capture this makes a node, which acts on the event at each launch.
void submitFor(cu2clEvent_t event, Stream &stream, cu2clGraphNodeType type,
               void (*action)(Marker &, Stream &)) {
    Work *work = submit(stream, type, [=](Stream &stream) { action(findMarker(event), stream); });
    if (work) work->event = event;
}

}  // namespace

// On NVIDIA, profiling adds 7 microseconds to each copy and each wait, but it can be switched.
void cu2cl_detail::createQueue(Stream &stream) {
    auto create = [&](cl_command_queue_properties properties) {
        cl_int status;
        stream.queue = clCreateCommandQueue(state().context, stream.device.id, properties, &status);
        check(status, "creating a queue");
    };
    if (state().nvidia) {
        create(0);
        cl_command_queue_properties actual = 0;  // a profiler may have added to them
        clGetCommandQueueInfo(stream.queue, CL_QUEUE_PROPERTIES, sizeof actual, &actual, nullptr);
        if (actual & CL_QUEUE_PROFILING_ENABLE) return;
        stream.profiles = !(canSetProperties(stream) && setProfiling(stream, CL_TRUE) &&
                            setProfiling(stream, CL_FALSE));
        if (!stream.profiles) return;
        clReleaseCommandQueue(stream.queue);
    }
    create(CL_QUEUE_PROFILING_ENABLE);
}

void cu2cl_detail::keepProfiling(Stream &stream) {
    if (!stream.profiles) stream.profiles = setProfiling(stream, CL_TRUE);
}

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
        findMarker(event);
        state().markers.erase(uintptr_t(event));
    });
}

cu2clError_t cu2clEventRecordWithFlags(cu2clEvent_t event, cu2clStream_t handle, unsigned flags) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        Marker &marker = findMarker(event);
        require(flags <= cu2clEventRecordExternal);
        require(marker.device == stream->device.index, cu2clErrorInvalidResourceHandle);
        const auto &capture = stream->captured.capture;
        require(capture || !flags, cu2clErrorIllegalState);
        if (!capture || flags) {
            return submitFor(event, *stream, cu2clGraphNodeTypeEventRecord, record);
        }
        require(capture->status == cu2clStreamCaptureStatusActive,
                cu2clErrorStreamCaptureInvalidated);
        marker.captured = stream->captured;
        marker.event = {};
    });
}

cu2clError_t cu2clEventRecord(cu2clEvent_t event, cu2clStream_t stream) {
    return cu2clEventRecordWithFlags(event, stream, cu2clEventRecordDefault);
}

cu2clError_t cu2clStreamWaitEvent(cu2clStream_t handle, cu2clEvent_t event, unsigned flags) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        const Marker &marker = findMarker(event);
        require(flags <= cu2clEventWaitExternal);
        require(stream->captured.capture || !flags, cu2clErrorIllegalState);
        require(flags || openCapture(marker) || !marker.captured.capture);
        if (openCapture(marker) && !flags) {
            join(*stream, marker.captured);
        } else if (!stream->captured.capture || flags) {
            submitFor(event, *stream, cu2clGraphNodeTypeWaitEvent, await);
        } else if (marker.event.get()) {
            invalidate(*stream->captured.capture, cu2clErrorStreamCaptureIsolation);
        }
    });
}

cu2clError_t cu2clEventSynchronize(cu2clEvent_t event) {
    return api([&] {
        const Marker &marker = findRecorded(event);
        refuseDuringCapture();
        synchronize(findDevice(marker.device), {marker.event});
    });
}

cu2clError_t cu2clEventQuery(cu2clEvent_t event) {
    bool ready = true;
    cu2clError_t error = api([&] {
        const Marker &marker = findRecorded(event);
        refuseDuringCapture();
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
