// Launches, arguments, variables, and kernels that cannot run.
#include <pthread.h>

#include <iostream>

#include "cases.h"
#include "cu2cl_opencl.h"

void step(int *v, int factor, int addend) { cu2clEnqueue(step, v, factor, addend); }
void stepSpan(Span span) { cu2clEnqueue(stepSpan, span); }
void stepIndirect(Span *span) { cu2clEnqueue(stepIndirect, span); }

struct Table { int values[600]; };

static void store(int *__restrict__ out, const int value) { cu2clEnqueue(store, out, value); }
static void store(volatile float *out, float value) { cu2clEnqueue(store, out, value); }
template <class T, int Factor> void times(T *v) { cu2clEnqueue(times<T, Factor>, v); }
static void increment(int &v) { cu2clEnqueue(increment, v); }
static void address(size_t *out, const int *pointer) { cu2clEnqueue(address, out, pointer); }
static void geometry(int *out) { cu2clEnqueue(geometry, out); }
static void reverse(int *v, int count) { cu2clEnqueue(reverse, v, count); }
static void packed(char sign, Table table, long long *out, short scale) {
    cu2clEnqueue(packed, sign, table, out, scale);
}
static void useVariables(int *out) { cu2clEnqueue(useVariables, out); }
static void roomy(int *v) { cu2clEnqueue(roomy, v); }
static void wide(int *out) { cu2clEnqueue(wide, out); }
static void miscounted(int a) { cu2clEnqueue(miscounted, a); }
static void odd() { cu2clEnqueue(odd); }
static void missing() { cu2clEnqueue(missing); }
static void unregistered() { cu2clEnqueue(unregistered); }
static void broken() { cu2clEnqueue(broken); }

const int coeff[3] = {1, 2, 3};
const int *second = coeff + 1;
volatile long counters[100];
int limit_initial = 4;
auto &limit = cu2clManaged(limit_initial);

CASE(stubs_choose_their_overload) {
    int *d = zeros(3);
    cu2clLaunch(1, 1), store(d, 7.9);
    cu2clLaunch(1, 1), store((float *)d + 1, 2);
    cu2clLaunch(1, 1), times<int, 3>(d);
    cu2clLaunch(1, 1), increment(d[0]);
    OK(cu2clGetLastError());
    EXPECT(fetch(d) == 22 && fetch((float *)d + 1) == 2.5f);
}

static size_t defaultStackBytes() {
    pthread_attr_t attributes;
    size_t bytes = 0;
    EXPECT(!pthread_attr_init(&attributes) && !pthread_attr_getstacksize(&attributes, &bytes));
    return bytes;
}

CASE(a_block_has_room_for_large_private_arrays) {
    size_t usual = defaultStackBytes();
    int *d = zeros(256);
    cu2clLaunch(1, 256), roomy(d);
    EXPECT(fetch(d + 255) == 8191 + 255 && defaultStackBytes() == usual);
}

CASE(an_argument_may_launch) {
    int *d = zeros(4);
    cu2clLaunch(1, 4), step(d, 2, ((cu2clLaunch(1, 1), store(d, 5)), 1));
    EXPECT(fetch(d) == 11 && fetch(d + 3) == 1);
}

CASE(a_pointer_before_managed_memory_takes_it_to_the_device) {
    int *managed;
    size_t *out = (size_t *)zeros(2);
    OK(cu2clMallocManaged(&managed, 64));
    cu2clLaunch(1, 1), address(out, managed - 1);
    EXPECT(!isCoarse() || !hostOwns(managed));
    EXPECT(fetch(out) == size_t(managed - 1) && hostOwns(managed));
}

CASE(any_pointer_arrives_unchanged) {
    int *d = zeros(64), onStack = 0;
    size_t *out = (size_t *)zeros(2);
    for (int *pointer : {d, d + 5, d + 64, d - 1, (int *)0, &onStack, (int *)0x1234560}) {
        cu2clLaunch(1, 1), address(out, pointer);
        OK(cu2clGetLastError());
        EXPECT(fetch(out) == size_t(pointer));
    }
}

CASE(grids_have_three_dimensions) {
    int *d = zeros(2);
    cu2clLaunch(dim3(2, 3, 4), dim3(4, 3, 2)), geometry(d);
    EXPECT(fetch(d) == 24 * (12 + 240 + 3600) && fetch(d + 1) == 24 * (36 + 240 + 1200));
}

CASE(dynamic_shared_memory_may_be_empty) {
    int *d = zeros(8), h[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    OK(cu2clMemcpy(d, h, sizeof h, up));
    cu2clLaunch(1, 8, sizeof h), reverse(d, 8);
    cu2clLaunch(1, 8), reverse(d, 0);
    OK(cu2clGetLastError());
    EXPECT(fetch(d) == 8 && fetch(d + 7) == 1);
}

CASE(packed_arguments_keep_their_layout) {
    long long *out;
    OK(cu2clMallocManaged(&out, 2 * sizeof *out));
    Table table = {};
    for (int i = 0; i < 2; ++i) {
        table.values[599] = 1000 + i;
        cu2clLaunch(1, 1, 4), packed(-1, table, out + i, 3);
    }
    OK(cu2clDeviceSynchronize());
    EXPECT(out[0] == -2998 && out[1] == -3001);
}

CASE(launch_by_address_copies_the_arguments) {
    int *d = zeros(1), factor = 2, addend = 3;
    void *arguments[] = {&d, &factor, &addend};
    Gate gate(0);
    OK(cu2clLaunchKernel(step, 1, 1, arguments));
    addend = 10;
    OK(cu2clLaunchKernel((const void *)step, 1, 1, arguments, 0, nullptr));
    gate.open = true;
    EXPECT(fetch(d) == 16);
    FAILS(cu2clLaunchKernel((const void *)0, 1, 1, arguments), ErrorInvalidDeviceFunction);
}

CASE(launches_that_cuda_rejects_do_nothing) {
    int *d = zeros(2048);
    auto rejected = [&](dim3 grid, dim3 block, size_t shared = 0) {
        cu2clLaunch(grid, block, shared), step(d, 1, 1);
        OK(cu2clDeviceSynchronize());
        return cu2clPeekAtLastError();
    };
    FAILS(rejected(1, 2048), ErrorInvalidConfiguration);
    FAILS(rejected(1, {64, 32}), ErrorInvalidConfiguration);
    FAILS(rejected(1, {1, 1, 65}), ErrorInvalidConfiguration);
    FAILS(rejected(0, 1), ErrorInvalidConfiguration);
    FAILS(rejected({1, 65536}, 1), ErrorInvalidConfiguration);
    FAILS(rejected(1, 1, 50000), ErrorInvalidValue);
    cu2clLaunch(1, 128), geometry(d);
    FAILS(cu2clPeekAtLastError(), ErrorInvalidValue);
    step(d, 1, 1);
    FAILS(cu2clPeekAtLastError(), ErrorMissingConfiguration);
    OK(cu2clGetLastError());
    EXPECT(fetch(d) == 0);

    OK(cu2clFuncSetAttribute(step, cu2clFuncAttributeMaxDynamicSharedMemorySize, 50000));
    OK(rejected(1, 1024, 50000));
    EXPECT(fetch(d + 1023) == 1);
}

CASE(variables_live_on_the_device) {
    int *d = zeros(1), nine = 9;
    counters[99] = 5;
    cu2clLaunch(1, 1), useVariables(d);
    EXPECT(fetch(d) == 421 && hostOwns(&limit) && limit == 5);

    OK(cu2clMemcpyToSymbol(coeff, &nine, sizeof nine, sizeof(int)));
    limit = 7;
    cu2clLaunch(1, 1), useVariables(d);
    EXPECT(fetch(d) == 791 && coeff[1] == 2);

    long last = -1;
    int got = 0;
    size_t size;
    const char *name = "coeff";
    OK(cu2clMemcpyFromSymbol(&last, counters, sizeof last, 99 * sizeof last));
    OK(cu2clMemcpyFromSymbol(&got, limit, sizeof got));
    EXPECT(last == 0 && got == 8);
    OK(cu2clMemcpyFromSymbol(&got, "coeff", sizeof got, 4));
    OK(cu2clGetSymbolSize(&size, name));
    EXPECT(got == 9 && size == 12);

    void *start;
    OK(cu2clGetSymbolAddress(&start, coeff));
    FAILS(cu2clFree(start), ErrorInvalidValue);
    FAILS(cu2clMemcpyToSymbol(coeff, &last, 8, 8), ErrorInvalidValue);
    FAILS(cu2clMemcpyToSymbol(nine, &got, 4), ErrorInvalidSymbol);
    FAILS(cu2clMemcpyToSymbol((const void *)d, &got, 4), ErrorInvalidSymbol);
    FAILS(cu2clMemcpyToSymbol(coeff, &got, 4, 0, down), ErrorInvalidMemcpyDirection);
}

CASE(reset_restores_variables_and_frees_the_rest) {
    int *d = zeros(1), nine = 9;
    cu2clStream_t stream = newStream();
    OK(cu2clMemcpyToSymbol(coeff, &nine, sizeof nine));
    cu2clLaunch(1, 1, 0, stream), useVariables(d);
    OK(cu2clDeviceReset());
    FAILS(cu2clFree(d), ErrorInvalidValue);
    FAILS(cu2clStreamSynchronize(stream), ErrorInvalidResourceHandle);
    d = zeros(1);
    cu2clLaunch(1, 1), useVariables(d);
    EXPECT(fetch(d) == 421);
}

CASE(occupancy_suggests_launches_that_work) {
    int grid, block, blocks;
    OK(cu2clOccupancyMaxPotentialBlockSize(&grid, &block, step));
    int *d = zeros(grid * block);
    cu2clLaunch(grid, block), step(d, 1, 6);
    EXPECT(block == 1024 && fetch(d + grid * block - 1) == 6);
    OK(cu2clOccupancyMaxPotentialBlockSize(&grid, &block, geometry));
    EXPECT(block == 64);
    OK(cu2clOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, reverse,
                                                       [](int threads) { return threads * 100; }));
    EXPECT(block > 0 && block * 100 <= 49152);
    OK(cu2clOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, step, 256, 0));
    EXPECT(blocks == 8);

    cu2clFuncAttributes attributes;
    OK(cu2clFuncGetAttributes(&attributes, reverse));
    cu2clLaunch(1, attributes.maxThreadsPerBlock, attributes.maxDynamicSharedSizeBytes),
        reverse(d, 2);
    OK(cu2clGetLastError());
    FAILS(cu2clFuncGetAttributes(&attributes, unregistered), ErrorInvalidDeviceFunction);
}

CASE(plain_opencl_joins_in) {
    int *d = zeros(4), factor = 1, addend = 5;
    cl_kernel kernel = cu2clGetOpenCLKernel((const void *)step);
    clSetKernelArgSVMPointer(kernel, 0, d);
    clSetKernelArg(kernel, 1, sizeof factor, &factor);
    clSetKernelArg(kernel, 2, sizeof addend, &addend);
    size_t threads = 4;
    cl_command_queue queue = cu2clGetOpenCLQueue(newStream());
    EXPECT(!clEnqueueNDRangeKernel(queue, kernel, 1, 0, &threads, 0, 0, 0, 0));
    EXPECT(fetch(d + 3) == 5 && cu2clGetOpenCLContext() && cu2clGetOpenCLDevice());
}

// Constructed before the library's first use, so it is destroyed after the library's exit handler.
static struct Late {
    ~Late() {
        if (!data) return;
        cu2clLaunch(1, 1), step(data, 1, 1);
        printf("%d\n", fetch(data));
        OK(cu2clFree(data));
    }
    int *data = nullptr;
} late __attribute__((init_priority(200)));

static struct Early {
    Early() {
        if (getenv("USE_STATICS")) cu2clLaunch(1, 1), step(late.data = zeros(1), 1, 40);
    }
} early __attribute__((init_priority(201)));

CASE(statics) { cu2clLaunch(1, 1), step(late.data, 1, 1); }

// ---- Each of these must end the program. They check no errors. ----

template <class Launch> static void carelessly(Launch launch) {
    std::ios::sync_with_stdio(false);
    std::cout << "before\n";
    launch();
    std::cout << "after\n";
}

CASE(stops_broken) { carelessly([] { cu2clLaunch(1, 1), broken(); }); }
CASE(stops_untranslated) { carelessly([] { cu2clLaunch(1, 1), odd(); }); }
CASE(stops_unregistered) { carelessly([] { cu2clLaunch(1, 1), unregistered(); }); }
CASE(stops_missing) { carelessly([] { cu2clLaunch(1, 1), missing(); }); }
CASE(stops_miscounted) { carelessly([] { cu2clLaunch(1, 1), miscounted(1); }); }
CASE(stops_doubles) { carelessly([] { cu2clLaunch(1, 1), wide(zeros(1)); }); }
CASE(stops_threads) { carelessly([] { cu2clLaunch(1, 512), step(zeros(512), 1, 1); }); }
CASE(stops_shared) { carelessly([] { cu2clLaunch(1, 1, 20000), reverse(zeros(1), 1); }); }

CU2CL_MODULE(kernels_cl) {
    cu2cl_module.addVariable("coeff", coeff);
    cu2cl_module.addVariable("second", second).withAddresses();
    cu2cl_module.addVariable("counters", counters);
    cu2cl_module.addManaged("limit", limit_initial);
    cu2cl_module.addKernel("step_", step);
    cu2cl_module.addKernel("stepSpan", stepSpan).withIndirectAccess();
    cu2cl_module.addKernel("stepIndirect", stepIndirect).withIndirectAccess();
    cu2cl_module.addKernel<void(int *, int)>("store_int", store);
    cu2cl_module.addKernel<void(volatile float *, float)>("store_float", store);
    cu2cl_module.addKernel("times_3", times<int, 3>);
    cu2cl_module.addKernel("increment", increment);
    cu2cl_module.addKernel("address", address);
    cu2cl_module.addKernel("geometry", geometry).withMaxThreads(64);
    cu2cl_module.addKernel("reverse", reverse).withDynamicShared();
    cu2cl_module.addKernel("packed", packed).withVariables({"coeff"}).withDynamicShared()
        .withPackedArguments();
    cu2cl_module.addKernel("useVariables", useVariables).withVariables({"coeff", "second", "limit"})
        .withIndirectAccess();
    cu2cl_module.addKernel("roomy", roomy);
    cu2cl_module.addKernel("wide", wide).withDoubles();
    cu2cl_module.addKernel("miscounted", miscounted);
    cu2cl_module.addKernel("missing", missing);
    cu2cl_module.addKernel("odd", odd).notTranslated("main.cu:12: error[E203]: too odd");
}

// Only on request, because PoCL counts a build's errors on standard error.
CU2CL_MODULE(broken_cl) {
    if (getenv("WITH_BROKEN")) cu2cl_module.addKernel("broken", broken);
}
