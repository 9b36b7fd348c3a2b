// SPDX-License-Identifier: 0BSD
// Tracks __device__, __constant__ and __managed__ variables, as nvcc's code registers them.
#include <map>
#include <set>
#include <thread>

#include "tracking.h"

using namespace cu2cl_tracking;

extern "C" char __cudaInitModule(void **module);

namespace {

struct Variable {
    void **module;
    void *symbol;  // for a managed variable, where the runtime puts its address
    const char *name;
    size_t bytes;
    bool isManaged;
};

struct Registry {
    std::vector<Variable> variables;
    std::map<int, std::vector<cu2cl_probe_block>> blocksByDevice;
};

Registry &registry() {
    static auto *const forever = new Registry;
    return *forever;
}

void add(const Variable &variable) {
    Lock lock(mutex());
    registry().variables.push_back(variable);
    registry().blocksByDevice.clear();
}

void *addressOf(const Variable &variable) {
    if (variable.isManaged) {
        __cudaInitModule(variable.module);
        return *static_cast<void **>(variable.symbol);
    }
    void *address;
    return cudaGetSymbolAddress(&address, variable.symbol) == cudaSuccess ? address : nullptr;
}

// Asks in a thread of its own, since a failure becomes the last error of the thread that asked.
std::vector<cu2cl_probe_block> locateAll() {
    std::vector<cu2cl_probe_block> blocks;
    CUcontext context = nullptr;
    CU2CL_DRIVER(cuCtxGetCurrent)(&context);
    std::thread([&] {
        CU2CL_DRIVER(cuCtxSetCurrent)(context);
        std::set<void *> seen;  // several sources may register one variable
        for (const Variable &variable : registry().variables) {
            void *start = variable.bytes ? addressOf(variable) : nullptr;
            if (start && seen.insert(start).second)
                blocks.push_back({start, variable.bytes, 1, variable.name, variable.symbol});
        }
    }).join();
    return blocks;
}

}  // namespace

bool cu2cl_tracking::addVariables(std::vector<cu2cl_probe_block> &blocks) {
    if (registry().variables.empty()) return true;
    auto &located = registry().blocksByDevice;
    const int device = currentDevice();
    if (!located.count(device)) {
        if (!waitForDevice()) return false;  // loading their modules may wait too, with no limit
        located[device] = locateAll();
    }
    blocks.insert(blocks.end(), located[device].begin(), located[device].end());
    return true;
}

void cu2cl_tracking::forgetVariableAddresses(int device) {
    registry().blocksByDevice.erase(device);
}

CU2CL_WRAP(void, __cudaRegisterVar, void **module, char *symbol, char *address, const char *name,
           int isExtern, size_t bytes, int isConstant, int isGlobal) {
    __real___cudaRegisterVar(module, symbol, address, name, isExtern, bytes, isConstant, isGlobal);
    if (!isExtern) add({module, symbol, name, bytes, false});
}

CU2CL_WRAP(void, __cudaRegisterManagedVar, void **module, void **symbol, char *address,
           const char *name, int isExtern, size_t bytes, int isConstant, int isGlobal) {
    __real___cudaRegisterManagedVar(module, symbol, address, name, isExtern, bytes, isConstant,
                                    isGlobal);
    if (!isExtern) add({module, symbol, name, bytes, true});
}
