// SPDX-License-Identifier: 0BSD
// Sends the program's changes to files into the probe's folder, where it can read them back. So
// each run finds the user's files as they were, and leaves them so.
//
// These functions take the place of the C library's for the whole process, since a C++ stream
// opens its file from within another library.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "overlay.h"

using namespace cu2cl_probe;

namespace {

Use useOf(const char *mode) {
    if (std::strchr(mode, 'x')) return Use::Create;
    if (mode[0] == 'w') return Use::Replace;
    return mode[0] == 'r' && !std::strchr(mode, '+') ? Use::Read : Use::Change;
}

Use useOf(int flags) {
    if ((flags & O_ACCMODE) == O_RDONLY && !(flags & (O_CREAT | O_TRUNC))) {
        return flags & O_NOFOLLOW ? Use::Inspect : Use::Read;
    }
    if ((flags & O_CREAT) && (flags & O_EXCL)) return Use::Create;
    return flags & O_TRUNC ? Use::Replace : Use::Change;
}

Use lookingWith(int flags) { return flags & AT_SYMLINK_NOFOLLOW ? Use::Inspect : Use::Read; }

int modeAmong(va_list rest, int flags) {
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
}

// Fills in the XXXXXX of a temporary's name, alike in every run, until `make` succeeds.
template <class Make> int makeTemporary(char *name, int suffix, Make make) {
    static std::atomic<unsigned> made;
    long start = long(std::strlen(name)) - suffix - 6;
    if (suffix < 0 || start < 0 || std::strncmp(name + start, "XXXXXX", 6) != 0) {
        errno = EINVAL;
        return -1;
    }
    for (;;) {
        char letters[8];
        std::snprintf(letters, sizeof letters, "%06x", made++ & 0xffffff);
        std::memcpy(name + start, letters, 6);
        int result = make();
        if (result >= 0 || errno != EEXIST) return result;
    }
}

int openTemporary(char *name, int suffix, int flags) {
    flags = (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL;
    return makeTemporary(name, suffix, [&] { return open(name, flags, 0600); });
}

char *makeTemporaryFolder(char *name) {
    return makeTemporary(name, 0, [&] { return mkdir(name, 0700); }) ? nullptr : name;
}

}  // namespace

using Path = const char *;

#define CALLER __builtin_return_address(0)
#define AT(folder, path, use) folder, (Path)Redirected(folder, path, use, CALLER)
#define TO(path, use) (Path)Redirected(AT_FDCWD, path, use, CALLER)

// Begins a function in which `real` is the library's. A program's own takes precedence.
#define BEGIN(Result, name, parameters) \
    extern "C" __attribute__((weak)) Result cu2cl_probe_##name parameters __asm__(#name); \
    Result cu2cl_probe_##name parameters { \
        static auto real = reinterpret_cast<Result(*) parameters>(dlsym(RTLD_NEXT, #name));

#define REPLACE(Result, name, parameters, arguments) \
    BEGIN(Result, name, parameters) return real arguments; \
    }

#define REPLACE_OPEN(name, parameters, place) \
    BEGIN(int, name, parameters) va_list rest; \
    va_start(rest, flags); \
    int mode = modeAmong(rest, flags); \
    va_end(rest); \
    return real(place, flags, mode); \
    }

#define REPLACE_TEMPORARY(Result, name, parameters, arguments, own) \
    BEGIN(Result, name, parameters) \
    return isTheProgramsOwn(AT_FDCWD, path, CALLER) ? own : real arguments; \
    }

// Those that also have a form for large files. Fortified programs call the ones that end in _2.
#define REPLACE_SIZED(bits) \
    REPLACE_OPEN(open##bits, (Path path, int flags, ...), TO(path, useOf(flags))) \
    REPLACE_OPEN(openat##bits, (int at, Path path, int flags, ...), AT(at, path, useOf(flags))) \
    REPLACE(int, __open##bits##_2, (Path path, int flags), (TO(path, useOf(flags)), flags)) \
    REPLACE(int, __openat##bits##_2, (int at, Path path, int flags), \
            (AT(at, path, useOf(flags)), flags)) \
    REPLACE(FILE *, fopen##bits, (Path path, const char *mode), (TO(path, useOf(mode)), mode)) \
    REPLACE(FILE *, freopen##bits, (Path path, const char *mode, FILE *stream), \
            (TO(path, useOf(mode)), mode, stream)) \
    REPLACE(int, creat##bits, (Path path, mode_t mode), (TO(path, Use::Replace), mode)) \
    REPLACE(int, truncate##bits, (Path path, off_t size), (TO(path, Use::Change), size)) \
    REPLACE_TEMPORARY(int, mkstemp##bits, (char *path), (path), openTemporary(path, 0, 0)) \
    REPLACE_TEMPORARY(int, mkstemps##bits, (char *path, int suffix), (path, suffix), \
                      openTemporary(path, suffix, 0)) \
    REPLACE_TEMPORARY(int, mkostemp##bits, (char *path, int flags), (path, flags), \
                      openTemporary(path, 0, flags)) \
    REPLACE_TEMPORARY(int, mkostemps##bits, (char *path, int suffix, int flags), \
                      (path, suffix, flags), openTemporary(path, suffix, flags))

#define REPLACE_STAT(bits) \
    REPLACE(int, stat##bits, (Path path, void *status), (TO(path, Use::Read), status)) \
    REPLACE(int, lstat##bits, (Path path, void *status), (TO(path, Use::Inspect), status)) \
    REPLACE(int, fstatat##bits, (int at, Path path, void *status, int flags), \
            (AT(at, path, lookingWith(flags)), status, flags))

REPLACE_SIZED()
REPLACE_SIZED(64)
#if !defined(__GLIBC__) || __GLIBC__ > 2 || __GLIBC_MINOR__ >= 33  // else there are no such symbols
REPLACE_STAT()
REPLACE_STAT(64)
#endif

REPLACE(int, access, (Path path, int mode), (TO(path, Use::Read), mode))
REPLACE(int, faccessat, (int at, Path path, int mode, int flags),
        (AT(at, path, lookingWith(flags)), mode, flags))
REPLACE(int, chdir, (Path path), (TO(path, Use::Read)))
REPLACE(void *, opendir, (Path path), (TO(path, Use::Read)))
REPLACE(ssize_t, readlink, (Path path, char *to, size_t size), (TO(path, Use::Inspect), to, size))

REPLACE_TEMPORARY(char *, mkdtemp, (char *path), (path), makeTemporaryFolder(path))
REPLACE(int, mkdir, (Path path, mode_t mode), (TO(path, Use::Create), mode))
REPLACE(int, mkdirat, (int at, Path path, mode_t mode), (AT(at, path, Use::Create), mode))
REPLACE(int, mkfifo, (Path path, mode_t mode), (TO(path, Use::Create), mode))
REPLACE(int, symlink, (Path target, Path path), (target, TO(path, Use::Create)))
REPLACE(int, symlinkat, (Path target, int at, Path path), (target, AT(at, path, Use::Create)))
REPLACE(int, link, (Path from, Path to), (TO(from, Use::Change), TO(to, Use::Create)))
REPLACE(int, linkat, (int at, Path from, int toAt, Path to, int flags),
        (AT(at, from, Use::Change), AT(toAt, to, Use::Create), flags))

REPLACE(int, remove, (Path path), (TO(path, Use::Remove)))
REPLACE(int, rmdir, (Path path), (TO(path, Use::Move)))  // which must leave a file as it is
REPLACE(int, unlink, (Path path), (TO(path, Use::Remove)))
REPLACE(int, unlinkat, (int at, Path path, int flags),
        (AT(at, path, flags & AT_REMOVEDIR ? Use::Move : Use::Remove), flags))
REPLACE(int, rename, (Path from, Path to), (TO(from, Use::Move), TO(to, Use::Move)))
REPLACE(int, renameat, (int at, Path from, int toAt, Path to),
        (AT(at, from, Use::Move), AT(toAt, to, Use::Move)))
REPLACE(int, renameat2, (int at, Path from, int toAt, Path to, unsigned flags),
        (AT(at, from, Use::Move), AT(toAt, to, Use::Move), flags))

REPLACE(int, chmod, (Path path, mode_t mode), (TO(path, Use::Mark), mode))
REPLACE(int, fchmodat, (int at, Path path, mode_t mode, int flags),
        (AT(at, path, Use::Mark), mode, flags))
REPLACE(int, chown, (Path path, uid_t user, gid_t group), (TO(path, Use::Mark), user, group))
REPLACE(int, utime, (Path path, const void *times), (TO(path, Use::Mark), times))
REPLACE(int, utimes, (Path path, const void *times), (TO(path, Use::Mark), times))
REPLACE(int, utimensat, (int at, Path path, const void *times, int flags),
        (AT(at, path, Use::Mark), times, flags))
