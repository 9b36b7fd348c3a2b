// SPDX-License-Identifier: 0BSD
// Graph nodes that allocate and free, conditional nodes, and the calls for a node of any type.
#ifndef CU2CL_GRAPH_PARAMS_H
#define CU2CL_GRAPH_PARAMS_H

#include "cu2cl_graphs.h"
#include "cu2cl_hints.h"

// ---- Memory ----

struct cu2clMemAllocNodeParams {
    struct cu2clMemPoolProps poolProps;
    const struct cu2clMemAccessDesc *accessDescs;
    size_t accessDescCount, bytesize;
    void *dptr;  // the result
};

struct cu2clMemAllocNodeParamsV2 {
    struct cu2clMemPoolProps poolProps;
    const struct cu2clMemAccessDesc *accessDescs;
    size_t accessDescCount, bytesize;
    void *dptr;
};

struct cu2clMemFreeNodeParams {
    void *dptr;
};

enum cu2clGraphMemAttributeType {
    cu2clGraphMemAttrUsedMemCurrent = 0, cu2clGraphMemAttrUsedMemHigh = 1,
    cu2clGraphMemAttrReservedMemCurrent = 2, cu2clGraphMemAttrReservedMemHigh = 3
};

// ---- Conditions ----

typedef unsigned long long cu2clGraphConditionalHandle;  // the address of its value on the device

enum cu2clGraphConditionalHandleFlags { cu2clGraphCondAssignDefault = 1 };

enum cu2clGraphConditionalNodeType {
    cu2clGraphCondTypeIf = 0, cu2clGraphCondTypeWhile = 1, cu2clGraphCondTypeSwitch = 2
};

struct cu2clConditionalNodeParams {
    cu2clGraphConditionalHandle handle;
    enum cu2clGraphConditionalNodeType type;
    unsigned int size;
    cu2clGraph_t *phGraph_out;  // the result: `size` bodies
};

// ---- Any node ----

struct cu2clKernelNodeParamsV2 {
    void *func;
#if !defined(__cplusplus) || __cplusplus >= 201103L
    dim3 gridDim, blockDim;
#else
    uint3 gridDim, blockDim;  // a member of a union cannot have a constructor
#endif
    unsigned int sharedMemBytes;
    void **kernelParams;
    void **extra;  // must be null
};

struct cu2clMemcpyNodeParams {
    int flags, reserved[3];
    struct cu2clMemcpy3DParms copyParams;
};

struct cu2clMemsetParamsV2 {
    void *dst;
    size_t pitch;
    unsigned int value, elementSize;
    size_t width, height;
};

struct cu2clHostNodeParamsV2 {
    cu2clHostFn_t fn;
    void *userData;
};

struct cu2clChildGraphNodeParams {
    cu2clGraph_t graph;  // which is cloned
};

struct cu2clEventWaitNodeParams {
    cu2clEvent_t event;
};

struct cu2clEventRecordNodeParams {
    cu2clEvent_t event;
};

struct cu2clGraphNodeParams {
    enum cu2clGraphNodeType type;
    int reserved0[3];
    union {
        long long reserved1[29];
        struct cu2clKernelNodeParamsV2 kernel;
        struct cu2clMemcpyNodeParams memcpy;
        struct cu2clMemsetParamsV2 memset;
        struct cu2clHostNodeParamsV2 host;
        struct cu2clChildGraphNodeParams graph;
        struct cu2clEventWaitNodeParams eventWait;
        struct cu2clEventRecordNodeParams eventRecord;
        struct cu2clMemAllocNodeParamsV2 alloc;
        struct cu2clMemFreeNodeParams free;
        struct cu2clConditionalNodeParams conditional;
    };
    long long reserved2;
};

#ifdef __cplusplus
extern "C" {
#endif

cu2clError_t cu2clGraphAddMemAllocNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                       const cu2clGraphNode_t *after, size_t count,
                                       struct cu2clMemAllocNodeParams *params);
cu2clError_t cu2clGraphMemAllocNodeGetParams(cu2clGraphNode_t node,
                                             struct cu2clMemAllocNodeParams *params);
cu2clError_t cu2clGraphAddMemFreeNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                      const cu2clGraphNode_t *after, size_t count, void *dptr);
cu2clError_t cu2clGraphMemFreeNodeGetParams(cu2clGraphNode_t node, void *dptrOut);
cu2clError_t cu2clDeviceGetGraphMemAttribute(int device, enum cu2clGraphMemAttributeType attr,
                                             void *value);
cu2clError_t cu2clDeviceSetGraphMemAttribute(int device, enum cu2clGraphMemAttributeType attr,
                                             void *value);
cu2clError_t cu2clDeviceGraphMemTrim(int device);

cu2clError_t cu2clGraphConditionalHandleCreate(cu2clGraphConditionalHandle *handle,
                                               cu2clGraph_t graph,
                                               unsigned int defaultValue CU2CL_DEFAULT(0),
                                               unsigned int flags CU2CL_DEFAULT(0));

cu2clError_t cu2clGraphAddNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                               const cu2clGraphNode_t *after, size_t count,
                               struct cu2clGraphNodeParams *params);
cu2clError_t cu2clGraphNodeSetParams(cu2clGraphNode_t node, struct cu2clGraphNodeParams *params);
cu2clError_t cu2clGraphExecNodeSetParams(cu2clGraphExec_t exec, cu2clGraphNode_t node,
                                         struct cu2clGraphNodeParams *params);

#ifdef __cplusplus
}

extern "C++" {

// The form of CUDA 13.
inline cu2clError_t cu2clGraphAddNode(cu2clGraphNode_t *node, cu2clGraph_t graph,
                                      const cu2clGraphNode_t *after, const cu2clGraphEdgeData *,
                                      size_t count, cu2clGraphNodeParams *params) {
    return cu2clGraphAddNode(node, graph, after, count, params);
}

}  // extern "C++"
#endif

#endif
