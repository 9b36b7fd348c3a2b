// SPDX-License-Identifier: 0BSD
// The back end that runs algorithms in parallel on the device, through cu2cl_parallel.
#ifndef CU2CL_THRUST_DEVICE_H
#define CU2CL_THRUST_DEVICE_H
#pragma GCC system_header

#include "cu2cl_parallel.h"
#include "cu2cl_thrust_functional.h"
#include "cu2cl_thrust_memory.h"
#include "cu2cl_thrust_sequential.h"

namespace thrust {
namespace detail {

template <class In, class Out> struct Assign {
    __host__ __device__ void operator()(Index i) const { out(i) = in(i); }
    In in;
    Out out;
};

template <class In, class Out>
__host__ __device__ Assign<In, Out> assigning(const In &in, const Out &out) {
    return {in, out};
}

template <class Out> struct Store {
    template <class T> __host__ __device__ void operator()(Index i, const T &value) const {
        out(i) = value;
    }
    Out out;
};

// cu2cl_parallel takes an operator for commutative if its `commutative` is void.
template <class Function> struct Commuting { typedef Unknown type; };
template <class T> struct Commuting<plus<T>> { typedef void type; };
template <class T> struct Commuting<minimum<T>> { typedef void type; };
template <class T> struct Commuting<maximum<T>> { typedef void type; };

// Gives a user's function the two operands of one type that the primitives expect it to take.
template <class Result, class T, class Function> struct Binary {
    typedef typename Commuting<Function>::type commutative;
    __host__ __device__ Result operator()(T a, T b) const {
        return static_cast<Result>(function(a, b));
    }
    mutable Function function;
};

template <class Flags> struct FlaggedPositions {
    typedef Index Reference;
    __host__ __device__ Index operator()(Index i) const { return flags(i) ? i : otherwise; }
    Flags flags;
    Index otherwise;
};

// What an inclusive scan by key must add up to give an exclusive one.
template <class T, class In> struct Delayed {
    typedef T Reference;
    __host__ __device__ T operator()(Index i) const {
        return heads(i) ? initial : static_cast<T>(in(i - 1));
    }
    Array<bool> heads;
    In in;
    T initial;
};

// Temporary device memory. Freeing it waits for the kernels that use it.
template <class T> class DeviceArray {
public:
    explicit DeviceArray(Index count)
        : first_(static_cast<Known<T> *>(detail::allocate_bytes(count, sizeof(T)))) {}
    DeviceArray(DeviceArray &&other) : first_(other.first_) { other.first_ = nullptr; }
    ~DeviceArray() {
        if (first_) cudaFree(first_);
    }
    Array<T> view() const { return {first_}; }

private:
    T *first_;
};

// Calls `visit` with the pointer of each array that a view goes through in order.
template <class View> struct ArraysOf {
    template <class Visit> static void each(View &, Visit) {}
};
template <class T> struct ArraysOf<Array<T>> {
    template <class Visit> static void each(Array<T> &array, Visit visit) { visit(array.first); }
};
template <class Function, class View> struct ArraysOf<Mapped<Function, View>> {
    template <class Visit> static void each(Mapped<Function, View> &mapped, Visit visit) {
        ArraysOf<View>::each(mapped.view, visit);
    }
};
template <class... Views> struct ArraysOf<Zipped<Views...>> {
    template <class Visit> static void each(Zipped<Views...> &zipped, Visit visit) {
        each(zipped, visit, IndexesFor<Views...>());
    }
    template <class Visit, size_t... indexes>
    static void each(Zipped<Views...> &zipped, Visit visit, Indexes<indexes...>) {
        (ArraysOf<Views>::each(detail::at<indexes>(zipped.views), visit), ...);
    }
};

// A view, and the copies that it reads in the place of some of its arrays.
template <class View> struct Moved {
    View view;
    std::vector<DeviceArray<char>> copies;
};

// 1 for an ascending and -1 for a descending order of numbers; 0 if a radix sort would not do.
template <class Key, class Less>
constexpr int radix_order() {
    if (!std::is_arithmetic<Key>::value || sizeof(Key) > 8) return 0;
    if (std::is_same<Less, less<Key>>::value || std::is_same<Less, less<void>>::value ||
        std::is_same<Less, std::less<Key>>::value || std::is_same<Less, std::less<void>>::value)
        return 1;
    return -(std::is_same<Less, greater<Key>>::value || std::is_same<Less, greater<void>>::value ||
             std::is_same<Less, std::greater<Key>>::value ||
             std::is_same<Less, std::greater<void>>::value);
}

// See InThread for what the members do.
class OnDevice {
    typedef cu2cl_parallel::Scratch Scratch;

public:
    static constexpr bool is_parallel = true;

    OnDevice(cudaStream_t stream, bool waits) : stream_(stream), waits_(waits) {}

    template <class Action> void for_each(Index count, Action action) const {
        if (count > 0) finish(cu2cl_parallel::for_each_index(count, action, stream_));
    }

    void copy_bytes(void *to, const void *from, size_t bytes, bool must_wait = false) const {
        if (bytes == 0 || to == from) return;
        finish(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), must_wait);
    }

    template <class In, class Out> void assign(Index count, In in, Out out) const {
        typedef Decay<typename Out::Reference> T;
        if constexpr (IsArray<In>::value && IsArray<Out>::value &&
                      std::is_same<Decay<typename In::Reference>, T>::value &&
                      std::is_trivially_copyable<T>::value)
            copy_bytes(out.first, in.first, count * sizeof(T));
        else for_each(count, detail::assigning(in, out));
    }

    template <class T, class View> DeviceArray<T> save(Index count, View view) const {
        DeviceArray<T> saved(count);
        assign(count, view, saved.view());
        return saved;
    }

    template <class T, class View, class Operator>
    T reduce(Index count, View in, T initial, Operator op) const {
        if (count == 0) return initial;
        return result_of<T>([&](Scratch &scratch, Store<Array<T>> result) {
            return cu2cl_parallel::reduce<T>(scratch, count, Converted<T, View>{in}, initial,
                                             Binary<T, T, Operator>{op}, result, stream_);
        });
    }

    template <class Flags> Index find(Index count, Flags flags) const {
        return reduce(count, FlaggedPositions<Flags>{flags, count}, count, minimum<Index>());
    }

    template <class View> typename View::Reference first_of(View view) const {
        typedef typename View::Reference T;
        return result_of<T>([&](Scratch &scratch, Store<Array<T>> result) {
            if (scratch.is_sizing()) return cudaSuccess;
            return cu2cl_parallel::for_each_index(1, detail::assigning(view, result.out), stream_);
        });
    }

    template <class T, class In, class Operator, class Out>
    void inclusive_scan(Index count, In in, Operator op, Out out) const {
        run(count, [&](Scratch &scratch) {
            return cu2cl_parallel::inclusive_scan<Known<T>>(scratch, count, Converted<T, In>{in},
                                                            Binary<T, T, Operator>{op},
                                                            Store<Out>{out}, stream_);
        });
    }

    template <class T, class In, class Operator, class Out>
    void exclusive_scan(Index count, In in, T initial, Operator op, Out out) const {
        run(count, [&](Scratch &scratch) {
            return cu2cl_parallel::exclusive_scan<Known<T>>(scratch, count, Converted<T, In>{in},
                                                            initial, Binary<T, T, Operator>{op},
                                                            Store<Out>{out}, stream_);
        });
    }

    // The output may be the keys, so the heads are found first.
    template <class T, class Heads, class In, class Operator, class Out>
    void inclusive_scan_by_key(Index count, Heads heads, In in, Operator op, Out out) const {
        scan_runs<T>(count, save<bool>(count, heads).view(), in, op, out);
    }

    template <class T, class Heads, class In, class Operator, class Out>
    void exclusive_scan_by_key(Index count, Heads heads, In in, T initial, Operator op,
                               Out out) const {
        const DeviceArray<bool> flags = save<bool>(count, heads);
        const DeviceArray<T> delayed = save<T>(count, Delayed<T, In>{flags.view(), in, initial});
        scan_runs<T>(count, flags.view(), delayed.view(), op, out);
    }

    template <class Flags, class Emit> Index select(Index count, Flags flags, Emit emit) const {
        if (count == 0) return 0;
        return result_of<Index>([&](Scratch &scratch, Store<Array<Index>> kept) {
            return cu2cl_parallel::select(scratch, count, Converted<bool, Flags>{flags}, emit, kept,
                                          stream_);
        });
    }

    template <class T, class Heads, class In, class Operator, class Emit>
    Index reduce_by_key(Index count, Heads heads, In in, Operator op, Emit emit) const {
        if (count == 0) return 0;
        return result_of<Index>([&](Scratch &scratch, Store<Array<Index>> runs) {
            return cu2cl_parallel::reduce_by_key<Known<T>>(
                scratch, count, heads, Converted<T, In>{in}, Binary<T, T, Operator>{op}, emit, runs,
                stream_);
        });
    }

    // What is not an array is copied to one, and back.
    template <class Key, class Value, class Keys, class Values, class Less>
    void sort(Index count, Keys keys, Values values, Less less) const {
        if constexpr (!IsArray<Keys>::value) {
            const DeviceArray<Key> array = save<Key>(count, keys);
            sort<Key, Value>(count, array.view(), values, less);
            assign(count, array.view(), keys);
        } else if constexpr (std::is_same<Values, NoValues>::value) {
            sort_arrays(count, keys.first, static_cast<cu2cl_parallel::NoValue *>(nullptr), less);
        } else if constexpr (IsArray<Values>::value) {
            sort_arrays(count, keys.first, values.first, less);
        } else {
            const DeviceArray<Value> array = save<Value>(count, values);
            sort_arrays(count, keys.first, array.view().first, less);
            assign(count, array.view(), values);
        }
    }

    // Thrust forbids an output that overlaps the input, yet it works there and programs do it.
    template <class In, class Out> Moved<In> apart(Index count, In in, Out out) const {
        Moved<In> moved{in, {}};
        ArraysOf<In>::each(moved.view, [&](auto *&read) {
            bool overlaps = false;
            ArraysOf<Out>::each(out, [&](auto *written) {
                overlaps |= uintptr_t(read) < uintptr_t(written + count) &&
                            uintptr_t(written) < uintptr_t(read + count);
            });
            if (!overlaps) return;
            moved.copies.emplace_back(count * sizeof(*read));
            char *const copy = moved.copies.back().view().first;
            copy_bytes(copy, read, count * sizeof(*read));
            read = reinterpret_cast<Decay<decltype(read)>>(copy);
        });
        return moved;
    }

private:
    void finish(cudaError_t status, bool must_wait = false) const {
        if (status == cudaSuccess && (waits_ || must_wait)) status = cudaStreamSynchronize(stream_);
        detail::check(status, "an algorithm failed on the device");
    }

    template <class Work> void run(Index count, Work work) const {
        if (count == 0) return;
        detail::check(cu2cl_parallel::with_scratch(stream_, work),
                      "an algorithm failed on the device");
    }

    // Runs work that stores one value, and fetches it.
    template <class T, class Work> T result_of(Work work) const {
        Received<Known<T>> received;
        run(1, [&](Scratch &scratch) {
            T *const place = scratch.take<T>(1);
            const cudaError_t status = work(scratch, Store<Array<T>>{{place}});
            if (status != cudaSuccess || scratch.is_sizing()) return status;
            return cudaMemcpyAsync(received.bytes, place, sizeof(T), cudaMemcpyDeviceToHost,
                                   stream_);
        });
        return received.value();
    }

    template <class T, class In, class Operator, class Out>
    void scan_runs(Index count, Array<bool> heads, In in, Operator op, Out out) const {
        run(count, [&](Scratch &scratch) {
            return cu2cl_parallel::scan_by_key<Known<T>>(scratch, count, heads,
                                                         Converted<T, In>{in},
                                                         Binary<T, T, Operator>{op},
                                                         Store<Out>{out}, stream_);
        });
    }

    template <class Key, class Value, class Less>
    void sort_arrays(Index count, Key *keys, Value *values, Less less) const {
        run(count, [&](Scratch &scratch) {
            if constexpr (detail::radix_order<Key, Less>() != 0)
                return cu2cl_parallel::radix_sort(scratch, count, keys, keys, values, values,
                                                  detail::radix_order<Key, Less>() < 0, 0,
                                                  8 * sizeof(Key), stream_);
            else
                return cu2cl_parallel::merge_sort(scratch, count, keys, values,
                                                  Binary<bool, Key, Less>{less}, stream_);
        });
    }

    cudaStream_t stream_;
    bool waits_;
};

namespace hidden {

template <class Backend, class In, class Out>
__host__ __device__ void assign(Backend on, Index count, const In &in, const Out &out) {
    if constexpr (Backend::is_parallel) on.assign(count, in, out);
    else on.for_each(count, detail::assigning(in, out));
}

}  // namespace hidden
}  // namespace detail
}  // namespace thrust

#endif
