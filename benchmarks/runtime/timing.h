// What calls.cu and bare.cpp share. Each line of output is a table, a row and a value.
#pragma once
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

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

struct Workload {
    std::function<void(int)> call;
    void (*finish)();  // waits for the device

    double microseconds(int calls) const {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; ++i) call(i);
        finish();
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        return time.count();
    }
};

// Microseconds for one call of each: the median of its batches, which they run in turn.
inline std::vector<double> timeInTurn(const std::vector<Workload> &workloads, int batches) {
    constexpr double shortestBatch = 4000;
    std::vector<int> calls;
    for (const Workload &workload : workloads) {
        auto isShort = [&] { return workload.microseconds(calls.back()) < shortestBatch; };
        calls.push_back(1);
        while (isShort() || isShort() || isShort()) calls.back() *= 2;  // one may be held up
    }
    std::vector<std::vector<double>> times(workloads.size());
    for (int batch = 0; batch < batches; ++batch) {
        for (size_t i = 0; i < workloads.size(); ++i) {
            times[i].push_back(workloads[i].microseconds(calls[i]) / calls[i]);
        }
    }
    std::vector<double> medians;
    for (std::vector<double> &each : times) {
        std::sort(each.begin(), each.end());
        medians.push_back(each[batches / 2]);
    }
    return medians;
}

enum class Launch { Empty, Awaited, Step, StoredPointers };

// Set where bare.cpp is linked in. Its workload is empty on a device without SVM.
extern Workload (*bareLaunch)(Launch);
