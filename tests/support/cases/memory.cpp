// Allocation, copies, and memory that both sides use.
#include "cases.h"

CASE(allocations_are_aligned_and_counted) {
    size_t before, after, total;
    OK(cu2clMemGetInfo(&before, &total));
    for (size_t bytes : {1, 100, 257, 70001}) {
        char *device, *managed, *pinned;
        OK(cu2clMalloc(&device, bytes));
        OK(cu2clMallocManaged(&managed, bytes));
        OK(cu2clMallocHost(&pinned, bytes));
        OK(cu2clMemGetInfo(&after, &total));
        EXPECT((size_t(device) | size_t(managed) | size_t(pinned)) % 256 == 0);
        EXPECT(before - after == bytes);
        OK(cu2clFree(device));
        OK(cu2clFree(managed));
        OK(cu2clFreeHost(pinned));
    }
}

CASE(new_memory_holds_zeros) {
    constexpr size_t bytes = 4000;
    for (int round = 0; round < 9; ++round) {
        char *made, found[bytes], none[bytes] = {};
        const int kind = round % 3;
        OK(kind == 0   ? cu2clMalloc(&made, bytes)
           : kind == 1 ? cu2clMallocManaged(&made, bytes)
                       : cu2clMallocHost(&made, bytes));
        OK(cu2clMemcpy(found, made, bytes, cu2clMemcpyDefault));
        const bool isNewToTheStandIn = isCoarse() && round == 0;  // PoCL does not clear that
        EXPECT(isNewToTheStandIn || !memcmp(found, none, bytes));
        OK(cu2clMemset(made, 1, bytes));
        OK(kind == 2 ? cu2clFreeHost(made) : cu2clFree(made));
    }
}

CASE(a_large_fill_may_start_and_end_anywhere) {
    constexpr size_t bytes = (8 << 20) + 6;
    char *start = (char *)zeros(bytes / 4 + 4) + 3;
    OK(cu2clMemset(start, 7, bytes));
    std::vector<char> found(bytes + 2), expected(bytes + 2, 7);
    expected.front() = expected.back() = 0;
    OK(cu2clMemcpy(found.data(), start - 1, found.size(), down));
    EXPECT(!memcmp(found.data(), expected.data(), found.size()));
}

CASE(large_allocations_on_a_cpu_start_at_different_offsets) {
    cu2clDeviceProp device;
    OK(cu2clGetDeviceProperties(&device, 0));
    if (!device.canUseHostPointerForRegisteredMem) return;
    constexpr size_t bytes = 40 << 20;  // for which malloc maps pages
    unsigned offsets = 0;
    for (int i = 0; i < 16; ++i) {
        char *start;
        OK(cu2clMalloc(&start, bytes));
        OK(cu2clMemset(start + bytes - 1, 1, 1));
        EXPECT(size_t(start) % 256 == 0);
        offsets |= 1u << size_t(start) / 256 % 16;
        OK(cu2clFree(start));
    }
    EXPECT(offsets == 0xffff);
}

CASE(bad_memory_calls_give_cudas_errors) {
    char *d, *pinned, h[64] = {};
    void *other = h;
    OK(cu2clMalloc(&d, 32));
    OK(cu2clMallocHost(&pinned, 32));
    OK(cu2clMalloc(&other, 0));
    EXPECT(!other);
    FAILS(cu2clMalloc(&other, size_t(1) << 50), ErrorMemoryAllocation);
    FAILS(cu2clMallocManaged(&other, size_t(-1)), ErrorMemoryAllocation);
    FAILS(cu2clMalloc((void **)0, 1), ErrorInvalidValue);
    for (char *bad : {d + 1, h, pinned}) FAILS(cu2clFree(bad), ErrorInvalidValue);
    FAILS(cu2clFreeHost(d), ErrorInvalidValue);
    FAILS(cu2clMemcpy(d, h, 33, up), ErrorInvalidValue);
    FAILS(cu2clMemcpy(h, d, 8, up), ErrorInvalidValue);
    FAILS(cu2clMemcpy(d, h, 8, down), ErrorInvalidValue);
    FAILS(cu2clMemcpy(d, nullptr, 8, up), ErrorInvalidValue);
    FAILS(cu2clMemcpy(d, h, 8, cu2clMemcpyKind(7)), ErrorInvalidMemcpyDirection);
    FAILS(cu2clMemset(h, 0, 8), ErrorInvalidValue);
    FAILS(cu2clMemset(d, 0, 33), ErrorInvalidValue);
    FAILS(cu2clMemcpy2D(d, 4, h, 8, 8, 2, up), ErrorInvalidPitchValue);
    FAILS(cu2clMemcpy2D(d, 16, h, 8, 8, 3, up), ErrorInvalidValue);
    FAILS(cu2clMemset2D(d, 4, 0, 8, 2), ErrorInvalidValue);
    FAILS(cu2clHostGetDevicePointer(&other, h, 0), ErrorInvalidValue);
    FAILS(cu2clHostUnregister(h), ErrorHostMemoryNotRegistered);
    OK(cu2clHostRegister(h + 8, 32, 0));
    FAILS(cu2clHostRegister(h, 16, 0), ErrorHostMemoryAlreadyRegistered);
    FAILS(cu2clMemPrefetchAsync(d, 8, 0), ErrorInvalidValue);
    OK(cu2clMemcpy(nullptr, nullptr, 0, up));
    OK(cu2clFree(nullptr));
    OK(cu2clFree(d));
    FAILS(cu2clFree(d), ErrorInvalidValue);
    EXPECT(!strcmp(cu2clGetErrorName(cu2clErrorMemoryAllocation), "cudaErrorMemoryAllocation"));
    EXPECT(!strcmp(cu2clGetErrorString(cu2clErrorMemoryAllocation), "out of memory"));
}

CASE(copies_and_fills_work_between_all_kinds) {
    char pageable[2][64], registered[2][64], *kinds[2][5];
    for (int side = 0; side < 2; ++side) {
        OK(cu2clMalloc(&kinds[side][0], 64));
        OK(cu2clMallocManaged(&kinds[side][1], 64));
        OK(cu2clMallocHost(&kinds[side][2], 64));
        OK(cu2clHostRegister(kinds[side][3] = registered[side], 64, 0));
        kinds[side][4] = pageable[side];
    }
    char value = 0;
    for (char *from : kinds[0]) {
        for (char *to : kinds[1]) {
            char got[64], filler[64];
            memset(filler, ++value, 64);
            OK(cu2clMemcpy(from, filler, 64, cu2clMemcpyDefault));
            if (from != pageable[0]) OK(cu2clMemset(from + 3, 0x100 + 99, 5));
            OK(cu2clMemcpyAsync(to + 1, from, 63, cu2clMemcpyDefault));
            OK(cu2clMemcpy(got, to + 1, 63, cu2clMemcpyDefault));
            if (from != pageable[0]) memset(filler + 3, 99, 5);
            EXPECT(!memcmp(got, filler, 63));
        }
    }
    OK(cu2clMemcpy(kinds[0][0], "abcdef", 7, up));
    OK(cu2clMemcpy(kinds[0][0] + 1, kinds[0][0], 5, cu2clMemcpyDeviceToDevice));
    EXPECT(fetch(kinds[0][0] + 5) == 'e');

    const cu2clMemoryType types[] = {cu2clMemoryTypeDevice, cu2clMemoryTypeManaged,
                                     cu2clMemoryTypeHost, cu2clMemoryTypeHost,
                                     cu2clMemoryTypeUnregistered};
    for (int i = 0; i < 5; ++i) {
        cu2clPointerAttributes attributes;
        OK(cu2clPointerGetAttributes(&attributes, kinds[0][i] + 9));
        EXPECT(attributes.type == types[i]);
    }
}

CASE(pageable_memory_is_free_on_return) {
    cu2clStream_t stream = newStream();
    for (int count : {4, 100000}) {
        int *d = zeros(count);
        std::vector<int> h(count, 7);
        Gate gate(stream);
        gate.open = count > 4;  // only a small copy may return before the stream gets to it
        OK(cu2clMemcpyAsync(d, h.data(), count * sizeof(int), up, stream));
        h.assign(count, 0);
        gate.open = true;
        OK(cu2clMemcpyAsync(h.data(), d, count * sizeof(int), down, stream));
        EXPECT(h.front() == 7 && h.back() == 7);
    }
}

CASE(managed_memory_returns_at_every_synchronisation) {
    int *m, *d = zeros(1), expected = 0;
    OK(cu2clMallocManaged(&m, 64 * sizeof(int)));
    memset(m, 0, 64 * sizeof(int));
    cu2clStream_t s = newStream();
    cu2clEvent_t event;
    OK(cu2clEventCreate(&event));
    for (int way = 0; way < 8; ++way) {
        cu2clLaunch(1, 64, 0, s), step(m, 1, 2);
        OK(cu2clEventRecord(event, s));
        if (way == 0) OK(cu2clDeviceSynchronize());
        if (way == 1) OK(cu2clStreamSynchronize(s));
        if (way == 2) OK(cu2clStreamSynchronize(0));
        if (way == 3) OK(cu2clEventSynchronize(event));
        while (way == 4 && cu2clEventQuery(event) == cu2clErrorNotReady) continue;
        while (way == 5 && cu2clStreamQuery(s) == cu2clErrorNotReady) continue;
        if (way == 6) fetch(d);
        if (way == 7) OK(cu2clFree(d));
        EXPECT(hostOwns(m) && m[63] == expected + 2);
        expected = m[63] += 10;
    }
    OK(cu2clGetLastError());
}

CASE(callbacks_use_managed_memory) {
    int *m;
    OK(cu2clMallocManaged(&m, sizeof(int)));
    *m = 1;
    cu2clStream_t s = newStream();
    for (int i = 0; i < 3; ++i) {
        cu2clLaunch(1, 1, 0, s), step(m, 2, 0);
        OK(cu2clLaunchHostFunc(s, [](void *m) { *static_cast<int *>(m) += 1; }, m));
    }
    OK(cu2clLaunchHostFunc(s, [](void *m) { EXPECT(hostOwns(m)); }, m));
    OK(cu2clStreamSynchronize(s));
    EXPECT(*m == 15);
}

CASE(managed_memory_is_reached_through_pointers) {
    Span *span;
    OK(cu2clMallocManaged(&span, sizeof *span));
    OK(cu2clMallocManaged(&span->data, 8 * sizeof(int)));
    span->count = 8;
    for (int i = 0; i < 8; ++i) span->data[i] = i;
    Span copy = *span;
    cu2clLaunch(1, 8), stepIndirect(span);
    cu2clLaunch(1, 8), stepSpan(copy);
    OK(cu2clDeviceSynchronize());
    EXPECT(hostOwns(span) && hostOwns(span->data) && span->data[7] == 23);
}

CASE(the_host_writes_managed_memory_between_launches) {
    int *m;
    OK(cu2clMallocManaged(&m, 4 * 1024 * sizeof(int)));
    for (int part = 0; part < 4; ++part) {
        for (int i = 0; i < 1024; ++i) m[part * 1024 + i] = part + 1;
        cu2clLaunch(4, 256, 0, newStream()), step(m + part * 1024, 10, 1);
    }
    OK(cu2clDeviceSynchronize());
    for (int i = 0; i < 4 * 1024; ++i) EXPECT(m[i] == i / 1024 * 10 + 11);
}

CASE(kernels_use_host_memory_while_the_host_does) {
    std::vector<int> own(17);
    int *pinned;
    OK(cu2clHostAlloc(&pinned, 16 * sizeof(int), cu2clHostAllocMapped));
    OK(cu2clHostRegister(&own[1], 16 * sizeof(int), cu2clHostRegisterMapped));
    for (int *host : {pinned, &own[1]}) {
        int *device;
        for (int i = 0; i < 16; ++i) host[i] = i;
        cu2clLaunch(1, 4), step(host, 2, 0);
        OK(cu2clHostGetDevicePointer(&device, host + 4, 0));
        cu2clLaunch(1, 4), step(device, 3, 0);
        cu2clLaunch(1, 2), stepSpan({host + 8, 100});
        cu2clLaunch(1, 2), stepSpan({device + 6, 200});
        host[15] = -1;
        EXPECT(fetch(device + 3) == 21);
        EXPECT(host[3] == 6 && host[7] == 21 && host[9] == 109 && host[11] == 211);
        EXPECT(host[14] == 14 && host[15] == -1);
    }
    OK(cu2clHostUnregister(&own[1]));
    OK(cu2clFreeHost(pinned));
}

CASE(host_memory_is_read_in_stream_order) {
    int registered[2] = {}, pageable = 0, *d = zeros(3);
    OK(cu2clHostRegister(registered, sizeof registered, 0));
    cu2clStream_t s = newStream();
    cu2clLaunch(1, 1, 0, s), step(d, 1, 1);
    OK(cu2clMemcpyAsync(registered, d, sizeof(int), down, s));
    cu2clLaunch(1, 1, 0, s), step(registered, 10, 2);
    cu2clLaunch(1, 1, 0, s), step(registered, 10, 3);
    OK(cu2clMemcpyAsync(d + 1, registered, sizeof(int), up, s));

    cu2clGraph_t graph;
    cu2clGraphExec_t exec;
    OK(cu2clStreamBeginCapture(s, cu2clStreamCaptureModeGlobal));
    OK(cu2clMemcpyAsync(&pageable, d + 1, sizeof(int), down, s));
    OK(cu2clMemcpyAsync(registered + 1, &pageable, sizeof(int), cu2clMemcpyHostToHost, s));
    OK(cu2clMemcpyAsync(d + 2, &pageable, sizeof(int), up, s));
    OK(cu2clStreamEndCapture(s, &graph));
    OK(cu2clGraphInstantiate(&exec, graph));
    OK(cu2clGraphLaunch(exec, s));
    OK(cu2clMemcpy(d, registered + 1, sizeof(int), up));
    EXPECT(fetch(d) == 123 && fetch(d + 2) == 123);
}

CASE(stream_ordered_memory_outlives_its_work) {
    cu2clStream_t s = newStream();
    int *result;
    OK(cu2clMallocHost(&result, 200 * sizeof(int)));
    Gate gate(s);
    for (int i = 0; i < 200; ++i) {
        int *d;
        OK(cu2clMallocAsync(&d, sizeof(int), s));
        OK(cu2clMemcpyAsync(d, &i, sizeof i, up, s));
        cu2clLaunch(1, 1, 0, s), step(d, 3, 1);
        OK(cu2clMemcpyAsync(result + i, d, sizeof i, down, s));
        OK(cu2clFreeAsync(d, s));
    }
    gate.open = true;
    OK(cu2clStreamSynchronize(s));
    for (int i = 0; i < 200; ++i) EXPECT(result[i] == 3 * i + 1);
}

// Few rows are copied one by one, and many as a rectangle.
CASE(pitched_copies_leave_the_gaps) {
    for (size_t rows : {3, 40}) {
        const size_t width = 37, hostPitch = 41;
        std::vector<char> in(hostPitch * rows), out(hostPitch * rows, 9);
        for (size_t i = 0; i < in.size(); ++i) in[i] = char(i * 13);
        char *a, *b;
        size_t pitch;
        OK(cu2clMallocPitch(&a, &pitch, width, rows));
        OK(cu2clMallocManaged(&b, 50 * rows));
        OK(cu2clMemcpy2DAsync(a, pitch, in.data(), hostPitch, width, rows, up));
        OK(cu2clMemset2D(a + pitch + 5, pitch, 77, 11, rows - 1));
        OK(cu2clMemcpy2D(b + 13, 50, a, pitch, width, rows, cu2clMemcpyDeviceToDevice));
        OK(cu2clMemcpy2D(out.data(), hostPitch, b + 13, 50, width, rows, down));
        for (size_t i = 0; i < out.size(); ++i) {
            size_t x = i % hostPitch, y = i / hostPitch;
            EXPECT(out[i] == (x >= width ? 9 : y >= 1 && x >= 5 && x < 16 ? 77 : in[i]));
        }
    }
}

CASE(boxes_are_copied_by_position) {
    char in[5][6][11], out[3][5][7];
    for (size_t i = 0; i < sizeof in; ++i) (&in[0][0][0])[i] = char(i % 100);
    memset(out, -1, sizeof out);
    cu2clMemcpy3DParms copy = {};
    copy.extent = make_cu2clExtent(11, 6, 5);
    OK(cu2clMalloc3D(&copy.dstPtr, copy.extent));
    copy.srcPtr = make_cu2clPitchedPtr(in, 11, 11, 6);
    copy.kind = cu2clMemcpyDefault;
    OK(cu2clMemcpy3D(&copy));
    OK(cu2clMemset3D(copy.dstPtr, 111, {4, 3, 4}));

    copy.srcPtr = copy.dstPtr;
    copy.dstPtr = make_cu2clPitchedPtr(out, 7, 7, 5);
    copy.srcPos = make_cu2clPos(3, 1, 3);
    copy.dstPos = make_cu2clPos(1, 0, 1);
    copy.extent = {4, 5, 2};
    OK(cu2clMemcpy3DAsync(&copy));
    for (int i = 0; i < 3 * 5 * 7; ++i) {
        int x = i % 7, y = i / 7 % 5, z = i / 35;
        bool inside = x >= 1 && x < 5 && z >= 1, filled = x == 1 && y < 2 && z == 1;
        EXPECT(out[z][y][x] == char(filled ? 111 : inside ? in[z + 2][y + 1][x + 2] : -1));
    }
    copy.srcPos.y = 2;
    FAILS(cu2clMemcpy3D(&copy), ErrorInvalidValue);
}

// The expected results are CUDA 13's, on an H100.
CASE(edges_of_copies_are_as_in_cuda) {
    char *d = (char *)zeros(64), h[256] = "abcdefgh";
    void *made;
    size_t pitch = 9;
    OK(cu2clMemcpy(d, h, 0, cu2clMemcpyKind(7)));
    OK(cu2clMemcpyToSymbol((const void *)h, h, 0, 0, down));
    OK(cu2clMemcpyPeer(d, 9, d, 0, 0));
    OK(cu2clMemcpy2D(d, 0, h, 0, 8, 1, up));
    EXPECT(fetch(d + 7) == 'h');
    OK(cu2clMallocPitch(&made, &pitch, 4, 0));
    EXPECT(!made && !pitch);
    FAILS(cu2clMallocPitch(&made, &pitch, size_t(1) << 40, size_t(1) << 40), ErrorInvalidValue);
    FAILS(cu2clMemset3D({d, 16, 8, 2}, 1, {8, 4, 1}), ErrorInvalidValue);
    cu2clMemcpy3DParms box = {0, {}, {h, 16, 16, 8}, 0, {}, {d, 16, 8, 2}, {8, 4, 2}, up};
    FAILS(cu2clMemcpy3D(&box), ErrorInvalidPitchValue);
    box.extent.depth = 1;
    FAILS(cu2clMemcpy3D(&box), ErrorInvalidValue);
    box.dstPtr.ysize = 0;
    OK(cu2clMemcpy3D(&box));
}

CASE(edges_of_other_calls_are_as_in_cuda) {
    char *m;
    size_t stack;
    OK(cu2clMallocManaged(&m, 64));
    FAILS(cu2clHostGetDevicePointer(&m, m, 0), ErrorInvalidValue);
    FAILS(cu2clHostUnregister(nullptr), ErrorInvalidValue);
    FAILS(cu2clStreamAttachMemAsync(0, m, 8, cu2clMemAttachGlobal), ErrorInvalidValue);
    FAILS(cu2clStreamAttachMemAsync(0, m + 8, 0, cu2clMemAttachGlobal), ErrorInvalidValue);
    FAILS(cu2clInitDevice(0, 3, cu2clInitDeviceFlagsAreValid), ErrorInvalidValue);
    FAILS(cu2clDeviceSetLimit(cu2clLimitStackSize, 1 << 30), ErrorInvalidValue);
    FAILS(cu2clDeviceSetLimit(cu2clLimitMaxL2FetchGranularity, 200), ErrorInvalidValue);
    OK(cu2clDeviceSetLimit(cu2clLimitStackSize, 1001));
    OK(cu2clDeviceGetLimit(&stack, cu2clLimitStackSize));
    EXPECT(stack == 1008);
    cu2clFree(m + 1);
    OK(cu2clDeviceReset());
    EXPECT(cu2clGetLastError() == cu2clErrorInvalidValue);
}

CASE(a_copy_of_managed_memory_from_host_to_host_is_done_on_return) {
    int *m;
    OK(cu2clMallocManaged(&m, 2 * sizeof(int)));
    cu2clStream_t stream = newStream();
    auto writeLate = [](void *word) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        *static_cast<int *>(word) = 5;
    };
    OK(cu2clLaunchHostFunc(stream, writeLate, m));
    OK(cu2clMemcpyAsync(m + 1, m, sizeof(int), cu2clMemcpyHostToHost, stream));
    EXPECT(hostOwns(m) && m[1] == 5);
}
