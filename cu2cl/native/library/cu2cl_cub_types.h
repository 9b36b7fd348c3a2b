// SPDX-License-Identifier: 0BSD
// CUB's small types, operators and macros.
#ifndef CU2CL_CUB_TYPES_H
#define CU2CL_CUB_TYPES_H
#pragma GCC system_header

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <iterator>

#include "cu2cl_functional.h"

// That of CUDA 12.0, which the runtime reports. Later names are here too.
#define CUB_VERSION 200001
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 0
#define CUB_SUBMINOR_VERSION 1

#define CUB_PTX_WARP_THREADS 32
#define CUB_PTX_LOG_WARP_THREADS 5
#define CUB_WARP_THREADS(architecture) 32
#define CUB_LOG_WARP_THREADS(architecture) 5
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_QUOTIENT_FLOOR(a, b) ((a) / (b))
#define CUB_QUOTIENT_CEILING(a, b) (((a) + (b) - 1) / (b))
#define CUB_ROUND_UP_NEAREST(a, b) (CUB_QUOTIENT_CEILING(a, b) * (b))
#define CUB_ROUND_DOWN_NEAREST(a, b) (CUB_QUOTIENT_FLOOR(a, b) * (b))

#ifndef CubDebug
#define CubDebug(call) cub::Debug((cudaError_t)(call), __FILE__, __LINE__)
#endif
#ifndef CubDebugExit
#define CubDebugExit(call) \
    if (CubDebug(call)) { exit(1); }
#endif

namespace cub {

// It also clears the thread's last error, and gives that one if `error` is none.
inline cudaError_t Debug(cudaError_t error, const char *file, int line) {
    cudaError_t last = cudaGetLastError();
    if (error == cudaSuccess) error = last;
#if defined(CUB_STDERR) || defined(DEBUG) || defined(_DEBUG)
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA error %d [%s, %d]: %s\n", (int)error, file, line,
                cudaGetErrorString(error));
    }
#endif
    return error;
}

// ---- Types ----

struct NullType {};

template <int Value> struct Int2Type {
    enum { VALUE = Value };
};
template <int Value> struct PowerOfTwo {
    enum { VALUE = (Value & (Value - 1)) == 0 };
};
// Rounded up.
template <int Value> struct Log2 {
    enum { VALUE = 1 + Log2<(Value + 1) / 2>::VALUE };
};
template <> struct Log2<1> {
    enum { VALUE = 0 };
};
template <> struct Log2<0> : Log2<1> {};

template <class Dividend, class Divisor>
__host__ __device__ constexpr Dividend DivideAndRoundUp(Dividend a, Divisor b) {
    return (Dividend)(a / b + (a % b != 0));
}

template <class KeyType, class ValueType> struct KeyValuePair {
    using Key = KeyType;
    using Value = ValueType;

    Key key;
    Value value;

    KeyValuePair() = default;
    __host__ __device__ KeyValuePair(const Key &first, const Value &second)
        : key(first), value(second) {}
    __host__ __device__ bool operator!=(const KeyValuePair &other) const {
        return value != other.value || key != other.key;
    }
};

template <class T> struct DoubleBuffer {
    T *d_buffers[2];
    int selector;

    __host__ __device__ DoubleBuffer() : d_buffers{nullptr, nullptr}, selector(0) {}
    __host__ __device__ DoubleBuffer(T *current, T *alternate)
        : d_buffers{current, alternate}, selector(0) {}
    __host__ __device__ T *Current() { return d_buffers[selector]; }
    __host__ __device__ T *Alternate() { return d_buffers[selector ^ 1]; }
};

template <class T> struct Uninitialized {
    alignas(T) unsigned char storage[sizeof(T)];

    __host__ __device__ T &Alias() { return *reinterpret_cast<T *>(storage); }
};

// An initial value that is read on the device, when the algorithm runs.
template <class T, class Iterator = T *> struct FutureValue {
    using value_type = T;
    using iterator_type = Iterator;

    Iterator place;

    explicit __host__ __device__ FutureValue(Iterator where) : place(where) {}
    __host__ __device__ operator T() const { return *place; }
};

template <class T> struct NumericTraits {
    static_assert(std::numeric_limits<T>::is_specialized, "this type needs std::numeric_limits");

    static __host__ __device__ constexpr T Max() { return std::numeric_limits<T>::max(); }
    static __host__ __device__ constexpr T Lowest() { return std::numeric_limits<T>::lowest(); }
};
template <> struct NumericTraits<__half> {
    static __host__ __device__ __half Max() { return __ushort_as_half(0x7bff); }
    static __host__ __device__ __half Lowest() { return __ushort_as_half(0xfbff); }
};
template <> struct NumericTraits<__nv_bfloat16> {
    static __host__ __device__ __nv_bfloat16 Max() { return __ushort_as_bfloat16(0x7f7f); }
    static __host__ __device__ __nv_bfloat16 Lowest() { return __ushort_as_bfloat16(0xff7f); }
};
template <class T> struct Traits : NumericTraits<std::remove_cv_t<T>> {};
template <class T> struct FpLimits : NumericTraits<T> {};

// ---- Operators ----

struct Sum {
    using commutative = void;  // for numbers, which lets a scan take a shorter way

    template <class Left, class Right>
    __host__ __device__ constexpr auto operator()(const Left &a, const Right &b) const {
        return a + b;
    }
};

#define CU2CL_CUB_OPERATOR(Name, Result, expression)                                         \
    struct Name {                                                                            \
        template <class Left, class Right>                                                   \
        __host__ __device__ constexpr auto operator()(const Left &a, const Right &b) const   \
            -> Result {                                                                      \
            return expression;                                                               \
        }                                                                                    \
    };
CU2CL_CUB_OPERATOR(Difference, decltype(a - b), a - b)
CU2CL_CUB_OPERATOR(Division, decltype(a / b), a / b)
CU2CL_CUB_OPERATOR(Equality, bool, a == b)
CU2CL_CUB_OPERATOR(Inequality, bool, a != b)
CU2CL_CUB_OPERATOR(Max, std::decay_t<decltype(true ? a : b)>, b > a ? b : a)
CU2CL_CUB_OPERATOR(Min, std::decay_t<decltype(true ? a : b)>, b < a ? b : a)
// Of equal values, these take the one with the lower key.
CU2CL_CUB_OPERATOR(ArgMax, Left, b.value > a.value || (a.value == b.value && b.key < a.key) ? b : a)
CU2CL_CUB_OPERATOR(ArgMin, Left, b.value < a.value || (a.value == b.value && b.key < a.key) ? b : a)
#undef CU2CL_CUB_OPERATOR

template <class Equal> struct InequalityWrapper {
    Equal op;

    __host__ __device__ InequalityWrapper(Equal equal) : op(equal) {}
    template <class Left, class Right>
    __host__ __device__ bool operator()(const Left &a, const Right &b) {
        return !op(a, b);
    }
};

template <class Target> struct CastOp {
    template <class Source> __host__ __device__ Target operator()(const Source &value) const {
        return (Target)value;
    }
};

template <class Op> struct SwizzleScanOp {
    Op op;

    __host__ __device__ SwizzleScanOp(Op inner) : op(inner) {}
    template <class T> __host__ __device__ T operator()(const T &a, const T &b) { return op(b, a); }
};

// For scans of pairs whose key counts the heads of segments.
template <class Op> struct ReduceBySegmentOp {
    Op op;

    ReduceBySegmentOp() = default;
    __host__ __device__ ReduceBySegmentOp(Op inner) : op(inner) {}
    template <class Pair> __host__ __device__ Pair operator()(const Pair &a, const Pair &b) {
        Pair result = b;
        result.key = a.key + b.key;
        if (!b.key) result.value = op(a.value, b.value);
        return result;
    }
};

// For scans of pairs in which a segment is a run of equal keys.
template <class Op> struct ReduceByKeyOp {
    Op op;

    ReduceByKeyOp() = default;
    __host__ __device__ ReduceByKeyOp(Op inner) : op(inner) {}
    template <class Pair> __host__ __device__ Pair operator()(const Pair &a, const Pair &b) {
        Pair result = b;
        if (a.key == b.key) result.value = op(a.value, b.value);
        return result;
    }
};

namespace detail {

template <class Iterator>
using ValueOf = std::remove_cv_t<typename std::iterator_traits<Iterator>::value_type>;

template <int Bytes> struct Word;
template <> struct Word<1> { using type = unsigned char; };
template <> struct Word<2> { using type = unsigned short; };
template <> struct Word<4> { using type = unsigned; };
template <> struct Word<8> { using type = unsigned long long; };

template <class Key>
constexpr bool is_radix_key = std::is_arithmetic<Key>::value || std::is_same<Key, __half>::value ||
                              std::is_same<Key, __nv_bfloat16>::value;

// The order of a radix sort: by a range of bits, with -0 as 0 and NaNs at the ends.
template <class Key> struct RadixOrder {
    static_assert(is_radix_key<Key>, "the keys of a radix sort must be numbers");
    using Bits = typename Word<sizeof(Key)>::type;

    Bits range, flip;

    __host__ __device__ RadixOrder(int begin_bit, int end_bit, bool descending)
        : range(lowest_bits(end_bit) & ~lowest_bits(begin_bit)), flip(descending ? ~Bits(0) : 0) {}

    static __host__ __device__ Bits lowest_bits(int count) {
        return count < 8 * (int)sizeof(Bits) ? (Bits(1) << count) - 1 : ~Bits(0);
    }

    __host__ __device__ Bits digits(Key key) const {
        const Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);
        Bits bits;
        if constexpr (std::is_integral<Key>::value) {
            bits = std::is_signed<Key>::value ? (Bits)key ^ sign : (Bits)key;
        } else {
            memcpy(&bits, &key, sizeof bits);
            bits = bits > sign ? ~bits : bits | sign;
        }
        return (bits ^ flip) & range;
    }

    __host__ __device__ bool operator()(Key a, Key b) const { return digits(a) < digits(b); }
};

}  // namespace detail
}  // namespace cub

#endif
