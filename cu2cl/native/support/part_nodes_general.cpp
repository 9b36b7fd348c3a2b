// SPDX-License-Identifier: 0BSD
// The calls that take a node of any type, and conditional nodes, which only they can add.
#include "cu2cl_graph_memory.h"

using namespace cu2cl_detail;

namespace {

// OpenCL cannot choose among commands on the device, so the host waits for the value.
unsigned valueOf(const Condition &condition, Stream &stream) {
    waitFor({stream.end()});
    succeed(stream.device.failure);
    unsigned value;
    copyNow(stream.device, &value, condition.value->start, sizeof value);
    return value;
}

void repeat(const Condition &condition, const Operation &body, Stream &stream) {
    constexpr size_t unchecked = 1024;  // rounds, after which a failed assertion ends the loop
    for (size_t round = 1; valueOf(condition, stream); ++round) {
        body(stream);
        if (round % unchecked == 0) synchronize(stream.device, {stream.end()});
    }
}

Work::Chooser chooser(std::shared_ptr<Condition> condition, cu2clGraphConditionalNodeType type) {
    return [=](const std::vector<Operation> &bodies, Stream &stream) {
        if (type == cu2clGraphCondTypeWhile) return repeat(*condition, bodies[0], stream);
        const unsigned value = valueOf(*condition, stream);
        const unsigned chosen = type == cu2clGraphCondTypeIf ? !value : value;
        if (chosen < bodies.size()) bodies[chosen](stream);
    };
}

// It was made for this graph, or for one that holds this.
std::shared_ptr<Condition> findCondition(const Graph &graph, cu2clGraphConditionalHandle handle) {
    auto isGiven = [&](Graph &other) { return &other == &graph; };
    Graph &owner = findGraphThat(
        [&](Graph &each) { return each.conditions.count(handle) && search(each, isGiven); });
    return owner.conditions.at(handle);
}

cu2clGraphNode_t addConditional(Graph &graph, const NodeList &after,
                                cu2clConditionalNodeParams &params) {
    const unsigned most[] = {2, 1, ~0u};  // bodies, by type
    require(unsigned(params.type) <= cu2clGraphCondTypeSwitch);
    require(params.size && params.size <= most[params.type]);
    std::shared_ptr<Condition> condition = findCondition(graph, params.handle);
    require(!condition->hasNode);
    condition->hasNode = true;
    Work work;
    work.type = cu2clGraphNodeTypeConditional;
    work.choose = chooser(condition, params.type);
    auto handles = std::make_shared<std::vector<cu2clGraph_t>>();
    while (handles->size() < params.size) {
        handles->push_back(work.bodies.emplace_back(std::make_shared<Graph>())->handle);
    }
    work.arguments = handles;
    params.phGraph_out = handles->data();
    return graph.add({work, after});
}

// The first version of a type's parameters.
cu2clKernelNodeParams older(const cu2clKernelNodeParamsV2 &p) {
    return {p.func, p.gridDim, p.blockDim, p.sharedMemBytes, p.kernelParams, p.extra};
}
cu2clMemsetParams older(const cu2clMemsetParamsV2 &p) {
    return {p.dst, p.pitch, p.value, p.elementSize, p.width, p.height};
}
cu2clHostNodeParams older(const cu2clHostNodeParamsV2 &p) { return {p.fn, p.userData}; }
cu2clMemAllocNodeParams older(const cu2clMemAllocNodeParamsV2 &p) {
    return {p.poolProps, p.accessDescs, p.accessDescCount, p.bytesize, nullptr};
}

template <class Value> Value *addressOf(Value &&value) { return &value; }

cu2clError_t addWithOwnCall(cu2clGraphNode_t *node, cu2clGraph_t graph,
                            const cu2clGraphNode_t *after, size_t count, cu2clGraphNodeParams &p) {
    auto add = [&](auto call, auto... given) { return call(node, graph, after, count, given...); };
    switch (p.type) {
    case cu2clGraphNodeTypeKernel: return add(cu2clGraphAddKernelNode, addressOf(older(p.kernel)));
    case cu2clGraphNodeTypeMemcpy: return add(cu2clGraphAddMemcpyNode, &p.memcpy.copyParams);
    case cu2clGraphNodeTypeMemset: return add(cu2clGraphAddMemsetNode, addressOf(older(p.memset)));
    case cu2clGraphNodeTypeHost: return add(cu2clGraphAddHostNode, addressOf(older(p.host)));
    case cu2clGraphNodeTypeGraph: return add(cu2clGraphAddChildGraphNode, p.graph.graph);
    case cu2clGraphNodeTypeEmpty: return add(cu2clGraphAddEmptyNode);
    case cu2clGraphNodeTypeWaitEvent: return add(cu2clGraphAddEventWaitNode, p.eventWait.event);
    case cu2clGraphNodeTypeEventRecord:
        return add(cu2clGraphAddEventRecordNode, p.eventRecord.event);
    case cu2clGraphNodeTypeMemFree: return add(cu2clGraphAddMemFreeNode, p.free.dptr);
    case cu2clGraphNodeTypeMemAlloc: {
        cu2clMemAllocNodeParams params = older(p.alloc);
        cu2clError_t error = add(cu2clGraphAddMemAllocNode, &params);
        p.alloc.dptr = params.dptr;
        return error;
    }
    default: return cu2clErrorInvalidValue;
    }
}

// The work that such a node would have, for the types whose parameters can change.
Work workFor(cu2clGraphNodeParams *params) {
    require(params && params->type <= cu2clGraphNodeTypeEventRecord);
    auto graph = std::make_shared<Graph>();
    cu2clGraphNode_t node;
    state().graphs[graph->handle] = graph;
    cu2clError_t error = addWithOwnCall(&node, graph->handle, nullptr, 0, *params);
    state().graphs.erase(graph->handle);
    succeed(error);
    return graph->at(node).work;
}

}  // namespace

cu2clError_t cu2clGraphConditionalHandleCreate(cu2clGraphConditionalHandle *handle,
                                               cu2clGraph_t owner, unsigned defaultValue,
                                               unsigned flags) {
    return api([&] {
        Graph &graph = findGraph(owner);
        require(handle && flags <= cu2clGraphCondAssignDefault);
        Device &device = currentDevice();
        auto condition = std::make_shared<Condition>();
        condition->hold = allocateForGraph(condition->value, graph, sizeof defaultValue, device);
        condition->value->permanent = true;
        condition->start = flags ? defaultValue : 0;
        *handle = uintptr_t(condition->value->start);
        graph.conditions[*handle] = condition;
    });
}

cu2clError_t cu2clGraphAddNode(cu2clGraphNode_t *node, cu2clGraph_t handle,
                               const cu2clGraphNode_t *after, size_t count,
                               cu2clGraphNodeParams *params) {
    return api([&] {
        require(node && params);
        if (params->type != cu2clGraphNodeTypeConditional) {
            return succeed(addWithOwnCall(node, handle, after, count, *params));
        }
        Graph &graph = findGraph(handle);
        *node = addConditional(graph, dependencies(graph, after, count), params->conditional);
    });
}

cu2clError_t cu2clGraphNodeSetParams(cu2clGraphNode_t node, cu2clGraphNodeParams *params) {
    return api([&] { setWork(node, workFor(params)); });
}

cu2clError_t cu2clGraphExecNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                         cu2clGraphNodeParams *params) {
    return api([&] { setWork(exec, node, workFor(params)); });
}
