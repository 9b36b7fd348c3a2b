// SPDX-License-Identifier: 0BSD
// Names the kernel that faults. A fault in host code ends the program as it always would.
#include <signal.h>

#include "block.h"

namespace cu2cl_ref {
namespace {

struct sigaction previous[NSIG];

void onFault(int number, siginfo_t *details, void *) {
    if (onDevice) {
        onDevice = false;
        giveUp(inKernel() + (number == SIGFPE ? "a thread divides an integer by zero"
                             : number == SIGILL ? "a thread runs into undefined behaviour"
                                                : "a thread makes an invalid memory access"));
    }
    sigaction(number, &previous[number], nullptr);
    if (details->si_code <= 0) raise(number);  // it was sent, so it will not recur by itself
}

}  // namespace

void catchFaults() {
    constexpr size_t bytes = 256 * 1024;
    stack_t stack = {};
    stack.ss_sp = mapMemory(bytes);
    stack.ss_size = bytes;
    sigaltstack(&stack, nullptr);

    static std::once_flag once;
    std::call_once(once, [] {
        struct sigaction action = {};
        action.sa_sigaction = onFault;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
            sigaction(number, &action, &previous[number]);
    });
}

}  // namespace cu2cl_ref
