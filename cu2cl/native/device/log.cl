// SPDX-License-Identifier: 0BSD
// printf and assert for kernels. They write records to a buffer, which the host formats when it
// synchronises. Both need `__global cu2cl_log_t *cu2cl_log` in scope.
//
// Public: cu2cl_log_t, cu2cl_printf, cu2cl_assert, cu2cl_trap and cu2cl_report.
#ifndef CU2CL_LOG_CL
#define CU2CL_LOG_CL

// Records follow the header, in 8-byte words. A record's first word, written last, is
// size << 32 | number of values << 8 | type. Each value is a type and its bits. For a string the
// bits are its length, and the text follows, with a terminator. The first value is the format.
typedef struct {
    uint used, capacity;  // in words
    uint lost;            // records that did not fit
    uint failed;          // whether an assertion has, even if its record was lost
    uint roll, arrivals;  // see grid.cl
} cu2cl_log_t;

enum { CU2CL_LOG_PRINT = 1, CU2CL_LOG_ASSERTION = 2, CU2CL_LOG_TRAP = 3 };

enum {
    CU2CL_LOG_INTEGER, CU2CL_LOG_DOUBLE, CU2CL_LOG_FLOAT,
    CU2CL_LOG_GLOBAL, CU2CL_LOG_CONSTANT, CU2CL_LOG_LOCAL, CU2CL_LOG_PRIVATE,  // pointers
    CU2CL_LOG_STRING
};

// An argument as (type, bits).
#define CU2CL_LOG_VALUE(parameter, type, bits) \
    static inline __attribute__((overloadable)) ulong2 cu2cl_log_value(parameter) { \
        return (ulong2)((ulong)type, (ulong)(bits)); \
    }
CU2CL_LOG_VALUE(int cu2cl_x, CU2CL_LOG_INTEGER, cu2cl_x)
CU2CL_LOG_VALUE(uint cu2cl_x, CU2CL_LOG_INTEGER, cu2cl_x)
CU2CL_LOG_VALUE(long cu2cl_x, CU2CL_LOG_INTEGER, cu2cl_x)
CU2CL_LOG_VALUE(ulong cu2cl_x, CU2CL_LOG_INTEGER, cu2cl_x)
CU2CL_LOG_VALUE(float cu2cl_x, CU2CL_LOG_FLOAT, as_uint(cu2cl_x))
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CU2CL_LOG_VALUE(double cu2cl_x, CU2CL_LOG_DOUBLE, as_ulong(cu2cl_x))
#endif
CU2CL_LOG_VALUE(const volatile __global void *cu2cl_x, CU2CL_LOG_GLOBAL, (size_t)cu2cl_x)
CU2CL_LOG_VALUE(const __constant void *cu2cl_x, CU2CL_LOG_CONSTANT, (size_t)cu2cl_x)
CU2CL_LOG_VALUE(const volatile __private void *cu2cl_x, CU2CL_LOG_PRIVATE, (size_t)cu2cl_x)
#undef CU2CL_LOG_VALUE

static inline __attribute__((overloadable)) ulong2
cu2cl_log_value(const volatile __local void *cu2cl_x) {
    volatile size_t cu2cl_bits = (size_t)cu2cl_x;  // PoCL crashes on a constant vector of this
    return (ulong2)((ulong)CU2CL_LOG_LOCAL, (ulong)cu2cl_bits);
}

// Zero is a valid address in every space but the global one.
static inline bool cu2cl_log_is_text(ulong2 cu2cl_value) {
    return cu2cl_value.s0 > CU2CL_LOG_GLOBAL ||
           (cu2cl_value.s0 == CU2CL_LOG_GLOBAL && cu2cl_value.s1 != 0);
}

static inline char cu2cl_log_letter(ulong2 cu2cl_text, uint cu2cl_index) {
    size_t cu2cl_at = (size_t)cu2cl_text.s1 + cu2cl_index;
    if (cu2cl_text.s0 == CU2CL_LOG_CONSTANT) return *(const __constant char *)cu2cl_at;
    if (cu2cl_text.s0 == CU2CL_LOG_LOCAL) return *(const __local char *)cu2cl_at;
    if (cu2cl_text.s0 == CU2CL_LOG_PRIVATE) return *(const __private char *)cu2cl_at;
    return *(const __global char *)cu2cl_at;
}

static inline bool cu2cl_log_is_modifier(char cu2cl_c) {
    return cu2cl_c == '#' || cu2cl_c == '-' || cu2cl_c == '+' || cu2cl_c == ' ' ||
           cu2cl_c == '\'' || cu2cl_c == 'h' || cu2cl_c == 'l' || cu2cl_c == 'L' ||
           cu2cl_c == 'j' || cu2cl_c == 'z' || cu2cl_c == 't';
}

// Turns a pointer into a string to copy, with its length in the upper half of the type. Returns the
// number of words that the text takes.
static inline uint cu2cl_log_measure(ulong2 *cu2cl_value, uint cu2cl_limit) {
    if (!cu2cl_log_is_text(*cu2cl_value)) return 0;
    uint cu2cl_length = 0;
    while (cu2cl_length < cu2cl_limit && cu2cl_log_letter(*cu2cl_value, cu2cl_length)) {
        ++cu2cl_length;
    }
    (*cu2cl_value).s0 |= (ulong)(cu2cl_length + 1) << 32;
    return cu2cl_length / 8 + 1;
}

// Only the format tells a string from a pointer, and how much of it may be read.
static inline uint cu2cl_log_measure_strings(ulong2 *cu2cl_values, uint cu2cl_count) {
    const ulong2 cu2cl_format = cu2cl_values[0];
    uint cu2cl_words = cu2cl_log_measure(cu2cl_values, UINT_MAX);
    uint cu2cl_next = 1, cu2cl_precision = UINT_MAX;
    bool cu2cl_inside = false;
    for (uint cu2cl_i = 0; cu2cl_next < cu2cl_count; ++cu2cl_i) {
        char cu2cl_c = cu2cl_log_letter(cu2cl_format, cu2cl_i);
        if (cu2cl_c == 0) break;
        if (cu2cl_c == '%' || !cu2cl_inside) {
            cu2cl_inside = cu2cl_c == '%' && !cu2cl_inside;
            cu2cl_precision = UINT_MAX;
        } else if (cu2cl_c == '.') {
            cu2cl_precision = 0;
        } else if (cu2cl_c == '*') {
            if (cu2cl_precision == 0) cu2cl_precision = (uint)cu2cl_values[cu2cl_next].s1;
            ++cu2cl_next;
        } else if (cu2cl_c >= '0' && cu2cl_c <= '9') {
            if (cu2cl_precision != UINT_MAX) cu2cl_precision = cu2cl_precision * 10 + cu2cl_c - '0';
        } else if (!cu2cl_log_is_modifier(cu2cl_c)) {
            if (cu2cl_c == 's') {
                cu2cl_words += cu2cl_log_measure(cu2cl_values + cu2cl_next, cu2cl_precision);
            }
            ++cu2cl_next;
            cu2cl_inside = false;
        }
    }
    return cu2cl_words;
}

// Returns what CUDA's printf does: the number of arguments after the format, or -1 without one.
// One copy serves all calls, which keeps kernels quick to build.
static __attribute__((noinline)) int cu2cl_log_write(__global cu2cl_log_t *cu2cl_log,
                                                     uint cu2cl_type, uint cu2cl_count,
                                                     ulong2 *cu2cl_values) {
    volatile __global cu2cl_log_t *cu2cl_header = cu2cl_log;
    if (!cu2cl_log_is_text(cu2cl_values[0])) return -1;
    if (cu2cl_type != CU2CL_LOG_PRINT) atomic_or(&cu2cl_header->failed, 1);

    // Looking first keeps a full buffer's count from growing until it wraps.
    uint cu2cl_size = 1 + 2 * cu2cl_count + cu2cl_log_measure_strings(cu2cl_values, cu2cl_count);
    uint cu2cl_start = atomic_or(&cu2cl_header->used, 0), cu2cl_capacity = cu2cl_log->capacity;
    if (cu2cl_start < cu2cl_capacity) cu2cl_start = atomic_add(&cu2cl_header->used, cu2cl_size);
    if (cu2cl_start >= cu2cl_capacity || cu2cl_size > cu2cl_capacity - cu2cl_start) {
        atomic_inc(&cu2cl_header->lost);
        return cu2cl_count - 1;
    }

    __global ulong *cu2cl_record = (__global ulong *)(cu2cl_log + 1) + cu2cl_start;
    __global ulong *cu2cl_out = cu2cl_record + 1;
    for (uint cu2cl_i = 0; cu2cl_i < cu2cl_count; ++cu2cl_i) {
        ulong2 cu2cl_value = cu2cl_values[cu2cl_i];
        bool cu2cl_is_string = cu2cl_value.s0 >> 32;
        uint cu2cl_length = (uint)(cu2cl_value.s0 >> 32) - 1;
        *cu2cl_out++ = cu2cl_is_string ? (ulong)CU2CL_LOG_STRING : cu2cl_value.s0;
        *cu2cl_out++ = cu2cl_is_string ? (ulong)cu2cl_length : cu2cl_value.s1;
        if (!cu2cl_is_string) continue;
        cu2cl_value.s0 &= 0xff;
        for (uint cu2cl_j = 0; cu2cl_j < cu2cl_length; ++cu2cl_j) {  // the host has zeroed the rest
            ((__global char *)cu2cl_out)[cu2cl_j] = cu2cl_log_letter(cu2cl_value, cu2cl_j);
        }
        cu2cl_out += cu2cl_length / 8 + 1;
    }
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *(volatile __global ulong *)cu2cl_record =
        (ulong)cu2cl_size << 32 | cu2cl_count << 8 | cu2cl_type;
    return cu2cl_count - 1;
}

// CU2CL_LOG_n converts n arguments.
#define CU2CL_LOG_1(x) cu2cl_log_value(x)
#define CU2CL_LOG_2(x, rest...) cu2cl_log_value(x), CU2CL_LOG_1(rest)
#define CU2CL_LOG_3(x, rest...) cu2cl_log_value(x), CU2CL_LOG_2(rest)
#define CU2CL_LOG_4(x, rest...) cu2cl_log_value(x), CU2CL_LOG_3(rest)
#define CU2CL_LOG_5(x, rest...) cu2cl_log_value(x), CU2CL_LOG_4(rest)
#define CU2CL_LOG_6(x, rest...) cu2cl_log_value(x), CU2CL_LOG_5(rest)
#define CU2CL_LOG_7(x, rest...) cu2cl_log_value(x), CU2CL_LOG_6(rest)
#define CU2CL_LOG_8(x, rest...) cu2cl_log_value(x), CU2CL_LOG_7(rest)
#define CU2CL_LOG_9(x, rest...) cu2cl_log_value(x), CU2CL_LOG_8(rest)
#define CU2CL_LOG_10(x, rest...) cu2cl_log_value(x), CU2CL_LOG_9(rest)
#define CU2CL_LOG_11(x, rest...) cu2cl_log_value(x), CU2CL_LOG_10(rest)
#define CU2CL_LOG_12(x, rest...) cu2cl_log_value(x), CU2CL_LOG_11(rest)
#define CU2CL_LOG_13(x, rest...) cu2cl_log_value(x), CU2CL_LOG_12(rest)
#define CU2CL_LOG_14(x, rest...) cu2cl_log_value(x), CU2CL_LOG_13(rest)
#define CU2CL_LOG_15(x, rest...) cu2cl_log_value(x), CU2CL_LOG_14(rest)
#define CU2CL_LOG_16(x, rest...) cu2cl_log_value(x), CU2CL_LOG_15(rest)
#define CU2CL_LOG_17(x, rest...) cu2cl_log_value(x), CU2CL_LOG_16(rest)
#define CU2CL_LOG_18(x, rest...) cu2cl_log_value(x), CU2CL_LOG_17(rest)
#define CU2CL_LOG_19(x, rest...) cu2cl_log_value(x), CU2CL_LOG_18(rest)
#define CU2CL_LOG_20(x, rest...) cu2cl_log_value(x), CU2CL_LOG_19(rest)
#define CU2CL_LOG_21(x, rest...) cu2cl_log_value(x), CU2CL_LOG_20(rest)
#define CU2CL_LOG_22(x, rest...) cu2cl_log_value(x), CU2CL_LOG_21(rest)
#define CU2CL_LOG_23(x, rest...) cu2cl_log_value(x), CU2CL_LOG_22(rest)
#define CU2CL_LOG_24(x, rest...) cu2cl_log_value(x), CU2CL_LOG_23(rest)
#define CU2CL_LOG_25(x, rest...) cu2cl_log_value(x), CU2CL_LOG_24(rest)
#define CU2CL_LOG_26(x, rest...) cu2cl_log_value(x), CU2CL_LOG_25(rest)
#define CU2CL_LOG_27(x, rest...) cu2cl_log_value(x), CU2CL_LOG_26(rest)
#define CU2CL_LOG_28(x, rest...) cu2cl_log_value(x), CU2CL_LOG_27(rest)
#define CU2CL_LOG_29(x, rest...) cu2cl_log_value(x), CU2CL_LOG_28(rest)
#define CU2CL_LOG_30(x, rest...) cu2cl_log_value(x), CU2CL_LOG_29(rest)
#define CU2CL_LOG_31(x, rest...) cu2cl_log_value(x), CU2CL_LOG_30(rest)
#define CU2CL_LOG_32(x, rest...) cu2cl_log_value(x), CU2CL_LOG_31(rest)
#define CU2CL_LOG_33(x, rest...) cu2cl_log_value(x), CU2CL_LOG_32(rest)

#define CU2CL_LOG_PICK(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, \
    _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, count, \
    rest...) count
#define CU2CL_LOG_COUNT(rest...) CU2CL_LOG_PICK(rest, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, \
    23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)

// A statement expression, because compilers disagree on the address space of a compound literal.
#define CU2CL_LOG_CALL(type, count, rest...) ({ \
        ulong2 cu2cl_log_values[count] = {CU2CL_LOG_##count(rest)}; \
        cu2cl_log_write(cu2cl_log, type, count, cu2cl_log_values); \
    })
#define CU2CL_LOG_RECORD(type, count, rest...) CU2CL_LOG_CALL(type, count, rest)

// CUDA's printf: a format and up to 32 arguments.
#define cu2cl_printf(rest...) \
    CU2CL_LOG_RECORD(CU2CL_LOG_PRINT, CU2CL_LOG_COUNT(rest), rest)

// Reports that what the text says does not hold, and is false. NDEBUG leaves it in.
#define cu2cl_fail(text) \
    (CU2CL_LOG_CALL( \
        CU2CL_LOG_ASSERTION, 11, \
        "%s:%d: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", \
        __FILE__, __LINE__, __func__, get_group_id(0), get_group_id(1), get_group_id(2), \
        get_local_id(0), get_local_id(1), get_local_id(2), text), false)

// Fails the launch as an assertion does, but whatever NDEBUG says. It does not name the thread,
// since PoCL inlines every function that asks for it, and a recursion may end here 1000 times.
#define cu2cl_report(message) CU2CL_LOG_CALL(CU2CL_LOG_ASSERTION, 2, "cu2cl: %s\n", message)

// Fails the launch without a word. The caller should return.
#define cu2cl_trap() ((void)CU2CL_LOG_CALL(CU2CL_LOG_TRAP, 1, "trap"))

// True if the condition holds. If not, it reports the failure, and the caller should return.
#ifdef NDEBUG
#define cu2cl_assert(rest...) true
#else
#define cu2cl_assert(rest...) ((rest) ? true : cu2cl_fail(#rest))
#endif

#endif
