// SPDX-License-Identifier: 0BSD
// Streams: one in-order queue each, the default stream's ordering, waiting, and host functions.
#include <condition_variable>
#include <mutex>
#include <thread>

#include "cu2cl_nodes.h"

namespace cu2cl_detail {
namespace {

thread_local bool isLibraryThread = false;

// Runs host functions in the order in which they were enqueued. Work depends only on earlier
// work, so none of them waits for one that is behind it.
class HostThread {
public:
    struct Job {
        Event ready, finished;
        std::function<void()> function;
    };

    HostThread() { std::thread(&HostThread::run, this).detach(); }

    void add(Job job) {
        std::lock_guard<std::mutex> lock(mutex_);
        jobs_.push_back(std::move(job));
        added_.notify_one();
    }

private:
    Job take() {
        std::unique_lock<std::mutex> lock(mutex_);
        added_.wait(lock, [this] { return !jobs_.empty(); });
        Job job = std::move(jobs_.front());
        jobs_.pop_front();
        return job;
    }

    void run() {
        isLibraryThread = true;
        for (;;) {
            Job job = take();
            if (cl_event ready = job.ready.get()) clWaitForEvents(1, &ready);
            job.function();
            job.function = nullptr;
            clSetUserEventStatus(job.finished.get(), CL_COMPLETE);
        }
    }

    std::mutex mutex_;
    std::condition_variable added_;
    std::list<Job> jobs_;
};

void noteCrash(Device &device, cl_int status) {
    if (device.failure) return;
    constexpr cl_int nvidiaBadAddress = -9999;
    device.failure =
        status == nvidiaBadAddress ? cu2clErrorIllegalAddress : cu2clErrorLaunchFailure;
    warn("a kernel crashed on %s (OpenCL error %d)", device.name.c_str(), status);
}

StreamPtr createStream(Device &device, unsigned flags) {
    dropFinished();
    StreamPtr stream = std::make_shared<Stream>(device, flags);
    return state().streams[stream->id] = stream;
}

StreamPtr perThreadStream() {
    // Thread ids are reused, which keeps the number of these streams down.
    static auto &streams = *new std::map<std::pair<std::thread::id, int>, StreamPtr>;
    Device &device = currentDevice();
    StreamPtr &stream = streams[{std::this_thread::get_id(), device.index}];
    if (!stream || stream->destroyed) stream = createStream(device, cu2clStreamDefault);
    return stream;
}

// Whether a stream and the default stream `legacy` wait for each other.
bool blocksWith(const Stream &stream, const Stream &legacy) {
    return &stream != &legacy && &stream.device == &legacy.device &&
           !(stream.flags & cu2clStreamNonBlocking);
}

// What a wait for the stream covers. The default stream also stands for the blocking streams. Its
// work counts as a thread's stream's, which it is in a program built for per-thread streams.
Events workOf(Stream &stream, cu2clStream_t handle) {
    refuseCapturing(stream);
    if (Capture *other = blockingCapture(stream)) {
        invalidate(*other, cu2clErrorStreamCaptureImplicit);
    }
    refuseDuringCapture();
    Events work{stream.end()};
    if (handle == cu2clStreamPerThread) work.push_back(stream.device.defaultStream->end());
    if (&stream != stream.device.defaultStream.get()) return work;
    for (auto &[id, other] : state().streams) {
        if (blocksWith(*other, stream)) work.push_back(other->end());
    }
    return work;
}

void callBack(Stream &stream, const std::function<void(cu2clError_t)> &callback) {
    returnManagedMemoryInOrder(stream);
    ++state().pendingCallbacks;
    runOnHost(stream, [device = &stream.device, callback] {
        Locked locked;
        try {
            printLog(*device);
        } catch (const Failure &) {
            // The device has crashed, which `failure` now says.
        }
        cu2clError_t status = device->failure;
        {
            Unlocked unlocked;
            callback(status);
        }
        --state().pendingCallbacks;
    });
}

}  // namespace

void check(cl_int status, const char *doing) {
    if (status == CL_SUCCESS) return;
    for (auto &[id, stream] : state().streams) {
        cl_int outcome = stream->end().status();
        if (outcome < 0) noteCrash(stream->device, outcome);
        if (stream->device.failure) fail(stream->device.failure);
    }
    stop("OpenCL error %d while %s", status, doing);
}

Event::Event(cl_event owned, uintptr_t stream, int device)
    : event_(owned, clReleaseEvent), stream_(stream), device_(device) {}

cl_int Event::status() const {
    if (!event_) return CL_COMPLETE;
    cl_int status;
    cl_int error =
        clGetEventInfo(get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return error ? error : status;
}

Stream::Stream(Device &device, unsigned flags)
    : device(device), id(state().nextHandle++), flags(flags) {
    createQueue(*this);
}

Stream::~Stream() { clReleaseCommandQueue(queue); }

void Stream::append(cl_event event) {
    last = Event(event, id, device.index);
    if (logging) remember(device.log.writers, last);
    unmarked = logging = false;
    clFlush(queue);  // CUDA starts work at once, and other queues may wait for it
}

void Stream::follow(const Event &event) {
    if (event.stream() == id || event.done()) return;
    cl_event awaited = event.get(), barrier;
    check(clEnqueueBarrierWithWaitList(queue, 1, &awaited, &barrier), "ordering two streams");
    append(barrier);
}

const Event &Stream::end() {
    if (!unmarked && !handedOut) return last;
    if (cl_int status = tryEnqueue(clEnqueueMarkerWithWaitList)) noteCrash(device, status);
    return last;
}

StreamPtr findStream(cu2clStream_t handle) {
    if (!handle || handle == cu2clStreamLegacy) return currentDevice().defaultStream;
    if (handle == cu2clStreamPerThread) return perThreadStream();
    auto found = state().streams.find(uintptr_t(handle));
    require(found != state().streams.end() && !found->second->destroyed,
            cu2clErrorInvalidResourceHandle);
    if (found->second->device.failure) fail(found->second->device.failure);
    return found->second;
}

Capture *blockingCapture(const Stream &stream) {
    if (state().captures.empty() || &stream != stream.device.defaultStream.get()) return nullptr;
    for (auto &[id, other] : state().streams) {
        if (other->captured.capture && blocksWith(*other, stream)) {
            return other->captured.capture.get();
        }
    }
    return nullptr;
}

void orderWithDefault(Stream &stream) {
    Stream &legacy = *stream.device.defaultStream;
    if (&stream != &legacy) {
        if (blocksWith(stream, legacy) && legacy.end().get() != stream.followedDefault.get()) {
            stream.follow(stream.followedDefault = legacy.last);
        }
        return;
    }
    if (Capture *other = blockingCapture(legacy)) {
        invalidate(*other, cu2clErrorStreamCaptureImplicit);
    }
    for (auto &[id, other] : state().streams) {
        if (!blocksWith(*other, legacy)) continue;
        if (other->end().get() != other->followedByDefault.get()) {
            legacy.follow(other->followedByDefault = other->last);
        }
    }
}

Work *submit(Stream &stream, cu2clGraphNodeType type, const Operation &operation) {
    CapturePoint &point = stream.captured;
    if (!point.capture) {
        orderWithDefault(stream);
        operation(stream);
        return nullptr;
    }
    require(point.capture->status == cu2clStreamCaptureStatusActive,
            cu2clErrorStreamCaptureInvalidated);
    Graph &graph = *point.capture->graph;
    point.after = {graph.add({{}, point.after})};
    Work &work = graph.at(point.after[0]).work;
    work.type = type;
    work.run = operation;
    return &work;
}

void runOnHost(Stream &stream, std::function<void()> function) {
    if (stream.device.immediate) return function();
    static HostThread *const thread = new HostThread;
    cl_int status;
    cl_event user = clCreateUserEvent(state().context, &status);
    check(status, "enqueuing a host function");
    HostThread::Job job{stream.end(), Event(user, 0, stream.device.index), std::move(function)};
    stream.follow(job.finished);
    thread->add(std::move(job));
}

bool onLibraryThread() { return isLibraryThread; }

void remember(Events &events, const Event &event) {
    for (Event &known : events) {
        if (known.stream() != event.stream() && !known.done()) continue;
        known = event;
        return;
    }
    events.push_back(event);
}

void keepUntil(Events events, std::shared_ptr<void> object) {
    std::vector<Kept> &kept = state().kept;
    kept.push_back({std::move(events), std::move(object)});
    if (kept.size() >= 64 && !(kept.size() & (kept.size() - 1))) dropFinished();
}

void dropFinished() {
    State &all = state();
    std::vector<Kept> needed;
    for (Kept &kept : all.kept) {
        while (!kept.events.empty() && kept.events.back().done()) kept.events.pop_back();
        if (!kept.events.empty()) needed.push_back(std::move(kept));
    }
    all.kept = std::move(needed);
    for (auto entry = all.streams.begin(); entry != all.streams.end();) {
        Stream &stream = *entry->second;
        entry = stream.destroyed && stream.last.done() ? all.streams.erase(entry) : ++entry;
    }
}

Events allWork(const Device *device) {
    Events work;
    for (auto &[id, stream] : state().streams) {
        if (!device || &stream->device == device) work.push_back(stream->end());
    }
    return work;
}

void waitFor(Events events) {
    for (const Event &event : events) {
        cl_int status = event.status();
        if (status > CL_COMPLETE) {
            Unlocked unlocked;
            cl_event awaited = event.get();
            status = clWaitForEvents(1, &awaited);
        }
        if (status < 0) noteCrash(state().devices[event.device()], status);
    }
}

void synchronize(Device &device, Events events) {
    waitFor(std::move(events));
    if (!device.failure) {
        returnManagedMemory(device);
        printLog(device);
    }
    dropFinished();
    if (device.failure) fail(device.failure);
}

void invalidate(Capture &capture, cu2clError_t error) {
    capture.status = cu2clStreamCaptureStatusInvalidated;
    fail(error);
}

void refuseCapturing(Stream &stream) {
    if (auto &capture = stream.captured.capture) {
        invalidate(*capture, cu2clErrorStreamCaptureUnsupported);
    }
}

cu2clStreamCaptureMode &threadCaptureMode() {
    thread_local cu2clStreamCaptureMode mode = cu2clStreamCaptureModeGlobal;
    return mode;
}

void refuseDuringCapture() {
    const cu2clStreamCaptureMode &mode = threadCaptureMode();
    for (auto &capture : state().captures) {
        bool relaxed = mode == cu2clStreamCaptureModeRelaxed ||
                       capture->mode == cu2clStreamCaptureModeRelaxed;
        bool global = mode == cu2clStreamCaptureModeGlobal && capture->mode == mode;
        if (!relaxed && (global || capture->thread == &mode)) {
            invalidate(*capture, cu2clErrorStreamCaptureUnsupported);
        }
    }
}

}  // namespace cu2cl_detail

using namespace cu2cl_detail;

cu2clError_t cu2clStreamCreateWithFlags(cu2clStream_t *stream, unsigned flags) {
    return api([&] {
        require(stream && flags <= cu2clStreamNonBlocking);
        *stream = cu2clStream_t(createStream(currentDevice(), flags)->id);
    });
}

cu2clError_t cu2clStreamCreate(cu2clStream_t *stream) {
    return cu2clStreamCreateWithFlags(stream, cu2clStreamDefault);
}

// As CUDA does on a device without priorities, the range holds only zero and all are moved into it.
cu2clError_t cu2clStreamCreateWithPriority(cu2clStream_t *stream, unsigned flags, int) {
    return cu2clStreamCreateWithFlags(stream, flags);
}

cu2clError_t cu2clDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
    if (leastPriority) *leastPriority = 0;
    if (greatestPriority) *greatestPriority = 0;
    return cu2clSuccess;
}

cu2clError_t cu2clStreamGetPriority(cu2clStream_t stream, int *priority) {
    return api([&] {
        require(priority);
        findStream(stream);
        *priority = 0;
    });
}

cu2clError_t cu2clStreamGetFlags(cu2clStream_t stream, unsigned *flags) {
    return api([&] {
        require(flags);
        *flags = findStream(stream)->flags;
    });
}

cu2clError_t cu2clStreamGetDevice(cu2clStream_t stream, int *device) {
    return api([&] {
        require(device);
        *device = findStream(stream)->device.index;
    });
}

cu2clError_t cu2clStreamGetId(cu2clStream_t stream, unsigned long long *streamId) {
    return api([&] {
        require(streamId);
        *streamId = findStream(stream)->id;
    });
}

cu2clError_t cu2clStreamDestroy(cu2clStream_t handle) {
    return api([&] {
        require(uintptr_t(handle) > uintptr_t(cu2clStreamPerThread),
                cu2clErrorInvalidResourceHandle);
        StreamPtr stream = findStream(handle);
        stream->end();
        stream->handedOut = false;
        stream->destroyed = true;
        dropFinished();
    });
}

cu2clError_t cu2clStreamQuery(cu2clStream_t handle) {
    bool ready = true;
    cu2clError_t error = api([&] {
        StreamPtr stream = findStream(handle);
        Events work = workOf(*stream, handle);
        for (const Event &event : work) ready = ready && event.done();
        if (ready) synchronize(stream->device, work);
    });
    return ready ? error : cu2clErrorNotReady;  // an answer, so it is not kept as the last error
}

cu2clError_t cu2clStreamSynchronize(cu2clStream_t handle) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        synchronize(stream->device, workOf(*stream, handle));
    });
}

cu2clError_t cu2clStreamAddCallback(cu2clStream_t handle, cu2clStreamCallback_t callback,
                                    void *userData, unsigned flags) {
    return api([&] {
        require(callback && !flags);
        StreamPtr stream = findStream(handle);
        refuseCapturing(*stream);
        orderWithDefault(*stream);
        callBack(*stream, [=](cu2clError_t status) { callback(handle, status, userData); });
    });
}

cu2clError_t cu2clLaunchHostFunc(cu2clStream_t handle, cu2clHostFn_t function, void *userData) {
    return api([&] {
        require(function);
        Work *work = submit(*findStream(handle), cu2clGraphNodeTypeHost, [=](Stream &stream) {
            callBack(stream, [=](cu2clError_t status) {
                if (status == cu2clSuccess) function(userData);
            });
        });
        if (work) work->host = {function, userData};
    });
}

cl_command_queue cu2clGetOpenCLQueue(cu2clStream_t handle) {
    cl_command_queue queue = nullptr;
    api([&] {
        StreamPtr stream = findStream(handle);
        stream->handedOut = true;
        keepProfiling(*stream);
        queue = stream->queue;
    });
    return queue;
}
