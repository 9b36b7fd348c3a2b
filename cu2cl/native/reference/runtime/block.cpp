// SPDX-License-Identifier: 0BSD
// Decides which thread of a block runs next.
//
// A warp's turn is made of rounds, in each of which every runnable lane runs until it yields, waits
// or returns. Lanes that yield at the same places therefore move in lockstep. Those that have
// branched ahead sit out the rounds until the others catch up.
#include "block.h"

#include <algorithm>

__thread uint3 threadIdx, blockIdx;
__thread dim3 blockDim, gridDim;

namespace cu2cl_ref {

__thread bool onDevice;
__thread Block *current;

namespace {

constexpr unsigned roundsPerTurn = 256;  // then the other warps run, which it may be waiting for
constexpr unsigned pollsPerYield = 64, changesPerYield = 4096;
constexpr unsigned stalledYields = 1 << 12;

// The runnable lanes that are furthest behind, unless those seem to be waiting for the others.
unsigned hindmost(const Block &b, unsigned runnable) {
    if (!b.inLockstep || b.idleYields > stalledYields / 2) return runnable;
    const Thread *lanes = b.threads + 32 * b.warp;
    uint64_t least = UINT64_MAX;
    unsigned chosen = 0;
    for (int lane : Lanes{runnable}) {
        if (lanes[lane].position < least) least = lanes[lane].position, chosen = 0;
        if (lanes[lane].position == least) chosen |= 1u << lane;
    }
    return chosen;
}

// Finds lanes to run. False if there are none in the whole block.
bool startRound(Block &b) {
    const bool turnIsOver = ++b.rounds >= (b.order == interleaved ? 1 : roundsPerTurn);
    for (unsigned tried = 0; tried <= b.warpCount; ++tried) {
        Warp &warp = b.warps[b.warp];
        const bool stays = tried || !turnIsOver;
        if (warp.converging && (!warp.runnable || (!stays && b.order != interleaved) ||
                                b.idleYields > stalledYields / 2))
            releaseConverged(b, b.warp);
        if (stays && (b.round = hindmost(b, warp.runnable))) return true;
        b.rounds = 0;
        if (b.order == natural) b.warp = b.warp + 1 == b.warpCount ? 0 : b.warp + 1;
        else b.warp = (b.warp ? b.warp : b.warpCount) - 1;
    }
    return false;
}

// Makes the next thread the running one. Null when all have returned.
inline Thread *advance(Block &b) {
    if (!b.round && !startRound(b)) {
        if (b.alive) reportDeadlock(b);
        return nullptr;
    }
    const bool falls = b.order == otherLaneOrder;
    const unsigned lane = falls ? 31 - __builtin_clz(b.round) : __builtin_ctz(b.round);
    b.round &= ~(1u << lane);
    b.rank = b.warp * 32 + lane;
    b.polls = b.changes = 0;
    threadIdx = b.threads[b.rank].index;
    return &b.threads[b.rank];
}

inline void switchTo(Block &b, Fiber *next) {
    Fiber *previous = b.fiber;
    b.fiber = next;
    if (next != previous) switchFiber(*previous, *next);
}

// What every fiber does: starts the running thread, and others after it while it can.
[[noreturn]] void runThreads() {
    Block &b = *current;
    for (;;) {
        const Launch &launch = *b.launch;
        try {
            launch.kernel.signature->call(launch.kernel.address, launch.arguments.data());
        } catch (ThreadExit) {
        }
        Warp &warp = b.warps[b.warp];
        b.threads[b.rank].fiber = nullptr;
        warp.runnable &= warp.alive &= ~(1u << b.rank % 32);
        --b.alive;
        b.idleYields = 0;
        if (b.arrived | warp.meeting) threadHasLeft(b, b.warp);
        const Thread *next = advance(b);
        if (next && !next->fiber) continue;
        b.spare.push_back(b.fiber);
        switchTo(b, next ? next->fiber : &b.home);
    }
}

Fiber *spareFiber(Block &b) {
    if (b.spare.empty()) return newFiber(b.fiberCount++, runThreads);
    Fiber *fiber = b.spare.back();
    b.spare.pop_back();
    return fiber;
}

void numberThreads(Block &b, dim3 size) {
    b.threadCount = 0;
    for (unsigned z = 0; z < size.z; ++z)
        for (unsigned y = 0; y < size.y; ++y)
            for (unsigned x = 0; x < size.x; ++x) b.threads[b.threadCount++].index = {x, y, z};
    b.warpCount = (b.threadCount + 31) / 32;
    blockDim = size;
}

}  // namespace

void runBlock(const Launch &launch, uint64_t index) {
    const dim3 size = launch.block, grid = gridDim = launch.grid;
    if (!current) {
        current = new Block();
        current->order = schedule();
        catchFaults();
    }
    Block &b = *current;
    if (!b.threadCount || size.x != blockDim.x || size.y != blockDim.y || size.z != blockDim.z)
        numberThreads(b, size);
    const uint64_t row = index / grid.x;
    blockIdx = {unsigned(index % grid.x), unsigned(row % grid.y), unsigned(row / grid.y)};
    for (unsigned w = 0; w < b.warpCount; ++w) {
        const unsigned lanes = ~0u >> (32 - std::min(32u, b.threadCount - 32 * w));
        b.warps[w] = {lanes, lanes};
    }
    b.launch = &launch;
    b.alive = b.threadCount;
    b.warp = b.order == natural ? 0 : b.warpCount - 1;
    b.round = b.warps[b.warp].runnable;
    b.rounds = b.arrived = b.phase = b.yesVotes = b.idleYields = b.inLockstep = 0;
    renewAllShared(launch.sharedBytes);

    advance(b);
    b.fiber = &b.home;
    onDevice = true;
    switchTo(b, spareFiber(b));
    onDevice = false;
    if (!b.printed.empty()) collectPrinted(b, index);
}

void waitForTurn() {
    Block &b = *current;
    b.threads[b.rank].fiber = b.fiber;
    const Thread *next = advance(b);
    switchTo(b, next->fiber ? next->fiber : spareFiber(b));
}

void yield(bool mayBeWaiting) {
    Block &b = *current;
    if (mayBeWaiting && ++b.idleYields > stalledYields + 8 * b.alive) {
        if (deviceHasFailed()) failKernel(cudaSuccess);
        blockIsStalled(b.progressed);
        b.idleYields = b.progressed = 0;
    }
    waitForTurn();
}

void yieldAt(uint64_t position) {
    Block &b = *current;
    Thread &thread = b.threads[b.rank];
    thread.position = position;
    ++b.inLockstep;
    yield(true);
    --b.inLockstep;
    thread.position = 0;
}

// A loop with a barrier in it ends its turn each time round, so polls also count by themselves.
void poll() {
    if (!onDevice) return;
    Block &b = *current;
    if (++b.polls >= pollsPerYield || ++b.idleYields > stalledYields + 8 * b.alive) yield(true);
}

void progress() {
    if (!onDevice) return;
    current->idleYields = 0;
    current->progressed = true;
    if (++current->changes % changesPerYield == 0) yield(false);
}

// The block's fibers are dropped where they stand.
void failKernel(cudaError_t error) {
    Block &b = *current;
    if (error) failDevice(error);
    for (Thread &thread : b.threads) thread.fiber = nullptr, thread.position = 0;
    switchTo(b, &b.home);
    __builtin_unreachable();
}

void trap() { failKernel(cudaErrorLaunchFailure); }

std::string inKernel() { return "in kernel " + std::string(current->launch->kernel.name) + ", "; }

}  // namespace cu2cl_ref

long long clock64() {
    static __thread long long ticks;
    cu2cl_ref::poll();
    cu2cl_ref::progress();
    return ticks += 1000;
}
