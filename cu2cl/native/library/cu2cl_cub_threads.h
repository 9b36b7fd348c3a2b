// SPDX-License-Identifier: 0BSD
// What a thread does alone in CUB, and what the collectives of warps and blocks have in common.
#ifndef CU2CL_CUB_THREADS_H
#define CU2CL_CUB_THREADS_H
#pragma GCC system_header

#include "cu2cl_cub_types.h"

namespace cub {

enum CacheLoadModifier {
    LOAD_DEFAULT,
    LOAD_CA,
    LOAD_CG,
    LOAD_CS,
    LOAD_CV,
    LOAD_LDG,
    LOAD_VOLATILE
};
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };

// The lanes of a logical warp, given its number within the warp.
template <int Lanes, int = 0> __host__ __device__ unsigned WarpMask(unsigned number) {
    unsigned lanes = 0xffffffffu >> (32 - Lanes);
    return PowerOfTwo<Lanes>::VALUE && Lanes < 32 ? lanes << number * Lanes : lanes;
}

namespace detail {

// An array that can be in shared memory and in a union, whatever constructors its items have.
template <class T, int Count, bool = std::is_trivial<T>::value> struct Slots {
    T items[Count];

    __host__ __device__ T &operator[](int index) { return items[index]; }
};
template <class T, int Count> struct Slots<T, Count, false> {
    alignas(T) unsigned char bytes[Count * sizeof(T)];

    __host__ __device__ T &operator[](int index) { return reinterpret_cast<T *>(bytes)[index]; }
};

// A gap after every 32 items lets threads read rows from different banks.
__host__ __device__ constexpr int padded(int index) { return index + (index >> 5); }
template <class T, int Count> using Tile = Slots<T, padded(Count - 1) + 1>;

// A team is the threads of a collective. Its members are static, so that it needs no object.
template <int DimX, int DimY, int DimZ> struct Block {
    enum { size = DimX * DimY * DimZ };

#ifdef __CUDACC__
    static __device__ int rank() {
        if constexpr (DimY * DimZ == 1) return threadIdx.x;
        else return ((DimZ > 1 ? threadIdx.z * DimY : 0) + threadIdx.y) * DimX + threadIdx.x;
    }
    static __device__ void sync() { __syncthreads(); }
#endif
};

}  // namespace detail

#ifdef __CUDACC__
inline __device__ int RowMajorTid(int dim_x, int dim_y, int dim_z) {
    return (dim_z == 1 ? 0 : threadIdx.z * dim_x * dim_y) + (dim_y == 1 ? 0 : threadIdx.y * dim_x) +
           threadIdx.x;
}
inline __device__ unsigned WarpId() {
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) / 32;
}
inline __device__ unsigned LaneId() {
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;
}
inline __device__ unsigned LaneMaskLt() { return (1u << LaneId()) - 1; }
inline __device__ unsigned LaneMaskLe() { return (2u << LaneId()) - 1; }
inline __device__ unsigned LaneMaskGt() { return ~LaneMaskLe(); }
inline __device__ unsigned LaneMaskGe() { return ~LaneMaskLt(); }

inline __device__ void CTA_SYNC() { __syncthreads(); }
inline __device__ void WARP_SYNC(unsigned lanes) { __syncwarp(lanes); }
inline __device__ int WARP_ANY(int vote, unsigned lanes) { return __any_sync(lanes, vote); }
inline __device__ int WARP_ALL(int vote, unsigned lanes) { return __all_sync(lanes, vote); }
inline __device__ int WARP_BALLOT(int vote, unsigned lanes) { return __ballot_sync(lanes, vote); }

template <class Bits> __device__ unsigned BFE(Bits source, unsigned first, unsigned count) {
    return (unsigned)((unsigned long long)source >> first & ((1ull << count) - 1));
}

namespace detail {

enum Route { from_lane, from_below, from_above };

template <Route Way, class T> __device__ T shuffle(unsigned lanes, T value, int by) {
    if constexpr (!std::is_arithmetic<T>::value) {
        using Part = typename Word<sizeof(T) % 8 ? 4 : 8>::type;
        Part parts[(sizeof(T) + sizeof(Part) - 1) / sizeof(Part)] = {};
        memcpy(parts, &value, sizeof value);
        for (unsigned i = 0; i * sizeof(Part) < sizeof(T); i++)
            parts[i] = detail::shuffle<Way>(lanes, parts[i], by);
        memcpy(&value, parts, sizeof value);
        return value;
    } else if constexpr (Way == from_lane) {
        return __shfl_sync(lanes, value, by);
    } else if constexpr (Way == from_below) {
        return __shfl_up_sync(lanes, value, by);
    } else {
        return __shfl_down_sync(lanes, value, by);
    }
}

}  // namespace detail

template <int Lanes, class T> __device__ T ShuffleUp(T value, int by, int first, unsigned lanes) {
    T other = detail::shuffle<detail::from_below>(lanes, value, by);
    return (int)LaneId() % Lanes - by >= first % Lanes ? other : value;
}

template <int Lanes, class T> __device__ T ShuffleDown(T value, int by, int last, unsigned lanes) {
    T other = detail::shuffle<detail::from_above>(lanes, value, by);
    return (int)LaneId() % Lanes + by <= last % Lanes ? other : value;
}

template <int Lanes, class T> __device__ T ShuffleIndex(T value, int source, unsigned lanes) {
    int lane = LaneId() / Lanes * Lanes + (unsigned)source % Lanes;
    return detail::shuffle<detail::from_lane>(lanes, value, lane);
}

// OpenCL has no cache hints. Those that let other blocks' writes be seen make a volatile access.
template <CacheLoadModifier Hint, class Iterator>
__device__ detail::ValueOf<Iterator> ThreadLoad(Iterator place) {
    using T = detail::ValueOf<Iterator>;
    constexpr bool is_fresh = Hint == LOAD_CG || Hint == LOAD_CV || Hint == LOAD_VOLATILE;
    if constexpr (!is_fresh || !std::is_pointer<Iterator>::value) {
        return *place;
    } else if constexpr (std::is_scalar<T>::value) {
        return *(const volatile T *)place;
    } else {
        using Part = typename detail::Word<alignof(T) < 8 ? alignof(T) : 8>::type;
        Part parts[sizeof(T) / sizeof(Part)];
        for (unsigned i = 0; i < sizeof(T) / sizeof(Part); i++)
            parts[i] = ((const volatile Part *)place)[i];
        T value;
        memcpy(&value, parts, sizeof value);
        return value;
    }
}

template <CacheStoreModifier Hint, class Iterator, class T>
__device__ void ThreadStore(Iterator place, T value) {
    constexpr bool is_prompt = Hint == STORE_CG || Hint == STORE_WT || Hint == STORE_VOLATILE;
    if constexpr (!is_prompt || !std::is_pointer<Iterator>::value) {
        *place = value;
    } else if constexpr (std::is_scalar<detail::ValueOf<Iterator>>::value) {
        *(volatile detail::ValueOf<Iterator> *)place = value;
    } else {
        using Part = typename detail::Word<alignof(T) < 8 ? alignof(T) : 8>::type;
        Part parts[sizeof(T) / sizeof(Part)];
        memcpy(parts, &value, sizeof value);
        for (unsigned i = 0; i < sizeof(T) / sizeof(Part); i++)
            ((volatile Part *)place)[i] = parts[i];
    }
}

template <class T, int Items, class Op>
__device__ auto ThreadReduce(const T (&items)[Items], Op op) {
    std::decay_t<decltype(op(items[0], items[0]))> total = items[0];
    for (int i = 1; i < Items; i++) total = op(total, items[i]);
    return total;
}

template <class T, int Items, class Op, class Prefix>
__device__ auto ThreadReduce(const T (&items)[Items], Op op, Prefix prefix) {
    std::decay_t<decltype(op(prefix, items[0]))> total = prefix;
    for (int i = 0; i < Items; i++) total = op(total, items[i]);
    return total;
}

// The number of sorted items that are less than `value`.
template <class Iterator, class Offset, class T>
__device__ Offset LowerBound(Iterator items, Offset count, T value) {
    Offset low = 0, high = count;
    while (low < high) {
        Offset middle = low + (high - low) / 2;
        if (items[middle] < value) low = middle + 1;
        else high = middle;
    }
    return low;
}

// The number of sorted items that are not greater than `value`.
template <class Iterator, class Offset, class T>
__device__ Offset UpperBound(Iterator items, Offset count, T value) {
    Offset low = 0, high = count;
    while (low < high) {
        Offset middle = low + (high - low) / 2;
        if (value < items[middle]) high = middle;
        else low = middle + 1;
    }
    return low;
}
#endif

namespace detail {

template <int Lanes> struct Warp {
    static_assert(Lanes >= 1 && Lanes <= 32, "a logical warp has 1 to 32 threads");
    enum { size = Lanes };

#ifdef __CUDACC__
    static __device__ int rank() { return LaneId() % Lanes; }
    static __device__ int first_lane() { return LaneId() / Lanes * Lanes; }
    static __device__ unsigned lanes() { return 0xffffffffu >> (32 - Lanes) << first_lane(); }
    static __device__ void sync() { __syncwarp(lanes()); }
#endif
};

}  // namespace detail
}  // namespace cub

// The constructors of a collective that keeps its TempStorage in `storage`.
#define CU2CL_CUB_CONSTRUCTORS(Name)                                        \
    __device__ Name() : storage(cub::detail::own_storage<TempStorage>()) {} \
    __device__ Name(TempStorage &given) : storage(given) {}

#ifdef __CUDACC__
namespace cub {
namespace detail {

template <class Storage> __device__ Storage &own_storage() {
    __shared__ Storage storage;
    return storage;
}

}  // namespace detail
}  // namespace cub
#endif

#endif
