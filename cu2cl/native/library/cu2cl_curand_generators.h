// SPDX-License-Identifier: 0BSD
// Defines the functions of cuRAND's host API, so only one source of a program includes it.
#ifndef CU2CL_CURAND_GENERATORS_H
#define CU2CL_CURAND_GENERATORS_H

#include <new>

#include "cu2cl_curand_lanes.h"

struct curandGenerator_st {
    curandRngType_t type;
    cu2cl_curand::Engine engine;
    bool is_on_host;
    curandOrdering_t ordering;
    cudaStream_t stream = nullptr;
    unsigned long long seed = 0;
    unsigned dimensions = 1;

    // Where a new supply starts. As in NVIDIA's, each turn adds 1, however many draws it took.
    unsigned long long offset = 0;

    std::shared_ptr<cu2cl_curand::Supply> supply = nullptr;  // none after a setting has changed
    size_t lane = 0;                                         // whose turn it is
    unsigned used = 0;                                       // values of that turn
};

namespace cu2cl_curand {

typedef curandGenerator_st Generator;

// Philox stands in for these two.
inline bool is_twister(curandRngType_t type) {
    return type == CURAND_RNG_PSEUDO_MTGP32 || type == CURAND_RNG_PSEUDO_MT19937;
}

inline bool is_poisson_mean(double lambda) { return lambda > 0 && lambda <= 400000; }

// No exception may reach a caller in C.
template <class Body> curandStatus_t allocating(Body body) {
    try {
        return body();
    } catch (const std::bad_alloc &) {
        return CURAND_STATUS_ALLOCATION_FAILED;
    }
}

inline curandStatus_t create(curandGenerator_t *generator, curandRngType_t type, bool is_on_host) {
    Engine engine;
    switch (type) {
    case CURAND_RNG_PSEUDO_DEFAULT:
    case CURAND_RNG_PSEUDO_XORWOW: engine = Engine::Xorwow; break;
    case CURAND_RNG_PSEUDO_MRG32K3A: engine = Engine::Mrg; break;
    case CURAND_RNG_PSEUDO_MTGP32:
    case CURAND_RNG_PSEUDO_MT19937:
    case CURAND_RNG_PSEUDO_PHILOX4_32_10: engine = Engine::Philox; break;
    case CURAND_RNG_QUASI_DEFAULT:
    case CURAND_RNG_QUASI_SOBOL32:
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL32: engine = Engine::Sobol32; break;
    case CURAND_RNG_QUASI_SOBOL64:
    case CURAND_RNG_QUASI_SCRAMBLED_SOBOL64: engine = Engine::Sobol64; break;
    default: return CURAND_STATUS_TYPE_ERROR;
    }
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    curandOrdering_t ordering =
        is_quasi(engine) ? CURAND_ORDERING_QUASI_DEFAULT : CURAND_ORDERING_PSEUDO_DEFAULT;
    *generator = new (std::nothrow) Generator{type, engine, is_on_host, ordering};
    return *generator ? CURAND_STATUS_SUCCESS : CURAND_STATUS_ALLOCATION_FAILED;
}

inline bool has_ordering(const Generator &generator, curandOrdering_t ordering) {
    if (is_quasi(generator.engine)) return ordering == CURAND_ORDERING_QUASI_DEFAULT;
    const bool is_mt19937 = generator.type == CURAND_RNG_PSEUDO_MT19937;
    switch (ordering) {
    case CURAND_ORDERING_PSEUDO_DEFAULT:
    case CURAND_ORDERING_PSEUDO_LEGACY: return true;
    case CURAND_ORDERING_PSEUDO_BEST: return !is_mt19937 || !generator.is_on_host;
    case CURAND_ORDERING_PSEUDO_SEEDED: return generator.engine == Engine::Xorwow;
    case CURAND_ORDERING_PSEUDO_DYNAMIC: return !is_mt19937 && !generator.is_on_host;
    default: return false;
    }
}

template <class Value> curandStatus_t change(Generator &generator, Value &setting, Value value) {
    if (setting != value) generator.supply = nullptr;
    setting = value;
    return CURAND_STATUS_SUCCESS;
}

inline void start_supply(Generator &generator) {
    auto supply = std::make_shared<Supply>();
    const unsigned draws = generator.engine == Engine::Philox ? 4 : 1;
    const unsigned long long turns = generator.offset / draws;
    unsigned long long seed = generator.seed;
    if (generator.engine == Engine::Xorwow) {
        supply->lanes = seeded_lanes<curandStateXORWOW>(4096, seed, turns, draws);
    } else if (generator.engine == Engine::Mrg) {
        size_t lanes = generator.ordering == CURAND_ORDERING_PSEUDO_LEGACY ? 4096 : 81920;
        supply->lanes = seeded_lanes<curandStateMRG32k3a>(lanes, seed, turns, draws);
    } else if (generator.engine == Engine::Philox) {
        // Generators of different types stay independent, even with one seed.
        if (is_twister(generator.type)) seed ^= fixed_random(generator.type, 66);
        supply->lanes = seeded_lanes<curandStatePhilox4_32_10>(65536, seed, turns, draws);
    } else {
        const bool scramble = generator.type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 ||
                              generator.type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL64;
        supply->directions = direction_vectors(generator.dimensions, scramble);
        for (unsigned dimension = 0; dimension < generator.dimensions; ++dimension) {
            supply->first_points.push_back(scramble ? scramble_constant(dimension) : 0);
        }
    }
    generator.lane = supply->lanes.empty() ? 0 : turns % supply->lanes.size();
    if (generator.offset) generator.used = generator.offset % draws;  // NVIDIA's, too, skips 0
    generator.supply = supply;
}

inline curandStatus_t run(Generator &generator, Job &job) {
    if (!generator.supply) start_supply(generator);
    job.engine = generator.engine;
    job.supply = generator.supply;
    job.start = is_quasi(job.engine) ? generator.offset : generator.lane;
    job.used = generator.used;
    if (generator.is_on_host) {
        fill_on_host(job);
    } else if (curandStatus_t failure = fill_on_device(job, generator.stream)) {
        return failure;
    }
    const size_t turns = (job.used + job.count) / job.width;
    generator.offset += turns;
    generator.used = (job.used + job.count) % job.width;
    if (!is_quasi(job.engine)) generator.lane = (generator.lane + turns) % job.supply->lanes.size();
    return CURAND_STATUS_SUCCESS;
}

template <class Value>
curandStatus_t generate(Generator *generator, Shape shape, Value *output, size_t count,
                        double mean = 0, double stddev = 0) {
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    if (shape == Shape::Poisson && !is_poisson_mean(mean)) return CURAND_STATUS_OUT_OF_RANGE;
    if (!count) return CURAND_STATUS_SUCCESS;
    const Engine engine = generator->engine;
    Job job{};
    job.is_wide = sizeof(Value) == 8;
    if (shape == Shape::Bits && job.is_wide != (engine == Engine::Sobol64)) {
        return CURAND_STATUS_TYPE_ERROR;
    }
    job.width = shape == Shape::Normal || shape == Shape::LogNormal ? 2 : 1;
    if (engine == Engine::Philox) job.width = 4;
    if (is_quasi(engine)) job.width = generator->dimensions;
    if (engine != Engine::Philox && count % job.width) return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
    if (!output) return CURAND_STATUS_LAUNCH_FAILURE;
    job.shape = shape;
    job.output = output;
    job.count = count;
    job.mean = mean;
    job.stddev = stddev;
    if (shape == Shape::Poisson) job.poisson = poisson_with_mean(mean);
    return allocating([&] { return run(*generator, job); });
}

// The tables that programs ask for are made once, and never destroyed.
template <class Word, bool scramble> Word *direction_table() {
    static Word *const table = [] {
        constexpr size_t bits = 8 * sizeof(Word);
        std::vector<unsigned long long> all = direction_vectors(most_dimensions, scramble);
        Word *words = new Word[most_dimensions * bits];
        for (size_t i = 0; i < most_dimensions * bits; ++i) {
            words[i] = Word(all[i / bits * 64 + i % bits] >> (64 - bits));
        }
        return words;
    }();
    return table;
}

template <class Word, size_t bits>
curandStatus_t give_directions(Word (**vectors)[bits], int set, int plain_set) {
    if (!vectors || (set != plain_set && set != plain_set + 1)) return CURAND_STATUS_OUT_OF_RANGE;
    return allocating([&] {
        *vectors = reinterpret_cast<Word(*)[bits]>(
            set == plain_set ? direction_table<Word, false>() : direction_table<Word, true>());
        return CURAND_STATUS_SUCCESS;
    });
}

template <class Word> curandStatus_t give_constants(Word **constants) {
    static Word *const table = [] {
        static Word words[most_dimensions];
        for (unsigned i = 0; i < most_dimensions; ++i) {
            words[i] = Word(scramble_constant(i) >> (64 - 8 * sizeof(Word)));
        }
        return words;
    }();
    if (!constants) return CURAND_STATUS_OUT_OF_RANGE;
    *constants = table;
    return CURAND_STATUS_SUCCESS;
}

// A function with C's linkage is the same one in any namespace.
extern "C" {

curandStatus_t curandGetVersion(int *version) {
    if (!version) return CURAND_STATUS_OUT_OF_RANGE;
    *version = CURAND_VERSION;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetProperty(libraryPropertyType type, int *value) {
    const int values[] = {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH};
    if (!value || unsigned(type) > 2) return CURAND_STATUS_OUT_OF_RANGE;
    *value = values[type];
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type) {
    return create(generator, type, false);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t *generator, curandRngType_t type) {
    return create(generator, type, true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    delete generator;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    generator->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                  unsigned long long seed) {
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    if (is_quasi(generator->engine)) return CURAND_STATUS_TYPE_ERROR;
    // These have no offset, so another seed starts at its beginning.
    if (is_twister(generator->type) && seed != generator->seed) {
        generator->offset = generator->used = 0;
    }
    return change(*generator, generator->seed, seed);
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    if (is_twister(generator->type)) return CURAND_STATUS_TYPE_ERROR;
    if (!is_quasi(generator->engine)) generator->supply = nullptr;
    generator->offset = offset;
    generator->used = 0;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t ordering) {
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    if (!has_ordering(*generator, ordering)) return CURAND_STATUS_OUT_OF_RANGE;
    return change(*generator, generator->ordering, ordering);
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator,
                                                       unsigned int dimensions) {
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    if (!is_quasi(generator->engine)) return CURAND_STATUS_TYPE_ERROR;
    if (dimensions < 1 || dimensions > most_dimensions) return CURAND_STATUS_OUT_OF_RANGE;
    return change(*generator, generator->dimensions, dimensions);
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
    if (!generator) return CURAND_STATUS_NOT_INITIALIZED;
    return allocating([&] { return start_supply(*generator), CURAND_STATUS_SUCCESS; });
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned int *output, size_t count) {
    return generate(generator, Shape::Bits, output, count);
}

curandStatus_t curandGenerateLongLong(curandGenerator_t generator, unsigned long long *output,
                                      size_t count) {
    return generate(generator, Shape::Bits, output, count);
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float *output, size_t count) {
    return generate(generator, Shape::Uniform, output, count);
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double *output,
                                           size_t count) {
    return generate(generator, Shape::Uniform, output, count);
}

curandStatus_t curandGenerateNormal(curandGenerator_t generator, float *output, size_t count,
                                    float mean, float stddev) {
    return generate(generator, Shape::Normal, output, count, mean, stddev);
}

curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double *output, size_t count,
                                          double mean, double stddev) {
    return generate(generator, Shape::Normal, output, count, mean, stddev);
}

curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float *output, size_t count,
                                       float mean, float stddev) {
    return generate(generator, Shape::LogNormal, output, count, mean, stddev);
}

curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator, double *output,
                                             size_t count, double mean, double stddev) {
    return generate(generator, Shape::LogNormal, output, count, mean, stddev);
}

curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned int *output,
                                     size_t count, double lambda) {
    return generate(generator, Shape::Poisson, output, count, lambda);
}

curandStatus_t curandCreatePoissonDistribution(double lambda,
                                               curandDiscreteDistribution_t *distribution) {
    if (!distribution) return CURAND_STATUS_NOT_INITIALIZED;
    if (!is_poisson_mean(lambda)) return CURAND_STATUS_OUT_OF_RANGE;
    const Poisson poisson = poisson_with_mean(lambda);
    void *memory;
    if (cudaMalloc(&memory, sizeof poisson)) return CURAND_STATUS_ALLOCATION_FAILED;
    if (cudaMemcpy(memory, &poisson, sizeof poisson, cudaMemcpyHostToDevice)) {
        cudaFree(memory);
        return CURAND_STATUS_INITIALIZATION_FAILED;
    }
    *distribution = static_cast<Poisson *>(memory);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandDestroyDistribution(curandDiscreteDistribution_t distribution) {
    if (!distribution || cudaFree(distribution)) return CURAND_STATUS_NOT_INITIALIZED;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t **vectors,
                                           curandDirectionVectorSet_t set) {
    return give_directions(vectors, set, CURAND_DIRECTION_VECTORS_32_JOEKUO6);
}

curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t **vectors,
                                           curandDirectionVectorSet_t set) {
    return give_directions(vectors, set, CURAND_DIRECTION_VECTORS_64_JOEKUO6);
}

curandStatus_t curandGetScrambleConstants32(unsigned int **constants) {
    return give_constants(constants);
}

curandStatus_t curandGetScrambleConstants64(unsigned long long **constants) {
    return give_constants(constants);
}

}  // extern "C"
}  // namespace cu2cl_curand

#endif
