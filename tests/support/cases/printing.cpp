// Device printf and assert. The Python side checks what these print.
#include "cases.h"

static void formats(char *text) { cu2clEnqueue(formats, text); }
static void say(int number) { cu2clEnqueue(say, number); }
static void expect(int limit) { cu2clEnqueue(expect, limit); }

CASE(prints_formats) {
    char *text = (char *)zeros(4);
    OK(cu2clMemcpy(text, "global", 7, up));
    cu2clLaunch(1, 1), formats(text);
    OK(cu2clDeviceSynchronize());
}

CASE(prints_in_order) {
    cu2clStream_t held = newStream(), other = newStream();
    cu2clLaunch(1, 1), say(1);
    puts("host 1");
    OK(cu2clDeviceSynchronize());
    puts("host 2");

    Gate gate(held);
    cu2clLaunch(1, 1, 0, held), say(3);
    cu2clLaunch(1, 1, 0, other), say(2);
    OK(cu2clStreamSynchronize(other));
    puts("host 3");
    OK(cu2clLaunchHostFunc(held, [](void *) { puts("callback"); }, nullptr));
    gate.open = true;
    OK(cu2clStreamSynchronize(held));
}

CASE(prints_too_much) {
    cu2clLaunch(3000, 256), say(0);
    OK(cu2clDeviceSynchronize());
    cu2clLaunch(1, 1), say(-1);
    OK(cu2clDeviceSynchronize());
}

CASE(the_log_is_ready_before_the_first_launch) {
    OK(cu2clFree(nullptr));
    const int before = svmAllocations;
    cu2clLaunch(2, 3), expect(6);
    OK(cu2clDeviceSynchronize());
    EXPECT(svmAllocations == before);
}

CASE(asserts) {
    int *d = zeros(1);
    float ms;
    cu2clEvent_t event;
    OK(cu2clEventCreate(&event));
    OK(cu2clEventRecord(event));
    cu2clLaunch(2, 3), expect(6);
    OK(cu2clDeviceSynchronize());
    cu2clLaunch(2, 3), expect(5);
    cu2clLaunch(1, 1), say(1);
    FAILS(cu2clDeviceSynchronize(), ErrorAssert);
    OK(cu2clGetLastError());
    FAILS(cu2clFree(d), ErrorAssert);
    FAILS(cu2clEventElapsedTime(&ms, event, event), ErrorAssert);
    FAILS(cu2clMalloc(&d, 4), ErrorAssert);
    OK(cu2clDeviceReset());
    cu2clLaunch(1, 1), say(2);
    OK(cu2clDeviceSynchronize());
}

CU2CL_MODULE(printing_cl) {
    cu2cl_module.addKernel("formats", formats).withLog();
    cu2cl_module.addKernel("say", say).withLog();
    cu2cl_module.addKernel("expect", expect).withLog();
}
