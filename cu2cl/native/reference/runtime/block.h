// SPDX-License-Identifier: 0BSD
// A block that is running, and the grid that it belongs to.
//
// A block stays on one thread of the host, where its CUDA threads take turns. A fiber runs one
// CUDA thread after another until one has to wait, so a kernel that never waits needs only one.
#pragma once

#include <stdint.h>

#include <atomic>

#include "fibers.h"
#include "runtime.h"

#define CU2CL_REF_BUILT_IN
#include "cu2cl_ref/threads.h"

namespace cu2cl_ref {

struct Thread {
    Fiber *fiber;  // null until the thread first has to wait
    uint3 index;
    uint64_t position;  // in the code, while it waits at a volatile access; otherwise 0
    // At a warp operation:
    Collective operation;
    unsigned mask;
    int source;
    unsigned long long value, result;
    Site site;
};

// Sets of lanes. One that has not returned is in at most one of the last four.
struct Warp {
    unsigned alive, runnable, atBarrier, meeting, converging;
};

struct Printed {
    unsigned phase, rank;
    const void *place;
    std::string text;
};

struct Block {
    const Launch *launch;
    Thread threads[1024];
    Warp warps[32];
    unsigned threadCount, warpCount, alive;
    unsigned rank;  // of the running thread

    unsigned warp;    // whose turn it is
    unsigned round;   // its lanes that have yet to run in this round
    unsigned rounds;  // how many it has had in this turn
    Schedule order;

    unsigned arrived, phase;  // at the barrier, and how many barriers have been passed
    int yesVotes;
    Votes votes;  // of the last barrier
    Site barrierSite;

    unsigned inLockstep;  // how many threads have a position
    unsigned polls, changes;  // by the running thread since it last got its turn
    unsigned idleYields;  // since the block last made progress
    bool progressed;      // since the grid was last told

    Fiber home, *fiber;
    std::vector<Fiber *> spare;
    size_t fiberCount;
    std::vector<Printed> printed;
};

// The members of a set of lanes, for a range-based loop.
struct Lanes {
    unsigned left;
    Lanes begin() const { return *this; }
    Lanes end() const { return {0}; }
    bool operator!=(Lanes other) const { return left != other.left; }
    void operator++() { left &= left - 1; }
    int operator*() const { return __builtin_ctz(left); }
};

extern __thread Block *current;

// block.cpp
void runBlock(const Launch &, uint64_t index);
void waitForTurn();  // the running thread stops until it is runnable and its turn comes
void yield(bool mayBeWaiting);
void yieldAt(uint64_t position);  // lanes with a lower position go first
[[noreturn]] void failKernel(cudaError_t);
std::string inKernel();

// collectives.cpp
void threadHasLeft(Block &, unsigned warp);
void releaseConverged(Block &, unsigned warp);
[[noreturn]] void reportDeadlock(const Block &);

// grid.cpp
void blockIsStalled(bool hasProgressed);
void meetOtherBlocks(Site);

// shared.cpp
void renewAllShared(size_t dynamicBytes);
int fillByte();

// printing.cpp and faults.cpp
void collectPrinted(Block &, uint64_t index);
void endPrintedLaunch();
void catchFaults();

}  // namespace cu2cl_ref
