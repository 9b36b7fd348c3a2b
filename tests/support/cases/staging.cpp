// Copies of pageable memory, which a device with memory of its own gets in chunks.
#include <algorithm>
#include <numeric>

#include "cases.h"

static void copyThereAndBack(size_t count, unsigned first) {
    std::vector<unsigned> sent(count), back(count + 2, 1);
    std::iota(sent.begin(), sent.end(), first);
    int *device = zeros(count + 2);
    OK(cu2clMemcpy(device + 1, sent.data(), count * sizeof(int), up));
    OK(cu2clMemcpy(back.data() + 1, device + 1, count * sizeof(int), down));
    EXPECT(std::equal(sent.begin(), sent.end(), back.begin() + 1));
    EXPECT(back.front() == 1 && back.back() == 1 && !fetch(device) && !fetch(device + count + 1));
    EXPECT(unsigned(fetch(device + count)) == sent.back());
}

CASE(pageable_copies_of_any_size_arrive_whole) {
    constexpr size_t chunk = 1 << 17;
    for (size_t count : {size_t(1), chunk, chunk + 1, 3 * chunk - 1, 17 * chunk + 5}) {
        copyThereAndBack(count, 5);
    }
}

CASE(more_threads_copy_than_there_are_lanes) {
    std::vector<std::thread> threads;
    for (unsigned i = 0; i < 6; ++i) threads.emplace_back(copyThereAndBack, 300000, i << 24);
    for (std::thread &thread : threads) thread.join();
}

CASE(a_pageable_copy_waits_for_the_work_that_writes_its_source) {
    int *device = zeros(1), value = 1;
    auto write = [](void *value) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        *static_cast<int *>(value) = 2;
    };
    OK(cu2clLaunchHostFunc(newStream(), write, &value));
    OK(cu2clMemcpy(device, &value, sizeof value, up));
    EXPECT(fetch(device) == 2);
}
