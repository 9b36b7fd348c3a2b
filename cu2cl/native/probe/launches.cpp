// SPDX-License-Identifier: 0BSD
// Records launches, with the memory that they can reach as it is before and after.
//
// Contents go into `memory.bin`, where a block that has not changed is not written again.
#include <cxxabi.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "events.h"

namespace cu2cl_probe {
namespace {

using Block = cu2cl_probe_block;
using Launch = cu2cl_probe_launch;
using Bytes = std::vector<char>;

constexpr uint64_t leastCost = 128 << 10;  // so that the limit also bounds the number of launches
constexpr uint64_t listedLaunches = 100000;  // after these, only sampled ones are listed
constexpr uintptr_t slack = 256;  // an argument may point this far before its array

struct Stored {
    uint64_t offset, bytes;
};

// The harness, which reads the program's symbols, leaves their stubs' addresses in a file.
std::set<uint64_t> readLibraryKernels() {
    std::set<uint64_t> stubs;
    int file = createInFolder("library_kernels");
    for (uint64_t stub; read(file, &stub, sizeof stub) == sizeof stub;) stubs.insert(stub);
    close(file);
    return stubs;
}

enum class Work { Own, LibraryKernel, LibraryCall };

struct Trace {
    std::set<uint64_t> libraryKernels = readLibraryKernels();
    Work last = Work::Own;
    int memory = createInFolder("memory.bin");
    uint64_t written = 0, spent = 0, launches = 0;
    std::map<std::pair<const void *, int>, uint64_t> counts;  // by stub, and whether in a graph
    std::map<const void *, Stored> latest;                    // by a block's start
};

Trace &trace() {
    static Trace *made = new Trace;
    return *made;
}

// Half of the limit is for launches as they come. The rest is kept for each kernel's first launch,
// and then for ever fewer of its later ones.
uint64_t allowance(uint64_t ordinal) {
    uint64_t limit = settings().traceLimit;
    bool isPowerOfTwo = (ordinal & (ordinal - 1)) == 0;
    uint64_t ceiling = ordinal == 1 ? limit : isPowerOfTwo ? limit / 8 * 7 : limit / 2;
    return ceiling > trace().spent ? ceiling - trace().spent : 0;
}

// The blocks that a launch can reach. Any word that is an address within a block counts as a
// pointer here; the harness, which knows the types, is stricter.
class Reach {
public:
    explicit Reach(const Launch &launch) : launch_(launch) {
        const Block *first;
        size_t count = launch.blocks(launch.context, &first);
        all_.assign(first, first + count);
        std::sort(all_.begin(), all_.end(), [](auto &a, auto &b) { return a.start < b.start; });
        seen_.resize(count);
        for (size_t i = 0; i < count; ++i) {
            if (all_[i].isVariable) add(i);
        }
        for (size_t i = 0; i < launch.argumentCount; ++i) {
            scan(launch.arguments[i].value, launch.arguments[i].bytes, slack);
        }
    }

    // Reads the blocks, and those that they lead to, unless that would cost more than `most`.
    bool read(uint64_t most) {
        if (cost() > most || !launch_.wait(launch_.context)) return false;
        for (size_t i = 0; i < blocks.size(); ++i) {
            contents.push_back(contentOf(blocks[i]));
            scan(contents[i].data(), contents[i].size(), 0);
            if (cost() > most) return false;
        }
        return true;
    }

    Bytes contentOf(const Block &block) const {
        Bytes content(block.bytes);
        if (block.bytes) launch_.read(launch_.context, content.data(), &block);
        return content;
    }

    uint64_t cost() const { return std::max(2 * bytes_, std::min(leastCost, limitShare())); }

    std::vector<Block> blocks;
    std::vector<Bytes> contents;

private:
    static uint64_t limitShare() { return settings().traceLimit / 64; }

    void add(size_t index) {
        if (seen_[index]) return;
        seen_[index] = true;
        blocks.push_back(all_[index]);
        bytes_ += all_[index].bytes;
    }

    void scan(const void *data, size_t bytes, uintptr_t before) {
        if (all_.empty()) return;
        uintptr_t low = uintptr_t(all_.front().start) - before;
        uintptr_t high = uintptr_t(all_.back().start) + all_.back().bytes;
        for (size_t at = 0; at + sizeof(uintptr_t) <= bytes; at += sizeof(uintptr_t)) {
            uintptr_t word;
            std::memcpy(&word, static_cast<const char *>(data) + at, sizeof word);
            if (word >= low && word <= high) follow(word, before);
        }
    }

    void follow(uintptr_t word, uintptr_t before) {
        auto isAbove = [](uintptr_t word, const Block &b) { return word < uintptr_t(b.start); };
        size_t next = std::upper_bound(all_.begin(), all_.end(), word, isAbove) - all_.begin();
        if (next && word - uintptr_t(all_[next - 1].start) <= all_[next - 1].bytes) {
            add(next - 1);
        } else if (next < all_.size() && uintptr_t(all_[next].start) - word <= before) {
            add(next);
        }
    }

    const Launch &launch_;
    std::vector<Block> all_;
    std::vector<bool> seen_;
    uint64_t bytes_ = 0;
};

bool holds(const Stored &stored, const Bytes &content) {
    if (stored.bytes != content.size()) return false;
    Bytes piece(std::min<size_t>(content.size(), 1 << 20));
    for (size_t at = 0; at < content.size(); at += piece.size()) {
        size_t count = std::min(piece.size(), content.size() - at);
        if (pread(trace().memory, piece.data(), count, stored.offset + at) != ssize_t(count) ||
            std::memcmp(piece.data(), &content[at], count) != 0) {
            return false;
        }
    }
    return true;
}

// Where in the file the content is.
uint64_t store(const Block &block, Bytes content) {
    auto [latest, isNew] = trace().latest.try_emplace(block.start);
    if (isNew || !holds(latest->second, content)) {
        latest->second = {trace().written, content.size()};
        content.resize((content.size() + 15) / 16 * 16);
        writeAll(trace().memory, content.data(), content.size());
        trace().written += content.size();
    }
    return latest->second.offset;
}

std::string demangled(const char *name) {
    if (!name || std::strncmp(name, "_Z", 2) != 0) return Object::quoted(name);
    char *plain = abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
    std::string json = Object::quoted(plain ? plain : name);
    std::free(plain);
    return json;
}

std::string storeBefore(Reach &reach) {
    size_t index = 0;
    return list(reach.blocks, [&](const Block &block) {
        Object described;
        described.number("start", uintptr_t(block.start)).number("bytes", block.bytes);
        described.number("before", store(block, std::move(reach.contents[index++])));
        if (block.isVariable) {
            described.raw("variable", demangled(block.name));
            described.number("symbol", linkAddress(block.symbol));
        }
        return described.json();
    });
}

std::string hexadecimal(const cu2cl_probe_argument &argument) {
    std::string text = "\"";
    for (size_t i = 0; i < argument.bytes; ++i) {
        unsigned char byte = static_cast<const unsigned char *>(argument.value)[i];
        text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    }
    return text + "\"";
}

unsigned threadNumber() {
    static std::atomic<unsigned> threads;
    thread_local unsigned number = threads++;
    return number;
}

Object describe(const Launch &launch, uint64_t ordinal) {
    auto decimal = [](unsigned number) { return std::to_string(number); };
    std::vector<cu2cl_probe_argument> arguments(launch.arguments,
                                                launch.arguments + launch.argumentCount);
    return event("launch")
        .number("stub", linkAddress(launch.stub))
        .text("name", launch.name)
        .number("ordinal", ordinal)
        .number("in_graph", launch.inGraph != 0)
        .number("thread", threadNumber())
        .number("printed", printedSoFar())
        .raw("grid", list(launch.grid, decimal))
        .raw("block", list(launch.block, decimal))
        .number("shared", launch.sharedBytes)
        .raw("arguments", list(arguments, hexadecimal));
}

void runSampled(const Launch &launch, uint64_t ordinal, Reach &reach) {
    trace().spent += reach.cost();
    record(describe(launch, ordinal).raw("blocks", storeBefore(reach)));
    launch.run(launch.context);
    if (!launch.wait(launch.context)) return;
    auto storeAfter = [&](const Block &block) {
        return std::to_string(store(block, reach.contentOf(block)));
    };
    record(event("after").raw("blocks", list(reach.blocks, storeAfter)));
}

// Of a library's work, only the start of each stretch is listed.
bool startsStretch(Work work) {
    return std::exchange(trace().last, work) != work && trace().launches <= listedLaunches;
}

__attribute__((destructor(101))) void recordCounts() {
    if (!settings().traceLimit) return;
    for (auto &[kernel, count] : trace().counts) {
        Object counted = event("count").number("stub", linkAddress(kernel.first));
        record(counted.number("in_graph", kernel.second).number("launches", count));
    }
}

}  // namespace
}  // namespace cu2cl_probe

using namespace cu2cl_probe;

// A runtime asks no later than at its first launch, even in a run that lists none.
int cu2cl_probe_is_tracing(void) {
    static std::atomic<bool> asked;
    if (settings().folder && !asked.exchange(true)) {
        record(event("no launch yet").number("printed", printedSoFar()));
    }
    return settings().traceLimit > 0;
}

void cu2cl_probe_library_call(void) {
    if (cu2cl_probe_is_tracing() && startsStretch(Work::LibraryCall)) {
        record(event("library call").number("printed", printedSoFar()));
    }
}

void cu2cl_probe_run(const cu2cl_probe_launch *launch) {
    if (!settings().traceLimit) return launch->run(launch->context);
    if (trace().counts.empty() && launch->device) cu2cl_probe_device(launch->device);
    uint64_t ordinal = ++trace().counts[{launch->stub, launch->inGraph != 0}];
    if (trace().libraryKernels.count(linkAddress(launch->stub))) {
        if (startsStretch(Work::LibraryKernel)) record(describe(*launch, ordinal));
        return launch->run(launch->context);
    }
    trace().last = Work::Own;
    ++trace().launches;
    if (uint64_t most = allowance(ordinal)) {
        Reach reach(*launch);
        if (reach.read(most)) return runSampled(*launch, ordinal, reach);
    }
    if (trace().launches <= listedLaunches || ordinal == 1) record(describe(*launch, ordinal));
    launch->run(launch->context);
}
