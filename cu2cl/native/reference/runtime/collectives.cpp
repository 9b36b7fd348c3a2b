// SPDX-License-Identifier: 0BSD
// Barriers and warp operations. Threads that have returned take no part, and hold up nothing.
#include <string.h>

#include "block.h"

namespace cu2cl_ref {
namespace {

// A negative serial marks a barrier of cooperative groups, which matches any other.
bool isSame(Site a, Site b) {
    if (a.serial < 0 || b.serial < 0) return true;
    return a.serial == b.serial && a.line == b.line &&
           (a.file == b.file || !strcmp(a.file, b.file));
}

Block &runningBlock(Site site) {
    if (!onDevice) giveUp("host code calls a device function at " + describe(site));
    return *current;
}

void openBarrierIfFull(Block &b) {
    if (!b.arrived || b.arrived != b.alive) return;
    for (unsigned w = 0; w < b.warpCount; ++w) {
        b.warps[w].runnable = b.warps[w].alive;
        b.warps[w].atBarrier = 0;
    }
    b.votes = {b.yesVotes, int(b.arrived)};
    b.arrived = b.yesVotes = b.rounds = 0;
    ++b.phase;
    b.warp = b.order == natural ? 0 : b.warpCount - 1;
}

unsigned long long resultFor(const Thread &thread, const Thread *lanes, unsigned group) {
    if (thread.operation == Collective::shuffle) {
        const bool isPresent = group >> thread.source & 1;  // if not, CUDA promises no value
        return isPresent ? lanes[thread.source].value : 0x0101010101010101ull * fillByte();
    }
    unsigned same = 0;
    for (int lane : Lanes{group}) same |= unsigned(lanes[lane].value == thread.value) << lane;
    return same;
}

void completeIfFull(Block &b, unsigned w, unsigned mask) {
    Warp &warp = b.warps[w];
    Thread *lanes = b.threads + 32 * w;
    const unsigned group = mask & warp.alive;
    if (group & ~warp.meeting) return;
    unsigned ballot = 0;
    for (int lane : Lanes{group}) {
        if ((lanes[lane].mask & warp.alive) != group) return;
        if (lanes[lane].operation != lanes[__builtin_ctz(group)].operation) return;
        ballot |= unsigned(lanes[lane].value & 1) << lane;
    }
    for (int lane : Lanes{group}) {
        Thread &thread = lanes[lane];
        const bool votes = thread.operation == Collective::ballot;
        thread.result = votes ? ballot : resultFor(thread, lanes, group);
    }
    warp.meeting &= ~group;
    warp.runnable |= group;
}

}  // namespace

Votes barrier(bool vote, Site site) {
    Block &b = runningBlock(site);
    if (!b.arrived++) b.barrierSite = site;
    if (!isSame(site, b.barrierSite))
        giveUp(inKernel() + "threads of one block wait at different barriers: " +
               describe(b.barrierSite) + " and " + describe(site));
    b.yesVotes += vote;
    b.warps[b.warp].runnable &= ~(1u << b.rank % 32);
    b.warps[b.warp].atBarrier |= 1u << b.rank % 32;
    openBarrierIfFull(b);
    waitForTurn();
    return b.votes;
}

void gridBarrier(Site site) {
    Block &b = runningBlock(site);
    site.serial = -1;
    barrier(false, site);
    if (b.arrived == 0) meetOtherBlocks(site);  // the first to go on
    barrier(false, site);
}

unsigned long long meet(Collective operation, unsigned mask, unsigned long long value, int source,
                        Site site) {
    Block &b = runningBlock(site);
    const unsigned own = 1u << b.rank % 32;
    if (!(mask & own))
        giveUp(inKernel() + "a lane is not in the mask that it gives at " + describe(site));
    Thread &thread = b.threads[b.rank];
    thread = {thread.fiber, thread.index, 0, operation, mask, source, value, 0, site};
    b.warps[b.warp].runnable &= ~own;
    b.warps[b.warp].meeting |= own;
    completeIfFull(b, b.warp, mask);
    waitForTurn();
    return thread.result;
}

// The active lanes are taken to be all that get here before the warp has nothing else to run.
unsigned activeLanes(Site site) {
    Block &b = runningBlock(site);
    Thread &thread = b.threads[b.rank];
    thread.site = site;
    b.warps[b.warp].runnable &= ~(1u << b.rank % 32);
    b.warps[b.warp].converging |= 1u << b.rank % 32;
    waitForTurn();
    return thread.result;
}

// Those furthest up the source go first, since they may yet catch up with the others.
void releaseConverged(Block &b, unsigned w) {
    Warp &warp = b.warps[w];
    Thread *lanes = b.threads + 32 * w;
    Site first = lanes[__builtin_ctz(warp.converging)].site;
    for (int lane : Lanes{warp.converging})
        if (lanes[lane].site.line < first.line) first = lanes[lane].site;
    unsigned group = 0;
    for (int lane : Lanes{warp.converging})
        group |= unsigned(isSame(lanes[lane].site, first)) << lane;
    for (int lane : Lanes{group}) lanes[lane].result = group;
    warp.converging &= ~group;
    warp.runnable |= group;
}

void threadHasLeft(Block &b, unsigned w) {
    for (int lane : Lanes{b.warps[w].meeting}) completeIfFull(b, w, b.threads[32 * w + lane].mask);
    openBarrierIfFull(b);
}

void reportDeadlock(const Block &b) {
    unsigned w = 0;
    while (!b.warps[w].meeting) ++w;
    const Site site = b.threads[32 * w + __builtin_ctz(b.warps[w].meeting)].site;
    const std::string others = b.warps[w].atBarrier
                                   ? "are at the barrier at " + describe(b.barrierSite)
                                   : "are at another, or gave another mask";
    giveUp(inKernel() + "the warp operation at " + describe(site) +
           " waits for lanes that " + others);
}

}  // namespace cu2cl_ref
