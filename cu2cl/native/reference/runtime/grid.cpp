// SPDX-License-Identifier: 0BSD
// Spreads the blocks of a launch over the cores. The launching thread takes part.
//
// A block that spins may be waiting for one that has not started. It then brings in one more
// worker, so blocks that a GPU would run together end up running together here.
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <system_error>
#include <thread>

#include "block.h"

namespace cu2cl_ref {
namespace {

constexpr unsigned mostWorkers = 320;  // more than the blocks that the device claims to hold
constexpr double patience = 20;        // seconds

struct Grid {
    const Launch &launch;
    const uint64_t blocks;
    std::atomic<uint64_t> taken{0}, low{0}, high{0}, finished{0};
    std::atomic<bool> hasStalled{false};
    std::atomic<uint64_t> atBarrier{0}, barriersPassed{0};
    // Under the guard:
    unsigned wanted = 0, helping = 0;
    uint64_t finishedWhenChecked = 0;
    double lastProgress = seconds();
};

std::mutex guard;
auto &invited = *new std::condition_variable;
auto &left = *new std::condition_variable;
Grid *running;
unsigned workers;

unsigned cores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(1u, std::thread::hardware_concurrency());
}

// After a stall the lowest blocks go first, as on a GPU, where some programs count on that.
void runBlocks(Grid &grid) {
    for (uint64_t turn; !deviceHasFailed() && (turn = grid.taken++) < grid.blocks;) {
        const Schedule order = grid.hasStalled ? natural : schedule();
        const bool fromTop = order == otherLaneOrder ? turn % 2 : order != natural;
        runBlock(grid.launch, fromTop ? grid.blocks - ++grid.high : grid.low++);
        grid.finished.fetch_add(1, std::memory_order_relaxed);
    }
}

void help() {
    Lock lock(guard);
    for (;;) {
        invited.wait(lock, [] { return running && running->helping < running->wanted; });
        Grid &grid = *running;
        ++grid.helping;
        lock.unlock();
        runBlocks(grid);
        lock.lock();
        grid.wanted = 0;
        if (!--grid.helping) left.notify_one();
    }
}

void invite(Grid &grid, unsigned helpers) {
    try {
        for (; workers < helpers; ++workers) std::thread(help).detach();
    } catch (const std::system_error &) {
        helpers = workers;
    }
    for (; grid.wanted < helpers; ++grid.wanted) invited.notify_one();
}

}  // namespace

void runGrid(const Launch &launch) {
    static const unsigned coreCount = cores();
    Grid grid{launch, uint64_t(launch.grid.x) * launch.grid.y * launch.grid.z};
    Lock lock(guard);
    running = &grid;
    const uint64_t together = launch.isCooperative ? grid.blocks : coreCount;
    invite(grid, std::min(grid.blocks, together) - 1);
    lock.unlock();
    runBlocks(grid);
    lock.lock();
    grid.wanted = 0;
    left.wait(lock, [&] { return !grid.helping; });
    running = nullptr;
    endPrintedLaunch();
}

void blockIsStalled(bool hasProgressed) {
    constexpr double beforeHelp = 0.002;  // seconds
    Lock lock(guard);
    Grid &grid = *running;
    const double now = seconds();
    if (hasProgressed || grid.finished != grid.finishedWhenChecked) grid.lastProgress = now;
    grid.finishedWhenChecked = grid.finished;
    if (now - grid.lastProgress < beforeHelp) return;
    if (grid.taken < grid.blocks && grid.helping == grid.wanted && grid.wanted < mostWorkers) {
        grid.hasStalled = true;
        invite(grid, grid.wanted + 1);
    } else if (now - grid.lastProgress > patience) {
        giveUp(inKernel() + "threads keep waiting for a change in memory that does not come");
    }
    lock.unlock();
    sched_yield();
}

bool isCooperative() { return current->launch->isCooperative; }

void meetOtherBlocks(Site site) {
    Grid &grid = *running;
    if (!grid.launch.isCooperative)
        giveUp(inKernel() + "the barrier at " + describe(site) + " needs a cooperative launch");
    const uint64_t passed = grid.barriersPassed;
    ++grid.atBarrier;
    while (grid.barriersPassed == passed) {
        if (deviceHasFailed()) failKernel(cudaSuccess);
        Lock lock(guard);
        if (grid.barriersPassed == passed && grid.atBarrier + grid.finished == grid.blocks) {
            if (grid.finished)
                giveUp(inKernel() + "a block returned before the barrier at " + describe(site));
            grid.atBarrier = 0;
            ++grid.barriersPassed;
            return;
        }
        lock.unlock();
        nap(200);
    }
}

}  // namespace cu2cl_ref
