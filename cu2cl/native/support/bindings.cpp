// SPDX-License-Identifier: 0BSD
// Launching without SVM: each address among a kernel's arguments becomes a buffer and an offset.
#include "cu2cl_modules.h"

namespace cu2cl_detail {
namespace {

void bindAddress(Bindings &bindings, Reach &reach, Route route, const void *address) {
    AllocationPtr allocation = findNearest(address);
    if (!allocation) {  // a stray pointer keeps its value, which is all that a kernel can use
        if (route.size() == 1) bindings[route] = {nullptr, size_t(address)};
        return;
    }
    reach[allocation.get()] = allocation;
    BufferPlace place = findBuffer(twinAddress(allocation, allocation->start));
    place.offset += uintptr_t(address) - uintptr_t(allocation->start);
    bindings[route] = place;
    if (address != allocation->start) return;
    route.push_back(0);
    for (auto [offset, linked] : allocation->links) {
        route.back() = offset;
        bindAddress(bindings, reach, route, linked);
    }
}

std::vector<EntryParameter> entryParameters(const Kernel &kernel, cl_kernel plain) {
    std::vector<EntryParameter> parameters;
    size_t count = kernel.packed ? 1 : kernel.parameters.size() + kernel.variables.size();
    for (cl_uint i = 0; i < count; ++i) {
        bool isValue = i < kernel.parameters.size() && !kernel.parameters[i].isPointer;
        std::string name = textInfo(clGetKernelArgInfo, plain, i, CL_KERNEL_ARG_NAME);
        parameters.push_back({name, kernel.packed || !isValue});
        if (name.empty()) {
            stop("the OpenCL driver does not name the parameters of kernel %s",
                 kernel.name.c_str());
        }
    }
    return parameters;
}

// Where each address is among the arguments' bytes.
std::map<Route, size_t> addressesIn(const Kernel &kernel, const Arguments &arguments) {
    std::map<Route, size_t> found;
    for (size_t i = 0; i < arguments.list.size(); ++i) {
        auto [parameter, start] = arguments.list[i];
        if (parameter.isPointer) found[kernel.packed ? Route{0, start} : Route{i}] = start;
        for (auto [inside, end] = kernel.pointersIn.equal_range(i); inside != end; ++inside) {
            size_t offset = inside->second;
            if (parameter.isPointer || offset + sizeof(void *) > parameter.bytes) {
                stop("parameter %zu of kernel %s has no room for a pointer at offset %zu", i + 1,
                     kernel.name.c_str(), offset);
            }
            found[kernel.packed ? Route{0, start + offset} : Route{i, offset}] = start + offset;
        }
    }
    return found;
}

}  // namespace

Bindings findBindings(const Kernel &kernel, const Arguments &arguments, Reach &reach) {
    Bindings bindings;
    for (auto &[route, at] : addressesIn(kernel, arguments)) {
        bindAddress(bindings, reach, route, arguments.pointerAt(at));
    }
    if (kernel.packed) bindings[{0}] = {};
    return bindings;
}

// The entry serves every route that has had an address so far, so it is seldom built twice.
const BufferEntry *bufferEntry(Kernel &kernel, Device &device, const Bindings &bindings) {
    BuiltKernel &built = build(kernel, device);
    BufferEntry &entry = built.takingBuffers;
    bool isNeeded = false;
    for (auto &[route, place] : bindings) {
        isNeeded |= route.size() > 1 || place.offset || (!place.buffer && !kernel.packed);
    }
    if (!isNeeded) return nullptr;

    size_t known = entry.routes.size();
    for (auto &[route, place] : bindings) entry.routes.insert(route);
    if (entry.routes.size() == known) return &entry;
    Program program = compile(*kernel.module, device,
                              withBufferEntry(built.program->text, kernel.name,
                                              entryParameters(kernel, built.kernel), entry.routes));
    if (entry.kernel) clReleaseKernel(entry.kernel);
    entry.kernel = createKernel(program, kernel, device);
    clReleaseProgram(program.program);
    return &entry;
}

std::string generalEntry(const Kernel &kernel, const Program &program, std::set<Route> &routes) {
    cl_kernel plain = clCreateKernel(program.program, kernel.name.c_str(), nullptr);
    if (!plain) return "";
    Arguments blank;
    for (const Parameter &parameter : kernel.parameters) {
        blank.add(parameter, std::vector<char>(parameter.bytes).data());
    }
    const void *null = nullptr;
    for (size_t i = 0; i < kernel.variables.size(); ++i) blank.add(describe<void *>(), &null);
    for (auto &[route, at] : addressesIn(kernel, blank)) routes.insert(route);
    if (kernel.packed) routes.insert(Route{0});
    std::vector<EntryParameter> parameters = entryParameters(kernel, plain);
    clReleaseKernel(plain);
    return withBufferEntry(program.text, kernel.name, parameters, routes);
}

}  // namespace cu2cl_detail
