// SPDX-License-Identifier: 0BSD
// Shared memory. Every block finds it filled with a byte that depends on the schedule.
#include <string.h>

#include "block.h"

namespace cu2cl_ref {
namespace {

constexpr size_t margin = 64 * 1024;  // around the dynamic part, for small overruns

auto &fileScope = *new std::vector<void (*)()>;
__thread unsigned long long blockSerial;
__thread char *dynamicPart;

}  // namespace

int fillByte() {
    constexpr int bytes[] = {0, 0x4b, 0xc5, 0};
    return bytes[schedule()];
}

void renewShared(unsigned long long &stamp, const volatile void *start, size_t bytes) {
    if (stamp == blockSerial) return;
    stamp = blockSerial;
    memset(const_cast<void *>(start), fillByte(), bytes);
}

bool addFileShared(void (*renew)()) {
    fileScope.push_back(renew);
    return true;
}

void *dynamicShared() {
    if (!dynamicPart) dynamicPart = mapMemory(mostSharedBytes + 2 * margin) + margin;
    return dynamicPart;
}

void renewAllShared(size_t dynamicBytes) {
    ++blockSerial;
    for (auto renew : fileScope) renew();
    if (dynamicBytes) memset(dynamicShared(), fillByte(), dynamicBytes);
}

}  // namespace cu2cl_ref
