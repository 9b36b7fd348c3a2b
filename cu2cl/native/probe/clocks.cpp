// SPDX-License-Identifier: 0BSD
// Makes the program's clocks and random devices read the same in every run, so that its seeds and
// its timings do too. The linker's --wrap sends only the program's own calls here.
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

#include "events.h"

#define SYSTEM_CLOCK _ZNSt6chrono3_V212system_clock3nowEv
#define STEADY_CLOCK _ZNSt6chrono3_V212steady_clock3nowEv
#define RANDOM_DEVICE _ZNSt13random_device9_M_getvalEv
#define JOIN(prefix, name) prefix##name
#define REAL(name) JOIN(__real_, name)
#define WRAP(name) JOIN(__wrap_, name)

extern "C" {
time_t REAL(time)(time_t *);
clock_t REAL(clock)();
int REAL(gettimeofday)(timeval *, void *);
int REAL(clock_gettime)(clockid_t, timespec *);
int REAL(getrusage)(int, rusage *);
clock_t REAL(times)(tms *);
int REAL(nanosleep)(const timespec *, timespec *);
int REAL(usleep)(useconds_t);
unsigned REAL(sleep)(unsigned);
int64_t REAL(SYSTEM_CLOCK)();
int64_t REAL(STEADY_CLOCK)();
unsigned REAL(RANDOM_DEVICE)(void *);
__attribute__((weak)) int REAL(cudaEventElapsedTime)(float *, void *, void *);
__attribute__((weak)) int REAL(cu2clEventElapsedTime)(float *, void *, void *);
}

namespace cu2cl_probe {
namespace {

constexpr int64_t microsecond = 1000, millisecond = 1000 * microsecond, second = 1000 * millisecond;
constexpr int64_t epoch = 1700000000 * second;
constexpr unsigned longTicks = 128, sureTicks = 2048, shortTicks = 16384;

std::atomic<uint64_t> readings;
std::atomic<bool> ranFree;

int64_t realTime() {
    timespec now;
    REAL(clock_gettime)(CLOCK_MONOTONIC, &now);
    return now.tv_sec * second + now.tv_nsec;
}

// One thread's clock, which ticks when it is read. A thread that keeps reading it is waiting for
// time to pass, so in the end it runs at the real rate.
class Clock {
public:
    int64_t read() {
        ++readings;
        if (++ticks_ <= longTicks) return now_ += millisecond;
        int64_t real = realTime(), passed = real - lastReal_;
        lastReal_ = real;
        if (ticks_ <= sureTicks) freeFrom_ = real + 10 * second;
        if (ticks_ <= shortTicks && real < freeFrom_) return now_ += 10 * microsecond;
        ranFree = true;
        return now_ += passed;
    }

    void sleep(int64_t duration) {
        now_ += duration;
        lastReal_ += duration;
    }

private:
    uint64_t ticks_ = 0;
    int64_t now_ = 0, lastReal_ = 0, freeFrom_ = 0;
};

thread_local Clock own;

bool pinsClocks() { return settings().pinned == Pinned::Clocks; }
bool pinsSeeds() { return settings().pinned != Pinned::Nothing; }

timeval asTimeval(int64_t time) { return {time / second, time % second / microsecond}; }

int pinElapsed(int status, float *milliseconds) {
    if (status == 0 && pinsClocks()) {
        ++readings;
        *milliseconds = 1;
    }
    return status;
}

__attribute__((destructor(101))) void recordReadings() {
    record(event("clocks").number("readings", readings).number("ran_free", ranFree));
}

}  // namespace
}  // namespace cu2cl_probe

using namespace cu2cl_probe;

extern "C" {

time_t WRAP(time)(time_t *result) {
    if (!pinsSeeds()) return REAL(time)(result);
    time_t now = (epoch + own.read()) / second;
    if (result) *result = now;
    return now;
}

unsigned WRAP(RANDOM_DEVICE)(void *device) {
    if (!pinsSeeds()) return REAL(RANDOM_DEVICE)(device);
    thread_local uint64_t state = 0;
    ++readings;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return unsigned(state >> 32);
}

clock_t WRAP(clock)() {
    return pinsClocks() ? own.read() / (second / CLOCKS_PER_SEC) : REAL(clock)();
}

int WRAP(gettimeofday)(timeval *now, void *zone) {
    int status = REAL(gettimeofday)(now, zone);
    if (now && pinsClocks()) *now = asTimeval(epoch + own.read());
    return status;
}

int WRAP(clock_gettime)(clockid_t which, timespec *now) {
    int status = REAL(clock_gettime)(which, now);
    if (status == 0 && pinsClocks()) {
        int64_t time = (which == CLOCK_REALTIME ? epoch : 0) + own.read();
        *now = {time / second, time % second};
    }
    return status;
}

int WRAP(getrusage)(int who, rusage *usage) {
    int status = REAL(getrusage)(who, usage);
    if (status == 0 && pinsClocks()) {
        *usage = {};
        usage->ru_utime = asTimeval(own.read());
    }
    return status;
}

clock_t WRAP(times)(tms *usage) {
    if (!pinsClocks()) return REAL(times)(usage);
    clock_t now = own.read() / (second / sysconf(_SC_CLK_TCK));
    if (usage) *usage = {now, 0, 0, 0};
    return now;
}

int WRAP(ftime)(timeb *now) {
    timespec time;
    WRAP(clock_gettime)(CLOCK_REALTIME, &time);
    *now = {time.tv_sec, static_cast<unsigned short>(time.tv_nsec / millisecond), 0, 0};
    return 0;
}

int64_t WRAP(SYSTEM_CLOCK)() { return pinsClocks() ? epoch + own.read() : REAL(SYSTEM_CLOCK)(); }
int64_t WRAP(STEADY_CLOCK)() { return pinsClocks() ? own.read() : REAL(STEADY_CLOCK)(); }
double WRAP(omp_get_wtime)() { return double(pinsClocks() ? own.read() : realTime()) / second; }

int WRAP(cudaEventElapsedTime)(float *milliseconds, void *start, void *end) {
    return pinElapsed(REAL(cudaEventElapsedTime)(milliseconds, start, end), milliseconds);
}

int WRAP(cu2clEventElapsedTime)(float *milliseconds, void *start, void *end) {
    return pinElapsed(REAL(cu2clEventElapsedTime)(milliseconds, start, end), milliseconds);
}

int WRAP(nanosleep)(const timespec *duration, timespec *left) {
    if (duration) own.sleep(duration->tv_sec * second + duration->tv_nsec);
    return REAL(nanosleep)(duration, left);
}

int WRAP(usleep)(useconds_t duration) {
    own.sleep(duration * microsecond);
    return REAL(usleep)(duration);
}

unsigned WRAP(sleep)(unsigned duration) {
    own.sleep(duration * second);
    return REAL(sleep)(duration);
}

}  // extern "C"
