// SPDX-License-Identifier: 0BSD
// The kernels and variables of each .cl file, as modules.cpp keeps them. Nothing is public.
#ifndef CU2CL_MODULES_H
#define CU2CL_MODULES_H

#include "cu2cl_binaries.h"
#include "cu2cl_sources.h"

namespace cu2cl_detail {

struct Variable {
    const void *host;
    size_t bytes;
    bool managed;
    bool holdsAddresses = false;
    std::vector<char> initial;             // empty if it is all zeros
    std::map<int, AllocationPtr> storage;  // by device; a managed variable has one for all

    // Set for a texture or surface reference, whose storage is that of its present binding.
    std::function<AllocationPtr(Device &)> storageForLaunch = nullptr;
};

struct Program {
    cl_program program = nullptr;
    std::string text;
    std::string failure;                   // the compiler's log, if it did not build
    cl_program takingAddresses = nullptr;  // see `addressKernel`
};

// The form of a kernel that takes buffers and offsets. See `withBufferEntry`.
struct BufferEntry {
    cl_kernel kernel = nullptr;
    std::set<Route> routes;
};

struct BuiltKernel {
    Program *program = nullptr;  // its module's, or `alone` if that cannot be built, or `fitted`
    Program alone, fitted;
    size_t fittedThreads = 0;  // see `fitRegisters`
    cl_kernel kernel = nullptr, takingAddresses = nullptr;
    size_t staticShared = 0;  // the original's, as near as can be told
    size_t warpScratch = 0;   // the local memory that its warp operations add
    BufferEntry takingBuffers;
    uint64_t listed[2] = {};  // the `blocksVersion` that `kernel` and `takingAddresses` know
    bool handedOut = false;   // the program may tell it of others
    size_t dynamicSharedLimit = defaultSharedBytes;
    bool optedIn = false;  // until then, static shared memory counts against the limit
    int carveout = cu2clSharedmemCarveoutDefault;
};

struct Kernel {
    Module *module;
    const void *stub;
    std::string name, failure, storedPointer, onlyOnNvidia;
    std::vector<Parameter> parameters;
    std::vector<std::string> variables;
    bool dynamicShared = false, log = false, indirect = false, packed = false, doubles = false;
    bool longAtomics = false, heap = false;
    std::multimap<size_t, size_t> pointersIn;  // offsets, by parameter
    int maxThreads = maxBlockThreads;
    bool warps = false, wholeGrid = false, independentBlocks = false;
    std::map<int, BuiltKernel> built;  // by device
};

struct Module {
    Source source;
    const Source *embedded;
    std::map<std::string, Variable *> variables;
    std::list<Kernel> kernels;
    std::map<int, Program> &programs;  // by device; linked sources have the same
};

// ---- modules.cpp ----

void loadModules(Device &device);
void restoreVariables(Device &device);
const AllocationPtr &storageOf(Variable &variable, Device &device);
Variable &findVariable(const void *symbol);
Kernel &findKernel(const void *stub);

// ---- programs.cpp ----

bool usesPtx();  // CU2CL_PORTABLE=1 makes an NVIDIA GPU run the code that other devices get
void buildModule(Module &module, Device &device);

// Refuses a kernel that needs what the device lacks. Ends the program if it cannot run otherwise.
BuiltKernel &build(Kernel &kernel, Device &device);
Program *tryBuild(Kernel &kernel, Device &device);  // null where `build` would refuse or stop
Program compile(const Module &module, const Device &device, const std::string &text,
                BuildTime when = BuildTime::Running);
cl_kernel createKernel(const Program &program, const Kernel &kernel, const Device &device);

// NVIDIA only: the same kernel, taking its pointers as plain 8-byte values.
cl_kernel addressKernel(Kernel &kernel, Device &device);

// NVIDIA only: builds the kernel with few enough registers for such a block. False if that is not
// what it lacks.
bool fitRegisters(Kernel &kernel, Device &device, size_t threads);

// ---- grids.cpp ----

size_t residentBlocks(const Device &device);  // how many are sure to run at once
void requireResident(const Kernel &kernel, const Device &device, dim3 grid);

// Around a launch that is cooperative, or whose kernel may ask whether it is.
void beginGrid(Stream &stream, bool isCooperative);
void endGrid(Stream &stream);

// ---- launch.cpp ----

struct Argument {
    Parameter parameter;
    size_t offset;
};

// The kernel's own arguments and then its variables' addresses, laid out as a C struct.
struct Arguments {
    std::vector<Argument> list;
    std::vector<char> bytes;
    size_t alignment = 1;

    void padTo(size_t unit) { bytes.resize((bytes.size() + unit - 1) / unit * unit); }

    void add(const Parameter &parameter, const void *value) {
        padTo(parameter.alignment);
        if (parameter.alignment > alignment) alignment = parameter.alignment;
        list.push_back({parameter, bytes.size()});
        const char *first = static_cast<const char *>(value);
        bytes.insert(bytes.end(), first, first + parameter.bytes);
    }

    char *pointerAt(size_t offset) const {
        char *pointer;
        std::memcpy(&pointer, &bytes[offset], sizeof pointer);
        return pointer;
    }
};

// The allocations that a launch can reach. With SVM, only those that migrate or have a twin.
using Reach = std::map<Allocation *, AllocationPtr>;

// ---- bindings.cpp ----

using Bindings = std::map<Route, BufferPlace>;

// A packed kernel's one buffer is left for the caller to fill in.
Bindings findBindings(const Kernel &kernel, const Arguments &arguments, Reach &reach);

// Null if the kernel can take these as it is.
const BufferEntry *bufferEntry(Kernel &kernel, Device &device, const Bindings &bindings);

// The source of an entry that suits any arguments, for replaying launches. It fills in `routes`.
std::string generalEntry(const Kernel &kernel, const Program &program, std::set<Route> &routes);

}  // namespace cu2cl_detail

#endif
