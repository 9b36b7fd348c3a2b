// The SVM blocks behind allocations: their reuse, their sharing, and the lists that kernels get.
#include <map>
#include <random>

#include "cases.h"
#include "cu2cl_opencl.h"

static char *allocated(size_t bytes) {
    char *made;
    OK(cu2clMalloc(&made, bytes));
    return made;
}

CASE(freed_blocks_serve_again_on_a_coarse_device) {
    for (size_t bytes : {1000, 5 << 20}) {
        OK(cu2clFree(allocated(bytes)));
        const int before = svmAllocations;
        char *again = allocated(bytes + 1000);
        EXPECT(!isCoarse() || svmAllocations == before);
        EXPECT(allocated(bytes) != again);
    }
}

CASE(a_block_is_cleared_before_it_serves_again) {
    for (size_t bytes : {100, (3 << 20) + 1}) {
        char *first = allocated(bytes);
        OK(cu2clMemset(first, 1, bytes));
        OK(cu2clFree(first));
        char *second = allocated(bytes);
        EXPECT(!isCoarse() || (second == first && !fetch(second) && !fetch(second + bytes - 1)));
        OK(cu2clFree(second));
    }
}

CASE(freeing_leaves_the_rest_of_a_block_alone) {
    int *kept = zeros(1);
    cu2clLaunch(1, 1), step(kept, 1, 7);
    OK(cu2clFree(allocated(4)));
    EXPECT(fetch(kept) == 7);
}

CASE(memory_freed_in_a_stream_serves_again_only_after_its_work) {
    cu2clStream_t stream = newStream(cu2clStreamNonBlocking);
    char *first = allocated(64);
    Gate gate(stream);
    OK(cu2clMemsetAsync(first, 1, 64, stream));
    OK(cu2clFreeAsync(first, stream));
    EXPECT(allocated(64) != first);
    gate.open = true;
    OK(cu2clDeviceSynchronize());
}

CASE(spare_blocks_are_limited_and_go_when_memory_is_short) {
    if (!isCoarse()) return;
    size_t free, total;
    OK(cu2clMemGetInfo(&free, &total));
    const size_t before = svmBytes();
    OK(cu2clFree(allocated(total / 15)));
    EXPECT(svmBytes() == before);
    OK(cu2clFree(allocated(1 << 20)));
    EXPECT(svmBytes() > before);
    char *large[3];
    for (char *&each : large) each = allocated(total / 5);
    for (char *each : large) OK(cu2clFree(each));
    EXPECT(svmBytes() == before);
}

CASE(many_allocations_share_blocks_but_no_bytes) {
    OK(cu2clFree(nullptr));
    OK(cu2clDeviceReset());  // which frees the log
    const size_t bytesBefore = svmBytes();
    const int callsBefore = svmAllocations;
    std::map<char *, size_t> live;
    std::minstd_rand random;
    for (int i = 0; i < 6000; ++i) {
        const size_t bytes = 1 + random() % (i % 20 ? 2048 : 1 << 20);
        auto made = live.emplace(allocated(bytes), bytes).first, next = std::next(made);
        EXPECT(uintptr_t(made->first) % 256 == 0 && made->second == bytes);
        EXPECT(next == live.end() || made->first + bytes < next->first);
        if (made != live.begin()) {
            EXPECT(std::prev(made)->first + std::prev(made)->second < made->first);
        }
        if (i % 2) continue;
        auto freed = std::next(live.begin(), random() % live.size());
        OK(cu2clFree(freed->first));
        live.erase(freed);
    }
    EXPECT(!isCoarse() || svmAllocations < callsBefore + 20);
    for (auto [start, bytes] : live) OK(cu2clFree(start));
    OK(cu2clDeviceReset());
    EXPECT(svmBytes() == bytesBefore);
}

CASE(rows_are_copied_between_allocations_in_one_block) {
    int *from = zeros(64), *to = zeros(96);
    cu2clLaunch(1, 64), step(from, 1, 7);
    OK(cu2clMemcpy2D(to, 12, from, 8, 8, 32, cu2clMemcpyDeviceToDevice));
    EXPECT(fetch(to + 94) == 7 && fetch(to + 95) == 0);
}

CASE(a_kernel_that_follows_pointers_is_told_of_blocks_only_when_they_change) {
    Span *span = (Span *)allocated(sizeof(Span));
    auto launchesOn = [&](int *data) {
        const Span value{data, 2};
        OK(cu2clMemcpy(span, &value, sizeof value, up));
        const int before = svmLists;
        for (int i = 0; i < 3; ++i) cu2clLaunch(1, 1), stepIndirect(span);
        EXPECT(wasListed(data) && fetch(data) == 6);
        return svmLists - before;
    };
    int *large = zeros(1 << 20);
    EXPECT(launchesOn(large) == 1);
    OK(cu2clFree(large));
    EXPECT(launchesOn(zeros(1)) == 1);
    cu2clGetOpenCLKernel((const void *)stepIndirect);  // now the program may change the list
    EXPECT(launchesOn(zeros(1)) == 3);
}
