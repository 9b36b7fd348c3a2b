// SPDX-License-Identifier: 0BSD
// The back ends that go through a range in order: in one thread of a kernel, and on the host.
// Every algorithm is written once, on the members that these share with OnDevice.
#ifndef CU2CL_THRUST_SEQUENTIAL_H
#define CU2CL_THRUST_SEQUENTIAL_H
#pragma GCC system_header

#include "cu2cl_thrust_functional.h"
#include "cu2cl_thrust_views.h"

namespace thrust {
namespace detail {

// The values of a sort that has only keys.
struct NoValues {};

// A stable sort that needs neither memory nor recursion. It takes n log(n)^2 steps.
template <class Key, class Value, class Keys, class Values, class Less> struct InPlaceSort {
    Keys keys;
    Values values;
    Less less;

    __host__ __device__ void run(Index count) {
        const Index short_run = 16;
        for (Index i = 1; i < count; ++i)
            for (Index j = i; j % short_run != 0 && precedes(j, j - 1); --j) exchange(j, j - 1);
        for (Index width = short_run; width < count; width *= 2)
            for (Index first = 0; first + width < count; first += 2 * width)
                merge({first, first + width, (thrust::min)(first + 2 * width, count)});
    }

    struct Runs { Index first, middle, last; };

    // Rotates the middle so that two merges of half the length remain.
    __host__ __device__ void merge(Runs runs) {
        Runs waiting[34];
        for (int depth = 0;;) {
            if (runs.first == runs.middle || runs.middle == runs.last) {
                if (depth == 0) return;
                runs = waiting[--depth];
                continue;
            }
            // The left run's elements from `cut` on belong behind the right run's up to `end`.
            const Index half = (runs.first + runs.last) / 2;
            const Index cut = split(runs, half), end = runs.middle + (half - cut);
            reverse(cut, runs.middle);
            reverse(runs.middle, end);
            reverse(cut, end);
            waiting[depth++] = {half, end, runs.last};
            runs = {runs.first, cut, half};
        }
    }

    // Where the left run's share of the merged elements before `half` ends.
    __host__ __device__ Index split(Runs runs, Index half) {
        const Index right = runs.last - runs.middle;
        Index low = half - right > runs.first ? half - right : runs.first;
        Index high = half < runs.middle ? half : runs.middle;
        while (low < high) {
            const Index probe = (low + high) / 2;
            if (precedes(runs.middle + (half - 1 - probe), probe)) high = probe;
            else low = probe + 1;
        }
        return low;
    }

    __host__ __device__ void reverse(Index first, Index last) {
        for (; first < --last; ++first) exchange(first, last);
    }

    __host__ __device__ bool precedes(Index i, Index j) {
        Key a = keys(i), b = keys(j);
        return static_cast<bool>(less(a, b));
    }

    __host__ __device__ void exchange(Index i, Index j) {
        detail::exchange(keys(i), keys(j));
        if constexpr (!std::is_same<Values, NoValues>::value)
            detail::exchange(values(i), values(j));
    }
};

template <class View> struct Unmoved { View view; };

struct InThread {
    static constexpr bool is_parallel = false;

    template <class Action> __host__ __device__ void for_each(Index count, Action action) const {
        for (Index i = 0; i < count; ++i) action(i);
    }

    template <class T, class View, class Operator>
    __host__ __device__ T reduce(Index count, View in, T total, Operator op) const {
        for (Index i = 0; i < count; ++i) {
            typename View::Reference element = in(i);
            total = op(total, element);
        }
        return total;
    }

    // The first position whose flag is set, or `count`.
    template <class Flags> __host__ __device__ Index find(Index count, Flags flags) const {
        Index i = 0;
        while (i < count && !flags(i)) ++i;
        return i;
    }

    template <class View> __host__ __device__ typename View::Reference first_of(View view) const {
        return view(0);
    }

    template <class T, class In, class Operator, class Out>
    __host__ __device__ void inclusive_scan(Index count, In in, Operator op, Out out) const {
        if (count == 0) return;
        T total = in(0);
        out(0) = total;
        for (Index i = 1; i < count; ++i) {
            T element = in(i);
            total = op(total, element);
            out(i) = total;
        }
    }

    template <class T, class In, class Operator, class Out>
    __host__ __device__ void exclusive_scan(Index count, In in, T total, Operator op,
                                            Out out) const {
        for (Index i = 0; i < count; ++i) {
            T element = in(i);
            out(i) = total;
            total = op(total, element);
        }
    }

    // The output may be the keys, so the next head is found before each write.
    template <class T, class Heads, class In, class Operator, class Out>
    __host__ __device__ void inclusive_scan_by_key(Index count, Heads heads, In in, Operator op,
                                                   Out out) const {
        for (Index i = 0; i < count;) {
            T total = in(i);
            for (; i + 1 < count && !heads(i + 1); ++i) {
                T element = in(i + 1);
                out(i) = total;
                total = op(total, element);
            }
            out(i++) = total;
        }
    }

    template <class T, class Heads, class In, class Operator, class Out>
    __host__ __device__ void exclusive_scan_by_key(Index count, Heads heads, In in, T initial,
                                                   Operator op, Out out) const {
        T total = initial;
        for (Index i = 0; i < count; ++i) {
            const bool is_last = i + 1 == count || heads(i + 1);
            T element = in(i);
            out(i) = total;
            if (is_last) total = initial;
            else total = op(total, element);
        }
    }

    // Calls emit(i, how many were kept before i, whether i is kept), and returns how many were.
    template <class Flags, class Emit>
    __host__ __device__ Index select(Index count, Flags flags, Emit emit) const {
        Index kept = 0;
        for (Index i = 0; i < count; ++i) {
            const bool is_kept = static_cast<bool>(flags(i));
            emit(i, kept, is_kept);
            kept += is_kept;
        }
        return kept;
    }

    // Calls emit(run, its first position, its total), and returns the number of runs.
    template <class T, class Heads, class In, class Operator, class Emit>
    __host__ __device__ Index reduce_by_key(Index count, Heads heads, In in, Operator op,
                                            Emit emit) const {
        Index runs = 0;
        for (Index first = 0, i = 0; first < count; first = i) {
            T total = in(first);
            for (++i; i < count && !heads(i); ++i) {
                T element = in(i);
                total = op(total, element);
            }
            emit(runs++, first, total);
        }
        return runs;
    }

    template <class Key, class Value, class Keys, class Values, class Less>
    __host__ __device__ void sort(Index count, Keys keys, Values values, Less less) const {
        InPlaceSort<Key, Value, Keys, Values, Less>{keys, values, less}.run(count);
    }

    // Something with a `view` of the input that writes to earlier places of `out` do not disturb.
    template <class In, class Out> __host__ __device__ Unmoved<In> apart(Index, In in, Out) const {
        return {in};
    }
};

// A copy of a range. A std::vector would not do for bool, whose elements it packs.
template <class T> class HostArray {
public:
    template <class View> HostArray(Index count, View view) {
        elements_.reserve(count);
        for (Index i = 0; i < count; ++i) elements_.push_back(Element{static_cast<T>(view(i))});
    }
    explicit HostArray(Index count) : elements_(count) {}
    Array<T> view() { return {reinterpret_cast<T *>(elements_.data())}; }

private:
    struct Element { T value; };
    std::vector<Element> elements_;
};

// The host has memory to sort with.
struct OnHost : InThread {
    template <class Key, class Value, class Keys, class Values, class Less>
    void sort(Index count, Keys keys, Values values, Less less) const {
        constexpr bool has_values = !std::is_same<Values, NoValues>::value;
        auto precedes = [&](const Key &a, const Key &b) {
            return static_cast<bool>(less(const_cast<Key &>(a), const_cast<Key &>(b)));
        };
        if constexpr (IsArray<Keys>::value && !has_values) {
            std::stable_sort(keys.first, keys.first + count, precedes);
        } else {
            HostArray<Key> saved(count, keys);
            const Array<Key> key = saved.view();
            HostArray<Index> positions(count, Counted<Index>{0});
            const Array<Index> order = positions.view();
            std::stable_sort(order.first, order.first + count,
                             [&](Index i, Index j) { return precedes(key(i), key(j)); });
            for (Index i = 0; i < count; ++i) keys(i) = key(order(i));
            if constexpr (has_values) {
                HostArray<Value> unsorted(count, values);
                for (Index i = 0; i < count; ++i) values(i) = unsorted.view()(order(i));
            }
        }
    }
};

}  // namespace detail
}  // namespace thrust

#endif
