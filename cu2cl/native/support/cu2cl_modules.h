// SPDX-License-Identifier: 0BSD
// The kernels and variables of each .cl file, as modules.cpp keeps them. Nothing is public.
#ifndef CU2CL_MODULES_H
#define CU2CL_MODULES_H

#include "cu2cl_internal.h"

namespace cu2cl_detail {

struct Variable {
    const void *host;
    size_t bytes;
    bool managed;
    bool holdsAddresses = false;
    std::vector<char> initial;             // empty if it is all zeros
    std::map<int, AllocationPtr> storage;  // by device; a managed variable has one for all
};

struct Program {
    cl_program program = nullptr;
    std::string failure;                   // the compiler's log, if it did not build
    cl_program takingAddresses = nullptr;  // see `addressKernel`
};

struct BuiltKernel {
    cl_kernel kernel = nullptr, takingAddresses = nullptr;
    size_t staticShared = 0;  // the original's, as near as can be told
    size_t warpScratch = 0;   // the local memory that its warp operations add
    size_t dynamicSharedLimit = defaultSharedBytes;
    bool optedIn = false;  // until then, static shared memory counts against the limit
    int carveout = cu2clSharedmemCarveoutDefault;
};

struct Kernel {
    Module *module;
    const void *stub;
    std::string name, failure;
    std::vector<Parameter> parameters;
    std::vector<std::string> variables;
    bool dynamicShared = false, log = false, indirect = false, packed = false, doubles = false;
    int maxThreads = maxBlockThreads;
    bool warps = false;
    std::map<int, BuiltKernel> built;  // by device
};

struct Module {
    Source source;
    const Source *embedded;
    std::map<std::string, Variable *> variables;
    std::list<Kernel> kernels;
    std::map<int, Program> &programs;  // by device; linked sources have the same
};

void loadModules(Device &device);
void restoreVariables(Device &device);
const AllocationPtr &storageOf(Variable &variable, Device &device);
Variable &findVariable(const void *symbol);
Kernel &findKernel(const void *stub);

// Ends the program, with the reason, if the kernel cannot run on the device.
BuiltKernel &build(Kernel &kernel, Device &device);

// NVIDIA only: the same kernel, taking its pointers as plain 8-byte values.
cl_kernel addressKernel(Kernel &kernel, Device &device);

}  // namespace cu2cl_detail

#endif
