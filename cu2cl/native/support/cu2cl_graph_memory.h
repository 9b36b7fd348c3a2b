// SPDX-License-Identifier: 0BSD
// The memory that graphs own, whether they are captured or built. Nothing is public.
//
// An address must stay the same from launch to launch, and OpenCL cannot reserve one without
// memory. So the memory is allocated with its node, and stays for as long as a node refers to it or
// a launch has left it to the program.
#ifndef CU2CL_GRAPH_MEMORY_H
#define CU2CL_GRAPH_MEMORY_H

#include "cu2cl_nodes.h"

namespace cu2cl_detail {

// Memory that stays listed while something holds the result.
inline std::shared_ptr<void> allocateForGraph(AllocationPtr &made, Graph &owner, size_t bytes,
                                              Device &device) {
    dropFinished();
    made = allocate(Memory::Device, bytes, device, Placing::WithPrograms);
    auto hold = std::make_shared<char>();
    made->ofGraph = std::make_shared<GraphMemory>(GraphMemory{owner.handle, hold});
    enlist(made);
    fillForProbe(*made, device);
    state().ofGraphs.push_back(made);
    return hold;
}

// Called when nodes may have gone.
inline void dropUnheldMemory() {
    std::vector<AllocationPtr> held;
    for (const AllocationPtr &allocation : state().ofGraphs) {
        const bool isListed = findAllocation(allocation->start) == allocation;
        if (isListed && (allocation->ofGraph->isLive || !allocation->ofGraph->hold.expired())) {
            held.push_back(allocation);
        } else if (isListed) {
            delist(*allocation);
            keepUntil(allWork(), allocation);
        }
    }
    state().ofGraphs = std::move(held);
}

// Brings a device's accounts up to date, which are indexed by cu2clGraphMemAttributeType.
inline uint64_t *graphAccounts(Device &device) {
    uint64_t used = 0, reserved = 0, *accounts = device.settings.graphMemory;
    dropUnheldMemory();
    for (const AllocationPtr &allocation : state().ofGraphs) {
        if (allocation->device != device.index || allocation->permanent) continue;
        reserved += allocation->bytes;
        if (allocation->ofGraph->isUsed) used += allocation->bytes;
    }
    accounts[cu2clGraphMemAttrUsedMemCurrent] = used;
    accounts[cu2clGraphMemAttrReservedMemCurrent] = reserved;
    for (int high : {cu2clGraphMemAttrUsedMemHigh, cu2clGraphMemAttrReservedMemHigh}) {
        if (accounts[high] < accounts[high - 1]) accounts[high] = accounts[high - 1];
    }
    return accounts;
}

// The smallest allocation with room enough that the graph frees ahead of these nodes.
inline AllocationPtr findReusable(Graph &graph, const NodeList &after, size_t bytes, int device) {
    std::map<cu2clGraphNode_t, bool> earlier;
    AllocationPtr best;
    for (const AllocationPtr &each : state().ofGraphs) {
        const GraphMemory &memory = *each->ofGraph;
        if (memory.owner != graph.handle || !memory.freedBy || each->device != device) continue;
        if (each->bytes < bytes || (best && best->bytes <= each->bytes)) continue;
        if (earlier.empty()) earlier = ancestry(graph, after);
        if (earlier.count(memory.freedBy)) best = each;
    }
    return best;
}

inline cu2clGraphNode_t addAllocation(Graph &graph, const NodeList &after,
                                      cu2clMemAllocNodeParams &params) {
    Device &device = openDevice(params.poolProps.location.id);
    Work work;
    work.type = cu2clGraphNodeTypeMemAlloc;
    if ((work.allocation = findReusable(graph, after, params.bytesize, device.index))) {
        work.hold = work.allocation->ofGraph->hold.lock();
        work.allocation->ofGraph->freedBy = nullptr;
    } else {
        work.hold = allocateForGraph(work.allocation, graph, params.bytesize, device);
        graphAccounts(device);
    }
    work.run = [memory = work.allocation->ofGraph](Stream &) { memory->isLive = true; };
    params.dptr = work.allocation->start;
    auto access = std::make_shared<std::vector<cu2clMemAccessDesc>>(
        params.accessDescs, params.accessDescs + params.accessDescCount);
    work.arguments = access;
    work.asked = params;
    work.asked.accessDescs = access->data();
    return graph.add({work, after});
}

inline cu2clGraphNode_t addRelease(Graph &graph, const NodeList &after, void *address) {
    Work work;
    work.type = cu2clGraphNodeTypeMemFree;
    work.allocation = findAllocation(address);
    require(work.allocation && work.allocation->start == address && work.allocation->ofGraph &&
            !work.allocation->permanent);
    GraphMemory &memory = *work.allocation->ofGraph;
    const bool isOwn = memory.owner == graph.handle;
    require(!memory.freedBy && (!isOwn || memory.otherGraphs.empty()));
    require(isOwn || memory.otherGraphs.emplace(graph.handle, true).second);
    if (!(work.hold = memory.hold.lock())) memory.hold = work.hold = std::make_shared<char>();
    work.run = [memory = work.allocation->ofGraph](Stream &) { memory->isLive = false; };
    cu2clGraphNode_t node = graph.add({work, after});
    if (isOwn) memory.freedBy = node;
    return node;
}

// A launch must find freed what it allocates, and allocated what it frees.
inline void checkMemory(const Executable &graph) {
    const bool freesFirst = graph.flags & cu2clGraphInstantiateFlagAutoFreeOnLaunch;
    std::map<const Allocation *, bool> met;
    for (const Executable::Step *step : graph.order) {
        const Work &work = step->node.work;
        if (!work.allocation || !met.emplace(work.allocation.get(), true).second) continue;
        const bool isLive = work.allocation->ofGraph->isLive;
        require(work.type == cu2clGraphNodeTypeMemFree ? isLive : !isLive || freesFirst);
    }
}

// As CUDA maps memory when a graph is uploaded or launched.
inline void markUsed(const Executable &graph) {
    std::map<int, bool> devices;
    for (const Executable::Step *step : graph.order) {
        const AllocationPtr &allocation = step->node.work.allocation;
        if (!allocation || allocation->ofGraph->isUsed) continue;
        allocation->ofGraph->isUsed = devices[allocation->device] = true;
    }
    for (auto [index, isChanged] : devices) graphAccounts(findDevice(index));
}

}  // namespace cu2cl_detail

#endif
