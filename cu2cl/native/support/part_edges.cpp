// SPDX-License-Identifier: 0BSD
// A graph's shape: which nodes it has, and which of them wait for which.
#include "cu2cl_nodes.h"

using namespace cu2cl_detail;

namespace {

// Changes all the edges, or none.
cu2clError_t editEdges(cu2clGraph_t handle, const cu2clGraphNode_t *from,
                       const cu2clGraphNode_t *to, size_t count, bool adding) {
    return api([&] {
        Graph &graph = findGraph(handle);
        require(!count || (from && to));
        require(adding || !graph.hasMemory(), cu2clErrorNotSupported);
        std::map<cu2clGraphNode_t, NodeList> edited;
        for (size_t i = 0; i < count; ++i) {
            NodeList &after = edited.try_emplace(to[i], graph.at(to[i]).after).first->second;
            require(graph.nodes.count(from[i]) && from[i] != to[i]);
            require(contains(after, from[i]) != adding);
            if (adding) {
                after.push_back(from[i]);
            } else {
                after.erase(after.begin() + indexOf(after, from[i]));
            }
        }
        for (auto &[node, after] : edited) graph.at(node).after = after;
    });
}

template <class Test> NodeList nodesThat(const Graph &graph, Test test) {
    NodeList list;
    for (auto &[handle, node] : graph.nodes) {
        if (test(node)) list.push_back(handle);
    }
    return list;
}

}  // namespace

cu2clError_t cu2clGraphAddDependencies(cu2clGraph_t graph, const cu2clGraphNode_t *from,
                                       const cu2clGraphNode_t *to, size_t count) {
    return editEdges(graph, from, to, count, true);
}

cu2clError_t cu2clGraphRemoveDependencies(cu2clGraph_t graph, const cu2clGraphNode_t *from,
                                          const cu2clGraphNode_t *to, size_t count) {
    return editEdges(graph, from, to, count, false);
}

cu2clError_t cu2clGraphGetEdges(cu2clGraph_t graph, cu2clGraphNode_t *from, cu2clGraphNode_t *to,
                                size_t *count) {
    return api([&] {
        require(count && !from == !to);
        NodeList starts, ends;
        for (auto &[handle, node] : findGraph(graph).nodes) {
            starts.insert(starts.end(), node.after.begin(), node.after.end());
            ends.resize(starts.size(), handle);
        }
        size_t room = *count;
        giveNodes(starts, from, &room);
        giveNodes(ends, to, count);
    });
}

cu2clError_t cu2clGraphGetRootNodes(cu2clGraph_t graph, cu2clGraphNode_t *nodes, size_t *count) {
    return api([&] {
        auto isRoot = [](const Node &node) { return node.after.empty(); };
        giveNodes(nodesThat(findGraph(graph), isRoot), nodes, count);
    });
}

cu2clError_t cu2clGraphNodeGetDependencies(cu2clGraphNode_t node, cu2clGraphNode_t *nodes,
                                           size_t *count) {
    return api([&] { giveNodes(graphOf(node).at(node).after, nodes, count); });
}

cu2clError_t cu2clGraphNodeGetDependentNodes(cu2clGraphNode_t node, cu2clGraphNode_t *nodes,
                                             size_t *count) {
    return api([&] {
        auto follows = [&](const Node &other) { return contains(other.after, node); };
        giveNodes(nodesThat(graphOf(node), follows), nodes, count);
    });
}

cu2clError_t cu2clGraphNodeGetType(cu2clGraphNode_t node, cu2clGraphNodeType *type) {
    return api([&] { give(type, graphOf(node).at(node).work.type); });
}

cu2clError_t cu2clGraphNodeFindInClone(cu2clGraphNode_t *node, cu2clGraphNode_t original,
                                       cu2clGraph_t copy) {
    return api([&] {
        auto isCopy = [&](const Node &other) { return other.original == original; };
        NodeList found = nodesThat(findGraph(copy), isCopy);
        require(original && !found.empty());
        give(node, found[0]);
    });
}

cu2clError_t cu2clGraphDestroyNode(cu2clGraphNode_t node) {
    return api([&] {
        Graph &graph = graphOf(node);
        for (auto &capture : state().captures) {
            require(capture->graph.get() != &graph, cu2clErrorIllegalState);
        }
        require(!graph.hasMemory(), cu2clErrorNotSupported);
        graph.nodes.erase(node);
        for (auto &[handle, other] : graph.nodes) {
            size_t index = indexOf(other.after, node);
            if (index < other.after.size()) other.after.erase(other.after.begin() + index);
        }
    });
}
