// SPDX-License-Identifier: 0BSD
// Capturing graphs from streams, and launching them. A launch runs the nodes in one sequence.
#include "cu2cl_graph_memory.h"

using namespace cu2cl_detail;

namespace {

// Takes every stream out of the capture. Returns whether the origin had waited for all their work.
bool close(Stream &origin) {
    const CapturePoint end = origin.captured;
    auto reached = ancestry(*end.capture->graph, end.after);
    bool joined = true;
    for (auto &[id, stream] : state().streams) {
        if (stream->captured.capture != end.capture) continue;
        for (cu2clGraphNode_t node : stream->captured.after) joined = joined && reached.count(node);
        stream->captured = {};
    }
    auto &captures = state().captures;
    for (size_t i = 0; i < captures.size(); ++i) {
        if (captures[i] == end.capture) captures.erase(captures.begin() + i);
    }
    end.capture->status = cu2clStreamCaptureStatusNone;
    return joined;
}

cu2clGraph_t publish(const GraphPtr &graph) {
    state().graphs[graph->handle] = graph;
    return graph->handle;
}

CapturePoint &activePoint(Stream &stream) {
    const Capture &capture = *stream.captured.capture;
    require(capture.status == cu2clStreamCaptureStatusActive, cu2clErrorStreamCaptureInvalidated);
    require(state().graphs.count(capture.graph->handle), cu2clErrorNotSupported);  // it is nested
    return stream.captured;
}

void *captureAllocation(Stream &stream, size_t bytes, int device) {
    CapturePoint &point = activePoint(stream);
    cu2clMemAllocNodeParams params = {};
    params.poolProps.allocType = cu2clMemAllocationTypePinned;
    params.poolProps.location = {cu2clMemLocationTypeDevice, device};
    params.bytesize = bytes;
    point.after = {addAllocation(*point.capture->graph, point.after, params)};
    return params.dptr;
}

void captureRelease(Stream &stream, void *address) {
    CapturePoint &point = activePoint(stream);
    point.after = {addRelease(*point.capture->graph, point.after, address)};
}

CapturePoint &begin(cu2clStream_t handle, cu2clStreamCaptureMode mode, const GraphPtr &graph) {
    StreamPtr stream = findStream(handle);
    require(unsigned(mode) <= cu2clStreamCaptureModeRelaxed);
    require(stream != stream->device.defaultStream, cu2clErrorStreamCaptureUnsupported);
    require(!stream->captured.capture, cu2clErrorIllegalState);
    auto capture = std::make_shared<Capture>(Capture{stream->id, &threadCaptureMode(), mode, graph});
    capture->allocate = captureAllocation;
    capture->release = captureRelease;
    state().captures.push_back(stream->captured.capture = capture);
    return stream->captured;
}

Conditions conditionsIn(Graph &graph) {
    Conditions found;
    search(graph, [&](Graph &each) {
        found.insert(each.conditions.begin(), each.conditions.end());
        return false;
    });
    return found;
}

// Whether a graph's nodes can stand for those of another, which are paired in order of creation.
using Pairs = std::map<cu2clGraphNode_t, cu2clGraphNode_t>;
cu2clGraphExecUpdateResultInfo compare(const Graph &old, const Graph &fresh) {
    if (old.nodes.size() != fresh.nodes.size()) {
        return {cu2clGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
    }
    Pairs oldOf;
    auto next = old.nodes.begin();
    for (auto &[handle, node] : fresh.nodes) oldOf[handle] = next++->first;
    for (auto &[handle, node] : fresh.nodes) {
        const Node &before = old.nodes.at(oldOf[handle]);
        bool alike = before.after.size() == node.after.size();
        for (auto earlier : node.after) alike = alike && contains(before.after, oldOf[earlier]);
        if (!alike) return {cu2clGraphExecUpdateErrorTopologyChanged, handle, nullptr};
        if (before.work.type != node.work.type) {
            return {cu2clGraphExecUpdateErrorNodeTypeChanged, handle, nullptr};
        }
        if (before.work.bodies.size() != node.work.bodies.size()) {
            return {cu2clGraphExecUpdateErrorTopologyChanged, handle, nullptr};
        }
        for (size_t i = 0; i < node.work.bodies.size(); ++i) {
            auto nested = compare(*before.work.bodies[i], *node.work.bodies[i]);
            if (nested.result) return nested;
        }
        if (!node.work.child) continue;
        auto nested = compare(*before.work.child, *node.work.child);
        if (nested.result) return nested;
    }
    return {cu2clGraphExecUpdateSuccess, nullptr, nullptr};
}

}  // namespace

cu2clError_t cu2clStreamBeginCapture(cu2clStream_t stream, cu2clStreamCaptureMode mode) {
    return api([&] { publish(begin(stream, mode, std::make_shared<Graph>()).capture->graph); });
}

cu2clError_t cu2clStreamBeginCaptureToGraph(cu2clStream_t stream, cu2clGraph_t handle,
                                            const cu2clGraphNode_t *after,
                                            const cu2clGraphEdgeData *, size_t count,
                                            cu2clStreamCaptureMode mode) {
    return api([&] {
        Graph &graph = findGraph(handle);
        const NodeList list = dependencies(graph, after, count);
        CapturePoint &point = begin(stream, mode, graph.shared_from_this());
        point.after = list;
        point.capture->isIntoGiven = true;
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
        bool joined = close(*stream);
        GraphPtr made = std::move(capture->graph);  // events keep the capture itself alive
        if (!capture->isIntoGiven) state().graphs.erase(made->handle);
        require(valid, cu2clErrorStreamCaptureInvalidated);
        require(joined, cu2clErrorStreamCaptureUnjoined);
        if (graph) *graph = capture->isIntoGiven ? made->handle : publish(made);
    });
}

cu2clError_t cu2clStreamGetCaptureInfo(cu2clStream_t handle, cu2clStreamCaptureStatus *status,
                                       unsigned long long *id, cu2clGraph_t *graph,
                                       const cu2clGraphNode_t **after, size_t *count) {
    return api([&] {
        require(status);
        StreamPtr stream = findStream(handle);
        require(!blockingCapture(*stream), cu2clErrorStreamCaptureImplicit);
        const CapturePoint &point = stream->captured;
        *status = point.capture ? point.capture->status : cu2clStreamCaptureStatusNone;
        if (*status != cu2clStreamCaptureStatusActive) return;
        if (id) *id = uintptr_t(point.capture->graph->handle);
        if (graph) *graph = point.capture->graph->handle;
        if (after) *after = point.after.data();
        if (count) *count = point.after.size();
    });
}

const cu2clGraphEdgeData *cu2cl_captured_edges(cu2clStream_t handle) {
    const cu2clGraphEdgeData *edges = nullptr;
    api([&] {
        CapturePoint &point = findStream(handle)->captured;
        point.edges.resize(point.after.size());
        edges = point.edges.data();
    });
    return edges;
}

cu2clError_t cu2clStreamIsCapturing(cu2clStream_t stream, cu2clStreamCaptureStatus *status) {
    return cu2clStreamGetCaptureInfo(stream, status);
}

cu2clError_t cu2clStreamUpdateCaptureDependencies(cu2clStream_t handle, cu2clGraphNode_t *after,
                                                  size_t count, unsigned flags) {
    return api([&] {
        CapturePoint &point = findStream(handle)->captured;
        require(flags <= cu2clStreamSetCaptureDependencies && (after || !count));
        require(bool(point.capture), cu2clErrorIllegalState);
        NodeList list = flags == cu2clStreamSetCaptureDependencies ? NodeList() : point.after;
        for (size_t i = 0; i < count; ++i) {
            point.capture->graph->at(after[i]);
            if (!contains(list, after[i])) list.push_back(after[i]);
        }
        point.after = list;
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
        require(graph && !flags);
        *graph = publish(std::make_shared<Graph>());
    });
}

cu2clError_t cu2clGraphClone(cu2clGraph_t *copy, cu2clGraph_t original) {
    return api([&] {
        require(copy);
        require(findGraph(original).canBeCopied(), cu2clErrorNotSupported);
        *copy = publish(clone(findGraph(original)));
    });
}

cu2clError_t cu2clGraphGetNodes(cu2clGraph_t graph, cu2clGraphNode_t *nodes, size_t *count) {
    return api([&] {
        NodeList list;
        for (auto &[handle, node] : findGraph(graph).nodes) list.push_back(handle);
        giveNodes(list, nodes, count);
    });
}

cu2clError_t cu2clGraphDestroy(cu2clGraph_t graph) {
    return api([&] {
        for (auto &capture : state().captures) {
            require(capture->graph->handle != graph, cu2clErrorIllegalState);
        }
        require(state().graphs.erase(graph));
        dropUnheldMemory();
    });
}

cu2clError_t cu2clGraphInstantiateWithFlags(cu2clGraphExec_t *exec, cu2clGraph_t handle,
                                            unsigned long long flags) {
    return api([&] {
        require(exec);
        refuseDuringCapture();
        Graph &graph = findGraph(handle);
        require(graph.instance.expired() || graph.canBeCopied(), cu2clErrorNotSupported);
        auto made = std::make_shared<Executable>();
        graph.instance = made;
        made->conditions = conditionsIn(graph);
        made->flags = flags;
        for (cu2clGraphNode_t node : sorted(graph)) {
            Executable::Step &step = made->steps[node];
            step.node = {frozen(graph.at(node).work), graph.at(node).after};
            made->order.push_back(&step);
        }
        *exec = cu2clGraphExec_t(state().nextHandle++);
        state().executables[*exec] = made;
    });
}

cu2clError_t cu2clGraphInstantiate(cu2clGraphExec_t *exec, cu2clGraph_t graph,
                                   unsigned long long flags) {
    return cu2clGraphInstantiateWithFlags(exec, graph, flags);
}

cu2clError_t cu2clGraphExecGetFlags(cu2clGraphExec_t exec, unsigned long long *flags) {
    return api([&] { give(flags, findExecutable(exec)->flags); });
}

cu2clError_t cu2clGraphExecUpdate(cu2clGraphExec_t exec, cu2clGraph_t graph,
                                  cu2clGraphExecUpdateResultInfo *resultInfo) {
    return api([&] {
        give(resultInfo, {cu2clGraphExecUpdateError, nullptr, nullptr});
        auto &steps = findExecutable(exec)->steps;
        Graph old, &fresh = findGraph(graph);
        for (auto &[handle, step] : steps) old.nodes[handle] = step.node;
        *resultInfo = compare(old, fresh);
        require(!resultInfo->result, cu2clErrorGraphExecUpdateFailure);
        auto next = fresh.nodes.begin();
        for (auto &[handle, step] : steps) step.node.work = frozen(next++->second.work);
        findExecutable(exec)->conditions = conditionsIn(fresh);
        dropUnheldMemory();
    });
}

cu2clError_t cu2clGraphUpload(cu2clGraphExec_t exec, cu2clStream_t stream) {
    return api([&] {
        findStream(stream);
        markUsed(*findExecutable(exec));
    });
}

cu2clError_t cu2clGraphLaunch(cu2clGraphExec_t exec, cu2clStream_t handle) {
    return api([&] {
        StreamPtr stream = findStream(handle);
        std::shared_ptr<Executable> graph = findExecutable(exec);
        refuseCapturing(*stream);
        checkMemory(*graph);
        markUsed(*graph);
        orderWithDefault(*stream);
        stream->follow(graph->lastLaunch);
        for (auto &[name, condition] : graph->conditions) {
            constexpr unsigned bytes = sizeof condition->start;
            enqueueFill(*stream, condition->value->start, {condition->start, bytes}, bytes);
        }
        for (const Executable::Step *step : graph->order) {
            if (step->enabled && step->node.work.run) step->node.work.run(*stream);
        }
        graph->lastLaunch = stream->end();
    });
}

cu2clError_t cu2clGraphExecDestroy(cu2clGraphExec_t exec) {
    return api([&] {
        require(state().executables.erase(exec));
        dropUnheldMemory();
    });
}
