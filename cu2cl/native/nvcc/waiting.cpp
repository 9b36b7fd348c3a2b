// SPDX-License-Identifier: 0BSD
// Waits for the device, except where that would end a graph's capture or might never return.
#include <time.h>

#include <atomic>
#include <thread>

#include "tracking.h"

using namespace cu2cl_tracking;

namespace {

constexpr double kPatienceSeconds = 2;

enum class Progress { Waiting, Done, Failed };

int activeCaptures = 0;
std::atomic<bool> hasCallbacks{false};

double now() {
    timespec time;
    timespec_get(&time, TIME_UTC);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

bool synchronise() { return CU2CL_DRIVER(cuCtxSynchronize)() == CUDA_SUCCESS; }

// A host callback may be waiting for this very thread, so another thread does the waiting.
bool synchroniseInTime() {
    static auto &progress = *new std::atomic<Progress>(Progress::Done);
    static double deadline = 0;
    auto poll = [] {
        const timespec pause = {0, 20000};
        while (progress == Progress::Waiting && now() < deadline)
            clock_nanosleep(CLOCK_MONOTONIC, 0, &pause, nullptr);
    };
    // If an earlier wait was given up, its cause probably remains: allow it only a moment.
    deadline = now() + kPatienceSeconds / 200;
    poll();
    if (progress == Progress::Waiting) return false;

    CUcontext context = nullptr;
    CU2CL_DRIVER(cuCtxGetCurrent)(&context);
    progress = Progress::Waiting;
    std::thread([context] {
        CU2CL_DRIVER(cuCtxSetCurrent)(context);
        progress = synchronise() ? Progress::Done : Progress::Failed;
    }).detach();
    deadline = now() + kPatienceSeconds;
    poll();
    return progress == Progress::Done;
}

// Under the lock, so that no capture begins while another thread's launch is waiting.
template <class... Arguments>
cudaError_t beginCapture(cudaError_t (*real)(Arguments...), Arguments... arguments) {
    Lock lock(mutex());
    cudaError_t error = real(arguments...);
    if (error == cudaSuccess) ++activeCaptures;
    return error;
}

// A capture can end with an error, and an error can leave it going.
template <class End>
cudaError_t endCapture(cudaStream_t stream, End end) {
    if (!isTracing()) return end();
    Lock lock(mutex());
    bool wasCapturing = isCapturing(stream);
    cudaError_t error = end();
    if (wasCapturing && !isCapturing(stream) && activeCaptures > 0) --activeCaptures;
    return error;
}

template <class... Arguments>
cudaError_t addCallback(cudaError_t (*real)(Arguments...), Arguments... arguments) {
    if (!hasCallbacks) {
        Lock lock(mutex());  // lets a wait without a time limit finish first
        hasCallbacks = true;
    }
    return real(arguments...);
}

cudaError_t launchedGraph(cudaError_t error) {
    if (error == cudaSuccess && cu2cl_probe_unseen_graph) cu2cl_probe_unseen_graph();
    return error;
}

}  // namespace

bool cu2cl_tracking::isCapturing(cudaStream_t stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CU2CL_DRIVER(cuStreamIsCapturing)(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool cu2cl_tracking::waitForDevice() {
    if (activeCaptures) return false;
    return hasCallbacks ? synchroniseInTime() : synchronise();
}

// Each of these also has a form for per-thread default streams.
#define CU2CL_WRAP_STREAM_CALLS(suffix, meant)                                                     \
    CU2CL_WRAP(cudaError_t, cudaStreamBeginCapture##suffix, cudaStream_t stream, int mode) {       \
        return beginCapture(__real_cudaStreamBeginCapture##suffix, stream, mode);                  \
    }                                                                                              \
    CU2CL_WRAP(cudaError_t, cudaStreamBeginCaptureToGraph##suffix, cudaStream_t stream,            \
               cudaGraph_t graph, const void *nodes, const void *edges, size_t count, int mode) {  \
        return beginCapture(__real_cudaStreamBeginCaptureToGraph##suffix, stream, graph, nodes,    \
                            edges, count, mode);                                                   \
    }                                                                                              \
    CU2CL_WRAP(cudaError_t, cudaStreamEndCapture##suffix, cudaStream_t stream,                     \
               cudaGraph_t *graph) {                                                               \
        return endCapture(meant,                                                                   \
                          [&] { return __real_cudaStreamEndCapture##suffix(stream, graph); });     \
    }                                                                                              \
    CU2CL_WRAP(cudaError_t, cudaGraphLaunch##suffix, cudaGraphExec_t graph, cudaStream_t stream) { \
        return launchedGraph(__real_cudaGraphLaunch##suffix(graph, stream));                       \
    }                                                                                              \
    CU2CL_WRAP(cudaError_t, cudaLaunchHostFunc##suffix, cudaStream_t stream,                       \
               cudaHostFn_t function, void *data) {                                                \
        return addCallback(__real_cudaLaunchHostFunc##suffix, stream, function, data);             \
    }                                                                                              \
    CU2CL_WRAP(cudaError_t, cudaStreamAddCallback##suffix, cudaStream_t stream,                    \
               cudaStreamCallback_t function, void *data, unsigned flags) {                        \
        return addCallback(__real_cudaStreamAddCallback##suffix, stream, function, data, flags);   \
    }

CU2CL_WRAP_STREAM_CALLS(, stream)
CU2CL_WRAP_STREAM_CALLS(_ptsz, perThread(stream))

CU2CL_WRAP(cudaError_t, cudaGraphAddHostNode, cudaGraphNode_t *node, cudaGraph_t graph,
           const cudaGraphNode_t *after, size_t count, const cudaHostNodeParams *parameters) {
    return addCallback(__real_cudaGraphAddHostNode, node, graph, after, count, parameters);
}
