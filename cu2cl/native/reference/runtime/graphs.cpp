// SPDX-License-Identifier: 0BSD
// Graphs. A launch runs the nodes one by one, as nearly in the order of their making as it can.
#include <algorithm>
#include <map>
#include <utility>

#include "runtime.h"

using namespace cu2cl_ref;

struct CUgraphNode_st {
    Work work;
    std::vector<cudaGraphNode_t> after;
    void *allocated = nullptr;
    void *spare = nullptr;  // what it frees of its graph's own memory, until a node takes that
};

struct CUgraph_st {
    std::vector<std::unique_ptr<CUgraphNode_st>> nodes;
};

struct CUgraphExec_st {
    std::vector<std::pair<cudaGraphNode_t, Work>> steps;
};

namespace {

cudaError_t invalid() { return report(cudaErrorInvalidValue); }

cudaError_t addNode(cudaGraphNode_t *to, cudaGraph_t graph, const cudaGraphNode_t *after,
                    size_t count, Work work) {
    if (!to || !graph || (count && !after)) return invalid();
    graph->nodes.emplace_back(new CUgraphNode_st{std::move(work), {after, after + count}});
    return answer(to, graph->nodes.back().get());
}

// Adds a node behind all that it depends on. False if they form a cycle.
bool place(cudaGraphNode_t node, std::map<cudaGraphNode_t, bool> &placed, CUgraphExec_st &order) {
    if (const auto [entry, isNew] = placed.emplace(node, false); !isNew) return entry->second;
    for (cudaGraphNode_t earlier : node->after)
        if (!place(earlier, placed, order)) return false;
    order.steps.emplace_back(node, node->work);
    return placed[node] = true;
}

bool arrange(cudaGraph_t graph, CUgraphExec_st &order) {
    std::map<cudaGraphNode_t, bool> placed;
    return graph && std::all_of(graph->nodes.begin(), graph->nodes.end(),
                                [&](auto &node) { return place(node.get(), placed, order); });
}

Work asOne(const CUgraphExec_st &order) {
    const auto &steps = order.steps;
    const auto run = [steps](bool) {
        for (const auto &step : steps)
            if (step.second.run && !deviceHasFailed()) step.second.run(true);
    };
    const auto callsHost = [](auto &step) { return step.second.isHostFunction; };
    return {run, std::any_of(steps.begin(), steps.end(), callsHost)};
}

// As CUDA does, a graph gives out again what it frees ahead of a node.
void *takeSpare(const cudaGraphNode_t *after, size_t count, size_t bytes) {
    std::map<cudaGraphNode_t, bool> placed;
    CUgraphExec_st earlier;
    for (size_t i = 0; after && i < count; ++i) place(after[i], placed, earlier);
    for (auto &[node, work] : earlier.steps)
        if (node->spare && regionAt(node->spare).bytes >= bytes)
            return std::exchange(node->spare, nullptr);
    return nullptr;
}

}  // namespace

// The order of a capture satisfies its dependencies, so each node just follows the last.
void cu2cl_ref::appendToGraph(cudaGraph_t graph, Work work) {
    cudaGraphNode_t node = graph->nodes.empty() ? nullptr : graph->nodes.back().get();
    addNode(&node, graph, &node, node ? 1 : 0, std::move(work));
}

cudaError_t cudaGraphCreate(cudaGraph_t *to, unsigned) {
    return to ? answer(to, new CUgraph_st) : invalid();
}

cudaError_t cudaGraphClone(cudaGraph_t *to, cudaGraph_t graph) {
    if (!to || !graph) return invalid();
    std::map<cudaGraphNode_t, cudaGraphNode_t> copies;
    *to = new CUgraph_st;
    for (auto &node : graph->nodes)
        addNode(&copies[node.get()], *to, node->after.data(), node->after.size(), node->work);
    for (auto &node : (*to)->nodes)
        for (cudaGraphNode_t &earlier : node->after) earlier = copies[earlier];
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return graph ? (delete graph, cudaSuccess) : invalid();
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *to, size_t *count) {
    if (!graph || !count) return invalid();
    const size_t present = graph->nodes.size();
    for (size_t i = 0; to && i < *count; ++i) to[i] = i < present ? graph->nodes[i].get() : nullptr;
    return answer(count, to ? std::min(*count, present) : present);
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, size_t count) {
    if (!graph || (count && (!from || !to))) return invalid();
    for (size_t i = 0; i < count; ++i) to[i]->after.push_back(from[i]);
    return cudaSuccess;
}

#define NEW_NODE cudaGraphNode_t *to, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count

cudaError_t cudaGraphAddEmptyNode(NEW_NODE) { return addNode(to, graph, after, count, {}); }

cudaError_t cudaGraphAddKernelNode(NEW_NODE, const cudaKernelNodeParams *launch) {
    Work work;
    if (auto error = launch ? kernelWork(*launch, work) : invalid()) return error;
    return addNode(to, graph, after, count, work);
}

cudaError_t cudaGraphAddMemcpyNode(NEW_NODE, const cudaMemcpy3DParms *copy) {
    Work work;
    if (auto error = copy ? copyWork(*copy, work) : invalid()) return error;
    return addNode(to, graph, after, count, work);
}

cudaError_t cudaGraphAddMemcpyNode1D(NEW_NODE, void *target, const void *source, size_t bytes,
                                     cudaMemcpyKind kind) {
    const cudaMemcpy3DParms copy = linearCopy(target, source, bytes, kind);
    return cudaGraphAddMemcpyNode(to, graph, after, count, &copy);
}

cudaError_t cudaGraphAddMemsetNode(NEW_NODE, const cudaMemsetParams *fill) {
    const unsigned unit = fill ? fill->elementSize : 0;
    if (unit != 1 && unit != 2 && unit != 4) return invalid();
    const size_t width = fill->width * unit, height = fill->height;
    const cudaPitchedPtr box = {fill->dst, height > 1 ? fill->pitch : width, width, height};
    Work work;
    if (auto error = fillWork(box, {width, height, 1}, fill->value, unit, work)) return error;
    return addNode(to, graph, after, count, work);
}

cudaError_t cudaGraphAddHostNode(NEW_NODE, const cudaHostNodeParams *call) {
    if (!call) return invalid();
    return addNode(to, graph, after, count, {[c = *call](bool) { c.fn(c.userData); }, true});
}

cudaError_t cudaGraphAddMemAllocNode(NEW_NODE, cudaMemAllocNodeParams *wanted) {
    if (!wanted) return invalid();
    void *&start = wanted->dptr = takeSpare(after, count, wanted->bytesize);
    if (auto error = start ? cudaSuccess : allocateForGraph(&start, wanted->bytesize)) return error;
    if (auto error = addNode(to, graph, after, count, {})) return error;
    return answer(&(*to)->allocated, start);
}

cudaError_t cudaGraphAddMemFreeNode(NEW_NODE, void *start) {
    const Region region = regionAt(start);
    if (!region.isOfGraph || region.start != start) return invalid();
    if (auto error = addNode(to, graph, after, count, {})) return error;
    for (auto &node : graph->nodes)
        if (node->allocated == start) (*to)->spare = start;
    return cudaSuccess;
}

cudaError_t cudaGraphAddChildGraphNode(NEW_NODE, cudaGraph_t child) {
    CUgraphExec_st order;
    return arrange(child, order) ? addNode(to, graph, after, count, asOne(order)) : invalid();
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams *launch) {
    return node && launch ? kernelWork(*launch, node->work) : invalid();
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *to, cudaGraph_t graph, unsigned long long) {
    CUgraphExec_st order;
    return to && arrange(graph, order) ? answer(to, new CUgraphExec_st(order)) : invalid();
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *to, cudaGraph_t graph,
                                          unsigned long long flags) {
    return cudaGraphInstantiate(to, graph, flags);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t order, cudaGraphNode_t node,
                                             const cudaKernelNodeParams *launch) {
    if (!order || !launch) return invalid();
    for (auto &[origin, work] : order->steps)
        if (origin == node) return kernelWork(*launch, work);
    return invalid();
}

cudaError_t cudaGraphUpload(cudaGraphExec_t order, cudaStream_t) {
    return order ? cudaSuccess : invalid();
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t order, cudaStream_t stream) {
    return order ? submit(stream, asOne(*order)) : invalid();
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t order) {
    return order ? (delete order, cudaSuccess) : invalid();
}
