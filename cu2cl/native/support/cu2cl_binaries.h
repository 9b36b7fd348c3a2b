// SPDX-License-Identifier: 0BSD
// Building OpenCL programs, and keeping their binaries on disk for later runs. Nothing is public.
#ifndef CU2CL_BINARIES_H
#define CU2CL_BINARIES_H

#include <optional>

#include "cu2cl_internal.h"

namespace cu2cl_detail {

// ---- cache.cpp ----

// An entry that is damaged, or is not the user's own, counts as absent. No failure is reported.
bool hasCache();
std::optional<std::string> readCache(const std::string &key);
bool writeCache(const std::string &key, const std::string &value);

// ---- binaries.cpp ----

struct BuildResult {
    cl_program program;
    cl_int status;  // if it is an error, the program has the compiler's log
};

// A build while the program runs may be within its timers, so it does no more than it must.
enum class BuildTime { Loading, Running };

// Takes the program from the cache if it is there, and otherwise compiles it and puts it there.
BuildResult buildProgram(const Device &device, const std::string &text, const std::string &options,
                         BuildTime when = BuildTime::Running);

// On NVIDIA a binary is PTX text. Empty if the driver gives none, and null if it refuses one.
std::string binaryOf(cl_program program, const Device &device);
cl_program programFrom(const std::string &binary, const Device &device, const std::string &options);

// ---- ptx.cpp ----

std::string withAlignedArrays(std::string ptx);
std::string withoutPointerMarks(std::string ptx);
std::string withRegistersFor(std::string ptx, const std::string &kernel, size_t threads);

}  // namespace cu2cl_detail

#endif
