// SPDX-License-Identifier: 0BSD
// The changes to a .cl file's text that lesser devices need. Lines keep their numbers. Nothing is
// public.
#ifndef CU2CL_SOURCES_H
#define CU2CL_SOURCES_H

#include <set>
#include <string>
#include <vector>

namespace cu2cl_detail {

// Where a kernel finds an address on entry: the index of a parameter, and then offsets in bytes.
// The first offset is into the parameter, or what it points to. Each later one is into the memory
// whose address was found before it.
using Route = std::vector<size_t>;

struct EntryParameter {
    std::string name;
    bool isBuffer;
};

// The source with a kernel that takes its addresses as buffers and offsets. For each route, in
// order, it has one more buffer, unless the route is a parameter itself, and one more offset. If
// there are any, a last buffer is the one that stands for null, which NVIDIA's driver refuses.
std::string withBufferEntry(const std::string &source, const std::string &kernel,
                            const std::vector<EntryParameter> &parameters,
                            const std::set<Route> &routes);

// The source without the functions and constants that only other kernels use.
std::string withKernelAlone(const std::string &source, const std::string &kernel);

// The source for a device without doubles. Structs keep their layouts, and arithmetic is an error.
std::string withOpaqueDoubles(const std::string &source);

}  // namespace cu2cl_detail

#endif
