// Ordering, events, callbacks, graphs and devices.
#include "cases.h"

CASE(the_default_stream_orders_blocking_streams) {
    int *d = zeros(1), *apart = zeros(1), got = 0;
    cu2clStream_t a = newStream(), b = newStream(), free = newStream(cu2clStreamNonBlocking);
    cu2clLaunch(1, 1, 0, free), step(apart, 1, 0);
    OK(cu2clDeviceSynchronize());

    Gate gate(a);
    cu2clLaunch(1, 1, 0, a), step(d, 10, 1);
    cu2clLaunch(1, 1), step(d, 10, 2);
    cu2clLaunch(1, 1, 0, b), step(d, 10, 3);
    cu2clLaunch(1, 1, 0, cu2clStreamLegacy), step(d, 10, 4);
    cu2clLaunch(1, 1, 0, cu2clStreamPerThread), step(d, 10, 5);
    cu2clLaunch(1, 1, 0, free), step(apart, 1, 8);
    OK(cu2clMemcpyAsync(&got, apart, sizeof got, down, free));
    EXPECT(got == 8 && cu2clStreamQuery(b) == cu2clErrorNotReady);
    OK(cu2clGetLastError());
    OK(cu2clStreamDestroy(a));
    gate.open = true;
    EXPECT(fetch(d) == 12345);
    FAILS(cu2clStreamQuery(a), ErrorInvalidResourceHandle);
    FAILS(cu2clStreamDestroy(0), ErrorInvalidResourceHandle);
}

CASE(events_order_streams_and_measure_time) {
    int *d = zeros(1);
    cu2clStream_t a = newStream(cu2clStreamNonBlocking), b = newStream(cu2clStreamNonBlocking);
    cu2clEvent_t start, end, untimed, other;
    for (cu2clEvent_t *event : {&start, &end, &other}) OK(cu2clEventCreate(event));
    OK(cu2clEventCreate(&untimed, cu2clEventDisableTiming));
    float ms = -1;
    OK(cu2clEventQuery(start));
    FAILS(cu2clEventElapsedTime(&ms, start, end), ErrorInvalidResourceHandle);

    OK(cu2clEventRecord(start, a));
    OK(cu2clEventSynchronize(start));
    Gate gate(a);
    cu2clLaunch(1, 1, 0, a), step(d, 10, 1);
    OK(cu2clEventRecord(untimed, a));
    OK(cu2clEventRecord(end, a));
    OK(cu2clEventRecord(other, b));
    OK(cu2clEventSynchronize(other));
    OK(cu2clStreamWaitEvent(b, untimed));
    cu2clLaunch(1, 1, 0, b), step(d, 10, 2);
    EXPECT(cu2clEventQuery(end) == cu2clErrorNotReady);
    EXPECT(cu2clEventElapsedTime(&ms, start, end) == cu2clErrorNotReady);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    gate.open = true;
    OK(cu2clDeviceSynchronize());
    EXPECT(fetch(d) == 12);
    OK(cu2clEventElapsedTime(&ms, start, end));
    EXPECT(ms >= 19 && ms < 1e6);
    FAILS(cu2clEventElapsedTime(&ms, start, untimed), ErrorInvalidResourceHandle);
    OK(cu2clEventDestroy(start));
    FAILS(cu2clEventRecord(start), ErrorInvalidResourceHandle);
}

CASE(threads_share_a_kernel_and_callbacks_keep_order) {
    int *pinned;
    OK(cu2clMallocHost(&pinned, 4 * sizeof(int)));
    auto addOne = [](cu2clStream_t, cu2clError_t status, void *cell) {
        *static_cast<int *>(cell) += status == cu2clSuccess;
    };
    std::vector<std::thread> threads;
    for (int t = 0; t < 4; ++t) {
        threads.emplace_back([=] {
            cu2clStream_t s = t % 2 ? newStream() : cu2clStreamPerThread;
            int *d = zeros(1);
            for (int i = 0; i < 50; ++i) {
                cu2clLaunch(1, 1, 0, s), step(d, 1, t);
                OK(cu2clMemcpyAsync(pinned + t, d, sizeof(int), down, s));
                OK(cu2clStreamAddCallback(s, addOne, pinned + t, 0));
                OK(cu2clMemcpyAsync(d, pinned + t, sizeof(int), up, s));
            }
            OK(cu2clStreamSynchronize(s));
            OK(cu2clFree(d));
            FAILS(cu2clSetDevice(-1), ErrorInvalidDevice);
        });
    }
    for (std::thread &thread : threads) thread.join();
    for (int t = 0; t < 4; ++t) EXPECT(pinned[t] == 50 * (t + 1));
}

CASE(exit_waits_for_work_in_flight) {
    int *d = zeros(7 * 13);
    for (int i = 0; i < 20; ++i) cu2clLaunch(7, 13), step(d, 1, 1);
    OK(cu2clLaunchHostFunc(0, [](void *) {}, nullptr));
    OK(cu2clGetLastError());
}

CASE(a_graph_replays_a_fork_and_join) {
    cu2clStream_t s = newStream(), side = newStream();
    cu2clEvent_t event;
    OK(cu2clEventCreate(&event));
    int *total = zeros(1), *pinned, *temporary;
    OK(cu2clMallocHost(&pinned, sizeof(int)));

    cu2clGraph_t graph;
    cu2clStreamCaptureStatus status;
    OK(cu2clStreamBeginCapture(s, cu2clStreamCaptureModeGlobal));
    OK(cu2clMallocAsync(&temporary, sizeof(int), s));
    OK(cu2clMemcpyAsync(temporary, pinned, sizeof(int), up, s));
    OK(cu2clEventRecord(event, s));
    OK(cu2clStreamWaitEvent(side, event));
    OK(cu2clStreamIsCapturing(side, &status));
    cu2clLaunch(1, 1, 0, side), step(temporary, 2, 0);
    OK(cu2clEventRecord(event, side));
    cu2clLaunch(1, 1, 0, s), step(total, 1, 1);
    OK(cu2clStreamWaitEvent(s, event));
    OK(cu2clMemcpyAsync(pinned, temporary, sizeof(int), down, s));
    OK(cu2clFreeAsync(temporary, s));
    OK(cu2clLaunchHostFunc(s, [](void *cell) { ++*static_cast<int *>(cell); }, pinned));
    OK(cu2clStreamEndCapture(s, &graph));
    size_t nodes;
    OK(cu2clGraphGetNodes(graph, nullptr, &nodes));
    EXPECT(status == cu2clStreamCaptureStatusActive && nodes == 7 && fetch(total) == 0);

    cu2clGraphExec_t exec;
    OK(cu2clGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    OK(cu2clGraphDestroy(graph));
    *pinned = 5;
    for (cu2clStream_t stream : {s, side, s}) OK(cu2clGraphLaunch(exec, stream));
    OK(cu2clGraphExecDestroy(exec));
    EXPECT(fetch(total) == 3 && *pinned == 47);
    FAILS(cu2clGraphLaunch(exec, s), ErrorInvalidValue);
}

CASE(an_executable_graph_can_be_updated) {
    int *d = zeros(1);
    auto capture = [&](int launches, int addend) {
        cu2clGraph_t graph;
        OK(cu2clStreamBeginCapture(cu2clStreamPerThread, cu2clStreamCaptureModeThreadLocal));
        while (launches--) cu2clLaunch(1, 1, 0, cu2clStreamPerThread), step(d, 1, addend);
        OK(cu2clStreamEndCapture(cu2clStreamPerThread, &graph));
        return graph;
    };
    cu2clGraphExec_t exec;
    cu2clGraphExecUpdateResultInfo info;
    OK(cu2clGraphInstantiate(&exec, capture(2, 1)));
    OK(cu2clGraphExecUpdate(exec, capture(2, 10), &info));
    FAILS(cu2clGraphExecUpdate(exec, capture(3, 1), &info), ErrorGraphExecUpdateFailure);
    OK(cu2clGraphLaunch(exec, 0));
    EXPECT(fetch(d) == 20 && info.result == cu2clGraphExecUpdateErrorTopologyChanged);
}

CASE(capture_refuses_what_cuda_refuses) {
    cu2clStream_t s = newStream(), side = newStream();
    cu2clEvent_t event;
    cu2clGraph_t graph;
    int *d = zeros(1), h = 0;
    OK(cu2clEventCreate(&event));
    FAILS(cu2clStreamEndCapture(s, &graph), ErrorIllegalState);
    FAILS(cu2clStreamBeginCapture(0, cu2clStreamCaptureModeGlobal), ErrorStreamCaptureUnsupported);
    for (int way = 0; way < 5; ++way) {
        OK(cu2clStreamBeginCapture(s, cu2clStreamCaptureModeGlobal));
        OK(cu2clEventRecord(event, s));
        if (way == 0) FAILS(cu2clStreamSynchronize(s), ErrorStreamCaptureUnsupported);
        if (way == 1) FAILS(cu2clMalloc(&d, 4), ErrorStreamCaptureUnsupported);
        if (way == 2) FAILS(cu2clMemcpy(d, &h, 4, up), ErrorStreamCaptureImplicit);
        if (way == 3) FAILS(cu2clDeviceSynchronize(), ErrorStreamCaptureUnsupported);
        if (way == 4) FAILS(cu2clEventQuery(event), ErrorCapturedEvent);
        FAILS(cu2clStreamEndCapture(s, &graph), ErrorStreamCaptureInvalidated);
    }
    OK(cu2clStreamBeginCapture(s, cu2clStreamCaptureModeGlobal));
    OK(cu2clEventRecord(event, s));
    OK(cu2clStreamWaitEvent(side, event));
    OK(cu2clMemsetAsync(d, 1, 4, side));
    FAILS(cu2clStreamEndCapture(s, &graph), ErrorStreamCaptureUnjoined);
    EXPECT(!graph && fetch(d) == 0);
}

CASE(properties_agree_with_attributes_and_settings_persist) {
    cu2clDeviceProp prop;
    int value;
    OK(cu2clGetDeviceProperties(&prop, 0));
    EXPECT(prop.major == 7 && prop.warpSize == 32 && prop.name[0] && prop.deviceOverlap);
    OK(cu2clDeviceGetAttribute(&value, cu2clDevAttrMultiProcessorCount, 0));
    EXPECT(value > 0 && value == prop.multiProcessorCount);
    OK(cu2clDeviceGetAttribute(&value, cu2clDevAttrMaxGridDimY, 0));
    EXPECT(value == 65535);
    FAILS(cu2clGetDeviceProperties(&prop, 4096), ErrorInvalidDevice);

    size_t limit;
    OK(cu2clDeviceSetLimit(cu2clLimitStackSize, 4096));
    OK(cu2clThreadGetLimit(&limit, cu2clLimitStackSize));
    cu2clMemPool_t pool;
    size_t threshold = -1, got = 0;
    OK(cu2clDeviceGetDefaultMemPool(&pool, 0));
    OK(cu2clMemPoolSetAttribute(pool, cu2clMemPoolAttrReleaseThreshold, &threshold));
    OK(cu2clMemPoolGetAttribute(pool, cu2clMemPoolAttrReleaseThreshold, &got));
    EXPECT(limit == 4096 && got == threshold);
}

CASE(count_devices) {
    int count;
    OK(cu2clGetDeviceCount(&count));
    printf("%d\n", count);
}

extern volatile long counters[100];

CASE(two_devices_that_are_coarse_give_small_allocations_small_blocks) {
    zeros(1);
    const size_t bytesBefore = svmBytes();
    const int callsBefore = svmAllocations;
    for (int i = 0; i < 10; ++i) zeros(1);
    EXPECT(svmAllocations == callsBefore + 10 && svmBytes() == bytesBefore + 10 * 4096);
}

CASE(two_devices) {
    int *d[2], can;
    cu2clStream_t s[2];
    cu2clEvent_t event;
    for (long i = 0; i < 2; ++i) {
        OK(cu2clSetDevice(i));
        d[i] = zeros(1);
        s[i] = newStream();
        OK(cu2clMemcpyToSymbol(counters, &i, sizeof i));
    }
    OK(cu2clEventCreate(&event));
    auto delay = [](void *) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
    OK(cu2clLaunchHostFunc(s[1], delay, nullptr));
    cu2clLaunch(1, 1, 0, s[1]), step(d[1], 1, 4);
    OK(cu2clEventRecord(event, s[1]));
    cu2clLaunch(1, 1, 0, s[0]), step(d[0], 1, 4);
    FAILS(cu2clPeekAtLastError(), ErrorInvalidResourceHandle);

    OK(cu2clSetDevice(0));
    OK(cu2clDeviceCanAccessPeer(&can, 0, 1));
    OK(cu2clDeviceEnablePeerAccess(1, 0));
    FAILS(cu2clDeviceEnablePeerAccess(1, 0), ErrorPeerAccessAlreadyEnabled);
    OK(cu2clStreamWaitEvent(s[0], event));
    OK(cu2clMemcpyPeerAsync(d[0], 0, d[1], 1, sizeof(int), s[0]));
    cu2clLaunch(1, 1, 0, s[0]), step(d[0], 10, 2);
    long own = -1;
    OK(cu2clMemcpyFromSymbol(&own, counters, sizeof own));
    EXPECT(can && own == 0);
    EXPECT(fetch(d[0]) == 42);
    OK(cu2clDeviceReset());
    EXPECT(fetch(d[1]) == 4);
}

CASE(events_time_a_wait) {
    cu2clEvent_t start, end;
    float ms = 0;
    OK(cu2clEventCreate(&start));
    OK(cu2clEventCreate(&end));
    OK(cu2clEventRecord(start));
    OK(cu2clEventSynchronize(start));
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    OK(cu2clEventRecord(end));
    OK(cu2clEventSynchronize(end));
    OK(cu2clEventElapsedTime(&ms, start, end));
    EXPECT(ms > 0);
}

// A program that is built with --default-stream per-thread has two names for one stream.
CASE(the_stream_of_a_thread_waits_for_work_in_stream_0) {
    Gate gate(0);
    EXPECT(cu2clStreamQuery(cu2clStreamPerThread) == cu2clErrorNotReady);
    gate.open = true;
    OK(cu2clStreamSynchronize(cu2clStreamPerThread));
    OK(cu2clStreamQuery(0));
}
