// SPDX-License-Identifier: 0BSD
// NVTX's C++ interface. Ranges and marks do nothing; colours and categories keep their values.
#ifndef CU2CL_NVTX3_H
#define CU2CL_NVTX3_H
#pragma GCC system_header

#include <cstddef>
#include <memory>
#include <string>

#include "cu2cl_nvtx.h"

namespace nvtx3 {
inline namespace v1 {

class domain {
public:
    struct global {};
    template <class Tag = global> static const domain &get() {
        static const domain only{};
        return only;
    }
    operator nvtxDomainHandle_t() const { return nullptr; }
};

struct rgb {
    using component_type = uint8_t;
    constexpr rgb(uint8_t r, uint8_t g, uint8_t b) : red(r), green(g), blue(b) {}
    uint8_t red, green, blue;
};

struct argb : rgb {
    constexpr argb(uint8_t a, uint8_t r, uint8_t g, uint8_t b) : rgb(r, g, b), alpha(a) {}
    uint8_t alpha;
};

class color {
public:
    using value_type = uint32_t;
    constexpr explicit color(uint32_t value) : value_(value) {}
    constexpr color(argb c)
        : value_(uint32_t(c.alpha) << 24 | c.red << 16 | c.green << 8 | c.blue) {}
    constexpr color(rgb c) : color(argb(255, c.red, c.green, c.blue)) {}
    constexpr uint32_t get_value() const { return value_; }
    constexpr nvtxColorType_t get_type() const { return NVTX_COLOR_ARGB; }

private:
    uint32_t value_;
};

class category {
public:
    using id_type = uint32_t;
    constexpr explicit category(uint32_t id) : id_(id) {}
    constexpr uint32_t get_id() const { return id_; }

private:
    uint32_t id_;
};

template <class Domain = domain::global> struct named_category_in : category {
    template <class Name> named_category_in(uint32_t id, const Name &) : category(id) {}
    template <class Tag> static const named_category_in &get() {
        static const named_category_in only(Tag::id, nullptr);
        return only;
    }
};

template <class Domain = domain::global> struct registered_string_in {
    template <class Text> explicit registered_string_in(const Text &) {}
    template <class Tag> static const registered_string_in &get() {
        static const registered_string_in only(nullptr);
        return only;
    }
    nvtxStringHandle_t get_handle() const { return nullptr; }
};

struct message {
    template <class Text> constexpr message(const Text &) {}
    constexpr message(nvtxMessageType_t, const nvtxMessageValue_t &) {}
};

struct payload {
    template <class... Value> constexpr explicit payload(const Value &...) {}
};

class event_attributes {
public:
    using value_type = nvtxEventAttributes_t;
    constexpr event_attributes() {}
    template <class... Parts> constexpr explicit event_attributes(const Parts &...) {}
    constexpr const nvtxEventAttributes_t *get() const { return &blank_; }

private:
    nvtxEventAttributes_t blank_{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
};

// The destructors keep compilers from calling a range an unused variable.
template <class Domain = domain::global> struct scoped_range_in {
    scoped_range_in() {}
    template <class... Parts> explicit scoped_range_in(const Parts &...) {}
    ~scoped_range_in() {}
};

template <class Domain = domain::global> struct unique_range_in {
    unique_range_in() {}
    template <class... Parts> explicit unique_range_in(const Parts &...) {}
    ~unique_range_in() {}
};

using named_category = named_category_in<>;
using registered_string = registered_string_in<>;
using scoped_range = scoped_range_in<>;
using unique_range = unique_range_in<>;

class range_handle {
public:
    using value_type = nvtxRangeId_t;
    constexpr range_handle(std::nullptr_t = nullptr) : id_(0) {}
    constexpr explicit range_handle(nvtxRangeId_t id) : id_(id) {}
    constexpr nvtxRangeId_t get_value() const { return id_; }
    constexpr explicit operator bool() const { return id_ != 0; }
    friend constexpr bool operator==(range_handle a, range_handle b) { return a.id_ == b.id_; }
    friend constexpr bool operator!=(range_handle a, range_handle b) { return a.id_ != b.id_; }

private:
    nvtxRangeId_t id_;
};

template <class Domain = domain::global, class... Parts>
range_handle start_range_in(const Parts &...) { return nullptr; }
template <class... Parts> range_handle start_range(const Parts &...) { return nullptr; }
template <class Domain = domain::global> void end_range_in(range_handle) {}
inline void end_range(range_handle) {}

template <class Domain = domain::global, class... Parts> void mark_in(const Parts &...) {}
template <class... Parts> void mark(const Parts &...) {}

}  // namespace v1
}  // namespace nvtx3

// Uses may leave out the semicolon. A condition is evaluated, since it may have effects.
#define NVTX3_FUNC_RANGE() (void)0;
#define NVTX3_FUNC_RANGE_IN(Domain) (void)0;
#define NVTX3_FUNC_RANGE_IF(condition) (void)(condition);
#define NVTX3_FUNC_RANGE_IF_IN(Domain, condition) (void)(condition);
#define NVTX3_V1_FUNC_RANGE NVTX3_FUNC_RANGE
#define NVTX3_V1_FUNC_RANGE_IN NVTX3_FUNC_RANGE_IN
#define NVTX3_V1_FUNC_RANGE_IF NVTX3_FUNC_RANGE_IF
#define NVTX3_V1_FUNC_RANGE_IF_IN NVTX3_FUNC_RANGE_IF_IN

#endif
