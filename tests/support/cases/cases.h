// What the cases share. Each is written as the translator would write it.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "cu2cl.h"

int addCase(const char *name, void (*body)());

#define CASE(name) \
    static void name(); \
    static int name##_added = addCase(#name, name); \
    static void name()

#define EXPECT(condition) \
    ((condition) ? void() \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), _Exit(9)))
#define OK(call) EXPECT((call) == cu2clSuccess)
#define FAILS(call, error) EXPECT(((call) == cu2cl##error) && cu2clGetLastError() == cu2cl##error)

constexpr auto up = cu2clMemcpyHostToDevice, down = cu2clMemcpyDeviceToHost;

// False if the stand-in for a coarse-grained device has not given the memory to the host.
bool hostOwns(const void *address);
bool isCoarse();
bool wasListed(const void *address);  // for the latest launch, where the device needs that
size_t svmBytes();                    // that the driver has given out
extern int svmAllocations, svmLists;  // calls of clSVMAlloc and clSetKernelExecInfo

template <class T> T fetch(const T *address) {
    T value;
    OK(cu2clMemcpy(&value, address, sizeof value, down));
    return value;
}

inline int *zeros(size_t count) {
    int *made;
    OK(cu2clMalloc(&made, count * sizeof(int)));
    OK(cu2clMemset(made, 0, count * sizeof(int)));
    OK(cu2clStreamSynchronize(0));
    return made;
}

inline cu2clStream_t newStream(unsigned flags = 0) {
    cu2clStream_t stream;
    OK(cu2clStreamCreateWithFlags(&stream, flags));
    return stream;
}

// Holds a stream back until it is opened.
struct Gate {
    explicit Gate(cu2clStream_t stream) { OK(cu2clLaunchHostFunc(stream, wait, this)); }
    static void wait(void *gate) {
        while (!static_cast<Gate *>(gate)->open) std::this_thread::yield();
    }
    std::atomic<bool> open{false};
};

struct Span {
    int *data;
    int count;
};

void step(int *v, int factor, int addend);  // v[i] = v[i] * factor + addend
void stepSpan(Span span);                   // data[i] += count
void stepIndirect(Span *span);
