// SPDX-License-Identifier: 0BSD
// Nodes that allocate and free, and the accounts of their memory.
#include "cu2cl_graph_memory.h"

using namespace cu2cl_detail;

cu2clError_t cu2clGraphAddMemAllocNode(cu2clGraphNode_t *node, cu2clGraph_t handle,
                                       const cu2clGraphNode_t *after, size_t count,
                                       cu2clMemAllocNodeParams *params) {
    return api([&] {
        Graph &graph = findGraph(handle);
        require(node && params && params->bytesize);
        const cu2clMemPoolProps &props = params->poolProps;
        require(props.allocType == cu2clMemAllocationTypePinned && !props.handleTypes);
        require(props.location.type == cu2clMemLocationTypeDevice);
        require(params->accessDescs || !params->accessDescCount);
        require(state().graphs.count(handle), cu2clErrorNotSupported);  // it is within another
        *node = addAllocation(graph, dependencies(graph, after, count), *params);
    });
}

cu2clError_t cu2clGraphMemAllocNodeGetParams(cu2clGraphNode_t node,
                                             cu2clMemAllocNodeParams *params) {
    return api([&] { give(params, workOf(node, cu2clGraphNodeTypeMemAlloc).asked); });
}

cu2clError_t cu2clGraphAddMemFreeNode(cu2clGraphNode_t *node, cu2clGraph_t handle,
                                      const cu2clGraphNode_t *after, size_t count, void *dptr) {
    return api([&] {
        Graph &graph = findGraph(handle);
        require(node);
        require(state().graphs.count(handle), cu2clErrorNotSupported);
        *node = addRelease(graph, dependencies(graph, after, count), dptr);
    });
}

cu2clError_t cu2clGraphMemFreeNodeGetParams(cu2clGraphNode_t node, void *dptrOut) {
    return api([&] {
        void *address = workOf(node, cu2clGraphNodeTypeMemFree).allocation->start;
        give(static_cast<void **>(dptrOut), address);
    });
}

cu2clError_t cu2clDeviceGetGraphMemAttribute(int device, cu2clGraphMemAttributeType attr,
                                             void *value) {
    return api([&] {
        const uint64_t *accounts = graphAccounts(findDevice(device));
        require(unsigned(attr) <= cu2clGraphMemAttrReservedMemHigh);
        give(static_cast<uint64_t *>(value), accounts[attr]);
    });
}

cu2clError_t cu2clDeviceSetGraphMemAttribute(int device, cu2clGraphMemAttributeType attr,
                                             void *value) {
    return api([&] {
        uint64_t *accounts = graphAccounts(findDevice(device));
        require(attr == cu2clGraphMemAttrUsedMemHigh || attr == cu2clGraphMemAttrReservedMemHigh);
        require(value && !*static_cast<uint64_t *>(value));
        accounts[attr] = 0;
    });
}

cu2clError_t cu2clDeviceGraphMemTrim(int index) {
    return api([&] {
        Device &device = findDevice(index);
        dropUnheldMemory();
        for (const AllocationPtr &allocation : state().ofGraphs) {
            GraphMemory &memory = *allocation->ofGraph;
            if (allocation->device == index) memory.isUsed = memory.isLive;
        }
        for (auto &[handle, graph] : state().executables) {
            if (!graph->lastLaunch.done()) markUsed(*graph);
        }
        dropFinished();
        dropSpareBlocks(device);
    });
}
