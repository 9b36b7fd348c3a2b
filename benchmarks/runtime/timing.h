// What calls.cu and bare.cpp share. Each line of their output is a table, a row and a value.
#pragma once
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr int threads = 32;  // of every launch, so that the launch is all that takes time

inline void expect(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "wrong result: %s\n", what);
    exit(EXIT_FAILURE);
}

inline void report(const char *table, const char *row, double value) {
    printf("%s\t%s\t%.4f\n", table, row, value);
    fflush(stdout);
}

// Microseconds for one call, with the wait for the device's work: the median of five batches.
template <class Call, class Finish> double microseconds(Call call, Finish finish) {
    auto batch = [&](int calls) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; ++i) call(i);
        finish();
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        return time.count();
    };
    constexpr double shortestBatch = 4000;
    batch(1);
    int calls = 1;
    while (batch(calls) < shortestBatch) calls *= 2;
    double times[5];
    for (double &time : times) time = batch(calls) / calls;
    std::sort(times, times + 5);
    return times[2];
}
