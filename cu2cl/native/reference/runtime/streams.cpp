// SPDX-License-Identifier: 0BSD
// Streams, events and host functions.
//
// Work is done at once, by the thread that submits it, so a run repeats exactly. Only a host
// function may take longer than its call: it may be waiting for the caller. What is submitted
// behind unfinished work waits in a list, and is done by whichever thread clears its way.
#include <algorithm>
#include <condition_variable>
#include <list>
#include <set>
#include <thread>

#include "runtime.h"

using namespace cu2cl_ref;

namespace {
struct Task;
using Tasks = std::vector<std::shared_ptr<Task>>;

struct Task {
    Work work;
    Tasks after;
    bool isDone = false;
};
}  // namespace

struct CUstream_st {
    unsigned flags = 0;
    int priority = 0;
    std::shared_ptr<Task> last;
    cudaGraph_t capture = nullptr;
    bool beganCapture = false;
};

struct CUevent_st {
    unsigned flags;
    std::shared_ptr<Task> task;
    std::shared_ptr<double> time;
    cudaGraph_t capture = nullptr;
};

namespace {

constexpr double hostFunctionPatience = 0.5;  // seconds

std::mutex guard;
auto &changed = *new std::condition_variable;
auto &legacy = *new CUstream_st;
auto &streams = *new std::set<cudaStream_t>{&legacy};
auto &events = *new std::set<cudaEvent_t>;
auto &heldBack = *new std::list<std::shared_ptr<Task>>;
size_t unfinished;

cudaStream_t find(cudaStream_t handle) {
    static __thread cudaStream_t own;
    if (!handle || handle == cudaStreamLegacy) return &legacy;
    if (handle != cudaStreamPerThread) return streams.count(handle) ? handle : nullptr;
    if (!own) streams.insert(own = new CUstream_st);
    return own;
}

bool allDone(const Tasks &tasks) {
    return std::all_of(tasks.begin(), tasks.end(), [](auto &t) { return !t || t->isDone; });
}

// The legacy stream and the blocking streams wait for each other.
Tasks workBefore(cudaStream_t stream) {
    if (stream->flags & cudaStreamNonBlocking) return {stream->last};
    if (stream != &legacy) return {stream->last, legacy.last};
    Tasks tasks;
    for (cudaStream_t other : streams)
        if (!(other->flags & cudaStreamNonBlocking)) tasks.push_back(other->last);
    return tasks;
}

void perform(Lock &lock, Task &task) {
    const Work work = std::move(task.work);
    lock.unlock();
    if (work.isHostFunction) flushPrinted();
    if (work.run && !deviceHasFailed()) work.run(false);
    lock.lock();
    task.isDone = true;
    --unfinished;
    changed.notify_all();
}

void startReady(Lock &lock) {
    const auto isReady = [](auto &task) { return allDone(task->after); };
    for (;;) {
        const auto ready = std::find_if(heldBack.begin(), heldBack.end(), isReady);
        if (ready == heldBack.end()) return;
        const std::shared_ptr<Task> task = *ready;
        heldBack.erase(ready);
        task->after.clear();
        if (!task->work.isHostFunction) {
            perform(lock, *task);
            continue;
        }
        std::thread([task] {
            Lock own(guard);
            perform(own, *task);
            startReady(own);
        }).detach();
        for (const double start = seconds(); !task->isDone;) {
            if (seconds() - start > hostFunctionPatience) break;
            lock.unlock();
            nap(20);
            lock.lock();
        }
    }
}

std::shared_ptr<Task> enqueue(Lock &lock, cudaStream_t stream, Work work, Tasks also = {}) {
    const auto task = std::make_shared<Task>(Task{std::move(work), workBefore(stream)});
    task->after.insert(task->after.end(), also.begin(), also.end());
    heldBack.push_back(stream->last = task);
    ++unfinished;
    startReady(lock);
    return task;
}

cudaError_t waitUntil(Lock &lock, const std::function<bool()> &isOver) {
    changed.wait(lock, isOver);
    flushPrinted();
    return noticeFailure();
}

// CUDA fails the call and spoils the capture. A program that does so is not followed further.
void refuseInCapture(cudaStream_t stream) {
    if (stream->capture) giveUp("it waits for a stream that is being captured");
}

void refuseOnDevice() {
    if (onDevice) giveUp("a kernel calls the runtime API, which the CPU reference cannot do");
}

cudaError_t badHandle() { return report(cudaErrorInvalidResourceHandle); }

}  // namespace

namespace cu2cl_ref {

cudaError_t submit(cudaStream_t handle, Work work) {
    refuseOnDevice();
    if (auto error = knownFailure()) return error;
    Lock lock(guard);
    const cudaStream_t stream = find(handle);
    if (!stream) return badHandle();
    if (stream->capture) appendToGraph(stream->capture, std::move(work));
    else enqueue(lock, stream, std::move(work));
    return cudaSuccess;
}

cudaError_t finish(cudaStream_t handle) {
    refuseOnDevice();
    Lock lock(guard);
    const cudaStream_t stream = find(handle);
    if (!stream) return badHandle();
    refuseInCapture(stream);
    const Tasks tasks = stream == &legacy ? workBefore(stream) : Tasks{stream->last};
    return waitUntil(lock, [&] { return allDone(tasks); });
}

cudaError_t finishAll() {
    refuseOnDevice();
    Lock lock(guard);
    return waitUntil(lock, [] { return unfinished == 0; });
}

bool isCapturing(cudaStream_t handle) {
    Lock lock(guard);
    return find(handle) && find(handle)->capture;
}

bool isIdle(cudaStream_t handle) {
    Lock lock(guard);
    return !find(handle) || allDone(workBefore(find(handle)));
}

}  // namespace cu2cl_ref

cudaError_t cudaStreamCreate(cudaStream_t *to) { return cudaStreamCreateWithFlags(to, 0); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *to, unsigned flags) {
    return cudaStreamCreateWithPriority(to, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *to, unsigned flags, int priority) {
    if (!to || flags > cudaStreamNonBlocking) return report(cudaErrorInvalidValue);
    Lock lock(guard);
    streams.insert(*to = new CUstream_st{flags, std::clamp(priority, -1, 0)});
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    if (least) *least = 0;
    if (greatest) *greatest = -1;
    return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned *to) {
    Lock lock(guard);
    return find(handle) ? answer(to, find(handle)->flags) : badHandle();
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int *to) {
    Lock lock(guard);
    return find(handle) ? answer(to, find(handle)->priority) : badHandle();
}

// A stream with work left stays, since the legacy stream must still wait for it.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    Lock lock(guard);
    if (!streams.count(stream)) return badHandle();
    if (!allDone({stream->last})) return cudaSuccess;
    streams.erase(stream);
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) { return finish(handle); }

cudaError_t cudaStreamQuery(cudaStream_t handle) {
    Lock lock(guard);
    const cudaStream_t stream = find(handle);
    if (!stream) return badHandle();
    refuseInCapture(stream);
    const Tasks tasks = stream == &legacy ? workBefore(stream) : Tasks{stream->last};
    return allDone(tasks) ? noticeFailure() : cudaErrorNotReady;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned) {
    Lock lock(guard);
    const cudaStream_t stream = find(handle);
    if (!stream || !events.count(event)) return badHandle();
    if (event->capture) stream->capture = event->capture;
    else if (!stream->capture) enqueue(lock, stream, {}, {event->task});
    return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
    return submit(stream, {[=](bool) { function(data); }, true});
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *data,
                                  unsigned) {
    if (deviceHasFailed()) giveUp("it adds a callback after a kernel has failed");
    return submit(stream, {[=](bool) { function(stream, cudaSuccess, data); }, true});
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode) {
    Lock lock(guard);
    const cudaStream_t stream = find(handle);
    if (!stream) return badHandle();
    if (stream == &legacy) return report(cudaErrorStreamCaptureUnsupported);
    if (stream->capture) return report(cudaErrorIllegalState);
    stream->beganCapture = true;
    return cudaGraphCreate(&stream->capture, 0);
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t *to) {
    Lock lock(guard);
    const cudaStream_t stream = find(handle);
    if (!stream) return badHandle();
    if (!stream->beganCapture) return report(cudaErrorIllegalState);
    const cudaGraph_t graph = stream->capture;
    stream->beganCapture = false;
    for (cudaStream_t other : streams)
        if (other->capture == graph) other->capture = nullptr;
    for (cudaEvent_t event : events)
        if (event->capture == graph) event->capture = nullptr;
    return answer(to, graph);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *to) {
    return answer(to, cudaStreamCaptureStatus(isCapturing(stream)));
}

cudaError_t cudaEventCreate(cudaEvent_t *to) { return cudaEventCreateWithFlags(to, 0); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *to, unsigned flags) {
    if (!to) return report(cudaErrorInvalidValue);
    Lock lock(guard);
    events.insert(*to = new CUevent_st{flags});
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    Lock lock(guard);
    if (!events.erase(event)) return badHandle();
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
    Lock lock(guard);
    const cudaStream_t stream = find(handle);
    if (!stream || !events.count(event)) return badHandle();
    if ((event->capture = stream->capture)) return cudaSuccess;
    const auto time = event->time = std::make_shared<double>();
    const auto task = enqueue(lock, stream, {[time](bool) { *time = seconds(); }});
    if (events.count(event)) event->task = task;
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    Lock lock(guard);
    if (!events.count(event)) return badHandle();
    return waitUntil(lock, [tasks = Tasks{event->task}] { return allDone(tasks); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    Lock lock(guard);
    if (!events.count(event)) return badHandle();
    return allDone({event->task}) ? noticeFailure() : cudaErrorNotReady;
}

cudaError_t cudaEventElapsedTime(float *to, cudaEvent_t start, cudaEvent_t end) {
    Lock lock(guard);
    for (cudaEvent_t event : {start, end})
        if (!events.count(event) || !event->task || event->flags & cudaEventDisableTiming)
            return badHandle();
    if (!allDone({start->task, end->task})) return cudaErrorNotReady;
    return answer(to, float((*end->time - *start->time) * 1000));
}
