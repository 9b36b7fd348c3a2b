// SPDX-License-Identifier: 0BSD
// Makes the listing of one of the user's folders show what the program added to it and removed.
#include <dirent.h>
#include <dlfcn.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <set>

#include "overlay.h"

namespace cu2cl_probe {
namespace {

struct Listing {
    std::set<std::string> listed;  // of the stand-ins
    dirent64 added;
};

struct Listings {
    std::mutex mutex;
    std::map<DIR *, Listing> open;
};

Listings &listings() {
    static Listings *made = new Listings;
    return *made;
}

template <class Function> Function *real(const char *name) {
    return reinterpret_cast<Function *>(dlsym(RTLD_NEXT, name));
}

// The entries that have no stand-in, and then the stand-ins that exist.
dirent64 *next(DIR *folder, const void *caller) {
    static auto read = real<dirent64 *(DIR *)>("readdir64");
    if (!isTheProgramsOwn(dirfd(folder), ".", caller)) return read(folder);
    while (dirent64 *entry = read(folder)) {
        if (!hasStandIn(dirfd(folder), entry->d_name)) return entry;
    }
    auto standIns = standInsWithin(dirfd(folder));
    std::lock_guard<std::mutex> lock(listings().mutex);
    Listing &listing = listings().open[folder];
    for (auto &[name, type] : standIns) {
        if (!listing.listed.insert(name).second) continue;
        listing.added = {};
        listing.added.d_ino = listing.listed.size();
        listing.added.d_reclen = sizeof listing.added;
        listing.added.d_type = type;
        std::snprintf(listing.added.d_name, sizeof listing.added.d_name, "%s", name.c_str());
        return &listing.added;
    }
    return nullptr;
}

void forget(DIR *folder) {
    std::lock_guard<std::mutex> lock(listings().mutex);
    listings().open.erase(folder);
}

}  // namespace
}  // namespace cu2cl_probe

using namespace cu2cl_probe;

static_assert(sizeof(dirent) == sizeof(dirent64));

extern "C" {
__attribute__((weak)) dirent64 *cu2cl_probe_readdir(DIR *) __asm__("readdir");
__attribute__((weak)) dirent64 *cu2cl_probe_readdir64(DIR *) __asm__("readdir64");
__attribute__((weak)) void cu2cl_probe_rewinddir(DIR *) __asm__("rewinddir");
__attribute__((weak)) int cu2cl_probe_closedir(DIR *) __asm__("closedir");
}

dirent64 *cu2cl_probe_readdir(DIR *folder) { return next(folder, __builtin_return_address(0)); }
dirent64 *cu2cl_probe_readdir64(DIR *folder) { return next(folder, __builtin_return_address(0)); }

void cu2cl_probe_rewinddir(DIR *folder) {
    static auto rewind = real<void(DIR *)>("rewinddir");
    forget(folder);
    rewind(folder);
}

int cu2cl_probe_closedir(DIR *folder) {
    static auto close = real<int(DIR *)>("closedir");
    forget(folder);
    return close(folder);
}
