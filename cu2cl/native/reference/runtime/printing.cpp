// SPDX-License-Identifier: 0BSD
// printf and assert in kernels. The linker sends every call of either here.
//
// Output is held until the host next waits for the device. It is ordered as a GPU would order it:
// by barriers, then by warp, and within a warp call by call, with the lanes rising in each.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <deque>
#include <map>

#include "block.h"

namespace cu2cl_ref {
namespace {

using Queues = std::map<unsigned, std::deque<const Printed *>>;  // by thread

std::mutex guard;
auto &byBlock = *new std::map<uint64_t, std::string>;
auto &held = *new std::string;

// Whether a lane that has other calls to make first will soon get to this one.
bool isAwaited(const Queues &lanes, const void *place) {
    for (const auto &[rank, calls] : lanes) {
        if (calls.front()->place == place) continue;
        for (size_t i = 1; i < std::min<size_t>(calls.size(), 64); ++i)
            if (calls[i]->place == place) return true;
    }
    return false;
}

void appendWarp(Queues &lanes, std::string &text) {
    while (!lanes.empty()) {
        const auto ready = std::find_if(lanes.begin(), lanes.end(), [&](auto &lane) {
            return !isAwaited(lanes, lane.second.front()->place);
        });
        const void *place = (ready == lanes.end() ? lanes.begin() : ready)->second.front()->place;
        for (auto lane = lanes.begin(); lane != lanes.end();) {
            auto &calls = lane->second;
            if (calls.front()->place == place) {
                text += calls.front()->text;
                calls.pop_front();
            }
            lane = calls.empty() ? lanes.erase(lane) : std::next(lane);
        }
    }
}

// On the device, printf returns the number of its arguments.
int argumentCount(const char *format) {
    int count = 0;
    for (const char *at = format; *at; ++at)
        if (*at == '%' && at[1]) count += *++at != '%';
    return count;
}

}  // namespace

void collectPrinted(Block &b, uint64_t index) {
    const bool rises = b.order == natural;
    std::map<std::pair<unsigned, unsigned>, Queues> warps;
    for (const Printed &call : b.printed)
        warps[{call.phase, rises ? call.rank / 32 : ~(call.rank / 32)}][call.rank].push_back(&call);
    std::string text;
    for (auto &warp : warps) appendWarp(warp.second, text);
    b.printed.clear();
    Lock lock(guard);
    byBlock[rises ? index : ~index] = std::move(text);
}

void endPrintedLaunch() {
    Lock lock(guard);
    for (const auto &block : byBlock) held += block.second;
    byBlock.clear();
}

void flushPrinted() {
    Lock lock(guard);
    if (held.empty()) return;
    fwrite(held.data(), 1, held.size(), stdout);
    fflush(stdout);
    held.clear();
}

}  // namespace cu2cl_ref

using namespace cu2cl_ref;

extern "C" int __wrap_printf(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = nullptr;
    const int length = onDevice ? vasprintf(&text, format, values) : vprintf(format, values);
    va_end(values);
    if (!onDevice || length < 0) return length;
    current->printed.push_back({current->phase, current->rank, format, std::string(text, length)});
    free(text);
    return argumentCount(format);
}

extern "C" [[noreturn]] void __real___assert_fail(const char *, const char *, unsigned,
                                                  const char *);

extern "C" void __wrap___assert_fail(const char *test, const char *file, unsigned line,
                                     const char *function) {
    if (!onDevice) __real___assert_fail(test, file, line, function);
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
            file, line, function, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y,
            threadIdx.z, test);
    failKernel(cudaErrorAssert);
}
