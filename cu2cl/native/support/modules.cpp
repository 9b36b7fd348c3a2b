// SPDX-License-Identifier: 0BSD
// What CU2CL_MODULE blocks register: building their programs, and storage for their variables.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cu2cl_modules.h"

// A build that reads its .cl files when the program starts, as cu2cl-tool's does, defines these.
#ifndef CU2CL_LOAD
#define CU2CL_LOAD(source) source
#define CU2CL_MORE_OPTIONS ""
#endif

namespace cu2cl_detail {
namespace {

constexpr int allDevices = -1;  // the key of a managed variable's one copy
constexpr cl_ulong warpScratchBytes = 9 * 1024;  // of cu2cl_warps_t, in warp_portable.cl

std::map<int, Program> &programsOf(const Source &source) {
    for (Module *module : state().modules) {
        if (module->embedded == &source) return module->programs;
    }
    return *new std::map<int, Program>;
}

// What the device library needs to choose how it does warp operations.
std::string warpOptions(const Device &device) {
    constexpr cl_device_info nvidiaMajor = 0x4000, nvidiaMinor = 0x4001, subGroupSizes = 0x4108;
    if (state().nvidia) {
        cl_uint major = deviceInfo<cl_uint>(device.id, nvidiaMajor);
        return " -DCU2CL_NVIDIA_SM=" +
               std::to_string(10 * major + deviceInfo<cl_uint>(device.id, nvidiaMinor));
    }
    // PoCL makes sub-groups of barriers, and miscompiles kernels that choose between the two.
    if (textInfo(clGetDeviceInfo, device.id, CL_DEVICE_VERSION).find("PoCL") != std::string::npos) {
        return "";
    }
    size_t sizes[32] = {};
    clGetDeviceInfo(device.id, subGroupSizes, sizeof sizes, sizes, nullptr);
    return std::count(sizes, std::end(sizes), 32) ? " -DCU2CL_SUB_GROUPS_OF_32" : "";
}

std::string buildOptions(const Module &module, const Device &device) {
    std::string options = "-w -cl-std=CL1.2";
    if (state().nvidia) options += " -DCU2CL_NVIDIA=1";
    options += warpOptions(device);
    if (!state().svm) options += " -cl-kernel-arg-info";  // for `withBufferEntry`
    auto single = deviceInfo<cl_device_fp_config>(device.id, CL_DEVICE_SINGLE_FP_CONFIG);
    if (!module.source.fastMath && (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)) {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    return options + CU2CL_MORE_OPTIONS;
}

// The file and line that the embedded source's #line directives give to one of its lines.
std::string placeOf(const Source &source, long wanted) {
    std::string file = source.path;
    long number = 1;
    for (const char *line = source.text; line && --wanted > 0; ++number) {
        char name[512];
        if (*line == '#' && std::sscanf(line, "#line %ld \"%511[^\"]", &number, name) == 2) {
            file = name;
            --number;
        }
        line = std::strchr(line, '\n');
        if (line) ++line;
    }
    return file + ":" + std::to_string(number);
}

// NVIDIA's compiler ignores #line in its messages, and writes `<kernel>:LINE`.
std::string withFileNames(std::string log, const Source &source) {
    const std::string mark = "<kernel>:";
    for (size_t at = log.find(mark); at != log.npos; at = log.find(mark, at + 1)) {
        char *end;
        long line = std::strtol(&log[at + mark.size()], &end, 10);
        if (line > 0) log.replace(at, end - &log[at], placeOf(source, line));
    }
    return log;
}

// What the kernel needs and the device lacks, with CUDA's nearest error.
std::pair<cu2clError_t, std::string> obstacle(const Kernel &kernel, const Device &device) {
    if (kernel.doubles && !device.doubles) {
        return {cu2clErrorNoKernelImageForDevice,
                "double precision, which " + device.name + " lacks. Even a literal such as 0.5 "
                "makes arithmetic double, where 0.5f does not"};
    }
    if (kernel.longAtomics && !device.longAtomics) {
        return {cu2clErrorNoKernelImageForDevice,
                "64-bit atomics, which " + device.name + " lacks"};
    }
    if (!kernel.storedPointer.empty() && !state().svm) {
        return {cu2clErrorNotSupported,
                "shared virtual memory, because " + kernel.storedPointer + ". On " + device.name +
                    " memory is in plain buffers, so a pointer can only be an argument"};
    }
    return {};
}

std::string sourceFor(const Module &module, const Device &device) {
    return device.doubles ? module.source.text : withOpaqueDoubles(module.source.text);
}

// A failure is kept for the launch of one of its kernels. The rest of the program may not need it.
Program &programOf(Module &module, Device &device) {
    Program &made = module.programs[device.index];
    if (made.program || !made.failure.empty()) return made;
    for (const Kernel &kernel : module.kernels) {
        if (obstacle(kernel, device).first != cu2clErrorNoKernelImageForDevice) continue;
        made.failure = "with kernel " + kernel.name;
        return made;
    }
    return made = compile(module, device, sourceFor(module, device));
}

// One kernel that the device cannot build does not take the others with it.
Program &programOf(Kernel &kernel, Device &device) {
    Program &whole = programOf(*kernel.module, device);
    if (whole.failure.empty()) return whole;
    Program &alone = kernel.built[device.index].alone;
    if (alone.program) return alone;
    std::string text = withKernelAlone(sourceFor(*kernel.module, device), kernel.name);
    return alone = compile(*kernel.module, device, text);
}

// The program's binary for the device, which on NVIDIA is PTX text.
std::string binaryOf(cl_program program, const Device &device) {
    size_t count = state().devices.size();
    std::vector<size_t> sizes(count);
    check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof(size_t), sizes.data(),
                           nullptr),
          "reading a program");
    std::vector<std::string> binaries(count);
    std::vector<char *> places(count);
    for (size_t i = 0; i < count; ++i) {
        binaries[i].resize(sizes[i]);
        places[i] = binaries[i].data();
    }
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof(char *), places.data(),
                           nullptr),
          "reading a program");
    return binaries[device.index];
}

// Turns each `.param .u64 .ptr .global .align 4 name` into `.param .u64 name`.
std::string withoutPointerMarks(std::string ptx) {
    const std::string mark = ".ptr .global .align ";
    for (size_t at = ptx.find(mark); at != ptx.npos; at = ptx.find(mark, at)) {
        size_t length = ptx.find(' ', at + mark.size()) - at;
        ptx.replace(at, length, length, ' ');
    }
    return ptx;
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

KernelEntry KernelEntry::withLog() {
    kernel_->log = true;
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
        for (Kernel &kernel : module.kernels) {
            if (!kernel.failure.empty()) continue;
            if (isObserved()) describeToProbe(kernel, device, buildOptions(module, device));
            programOf(module, device);
        }
        for (auto &[name, variable] : module.variables) {
            if (!variable->holdsAddresses) storageOf(*variable, device);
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

Program compile(const Module &module, const Device &device, const std::string &text) {
    SpareRandomState forCompiler;
    Program made;
    Source source = {module.source.path, text.c_str(), module.source.fastMath};
    made.text = text;
    cl_int status;
    made.program = clCreateProgramWithSource(state().context, 1, &source.text, nullptr, &status);
    check(status, "creating a program");
    status = clBuildProgram(made.program, 1, &device.id, buildOptions(module, device).c_str(),
                            nullptr, nullptr);
    if (status != CL_SUCCESS) {
        std::string log =
            textInfo(clGetProgramBuildInfo, made.program, device.id, CL_PROGRAM_BUILD_LOG);
        made.failure =
            "(OpenCL error " + std::to_string(status) + "):\n" + withFileNames(log, source);
    }
    return made;
}

cl_kernel createKernel(const Program &program, const Kernel &kernel, const Device &device) {
    const char *name = kernel.name.c_str(), *path = kernel.module->source.path;
    if (!program.failure.empty()) {
        stop("kernel %s cannot run, because %s did not build for %s %s", name, path,
             device.name.c_str(), program.failure.c_str());
    }
    cl_int status;
    cl_kernel made = clCreateKernel(program.program, name, &status);
    if (status == CL_INVALID_KERNEL_NAME) {
        stop("%s has no kernel %s when it is built for %s", path, name, device.name.c_str());
    }
    check(status, "creating a kernel");
    return made;
}

Program *tryBuild(Kernel &kernel, Device &device) {
    if (obstacle(kernel, device).first) return nullptr;
    Program &program = programOf(kernel, device);
    return program.failure.empty() ? &program : nullptr;
}

BuiltKernel &build(Kernel &kernel, Device &device) {
    BuiltKernel &built = kernel.built[device.index];
    if (built.kernel) return built;
    const char *name = kernel.name.c_str(), *path = kernel.module->source.path;
    if (!kernel.failure.empty()) {
        stop("kernel %s cannot run, because it was not translated:\n%s", name,
             kernel.failure.c_str());
    }
    if (auto [error, need] = obstacle(kernel, device); error) {
        refuse(error, "kernel " + kernel.name + " needs " + need);
    }
    built.program = &programOf(kernel, device);
    built.kernel = createKernel(*built.program, kernel, device);

    cl_uint actual = 0;
    clGetKernelInfo(built.kernel, CL_KERNEL_NUM_ARGS, sizeof actual, &actual, nullptr);
    size_t expected = kernel.packed ? 1 : kernel.parameters.size() + kernel.variables.size();
    expected += kernel.dynamicShared + kernel.log;
    if (actual != expected) {
        stop("kernel %s has %u parameters in %s, but the host code passes %zu", name, actual, path,
             expected);
    }
    cl_ulong local = 0;
    clGetKernelWorkGroupInfo(built.kernel, device.id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local,
                             &local, nullptr);
    if (kernel.warps && !state().nvidia) built.warpScratch = std::min(local, warpScratchBytes);
    built.staticShared = local - built.warpScratch;
    return built;
}

// NVIDIA's driver refuses a pointer argument that is not SVM, though its kernels can use pinned
// memory, and CUDA accepts any address. It checks only the parameters that the PTX marks.
cl_kernel addressKernel(Kernel &kernel, Device &device) {
    BuiltKernel &built = build(kernel, device);
    if (built.takingAddresses) return built.takingAddresses;
    Program &program = *built.program;
    const char *doing = "preparing a kernel for a host pointer";
    cl_int status;
    if (!program.takingAddresses) {
        SpareRandomState forCompiler;
        std::string ptx = withoutPointerMarks(binaryOf(program.program, device));
        size_t bytes = ptx.size();
        auto *binary = reinterpret_cast<const unsigned char *>(ptx.data());
        program.takingAddresses = clCreateProgramWithBinary(state().context, 1, &device.id, &bytes,
                                                            &binary, nullptr, &status);
        check(status, doing);
        check(clBuildProgram(program.takingAddresses, 1, &device.id, "", nullptr, nullptr), doing);
    }
    built.takingAddresses = clCreateKernel(program.takingAddresses, kernel.name.c_str(), &status);
    check(status, doing);
    return built.takingAddresses;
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
    api([&] { kernel = build(findKernel(stub), currentDevice()).kernel; });
    return kernel;
}
