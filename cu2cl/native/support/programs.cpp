// SPDX-License-Identifier: 0BSD
// Building a module's program and its kernels for a device.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cu2cl_modules.h"

#ifndef CU2CL_MORE_OPTIONS  // cu2cl-tool's build defines it
#define CU2CL_MORE_OPTIONS ""
#endif

namespace cu2cl_detail {
namespace {

constexpr cl_ulong warpScratchBytes = 9 * 1024;  // of cu2cl_warps_t, in warp_portable.cl

// What the device library needs to choose how it does warp operations.
std::string warpOptions(const Device &device) {
    constexpr cl_device_info nvidiaMajor = 0x4000, nvidiaMinor = 0x4001, subGroupSizes = 0x4108;
    if (usesPtx()) {
        cl_uint major = deviceInfo<cl_uint>(device.id, nvidiaMajor);
        return " -DCU2CL_NVIDIA_SM=" +
               std::to_string(10 * major + deviceInfo<cl_uint>(device.id, nvidiaMinor));
    }
    // PoCL makes sub-groups of barriers, and miscompiles kernels that choose between the two.
    if (textInfo(clGetDeviceInfo, device.id, CL_DEVICE_VERSION).find("PoCL") != std::string::npos) {
        return "";
    }
    std::string extensions = textInfo(clGetDeviceInfo, device.id, CL_DEVICE_EXTENSIONS);
    if (extensions.find("cl_intel_required_subgroup_size") == extensions.npos) return "";
    size_t sizes[32] = {};
    clGetDeviceInfo(device.id, subGroupSizes, sizeof sizes, sizes, nullptr);
    return std::count(sizes, std::end(sizes), 32) ? " -DCU2CL_SUB_GROUPS_OF_32" : "";
}

std::string buildOptions(const Module &module, const Device &device) {
    std::string options = "-w -cl-std=CL1.2";
    if (usesPtx()) options += " -DCU2CL_NVIDIA=1";
    options += warpOptions(device);
    if (!state().svm) options += " -cl-kernel-arg-info";  // for `withBufferEntry`
    // Optimising hides some faults from Oclgrind, and gives it code that it crashes on.
    if (device.simulated) options += " -cl-opt-disable -DCU2CL_SIMULATED";
    auto single = deviceInfo<cl_device_fp_config>(device.id, CL_DEVICE_SINGLE_FP_CONFIG);
    if (!module.source.fastMath && (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)) {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    // NVIDIA's flushes floats alone to zero, as nvcc does. A CPU's would take doubles too.
    if (module.source.fastMath && usesPtx()) options += " -DCU2CL_FAST_MATH -cl-denorms-are-zero";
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
    if (!kernel.onlyOnNvidia.empty() && !usesPtx()) {
        std::string need = state().nvidia ? "PTX, which CU2CL_PORTABLE rules out"
                                          : "an NVIDIA GPU, which " + device.name + " is not";
        return {cu2clErrorInvalidPtx, need + ":\n" + kernel.onlyOnNvidia};
    }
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
    return made = compile(module, device, sourceFor(module, device), BuildTime::Loading);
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

// See `addressKernel`. Null if the driver refuses it.
cl_program addressProgram(Program &program, const Device &device) {
    if (program.takingAddresses) return program.takingAddresses;
    SpareRandomState forCompiler;
    std::string ptx = withoutPointerMarks(binaryOf(program.program, device));
    return program.takingAddresses = programFrom(ptx, device, "");
}

bool mayNeedAddresses(const Kernel &kernel) {
    auto isPointer = [](const Parameter &parameter) { return parameter.isPointer; };
    return state().nvidia && state().svm && kernel.failure.empty() && !kernel.packed &&
           std::any_of(kernel.parameters.begin(), kernel.parameters.end(), isPointer);
}

}  // namespace

bool usesPtx() {
    const char *portable = std::getenv("CU2CL_PORTABLE");
    return state().nvidia && !(portable && std::string(portable) == "1");
}

void buildModule(Module &module, Device &device) {
    for (Kernel &kernel : module.kernels) {
        if (!kernel.failure.empty()) continue;
        if (isObserved()) describeToProbe(kernel, device, buildOptions(module, device));
        programOf(module, device);
    }
    // Whether a launch will need the second form cannot be told now, and that launch may be timed.
    if (std::none_of(module.kernels.begin(), module.kernels.end(), mayNeedAddresses)) return;
    Program &program = programOf(module, device);
    if (program.failure.empty()) addressProgram(program, device);
}

Program compile(const Module &module, const Device &device, const std::string &text,
                BuildTime when) {
    SpareRandomState forCompiler;
    auto [program, status] = buildProgram(device, text, buildOptions(module, device), when);
    if (!program) check(status, "creating a program");
    Program made;
    made.program = program;
    made.text = text;
    if (status != CL_SUCCESS) {
        Source source = {module.source.path, text.c_str(), module.source.fastMath};
        std::string log = textInfo(clGetProgramBuildInfo, program, device.id, CL_PROGRAM_BUILD_LOG);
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
    expected += kernel.dynamicShared + kernel.heap + kernel.log;
    if (actual != expected) {
        stop("kernel %s has %u parameters in %s, but the host code passes %zu", name, actual, path,
             expected);
    }
    cl_ulong local = 0;
    clGetKernelWorkGroupInfo(built.kernel, device.id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local,
                             &local, nullptr);
    if (kernel.warps && !usesPtx()) built.warpScratch = std::min(local, warpScratchBytes);
    built.staticShared = local - built.warpScratch;
    return built;
}

// NVIDIA's driver refuses a pointer argument that is not SVM, though its kernels can use pinned
// memory, and CUDA accepts any address. It checks only the parameters that the PTX marks.
cl_kernel addressKernel(Kernel &kernel, Device &device) {
    BuiltKernel &built = build(kernel, device);
    if (built.takingAddresses) return built.takingAddresses;
    const char *doing = "preparing a kernel for a host pointer";
    cl_program program = addressProgram(*built.program, device);
    if (!program) check(CL_INVALID_BINARY, doing);
    cl_int status;
    built.takingAddresses = clCreateKernel(program, kernel.name.c_str(), &status);
    check(status, doing);
    return built.takingAddresses;
}

// The driver's compiler may use more registers than nvcc did, and knows no __launch_bounds__.
bool fitRegisters(Kernel &kernel, Device &device, size_t threads) {
    constexpr size_t alwaysFitting = 256;
    BuiltKernel &built = build(kernel, device);
    if (!state().nvidia || threads <= std::max(alwaysFitting, built.fittedThreads)) return false;
    SpareRandomState forCompiler;
    const Program &first = programOf(kernel, device);
    std::string ptx = withRegistersFor(binaryOf(first.program, device), kernel.name, threads);
    cl_program program = programFrom(ptx, device, "");
    if (!program) return false;
    built.fitted = {program, first.text, "", nullptr};
    built.fittedThreads = threads;
    built.program = &built.fitted;
    built.kernel = createKernel(built.fitted, kernel, device);
    built.takingAddresses = nullptr;
    built.listed[0] = built.listed[1] = 0;
    return true;
}

}  // namespace cu2cl_detail
