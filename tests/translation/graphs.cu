// Graph nodes that allocate and free, and conditional ones. Numbers in brackets are error codes.
#include <cstdio>

#define TRY(...) (printf(" [%d]", int(__VA_ARGS__)), (void)cudaGetLastError())
#define OK(...) ((__VA_ARGS__) ? printf(" <line %d fails>", __LINE__) : 0)

cudaStream_t stream;
constexpr size_t bytes = 32 << 20;

__global__ void put(int *to, const int *from, int more) { *to = (from ? *from : 0) + more; }

int fetch(const int *from) {
    int value = -1;
    OK(cudaMemcpyAsync(&value, from, sizeof value, cudaMemcpyDeviceToHost, stream));
    OK(cudaStreamSynchronize(stream));
    return value;
}

struct Chain {
    cudaGraph_t graph;
    cudaGraphNode_t last = nullptr;

    Chain() { OK(cudaGraphCreate(&graph, 0)); }
    Chain(cudaGraph_t body) : graph(body) {}

    cudaError_t add(cudaGraphNodeParams &params) {
        const cudaGraphNode_t after = last;
        return cudaGraphAddNode(&last, graph, &after, nullptr, after ? 1 : 0, &params);
    }
    int *allocate() {
        cudaMemAllocNodeParams params = {};
        params.poolProps.allocType = cudaMemAllocationTypePinned;
        params.poolProps.location.type = cudaMemLocationTypeDevice;
        params.bytesize = bytes;
        const cudaGraphNode_t after = last;
        OK(cudaGraphAddMemAllocNode(&last, graph, &after, after ? 1 : 0, &params));
        return (int *)params.dptr;
    }
    cudaError_t release(void *memory) {
        cudaGraphNode_t node;
        cudaError_t error = cudaGraphAddMemFreeNode(&node, graph, &last, last ? 1 : 0, memory);
        if (!error) last = node;
        return error;
    }
    template <class... Values> void launch(void (*kernel)(Values...), Values... values) {
        void *arguments[] = {&values...};
        cudaGraphNodeParams params = {cudaGraphNodeTypeKernel};
        params.kernel.func = (void *)kernel;
        params.kernel.gridDim = params.kernel.blockDim = dim3(1);
        params.kernel.kernelParams = arguments;
        OK(add(params));
    }
    void put(int *to, const int *from, int more) { launch(::put, to, from, more); }
    cudaGraph_t *choose(cudaGraphConditionalHandle handle, cudaGraphConditionalNodeType type,
                        unsigned size) {
        cudaGraphNodeParams params = {cudaGraphNodeTypeConditional};
        params.conditional.handle = handle;
        params.conditional.type = type;
        params.conditional.size = size;
        OK(add(params));
        return params.conditional.phGraph_out;
    }
    cudaGraphExec_t ready(int flags = 0) {
        cudaGraphExec_t exec = nullptr;
        OK(cudaGraphInstantiateWithFlags(&exec, graph, flags));
        return exec;
    }
};

void used(cudaGraphMemAttributeType which = cudaGraphMemAttrUsedMemCurrent) {
    unsigned long long value = 0;
    OK(cudaStreamSynchronize(stream));
    OK(cudaDeviceGetGraphMemAttribute(0, which, &value));
    printf(" %llu", value / bytes);
}

void freedWithin(int *out) {
    Chain chain;
    int *a = chain.allocate();
    cudaMemAllocNodeParams params;
    OK(cudaGraphMemAllocNodeGetParams(chain.last, &params));
    chain.put(a, nullptr, 5), chain.put(out, a, 1);
    OK(chain.release(a));
    int *freed = nullptr;
    OK(cudaGraphMemFreeNodeGetParams(chain.last, &freed));
    printf("getters: %d %d %d", params.dptr == a, params.bytesize == bytes, freed == a);
    printf("\nbad frees:"), TRY(chain.release(a)), TRY(chain.release(out));
    TRY(Chain().release(a));
    int *b = chain.allocate();
    chain.put(b, out, 10), chain.put(out, b, 100);
    OK(chain.release(b));
    printf("\nreused: %d", a == b);

    cudaGraphExec_t exec = chain.ready(), second;
    cudaGraph_t copy;
    cudaGraphNode_t node;
    printf("\nrestrictions:"), TRY(cudaGraphClone(&copy, chain.graph));
    TRY(cudaGraphInstantiate(&second, chain.graph, 0)), TRY(cudaGraphDestroyNode(chain.last));
    TRY(cudaGraphAddChildGraphNode(&node, Chain().graph, nullptr, 0, chain.graph));
    OK(cudaGraphDestroy(chain.graph));
    printf("\nused:"), used();
    OK(cudaGraphUpload(exec, stream)), used();
    OK(cudaGraphLaunch(exec, stream)), OK(cudaGraphLaunch(exec, stream)), used();
    OK(cudaDeviceGraphMemTrim(0)), used(), used(cudaGraphMemAttrUsedMemHigh);
    unsigned long long zero = 0, one = 1;
    TRY(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &one));
    TRY(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &zero));
    OK(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero));
    used(cudaGraphMemAttrUsedMemHigh);
    printf("\nresult: %d", fetch(out)), TRY(cudaFree(b));
    OK(cudaGraphExecDestroy(exec));
}

void freedOutside(int *out) {
    Chain maker, taker;
    int *a = maker.allocate();
    maker.put(a, nullptr, 7);
    taker.put(out, a, 1);
    OK(taker.release(a));
    printf("\nfreed elsewhere:"), TRY(taker.release(a)), TRY(maker.release(a));
    cudaGraphExec_t make = maker.ready(), take = taker.ready();
    printf("\nunfreed:"), TRY(cudaGraphLaunch(take, stream)), TRY(cudaGraphLaunch(make, stream));
    TRY(cudaGraphLaunch(make, stream)), TRY(cudaGraphLaunch(take, stream));
    printf(" %d", fetch(out)), TRY(cudaGraphLaunch(make, stream));
    OK(cudaStreamSynchronize(stream));
    TRY(cudaFree(a)), TRY(cudaFree(a)), TRY(cudaGraphLaunch(make, stream));
    TRY(cudaFreeAsync(a, stream));
    OK(cudaGraphExecDestroy(make));
    make = maker.ready(cudaGraphInstantiateFlagAutoFreeOnLaunch);
    printf("\nauto free:"), TRY(cudaGraphLaunch(make, stream)), TRY(cudaGraphLaunch(make, stream));
    OK(cudaGraphExecDestroy(make)), OK(cudaGraphExecDestroy(take));
    OK(cudaGraphDestroy(maker.graph)), OK(cudaGraphDestroy(taker.graph));
    printf("\noutlives: %d", fetch(a));
    OK(cudaDeviceGraphMemTrim(0)), used(), TRY(cudaFree(a));
    OK(cudaDeviceGraphMemTrim(0)), used(), used(cudaGraphMemAttrReservedMemCurrent);
}

void captured(int *out) {
    int *a, *b;
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&a, bytes, stream));
    OK(cudaMemsetAsync(a, 1, 4, stream));
    OK(cudaMemcpyAsync(out, a, 4, cudaMemcpyDeviceToDevice, stream));
    OK(cudaFreeAsync(a, stream));
    OK(cudaMallocAsync(&b, bytes, stream));
    put<<<1, 1, 0, stream>>>(b, out, 1);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphLaunch(Chain(graph).ready(), stream));
    printf("\ncaptured: %d %x", a == b, fetch(b)), TRY(cudaFreeAsync(b, stream));
}

__global__ void decide(cudaGraphConditionalHandle handle, const int *value, int modulus) {
    cudaGraphSetConditional(handle, *value % modulus);
}

// While the counter is no multiple of 5: if it is odd, add 1, else 10; then switch on it.
void conditional(int *out) {
    int *counter = out + 1;
    Chain chain;
    cudaGraphConditionalHandle again, odd, which;
    OK(cudaGraphConditionalHandleCreate(&again, chain.graph, 1, cudaGraphCondAssignDefault));
    chain.put(out, nullptr, 0);
    Chain body(*chain.choose(again, cudaGraphCondTypeWhile, 1));
    OK(cudaGraphConditionalHandleCreate(&odd, body.graph));
    OK(cudaGraphConditionalHandleCreate(&which, body.graph));
    body.put(counter, counter, 1);
    body.launch<cudaGraphConditionalHandle, const int *, int>(decide, odd, counter, 2);
    cudaGraph_t *arms = body.choose(odd, cudaGraphCondTypeIf, 2);
    Chain(arms[0]).put(out, out, 1), Chain(arms[1]).put(out, out, 10);
    body.launch<cudaGraphConditionalHandle, const int *, int>(decide, which, counter, 4);
    arms = body.choose(which, cudaGraphCondTypeSwitch, 3);
    Chain(arms[0]).put(out, out, 100), Chain(arms[2]).put(out, out, 1000);
    OK(cudaStreamBeginCaptureToGraph(stream, body.graph, &body.last, nullptr, 1,
                                     cudaStreamCaptureModeGlobal));
    decide<<<1, 1, 0, stream>>>(again, counter, 5);
    OK(cudaStreamEndCapture(stream, nullptr));

    cudaGraphExec_t exec = chain.ready(), second;
    cudaGraph_t copy;
    cudaGraphNodeParams twice = {cudaGraphNodeTypeConditional};
    twice.conditional.handle = again;
    twice.conditional.size = 1;
    printf("\nrestrictions:"), TRY(cudaGraphClone(&copy, chain.graph));
    TRY(cudaGraphInstantiate(&second, chain.graph, 0)), TRY(chain.add(twice));
    OK(cudaGraphDestroy(chain.graph));
    OK(cudaMemsetAsync(counter, 0, 4, stream));
    printf("\nconditional:");
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(exec, stream)), printf(" %d", fetch(out));
    OK(cudaGraphExecDestroy(exec));
}

// The calls for a node of any type change one in a graph, and in its instance.
void changed(int *out) {
    Chain chain;
    cudaGraphNodeParams params = {cudaGraphNodeTypeMemset};
    params.memset = {out, 4, 1, 4, 1, 1};
    OK(chain.add(params));
    params.memset.value = 2;
    OK(cudaGraphNodeSetParams(chain.last, &params));
    cudaGraphExec_t exec = chain.ready();
    OK(cudaGraphLaunch(exec, stream)), printf("\nchanged: %d", fetch(out));
    params.memset.value = 3;
    OK(cudaGraphExecNodeSetParams(exec, chain.last, &params));
    OK(cudaGraphLaunch(exec, stream)), printf(" %d", fetch(out));
}

int main() {
    int *out;
    setbuf(stdout, nullptr);
    OK(cudaMalloc(&out, 8)), OK(cudaStreamCreate(&stream));
    freedWithin(out), freedOutside(out), conditional(out), captured(out), changed(out);
    puts("");
}
