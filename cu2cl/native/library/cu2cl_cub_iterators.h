// SPDX-License-Identifier: 0BSD
// CUB's iterators. CUDA 13 has Thrust's in place of most of them.
#ifndef CU2CL_CUB_ITERATORS_H
#define CU2CL_CUB_ITERATORS_H
#pragma GCC system_header

#include "cu2cl_cub_threads.h"

namespace cub {
namespace detail {

// All of an iterator but its `operator[]`, which adds `offset` to the index.
template <class Self, class Value, class Offset, class Reference = Value> struct Position {
    using self_type = Self;
    using difference_type = Offset;
    using value_type = Value;
    using pointer = Value *;
    using reference = Reference;
    using iterator_category = std::random_access_iterator_tag;

    Offset offset;

    __host__ __device__ Reference operator*() const { return static_cast<const Self &>(*this)[0]; }

    __host__ __device__ Self &operator+=(Offset distance) {
        offset += distance;
        return static_cast<Self &>(*this);
    }
    __host__ __device__ Self &operator-=(Offset distance) { return *this += -distance; }
    __host__ __device__ Self &operator++() { return *this += 1; }
    __host__ __device__ Self &operator--() { return *this -= 1; }
    __host__ __device__ Self operator++(int) { return ++*this - 1; }
    __host__ __device__ Self operator--(int) { return --*this + 1; }
    __host__ __device__ Self operator+(Offset distance) const {
        Self moved = static_cast<const Self &>(*this);
        moved.offset += distance;
        return moved;
    }
    __host__ __device__ Self operator-(Offset distance) const { return *this + -distance; }

    // `start_from` is the distance between the starts of two iterators that were made apart.
    __host__ __device__ Offset operator-(const Position &other) const {
        const Self &self = static_cast<const Self &>(*this);
        return self.start_from(static_cast<const Self &>(other)) + offset - other.offset;
    }
    __host__ __device__ bool operator==(const Position &other) const { return *this - other == 0; }
    __host__ __device__ bool operator!=(const Position &other) const { return *this - other != 0; }
    __host__ __device__ bool operator<(const Position &other) const { return *this - other < 0; }
    __host__ __device__ Offset start_from(const Position &) const { return 0; }
};

struct Discarded {
    template <class T> __host__ __device__ void operator=(const T &) const {}
};

template <CacheStoreModifier Hint, class T> struct Stored {
    T *place;

#ifdef __CUDACC__
    __device__ T operator=(T value) const {
        cub::ThreadStore<Hint>(place, value);
        return value;
    }
#endif
};

}  // namespace detail

template <class T, class Offset = ptrdiff_t>
struct CountingInputIterator : detail::Position<CountingInputIterator<T, Offset>, T, Offset> {
    T start;

    __host__ __device__ CountingInputIterator(const T &first) : start(first) { this->offset = 0; }
    __host__ __device__ T operator[](Offset i) const { return start + (T)(this->offset + i); }
    __host__ __device__ Offset start_from(const CountingInputIterator &other) const {
        return (Offset)start - (Offset)other.start;
    }
};

template <class T, class Offset = ptrdiff_t>
struct ConstantInputIterator : detail::Position<ConstantInputIterator<T, Offset>, T, Offset> {
    T value;

    __host__ __device__ ConstantInputIterator(T each, Offset at = 0) : value(each) {
        this->offset = at;
    }
    __host__ __device__ T operator[](Offset) const { return value; }
};

template <class T, class Op, class Input, class Offset = ptrdiff_t>
struct TransformInputIterator
    : detail::Position<TransformInputIterator<T, Op, Input, Offset>, T, Offset> {
    mutable Input input;
    mutable Op op;

    __host__ __device__ TransformInputIterator(Input source, Op conversion)
        : input(source), op(conversion) {
        this->offset = 0;
    }
    __host__ __device__ T operator[](Offset i) const { return op(input[this->offset + i]); }
    __host__ __device__ Offset start_from(const TransformInputIterator &other) const {
        return input - other.input;
    }
};

template <class Input, class Offset = ptrdiff_t, class T = detail::ValueOf<Input>>
struct ArgIndexInputIterator
    : detail::Position<ArgIndexInputIterator<Input, Offset, T>, KeyValuePair<Offset, T>, Offset> {
    mutable Input input;

    __host__ __device__ ArgIndexInputIterator(Input source, Offset at = 0) : input(source) {
        this->offset = at;
    }
    __host__ __device__ KeyValuePair<Offset, T> operator[](Offset i) const {
        T value = input[this->offset + i];
        return KeyValuePair<Offset, T>(this->offset + i, value);
    }
    __host__ __device__ void normalize() {
        input += this->offset;
        this->offset = 0;
    }
    __host__ __device__ Offset start_from(const ArgIndexInputIterator &other) const {
        return input - other.input;
    }
};

template <class Offset = ptrdiff_t>
struct DiscardOutputIterator
    : detail::Position<DiscardOutputIterator<Offset>, void, Offset, detail::Discarded> {
    __host__ __device__ DiscardOutputIterator(Offset at = 0) { this->offset = at; }
    __host__ __device__ detail::Discarded operator[](Offset) const { return {}; }
};

template <CacheLoadModifier Hint, class T, class Offset = ptrdiff_t>
struct CacheModifiedInputIterator
    : detail::Position<CacheModifiedInputIterator<Hint, T, Offset>, T, Offset> {
    const T *start;

    __host__ __device__ CacheModifiedInputIterator(const T *items) : start(items) {
        this->offset = 0;
    }
#ifdef __CUDACC__
    __device__ T operator[](Offset i) const {
        return cub::ThreadLoad<Hint>(start + this->offset + i);
    }
#endif
    __host__ __device__ Offset start_from(const CacheModifiedInputIterator &other) const {
        return start - other.start;
    }
};

template <CacheStoreModifier Hint, class T, class Offset = ptrdiff_t>
struct CacheModifiedOutputIterator
    : detail::Position<CacheModifiedOutputIterator<Hint, T, Offset>, T, Offset,
                       detail::Stored<Hint, T>> {
    T *start;

    __host__ __device__ CacheModifiedOutputIterator(T *items) : start(items) { this->offset = 0; }
    __host__ __device__ detail::Stored<Hint, T> operator[](Offset i) const {
        return {start + this->offset + i};
    }
    __host__ __device__ Offset start_from(const CacheModifiedOutputIterator &other) const {
        return start - other.start;
    }
};

}  // namespace cub

#endif
