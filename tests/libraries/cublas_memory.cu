// cuBLAS among the runtime's streams, graphs and kinds of memory, and its rotations and settings.
#include <cublas_v2.h>

#include <cmath>
#include <cstdio>

const float one = 1, two = 2, zero = 0;
cublasHandle_t h;

__global__ void count(float *x) { x[threadIdx.x] = threadIdx.x + 1; }

void show(const char *name, const float *x, int n) {
    float values[16];
    cudaMemcpy(values, x, n * sizeof(float), cudaMemcpyDefault);
    printf("%s:", name);
    for (int i = 0; i < n; ++i) printf(" %.4g", values[i] + 0.0);
    printf("\n");
}

// A kernel fills a 3 by 3 matrix. Two of its rows then change places, and its square follows it.
void useMatrix(const char *name, float *a) {
    count<<<1, 9>>>(a);
    cublasSswap(h, 3, a, 3, a + 2, 3);
    cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, 3, 2, 3, &one, a, 3, a, 3, &zero, a + 9, 3);
    cudaDeviceSynchronize();
    show(name, a, 15);
}

void kindsOfMemory(float *device) {
    float *managed, *pinned, *mapped;
    cudaMallocManaged(&managed, 16 * sizeof(float));
    cudaHostAlloc(&pinned, 16 * sizeof(float), cudaHostAllocMapped);
    cudaHostGetDevicePointer(&mapped, pinned, 0);
    useMatrix("device", device + 1);
    useMatrix("managed", managed);
    useMatrix("pinned", mapped);
    alignas(4096) static float page[1024];
    cudaHostRegister(page, sizeof page, cudaHostRegisterMapped);
    cudaHostGetDevicePointer(&mapped, page, 0);
    useMatrix("registered", mapped);
    cudaHostUnregister(page);
    managed[0] = 100;
    float sum;
    cublasSasum(h, 3, managed, 1, &sum);
    printf("host reads %g %g %g\n", sum, managed[9], pinned[9]);
    cudaFree(managed);
    cudaFreeHost(pinned);
}

void streamsAndGraphs(float *x) {
    cudaStream_t stream, given;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cublasSetStream(h, stream);
    cublasGetStream(h, &given);
    const float start[] = {1, -1, 2, -1, 3, -1};
    cublasSetVectorAsync(3, sizeof(float), start, 2, x, 1, stream);
    float alpha = 2;
    cublasSscal(h, 3, &alpha, x, 1);
    alpha = 0;  // the call has read it
    float back[6] = {};
    cublasGetMatrixAsync(1, 3, sizeof(float), x, 1, back, 2, stream);
    cudaStreamSynchronize(stream);
    printf("stream %d: %g %g %g %g\n", given == stream, back[0], back[1], back[2], back[4]);

    // Each launch multiplies x by the sum of its first two elements, as they then are.
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    cublasSasum(h, 2, x, 1, x + 3);
    cublasSscal(h, 3, x + 3, x, 1);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0);
    cudaGraphLaunch(executable, stream);
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
    show("graph", x, 4);
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
    cublasSetStream(h, nullptr);
}

void rotations(float *x) {
    float a = 3, b = 4, c, s;
    cublasSrotg(h, &a, &b, &c, &s);
    printf("rotg: %.4g %.4g %.4g %.4g\n", a, b, c, s);
    cuComplex u = {0, 3}, v = {4, 0}, sine;
    cublasCrotg(h, &u, &v, &c, &sine);
    printf("rotg: %.4g %.4g %.4g %.4g\n", u.y, c, sine.y, fabs(u.x) + fabs(sine.x));

    // A modified rotation zeroes y, and keeps the weighted length. The last has to rescale.
    const float cases[][4] = {{1, 1, 4, 2}, {2, 1, 1, 4}, {1 << 26, 1, 2, 4}};
    for (const float *given : cases) {
        float d1 = given[0], d2 = given[1], first = given[2], param[5] = {};
        cublasSrotmg(h, &d1, &d2, &first, given + 3, param);
        cublasSetVector(2, sizeof(float), given + 2, 1, x, 1);
        cublasSrotm(h, 1, x, 1, x + 1, 1, param);
        printf("flag %g, %.4g, ", param[0], sqrt(d1) * first);
        show("rotm", x, 2);
    }

    const float pair[] = {-4, 3};
    cublasSetVector(2, sizeof(float), pair, 1, x, 1);
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    cublasSrotg(h, x, x + 1, x + 2, x + 3);
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
    show("rotg", x, 4);
}

void norms(float *x) {
    for (float unit : {1e30f, 1e-30f}) {  // whose squares are out of range
        const float values[] = {3 * unit, -4 * unit};
        float norm;
        cublasSetVector(2, sizeof(float), values, 1, x, 1);
        cublasSnrm2(h, 2, x, 1, &norm);
        printf("nrm2: %.4g\n", norm);
    }
    int64_t index = -1;
    cublasIsamax_64(h, 2, x, 1, &index);
    printf("iamax: %ld\n", long(index));
}

int main() {
    cublasCreate(&h);
    float *x;
    cudaMalloc(&x, 16 * sizeof(float));
    kindsOfMemory(x);
    streamsAndGraphs(x);
    rotations(x);
    norms(x);
    cublasMath_t mode;
    cublasSetMathMode(h, CUBLAS_PEDANTIC_MATH);
    cublasGetMathMode(h, &mode);
    const cublasStatus_t status = cublasSscal(nullptr, 1, &two, x, 1);
    printf("%d %s: %s\n", mode, cublasGetStatusName(status), cublasGetStatusString(status));
    cublasDestroy(h);
}
