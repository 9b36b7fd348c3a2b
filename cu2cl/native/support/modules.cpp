// SPDX-License-Identifier: 0BSD
// What CU2CL_MODULE blocks register, and storage for their variables.
#include "cu2cl_modules.h"

// A build that reads its .cl files when the program starts, as cu2cl-tool's does, defines this.
#ifndef CU2CL_LOAD
#define CU2CL_LOAD(source) source
#endif

namespace cu2cl_detail {
namespace {

constexpr int allDevices = -1;  // the key of a managed variable's one copy

std::map<int, Program> &programsOf(const Source &source) {
    for (Module *module : state().modules) {
        if (module->embedded == &source) return module->programs;
    }
    return *new std::map<int, Program>;
}

// The variable whose host copy holds the address, or ends at it.
Variable *variableAround(const char *address) {
    auto next = state().variables.upper_bound(address);
    if (next == state().variables.begin()) return nullptr;
    Variable *variable = (--next)->second;
    return uintptr_t(address) - uintptr_t(variable->host) <= variable->bytes ? variable : nullptr;
}

// Read now rather than at registration: the address of a managed variable is not a constant.
std::vector<char> relocatedValue(const Variable &variable, Device &device) {
    const char *host = static_cast<const char *>(variable.host);
    std::vector<char> value(host, host + variable.bytes);
    for (size_t at = 0; at + sizeof(char *) <= value.size(); at += sizeof(char *)) {
        const char *address;
        std::memcpy(&address, &value[at], sizeof address);
        if (Variable *target = variableAround(address)) {
            address = storageOf(*target, device)->start +
                      (address - static_cast<const char *>(target->host));
            std::memcpy(&value[at], &address, sizeof address);
        }
    }
    return value;
}

void initialize(Variable &variable, Allocation &storage, Device &device) {
    std::vector<char> relocated;
    if (variable.holdsAddresses) relocated = relocatedValue(variable, device);
    const std::vector<char> &value = variable.holdsAddresses ? relocated : variable.initial;
    if (variable.managed) {
        std::memset(storage.start, 0, variable.bytes);
        if (!value.empty()) std::memcpy(storage.start, value.data(), value.size());
    } else if (value.empty()) {
        fillNow(device, storage.start, {0}, storage.bytes);
    } else {
        copyNow(device, storage.start, value.data(), value.size());
    }
}

Variable *variableNamed(const char *name) {
    for (Module *module : state().modules) {
        for (auto &[known, variable] : module->variables) {
            if (std::strcmp(known.c_str(), name) == 0) return variable;
        }
    }
    return nullptr;
}

}  // namespace

ModuleEntry::ModuleEntry(const Source &source) {
    Locked locked;
    module_ = new Module{CU2CL_LOAD(source), &source, {}, {}, programsOf(source)};
    state().modules.push_back(module_);
}

ModuleEntry::ModuleEntry() {
    static auto &none = *new std::map<int, Program>;
    Locked locked;
    module_ = new Module{{"", "", 0}, nullptr, {}, {}, none};
    state().modules.push_back(module_);
}

void ModuleEntry::link(void (*variables)(ModuleEntry), const char *prefix) const {
    ModuleEntry entry = *this;
    entry.prefix_ = prefix;
    variables(entry);
}

KernelEntry ModuleEntry::add(const char *name, const void *stub,
                             std::initializer_list<Parameter> parameters) {
    Locked locked;
    Kernel &kernel = module_->kernels.emplace_back();
    kernel.module = module_;
    kernel.stub = stub;
    kernel.name = name;
    kernel.parameters = parameters;
    state().kernels.emplace(stub, &kernel);  // of a template's equal instances, the first serves
    return KernelEntry(&kernel);
}

VariableEntry ModuleEntry::add(const char *name, const void *address, size_t bytes, bool managed) {
    Locked locked;
    Variable *&variable = state().variables[address];
    if (!variable) {
        // The value is taken now, because a later write on the host is not the device's concern.
        variable = new Variable{address, bytes, managed, false, {}, {}};
        const char *value = static_cast<const char *>(address);
        bool zeros = !bytes || (!*value && std::memcmp(value, value + 1, bytes - 1) == 0);
        if (!zeros) variable->initial.assign(value, value + bytes);
    }
    module_->variables[std::string(prefix_) + name] = variable;
    return VariableEntry(variable);
}

VariableEntry VariableEntry::withAddresses() {
    variable_->holdsAddresses = true;
    return *this;
}

KernelEntry KernelEntry::withVariables(std::initializer_list<const char *> names) {
    kernel_->variables.assign(names.begin(), names.end());
    return *this;
}

KernelEntry KernelEntry::withDynamicShared() {
    kernel_->dynamicShared = true;
    return *this;
}

KernelEntry KernelEntry::withHeap() {
    kernel_->heap = true;
    return *this;
}

KernelEntry KernelEntry::withLog() {
    kernel_->log = true;
    return *this;
}

KernelEntry KernelEntry::withWholeGrid() {
    kernel_->wholeGrid = true;
    return *this;
}

KernelEntry KernelEntry::withIndependentBlocks() {
    kernel_->independentBlocks = true;
    return *this;
}

KernelEntry KernelEntry::withWarps() {
    kernel_->warps = true;
    return *this;
}

KernelEntry KernelEntry::withIndirectAccess() {
    kernel_->indirect = true;
    return *this;
}

KernelEntry KernelEntry::withPackedArguments() {
    kernel_->packed = true;
    return *this;
}

KernelEntry KernelEntry::withDoubles() {
    kernel_->doubles = true;
    return *this;
}

KernelEntry KernelEntry::withLongAtomics() {
    kernel_->longAtomics = true;
    return *this;
}

KernelEntry KernelEntry::withPointersIn(size_t parameter, std::initializer_list<size_t> offsets) {
    for (size_t offset : offsets) kernel_->pointersIn.emplace(parameter, offset);
    return *this;
}

KernelEntry KernelEntry::withStoredPointer(const char *which) {
    kernel_->storedPointer = which;
    return *this;
}

KernelEntry KernelEntry::withMaxThreads(int threads) {
    if (threads < kernel_->maxThreads) kernel_->maxThreads = threads;
    return *this;
}

KernelEntry KernelEntry::onlyOnNvidia(const char *reason) {
    kernel_->onlyOnNvidia = reason;
    return *this;
}

KernelEntry KernelEntry::notTranslated(const char *reason) {
    kernel_->failure = reason;
    return *this;
}

void *managedStorage(const void *initial, size_t bytes) {
    void *storage = nullptr;
    cu2clError_t error = api([&] {
        auto found = state().variables.find(initial);
        if (found == state().variables.end() || found->second->bytes != bytes) {
            stop("a managed variable is missing from its file's CU2CL_MODULE block");
        }
        // Only now has the initial value's own initialiser surely run.
        const char *value = static_cast<const char *>(initial);
        Variable &variable = *found->second;
        if (variable.storage.empty()) variable.initial.assign(value, value + bytes);
        storage = storageOf(variable, openDevice(currentIndex()))->start;
    });
    if (error) stop("cannot allocate a managed variable: %s", cu2clGetErrorString(error));
    return storage;
}

// Done at the first use of a device, where programs expect a delay, and not in their timed loops.
void loadModules(Device &device) {
    while (device.modulesLoaded < state().modules.size()) {
        Module &module = *state().modules[device.modulesLoaded++];
        buildModule(module, device);
        for (auto &[name, variable] : module.variables) {
            if (!variable->holdsAddresses) storageOf(*variable, device);
        }
        for (const Kernel &kernel : module.kernels) {
            if (kernel.log) logBuffer(device);
        }
    }
}

const AllocationPtr &storageOf(Variable &variable, Device &device) {
    AllocationPtr &storage = variable.storage[variable.managed ? allDevices : device.index];
    if (storage) return storage;
    Memory kind = variable.managed ? Memory::Managed : Memory::Device;
    storage = allocate(kind, variable.bytes ? variable.bytes : 1, device);
    storage->permanent = true;
    enlist(storage);
    initialize(variable, *storage, device);
    return storage;
}

void restoreVariables(Device &device) {
    for (auto &[symbol, variable] : state().variables) {
        auto found = variable->storage.find(variable->managed ? allDevices : device.index);
        if (found == variable->storage.end() || !found->second) continue;
        if (found->second->device == device.index) initialize(*variable, *found->second, device);
    }
}

Variable &findVariable(const void *symbol) {
    require(symbol, cu2clErrorInvalidSymbol);
    auto found = state().variables.find(symbol);
    if (found != state().variables.end()) return *found->second;
    for (auto &[host, variable] : state().variables) {
        auto shared = variable->storage.find(allDevices);
        if (shared != variable->storage.end() && shared->second->start == symbol) return *variable;
    }
    // Before CUDA 5, a symbol could be given by its name.
    Variable *named = findNear(symbol) ? nullptr : variableNamed(static_cast<const char *>(symbol));
    require(named, cu2clErrorInvalidSymbol);
    return *named;
}

Kernel &findKernel(const void *stub) {
    auto found = state().kernels.find(stub);
    require(found != state().kernels.end(), cu2clErrorInvalidDeviceFunction);
    return *found->second;
}

}  // namespace cu2cl_detail

using namespace cu2cl_detail;

const void *cu2cl_symbol_or_name(const char *const *variable) {
    Locked locked;
    bool isSymbol = state().variables.count(variable) || findAllocation(variable);
    return isSymbol ? static_cast<const void *>(variable) : *variable;
}

cl_kernel cu2clGetOpenCLKernel(const void *stub) {
    cl_kernel kernel = nullptr;
    api([&] {
        BuiltKernel &built = build(findKernel(stub), currentDevice());
        built.handedOut = true;
        kernel = built.kernel;
    });
    return kernel;
}
