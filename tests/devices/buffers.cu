// Every way in which an address reaches a kernel as an argument.
#include <cstdint>
#include <cstdio>

struct Span { int count; int *data; };
struct Nest { char tag; Span spans[2]; const int *missing; };
struct Large { int table[300]; Span span; };
struct Label { const char *hostOnly; int value; };

__constant__ int factor = 10;
__device__ int total;

__global__ void offsets(char *const bytes, int rows[][2], const int *none) {
    __shared__ int seen[2];
    seen[threadIdx.x] = bytes[threadIdx.x];
    __syncthreads();
    rows[threadIdx.x][1] = seen[1 - threadIdx.x] * factor + (none == nullptr);
}
__global__ void between(int *first, int *last) { first[1] = last - first; }
__global__ void nested(Nest nest) {
    Span &span = nest.spans[threadIdx.x];
    if (span.data) span.data[0] = span.count++ + !nest.missing;
}
__global__ void large(Large large, int *out) { large.span.data[0] = *out = large.table[299]; }
__global__ void number(uintptr_t address, const size_t *offset) {
    int *base = (int *)address;
    *(int *)((uintptr_t)base + *offset) = 8;
}
__global__ void carried(Label *labels) {
    Label label = labels[0];
    label.value++;
    labels[1] = label;
    printf("device %d\n", total = label.value);
}
template <class Function> __global__ void apply(Function function) { function(threadIdx.x); }

int *d;

void show(const char *name) {
    int h[8];
    cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost);
    printf("%s:", name);
    for (int value : h) printf(" %d", value);
    printf(" %s\n", cudaGetErrorName(cudaGetLastError()));
    cudaMemset(d, 0, sizeof h);
}

int main() {
    cudaMalloc(&d, 8 * sizeof(int));
    cudaMemset(d, 0, 8 * sizeof(int));
    cudaMemset((char *)d + 1, 1, 1);
    cudaMemset((char *)d + 2, 2, 1);
    offsets<<<1, 2>>>((char *)d + 1, (int(*)[2])(d + 3), nullptr);
    show("offsets");
    between<<<1, 1>>>(d - 1, d + 8);
    show("between");
    nested<<<1, 2>>>({'a', {{4, d + 1}, {5, nullptr}}, nullptr});
    nested<<<1, 2>>>({'b', {{6, nullptr}, {7, d + 7}}, d});
    show("nested");
    Large big = {{}, {1, d + 2}};
    big.table[299] = 9;
    large<<<1, 1>>>(big, d + 5);
    show("large");

    size_t *offset;
    cudaHostAlloc(&offset, sizeof *offset, cudaHostAllocMapped);
    *offset = 8;
    number<<<1, 1>>>(uintptr_t(d + 1), offset);
    show("number");

    int *managed, *out = d + 4;
    cudaMallocManaged(&managed, 3 * sizeof(int));
    managed[1] = 1, managed[2] = 2;
    int *in = managed + 1;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    apply<<<1, 2, 0, stream>>>([=] __device__(int i) { out[i] = in[i] *= 3; });
    cudaMemcpy2DAsync(d, 8, out, 4, 4, 2, cudaMemcpyDeviceToDevice, stream);
    cudaGraph_t graph;
    cudaGraphExec_t twice;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&twice, graph, 0);
    for (int i = 0; i < 2; i++) cudaGraphLaunch(twice, stream);
    show("captured");

    Label *labels;
    cudaMallocManaged(&labels, 2 * sizeof *labels);
    labels[0] = {"kept", managed[2]};
    carried<<<1, 1>>>(labels);
    int sum;
    cudaMemcpyFromSymbol(&sum, total, sizeof sum);
    printf("%s %d\n", labels[1].hostOnly, sum);
}
