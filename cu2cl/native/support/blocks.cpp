// SPDX-License-Identifier: 0BSD
// The SVM blocks behind allocations.
//
// NVIDIA's driver takes a millisecond to make and free the smallest block, and half of one for each
// further MiB. So freed blocks of device memory are kept for a while, and small allocations are
// pieces of larger blocks, the slabs.
#include <algorithm>
#include <atomic>
#include <set>

#include "cu2cl_internal.h"

namespace cu2cl_detail {
namespace {

constexpr size_t smallPage = 4096, largePage = 2 << 20;
constexpr size_t largestPiece = 1 << 20, largestSlab = 16 << 20;
constexpr size_t mostSpares = 64;

size_t roundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

BlockPtr createBlock(cl_bitfield flags, size_t bytes) {
    void *start = clSVMAlloc(state().context, CL_MEM_READ_WRITE | flags, bytes, 0);
    return start ? std::make_shared<Block>(static_cast<char *>(start), bytes) : nullptr;
}

// Whole blocks of one device's memory.
class Blocks {
public:
    explicit Blocks(Device &device) : device_(device) {}

    bool wouldKeep(const Block &block) const { return block.bytes <= mostSpareBytes(); }

    BlockPtr take(size_t bytes) {
        // In steps, so that a freed block fits again.
        const size_t usual = roundUp(bytes, bytes > largestPiece ? largePage : smallPage);
        if (BlockPtr spare = takeSpare(usual)) return spare;
        makeRoom(bytes);
        BlockPtr block = createBlock(0, usual);
        if (!block) {
            dropSpares();
            block = createBlock(0, bytes);
        }
        // A driver may give a block its memory only at the first use that it knows of.
        const cl_uint zero = 0;
        if (block) copyNow(device_, block->start, &zero, sizeof zero);
        return block;
    }

    void giveBack(BlockPtr block) {
        if (!wouldKeep(*block)) return;
        spareBytes_ += block->bytes;
        spares_.insert(spares_.begin(), std::move(block));
        while (spares_.size() > mostSpares || spareBytes_ > mostSpareBytes()) dropOldest();
    }

    // A driver may find that memory is short only when a block is first used.
    void makeRoom(size_t bytes) {
        if (device_.allocatedBytes + bytes > device_.globalBytes / 2) dropSpares();
    }

    void dropSpares() {
        while (!spares_.empty()) dropOldest();
    }

private:
    size_t mostSpareBytes() const { return device_.globalBytes / 16; }

    BlockPtr takeSpare(size_t bytes) {
        auto found = std::find_if(spares_.begin(), spares_.end(), [&](const BlockPtr &each) {
            return each->bytes >= bytes && each->bytes - bytes <= bytes / 8;
        });
        if (found == spares_.end()) return nullptr;
        BlockPtr block = std::move(*found);
        spares_.erase(found);
        spareBytes_ -= block->bytes;
        return block;
    }

    void dropOldest() {
        spareBytes_ -= spares_.back()->bytes;
        spares_.pop_back();
    }

    Device &device_;
    std::vector<BlockPtr> spares_;  // the latest first
    size_t spareBytes_ = 0;
};

struct Piece {
    BlockPtr block;
    char *start = nullptr;
    size_t bytes = 0;
};

char *alignedStart(const Block &block, size_t alignment) {
    return block.start + (alignment - uintptr_t(block.start) % alignment) % alignment;
}

Piece allOf(const BlockPtr &slab) {
    return {slab, alignedStart(*slab, allocationAlignment), slab->bytes - allocationAlignment};
}

// Cuts each piece from the smallest gap that holds it, and joins gaps that meet.
class Slabs {
public:
    Piece take(size_t bytes, Blocks &blocks) {
        if (bySize_.lower_bound({bytes, nullptr}) == bySize_.end()) {
            BlockPtr slab = blocks.take(std::clamp(bytes_, largePage, largestSlab));
            if (!slab) return {};
            bytes_ += slab->bytes;
            add(allOf(slab));
        }
        Piece gap = remove(bySize_.lower_bound({bytes, nullptr})->second);
        if (gap.bytes > bytes) add({gap.block, gap.start + bytes, gap.bytes - bytes});
        ++gap.block->pieces;
        return {gap.block, gap.start, bytes};
    }

    void giveBack(Piece piece, Blocks &blocks) {
        --piece.block->pieces;
        char *end = piece.start + piece.bytes;
        if (gaps_.count(end) && gaps_[end].block == piece.block) piece.bytes += remove(end).bytes;
        if (auto next = gaps_.lower_bound(piece.start); next != gaps_.begin()) {
            const Piece &before = std::prev(next)->second;
            if (before.block == piece.block && before.start + before.bytes == piece.start) {
                piece.start = before.start;
                piece.bytes += remove(piece.start).bytes;
            }
        }
        if (piece.block->pieces) return add(piece);
        bytes_ -= piece.block->bytes;
        blocks.giveBack(std::move(piece.block));
    }

private:
    void add(const Piece &gap) {
        gaps_[gap.start] = gap;
        bySize_.insert({gap.bytes, gap.start});
    }

    Piece remove(char *start) {
        Piece gap = std::move(gaps_.extract(start).mapped());
        bySize_.erase({gap.bytes, start});
        return gap;
    }

    std::map<char *, Piece> gaps_;
    std::set<std::pair<size_t, char *>> bySize_;
    size_t bytes_ = 0;  // of all the slabs; each new one doubles that
};

struct Heap {
    explicit Heap(Device &device) : blocks(device) {}

    Blocks blocks;
    std::map<Placing, Slabs> slabs;
};

Heap &heapOf(int device) {
    static auto &heaps = *new std::map<int, Heap>;
    return heaps.try_emplace(device, state().devices[device]).first->second;
}

// Large blocks tend to start at one offset in their pages. Elements of the same index then compete
// for a place in a CPU's cache, which can make a stencil four times slower. So allocations take the
// 16 aligned offsets in turn.
void allocateStaggered(Allocation &allocation, cl_bitfield flags, size_t bytes) {
    static std::atomic<size_t> turn;
    allocation.svm = createBlock(flags, bytes + smallPage);
    if (!allocation.svm) return;
    const size_t offset = turn++ * 5 * allocationAlignment;
    char *first = allocation.svm->start;
    allocation.start = first + (offset - uintptr_t(first)) % smallPage;
}

// Between coarse-grained devices a block moves as a whole, so writes to two pieces could clash.
bool mayShareBlock(const Allocation &allocation) {
    return allocation.bytes <= largestPiece && (state().devices.size() == 1 || state().fineGrained);
}

// Not where allocating is cheap, nor for memory that the host can see.
bool usesHeap(const Allocation &allocation) {
    return allocation.kind == Memory::Device && !state().sharesAllMemory;
}

}  // namespace

Block::~Block() { clSVMFree(state().context, start); }

// OpenCL promises less alignment than CUDA, so each block is larger than asked for. The spare bytes
// also keep an allocation's end from being the start of the next.
void allocateSvm(Allocation &allocation, cl_bitfield flags, size_t alignment, Placing placing) {
    const size_t bytes = roundUp(allocation.bytes, alignment) + alignment;
    Heap *heap = usesHeap(allocation) ? &heapOf(allocation.device) : nullptr;
    if (heap && placing != Placing::Alone && mayShareBlock(allocation)) {
        Piece piece = heap->slabs[placing].take(bytes, heap->blocks);
        allocation.svm = std::move(piece.block);
        allocation.start = piece.start;
        allocation.pieceBytes = piece.bytes;
        allocation.placing = placing;
    }
    if (allocation.svm) return;
    if (state().sharesAllMemory && alignment == allocationAlignment && bytes > 16 * smallPage) {
        return allocateStaggered(allocation, flags, bytes);
    }
    if (!heap) heapOf(allocation.device).blocks.makeRoom(bytes);
    allocation.svm = heap ? heap->blocks.take(bytes) : createBlock(flags, bytes);
    if (allocation.svm) allocation.start = alignedStart(*allocation.svm, alignment);
}

void releaseSvm(Allocation &allocation) {
    if (!usesHeap(allocation)) return;
    Locked locked;
    Heap &heap = heapOf(allocation.device);
    if (!allocation.pieceBytes) return heap.blocks.giveBack(std::move(allocation.svm));
    Piece piece{std::move(allocation.svm), allocation.start, allocation.pieceBytes};
    heap.slabs[allocation.placing].giveBack(std::move(piece), heap.blocks);
}

// CUDA does not promise zeros, but a block that it takes anew has them, and programs count on that.
void clearForReuse(const Allocation &allocation) {
    if (!allocation.svm || !usesHeap(allocation)) return;
    const Block &block = *allocation.svm;
    if (block.pieces > 1 || !heapOf(allocation.device).blocks.wouldKeep(block)) return;
    fillNow(state().devices[allocation.device], block.start, {0}, block.bytes);
}

void dropSpareBlocks(const Device &device) { heapOf(device.index).blocks.dropSpares(); }

}  // namespace cu2cl_detail
