// SPDX-License-Identifier: 0BSD
// The kinds of cooperative group. support/cu2cl_groups.h gives host code the same layouts.
//
// Wherever a member can, it is static: its call then needs no object, and the translator can tell
// that all threads agree on a size.
#pragma once

namespace cooperative_groups {
namespace details {

inline __device__ unsigned rank_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
inline __device__ unsigned lane() { return rank_in_block() % 32; }
inline __device__ unsigned rank_among(unsigned lanes) {
    return __popc(lanes & ((1u << lane()) - 1));
}

// A search by halves. It gives 31 if there are too few lanes.
inline __device__ unsigned lane_at(unsigned lanes, unsigned rank) {
    unsigned found = 0;
    for (unsigned step = 16; step > 0; step /= 2)
        found += step * (__popc(lanes << (32 - found - step)) <= rank);
    return found;
}

// From a bit for each lane to a bit for each rank.
inline __device__ unsigned by_rank(unsigned lanes, unsigned bits) {
    unsigned packed = 0;
    for (; bits; bits &= bits - 1) packed |= 1u << __popc(lanes & (bits - 1) & ~bits);
    return packed;
}

enum Route { from, up, down, across };

template <Route route_, class Type_>
__device__ Type_ shuffle(unsigned lanes, Type_ value, unsigned by, int width) {
    if constexpr (!std::is_arithmetic<Type_>::value) {
        using Word = typename std::conditional<sizeof(Type_) % 8 != 0, unsigned, size_t>::type;
        Word words[(sizeof(Type_) + sizeof(Word) - 1) / sizeof(Word)] = {};
        memcpy(words, &value, sizeof value);
        for (unsigned i = 0; i * sizeof(Word) < sizeof(Type_); i++)
            words[i] = shuffle<route_>(lanes, words[i], by, width);
        memcpy(&value, words, sizeof value);
        return value;
    } else if constexpr (route_ == from) {
        return __shfl_sync(lanes, value, by, width);
    } else if constexpr (route_ == up) {
        return __shfl_up_sync(lanes, value, by, width);
    } else if constexpr (route_ == down) {
        return __shfl_down_sync(lanes, value, by, width);
    } else {
        return __shfl_xor_sync(lanes, value, by, width);
    }
}

}  // namespace details

// device/preparation/groups.py gives the block's own members to a thread_group that is only ever
// the block.
struct thread_group {
    unsigned own_lanes;  // of this thread's warp; none stands for the whole block

    __device__ void sync() const {
        if (own_lanes) __syncwarp(own_lanes);
        else __syncthreads();
    }
    __device__ unsigned long long size() const;
    __device__ unsigned long long num_threads() const;
    __device__ unsigned long long thread_rank() const;
};

struct thread_block : thread_group {
    struct arrival_token {};

    static __device__ void sync();
    static __device__ arrival_token barrier_arrive() { return arrival_token(); }
    static __device__ void barrier_wait(arrival_token) { __syncthreads(); }
    static __device__ unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    static __device__ unsigned num_threads() { return size(); }
    static __device__ unsigned thread_rank() { return details::rank_in_block(); }
    static __device__ dim3 group_index() { return blockIdx; }
    static __device__ dim3 thread_index() { return threadIdx; }
    static __device__ dim3 group_dim() { return blockDim; }
    static __device__ dim3 dim_threads() { return blockDim; }
};

inline __device__ unsigned long long thread_group::size() const {
    return own_lanes ? __popc(own_lanes) : thread_block::size();
}
inline __device__ unsigned long long thread_group::num_threads() const {
    return own_lanes ? __popc(own_lanes) : thread_block::num_threads();
}
inline __device__ unsigned long long thread_group::thread_rank() const {
    return own_lanes ? details::rank_among(own_lanes) : thread_block::thread_rank();
}

template <unsigned = 1024> struct block_tile_memory {};

__device__ thread_block this_thread_block();
template <unsigned size_> __device__ thread_block this_thread_block(block_tile_memory<size_> &);

struct grid_group {
    using arrival_token = unsigned;

    static __device__ void sync() {
        __syncthreads();
        if (details::rank_in_block() == 0) __cu2cl_meet_blocks();
        __syncthreads();
    }
    static __device__ arrival_token barrier_arrive() { return 0; }
    static __device__ void barrier_wait(arrival_token) { sync(); }
    static __device__ bool is_valid() { return __cu2cl_grid_is_valid(); }
    __device__ operator thread_group() const;

    static __device__ dim3 block_index() { return blockIdx; }
    static __device__ dim3 dim_blocks() { return gridDim; }
    static __device__ dim3 group_dim() { return gridDim; }
    static __device__ dim3 dim_threads() {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }
    static __device__ dim3 thread_index() {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
    static __device__ unsigned long long num_blocks() {
        return (unsigned long long)gridDim.x * gridDim.y * gridDim.z;
    }
    static __device__ unsigned long long block_rank() {
        return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static __device__ unsigned long long size() { return num_blocks() * thread_block::size(); }
    static __device__ unsigned long long num_threads() { return size(); }
    static __device__ unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
};

__device__ grid_group this_grid();

// Any lanes of one warp.
struct coalesced_group : thread_group {
    unsigned meta_rank, meta_size;

    __device__ unsigned mask() const { return own_lanes; }
    __device__ void sync() const { __syncwarp(own_lanes); }
    __device__ unsigned size() const { return __popc(own_lanes); }
    __device__ unsigned num_threads() const { return __popc(own_lanes); }
    __device__ unsigned thread_rank() const { return details::rank_among(own_lanes); }
    __device__ unsigned meta_group_rank() const { return meta_rank; }
    __device__ unsigned meta_group_size() const { return meta_size; }

    template <class Type_> __device__ Type_ shfl(Type_ value, unsigned rank) const {
        unsigned lane = details::lane_at(own_lanes, rank % 32);
        return details::shuffle<details::from>(own_lanes, value, lane, 32);
    }
    template <class Type_> __device__ Type_ shfl_up(Type_ value, unsigned by) const {
        return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0));
    }
    template <class Type_> __device__ Type_ shfl_down(Type_ value, unsigned by) const {
        return shfl(value, thread_rank() + (by < size() - thread_rank() ? by : 0));
    }
    __device__ int any(int vote) const { return __ballot_sync(own_lanes, vote) != 0; }
    __device__ int all(int vote) const { return __ballot_sync(own_lanes, vote) == own_lanes; }
    __device__ unsigned ballot(int vote) const {
        return details::by_rank(own_lanes, __ballot_sync(own_lanes, vote));
    }
    template <class Type_> __device__ unsigned match_any(Type_ value) const {
        return details::by_rank(own_lanes, __match_any_sync(own_lanes, value));
    }
    template <class Type_> __device__ unsigned match_all(Type_ value, int &same) const {
        return details::by_rank(own_lanes, __match_all_sync(own_lanes, value, &same));
    }
};

namespace details {

// An aligned run of lanes. Only a thread_group that is made from it reads its `own_lanes`.
template <unsigned size_> struct tile : thread_group {
    static_assert(size_ > 0 && (size_ & (size_ - 1)) == 0, "a tile's size must be a power of two");
    unsigned meta_rank, meta_size;

    static __device__ unsigned first_lane() { return rank_in_block() & (32 - size_); }
    static __device__ unsigned mask() { return ~0u >> (32 - size_) << first_lane(); }
    static __device__ void sync() { __syncwarp(mask()); }
    static constexpr __device__ unsigned size() { return size_; }
    static constexpr __device__ unsigned num_threads() { return size_; }
    static __device__ unsigned thread_rank() { return rank_in_block() % size_; }
    __device__ unsigned meta_group_rank() const { return meta_rank; }
    __device__ unsigned meta_group_size() const { return meta_size; }

    template <class Type_> static __device__ Type_ shfl(Type_ value, int rank) {
        return shuffle<from>(mask(), value, rank, size_);
    }
    template <class Type_> static __device__ Type_ shfl_up(Type_ value, unsigned by) {
        return shuffle<up>(mask(), value, by, size_);
    }
    template <class Type_> static __device__ Type_ shfl_down(Type_ value, unsigned by) {
        return shuffle<down>(mask(), value, by, size_);
    }
    template <class Type_> static __device__ Type_ shfl_xor(Type_ value, unsigned by) {
        return shuffle<across>(mask(), value, by, size_);
    }
    static __device__ int any(int vote) { return __ballot_sync(mask(), vote) != 0; }
    static __device__ int all(int vote) { return __ballot_sync(mask(), vote) == mask(); }
    static __device__ unsigned ballot(int vote) {
        return __ballot_sync(mask(), vote) >> first_lane();
    }
    template <class Type_> static __device__ unsigned match_any(Type_ value) {
        return __match_any_sync(mask(), value) >> first_lane();
    }
    template <class Type_> static __device__ unsigned match_all(Type_ value, int &same) {
        return __match_all_sync(mask(), value, &same) >> first_lane();
    }
};

// One thread of each warp gives its value, and each thread takes that of some warp of the block.
template <class Type_> __device__ Type_ exchange(Type_ value, bool gives, unsigned warp) {
    __shared__ unsigned of_warps[32][(sizeof(Type_) + 3) / 4];
    if (gives) memcpy(of_warps[rank_in_block() / 32], &value, sizeof value);
    __syncthreads();
    memcpy(&value, of_warps[warp], sizeof value);
    __syncthreads();
    return value;
}

// Several warps. It waits at the block's barrier, the only one that there is.
template <unsigned size_> struct wide_tile {
    static_assert((size_ & (size_ - 1)) == 0, "a tile's size must be a power of two");
    unsigned meta_rank, meta_size;

    static __device__ unsigned first_warp() { return rank_in_block() / size_ * (size_ / 32); }
    static __device__ void sync() { __syncthreads(); }
    static constexpr __device__ unsigned size() { return size_; }
    static constexpr __device__ unsigned num_threads() { return size_; }
    static __device__ unsigned thread_rank() { return rank_in_block() % size_; }
    __device__ unsigned meta_group_rank() const { return meta_rank; }
    __device__ unsigned meta_group_size() const { return meta_size; }

    template <class Type_> static __device__ Type_ shfl(Type_ value, unsigned rank) {
        return exchange(value, thread_rank() == rank, first_warp() + rank / 32);
    }
    static __device__ int any(int vote) {
        int of_warp = tile<32>::any(vote);
        return tile<32>::any(exchange(of_warp, lane() == 0, first_warp() + lane() % (size_ / 32)));
    }
    static __device__ int all(int vote) { return !any(!vote); }
};

}  // namespace details

// The parent is only a label, so all tiles of one size become one struct.
template <unsigned size_, class Parent_ = void>
struct __attribute__((annotate("as_base"))) thread_block_tile : thread_block_tile<size_, void> {};

template <unsigned size_>
struct __attribute__((annotate("as_base"))) thread_block_tile<size_, void>
    : std::conditional<(size_ <= 32), details::tile<size_>, details::wide_tile<size_>>::type {};

}  // namespace cooperative_groups
