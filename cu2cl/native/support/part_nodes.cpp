// SPDX-License-Identifier: 0BSD
// Adding nodes to a graph, and reading and changing what they do.
#include "cu2cl_boxes.h"
#include "cu2cl_nodes.h"

using namespace cu2cl_detail;

namespace {

using Maker = std::function<Work()>;

// A node's work is that of an ordinary call, captured from a stream of the library's. So the two
// are checked alike and do the same.
Maker capturing(std::function<cu2clError_t(cu2clStream_t)> call) {
    return [call] {
        Device &device = currentDevice();
        StreamPtr &stream = device.recorder;
        if (!stream) stream = std::make_shared<Stream>(device, cu2clStreamNonBlocking);
        auto graph = std::make_shared<Graph>();
        stream->captured.capture = std::make_shared<Capture>(
            Capture{stream->id, nullptr, cu2clStreamCaptureModeRelaxed, graph});
        state().streams[stream->id] = stream;
        cu2clError_t error = call(cu2clStream_t(stream->id));
        state().streams.erase(stream->id);
        stream->captured = {};
        succeed(error);
        require(!graph->nodes.empty());  // a node cannot copy or fill nothing
        return graph->nodes.begin()->second.work;
    };
}

template <class Params, class Call> Maker capturing(const Params *params, Call call) {
    return capturing([=](cu2clStream_t stream) {
        return params ? call(*params, stream) : cu2clErrorInvalidValue;
    });
}

Maker launching(const cu2clKernelNodeParams *params) {
    return capturing(params, [](const cu2clKernelNodeParams &p, cu2clStream_t stream) {
        if (p.extra && !p.kernelParams) stop("a kernel node cannot take its arguments in `extra`");
        return cu2clLaunchKernel(p.func, p.gridDim, p.blockDim, p.kernelParams, p.sharedMemBytes,
                                 stream);
    });
}

Maker copying(const cu2clMemcpy3DParms *params) {
    return capturing(params, [](const cu2clMemcpy3DParms &p, cu2clStream_t stream) {
        return api([&] { transferBox(p, stream, Timing::Async); });
    });
}

Maker copying(void *dst, const void *src, size_t bytes, cu2clMemcpyKind kind) {
    return capturing(
        [=](cu2clStream_t stream) { return cu2clMemcpyAsync(dst, src, bytes, kind, stream); });
}

Maker copyingToSymbol(const void *symbol, const void *src, size_t bytes, size_t offset,
                      cu2clMemcpyKind kind) {
    return capturing([=](cu2clStream_t stream) {
        return cu2clMemcpyToSymbolAsync(symbol, src, bytes, offset, kind, stream);
    });
}

Maker copyingFromSymbol(void *dst, const void *symbol, size_t bytes, size_t offset,
                        cu2clMemcpyKind kind) {
    return capturing([=](cu2clStream_t stream) {
        return cu2clMemcpyFromSymbolAsync(dst, symbol, bytes, offset, kind, stream);
    });
}

Maker filling(const cu2clMemsetParams *params) {
    return capturing(params, [](const cu2clMemsetParams &p, cu2clStream_t stream) {
        return api([&] {
            require(p.elementSize == 1 || p.elementSize == 2 || p.elementSize == 4);
            require(uintptr_t(p.dst) % p.elementSize == 0);
            require(p.height == 1 || p.pitch % p.elementSize == 0);
            size_t width = product(p.width, p.elementSize);
            setBox({p.dst, p.pitch, width, p.height}, {p.value, p.elementSize},
                   {width, p.height, 1}, stream, Timing::Async);
        });
    });
}

Maker calling(const cu2clHostNodeParams *params) {
    return capturing(params, [](const cu2clHostNodeParams &p, cu2clStream_t stream) {
        return cu2clLaunchHostFunc(stream, p.fn, p.userData);
    });
}

Maker recording(cu2clEvent_t event) {
    return capturing([=](cu2clStream_t stream) {
        return cu2clEventRecordWithFlags(event, stream, cu2clEventRecordExternal);
    });
}

Maker awaiting(cu2clEvent_t event) {
    return capturing([=](cu2clStream_t stream) {
        return cu2clStreamWaitEvent(stream, event, cu2clEventWaitExternal);
    });
}

Maker asChild(cu2clGraph_t child) {
    return [=] {
        Work work;
        work.type = cu2clGraphNodeTypeGraph;
        require(findGraph(child).canBeCopied(), cu2clErrorNotSupported);
        work.child = clone(findGraph(child));
        return work;
    };
}

cu2clError_t add(cu2clGraphNode_t *node, cu2clGraph_t handle, const cu2clGraphNode_t *after,
                 size_t count, const Maker &make) {
    return api([&] {
        Graph &graph = findGraph(handle);
        require(node);
        NodeList list = dependencies(graph, after, count);
        *node = graph.add({make(), list});
    });
}

bool &switchOf(cu2clGraphExec_t exec, cu2clGraphNode_t node) {
    Executable::Step &step = stepOf(exec, node);
    require(step.node.work.type <= cu2clGraphNodeTypeMemset);  // or a kernel, or a copy
    return step.enabled;
}

template <class Value>
cu2clError_t get(cu2clGraphNode_t node, cu2clGraphNodeType type, Value Work::*field, Value *value) {
    return api([&] { give(value, workOf(node, type).*field); });
}

cu2clError_t set(cu2clGraphNode_t node, const Maker &make) {
    return api([&] { setWork(node, make()); });
}

cu2clError_t set(cu2clGraphExec_t exec, cu2clGraphNode_t node, const Maker &make) {
    return api([&] { setWork(exec, node, make()); });
}

}  // namespace

cu2clError_t cu2clGraphAddKernelNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                     const cu2clGraphNode_t *after, size_t count,
                                     const cu2clKernelNodeParams *params) {
    return add(node, graph, after, count, launching(params));
}

cu2clError_t cu2clGraphKernelNodeGetParams(cu2clGraphNode_t node, cu2clKernelNodeParams *params) {
    return get(node, cu2clGraphNodeTypeKernel, &Work::kernel, params);
}

cu2clError_t cu2clGraphKernelNodeSetParams(cu2clGraphNode_t node,
                                           const cu2clKernelNodeParams *params) {
    return set(node, launching(params));
}

cu2clError_t cu2clGraphExecKernelNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                               const cu2clKernelNodeParams *params) {
    return set(exec, node, launching(params));
}

cu2clError_t cu2clGraphAddMemcpyNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                     const cu2clGraphNode_t *after, size_t count,
                                     const cu2clMemcpy3DParms *params) {
    return add(node, graph, after, count, copying(params));
}

cu2clError_t cu2clGraphMemcpyNodeGetParams(cu2clGraphNode_t node, cu2clMemcpy3DParms *params) {
    return get(node, cu2clGraphNodeTypeMemcpy, &Work::copy, params);
}

cu2clError_t cu2clGraphMemcpyNodeSetParams(cu2clGraphNode_t node,
                                           const cu2clMemcpy3DParms *params) {
    return set(node, copying(params));
}

cu2clError_t cu2clGraphExecMemcpyNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                               const cu2clMemcpy3DParms *params) {
    return set(exec, node, copying(params));
}

cu2clError_t cu2clGraphAddMemcpyNode1D(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                       const cu2clGraphNode_t *after, size_t count, void *dst,
                                       const void *src, size_t bytes, cu2clMemcpyKind kind) {
    return add(node, graph, after, count, copying(dst, src, bytes, kind));
}

cu2clError_t cu2clGraphMemcpyNodeSetParams1D(cu2clGraphNode_t node, void *dst, const void *src,
                                             size_t bytes, cu2clMemcpyKind kind) {
    return set(node, copying(dst, src, bytes, kind));
}

cu2clError_t cu2clGraphExecMemcpyNodeSetParams1D(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                                 void *dst, const void *src, size_t bytes,
                                                 cu2clMemcpyKind kind) {
    return set(exec, node, copying(dst, src, bytes, kind));
}

cu2clError_t cu2clGraphAddMemcpyNodeToSymbol(
    cu2clGraphNode_t *node, cu2clGraph_t graph, const cu2clGraphNode_t *after, size_t count,
    const void *symbol, const void *src, size_t bytes, size_t offset, cu2clMemcpyKind kind) {
    return add(node, graph, after, count, copyingToSymbol(symbol, src, bytes, offset, kind));
}

cu2clError_t cu2clGraphMemcpyNodeSetParamsToSymbol(cu2clGraphNode_t node, const void *symbol,
                                                   const void *src, size_t bytes, size_t offset,
                                                   cu2clMemcpyKind kind) {
    return set(node, copyingToSymbol(symbol, src, bytes, offset, kind));
}

cu2clError_t cu2clGraphExecMemcpyNodeSetParamsToSymbol(
    cu2clGraphExec_t exec, cu2clGraphNode_t node, const void *symbol, const void *src, size_t bytes,
    size_t offset, cu2clMemcpyKind kind) {
    return set(exec, node, copyingToSymbol(symbol, src, bytes, offset, kind));
}

cu2clError_t cu2clGraphAddMemcpyNodeFromSymbol(
    cu2clGraphNode_t *node, cu2clGraph_t graph, const cu2clGraphNode_t *after, size_t count,
    void *dst, const void *symbol, size_t bytes, size_t offset, cu2clMemcpyKind kind) {
    return add(node, graph, after, count, copyingFromSymbol(dst, symbol, bytes, offset, kind));
}

cu2clError_t cu2clGraphMemcpyNodeSetParamsFromSymbol(cu2clGraphNode_t node, void *dst,
                                                     const void *symbol, size_t bytes,
                                                     size_t offset, cu2clMemcpyKind kind) {
    return set(node, copyingFromSymbol(dst, symbol, bytes, offset, kind));
}

cu2clError_t cu2clGraphExecMemcpyNodeSetParamsFromSymbol(
    cu2clGraphExec_t exec, cu2clGraphNode_t node, void *dst, const void *symbol, size_t bytes,
    size_t offset, cu2clMemcpyKind kind) {
    return set(exec, node, copyingFromSymbol(dst, symbol, bytes, offset, kind));
}

cu2clError_t cu2clGraphAddMemsetNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                     const cu2clGraphNode_t *after, size_t count,
                                     const cu2clMemsetParams *params) {
    return add(node, graph, after, count, filling(params));
}

cu2clError_t cu2clGraphMemsetNodeGetParams(cu2clGraphNode_t node, cu2clMemsetParams *params) {
    return get(node, cu2clGraphNodeTypeMemset, &Work::fill, params);
}

cu2clError_t cu2clGraphMemsetNodeSetParams(cu2clGraphNode_t node, const cu2clMemsetParams *params) {
    return set(node, filling(params));
}

cu2clError_t cu2clGraphExecMemsetNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                               const cu2clMemsetParams *params) {
    return set(exec, node, filling(params));
}

cu2clError_t cu2clGraphAddHostNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                   const cu2clGraphNode_t *after, size_t count,
                                   const cu2clHostNodeParams *params) {
    return add(node, graph, after, count, calling(params));
}

cu2clError_t cu2clGraphHostNodeGetParams(cu2clGraphNode_t node, cu2clHostNodeParams *params) {
    return get(node, cu2clGraphNodeTypeHost, &Work::host, params);
}

cu2clError_t cu2clGraphHostNodeSetParams(cu2clGraphNode_t node, const cu2clHostNodeParams *params) {
    return set(node, calling(params));
}

cu2clError_t cu2clGraphExecHostNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                             const cu2clHostNodeParams *params) {
    return set(exec, node, calling(params));
}

cu2clError_t cu2clGraphAddEventRecordNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                          const cu2clGraphNode_t *after, size_t count,
                                          cu2clEvent_t event) {
    return add(node, graph, after, count, recording(event));
}

cu2clError_t cu2clGraphEventRecordNodeGetEvent(cu2clGraphNode_t node, cu2clEvent_t *event) {
    return get(node, cu2clGraphNodeTypeEventRecord, &Work::event, event);
}

cu2clError_t cu2clGraphEventRecordNodeSetEvent(cu2clGraphNode_t node, cu2clEvent_t event) {
    return set(node, recording(event));
}

cu2clError_t cu2clGraphExecEventRecordNodeSetEvent(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                                   cu2clEvent_t event) {
    return set(exec, node, recording(event));
}

cu2clError_t cu2clGraphAddEventWaitNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                        const cu2clGraphNode_t *after, size_t count,
                                        cu2clEvent_t event) {
    return add(node, graph, after, count, awaiting(event));
}

cu2clError_t cu2clGraphEventWaitNodeGetEvent(cu2clGraphNode_t node, cu2clEvent_t *event) {
    return get(node, cu2clGraphNodeTypeWaitEvent, &Work::event, event);
}

cu2clError_t cu2clGraphEventWaitNodeSetEvent(cu2clGraphNode_t node, cu2clEvent_t event) {
    return set(node, awaiting(event));
}

cu2clError_t cu2clGraphExecEventWaitNodeSetEvent(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                                 cu2clEvent_t event) {
    return set(exec, node, awaiting(event));
}

cu2clError_t cu2clGraphAddChildGraphNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                         const cu2clGraphNode_t *after, size_t count,
                                         cu2clGraph_t child) {
    return add(node, graph, after, count, asChild(child));
}

cu2clError_t cu2clGraphExecChildGraphNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                                   cu2clGraph_t child) {
    return set(exec, node, asChild(child));
}

cu2clError_t cu2clGraphChildGraphNodeGetGraph(cu2clGraphNode_t node, cu2clGraph_t *child) {
    return api([&] { give(child, workOf(node, cu2clGraphNodeTypeGraph).child->handle); });
}

cu2clError_t cu2clGraphAddEmptyNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                    const cu2clGraphNode_t *after, size_t count) {
    return add(node, graph, after, count, [] { return Work(); });
}

cu2clError_t cu2clGraphNodeSetEnabled(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                      unsigned int enabled) {
    return api([&] { switchOf(exec, node) = enabled; });
}

cu2clError_t cu2clGraphNodeGetEnabled(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                      unsigned int *enabled) {
    return api([&] { give(enabled, unsigned(switchOf(exec, node))); });
}
