// What the two kernel clocks share: the talk with clock.py, over the socket KERNEL_CLOCK_SOCKET.
//
// At its first launch a program says "ready" and waits for a number of launches. For 0 it runs to
// its end and says how many it made. Otherwise, after that many, it gives a line of nanoseconds
// and name for each kernel, then "end", and stays still until the socket closes.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

class Talk {
public:
    void beforeLaunch() {
        if (channel) return;
        const char *socket = std::getenv("KERNEL_CLOCK_SOCKET");
        channel = socket ? fdopen(std::atoi(socket), "w") : nullptr;
        if (!channel) fail("KERNEL_CLOCK_SOCKET is not a socket");
        say("ready");
        char number[32] = {};
        if (read(fileno(channel), number, sizeof number - 1) <= 0) _exit(1);
        wanted = std::atol(number);
    }

    // Whether this launch was the last to time.
    bool afterLaunch() { return ++launches == wanted; }

    bool isTiming() const { return wanted > 0; }

    void report(const char *kernel, std::uint64_t nanoseconds) {
        std::fprintf(channel, "%llu %s\n", static_cast<unsigned long long>(nanoseconds), kernel);
    }

    [[noreturn]] void finish() {
        say("end");
        for (char byte; read(fileno(channel), &byte, 1) > 0;) {}
        _exit(0);
    }

    [[noreturn]] static void fail(const char *reason) {
        std::fprintf(stderr, "kernel clock: %s\n", reason);
        _exit(1);
    }

    ~Talk() {
        if (channel) std::fprintf(channel, "launches %ld\n", launches);
    }

private:
    void say(const char *line) {
        std::fprintf(channel, "%s\n", line);
        std::fflush(channel);
    }

    std::FILE *channel = nullptr;
    long wanted = 0, launches = 0;
};
