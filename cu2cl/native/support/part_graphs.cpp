// SPDX-License-Identifier: 0BSD
// Graphs by stream capture. A graph is the captured operations, replayed in order on one stream.
#include "cu2cl_internal.h"

using namespace cu2cl_detail;

namespace {

using Operations = std::shared_ptr<const std::vector<Operation>>;

struct Graph {
    Operations operations;
    bool executable;
    Event lastLaunch;  // launches of one executable graph do not overlap
};

std::map<uintptr_t, Graph> &graphs() {
    static auto *const graphs = new std::map<uintptr_t, Graph>;  // outlives the program's statics
    return *graphs;
}

template <class Handle> constexpr bool isExecutable = std::is_same_v<Handle, cu2clGraphExec_t>;

template <class Handle> void create(Handle *handle, Operations operations) {
    require(handle);
    uintptr_t id = state().nextHandle++;
    graphs()[id] = {std::move(operations), isExecutable<Handle>, {}};
    *handle = Handle(id);
}

template <class Handle> Graph &find(Handle handle) {
    auto found = graphs().find(uintptr_t(handle));
    require(found != graphs().end() && found->second.executable == isExecutable<Handle>);
    return found->second;
}

template <class Handle> cu2clError_t destroy(Handle handle) {
    return api([&] {
        find(handle);
        graphs().erase(uintptr_t(handle));
    });
}

// Takes every stream out of the capture. Returns whether the origin had waited for all their work.
bool close(Stream &origin) {
    CapturePoint end = origin.captured;
    bool joined = true;
    for (auto &[id, stream] : state().streams) {
        if (stream->captured.capture != end.capture) continue;
        joined = joined && stream->captured.after[id] == end.after[id];
        stream->captured = {};
    }
    auto &captures = state().captures;
    for (size_t i = 0; i < captures.size(); ++i) {
        if (captures[i] == end.capture) captures.erase(captures.begin() + i);
    }
    end.capture->status = cu2clStreamCaptureStatusNone;
    return joined;
}

}  // namespace

cu2clError_t cu2clStreamBeginCapture(cu2clStream_t handle, cu2clStreamCaptureMode mode) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        require(unsigned(mode) <= cu2clStreamCaptureModeRelaxed);
        require(stream != stream->device.defaultStream, cu2clErrorStreamCaptureUnsupported);
        require(!stream->captured.capture, cu2clErrorIllegalState);
        stream->captured.capture = std::make_shared<Capture>(
            Capture{stream->id, &threadCaptureMode(), mode, cu2clStreamCaptureStatusActive, {}});
        state().captures.push_back(stream->captured.capture);
    });
}

cu2clError_t cu2clStreamEndCapture(cu2clStream_t handle, cu2clGraph_t *graph) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        std::shared_ptr<Capture> capture = stream->captured.capture;
        if (graph) *graph = nullptr;
        require(bool(capture), cu2clErrorIllegalState);
        if (capture->origin != stream->id) invalidate(*capture, cu2clErrorStreamCaptureUnmatched);
        require(capture->mode == cu2clStreamCaptureModeRelaxed ||
                    capture->thread == &threadCaptureMode(),
                cu2clErrorStreamCaptureWrongThread);

        bool valid = capture->status == cu2clStreamCaptureStatusActive;
        auto operations = std::make_shared<std::vector<Operation>>(std::move(capture->operations));
        bool joined = close(*stream);
        require(valid, cu2clErrorStreamCaptureInvalidated);
        require(joined, cu2clErrorStreamCaptureUnjoined);
        if (graph) create(graph, operations);
    });
}

cu2clError_t cu2clStreamIsCapturing(cu2clStream_t handle, cu2clStreamCaptureStatus *status) {
    return api([&] {
        require(status);
        std::shared_ptr<Capture> capture = findStream(handle)->captured.capture;
        *status = capture ? capture->status : cu2clStreamCaptureStatusNone;
    });
}

cu2clError_t cu2clThreadExchangeStreamCaptureMode(cu2clStreamCaptureMode *mode) {
    return api([&] {
        require(mode && unsigned(*mode) <= cu2clStreamCaptureModeRelaxed);
        std::swap(*mode, threadCaptureMode());
    });
}

cu2clError_t cu2clGraphCreate(cu2clGraph_t *graph, unsigned flags) {
    return api([&] {
        require(!flags);
        create(graph, std::make_shared<std::vector<Operation>>());
    });
}

cu2clError_t cu2clGraphClone(cu2clGraph_t *clone, cu2clGraph_t original) {
    return api([&] { create(clone, find(original).operations); });
}

cu2clError_t cu2clGraphGetNodes(cu2clGraph_t graph, cu2clGraphNode_t *nodes, size_t *numNodes) {
    return api([&] {
        require(numNodes);
        size_t count = find(graph).operations->size();
        for (size_t i = 0; nodes && i < *numNodes; ++i) {
            nodes[i] = i < count ? cu2clGraphNode_t(i + 1) : nullptr;
        }
        if (!nodes || count < *numNodes) *numNodes = count;
    });
}

cu2clError_t cu2clGraphInstantiateWithFlags(cu2clGraphExec_t *exec, cu2clGraph_t graph,
                                            unsigned long long) {
    return api([&] { create(exec, find(graph).operations); });
}

cu2clError_t cu2clGraphInstantiate(cu2clGraphExec_t *exec, cu2clGraph_t graph,
                                   unsigned long long flags) {
    return cu2clGraphInstantiateWithFlags(exec, graph, flags);
}

cu2clError_t cu2clGraphExecUpdate(cu2clGraphExec_t exec, cu2clGraph_t graph,
                                  cu2clGraphExecUpdateResultInfo *resultInfo) {
    return api([&] {
        require(resultInfo);
        *resultInfo = {cu2clGraphExecUpdateError, nullptr, nullptr};
        Operations &old = find(exec).operations, &fresh = find(graph).operations;
        bool alike = old->size() == fresh->size();
        resultInfo->result =
            alike ? cu2clGraphExecUpdateSuccess : cu2clGraphExecUpdateErrorTopologyChanged;
        require(alike, cu2clErrorGraphExecUpdateFailure);
        old = fresh;
    });
}

cu2clError_t cu2clGraphUpload(cu2clGraphExec_t exec, cu2clStream_t stream) {
    return api([&] {
        find(exec);
        findStream(stream);
    });
}

cu2clError_t cu2clGraphLaunch(cu2clGraphExec_t exec, cu2clStream_t handle) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        Graph &graph = find(exec);
        if (!stream->captured.capture) stream->follow(graph.lastLaunch);
        submit(*stream, [operations = graph.operations](Stream &stream) {
            for (const Operation &operation : *operations) operation(stream);
        });
        graph.lastLaunch = stream->end();
    });
}

cu2clError_t cu2clGraphDestroy(cu2clGraph_t graph) { return destroy(graph); }
cu2clError_t cu2clGraphExecDestroy(cu2clGraphExec_t exec) { return destroy(exec); }
