// SPDX-License-Identifier: 0BSD
// The process's side of things: the schedule that was asked for, time, and giving up.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <atomic>

#include "runtime.h"

namespace cu2cl_ref {

Schedule schedule() {
    static const Schedule chosen = [] {
        const char *text = getenv("CU2CL_REFERENCE_SCHEDULE");
        if (!text || !*text) return natural;
        if (text[0] < '0' || text[0] > '3' || text[1])
            giveUp("CU2CL_REFERENCE_SCHEDULE is not 0, 1, 2 or 3");
        return Schedule(text[0] - '0');
    }();
    return chosen;
}

void giveUp(const std::string &reason) {
    static std::atomic<bool> leaving;
    onDevice = false;
    while (leaving.exchange(true)) pause();  // another thread is reporting
    if (cu2cl_probe_give_up) cu2cl_probe_give_up(reason.c_str());
    fflush(stdout);
    fprintf(stderr, "cu2cl: the CPU reference cannot go on: %s\n", reason.c_str());
    _exit(3);
}

std::string describe(Site site) { return site.file + (":" + std::to_string(site.line)); }

void unsupported(const char *what, Site site) {
    onDevice = false;
    giveUp("it uses " + (what + (" at " + describe(site))) + ", which the CPU reference lacks");
}

double seconds() {
    timespec now;
    timespec_get(&now, TIME_UTC);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

void nap(long microseconds) {
    const timespec length = {0, microseconds * 1000};
    clock_nanosleep(CLOCK_MONOTONIC, 0, &length, nullptr);
}

}  // namespace cu2cl_ref
