// SPDX-License-Identifier: 0BSD
// Formats what kernels wrote with cu2cl_printf and cu2cl_assert. log.cl describes the layout.
#include <cstdio>

#include "cu2cl_internal.h"

namespace cu2cl_detail {
namespace {

using Word = cl_ulong;

enum RecordType { Print = 1, Assertion = 2, Trap = 3, BadAddress = 4, Misaligned = 5 };
enum ValueType { Integer = 0, Double = 1, Float = 2, String = 7 };

struct Value {
    Word type = Integer, bits = 0;
    const char *text = nullptr;

    double real() const {
        double wide = 0;
        float narrow;
        cl_uint low = cl_uint(bits);
        std::memcpy(&narrow, &low, sizeof narrow);
        if (type == Double) std::memcpy(&wide, &bits, sizeof wide);
        return type == Float ? narrow : wide;
    }
};

// Yields a record's values in turn, and zeros after the last.
class Values {
public:
    Values(const Word *first, size_t count) : at_(first), left_(count) {}

    Value next() {
        if (!left_) return {};
        --left_;
        Value value{at_[0], at_[1], nullptr};
        at_ += 2;
        if (value.type == String) {
            value.text = reinterpret_cast<const char *>(at_);
            at_ += value.bits / sizeof(Word) + 1;
        }
        return value;
    }

private:
    const Word *at_;
    size_t left_;
};

template <class Argument> void append(std::string &out, const std::string &spec, Argument value) {
    int length = std::snprintf(nullptr, 0, spec.c_str(), value);
    if (length <= 0) return;
    size_t start = out.size();
    out.resize(start + length);
    std::snprintf(&out[start], size_t(length) + 1, spec.c_str(), value);
}

bool isOneOf(char letter, const char *letters) { return letter && std::strchr(letters, letter); }

// Appends the conversion that starts at `percent`, and returns what follows it.
const char *convert(std::string &out, const char *percent, Values &values) {
    std::string spec = "%", size;
    const char *at = percent + 1;
    for (; isOneOf(*at, "#-+ '.*0123456789"); ++at) {
        if (*at != '*') {
            spec += *at;
            continue;
        }
        int number = int(values.next().bits);
        if (spec.back() == '.' && number < 0) {
            spec.pop_back();  // a negative precision counts as none
        } else if (number || spec.back() == '.') {
            spec += std::to_string(number);
        }
    }
    for (; isOneOf(*at, "hlLjzt"); ++at) size += *at;

    char letter = *at;
    if (isOneOf(letter, "diouxX") && !size.empty() && size[0] != 'h') {
        append(out, spec + "ll" + letter, static_cast<long long>(values.next().bits));
    } else if (isOneOf(letter, "diouxXc")) {
        append(out, spec + (letter == 'c' ? "" : size.substr(0, 2)) + letter,
               int(values.next().bits));
    } else if (isOneOf(letter, "aAeEfFgG")) {
        append(out, spec + letter, values.next().real());
    } else if (letter == 'p') {
        append(out, spec + letter, reinterpret_cast<void *>(values.next().bits));
    } else if (letter == 's') {
        const char *text = values.next().text;
        append(out, spec + letter, text ? text : "(null)");
    } else if (letter == '%') {
        out += '%';
    } else {
        out.append(percent, at);  // as in CUDA, what is not a conversion is printed as it stands
        return at;
    }
    return at + 1;
}

std::string format(Values values) {
    std::string out;
    for (const char *at = values.next().text; at && *at;) {
        if (*at == '%') {
            at = convert(out, at, values);
        } else {
            out += *at++;
        }
    }
    return out;
}

// Prints the records that are complete, and returns how many words they took.
size_t printRecords(Device &device, const std::vector<Word> &words) {
    size_t at = 0;
    while (at < words.size() && words[at]) {
        size_t size = words[at] >> 32, count = words[at] >> 8 & 0xff, type = words[at] & 0xff;
        if (!size || size > words.size() - at) break;
        std::string text = format(Values(&words[at] + 1, count));
        if (type == BadAddress || type == Misaligned) {
            warn("%s", text.c_str());
            const bool isOdd = type == Misaligned;
            device.failure = isOdd ? cu2clErrorMisalignedAddress : cu2clErrorIllegalAddress;
        } else if (type == Assertion) {
            std::fflush(stdout);
            std::fputs(text.c_str(), stderr);
            device.failure = cu2clErrorAssert;
        } else if (type == Trap) {
            if (!device.failure) device.failure = cu2clErrorLaunchFailure;
        } else if (!device.failure) {  // under CUDA, the kernels after a failure would not have run
            std::fwrite(text.data(), 1, text.size(), stdout);
        }
        at += size;
    }
    return at;
}

void writeHeader(Device &device, const Allocation &buffer) {
    LogHeader header{};
    header.capacity = cl_uint((buffer.bytes - sizeof header) / sizeof(Word));
    copyNow(device, buffer.start, &header, sizeof header);
}

}  // namespace

Allocation &logBuffer(Device &device) {
    if (!device.log.buffer) {
        // Each record holds its own format, so it is larger than CUDA's.
        constexpr size_t least = 8 << 20, most = 256 << 20, growth = 4;
        size_t asked = device.settings.limits[cu2clLimitPrintfFifoSize];
        size_t bytes = growth * (asked < least ? least : asked > most ? most : asked);
        if (device.simulated) bytes /= 128;  // to find races, it keeps a record for each byte
        AllocationPtr buffer = allocate(Memory::Device, bytes, device);
        fillNow(device, buffer->start, {0}, bytes);
        writeHeader(device, *buffer);
        device.log.buffer = buffer;
        ++state().blocksVersion;
    }
    return *device.log.buffer;
}

// Kernels of other streams may still be writing. Their records wait for a later call, and the
// buffer is emptied only once they have all finished.
void printLog(Device &device) {
    Log &log = device.log;
    for (auto &[id, stream] : state().streams) {
        if (stream->logging && &stream->device == &device) stream->end();
    }
    if (log.writers.empty()) return;
    bool idle = true;
    for (const Event &writer : log.writers) idle = idle && writer.done();
    if (idle) log.writers.clear();

    LogHeader header;
    copyNow(device, &header, log.buffer->start, sizeof header);
    if (!header.used) return;
    char *records = log.buffer->start + sizeof header;
    size_t used = header.used < header.capacity ? header.used : header.capacity;
    if (used > log.printed) {
        std::vector<Word> words(used - log.printed);
        copyNow(device, words.data(), records + log.printed * sizeof(Word),
                words.size() * sizeof(Word));
        log.printed += printRecords(device, words);
    }
    if (header.lost > log.lostReported) {
        std::fflush(stdout);
        warn("%u messages from kernels were lost, because the printf buffer was full. Synchronise "
             "more often, or raise cu2clLimitPrintfFifoSize.",
             header.lost - log.lostReported);
        log.lostReported = header.lost;
    }
    if (header.failed && !device.failure && (idle || header.lost)) {
        warn("an assertion failed in a kernel");
        device.failure = cu2clErrorAssert;
    }
    if (!idle) return;
    fillNow(device, records, {0}, used * sizeof(Word));
    writeHeader(device, *log.buffer);
    log.printed = log.lostReported = 0;
}

}  // namespace cu2cl_detail
