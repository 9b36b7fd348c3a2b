// cuRAND's host API. The expected output is that of NVIDIA's library. Each call is made on a device
// generator and a host generator, which must agree.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <curand.h>
#include <vector>

typedef unsigned long long u64;

struct Pair {
    curandGenerator_t both[2];
    cudaStream_t stream;
    char *memory;

    Pair(const char *name, curandRngType_t type) {
        printf("%s\n", name);
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        cudaMalloc(&memory, 3000000);
        curandCreateGenerator(&both[0], type);
        curandCreateGeneratorHost(&both[1], type);
        curandSetStream(both[0], stream);
    }

    ~Pair() {
        for (auto each : both) curandDestroyGenerator(each);
        cudaFree(memory);
        cudaStreamDestroy(stream);
    }

    template <class Set, class Value> void set(Set function, Value value) {
        for (auto each : both) function(each, value);
    }

    // The device's values, or none if the two differ or the call writes beyond its output.
    template <class T, class... More, class... Given>
    std::vector<T> draw(curandStatus_t (*function)(curandGenerator_t, T *, size_t, More...),
                        size_t count, Given... more) {
        std::vector<T> device(count + 8), host(count + 8);
        cudaMemsetAsync(memory, 0, (count + 8) * sizeof(T), stream);
        int failed = function(both[0], (T *)memory + 4, count, more...);
        failed |= function(both[1], &host[4], count, more...);
        cudaMemcpyAsync(&device[0], memory, (count + 8) * sizeof(T), cudaMemcpyDefault, stream);
        cudaStreamSynchronize(stream);
        double tolerance = sizeof...(More) < 2 ? 0 : sizeof(T) == 4 ? 1e-4 : 1e-11;
        for (size_t i = 0; i < count + 8; ++i) {
            failed |= device[i] != host[i] && !(fabs(double(device[i]) - host[i]) < tolerance);
        }
        return failed ? std::vector<T>() : std::vector<T>(device.begin() + 4, device.end() - 4);
    }
};

template <class T> void exact(const char *name, const std::vector<T> &values) {
    u64 hash = 0;
    for (T value : values) {
        u64 bits = 0;
        memcpy(&bits, &value, sizeof value);
        hash = (hash ^ bits) * 0x100000001b3ull;
    }
    printf("  %s %zu %016llx\n", name, values.size(), hash);
}

template <class T> void near(const char *name, const std::vector<T> &values) {
    const int digits = sizeof(T) == 4 ? 2 : 8;
    if (values.empty()) return (void)printf("  %s failed\n", name);
    printf("  %s %.*f %.*f\n", name, digits, values.front(), digits, values.back());
}

// For numbers that differ from NVIDIA's: whether they have this mean and variance.
template <class T>
void moments(const char *name, const std::vector<T> &values, double mean, double variance) {
    double sum = 0, squares = 0, count = values.size();
    for (T value : values) sum += value - mean, squares += (value - mean) * (value - mean);
    printf("  %s %d\n", name,
           fabs(sum) < 5 * sqrt(count * variance) && fabs(squares / count / variance - 1) < 0.05);
}

// The counts go round all the lanes, and leave the next call in the middle of them.
void pseudo(const char *name, curandRngType_t type) {
    Pair pair(name, type);
    exact("unseeded", pair.draw(curandGenerate, 8));
    pair.set(curandSetPseudoRandomGeneratorSeed, 0x123456789abcdefull);
    pair.set(curandSetGeneratorOffset, 5000000003ull);
    exact("bits", pair.draw(curandGenerate, 270002));
    exact("uniform", pair.draw(curandGenerateUniform, 5));
    exact("double", pair.draw(curandGenerateUniformDouble, 9001));
    near("normal", pair.draw(curandGenerateNormal, 9002, 1.0f, 2.0f));
    near("normal double", pair.draw(curandGenerateNormalDouble, 6, 1.0, 2.0));
    near("log-normal", pair.draw(curandGenerateLogNormal, 10, 0.5f, 0.25f));
    near("log-normal double", pair.draw(curandGenerateLogNormalDouble, 10, 0.5, 0.25));
    exact("after those", pair.draw(curandGenerate, 270001));
    pair.set(curandSetPseudoRandomGeneratorSeed, 7ull);
    exact("seeded again", pair.draw(curandGenerate, 100));
    pair.set(curandSetGeneratorOrdering, CURAND_ORDERING_PSEUDO_LEGACY);
    pair.set(curandSetGeneratorOffset, 0ull);
    exact("legacy", pair.draw(curandGenerate, 5000));
    moments("poisson", pair.draw(curandGeneratePoisson, 40000, 3.5), 3.5, 3.5);
}

void quasi(const char *name, curandRngType_t type) {
    Pair pair(name, type);
    pair.set(curandSetQuasiRandomGeneratorDimensions, 2u);
    pair.set(curandSetGeneratorOffset, 1000003ull);
    if (type == CURAND_RNG_QUASI_SOBOL64) exact("bits", pair.draw(curandGenerateLongLong, 2002));
    else exact("bits", pair.draw(curandGenerate, 2002));
    exact("uniform", pair.draw(curandGenerateUniform, 10));
    exact("double", pair.draw(curandGenerateUniformDouble, 10));
    pair.set(curandSetGeneratorOffset, 0ull);  // the first point is the far end of the tail
    near("normal", pair.draw(curandGenerateNormal, 2000, 1.0f, 2.0f));
    pair.set(curandSetGeneratorOffset, 0ull);
    near("normal double", pair.draw(curandGenerateNormalDouble, 2000, 1.0, 2.0));
}

// In each dimension of a Sobol sequence, 256 points lie one in each 256th.
void stratified(const char *name, curandRngType_t type) {
    Pair pair(name, type);
    pair.set(curandSetQuasiRandomGeneratorDimensions, 100u);
    std::vector<unsigned> points = pair.draw(curandGenerate, 25600);
    std::vector<char> seen(25600);
    int filled = 0;
    for (size_t i = 0; i < points.size(); ++i) filled += !seen[i / 256 * 256 + (points[i] >> 24)]++;
    printf("  filled %d\n", filled);
}

void errors() {
    curandGenerator_t pseudo, quasi, twister;
    float *memory;
    cudaMalloc(&memory, 64);
    curandCreateGenerator(&pseudo, CURAND_RNG_PSEUDO_DEFAULT);
    curandCreateGenerator(&quasi, CURAND_RNG_QUASI_DEFAULT);
    curandCreateGenerator(&twister, CURAND_RNG_PSEUDO_MTGP32);
    const curandStatus_t all[] = {
        curandGenerateNormal(pseudo, memory, 3, 0, 1),
        curandGenerateLongLong(pseudo, (u64 *)memory, 2),
        curandGeneratePoisson(pseudo, (unsigned *)memory, 2, -1),
        curandGenerateUniform(pseudo, memory, 0),
        curandSetQuasiRandomGeneratorDimensions(pseudo, 2),
        curandSetGeneratorOrdering(pseudo, CURAND_ORDERING_QUASI_DEFAULT),
        curandSetPseudoRandomGeneratorSeed(quasi, 1),
        curandSetQuasiRandomGeneratorDimensions(quasi, 20001),
        curandSetQuasiRandomGeneratorDimensions(quasi, 3),
        curandGenerateUniform(quasi, memory, 4),
        curandSetGeneratorOffset(twister, 1),
        curandGenerateUniform(nullptr, memory, 4),
        curandCreateGenerator(&twister, curandRngType_t(5)),
    };
    printf("errors");
    for (curandStatus_t status : all) printf(" %d", status);
    printf("\n");
}

int main() {
    pseudo("xorwow", CURAND_RNG_PSEUDO_DEFAULT);
    pseudo("mrg", CURAND_RNG_PSEUDO_MRG32K3A);
    pseudo("philox", CURAND_RNG_PSEUDO_PHILOX4_32_10);
    quasi("sobol32", CURAND_RNG_QUASI_SOBOL32);
    quasi("sobol64", CURAND_RNG_QUASI_SOBOL64);
    stratified("sobol32", CURAND_RNG_QUASI_SOBOL32);
    stratified("scrambled sobol32", CURAND_RNG_QUASI_SCRAMBLED_SOBOL32);
    moments("uniform", Pair("mtgp32", CURAND_RNG_PSEUDO_MTGP32).draw(curandGenerateUniform, 65536),
            0.5, 1 / 12.0);
    errors();
}
