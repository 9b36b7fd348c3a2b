// SPDX-License-Identifier: 0BSD
// Choosing the devices, and their lives from first use to reset or exit.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cctype>
#include <cstdlib>

#include "cu2cl_modules.h"

namespace cu2cl_detail {
namespace {

thread_local int current = 0;
thread_local bool chosenByProgram = false;

enum class Sharing { Nothing, CoarseGrained, FineGrained, Everything };  // between host and device

struct Candidate {
    cl_platform_id platform;
    cl_device_id id;
    std::string name, platformName;
    cl_device_type type;
    Sharing sharing;
};

// A device of OpenCL 1.2 is not even asked. CU2CL_MEMORY=buffers makes any device pass for one.
Sharing sharingOf([[maybe_unused]] cl_device_id id, [[maybe_unused]] cl_device_type type) {
    const char *wish = std::getenv("CU2CL_MEMORY");
    if (wish && *wish) {
        if (std::strcmp(wish, "buffers") == 0) return Sharing::Nothing;
        stop("CU2CL_MEMORY is '%s', but can only be 'buffers' or empty", wish);
    }
#ifdef CL_VERSION_2_0
    if (textInfo(clGetDeviceInfo, id, CL_DEVICE_VERSION).rfind("OpenCL 1.", 0) != 0) {
        auto svm = deviceInfo<cl_bitfield>(id, CL_DEVICE_SVM_CAPABILITIES);
        if (svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) return Sharing::Everything;
        if (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) {
            return type & CL_DEVICE_TYPE_CPU ? Sharing::Everything : Sharing::FineGrained;
        }
        if (svm) return Sharing::CoarseGrained;
    }
#endif
    return Sharing::Nothing;
}

std::vector<Candidate> everyDevice() {
    // Turns off two optimisations with which PoCL 7 computes wrong values.
    setenv("POCL_PREGION_VALUE_REMAT", "0", 0);
    setenv("POCL_FORCE_PARALLEL_OUTER_LOOP", "0", 0);
    cl_uint count = 0;
    clGetPlatformIDs(0, nullptr, &count);
    std::vector<cl_platform_id> platforms(count);
    if (count) clGetPlatformIDs(count, platforms.data(), nullptr);

    std::vector<Candidate> found;
    for (cl_platform_id platform : platforms) {
        if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count)) continue;
        std::vector<cl_device_id> ids(count);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
        for (cl_device_id id : ids) {
            auto type = deviceInfo<cl_device_type>(id, CL_DEVICE_TYPE);
            found.push_back({platform, id, textInfo(clGetDeviceInfo, id, CL_DEVICE_NAME),
                             textInfo(clGetPlatformInfo, platform, CL_PLATFORM_NAME), type,
                             sharingOf(id, type)});
        }
    }
    return found;
}

std::string lowerCase(std::string text) {
    for (char &letter : text) letter = char(std::tolower(static_cast<unsigned char>(letter)));
    return text;
}

// A number is an index if there is such a device, and otherwise part of a name, as in "4090".
bool matches(const std::vector<Candidate> &all, size_t index, const std::string &wish) {
    const Candidate &device = all[index];
    if (wish.empty()) return true;
    if (wish == "gpu") return device.type & CL_DEVICE_TYPE_GPU;
    if (wish == "cpu") return device.type & CL_DEVICE_TYPE_CPU;
    if (wish.find_first_not_of("0123456789") == wish.npos) {
        size_t number = std::strtoull(wish.c_str(), nullptr, 10);
        if (number < all.size() || wish.size() < 3) return number == index;
    }
    return lowerCase(device.name).find(wish) != wish.npos ||
           lowerCase(device.platformName).find(wish) != wish.npos;
}

bool isSimulator(const Candidate &device) { return device.platformName == "Oclgrind"; }

// A GPU with memory of its own, then any GPU, then the rest. All that have SVM come first, since
// they run every kernel, and a simulator comes last.
int rank(const Candidate &device) {
    if (isSimulator(device)) return -1;
    int base = device.sharing == Sharing::Nothing ? 0 : 3;
    if (!(device.type & CL_DEVICE_TYPE_GPU)) return base;
    return base + (deviceInfo<cl_bool>(device.id, CL_DEVICE_HOST_UNIFIED_MEMORY) ? 1 : 2);
}

[[noreturn]] void stopWithoutDevice(const std::vector<Candidate> &all, const char *wish) {
    if (cu2cl_probe_no_device) cu2cl_probe_no_device();
    if (all.empty()) {
        stop("no OpenCL device was found. Install your GPU's OpenCL driver, or PoCL for the CPU "
             "(pocl-opencl-icd on Debian and Ubuntu).");
    }
    std::string names;
    for (size_t i = 0; i < all.size(); ++i) {
        names += "\n  " + std::to_string(i) + ": " + all[i].name + " (" + all[i].platformName + ")";
    }
    stop("no usable device matches CU2CL_DEVICE=%s. There are:%s", wish, names.c_str());
}

// The best device that the user allows, and its equals on the same platform.
std::vector<Candidate> chooseDevices() {
    const char *wish = std::getenv("CU2CL_DEVICE");
    if (!wish) wish = "";
    std::vector<Candidate> all = everyDevice(), chosen;
    for (size_t i = 0; i < all.size(); ++i) {
        if (!matches(all, i, lowerCase(wish))) continue;
        if (!chosen.empty() && rank(all[i]) > rank(chosen[0])) chosen.clear();
        if (chosen.empty() ||
            (all[i].platform == chosen[0].platform && rank(all[i]) == rank(chosen[0]))) {
            chosen.push_back(all[i]);
        }
    }
    if (chosen.empty()) stopWithoutDevice(all, wish);
    return chosen;
}

// A runtime that is still compiling or running a kernel crashes when its own statics are destroyed.
void finishWork() {
    if (onLibraryThread()) return;
    Locked locked;
    state().exiting = true;
    waitFor(allWork());
}

// Runtimes register exit handlers at any time, which then run before ours. Only the destructors of
// the exiting thread's thread_local objects come earlier still.
__attribute__((constructor(101))) void watchMainThread() {
    thread_local struct Watch {
        ~Watch() { finishWork(); }
    } watch;
}

// For a program that starts a timer before its first call. It is not the default, since a program
// may fork, choose its device or print its usage first. Modules have registered by now.
__attribute__((constructor(102))) void startEarly() {
    const char *wish = std::getenv("CU2CL_START");
    if (!wish || !*wish) return;
    if (std::strcmp(wish, "early") != 0) {
        stop("CU2CL_START is '%s', but can only be 'early' or empty", wish);
    }
    api([] { currentDevice(); });
}

// This runs after the program's own destructors and exit handlers, which may still check or print.
__attribute__((destructor(101))) void watchExit() { stopIfRefusalWasMissed(); }

#ifdef __GLIBC__
// CUDA gives each thread up to 512 KiB of private memory, and a CPU runtime keeps that of a whole
// block on a worker's stack. Threads that start in this scope get room for it, as address space.
class LargeStacks {
public:
    LargeStacks() : saved_(pthread_getattr_default_np(&usual_) == 0) {
        pthread_attr_t large;
        if (!saved_ || pthread_getattr_default_np(&large)) return;
        size_t usualBytes = 0, bytes = size_t(maxBlockThreads) * (512 + 128) * 1024;
        pthread_attr_getstacksize(&usual_, &usualBytes);
        while (bytes > usualBytes && !affordable(bytes)) bytes /= 2;
        if (bytes > usualBytes && pthread_attr_setstacksize(&large, bytes) == 0) {
            pthread_setattr_default_np(&large);
        }
        pthread_attr_destroy(&large);
    }
    ~LargeStacks() {
        if (!saved_) return;
        pthread_setattr_default_np(&usual_);
        pthread_attr_destroy(&usual_);
    }

private:
    // Where address space is limited, the workers get at most an eighth of it.
    static bool affordable(size_t bytes) {
        if (bytes / sysconf(_SC_PAGESIZE) > size_t(sysconf(_SC_PHYS_PAGES)) / 2) return false;
        size_t total = 8 * bytes * sysconf(_SC_NPROCESSORS_ONLN);
        void *trial = mmap(nullptr, total, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        return trial != MAP_FAILED && munmap(trial, total) == 0;
    }

    pthread_attr_t usual_;
    const bool saved_;
};
#else
struct LargeStacks {};
#endif

void createContext(State &all) {
    [[maybe_unused]] LargeStacks forWorkers;
    SpareRandomState forDrivers;
    std::vector<Candidate> chosen = chooseDevices();
    std::vector<cl_device_id> ids;
    all.nvidia = chosen[0].platformName.find("NVIDIA") != std::string::npos;
    all.svm = all.fineGrained = all.sharesAllMemory = true;
    for (const Candidate &candidate : chosen) {
        Device device{};
        device.index = int(ids.size());
        device.id = candidate.id;
        device.name = candidate.name;
        if (cu2cl_probe_device) cu2cl_probe_device(device.name.c_str());
        device.globalBytes = deviceInfo<cl_ulong>(device.id, CL_DEVICE_GLOBAL_MEM_SIZE);
        device.localBytes = deviceInfo<cl_ulong>(device.id, CL_DEVICE_LOCAL_MEM_SIZE);
        device.maxThreads = deviceInfo<size_t>(device.id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
        device.doubles = deviceInfo<cl_bitfield>(device.id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
        std::string extensions = textInfo(clGetDeviceInfo, device.id, CL_DEVICE_EXTENSIONS);
        device.longAtomics = extensions.find("cl_khr_int64_base_atomics") != extensions.npos &&
                             extensions.find("cl_khr_int64_extended_atomics") != extensions.npos;
        device.simulated = isSimulator(candidate);
        device.immediate = device.simulated ||
                           device.name.rfind("basic-", 0) == 0 ||  // PoCL's, by both its names
                           device.name.rfind("cpu-minimal-", 0) == 0;
        all.devices.push_back(device);
        ids.push_back(device.id);

        all.svm &= candidate.sharing >= Sharing::CoarseGrained;
        all.fineGrained &= candidate.sharing >= Sharing::FineGrained;
        all.sharesAllMemory &= candidate.sharing == Sharing::Everything;
    }
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          cl_context_properties(chosen[0].platform), 0};
    cl_int status;
    all.context =
        clCreateContext(properties, cl_uint(ids.size()), ids.data(), nullptr, nullptr, &status);
    if (status) stop("cannot use %s (OpenCL error %d)", chosen[0].name.c_str(), status);
    std::atexit(finishWork);  // for a call of exit on another thread
}

void setFlags(Device &device, unsigned flags) {
    unsigned schedule = flags & cu2clDeviceScheduleMask;  // at most one way
    require(!(flags & ~cu2clDeviceMask) && !(schedule & (schedule - 1)));
    device.settings.flags = flags;
}

void reset(Device &device) {
    State &all = state();
    waitFor(allWork());
    returnManagedMemory(device);
    printLog(device);
    for (auto &[id, stream] : all.streams) {
        if (&stream->device != &device || stream == device.defaultStream) continue;
        stream->destroyed = true;
    }
    for (auto marker = all.markers.begin(); marker != all.markers.end();) {
        marker = marker->second.device == device.index ? all.markers.erase(marker) : ++marker;
    }
    for (auto &[start, allocation] : std::map(all.allocations)) {
        if (allocation->device == device.index && !allocation->permanent) delist(*allocation);
    }
    if (device.heap) delist(*device.heap);
    device.heap = nullptr;
    device.log = {};
    device.settings = {};
    if (device.failure) forgetLastError();
    device.failure = cu2clSuccess;
    dropFinished();
    dropSpareBlocks(device);
    restoreVariables(device);
}

}  // namespace

State::State() = default;
State::~State() = default;

State &state() {
    static State *const state = new State;  // outlives the program's static objects
    return *state;
}

int currentIndex() { return current; }

Device &findDevice(int index) {
    State &all = state();
    if (!all.context) createContext(all);
    require(index >= 0 && size_t(index) < all.devices.size(), cu2clErrorInvalidDevice);
    return all.devices[index];
}

Device &openDevice(int index) {
    Device &device = findDevice(index);
    if (device.defaultStream) return device;
    device.service = std::make_shared<Stream>(device, cu2clStreamNonBlocking);
    device.migration = std::make_shared<Stream>(device, cu2clStreamNonBlocking);
    device.defaultStream = std::make_shared<Stream>(device, cu2clStreamDefault);
    state().streams[device.defaultStream->id] = device.defaultStream;
    device.defaultPool = createPool(index);
    device.scratch = allocate(Memory::Device, sizeof(cl_uint), device);
    fillNow(device, device.scratch->start, {0}, sizeof(cl_uint));  // a first command is slow
    prepareStaging(device);
    return device;
}

Device &currentDevice() {
    Device &device = openDevice(current);
    if (device.failure) fail(device.failure);
    loadModules(device);
    return device;
}

}  // namespace cu2cl_detail

using namespace cu2cl_detail;

cu2clError_t cu2clRuntimeGetVersion(int *runtimeVersion) {
    return api([&] {
        require(runtimeVersion);
        *runtimeVersion = CU2CL_RUNTIME_VERSION;
    });
}

cu2clError_t cu2clDriverGetVersion(int *version) {
    return api([&] { give(version, driverVersion); });
}

cu2clError_t cu2clGetDeviceCount(int *count) {
    return api([&] {
        require(count);
        findDevice(0);
        *count = int(state().devices.size());
    });
}

cu2clError_t cu2clGetDevice(int *device) {
    return api([&] {
        require(device);
        *device = findDevice(current).index;
    });
}

cu2clError_t cu2clSetDevice(int device) {
    return api([&] {
        loadModules(openDevice(device));
        current = device;
        chosenByProgram = true;
    });
}

// Every device accepts a program, so the first on the list is the one.
cu2clError_t cu2clSetValidDevices(int *devices, int count) {
    return api([&] {
        findDevice(0);
        require(size_t(count) <= state().devices.size() && (devices || !count));
        for (int i = 0; i < count; ++i) findDevice(devices[i]);
        if (!chosenByProgram) current = count ? devices[0] : 0;
    });
}

cu2clError_t cu2clInitDevice(int device, unsigned deviceFlags, unsigned flags) {
    return api([&] {
        loadModules(openDevice(device));
        if (flags & cu2clInitDeviceFlagsAreValid) setFlags(findDevice(device), deviceFlags);
    });
}

cu2clError_t cu2clGetDeviceFlags(unsigned *flags) {
    return api([&] {
        require(flags);
        *flags = findDevice(current).settings.flags | cu2clDeviceMapHost;
    });
}

cu2clError_t cu2clSetDeviceFlags(unsigned flags) {
    return api([&] { setFlags(findDevice(current), flags); });
}

cu2clError_t cu2clDeviceSynchronize() {
    return api([] {
        Device &device = currentDevice();
        for (auto &[id, stream] : state().streams) {
            if (&stream->device == &device) refuseCapturing(*stream);
        }
        synchronize(device, allWork(&device));
    });
}

cu2clError_t cu2clDeviceReset() {
    return api([] {
        if (state().context && findDevice(current).defaultStream) reset(findDevice(current));
    });
}

cu2clError_t cu2clThreadSynchronize() { return cu2clDeviceSynchronize(); }
cu2clError_t cu2clThreadExit() { return cu2clDeviceReset(); }

cl_context cu2clGetOpenCLContext() {
    Locked locked;
    findDevice(0);
    return state().context;
}

cl_device_id cu2clGetOpenCLDevice() {
    Locked locked;
    return findDevice(current).id;
}
