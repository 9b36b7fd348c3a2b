// Compares what CUB gave with what a plain loop gives.
#pragma once
#include <cstdio>
#include <vector>

// x -> scale * x + shift. Composing these is associative, but not commutative.
struct Affine {
    unsigned scale, shift;
    __host__ __device__ int hash() const { return scale * 31 + shift; }
};
struct Compose {
    __host__ __device__ Affine operator()(const Affine &a, const Affine &b) const {
        return {a.scale * b.scale, a.shift * b.scale + b.shift};
    }
};

inline __host__ __device__ int item(int i) { return (int)((i + 1) * 2654435761u >> 24) - 100; }
inline __host__ __device__ Affine affine(int i) { return {2u * item(i) + 1, (unsigned)i}; }

inline int sum(int begin, int end) { return begin < end ? item(begin) + sum(begin + 1, end) : 0; }
inline Affine composed(int begin, int end, Affine total = {1, 0}) {
    for (int i = begin; i < end; i++) total = Compose()(total, affine(i));
    return total;
}

template <class Expected> void check(const char *name, const int *device, int count, Expected at) {
    std::vector<int> got(count);
    cudaError_t error = cudaMemcpy(got.data(), device, count * sizeof(int), cudaMemcpyDeviceToHost);
    int i = 0, expected = 0;
    while (i < count && got[i] == (expected = at(i))) i++;
    if (error) printf("%s: %s\n", name, cudaGetErrorString(error));
    else if (i < count) printf("%s: item %d is %d, not %d\n", name, i, got[i], expected);
    else printf("%s: %d right\n", name, count);
}
