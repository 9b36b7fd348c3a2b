// SPDX-License-Identifier: 0BSD
// What a runtime tells the probe, which `cu2cl verify` links into a program to record its run.
//
// The functions are weak, so they are null in a program without the probe. Outputs of any release
// are linked with the newest probe, so nothing here may change, though functions may be added.
#ifndef CU2CL_PROBE_H
#define CU2CL_PROBE_H

#include <stddef.h>
#include <stdint.h>

extern "C" {

// An allocation of any kind that kernels can reach, or the storage of a device variable.
struct cu2cl_probe_block {
    const void *start;
    size_t bytes;
    int isVariable;
    const char *name;    // of a variable, mangled or not; null if `symbol` is to give it
    const void *symbol;  // where the program's symbol table has the variable, or null
};

// A texture or a surface. In every runtime its handle is the start of a block that holds one of
// these, and a reference is a variable that holds such a handle. So a launch that one runtime
// recorded suits another's kernel. What has no effect on the texture is zero.
struct cu2cl_probe_view {
    const void *texels;  // rows, then slices, then any smaller levels with no padding
    uint8_t channelBytes, channels, kind, readsNormalized;  // `kind` is a cudaChannelFormatKind
    uint32_t width, height, pitch;
    uint8_t filters, isNormalized, rank, isSrgb;  // linear memory has rank 0, and no pitch
    uint32_t slices;                              // the depth, or the layers and faces
    float border[4];
    uint8_t addressMode[3], levels;
    uint8_t isCubemap, isSeamless, filtersLevels, spare;
    float levelBias, minLevel, maxLevel;
    uint32_t unused;
    uint64_t mark;  // tells it from other memory
};
constexpr uint64_t cu2cl_probe_view_mark = 0x5b775e1756d3a90b;

struct cu2cl_probe_argument {
    const void *value;  // for a reference, the address that it holds
    size_t bytes;
};

// A launch that has passed CUDA's checks. Each function receives `context`.
struct cu2cl_probe_launch {
    const void *stub;    // the host function that stands for the kernel
    const char *name;    // the kernel's name in its module, or null
    const char *module;  // the .cl file, or null
    const char *device;  // its name
    unsigned grid[3], block[3];
    size_t sharedBytes;
    const cu2cl_probe_argument *arguments;
    size_t argumentCount;
    int inGraph;

    void *context;
    void (*run)(void *);  // starts the kernel; called exactly once, and may throw
    int (*wait)(void *);  // for all work so far; 0 if that failed, or might never end
    size_t (*blocks)(void *, const cu2cl_probe_block **list);  // valid until the launch returns
    void (*read)(void *, void *to, const cu2cl_probe_block *whole);
};

// A translated kernel, with all that it takes to build and call it outside the program.
struct cu2cl_probe_kernel {
    const void *stub;
    const char *name, *module, *source, *options;
    const char *parameters;  // a letter for each: 'p' for a pointer, 'v' for a value
    const size_t *alignments;
    const char *const *variables;  // ends with a null
    int dynamicShared, log, packed;
};

__attribute__((weak)) void cu2cl_probe_describe(const cu2cl_probe_kernel *kernel);

// Follows the description of a kernel that is built from a source of its own, which is empty if the
// device cannot run it. `routes` is null with SVM. Without, it lists the kernel's routes (see
// cu2cl_sources.h) in JSON.
__attribute__((weak)) void cu2cl_probe_own_source(const void *stub, const char *source,
                                                  const char *routes);

// Records that the device cannot do what CUDA would.
__attribute__((weak)) void cu2cl_probe_refused(const char *reason);

// Records that the program is about to stop for want of an OpenCL device.
__attribute__((weak)) void cu2cl_probe_no_device(void);

// Runs a launch and records it. Launches must come one at a time.
__attribute__((weak)) void cu2cl_probe_run(const cu2cl_probe_launch *launch);

// Whether launches are being recorded. If not, there is no need to call `cu2cl_probe_run`.
__attribute__((weak)) int cu2cl_probe_is_tracing(void);

// The byte that new device, managed and pinned memory is to hold, or -1 to leave it as it comes.
__attribute__((weak)) int cu2cl_probe_fill(void);

// Records a device's name, which the program may print.
__attribute__((weak)) void cu2cl_probe_device(const char *name);

// Records that the launches of a graph ran unseen.
__attribute__((weak)) void cu2cl_probe_unseen_graph(void);

// Records a call of a library whose kernels are not shown, such as CLBlast. It takes its turn like
// a launch.
__attribute__((weak)) void cu2cl_probe_library_call(void);

// Records that a reference's kernel, at this line, computes something otherwise than a GPU.
__attribute__((weak)) void cu2cl_probe_unlike_gpu(const char *what, const char *file,
                                                  unsigned line);

// Ends a reference run that cannot go on: prints the reason, records it and exits with status 3.
__attribute__((weak, noreturn)) void cu2cl_probe_give_up(const char *reason);

}  // extern "C"

#endif
