// SPDX-License-Identifier: 0BSD
// How a generator of the host API orders its values, and makes them on the host. Nothing is public.
//
// A pseudo-random generator has lanes, each with a subsequence of its own. They take turns, and a
// turn gives one value, a pair of normal values, or with Philox four of any kind. The numbers of
// lanes are NVIDIA's, so the values are too.
#ifndef CU2CL_CURAND_LANES_H
#define CU2CL_CURAND_LANES_H

#include <memory>
#include <vector>

#include "cu2cl_curand_directions.h"
#include "cu2cl_curand_poisson.h"

namespace cu2cl_curand {

// The device's kernels know these two by their numbers.
enum class Engine { Xorwow, Mrg, Philox, Sobol32, Sobol64 };
enum class Shape { Bits, Uniform, Normal, LogNormal, Poisson };

// The words of a state that change. Philox's are its counter and key.
struct Lane {
    unsigned words[6];
};

// What a generator draws from.
struct Supply {
    std::vector<Lane> lanes;
    std::vector<unsigned long long> directions, first_points;  // Sobol's, by dimension
    std::shared_ptr<void> on_device;  // once the device has a copy, only that one moves on
};

// One call's work.
struct Job {
    Engine engine;
    std::shared_ptr<Supply> supply;
    unsigned long long start;  // the lane whose turn it is, or the index of Sobol's next point
    unsigned width;            // how many values a turn gives
    unsigned used;             // how many values of the first turn an earlier call took

    Shape shape;
    bool is_wide;  // whether a value has 64 bits
    void *output;
    size_t count;
    double mean, stddev;
    Poisson poisson;
};

inline bool is_quasi(Engine engine) { return engine >= Engine::Sobol32; }

// ---- Lanes ----

inline Lane lane_of(const curandStateXORWOW &state) {
    return {{state.v[0], state.v[1], state.v[2], state.v[3], state.v[4], state.d}};
}

inline Lane lane_of(const curandStateMRG32k3a &state) {
    return {{state.s1[0], state.s1[1], state.s1[2], state.s2[0], state.s2[1], state.s2[2]}};
}

inline Lane lane_of(const curandStatePhilox4_32_10 &state) {
    return {{state.ctr.x, state.ctr.y, state.ctr.z, state.ctr.w, state.key.x, state.key.y}};
}

inline void resume(curandStateXORWOW &state, const unsigned *words) {
    memcpy(state.v, words, sizeof state.v);
    state.d = words[5];
}

inline void resume(curandStateMRG32k3a &state, const unsigned *words) {
    memcpy(state.s1, words, sizeof state.s1);
    memcpy(state.s2, words + 3, sizeof state.s2);
}

inline void resume(curandStatePhilox4_32_10 &state, const unsigned *words) {
    state.ctr = make_uint4(words[0], words[1], words[2], words[3]);
    state.key = make_uint2(words[4], words[5]);
    state.output = curand_Philox4x32_10(state.ctr, state.key);
}

template <class State> void next_subsequence(State *state) { skipahead_sequence(1, state); }
inline void next_subsequence(curandStateMRG32k3a *state) { skipahead_subsequence(1, state); }

// The lanes after so many turns of `draws` draws each.
template <class State>
std::vector<Lane> seeded_lanes(size_t count, unsigned long long seed, unsigned long long turns,
                               unsigned draws) {
    std::vector<Lane> lanes(count);
    State state;
    curand_init(seed, 0, turns / count * draws, &state);
    for (size_t i = 0; i < count; ++i, next_subsequence(&state)) {
        State own = state;
        if (i < turns % count) skipahead(draws, &own);
        lanes[i] = lane_of(own);
    }
    return lanes;
}

// ---- Values ----

// Unlike curand_uniform_double, the host API gives Philox's doubles all 53 bits.
template <class State> double next_double(State *state) { return curand_uniform_double(state); }
inline double next_double(curandStatePhilox4_32_10 *state) {
    unsigned low = curand(state);
    return unit_double(low, curand(state));
}

template <class Value> void store(const Job &job, size_t index, Value value) {
    // Before the start, the index has wrapped around.
    if (index < job.count) static_cast<Value *>(job.output)[index] = value;
}

template <class Real> void store_normal(const Job &job, size_t index, Real normal) {
    Real value = Real(job.mean) + Real(job.stddev) * normal;
    store(job, index, job.shape == Shape::LogNormal ? Real(exp(value)) : value);
}

// Returns how many values it made.
template <class State> unsigned store_next(const Job &job, size_t index, State *state) {
    if (job.shape == Shape::Bits) {
        store(job, index, curand(state));
    } else if (job.shape == Shape::Poisson) {
        store(job, index, poisson_quantile(job.poisson, centred(curand(state))));
    } else if (job.shape == Shape::Uniform && job.is_wide) {
        store(job, index, next_double(state));
    } else if (job.shape == Shape::Uniform) {
        store(job, index, curand_uniform(state));
    } else if (job.is_wide) {
        double2 pair = curand_normal2_double(state);
        store_normal(job, index, pair.x);
        store_normal(job, index + 1, pair.y);
        return 2;
    } else {
        float2 pair = curand_normal2(state);
        store_normal(job, index, pair.x);
        store_normal(job, index + 1, pair.y);
        return 2;
    }
    return 1;
}

template <class State> void fill_from_lanes(const Job &job) {
    std::vector<Lane> &lanes = job.supply->lanes;
    const size_t end = job.used + job.count;
    State state{};
    for (size_t made = 0, lane = job.start; made < end; lane = (lane + 1) % lanes.size()) {
        resume(state, lanes[lane].words);
        for (size_t last = made + job.width; made < last;) {
            made += store_next(job, made - job.used, &state);
        }
        // A turn that the call ends in is taken again by the next call.
        if (made <= end) lanes[lane] = lane_of(state);
    }
}

// All the points' values in one dimension come before those in the next.
template <class State> void fill_from_directions(const Job &job) {
    typedef typename State::cu2cl_word Word;
    constexpr int bits = 8 * sizeof(Word);
    const Supply &supply = *job.supply;
    const size_t points = job.count / supply.first_points.size();
    for (size_t dimension = 0, index = 0; index < job.count; ++dimension) {
        Word directions[bits];
        for (int i = 0; i < bits; ++i) {
            directions[i] = Word(supply.directions[64 * dimension + i] >> (64 - bits));
        }
        State state;
        curand_init(directions, Word(supply.first_points[dimension] >> (64 - bits)),
                    Word(job.start), &state);
        for (size_t last = index + points; index < last; ++index) {
            if (job.shape == Shape::Bits) {
                store(job, index, curand(&state));
            } else if (job.shape == Shape::Poisson) {
                store(job, index, poisson_quantile(job.poisson, centred(curand(&state))));
            } else if (job.shape == Shape::Uniform && job.is_wide) {
                store(job, index, curand_uniform_double(&state));
            } else if (job.shape == Shape::Uniform) {
                store(job, index, curand_uniform(&state));
            } else if (job.is_wide) {
                store_normal(job, index, curand_normal_double(&state));
            } else {
                store_normal(job, index, curand_normal(&state));
            }
        }
    }
}

inline void fill_on_host(const Job &job) {
    switch (job.engine) {
    case Engine::Xorwow: return fill_from_lanes<curandStateXORWOW>(job);
    case Engine::Mrg: return fill_from_lanes<curandStateMRG32k3a>(job);
    case Engine::Philox: return fill_from_lanes<curandStatePhilox4_32_10>(job);
    case Engine::Sobol32: return fill_from_directions<curandStateScrambledSobol32>(job);
    case Engine::Sobol64: return fill_from_directions<curandStateScrambledSobol64>(job);
    }
}

// Whichever source includes cu2cl_curand_generators.h defines this.
curandStatus_t fill_on_device(const Job &job, cudaStream_t stream);

}  // namespace cu2cl_curand

#endif
