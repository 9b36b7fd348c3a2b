// SPDX-License-Identifier: 0BSD
// Reads the probe's settings, and writes its record.
#include "events.h"

#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace cu2cl_probe {
namespace {

long long setting(const char *name, long long otherwise) {
    const char *text = std::getenv(name);
    return text ? std::atoll(text) : otherwise;
}

Settings readSettings() {
    Settings read;
    read.folder = std::getenv("CU2CL_PROBE");
    if (!read.folder) return read;
    read.traceLimit = setting("CU2CL_PROBE_TRACE", 0);
    read.deviceFill = int(setting("CU2CL_PROBE_FILL", -1));
    read.hostFill = int(setting("CU2CL_PROBE_HOST_FILL", -1));
    read.pinned = Pinned(setting("CU2CL_PROBE_PIN", 0));
    return read;
}

[[noreturn]] void cannotWrite() {
    std::fprintf(stderr, "cu2cl: cannot write the trace: %s\n", std::strerror(errno));
    _exit(3);
}

// A program that this one starts, even another copy of it, must not write into the same record.
__attribute__((constructor(101))) void claimFolder() {
    if (!settings().folder) return;
    record(event("start").number("version", 1));
    unsetenv("CU2CL_PROBE");
}

}  // namespace

const Settings &settings() {
    static const Settings read = readSettings();
    return read;
}

int createInFolder(const char *name) {
    std::string path = std::string(settings().folder) + "/" + name;
    int flags = O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC;
    int file = int(syscall(SYS_openat, AT_FDCWD, path.c_str(), flags, 0600));
    if (file < 0) cannotWrite();
    return file;
}

void writeAll(int file, const void *bytes, size_t count) {
    for (const char *next = static_cast<const char *>(bytes); count;) {
        ssize_t written = write(file, next, count);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) cannotWrite();
        next += written;
        count -= size_t(written);
    }
}

uint64_t linkAddress(const void *address) {
    static const uintptr_t base = [] {
        uintptr_t first = 0;
        auto takeFirst = [](dl_phdr_info *object, size_t, void *result) {
            *static_cast<uintptr_t *>(result) = object->dlpi_addr;
            return 1;
        };
        dl_iterate_phdr(takeFirst, &first);
        return first;
    }();
    return address ? uintptr_t(address) - base : 0;
}

Object &Object::raw(const char *key, const std::string &json) {
    members_ += (members_.empty() ? "\"" : ",\"") + std::string(key) + "\":" + json;
    return *this;
}

std::string Object::quoted(const char *text) {
    if (!text) return "null";
    std::string json = "\"";
    for (; *text; ++text) {
        unsigned char byte = *text;
        char escape[8];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
            std::snprintf(escape, sizeof escape, "\\u%04x", byte);
            json += escape;
        } else {
            json += char(byte);
        }
    }
    return json + "\"";
}

void record(const Object &event) {
    if (!settings().folder) return;
    static const int file = createInFolder("events.jsonl");
    std::string line = event.json() + "\n";
    writeAll(file, line.data(), line.size());
}

}  // namespace cu2cl_probe

using namespace cu2cl_probe;

int cu2cl_probe_fill(void) { return settings().deviceFill; }

void cu2cl_probe_device(const char *name) { record(event("device").text("name", name)); }

void cu2cl_probe_no_device(void) { record(event("no device")); }

void cu2cl_probe_refused(const char *reason) { record(event("refused").text("reason", reason)); }

void cu2cl_probe_own_source(const void *stub, const char *source, const char *routes) {
    Object own = event("own source").number("stub", linkAddress(stub)).text("source", source);
    record(own.raw("routes", routes ? routes : "null"));
}

void cu2cl_probe_unlike_gpu(const char *what, const char *file, unsigned line) {
    record(event("unlike gpu").text("what", what).text("file", file).number("line", line));
}

void cu2cl_probe_unseen_graph(void) {
    static const bool recorded = (record(event("unseen graph")), true);
    (void)recorded;
}

void cu2cl_probe_give_up(const char *reason) {
    record(event("give up").text("reason", reason));
    std::fflush(stdout);
    std::fprintf(stderr, "cu2cl: error[E501]: the original cannot be run here: %s\n", reason);
    _exit(3);
}

void cu2cl_probe_describe(const cu2cl_probe_kernel *kernel) {
    if (!settings().traceLimit) return;
    static const char *lastSource = nullptr;  // a module's kernels come together
    if (kernel->source != lastSource) {
        Object module = event("module").text("path", kernel->module);
        record(module.text("source", kernel->source).text("options", kernel->options));
        lastSource = kernel->source;
    }
    std::vector<const char *> variables;
    for (auto name = kernel->variables; *name; ++name) variables.push_back(*name);
    std::vector<size_t> alignments(kernel->alignments,
                                   kernel->alignments + std::strlen(kernel->parameters));
    record(event("kernel")
               .number("stub", linkAddress(kernel->stub))
               .text("name", kernel->name)
               .text("module", kernel->module)
               .text("parameters", kernel->parameters)
               .raw("alignments", list(alignments, [](size_t n) { return std::to_string(n); }))
               .raw("variables", list(variables, Object::quoted))
               .number("dynamic_shared", kernel->dynamicShared)
               .number("log", kernel->log)
               .number("packed", kernel->packed));
}
