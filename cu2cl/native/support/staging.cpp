// SPDX-License-Identifier: 0BSD
// Copies between pageable memory and a device with memory of its own, through pinned memory.
//
// NVIDIA's driver would do the same, but takes 40 microseconds more for each copy from the device,
// and reaches 60% of CUDA's bandwidth. Here the device moves one chunk while the host moves the
// next. The host's part is the slower, so several threads share a large copy, each in a lane.
#include <algorithm>
#include <system_error>
#include <thread>

#include "cu2cl_internal.h"

namespace cu2cl_detail {
namespace {

constexpr size_t chunkBytes = 512 << 10, laneBytes = 2 * chunkBytes, mostLanes = 4;
constexpr size_t bytesWorthAThread = 4 << 20;

// Its threads hold the mutex, except while they wait or move bytes.
class StagedCopy {
public:
    StagedCopy(Stream &stream, const Range &to, const Range &from, bool toDevice)
        : stream_(stream), to_(to.address), from_(from.address), bytes_(to.bytes),
          toDevice_(toDevice) {}

    cl_int status() const { return status_; }

    // Takes chunks until none is left, and returns when they have arrived.
    void work(char *lane) {
        Locked locked;
        Chunk current{lane}, previous{lane + chunkBytes};
        while (taken_ < bytes_ && !status_ && !stream_.device.failure) {
            finish(current);
            start(current);
            std::swap(current, previous);
        }
        finish(current);
        finish(previous);
    }

private:
    struct Chunk {
        char *pinned;
        size_t offset = 0, bytes = 0;
        Event moved = {};
    };

    static void move(void *to, const void *from, size_t bytes) {
        Unlocked unlocked;
        std::memcpy(to, from, bytes);
    }

    void start(Chunk &chunk) {
        chunk.offset = taken_;
        chunk.bytes = std::min(chunkBytes, bytes_ - taken_);
        taken_ += chunk.bytes;
        if (!chunk.bytes) return;
        if (toDevice_) move(chunk.pinned, from_ + chunk.offset, chunk.bytes);
        char *to = toDevice_ ? to_ + chunk.offset : chunk.pinned;
        const char *from = toDevice_ ? chunk.pinned : from_ + chunk.offset;
        cl_int status = stream_.tryEnqueue(clEnqueueSVMMemcpy, CL_FALSE, to, from, chunk.bytes);
        if (status) status_ = status;
        chunk.moved = stream_.last;
    }

    void finish(Chunk &chunk) {
        if (!chunk.bytes) return;
        waitFor({chunk.moved});
        if (!toDevice_ && !status_ && !stream_.device.failure) {
            move(to_ + chunk.offset, chunk.pinned, chunk.bytes);
        }
        chunk.bytes = 0;
    }

    Stream &stream_;
    char *const to_;
    const char *const from_;
    const size_t bytes_;
    const bool toDevice_;
    size_t taken_ = 0;
    cl_int status_ = CL_SUCCESS;
};

std::vector<char *> takeLanes(Device &device, size_t bytes) {
    static const size_t mostThreads = std::max(2u, std::thread::hardware_concurrency() / 2);
    const size_t wanted = std::clamp<size_t>(bytes / bytesWorthAThread, 1, mostThreads);
    std::vector<char *> &free = device.freeLanes;
    std::vector<char *> lanes(free.end() - std::min(wanted, free.size()), free.end());
    free.resize(free.size() - lanes.size());
    return lanes;
}

void runInLanes(StagedCopy &copy, const std::vector<char *> &lanes) {
    Unlocked unlocked;
    std::vector<std::thread> helpers;
    try {
        for (size_t i = 1; i < lanes.size(); ++i) {
            helpers.emplace_back(&StagedCopy::work, &copy, lanes[i]);
        }
    } catch (const std::system_error &) {
        // Fewer threads do the same work.
    }
    copy.work(lanes[0]);
    for (std::thread &helper : helpers) helper.join();
}

}  // namespace

void prepareStaging(Device &device) {
    if (!state().svm || state().fineGrained) return;
    if (deviceInfo<cl_bool>(device.id, CL_DEVICE_HOST_UNIFIED_MEMORY)) return;
    device.staging = allocate(Memory::Pinned, mostLanes * laneBytes, device);
    for (size_t i = 0; i < mostLanes; ++i) {
        device.freeLanes.push_back(device.staging->start + i * laneBytes);
    }
}

bool tryStagedCopy(Stream &stream, const Range &to, const Range &from) {
    const bool toDevice = to.isIn(Memory::Device) && from.isPageable();
    if (!toDevice && !(from.isIn(Memory::Device) && to.isPageable())) return false;
    Device &device = stream.device;
    const std::vector<char *> lanes = takeLanes(device, to.bytes);
    if (lanes.empty()) return false;
    StagedCopy copy(stream, to, from, toDevice);
    runInLanes(copy, lanes);
    device.freeLanes.insert(device.freeLanes.end(), lanes.begin(), lanes.end());
    check(copy.status(), "copying memory");
    return true;
}

}  // namespace cu2cl_detail
