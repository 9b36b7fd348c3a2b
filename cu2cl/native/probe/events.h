// SPDX-License-Identifier: 0BSD
// The probe's settings, and its record of a run: one JSON object a line, in `events.jsonl`.
//
// The probe may be called before any constructor and after every destructor. So its state is made
// on first use and never destroyed.
#ifndef CU2CL_PROBE_EVENTS_H
#define CU2CL_PROBE_EVENTS_H

#include <cstdint>
#include <string>

#include "cu2cl_probe.h"

namespace cu2cl_probe {

enum class Pinned { Nothing, Seeds, Clocks };

// From the environment. With no folder, the probe changes nothing.
struct Settings {
    const char *folder = nullptr;     // CU2CL_PROBE
    uint64_t traceLimit = 0;          // CU2CL_PROBE_TRACE, in bytes
    int deviceFill = -1;              // CU2CL_PROBE_FILL
    int hostFill = -1;                // CU2CL_PROBE_HOST_FILL
    Pinned pinned = Pinned::Nothing;  // CU2CL_PROBE_PIN
};

const Settings &settings();

int createInFolder(const char *name);
void writeAll(int file, const void *bytes, size_t count);

// An address as the program's symbol table has it.
uint64_t linkAddress(const void *address);

// Bytes of standard output, whether or not they are still in a buffer.
uint64_t printedSoFar();

class Object {
public:
    Object &number(const char *key, uint64_t value) { return raw(key, std::to_string(value)); }
    Object &text(const char *key, const char *value) { return raw(key, quoted(value)); }
    Object &raw(const char *key, const std::string &json);
    std::string json() const { return "{" + members_ + "}"; }

    // Each byte becomes the character of that number.
    static std::string quoted(const char *text);

private:
    std::string members_;
};

template <class Items, class Convert> std::string list(const Items &items, Convert convert) {
    std::string json;
    for (const auto &item : items) json += (json.empty() ? "" : ",") + convert(item);
    return "[" + json + "]";
}

inline Object event(const char *kind) { return Object().text("event", kind); }

// Writes at once, so that a crash loses nothing.
void record(const Object &event);

}  // namespace cu2cl_probe

#endif
