// SPDX-License-Identifier: 0BSD
// The library's state and the helpers that its files share. Nothing here is public.
//
// One mutex guards all of it. `api` takes the mutex and turns a thrown Failure into CUDA's error
// code. No function waits for a program's work while it holds the mutex: `waitFor` lets go of it,
// so anything found in a table beforehand is held by a shared pointer.
#ifndef CU2CL_INTERNAL_H
#define CU2CL_INTERNAL_H

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cu2cl_kernels.h"
#include "cu2cl_opencl.h"
#include "cu2cl_probe.h"

namespace cu2cl_detail {

constexpr int driverVersion = 12080;  // by which programs decide whether to use conditional nodes

// CUDA's limits, which hold whatever the device could do.
constexpr int maxBlockThreads = 1024;
constexpr int maxBlockSize[3] = {1024, 1024, 64};
constexpr int maxGridSize[3] = {2147483647, 65535, 65535};
constexpr size_t defaultSharedBytes = 48 * 1024;
constexpr size_t optInSharedBytes = 227 * 1024;
constexpr size_t allocationAlignment = 256;
constexpr int maxTextureWidth = 131072, maxTextureHeight = 65536, maxVolumeSize = 16384;
constexpr int maxLayerSize = 32768, maxLayers = 2048, maxLinearTexels = 1 << 30;
constexpr int maxPitchedHeight = 65000, maxTexturePitch = 2097120, texturePitchAlignment = 32;

#ifndef CL_VERSION_2_0
// With the headers of OpenCL 1.2, as on macOS, no device counts as having SVM, so none is called.
constexpr auto absentCall = [](auto...) { return CL_INVALID_OPERATION; };
constexpr auto clEnqueueSVMMap = absentCall, clEnqueueSVMUnmap = absentCall,
               clEnqueueSVMMemcpy = absentCall, clEnqueueSVMMemFill = absentCall,
               clSetKernelArgSVMPointer = absentCall, clSetKernelExecInfo = absentCall,
               clSVMFree = absentCall;
constexpr auto clSVMAlloc = [](auto...) { return nullptr; };
enum { CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_KERNEL_EXEC_INFO_SVM_PTRS };
#endif

// ---- errors.cpp ----

struct Failure {
    cu2clError_t error;
    bool isRefusal = false;
};

[[noreturn]] void fail(cu2clError_t error);
inline void require(bool condition, cu2clError_t error = cu2clErrorInvalidValue) {
    if (!condition) fail(error);
}
inline void succeed(cu2clError_t error) { require(error == cu2clSuccess, error); }

template <class Value> void give(Value *result, const Value &value) {
    require(result);
    *result = value;
}

// Writes a line to standard error. `stop` then ends the program with a failing status.
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
[[noreturn]] void stop(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Fails a call that CUDA would have run, and gives the reason the first time.
[[noreturn]] void refuse(cu2clError_t error, const std::string &reason);

// After a refused <<< >>> launch, a program that never asks for the error exits with status 1.
void noteRefusedLaunch();
void stopIfRefusalWasMissed();
void forgetLastError();  // which does not count as asking

// Holds the mutex for a scope, unless this thread holds it already.
class Locked {
public:
    Locked();
    ~Locked();
    Locked(const Locked &) = delete;

private:
    bool taken_;
};

// Lets go of the mutex for a scope.
struct Unlocked {
    Unlocked();
    ~Unlocked();
};

cu2clError_t runCall(void (*body)(void *), void *context);
template <class Body> cu2clError_t api(Body body) {
    return runCall([](void *context) { (*static_cast<Body *>(context))(); }, &body);
}

// ---- streams.cpp ----

// For an OpenCL call that has no reason to fail, unless a kernel has crashed before it.
void check(cl_int status, const char *doing);

// A counted reference to a command of a stream. An empty one counts as done.
class Event {
public:
    Event() = default;
    Event(cl_event owned, uintptr_t stream, int device);

    cl_event get() const { return event_.get(); }
    uintptr_t stream() const { return stream_; }
    int device() const { return device_; }
    cl_int status() const;
    bool done() const { return status() <= CL_COMPLETE; }

private:
    std::shared_ptr<_cl_event> event_;
    uintptr_t stream_ = 0;
    int device_ = 0;
};

using Events = std::vector<Event>;

struct Device;
struct Stream;
using StreamPtr = std::shared_ptr<Stream>;

// Work for a stream. A graph keeps it, to enqueue it again and again.
using Operation = std::function<void(Stream &)>;

struct Graph;  // see cu2cl_nodes.h
struct Executable;
struct Work;
using GraphPtr = std::shared_ptr<Graph>;
using NodeList = std::vector<cu2clGraphNode_t>;

struct Capture {
    uintptr_t origin;  // the id of the stream that began it
    const void *thread;
    cu2clStreamCaptureMode mode;
    GraphPtr graph;
    cu2clStreamCaptureStatus status = cu2clStreamCaptureStatusActive;
    bool isIntoGiven = false;  // the graph was the program's before

    // What cu2clMallocAsync and cu2clFreeAsync do in it.
    void *(*allocate)(Stream &stream, size_t bytes, int device) = nullptr;
    void (*release)(Stream &stream, void *address) = nullptr;
};

struct CapturePoint {
    std::shared_ptr<Capture> capture;
    NodeList after;                         // what the next node would depend on
    std::vector<cu2clGraphEdgeData> edges;  // all zeros, for a program that asks
};

using Buffers = std::multimap<size_t, std::shared_ptr<_cl_mem>>;  // by size

struct Stream {
    Stream(Device &device, unsigned flags);
    ~Stream();
    Stream(const Stream &) = delete;

    // Calls one of OpenCL's clEnqueue functions, less its queue and its last three arguments.
    template <class Function, class... Arguments>
    cl_int tryEnqueue(Function function, Arguments... arguments) {
        cl_event event;
        cl_int status = function(queue, arguments..., 0, nullptr, &event);
        if (status == CL_SUCCESS) append(event);
        return status;
    }
    void append(cl_event event);
    void follow(const Event &event);
    const Event &end();  // done when all the work so far is

    Device &device;
    const uintptr_t id;  // also its handle
    const unsigned flags;
    cl_command_queue queue;
    Event last;             // of the latest command that has an event
    bool unmarked = false;  // there are later ones
    bool logging = false;   // one of those may write to the log
    Event followedByDefault, followedDefault;  // spare the default stream's ordering repeated waits
    CapturePoint captured;
    std::map<int, cu2clStreamAttrValue> attributes;
    Buffers spareBuffers;    // see `Loans::temporary`
    bool destroyed = false;  // the program has done with it, but it may still have work
    bool handedOut = false;  // the program may put commands of its own in the queue
    bool profiles = true;    // if not, it does only while an event is timed
};

StreamPtr findStream(cu2clStream_t handle);

// Enqueues the operation, in order with the default stream, or captures it. In that case the
// result is the new node's work, for the caller to describe.
Work *submit(Stream &stream, cu2clGraphNodeType type, const Operation &operation);
void orderWithDefault(Stream &stream);
Capture *blockingCapture(const Stream &stream);  // one that bars the use of the default stream

// Runs `function` on the library's thread once the stream gets there, and holds the stream back.
void runOnHost(Stream &stream, std::function<void()> function);
bool onLibraryThread();

// Adds an event to a list that needs only the latest of each stream.
void remember(Events &events, const Event &event);
void keepUntil(Events events, std::shared_ptr<void> object);
void dropFinished();

Events allWork(const Device *device = nullptr);
void waitFor(Events events);

// Waits, then does what CUDA does at a synchronisation: prints device output, gives managed memory
// back to the host, and fails if a kernel has.
void synchronize(Device &device, Events events);

[[noreturn]] void invalidate(Capture &capture, cu2clError_t error);
void refuseCapturing(Stream &stream);         // for the calls that a graph cannot hold
cu2clStreamCaptureMode &threadCaptureMode();  // its address identifies the thread
void refuseDuringCapture();                   // for the calls that CUDA names unsafe

// ---- events.cpp ----

struct Marker {  // what a cu2clEvent_t stands for
    int device;
    unsigned flags;
    Event event;
    CapturePoint captured;
};

void createQueue(Stream &stream);  // one in which events can be timed
void keepProfiling(Stream &stream);

// ---- memory.cpp ----

enum class Memory { Device, Managed, Pinned, Registered };

struct Pool {
    cu2clMemPool_t handle;
    int device;
    int reuse[3] = {1, 1, 1};
    uint64_t limit = 0, threshold = 0, used = 0, usedHigh = 0, reserved = 0, reservedHigh = 0;
    std::map<int, cu2clMemAccessFlags> access;  // by device
};

using PoolPtr = std::shared_ptr<Pool>;
PoolPtr createPool(int device);
PoolPtr findPool(cu2clMemPool_t handle);
PoolPtr currentPool(const Device &device);

using Advice = std::map<size_t, int>;  // a value, by the page from which it holds

// What one call of clSVMAlloc gave.
struct Block {
    Block(char *start, size_t bytes) : start(start), bytes(bytes) {}
    ~Block();
    Block(const Block &) = delete;

    char *const start;
    const size_t bytes;
    size_t pieces = 0;  // that allocations have, if they share it
};

using BlockPtr = std::shared_ptr<Block>;

// With which other allocations a small one may share its block.
enum class Placing { Alone, WithLibrarys, WithPrograms };

// What is known of memory that a graph's node allocates. See cu2cl_graph_memory.h.
struct GraphMemory {
    cu2clGraph_t owner;
    std::weak_ptr<void> hold;                       // which its nodes share
    cu2clGraphNode_t freedBy = nullptr;             // a node of the owner's
    std::map<cu2clGraph_t, bool> otherGraphs = {};  // that free it
    bool isLive = false;                            // a launch has allocated it, and none freed it
    bool isUsed = false;                            // uploaded or launched since the last trim
};

struct Allocation {
    Allocation(Memory kind, size_t bytes, int device) : kind(kind), bytes(bytes), device(device) {}
    ~Allocation();
    Allocation(const Allocation &) = delete;

    bool isHost() const { return kind == Memory::Pinned || kind == Memory::Registered; }

    const Memory kind;
    const size_t bytes;
    const int device;
    char *start = nullptr;
    unsigned flags = 0;
    bool permanent = false;  // a variable's storage, which the program cannot free
    std::shared_ptr<GraphMemory> ofGraph;
    PoolPtr pool;
    std::map<std::pair<int, int>, Advice> advice;  // by cu2clMemRangeAttribute and device

    // What lies behind it: an SVM block, a mapped buffer, a device buffer, or the program's memory.
    BlockPtr svm;
    Placing placing = Placing::Alone;
    size_t pieceBytes = 0;  // what it takes of the block, unless it is alone there
    cl_mem buffer = nullptr, deviceBuffer = nullptr;
    char *mapping = nullptr;  // of `buffer`
    cl_mem alias = nullptr;   // a buffer over the SVM, for libraries that take only buffers

    // Managed memory in coarse-grained SVM, which belongs to one side at a time.
    bool migrates = false, mapped = false, guarded = false;
    Event moved;
    Events uses;

    // Host memory that kernels cannot reach, so that they work on a twin in device memory.
    bool needsTwin = false;
    std::shared_ptr<Allocation> twin;
    std::weak_ptr<Allocation> original;  // set in the twin

    std::shared_ptr<Allocation> pinnedCopy;  // of registered memory; see `readInOrder`

    // The addresses that the library keeps in memory of its own, by their offsets. Without SVM, a
    // kernel that is given this memory is given theirs too.
    std::map<size_t, const void *> links;
};

using AllocationPtr = std::shared_ptr<Allocation>;

// The result is not yet listed.
AllocationPtr allocate(Memory kind, size_t bytes, Device &device, Placing = Placing::WithLibrarys);
void enlist(const AllocationPtr &allocation);
void delist(const Allocation &allocation);

// The allocation that holds an address, or null. `findNear` also accepts an allocation's end,
// since a kernel may be given that.
AllocationPtr findAllocation(const void *address);
AllocationPtr findNear(const void *address);

Allocation &heapBuffer(Device &device);  // what kernels allocate from; see heap.cl

// ---- blocks.cpp ----

void allocateSvm(Allocation &allocation, cl_bitfield flags, size_t alignment, Placing placing);
void releaseSvm(Allocation &allocation);
void clearForReuse(const Allocation &allocation);  // once no work uses it
void dropSpareBlocks(const Device &device);

// ---- buffers.cpp ----

struct BufferPlace {
    cl_mem buffer = nullptr;
    size_t offset = 0;  // it wraps round for an address below the allocation
};

void allocateBuffer(Allocation &allocation, Device &device);
void releaseBuffer(Allocation &allocation);
BufferPlace findBuffer(const void *address);     // empty for all but device memory without SVM
AllocationPtr findNearest(const void *address);  // to a pointer that may lie outside its own
void copyWithBuffers(Stream &stream, void *to, const void *from, size_t bytes);

// ---- sharing.cpp ----

void moveToDevice(Allocation &allocation, Stream &stream);
void noteUse(Allocation &allocation, Stream &stream);
void returnManagedMemory(Device &device);  // waits
void returnManagedMemoryInOrder(Stream &stream);
void releaseGuard(Allocation &allocation);

// The address by which kernels know a byte of an allocation.
char *deviceAddress(const AllocationPtr &allocation, const void *address);

// That of the same byte in the memory that kernels work on. Without SVM, the two differ.
char *twinAddress(const AllocationPtr &allocation, const void *address);

// Copies only the bytes that differ, since the host may have written the others meanwhile.
void mergeChanges(char *host, const char *before, const char *after, size_t bytes);

// Fills the twin from the host. The result, enqueued after a kernel, brings its changes back.
Operation lendTwin(const AllocationPtr &allocation, Stream &stream);

// ---- copies.cpp ----

// One side of a copy.
struct Range {
    Range(const void *address, size_t bytes);  // fails if it runs off the end of an allocation

    char *address;
    size_t bytes;
    AllocationPtr allocation;  // null for pageable memory

    bool isIn(Memory kind) const { return allocation && allocation->kind == kind; }
    bool isPageable() const { return !allocation || isIn(Memory::Registered); }  // to the driver
};

enum class Timing { Blocking, Async };
enum class Shape { Any, Linear };  // a linear copy may be made without its Copier

using Copier = std::function<void(Stream &, const Range &to, const Range &from)>;

// The low `bytes` bytes of a value, which a fill repeats.
struct Pattern {
    unsigned value, bytes = 1;

    void writeTo(void *to, size_t count) const;
};

// Both check the call and give it CUDA's timing. The function enqueues the commands.
Work *transfer(Range to, Range from, cu2clMemcpyKind kind, cu2clStream_t stream, Timing timing,
               const Copier &copier, Shape shape = Shape::Any);
Work *fill(Range to, cu2clStream_t stream, Timing timing,
           const std::function<void(Stream &, const Range &)> &filler);

// A driver may read ordinary host memory as soon as a copy is enqueued, before the stream's earlier
// work has written it. Where that could happen, this gives a pinned copy that is made in order.
Range readInOrder(Stream &stream, const Range &from);

void requireDirection(cu2clMemcpyKind kind);
void enqueueCopy(Stream &stream, void *to, const void *from, size_t bytes);
void enqueueFill(Stream &stream, void *to, Pattern pattern, size_t bytes);

// For the library's own data. They block, but wait for none of the program's work.
void copyNow(Device &device, void *to, const void *from, size_t bytes);
void fillNow(Device &device, void *to, Pattern pattern, size_t bytes);

// ---- staging.cpp ----

void prepareStaging(Device &device);

// Makes the copy in the stream and waits for it, if it is one that pinned memory speeds up.
bool tryStagedCopy(Stream &stream, const Range &to, const Range &from);

// ---- observing.cpp ----

inline bool isObserved() { return cu2cl_probe_is_tracing && cu2cl_probe_is_tracing(); }

// Has the probe call `run` and record the launch, of which the caller gives shape and arguments.
void observe(Kernel &kernel, Device &device, cu2cl_probe_launch launch,
             const std::function<void()> &run);
void describeToProbe(Kernel &kernel, Device &device, const std::string &options);
void fillForProbe(Allocation &allocation, Device &device);

// ---- log.cpp ----

struct LogHeader {  // cu2cl_log_t
    cl_uint used, capacity, lost, failed, roll, arrivals;
};

struct Log {
    AllocationPtr buffer;
    size_t printed = 0;  // words
    Events writers;
    unsigned lostReported = 0;
};

Allocation &logBuffer(Device &device);
void printLog(Device &device);

// ---- devices.cpp ----

struct Device {
    int index;
    cl_device_id id;
    std::string name;
    size_t globalBytes, localBytes, maxThreads;
    bool doubles, longAtomics;
    bool simulated;  // by Oclgrind, which checks every access
    bool immediate;  // it runs each command as it is enqueued, and hangs if one has to wait

    // Made when the program first uses the device.
    StreamPtr defaultStream;
    StreamPtr service;    // the library's own copies, which never wait for another stream
    StreamPtr migration;  // takes managed memory back to the host
    StreamPtr recorder;   // captures the work of a node that the program adds to a graph
    PoolPtr defaultPool;
    AllocationPtr scratch, staging, heap;
    std::vector<char *> freeLanes;  // parts of `staging`
    size_t modulesLoaded = 0;
    size_t allocatedBytes = 0;
    Log log;
    Event lastGrid;  // see `beginGrid`

    cu2clError_t failure = cu2clSuccess;  // of a kernel; it stays until the device is reset

    struct Settings {
        unsigned flags = 0;
        size_t limits[7] = {1024, 8 << 20, 8 << 20, 2, 2048, 64, 0};  // by cu2clLimit
        cu2clFuncCache cache = cu2clFuncCachePreferNone;
        PoolPtr pool;  // in place of the default one
        std::map<int, bool> peers;
        uint64_t graphMemory[4] = {};  // see `graphAccounts`
    } settings;
};

struct Kept {
    Events events;
    std::shared_ptr<void> object;
};

struct State {
    State();
    ~State();

    cl_context context = nullptr;
    std::vector<Device> devices;
    bool nvidia = false;
    bool svm = false;              // if not, device memory is in plain buffers
    bool fineGrained = false;      // the host and kernels can share an SVM buffer freely
    bool sharesAllMemory = false;  // kernels can reach any host memory
    bool exiting = false;

    uintptr_t nextHandle = 16;  // handles are never reused, so that a stale one is an error
    std::map<uintptr_t, StreamPtr> streams;
    std::map<uintptr_t, Marker> markers;
    std::vector<std::shared_ptr<Capture>> captures;
    std::map<cu2clGraph_t, GraphPtr> graphs;
    std::map<cu2clGraphExec_t, std::shared_ptr<Executable>> executables;
    std::vector<AllocationPtr> ofGraphs;
    std::map<cu2clMemPool_t, PoolPtr> pools;
    std::vector<Kept> kept;
    int pendingCallbacks = 0;

    std::map<const char *, AllocationPtr> allocations;  // by start
    std::vector<AllocationPtr> migrating;               // those of them that migrate
    std::map<Allocation *, AllocationPtr> twinned;      // those that have a twin
    std::map<void *, size_t> blocks;                    // their SVM blocks, with how many in each
    uint64_t blocksVersion = 1;                         // rises when those or a log change
    std::map<const char *, Allocation *> buffers;       // all with a device buffer, listed or not

    std::vector<Module *> modules;
    std::map<const void *, Kernel *> kernels;      // by stub
    std::map<const void *, Variable *> variables;  // by symbol
};

State &state();

Device &findDevice(int index);  // for questions about it, which need no queues or programs
int currentIndex();
Device &openDevice(int index);  // with its queues
Device &currentDevice();        // with its queues and programs; fails if a kernel has

// OpenCL compilers call srand and rand, which would change the numbers that the program draws next.
// In this scope they get a generator of their own.
class SpareRandomState {
public:
    SpareRandomState() : programs_(initstate(1, reinterpret_cast<char *>(spare_), sizeof spare_)) {}
    ~SpareRandomState() { setstate(programs_); }
    SpareRandomState(const SpareRandomState &) = delete;

private:
    int32_t spare_[32];
    char *const programs_;
};

template <class Value> Value deviceInfo(cl_device_id device, cl_device_info what) {
    Value value{};
    clGetDeviceInfo(device, what, sizeof value, &value, nullptr);
    return value;
}

// The text that one of OpenCL's clGet...Info functions gives.
template <class Function, class... Arguments>
std::string textInfo(Function function, Arguments... arguments) {
    size_t bytes = 0;
    function(arguments..., 0, nullptr, &bytes);
    std::string text(bytes, '\0');
    function(arguments..., bytes, text.data(), nullptr);
    return text.c_str();
}

}  // namespace cu2cl_detail

#endif
