// SPDX-License-Identifier: 0BSD
// What a graph is made of. Capture adds nodes and the optional parts use them. Nothing is public.
#ifndef CU2CL_NODES_H
#define CU2CL_NODES_H

#include "cu2cl_internal.h"

namespace cu2cl_detail {

// What a node does, and the parameters that describe it. Its type says which of them apply.
struct Work {
    using Chooser = std::function<void(const std::vector<Operation> &bodies, Stream &)>;

    cu2clGraphNodeType type = cu2clGraphNodeTypeEmpty;
    Operation run;  // none for an empty node, nor for one that holds graphs until it is frozen

    cu2clKernelNodeParams kernel = {};
    std::shared_ptr<void> arguments;  // what its parameters point into
    cu2clMemcpy3DParms copy = {};
    cu2clMemsetParams fill = {};
    cu2clHostNodeParams host = {};
    cu2clEvent_t event = nullptr;
    GraphPtr child;
    std::vector<GraphPtr> bodies;  // of a conditional node
    Chooser choose;
    cu2clMemAllocNodeParams asked = {};
    AllocationPtr allocation;
    std::shared_ptr<void> hold;  // on that; see GraphMemory
};

// What a cu2clGraphConditionalHandle stands for.
struct Condition {
    AllocationPtr value;
    std::shared_ptr<void> hold;
    unsigned start = 0;  // the value when a launch begins
    bool hasNode = false;
};

using Conditions = std::map<cu2clGraphConditionalHandle, std::shared_ptr<Condition>>;

struct Node {
    Work work;
    NodeList after;
    cu2clGraphNode_t original = nullptr;  // of a clone's node
};

struct Graph : std::enable_shared_from_this<Graph> {
    cu2clGraph_t handle = cu2clGraph_t(state().nextHandle++);
    std::map<cu2clGraphNode_t, Node> nodes;  // handles grow, so these are in order of creation
    Conditions conditions;
    std::weak_ptr<Executable> instance;  // the latest

    bool has(cu2clGraphNodeType type) const {
        for (auto &[handle, node] : nodes) {
            if (node.work.type == type) return true;
        }
        return false;
    }

    // CUDA lets no node or edge of such a graph be removed.
    bool hasMemory() const {
        return has(cu2clGraphNodeTypeMemAlloc) || has(cu2clGraphNodeTypeMemFree);
    }

    // If not, it has no clone, is no child, and has one instance at a time.
    bool canBeCopied() const { return !hasMemory() && !has(cu2clGraphNodeTypeConditional); }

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
    Conditions conditions;  // with those of nested graphs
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

// Those that the program gives for a new node.
inline NodeList dependencies(const Graph &graph, const cu2clGraphNode_t *after, size_t count) {
    require(after || !count);
    NodeList list;
    for (size_t i = 0; i < count; ++i) {
        require(graph.nodes.count(after[i]) && !contains(list, after[i]));
        list.push_back(after[i]);
    }
    return list;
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
        for (const GraphPtr &body : node.work.bodies) {
            if (Graph *found = search(*body, test)) return found;
        }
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
        for (GraphPtr &body : node.work.bodies) body = clone(*body);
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

inline Work frozen(Work work);

inline Operation asOne(Graph &graph) {
    std::vector<Operation> operations;
    for (cu2clGraphNode_t node : sorted(graph)) {
        if (Operation run = frozen(graph.at(node).work).run) operations.push_back(run);
    }
    return [operations](Stream &stream) {
        for (const Operation &operation : operations) operation(stream);
    };
}

// The work as an executable graph holds it, which later changes to a nested graph do not reach.
inline Work frozen(Work work) {
    if (work.child) work.run = asOne(*(work.child = clone(*work.child)));
    if (!work.choose) return work;
    std::vector<Operation> bodies;
    for (GraphPtr &body : work.bodies) bodies.push_back(asOne(*(body = clone(*body))));
    work.run = [bodies, choose = work.choose](Stream &stream) { choose(bodies, stream); };
    return work;
}

inline Work &workOf(cu2clGraphNode_t node, cu2clGraphNodeType type) {
    Work &work = graphOf(node).at(node).work;
    require(work.type == type);
    return work;
}

inline Executable::Step &stepOf(cu2clGraphExec_t exec, cu2clGraphNode_t node) {
    auto &steps = findExecutable(exec)->steps;
    require(steps.count(node));
    return steps[node];
}

inline void setWork(cu2clGraphNode_t node, const Work &fresh) { workOf(node, fresh.type) = fresh; }

inline void setWork(cu2clGraphExec_t exec, cu2clGraphNode_t node, const Work &fresh) {
    Work &work = stepOf(exec, node).node.work;
    require(work.type == fresh.type);
    require(!work.child || work.child->nodes.size() == fresh.child->nodes.size());
    work = frozen(fresh);
}

// CUDA's way to return a list: its length alone, or as much as fits and then nulls.
inline void giveNodes(const NodeList &list, cu2clGraphNode_t *nodes, size_t *count) {
    require(count);
    for (size_t i = 0; nodes && i < *count; ++i) nodes[i] = i < list.size() ? list[i] : nullptr;
    if (!nodes || list.size() < *count) *count = list.size();
}

}  // namespace cu2cl_detail

#endif
