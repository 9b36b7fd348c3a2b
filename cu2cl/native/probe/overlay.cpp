// SPDX-License-Identifier: 0BSD
// The program's view of the files: the user's, with stand-ins laid over them.
//
// A stand-in that does not exist is something removed. One that is a folder holds its own contents.
#include "overlay.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "events.h"

namespace cu2cl_probe {
namespace {

namespace fs = std::filesystem;

constexpr int mostLinks = 40;

thread_local bool redirecting = false;  // the calls that redirecting makes are left alone

bool isWithin(const fs::path &path, const fs::path &folder) {
    return (path.native() + "/").rfind(folder.native() + "/", 0) == 0;
}

fs::path moved(const fs::path &path, const fs::path &from, const fs::path &to) {
    return to.native() + path.native().substr(from.native().size());
}

class Overlay {
public:
    // Empty if the call is to fail, since it would move or remove a folder that holds something.
    std::string redirect(int folder, const char *path, Use use) {
        if (standIns_.empty() && (use == Use::Read || use == Use::Inspect)) return path;
        fs::path given = pathOf(folder) / path;
        if (!given.is_absolute()) return path;
        fs::path full = resolved(meant(given), use < Use::Inspect), found = actual(full);
        if (isWithin(full, "/proc")) return path;
        if (use == Use::Read || use == Use::Inspect || isWithin(found, folder_)) return found;

        fs::file_status status = fs::symlink_status(full, error_);
        bool takesAway = use == Use::Move || use == Use::Remove;
        if (fs::exists(status) ? use == Use::Create : !fs::exists(full.parent_path(), error_)) {
            return found;  // where the call fails
        }
        if (fs::is_directory(status)) {
            if (use == Use::Mark) return spareFolder();
            if (!takesAway) return found;
            if (!isEmpty(full)) return "";
        } else if (fs::is_other(status) && !takesAway) {
            return found;
        }
        return add(full, status, use, path[0] == '/' && !isWithin(given, folder_));
    }

    bool has(int folder, const char *name) {
        return !standIns_.empty() && standIns_.count(pathOf(folder) / name);
    }

    std::map<std::string, unsigned char> within(int folder) {
        std::map<std::string, unsigned char> found;
        fs::path parent = pathOf(folder);
        for (auto &[full, standIn] : standIns_) {
            struct stat status;
            if (full.parent_path() == parent && lstat(standIn.c_str(), &status) == 0) {
                found[full.filename()] = IFTODT(status.st_mode);
            }
        }
        return found;
    }

private:
    fs::path pathOf(int folder) {
        if (folder == AT_FDCWD) return fs::current_path(error_);
        return fs::read_symlink("/proc/self/fd/" + std::to_string(folder), error_);
    }

    fs::path add(const fs::path &full, fs::file_status status, Use use, bool isShownWhole) {
        std::string name = "file" + std::to_string(standIns_.size());
        fs::path made = standIns_[full] = folder_ / name;
        if (fs::is_directory(status)) {
            fs::create_directory(made, error_);
        } else if (fs::is_symlink(status)) {
            fs::copy_symlink(full, made, error_);
        } else if (fs::is_regular_file(status) && use != Use::Replace && use != Use::Remove) {
            fs::copy_file(full, made, error_);
        } else if (fs::exists(status)) {
            std::ofstream{made};
        }
        fs::path shown = isShownWhole ? full : full.lexically_relative(start_);
        record(event("file").text("path", shown.c_str()).text("stand_in", name.c_str()));
        return made;
    }

    // Where a path of the program's view is. An outer stand-in hides those within it.
    fs::path actual(const fs::path &full) const {
        fs::path outer;
        for (const fs::path &part : full) {
            auto known = standIns_.find(outer /= part);
            if (known != standIns_.end()) return moved(full, outer, known->second);
        }
        return full;
    }

    // The reverse, for a working folder or a descriptor that is within a stand-in.
    fs::path meant(const fs::path &path) const {
        if (!isWithin(path, folder_)) return path;
        for (auto &[full, standIn] : standIns_) {
            if (isWithin(path, standIn)) return moved(path, standIn, full);
        }
        return path;
    }

    // Follows links within the program's view, so that none leads past a stand-in.
    fs::path resolved(const fs::path &path, bool followsLast) {
        std::deque<fs::path> parts(path.begin(), path.end());
        while (parts.back().empty()) parts.pop_back();
        fs::path full;
        for (int links = 0; !parts.empty();) {
            fs::path part = parts.front();
            parts.pop_front();
            if (part.empty() || part == ".") continue;
            full = part == ".." ? full.parent_path() : full / part;
            if (parts.empty() && !followsLast) break;
            fs::path target = fs::read_symlink(actual(full), error_);
            if (error_ || ++links > mostLinks) continue;
            full = full.parent_path();
            parts.insert(parts.begin(), target.begin(), target.end());
        }
        return full;
    }

    bool isEmpty(const fs::path &folder) {
        for (auto &entry : fs::directory_iterator(folder, error_)) {
            if (!standIns_.count(entry.path())) return false;
        }
        for (auto &[full, standIn] : standIns_) {
            bool isChild = full.parent_path() == folder;
            if (isChild && fs::exists(fs::symlink_status(standIn, error_))) return false;
        }
        return true;
    }

    fs::path spareFolder() {
        fs::create_directory(folder_ / "spare", error_);
        return folder_ / "spare";
    }

    std::error_code error_;
    std::map<fs::path, fs::path> standIns_;
    fs::path folder_ = fs::canonical(settings().folder, error_);
    fs::path start_ = fs::current_path(error_);
};

// The overlay, for one thread at a time. It leaves errno as it was.
class Held {
public:
    Held() { redirecting = true; }
    ~Held() {
        redirecting = false;
        errno = saved_;
    }

    Overlay *operator->() const {
        static Overlay *overlay = new Overlay;
        return overlay;
    }

private:
    static inline std::mutex mutex_;
    int saved_ = errno;
    std::lock_guard<std::mutex> lock_{mutex_};
};

}  // namespace

bool hasStandIn(int folder, const char *name) { return Held()->has(folder, name); }

std::map<std::string, unsigned char> standInsWithin(int folder) { return Held()->within(folder); }

// OpenCL and CUDA drivers keep caches, and never name them from the working folder.
bool isTheProgramsOwn(int folder, const char *path, const void *caller) {
    if (!settings().folder || redirecting || !path || !*path) return false;
    if (path[0] != '/' && folder == AT_FDCWD) return true;
    for (const char *special : {"/dev/", "/proc/", "/sys/"}) {
        if (std::strncmp(path, special, std::strlen(special)) == 0) return false;
    }
    Dl_info calling, own;
    if (!dladdr(caller, &calling) || !dladdr((void *)&isWithin, &own)) return false;
    return calling.dli_fbase == own.dli_fbase || std::strstr(calling.dli_fname, "libstdc++");
}

Redirected::Redirected(int folder, const char *path, Use use, const void *caller) : path_(path) {
    if (!isTheProgramsOwn(folder, path, caller)) return;
    owned_ = Held()->redirect(folder, path, use);
    path_ = owned_.c_str();
    isRefused_ = owned_.empty();
}

Redirected::~Redirected() {
    if (isRefused_) errno = ENOTEMPTY;
}

}  // namespace cu2cl_probe
