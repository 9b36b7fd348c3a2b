// Hashes the results of each function and operator of cuda_fp16.h and cuda_bf16.h, on the device
// and on the host. The inputs include ties, subnormals, infinities and NaN.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <vector>

#ifndef COUNT
#define COUNT 8192
#endif

struct Input {
    double d;
    long long n;
    float f;
    unsigned short a, b, c;
};

#define MODES(X, name, x) X(name##_rn(x)) X(name##_rz(x)) X(name##_ru(x)) X(name##_rd(x))
#define SUMS(X, name)                                                     \
    X(name(a, b)) X(name##_rn(a, b)) X(name##_sat(a, b)) X(name##2(p, q)) \
    X(name##2_rn(p, q)) X(name##2_sat(p, q))
#define TEST(X, name) \
    X(__h##name(a, b)) X(__h##name##2(p, q)) X(__hb##name##2(p, q)) X(__h##name##2_mask(p, q))
#define ORDER(X, name, sign) TEST(X, name) TEST(X, name##u) X(a sign b) X(p sign q)
#define OPERATOR(X, sign) X(a sign b) X(p sign q) X((t = a, t sign## = b)) X((u = p, u sign## = q))

#define ON_BOTH_SIDES(X, T)                                                                       \
    X(__double2##T(d)) X(__float2##T(f)) MODES(X, __float2##T, f) X(__##T##2float(a))             \
    X(__float2##T##2_rn(f)) X(__floats2##T##2_rn(f, -f)) X(__float22##T##2_rn(make_float2(1, f))) \
    X(__##T##22float2(p).x) X(__##T##22float2(p).y) X(__low2float(p)) X(__high2float(p))          \
    X(__##T##2char_rz(a)) X(__##T##2uchar_rz(a)) X(__##T##2short_rz(a)) X(__##T##2ushort_rz(a))   \
    X(__##T##2int_rz(a)) X(__##T##2uint_rz(a)) X(__##T##2ll_rz(a)) X(__##T##2ull_rz(a))           \
    X(__short2##T##_rn(n)) X(__ushort2##T##_rn(n)) X(__int2##T##_rn(n)) X(__uint2##T##_rn(n))     \
    X(__ll2##T##_rn(n)) X(__ull2##T##_rn(n))                                                      \
    X(make_##T##2(a, b)) X(__halves2##T##2(a, b)) X(__##T##2##T##2(a)) X(__lowhigh2highlow(p))    \
    X(__lows2##T##2(p, q)) X(__highs2##T##2(p, q)) X(__low2##T(p)) X(__high2##T(p))               \
    X(__low2##T##2(p)) X(__high2##T##2(p)) X(__##T##_as_short(a)) X(__short_as_##T(n))            \
    X(__hisinf(a)) X(__hisnan(a)) X(__hisnan2(p)) X(__hneg(a)) X(__hneg2(p)) X(__habs(a))         \
    X(__habs2(p)) X(__hmax(a, b)) X(__hmin(a, b)) X(__hmax2(p, q)) X(__hmin2(p, q))               \
    SUMS(X, __hadd) SUMS(X, __hsub) SUMS(X, __hmul) X(__hdiv(a, b)) X(__h2div(p, q))              \
    ORDER(X, eq, ==) ORDER(X, ne, !=) ORDER(X, lt, <) ORDER(X, le, <=) ORDER(X, gt, >)            \
    ORDER(X, ge, >=) OPERATOR(X, +) OPERATOR(X, -) OPERATOR(X, *) OPERATOR(X, /)                  \
    X(+a) X(-a) X(+p) X(-p) X((t = a, ++t)) X((t = a, --t)) X((t = a, t++)) X((t = a, t--, t))    \
    X((u = p, ++u)) X((u = p, --u)) X((u = p, u--)) X((u = p, u++, u))                            \
    X((t = f)) X((t = d)) X((t = (int)n)) X((t = n)) X((t = (unsigned long long)n))               \
    X(One(f)) X(One(d)) X(One((short)n)) X(One((unsigned short)n)) X(One((int)n))                 \
    X(One((unsigned)n)) X(One((long)n)) X(One((unsigned long)n)) X(One(n)) X(One((char)n))        \
    X(One(Other(f))) X((float)a) X((bool)a) X((char)a) X((signed char)a) X((unsigned char)a)      \
    X((short)a) X((unsigned short)a) X((int)a) X((unsigned)a) X((long)a) X((unsigned long)a)      \
    X((long long)a) X((unsigned long long)a)

#define INTEGER(X, T, name) MODES(X, __##T##2##name, a) MODES(X, __##name##2##T, n)
#define ON_THE_DEVICE(X, T)                                                                    \
    INTEGER(X, T, short) INTEGER(X, T, ushort) INTEGER(X, T, int) INTEGER(X, T, uint)          \
    INTEGER(X, T, ll) INTEGER(X, T, ull)                                                       \
    X(__hfma(a, b, c)) X(__hfma_sat(a, b, c)) X(__hfma_relu(a, b, c)) X(__hfma2(p, q, r))      \
    X(__hfma2_sat(p, q, r)) X(__hfma2_relu(p, q, r)) X(__hcmadd(p, q, r))                      \
    X(__hmax_nan(a, b)) X(__hmin_nan(a, b)) X(__hmax2_nan(p, q)) X(__hmin2_nan(p, q))          \
    X(htrunc(a)) X(hceil(a)) X(hfloor(a)) X(hrint(a)) X(h2trunc(p)) X(h2ceil(p)) X(h2floor(p)) \
    X(h2rint(p)) X(hsqrt(a)) X(h2sqrt(p)) X(hrcp(a)) X(h2rcp(p))                               \
    X((*cell = p, atomicAdd(&cell->y, c))) X(*cell) X(atomicAdd(&cell->x, b)) X(*cell)         \
    X(atomicAdd(cell, q)) X(*cell)

// These need only be near the true value.
#define APPROXIMATE(X)                                                                        \
    X(rsqrt, 1 / sqrt(x)) X(exp, exp(x)) X(exp2, exp2(x)) X(exp10, pow(10, x)) X(log, log(x)) \
    X(log2, log2(x)) X(log10, log10(x)) X(sin, sin(x)) X(cos, cos(x)) X(tanh, tanh(x))

__host__ __device__ unsigned bits(__half x) { return __half_as_ushort(x); }
__host__ __device__ unsigned bits(__nv_bfloat16 x) { return __bfloat16_as_ushort(x); }
__host__ __device__ unsigned bits(__half2 x) { return bits(x.x) | bits(x.y) << 16; }
__host__ __device__ unsigned bits(__nv_bfloat162 x) { return bits(x.x) | bits(x.y) << 16; }
__host__ __device__ unsigned bits(float x) {
    unsigned word;
    memcpy(&word, &x, sizeof word);
    return x != x ? 0x7fffffff : word;
}
template <class Integer> __host__ __device__ unsigned bits(Integer x) {
    return (unsigned)x + 3 * (unsigned)((unsigned long long)x >> 32);
}

#define PUT(value) *out = bits(value), out += COUNT;
#define PUT_NEAR(name, exact) PUT(h##name(a)) PUT(h2##name(Two(b, a)).y)
#define NAME(value) #value,
#define OPERANDS(T)                                                                            \
    const One a = __ushort_as_##T(in.a), b = __ushort_as_##T(in.b), c = __ushort_as_##T(in.c); \
    const Two p(a, b), q(b, c);                                                                \
    const float f = in.f;                                                                      \
    const double d = in.d;                                                                     \
    const long long n = in.n;                                                                  \
    One t;                                                                                     \
    Two u;

#define FORMAT(T, One_, Two_, Other_)                                        \
    namespace T##_format {                                                   \
    typedef One_ One;                                                        \
    typedef Two_ Two;                                                        \
    typedef Other_ Other;                                                    \
    const std::vector<const char *> shared = {ON_BOTH_SIDES(NAME, T)};       \
    const std::vector<const char *> own = {ON_THE_DEVICE(NAME, T)};          \
    void host(Input in, unsigned *out) { OPERANDS(T) ON_BOTH_SIDES(PUT, T) } \
    __global__ void device(const Input *all, Two *cell, unsigned *out) {     \
        const int i = blockIdx.x * blockDim.x + threadIdx.x;                 \
        const Input in = all[i];                                             \
        OPERANDS(T)                                                          \
        const Two r(c, a);                                                   \
        cell += i, out += i;                                                 \
        ON_BOTH_SIDES(PUT, T) ON_THE_DEVICE(PUT, T) APPROXIMATE(PUT_NEAR)    \
    }                                                                        \
    }

FORMAT(half, __half, __half2, __nv_bfloat16)
FORMAT(bfloat16, __nv_bfloat16, __nv_bfloat162, __half)

unsigned next() {
    static unsigned long long state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}

// The value of a bit pattern, without the library's help. Infinity counts as the next power of 2.
double magnitude(unsigned pattern, int fraction) {
    const int field = (pattern & 0x7fff) >> fraction, bias = (1 << (14 - fraction)) - 1;
    const int steps = (pattern & ((1 << fraction) - 1)) + (field ? 1 << fraction : 0);
    return ldexp(steps, (field ? field : 1) - bias - fraction);
}

std::vector<Input> inputs(int fraction) {
    const unsigned unit = 1 << fraction, infinity = 0x8000 - unit, one = 0x4000 - unit;
    const unsigned edges[16] = {
        0, 1, 3, unit - 1, unit, one - unit, one - 1, one, one + 1, one + unit / 2,
        one + unit + unit / 4, one + 8 * unit, infinity - 1, infinity, infinity + 1, 0x7fff};
    const double reals[8] = {0, 1e-320, 1e-45, 1e-39, 3.4028234e38, 1e300, INFINITY, NAN};
    auto edge = [&](int i) { return edges[i % 16] | (i & 16) << 11; };
    std::vector<Input> all(COUNT);
    for (int i = 0; i < COUNT; i++) {
        Input &in = all[i];
        in.a = i * 40503, in.b = next(), in.c = next();
        if (i % 4 > 0) in.b = (in.b & (0x8000 + 8 * unit - 1)) + one - 4 * unit;
        if (i % 4 == 1) in.c = in.a ^ (in.c & (0x8000 + 2 * unit - 1));
        if (i % 4 == 2) in.b &= ~(unit / 4 - 1), in.c &= 0x8000 + unit - 1;  // ties that c breaks
        if (i < 1024) in.a = edge(i), in.b = edge(i / 32), in.c = edge(i * 7 + i / 32 * 3);

        // Exact values and ties, and their nearest neighbours.
        const unsigned below = i < 1024 ? edges[i % 13] : next() % infinity;
        const double low = magnitude(below, fraction), high = magnitude(below + 1, fraction);
        const double x = (low + (high - low) * (next() % 4) / 4) * (next() % 2 ? 1 : -1);
        const int nudge = next() % 3;
        in.d = nudge ? nextafter(x, nudge == 1 ? 0 : 2 * x) : x;
        in.f = nudge ? nextafterf(x, nudge == 1 ? 0 : 2 * x) : x;
        if (i < 16) in.f = in.d = i < 8 ? reals[i] : -reals[i - 8];

        unsigned long long n = next() >> (30 - fraction);
        n <<= next() % (i % 2 ? 8 : 63 - fraction);
        if (i < 384) n = (1ull << i / 6) - 1;
        n += i % 3 - 1;
        in.n = i / 3 % 2 ? n : 0 - n;
    }
    return all;
}

unsigned hash(const unsigned *row) {
    unsigned sum = 0;
    for (int i = 0; i < COUNT; i++) sum = (sum ^ sum >> 15 ^ row[i]) * 2654435761u;
    return sum;
}

// How many results are more than one step from the true value. Sines of large numbers are left out.
template <class One>
int far(const char *name, double exact(double), const std::vector<Input> &all,
        const unsigned *row) {
    int count = 0;
    for (int i = 0; i < COUNT; i++) {
        One a;
        memcpy((void *)&a, &all[i].a, sizeof a);
        const double x = (float)a;
        if ((!strcmp(name, "sin") || !strcmp(name, "cos")) && fabs(x) > 65504) continue;
        count += abs((int)bits(One(exact(x))) - (int)row[i]) > 1 || row[i] != row[COUNT + i];
    }
    return count;
}

template <class One, class Two>
void check(const char *format, int fraction, std::vector<const char *> names,
           const std::vector<const char *> &own, void host(Input, unsigned *),
           void device(const Input *, Two *, unsigned *)) {
    const std::vector<Input> all = inputs(fraction);
    const size_t shared = names.size();
    names.insert(names.end(), own.begin(), own.end());
    std::vector<unsigned> onHost(shared * COUNT), onDevice((names.size() + 20) * COUNT);
    for (int i = 0; i < COUNT; i++) host(all[i], &onHost[i]);

    Input *in;
    Two *cells;
    unsigned *out;
    cudaMalloc(&in, COUNT * sizeof *in);
    cudaMalloc(&cells, COUNT * sizeof *cells);
    cudaMalloc(&out, onDevice.size() * sizeof *out);
    cudaMemcpy(in, all.data(), COUNT * sizeof *in, cudaMemcpyHostToDevice);
    device<<<COUNT / 64, 64>>>(in, cells, out);
    cudaMemcpy(onDevice.data(), out, onDevice.size() * sizeof *out, cudaMemcpyDeviceToHost);

    const unsigned *row = onDevice.data();
    for (size_t at = 0; at < names.size(); at++, row += COUNT) {
        printf("%s %s: %08x", format, names[at], hash(row));
        if (at < shared) printf(" host %08x", hash(&onHost[at * COUNT]));
        printf("\n");
    }
#define SHOW_NEAR(name, exact)                                         \
    printf("%s h" #name ": %d far\n", format,                          \
           far<One>(#name, [](double x) { return exact; }, all, row)); \
    row += 2 * COUNT;
    APPROXIMATE(SHOW_NEAR)
}

int main() {
    check<__half>("half", 10, half_format::shared, half_format::own, half_format::host,
                  half_format::device);
    check<__nv_bfloat16>("bfloat16", 7, bfloat16_format::shared, bfloat16_format::own,
                         bfloat16_format::host, bfloat16_format::device);
}
