// SPDX-License-Identifier: 0BSD
// Sends the program's writes to files into the probe's folder, where it can read them back. So
// each run finds the user's files as they were, and leaves them so.
//
// These functions take the place of the C library's for the whole process, since a C++ stream
// opens its file from within another library.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>

#include "events.h"

namespace cu2cl_probe {
namespace {

namespace fs = std::filesystem;

enum class Use { Read, Replace, Change };

thread_local bool redirecting = false;  // the calls that redirecting makes are left alone

struct Overlay {
    std::mutex mutex;
    std::map<fs::path, std::string> standIns;  // one that does not exist is a removed file
    fs::path start = fs::current_path();
};

// OpenCL and CUDA drivers keep caches, and name them by absolute paths.
bool isTheProgramsOwn(const char *path, const void *caller) {
    if (path[0] != '/') return true;
    for (const char *special : {"/dev/", "/proc/", "/sys/"}) {
        if (std::strncmp(path, special, std::strlen(special)) == 0) return false;
    }
    Dl_info calling, own;
    if (!dladdr(caller, &calling) || !dladdr((void *)&isTheProgramsOwn, &own)) return false;
    return calling.dli_fbase == own.dli_fbase || std::strstr(calling.dli_fname, "libstdc++");
}

std::string standIn(Overlay &overlay, const char *path, Use use) {
    std::error_code error;
    fs::path full = fs::weakly_canonical(fs::absolute(path, error), error);
    if (error) return path;
    if (!full.has_filename()) full = full.parent_path();
    auto known = overlay.standIns.find(full);
    if (known != overlay.standIns.end()) return known->second;

    bool exists = fs::exists(full, error);
    bool hasFolder =
        fs::is_directory(full.parent_path(), error) || overlay.standIns.count(full.parent_path());
    bool isSpecial = exists && !fs::is_regular_file(full, error);
    if (use == Use::Read || !hasFolder || isSpecial) return path;

    std::string name = "file" + std::to_string(overlay.standIns.size());
    std::string made = overlay.standIns[full] = fs::path(settings().folder) / name;
    if (exists && use == Use::Change) fs::copy_file(full, made, error);
    fs::path shown = path[0] == '/' ? full : full.lexically_relative(overlay.start);
    record(event("file").text("path", shown.c_str()).text("stand_in", name.c_str()));
    return made;
}

// The path that a call is to use.
class Redirected {
public:
    Redirected(const char *path, Use use, const void *caller) : path_(path) {
        if (!settings().folder || redirecting || !path || !*path) return;
        if (!isTheProgramsOwn(path, caller)) return;
        int saved = errno;
        redirecting = true;
        static Overlay *overlay = new Overlay;
        std::lock_guard<std::mutex> lock(overlay->mutex);
        owned_ = standIn(*overlay, path, use);
        path_ = owned_.c_str();
        redirecting = false;
        errno = saved;
    }

    operator const char *() const { return path_; }

private:
    std::string owned_;
    const char *path_;
};

Use useOf(const char *mode) {
    if (mode[0] == 'w' && !std::strchr(mode, 'x')) return Use::Replace;
    return mode[0] == 'r' && !std::strchr(mode, '+') ? Use::Read : Use::Change;
}

Use useOf(int flags) {
    if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_CREAT)) return Use::Read;
    return (flags & (O_CREAT | O_TRUNC | O_EXCL)) == (O_CREAT | O_TRUNC) ? Use::Replace
                                                                         : Use::Change;
}

}  // namespace
}  // namespace cu2cl_probe

using namespace cu2cl_probe;

#define REDIRECTED(path, use) (const char *)Redirected(path, use, __builtin_return_address(0))

// Defines a function that passes `arguments` to the library's. A program's own takes precedence.
#define REPLACE(Result, name, parameters, arguments) \
    extern "C" __attribute__((weak)) Result cu2cl_probe_##name parameters __asm__(#name); \
    Result cu2cl_probe_##name parameters { \
        static auto real = reinterpret_cast<Result(*) parameters>(dlsym(RTLD_NEXT, #name)); \
        return real arguments; \
    }

using Open = int(const char *, int, ...);

#define REPLACE_OPEN(name) \
    extern "C" __attribute__((weak)) Open cu2cl_probe_##name __asm__(#name); \
    int cu2cl_probe_##name(const char *path, int flags, ...) { \
        static auto real = reinterpret_cast<Open *>(dlsym(RTLD_NEXT, #name)); \
        va_list rest; \
        va_start(rest, flags); \
        bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE; \
        int mode = creates ? va_arg(rest, int) : 0; \
        va_end(rest); \
        return real(REDIRECTED(path, useOf(flags)), flags, mode); \
    }

REPLACE_OPEN(open)
REPLACE_OPEN(open64)
REPLACE(FILE *, fopen, (const char *path, const char *mode), (REDIRECTED(path, useOf(mode)), mode))
REPLACE(FILE *, fopen64, (const char *path, const char *mode),
        (REDIRECTED(path, useOf(mode)), mode))
REPLACE(FILE *, freopen, (const char *path, const char *mode, FILE *stream),
        (REDIRECTED(path, useOf(mode)), mode, stream))
REPLACE(int, creat, (const char *path, mode_t mode), (REDIRECTED(path, Use::Replace), mode))
REPLACE(int, mkdir, (const char *path, mode_t mode), (REDIRECTED(path, Use::Change), mode))
REPLACE(int, remove, (const char *path), (REDIRECTED(path, Use::Change)))
REPLACE(int, unlink, (const char *path), (REDIRECTED(path, Use::Change)))
REPLACE(int, rename, (const char *from, const char *to),
        (REDIRECTED(from, Use::Change), REDIRECTED(to, Use::Change)))
REPLACE(int, access, (const char *path, int mode), (REDIRECTED(path, Use::Read), mode))
#if !defined(__GLIBC__) || __GLIBC__ > 2 || __GLIBC_MINOR__ >= 33  // else there are no such symbols
REPLACE(int, stat, (const char *path, void *status), (REDIRECTED(path, Use::Read), status))
REPLACE(int, lstat, (const char *path, void *status), (REDIRECTED(path, Use::Read), status))
#endif
