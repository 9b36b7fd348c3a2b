// SPDX-License-Identifier: 0BSD
// Shows kernels, launches and memory to the probe. Without `cu2cl verify`, none of this runs.
#include <time.h>

#include "cu2cl_modules.h"

namespace cu2cl_detail {
namespace {

void pause() {
    Unlocked unlocked;
    const timespec millisecond{0, 1000000};
    clock_nanosleep(CLOCK_MONOTONIC, 0, &millisecond, nullptr);
}

// Keeps the mutex, so that no thread adds work. A callback may be waiting for this very thread, so
// it gets two seconds.
bool waitForAll() {
    for (int pauses = 0; state().pendingCallbacks; ++pauses) {
        if (pauses == 2000) return false;
        pause();
    }
    for (const Event &event : allWork()) {
        cl_event awaited = event.get();
        if (awaited && clWaitForEvents(1, &awaited) != CL_SUCCESS) return false;
    }
    return true;
}

struct Observed {
    Kernel &kernel;
    Device &device;
    const std::function<void()> &run;
    std::vector<cu2cl_probe_block> blocks;

    size_t list(const cu2cl_probe_block **first) {
        std::map<const Allocation *, const char *> names;
        for (const std::string &name : kernel.variables) {
            names[storageOf(*kernel.module->variables.at(name), device).get()] = name.c_str();
        }
        for (auto &[start, allocation] : state().allocations) {
            if (allocation == device.heap) continue;  // the original's is not recorded either
            AllocationPtr original = allocation->original.lock();
            size_t bytes = (original ? original : allocation)->bytes;
            const char *name = names[allocation.get()];
            blocks.push_back({start + (allocation->bytes - bytes), bytes, !!name, name, nullptr});
        }
        *first = blocks.data();
        return blocks.size();
    }

    void read(void *to, const cu2cl_probe_block &block) {
        AllocationPtr allocation = findAllocation(block.start);
        if (!allocation) return;  // another thread has freed it
        if (AllocationPtr original = allocation->original.lock()) allocation = original;
        if (allocation->isHost() || allocation->mapped) {
            std::memcpy(to, allocation->start, block.bytes);
        } else {
            copyNow(device, to, allocation->start, block.bytes);
        }
    }
};

template <class Items, class Write> std::string jsonList(const Items &items, Write write) {
    std::string list;
    for (const auto &item : items) list += (list.empty() ? "" : ",") + write(item);
    return "[" + list + "]";
}

void describeOwnSource(Kernel &kernel, Device &device) {
    const Program *program = tryBuild(kernel, device);
    if (!program) return cu2cl_probe_own_source(kernel.stub, "", nullptr);
    if (state().svm) {
        if (program->text == kernel.module->source.text) return;
        return cu2cl_probe_own_source(kernel.stub, program->text.c_str(), nullptr);
    }
    std::set<Route> routes;
    std::string source = generalEntry(kernel, *program, routes);
    std::string list = jsonList(routes, [](const Route &route) {
        return jsonList(route, [](size_t number) { return std::to_string(number); });
    });
    cu2cl_probe_own_source(kernel.stub, source.c_str(), list.c_str());
}

}  // namespace

void observe(Kernel &kernel, Device &device, cu2cl_probe_launch launch,
             const std::function<void()> &run) {
    static bool busy = false;  // waiting for callbacks lets other threads in
    while (busy) pause();
    busy = true;
    std::shared_ptr<void> release(nullptr, [](void *) { busy = false; });

    Observed observed{kernel, device, run, {}};
    launch.stub = kernel.stub;
    launch.name = kernel.name.c_str();
    launch.module = kernel.module->source.path;
    launch.device = device.name.c_str();
    launch.context = &observed;
    launch.run = [](void *self) { static_cast<Observed *>(self)->run(); };
    launch.wait = [](void *) { return int(waitForAll()); };
    launch.blocks = [](void *self, const cu2cl_probe_block **first) {
        return static_cast<Observed *>(self)->list(first);
    };
    launch.read = [](void *self, void *to, const cu2cl_probe_block *block) {
        static_cast<Observed *>(self)->read(to, *block);
    };
    cu2cl_probe_run(&launch);
}

void describeToProbe(Kernel &kernel, Device &device, const std::string &options) {
    if (state().kernels.at(kernel.stub) != &kernel) return;  // an equal instance serves instead
    std::string letters;
    std::vector<size_t> alignments;
    for (const Parameter &parameter : kernel.parameters) {
        letters += parameter.isPointer ? 'p' : 'v';
        alignments.push_back(parameter.alignment);
    }
    std::vector<const char *> variables;
    for (const std::string &name : kernel.variables) variables.push_back(name.c_str());
    variables.push_back(nullptr);
    const Source &source = kernel.module->source;
    const cu2cl_probe_kernel described{
        kernel.stub, kernel.name.c_str(), source.path, source.text, options.c_str(),
        letters.c_str(), alignments.data(), variables.data(),
        kernel.dynamicShared, kernel.log, kernel.packed};
    cu2cl_probe_describe(&described);
    describeOwnSource(kernel, device);
}

void fillForProbe(Allocation &allocation, Device &device) {
    int fill = cu2cl_probe_fill ? cu2cl_probe_fill() : -1;
    if (fill < 0) return;
    if (allocation.kind == Memory::Device) {
        fillNow(device, allocation.start, {unsigned(fill)}, allocation.bytes);
    } else {
        std::memset(allocation.start, fill, allocation.bytes);
    }
}

}  // namespace cu2cl_detail
