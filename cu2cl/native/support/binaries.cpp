// SPDX-License-Identifier: 0BSD
// Building a program from its source, or from the binary that an earlier run left in the cache.
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <string_view>

#include "cu2cl_binaries.h"

extern "C" char **environ;

namespace cu2cl_detail {
namespace {

// The beginnings of the names of variables that can change what a driver compiles.
constexpr std::string_view driverVariables[] = {
    "POCL_", "CUDA_FORCE_", "CUDA_DISABLE_", "__NV_", "AMD_OCL_", "GPU_", "HSA_", "ROC_", "IGC_",
    "NEORead", "Override", "CL_", "RUSTICL_", "CLOVER_", "MESA_", "CLVK_", "CLSPV_"};

std::string driverEnvironment() {
    std::vector<std::string_view> found;
    for (char **each = environ; each && *each; ++each) {
        const std::string_view setting = *each;
        auto begins = [&](std::string_view start) { return setting.rfind(start, 0) == 0; };
        if (begins("POCL_CACHE_DIR=")) continue;
        if (std::any_of(std::begin(driverVariables), std::end(driverVariables), begins)) {
            found.push_back(setting);
        }
    }
    std::sort(found.begin(), found.end());
    std::string all;
    for (std::string_view setting : found) all.append(setting) += '\0';
    return all;
}

std::string keyOf(const Device &device, const std::string &text, const std::string &options) {
    // Programs of all releases share the cache. Raise the number when `tuned` changes its result.
    std::string key = "tuning 1\n";
    auto platform = deviceInfo<cl_platform_id>(device.id, CL_DEVICE_PLATFORM);
    for (cl_platform_info what : {CL_PLATFORM_NAME, CL_PLATFORM_VERSION}) {
        key += textInfo(clGetPlatformInfo, platform, what) + '\0';
    }
    for (cl_device_info what : {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION,
                                CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS}) {
        key += textInfo(clGetDeviceInfo, device.id, what) + '\0';
    }
    return key + driverEnvironment() + '\0' + options + '\0' + text;
}

// Whether the compiler may read files, which the key does not cover. The embed tool has inlined
// each #include "x", so this finds #include <x>, #include MACRO and __has_include.
bool readsFiles(std::string_view text, const std::string &options) {
    for (size_t at = 0; (at = text.find("include", at + 1)) != text.npos;) {
        size_t start = text.find_first_not_of(" \t", text.rfind('\n', at) + 1);
        if (text[start] == '#' && text.substr(start, 6) != "#line ") return true;
    }
    return options.find("-include") != options.npos;
}

// Oclgrind reports lines of the source. Under `cu2cl verify`, a run must write no file of its own.
bool usesCache(const Device &device, const std::string &text, const std::string &options) {
    return !device.simulated && !cu2cl_probe_device && !readsFiles(text, options) && hasCache();
}

// OpenCL promises the names of parameters only for a program that was made from source.
bool namesParameters(cl_program program) {
    const std::string names = textInfo(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES) + ";";
    for (size_t at = 0, end; (end = names.find(';', at)) != names.npos; at = end + 1) {
        cl_kernel kernel = clCreateKernel(program, names.substr(at, end - at).c_str(), nullptr);
        if (!kernel) return false;
        cl_uint count = 0;
        clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
        bool isNamed = count && textInfo(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_NAME) != "";
        clReleaseKernel(kernel);
        if (count) return isNamed;
    }
    return true;
}

cl_program restored(const std::string &binary, const Device &device, const std::string &options) {
    cl_program program = programFrom(binary, device, options);
    bool needsNames = options.find("-cl-kernel-arg-info") != options.npos;
    if (!program || !needsNames || namesParameters(program)) return program;
    clReleaseProgram(program);
    return nullptr;
}

void keepBinary(const std::string &key, cl_program program, const Device &device) {
    std::string binary = binaryOf(program, device);
    if (!binary.empty()) writeCache(key, binary);
}

// Readies a child of fork, so that however it ends it prints nothing and runs none of the
// program's handlers. It is ended after that much processor time, or if it hangs.
void confineChild(std::chrono::microseconds allowed) {
    std::atexit([] { _exit(1); });
    const int nowhere = open("/dev/null", O_WRONLY);
    for (int output : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, output);
    const rlimit noCore{};
    setrlimit(RLIMIT_CORE, &noCore);
    for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    itimerval timer{};
    timer.it_value.tv_sec = allowed.count() / 1000000;
    timer.it_value.tv_usec = allowed.count() % 1000000;
    setitimer(ITIMER_PROF, &timer, nullptr);
    alarm(10);
}

// Asked for a binary, PoCL compiles every kernel for blocks of any size. That can take minutes, or
// crash on a kernel that is never launched. So a child process asks, and a run spends half a second
// on that in all. After a failure, an empty entry leaves the program to PoCL's own cache.
void keepPoclBinary(const std::string &key, cl_program program, const Device &device) {
    using namespace std::chrono;
    static microseconds left = milliseconds(500);
    constexpr milliseconds leastForKernel(40);
    size_t kernels = 0;
    clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof kernels, &kernels, nullptr);
    if (!writeCache(key, "") || left <= leastForKernel * long(kernels)) return;
    const pid_t child = fork();
    if (child < 0) return;
    if (child == 0) {
        confineChild(left);
        keepBinary(key, program, device);
        _exit(0);
    }
    int status = 0;
    rusage used{};
    while (wait4(child, &status, 0, &used) < 0 && errno == EINTR) continue;
    for (timeval time : {used.ru_utime, used.ru_stime}) {
        left -= seconds(time.tv_sec) + microseconds(time.tv_usec);
    }
    if (WIFSIGNALED(status)) left = left.zero();
}

bool isPocl(const Device &device) {
    auto platform = deviceInfo<cl_platform_id>(device.id, CL_DEVICE_PLATFORM);
    return textInfo(clGetPlatformInfo, platform, CL_PLATFORM_NAME) == "Portable Computing Language";
}

// The program again, from tuned PTX. It stays as it is if the driver refuses that.
cl_program tuned(cl_program program, const Device &device, const std::string &options) {
    const std::string ptx = binaryOf(program, device), better = withAlignedArrays(ptx);
    cl_program rebuilt = better == ptx ? nullptr : restored(better, device, options);
    if (rebuilt) clReleaseProgram(program);
    return rebuilt ? rebuilt : program;
}

BuildResult fromSource(const Device &device, const char *text, const std::string &options) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(state().context, 1, &text, nullptr, &status);
    if (!program) return {nullptr, status};
    status = clBuildProgram(program, 1, &device.id, options.c_str(), nullptr, nullptr);
    if (status == CL_SUCCESS && state().nvidia) program = tuned(program, device, options);
    return {program, status};
}

}  // namespace

BuildResult buildProgram(const Device &device, const std::string &text, const std::string &options,
                         BuildTime when) {
    if (!usesCache(device, text, options)) return fromSource(device, text.c_str(), options);
    const std::string key = keyOf(device, text, options);
    if (std::optional<std::string> binary = readCache(key)) {
        if (binary->empty()) return fromSource(device, text.c_str(), options);
        if (cl_program program = restored(*binary, device, options)) return {program, CL_SUCCESS};
    }
    BuildResult made = fromSource(device, text.c_str(), options);
    if (made.status != CL_SUCCESS) return made;
    if (!isPocl(device)) {
        keepBinary(key, made.program, device);
    } else if (when == BuildTime::Loading) {
        keepPoclBinary(key, made.program, device);
    }
    return made;
}

// A program lists the devices of its context, or only those that it was built for.
std::string binaryOf(cl_program program, const Device &device) {
    cl_uint count = 0;
    clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, nullptr);
    auto ask = [&](cl_program_info what, auto &list) {
        return !clGetProgramInfo(program, what, count * sizeof list[0], list.data(), nullptr);
    };
    std::vector<cl_device_id> ids(count);
    std::vector<size_t> sizes(count);
    if (!ask(CL_PROGRAM_DEVICES, ids) || !ask(CL_PROGRAM_BINARY_SIZES, sizes)) return "";
    std::vector<std::string> binaries(count);
    std::vector<char *> places(count);
    for (size_t i = 0; i < count; ++i) {
        binaries[i].resize(sizes[i]);
        places[i] = binaries[i].data();
    }
    size_t own = std::find(ids.begin(), ids.end(), device.id) - ids.begin();
    return own < count && ask(CL_PROGRAM_BINARIES, places) ? binaries[own] : "";
}

cl_program programFrom(const std::string &binary, const Device &device,
                       const std::string &options) {
    const size_t bytes = binary.size();
    auto *start = reinterpret_cast<const unsigned char *>(binary.data());
    cl_program program =
        clCreateProgramWithBinary(state().context, 1, &device.id, &bytes, &start, nullptr, nullptr);
    if (!program || !clBuildProgram(program, 1, &device.id, options.c_str(), nullptr, nullptr)) {
        return program;
    }
    clReleaseProgram(program);
    return nullptr;
}

}  // namespace cu2cl_detail
