// SPDX-License-Identifier: 0BSD
// What a graph is made of. Capture adds nodes and the optional parts use them. Nothing is public.
#ifndef CU2CL_NODES_H
#define CU2CL_NODES_H

#include "cu2cl_internal.h"

namespace cu2cl_detail {

// What a node does, and the parameters that describe it. Its type says which of them apply.
struct Work {
    cu2clGraphNodeType type = cu2clGraphNodeTypeEmpty;
    Operation run;  // none for an empty node or a child graph

    cu2clKernelNodeParams kernel = {};
    std::shared_ptr<void> arguments;  // what `kernel.kernelParams` points into
    cu2clMemcpy3DParms copy = {};
    cu2clMemsetParams fill = {};
    cu2clHostNodeParams host = {};
    cu2clEvent_t event = nullptr;
    GraphPtr child;
    AllocationPtr allocation;
};

struct Node {
    Work work;
    NodeList after;
    cu2clGraphNode_t original = nullptr;  // of a clone's node
};

struct Graph {
    cu2clGraph_t handle = cu2clGraph_t(state().nextHandle++);
    std::map<cu2clGraphNode_t, Node> nodes;  // handles grow, so these are in order of creation

    cu2clGraphNode_t add(Node node) {
        auto made = cu2clGraphNode_t(state().nextHandle++);
        nodes.emplace(made, std::move(node));
        return made;
    }

    Node &at(cu2clGraphNode_t node) {
        auto found = nodes.find(node);
        require(found != nodes.end());
        return found->second;
    }
};

struct Executable {
    struct Step {
        Node node;
        bool enabled = true;
    };

    std::map<cu2clGraphNode_t, Step> steps;  // by the node that each was made from
    std::vector<const Step *> order;
    unsigned long long flags = 0;
    Event lastLaunch;  // launches do not overlap
};

inline size_t indexOf(const NodeList &list, cu2clGraphNode_t node) {
    size_t index = 0;
    while (index < list.size() && list[index] != node) ++index;
    return index;
}

inline bool contains(const NodeList &list, cu2clGraphNode_t node) {
    return indexOf(list, node) < list.size();
}

// The given nodes and all that they depend on.
inline std::map<cu2clGraphNode_t, bool> ancestry(Graph &graph, NodeList pending) {
    std::map<cu2clGraphNode_t, bool> reached;
    while (!pending.empty()) {
        cu2clGraphNode_t node = pending.back();
        pending.pop_back();
        if (!reached.emplace(node, true).second) continue;
        for (cu2clGraphNode_t earlier : graph.at(node).after) pending.push_back(earlier);
    }
    return reached;
}

// The first graph that passes a test, among this one and those nested in it.
template <class Test> Graph *search(Graph &graph, const Test &test) {
    if (test(graph)) return &graph;
    for (auto &[handle, node] : graph.nodes) {
        if (Graph *found = node.work.child ? search(*node.work.child, test) : nullptr) return found;
    }
    return nullptr;
}

template <class Test> Graph &findGraphThat(const Test &test) {
    for (auto &[handle, graph] : state().graphs) {
        if (test(*graph)) return *graph;
    }
    for (auto &[handle, graph] : state().graphs) {
        if (Graph *found = search(*graph, test)) return *found;
    }
    fail(cu2clErrorInvalidValue);
}

inline Graph &findGraph(cu2clGraph_t handle) {
    return findGraphThat([=](Graph &graph) { return graph.handle == handle; });
}

inline Graph &graphOf(cu2clGraphNode_t node) {
    return findGraphThat([=](Graph &graph) { return graph.nodes.count(node); });
}

inline std::shared_ptr<Executable> findExecutable(cu2clGraphExec_t handle) {
    auto found = state().executables.find(handle);
    require(found != state().executables.end());
    return found->second;
}

inline GraphPtr clone(const Graph &original) {
    auto graph = std::make_shared<Graph>();
    std::map<cu2clGraphNode_t, cu2clGraphNode_t> copies;
    for (auto &[handle, node] : original.nodes) {
        copies[handle] = graph->add({node.work, node.after, handle});
    }
    for (auto &[handle, node] : graph->nodes) {
        for (cu2clGraphNode_t &earlier : node.after) earlier = copies[earlier];
        if (node.work.child) node.work.child = clone(*node.work.child);
    }
    return graph;
}

// Each node after those that it depends on, and otherwise in order of creation. Fails on a cycle.
inline NodeList sorted(const Graph &graph) {
    std::map<cu2clGraphNode_t, size_t> waiting;
    std::map<cu2clGraphNode_t, NodeList> followers;
    std::map<cu2clGraphNode_t, bool> ready;
    for (auto &[handle, node] : graph.nodes) {
        waiting[handle] = node.after.size();
        if (node.after.empty()) ready[handle] = true;
        for (cu2clGraphNode_t earlier : node.after) followers[earlier].push_back(handle);
    }
    NodeList order;
    while (!ready.empty()) {
        order.push_back(ready.begin()->first);
        ready.erase(ready.begin());
        for (cu2clGraphNode_t follower : followers[order.back()]) {
            if (--waiting[follower] == 0) ready[follower] = true;
        }
    }
    require(order.size() == graph.nodes.size());
    return order;
}

// The work as an executable graph holds it, which later changes to a child graph do not reach.
inline Work frozen(Work work) {
    if (!work.child) return work;
    work.child = clone(*work.child);
    std::vector<Operation> operations;
    for (cu2clGraphNode_t node : sorted(*work.child)) {
        if (Operation run = frozen(work.child->at(node).work).run) operations.push_back(run);
    }
    work.run = [operations](Stream &stream) {
        for (const Operation &operation : operations) operation(stream);
    };
    return work;
}

// CUDA's way to return a list: its length alone, or as much as fits and then nulls.
inline void giveNodes(const NodeList &list, cu2clGraphNode_t *nodes, size_t *count) {
    require(count);
    for (size_t i = 0; nodes && i < *count; ++i) nodes[i] = i < list.size() ? list[i] : nullptr;
    if (!nodes || list.size() < *count) *count = list.size();
}

}  // namespace cu2cl_detail

#endif
