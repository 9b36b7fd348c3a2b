// Graphs that are built node by node, inspected and edited.
#include "cases.h"

namespace {

using Node = cu2clGraphNode_t;

// The parameters of a node that runs `step` on one element.
struct Step {
    Step(int *v, int factor, int addend) : v(v), factor(factor), addend(addend) {}
    int *v, factor, addend;
    void *arguments[3] = {&v, &factor, &addend};
    cu2clKernelNodeParams params = {(void *)step, 1, 1, 0, arguments, nullptr};
};

cu2clGraph_t newGraph() {
    cu2clGraph_t graph;
    OK(cu2clGraphCreate(&graph, 0));
    return graph;
}

Node addStep(cu2clGraph_t graph, std::vector<Node> after, int *v, int factor, int addend) {
    Node node;
    Step call(v, factor, addend);
    OK(cu2clGraphAddKernelNode(&node, graph, after.data(), after.size(), &call.params));
    return node;
}

cu2clGraphExec_t instantiate(cu2clGraph_t graph) {
    cu2clGraphExec_t exec;
    OK(cu2clGraphInstantiate(&exec, graph));
    return exec;
}

int resultOf(cu2clGraphExec_t exec, int *cell) {
    OK(cu2clMemset(cell, 0, sizeof(int)));
    OK(cu2clGraphLaunch(exec, 0));
    return fetch(cell);
}

cu2clGraphNodeType typeOf(Node node) {
    cu2clGraphNodeType type;
    OK(cu2clGraphNodeGetType(node, &type));
    return type;
}

}  // namespace

CASE(nodes_run_in_the_order_of_their_edges) {
    int *d = zeros(1);
    cu2clGraph_t graph = newGraph(), copy;
    Node last = addStep(graph, {}, d, 10, 3), middle = addStep(graph, {}, d, 10, 2);
    Node first = addStep(graph, {}, d, 10, 1), from[] = {first, middle}, to[] = {middle, last};
    OK(cu2clGraphAddDependencies(graph, from, to, nullptr, 2));
    FAILS(cu2clGraphAddDependencies(graph, from, to, nullptr, 1), ErrorInvalidValue);
    EXPECT(resultOf(instantiate(graph), d) == 123);

    Node found[3], ends[3];
    size_t count = 3;
    OK(cu2clGraphGetRootNodes(graph, found, &count));
    EXPECT(count == 1 && found[0] == first && !found[1]);
    count = 3;
    OK(cu2clGraphGetEdges(graph, found, ends, nullptr, &count));
    EXPECT(count == 2 && found[ends[0] == last] == first);
    OK(cu2clGraphNodeGetDependentNodes(middle, found, nullptr, &count));
    EXPECT(count == 1 && found[0] == last);

    OK(cu2clGraphClone(&copy, graph));
    OK(cu2clGraphNodeFindInClone(&found[0], first, copy));
    for (int i = 0; i < 2; ++i) OK(cu2clGraphNodeFindInClone(&found[i + 1], to[i], copy));
    OK(cu2clGraphDestroyNode(found[1]));
    OK(cu2clGraphAddDependencies(copy, &found[2], &found[0], nullptr, 1));
    EXPECT(resultOf(instantiate(copy), d) == 31);

    cu2clGraphExec_t exec;
    OK(cu2clGraphAddDependencies(graph, &last, &first, nullptr, 1));
    FAILS(cu2clGraphInstantiate(&exec, graph), ErrorInvalidValue);
    OK(cu2clGraphRemoveDependencies(graph, &first, &middle, nullptr, 1));
    EXPECT(resultOf(instantiate(graph), d) == 231);
}

CASE(nodes_fill_copy_and_call_the_host) {
    int *d = zeros(160), *h;
    OK(cu2clMallocHost(&h, 160 * sizeof(int)));
    cu2clGraph_t graph = newGraph();
    Node fills[2], joined, copied, called;
    cu2clMemsetParams words = {d, 32, 0x01020304, 4, 3, 10}, halves = {d + 80, 0, 0x506, 2, 3, 1};
    OK(cu2clGraphAddMemsetNode(&fills[0], graph, nullptr, 0, &words));
    OK(cu2clGraphAddMemsetNode(&fills[1], graph, nullptr, 0, &halves));
    OK(cu2clGraphAddEmptyNode(&joined, graph, fills, 2));
    cu2clMemcpy3DParms box = {};
    box.srcPtr = make_cu2clPitchedPtr(d, 32, 32, 20);
    box.dstPtr = make_cu2clPitchedPtr(h, 16, 16, 20);
    box.extent = make_cu2clExtent(16, 11, 1);
    box.kind = down;
    OK(cu2clGraphAddMemcpyNode(&copied, graph, &joined, 1, &box));
    cu2clHostNodeParams host = {[](void *cell) { ++*static_cast<int *>(cell); }, h};
    OK(cu2clGraphAddHostNode(&called, graph, &copied, 1, &host));
    cu2clGraphExec_t exec = instantiate(graph);
    OK(cu2clGraphLaunch(exec, 0));
    OK(cu2clDeviceSynchronize());
    EXPECT(h[0] == 0x01020305 && h[38] == 0x01020304 && h[39] == 0);
    EXPECT(h[40] == 0x05060506 && h[41] == 0x0506);

    halves.value = 7;
    host.userData = h + 1;
    OK(cu2clGraphExecMemsetNodeSetParams(exec, fills[1], &halves));
    OK(cu2clGraphExecHostNodeSetParams(exec, called, &host));
    OK(cu2clGraphLaunch(exec, 0));
    OK(cu2clDeviceSynchronize());
    EXPECT(h[0] == 0x01020304 && h[1] == 0x01020305 && h[40] == 0x00070007);
    OK(cu2clGraphMemsetNodeGetParams(fills[1], &halves));
    EXPECT(halves.value == 0x506 && halves.elementSize == 2 && halves.width == 3);
    FAILS(cu2clGraphHostNodeGetParams(copied, &host), ErrorInvalidValue);
    halves.elementSize = 3;
    FAILS(cu2clGraphAddMemsetNode(&joined, graph, nullptr, 0, &halves), ErrorInvalidValue);
}

CASE(a_captured_graph_can_be_edited) {
    int *d = zeros(2);
    cu2clStream_t s = newStream();
    cu2clGraph_t graph, open;
    cu2clStreamCaptureStatus status;
    const Node *after;
    size_t count;
    OK(cu2clStreamBeginCapture(s, cu2clStreamCaptureModeGlobal));
    cu2clLaunch(1, 1, 0, s), step(d, 1, 4);
    OK(cu2clStreamGetCaptureInfo(s, &status, nullptr, &open, &after, nullptr, &count));
    EXPECT(status == cu2clStreamCaptureStatusActive && count == 1);
    Node first = after[0], added = addStep(open, {first}, d, 10, 5);
    OK(cu2clStreamUpdateCaptureDependencies(s, &added, nullptr, 1,
                                            cu2clStreamSetCaptureDependencies));
    cu2clLaunch(1, 1, 0, s), step(d, 10, 6);
    OK(cu2clStreamEndCapture(s, &graph));
    cu2clGraphExec_t exec = instantiate(graph);
    EXPECT(graph == open && typeOf(first) == cu2clGraphNodeTypeKernel && resultOf(exec, d) == 456);

    cu2clKernelNodeParams params;
    OK(cu2clGraphKernelNodeGetParams(first, &params));
    EXPECT(params.func == (void *)step && *static_cast<int *>(params.kernelParams[2]) == 4);
    params.blockDim.x = 2;
    OK(cu2clGraphKernelNodeSetParams(first, &params));
    OK(cu2clGraphExecKernelNodeSetParams(exec, added, &params));
    EXPECT(resultOf(exec, d) == 86 && fetch(d + 1) == 4);
    OK(cu2clGraphNodeSetEnabled(exec, added, 0));
    EXPECT(resultOf(exec, d) == 46 && fetch(d + 1) == 4);
    EXPECT(resultOf(instantiate(graph), d) == 456 && fetch(d + 1) == 8);
}

CASE(a_child_graph_is_a_copy) {
    int *d = zeros(1);
    cu2clGraph_t graph = newGraph(), child = newGraph(), nested;
    Node inner = addStep(child, {}, d, 10, 2), first = addStep(graph, {}, d, 1, 1), node;
    OK(cu2clGraphAddChildGraphNode(&node, graph, &first, 1, child));
    addStep(child, {inner}, d, 10, 9);
    addStep(graph, {node}, d, 10, 3);
    OK(cu2clGraphDestroy(child));
    cu2clGraphExec_t exec = instantiate(graph);

    size_t count = 1;
    Step other(d, 10, 7);
    cu2clGraphExecUpdateResultInfo info;
    OK(cu2clGraphChildGraphNodeGetGraph(node, &nested));
    OK(cu2clGraphGetNodes(nested, &inner, &count));
    OK(cu2clGraphKernelNodeSetParams(inner, &other.params));
    EXPECT(resultOf(exec, d) == 123);
    OK(cu2clGraphExecUpdate(exec, graph, &info));
    EXPECT(resultOf(exec, d) == 173);
}

CASE(an_update_needs_the_same_edges_and_types) {
    int *d = zeros(2);
    cu2clGraph_t chain = newGraph(), apart = newGraph(), mixed = newGraph();
    addStep(chain, {addStep(chain, {}, d, 1, 1)}, d, 1, 1);
    for (int i = 0; i < 2; ++i) addStep(apart, {}, d + i, 1, 1);
    Node node = addStep(mixed, {}, d, 1, 1), copy;
    OK(cu2clGraphAddMemcpyNode1D(&copy, mixed, &node, 1, d + 1, d, 4, cu2clMemcpyDefault));
    cu2clGraphExecUpdateResultInfo info;
    FAILS(cu2clGraphExecUpdate(instantiate(chain), apart, &info), ErrorGraphExecUpdateFailure);
    EXPECT(info.result == cu2clGraphExecUpdateErrorTopologyChanged);
    FAILS(cu2clGraphExecUpdate(instantiate(chain), mixed, &info), ErrorGraphExecUpdateFailure);
    EXPECT(info.result == cu2clGraphExecUpdateErrorNodeTypeChanged);
}

CASE(event_nodes_order_a_graph_with_other_streams) {
    int *d = zeros(1);
    cu2clStream_t streams[3];
    for (cu2clStream_t &stream : streams) stream = newStream(cu2clStreamNonBlocking);
    cu2clEvent_t before, after;
    OK(cu2clEventCreate(&before));
    OK(cu2clEventCreate(&after));
    cu2clGraph_t graph = newGraph();
    Node wait, record;
    OK(cu2clGraphAddEventWaitNode(&wait, graph, nullptr, 0, before));
    Node middle = addStep(graph, {wait}, d, 10, 2);
    OK(cu2clGraphAddEventRecordNode(&record, graph, &middle, 1, after));
    cu2clGraphExec_t exec = instantiate(graph);

    Gate gate(streams[0]);
    cu2clLaunch(1, 1, 0, streams[0]), step(d, 10, 1);
    OK(cu2clEventRecord(before, streams[0]));
    OK(cu2clGraphLaunch(exec, streams[1]));
    OK(cu2clStreamWaitEvent(streams[2], after));
    cu2clLaunch(1, 1, 0, streams[2]), step(d, 10, 3);
    EXPECT(cu2clEventQuery(after) == cu2clErrorNotReady);
    gate.open = true;
    OK(cu2clStreamSynchronize(streams[2]));
    EXPECT(fetch(d) == 123 && typeOf(record) == cu2clGraphNodeTypeEventRecord);
}

CASE(unsafe_calls_spoil_a_capture_unless_it_is_relaxed) {
    cu2clStream_t s = newStream(), other = newStream();
    cu2clEvent_t event;
    cu2clGraph_t graph;
    OK(cu2clEventCreate(&event));
    OK(cu2clEventRecord(event, other));
    cu2clGraphExec_t exec = instantiate(newGraph());
    auto attempt = [&](int way) {
        if (way == 0) return cu2clStreamSynchronize(other);
        if (way == 1) return cu2clEventSynchronize(event);
        if (way == 2) return cu2clFree(nullptr);
        if (way == 3) return cu2clGraphLaunch(exec, s);
        return cu2clStreamAddCallback(s, [](cu2clStream_t, cu2clError_t, void *) {}, nullptr, 0);
    };
    for (int way = 0; way < 5; ++way) {
        OK(cu2clStreamBeginCapture(s, cu2clStreamCaptureModeGlobal));
        FAILS(attempt(way), ErrorStreamCaptureUnsupported);
        FAILS(cu2clStreamEndCapture(s, &graph), ErrorStreamCaptureInvalidated);
    }
    OK(cu2clStreamBeginCapture(s, cu2clStreamCaptureModeRelaxed));
    for (int way = 0; way < 3; ++way) OK(attempt(way));
    OK(cu2clEventRecord(event, s));
    OK(cu2clStreamEndCapture(s, &graph));
    FAILS(cu2clEventQuery(event), ErrorInvalidValue);
}

CASE(a_graphs_memory_is_freed_between_launches) {
    cu2clStream_t s = newStream();
    cu2clGraph_t graph;
    int *d;
    OK(cu2clStreamBeginCapture(s, cu2clStreamCaptureModeGlobal));
    OK(cu2clMallocAsync(&d, sizeof(int), s));
    cu2clLaunch(1, 1, 0, s), step(d, 0, 8);
    OK(cu2clStreamEndCapture(s, &graph));
    cu2clGraphExec_t exec = instantiate(graph);
    OK(cu2clGraphLaunch(exec, s));
    FAILS(cu2clGraphLaunch(exec, s), ErrorInvalidValue);
    OK(cu2clFreeAsync(d, s));
    OK(cu2clGraphLaunch(exec, s));
    EXPECT(fetch(d) == 8);
}
