// SPDX-License-Identifier: 0BSD
// The runtime API's graphs: capturing, building, inspecting, editing and launching them.
#ifndef CU2CL_GRAPHS_H
#define CU2CL_GRAPHS_H

#include "cu2cl_types.h"

typedef struct cu2clGraph_st *cu2clGraph_t;
typedef struct cu2clGraphExec_st *cu2clGraphExec_t;
typedef struct cu2clGraphNode_st *cu2clGraphNode_t;

enum cu2clStreamCaptureMode {
    cu2clStreamCaptureModeGlobal = 0, cu2clStreamCaptureModeThreadLocal = 1,
    cu2clStreamCaptureModeRelaxed = 2
};

enum cu2clStreamCaptureStatus {
    cu2clStreamCaptureStatusNone = 0, cu2clStreamCaptureStatusActive = 1,
    cu2clStreamCaptureStatusInvalidated = 2
};

enum cu2clGraphInstantiateFlags {
    cu2clGraphInstantiateFlagAutoFreeOnLaunch = 1, cu2clGraphInstantiateFlagUpload = 2,
    cu2clGraphInstantiateFlagDeviceLaunch = 4, cu2clGraphInstantiateFlagUseNodePriority = 8
};

enum cu2clGraphExecUpdateResult {
    cu2clGraphExecUpdateSuccess = 0, cu2clGraphExecUpdateError = 1,
    cu2clGraphExecUpdateErrorTopologyChanged = 2, cu2clGraphExecUpdateErrorNodeTypeChanged = 3,
    cu2clGraphExecUpdateErrorFunctionChanged = 4, cu2clGraphExecUpdateErrorParametersChanged = 5,
    cu2clGraphExecUpdateErrorNotSupported = 6,
    cu2clGraphExecUpdateErrorUnsupportedFunctionChange = 7,
    cu2clGraphExecUpdateErrorAttributesChanged = 8
};

typedef struct cu2clGraphExecUpdateResultInfo_st {
    enum cu2clGraphExecUpdateResult result;
    cu2clGraphNode_t errorNode, errorFromNode;
} cu2clGraphExecUpdateResultInfo;

enum cu2clStreamUpdateCaptureDependenciesFlags {
    cu2clStreamAddCaptureDependencies = 0, cu2clStreamSetCaptureDependencies = 1
};

enum cu2clGraphNodeType {
    cu2clGraphNodeTypeKernel = 0, cu2clGraphNodeTypeMemcpy = 1, cu2clGraphNodeTypeMemset = 2,
    cu2clGraphNodeTypeHost = 3, cu2clGraphNodeTypeGraph = 4, cu2clGraphNodeTypeEmpty = 5,
    cu2clGraphNodeTypeWaitEvent = 6, cu2clGraphNodeTypeEventRecord = 7,
    cu2clGraphNodeTypeExtSemaphoreSignal = 8, cu2clGraphNodeTypeExtSemaphoreWait = 9,
    cu2clGraphNodeTypeMemAlloc = 10, cu2clGraphNodeTypeMemFree = 11,
    cu2clGraphNodeTypeConditional = 13, cu2clGraphNodeTypeCount = 14
};

struct cu2clKernelNodeParams {
    void *func;
    dim3 gridDim, blockDim;
    unsigned int sharedMemBytes;
    void **kernelParams;
    void **extra;  // must be null
};

struct cu2clMemsetParams {
    void *dst;
    size_t pitch;
    unsigned int value, elementSize;
    size_t width, height;
};

struct cu2clHostNodeParams {
    cu2clHostFn_t fn;
    void *userData;
};

typedef struct cu2clGraphEdgeData_st {
    unsigned char from_port, to_port, type, reserved[5];
} cu2clGraphEdgeData;

#ifdef __cplusplus
extern "C" {
#endif

// ---- Capturing and launching ----

cu2clError_t cu2clStreamBeginCapture(cu2clStream_t stream, enum cu2clStreamCaptureMode mode);
cu2clError_t cu2clStreamBeginCaptureToGraph(cu2clStream_t stream, cu2clGraph_t graph,
                                            const cu2clGraphNode_t *after,
                                            const cu2clGraphEdgeData *edges, size_t count,
                                            enum cu2clStreamCaptureMode mode);
cu2clError_t cu2clStreamEndCapture(cu2clStream_t stream, cu2clGraph_t *graph);
cu2clError_t cu2clStreamIsCapturing(cu2clStream_t stream, enum cu2clStreamCaptureStatus *status);
cu2clError_t cu2clThreadExchangeStreamCaptureMode(enum cu2clStreamCaptureMode *mode);
cu2clError_t cu2clGraphCreate(cu2clGraph_t *graph, unsigned int flags);
cu2clError_t cu2clGraphClone(cu2clGraph_t *clone, cu2clGraph_t original);
cu2clError_t cu2clGraphGetNodes(cu2clGraph_t graph, cu2clGraphNode_t *nodes, size_t *numNodes);
cu2clError_t cu2clGraphDestroy(cu2clGraph_t graph);
cu2clError_t cu2clGraphInstantiate(cu2clGraphExec_t *exec, cu2clGraph_t graph,
                                   unsigned long long flags CU2CL_DEFAULT(0));
cu2clError_t cu2clGraphInstantiateWithFlags(cu2clGraphExec_t *exec, cu2clGraph_t graph,
                                            unsigned long long flags CU2CL_DEFAULT(0));
cu2clError_t cu2clGraphExecUpdate(cu2clGraphExec_t exec, cu2clGraph_t graph,
                                  cu2clGraphExecUpdateResultInfo *resultInfo);
cu2clError_t cu2clGraphUpload(cu2clGraphExec_t exec, cu2clStream_t stream);
cu2clError_t cu2clGraphLaunch(cu2clGraphExec_t exec, cu2clStream_t stream);
cu2clError_t cu2clGraphExecDestroy(cu2clGraphExec_t exec);
cu2clError_t cu2clGraphExecGetFlags(cu2clGraphExec_t exec, unsigned long long *flags);
cu2clError_t cu2clStreamGetCaptureInfo(cu2clStream_t stream, enum cu2clStreamCaptureStatus *status,
                                       unsigned long long *id CU2CL_DEFAULT(0),
                                       cu2clGraph_t *graph CU2CL_DEFAULT(0),
                                       const cu2clGraphNode_t **after CU2CL_DEFAULT(0),
                                       size_t *count CU2CL_DEFAULT(0));
cu2clError_t cu2clStreamUpdateCaptureDependencies(cu2clStream_t stream, cu2clGraphNode_t *after,
                                                  size_t count,
                                                  unsigned int flags CU2CL_DEFAULT(0));
// Not public. The edge data of the nodes that the stream's next one would follow.
const cu2clGraphEdgeData *cu2cl_captured_edges(cu2clStream_t stream);

// ---- A graph's shape ----

cu2clError_t cu2clGraphAddDependencies(cu2clGraph_t graph, const cu2clGraphNode_t *from,
                                       const cu2clGraphNode_t *to, size_t count);
cu2clError_t cu2clGraphRemoveDependencies(cu2clGraph_t graph, const cu2clGraphNode_t *from,
                                          const cu2clGraphNode_t *to, size_t count);
cu2clError_t cu2clGraphGetEdges(cu2clGraph_t graph, cu2clGraphNode_t *from, cu2clGraphNode_t *to,
                                size_t *count);
cu2clError_t cu2clGraphGetRootNodes(cu2clGraph_t graph, cu2clGraphNode_t *nodes, size_t *count);
cu2clError_t cu2clGraphNodeGetDependencies(cu2clGraphNode_t node, cu2clGraphNode_t *nodes,
                                           size_t *count);
cu2clError_t cu2clGraphNodeGetDependentNodes(cu2clGraphNode_t node, cu2clGraphNode_t *nodes,
                                             size_t *count);
cu2clError_t cu2clGraphNodeGetType(cu2clGraphNode_t node, enum cu2clGraphNodeType *type);
cu2clError_t cu2clGraphNodeFindInClone(cu2clGraphNode_t *node, cu2clGraphNode_t original,
                                       cu2clGraph_t copy);
cu2clError_t cu2clGraphDestroyNode(cu2clGraphNode_t node);

// ---- Nodes. A new one depends on the `count` nodes in `after`. ----

cu2clError_t cu2clGraphAddKernelNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                     const cu2clGraphNode_t *after, size_t count,
                                     const struct cu2clKernelNodeParams *params);
cu2clError_t cu2clGraphKernelNodeGetParams(cu2clGraphNode_t node,
                                           struct cu2clKernelNodeParams *params);
cu2clError_t cu2clGraphKernelNodeSetParams(cu2clGraphNode_t node,
                                           const struct cu2clKernelNodeParams *params);
cu2clError_t cu2clGraphExecKernelNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                               const struct cu2clKernelNodeParams *params);

cu2clError_t cu2clGraphAddMemcpyNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                     const cu2clGraphNode_t *after, size_t count,
                                     const struct cu2clMemcpy3DParms *params);
cu2clError_t cu2clGraphMemcpyNodeGetParams(cu2clGraphNode_t node,
                                           struct cu2clMemcpy3DParms *params);
cu2clError_t cu2clGraphMemcpyNodeSetParams(cu2clGraphNode_t node,
                                           const struct cu2clMemcpy3DParms *params);
cu2clError_t cu2clGraphExecMemcpyNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                               const struct cu2clMemcpy3DParms *params);

cu2clError_t cu2clGraphAddMemcpyNode1D(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                       const cu2clGraphNode_t *after, size_t count, void *dst,
                                       const void *src, size_t bytes, enum cu2clMemcpyKind kind);
cu2clError_t cu2clGraphMemcpyNodeSetParams1D(cu2clGraphNode_t node, void *dst, const void *src,
                                             size_t bytes, enum cu2clMemcpyKind kind);
cu2clError_t cu2clGraphExecMemcpyNodeSetParams1D(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                                 void *dst, const void *src, size_t bytes,
                                                 enum cu2clMemcpyKind kind);

cu2clError_t cu2clGraphAddMemcpyNodeToSymbol(
    cu2clGraphNode_t *node, cu2clGraph_t graph, const cu2clGraphNode_t *after, size_t count,
    const void *symbol, const void *src, size_t bytes, size_t offset, enum cu2clMemcpyKind kind);
cu2clError_t cu2clGraphMemcpyNodeSetParamsToSymbol(cu2clGraphNode_t node, const void *symbol,
                                                   const void *src, size_t bytes, size_t offset,
                                                   enum cu2clMemcpyKind kind);
cu2clError_t cu2clGraphExecMemcpyNodeSetParamsToSymbol(
    cu2clGraphExec_t exec, cu2clGraphNode_t node, const void *symbol, const void *src, size_t bytes,
    size_t offset, enum cu2clMemcpyKind kind);

cu2clError_t cu2clGraphAddMemcpyNodeFromSymbol(
    cu2clGraphNode_t *node, cu2clGraph_t graph, const cu2clGraphNode_t *after, size_t count,
    void *dst, const void *symbol, size_t bytes, size_t offset, enum cu2clMemcpyKind kind);
cu2clError_t cu2clGraphMemcpyNodeSetParamsFromSymbol(cu2clGraphNode_t node, void *dst,
                                                     const void *symbol, size_t bytes,
                                                     size_t offset, enum cu2clMemcpyKind kind);
cu2clError_t cu2clGraphExecMemcpyNodeSetParamsFromSymbol(
    cu2clGraphExec_t exec, cu2clGraphNode_t node, void *dst, const void *symbol, size_t bytes,
    size_t offset, enum cu2clMemcpyKind kind);

cu2clError_t cu2clGraphAddMemsetNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                     const cu2clGraphNode_t *after, size_t count,
                                     const struct cu2clMemsetParams *params);
cu2clError_t cu2clGraphMemsetNodeGetParams(cu2clGraphNode_t node, struct cu2clMemsetParams *params);
cu2clError_t cu2clGraphMemsetNodeSetParams(cu2clGraphNode_t node,
                                           const struct cu2clMemsetParams *params);
cu2clError_t cu2clGraphExecMemsetNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                               const struct cu2clMemsetParams *params);

cu2clError_t cu2clGraphAddHostNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                   const cu2clGraphNode_t *after, size_t count,
                                   const struct cu2clHostNodeParams *params);
cu2clError_t cu2clGraphHostNodeGetParams(cu2clGraphNode_t node, struct cu2clHostNodeParams *params);
cu2clError_t cu2clGraphHostNodeSetParams(cu2clGraphNode_t node,
                                         const struct cu2clHostNodeParams *params);
cu2clError_t cu2clGraphExecHostNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                             const struct cu2clHostNodeParams *params);

cu2clError_t cu2clGraphAddEventRecordNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                          const cu2clGraphNode_t *after, size_t count,
                                          cu2clEvent_t event);
cu2clError_t cu2clGraphEventRecordNodeGetEvent(cu2clGraphNode_t node, cu2clEvent_t *event);
cu2clError_t cu2clGraphEventRecordNodeSetEvent(cu2clGraphNode_t node, cu2clEvent_t event);
cu2clError_t cu2clGraphExecEventRecordNodeSetEvent(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                                   cu2clEvent_t event);

cu2clError_t cu2clGraphAddEventWaitNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                        const cu2clGraphNode_t *after, size_t count,
                                        cu2clEvent_t event);
cu2clError_t cu2clGraphEventWaitNodeGetEvent(cu2clGraphNode_t node, cu2clEvent_t *event);
cu2clError_t cu2clGraphEventWaitNodeSetEvent(cu2clGraphNode_t node, cu2clEvent_t event);
cu2clError_t cu2clGraphExecEventWaitNodeSetEvent(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                                 cu2clEvent_t event);

cu2clError_t cu2clGraphAddChildGraphNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                         const cu2clGraphNode_t *after, size_t count,
                                         cu2clGraph_t child);
cu2clError_t cu2clGraphExecChildGraphNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                                   cu2clGraph_t child);
cu2clError_t cu2clGraphChildGraphNodeGetGraph(cu2clGraphNode_t node, cu2clGraph_t *child);

cu2clError_t cu2clGraphAddEmptyNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                    const cu2clGraphNode_t *after, size_t count);
cu2clError_t cu2clGraphNodeSetEnabled(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                      unsigned int enabled);
cu2clError_t cu2clGraphNodeGetEnabled(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                      unsigned int *enabled);

#ifdef __cplusplus
}

extern "C++" {

// The forms before CUDA 12.
inline cu2clError_t cu2clGraphInstantiate(cu2clGraphExec_t *exec, cu2clGraph_t graph,
                                          cu2clGraphNode_t *errorNode, char *log, size_t logSize) {
    if (errorNode) *errorNode = 0;
    if (log && logSize) *log = 0;
    return cu2clGraphInstantiateWithFlags(exec, graph, 0);
}
inline cu2clError_t cu2clGraphExecUpdate(cu2clGraphExec_t exec, cu2clGraph_t graph,
                                         cu2clGraphNode_t *errorNode,
                                         cu2clGraphExecUpdateResult *result) {
    cu2clGraphExecUpdateResultInfo info = {cu2clGraphExecUpdateError, 0, 0};
    cu2clError_t error = cu2clGraphExecUpdate(exec, graph, &info);
    if (errorNode) *errorNode = info.errorNode;
    if (result) *result = info.result;
    return error;
}

// The forms of CUDA 13. Every edge is a full dependency, which satisfies the weaker kinds too.
inline cu2clError_t cu2clGraphAddDependencies(cu2clGraph_t graph, const cu2clGraphNode_t *from,
                                              const cu2clGraphNode_t *to,
                                              const cu2clGraphEdgeData *, size_t count) {
    return cu2clGraphAddDependencies(graph, from, to, count);
}
inline cu2clError_t cu2clGraphRemoveDependencies(cu2clGraph_t graph, const cu2clGraphNode_t *from,
                                                 const cu2clGraphNode_t *to,
                                                 const cu2clGraphEdgeData *, size_t count) {
    return cu2clGraphRemoveDependencies(graph, from, to, count);
}
inline cu2clError_t cu2clStreamUpdateCaptureDependencies(cu2clStream_t stream,
                                                         cu2clGraphNode_t *after,
                                                         const cu2clGraphEdgeData *, size_t count,
                                                         unsigned int flags = 0) {
    return cu2clStreamUpdateCaptureDependencies(stream, after, count, flags);
}
inline cu2clError_t cu2clStreamGetCaptureInfo(cu2clStream_t stream,
                                              cu2clStreamCaptureStatus *status,
                                              unsigned long long *id, cu2clGraph_t *graph,
                                              const cu2clGraphNode_t **after,
                                              const cu2clGraphEdgeData **edges, size_t *count) {
    cu2clError_t error = cu2clStreamGetCaptureInfo(stream, status, id, graph, after, count);
    if (edges && !error) *edges = cu2cl_captured_edges(stream);
    return error;
}
// Not public.
inline cu2clError_t cu2cl_clear_edges(cu2clError_t error, const cu2clGraphNode_t *nodes,
                                      cu2clGraphEdgeData *edges, const size_t *count) {
    for (size_t i = 0; !error && nodes && edges && i < *count; ++i) edges[i] = cu2clGraphEdgeData();
    return error;
}
inline cu2clError_t cu2clGraphGetEdges(cu2clGraph_t graph, cu2clGraphNode_t *from,
                                       cu2clGraphNode_t *to, cu2clGraphEdgeData *edges,
                                       size_t *count) {
    return cu2cl_clear_edges(cu2clGraphGetEdges(graph, from, to, count), from, edges, count);
}
inline cu2clError_t cu2clGraphNodeGetDependencies(cu2clGraphNode_t node, cu2clGraphNode_t *nodes,
                                                  cu2clGraphEdgeData *edges, size_t *count) {
    return cu2cl_clear_edges(cu2clGraphNodeGetDependencies(node, nodes, count), nodes, edges,
                             count);
}
inline cu2clError_t cu2clGraphNodeGetDependentNodes(cu2clGraphNode_t node, cu2clGraphNode_t *nodes,
                                                    cu2clGraphEdgeData *edges, size_t *count) {
    return cu2cl_clear_edges(cu2clGraphNodeGetDependentNodes(node, nodes, count), nodes, edges,
                             count);
}

template <class Type_>
cu2clError_t cu2clGraphAddMemcpyNodeToSymbol(
    cu2clGraphNode_t *node, cu2clGraph_t graph, const cu2clGraphNode_t *after, size_t count,
    const Type_ &symbol, const void *src, size_t bytes, size_t offset, cu2clMemcpyKind kind) {
    return cu2clGraphAddMemcpyNodeToSymbol(node, graph, after, count, cu2cl_symbol(symbol), src,
                                           bytes, offset, kind);
}
template <class Type_>
cu2clError_t cu2clGraphMemcpyNodeSetParamsToSymbol(cu2clGraphNode_t node, const Type_ &symbol,
                                                   const void *src, size_t bytes, size_t offset,
                                                   cu2clMemcpyKind kind) {
    return cu2clGraphMemcpyNodeSetParamsToSymbol(node, cu2cl_symbol(symbol), src, bytes, offset,
                                                 kind);
}
template <class Type_>
cu2clError_t cu2clGraphExecMemcpyNodeSetParamsToSymbol(
    cu2clGraphExec_t exec, cu2clGraphNode_t node, const Type_ &symbol, const void *src,
    size_t bytes, size_t offset, cu2clMemcpyKind kind) {
    return cu2clGraphExecMemcpyNodeSetParamsToSymbol(exec, node, cu2cl_symbol(symbol), src, bytes,
                                                     offset, kind);
}
template <class Type_>
cu2clError_t cu2clGraphAddMemcpyNodeFromSymbol(
    cu2clGraphNode_t *node, cu2clGraph_t graph, const cu2clGraphNode_t *after, size_t count,
    void *dst, const Type_ &symbol, size_t bytes, size_t offset, cu2clMemcpyKind kind) {
    return cu2clGraphAddMemcpyNodeFromSymbol(node, graph, after, count, dst, cu2cl_symbol(symbol),
                                             bytes, offset, kind);
}
template <class Type_>
cu2clError_t cu2clGraphMemcpyNodeSetParamsFromSymbol(cu2clGraphNode_t node, void *dst,
                                                     const Type_ &symbol, size_t bytes,
                                                     size_t offset, cu2clMemcpyKind kind) {
    return cu2clGraphMemcpyNodeSetParamsFromSymbol(node, dst, cu2cl_symbol(symbol), bytes, offset,
                                                   kind);
}
template <class Type_>
cu2clError_t cu2clGraphExecMemcpyNodeSetParamsFromSymbol(
    cu2clGraphExec_t exec, cu2clGraphNode_t node, void *dst, const Type_ &symbol, size_t bytes,
    size_t offset, cu2clMemcpyKind kind) {
    return cu2clGraphExecMemcpyNodeSetParamsFromSymbol(exec, node, dst, cu2cl_symbol(symbol), bytes,
                                                       offset, kind);
}

}  // extern "C++"
#endif

#endif
