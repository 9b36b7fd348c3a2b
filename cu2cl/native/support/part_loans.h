// SPDX-License-Identifier: 0BSD
// Lending the program's memory to OpenCL libraries, which take buffers and not pointers.
// Nothing here is public.
#ifndef CU2CL_PART_LOANS_H
#define CU2CL_PART_LOANS_H

#include <set>

#include "cu2cl_internal.h"

namespace cu2cl_detail {

enum class Access { Read, Write };  // what is written may be read too

// The memory that one piece of a stream's work has borrowed.
class Loans {
public:
    // Where device, managed, pinned or registered memory is, for the commands that are enqueued
    // next. The offset is a multiple of `unit`. Fails for other memory, and beyond its end.
    BufferPlace borrow(const void *address, size_t bytes, Access access, size_t unit = 1);

    // The same, for a library that takes no offset.
    cl_mem borrowAtStart(const void *address, size_t bytes, Access access);

    // A buffer that lasts until the commands have run. What it holds at first is undefined.
    cl_mem temporary(size_t bytes);

    Stream &stream;

private:
    explicit Loans(Stream &stream) : stream(stream) {}
    friend void withLoans(Stream &, const std::function<void(Loans &)> &);

    char *claim(const void *address, size_t bytes);
    cl_mem stage(char *address, size_t bytes, Access access);
    void giveBack();
    void keepTemporaries();

    std::set<AllocationPtr> claimed_;
    std::vector<Operation> stagedReturns_, twinReturns_;
    std::vector<std::shared_ptr<_cl_mem>> parts_;
    Buffers temporaries_;
};

// Refuses memory that `borrow` would fail for, and says why. There CUDA would fault, or touch other
// memory, and a program may not check the status.
void requireReachable(const std::string &library, const void *address, size_t bytes);

// Calls `work`, which puts commands into `loans.stream.queue`, and then gives the memory back.
// It belongs in an operation for `submit`, which orders it and lets a graph capture it.
void withLoans(Stream &stream, const std::function<void(Loans &)> &work);

// A kernel of the library's own. `source` is a constant, which is built once for each device and
// set of options.
cl_kernel ownKernel(Device &device, const char *source, const std::string &options,
                    const char *name);

// Enqueues a kernel over a range of one dimension. A `local` of 0 is the driver's choice.
void enqueueOwn(Stream &stream, cl_kernel kernel, size_t global, size_t local);

template <class... Values> void setArguments(cl_kernel kernel, const Values &...values) {
    cl_uint index = 0;
    (check(clSetKernelArg(kernel, index++, sizeof values, &values), "setting an argument"), ...);
}

}  // namespace cu2cl_detail

#endif
