// SPDX-License-Identifier: 0BSD
// Gives each file or folder that the program changes a stand-in within the probe's folder.
#ifndef CU2CL_PROBE_OVERLAY_H
#define CU2CL_PROBE_OVERLAY_H

#include <map>
#include <string>

namespace cu2cl_probe {

enum class Use {
    Read,
    Replace,  // what it holds
    Change,
    Mark,  // set its mode, owner or times
    // The rest do not follow a link at the end of the path.
    Inspect,
    Create,
    Move,
    Remove,
};

// Whether a call is one to redirect. `folder` is as for openat.
bool isTheProgramsOwn(int folder, const char *path, const void *caller);

// These take an open folder. The second gives those that exist, each with its d_type.
bool hasStandIn(int folder, const char *name);
std::map<std::string, unsigned char> standInsWithin(int folder);

// The path that a call is to use. It must outlive the call, whose errno it may correct.
class Redirected {
public:
    Redirected(int folder, const char *path, Use use, const void *caller);
    ~Redirected();
    operator const char *() const { return path_; }

private:
    std::string owned_;
    const char *path_;
    bool isRefused_ = false;
};

}  // namespace cu2cl_probe

#endif
