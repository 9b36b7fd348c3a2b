// cuComplex.h on the host and on the device. Every value is exact, fused or not.
#include <cuComplex.h>

#include <cmath>
#include <cstdio>

constexpr int COUNT = 14;

#define COMPUTE(f, make, huge, tiny)                                                \
    auto a = make(3 * one, -4 * one), b = make(one, one), c = make(-2 * one, 7);    \
    out[0] = cuCadd##f(a, b);                                                       \
    out[1] = cuCsub##f(a, b);                                                       \
    out[2] = cuCmul##f(a, c);                                                       \
    out[3] = cuCdiv##f(a, b);                                                       \
    out[4] = cuCfma##f(a, b, c);                                                    \
    out[5] = cuConj##f(a);                                                          \
    out[6] = make(cuCimag##f(a), cuCreal##f(a));                                    \
    out[7] = make(cuCabs##f(a), cuCabs##f(cuCsub##f(a, a)));                        \
    out[8] = cuCdiv##f(make(3 * huge, -4 * huge), make(huge, huge));                \
    out[9] = cuCdiv##f(make(3 * tiny, -4 * tiny), make(tiny, tiny));                \
    out[10] = make(cuCabs##f(make(3 * huge, 4 * huge)) / huge,                      \
                   cuCabs##f(make(4 * tiny, 3 * tiny)) / tiny);                     \
    out[11] = make(cuCabs##f(make(INFINITY * one, INFINITY)), cuCabs##f(make(one, -INFINITY)));

__host__ __device__ void compute(cuFloatComplex *out, float one) {
    const float huge = ldexpf(one, 100), tiny = ldexpf(one, -100);
    COMPUTE(f, make_cuFloatComplex, huge, tiny)
    out[12] = cuComplexDoubleToFloat(make_cuDoubleComplex(one + 1e-10, 0.25));
    out[13] = make_cuComplex(sizeof(cuComplex), alignof(cuComplex));
}

__host__ __device__ void compute(cuDoubleComplex *out, double one) {
    const double huge = ldexp(one, 900), tiny = ldexp(one, -900);
    COMPUTE(, make_cuDoubleComplex, huge, tiny)
    out[12] = cuComplexFloatToDouble(make_cuComplex(one, 0.25f));
    out[13] = make_cuDoubleComplex(sizeof(cuDoubleComplex), alignof(cuDoubleComplex));
}

struct Results {
    cuFloatComplex singles[COUNT];
    cuDoubleComplex doubles[COUNT];
};

__global__ void computeBoth(Results *results, float one) {
    compute(results->singles, one);
    compute(results->doubles, one);
}

template <class Complex> void print(const char *title, const Complex *values) {
    printf("%s:", title);
    for (int i = 0; i < COUNT; ++i) printf(" (%.12g %.12g)", values[i].x, values[i].y);
    printf("\n");
}

int main() {
    Results results, *onDevice;
    compute(results.singles, 1);
    compute(results.doubles, 1);
    print("host float", results.singles);
    print("host double", results.doubles);
    cudaMalloc(&onDevice, sizeof results);
    computeBoth<<<1, 1>>>(onDevice, 1);
    results = {};
    cudaMemcpy(&results, onDevice, sizeof results, cudaMemcpyDeviceToHost);
    print("device float", results.singles);
    print("device double", results.doubles);
}
