// SPDX-License-Identifier: 0BSD
// Memory that both the host and kernels use, on devices without fine-grained SVM.
//
// Managed memory keeps one address and migrates: it is unmapped for the device's work and mapped
// again at the next synchronisation. Host memory that kernels cannot reach stays where it is, and
// each kernel works on a twin. Without SVM, managed memory is of that kind too.
#include <signal.h>
#include <sys/mman.h>

#include "cu2cl_internal.h"

namespace cu2cl_detail {
namespace {

struct sigaction previousAction;

// A host write to unmapped memory would be lost without a sign. CUDA lets a program write to one
// managed array while kernels use another, or even the same, so the write is caught and made to
// wait until the memory is back. The fault is the thread's own doing, so this may call anything.
void onFault(int signal, siginfo_t *info, void *context) {
    if (info->si_code == SEGV_ACCERR) {
        Locked locked;
        AllocationPtr allocation = findAllocation(info->si_addr);
        if (allocation && allocation->migrates) {
            api([&] { returnManagedMemory(findDevice(allocation->device)); });
            if (findDevice(allocation->device).failure) releaseGuard(*allocation);
            return;
        }
    }
    if (previousAction.sa_flags & SA_SIGINFO) {
        previousAction.sa_sigaction(signal, info, context);
    } else {
        sigaction(SIGSEGV, &previousAction, nullptr);
        raise(signal);
    }
}

// Only NVIDIA is known to keep a host copy of its own, which the device does not write through the
// page tables. A callback is not guarded against, as it could not wait for later kernels.
void guard(Allocation &allocation) {
    if (allocation.guarded || !state().nvidia || state().pendingCallbacks) return;
    static const bool installed = [] {
        struct sigaction action = {};
        action.sa_sigaction = onFault;
        action.sa_flags = SA_SIGINFO;
        return sigaction(SIGSEGV, &action, &previousAction) == 0;
    }();
    allocation.guarded = installed && mprotect(allocation.start, allocation.bytes, PROT_READ) == 0;
}

void moveToHost(Allocation &allocation, Stream &stream) {
    stream.follow(allocation.moved);
    if (allocation.mapped) return;
    for (const Event &use : allocation.uses) stream.follow(use);
    allocation.uses.clear();
    check(stream.tryEnqueue(clEnqueueSVMMap, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE,
                            allocation.svm->start, allocation.svm->bytes),
          "mapping managed memory");
    allocation.moved = stream.end();
    allocation.mapped = true;
}

}  // namespace

void mergeChanges(char *host, const char *before, const char *after, size_t bytes) {
    constexpr size_t chunk = 4096;
    for (size_t start = 0; start < bytes; start += chunk) {
        size_t end = bytes - start < chunk ? bytes : start + chunk;
        if (std::memcmp(before + start, after + start, end - start) == 0) continue;
        for (size_t i = start; i < end; ++i) {
            if (before[i] != after[i]) host[i] = after[i];
        }
    }
}

void releaseGuard(Allocation &allocation) {
    if (allocation.guarded) mprotect(allocation.start, allocation.bytes, PROT_READ | PROT_WRITE);
    allocation.guarded = false;
}

void moveToDevice(Allocation &allocation, Stream &stream) {
    if (!allocation.migrates) return;
    guard(allocation);
    stream.follow(allocation.moved);
    if (!allocation.mapped) return;
    check(stream.tryEnqueue(clEnqueueSVMUnmap, allocation.svm->start), "unmapping managed memory");
    allocation.moved = stream.end();
    allocation.mapped = false;
}

void noteUse(Allocation &allocation, Stream &stream) {
    if (allocation.migrates) remember(allocation.uses, stream.end());
}

void returnManagedMemory(Device &device) {
    std::vector<AllocationPtr> returning;
    Events moves;
    for (const AllocationPtr &allocation : state().migrating) {
        if (!allocation->mapped) moveToHost(*allocation, *device.migration);
        if (!allocation->moved.get()) continue;
        returning.push_back(allocation);
        moves.push_back(allocation->moved);
    }
    waitFor(moves);
    for (size_t i = 0; i < returning.size(); ++i) {
        Allocation &allocation = *returning[i];
        if (allocation.moved.get() != moves[i].get()) continue;  // another thread has moved it
        releaseGuard(allocation);
        allocation.moved = {};
    }
}

void returnManagedMemoryInOrder(Stream &stream) {
    for (const AllocationPtr &allocation : state().migrating) {
        releaseGuard(*allocation);
        moveToHost(*allocation, stream);
    }
}

char *deviceAddress(const AllocationPtr &allocation, const void *address) {
    if (state().svm) return twinAddress(allocation, address);
    return static_cast<char *>(const_cast<void *>(address));  // a launch finds its buffer
}

char *twinAddress(const AllocationPtr &allocation, const void *address) {
    size_t offset = static_cast<const char *>(address) - allocation->start;
    if (!allocation->needsTwin) return allocation->start + offset;
    if (!allocation->twin) {
        // The twin lies within a larger allocation, so that the two are aligned alike.
        size_t skew = uintptr_t(allocation->start) % allocationAlignment;
        allocation->twin =
            allocate(Memory::Device, skew + allocation->bytes, findDevice(allocation->device));
        allocation->twin->original = allocation;
        enlist(allocation->twin);
    }
    return allocation->twin->start + (allocation->twin->bytes - allocation->bytes) + offset;
}

Operation lendTwin(const AllocationPtr &allocation, Stream &stream) {
    size_t bytes = allocation->bytes;
    char *host = allocation->start, *twin = twinAddress(allocation, host);
    std::shared_ptr<char[]> before(new char[bytes]), after(new char[bytes]);

    stream.follow(allocation->moved);  // one kernel at a time has the twin
    enqueueCopy(stream, twin, readInOrder(stream, {host, bytes}).address, bytes);
    enqueueCopy(stream, before.get(), twin, bytes);
    keepUntil({stream.end()}, before);
    return [=](Stream &stream) {
        enqueueCopy(stream, after.get(), twin, bytes);
        runOnHost(stream, [=] { mergeChanges(host, before.get(), after.get(), bytes); });
        allocation->moved = stream.end();
    };
}

}  // namespace cu2cl_detail
