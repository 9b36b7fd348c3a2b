// SPDX-License-Identifier: 0BSD
// The cache of built kernels: a folder with a file for each entry, which any runs may share.
//
// A file is named after a hash of its key, and holds a header, the whole key and the value. It is
// written under another name and then renamed, so there are no locks.
#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "cu2cl_binaries.h"

namespace cu2cl_detail {
namespace {

constexpr std::string_view entryPrefix = "built-";  // no other file in the folder is touched

struct EntryHeader {
    char format[8] = "cu2cl 1";
    uint64_t keyBytes = 0, checksum = 0;
};

struct OpenFile {
    explicit OpenFile(int descriptor) : descriptor(descriptor) {}
    ~OpenFile() {
        if (descriptor >= 0) close(descriptor);
    }
    OpenFile(const OpenFile &) = delete;

    const int descriptor;
};

std::string environmentValue(const char *name) {
    const char *value = std::getenv(name);
    return value ? value : "";
}

uint64_t cacheLimit() {
    std::string wish = environmentValue("CU2CL_KERNEL_CACHE_MB");
    if (wish.find_first_not_of("0123456789") != wish.npos || wish.size() > 9) {
        stop("CU2CL_KERNEL_CACHE_MB is '%s', but can only be a number of MiB", wish.c_str());
    }
    return (wish.empty() ? 256 : std::stoull(wish)) << 20;
}

// Under sudo, HOME may still be another user's, who could not use what root leaves there.
bool isUsersOwn(const std::string &folder) {
    struct stat status;
    return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid();
}

// The same folder as the cu2cl command's. Empty if there is none.
std::string cacheRoot() {
    std::string chosen = environmentValue("CU2CL_CACHE_DIR"), home = environmentValue("HOME");
    if (!chosen.empty()) return chosen;
    std::string usual = environmentValue("XDG_CACHE_HOME");
    if (usual[0] == '/') return usual + "/cu2cl";
#ifdef __APPLE__
    return isUsersOwn(home) ? home + "/Library/Caches/cu2cl" : "";
#else
    return isUsersOwn(home) ? home + "/.cache/cu2cl" : "";
#endif
}

std::string makeCacheFolder() {
    if (!cacheLimit() || getuid() != geteuid() || getgid() != getegid()) return "";
    std::string folder = cacheRoot();
    if (folder.empty()) return "";
    folder += "/kernels/";
    for (size_t end = 0; (end = folder.find('/', end + 1)) != folder.npos;) {
        mkdir(folder.substr(0, end).c_str(), 0700);
    }
    // The program may change its working folder later.
    std::unique_ptr<char, void (*)(void *)> full(realpath(folder.c_str(), nullptr), std::free);
    return full ? std::string(full.get()) + "/" : "";
}

// With its last slash.
const std::string &cacheFolder() {
    static const std::string &folder = *new std::string(makeCacheFolder());
    return folder;
}

uint64_t hashOf(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

std::string entryPath(const std::string &key) {
    char digits[17];
    std::snprintf(digits, sizeof digits, "%016llx", static_cast<unsigned long long>(hashOf(key)));
    return cacheFolder() + std::string(entryPrefix) + digits;
}

std::string entryFor(const std::string &key, std::string_view value) {
    EntryHeader header;
    header.keyBytes = key.size();
    header.checksum = hashOf(value);
    std::string entry(reinterpret_cast<const char *>(&header), sizeof header);
    return entry.append(key).append(value);
}

// An entry is code that will run, so nobody else may have been able to write it.
bool isTrusted(const struct stat &status) {
    return S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

// Removes the entries that were used longest ago, among them what killed runs left half written.
void trimCache() {
    struct Found {
        std::string path;
        uint64_t bytes;
        time_t used;
    };
    std::vector<Found> entries;
    DIR *listing = opendir(cacheFolder().c_str());
    if (!listing) return;
    while (const dirent *item = readdir(listing)) {
        std::string path = cacheFolder() + item->d_name;
        struct stat status;
        if (std::string_view(item->d_name).substr(0, entryPrefix.size()) == entryPrefix &&
            lstat(path.c_str(), &status) == 0) {
            entries.push_back({path, uint64_t(status.st_size), status.st_mtime});
        }
    }
    closedir(listing);
    std::sort(entries.begin(), entries.end(), [](auto &a, auto &b) { return a.used > b.used; });
    uint64_t total = 0, limit = cacheLimit();
    for (const Found &entry : entries) {
        if ((total += entry.bytes) > limit) unlink(entry.path.c_str());
    }
}

}  // namespace

bool hasCache() { return !cacheFolder().empty(); }

std::optional<std::string> readCache(const std::string &key) {
    OpenFile file(open(entryPath(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    struct stat status;
    if (fstat(file.descriptor, &status) != 0 || !isTrusted(status)) return {};
    const uint64_t bytes = status.st_size, valueStart = sizeof(EntryHeader) + key.size();
    if (bytes < valueStart || bytes > cacheLimit()) return {};
    std::string entry(bytes, '\0');
    if (read(file.descriptor, entry.data(), bytes) != ssize_t(bytes)) return {};
    std::string value = entry.substr(valueStart);
    if (entry != entryFor(key, value)) return {};
    futimens(file.descriptor, nullptr);  // the time of its last use
    return value;
}

bool writeCache(const std::string &key, const std::string &value) {
    const std::string path = entryPath(key), entry = entryFor(key, value);
    rlimit fileSize{};  // a write beyond it would end the program
    getrlimit(RLIMIT_FSIZE, &fileSize);
    if (entry.size() > cacheLimit() || entry.size() > fileSize.rlim_cur) return false;
    std::string draft = path + ".XXXXXX";
    OpenFile file(mkostemp(draft.data(), O_CLOEXEC));
    if (file.descriptor < 0) return false;
    if (write(file.descriptor, entry.data(), entry.size()) != ssize_t(entry.size()) ||
        rename(draft.c_str(), path.c_str()) != 0) {
        unlink(draft.c_str());
        return false;
    }
    trimCache();
    return true;
}

}  // namespace cu2cl_detail
